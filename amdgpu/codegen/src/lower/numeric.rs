//! The generic intrinsics that compute with integers and floating-point numbers.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use bcforge_ir::{self as ir, BinaryOp, CastOp, Flags, FloatKind, FloatPredicate, MdOperand};
use bcforge_isa::op;
use smallvec::smallvec;

use super::Lowerer;
use super::float::{self, ByKind, Real};
use super::intrinsic::{Lowering, Site};
use super::math::{COS, SIN};
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value, Words};

fn min_max_op(name: &str) -> Option<IntOp> {
    let ops = [("smin", IntOp::SMin), ("smax", IntOp::SMax), ("umin", IntOp::UMin), ("umax", IntOp::UMax)];
    ops.into_iter().find(|row| row.0 == name).map(|row| row.1)
}

/// Reads `sadd`, `umul` and the like.
fn signed_operation(name: &str) -> Option<(IntOp, bool)> {
    let (sign, operation) = name.split_at_checked(1)?;
    let ops = [("add", IntOp::Add), ("sub", IntOp::Sub), ("mul", IntOp::Mul), ("shl", IntOp::Shl)];
    ops.into_iter().find(|row| row.0 == operation).map(|row| (row.1, sign == "s"))
}

impl Builder {
    fn swap_bytes(&mut self, word: Value) -> Value {
        if let Some(bits) = self.as_const(word) {
            return self.constant(bits.swap_bytes());
        }
        if !self.has(op::V_PERM_B32) {
            return self.swap_bytes_by_rotating(word);
        }
        let (zero, selector) = (self.constant(0), self.constant(0x0001_0203));
        self.valu(op::V_PERM_B32, &[zero, word, selector])
    }

    fn saturating_shift(&mut self, is_signed: bool, a: &[Value], amount: &[Value], bits: u32) -> Words {
        let shifted = self.int_binary(BinaryOp::Shl, a, amount, bits);
        let back =
            self.int_binary(if is_signed { BinaryOp::AShr } else { BinaryOp::LShr }, &shifted, amount, bits);
        let (lost_bits, limit) = (self.icmp(Predicate::Ne, &back, a, bits), self.extreme(is_signed, a, bits));
        let shifted = self.clean(&shifted, bits, false);
        self.select_each(lost_bits, &limit, &shifted)
    }

    /// An operation on integers of width `bits` that gives one of that width, perhaps with spare words missing.
    fn integer_function(&mut self, name: &str, x: &[&[Value]], bits: u32) -> Option<Words> {
        Some(match name {
            "abs" => self.int_abs(x[0], bits),
            "ctpop" | "ctlz" | "cttz" => {
                let words = self.clean(x[0], bits, false);
                smallvec![match name {
                    "ctpop" => self.count_ones(&words),
                    // Zero gives poison, so the hardware's answer for it may stand.
                    _ if bits <= 32
                        && self.as_const(x[1][0]) == Some(u32::MAX)
                        && self.as_const(words[0]).is_none() =>
                        match name {
                            "ctlz" => {
                                let raised = self.int_const(IntOp::Shl, words[0], 32 - bits);
                                self.unary(IntOp::LeadingZeros, raised)
                            }
                            _ => self.unary(IntOp::TrailingZeros, words[0]),
                        },
                    _ if bits == 64 && self.as_const(x[1][0]) == Some(u32::MAX) =>
                        self.count_zeros_of_pair(name == "ctlz", &words),
                    "ctlz" => self.count_zeros(IntOp::LeadingZeros, &words, bits),
                    _ => self.count_zeros(IntOp::TrailingZeros, &words, bits),
                }]
            }
            "bswap" => self.reverse(x[0], bits, Self::swap_bytes),
            "bitreverse" if bits == 1 => Words::from_slice(x[0]),
            "bitreverse" => self.reverse(x[0], bits, |this, word| this.unary(IntOp::Reverse, word)),
            "fshl" | "fshr" if bits == 1 => Words::from_slice(x[usize::from(name == "fshr")]),
            "fshr" if bits == 32 => smallvec![self.valu(op::V_ALIGNBIT_B32, &[x[0][0], x[1][0], x[2][0]])],
            "fshl" | "fshr" => {
                let width = self.constant_words(bits.into(), x[2].len());
                let amount = self.divide(false, x[2], &width, bits)[1][0];
                self.funnel_shift(name == "fshl", x[0], x[1], amount, bits)
            }
            _ if let Some(op) = min_max_op(name) => self.int_min_max(op, x[0], x[1], bits),
            _ => match signed_operation(name.strip_suffix(".sat")?)? {
                (IntOp::Shl, is_signed) => self.saturating_shift(is_signed, x[0], x[1], bits),
                (op, is_signed) => self.saturating(op, is_signed, x[0], x[1], bits),
            },
        })
    }

    fn float_min_max(&mut self, name: &str, a: Real, b: Real, flags: Flags) -> Real {
        let (is_max, may_be_nan) = (name.contains("max"), !flags.contains(Flags::NNAN));
        match name.ends_with("imum") && may_be_nan {
            true => self.min_max_strict(is_max, a, b),
            false => self.min_max_number(is_max, a, b, may_be_nan),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn integer_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        const FUNCTIONS: [&str; 8] = ["abs", "ctpop", "ctlz", "cttz", "bswap", "bitreverse", "fshl", "fshr"];
        if let Some((op, is_signed)) = name.strip_suffix(".with.overflow").and_then(signed_operation) {
            let mut overflows = Words::new();
            let mut results = self.map_elements(site.args, |b, x| {
                let (result, overflow) = b.checked(op, is_signed, x[0].words, x[1].words, x[0].scalar.bits);
                overflows.push(overflow);
                b.truncate(&result, x[0].scalar.bits)
            })?;
            results.extend(overflows);
            return Ok(Some(results));
        }
        if let "scmp" | "ucmp" = name {
            let bits = self.shape(site.ty)?.scalar.bits;
            let predicates = if name == "scmp" {
                [Predicate::Slt, Predicate::Sgt]
            } else {
                [Predicate::Ult, Predicate::Ugt]
            };
            let compare = |b: &mut Builder, x: &[super::instruction::Element<'_>]| {
                let [less, greater] =
                    predicates.map(|predicate| b.icmp(predicate, x[0].words, x[1].words, x[0].scalar.bits));
                let (otherwise, minus_one) = (b.select_const(greater, 1, 0), b.constant(u32::MAX));
                let order = b.select(less, minus_one, otherwise);
                b.resize(&[order], 32, bits, true)
            };
            return self.map_elements(site.args, compare).map(Some);
        }
        let is_saturating = name.strip_suffix(".sat").and_then(signed_operation).is_some();
        if !(FUNCTIONS.contains(&name) || is_saturating || min_max_op(name).is_some()) {
            return Ok(None);
        }
        if let Some(words) = self.packed_intrinsic(name, site.args)? {
            return Ok(Some(words));
        }
        let scalar = self.shape(site.ty)?.scalar;
        let words = self.map_elements(site.args, |b, x| {
            let operands: smallvec::SmallVec<[&[Value]; 3]> = x.iter().map(|element| element.words).collect();
            let mut words = b.integer_function(name, &operands, scalar.bits).unwrap_or_default();
            words.resize(scalar.words(), b.constant(0));
            b.truncate(&words, scalar.bits)
        });
        words.map(Some)
    }

    pub(super) fn float_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let (args, accuracy, flags) = (site.args, self.accuracy(Some(site.inst)), self.body[site.inst].flags);
        let direct = |this: &mut Self, ops: ByKind| this.map_reals(args, |b, x| b.fp(ops, x).into());
        let words = match name {
            "fabs" => self.map_reals(args, |b, x| b.fabs(x[0]).into()),
            "copysign" => self.map_reals(args, |b, x| b.copy_sign(x[0], x[1]).into()),
            "floor" => direct(self, float::FLOOR),
            "ceil" => direct(self, float::CEIL),
            "trunc" => direct(self, float::TRUNC),
            "rint" | "nearbyint" | "roundeven" => direct(self, float::ROUND_EVEN),
            "fma" | "fmuladd" => self.real_operation(float::FMA, args),
            "round" => self.map_reals(args, |b, x| b.round(x[0]).into()),
            "canonicalize" => self.map_reals(args, |b, x| b.quiet(x[0]).into()),
            "sqrt" => self.map_reals(args, |b, x| b.sqrt(x[0], accuracy).into()),
            "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
                self.map_reals(args, |b, x| b.float_min_max(name, x[0], x[1], flags).into())
            }
            "is.fpclass" => {
                let classes = self.immediate(args[1])? as u32;
                self.map_reals(&args[..1], |b, x| smallvec![b.is_class(x[0], classes)])
            }
            "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "pow" | "sin" | "cos" => {
                self.transcendental(name, site)
            }
            "ldexp" | "powi" => self.with_exponent(name == "powi", site),
            "frexp" => self.frexp(site),
            _ => return self.conversion_intrinsic(name, site),
        };
        words.map(Some)
    }

    fn transcendental(&mut self, name: &str, site: Site<'_>) -> Result<Words> {
        if self.kind_of(site.ty)? == FloatKind::Double {
            return Err(Fault::unsupported(format!("llvm.{name} on double, which needs a math library,")));
        }
        let accuracy = self.accuracy(Some(site.inst));
        self.map_reals(site.args, |b, x| {
            Words::from(match name {
                "exp2" => b.exp2(x[0], accuracy),
                "exp" => b.exp(x[0], LOG2_E, accuracy),
                "exp10" => b.exp(x[0], LOG2_10, accuracy),
                "log2" => b.log(x[0], 1.0, accuracy),
                "log" => b.log(x[0], LN_2, accuracy),
                "log10" => b.log(x[0], LOG10_2, accuracy),
                "pow" => b.pow(x[0], x[1]),
                _ => b.trigonometric(if name == "sin" { SIN } else { COS }, x[0]),
            })
        })
    }

    fn with_exponent(&mut self, is_power: bool, site: Site<'_>) -> Result<Words> {
        let (kind, accuracy) = (self.kind_of(site.ty)?, self.accuracy(Some(site.inst)));
        self.map_elements(site.args, |b, x| {
            // An exponent beyond 32 bits acts as the nearest one within them.
            let exponent = b.clean(x[1].words, x[1].scalar.bits, true);
            let (narrow, limit) =
                (b.extend(&exponent[..1], 32, true, exponent.len()), b.sign_word(&exponent));
            let (fits, limit) =
                (b.is_identical(&narrow, &exponent), b.int_const(IntOp::Xor, limit, i32::MAX as u32));
            let (x, exponent) = (Real::new(kind, x[0].words), b.select(fits, exponent[0], limit));
            if is_power { b.powi(x, exponent, accuracy).into() } else { b.scale(x, exponent).into() }
        })
    }

    fn frexp(&mut self, site: Site<'_>) -> Result<Words> {
        let bits = self.leaves(site.ty)?[1].shape.scalar.bits;
        // gfx6 does not pass infinities and NaNs through.
        let is_flawed = self.subtarget.is_before(bcforge_isa::Generation::Gfx7);
        let is_served = |b: &mut Builder, x: Real| {
            if is_flawed { b.is_class(x, float::class::FINITE) } else { b.truth(true) }
        };
        let mut words = self.map_reals(site.args, |b, x| {
            let (is_served, mantissa) = (is_served(b, x[0]), b.fp(float::MANTISSA, x));
            b.select_real(is_served, mantissa, x[0]).into()
        })?;
        words.extend(self.map_reals(site.args, |b, x| {
            let (is_served, exponent, zero) = (is_served(b, x[0]), b.exponent(x[0]), b.constant(0));
            let exponent = b.select(is_served, exponent, zero);
            b.resize(&[exponent], 32, bits, true)
        })?);
        Ok(words)
    }

    fn conversion_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let words = match name {
            "lround" | "llround" | "lrint" | "llrint" | "fptosi.sat" | "fptoui.sat" => {
                let bits = self.shape(site.ty)?.scalar.bits;
                self.map_reals(site.args, |b, x| {
                    let words = if name.ends_with(".sat") {
                        b.real_to_int_saturating(x[0], bits, name == "fptosi.sat")
                    } else {
                        let whole =
                            if name.ends_with("round") { b.round(x[0]) } else { b.fp(float::ROUND_EVEN, x) };
                        b.real_to_int(whole, bits, true)
                    };
                    b.truncate(&words, bits)
                })
            }
            "convert.to.fp16" => self.map_reals(site.args, |b, x| b.convert(x[0], FloatKind::Half).into()),
            "convert.from.fp16" => {
                let kind = self.kind_of(site.ty)?;
                self.map_elements(site.args, |b, x| {
                    b.convert(Real::new(FloatKind::Half, x[0].words), kind).into()
                })
            }
            _ => return Ok(None),
        };
        words.map(Some)
    }

    pub(super) fn reduction(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let Some(name) = name.strip_prefix("vector.reduce.") else { return Ok(None) };
        // A floating-point sum or product has a first operand to start from.
        let all = self.join_all(site.args, |this, &arg| this.value(arg))?;
        let (shape, flags, accuracy) =
            (self.shape(site.ty)?, self.body[site.inst].flags, self.accuracy(None));
        let kind = shape.scalar.float.map(|_| self.real_kind(shape.scalar)).transpose()?;
        let combine =
            |a: Words, b: Words| match (kind, BinaryOp::from_keyword(name.as_bytes()), min_max_op(name)) {
                (None, Some(op), _) => self.b.int_binary(op, &a, &b, shape.bits()),
                (None, None, op) => self.b.int_min_max(op.unwrap_or(IntOp::UMax), &a, &b, shape.bits()),
                (Some(kind), Some(op), _) => {
                    self.b.real_binary(op, Real::new(kind, &a), Real::new(kind, &b), accuracy).into()
                }
                (Some(kind), None, _) => {
                    self.b.float_min_max(name, Real::new(kind, &a), Real::new(kind, &b), flags).into()
                }
            };
        Ok(shape.elements(&all).map(Words::from_slice).reduce(combine))
    }

    /// The text of a metadata argument, or of the first operand of its node.
    pub(super) fn metadata_text(&self, arg: ir::Value) -> Option<&[u8]> {
        let &MdOperand::Md(md) = self.body.md_operand(arg.as_metadata()?) else { return None };
        self.ctx.md_str(
            md.as_node().and_then(|node| self.ctx.metadata.node(node).refs.first().copied()).unwrap_or(md),
        )
    }

    /// Operations run in the hardware's current mode, in program order, which is all that these ask.
    pub(super) fn constrained(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let Some(name) = name.strip_prefix("experimental.constrained.") else { return Ok(None) };
        let (args, notes) =
            site.args.split_at(site.args.iter().take_while(|arg| arg.as_metadata().is_none()).count());
        self.b.forget_available();
        if let Some(op) = BinaryOp::from_keyword(name.as_bytes()) {
            return self.binary(op, Flags::NONE, Some(site.inst), args).map(Some);
        }
        if let Some(op) = CastOp::from_keyword(name.as_bytes()) {
            return self.cast(op, args[0], site.ty).map(Some);
        }
        match notes.first().and_then(|&note| FloatPredicate::from_keyword(self.metadata_text(note)?)) {
            Some(predicate) => {
                self.map_reals(args, |b, x| smallvec![b.fcmp(predicate, x[0], x[1])]).map(Some)
            }
            None => self.float_intrinsic(name, Site { args, ..site }),
        }
    }
}
