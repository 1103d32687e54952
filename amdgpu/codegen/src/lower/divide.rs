//! Integer division, which no chip has.
//!
//! Up to 64 bits, a floating-point reciprocal gives an estimate of `2^width / divisor` from below.
//! Newton's method refines it until the quotient is at most two short, and two steps put that right.
//! Wider integers are divided one bit at a time.

use bcforge_isa::op;
use smallvec::smallvec;

use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value, Words};

/// Just below 2^32 and 2^64, so that the estimate is low whatever the reciprocal's error.
const BELOW_2_POW_32: u32 = 0x4f7f_fffe;
const BELOW_2_POW_64: u32 = 0x5f7f_fffc;
const TWO_POW_32: f32 = 4_294_967_296.0;

impl Builder {
    /// The quotient and remainder of `bits`-wide integers.
    pub(super) fn divide(&mut self, is_signed: bool, a: &[Value], b: &[Value], bits: u32) -> [Words; 2] {
        let (a, b) = (self.clean(a, bits, is_signed), self.clean(b, bits, is_signed));
        if !is_signed {
            return self.divide_unsigned(&a, &b);
        }
        let (a_sign, b_sign) = (self.sign_word(&a), self.sign_word(&b));
        let (a, b) = (self.apply_sign(&a, a_sign), self.apply_sign(&b, b_sign));
        let [quotient, remainder] = self.divide_unsigned(&a, &b);
        let sign = self.xor(a_sign, b_sign);
        [self.apply_sign(&quotient, sign), self.apply_sign(&remainder, a_sign)]
    }

    /// A signed quotient with no remainder, if the divisor is a constant: a shift, and a multiplication by the
    /// inverse of the divisor's odd part.
    pub(super) fn divide_without_remainder(&mut self, a: &[Value], b: &[Value], bits: u32) -> Option<Words> {
        if !(2..=64).contains(&bits) {
            return None;
        }
        let b = self.extend(b, bits, true, 2);
        let divisor = self.function.as_const64(&b).filter(|&divisor| divisor != 0)? as i64;
        let odd = (divisor >> divisor.trailing_zeros()) as u64;
        // An odd number is its own inverse in three bits, and each of Newton's steps doubles that.
        let inverse =
            (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))));
        let (a, inverse) = (self.clean(a, bits, true), self.constant_words(inverse, a.len()));
        let shifted = self.shift_by_constant(IntOp::AShr, &a, divisor.trailing_zeros());
        Some(self.multiply(&shifted, &inverse))
    }

    fn divide_unsigned(&mut self, a: &[Value], b: &[Value]) -> [Words; 2] {
        let count = a.len();
        if let Some(shift) = self.power_of_two(b) {
            let mask = self.low_ones(shift, count);
            return [self.shift_by_constant(IntOp::LShr, a, shift), self.bitwise(IntOp::And, a, &mask)];
        }
        if count == 2 && self.possible(a[1]) == 0 && self.possible(b[1]) != 0 {
            // A divisor that needs its high word is greater than the dividend.
            let is_small = self.compare_const(Predicate::Eq, b[1], 0);
            let [quotient, remainder] = self.divide_unsigned(&a[..1], &b[..1]);
            let zero = self.constant(0);
            return [(quotient[0], zero), (remainder[0], a[0])]
                .map(|(small, large)| smallvec![self.select(is_small, small, large), zero]);
        }
        let needed =
            (1..count).rfind(|&index| self.possible(a[index]) | self.possible(b[index]) != 0).unwrap_or(0)
                + 1;
        let (a, b) = (&a[..needed], &b[..needed]);
        let divisor =
            if needed == 2 { self.function.as_const64(b) } else { self.as_const(b[0]).map(u64::from) };
        let results = match (needed, divisor) {
            (1 | 2, Some(divisor @ 3..)) => self.divide_by_constant(a, b, divisor),
            (1 | 2, _) => self.divide_by_reciprocal(a, b),
            _ => self.divide_by_bits(a, b),
        };
        results.map(|words| self.extend(&words, 32 * needed as u32, false, count))
    }

    fn high_product(&mut self, a: &[Value], b: &[Value]) -> Words {
        Words::from_slice(&self.mul_words(a, b, 2 * a.len())[a.len()..])
    }

    fn remainder(&mut self, a: &[Value], b: &[Value], quotient: &[Value]) -> Words {
        let product = self.mul_words(quotient, b, a.len());
        self.sub_words(a, &product)
    }

    /// Granlund and Montgomery's multiplication by a rounded-up reciprocal. `divisor` is no power of two.
    fn divide_by_constant(&mut self, a: &[Value], b: &[Value], divisor: u64) -> [Words; 2] {
        let (width, floor, divisor) = (32 * a.len() as u32, divisor.ilog2(), u128::from(divisor));
        let scale = 1u128 << (width + floor);
        let rounded_up = scale / divisor + 1;
        let scaled = if rounded_up * divisor - scale <= 1 << floor {
            let factor = self.constant_words(rounded_up as u64, a.len());
            self.high_product(a, &factor)
        } else {
            // The factor needs one bit more than the width, so `a` is added for that bit, halved.
            let factor = (((2 << floor) - divisor) << width) / divisor + 1;
            let factor = self.constant_words(factor as u64, a.len());
            let high = self.high_product(a, &factor);
            let rest = self.sub_words(a, &high);
            let half = self.shift_by_constant(IntOp::LShr, &rest, 1);
            self.add_words(&half, &high)
        };
        let quotient = self.shift_by_constant(IntOp::LShr, &scaled, floor);
        let remainder = self.remainder(a, b, &quotient);
        [quotient, remainder]
    }

    fn estimate_inverse(&mut self, b: &[Value]) -> Words {
        let low = self.valu(op::V_CVT_F32_U32, &b[..1]);
        let estimate: Words = if let [_, high] = *b {
            let [up, down, negative, scale] =
                [TWO_POW_32.to_bits(), TWO_POW_32.recip().to_bits(), (-TWO_POW_32).to_bits(), BELOW_2_POW_64]
                    .map(|bits| self.constant(bits));
            let high = self.valu(op::V_CVT_F32_U32, &[high]);
            let divisor = self.valu(op::V_FMA_F32, &[high, up, low]);
            let reciprocal = self.valu(op::V_RCP_F32, &[divisor]);
            let scaled = self.valu(op::V_MUL_F32, &[reciprocal, scale]);
            let high = self.valu(op::V_MUL_F32, &[scaled, down]);
            let high = self.valu(op::V_TRUNC_F32, &[high]);
            smallvec![self.valu(op::V_FMA_F32, &[high, negative, scaled]), high]
        } else {
            let (reciprocal, scale) = (self.valu(op::V_RCP_IFLAG_F32, &[low]), self.constant(BELOW_2_POW_32));
            smallvec![self.valu(op::V_MUL_F32, &[reciprocal, scale])]
        };
        let to_integer = |&word: &Value| {
            let integer = self.valu(op::V_CVT_U32_F32, &[word]);
            self.prefer_scalar(integer)
        };
        estimate.iter().map(to_integer).collect()
    }

    fn divide_by_reciprocal(&mut self, a: &[Value], b: &[Value]) -> [Words; 2] {
        let count = a.len();
        let (zero, one) = (self.constant_words(0, count), self.constant_words(1, count));
        let (negated, mut inverse) = (self.sub_words(&zero, b), self.estimate_inverse(b));
        for _ in 0..count {
            let error = self.mul_words(&negated, &inverse, count);
            let correction = self.high_product(&inverse, &error);
            inverse = self.add_words(&inverse, &correction);
        }
        let mut quotient = self.high_product(a, &inverse);
        let mut remainder = self.remainder(a, b, &quotient);
        for _ in 0..2 {
            let is_short = self.compare_words(Predicate::Uge, &remainder, b);
            let (more, less) = (self.add_words(&quotient, &one), self.sub_words(&remainder, b));
            quotient = self.select_each(is_short, &more, &quotient);
            remainder = self.select_each(is_short, &less, &remainder);
        }
        [quotient, remainder]
    }

    /// The dividend shifts out into the remainder, and the quotient shifts in behind it.
    fn divide_by_bits(&mut self, a: &[Value], b: &[Value]) -> [Words; 2] {
        let count = a.len();
        let mut start = Words::from_slice(a);
        start.extend(self.constant_words(0, count));
        start.push(self.constant(32 * count as u32));
        let end = self.repeat(&start, |this, state| {
            // The remainder never exceeds the part of the dividend seen so far, so no bit is lost.
            let shifted = this.shift_by_constant(IntOp::Shl, &state[..2 * count], 1);
            let (quotient, remainder) = shifted.split_at(count);
            let fits = this.compare_words(Predicate::Uge, remainder, b);
            let (less, bit) = (this.sub_words(remainder, b), this.select_const(fits, 1, 0));
            let mut next = Words::from_slice(quotient);
            next[0] = this.or(next[0], bit);
            next.extend(this.select_each(fits, &less, remainder));
            let left = this.int_const(IntOp::Sub, state[2 * count], 1);
            next.push(left);
            (next, this.compare_const(Predicate::Ne, left, 0))
        });
        [Words::from_slice(&end[..count]), Words::from_slice(&end[count..2 * count])]
    }
}
