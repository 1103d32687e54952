//! Conversions between integers, and between pointers.

use bcforge_ir::BinaryOp::*;
use bcforge_ir::CastOp::*;
use bcforge_ir::{Flags, IntPredicate, Op, Value};

use super::matching::{Lanes, map_lanes};
use super::{Folder, Site, int};
use crate::amdgpu::space;

/// A cast that gives back the operand of an earlier one, or its own.
pub(super) fn round_trip(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    if f.editor.type_of(site.a) == site.ty {
        return Some(site.a);
    }
    let (inner, x) = f.any_cast(site.a).filter(|&(_, x)| f.editor.type_of(x) == site.ty)?;
    let is_lossless = match (site.op, inner) {
        (Op::Cast(Trunc), ZExt | SExt) | (Op::Cast(Bitcast), Bitcast) => true,
        (Op::Cast(outer @ (ZExt | SExt)), Trunc) => survives_trunc(f, site.a, x, outer == SExt),
        (Op::Cast(AddrSpaceCast), AddrSpaceCast) => {
            f.editor.is_amdgpu() && f.editor.space_of(site.a) == Some(space::FLAT)
        }
        _ => false,
    };
    is_lossless.then_some(x)
}

/// Whether extending `truncated` gives `x` back.
fn survives_trunc(f: &Folder<'_, '_>, truncated: Value, x: Value, is_signed: bool) -> bool {
    f.flags(truncated).contains(if is_signed { Flags::NSW } else { Flags::NUW })
        || f.facts(x).is_some_and(|facts| facts.fits(f.bits(truncated), is_signed))
}

pub(super) fn cast_of_cast(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (Op::Cast(outer), (inner, x)) = (site.op, f.any_cast(site.a)?) else { return None };
    match (outer, inner) {
        (Bitcast, Bitcast) | (Trunc, Trunc) | (SExt, SExt) | (ZExt | SExt, ZExt) => {
            Some(f.cast(inner, x, site.ty))
        }
        (Trunc, ZExt | SExt) => Some(f.resize(inner, x, site.ty)),
        (ZExt | SExt, Trunc) if survives_trunc(f, site.a, x, outer == SExt) => {
            Some(f.resize(outer, x, site.ty))
        }
        _ => None,
    }
}

/// `zext (trunc x)`, back to the type of `x`, is a mask.
pub(super) fn extension_of_trunc(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let x =
        f.cast_of(site.a, Trunc).filter(|&x| site.op == Op::Cast(ZExt) && f.editor.type_of(x) == site.ty)?;
    f.is_used_once(site.a).then(|| f.binary_by(And, x, int::mask(f.bits(site.a))))
}

/// `sext (ashr (shl (trunc x), m), n)`, with or without the `shl`, is one pair of shifts of `x`.
pub(super) fn sext_of_shift_pair(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (shifted, down) =
        f.binary_of(site.a, AShr).filter(|_| site.op == Op::Cast(SExt) && f.is_used_once(site.a))?;
    let (truncated, up) = match f.binary_of(shifted, Shl) {
        Some((truncated, up)) => (truncated, f.lanes(up)?),
        None => (shifted, Lanes::from_elem(Some(0), 1)),
    };
    let x = f.cast_of(truncated, Trunc).filter(|&x| f.editor.type_of(x) == site.ty)?;
    let (narrow, extra) = (u128::from(f.bits(site.a)), u128::from(site.bits - f.bits(site.a)));
    let [up, down] =
        [up, f.lanes(down)?].map(|lanes| map_lanes(&lanes, |it| (it < narrow).then(|| it + extra)));
    let raised = f.binary_by_lanes(Shl, Flags::NONE, x, &up);
    Some(f.binary_by_lanes(AShr, Flags::NONE, raised, &down))
}

/// `sext ((x & bit) != 0)` spreads that bit.
pub(super) fn sext_of_bit_test(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (predicate, masked, zero) = f.compare_of(site.a).filter(|_| site.op == Op::Cast(SExt))?;
    let (x, bit) =
        f.binary_of(masked, And).filter(|_| predicate == IntPredicate::Ne && f.int(zero) == Some(0))?;
    let bit = f.int(bit).filter(|bit| bit.is_power_of_two())?;
    if f.editor.type_of(x) != site.ty || !f.is_used_once(site.a) || !f.is_used_once(masked) {
        return None;
    }
    let raised = f.binary_by(Shl, x, site.bits - 1 - bit.ilog2());
    Some(f.binary_by(AShr, raised, site.bits - 1))
}

/// The sign bit of `~x`, at another width, says whether `x` is not negative.
pub(super) fn cast_of_inverted_sign(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (inverted, amount) =
        f.binary_of(site.a, LShr).filter(|_| f.is_used_once(site.a) && f.bits(site.a) > 1)?;
    let x = f
        .not_of(inverted)
        .filter(|&x| f.is_used_once(inverted) && f.amount(amount) == Some(f.bits(x) - 1))?;
    let test = f.compare_with(IntPredicate::Sgt, x, u128::MAX);
    Some(f.cast(ZExt, test, site.ty))
}

/// A load extends either way for nothing, so it is left alone.
pub(super) fn sext_of_non_negative(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let is_loaded = matches!(f.editor.definition(site.a), Some((Op::Load(_), _)));
    (site.op == Op::Cast(SExt) && !is_loaded && f.is_non_negative(site.a))
        .then(|| f.cast(ZExt, site.a, site.ty))
}
