//! Floating-point literals.
//!
//! LLVM 22 writes `float` and `double` as a `double`, in decimal or as its bits, and the other formats
//! as their bits after a letter. Later versions write any format as its bits after `f0x`, in decimal
//! with rounding, or as a signed infinity or NaN; those are read too.

use std::io::Write;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::output::Output;
use crate::FloatKind;
use crate::limits::MAX_DECIMAL_BYTES;

/// The most significant digits that a decimal literal is printed with.
const DECIMAL_DIGITS: usize = 6;

const DOUBLE_FRACTION_BITS: u32 = 52;
const DOUBLE_EXPONENT: u64 = 0x7FF << DOUBLE_FRACTION_BITS;

/// Calls a generic function with the soft-float type of a format, or gives `None` for `ppc_fp128`.
macro_rules! for_format {
    ($kind:expr, $function:ident($($argument:expr),*)) => {
        match $kind {
            FloatKind::Half => $function::<Half>($($argument),*),
            FloatKind::BFloat => $function::<BFloat>($($argument),*),
            FloatKind::Float => $function::<Single>($($argument),*),
            FloatKind::Double => $function::<Double>($($argument),*),
            FloatKind::X86Fp80 => $function::<X87DoubleExtended>($($argument),*),
            FloatKind::Fp128 => $function::<Quad>($($argument),*),
            FloatKind::PpcFp128 => None,
        }
    };
}

pub(super) fn print(out: &mut Output, kind: FloatKind, [low, high]: [u64; 2]) {
    match kind {
        FloatKind::Half => out.str("0xH").hex(low, 4),
        FloatKind::BFloat => out.str("0xR").hex(low, 4),
        FloatKind::X86Fp80 => out.str("0xK").hex(high, 4).hex(low, 16),
        FloatKind::Fp128 => out.str("0xL").hex(low, 16).hex(high, 16),
        FloatKind::PpcFp128 => out.str("0xM").hex(low, 16).hex(high, 16),
        FloatKind::Float => print_double(out, widen(low as u32)),
        FloatKind::Double => print_double(out, low),
    };
}

/// The bits of a `float` as a `double`. A signalling NaN stays one.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | DOUBLE_EXPONENT | u64::from(bits & 0x7F_FFFF) << 29
}

fn print_double(out: &mut Output, bits: u64) -> &mut Output {
    match short_decimal(bits) {
        Some(text) => out.str(&text),
        None => out.str("0x").hex(bits, (bits | 1).ilog2() / 4 + 1),
    }
}

fn short_decimal(bits: u64) -> Option<String> {
    let value = f64::from_bits(bits);
    // The soft-float digits are LLVM's, which are not always the nearest. They are slow to make, so
    // first see whether any so few digits would do.
    let mut shortest = [0; 32];
    write!(&mut shortest[..], "{value:e}").ok()?;
    let fewest_digits =
        shortest.into_iter().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    if !value.is_finite() || fewest_digits > DECIMAL_DIGITS {
        return None;
    }
    let text = format!("{:#1$.2$}", Double::from_bits(bits.into()), 0, DECIMAL_DIGITS);
    (text.parse::<f64>().ok()?.to_bits() == bits).then_some(text)
}

/// The bits of a literal in the format `kind`, or why it is not one of that format.
pub(super) fn parse(literal: &str, kind: FloatKind) -> Result<u128, &'static str> {
    if let Some(digits) = literal.strip_prefix("f0x") {
        let fits = digits.len() * 4 == kind.bits() as usize;
        return hex(digits)
            .ok()
            .filter(|_| fits)
            .ok_or("it must have one digit for every four bits of the type");
    }
    if let Some(digits) = literal.strip_prefix("0x") {
        return parse_bits(digits, kind);
    }
    if literal.len() > MAX_DECIMAL_BYTES {
        return Err("it has too many digits");
    }
    // Where LLVM 22 accepts a decimal literal, it goes through a double.
    let as_double = literal.parse::<f64>().ok().filter(|_| literal.contains('.'));
    match (as_double.map(f64::to_bits), kind) {
        (Some(bits), FloatKind::Double) => Ok(bits.into()),
        (double, _) => double
            .and_then(|bits| narrow(bits, kind))
            .or_else(|| for_format!(kind, parse_rounded(literal)))
            .ok_or("it is out of range, or the type takes only hexadecimal bits"),
    }
}

fn hex(digits: &str) -> Result<u128, &'static str> {
    u128::from_str_radix(digits, 16).map_err(|_| "it has too many digits")
}

fn parse_bits(text: &str, kind: FloatKind) -> Result<u128, &'static str> {
    let halves = |digits: &str, first: usize| -> Result<(u128, u128), &'static str> {
        let (head, tail) = digits.split_at(first.min(digits.len()));
        let part = |digits: &str| if digits.is_empty() { Ok(0) } else { hex(digits) };
        if tail.len() > 16 { Err("it has too many digits") } else { Ok((part(head)?, part(tail)?)) }
    };
    match (text.split_at(1), kind) {
        (("H", digits), FloatKind::Half) | (("R", digits), FloatKind::BFloat) => Ok(hex(digits)? & 0xFFFF),
        (("K", digits), FloatKind::X86Fp80) => halves(digits, 4).map(|(high, low)| high << 64 | low),
        (("L", digits), FloatKind::Fp128) | (("M", digits), FloatKind::PpcFp128) => {
            halves(digits, if digits.len() < 16 { 0 } else { 16 }).map(|(low, high)| high << 64 | low)
        }
        (("H" | "R" | "K" | "L" | "M", _), _) => Err("its letter is that of another type"),
        _ => {
            let bits = u64::try_from(hex(text)?).map_err(|_| "it has too many digits")?;
            narrow(bits, kind).ok_or("it gives the bits of a double that the type cannot hold exactly")
        }
    }
}

/// A `double` in a format no wider, if nothing is lost.
fn narrow(bits: u64, kind: FloatKind) -> Option<u128> {
    match kind {
        FloatKind::Half => narrow_to::<Half>(bits),
        FloatKind::BFloat => narrow_to::<BFloat>(bits),
        FloatKind::Float => narrow_to::<Single>(bits),
        FloatKind::Double => Some(bits.into()),
        _ => None,
    }
}

fn narrow_to<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    if f64::from_bits(bits).is_nan() {
        // Converting would quieten it.
        let dropped = DOUBLE_FRACTION_BITS - (F::PRECISION as u32 - 1);
        let fraction = bits & ((1 << DOUBLE_FRACTION_BITS) - 1);
        let infinity = if bits >> 63 == 0 { F::INFINITY } else { -F::INFINITY };
        return (fraction.trailing_zeros() >= dropped)
            .then(|| infinity.to_bits() | u128::from(fraction >> dropped));
    }
    let mut lossy = false;
    let narrowed: F = Double::from_bits(bits.into()).convert(&mut lossy).value;
    (!lossy).then(|| narrowed.to_bits())
}

/// A decimal literal rounded to the format, or an infinity or NaN by name.
fn parse_rounded<F: Float>(literal: &str) -> Option<u128> {
    let magnitude = literal.trim_start_matches(['+', '-']);
    let payload =
        |name: &str| hex(magnitude.strip_prefix(name)?.strip_prefix("(0x")?.strip_suffix(')')?).ok();
    let quiet_bit = 1 << (F::PRECISION - 2);
    let value = if magnitude == "inf" {
        F::INFINITY
    } else if magnitude == "qnan" {
        F::qnan(None)
    } else if let Some(payload) = payload("nan") {
        F::qnan(Some(payload).filter(|&payload| payload < quiet_bit).map(Some)?)
    } else if let Some(payload) = payload("snan") {
        F::snan(Some(payload).filter(|payload| (1..quiet_bit).contains(payload)).map(Some)?)
    } else {
        let rounded = F::from_str_r(magnitude, Round::NearestTiesToEven).ok()?;
        Some(rounded.value).filter(|_| !rounded.status.contains(Status::OVERFLOW))?
    };
    Some(if literal.starts_with('-') { -value } else { value }.to_bits())
}
