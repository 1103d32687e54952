//! `((x << q) & (y >> k)) == 0`, with both shifts moved to one hand.
//!
//! Bit `i` of `x` meets bit `i + q + k` of `y`, provided that `i + q` is within the width of the `and`. So
//! the test is the same as that of `x & (y >> (q + k))`, or of `(x << (q + k)) & y`, wherever the proviso
//! holds. It holds by itself if `y` is no wider than the `and`. If the right shift is truncated it does not,
//! and must follow from what is known of `x` and `y`. Truncating the left shift is the same as truncating `x`.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::{CastOp, Flags, Op, Value};

use super::matching::all_lanes;
use super::{Folder, Site, int};

pub(super) fn opposite_shifts(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let Op::ICmp(predicate) = site.op else { return None };
    let (one, other) =
        f.binary_of(site.a, And).filter(|_| int::is_equality(predicate) && f.int(site.b) == Some(0))?;
    let untruncated = |hand: Value| f.cast_of(hand, CastOp::Trunc).unwrap_or(hand);
    let shifts =
        |(left, right)| f.binary_of(untruncated(left), Shl).zip(f.binary_of(untruncated(right), LShr));
    let ((x, q), (y, k)) = [(one, other), (other, one)].into_iter().find_map(shifts)?;
    let (sum, narrow, wide) = (f.sum_of_amounts(q, k)?, f.bits(site.a), f.bits(y));
    let frees_a_shift =
        x.as_const().or(y.as_const()).is_some() || f.is_used_once(one) || f.is_used_once(other);
    if wide.max(f.bits(x)) > int::MAX_BITS || !frees_a_shift || !f.is_used_once(site.a) {
        return None;
    }
    let (x_ones, y_ones) = (f.possible_ones(x) & int::mask(narrow), f.possible_ones(y));
    let stays_within = |sum: u128| {
        let greatest_q = sum.min(u128::from(f.bits(x)) - 1) as u32;
        (x_ones & y_ones >> sum).checked_ilog2().is_none_or(|highest| highest + greatest_q < narrow)
    };
    if !all_lanes(&sum, |sum| sum < wide.into() && (wide == narrow || stays_within(sum))) {
        return None;
    }
    let narrow_type = f.editor.type_of(site.a);
    let x = f.cast(CastOp::Trunc, x, narrow_type);
    let tested = if x.as_const().is_some() {
        let x = f.cast(CastOp::ZExt, x, f.editor.type_of(y));
        let moved = f.binary_by_lanes(Shl, Flags::NONE, x, &sum);
        f.binary(And, y, moved)
    } else {
        let moved = f.binary_by_lanes(LShr, Flags::NONE, y, &sum);
        let moved = f.cast(CastOp::Trunc, moved, narrow_type);
        f.binary(And, moved, x)
    };
    Some(f.compare_with(predicate, tested, 0))
}
