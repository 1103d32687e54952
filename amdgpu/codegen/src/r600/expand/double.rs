//! Conversions to `double` that are exact, and back to `float`, in integer arithmetic.

use bcforge_isa::evergreen::AluOp;
use bcforge_isa::{Op as Gcn, op};
use smallvec::smallvec;

use super::float::{BIAS, FRACTION, FRACTION_BITS, INFINITY, SIGN};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value, Words, low_bits};

/// The bits of the fraction that lie in the high word.
const HIGH_FRACTION_BITS: u32 = 20;
const DOUBLE_BIAS: u32 = 1023;
const HIGH_INFINITY: u32 = 0x7ff << HIGH_FRACTION_BITS;
/// The bits of the fraction that a `float` lacks.
const EXTRA_BITS: u32 = 32 + HIGH_FRACTION_BITS - FRACTION_BITS;

impl Builder {
    pub(super) fn expand_double_conversion(&mut self, op: Gcn, args: &[Value]) -> Option<Words> {
        Some(match (op, args) {
            (op::V_CVT_F64_U32, &[x]) => self.unsigned_to_double(x),
            (op::V_CVT_F64_I32, &[x]) => {
                let (magnitude, sign) = (self.unary(IntOp::Abs, x), self.int_const(IntOp::And, x, SIGN));
                let words = self.unsigned_to_double(magnitude);
                smallvec![words[0], self.or(words[1], sign)]
            }
            (op::V_CVT_F64_F32, &[x]) => self.float_to_double(x),
            (op::V_CVT_F32_F64, &[low, high]) => smallvec![self.double_to_float(low, high)],
            _ => return None,
        })
    }

    fn unsigned_to_double(&mut self, x: Value) -> Words {
        let zeros = self.unary(IntOp::LeadingZeros, x);
        let normalised = self.int(IntOp::Shl, x, zeros);
        // The leading one is left in, and adds one to the exponent.
        let greatest = self.constant(DOUBLE_BIAS + 30);
        let field = self.sub(greatest, zeros);
        let exponent = self.int_const(IntOp::Shl, field, HIGH_FRACTION_BITS);
        let leading = self.int_const(IntOp::LShr, normalised, 31 - HIGH_FRACTION_BITS);
        let (high, is_zero) = (self.add(exponent, leading), self.compare_const(Predicate::Eq, x, 0));
        smallvec![
            self.int_const(IntOp::Shl, normalised, HIGH_FRACTION_BITS + 1),
            self.select(is_zero, x, high)
        ]
    }

    fn float_to_double(&mut self, x: Value) -> Words {
        let (magnitude, sign) = (self.int_const(IntOp::And, x, !SIGN), self.int_const(IntOp::And, x, SIGN));
        let is_special = self.compare_const(Predicate::Uge, magnitude, INFINITY);
        let rebias = (DOUBLE_BIAS - BIAS) << HIGH_FRACTION_BITS;
        let (fields, raise) = (
            self.int_const(IntOp::LShr, magnitude, 32 - EXTRA_BITS),
            self.select_const(is_special, 2 * rebias, rebias),
        );
        let words = [self.int_const(IntOp::Shl, x, EXTRA_BITS), self.add(fields, raise)];
        let (is_zero, zero) = (self.compare_const(Predicate::Ule, magnitude, FRACTION), self.constant(0));
        let words = self.select_each(is_zero, &[zero; 2], &words);
        smallvec![words[0], self.or(words[1], sign)]
    }

    fn double_to_float(&mut self, low: Value, high: Value) -> Value {
        let (shift, dropped) =
            (self.constant(EXTRA_BITS), self.int_const(IntOp::And, low, low_bits(EXTRA_BITS)));
        let leading = self.alu(AluOp::BIT_ALIGN_INT, &[high, low, shift]);
        let (fraction, is_odd) =
            (self.int_const(IntOp::And, leading, FRACTION), self.int_const(IntOp::And, leading, 1));
        let biased = self.add(dropped, is_odd);
        let biased = self.int_const(IntOp::Add, biased, low_bits(EXTRA_BITS - 1));
        let step = self.int(IntOp::LShr, biased, shift);
        let rounded = self.add(fraction, step);

        let (magnitude, sign) =
            (self.int_const(IntOp::And, high, !SIGN), self.int_const(IntOp::And, high, SIGN));
        let field = self.int_const(IntOp::LShr, magnitude, HIGH_FRACTION_BITS);
        let (field, carry) = (
            self.int_const(IntOp::Sub, field, DOUBLE_BIAS - BIAS),
            self.int_const(IntOp::LShr, rounded, FRACTION_BITS),
        );
        let (signed, field) = (self.or(rounded, sign), self.add(field, carry));
        let number = self.with_exponent_field(signed, field);
        let infinity = self.constant64(u64::from(HIGH_INFINITY) << 32);
        let (is_nan, nan) = (
            self.compare_pairs(Predicate::Ugt, &[low, magnitude], &infinity),
            self.constant(f32::NAN.to_bits()),
        );
        self.select(is_nan, nan, number)
    }
}
