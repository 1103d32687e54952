//! What the oldest chips lack an instruction for.

use bcforge_ir::{FloatKind, FloatPredicate as Is};
use bcforge_isa::op;

use super::float::{ADD, ByKind, CEIL, FLOOR, ROUND_EVEN, Real, TRUNC};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value};

const FRACTION_BITS: u32 = 52;

impl Builder {
    /// `trunc`, `floor`, `ceil` or `roundeven` of a `double`, if `ops` is one of them.
    pub(super) fn round_double(&mut self, ops: ByKind, x: Real) -> Option<Real> {
        let (passes, step) = match ops {
            TRUNC => return Some(self.truncate_double(x)),
            ROUND_EVEN => return Some(self.round_double_to_even(x)),
            FLOOR => (Is::Ogt, -1.0),
            CEIL => (Is::Olt, 1.0),
            _ => return None,
        };
        let whole = self.truncate_double(x);
        let (went_past, stepped) = (self.fcmp(passes, whole, x), self.fp_const(ADD, whole, step));
        Some(self.select_real(went_past, stepped, whole))
    }

    /// Clears the bits below the binary point.
    fn truncate_double(&mut self, x: Real) -> Real {
        const BIAS: u32 = 1023;
        let magnitude = self.fabs(x).top();
        let biased = self.int_const(IntOp::LShr, magnitude, FRACTION_BITS - 32);
        let exponent = self.int_const(IntOp::Sub, biased, BIAS);
        let kept = self.int_const(IntOp::UMin, exponent, FRACTION_BITS);
        let fraction = self.low_ones(FRACTION_BITS, 2);
        let dropped = self.shift_words(IntOp::LShr, &fraction, kept);
        let (is_small, all_but_sign) =
            (self.compare_const(Predicate::Slt, exponent, 0), self.low_ones(63, 2));
        let dropped = self.select_each(is_small, &all_but_sign, &dropped);
        let mask = [self.not(dropped[0]), self.not(dropped[1])];
        Real::new(x.kind, &self.bitwise(IntOp::And, x.words(), &mask))
    }

    /// From 2^52 on every `double` is whole, so adding that much rounds.
    fn round_double_to_even(&mut self, x: Real) -> Real {
        let (magnitude, bound) = (self.fabs(x), (1u64 << FRACTION_BITS) as f64);
        let lifted = self.fp_const(ADD, magnitude, bound);
        let rounded = self.fp_const(ADD, lifted, -bound);
        let (signed, is_whole) = (self.copy_sign(rounded, x), self.fcmp_const(Is::Oge, magnitude, bound));
        self.select_real(is_whole, x, signed)
    }

    /// Moves the fields of a `half` into a `float`. Converting would lose subnormals and signalling NaNs.
    pub(super) fn float_of_same_class(&mut self, x: Real) -> Real {
        const HALF_INFINITY: u32 = 0x7c00;
        let (magnitude, sign) = (self.fabs(x).top(), self.int_const(IntOp::Shl, x.top(), 16));
        let is_special = self.compare_const(Predicate::Uge, magnitude, HALF_INFINITY);
        let (fields, fill) =
            (self.int_const(IntOp::Shl, magnitude, 13), self.select_const(is_special, 7 << 28, 0));
        let bits = self.or(fields, fill);
        self.copy_sign(Real::new(FloatKind::Float, &[bits]), Real::new(FloatKind::Float, &[sign]))
    }

    /// Each rotation by a byte puts two of the bytes in their places.
    pub(super) fn swap_bytes_by_rotating(&mut self, word: Value) -> Value {
        let [one, three, odd_bytes] = [8, 24, 0xff00_ff00].map(|bits| self.constant(bits));
        let [right, left] = [one, three].map(|amount| self.valu(op::V_ALIGNBIT_B32, &[word, word, amount]));
        self.valu(op::V_BFI_B32, &[odd_bytes, right, left])
    }

    /// What `v_div_scale_f64` should say on gfx6: that just one of the two was scaled.
    pub(super) fn was_scaled_apart(&mut self, originals: [Real; 2], scaled: [Real; 2]) -> Value {
        let [a, b] =
            [0, 1].map(|side| self.compare(Predicate::Eq, originals[side].top(), scaled[side].top()));
        self.xor(a, b)
    }
}
