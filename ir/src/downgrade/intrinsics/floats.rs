//! Floating-point intrinsics, in terms of plain arithmetic and the bits of the IEEE formats.

use super::super::emit::Emitter;
use crate::BinaryOp::{Add, And, FAdd, FMul, FSub, LShr, Or, Shl, Sub};
use crate::IntPredicate::{Eq, Sge, Sgt, Slt, Uge, Ult};
use crate::{CastOp, FloatKind, FloatPredicate, TypeId, Value};

/// A scalar or vector type of an IEEE format.
#[derive(Clone, Copy)]
struct Format {
    ty: TypeId,
    /// The integers of the same shape and width.
    ints: TypeId,
    width: u32,
    /// The stored bits of the significand.
    fraction: u32,
}

impl Format {
    fn of(out: &mut Emitter<'_>, ty: TypeId) -> Option<Format> {
        let types = &out.module.ctx.types;
        let kind = types.float_kind(types.scalar(ty))?;
        let fraction = match kind {
            FloatKind::Half => 10,
            FloatKind::BFloat => 7,
            FloatKind::Float => 23,
            FloatKind::Double => 52,
            FloatKind::Fp128 => 112,
            _ => return None,
        };
        Some(Format { ty, ints: out.ints_like(ty, kind.bits()), width: kind.bits(), fraction })
    }

    /// Also the greatest exponent.
    fn bias(self) -> i128 {
        (1 << (self.width - self.fraction - 2)) - 1
    }

    /// The bits of 2 to a power within the normal range.
    fn power(self, exponent: i128) -> i128 {
        (self.bias() + exponent) << self.fraction
    }

    fn least_normal(self) -> i128 {
        1 << self.fraction
    }

    fn infinity(self) -> i128 {
        self.power(self.bias() + 1)
    }

    /// The bits of a number, and the same without the sign.
    fn bits(self, out: &mut Emitter<'_>, number: Value) -> [Value; 2] {
        let bits = out.cast(CastOp::Bitcast, number, self.ints);
        [bits, out.with_int(And, bits, i128::MAX >> (128 - self.width))]
    }
}

pub(super) fn expand(out: &mut Emitter<'_>, name: &str, args: &[Value], result: TypeId) -> Option<Value> {
    let format = Format::of(out, out.ty(*args.first()?))?;
    Some(match name {
        "minimumnum" => pick_number(out, format, args, FloatPredicate::Olt),
        "maximumnum" => pick_number(out, format, args, FloatPredicate::Ogt),
        "ldexp" => scale(out, format, args[0], args[1])?,
        "frexp" => split_exponent(out, format, args[0], result)?,
        "modf" => split_fraction(out, format, args[0], result),
        "exp10" => {
            let ten = out.float(format.ty, format.power(3) | format.least_normal() >> 2);
            out.intrinsic("llvm.pow", &[ten, args[0]])
        }
        "sincos" => {
            let both = ["llvm.sin", "llvm.cos"].map(|name| out.intrinsic(name, args));
            out.pair(result, both)
        }
        _ => return None,
    })
}

/// `llvm.is.fpclass`. Without its sign, each class is a range of bit patterns.
pub(super) fn is_class(out: &mut Emitter<'_>, number: Value, classes: u64) -> Option<Value> {
    let format = Format::of(out, out.ty(number))?;
    let [bits, magnitude] = format.bits(out, number);
    let (infinity, quiet) = (format.infinity(), format.infinity() | format.least_normal() >> 1);
    // The bits for the negative and the positive half of a class, then its first and last pattern.
    let ranges = [
        (0, 0, infinity + 1, quiet - 1),
        (1, 1, quiet, i128::MAX >> (128 - format.width)),
        (2, 9, infinity, infinity),
        (3, 8, format.least_normal(), infinity - 1),
        (4, 7, 1, format.least_normal() - 1),
        (5, 6, 0, 0),
    ];
    let mut any: Option<Value> = None;
    for (negative, positive, first, last) in ranges {
        let sign = match (classes >> negative & 1, classes >> positive & 1) {
            (0, 0) => continue,
            (1, 1) => None,
            (_, is_positive) => Some(out.icmp_int(if is_positive == 1 { Sge } else { Slt }, bits, 0)),
        };
        let offset = out.with_int(Sub, magnitude, first);
        let within = out.icmp_int(Ult, offset, last - first + 1);
        let holds = sign.map_or(within, |sign| out.binary(And, within, sign));
        any = Some(any.map_or(holds, |any| out.binary(Or, any, holds)));
    }
    let result = out.ints_like(format.ty, 1);
    Some(any.unwrap_or_else(|| out.int(result, 0)))
}

/// `llvm.minimumnum` or its twin: a NaN loses to a number, and -0 is less than +0.
fn pick_number(out: &mut Emitter<'_>, format: Format, args: &[Value], wins: FloatPredicate) -> Value {
    let [a, b] = [(args[0], args[1]), (args[1], args[0])].map(|(own, other)| {
        let is_nan = out.fcmp(FloatPredicate::Uno, own, own);
        out.select(is_nan, other, own)
    });
    let [x, y] = [a, b].map(|number| out.cast(CastOp::Bitcast, number, format.ints));
    let merged = out.binary(if wins == FloatPredicate::Olt { Or } else { And }, x, y);
    let (either, quiet) = (out.cast(CastOp::Bitcast, merged, format.ty), out.binary(FAdd, a, b));
    [(wins, a), (FloatPredicate::Oeq, either), (FloatPredicate::Uno, quiet)].into_iter().fold(
        b,
        |rest, (test, value)| {
            let holds = out.fcmp(test, a, b);
            out.select(holds, value, rest)
        },
    )
}

/// `llvm.ldexp`, as three multiplications of which only the last can round. A step down stops short of the
/// denormals by the precision, so that it rounds only where the result is zero anyway.
fn scale(out: &mut Emitter<'_>, format: Format, number: Value, exponent: Value) -> Option<Value> {
    if out.module.ctx.types.scalar(format.ty) == TypeId::HALF {
        // Three steps do not span its range, but in `float` the product is exact.
        let wide = out.module.ctx.types.shaped_like(format.ty, TypeId::FLOAT);
        let (format32, number) = (Format::of(out, wide)?, out.cast(CastOp::FpExt, number, wide));
        let scaled = scale(out, format32, number, exponent)?;
        return Some(out.cast(CastOp::FpTrunc, scaled, format.ty));
    }
    let types = &out.module.ctx.types;
    let wide = out.ints_like(format.ty, types.int_bits(types.scalar(out.ty(exponent)))?.max(32));
    let (most, least) = (format.bias(), 1 - format.bias());
    let down = least + i128::from(format.fraction) + 1;
    let (mut number, mut left) = (number, out.resize(exponent, wide));
    for last_down in [down, down, least] {
        let [up, down, zero] = [most, last_down, 0].map(|value| out.int(wide, value));
        let (is_high, is_low) = (out.icmp_int(Sgt, left, most), out.icmp_int(Slt, left, least));
        let step = out.select(is_low, down, if last_down == least { left } else { zero });
        let step = out.select(is_high, up, step);
        left = out.binary(Sub, left, step);
        let biased = out.with_int(Add, step, format.bias());
        let biased = out.resize(biased, format.ints);
        let bits = out.with_int(Shl, biased, format.fraction.into());
        let factor = out.cast(CastOp::Bitcast, bits, format.ty);
        number = out.binary(FMul, number, factor);
    }
    Some(number)
}

/// `llvm.frexp`. A denormal is first scaled into the normal range.
fn split_exponent(out: &mut Emitter<'_>, format: Format, number: Value, result: TypeId) -> Option<Value> {
    let exponents = out.module.ctx.types.element(result, 1)?;
    let ([_, magnitude], shift) = (format.bits(out, number), i128::from(format.fraction) + 1);
    let (is_small, factor) =
        (out.icmp_int(Ult, magnitude, format.least_normal()), out.float(format.ty, format.power(shift)));
    let scaled = out.binary(FMul, number, factor);
    let normal = out.select(is_small, scaled, number);
    let [bits, magnitude] = format.bits(out, normal);
    let [small_bias, bias, zero] =
        [format.bias() - 1 + shift, format.bias() - 1, 0].map(|it| out.int(format.ints, it));
    let (biased, bias) =
        (out.with_int(LShr, magnitude, format.fraction.into()), out.select(is_small, small_bias, bias));
    let exponent = out.binary(Sub, biased, bias);
    let rest = out.with_int(And, bits, !format.infinity());
    let fraction = out.with_int(Or, rest, format.power(-1));
    let fraction = out.cast(CastOp::Bitcast, fraction, format.ty);
    let (is_zero, is_not_finite) =
        (out.icmp_int(Eq, magnitude, 0), out.icmp_int(Uge, magnitude, format.infinity()));
    let is_special = out.binary(Or, is_zero, is_not_finite);
    let (fraction, exponent) =
        (out.select(is_special, normal, fraction), out.select(is_special, zero, exponent));
    let exponent = out.resize(exponent, exponents);
    Some(out.pair(result, [fraction, exponent]))
}

/// `llvm.modf`. The fraction of an infinity is zero.
fn split_fraction(out: &mut Emitter<'_>, format: Format, number: Value, result: TypeId) -> Value {
    let (whole, zero) = (out.intrinsic("llvm.trunc", &[number]), out.float(format.ty, 0));
    let (is_whole, difference) =
        (out.fcmp(FloatPredicate::Oeq, number, whole), out.binary(FSub, number, whole));
    let fraction = out.select(is_whole, zero, difference);
    let fraction = out.intrinsic("llvm.copysign", &[fraction, number]);
    out.pair(result, [fraction, whole])
}
