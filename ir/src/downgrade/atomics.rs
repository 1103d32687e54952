//! Atomic operations that an older version lacks, as ones on integers.

use super::Target;
use super::emit::{Emitter, Outcome};
use crate::error::Result;
use crate::{Access, BinaryOp, CastOp, InstId, IntPredicate, Op, Ordering, RmwOp, TypeId, Value};

const POINTER_EXCHANGE: u8 = 15;
const VECTOR_ARITHMETIC: u8 = 19;
const VECTOR_ACCESS: u8 = 22;

pub(super) fn downgrade(out: &mut Emitter<'_>, inst: InstId, target: &Target) -> Result<Outcome> {
    let (op, operands) = (out.body[inst].op, out.body.operands(inst).to_vec());
    let ty = if let Op::Store(_) = op { out.ty(operands[0]) } else { out.body[inst].ty };
    let types = &out.module.ctx.types;
    let (is_vector, is_pointer) = (types.vector_shape(ty).is_some(), types.is_ptr_like(ty));
    let since = match op {
        Op::AtomicRmw(op, _) if is_vector => op.since().max(VECTOR_ARITHMETIC),
        Op::AtomicRmw(..) if is_pointer => POINTER_EXCHANGE,
        Op::AtomicRmw(op, _) => op.since(),
        Op::Load(access) | Op::Store(access) if is_vector && access.ordering != Ordering::NotAtomic => {
            VECTOR_ACCESS
        }
        _ => 0,
    };
    if target.has(since) {
        return Ok(Outcome::Keep);
    }
    if is_vector && is_pointer {
        return Err(target.refusal(since, "an atomic access to a vector of pointers"));
    }
    let bits = out.module.data_layout.size_in_bits(types, ty);
    let int = out.module.ctx.types.int(bits as u32);
    let (to_int, back) =
        if is_pointer { (CastOp::PtrToInt, CastOp::IntToPtr) } else { (CastOp::Bitcast, CastOp::Bitcast) };
    let old = match op {
        Op::Store(_) => {
            out.body.operands_mut(inst)[0] = out.cast(to_int, operands[0], int);
            return Ok(Outcome::Keep);
        }
        Op::AtomicRmw(RmwOp::Xchg, _) => {
            let value = out.cast(to_int, operands[1], int);
            out.inst(op, int, &[operands[0], value]).into()
        }
        Op::AtomicRmw(op, access) => exchange_loop(out, op, access, [operands[0], operands[1]], int),
        _ => out.inst(op, int, &operands).into(),
    };
    Ok(Outcome::Replace(out.cast(back, old, ty)))
}

/// Retries a `cmpxchg` until nobody else has written in between. Returns the old bits.
fn exchange_loop(
    out: &mut Emitter<'_>,
    op: RmwOp,
    access: Access,
    [pointer, value]: [Value; 2],
    int: TypeId,
) -> Value {
    let first = out.inst(Op::Load(Access { ordering: Ordering::Monotonic, ..access }), int, &[pointer]);
    let (before, retry, done) = (out.block, out.body.new_block(), out.body.new_block());
    out.inst(Op::Br, TypeId::VOID, &[retry.into()]);
    out.continue_in(retry);
    let expected = out.inst(Op::Phi, int, &[]);
    let old = out.cast(CastOp::Bitcast, expected.into(), out.ty(value));
    let new = modified(out, op, old, value);
    let new = out.cast(CastOp::Bitcast, new, int);
    let failure = match access.ordering {
        Ordering::Release => Ordering::Monotonic,
        Ordering::AcqRel => Ordering::Acquire,
        other => other,
    };
    let pair = out.module.ctx.types.structure(&[int, TypeId::I1], false);
    let exchange =
        out.inst(Op::CmpXchg { access, failure, weak: false }, pair, &[pointer, expected.into(), new]);
    let [seen, succeeded]: [Value; 2] = [(int, 0), (TypeId::I1, 1)]
        .map(|(ty, index)| out.inst(Op::ExtractValue, ty, &[exchange.into(), Value::index(index)]).into());
    out.body.set_operands(expected, &[first.into(), before.into(), seen, retry.into()]);
    out.inst(Op::Br, TypeId::VOID, &[succeeded, done.into(), retry.into()]);
    out.continue_in(done);
    seen
}

fn modified(out: &mut Emitter<'_>, op: RmwOp, old: Value, value: Value) -> Value {
    match op {
        RmwOp::FAdd => out.binary(BinaryOp::FAdd, old, value),
        RmwOp::FSub => out.binary(BinaryOp::FSub, old, value),
        RmwOp::FMax => out.intrinsic("llvm.maxnum", &[old, value]),
        RmwOp::FMin => out.intrinsic("llvm.minnum", &[old, value]),
        RmwOp::FMaximum => out.intrinsic("llvm.maximum", &[old, value]),
        RmwOp::FMinimum => out.intrinsic("llvm.minimum", &[old, value]),
        RmwOp::USubSat => out.intrinsic("llvm.usub.sat", &[old, value]),
        RmwOp::USubCond => {
            let (fits, difference) =
                (out.icmp(IntPredicate::Uge, old, value), out.binary(BinaryOp::Sub, old, value));
            out.select(fits, difference, old)
        }
        RmwOp::UIncWrap => {
            let (wraps, next) =
                (out.icmp(IntPredicate::Uge, old, value), out.with_int(BinaryOp::Add, old, 1));
            let zero = out.int(out.ty(old), 0);
            out.select(wraps, zero, next)
        }
        // From zero, the previous number is the greatest, so one comparison finds both ways to wrap.
        RmwOp::UDecWrap => {
            let previous = out.with_int(BinaryOp::Sub, old, 1);
            out.intrinsic("llvm.umin", &[previous, value])
        }
        _ => unreachable!("every version has atomicrmw {}", op.keyword()),
    }
}
