//! Arithmetic on integers of up to 128 bits, each held zero-extended.

use bcforge_ir::{BinaryOp, CastOp, IntPredicate};

pub(crate) const MAX_BITS: u32 = 128;

/// The low `bits` bits.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(MAX_BITS - bits).unwrap_or(0)
}

pub(crate) fn sign_bit(bits: u32) -> u128 {
    1 << (bits - 1)
}

pub(crate) fn signed(bits: u32, value: u128) -> i128 {
    (value << (MAX_BITS - bits)) as i128 >> (MAX_BITS - bits)
}

/// The result without regard to flags. `None` for a shift that is poison or a division that is undefined.
pub(crate) fn binary(op: BinaryOp, bits: u32, a: u128, b: u128) -> Option<u128> {
    use BinaryOp::*;
    let amount = || (b < bits.into()).then_some(b as u32);
    let result = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        SDiv | SRem if a == sign_bit(bits) && b == mask(bits) => return None,
        SDiv => signed(bits, a).checked_div(signed(bits, b))? as u128,
        SRem => signed(bits, a).checked_rem(signed(bits, b))? as u128,
        Shl => a << amount()?,
        LShr => a >> amount()?,
        AShr => (signed(bits, a) >> amount()?) as u128,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        _ => return None,
    };
    Some(result & mask(bits))
}

pub(crate) fn cast(op: CastOp, from: u32, to: u32, value: u128) -> Option<u128> {
    match op {
        CastOp::Trunc | CastOp::ZExt => Some(value & mask(to)),
        CastOp::SExt => Some(signed(from, value) as u128 & mask(to)),
        _ => None,
    }
}

pub(crate) fn compare(predicate: IntPredicate, bits: u32, a: u128, b: u128) -> bool {
    let order = if is_signed(predicate) { signed(bits, a).cmp(&signed(bits, b)) } else { a.cmp(&b) };
    holds(predicate, order)
}

/// Whether a predicate holds for operands that stand in this order, by its own signedness.
pub(crate) fn holds(predicate: IntPredicate, order: std::cmp::Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(crate) fn is_signed(predicate: IntPredicate) -> bool {
    use IntPredicate::*;
    matches!(predicate, Sgt | Sge | Slt | Sle)
}

pub(crate) fn is_equality(predicate: IntPredicate) -> bool {
    matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
}

/// The predicate that holds for the operands the other way round.
pub(crate) fn swapped(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    exchange(predicate, &[(Ugt, Ult), (Uge, Ule), (Sgt, Slt), (Sge, Sle)])
}

/// The predicate that holds exactly when this one does not.
pub(crate) fn inverse(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    exchange(predicate, &[(Eq, Ne), (Ugt, Ule), (Uge, Ult), (Sgt, Sle), (Sge, Slt)])
}

/// The same order, for unsigned operands.
pub(crate) fn unsigned(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    if is_signed(predicate) {
        exchange(predicate, &[(Sgt, Ugt), (Sge, Uge), (Slt, Ult), (Sle, Ule)])
    } else {
        predicate
    }
}

fn exchange(predicate: IntPredicate, pairs: &[(IntPredicate, IntPredicate)]) -> IntPredicate {
    let partner = |&(one, other)| [(one, other), (other, one)].into_iter().find(|pair| pair.0 == predicate);
    pairs.iter().find_map(partner).map_or(predicate, |pair| pair.1)
}
