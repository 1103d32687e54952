//! The table of intrinsics that were renamed, reshaped or replaced.

use crate::intrinsics::{self, Intrinsic};
use crate::{Context, RecordKind, RmwOp, TypeId};

/// What becomes of the calls to an old intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// They call the intrinsic of this name, with zeros for the arguments that it has gained.
    Call(&'static str),
    /// An alignment argument, at the first index, becomes an attribute on the argument at the second.
    MoveAlignment(&'static str, usize, usize),
    /// They lose their size, and must point straight at an `alloca`.
    Lifetime(&'static str),
    /// The sign of the offset chooses between two intrinsics.
    Splice,
    Atomic(RmwOp),
    Record(RecordKind),
    /// `llvm.dbg.addr`, which is a value behind a pointer.
    AddressRecord,
    Drop,
}

/// Stands for any number of parameters.
const ANY: usize = usize::MAX;

/// The name after `llvm.` and before any suffix, the number of parameters, and the change.
const RETIRED: &[(&str, usize, Change)] = {
    use Change::*;
    &[
        ("amdgcn.alignbit", ANY, Call("llvm.fshr")),
        ("amdgcn.atomic.cond.sub", ANY, Atomic(RmwOp::USubCond)),
        ("amdgcn.atomic.dec", ANY, Atomic(RmwOp::UDecWrap)),
        ("amdgcn.atomic.inc", ANY, Atomic(RmwOp::UIncWrap)),
        ("amdgcn.ds.fadd", ANY, Atomic(RmwOp::FAdd)),
        ("amdgcn.ds.fmax", ANY, Atomic(RmwOp::FMax)),
        ("amdgcn.ds.fmin", ANY, Atomic(RmwOp::FMin)),
        ("amdgcn.flat.atomic.fadd", ANY, Atomic(RmwOp::FAdd)),
        ("amdgcn.flat.atomic.fmax", ANY, Atomic(RmwOp::FMax)),
        ("amdgcn.flat.atomic.fmin", ANY, Atomic(RmwOp::FMin)),
        ("amdgcn.global.atomic.csub", ANY, Atomic(RmwOp::USubSat)),
        ("amdgcn.global.atomic.fadd", ANY, Atomic(RmwOp::FAdd)),
        ("amdgcn.global.atomic.fmax", ANY, Atomic(RmwOp::FMax)),
        ("amdgcn.global.atomic.fmin", ANY, Atomic(RmwOp::FMin)),
        ("amdgcn.ldexp", ANY, Call("llvm.ldexp")),
        ("amdgcn.swmmac.i32.16x16x128.iu8", 8, Call("llvm.amdgcn.swmmac.i32.16x16x128.iu8")),
        ("amdgcn.wmma.i32.16x16x64.iu8", 7, Call("llvm.amdgcn.wmma.i32.16x16x64.iu8")),
        ("aarch64.thread.pointer", 0, Call("llvm.thread.pointer")),
        ("arm.thread.pointer", 0, Call("llvm.thread.pointer")),
        ("coro.end", 2, Call("llvm.coro.end")),
        ("ctlz", 1, Call("llvm.ctlz")),
        ("cttz", 1, Call("llvm.cttz")),
        ("dbg.addr", ANY, AddressRecord),
        ("dbg.assign", ANY, Record(RecordKind::Assign)),
        ("dbg.declare", ANY, Record(RecordKind::Declare)),
        ("dbg.label", ANY, Record(RecordKind::Label)),
        ("dbg.value", ANY, Record(RecordKind::Value)),
        ("experimental.stepvector", ANY, Call("llvm.stepvector")),
        ("experimental.vector.deinterleave2", ANY, Call("llvm.vector.deinterleave2")),
        ("experimental.vector.extract", ANY, Call("llvm.vector.extract")),
        ("experimental.vector.insert", ANY, Call("llvm.vector.insert")),
        ("experimental.vector.interleave2", ANY, Call("llvm.vector.interleave2")),
        ("experimental.vector.partial.reduce.add", ANY, Call("llvm.vector.partial.reduce.add")),
        ("experimental.vector.reduce.add", ANY, Call("llvm.vector.reduce.add")),
        ("experimental.vector.reduce.and", ANY, Call("llvm.vector.reduce.and")),
        ("experimental.vector.reduce.fmax", ANY, Call("llvm.vector.reduce.fmax")),
        ("experimental.vector.reduce.fmin", ANY, Call("llvm.vector.reduce.fmin")),
        ("experimental.vector.reduce.mul", ANY, Call("llvm.vector.reduce.mul")),
        ("experimental.vector.reduce.or", ANY, Call("llvm.vector.reduce.or")),
        ("experimental.vector.reduce.smax", ANY, Call("llvm.vector.reduce.smax")),
        ("experimental.vector.reduce.smin", ANY, Call("llvm.vector.reduce.smin")),
        ("experimental.vector.reduce.umax", ANY, Call("llvm.vector.reduce.umax")),
        ("experimental.vector.reduce.umin", ANY, Call("llvm.vector.reduce.umin")),
        ("experimental.vector.reduce.v2.fadd", ANY, Call("llvm.vector.reduce.fadd")),
        ("experimental.vector.reduce.v2.fmul", ANY, Call("llvm.vector.reduce.fmul")),
        ("experimental.vector.reduce.xor", ANY, Call("llvm.vector.reduce.xor")),
        ("experimental.vector.reverse", ANY, Call("llvm.vector.reverse")),
        ("experimental.vector.splice", 3, Splice),
        ("flt.rounds", 0, Call("llvm.get.rounding")),
        ("invariant.group.barrier", 1, Call("llvm.launder.invariant.group")),
        ("lifetime.end", 2, Lifetime("llvm.lifetime.end")),
        ("lifetime.start", 2, Lifetime("llvm.lifetime.start")),
        ("masked.gather", 4, MoveAlignment("llvm.masked.gather", 1, 0)),
        ("masked.load", 4, MoveAlignment("llvm.masked.load", 1, 0)),
        ("masked.scatter", 4, MoveAlignment("llvm.masked.scatter", 2, 1)),
        ("masked.store", 4, MoveAlignment("llvm.masked.store", 2, 1)),
        ("memcpy", 5, MoveAlignment("llvm.memcpy", 3, 0)),
        ("memmove", 5, MoveAlignment("llvm.memmove", 3, 0)),
        ("memset", 5, MoveAlignment("llvm.memset", 3, 0)),
        ("objectsize", 2, Call("llvm.objectsize")),
        ("objectsize", 3, Call("llvm.objectsize")),
        ("ptr.annotation", 4, Call("llvm.ptr.annotation")),
        ("stackprotectorcheck", ANY, Drop),
        ("var.annotation", 4, Call("llvm.var.annotation")),
        ("vector.splice", 3, Splice),
    ]
};

/// The targets whose retired intrinsics LLVM upgrades and we carry as written.
const CARRIED_TARGETS: [&str; 6] = ["aarch64.", "arm.", "nvvm.", "riscv.", "wasm.", "x86."];

/// The change for a function with this name and type, if it is an old intrinsic.
pub(super) fn change_for(ctx: &Context, name: &[u8], ty: TypeId) -> Option<Change> {
    let short = name.strip_prefix(intrinsics::PREFIX)?;
    let count = ctx.types.as_function(ty)?.params.len();
    let &(old, _, change) = RETIRED.iter().find(|&&(old, params, _)| {
        matches!(short.strip_prefix(old.as_bytes()), Some([] | [b'.', ..]))
            && (params == ANY || params == count)
    })?;
    // A current intrinsic with a longer name, such as `llvm.vector.splice.left`, is another one.
    let is_another =
        Intrinsic::lookup(name).is_some_and(|it| it.name().len() > intrinsics::PREFIX.len() + old.len());
    (!is_another).then_some(change)
}

/// Whether `name` belongs to a target whose retired intrinsics are carried as written. Under such a
/// name, a type that is not today's may be an old one that LLVM would upgrade.
pub(crate) fn is_carried_intrinsic(name: &[u8]) -> bool {
    name.strip_prefix(intrinsics::PREFIX)
        .is_some_and(|rest| CARRIED_TARGETS.iter().any(|it| rest.starts_with(it.as_bytes())))
}

/// Whether a call to this undeclared name and type is to an old intrinsic.
pub(crate) fn is_retired_intrinsic(ctx: &Context, name: &[u8], ty: TypeId) -> bool {
    change_for(ctx, name, ty).is_some() || is_carried_intrinsic(name)
}

/// The argument of an intrinsic that has needed `elementtype` since pointers lost their types.
pub(crate) fn element_typed_operand(name: &[u8]) -> Option<usize> {
    if !name.starts_with(b"llvm.a") && !name.starts_with(b"llvm.preserve.") {
        return None;
    }
    match Intrinsic::lookup(name)?.name() {
        "llvm.preserve.array.access.index" | "llvm.preserve.struct.access.index" => Some(0),
        "llvm.aarch64.ldaxr" | "llvm.aarch64.ldxr" | "llvm.arm.ldaex" | "llvm.arm.ldrex" => Some(0),
        "llvm.aarch64.stlxr" | "llvm.aarch64.stxr" | "llvm.arm.stlex" | "llvm.arm.strex" => Some(1),
        _ => None,
    }
}
