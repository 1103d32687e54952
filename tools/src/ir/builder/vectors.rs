//! The parts of vectors, arrays and structures.

use bcforge_ir::limits::MAX_INDEX;
use bcforge_ir::{Op, TypeId, Value};

use super::Builder;
use super::draft::{Draft, Outcome};
use crate::ir::ValueId;

/// Vectors, arrays and structures.
impl Builder<'_> {
    /// `extractelement`
    #[track_caller]
    pub fn extract_element(&self, vector: ValueId, index: ValueId) -> ValueId {
        self.value(|draft| {
            let (vector, ty) = draft.vector(vector)?;
            draft.add(Op::ExtractElement, draft.types().scalar(ty), &[vector, draft.lane_index(index)?])
        })
    }

    /// `insertelement`
    #[track_caller]
    pub fn insert_element(&self, vector: ValueId, element: ValueId, index: ValueId) -> ValueId {
        self.value(|draft| {
            let (vector, ty) = draft.vector(vector)?;
            let element = draft.typed(element, draft.types().scalar(ty))?;
            draft.add(Op::InsertElement, ty, &[vector, element, draft.lane_index(index)?])
        })
    }

    /// `shufflevector`. The lanes of `left` count from 0, and those of `right` follow.
    #[track_caller]
    pub fn shuffle(&self, left: ValueId, right: ValueId, lanes: &[u32]) -> ValueId {
        self.value(|draft| {
            let (left, ty) = draft.vector(left)?;
            let (right, ctx) = (draft.typed(right, ty)?, draft.ctx());
            let len = u32::try_from(lanes.len())
                .ok()
                .filter(|&len| len > 0)
                .ok_or("a shuffle needs at least one lane")?;
            let mask_type = ctx.types.vector(TypeId::I32, len);
            let mask = ctx.data(mask_type, lanes.iter().flat_map(|lane| lane.to_le_bytes()).collect());
            if !ctx.is_valid_mask(ty, mask) {
                return Err(format!("a lane of the shuffle is in neither {}", draft.spell(ty)));
            }
            let result = ctx.types.vector(ctx.types.scalar(ty), len);
            draft.add(Op::ShuffleVector, result, &[left, right, mask.into()])
        })
    }

    /// `extractvalue`, of one field or element.
    #[track_caller]
    pub fn extract_value(&self, aggregate: ValueId, index: u32) -> ValueId {
        self.value(|draft| {
            let (aggregate, ty) = draft.operand(aggregate)?;
            let member = draft.member(ty, index)?;
            draft.add(Op::ExtractValue, member, &[aggregate, Value::index(index)])
        })
    }

    /// `insertvalue`, of one field or element.
    #[track_caller]
    pub fn insert_value(&self, aggregate: ValueId, element: ValueId, index: u32) -> ValueId {
        self.value(|draft| {
            let (aggregate, ty) = draft.operand(aggregate)?;
            let element = draft.typed(element, draft.member(ty, index)?)?;
            draft.add(Op::InsertValue, ty, &[aggregate, element, Value::index(index)])
        })
    }
}

impl Draft<'_> {
    fn vector(&self, id: ValueId) -> Outcome<(Value, TypeId)> {
        self.such_as(id, "a vector", |types, ty| types.vector_shape(ty).is_some())
    }

    fn lane_index(&self, id: ValueId) -> Outcome<Value> {
        Ok(self.such_as(id, "an integer", |types, ty| types.int_bits(ty).is_some())?.0)
    }

    fn member(&self, ty: TypeId, index: u32) -> Outcome<TypeId> {
        let member = self.types().member(ty, [index]).filter(|_| index <= MAX_INDEX);
        member.ok_or_else(|| format!("{} has no member {index}", self.spell(ty)))
    }
}
