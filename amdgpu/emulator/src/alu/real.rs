//! The float formats, behind one trait.
//!
//! Narrow formats compute in doubles. A sum that is inexact even there is rounded to odd, which keeps
//! enough of it for the one rounding that follows to be correct in every mode.

use bcforge_isa::{Features, Target};
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{Kind, Mode, Sink, Source};

/// What a format does with its greatest exponent.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// Infinities and NaNs.
    Ieee,
    /// Numbers, except that all ones is NaN.
    OneNan,
    /// Numbers. Negative zero is NaN.
    NanIsNegativeZero,
}

/// A binary float format narrower than a double.
#[derive(Clone, Copy)]
pub struct Minifloat {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

const fn format(exponent_bits: u32, fraction_bits: u32, bias: i32, specials: Specials) -> Minifloat {
    Minifloat { exponent_bits, fraction_bits, bias, specials }
}

/// IEEE 754's 16-bit format.
pub const HALF: Minifloat = format(5, 10, 15, Specials::Ieee);
/// The upper half of a `float`.
pub const BFLOAT: Minifloat = format(8, 7, 127, Specials::Ieee);
const SINGLE: Minifloat = format(8, 23, 127, Specials::Ieee);

/// The target's `fp8` and `bf8`: gfx942 has formats of its own, and later chips the OCP ones.
pub fn byte_floats(target: &Target) -> [Minifloat; 2] {
    if target.has_feature(Features::CDNA3) && !target.has_feature(Features::CDNA4) {
        [format(4, 3, 8, Specials::NanIsNegativeZero), format(5, 2, 16, Specials::NanIsNegativeZero)]
    } else {
        [format(4, 3, 7, Specials::OneNan), format(5, 2, 15, Specials::Ieee)]
    }
}

/// 2 to a power from -1022 to 1023.
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Minifloat {
    const fn sign_bit(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of the greatest finite number.
    const fn greatest(self) -> u32 {
        match self.specials {
            Specials::Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
            Specials::OneNan => self.sign_bit() - 2,
            Specials::NanIsNegativeZero => self.sign_bit() - 1,
        }
    }

    const fn nan(self) -> u32 {
        match self.specials {
            Specials::Ieee => (self.greatest() + 1) | 1 << (self.fraction_bits - 1),
            _ => self.greatest() + 1,
        }
    }

    /// Ignores any bits above the format's.
    pub fn widen(self, bits: u32) -> f64 {
        let (magnitude, is_negative) = (bits & (self.sign_bit() - 1), bits & self.sign_bit() != 0);
        let (exponent, fraction) =
            (magnitude >> self.fraction_bits, magnitude & ((1 << self.fraction_bits) - 1));
        let value = match self.specials {
            Specials::NanIsNegativeZero if is_negative && magnitude == 0 => f64::NAN,
            Specials::Ieee if magnitude == self.greatest() + 1 => f64::INFINITY,
            _ if magnitude > self.greatest() => f64::NAN,
            _ => {
                let significand = fraction | u32::from(exponent != 0) << self.fraction_bits;
                f64::from(significand)
                    * power_of_two(exponent.max(1) as i32 - self.bias - self.fraction_bits as i32)
            }
        };
        if is_negative { -value } else { value }
    }

    pub(crate) fn narrow(self, value: f64, round: Round) -> u32 {
        if value.is_nan() {
            return self.nan();
        }
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let round = if sign != 0 { -round } else { round };
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(1 - self.bias, 1000);
        let steps = value.abs() * power_of_two(self.fraction_bits as i32 - exponent);
        let (steps, may_overflow) = match round {
            Round::TowardPositive => (steps.ceil(), true),
            Round::TowardNegative | Round::TowardZero => (steps.floor(), value.is_infinite()),
            _ => (steps.round_ties_even(), true),
        };
        let magnitude =
            (((exponent + self.bias - 1) as u64) << self.fraction_bits).saturating_add(steps as u64);
        match magnitude.min((self.greatest() + u32::from(may_overflow)).into()) as u32 {
            0 if self.specials == Specials::NanIsNegativeZero => 0,
            magnitude => sign | magnitude,
        }
    }

    /// The bits of the nearest number, with ties to even.
    pub fn nearest(self, value: f64) -> u32 {
        self.narrow(value, Round::NearestTiesToEven)
    }
}

/// `a + b`, rounded to odd. Only the sign of an exact zero depends on the mode.
pub fn odd_sum(a: f64, b: f64, round: Round) -> f64 {
    let sum = a + b;
    if sum == 0.0 && round == Round::TowardNegative {
        return -(-a - b);
    }
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    match () {
        () if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 != 0 => sum,
        () if error > 0.0 => sum.next_up(),
        () => sum.next_down(),
    }
}

#[derive(Clone, Copy)]
pub struct Half(pub u16);

pub trait Real: Source + Sink + Send + Sync + 'static {
    const WIDTH: u32;
    const FRACTION_BITS: u32;
    const QUIET_NAN: Self;
    const BIAS: i32 = (1 << (Self::WIDTH - Self::FRACTION_BITS - 2)) - 1;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn wide(self) -> f64;
    fn rounded(value: f64, mode: Mode) -> Self;

    /// `(a * b + c) * 2^scale`, rounded once.
    fn scaled_fma(a: Self, b: Self, c: Self, scale: i32, mode: Mode) -> Self {
        let sum = odd_sum(a.wide() * b.wide(), c.wide(), mode.rounding(Self::KIND));
        Self::rounded(sum * power_of_two(scale.clamp(-500, 500)), mode)
    }

    fn fma(a: Self, b: Self, c: Self, mode: Mode) -> Self {
        Self::scaled_fma(a, b, c, 0, mode)
    }

    fn add(a: Self, b: Self, mode: Mode) -> Self {
        Self::fma(a, Self::nearest(1.0), b, mode)
    }

    fn mul(a: Self, b: Self, mode: Mode) -> Self {
        Self::fma(a, b, Self::zero_like_product(a, b), mode)
    }

    /// The addend that changes no product in any rounding mode.
    fn zero_like_product(a: Self, b: Self) -> Self {
        Self::with_bits((a.bits() ^ b.bits()) & 1 << (Self::WIDTH - 1))
    }

    fn ldexp(self, exponent: i32, mode: Mode) -> Self {
        let one = Self::nearest(1.0);
        Self::scaled_fma(self, one, Self::zero_like_product(self, one), exponent, mode)
    }

    fn nearest(value: f64) -> Self {
        Self::rounded(value, Mode::default())
    }

    fn negated(self) -> Self {
        Self::with_bits(self.bits() ^ 1 << (Self::WIDTH - 1))
    }

    /// The exponent field.
    fn exponent(self) -> i32 {
        (self.bits() >> Self::FRACTION_BITS) as i32 & (2 * Self::BIAS + 1)
    }

    fn is_denormal(self) -> bool {
        self.exponent() == 0 && self.wide() != 0.0
    }

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.bits() & !(1 << (Self::WIDTH - 1)) > (2 * Self::BIAS as u64 + 1) << Self::FRACTION_BITS
    }

    fn is_signalling(self) -> bool {
        self.is_nan() && self.bits() >> (Self::FRACTION_BITS - 1) & 1 == 0
    }

    fn flushed(self) -> Self {
        if self.exponent() == 0 { Self::with_bits(self.bits() & 1 << (Self::WIDTH - 1)) } else { self }
    }
}

impl Real for Half {
    const WIDTH: u32 = 16;
    const FRACTION_BITS: u32 = 10;
    const QUIET_NAN: Half = Half(0x7e00);

    fn bits(self) -> u64 {
        self.0.into()
    }

    fn with_bits(bits: u64) -> Half {
        Half(bits as u16)
    }

    fn wide(self) -> f64 {
        HALF.widen(self.0.into())
    }

    fn rounded(value: f64, mode: Mode) -> Half {
        const GREATEST: f64 = 65504.0;
        let value = if mode.saturates_halves() && value.is_finite() {
            value.clamp(-GREATEST, GREATEST)
        } else {
            value
        };
        Half(HALF.narrow(value, mode.rounding(Kind::F16)) as u16)
    }
}

/// The host's own arithmetic, where the mode rounds as the host does.
macro_rules! native_arithmetic {
    ($ty:ty) => {
        #[inline(always)]
        fn add(a: $ty, b: $ty, mode: Mode) -> $ty {
            if mode.is_nearest(Self::KIND) { a + b } else { Self::scaled_fma(a, 1.0, b, 0, mode) }
        }

        #[inline(always)]
        fn mul(a: $ty, b: $ty, mode: Mode) -> $ty {
            if mode.is_nearest(Self::KIND) {
                a * b
            } else {
                Self::scaled_fma(a, b, Self::zero_like_product(a, b), 0, mode)
            }
        }

        #[inline(always)]
        fn fma(a: $ty, b: $ty, c: $ty, mode: Mode) -> $ty {
            if mode.is_nearest(Self::KIND) { a.mul_add(b, c) } else { Self::scaled_fma(a, b, c, 0, mode) }
        }

        fn bits(self) -> u64 {
            self.to_bits().into()
        }

        fn wide(self) -> f64 {
            self.into()
        }
    };
}

impl Real for f32 {
    const WIDTH: u32 = 32;
    const FRACTION_BITS: u32 = 23;
    const QUIET_NAN: f32 = f32::from_bits(0x7fc0_0000);
    native_arithmetic!(f32);

    fn with_bits(bits: u64) -> f32 {
        f32::from_bits(bits as u32)
    }

    fn rounded(value: f64, mode: Mode) -> f32 {
        if mode.is_nearest(Kind::F32) {
            value as f32
        } else {
            f32::from_bits(SINGLE.narrow(value, mode.rounding(Kind::F32)))
        }
    }
}

impl Real for f64 {
    const WIDTH: u32 = 64;
    const FRACTION_BITS: u32 = 52;
    const QUIET_NAN: f64 = f64::from_bits(0x7ff8 << 48);
    native_arithmetic!(f64);

    fn with_bits(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    fn rounded(value: f64, _: Mode) -> f64 {
        value
    }

    /// The same method, one size up.
    fn scaled_fma(a: f64, b: f64, c: f64, scale: i32, mode: Mode) -> f64 {
        let [a, b, c]: [Quad; 3] =
            [a, b, c].map(|value| Double::from_bits(value.to_bits().into()).convert(&mut false).value);
        let (round, truncated) = (mode.rounding(Kind::F64), a.mul_add_r(b, c, Round::TowardZero));
        let sum = match truncated.status.contains(Status::INEXACT) {
            true => Quad::from_bits(truncated.value.to_bits() | 1),
            false => a.mul_add_r(b, c, round).value,
        };
        let result: Double = sum.scalbn(scale.clamp(-5000, 5000)).convert_r(round, &mut false).value;
        f64::from_bits(result.to_bits() as u64)
    }
}
