//! Instructions.

use super::interner::Span;
use crate::limits::MAX_ALIGNMENT_LOG2;
use crate::{
    AttrListId, BinaryOp, CallingConv, CastOp, Flags, FloatPredicate, IntPredicate, Name, Ordering, RmwOp,
    TailKind, TypeId, Value,
};

/// An alignment: a power of two up to 2<sup>32</sup>.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    /// No alignment to speak of.
    pub const ONE: Align = Align(0);

    /// The alignment of so many bytes, if there is one.
    pub fn from_bytes(bytes: u64) -> Option<Align> {
        bytes.is_power_of_two().then(|| Align::from_log2(bytes.ilog2().into())).flatten()
    }

    /// The alignment of 2<sup>`log2`</sup> bytes, if there is one.
    pub fn from_log2(log2: u64) -> Option<Align> {
        (log2 <= u64::from(MAX_ALIGNMENT_LOG2)).then_some(Align(log2 as u8))
    }

    /// The least alignment of at least `bytes`, or the largest that there is.
    pub fn at_least(bytes: u64) -> Align {
        Align(bytes.min(1 << MAX_ALIGNMENT_LOG2).next_power_of_two().ilog2() as u8)
    }

    /// The alignment in bytes.
    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The base-2 logarithm of the bytes.
    pub fn log2(self) -> u8 {
        self.0
    }
}

/// A synchronisation scope. [`Context::sync_scope_name`](crate::Context::sync_scope_name) names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SyncScope(pub(crate) u8);

impl SyncScope {
    /// `syncscope("singlethread")`
    pub const SINGLE_THREAD: SyncScope = SyncScope(0);
    /// The scope of an access that names none.
    pub const SYSTEM: SyncScope = SyncScope(1);
}

/// How an instruction touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// Whether the access is volatile.
    pub volatile: bool,
    /// The ordering; for `cmpxchg`, that on success.
    pub ordering: Ordering,
    /// With whom an atomic access synchronises.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither atomic nor volatile.
    pub fn plain(align: Align) -> Access {
        Access { align, volatile: false, ordering: Ordering::NotAtomic, scope: SyncScope::SYSTEM }
    }
}

/// What `call`, `invoke` and `callbr` have in common. [`CallOperands`] reads their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The function type of the call, which may differ from the callee's.
    pub ty: TypeId,
    /// The call site's own attributes.
    pub attributes: AttrListId,
    /// The calling convention.
    pub convention: CallingConv,
    /// The tail-call marker, which only `call` can have.
    pub tail: TailKind,
}

/// What an instruction does. Each variant lists its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// `[]` or `[value]`
    Ret,
    /// `[target]` or `[condition, if_true, if_false]`
    Br,
    /// `[condition, default, (case, target)...]`
    Switch,
    /// `[address, targets...]`
    IndirectBr,
    /// As `Call`, then `[normal, unwind, Index(2)]`
    Invoke(Call),
    /// As `Call`, then `[default, indirect..., Index(number of blocks)]`
    CallBr(Call),
    /// `[value]`
    Resume,
    /// `[parent, handlers..., unwind?]`
    CatchSwitch {
        /// Whether the last operand is where to unwind to.
        has_unwind: bool,
    },
    /// `[pad, target]`
    CatchRet,
    /// `[pad, unwind?]`
    CleanupRet,
    /// `[]`
    Unreachable,
    /// `[value]`
    FNeg,
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[condition, if_true, if_false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[(value, block)...]`
    Phi,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[left, right, constant mask]`
    ShuffleVector,
    /// `[aggregate, Index...]`
    ExtractValue,
    /// `[aggregate, element, Index...]`
    InsertValue,
    /// `[count]`. The address space is that of the result.
    Alloca {
        /// The type of each element.
        ty: TypeId,
        /// The alignment.
        align: Align,
        /// `inalloca`
        in_alloca: bool,
        /// `swifterror`
        swift_error: bool,
    },
    /// `[pointer]`
    Load(Access),
    /// `[value, pointer]`
    Store(Access),
    /// `[]`
    Fence(Ordering, SyncScope),
    /// `[pointer, expected, new]`
    CmpXchg {
        /// The access, with the ordering on success.
        access: Access,
        /// The ordering on failure.
        failure: Ordering,
        /// Whether it may fail spuriously.
        weak: bool,
    },
    /// `[pointer, value]`
    AtomicRmw(RmwOp, Access),
    /// `[pointer, indices...]`, with the type that the indices walk.
    Gep(TypeId),
    /// `[callee, arguments..., (Bundle, inputs...)...]`
    Call(Call),
    /// `[list]`
    VaArg,
    /// `[clauses...]`. A clause of array type is a filter, and any other a catch.
    LandingPad {
        /// `cleanup`
        cleanup: bool,
    },
    /// `[catchswitch, arguments...]`
    CatchPad,
    /// `[parent, arguments...]`
    CleanupPad,
}

impl Op {
    /// The instruction's name in text.
    pub fn keyword(self) -> &'static str {
        match self {
            Op::Ret => "ret",
            Op::Br => "br",
            Op::Switch => "switch",
            Op::IndirectBr => "indirectbr",
            Op::Invoke(_) => "invoke",
            Op::CallBr(_) => "callbr",
            Op::Resume => "resume",
            Op::CatchSwitch { .. } => "catchswitch",
            Op::CatchRet => "catchret",
            Op::CleanupRet => "cleanupret",
            Op::Unreachable => "unreachable",
            Op::FNeg => "fneg",
            Op::Binary(op) => op.keyword(),
            Op::Cast(op) => op.keyword(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::Alloca { .. } => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::Fence(..) => "fence",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::Gep(_) => "getelementptr",
            Op::Call(_) => "call",
            Op::VaArg => "va_arg",
            Op::LandingPad { .. } => "landingpad",
            Op::CatchPad => "catchpad",
            Op::CleanupPad => "cleanuppad",
        }
    }

    /// Whether the instruction ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Invoke(_) | CallBr(_) | Unreachable)
            || matches!(self, Resume | CatchSwitch { .. } | CatchRet | CleanupRet)
    }

    /// Whether the instruction is where an exception lands.
    #[inline]
    pub fn is_exception_pad(self) -> bool {
        matches!(self, Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. })
    }

    /// The details of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn as_call(self) -> Option<Call> {
        match self {
            Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => Some(call),
            _ => None,
        }
    }

    /// The details of a `call`, `invoke` or `callbr`, for changing them.
    #[inline]
    pub fn as_call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => Some(call),
            _ => None,
        }
    }

    /// The flags that the instruction can carry. `phi`, `select` and `call` take theirs only with a
    /// floating-point result.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        use BinaryOp::*;
        match self {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Op::Binary(Or) => Flags::DISJOINT,
            Op::Binary(op) if op.is_float() => Flags::FAST,
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => Flags::FAST,
            Op::FNeg | Op::FCmp(_) | Op::Phi | Op::Select | Op::Call(_) => Flags::FAST,
            Op::ICmp(_) => Flags::SAMESIGN,
            Op::Gep(_) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            _ => Flags::NONE,
        }
    }

    /// The first version of LLVM in which the instruction can carry all its flags, or 0 if all that can be
    /// written for allow them.
    pub(crate) fn flags_since(self) -> u8 {
        match self {
            Op::Binary(BinaryOp::Or) | Op::Cast(CastOp::ZExt) => 18,
            Op::Cast(CastOp::Trunc | CastOp::UiToFp) | Op::Gep(_) => 19,
            Op::Cast(_) | Op::ICmp(_) => 20,
            _ => 0,
        }
    }
}

/// An instruction. Its operands, name, location and attachments are in its [`Body`](crate::Body).
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// The type of its result, or `void`.
    pub ty: TypeId,
    /// Its optional flags.
    pub flags: Flags,
    pub(crate) operands: Span,
}

/// The operands of a `call`, `invoke` or `callbr`, taken apart.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallOperands<'a> {
    /// What is called.
    pub callee: Value,
    /// The arguments.
    pub args: &'a [Value],
    /// The blocks that an `invoke` or `callbr` goes to, the normal one first.
    pub targets: &'a [Value],
    bundles: &'a [Value],
}

impl<'a> CallOperands<'a> {
    #[inline]
    pub(crate) fn split(op: Op, operands: &'a [Value]) -> CallOperands<'a> {
        let (rest, targets) = match (op, operands) {
            (Op::Invoke(_) | Op::CallBr(_), [_, rest @ .., count]) => {
                rest.split_at(rest.len() - count.as_index().unwrap_or(0) as usize)
            }
            _ => (&operands[1..], &[][..]),
        };
        let (args, bundles) = rest.split_at(until_bundle(rest));
        CallOperands { callee: operands[0], args, targets, bundles }
    }

    /// The tag and the inputs of each operand bundle.
    pub fn bundles(&self) -> impl Iterator<Item = (Name, &'a [Value])> + use<'a> {
        let mut rest = self.bundles;
        std::iter::from_fn(move || {
            let (tag, after) = rest.split_first()?;
            let inputs;
            (inputs, rest) = after.split_at(until_bundle(after));
            Some((tag.as_bundle()?, inputs))
        })
    }
}

#[inline]
fn until_bundle(operands: &[Value]) -> usize {
    operands.iter().position(|operand| operand.as_bundle().is_some()).unwrap_or(operands.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_stays_small() {
        assert_eq!(size_of::<Inst>(), 32);
        assert_eq!(size_of::<Value>(), 4);
    }
}
