//! The operations of low IR.

use bcforge_isa::Reg;

use super::Access;
use crate::mir::{Drain, Kind};
use crate::module::SymbolId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// `And`, `Or` and `Xor` also take truth values.
    Int(IntOp),
    Wide(WideOp),
    /// `Shl`, `LShr` or `AShr` of the low 16 bits, by less than 16. The upper bits of the result hold anything.
    HalfShift(IntOp),
    /// Of two values, or two pairs.
    Compare(Predicate),
    /// `[condition, if_true, if_false]`, of values that are not truth values.
    Select,
    /// An operation that only the vector unit has, and that works on each lane alone. The operands
    /// are its sources in order; a truth value after them goes in `vcc`.
    Valu(bcforge_isa::Op),
    /// The same, with a result that is clamped instead of wrapping.
    Saturating(bcforge_isa::Op),
    /// Its operand, moved to an SGPR if it is uniform.
    PreferScalar,
    /// Its operand as each lane last saw it, for use after a loop that lanes leave at different times.
    Escape,
    /// The private address of the function's frame.
    FrameBase,
    /// The private address at which the next call finds its stack arguments.
    OutgoingBase,
    Address {
        symbol: SymbolId,
        through_table: bool,
    },
    /// `[address...]`
    Load(Access),
    /// `[address..., data...]`
    Store(Access),
    /// `[address..., data...]`, with the instruction to use if the result is wanted, and if it is not.
    Atomic(Access, [bcforge_isa::Op; 2]),
    Drain(Drain),
    Machine(Box<Template>),
    Evergreen(crate::r600::Op),
}

impl Op {
    /// Whether it must stay even if nothing reads its results.
    pub fn has_effects(&self) -> bool {
        match self {
            Op::Load(access) => access.is_volatile,
            Op::Store(_) | Op::Atomic(..) | Op::Drain(_) => true,
            Op::Machine(template) => template.has_effects,
            Op::Evergreen(op) => op.has_effects(),
            _ => false,
        }
    }
}

/// Shifts use the low five bits of their amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum IntOp {
    Add,
    Sub,
    Mul,
    MulHighUnsigned,
    MulHighSigned,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    CountOnes,
    /// All ones for zero.
    LeadingZeros,
    /// All ones for zero.
    TrailingZeros,
    Reverse,
    /// `[value, width]`: sign-extends the low bits. The width is a constant from 1 to 31.
    SignExtend,
}

/// Gives a pair from two pairs, or for a shift from a pair and an amount, whose low six bits count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WideOp {
    Add,
    Sub,
    Shl,
    LShr,
    AShr,
}

pub(crate) type Predicate = bcforge_ir::IntPredicate;

/// What stands in one operand position of a [`Template`], and how many values that takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    None,
    Imm(u64),
    /// A register that the allocator does not manage.
    Reg(Reg),
    /// A result in VGPRs is divergent.
    Vector(u8),
    /// A source in one VGPR, or an inline constant.
    VectorOrInline,
    /// A source is taken from the first active lane.
    Scalar(u8),
    /// The same, or an inline constant.
    ScalarOrInline,
    /// A source in SGPRs. If it is divergent, the instruction runs once for each value that it has.
    Uniform(u8),
    /// A truth value.
    Mask,
    /// In just these registers.
    Pinned(Reg),
    /// A result that nothing reads.
    Clobber(Reg),
}

impl Slot {
    pub fn words(self) -> usize {
        match self {
            Slot::None | Slot::Imm(_) | Slot::Reg(_) | Slot::Clobber(_) => 0,
            Slot::Vector(count) | Slot::Scalar(count) | Slot::Uniform(count) => count.into(),
            Slot::VectorOrInline | Slot::ScalarOrInline | Slot::Mask => 1,
            Slot::Pinned(reg) => reg.count().into(),
        }
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Slot::Vector(_) | Slot::VectorOrInline | Slot::Mask)
            && !matches!(self, Slot::Pinned(reg) if !reg.is_scalar())
    }
}

/// A machine instruction that is already chosen. It is never merged with another, and never moved to where
/// other lanes are active.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Template {
    pub kind: Kind,
    pub defs: Vec<Slot>,
    pub srcs: Vec<Slot>,
    /// Pairs of a result and the source that shares its registers.
    pub tied: Vec<(u8, u8)>,
    pub early_clobber: bool,
    pub has_effects: bool,
}

impl Template {
    pub fn of_kind(kind: Kind, defs: &[Slot], srcs: &[Slot]) -> Template {
        let (defs, srcs) = (defs.to_vec(), srcs.to_vec());
        Template { kind, defs, srcs, tied: Vec::new(), early_clobber: false, has_effects: true }
    }

    pub fn new(op: bcforge_isa::Op, defs: &[Slot], srcs: &[Slot]) -> Template {
        Template::of_kind(Kind::machine(op), defs, srcs)
    }

    /// Lets it be dropped if nothing reads its results.
    pub fn pure(self) -> Template {
        Template { has_effects: false, ..self }
    }

    /// Makes `old`, an implicit last source, what the result holds before the instruction runs.
    pub fn updating(mut self, old: Slot) -> Template {
        self.srcs.resize(self.srcs.len().max(4), Slot::None);
        self.tied.push((0, self.srcs.len() as u8));
        self.srcs.push(old);
        self
    }

    /// Adds an implicit last source in `m0`.
    pub fn reading_m0(mut self) -> Template {
        self.srcs.resize(self.srcs.len().max(4), Slot::None);
        self.srcs.push(Slot::Pinned(Reg::M0));
        self
    }

    pub fn with_mods(mut self, change: impl FnOnce(&mut bcforge_isa::Modifiers)) -> Template {
        if let Kind::Machine { mods, .. } = &mut self.kind {
            change(mods);
        }
        self
    }

    /// The slot of each result, or of each operand.
    pub fn slot_of_each(slots: &[Slot]) -> impl Iterator<Item = Slot> + '_ {
        slots.iter().flat_map(|&slot| std::iter::repeat_n(slot, slot.words()))
    }
}
