//! Making constants and instructions. A new instruction is folded before it is placed.

use bcforge_ir::{BinaryOp, CastOp, ConstId, Flags, IntPredicate, Op, TypeId, Value};

use super::Folder;
use super::matching::Lanes;
use crate::edit::Operands;
use crate::limits::MAX_FOLD_DEPTH;

impl Folder<'_, '_> {
    fn lane(&mut self, ty: TypeId, value: Option<u128>) -> ConstId {
        let ctx = &mut self.editor.module.ctx;
        match value {
            Some(value) => ctx.int_from_words(ctx.types.scalar(ty), &[value as u64, (value >> 64) as u64]),
            None => ctx.poison(ctx.types.scalar(ty)),
        }
    }

    /// An integer, truncated to its type, or a vector with that in every lane.
    pub(super) fn constant(&mut self, ty: TypeId, value: u128) -> Value {
        let lane = self.lane(ty, Some(value));
        self.editor.module.ctx.splat(ty, lane).into()
    }

    pub(super) fn constant_lanes(&mut self, ty: TypeId, lanes: &Lanes) -> Value {
        let elements: smallvec::SmallVec<[ConstId; 4]> =
            lanes.iter().map(|&lane| self.lane(ty, lane)).collect();
        match elements[..] {
            [only] => self.editor.module.ctx.splat(ty, only).into(),
            _ => self.editor.module.ctx.aggregate(ty, &elements).into(),
        }
    }

    pub(super) fn poison(&mut self, ty: TypeId) -> Value {
        self.editor.module.ctx.poison(ty).into()
    }

    pub(super) fn build(&mut self, op: Op, ty: TypeId, flags: Flags, operands: &[Value]) -> Value {
        let inst = self.editor.create(op, ty, flags & op.allowed_flags(), operands);
        operands.iter().for_each(|&operand| self.acquire(operand));
        self.depth += 1;
        let folded = if self.depth <= MAX_FOLD_DEPTH { self.fold(inst) } else { None };
        self.depth -= 1;
        let Some(value) = folded else {
            self.editor.keep(inst);
            return inst.into();
        };
        for operand in operands.iter().filter_map(|operand| operand.as_inst()) {
            self.uses[operand] = self.uses[operand].saturating_sub(1);
        }
        value
    }

    pub(super) fn binary_with(&mut self, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Value {
        self.build(Op::Binary(op), self.editor.type_of(left), flags, &[left, right])
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(op, Flags::NONE, left, right)
    }

    /// An operation with a constant on its right.
    pub(super) fn binary_by(&mut self, op: BinaryOp, left: Value, right: impl Into<u128>) -> Value {
        let right = self.constant(self.editor.type_of(left), right.into());
        self.binary(op, left, right)
    }

    pub(super) fn binary_by_lanes(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        left: Value,
        right: &Lanes,
    ) -> Value {
        let right = self.constant_lanes(self.editor.type_of(left), right);
        self.binary_with(op, flags, left, right)
    }

    /// Makes nothing if the value has the type already.
    pub(super) fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        if self.editor.type_of(value) == ty {
            value
        } else {
            self.build(Op::Cast(op), ty, Flags::NONE, &[value])
        }
    }

    /// Truncates an integer, or extends it with `extension`.
    pub(super) fn resize(&mut self, extension: CastOp, value: Value, ty: TypeId) -> Value {
        let op = if self.bits(value) > self.bits_of_type(ty) { CastOp::Trunc } else { extension };
        self.cast(op, value, ty)
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let shape = self.editor.type_of(left);
        let ty = self.editor.module.ctx.types.shaped_like(shape, TypeId::I1);
        self.build(Op::ICmp(predicate), ty, Flags::NONE, &[left, right])
    }

    pub(super) fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: u128) -> Value {
        let right = self.constant(self.editor.type_of(left), right);
        self.compare(predicate, left, right)
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.build(Op::Select, self.editor.type_of(if_true), Flags::NONE, &[condition, if_true, if_false])
    }

    /// A call of an intrinsic whose result and only overload is the type of its first argument.
    pub(super) fn call(&mut self, name: &'static str, arguments: &[Value]) -> Option<Value> {
        let ty = self.editor.type_of(arguments[0]);
        let (op, callee) = self.editor.declare(name, &[ty])?;
        let operands: Operands = [callee].iter().chain(arguments).copied().collect();
        Some(self.build(op, ty, Flags::NONE, &operands))
    }
}
