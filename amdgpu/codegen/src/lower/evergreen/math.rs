//! Correctly rounded division, square root and half-precision FMA, for chips that may have no FMA.
//!
//! The hardware's approximation gives a significand that is a few units out. Its error is then small
//! enough to be computed exactly in wrapping 32-bit integers, which settles the last bits.

use bcforge_ir::FloatKind::{Float, Half};
use bcforge_ir::FloatPredicate;
use bcforge_isa::evergreen::AluOp;

use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value};
use crate::lower::float::{ADD, MUL, Real};
use crate::lower::math::Accuracy;
use crate::r600::float::{BIAS, FRACTION, FRACTION_BITS, INFINITY, SIGN};

/// The leading one of a significand.
const UNIT: u32 = 1 << FRACTION_BITS;

fn float(bits: Value) -> Real {
    Real::new(Float, &[bits])
}

impl Builder {
    /// An approximation that only `float` has.
    pub(super) fn single_float(&mut self, op: AluOp, x: Real) -> Real {
        let operand = self.convert(x, Float).top();
        let result = float(self.alu(op, &[operand]));
        self.convert(result, x.kind)
    }

    /// That of a normal number, as an integer of 24 bits.
    fn significand(&mut self, x: Value) -> Value {
        let fraction = self.int_const(IntOp::And, x, FRACTION);
        self.int_const(IntOp::Or, fraction, UNIT)
    }

    /// `integer * factor + offset`, rounded towards zero.
    fn scaled_integer(&mut self, integer: Value, factor: Value, offset: f32) -> Value {
        let (converted, offset) = (self.alu(AluOp::INT_TO_FLT, &[integer]), self.constant(offset.to_bits()));
        let scaled = self.alu(AluOp::MULADD_IEEE, &[converted, factor, offset]);
        self.whole_number(scaled, AluOp::FLT_TO_INT)
    }

    /// `value - a * b`
    fn residual(&mut self, value: Value, a: Value, b: Value) -> Value {
        let product = self.mul(a, b);
        self.sub(value, product)
    }

    fn plus_one_if(&mut self, value: Value, condition: Value) -> Value {
        let step = self.select_const(condition, 1, 0);
        self.add(value, step)
    }

    pub(in crate::lower) fn evergreen_divide(&mut self, a: Real, b: Real, accuracy: Accuracy) -> Real {
        let (a, b) = (a.top(), b.top());
        if accuracy.is_approximate {
            return float(self.times_reciprocal(a, b));
        }
        if accuracy.ulps >= 2.5 {
            // The reciprocal of a very large number would be flushed to zero.
            let magnitude = self.fabs(float(b));
            let is_large = self.fcmp_const(FloatPredicate::Ogt, magnitude, 2f64.powi(96));
            let factor = self.select_const(is_large, 2f32.powi(-32).to_bits(), 1f32.to_bits());
            let scaled = self.alu(AluOp::MUL_IEEE, &[b, factor]);
            let quotient = self.times_reciprocal(a, scaled);
            return float(self.alu(AluOp::MUL_IEEE, &[quotient, factor]));
        }
        // With a zero, an infinity or a NaN, only the sign of a normal divisor matters.
        let (is_a_normal, is_b_normal) = (self.is_normal(a), self.is_normal(b));
        let sign = self.int_const(IntOp::And, b, SIGN);
        let unit = self.int_const(IntOp::Or, sign, 1f32.to_bits());
        let (are_normal, divisor) = (self.and(is_a_normal, is_b_normal), self.select(is_b_normal, unit, b));
        let (exact, special) = (self.divide_normals(a, b), self.times_reciprocal(a, divisor));
        float(self.select(are_normal, exact, special))
    }

    fn times_reciprocal(&mut self, a: Value, b: Value) -> Value {
        let reciprocal = self.alu(AluOp::RECIP_IEEE, &[b]);
        if self.as_const(a) == Some(1f32.to_bits()) {
            reciprocal
        } else {
            self.alu(AluOp::MUL_IEEE, &[a, reciprocal])
        }
    }

    fn divide_normals(&mut self, a: Value, b: Value) -> Value {
        /// The quotient has one bit more than is kept. None is ever a tie.
        const QUOTIENT_BITS: u32 = FRACTION_BITS + 1;
        /// More than the error of the first estimate, which is thus never too high.
        const MARGIN: f32 = 16.0;
        let (top, bottom) = (self.significand(a), self.significand(b));
        let is_less = self.compare(Predicate::Ult, top, bottom);
        let doublings = self.select_const(is_less, 1, 0);
        let top = self.int(IntOp::Shl, top, doublings);

        let divisor = self.alu(AluOp::INT_TO_FLT, &[bottom]);
        let reciprocal = self.alu(AluOp::RECIP_IEEE, &[divisor]);
        let factor = self.alu_const(AluOp::MUL_IEEE, reciprocal, (1 << QUOTIENT_BITS) as f32);
        let (rough, dividend) =
            (self.scaled_integer(top, factor, -MARGIN), self.int_const(IntOp::Shl, top, QUOTIENT_BITS));
        let rest = self.residual(dividend, rough, bottom);
        let more = self.scaled_integer(rest, reciprocal, -0.5);
        let (nearly, rest) = (self.add(rough, more), self.residual(rest, more, bottom));
        let is_short = self.compare(Predicate::Uge, rest, bottom);
        let quotient = self.plus_one_if(nearly, is_short);

        // Rounding cannot carry into the exponent: the greatest quotient is nearer to the float below 2.
        let halfway = self.int_const(IntOp::Add, quotient, 1);
        let (rounded, signs) = (self.int_const(IntOp::LShr, halfway, 1), self.xor(a, b));
        let (up, down, sign) =
            (self.exponent_field(a), self.exponent_field(b), self.int_const(IntOp::And, signs, SIGN));
        let (signed, distance) = (self.or(rounded, sign), self.sub(up, down));
        let exponent = self.sub(distance, doublings);
        let field = self.int_const(IntOp::Add, exponent, BIAS);
        self.with_exponent_field(signed, field)
    }

    pub(in crate::lower) fn evergreen_sqrt(&mut self, x: Real, accuracy: Accuracy) -> Real {
        let (x, rough) = (x.top(), self.single_float(AluOp::SQRT_IEEE, x));
        if accuracy.is_approximate || accuracy.ulps >= 1.0 {
            return rough;
        }
        let above_least = self.int_const(IntOp::Sub, x, UNIT);
        let is_positive_normal = self.compare_const(Predicate::Ult, above_least, INFINITY - UNIT);
        let exact = self.root_of_normal(x);
        float(self.select(is_positive_normal, exact, rough.top()))
    }

    fn root_of_normal(&mut self, x: Value) -> Value {
        // The square is the significand, times the power of two that leaves an even exponent and a root of 24 bits.
        let (field, significand) = (self.exponent_field(x), self.significand(x));
        let twice_field = self.int_const(IntOp::Add, field, BIAS);
        let is_odd = self.int_const(IntOp::And, twice_field, 1);
        let leading = self.int(IntOp::Shl, significand, is_odd);
        let (square, converted) =
            (self.int_const(IntOp::Shl, leading, FRACTION_BITS), self.alu(AluOp::INT_TO_FLT, &[leading]));
        let scaled = self.alu_const(AluOp::MUL_IEEE, converted, UNIT as f32);
        let estimate = self.alu(AluOp::SQRT_IEEE, &[scaled]);
        let rough = self.whole_number(estimate, AluOp::FLT_TO_INT);

        // One step of Newton's method, rounded down, leaves the nearest root or the one below it.
        let (rest, reciprocal) =
            (self.residual(square, rough, rough), self.alu(AluOp::RECIP_IEEE, &[estimate]));
        let (rest, slope) =
            (self.alu(AluOp::INT_TO_FLT, &[rest]), self.alu_const(AluOp::MUL_IEEE, reciprocal, 0.5));
        let step = self.alu(AluOp::MUL_IEEE, &[rest, slope]);
        let step = self.alu(AluOp::FLOOR, &[step]);
        let step = self.alu(AluOp::FLT_TO_INT, &[step]);
        let nearly = self.add(rough, step);
        let rest = self.residual(square, nearly, nearly);
        let is_short = self.compare(Predicate::Sgt, rest, nearly);
        let root = self.plus_one_if(nearly, is_short);

        let field = self.int_const(IntOp::LShr, twice_field, 1);
        let (exponent, fraction) =
            (self.int_const(IntOp::Shl, field, FRACTION_BITS), self.int_const(IntOp::Sub, root, UNIT));
        self.add(exponent, fraction)
    }

    /// The product of two halves is exact as a `float`. The sum is rounded to odd, so that rounding it
    /// again does no harm.
    pub(super) fn fuse_halves(&mut self, x: &[Real]) -> Real {
        let [a, b, c] = [x[0], x[1], x[2]].map(|half| self.convert(half, Float));
        let product = self.fp(MUL, &[a, b]);
        let sum = self.fp(ADD, &[product, c]);
        // Knuth's error of a sum. It is a NaN if the sum is not finite.
        let c_part = self.fsub(sum, product);
        let product_part = self.fsub(sum, c_part);
        let (product_error, c_error) = (self.fsub(product, product_part), self.fsub(c, c_part));
        let error = self.fp(ADD, &[product_error, c_error]);

        let magnitude = self.fabs(error);
        let (is_inexact, signs) =
            (self.fcmp_const(FloatPredicate::Ogt, magnitude, 0.0), self.xor(sum.top(), error.top()));
        let step_down = self.int_const(IntOp::AShr, signs, 31);
        let towards_zero = self.add(sum.top(), step_down);
        let odd = self.int_const(IntOp::Or, towards_zero, 1);
        let bits = self.select(is_inexact, odd, sum.top());
        self.convert(float(bits), Half)
    }
}
