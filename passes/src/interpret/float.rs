//! Floating-point arithmetic, on the bits of numbers. Any NaN that it computes is the positive quiet one.

use std::cmp::Ordering;

use bcforge_ir::{BinaryOp, Flags, FloatKind, FloatPredicate};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::integer::Width;
use super::stop::{Result, Stop};

/// Evaluates `$body` with `$format` as the Rust type for `$kind`.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!(@ $kind, $format, $body, Half Half, BFloat BFloat, Float Single, Double Double, Fp128 Quad)
    };
    (@ $kind:expr, $format:ident, $body:expr, $($variant:ident $ty:ident),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $format = $ty;
                Ok($body)
            })*
            other => Err(Stop::unsupported(other.keyword())),
        }
    };
}

fn computed<F: Float>(value: F) -> u128 {
    if value.is_nan() { F::NAN.to_bits() } else { value.to_bits() }
}

pub(super) fn sign_bit(kind: FloatKind) -> u128 {
    Width(kind.bits()).sign_bit()
}

/// Whether `nnan` or `ninf` among `flags` makes poison of an operation that takes or gives this number.
pub(super) fn is_excluded(kind: FloatKind, flags: Flags, bits: u128) -> Result<bool> {
    with_format!(kind, F => {
        let value = F::from_bits(bits);
        (flags.contains(Flags::NNAN) && value.is_nan()) || (flags.contains(Flags::NINF) && value.is_infinite())
    })
}

pub(super) fn binary(kind: FloatKind, op: BinaryOp, a: u128, b: u128) -> Result<u128> {
    with_format!(kind, F => {
        let (a, b) = (F::from_bits(a), F::from_bits(b));
        let result = match op {
            BinaryOp::FAdd => a + b,
            BinaryOp::FSub => a - b,
            BinaryOp::FMul => a * b,
            BinaryOp::FDiv => a / b,
            _ => a.c_fmod(b),
        };
        computed(result.value)
    })
}

pub(super) fn compare(kind: FloatKind, predicate: FloatPredicate, a: u128, b: u128) -> Result<u128> {
    let bit = match with_format!(kind, F => F::from_bits(a).partial_cmp(&F::from_bits(b)))? {
        Some(Ordering::Equal) => 0,
        Some(Ordering::Greater) => 1,
        Some(Ordering::Less) => 2,
        None => 3,
    };
    Ok((predicate.code() >> bit & 1).into())
}

/// Every format converts to `fp128` exactly, so going through that rounds only once.
pub(super) fn convert(from: FloatKind, to: FloatKind, bits: u128) -> Result<u128> {
    let exact: Quad = with_format!(from, F => F::from_bits(bits).convert(&mut false).value)?;
    with_format!(to, F => computed::<F>(exact.convert(&mut false).value))
}

pub(super) fn from_signed(kind: FloatKind, value: i128) -> Result<u128> {
    with_format!(kind, F => F::from_i128(value).value.to_bits())
}

pub(super) fn from_unsigned(kind: FloatKind, value: u128) -> Result<u128> {
    with_format!(kind, F => F::from_u128(value).value.to_bits())
}

/// The number rounded towards zero and clamped to the integer type, and whether it was within that type.
pub(super) fn to_integer(kind: FloatKind, bits: u128, to: Width, is_signed: bool) -> Result<(u128, bool)> {
    if !is_signed {
        let result = with_format!(kind, F => F::from_bits(bits).to_u128(to.0 as usize))?;
        return Ok((result.value, !result.status.intersects(Status::INVALID_OP)));
    }
    // The library cannot convert to a signed integer of one bit, so this narrows the widest.
    let wide = with_format!(kind, F => F::from_bits(bits).to_i128(128))?;
    let clamped = wide.value.clamp(to.signed(to.sign_bit()), to.signed(to.sign_bit() - 1));
    Ok((to.wrap(clamped), clamped == wide.value && !wide.status.intersects(Status::INVALID_OP)))
}

/// The number's bit in the masks of `llvm.is.fpclass` and `nofpclass`.
pub(super) fn class(kind: FloatKind, bits: u128) -> Result<u128> {
    with_format!(kind, F => {
        let value = F::from_bits(bits);
        let magnitude = [value.is_zero(), value.is_denormal(), value.is_normal()].iter().take_while(|it| !**it).count();
        match (value.is_nan(), value.is_negative()) {
            (true, _) => 1 << u32::from(!value.is_signaling()),
            (false, true) => 1 << (5 - magnitude),
            (false, false) => 1 << (6 + magnitude),
        }
    })
}

pub(super) fn scale(kind: FloatKind, bits: u128, exponent: i128) -> Result<u128> {
    let exponent = exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    with_format!(kind, F => computed(F::from_bits(bits).scalbn(exponent)))
}

/// The intrinsic `llvm.NAME`, if it is one whose operands and result are all of one format.
pub(super) fn intrinsic(kind: FloatKind, name: &str, args: &[u128]) -> Result<u128> {
    let sign = sign_bit(kind);
    match name {
        "fabs" => Ok(args[0] & !sign),
        "copysign" => Ok(args[0] & !sign | args[1] & sign),
        _ => match with_format!(kind, F => exact::<F>(name, args).map(computed))? {
            Some(bits) => Ok(bits),
            None => on_host(kind, name, args),
        },
    }
}

fn exact<F: Float>(name: &str, args: &[u128]) -> Option<F> {
    let [a, b, c] = [0, 1, 2].map(|index| F::from_bits(args.get(index).copied().unwrap_or(0)));
    let round = |mode: Round| a.round_to_integral(mode).value;
    Some(match name {
        "canonicalize" => a,
        "fma" | "fmuladd" => a.mul_add(b, c).value,
        "floor" => round(Round::TowardNegative),
        "ceil" => round(Round::TowardPositive),
        "trunc" => round(Round::TowardZero),
        "round" => round(Round::NearestTiesToAway),
        "rint" | "nearbyint" | "roundeven" => round(Round::NearestTiesToEven),
        "minnum" | "maxnum" | "minimumnum" | "maximumnum" if a.is_nan() => b,
        "minnum" | "maxnum" | "minimumnum" | "maximumnum" if b.is_nan() => a,
        "minnum" | "minimumnum" | "minimum" => a.minimum(b),
        "maxnum" | "maximumnum" | "maximum" => a.maximum(b),
        _ => return None,
    })
}

/// Computes in `double`. That rounds a square root correctly, and the others as well as the host does.
fn on_host(kind: FloatKind, name: &str, args: &[u128]) -> Result<u128> {
    let widen = |bits: u128| Ok(f64::from_bits(convert(kind, FloatKind::Double, bits)? as u64));
    let a = widen(args[0])?;
    let result = match name {
        _ if kind == FloatKind::Fp128 => return Err(Stop::unsupported(format_args!("llvm.{name} on fp128"))),
        "sqrt" => a.sqrt(),
        "sin" => a.sin(),
        "cos" => a.cos(),
        "exp" => a.exp(),
        "exp2" => a.exp2(),
        "log" => a.ln(),
        "log2" => a.log2(),
        "log10" => a.log10(),
        "pow" => a.powf(widen(args[1])?),
        _ => return Err(Stop::unsupported(format_args!("llvm.{name}"))),
    };
    convert(FloatKind::Double, kind, result.to_bits().into())
}
