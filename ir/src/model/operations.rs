//! The operand types that each operation takes, and the type that it gives.
//!
//! Both readers need these rules to know the type of a result, so a module that breaks one is refused.

use crate::{ConstId, Constant, Context, Op, TypeId, Types, Value};

/// A result type, which may not have been interned yet.
#[derive(Clone, Copy)]
pub(crate) enum ResultType {
    Known(TypeId),
    /// The second type, or a vector of it if the first is a vector.
    ShapedLike(TypeId, TypeId),
}

impl ResultType {
    #[inline]
    pub(crate) fn intern(self, types: &mut Types) -> TypeId {
        match self {
            ResultType::Known(ty) => ty,
            ResultType::ShapedLike(shape, scalar) => types.shaped_like(shape, scalar),
        }
    }
}

fn rule(holds: bool, cause: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(cause) }
}

impl Context {
    /// Checks an operation whose result follows from its operands. `types` are those of its leading
    /// operands, which are values; the rest are indices.
    #[inline(always)]
    pub(crate) fn check_operation(
        &self,
        op: Op,
        types: &[TypeId],
        operands: &[Value],
    ) -> Result<ResultType, &'static str> {
        let all = &self.types;
        let is_vector = |ty: TypeId| all.vector_shape(ty).is_some();
        let is_int = |ty: TypeId| all.int_bits(ty).is_some();
        match (op, types) {
            (Op::Binary(op), &[ty, _]) if !op.is_float() => {
                rule(all.is_int_like(ty), "this operation needs integers")?
            }
            (Op::Binary(_) | Op::FNeg | Op::FCmp(_), &[ty, ..]) => {
                rule(all.is_float_like(ty), "this operation needs floating-point numbers")?;
            }
            (Op::ICmp(_), &[ty, _]) => {
                rule(all.is_int_like(ty) || all.is_ptr_like(ty), "icmp needs integers or pointers")?
            }
            (Op::Freeze, [_]) => {}
            (Op::Select, &[condition, left, right]) => {
                rule(
                    left == right && left != TypeId::TOKEN,
                    "select needs two values of one type, which is not token",
                )?;
                let shapes_fit =
                    !is_vector(condition) || all.vector_shape(condition) == all.vector_shape(left);
                rule(
                    all.scalar(condition) == TypeId::I1 && shapes_fit,
                    "the condition must be i1, or one i1 for each lane",
                )?;
                return Ok(ResultType::Known(left));
            }
            (Op::ExtractElement, &[vector, index]) => {
                rule(is_vector(vector) && is_int(index), "extractelement needs a vector and an integer")?;
                return Ok(ResultType::Known(all.scalar(vector)));
            }
            (Op::InsertElement, &[vector, element, index]) => {
                let fits = is_vector(vector) && all.scalar(vector) == element && is_int(index);
                rule(fits, "insertelement needs a vector, an element for it and an integer")?;
            }
            (Op::ShuffleVector, &[left, right, mask]) => {
                let fits = left == right
                    && operands[2].as_const().is_some_and(|mask| self.is_valid_mask(left, mask));
                rule(
                    fits,
                    "shufflevector needs two vectors of one type and a constant i32 mask of their lanes",
                )?;
                return Ok(ResultType::ShapedLike(mask, all.scalar(left)));
            }
            (Op::ExtractValue | Op::InsertValue, &[aggregate, ..]) => {
                let indices = operands[types.len()..].iter().filter_map(|index| index.as_index());
                let member = all.member(aggregate, indices).filter(|_| operands.len() > types.len());
                let member = member.ok_or("the indices must pick a member of an array or structure")?;
                if op == Op::ExtractValue {
                    return Ok(ResultType::Known(member));
                }
                rule(types.get(1) == Some(&member), "the inserted value must have the type of the member")?;
            }
            _ => return Err("this operation has the wrong number of operands"),
        }
        let is_comparison = matches!(op, Op::ICmp(_) | Op::FCmp(_));
        Ok(if is_comparison {
            ResultType::ShapedLike(types[0], TypeId::I1)
        } else {
            ResultType::Known(types[0])
        })
    }

    /// Checks the operands of a `getelementptr`, each with its type and as a constant if it is one.
    /// Returns the scalar pointer type, and a type with the result's shape.
    #[inline]
    pub(crate) fn check_gep(
        &self,
        source: TypeId,
        mut operands: impl Iterator<Item = (TypeId, Option<ConstId>)> + Clone,
    ) -> Result<(TypeId, TypeId), &'static str> {
        let types = &self.types;
        let base = operands.next().map(|(ty, _)| ty).filter(|&ty| types.is_ptr_like(ty));
        let base = base.ok_or("getelementptr starts from a pointer or a vector of pointers")?;
        let mut shape = base;
        for (ty, _) in operands.clone() {
            rule(types.is_int_like(ty), "the indices of getelementptr must be integers")?;
            if let Some(lanes) = types.vector_shape(ty) {
                rule(
                    types.vector_shape(shape).is_none_or(|it| it == lanes),
                    "the vector operands differ in length",
                )?;
                shape = ty;
            }
        }
        self.indexed_type(source, operands.skip(1))
            .ok_or("the indices of getelementptr do not fit the type")?;
        Ok((types.scalar(base), shape))
    }

    /// A constant `extractelement`, `insertelement` or `shufflevector` of unchecked operands.
    pub(crate) fn vector_expression(
        &mut self,
        op: Op,
        operands: &[ConstId],
    ) -> Result<ConstId, &'static str> {
        let types: Vec<TypeId> = operands.iter().map(|&operand| self.constants.ty(operand)).collect();
        self.check_operation(
            op,
            &types,
            &operands.iter().map(|&operand| operand.into()).collect::<Vec<Value>>(),
        )?;
        Ok(match op {
            Op::ExtractElement => self.extract_element(operands[0], operands[1]),
            Op::InsertElement => self.insert_element(operands[0], operands[1], operands[2]),
            _ => self.shuffle_vector(operands[0], operands[1], operands[2]),
        })
    }

    /// A `ptrauth` of unchecked operands.
    pub(crate) fn pointer_authentication(&mut self, operands: [ConstId; 5]) -> Result<ConstId, &'static str> {
        let [pointer, key, discriminator, address, symbol] = operands;
        let is_pointer = |id: ConstId| self.types.address_space(self.constants.ty(id)).is_some();
        let is_int =
            |id: ConstId, ty: TypeId| self.constants.ty(id) == ty && self.constants.words(id).is_some();
        rule(
            [pointer, address, symbol].into_iter().all(is_pointer),
            "ptrauth needs a pointer in this operand",
        )?;
        rule(is_int(key, TypeId::I32), "the key of ptrauth is a plain i32")?;
        rule(is_int(discriminator, TypeId::I64), "the discriminator of ptrauth is a plain i64")?;
        Ok(self.constants.intern(self.constants.ty(pointer), Constant::PtrAuth(operands)))
    }
}
