//! Floating-point folds, limited to those that give what the hardware gives in every mode.
//!
//! So nothing is folded that takes or makes a subnormal number or a NaN, and nothing in a `strictfp`
//! function.

use bcforge_ir::{AttrKind, AttrSet, BinaryOp, CastOp, Constant, Flags, FloatKind, Names, Op, TypeId, Value};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{Folder, Site, int};

/// How a function treats subnormal numbers: those of type `float`, and the others.
pub(crate) fn denormal_modes<'a>(names: &'a Names, attributes: &AttrSet) -> [&'a [u8]; 2] {
    let general = attributes.string(names, "denormal-fp-math").unwrap_or(b"ieee");
    let single = attributes.string(names, "denormal-fp-math-f32").unwrap_or(general);
    // A mode is one for results and one for operands, and is written once or twice if they are the same.
    [single, general].map(|mode| match mode.split_at(mode.len() / 2) {
        (first, [b',', second @ ..]) if first == second => first,
        _ => mode,
    })
}

/// Runs a generic function on the format of a type.
macro_rules! by_format {
    ($f:expr, $ty:expr, $function:ident($($argument:expr),*)) => {
        match $f.editor.types().float_kind($ty)? {
            FloatKind::Half => $function::<Half>($($argument),*),
            FloatKind::BFloat => $function::<BFloat>($($argument),*),
            FloatKind::Float => $function::<Single>($($argument),*),
            FloatKind::Double => $function::<Double>($($argument),*),
            _ => None,
        }
    };
}

fn ordinary<F: Float>(number: F) -> Option<F> {
    (!number.is_nan() && !number.is_denormal()).then_some(number)
}

/// A rounded result, unless flushing could have changed it.
fn rounded<F: Float>(result: rustc_apfloat::StatusAnd<F>) -> Option<u128> {
    ordinary(result.value).filter(|_| !result.status.contains(Status::UNDERFLOW)).map(F::to_bits)
}

/// A number of any of the formats as a `double`, which holds it exactly.
fn widen<F: Float + FloatConvert<Double>>(bits: u128) -> Option<Double> {
    ordinary(F::from_bits(bits)).map(|number| number.convert(&mut false).value)
}

fn narrow<F: Float>(number: Double) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    rounded::<F>(number.convert(&mut false))
}

fn arithmetic<F: Float>(op: BinaryOp, a: u128, b: u128) -> Option<u128> {
    let (a, b) = (ordinary(F::from_bits(a))?, ordinary(F::from_bits(b))?);
    match op {
        BinaryOp::FAdd => rounded(a + b),
        BinaryOp::FSub => rounded(a - b),
        BinaryOp::FMul => rounded(a * b),
        BinaryOp::FDiv => rounded(a / b),
        _ => None,
    }
}

fn from_integer<F: Float>(value: u128, signed_bits: Option<u32>) -> Option<u128> {
    rounded(signed_bits.map_or_else(|| F::from_u128(value), |bits| F::from_i128(int::signed(bits, value))))
}

/// `None` if the number is out of range. The library cannot convert to a signed `i1`, so it gets the full width.
fn to_integer(number: Double, bits: u32, is_signed: bool) -> Option<u128> {
    let width = int::MAX_BITS as usize;
    let (result, extension) = match is_signed {
        true => (number.to_i128_r(width, Round::TowardZero, &mut false).map(|it| it as u128), CastOp::SExt),
        false => (number.to_u128_r(width, Round::TowardZero, &mut false), CastOp::ZExt),
    };
    let narrow = result.value & int::mask(bits);
    let fits = int::cast(extension, bits, int::MAX_BITS, narrow) == Some(result.value);
    (fits && !result.status.contains(Status::INVALID_OP)).then_some(narrow)
}

impl Folder<'_, '_> {
    fn float_bits(&self, value: Value) -> Option<u128> {
        match *self.editor.constant(value)? {
            Constant::Float([bits, 0]) => Some(bits.into()),
            _ => None,
        }
    }

    /// A scalar constant that is neither subnormal nor a NaN.
    fn number(&self, value: Value) -> Option<Double> {
        let bits = self.float_bits(value)?;
        by_format!(self, self.editor.type_of(value), widen(bits))
    }

    fn is_strict(&self) -> bool {
        self.editor.attributes().has(AttrKind::StrictFP)
    }
}

pub(super) fn float_constants(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    site.a.as_const().filter(|_| !f.is_strict())?;
    let bits = match site.op {
        Op::FNeg => by_format!(f, site.ty, narrow(-f.number(site.a)?))?,
        Op::Binary(op) => {
            by_format!(f, site.ty, arithmetic(op, f.float_bits(site.a)?, f.float_bits(site.b)?))?
        }
        Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => by_format!(f, site.ty, narrow(f.number(site.a)?))?,
        Op::Cast(CastOp::UiToFp) => by_format!(f, site.ty, from_integer(f.int(site.a)?, None))?,
        Op::Cast(CastOp::SiToFp) => {
            by_format!(f, site.ty, from_integer(f.int(site.a)?, Some(f.bits(site.a))))?
        }
        Op::Cast(op) => {
            let value = to_integer(f.number(site.a)?, site.bits, op == CastOp::FpToSi)?;
            return Some(f.constant(site.ty, value));
        }
        Op::FCmp(predicate) => {
            let order = f.number(site.a)?.partial_cmp(&f.number(site.b)?)?;
            let bit = [order.is_eq(), order.is_gt(), order.is_lt()].iter().position(|&holds| holds)?;
            return Some(f.constant(site.ty, (predicate.code() >> bit & 1).into()));
        }
        _ => return None,
    };
    Some(f.editor.module.ctx.float(site.ty, bits).into())
}

/// Adding zero, or scaling by one. Where subnormal numbers are flushed, these flush them, and stay.
pub(super) fn float_identity(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    use BinaryOp::*;
    let op = site.binary_op();
    let is_swapped = matches!(op, FAdd | FMul) && site.a.as_const().is_some();
    let (x, constant) = if is_swapped { (site.b, f.number(site.a)?) } else { (site.a, f.number(site.b)?) };
    let is_neutral = match op {
        FAdd | FSub => {
            constant.is_zero() && (constant.is_negative() == (op == FAdd) || site.flags.contains(Flags::NSZ))
        }
        _ => constant == Double::from_u128(1).value,
    };
    let mode = || {
        denormal_modes(&f.editor.ctx().names, f.editor.attributes())[usize::from(site.ty != TypeId::FLOAT)]
    };
    (is_neutral && !f.is_strict() && mode() == b"ieee").then_some(x)
}

pub(super) fn double_negation(f: &mut Folder<'_, '_>, site: &Site) -> Option<Value> {
    match f.editor.definition(site.a)? {
        (Op::FNeg, &[x]) => Some(x),
        _ => None,
    }
}
