//! Operations: what an instruction does, whatever a generation calls it.

use std::fmt;

use bitflags::bitflags;

use crate::format::Format;
use crate::table::{self, Forms, Slot};
use crate::{Modifiers, Target, Type, op};

/// An operation. The constants in [`op`](crate::op) name them all, and work in patterns.
///
/// An operation bears its gfx11 mnemonic, or where gfx11 lacks it, that of the newest generation
/// that has it. So `op::GLOBAL_LOAD_B32` prints as `global_load_dword` on gfx900, and
/// `op::V_ADD_CO_U32` as `v_add_i32` on gfx600.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub(crate) u16);

/// The unit that runs an operation, which decides the counter that waits for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Scalar arithmetic.
    Salu,
    /// Jumps, calls and the end of the program.
    Branch,
    /// Waits, no-ops, barriers, messages and hints.
    Control,
    /// Vector arithmetic that is neither of the next two.
    Valu,
    /// Transcendental vector operations.
    Trans,
    /// MFMA, SMFMAC, WMMA and SWMMAC.
    Matrix,
    /// Scalar memory.
    Smem,
    /// LDS and GDS.
    Lds,
    /// Vector memory, through a buffer resource.
    Buffer,
    /// Vector memory, through a flat address.
    Flat,
    /// Global memory.
    Global,
    /// Private memory.
    Scratch,
    /// Vector memory, through an image resource.
    Image,
    /// Exports from a shader.
    Export,
    /// Parameter and direct loads from LDS, from gfx11 on.
    LdsDirect,
}

impl Class {
    /// Whether the vector ALU runs it.
    pub fn is_valu(self) -> bool {
        matches!(self, Class::Valu | Class::Trans | Class::Matrix)
    }

    /// Whether it goes to vector memory.
    pub fn is_vmem(self) -> bool {
        matches!(self, Class::Buffer | Class::Flat | Class::Global | Class::Scratch | Class::Image)
    }
}

bitflags! {
    /// What an operation does that its operands do not show. Vector operations all read `exec`
    /// without saying so, and LDS operations read `m0` before gfx9.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Effects: u16 {
        /// It reads the scalar condition.
        const READS_SCC = 1 << 0;
        /// It sets the scalar condition.
        const WRITES_SCC = 1 << 1;
        /// It reads `vcc` without naming it.
        const READS_VCC = 1 << 2;
        /// Set on scalar operations only.
        const READS_EXEC = 1 << 3;
        /// It changes the active lanes.
        const WRITES_EXEC = 1 << 4;
        /// It reads `m0`.
        const READS_M0 = 1 << 5;
        /// The first result is an input too: an accumulator, or a register written in part.
        const READS_DEF = 1 << 6;
        /// It reads memory.
        const LOADS = 1 << 7;
        /// It writes memory.
        const STORES = 1 << 8;
        /// Comes with `LOADS` and `STORES`.
        const ATOMIC = Effects::LOADS.bits() | Effects::STORES.bits();
        /// The first two sources may change places.
        const COMMUTES = 1 << 9;
        /// A VOP3P operation whose `op_sel_hi` is all ones by default.
        const PACKED = 1 << 10;
    }
}

bitflags! {
    /// What may stand as an operand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Accepts: u8 {
        /// A scalar register.
        const SGPR = 1 << 0;
        /// A vector register.
        const VGPR = 1 << 1;
        /// An accumulator register.
        const AGPR = 1 << 2;
        /// A constant that has a code of its own.
        const INLINE = 1 << 3;
        /// A constant in a further dword.
        const LITERAL = 1 << 4;
        /// The source takes `abs` and `neg`.
        const FLOAT_MODIFIERS = 1 << 5;
        /// One half of a VGPR, chosen by `op_sel`. A 32-bit encoding then reaches only `v0` to `v127`.
        const HALF = 1 << 6;
    }
}

/// One operand of an operation on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OperandInfo {
    /// The registers it takes; 0 where modifiers decide, as for a buffer address, or for an immediate.
    pub dwords: u8,
    /// How its bits are read.
    pub ty: Type,
    /// What the most general encoding takes.
    pub accepts: Accepts,
}

/// The operands of an operation on a target, placed as in [`Inst`](crate::Inst).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The results.
    pub defs: [Option<OperandInfo>; 2],
    /// The sources.
    pub srcs: [Option<OperandInfo>; 4],
    /// It has a 32-bit vector encoding, which takes a literal as its first source on every generation.
    pub has_e32: bool,
    /// It has a VOP3 encoding.
    pub has_e64: bool,
    /// It has an SDWA encoding.
    pub has_sdwa: bool,
    /// It has a DPP encoding.
    pub has_dpp: bool,
    /// It can clamp its result.
    pub has_clamp: bool,
    /// It can scale its result.
    pub has_omod: bool,
    /// It can choose halves or bytes with `op_sel`.
    pub has_op_sel: bool,
}

impl Op {
    /// Every operation, in the order of their names.
    pub fn all() -> impl ExactSizeIterator<Item = Op> {
        (0..table::operations().len() as u16).map(Op)
    }

    /// Finds an operation by the name of its constant, in lower case.
    pub fn from_name(name: &str) -> Option<Op> {
        let found = table::operations().binary_search_by_key(&name, |operation| operation.name.text());
        found.ok().map(|index| Op(index as u16))
    }

    /// Its position in [`Op::all`].
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The name of its constant, in lower case.
    pub fn name(self) -> &'static str {
        table::operations()[self.index()].name.text()
    }

    /// What the target calls it, without `_e32` or `_e64`.
    pub fn mnemonic(self, target: &Target) -> Option<&'static str> {
        table::rows(self, target).next().map(|row| row.name.text())
    }

    /// The unit that runs it.
    #[inline]
    pub fn class(self) -> Class {
        table::operations()[self.index()].class
    }

    /// What it does besides writing its results.
    #[inline]
    pub fn effects(self) -> Effects {
        table::operations()[self.index()].effects
    }

    /// The modifiers that assembly implies when it names none.
    #[inline]
    pub fn default_modifiers(self) -> &'static Modifiers {
        match self.effects().contains(Effects::PACKED) {
            true => &Modifiers { op_sel_hi: 0b111, ..Modifiers::DEFAULT },
            false => &Modifiers::DEFAULT,
        }
    }

    /// None if the target lacks the operation.
    pub fn signature(self, target: &Target) -> Option<Signature> {
        let mut signature = Signature::default();
        let (mut forms, mut exists) = (Forms::empty(), false);
        for row in table::rows(self, target) {
            // Each row is more general than the one before, except for VOPD.
            let is_general = row.format != Format::Vopd;
            for spec in row.shape() {
                let operand = match spec.slot {
                    Slot::Def(index) => &mut signature.defs[usize::from(index)],
                    Slot::Src(index) => &mut signature.srcs[usize::from(index)],
                    Slot::Modifier => continue,
                };
                if is_general || operand.is_none() {
                    *operand = Some(spec.info);
                }
            }
            signature.has_e32 |= row.format.is_e32();
            signature.has_e64 |= row.format.is_e64();
            (forms, exists) = (forms | row.forms, true);
        }
        exists.then_some(Signature {
            has_sdwa: forms.contains(Forms::SDWA),
            has_dpp: forms.contains(Forms::DPP),
            has_clamp: forms.contains(Forms::CLAMP),
            has_omod: forms.contains(Forms::OMOD),
            has_op_sel: forms.intersects(Forms::ANY_OP_SEL),
            ..signature
        })
    }

    /// For a conversion from 8-bit floats, how many bits it reads. In SDWA such an operation has no selector for
    /// its result, and that of its source must pick just so many bits, with no extension.
    pub fn byte_float_source_bits(self) -> Option<u32> {
        match self {
            op::V_CVT_F32_FP8 | op::V_CVT_F32_BF8 => Some(8),
            op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8 => Some(16),
            _ => None,
        }
    }

    /// The operation that gives the same result with the first two sources exchanged: itself if it
    /// commutes, `v_subrev` for `v_sub`, `gt` for `lt`. The target may lack it.
    pub fn swapped(self) -> Option<Op> {
        table::operations()[self.index()].swapped.map(Op)
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
