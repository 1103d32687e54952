//! Addition, multiplication and division.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::{BinaryOp, CastOp, Flags, Op, Value};

use super::matching::{all_lanes, map_lanes, zip_lanes};
use super::{Folder, Site, int};

impl Site {
    /// The operation of a site that is known to be a binary one.
    pub(super) fn binary_op(&self) -> BinaryOp {
        match self.op {
            Op::Binary(op) => op,
            _ => unreachable!("this rule is listed for binary operations only"),
        }
    }
}

/// A constant on the right that changes nothing, or decides the result.
pub(super) fn identity(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (right, ones) = (f.int(site.b)?, int::mask(site.bits));
    match (site.binary_op(), right) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) => Some(site.a),
        (And, _) if right == ones => Some(site.a),
        (Mul | And, 0) | (URem | SRem, 1) => Some(f.constant(site.ty, 0)),
        (Or, _) if right == ones => Some(f.constant(site.ty, ones)),
        _ => None,
    }
}

/// `x - x`, `(x + y) - y`, `x - (x - y)` and `(x - y) + y`.
pub(super) fn cancel(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (a, b) = (site.a, site.b);
    if site.binary_op() == Add {
        let undoes =
            |(difference, added)| f.binary_of(difference, Sub).filter(|it| it.1 == added).map(|it| it.0);
        return [(a, b), (b, a)].into_iter().find_map(undoes);
    }
    match (f.binary_of(a, Add), f.binary_of(b, Sub)) {
        _ if a == b => Some(f.constant(site.ty, 0)),
        (Some((x, y)), _) if y == b => Some(x),
        (Some((x, y)), _) if x == b => Some(y),
        (_, Some((x, y))) if x == a || (f.int(x) == Some(0) && f.int(a) == Some(0)) => Some(y),
        _ => None,
    }
}

/// `x - c` is `x + -c`.
pub(super) fn subtract_constant(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let lanes = f.lanes(site.b).filter(|_| site.binary_op() == Sub)?;
    let negates_exactly = all_lanes(&lanes, |lane| lane != int::sign_bit(site.bits));
    let flags = if negates_exactly { site.flags & Flags::NSW } else { Flags::NONE };
    Some(f.binary_by_lanes(Add, flags, site.a, &map_lanes(&lanes, |lane| Some(lane.wrapping_neg()))))
}

/// `(x op c) op d` is `x op (c op d)`.
pub(super) fn merge_constants(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (op, bits) = (site.binary_op(), site.bits);
    let (x, inner) = f.binary_of(site.a, op).filter(|_| op != Sub)?;
    let (c, d) = (f.lanes(inner)?, f.lanes(site.b)?);
    let merged = zip_lanes(&c, &d, |c, d| int::binary(op, bits, c, d));
    let is_exact_sum = |c: u128, d: u128| {
        let sum = int::signed(bits, c).checked_add(int::signed(bits, d));
        Some((op == Add && sum == Some(int::signed(bits, c.wrapping_add(d)))).into())
    };
    let mut flags = site.flags & f.flags(site.a);
    if !all_lanes(&zip_lanes(&c, &d, is_exact_sum), |is_exact| is_exact == 1) {
        flags = flags.without(Flags::NSW);
    }
    Some(f.binary_by_lanes(op, flags, x, &merged))
}

/// Negating an extended truth value gives the other extension.
pub(super) fn negated_truth(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (op, truth) = f.any_cast(site.b).filter(|_| site.binary_op() == Sub && f.int(site.a) == Some(0))?;
    match op {
        CastOp::SExt if f.bits(truth) == 1 => Some(f.cast(CastOp::ZExt, truth, site.ty)),
        CastOp::ZExt if f.bits(truth) == 1 => Some(f.cast(CastOp::SExt, truth, site.ty)),
        _ => None,
    }
}

/// Multiplication and unsigned division by a power of two.
pub(super) fn power_of_two(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let power = f.int(site.b).filter(|power| power.is_power_of_two())?;
    let (op, right) = match site.binary_op() {
        Mul => (Shl, power.ilog2().into()),
        UDiv => (LShr, power.ilog2().into()),
        URem => (And, power - 1),
        _ => return None,
    };
    // As a signed factor, the highest power is negative.
    let flags = if power == int::sign_bit(site.bits) { site.flags.without(Flags::NSW) } else { site.flags };
    let right = f.constant(site.ty, right);
    Some(f.binary_with(op, flags, site.a, right))
}

/// The remainder of a number that is less than the divisor.
pub(super) fn small_dividend(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    (site.binary_op() == URem && f.facts(site.a)?.umax() < f.facts(site.b)?.umin()).then_some(site.a)
}

pub(super) fn unsigned_division(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let op = match site.binary_op() {
        SDiv => UDiv,
        SRem => URem,
        _ => return None,
    };
    (f.is_non_negative(site.a) && f.is_non_negative(site.b))
        .then(|| f.binary_with(op, site.flags, site.a, site.b))
}
