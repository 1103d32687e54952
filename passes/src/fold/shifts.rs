//! Shifts.
//!
//! A shift by its width or more is poison. So wherever a shift is not poison its amount is less than the
//! width, and the rules rely on that.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::{BinaryOp, CastOp, Flags, Op, Value};

use super::matching::{Lanes, all_lanes, map_lanes, zip_lanes};
use super::{Folder, Site, int};
use crate::limits::MAX_TREE_DEPTH;

/// An amount as `constant + variable` or `constant - variable`, at the width of the variable.
struct Linear {
    constant: Lanes,
    variable: Value,
    is_subtracted: bool,
}

impl Folder<'_, '_> {
    fn linear(&self, amount: Value) -> Linear {
        let amount = self.cast_of(amount, CastOp::ZExt).unwrap_or(amount);
        let parts = self.any_binary(amount).and_then(|(op, left, right)| match op {
            Add => Some((self.lanes(right)?, left, false)),
            Sub => Some((self.lanes(left)?, right, true)),
            _ => None,
        });
        let (constant, variable, is_subtracted) =
            parts.unwrap_or((Lanes::from_elem(Some(0), 1), amount, false));
        Linear { constant, variable, is_subtracted }
    }

    /// The true sum of the amounts of two shifts, if it is constant. Each amount has the type of its shift.
    pub(super) fn sum_of_amounts(&self, one: Value, other: Value) -> Option<Lanes> {
        let widths = [one, other].map(|amount| u128::from(self.bits(amount)));
        if let Some((one, other)) = self.small_lanes(one).zip(self.small_lanes(other)) {
            return Some(zip_lanes(&one, &other, |a, b| (a < widths[0] && b < widths[1]).then(|| a + b)));
        }
        let (one, other) = (self.linear(one), self.linear(other));
        if one.variable != other.variable || one.is_subtracted == other.is_subtracted {
            return None;
        }
        // The variables cancel modulo their own width, which says nothing if the true sum can wrap there.
        let bits = self.bits(one.variable);
        (bits <= int::MAX_BITS && widths[0] + widths[1] - 2 <= int::mask(bits))
            .then(|| zip_lanes(&one.constant, &other.constant, |a, b| int::binary(Add, bits, a, b)))
    }
}

pub(super) fn overshift(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    all_lanes(&f.lanes(site.b)?, |amount| amount >= site.bits.into()).then(|| f.poison(site.ty))
}

/// An arithmetic shift of 0 or -1.
pub(super) fn shift_of_sign(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    (site.binary_op() == AShr && f.facts(site.a)?.fits(1, true)).then_some(site.a)
}

/// A shift back, after one that lost no bits.
pub(super) fn undone_shift(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let ((inner, x, right), flags) = (f.any_binary(site.a)?, f.flags(site.a));
    let is_undone = match (site.binary_op(), inner) {
        (LShr, Shl) => right == site.b && flags.contains(Flags::NUW),
        (AShr, Shl) => right == site.b && flags.contains(Flags::NSW),
        (Shl, LShr | AShr) => right == site.b && flags.contains(Flags::EXACT),
        // `x * (2^n + rest)`, where `x * rest` must be less than `2^n` for the product not to wrap.
        (LShr, Mul) if flags.contains(Flags::NUW) => {
            let (factor, amount) = (f.int(right)?, f.amount(site.b)?);
            factor >> amount == 1
                && ((factor & int::mask(amount)) * (int::mask(site.bits) / factor)) >> amount == 0
        }
        _ => false,
    };
    is_undone.then_some(x)
}

/// Two shifts in one direction add their amounts, also with a `trunc` between them.
pub(super) fn shift_of_shift(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let op = site.binary_op();
    if let Some(wide) = f.cast_of(site.a, CastOp::Trunc) {
        return shift_of_truncated_shift(f, site, wide);
    }
    let (x, first) = f.binary_of(site.a, op)?;
    let (flags, width) = (site.flags & f.flags(site.a), u128::from(site.bits));
    let Some(sum) = f.sum_of_amounts(first, site.b) else {
        let sum = variable_sum(f, first, site.b).or_else(|| variable_sum(f, site.b, first))?;
        return Some(f.binary_with(op, flags, x, sum));
    };
    match op {
        _ if all_lanes(&sum, |sum| sum < width) => Some(f.binary_by_lanes(op, flags, x, &sum)),
        AShr => Some(f.binary_by_lanes(op, Flags::NONE, x, &map_lanes(&sum, |sum| Some(sum.min(width - 1))))),
        _ => all_lanes(&sum, |sum| sum >= width).then(|| f.constant(site.ty, 0)),
    }
}

/// `total`, from the amounts `total - part` and `part`, if it is in range. Two amounts of one type that are
/// in range cannot wrap when added.
fn variable_sum(f: &Folder<'_, '_>, difference: Value, part: Value) -> Option<Value> {
    let (total, _) = f.binary_of(difference, Sub).filter(|&(_, subtracted)| subtracted == part)?;
    (f.facts(total)?.umax() < f.bits(total).into()).then_some(total)
}

fn shift_of_truncated_shift(f: &mut Folder<'_, '_>, site: &Site, wide: Value) -> Option<Value> {
    let op = site.binary_op();
    let (x, first) = f.binary_of(wide, op).filter(|_| f.is_used_once(site.a))?;
    let (sum, width) = (f.sum_of_amounts(first, site.b)?, u128::from(f.bits(wide)));
    // To the right, the `trunc` must drop nothing but what the first shift filled in. The second amount is
    // less than the narrow width, so that holds if the two together reach the sign bit.
    let least = width - u128::from(site.bits);
    let keeps_all = || f.lanes(first).is_some_and(|first| all_lanes(&first, |first| first >= least));
    if !all_lanes(&sum, |sum| sum < width)
        || !(op == Shl || all_lanes(&sum, |sum| sum == width - 1) || keeps_all())
    {
        return None;
    }
    let shifted = f.binary_by_lanes(op, Flags::NONE, x, &sum);
    Some(f.cast(CastOp::Trunc, shifted, site.ty))
}

/// `(c shift x) shift n` is `(c shift n) shift x`.
pub(super) fn shift_of_shifted_constant(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let op = site.binary_op();
    let (constant, x) = f.binary_of(site.a, op)?;
    f.lanes(constant).and(f.lanes(site.b))?;
    let shifted = f.binary(op, constant, site.b);
    Some(f.binary(op, shifted, x))
}

/// A logical shift there and back only clears bits.
pub(super) fn shift_pair_to_mask(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (op, amount) = (site.binary_op(), f.amount(site.b)?);
    let (x, _) = f.binary_of(site.a, opposite(op)?).filter(|&(_, first)| f.amount(first) == Some(amount))?;
    Some(f.binary_by(And, x, int::binary(op, site.bits, int::mask(site.bits), amount.into())?))
}

fn opposite(op: BinaryOp) -> Option<BinaryOp> {
    match op {
        Shl => Some(LShr),
        LShr => Some(Shl),
        _ => None,
    }
}

/// `((x << n) op y) >> n` is `x op (y >> n)`, less the bits that were shifted out of `x`.
pub(super) fn shift_of_scaled_operand(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (op, left, right) =
        f.any_binary(site.a).filter(|_| site.binary_op() == LShr && f.is_used_once(site.a))?;
    let unscaled =
        |scaled: Value| f.binary_of(scaled, Shl).filter(|shift| shift.1 == site.b).map(|shift| shift.0);
    let (x, scaled, y) =
        [(left, right), (right, left)].into_iter().find_map(|(it, y)| Some((unscaled(it)?, it, y)))?;
    let wraps = match op {
        And | Or | Xor => false,
        // The low bits of `y` would borrow, unless there are none.
        Sub if scaled == left && !site.flags.contains(Flags::EXACT) => return None,
        Add | Sub => !f.flags(site.a).contains(Flags::NUW),
        _ => return None,
    };
    let needs_mask = wraps || !f.flags(scaled).contains(Flags::NUW);
    let mask = if needs_mask {
        Some(int::mask(site.bits) >> f.amount(site.b).filter(|_| y.as_const().is_some())?)
    } else {
        None
    };
    let y = f.binary(LShr, y, site.b);
    let flags = if needs_mask { Flags::NONE } else { f.flags(site.a) & Flags::NUW };
    let result = if scaled == left { f.binary_with(op, flags, x, y) } else { f.binary_with(op, flags, y, x) };
    Some(mask.map_or(result, |mask| f.binary_by(And, result, mask)))
}

/// Moves a logical shift down to the leaves of a tree of bitwise operations and selects, where each leaf is a
/// constant or a shift that absorbs it.
pub(super) fn shift_into_tree(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (op, amount) = (site.binary_op(), f.amount(site.b)?);
    let is_tree = matches!(f.editor.definition(site.a)?.0, Op::Binary(And | Or | Xor) | Op::Select);
    (is_tree && absorbs(f, site.a, (op, opposite(op)?, amount), 0)).then(|| push_shift(f, site.a, op, site.b))
}

fn absorbs(f: &Folder<'_, '_>, value: Value, shift: (BinaryOp, BinaryOp, u32), depth: u32) -> bool {
    let Some((op, operands)) = f.editor.definition(value) else { return f.lanes(value).is_some() };
    let all_absorb = |children: &[Value]| children.iter().all(|&child| absorbs(f, child, shift, depth + 1));
    match op {
        _ if !f.is_used_once(value) || depth == MAX_TREE_DEPTH => false,
        Op::Binary(And | Or | Xor) => all_absorb(operands),
        Op::Select => all_absorb(&operands[1..]),
        Op::Binary(op) if op == shift.0 => f.amount(operands[1]).is_some(),
        Op::Binary(op) if op == shift.1 => f.amount(operands[1]) == Some(shift.2),
        _ => false,
    }
}

fn push_shift(f: &mut Folder<'_, '_>, value: Value, op: BinaryOp, amount: Value) -> Value {
    match f.editor.definition(value) {
        Some((Op::Binary(logic @ (And | Or | Xor)), &[left, right])) => {
            let [left, right] = [left, right].map(|child| push_shift(f, child, op, amount));
            f.binary(logic, left, right)
        }
        Some((Op::Select, &[condition, left, right])) => {
            let [left, right] = [left, right].map(|child| push_shift(f, child, op, amount));
            f.select(condition, left, right)
        }
        _ => f.binary(op, value, amount),
    }
}

pub(super) fn lshr_of_sext(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let x = f.cast_of(site.a, CastOp::SExt).filter(|_| site.binary_op() == LShr)?;
    let (amount, narrow) = (f.amount(site.b)?, f.bits(x));
    let shifted = match amount {
        _ if narrow == 1 => {
            let [set, clear] = [int::mask(site.bits) >> amount, 0].map(|value| f.constant(site.ty, value));
            return Some(f.select(x, set, clear));
        }
        _ if !f.is_used_once(site.a) => return None,
        _ if amount == site.bits - 1 => f.binary_by(LShr, x, narrow - 1),
        _ if amount == site.bits - narrow => f.binary_by(AShr, x, amount.min(narrow - 1)),
        _ => return None,
    };
    Some(f.cast(CastOp::ZExt, shifted, site.ty))
}

/// A byte swap of a narrow value, made at a greater width and shifted back down.
pub(super) fn lshr_of_bswap(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let x = f.cast_of(f.call_of(site.a, "llvm.bswap")?[0], CastOp::ZExt)?;
    let fits = site.binary_op() == LShr
        && f.bits(x).is_multiple_of(16)
        && f.amount(site.b)? == site.bits - f.bits(x);
    let swapped = (fits && f.is_used_once(site.a)).then(|| f.call("llvm.bswap", &[x]))??;
    Some(f.cast(CastOp::ZExt, swapped, site.ty))
}

/// Half the sum of two bits is their conjunction.
pub(super) fn carry_of_truths(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (a, b) =
        f.binary_of(site.a, Add).filter(|_| site.binary_op() == LShr && f.amount(site.b) == Some(1))?;
    (f.possible_ones(a) | f.possible_ones(b) == 1).then(|| f.binary(And, a, b))
}

pub(super) fn ashr_of_non_negative(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    (site.binary_op() == AShr && f.is_non_negative(site.a))
        .then(|| f.binary_with(LShr, site.flags, site.a, site.b))
}
