//! Floating-point values, their basic operations, and conversions.

use bcforge_ir::{FloatKind, FloatPredicate};
use bcforge_isa::{Generation, Op, op};
use smallvec::smallvec;

use super::bits::words_for;
use crate::lir::builder::Builder;
use crate::lir::{self, IntOp, Predicate, Value, Words};

use FloatKind::{BFloat, Double, Float, Half};

/// One operation for `half`, `float` and `double`. A `bfloat` is computed as a `float`, and so is a `half`
/// before gfx8.
pub(super) type ByKind = [Op; 3];

pub(super) const ADD: ByKind = [op::V_ADD_F16, op::V_ADD_F32, op::V_ADD_F64];
pub(super) const MUL: ByKind = [op::V_MUL_F16, op::V_MUL_F32, op::V_MUL_F64];
pub(super) const FMA: ByKind = [op::V_FMA_F16, op::V_FMA_F32, op::V_FMA_F64];
pub(super) const MIN: ByKind = [op::V_MIN_F16, op::V_MIN_F32, op::V_MIN_F64];
pub(super) const MAX: ByKind = [op::V_MAX_F16, op::V_MAX_F32, op::V_MAX_F64];
pub(super) const TRUNC: ByKind = [op::V_TRUNC_F16, op::V_TRUNC_F32, op::V_TRUNC_F64];
pub(super) const FLOOR: ByKind = [op::V_FLOOR_F16, op::V_FLOOR_F32, op::V_FLOOR_F64];
pub(super) const CEIL: ByKind = [op::V_CEIL_F16, op::V_CEIL_F32, op::V_CEIL_F64];
pub(super) const ROUND_EVEN: ByKind = [op::V_RNDNE_F16, op::V_RNDNE_F32, op::V_RNDNE_F64];
pub(super) const RECIPROCAL: ByKind = [op::V_RCP_F16, op::V_RCP_F32, op::V_RCP_F64];
pub(super) const MANTISSA: ByKind = [op::V_FREXP_MANT_F16, op::V_FREXP_MANT_F32, op::V_FREXP_MANT_F64];
pub(super) const CLASS: ByKind = [op::V_CMP_CLASS_F16, op::V_CMP_CLASS_F32, op::V_CMP_CLASS_F64];

/// Classes as `llvm.is.fpclass` and the hardware number them.
pub(super) mod class {
    pub const FINITE: u32 = 0x1f8;
    pub const ZERO_OR_PLUS_INFINITY: u32 = 0x260;
}

/// A `half`, `bfloat`, `float` or `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Real {
    pub kind: FloatKind,
    /// Only a `double` has a low word; the others repeat theirs.
    words: [Value; 2],
}

impl Real {
    pub fn new(kind: FloatKind, words: &[Value]) -> Real {
        Real { kind, words: [words[0], words[words.len() - 1]] }
    }

    pub fn words(&self) -> &[Value] {
        &self.words[usize::from(self.kind != Double)..]
    }

    /// The word with the sign.
    pub fn top(self) -> Value {
        self.words[1]
    }

    pub fn with_top(self, top: Value) -> Real {
        Real { words: [if self.kind == Double { self.words[0] } else { top }, top], ..self }
    }

    fn sign_bit(self) -> u32 {
        1 << ((self.kind.bits() - 1) % 32)
    }
}

impl From<Real> for Words {
    fn from(real: Real) -> Words {
        Words::from_slice(real.words())
    }
}

pub(super) fn pick(ops: ByKind, kind: FloatKind) -> Op {
    match kind {
        Half => ops[0],
        Double => ops[2],
        _ => ops[1],
    }
}

#[rustfmt::skip]
pub(super) fn compare_instructions(predicate: FloatPredicate) -> ByKind {
    use {FloatPredicate::*, op::*};
    match predicate {
        False => [V_CMP_F_F16, V_CMP_F_F32, V_CMP_F_F64],
        Oeq => [V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64],
        Ogt => [V_CMP_GT_F16, V_CMP_GT_F32, V_CMP_GT_F64],
        Oge => [V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64],
        Olt => [V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64],
        Ole => [V_CMP_LE_F16, V_CMP_LE_F32, V_CMP_LE_F64],
        One => [V_CMP_LG_F16, V_CMP_LG_F32, V_CMP_LG_F64],
        Ord => [V_CMP_O_F16, V_CMP_O_F32, V_CMP_O_F64],
        Uno => [V_CMP_U_F16, V_CMP_U_F32, V_CMP_U_F64],
        Ueq => [V_CMP_NLG_F16, V_CMP_NLG_F32, V_CMP_NLG_F64],
        Ugt => [V_CMP_NLE_F16, V_CMP_NLE_F32, V_CMP_NLE_F64],
        Uge => [V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64],
        Ult => [V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64],
        Ule => [V_CMP_NGT_F16, V_CMP_NGT_F32, V_CMP_NGT_F64],
        Une => [V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64],
        True => [V_CMP_T_F16, V_CMP_T_F32, V_CMP_T_F64],
    }
}

impl Builder {
    /// A constant of the same kind as `like`, which is a `float` or a `double`.
    pub(super) fn real(&mut self, like: Real, value: f64) -> Real {
        debug_assert!(matches!(like.kind, Float | Double));
        match like.kind {
            Double => Real::new(Double, &self.constant64(value.to_bits())),
            _ => self.float_bits((value as f32).to_bits()),
        }
    }

    pub(super) fn float_bits(&mut self, bits: u32) -> Real {
        Real::new(Float, &[self.constant(bits)])
    }

    /// The kind in which the chip computes with `kind`.
    pub(super) fn working_kind(&self, kind: FloatKind) -> FloatKind {
        if kind == BFloat || (kind == Half && self.is_before(Generation::Gfx8)) { Float } else { kind }
    }

    fn operand_words(&mut self, args: &[Real], kind: FloatKind) -> Words {
        let mut words = Words::new();
        args.iter()
            .for_each(|&arg| self.convert(arg, kind).words().iter().for_each(|&word| words.push(word)));
        words
    }

    /// Applies an operation whose operands and result are of one kind.
    pub(super) fn fp(&mut self, ops: ByKind, args: &[Real]) -> Real {
        let kind = args[0].kind;
        if kind == Double
            && !self.has(ops[2])
            && let Some(whole) = self.round_double(ops, args[0])
        {
            return whole;
        }
        // Rounding a fused result to `float` first could make a tie of it.
        let working = match self.working_kind(kind) {
            Float if kind == Half && ops == FMA => Double,
            working => working,
        };
        let words = self.operand_words(args, working);
        let result = self.valu_words(pick(ops, working), &words, words_for(working.bits()));
        self.convert(Real::new(working, &result), kind)
    }

    /// Applies an operation to `x` and a constant.
    pub(super) fn fp_const(&mut self, ops: ByKind, x: Real, value: f64) -> Real {
        let constant = self.real(x, value);
        self.fp(ops, &[x, constant])
    }

    pub(super) fn fsub(&mut self, a: Real, b: Real) -> Real {
        if a.kind == Double {
            let negated = self.fneg(b);
            return self.fp(ADD, &[a, negated]);
        }
        self.fp([op::V_SUB_F16, op::V_SUB_F32, op::V_SUB_F32], &[a, b])
    }

    /// `c - a * b`, rounded once.
    pub(super) fn fnma(&mut self, a: Real, b: Real, c: Real) -> Real {
        let negated = self.fneg(a);
        self.fp(FMA, &[negated, b, c])
    }

    pub(super) fn fneg(&mut self, x: Real) -> Real {
        x.with_top(self.int_const(IntOp::Xor, x.top(), x.sign_bit()))
    }

    pub(super) fn fabs(&mut self, x: Real) -> Real {
        x.with_top(self.int_const(IntOp::And, x.top(), x.sign_bit() - 1))
    }

    pub(super) fn copy_sign(&mut self, magnitude: Real, sign: Real) -> Real {
        let (rest, sign) = (self.fabs(magnitude), self.int_const(IntOp::And, sign.top(), sign.sign_bit()));
        magnitude.with_top(self.or(rest.top(), sign))
    }

    pub(super) fn select_real(&mut self, condition: Value, if_true: Real, if_false: Real) -> Real {
        Real::new(if_true.kind, &self.select_each(condition, if_true.words(), if_false.words()))
    }

    pub(super) fn fcmp(&mut self, predicate: FloatPredicate, a: Real, b: Real) -> Value {
        if let FloatPredicate::True | FloatPredicate::False = predicate {
            return self.truth(predicate == FloatPredicate::True);
        }
        let kind = self.working_kind(a.kind);
        let words = self.operand_words(&[a, b], kind);
        self.valu_test(pick(compare_instructions(predicate), kind), &words)
    }

    pub(super) fn fcmp_const(&mut self, predicate: FloatPredicate, x: Real, value: f64) -> Value {
        let constant = self.real(x, value);
        self.fcmp(predicate, x, constant)
    }

    pub(super) fn is_class(&mut self, x: Real, classes: u32) -> Value {
        let classes = self.constant(classes);
        self.is_any_class(x, classes)
    }

    pub(super) fn is_any_class(&mut self, x: Real, classes: Value) -> Value {
        let kind = self.working_kind(x.kind);
        let x =
            if (x.kind, kind) == (Half, Float) { self.float_of_same_class(x) } else { self.convert(x, kind) };
        self.valu_test(pick(CLASS, kind), &[x.words(), &[classes]].concat())
    }

    /// Computes a 16-bit function as a `float`.
    pub(super) fn widened(&mut self, x: Real, function: impl FnOnce(&mut Self, Real) -> Real) -> Real {
        let wide = self.at_least_float(x);
        let result = function(self, wide);
        self.convert(result, x.kind)
    }

    pub(super) fn at_least_float(&mut self, x: Real) -> Real {
        if x.kind == Double { x } else { self.convert(x, Float) }
    }

    /// `x * 2^exponent`
    pub(super) fn scale(&mut self, x: Real, exponent: Value) -> Real {
        self.widened(x, |this, x| {
            let op = if x.kind == Double { op::V_LDEXP_F64 } else { op::V_LDEXP_F32 };
            Real::new(x.kind, &this.valu_words(op, &[x.words(), &[exponent]].concat(), x.words().len()))
        })
    }

    pub(super) fn scale_const(&mut self, x: Real, exponent: i32) -> Real {
        if exponent == 0 {
            return x;
        }
        let exponent = self.constant(exponent as u32);
        self.scale(x, exponent)
    }

    /// The exponent that goes with a mantissa in [0.5, 1).
    pub(super) fn exponent(&mut self, x: Real) -> Value {
        let x = self.at_least_float(x);
        self.valu(if x.kind == Double { op::V_FREXP_EXP_I32_F64 } else { op::V_FREXP_EXP_I32_F32 }, x.words())
    }

    /// Quiets a signalling NaN, which `min` and `max` would not skip.
    pub(super) fn quiet(&mut self, x: Real) -> Real {
        let is_arithmetic = |op: &Op| [ADD, MUL, FMA, MIN, MAX].iter().any(|ops| pick(*ops, x.kind) == *op);
        let producer =
            self.function.producer(x.top()).filter(|inst| inst.results().eq(x.words().iter().copied()));
        let is_computed =
            producer.is_some_and(|inst| matches!(&inst.op, lir::Op::Valu(op) if is_arithmetic(op)));
        let is_number = x.kind == Float
            && self
                .as_const(x.top())
                .is_some_and(|bits| !f32::from_bits(bits).is_subnormal() && !f32::from_bits(bits).is_nan());
        match x.kind {
            _ if (is_computed && x.kind != BFloat) || is_number => x,
            // The older `max` does not flush a subnormal.
            Float if self.is_before(Generation::Gfx9) => self.fp_const(MUL, x, 1.0),
            _ => self.fp(MAX, &[x, x]),
        }
    }

    pub(super) fn convert(&mut self, x: Real, to: FloatKind) -> Real {
        let words: Words = match (x.kind, to) {
            (from, to) if from == to => return x,
            (Half, Float) => smallvec![self.valu(op::V_CVT_F32_F16, x.words())],
            (BFloat, Float) => smallvec![self.int_const(IntOp::Shl, x.top(), 16)],
            (Double, Float) => smallvec![self.valu(op::V_CVT_F32_F64, x.words())],
            (Float, Half) => smallvec![self.valu(op::V_CVT_F16_F32, x.words())],
            (Float, BFloat) => smallvec![self.round_to_bfloat(x)],
            (Float, _) => self.valu_words(op::V_CVT_F64_F32, x.words(), 2),
            _ => {
                let float = if x.kind == Double { self.round_to_odd(x) } else { self.convert(x, Float) };
                return self.convert(float, to);
            }
        };
        Real::new(to, &words)
    }

    fn round_to_bfloat(&mut self, x: Real) -> Value {
        const QUIET_BIT: u32 = 1 << 22;
        let kept = self.int_const(IntOp::LShr, x.top(), 16);
        let is_odd = self.int_const(IntOp::And, kept, 1);
        let biased = self.add(x.top(), is_odd);
        let rounded = self.int_const(IntOp::Add, biased, 0x7fff);
        let (is_nan, quiet) =
            (self.fcmp(FloatPredicate::Uno, x, x), self.int_const(IntOp::Or, x.top(), QUIET_BIT));
        let bits = self.select(is_nan, quiet, rounded);
        self.int_const(IntOp::LShr, bits, 16)
    }

    /// A `double` as a `float` whose last bit is set if it is inexact, so that rounding again does no harm.
    fn round_to_odd(&mut self, x: Real) -> Real {
        let nearest = self.convert(x, Float);
        let back = self.convert(nearest, Double);
        let (magnitude, rounded) = (self.fabs(x), self.fabs(back));
        let went_up = self.fcmp(FloatPredicate::Ogt, rounded, magnitude);
        let step = self.select_const(went_up, u32::MAX, 0);
        let towards_zero = self.add(nearest.top(), step);
        let is_inexact = self.fcmp(FloatPredicate::One, back, x);
        let sticky = self.select_const(is_inexact, 1, 0);
        nearest.with_top(self.or(towards_zero, sticky))
    }

    pub(super) fn int_to_real(&mut self, words: &[Value], bits: u32, is_signed: bool, to: FloatKind) -> Real {
        let words = self.clean(words, bits, is_signed);
        let kind = if to == Double { Double } else { Float };
        let word_to_real = |this: &mut Self, word: Value, is_signed: bool| {
            let ops = [[op::V_CVT_F32_U32, op::V_CVT_F32_I32], [op::V_CVT_F64_U32, op::V_CVT_F64_I32]];
            let op = ops[usize::from(kind == Double)][usize::from(is_signed)];
            Real::new(kind, &this.valu_words(op, &[word], words_for(kind.bits())))
        };
        let result = match words[..] {
            [word] => word_to_real(self, word, is_signed),
            [low, high] if kind == Double => {
                let (low, high) = (word_to_real(self, low, false), word_to_real(self, high, is_signed));
                let high = self.scale_const(high, 32);
                self.fp(ADD, &[high, low])
            }
            _ => {
                let magnitude = if is_signed { self.abs_words(&words) } else { words.clone() };
                let (leading, exponent) = self.normalise(&magnitude, words_for(kind.bits()));
                let unscaled = self.int_to_real(&leading, kind.bits(), false, kind);
                let positive = self.scale(unscaled, exponent);
                if is_signed {
                    self.copy_sign(positive, positive.with_top(words[words.len() - 1]))
                } else {
                    positive
                }
            }
        };
        self.convert(result, to)
    }

    /// The leading `count` words of an integer, with a sticky last bit, and the power of two they stand at.
    fn normalise(&mut self, words: &[Value], count: usize) -> (Words, Value) {
        let dropped = words.len() - count;
        let zeros = self.count_zeros(IntOp::LeadingZeros, &words[count..], 32 * dropped as u32);
        let shifted = self.shift_words(IntOp::Shl, words, zeros);
        let rest = shifted[1..dropped].iter().fold(shifted[0], |all, &word| self.or(all, word));
        let sticky = self.int_const(IntOp::UMin, rest, 1);
        let mut leading = Words::from_slice(&shifted[dropped..]);
        leading[0] = self.or(leading[0], sticky);
        let most = self.constant(32 * dropped as u32);
        (leading, self.sub(most, zeros))
    }

    /// Rounds towards zero. The result has the words for `bits`, and is anything if it does not fit.
    pub(super) fn real_to_int(&mut self, x: Real, bits: u32, is_signed: bool) -> Words {
        let x = self.at_least_float(x);
        let ops = [[op::V_CVT_U32_F32, op::V_CVT_I32_F32], [op::V_CVT_U32_F64, op::V_CVT_I32_F64]];
        let ops = ops[usize::from(x.kind == Double)];
        if bits <= 32 {
            return smallvec![self.valu(ops[usize::from(is_signed)], x.words())];
        }
        // Each word is peeled off the magnitude exactly, from the top.
        let mut rest = if is_signed { self.fabs(x) } else { x };
        let mut words = Words::new();
        for index in (1..words_for(bits) as i32).rev() {
            let scaled = self.scale_const(rest, -32 * index);
            let whole = self.fp(TRUNC, &[scaled]);
            words.push(self.valu(ops[0], whole.words()));
            let taken = self.scale_const(whole, 32 * index);
            rest = self.fsub(rest, taken);
        }
        words.push(self.valu(ops[0], rest.words()));
        words.reverse();
        let sign = if is_signed { self.sign_word(x.words()) } else { self.constant(0) };
        self.apply_sign(&words, sign)
    }

    /// Rounds towards zero and saturates. A NaN gives zero.
    pub(super) fn real_to_int_saturating(&mut self, x: Real, bits: u32, is_signed: bool) -> Words {
        let (x, count) = (self.at_least_float(x), words_for(bits));
        let converted = self.real_to_int(x, bits, is_signed);
        // Only the conversions of GCN saturate.
        if bits == 32 && self.evergreen.is_none() {
            return converted;
        }
        let magnitude_bits = bits - u32::from(is_signed);
        let bound = 2f64.powi(magnitude_bits as i32);
        let (greatest, zero) = (self.low_ones(magnitude_bits, count), self.constant_words(0, count));
        let least: Words =
            if is_signed { greatest.iter().map(|&word| self.not(word)).collect() } else { zero.clone() };
        let cases = [
            (self.fcmp_const(FloatPredicate::Oge, x, bound), greatest),
            (self.fcmp_const(FloatPredicate::Ole, x, if is_signed { -bound } else { 0.0 }), least),
            (self.fcmp(FloatPredicate::Uno, x, x), zero),
        ];
        cases
            .into_iter()
            .fold(converted, |result, (applies, value)| self.select_each(applies, &value, &result))
    }

    /// Whether the bits of two values are the same.
    pub(super) fn is_identical(&mut self, a: &[Value], b: &[Value]) -> Value {
        self.compare_words(Predicate::Eq, a, b)
    }
}
