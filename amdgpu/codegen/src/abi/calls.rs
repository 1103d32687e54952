//! Where the arguments and results of a call go.

use std::ops::Range;

use bcforge_ir::CallingConv;
use bcforge_isa::{Reg, RegFile};

use crate::subtarget::Subtarget;

/// The convention of a function that is called and returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Convention {
    #[default]
    C,
    /// `amdgpu_gfx`, which has no implicit inputs and preserves more SGPRs.
    Gfx,
}

impl Convention {
    pub const ALL: [Convention; 2] = [Convention::C, Convention::Gfx];

    pub fn of(convention: CallingConv) -> Option<Convention> {
        match convention {
            CallingConv::C | CallingConv::FAST | CallingConv::COLD => Some(Convention::C),
            CallingConv::AMDGPU_GFX => Some(Convention::Gfx),
            _ => None,
        }
    }

    /// A result of more words than this is returned in memory, through a hidden first argument.
    pub fn result_vgprs(self) -> usize {
        if self == Convention::Gfx { 136 } else { 32 }
    }

    /// Whether a function leaves the register with this index as it found it.
    ///
    /// Most preserved registers alternate with the others in stripes of eight.
    pub fn preserves(self, index: u16) -> bool {
        let reg = Reg::new(index, 1);
        let number = reg.number();
        match (reg.file(), self) {
            (RegFile::Scalar, Convention::C) => {
                reg.is_sgpr() && number >= 32 && (number % 16 < 8 || number >= 96)
            }
            (RegFile::Scalar, Convention::Gfx) => reg.is_sgpr() && matches!(number, 4..30 | 32 | 33 | 64..),
            (RegFile::Vector, _) => number >= 40 && number % 16 >= 8,
            (RegFile::Accumulator, _) => number >= 32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Register(Reg),
    /// This many bytes above the stack pointer at the call.
    Stack(u32),
}

/// Hands out locations to the words of the arguments, in order.
pub(crate) struct Locations {
    convention: Convention,
    vgprs: Range<u16>,
    sgprs: std::iter::Chain<Range<u16>, Range<u16>>,
    pub stack_bytes: u32,
}

impl Locations {
    pub fn new(subtarget: &Subtarget, convention: Convention) -> Locations {
        let (low, high, vgprs) = match convention {
            // `s4` to `s15` and `v31` have the implicit inputs.
            Convention::C => (0..if subtarget.has_flat_scratch() { 4 } else { 0 }, 16..30, 0..31),
            Convention::Gfx => (0..0, 4..30, 0..32),
        };
        Locations { convention, vgprs, sgprs: low.chain(high), stack_bytes: 0 }
    }

    pub fn word(&mut self, in_sgpr: bool) -> Location {
        let sgpr = if in_sgpr { self.sgprs.next().map(|number| Reg::sgpr(number, 1)) } else { None };
        match sgpr.or_else(|| self.vgprs.next().map(|number| Reg::vgpr(number, 1))) {
            Some(reg) => Location::Register(reg),
            None => Location::Stack(self.memory(4, 4)),
        }
    }

    /// The place of an `i1` that is no element of a vector. `amdgpu_gfx` has no registers for those.
    pub fn truth_value(&mut self, in_sgpr: bool) -> Location {
        match self.convention {
            Convention::C => self.word(in_sgpr),
            Convention::Gfx => Location::Stack(self.memory(4, 4)),
        }
    }

    /// The place for the address of a `byval` argument. Only `amdgpu_gfx` passes that, and only while it has VGPRs.
    pub fn address_of_copy(&mut self) -> Option<Location> {
        (self.convention == Convention::Gfx && !self.vgprs.is_empty()).then(|| self.word(false))
    }

    /// Room on the stack, as for a `byval` argument.
    pub fn memory(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align.max(4));
        self.stack_bytes = offset + size.next_multiple_of(4);
        offset
    }
}
