//! Division, roots, exponentials and the like, built from the hardware's approximations.
//!
//! Division and square root are correctly rounded unless the instruction allows less. The others are
//! within the error that OpenCL allows. `float` approximations take no subnormals, so those are scaled.

use std::f64::consts;

use bcforge_ir::FloatKind::{BFloat, Double, Float, Half};
use bcforge_ir::FloatPredicate as Is;
use bcforge_isa::{Generation, imm, op};

use super::environment::HW_REG_MODE;
use super::float::{ADD, ByKind, FMA, MANTISSA, MAX, MIN, MUL, RECIPROCAL, ROUND_EVEN, Real, TRUNC, class};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Op, Predicate, Slot, Template, Value, Words};

const SQRT: ByKind = [op::V_SQRT_F16, op::V_SQRT_F32, op::V_SQRT_F64];
const RSQ: ByKind = [op::V_RSQ_F16, op::V_RSQ_F32, op::V_RSQ_F64];
/// These four have no `double` form.
pub(super) const EXP2: ByKind = [op::V_EXP_F16, op::V_EXP_F32, op::V_EXP_F32];
pub(super) const LOG2: ByKind = [op::V_LOG_F16, op::V_LOG_F32, op::V_LOG_F32];
pub(super) const SIN: ByKind = [op::V_SIN_F16, op::V_SIN_F32, op::V_SIN_F32];
pub(super) const COS: ByKind = [op::V_COS_F16, op::V_COS_F32, op::V_COS_F32];

const LEAST_NORMAL: f64 = f32::MIN_POSITIVE as f64;

/// How exact an operation must be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accuracy {
    /// The error that `!fpmath` allows, in units in the last place.
    pub ulps: f32,
    /// The `afn` flag.
    pub is_approximate: bool,
    /// The function runs with `float` subnormals flushed to zero.
    pub flushes: bool,
}

impl Builder {
    pub(super) fn fdiv(&mut self, a: Real, b: Real, accuracy: Accuracy) -> Real {
        match a.kind {
            Half if self.working_kind(Half) == Half => self.divide_halves(a, b),
            Half | BFloat => {
                let b = self.convert(b, Float);
                self.widened(a, |this, a| this.fdiv(a, b, accuracy))
            }
            Float if self.evergreen.is_some() => self.evergreen_divide(a, b, accuracy),
            Float if accuracy.is_approximate => {
                let reciprocal = self.fp(RECIPROCAL, &[b]);
                self.fp(MUL, &[a, reciprocal])
            }
            Float if accuracy.ulps >= 2.5 => {
                let (top, bottom) = (self.fp(MANTISSA, &[a]), self.fp(MANTISSA, &[b]));
                let reciprocal = self.fp(RECIPROCAL, &[bottom]);
                let quotient = self.fp(MUL, &[top, reciprocal]);
                let (up, down) = (self.exponent(a), self.exponent(b));
                let exponent = self.sub(up, down);
                self.scale(quotient, exponent)
            }
            _ => self.divide_exactly(a, b, accuracy.flushes && a.kind == Float),
        }
    }

    fn fix_up_quotient(&mut self, quotient: Real, a: Real, b: Real) -> Real {
        self.fp([op::V_DIV_FIXUP_F16, op::V_DIV_FIXUP_F32, op::V_DIV_FIXUP_F64], &[quotient, b, a])
    }

    /// One refinement as a `float` is closer than any quotient of halves is to a tie.
    fn divide_halves(&mut self, a: Real, b: Real) -> Real {
        let (top, bottom) = (self.convert(a, Float), self.convert(b, Float));
        let reciprocal = self.fp(RECIPROCAL, &[bottom]);
        let rough = self.fp(MUL, &[top, reciprocal]);
        let residual = self.fnma(bottom, rough, top);
        let refined = self.fp(FMA, &[residual, reciprocal, rough]);
        let quotient = self.convert(refined, Half);
        self.fix_up_quotient(quotient, a, b)
    }

    /// Scales `chosen`, which is `a` or `b`, so that no step of `a / b` leaves the range.
    pub(super) fn scale_for_division(&mut self, chosen: Real, a: Real, b: Real) -> (Real, Value) {
        let op = if a.kind == Double { op::V_DIV_SCALE_F64 } else { op::V_DIV_SCALE_F32 };
        let kinds = &[false, false, true][2 - a.words().len()..];
        let results = self.pure(Op::Valu(op), &[chosen.words(), b.words(), a.words()].concat(), kinds);
        (Real::new(a.kind, &results[..kinds.len() - 1]), results[kinds.len() - 1])
    }

    fn divide_exactly(&mut self, a: Real, b: Real, flushes: bool) -> Real {
        let (bottom, (top, mut is_scaled)) =
            (self.scale_for_division(b, a, b).0, self.scale_for_division(a, a, b));
        if a.kind == Double && self.is_before(Generation::Gfx7) {
            is_scaled = self.was_scaled_apart([a, b], [top, bottom]);
        }
        let (mut reciprocal, one) = (self.fp(RECIPROCAL, &[bottom]), self.real(a, 1.0));
        self.keep_subnormals(flushes, true);
        for _ in 0..a.words().len() {
            let error = self.fnma(bottom, reciprocal, one);
            reciprocal = self.fp(FMA, &[error, reciprocal, reciprocal]);
        }
        let mut quotient = self.fp(MUL, &[top, reciprocal]);
        if a.kind == Float {
            let residual = self.fnma(bottom, quotient, top);
            quotient = self.fp(FMA, &[residual, reciprocal, quotient]);
        }
        let residual = self.fnma(bottom, quotient, top);
        self.keep_subnormals(flushes, false);
        let op = if a.kind == Double { op::V_DIV_FMAS_F64 } else { op::V_DIV_FMAS_F32 };
        let args = [residual.words(), reciprocal.words(), quotient.words(), &[is_scaled]].concat();
        let quotient = Real::new(a.kind, &self.valu_words(op, &args, a.words().len()));
        self.fix_up_quotient(quotient, a, b)
    }

    /// Switches `float` subnormals on or off, if the function normally `flushes` them.
    fn keep_subnormals(&mut self, flushes: bool, keep: bool) {
        if flushes {
            let srcs = [Slot::Imm(imm::hwreg(HW_REG_MODE, 4, 2).into()), Slot::Imm(if keep { 3 } else { 0 })];
            self.machine(Template::new(op::S_SETREG_IMM32_B32, &[], &srcs), &[]);
            self.forget_available();
        }
    }

    /// Subtracts the largest multiple of `b` by a power of two, which is exact, until less than `b` is left.
    pub(super) fn frem(&mut self, a: Real, b: Real) -> Real {
        let b = self.at_least_float(b);
        self.widened(a, |this, a| {
            let (size, step, nan) = (this.fabs(a), this.fabs(b), this.real(a, f64::NAN));
            let (is_finite, has_step) =
                (this.is_class(a, class::FINITE), this.fcmp_const(Is::Ogt, step, 0.0));
            let is_valid = this.and(is_finite, has_step);
            let (start, step_exponent) = (this.select_real(is_valid, size, nan), this.exponent(step));
            let end = this.repeat(start.words(), |this, state| {
                let rest = Real::new(a.kind, state);
                let exponent = this.exponent(rest);
                let distance = this.sub(exponent, step_exponent);
                let aligned = this.scale(step, distance);
                let (half, is_too_large) =
                    (this.fp_const(MUL, aligned, 0.5), this.fcmp(Is::Ogt, aligned, rest));
                let multiple = this.select_real(is_too_large, half, aligned);
                let (less, goes_on) = (this.fsub(rest, multiple), this.fcmp(Is::Oge, rest, step));
                (this.select_real(goes_on, less, rest).into(), goes_on)
            });
            this.copy_sign(Real::new(a.kind, &end), a)
        })
    }

    /// Scales `x` by `2^exponent` if it is below `bound`, and says whether it did.
    fn scale_if_below(&mut self, x: Real, bound: f64, exponent: i32) -> (Real, Value) {
        let is_small = self.fcmp_const(Is::Olt, x, bound);
        (self.scale_if(is_small, x, exponent), is_small)
    }

    fn scale_if(&mut self, condition: Value, x: Real, exponent: i32) -> Real {
        let exponent = self.select_const(condition, exponent as u32, 0);
        self.scale(x, exponent)
    }

    pub(super) fn sqrt(&mut self, x: Real, accuracy: Accuracy) -> Real {
        match x.kind {
            Half => return self.fp(SQRT, &[x]),
            BFloat => return self.widened(x, |this, x| this.sqrt(x, accuracy)),
            Float if self.evergreen.is_some() => return self.evergreen_sqrt(x, accuracy),
            Float if accuracy.is_approximate || (accuracy.ulps >= 1.0 && accuracy.flushes) => {
                return self.fp(SQRT, &[x]);
            }
            Float if accuracy.ulps >= 1.0 => {
                let (scaled, is_small) = self.scale_if_below(x, LEAST_NORMAL, 32);
                let root = self.fp(SQRT, &[scaled]);
                return self.scale_if(is_small, root, -16);
            }
            _ => {}
        }
        // Goldschmidt's iteration, scaled so that no residual is subnormal.
        let (bound, exponent) = if x.kind == Double { (-767, 256) } else { (-96, 32) };
        let (scaled, is_small) = self.scale_if_below(x, 2f64.powi(bound), exponent);
        let (inverse, one_half) = (self.fp(RSQ, &[scaled]), self.real(x, 0.5));
        let (mut root, half_inverse) = (self.fp(MUL, &[scaled, inverse]), self.fp(MUL, &[inverse, one_half]));
        let error = self.fnma(half_inverse, root, one_half);
        root = self.fp(FMA, &[root, error, root]);
        let half_inverse = self.fp(FMA, &[half_inverse, error, half_inverse]);
        for _ in 0..x.words().len() {
            let residual = self.fnma(root, root, scaled);
            root = self.fp(FMA, &[residual, half_inverse, root]);
        }
        let (root, is_own_root) = (
            self.scale_if(is_small, root, -exponent / 2),
            self.is_class(scaled, class::ZERO_OR_PLUS_INFINITY),
        );
        self.select_real(is_own_root, scaled, root)
    }

    pub(super) fn exp2(&mut self, x: Real, accuracy: Accuracy) -> Real {
        if x.kind == Half || (x.kind == Float && accuracy.flushes) {
            return self.fp(EXP2, &[x]);
        }
        self.widened(x, |this, x| {
            let is_small = this.fcmp_const(Is::Olt, x, LEAST_NORMAL.log2());
            let lift = Real::new(Float, &[this.select_const(is_small, 64f32.to_bits(), 0)]);
            let lifted = this.fp(ADD, &[x, lift]);
            let power = this.fp(EXP2, &[lifted]);
            this.scale_if(is_small, power, -64)
        })
    }

    /// `x * factor` as a rounded product and what it lacks.
    fn split_product(&mut self, x: Real, factor: f64) -> (Real, Real) {
        // The head is rounded towards zero, so that the tail has its sign.
        let nearest = factor as f32;
        let head = if f64::from(nearest) > factor { nearest.next_down() } else { nearest };
        let (head, tail) = (self.real(x, head.into()), self.real(x, factor - f64::from(head)));
        let product = self.fp(MUL, &[x, head]);
        let negated = self.fneg(product);
        let error = self.fp(FMA, &[x, head, negated]);
        (product, self.fp(FMA, &[x, tail, error]))
    }

    /// `base^x`, for the `base` whose logarithm to base 2 is `log2_base`.
    pub(super) fn exp(&mut self, x: Real, log2_base: f64, accuracy: Accuracy) -> Real {
        if x.kind == Half || accuracy.is_approximate {
            return self.widened(x, |this, wide| {
                let exponent = this.fp_const(MUL, wide, log2_base);
                this.exp2(exponent, Accuracy { flushes: accuracy.flushes || x.kind == Half, ..accuracy })
            });
        }
        self.widened(x, |this, x| {
            let (product, error) = this.split_product(x, log2_base);
            let whole = this.fp(ROUND_EVEN, &[product]);
            let fraction = this.fsub(product, whole);
            let fraction = this.fp(ADD, &[fraction, error]);
            let (power, exponent) = (this.fp(EXP2, &[fraction]), this.real_to_int(whole, 32, true)[0]);
            let result = this.scale(power, exponent);
            let limits = [(Is::Olt, -149.0, 0.0), (Is::Ogt, 128.0, f64::INFINITY)];
            limits.into_iter().fold(result, |result, (is_beyond, exponent, value)| {
                let (applies, value) =
                    (this.fcmp_const(is_beyond, x, exponent / log2_base), this.real(x, value));
                this.select_real(applies, value, result)
            })
        })
    }

    /// `log2(x) * factor`
    pub(super) fn log(&mut self, x: Real, factor: f64, accuracy: Accuracy) -> Real {
        if x.kind == Half && factor == 1.0 {
            return self.fp(LOG2, &[x]);
        }
        let has_subnormals = x.kind != Half && !accuracy.flushes;
        let is_rough = x.kind == Half || accuracy.is_approximate;
        self.widened(x, |this, x| {
            let (scaled, is_small) = if has_subnormals {
                this.scale_if_below(x, LEAST_NORMAL, 32)
            } else {
                (x, this.truth(false))
            };
            let log2 = this.fp(LOG2, &[scaled]);
            let result = if factor == 1.0 {
                log2
            } else if is_rough {
                this.fp_const(MUL, log2, factor)
            } else {
                let (product, error) = this.split_product(log2, factor);
                let (sum, is_finite) = (this.fp(ADD, &[product, error]), this.is_class(log2, class::FINITE));
                this.select_real(is_finite, sum, log2)
            };
            let excess = this.select_const(is_small, ((32.0 * factor) as f32).to_bits(), 0);
            if has_subnormals { this.fsub(result, Real::new(Float, &[excess])) } else { result }
        })
    }

    /// `exp2(y * log2(x))` as the hardware computes it, which is all that LLVM promises on these chips.
    pub(super) fn pow(&mut self, x: Real, y: Real) -> Real {
        let y = self.at_least_float(y);
        self.widened(x, |this, x| {
            let log2 = this.fp(LOG2, &[x]);
            let exponent = this.fp([op::V_MUL_DX9_ZERO_F32; 3], &[y, log2]);
            this.fp(EXP2, &[exponent])
        })
    }

    /// `x^n` by repeated squaring.
    pub(super) fn powi(&mut self, x: Real, n: Value, accuracy: Accuracy) -> Real {
        self.widened(x, |this, x| {
            let (one, width) = (this.real(x, 1.0), x.words().len());
            let count = this.unary(IntOp::Abs, n);
            let end = this.repeat(&[one.words(), x.words(), &[count]].concat(), |this, state| {
                let (product, square) =
                    (Real::new(x.kind, &state[..width]), Real::new(x.kind, &state[width..2 * width]));
                let (is_odd, more) =
                    (this.truncate(&state[2 * width..], 1)[0], this.fp(MUL, &[product, square]));
                let mut next: Words = this.select_real(is_odd, more, product).into();
                next.extend_from_slice(this.fp(MUL, &[square, square]).words());
                next.push(this.int_const(IntOp::LShr, state[2 * width], 1));
                let goes_on = this.compare_const(Predicate::Ne, next[2 * width], 0);
                (next, goes_on)
            });
            let power = Real::new(x.kind, &end[..width]);
            let (inverse, is_negative) =
                (this.fdiv(one, power, accuracy), this.compare_const(Predicate::Slt, n, 0));
            this.select_real(is_negative, inverse, power)
        })
    }

    /// The hardware's sine and cosine take their angle in turns, and before gfx9 only a small one.
    pub(super) fn trigonometric(&mut self, ops: ByKind, x: Real) -> Real {
        self.widened(x, |this, x| {
            let mut turns = this.fp_const(MUL, x, 1.0 / consts::TAU);
            if this.is_before(Generation::Gfx9) {
                turns = this.fp([op::V_FRACT_F32; 3], &[turns]);
            }
            this.fp(ops, &[turns])
        })
    }

    /// To the nearest integer, with halves going away from zero.
    pub(super) fn round(&mut self, x: Real) -> Real {
        self.widened(x, |this, x| {
            let whole = this.fp(TRUNC, &[x]);
            let fraction = this.fsub(x, whole);
            let fraction = this.fabs(fraction);
            let (goes_up, one, zero) =
                (this.fcmp_const(Is::Oge, fraction, 0.5), this.real(x, 1.0), this.real(x, 0.0));
            let step = this.select_real(goes_up, one, zero);
            let step = this.copy_sign(step, x);
            this.fp(ADD, &[whole, step])
        })
    }

    /// The lesser or greater, of which a NaN is skipped.
    pub(super) fn min_max_number(&mut self, is_max: bool, a: Real, b: Real, may_be_nan: bool) -> Real {
        let args = if may_be_nan { [self.quiet(a), self.quiet(b)] } else { [a, b] };
        self.fp(if is_max { MAX } else { MIN }, &args)
    }

    /// The lesser or greater, or a NaN if either is one.
    pub(super) fn min_max_strict(&mut self, is_max: bool, a: Real, b: Real) -> Real {
        let nan = match a.kind {
            Half => Real::new(Half, &[self.constant(0x7e00)]),
            BFloat => Real::new(BFloat, &[self.constant(0x7fc0)]),
            _ => self.real(a, f64::NAN),
        };
        let (result, has_nan) = (self.min_max_number(is_max, a, b, false), self.fcmp(Is::Uno, a, b));
        self.select_real(has_nan, nan, result)
    }
}
