//! Replaces the operations that Evergreen lacks, at the moment when lowering builds them. Their
//! replacements are thus folded and shared like any other arithmetic.

mod double;
pub(crate) mod float;
mod memory;

use bcforge_isa::evergreen::{AluOp, Chip};
use smallvec::smallvec;

use super::Frame;
use crate::error::Fault;
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Op, Predicate, Value, WideOp, Words, unsigned};

#[derive(Debug)]
pub(crate) struct Expansion {
    pub chip: Chip,
    pub frame: Frame,
    /// Why an operation could not be replaced. Lowering looks after each instruction.
    pub refusal: Option<Fault>,
}

/// The replacement's results, or what it is that the chip lacks.
type Expanded = Result<Words, &'static str>;

impl Builder {
    /// The results of what stands for `op` on Evergreen, unless `op` may stay or the target is another.
    pub(crate) fn expand(&mut self, op: &Op, args: &[Value], results: &[bool]) -> Option<Words> {
        let Expansion { chip, frame, .. } = *self.evergreen.as_ref()?;
        let expanded = match *op {
            Op::Int(IntOp::Abs) => Ok(smallvec![self.magnitude(args[0])]),
            Op::Compare(predicate) if args.len() == 4 => {
                Ok(smallvec![self.compare_by_halves(predicate, args)])
            }
            Op::Int(_) | Op::Compare(_) | Op::Select | Op::Evergreen(_) => return None,
            Op::Wide(op @ (WideOp::Add | WideOp::Sub)) => Ok(self.add_by_halves(op == WideOp::Sub, args)),
            Op::Wide(op) => Ok(self.shift_by_halves(op, args[0], args[1], args[2])),
            Op::HalfShift(op) => Ok(smallvec![self.shift_half(op, args[0], args[1])]),
            Op::PreferScalar => Ok(Words::from_slice(args)),
            Op::Valu(op) if let Some(words) = self.expand_double_conversion(op, args) => Ok(words),
            Op::Valu(op) => self.expand_valu(op, args, chip).map(|value| smallvec![value]),
            Op::Load(access) => Ok(self.expand_load(access, args[0], frame)),
            Op::Store(access) => self.expand_store(access, args[0], &args[1..], frame).map(|()| Words::new()),
            Op::Atomic(_, [op, _]) => self.expand_atomic(op, args),
            _ => Err("this operation"),
        };
        Some(expanded.unwrap_or_else(|lacking| {
            let refusal = Fault::unsupported(format!("on {}, {lacking}", chip.name));
            if let Some(state) = &mut self.evergreen {
                state.refusal.get_or_insert(refusal);
            }
            results.iter().map(|&is_bool| self.undef(is_bool)).collect()
        }))
    }

    pub(crate) fn evergreen_value(&mut self, op: super::Op, args: &[Value]) -> Value {
        self.pure(Op::Evergreen(op), args, &[false])[0]
    }

    /// Appends an operation that touches memory, and has `count` results.
    pub(crate) fn evergreen_access(&mut self, op: super::Op, args: &[Value], count: usize) -> Words {
        self.append(Op::Evergreen(op), args, std::iter::repeat_n(false, count))
    }

    pub(crate) fn alu(&mut self, op: AluOp, args: &[Value]) -> Value {
        self.evergreen_value(super::Op::Alu(op), args)
    }

    fn alu_test(&mut self, op: AluOp, args: &[Value]) -> Value {
        self.pure(Op::Evergreen(super::Op::Alu(op)), args, &[true])[0]
    }

    fn magnitude(&mut self, value: Value) -> Value {
        let zero = self.constant(0);
        let negated = self.sub(zero, value);
        self.int(IntOp::SMax, value, negated)
    }

    fn shift_half(&mut self, op: IntOp, value: Value, amount: Value) -> Value {
        let value = match op {
            IntOp::LShr => self.int_const(IntOp::And, value, u16::MAX.into()),
            IntOp::AShr => self.int_const(IntOp::SignExtend, value, 16),
            _ => value,
        };
        self.int(op, value, amount)
    }

    fn compare_by_halves(&mut self, predicate: Predicate, args: &[Value]) -> Value {
        let (low, high) =
            (self.compare(unsigned(predicate), args[0], args[2]), self.compare(predicate, args[1], args[3]));
        match predicate {
            Predicate::Eq => self.and(low, high),
            Predicate::Ne => self.or(low, high),
            _ => {
                let is_tied = self.compare(Predicate::Eq, args[1], args[3]);
                self.alu_test(AluOp::CNDE_INT, &[is_tied, high, low])
            }
        }
    }

    fn add_by_halves(&mut self, subtracts: bool, args: &[Value]) -> Words {
        let (op, carry_op) =
            if subtracts { (IntOp::Sub, AluOp::SUBB_UINT) } else { (IntOp::Add, AluOp::ADDC_UINT) };
        let (low, high) = (self.int(op, args[0], args[2]), self.int(op, args[1], args[3]));
        let carry = self.alu(carry_op, &[args[0], args[2]]);
        self.assume(carry, 1);
        smallvec![low, self.int(op, high, carry)]
    }

    fn shift_by_halves(&mut self, op: WideOp, low: Value, high: Value, amount: Value) -> Words {
        let (bit, zero) = (self.int_const(IntOp::And, amount, 32), self.constant(0));
        let is_far = self.compare_const(Predicate::Ne, bit, 0);
        if op == WideOp::Shl {
            let (shifted, joined) = (self.int(IntOp::Shl, low, amount), self.funnel_left(high, low, amount));
            return self.select_each(is_far, &[zero, shifted], &[shifted, joined]);
        }
        let (op, fill) = match op {
            WideOp::AShr => (IntOp::AShr, self.int_const(IntOp::AShr, high, 31)),
            _ => (IntOp::LShr, zero),
        };
        let (shifted, joined) =
            (self.int(op, high, amount), self.alu(AluOp::BIT_ALIGN_INT, &[high, low, amount]));
        self.select_each(is_far, &[shifted, fill], &[joined, shifted])
    }

    /// The high word of a pair that is shifted left by the low five bits of `amount`.
    fn funnel_left(&mut self, high: Value, low: Value, amount: Value) -> Value {
        if let Some(bits @ 1..32) = self.as_const(amount) {
            let rest = self.constant(32 - bits);
            return self.alu(AluOp::BIT_ALIGN_INT, &[high, low, rest]);
        }
        // There is no shift right by 32, so it goes in two steps.
        let (one, rest) = (self.constant(1), self.not(amount));
        let (high, low) =
            (self.int(IntOp::LShr, high, one), self.alu(AluOp::BIT_ALIGN_INT, &[high, low, one]));
        self.alu(AluOp::BIT_ALIGN_INT, &[high, low, rest])
    }
}
