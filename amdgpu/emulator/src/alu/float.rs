//! Float arithmetic, alike in every width.

use std::f64::consts::TAU;

use bcforge_isa::{Generation, Target};

use super::real::power_of_two;
use super::{Half, Kernel, Kind, Mode, Real, kernel};

pub fn find(stem: &str, ty: &str, target: &Target) -> Option<Kernel> {
    Some(match (stem, ty) {
        ("pack_b32", "f16") => {
            kernel(|low: Half, high: Half| u32::from(low.0) | u32::from(high.0) << 16).masking()
        }
        ("ldexp", "f16") => kernel(|a: Half, exponent: i16, mode: Mode| a.ldexp(exponent.into(), mode)),
        ("frexp_exp_i16", "f16") => kernel(|a: Half| frexp(a.wide()).1 as i16),
        (_, "f16") => return in_width::<Half>(stem, target),
        (_, "f32") => return in_width::<f32>(stem, target).or_else(|| cube(stem)),
        (_, "f64") => return in_width::<f64>(stem, target),
        _ => return None,
    })
}

fn in_width<T: Real>(stem: &str, target: &Target) -> Option<Kernel> {
    arithmetic::<T>(stem).or_else(|| extremes::<T>(stem, target)).or_else(|| unary::<T>(stem))
}

/// Zero times anything, NaN included, is zero.
fn legacy_factors<T: Real>(a: T, b: T) -> (T, T) {
    if a.wide() == 0.0 || b.wide() == 0.0 { (T::with_bits(0), T::with_bits(0)) } else { (a, b) }
}

fn unfused<T: Real>(a: T, b: T, c: T, mode: Mode) -> T {
    T::add(T::mul(a, b, mode).flushed(), c, mode)
}

fn arithmetic<T: Real>(stem: &str) -> Option<Kernel> {
    let is_single = T::KIND == Kind::F32;
    Some(match stem {
        "add" => kernel(T::add),
        "sub" => kernel(|a: T, b: T, mode: Mode| T::add(a, b.negated(), mode)),
        "subrev" => kernel(|a: T, b: T, mode: Mode| T::add(b, a.negated(), mode)),
        "mul" => kernel(T::mul),
        "fma" | "fmac" | "fmaak" | "fmamk" => kernel(T::fma),
        "fma_legacy" if !is_single => kernel(T::fma),
        "mad_legacy" | "mac_legacy" if is_single => kernel(|a: T, b: T, c: T, mode: Mode| {
            let (a, b) = legacy_factors(a, b);
            unfused(a, b, c, mode)
        })
        .flushing(true),
        "mad" | "mac" | "madak" | "madmk" | "mad_legacy" => kernel(unfused::<T>).flushing(true),
        "mul_dx9_zero" => kernel(|a: T, b: T, mode: Mode| {
            let (a, b) = legacy_factors(a, b);
            T::mul(a, b, mode)
        }),
        "fma_dx9_zero" | "fmac_dx9_zero" => kernel(|a: T, b: T, c: T, mode: Mode| {
            let (a, b) = legacy_factors(a, b);
            T::fma(a, b, c, mode)
        }),
        "ldexp" => kernel(T::ldexp),
        "frexp_exp_i32" => kernel(|a: T| frexp(a.wide()).1),
        _ => return None,
    })
}

/// When a NaN among the operands of a minimum or maximum becomes its result.
#[derive(Clone, Copy)]
enum NanWins {
    Always,
    IfSignallingInIeeeMode,
    Never,
}

#[derive(Clone, Copy)]
struct Extreme {
    is_max: bool,
    nan_wins: NanWins,
}

impl Extreme {
    /// Negative zero counts as less than zero.
    fn of<T: Real>(self, a: T, b: T, mode: Mode) -> T {
        let wins = |value: T| match self.nan_wins {
            NanWins::Always => value.is_nan(),
            NanWins::IfSignallingInIeeeMode => mode.is_ieee() && value.is_signalling(),
            NanWins::Never => false,
        };
        match () {
            () if wins(a) || wins(b) => T::QUIET_NAN,
            () if a.is_nan() => b,
            () if b.is_nan() || a.wide().total_cmp(&b.wide()).is_gt() == self.is_max => a,
            () => b,
        }
    }
}

fn extremes<T: Real>(stem: &str, target: &Target) -> Option<Kernel> {
    let nan_wins = match target.generation() {
        _ if stem.contains("imum") => NanWins::Always,
        generation if generation < Generation::Gfx12 => NanWins::IfSignallingInIeeeMode,
        _ => NanWins::Never,
    };
    let [min, max] = [false, true].map(|is_max| Extreme { is_max, nan_wins });
    let two = |only: Extreme| kernel(move |a: T, b: T, mode: Mode| only.of(a, b, mode));
    let three = |first: Extreme, second: Extreme| {
        kernel(move |a: T, b: T, c: T, mode: Mode| second.of(first.of(a, b, mode), c, mode))
    };
    Some(match stem.replace("imum", "").as_str() {
        "min" => two(min),
        "max" => two(max),
        "min3" => three(min, min),
        "max3" => three(max, max),
        "minmax" => three(min, max),
        "maxmin" => three(max, min),
        "med3" => kernel(move |a: T, b: T, c: T, mode: Mode| {
            let least = min.of(a, b, mode);
            match [a, b, c].iter().any(|value| value.is_nan()) {
                true => min.of(least, c, mode),
                false => max.of(least, min.of(max.of(a, b, mode), c, mode), mode),
            }
        }),
        "min_legacy" => kernel(|a: T, b: T| if a.wide() < b.wide() { a } else { b }),
        "max_legacy" => kernel(|a: T, b: T| if a.wide() >= b.wide() { a } else { b }),
        _ => return None,
    })
}

/// The significand, from 0.5 up to 1, and the exponent. Zeros, infinities and NaNs stay as they are.
fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_subnormal() { 64 } else { 0 };
    let normal = value * power_of_two(boost);
    (f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52), normal.exponent() - 1022 - boost)
}

/// The sine of a number of whole turns, exact at the multiples of a quarter.
fn sine_of_turns(turns: f64) -> f64 {
    let reduced = if turns == 0.0 { turns } else { turns - turns.round() };
    let folded = if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced };
    (folded * TAU).sin()
}

/// Functions of one value. The transcendental ones are correctly rounded here, where hardware is
/// within an ulp; in single precision they know no denormals.
fn unary<T: Real>(stem: &str) -> Option<Kernel> {
    let exact = |function: fn(f64) -> f64| kernel(move |a: T| T::nearest(function(a.wide())));
    let approximate = |function| exact(function).flushing(T::KIND == Kind::F32);
    let bounded = |function: fn(f64) -> f64, replace: fn(T) -> T| {
        let bound = move |result: T| if result.wide().is_infinite() { replace(result) } else { result };
        kernel(move |a: T| bound(T::nearest(function(a.wide())))).flushing(T::KIND == Kind::F32)
    };
    let greatest = |infinity: T| T::with_bits(infinity.bits() - 1);
    let zero = |infinity: T| T::nearest(0f64.copysign(infinity.wide()));
    let rsq = |value: f64| value.sqrt().recip();
    Some(match stem {
        "floor" => exact(f64::floor),
        "ceil" => exact(f64::ceil),
        "trunc" => exact(f64::trunc),
        "rndne" => exact(f64::round_ties_even),
        "frexp_mant" => exact(|value| frexp(value).0),
        "fract" => kernel(|a: T| {
            let (fraction, one) = (T::nearest(a.wide() - a.wide().floor()), T::nearest(1.0));
            if fraction.bits() == one.bits() { T::with_bits(one.bits() - 1) } else { fraction }
        }),
        "rcp" | "rcp_iflag" => approximate(f64::recip),
        "rsq" => approximate(rsq),
        "sqrt" => approximate(f64::sqrt),
        "exp" | "exp_legacy" => approximate(f64::exp2),
        "log" | "log_legacy" => approximate(f64::log2),
        "sin" => exact(sine_of_turns),
        "cos" => exact(|turns| sine_of_turns(0.25 - (turns - turns.round()).abs())),
        "rcp_clamp" => bounded(f64::recip, greatest),
        "rsq_clamp" => bounded(rsq, greatest),
        "log_clamp" => bounded(f64::log2, greatest),
        "rcp_legacy" => bounded(f64::recip, zero),
        "rsq_legacy" => bounded(rsq, zero),
        _ => return None,
    })
}

/// The face of a cube map that a direction points at: its number, its two coordinates, and twice the major axis.
fn cube(stem: &str) -> Option<Kernel> {
    let part = ["cubeid", "cubesc", "cubetc", "cubema"].iter().position(|name| *name == stem)?;
    Some(kernel(move |x: f32, y: f32, z: f32| {
        let negative = |value: f32| f32::from(u8::from(value < 0.0));
        let flipped = |value: f32, by: f32| if by < 0.0 { -value } else { value };
        let parts = match () {
            () if z.abs() >= x.abs() && z.abs() >= y.abs() => [4.0 + negative(z), flipped(x, z), -y, 2.0 * z],
            () if y.abs() >= x.abs() => [2.0 + negative(y), x, flipped(z, y), 2.0 * y],
            () => [negative(x), flipped(-z, x), -y, 2.0 * x],
        };
        parts[part]
    }))
}
