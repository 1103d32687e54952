//! Picks the instruction for each computation, absorbing what its operands' producers do where it can.
//!
//! A truth value is zero or all ones, which is what the comparisons give.

use bcforge_isa::evergreen::{AluOp, Format};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::lir::{self, IntOp, Predicate, Value};
use crate::r600::Op;
use crate::r600::float::SIGN;
use crate::r600::mir::{Operand, Place};

type Choice = (AluOp, SmallVec<[Place; 4]>);

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, inst: &lir::Inst) {
        let args = &inst.args[..];
        let (op, places) = match inst.op {
            lir::Op::Int(op) => self.combined(op, args).unwrap_or_else(|| self.integer(op, args)),
            lir::Op::Compare(predicate) => self.compare(predicate, args[0], args[1]),
            lir::Op::Select => self.select(args[0], args[1], args[2]),
            _ => unreachable!("expansion leaves no other operation"),
        };
        let operands: SmallVec<[Operand; 3]> = places.into_iter().map(Operand::from).collect();
        self.compute(op, inst.result(0).index(), &operands);
    }

    fn integer(&self, op: IntOp, args: &[Value]) -> Choice {
        let op = match op {
            IntOp::Add => AluOp::ADD_INT,
            IntOp::Sub => AluOp::SUB_INT,
            IntOp::Mul if self.fit_24_bits(args) => AluOp::MUL_UINT24,
            IntOp::Mul => AluOp::MULLO_INT,
            IntOp::MulHighUnsigned => AluOp::MULHI,
            IntOp::MulHighSigned => AluOp::MULHI_INT,
            IntOp::And => AluOp::AND_INT,
            IntOp::Or => AluOp::OR_INT,
            IntOp::Xor => AluOp::XOR_INT,
            IntOp::Shl => AluOp::LSHL,
            IntOp::LShr => AluOp::LSHR,
            IntOp::AShr => AluOp::ASHR,
            IntOp::SMin => AluOp::MIN_INT,
            IntOp::SMax => AluOp::MAX_INT,
            IntOp::UMin => AluOp::MIN_UINT,
            IntOp::UMax => AluOp::MAX_UINT,
            IntOp::CountOnes => AluOp::BCNT_INT,
            IntOp::LeadingZeros => AluOp::FFBH_UINT,
            IntOp::TrailingZeros => AluOp::FFBL_INT,
            IntOp::Reverse => AluOp::BFREV_INT,
            IntOp::SignExtend => {
                return self.field(AluOp::BFE_INT, args[0], self.function.as_const(args[1]).unwrap_or(0));
            }
            IntOp::Abs => unreachable!("expansion replaces it"),
        };
        (op, self.places(args))
    }

    fn fit_24_bits(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.function[value].possible >> 24 == 0)
    }

    /// The low `width` bits of `value`, taken from before any shift that brought them down.
    fn field(&self, op: AluOp, value: Value, width: u32) -> Choice {
        let shifted =
            self.function.with_constant(value, IntOp::LShr).filter(|&(_, offset)| offset + width < 32);
        let (source, offset) = shifted.unwrap_or((value, 0));
        (op, smallvec![self.place(source), Place::Constant(offset), Place::Constant(width)])
    }

    /// The operands of `value`, if it is the result of `op` and nothing else reads it.
    fn sole_use_of(&self, value: Value, op: IntOp) -> Option<&[Value]> {
        self.function.operands_of(value, op).filter(|_| self.uses[value.index()] == 1)
    }

    /// One instruction for `op` and the producer of an operand.
    fn combined(&self, op: IntOp, args: &[Value]) -> Option<Choice> {
        let &[a, b] = args else { return None };
        let either_order = |find: &dyn Fn(Value, Value) -> Option<Choice>| find(a, b).or_else(|| find(b, a));
        match (op, self.function.as_const(b)) {
            (IntOp::Xor, Some(u32::MAX)) => Some((AluOp::NOT_INT, self.places(&[a]))),
            (IntOp::And, Some(mask)) if mask.wrapping_add(1).is_power_of_two() => {
                let field = self.field(AluOp::BFE_UINT, a, mask.count_ones());
                (field.1[1] != Place::Constant(0)).then_some(field)
            }
            (IntOp::Add, _) => either_order(&|product, addend| {
                let factors =
                    self.sole_use_of(product, IntOp::Mul).filter(|factors| self.fit_24_bits(factors))?;
                Some((AluOp::MULADD_UINT24, self.places(&[factors[0], factors[1], addend])))
            }),
            (IntOp::Or, _) => either_order(&|x, y| self.funnel(x, y).or_else(|| self.masked_merge(x, y))),
            _ => None,
        }
    }

    /// `high << (32 - n) | low >> n`
    fn funnel(&self, left: Value, right: Value) -> Option<Choice> {
        let ((high, up), (low, down)) = (
            self.function.with_constant(left, IntOp::Shl)?,
            self.function.with_constant(right, IntOp::LShr)?,
        );
        (up + down == 32).then(|| {
            (AluOp::BIT_ALIGN_INT, smallvec![self.place(high), self.place(low), Place::Constant(down)])
        })
    }

    /// `x & mask | y & !mask`
    fn masked_merge(&self, left: Value, right: Value) -> Option<Choice> {
        let (&[a, b], &[c, d]) = (self.sole_use_of(left, IntOp::And)?, self.sole_use_of(right, IntOp::And)?)
        else {
            return None;
        };
        let is_inverse = |mask: Value, other: Value| match self.function.as_const(mask) {
            Some(bits) => self.function.as_const(other) == Some(!bits),
            None => self.function.with_constant(other, IntOp::Xor) == Some((mask, u32::MAX)),
        };
        let orders = [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]];
        let [x, mask, y, _] = orders.into_iter().find(|&[_, mask, _, other]| is_inverse(mask, other))?;
        Some((AluOp::BFI_INT, self.places(&[mask, x, y])))
    }

    fn compare(&self, predicate: Predicate, a: Value, b: Value) -> Choice {
        use bcforge_ir::IntPredicate::*;
        let op = match predicate {
            Eq => AluOp::SETE_INT,
            Ne => AluOp::SETNE_INT,
            Sgt | Slt => AluOp::SETGT_INT,
            Sge | Sle => AluOp::SETGE_INT,
            Ugt | Ult => AluOp::SETGT_UINT,
            Uge | Ule => AluOp::SETGE_UINT,
        };
        (op, self.places(&if matches!(predicate, Slt | Sle | Ult | Ule) { [b, a] } else { [a, b] }))
    }

    pub(super) fn comparison(&self, value: Value) -> Option<(Predicate, Value, Value)> {
        let inst = self.function.producer(value)?;
        if let lir::Op::Compare(predicate) = inst.op {
            Some((predicate, inst.args[0], inst.args[1]))
        } else {
            None
        }
    }

    /// A conditional move compares its first operand with zero.
    fn select(&self, condition: Value, if_true: Value, if_false: Value) -> Choice {
        let with_zero = self.comparison(condition).filter(|&(_, _, b)| self.function.as_const(b) == Some(0));
        let (op, tested, holds) = match with_zero {
            Some((predicate @ (Predicate::Eq | Predicate::Ne), x, _)) => {
                (AluOp::CNDE_INT, x, predicate == Predicate::Eq)
            }
            Some((predicate @ (Predicate::Sgt | Predicate::Sle), x, _)) => {
                (AluOp::CNDGT_INT, x, predicate == Predicate::Sgt)
            }
            Some((predicate @ (Predicate::Sge | Predicate::Slt), x, _)) => {
                (AluOp::CNDGE_INT, x, predicate == Predicate::Sge)
            }
            _ => (AluOp::CNDE_INT, condition, false),
        };
        (op, self.places(&if holds { [tested, if_true, if_false] } else { [tested, if_false, if_true] }))
    }

    /// One of Evergreen's own operations. `MULADD_IEEE` rounds twice, so any product can join a sum.
    pub(super) fn float_or_plain(&mut self, op: AluOp, inst: &lir::Inst) {
        let fused = |side: usize| {
            let (product, is_negated) = self.without_negation(inst.args[side]);
            let is_absorbed =
                self.own_op(product) == Some(Op::Alu(AluOp::MUL_IEEE)) && self.uses[product.index()] == 1;
            let factors = &self.function.producer(product).filter(|_| is_absorbed)?.args;
            let mut operands =
                self.operands(AluOp::MULADD_IEEE, &[factors[0], factors[1], inst.args[1 - side]]);
            operands[0].neg ^= is_negated;
            Some((AluOp::MULADD_IEEE, operands))
        };
        let fused = if op == AluOp::ADD { fused(0).or_else(|| fused(1)) } else { None };
        let (op, operands) = fused.unwrap_or_else(|| (op, self.operands(op, &inst.args)));
        self.compute(op, inst.result(0).index(), &operands);
    }

    fn without_negation(&self, value: Value) -> (Value, bool) {
        match self.function.with_constant(value, IntOp::Xor) {
            Some((plain, SIGN)) => (plain, true),
            _ => (value, false),
        }
    }

    /// The operands of `op`, with changes of sign as modifiers where it takes them.
    fn operands(&self, op: AluOp, args: &[Value]) -> SmallVec<[Operand; 3]> {
        let with_modifiers = |value: Value| {
            let (value, neg) = self.without_negation(value);
            let absolute = self
                .function
                .with_constant(value, IntOp::And)
                .filter(|&(_, mask)| mask == !SIGN && op.format() == Format::Two);
            Operand {
                place: self.place(absolute.map_or(value, |(plain, _)| plain)),
                neg,
                abs: absolute.is_some(),
            }
        };
        args.iter()
            .map(|&value| if op.takes_floats() { with_modifiers(value) } else { self.place(value).into() })
            .collect()
    }
}
