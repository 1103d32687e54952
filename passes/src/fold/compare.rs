//! Comparisons of integers.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use bcforge_ir::BinaryOp::*;
use bcforge_ir::{CastOp, IntPredicate, Op, Value};

use super::{Folder, Site, int};

impl Site {
    fn predicate(&self) -> IntPredicate {
        match self.op {
            Op::ICmp(predicate) => predicate,
            _ => unreachable!("this rule is listed for comparisons only"),
        }
    }
}

/// The result, if it is the same for each order that the operands may be in.
fn decide(predicate: IntPredicate, orders: impl IntoIterator<Item = Ordering>) -> Option<bool> {
    let mut results = orders.into_iter().map(|order| int::holds(predicate, order));
    results.next().filter(|&first| results.all(|result| result == first))
}

impl Folder<'_, '_> {
    pub(super) fn decide_by_facts(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        let is_absolute = self.magnitude(a).is_some_and(|magnitude| !magnitude.is_negated);
        let (a, b) = (self.facts(a)?, self.facts(b)?);
        let is_signed = int::is_signed(predicate) || (int::is_equality(predicate) && !is_absolute);
        let ((a_min, mut a_max), (b_min, b_max)) = (a.bounds(is_signed), b.bounds(is_signed));
        if is_absolute {
            // Even the least integer, which is its own absolute value, is no more than this when unsigned.
            a_max = a_max.min(int::sign_bit(a.bits) as i128);
        }
        let may_be_equal = a_min <= b_max && b_min <= a_max && a.ones & b.zeros | a.zeros & b.ones == 0;
        let orders = [(Less, a_min < b_max), (Equal, may_be_equal), (Greater, a_max > b_min)];
        decide(predicate, orders.into_iter().filter(|order| order.1).map(|order| order.0))
    }

    /// Whether `lesser` is made from `x` in a way that cannot make it greater, as unsigned numbers.
    fn is_at_most(&self, lesser: Value, x: Value) -> bool {
        match (self.any_binary(lesser), self.binary_of(x, Or)) {
            (Some((LShr | UDiv | URem | And, left, _)), _) if left == x => true,
            (Some((And, _, right)), _) if right == x => true,
            (_, parts) => parts.is_some_and(|(left, right)| left == lesser || right == lesser),
        }
    }
}

pub(super) fn compare_by_facts(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let result = f.decide_by_facts(site.predicate(), site.a, site.b)?;
    Some(f.constant(site.ty, result.into()))
}

/// A value with itself, or with one that is made from it.
pub(super) fn compare_of_related(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let orders: &[Ordering] = match site.predicate() {
        _ if site.a == site.b => &[Equal],
        predicate if int::is_signed(predicate) => return None,
        _ if f.is_at_most(site.a, site.b) => &[Less, Equal],
        _ if f.is_at_most(site.b, site.a) => &[Equal, Greater],
        _ => return None,
    };
    let result = decide(site.predicate(), orders.iter().copied())?;
    Some(f.constant(site.ty, result.into()))
}

/// A comparison with a constant that gives back the truth value which it tests.
pub(super) fn compare_of_truth(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (truth, if_false, if_true) = match f.editor.definition(site.a) {
        _ if f.bits(site.a) == 1 => (site.a, 0, 1),
        Some((Op::Cast(CastOp::ZExt), &[truth])) => (truth, 0, 1),
        Some((Op::Cast(CastOp::SExt), &[truth])) => (truth, 0, int::mask(f.bits(site.a).min(int::MAX_BITS))),
        Some((Op::Select, &[truth, if_true, if_false])) => (truth, f.int(if_false)?, f.int(if_true)?),
        _ => return None,
    };
    let right = f.int(site.b).filter(|_| f.editor.type_of(truth) == site.ty)?;
    let holds = |left: u128| int::compare(site.predicate(), f.bits(site.a), left, right);
    (holds(if_true) && !holds(if_false)).then_some(truth)
}

/// Compares before a like extension of both operands. A constant counts if it is such an extension.
pub(super) fn compare_of_extensions(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (extension, a) = f.any_cast(site.a).filter(|(op, _)| matches!(op, CastOp::ZExt | CastOp::SExt))?;
    let (ty, narrow) = (f.editor.type_of(a), f.bits(a));
    // Values of less than a register need widening to be compared, so nothing would be gained.
    if narrow != 1 && narrow < u32::BITS && f.bits(site.a) >= u32::BITS {
        return None;
    }
    let b = match f.int(site.b) {
        Some(b) if int::cast(extension, narrow, f.bits(site.a), b & int::mask(narrow)) == Some(b) => {
            f.constant(ty, b)
        }
        _ => f.cast_of(site.b, extension).filter(|&b| f.editor.type_of(b) == ty)?,
    };
    let predicate =
        if extension == CastOp::ZExt { int::unsigned(site.predicate()) } else { site.predicate() };
    Some(f.compare(predicate, a, b))
}

/// Equality of a sum, difference or `xor` with a constant.
pub(super) fn compare_of_offset(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (predicate, wanted) = (site.predicate(), f.int(site.b)?);
    if !int::is_equality(predicate) {
        return None;
    } else if f.bits(site.a) == 1 {
        return Some(f.binary_by(Xor, site.a, wanted ^ u128::from(predicate == IntPredicate::Eq)));
    }
    match f.any_binary(site.a).filter(|_| f.is_used_once(site.a))? {
        (Sub | Xor, x, y) if wanted == 0 => Some(f.compare(predicate, x, y)),
        (Add, x, y) => Some(f.compare_with(predicate, x, wanted.wrapping_sub(f.int(y)?))),
        (Xor, x, y) => Some(f.compare_with(predicate, x, wanted ^ f.int(y)?)),
        _ => None,
    }
}

/// A test of the highest bit is a comparison with zero.
pub(super) fn sign_test(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let ((op, x, right), bits) = (f.any_binary(site.a)?, f.bits(site.a));
    let picks_sign = match op {
        And => f.int(right)? == int::sign_bit(bits),
        LShr | AShr => f.amount(right)? == bits - 1,
        _ => false,
    };
    match site.predicate() {
        _ if !picks_sign || f.int(site.b) != Some(0) => None,
        IntPredicate::Eq => Some(f.compare_with(IntPredicate::Sgt, x, u128::MAX)),
        IntPredicate::Ne => Some(f.compare_with(IntPredicate::Slt, x, 0)),
        _ => None,
    }
}
