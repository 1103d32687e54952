//! Where the arguments and results of a call go.

use bcforge_isa::Reg;

use crate::subtarget::Subtarget;

/// A result of more words than this is returned in memory, through a hidden first argument.
pub(crate) const RESULT_VGPRS: usize = 32;
/// `v31` has the work-item IDs.
const ARGUMENT_VGPRS: u16 = 31;
/// `s4` to `s15` have the other implicit inputs.
const ARGUMENT_SGPRS: [std::ops::Range<u16>; 2] = [0..4, 16..30];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Register(Reg),
    /// This many bytes above the stack pointer at the call.
    Stack(u32),
}

/// Hands out locations to the words of the arguments, in order.
pub(crate) struct Locations {
    vgprs: std::ops::Range<u16>,
    sgprs: std::iter::Flatten<std::iter::Skip<std::array::IntoIter<std::ops::Range<u16>, 2>>>,
    pub stack_bytes: u32,
}

impl Locations {
    pub fn new(subtarget: &Subtarget) -> Locations {
        let taken_by_scratch = usize::from(!subtarget.has_flat_scratch());
        let sgprs = ARGUMENT_SGPRS.into_iter().skip(taken_by_scratch).flatten();
        Locations { vgprs: 0..ARGUMENT_VGPRS, sgprs, stack_bytes: 0 }
    }

    pub fn word(&mut self, in_sgpr: bool) -> Location {
        let sgpr = if in_sgpr { self.sgprs.next().map(|number| Reg::sgpr(number, 1)) } else { None };
        match sgpr.or_else(|| self.vgprs.next().map(|number| Reg::vgpr(number, 1))) {
            Some(reg) => Location::Register(reg),
            None => Location::Stack(self.memory(4, 4)),
        }
    }

    /// Room on the stack, as for a `byval` argument.
    pub fn memory(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align.max(4));
        self.stack_bytes = offset + size.next_multiple_of(4);
        offset
    }
}
