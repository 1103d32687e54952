//! Operations on numbers, and on vectors lane by lane.

use bcforge_ir::{InstId, Op, TypeId, Types};

use super::Builder;
use super::draft::{Draft, Outcome};
use crate::ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Type, ValueId};

const FLOAT: &str = "a floating-point number";

/// Arithmetic, on numbers or on vectors lane by lane.
impl Builder<'_> {
    /// `add`, `fmul`, `shl` and the rest.
    #[track_caller]
    pub fn binary(&self, op: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        let op = op.raw();
        self.value(|draft| {
            let (left, ty) = match op.is_float() {
                true => draft.such_as(left, FLOAT, Types::is_float_like)?,
                false => draft.such_as(left, "an integer", Types::is_int_like)?,
            };
            draft.add(Op::Binary(op), ty, &[left, draft.typed(right, ty)?])
        })
    }

    /// `fneg`
    #[track_caller]
    pub fn fneg(&self, value: ValueId) -> ValueId {
        self.value(|draft| {
            let (value, ty) = draft.such_as(value, FLOAT, Types::is_float_like)?;
            draft.add(Op::FNeg, ty, &[value])
        })
    }

    /// `icmp`
    #[track_caller]
    pub fn icmp(&self, predicate: IntPredicate, left: ValueId, right: ValueId) -> ValueId {
        self.value(|draft| {
            draft.such_as(left, "an integer or a pointer", |types, ty| {
                types.is_int_like(ty) || types.is_ptr_like(ty)
            })?;
            compare(draft, Op::ICmp(predicate.raw()), left, right)
        })
    }

    /// `fcmp`
    #[track_caller]
    pub fn fcmp(&self, predicate: FloatPredicate, left: ValueId, right: ValueId) -> ValueId {
        self.value(|draft| {
            draft.such_as(left, FLOAT, Types::is_float_like)?;
            compare(draft, Op::FCmp(predicate.raw()), left, right)
        })
    }

    /// `zext`, `fptrunc`, `bitcast` and the rest.
    #[track_caller]
    pub fn cast(&self, op: CastOp, value: ValueId, to: &Type) -> ValueId {
        self.value(|draft| {
            let ((value, from), result) = (draft.operand(value)?, draft.ty(to)?);
            if !draft.types().is_valid_cast(op.raw(), from, result) {
                return Err(format!("`{op}` cannot convert {} to `{to}`", draft.spell(from)));
            }
            draft.add(Op::Cast(op.raw()), result, &[value])
        })
    }

    /// `select`
    #[track_caller]
    pub fn select(&self, condition: ValueId, if_true: ValueId, if_false: ValueId) -> ValueId {
        self.value(|draft| {
            let (if_true, ty) = draft.operand(if_true)?;
            let lanes = draft.ctx().types.shaped_like(ty, TypeId::I1);
            let condition = draft.typed(condition, lanes).or_else(|_| draft.typed(condition, TypeId::I1))?;
            draft.add(Op::Select, ty, &[condition, if_true, draft.typed(if_false, ty)?])
        })
    }

    /// `freeze`
    #[track_caller]
    pub fn freeze(&self, value: ValueId) -> ValueId {
        self.value(|draft| {
            let (value, ty) = draft.operand(value)?;
            draft.add(Op::Freeze, ty, &[value])
        })
    }
}

fn compare(draft: &mut Draft<'_>, op: Op, left: ValueId, right: ValueId) -> Outcome<InstId> {
    let (left, ty) = draft.operand(left)?;
    let result = draft.ctx().types.shaped_like(ty, TypeId::I1);
    draft.add(op, result, &[left, draft.typed(right, ty)?])
}
