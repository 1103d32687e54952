//! Operations on integer constants.

use bcforge_ir::{BinaryOp, CastOp, Constant, Op, TailKind, Value};

use super::matching::{Lanes, map_lanes, zip_lanes};
use super::{Folder, Site, int};

/// Flags are ignored: where they make the result poison, any value will do. A division that is undefined
/// stays.
pub(super) fn integers(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    use BinaryOp::*;
    let divides = matches!(site.op, Op::Binary(UDiv | SDiv | URem | SRem));
    if !divides && (f.is_poison(site.a) || f.is_poison(site.b)) {
        return Some(f.poison(site.ty));
    }
    let (a, from) = (f.lanes(site.a)?, f.bits(site.a));
    let lanes = match site.op {
        Op::Binary(op) => zip_lanes(&a, &f.lanes(site.b)?, |a, b| int::binary(op, from, a, b)),
        Op::ICmp(predicate) => {
            zip_lanes(&a, &f.lanes(site.b)?, |a, b| Some(int::compare(predicate, from, a, b).into()))
        }
        Op::Cast(op) => map_lanes(&a, |a| int::cast(op, from, site.bits, a)),
        _ => return None,
    };
    (!divides || !lanes.contains(&None)).then(|| f.constant_lanes(site.ty, &lanes))
}

/// A cast that has a constant expression. Only the address of a global is worth leaving as an expression.
pub(super) fn reinterpretation(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (Op::Cast(op), Some(operand)) = (site.op, site.a.as_const()) else { return None };
    let ctx = &mut f.editor.module.ctx;
    let folded = ctx.cast(op, operand, site.ty);
    (op == CastOp::AddrSpaceCast || !matches!(ctx.constants[folded], Constant::Cast(..)))
        .then_some(folded.into())
}

pub(super) fn frozen_constant(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let is_settled = match f.editor.constant(site.a) {
        Some(constant) => {
            matches!(constant, Constant::Int(_) | Constant::Float(_) | Constant::Null | Constant::Data(_))
        }
        None => matches!(f.editor.definition(site.a), Some((Op::Freeze, _))),
    };
    is_settled.then_some(site.a)
}

pub(super) fn intrinsic_constants(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    let (name, bits) = (foldable_intrinsic(f, site)?, site.bits);
    let (a, unused) = (f.lanes(site.a)?, int::MAX_BITS - bits);
    let unary = |compute: &dyn Fn(u128) -> u128| map_lanes(&a, |a| Some(compute(a)));
    let by_signed = |value: &u128| int::signed(bits, *value);
    let binary = |compute: &dyn Fn(u128, u128) -> u128| -> Option<Lanes> {
        Some(zip_lanes(&a, &f.lanes(site.b)?, |a, b| Some(compute(a, b))))
    };
    let lanes = match name {
        "llvm.abs" => unary(&|a| int::signed(bits, a).unsigned_abs()),
        "llvm.ctpop" => unary(&|a| a.count_ones().into()),
        "llvm.ctlz" => unary(&|a| (a.leading_zeros() - unused).into()),
        "llvm.cttz" => unary(&|a| a.trailing_zeros().min(bits).into()),
        "llvm.bswap" => unary(&|a| a.swap_bytes() >> unused),
        "llvm.bitreverse" => unary(&|a| a.reverse_bits() >> unused),
        "llvm.umin" => binary(&u128::min)?,
        "llvm.umax" => binary(&u128::max)?,
        "llvm.smin" => binary(&|a, b| std::cmp::min_by_key(a, b, by_signed))?,
        "llvm.smax" => binary(&|a, b| std::cmp::max_by_key(a, b, by_signed))?,
        _ => return None,
    };
    Some(f.constant_lanes(site.ty, &lanes))
}

/// The name of the intrinsic, if the site is an ordinary call of one with an integer result.
pub(super) fn foldable_intrinsic(f: &Folder<'_, '_>, site: &Site) -> Option<&'static str> {
    let is_plain =
        site.bits > 0 && site.op.as_call()?.tail != TailKind::MustTail && !f.editor.has_bundles(site.inst);
    Some(f.editor.intrinsic(site.inst))
        .filter(|name| is_plain && !name.is_empty() && f.bits(site.a) == site.bits)
}
