//! `and`, `or` and `xor`.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::{CastOp, FloatPredicate, Op, Value};

use super::{Folder, Site, int};

/// A value with itself, with its complement, or with something that it is part of.
pub(super) fn same_operands(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let op = site.binary_op();
    if site.a == site.b {
        return Some(if op == Xor { f.constant(site.ty, 0) } else { site.a });
    }
    for (x, compound) in [(site.a, site.b), (site.b, site.a)] {
        let Some((inner, left, right)) = f.any_binary(compound) else { continue };
        let Some(other) = [(left, right), (right, left)].iter().find(|pair| pair.0 == x).map(|pair| pair.1)
        else {
            continue;
        };
        match (op, inner) {
            (Xor, Xor) => return Some(other),
            (And, Or) | (Or, And) => return Some(x),
            (And, And) | (Or, Or) => return Some(compound),
            (_, Xor) if f.not_of(compound) == Some(x) => {
                return Some(f.constant(site.ty, if op == And { 0 } else { int::mask(site.bits) }));
            }
            _ => {}
        }
    }
    None
}

/// An `and` that clears no bit that may be set, or an `or` that sets none that may be clear.
pub(super) fn redundant_bits(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (a, b) = (f.facts(site.a)?, f.facts(site.b)?);
    let (b_covers_a, a_covers_b) = (a.possible_ones() & !b.ones == 0, b.possible_ones() & !a.ones == 0);
    match (site.binary_op(), b_covers_a, a_covers_b) {
        (And, true, _) | (Or, _, true) => Some(site.a),
        (And, _, true) | (Or, true, _) => Some(site.b),
        _ => None,
    }
}

pub(super) fn inverted_compare(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let compare = f.not_of(site.inst.into()).filter(|&compare| f.is_used_once(compare))?;
    let (op, left, right) = match f.editor.definition(compare)? {
        (Op::ICmp(predicate), &[left, right]) => (Op::ICmp(int::inverse(predicate)), left, right),
        (Op::FCmp(predicate), &[left, right]) => (
            Op::FCmp(FloatPredicate::from_code(predicate.code() ^ FloatPredicate::True.code())?),
            left,
            right,
        ),
        _ => return None,
    };
    Some(f.build(op, site.ty, f.flags(compare), &[left, right]))
}

/// An operation on two extended truth values is made before the extension.
pub(super) fn logic_of_extensions(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (extension, a) = f.any_cast(site.a).filter(|(op, _)| matches!(op, CastOp::ZExt | CastOp::SExt))?;
    let b = f.cast_of(site.b, extension).filter(|&b| f.bits(a) == 1 && f.bits(b) == 1)?;
    if !f.is_used_once(site.a) || !f.is_used_once(site.b) {
        return None;
    }
    let narrow = f.binary(site.binary_op(), a, b);
    Some(f.cast(extension, narrow, site.ty))
}
