//! Dispatches on the instruction, and lowers arithmetic, comparisons, selects and casts.

use bcforge_ir::{self as ir, BinaryOp, CastOp, Flags, FloatKind, InstId, MdKind, Op, TypeId};
use smallvec::{SmallVec, smallvec};

use super::Lowerer;
use super::bits::Scalar;
use super::float::{ADD, FMA, MUL, Real};
use super::math::Accuracy;
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Value, Words};

/// One element of an operand.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub words: &'a [Value],
    pub scalar: Scalar,
}

impl Builder {
    /// An integer operation of the IR, on one element.
    pub(super) fn int_binary(&mut self, op: BinaryOp, a: &[Value], b: &[Value], bits: u32) -> Words {
        use BinaryOp::*;
        let result = match op {
            And | Mul if op == And || bits == 1 => self.bitwise(IntOp::And, a, b),
            Xor | Add | Sub if op == Xor || bits == 1 => self.bitwise(IntOp::Xor, a, b),
            Or => self.bitwise(IntOp::Or, a, b),
            Add => self.add_words(a, b),
            Sub => self.sub_words(a, b),
            Mul if self.power_of_two(a).is_some() => self.multiply(b, a),
            Mul => self.multiply(a, b),
            Shl => self.int_shift(IntOp::Shl, a, b, bits),
            LShr => self.int_shift(IntOp::LShr, a, b, bits),
            AShr => self.int_shift(IntOp::AShr, a, b, bits),
            _ => {
                let [quotient, remainder] = self.divide(matches!(op, SDiv | SRem), a, b, bits);
                if matches!(op, SDiv | UDiv) { quotient } else { remainder }
            }
        };
        self.truncate(&result, bits)
    }

    fn int_shift(&mut self, op: IntOp, a: &[Value], b: &[Value], bits: u32) -> Words {
        // The hardware reads at most five bits of an amount, so only a narrower one needs cleaning.
        let is_constant = self.as_const(b[0]).is_some();
        let amount = if bits < 5 || is_constant { self.clean(b, bits, false)[0] } else { b[0] };
        let is_half = bits <= 16 && !is_constant;
        let ignores_spare_bits = (op == IntOp::Shl && bits > 1) || (is_half && bits == 16);
        let value =
            if ignores_spare_bits { Words::from_slice(a) } else { self.clean(a, bits, op == IntOp::AShr) };
        match is_half {
            true => self.pure(crate::lir::Op::HalfShift(op), &[value[0], amount], &[false]),
            false => self.shift_words(op, &value, amount),
        }
    }

    pub(super) fn int_min_max(&mut self, op: IntOp, a: &[Value], b: &[Value], bits: u32) -> Words {
        let is_signed = matches!(op, IntOp::SMin | IntOp::SMax);
        let (a, b) = (self.clean(a, bits, is_signed), self.clean(b, bits, is_signed));
        let result = self.min_max(op, &a, &b);
        self.truncate(&result, bits)
    }

    pub(super) fn int_abs(&mut self, a: &[Value], bits: u32) -> Words {
        let a = self.clean(a, bits, true);
        let result = self.abs_words(&a);
        self.truncate(&result, bits)
    }

    /// A floating-point operation of the IR, on one element.
    pub(super) fn real_binary(&mut self, op: BinaryOp, a: Real, b: Real, accuracy: Accuracy) -> Real {
        match op {
            BinaryOp::FAdd => self.fp(ADD, &[a, b]),
            BinaryOp::FSub => self.fsub(a, b),
            BinaryOp::FMul => self.fp(MUL, &[a, b]),
            BinaryOp::FDiv => self.fdiv(a, b, accuracy),
            _ => self.frem(a, b),
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn instruction(&mut self, inst: InstId, block: ir::BlockId) -> Result<Words> {
        let ir::Inst { op, ty, flags, .. } = self.body[inst];
        let operands = self.body.operands(inst);
        let nothing = |()| Words::new();
        match op {
            Op::Ret | Op::Unreachable => self.ret(operands.first().copied()).map(nothing),
            Op::Br => self.branch(block, operands).map(nothing),
            Op::Switch => self.switch(block, operands).map(nothing),
            Op::FNeg => self.map_reals(operands, |b, x| b.fneg(x[0]).into()),
            Op::Binary(op) => self.binary(op, flags, Some(inst), operands),
            Op::Cast(op) => self.cast(op, operands[0], ty),
            Op::ICmp(predicate) => self.map_elements(operands, |b, x| {
                smallvec![b.icmp(predicate, x[0].words, x[1].words, x[0].scalar.bits)]
            }),
            Op::FCmp(predicate) => self.map_reals(operands, |b, x| smallvec![b.fcmp(predicate, x[0], x[1])]),
            Op::Select => self.select(operands),
            Op::Freeze => Ok(self.value(operands[0])?.iter().map(|&word| self.b.defined(word)).collect()),
            Op::ExtractElement => self.extract_element(operands),
            Op::InsertElement => self.insert_element(operands),
            Op::ShuffleVector => self.shuffle(operands),
            Op::ExtractValue => self.extract_value(operands),
            Op::InsertValue => self.insert_value(operands),
            Op::Alloca { ty: element, align, .. } => self.alloca(inst, block, element, align),
            Op::Load(access) => self.load(inst, access),
            Op::Store(access) => self.store(inst, access).map(nothing),
            Op::Fence(ordering, scope) => self.fence(ordering, scope).map(nothing),
            Op::CmpXchg { access, failure, .. } => self.compare_exchange(inst, access, failure),
            Op::AtomicRmw(op, access) => self.read_modify_write(inst, op, access),
            Op::Gep(source) => self.gep(source, operands, ty),
            Op::Call(call) => self.call(inst, call),
            _ => Err(Fault::unsupported(format!("the instruction {}", op.keyword()))),
        }
    }

    /// Applies `lower` to the elements at each position of `operands`. A scalar stands at every position.
    pub(super) fn map_elements(
        &mut self,
        operands: &[ir::Value],
        mut lower: impl FnMut(&mut Builder, &[Element<'_>]) -> Words,
    ) -> Result<Words> {
        let mut values = SmallVec::<[_; 3]>::new();
        for &operand in operands {
            values.push(self.shaped(operand)?);
        }
        let mut result = Words::new();
        for index in 0..values.iter().map(|(_, shape)| shape.len).max().unwrap_or(0) {
            let mut elements = SmallVec::<[_; 3]>::new();
            for (words, shape) in &values {
                let size = shape.scalar.words();
                elements.push(Element {
                    words: &words[index % shape.len * size..][..size],
                    scalar: shape.scalar,
                });
            }
            lower(&mut self.b, &elements).iter().for_each(|&word| result.push(word));
        }
        Ok(result)
    }

    /// The kind of a floating-point operand's elements.
    pub(super) fn kind_of(&self, ty: TypeId) -> Result<FloatKind> {
        self.real_kind(self.shape(ty)?.scalar)
    }

    /// [`Self::map_elements`] for operands of one floating-point kind.
    pub(super) fn map_reals(
        &mut self,
        operands: &[ir::Value],
        mut lower: impl FnMut(&mut Builder, &[Real]) -> Words,
    ) -> Result<Words> {
        let kind = self.kind_of(self.type_of(operands[0]))?;
        self.map_elements(operands, |b, x| {
            lower(b, &x.iter().map(|element| Real::new(kind, element.words)).collect::<SmallVec<[_; 3]>>())
        })
    }

    pub(super) fn accuracy(&self, inst: Option<InstId>) -> Accuracy {
        let bound = inst.and_then(|inst| self.body.attachment(inst, MdKind::FPMATH));
        let bound = bound.and_then(|node| self.ctx.metadata.node(node).refs.first()?.as_const());
        let ulps = match bound.map(|bound| &self.ctx.constants[bound]) {
            Some(&ir::Constant::Float([bits, _])) => f32::from_bits(bits as u32),
            _ => 0.0,
        };
        let is_approximate = inst.is_some_and(|inst| self.body[inst].flags.contains(Flags::AFN));
        Accuracy { ulps, is_approximate, flushes: self.routine.mode.flushes_float() }
    }

    /// The operands of `value`, if it is the result of `op` with at least `flags`.
    fn operands_if(&self, value: ir::Value, op: Op, flags: Flags) -> Option<[ir::Value; 2]> {
        let inst = value
            .as_inst()
            .filter(|&inst| self.body[inst].op == op && self.body[inst].flags.contains(flags))?;
        self.body.operands(inst).try_into().ok()
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        inst: Option<InstId>,
        operands: &[ir::Value],
    ) -> Result<Words> {
        if !op.is_float() {
            if let Some(words) = self.packed_binary(op, operands)? {
                return Ok(words);
            }
            let is_exact = op == BinaryOp::SDiv && flags.contains(Flags::EXACT);
            return self.map_elements(operands, |b, x| {
                let (bits, [x, y]) = (x[0].scalar.bits, [x[0].words, x[1].words]);
                is_exact
                    .then(|| b.divide_without_remainder(x, y, bits))
                    .flatten()
                    .unwrap_or_else(|| b.int_binary(op, x, y, bits))
            });
        }
        let product = |side: usize| {
            Some((side, self.operands_if(operands[side], Op::Binary(BinaryOp::FMul), Flags::CONTRACT)?))
        };
        let may_fuse = matches!(op, BinaryOp::FAdd | BinaryOp::FSub) && flags.contains(Flags::CONTRACT);
        if let Some((side, [a, b])) = product(0).or(product(1)).filter(|_| may_fuse) {
            return self.map_reals(&[a, b, operands[1 - side]], |b, x| {
                let mut args = [x[0], x[1], x[2]];
                if op == BinaryOp::FSub {
                    args[2 - 2 * side] = b.fneg(args[2 - 2 * side]);
                }
                b.fp(FMA, &args).into()
            });
        }
        if let BinaryOp::FAdd | BinaryOp::FMul = op {
            return self.real_operation(if op == BinaryOp::FAdd { ADD } else { MUL }, operands);
        }
        let accuracy = self.accuracy(inst);
        self.map_reals(operands, |b, x| b.real_binary(op, x[0], x[1], accuracy).into())
    }

    fn select(&mut self, operands: &[ir::Value]) -> Result<Words> {
        if let Some(result) = self.select_idiom(operands)? {
            return Ok(result);
        }
        if self.ctx.types.vector_shape(self.type_of(operands[0])).is_some() {
            return self.map_elements(operands, |b, x| b.select_each(x[0].words[0], x[1].words, x[2].words));
        }
        let (condition, if_true, if_false) =
            (self.value(operands[0])?, self.value(operands[1])?, self.value(operands[2])?);
        Ok(self.b.select_each(condition[0], &if_true, &if_false))
    }

    /// A select on a comparison that amounts to a minimum, a maximum or an absolute value.
    fn select_idiom(&mut self, operands: &[ir::Value]) -> Result<Option<Words>> {
        use ir::IntPredicate::*;
        let Some(compare) = operands[0].as_inst() else { return Ok(None) };
        let (Op::ICmp(predicate), &[x, y]) = (self.body[compare].op, self.body.operands(compare)) else {
            return Ok(None);
        };
        let (lesser, greater) = match predicate {
            Slt | Sle | Ult | Ule => (operands[1], operands[2]),
            Sgt | Sge | Ugt | Uge => (operands[2], operands[1]),
            Eq | Ne => return Ok(None),
        };
        // `lesser` is chosen when `x` is the lesser.
        let is_signed = super::integer::is_signed(predicate);
        let ops = if is_signed { [IntOp::SMin, IntOp::SMax] } else { [IntOp::UMin, IntOp::UMax] };
        if let Some(which) = [(x, y), (y, x)].iter().position(|&pair| pair == (lesser, greater)) {
            return self
                .map_elements(&[x, y], |b, x| {
                    b.int_min_max(ops[which], x[0].words, x[1].words, x[0].scalar.bits)
                })
                .map(Some);
        }
        let is_zero = |value: ir::Value| value.as_const().is_some_and(|id| self.ctx.constants.is_zero(id));
        let is_minus_one = y.as_const().and_then(|id| self.ctx.as_i64(id)) == Some(-1);
        let tests_sign = is_signed && (is_zero(y) || (is_minus_one && matches!(predicate, Sgt | Sle)));
        let negation = self.operands_if(lesser, Op::Binary(BinaryOp::Sub), Flags::NONE);
        if tests_sign && greater == x && negation.is_some_and(|[zero, negated]| is_zero(zero) && negated == x)
        {
            return self.map_elements(&[x], |b, x| b.int_abs(x[0].words, x[0].scalar.bits)).map(Some);
        }
        Ok(None)
    }

    pub(super) fn cast(&mut self, op: CastOp, value: ir::Value, ty: TypeId) -> Result<Words> {
        let (to, value) = (self.shape(ty)?, [value]);
        let bits = to.scalar.bits;
        match op {
            CastOp::Bitcast => {
                let packed = self.packed(value[0])?;
                Ok(self.b.unpack(to, &packed))
            }
            CastOp::AddrSpaceCast => self.cast_address_space(value[0], ty),
            CastOp::FpTrunc | CastOp::FpExt => {
                let kind = self.kind_of(ty)?;
                self.map_reals(&value, |b, x| b.convert(x[0], kind).into())
            }
            CastOp::FpToUi | CastOp::FpToSi => self.map_reals(&value, |b, x| {
                let words = b.real_to_int(x[0], bits, op == CastOp::FpToSi);
                b.truncate(&words, bits)
            }),
            CastOp::UiToFp | CastOp::SiToFp => {
                let kind = self.kind_of(ty)?;
                self.map_elements(&value, |b, x| {
                    b.int_to_real(x[0].words, x[0].scalar.bits, op == CastOp::SiToFp, kind).into()
                })
            }
            _ => self.map_elements(&value, |b, x| {
                b.resize(x[0].words, x[0].scalar.bits, bits, op == CastOp::SExt)
            }),
        }
    }
}
