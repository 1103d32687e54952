//! The helper operations of float division and of argument reduction.
//!
//! `v_div_scale` moves the numerator or denominator out of the ranges where Newton's iteration would
//! meet denormals or overflow, and flags the cases where that changes the quotient. `v_div_fmas` undoes
//! the change in the last step, and `v_div_fixup` supplies the special cases.

use super::real::power_of_two;
use super::{Half, Kernel, Mode, Real, kernel};

pub fn find(stem: &str, ty: &str) -> Option<Kernel> {
    Some(match (stem, ty) {
        ("div_scale", "f32") => kernel(scale::<f32>),
        ("div_scale", "f64") => kernel(scale::<f64>),
        ("div_fmas", "f32") => kernel(fmas::<f32>),
        ("div_fmas", "f64") => kernel(fmas::<f64>),
        ("div_fixup" | "div_fixup_legacy", "f16") => kernel(fixup::<Half>),
        ("div_fixup", "f32") => kernel(fixup::<f32>),
        ("div_fixup", "f64") => kernel(fixup::<f64>),
        ("trig_preop", "f64") => kernel(two_over_pi_segment),
        _ => return None,
    })
}

/// The power of two by which operands are moved.
const fn shift<T: Real>() -> i32 {
    2 * T::WIDTH as i32
}

fn scale<T: Real>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let (n, d) = (numerator.wide(), denominator.wide());
    let moved = |by: i32| T::nearest(value.wide() * power_of_two(by * shift::<T>()));
    let only = |operand: f64, by: i32| (if value.wide() == operand { moved(by) } else { value }, true);
    let is_tiny = |quotient: f64| quotient.abs() < power_of_two(1 - T::BIAS) && d.is_finite();
    let huge_quotient = 3 * (T::BIAS + 1) / 4;
    match () {
        () if n == 0.0 || d == 0.0 => (T::QUIET_NAN, false),
        () if numerator.exponent() - denominator.exponent() >= huge_quotient => only(d, 1),
        () if denominator.is_denormal() => (moved(1), false),
        () if is_tiny(d.recip()) && is_tiny(n / d) => only(d, -1),
        () if is_tiny(d.recip()) => (moved(-1), false),
        () if is_tiny(n / d) => only(n, 1),
        () if numerator.exponent() <= T::FRACTION_BITS as i32 + 1 => (moved(1), false),
        () => (value, false),
    }
}

fn fmas<T: Real>(a: T, b: T, quotient: T, was_scaled: bool, mode: Mode) -> T {
    match was_scaled {
        false => T::fma(a, b, quotient, mode),
        true if quotient.exponent() > T::BIAS => T::scaled_fma(a, b, quotient, shift::<T>(), mode),
        true => T::scaled_fma(a, b, quotient, -shift::<T>(), mode),
    }
}

fn fixup<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let (n, d) = (numerator.wide(), denominator.wide());
    let sign = n.signum() * d.signum();
    let vanishes = numerator.exponent() - denominator.exponent() < -T::BIAS - T::FRACTION_BITS as i32;
    T::nearest(match () {
        () if n == 0.0 || d == 0.0 || !n.is_finite() || !d.is_finite() => n / d,
        () if vanishes => 0.0 * sign,
        () if !quotient.wide().is_finite() => f64::INFINITY * sign,
        () => quotient.wide().copysign(sign),
    })
}

/// The first 1216 bits of 2/π after the point.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// 53 bits of 2/π, from where they start to matter to the fraction of its product with `angle`.
fn two_over_pi_segment(angle: f64, segment: u32, mode: Mode) -> f64 {
    const LAST_UNSHIFTED_EXPONENT: i32 = 1077;
    const FIRST_BOOSTED_EXPONENT: i32 = 1968;
    let skipped = (segment & 31) as i32 * 53 + (angle.exponent() - LAST_UNSHIFTED_EXPONENT).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let bits = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64) >> (128 - 53);
    let boost = if angle.exponent() >= FIRST_BOOSTED_EXPONENT { 128 } else { 0 };
    (bits as f64).ldexp(boost - 53 - skipped, mode)
}
