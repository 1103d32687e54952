//! Choices: `select`, `phi`, minimum, maximum and absolute value.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::IntPredicate::*;
use bcforge_ir::{CastOp, Flags, IntPredicate, MdKind, Op, TypeId, Value};

use super::constants::foldable_intrinsic;
use super::{Folder, Site, int};

/// Each intrinsic with the predicate under which it picks its first argument.
const EXTREMES: [(&str, IntPredicate); 4] =
    [("llvm.smin", Sle), ("llvm.smax", Sge), ("llvm.umin", Ule), ("llvm.umax", Uge)];

/// The absolute value of an integer, or the negation of that.
pub(super) struct Magnitude {
    pub operand: Value,
    pub is_negated: bool,
    /// Whether the least integer gives poison. Otherwise it gives itself.
    pub least_is_poison: bool,
}

impl Folder<'_, '_> {
    /// Recognises `llvm.abs`, and a `select` between a value and its negation by the sign of either.
    pub(super) fn magnitude(&self, value: Value) -> Option<Magnitude> {
        if let Some(&[operand, flag, ..]) = self.call_of(value, "llvm.abs") {
            return Some(Magnitude { operand, is_negated: false, least_is_poison: self.int(flag)? == 1 });
        }
        let (Op::Select, &[condition, if_true, if_false]) = self.editor.definition(value)? else {
            return None;
        };
        let (predicate, tested, bound) = self.compare_of(condition)?;
        let other = [(if_true, if_false), (if_false, if_true)].into_iter().find(|arms| arms.0 == tested)?.1;
        let least_is_poison = self.negation(other, tested)?;
        // The least integer is its own negation, so both arms are right for it.
        let true_if_negative = match predicate {
            Slt | Sle if bound == other => true,
            Sgt | Sge if bound == other => false,
            _ => splits_at_zero(predicate, self.bits(tested), self.int(bound)?)?,
        };
        let is_negated = true_if_negative == (tested == if_true);
        Some(Magnitude {
            operand: tested,
            is_negated,
            least_is_poison: least_is_poison && !is_negated && bound != other,
        })
    }

    /// If `other` is `-tested`: whether one of them is poison when they are the least integer.
    fn negation(&self, other: Value, tested: Value) -> Option<bool> {
        let is_nsw = |value: Value| self.flags(value).contains(Flags::NSW);
        let negates = |(negated, x)| {
            self.binary_of(negated, Sub).is_some_and(|it| self.int(it.0) == Some(0) && it.1 == x)
        };
        if let Some((negated, _)) = [(other, tested), (tested, other)].into_iter().find(|&pair| negates(pair))
        {
            return Some(is_nsw(negated));
        }
        let (a, b) = self.binary_of(tested, Sub)?;
        (self.binary_of(other, Sub)? == (b, a)).then(|| is_nsw(tested) && is_nsw(other))
    }
}

/// If a comparison with `bound` gives one result for all negative numbers and the other for all positive
/// ones: the result for the negative.
fn splits_at_zero(predicate: IntPredicate, bits: u32, bound: u128) -> Option<bool> {
    let holds = |value: u128| int::compare(predicate, bits, value, bound);
    let (negative, least) = (holds(int::mask(bits)), int::sign_bit(bits));
    // An order holds on an interval, so its ends decide.
    let is_split = holds(least) == negative && holds(1) != negative && holds(least - 1) != negative;
    (bits > 1 && !int::is_equality(predicate) && is_split).then_some(negative)
}

pub(super) fn known_choice(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (if_true, if_false) = (site.b, site.c);
    match f.int(site.a) {
        Some(0) => return Some(if_false),
        Some(_) => return Some(if_true),
        _ if if_true == if_false || f.is_poison(if_false) => return Some(if_true),
        _ if f.is_poison(if_true) => return Some(if_false),
        _ => {}
    }
    if f.editor.type_of(site.a) == site.ty && f.int(if_true) == Some(1) && f.int(if_false) == Some(0) {
        return Some(site.a);
    }
    // Equal pointers may differ in what they are based on, so this is for integers only.
    let (predicate, a, b) = f.compare_of(site.a).filter(|_| site.bits > 0)?;
    let is_between = [(a, b), (b, a)].contains(&(if_true, if_false))
        && !f.editor.is_undefined(a)
        && !f.editor.is_undefined(b);
    match predicate {
        Eq if is_between => Some(if_false),
        Ne if is_between => Some(if_true),
        _ => None,
    }
}

pub(super) fn inverted_condition(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let condition =
        f.not_of(site.a).filter(|_| f.editor.body.attachment(site.inst, MdKind::PROF).is_none())?;
    Some(f.build(Op::Select, site.ty, site.flags, &[condition, site.c, site.b]))
}

/// A choice between 0 and either 1 or -1 is an extension.
pub(super) fn select_of_truths(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (if_true, if_false, types) = (f.int(site.b)?, f.int(site.c)?, f.editor.types());
    if types.vector_shape(f.editor.type_of(site.a)) != types.vector_shape(site.ty) {
        return None;
    }
    match (if_true, if_false) {
        (1, 0) => Some(f.cast(CastOp::ZExt, site.a, site.ty)),
        (_, 0) if if_true == int::mask(site.bits) => Some(f.cast(CastOp::SExt, site.a, site.ty)),
        (0, 1) if site.bits == 1 => Some(f.binary_by(Xor, site.a, true)),
        _ => None,
    }
}

pub(super) fn select_to_abs(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let magnitude = f.magnitude(site.inst.into()).filter(|magnitude| !magnitude.is_negated)?;
    let flag = f.constant(TypeId::I1, magnitude.least_is_poison.into());
    f.call("llvm.abs", &[magnitude.operand, flag])
}

pub(super) fn select_to_min_max(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (predicate, a, b) = f.compare_of(site.a).filter(|_| site.bits > 1 && f.is_used_once(site.a))?;
    let picks_a = match (site.b, site.c) {
        arms if arms == (a, b) => predicate,
        arms if arms == (b, a) => int::inverse(predicate),
        _ => return None,
    };
    let means =
        |or_equal: IntPredicate| picks_a == or_equal || picks_a == int::inverse(int::swapped(or_equal));
    let (name, _) =
        EXTREMES.into_iter().find(|extreme| means(extreme.1) && f.magnitude(site.inst.into()).is_none())?;
    f.call(name, &[a, b])
}

/// A minimum, maximum or absolute value whose choice is known.
pub(super) fn decided_min_max(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let name = foldable_intrinsic(f, site)?;
    if name == "llvm.abs" {
        return f.is_non_negative(site.a).then_some(site.a);
    }
    let (_, predicate) = EXTREMES.into_iter().find(|extreme| extreme.0 == name)?;
    let wins = |&(one, other): &(Value, Value)| {
        one == other || f.decide_by_facts(predicate, one, other) == Some(true)
    };
    [(site.a, site.b), (site.b, site.a)].into_iter().find(wins).map(|pair| pair.0)
}

/// A phi with one value besides itself. That value reaches it on every path, and so dominates it. Where
/// some paths bring `poison` instead, only a value that dominates everything will do.
pub(super) fn one_incoming(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let incoming =
        || f.editor.body.incoming(site.inst).map(|(value, _)| value).filter(|&it| it != site.inst.into());
    let first = incoming().find(|&value| !f.is_poison(value)).or_else(|| incoming().next())?;
    incoming()
        .all(|value| value == first || (f.is_poison(value) && first.as_inst().is_none()))
        .then_some(first)
}
