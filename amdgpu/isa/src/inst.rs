//! An instruction with physical operands.

use crate::{Mods, Op, Reg};

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Absent, or `off`.
    #[default]
    None,
    /// One or more consecutive registers.
    Reg(Reg),
    /// The bits that the operation sees, zero-extended from the operand's width; the encoder takes
    /// any extension. It becomes an inline constant if it can and a literal otherwise. Immediates
    /// such as a branch's distance in dwords or the counts of `s_waitcnt` are constants too.
    Const(u64),
    /// A literal dword even if its value could be inline, as a relocation needs. It is always the
    /// last four bytes of the instruction.
    Literal(u32),
}

impl Operand {
    /// A constant from a signed number.
    pub const fn int(value: i64) -> Operand {
        Operand::Const(value as u64)
    }

    /// The registers, if it is any.
    pub const fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// Whether it is absent.
    pub const fn is_none(self) -> bool {
        matches!(self, Operand::None)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

/// Where the operands of a memory instruction stand in [`Inst::srcs`], on every generation.
pub mod slot {
    /// The VGPR address, index or offset. None for scalar memory and for `off`.
    pub const ADDRESS: usize = 0;
    /// What a store writes or an atomic combines.
    pub const DATA: usize = 1;
    /// The scalar base: `sbase`, `saddr` (None for `off`), or a buffer or image resource.
    pub const BASE: usize = 2;
    /// The scalar offset of scalar-memory and buffer instructions. None adds nothing.
    pub const SOFFSET: usize = 3;
    /// The second data operand of an LDS instruction.
    pub const DATA1: usize = 3;
    /// The sampler of an image instruction.
    pub const SAMPLER: usize = 3;
}

/// Which of a vector operation's encodings to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// The shortest that holds the operands and modifiers, SDWA and DPP aside.
    #[default]
    Shortest,
    /// VOP3, even where 32 bits would do.
    E64,
    /// With selectors for parts of registers.
    Sdwa,
    /// DPP16; from gfx11 on, in VOP3 if need be.
    Dpp,
    /// With a lane of its group of eight for each lane to read.
    Dpp8,
    /// DPP16 in VOP3, even where 32 bits would do.
    E64Dpp,
    /// DPP8 in VOP3, even where 32 bits would do.
    E64Dpp8,
}

/// The second half of a `v_dual_` pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dual {
    /// The ordinary operation, such as `V_ADD_F32`.
    pub op: Op,
    /// Its result.
    pub def: Operand,
    /// Its sources, in the order of assembly.
    pub srcs: [Operand; 3],
}

/// A machine instruction. Operands stand in the same places in every encoding and generation.
///
/// | Kind | `defs` | `srcs` |
/// |---|---|---|
/// | ALU, control | result, then carry-out | in the order of assembly, `vcc` and immediates included |
/// | Compare | the lane mask; nothing for `v_cmpx` from gfx10 on | as ALU |
/// | Memory | what is loaded; an atomic returns a value exactly if it has one | see [`slot`] |
/// | Export | | the four components |
///
/// An operation with [`READS_DEF`](crate::Effects::READS_DEF), such as `v_fmac_f32`, does not repeat its result among
/// its sources. A returning buffer or image atomic has the same first register as result and data.
///
/// What few instructions have is on the heap, which halves the size of the rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Matters only for vector operations.
    pub encoding: Encoding,
    /// Its results.
    pub defs: [Operand; 2],
    /// Its sources.
    pub srcs: [Operand; 4],
    /// Everything else.
    pub mods: Mods,
    /// Makes this the first half of a VOPD pair.
    pub dual: Option<Box<Dual>>,
}

impl Inst {
    /// An instruction with the modifiers that assembly implies when it names none.
    ///
    /// # Panics
    /// If given more than two results or four sources.
    #[inline]
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Inst {
        Inst {
            op,
            encoding: Encoding::Shortest,
            defs: padded(defs),
            srcs: padded(srcs),
            mods: Mods::implied_by(op),
            dual: None,
        }
    }
}

#[inline]
fn padded<const N: usize>(operands: &[Operand]) -> [Operand; N] {
    assert!(operands.len() <= N, "an instruction has too many operands");
    std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default())
}
