//! The records of instructions that compute a value.

use bcforge_bitstream::codes::function::*;

use super::super::records::{Fields, require, unknown};
use super::super::tables::FileType;
use super::{Decoder, Made};
use crate::bitcode::encoding::{decode_binary, decode_flags, decode_signed};
use crate::error::{Error, Result};
use crate::limits::MAX_INDEX;
use crate::model::operations::ResultType;
use crate::{CastOp, Flags, FloatPredicate, IntPredicate, Op, Type, TypeId, Value};

impl Decoder<'_> {
    #[inline]
    pub(super) fn instruction(&mut self, code: u32, mut fields: Fields<'_>) -> Result<Made> {
        let first = self.out.body.operands.len();
        let fields = &mut fields;
        match code {
            FUNC_CODE_INST_CALL | FUNC_CODE_INST_INVOKE | FUNC_CODE_INST_CALLBR => self.call(code, fields),
            FUNC_CODE_INST_GEP | FUNC_CODE_INST_GEP_OLD | FUNC_CODE_INST_INBOUNDS_GEP_OLD => {
                self.gep(code, fields)
            }
            FUNC_CODE_INST_CAST => self.cast(fields),
            FUNC_CODE_INST_PHI => self.phi(fields),
            FUNC_CODE_INST_BINOP | FUNC_CODE_INST_CMP | FUNC_CODE_INST_CMP2 => {
                let ty = self.push_typed(fields)?;
                self.push_of_type(fields, ty.id)?;
                let is_float = self.ctx.types.is_float_like(ty.id);
                let op = match code {
                    FUNC_CODE_INST_BINOP => {
                        Op::Binary(fields.decode("the operation", |code| decode_binary(code, is_float))?)
                    }
                    _ if is_float => Op::FCmp(fields.decode("the predicate", FloatPredicate::from_code)?),
                    _ => Op::ICmp(fields.decode("the predicate", IntPredicate::from_code)?),
                };
                self.operation(op, first, &[ty.id, ty.id], ty, fields)
            }
            FUNC_CODE_INST_UNOP | FUNC_CODE_INST_FREEZE => {
                let ty = self.push_typed(fields)?;
                let op = match code {
                    FUNC_CODE_INST_UNOP => {
                        fields.decode("the operation", |code| (code == 0).then_some(Op::FNeg))?
                    }
                    _ => Op::Freeze,
                };
                self.operation(op, first, &[ty.id], ty, fields)
            }
            FUNC_CODE_INST_VSELECT | FUNC_CODE_INST_SELECT => self.select(code, first, fields),
            FUNC_CODE_INST_EXTRACTELT | FUNC_CODE_INST_INSERTELT | FUNC_CODE_INST_SHUFFLEVEC => {
                self.vector_operation(code, first, fields)
            }
            FUNC_CODE_INST_EXTRACTVAL | FUNC_CODE_INST_INSERTVAL => {
                self.aggregate_operation(code, first, fields)
            }
            FUNC_CODE_INST_VAARG => {
                let list = self.file_type(fields)?;
                self.push_of_type(fields, list.id)?;
                Ok((Op::VaArg, Flags::NONE, self.result_type(fields)?))
            }
            FUNC_CODE_INST_BR => self.branch(fields),
            _ => match self.memory_instruction(code, fields)? {
                Some(made) => Ok(made),
                None => self
                    .control_instruction(code, fields)?
                    .ok_or_else(|| unknown("the kind of instruction", code)),
            },
        }
    }

    /// A type that the record gives for the result.
    #[inline]
    pub(super) fn result_type(&self, fields: &mut Fields<'_>) -> Result<FileType> {
        let ty = self.file_type(fields)?;
        require(self.has_values(ty.id), "an instruction cannot give a value of this type").map(|()| ty)
    }

    #[inline]
    pub(super) fn has_values(&self, ty: TypeId) -> bool {
        self.ctx.types.is_first_class(ty) && ty != TypeId::LABEL && ty != TypeId::METADATA
    }

    #[inline]
    fn shaped_like(&mut self, shape: TypeId, element: TypeId) -> Result<TypeId> {
        match self.ctx.types.vector_shape(shape) {
            Some((len, scalable)) => self.ctx.ty(Type::Vector { element, len, scalable }),
            None => Ok(element),
        }
    }

    /// Checks the operands from `first` on, and reads the flags. The result has the elements of `like`.
    #[inline(always)]
    fn operation(
        &mut self,
        op: Op,
        first: usize,
        types: &[TypeId],
        like: FileType,
        fields: &mut Fields<'_>,
    ) -> Result<Made> {
        let result = match self
            .ctx
            .check_operation(op, types, &self.out.body.operands[first..])
            .map_err(Error::new)?
        {
            ResultType::Known(ty) => ty,
            ResultType::ShapedLike(shape, scalar) => self.shaped_like(shape, scalar)?,
        };
        Ok((op, self.flags(op, result, fields.or_zero()), like.within(result)))
    }

    #[inline]
    pub(super) fn flags(&self, op: Op, result: TypeId, field: u64) -> Flags {
        let needs_float = field != 0 && matches!(op, Op::Phi | Op::Select | Op::Call(_));
        if needs_float && !self.ctx.types.takes_fast_math(result) {
            Flags::NONE
        } else {
            decode_flags(op, field)
        }
    }

    fn cast(&mut self, fields: &mut Fields<'_>) -> Result<Made> {
        let (from, to) = (self.push_typed(fields)?, self.result_type(fields)?);
        let cast = fields.decode("the cast", CastOp::from_code)?;
        if !self.ctx.types.is_valid_cast(cast, from.id, to.id) {
            let is_old = cast == CastOp::Bitcast
                && self.ctx.types.is_valid_cast(CastOp::AddrSpaceCast, from.id, to.id);
            require(is_old, "the cast does not fit its types")?;
            self.old.note_bitcast();
        }
        Ok((Op::Cast(cast), decode_flags(Op::Cast(cast), fields.or_zero()), to))
    }

    fn select(&mut self, code: u32, first: usize, fields: &mut Fields<'_>) -> Result<Made> {
        let if_true = self.typed_value(fields)?;
        let if_false = self.value_of_type(self.absolute(fields.next()?), if_true.ty.id)?;
        let condition = match code {
            FUNC_CODE_INST_SELECT => self.push_of_type(fields, TypeId::I1)?,
            _ => self.push_typed(fields)?,
        };
        let types = [condition.id, self.push(if_true).id, self.push(if_false).id];
        self.operation(Op::Select, first, &types, if_true.ty, fields)
    }

    fn vector_operation(&mut self, code: u32, first: usize, fields: &mut Fields<'_>) -> Result<Made> {
        let vector = self.push_typed(fields)?;
        let element = self.ctx.types.scalar(vector.id);
        if code == FUNC_CODE_INST_EXTRACTELT {
            let index = self.push_typed(fields)?.id;
            return self.operation(
                Op::ExtractElement,
                first,
                &[vector.id, index],
                self.tables.types.part(vector, 0, element),
                fields,
            );
        }
        let (op, second) = if code == FUNC_CODE_INST_INSERTELT {
            (Op::InsertElement, element)
        } else {
            (Op::ShuffleVector, vector.id)
        };
        let types = [vector.id, self.push_of_type(fields, second)?.id, self.push_typed(fields)?.id];
        self.operation(op, first, &types, vector, fields)
    }

    fn aggregate_operation(&mut self, code: u32, first: usize, fields: &mut Fields<'_>) -> Result<Made> {
        let aggregate = self.push_typed(fields)?;
        let inserted = (code == FUNC_CODE_INST_INSERTVAL).then(|| self.push_typed(fields)).transpose()?;
        let indices = std::mem::take(&mut fields.0);
        require(
            indices.iter().all(|&index| index <= MAX_INDEX.into()),
            "an index into an aggregate is too large",
        )?;
        self.out.body.operands.extend(indices.iter().map(|&index| Value::index(index as u32)));
        match inserted {
            Some(inserted) => {
                self.operation(Op::InsertValue, first, &[aggregate.id, inserted.id], aggregate, fields)
            }
            None => {
                let member = self.tables.types.indexed(&self.ctx.types, aggregate, indices.iter().copied());
                self.operation(Op::ExtractValue, first, &[aggregate.id], member, fields)
            }
        }
    }

    fn gep(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Made> {
        let (bits, given) = match code {
            FUNC_CODE_INST_GEP => (fields.next()?, Some(self.file_type(fields)?)),
            _ => ((code == FUNC_CODE_INST_INBOUNDS_GEP_OLD).into(), None),
        };
        let base = self.push_typed(fields)?;
        let source = given.map_or_else(|| self.tables.types.pointee(&self.ctx.types, base), Ok)?;
        let mut operands = smallvec::SmallVec::<[_; 6]>::new();
        operands.push((base.id, None));
        while !fields.is_empty() {
            let slot = self.typed_value(fields)?;
            operands.push((self.push(slot).id, slot.value.as_const()));
        }
        let (pointer, shape) = self.ctx.check_gep(source.id, operands.iter().copied()).map_err(Error::new)?;
        let mut result = FileType::plain(self.shaped_like(shape, pointer)?);
        if self.tables.types.has_typed_pointers {
            let indices = operands
                .iter()
                .skip(2)
                .map(|(_, index)| index.and_then(|it| self.ctx.uniform_int(it)).unwrap_or(0));
            result = self.tables.types.indexed(&self.ctx.types, source, indices).pointed_to_by(result.id);
        }
        Ok((Op::Gep(source.id), decode_flags(Op::Gep(source.id), bits), result))
    }

    fn phi(&mut self, fields: &mut Fields<'_>) -> Result<Made> {
        let ty = self.result_type(fields)?;
        while fields.len() >= 2 {
            let field = fields.next()?;
            let number =
                self.absolute(if self.tables.version == 0 { field } else { decode_signed(field) as u64 });
            let slot = self.value_of_type(number, ty.id)?;
            self.push(slot);
            self.push_block(fields.next()?)?;
        }
        Ok((Op::Phi, self.flags(Op::Phi, ty.id, fields.or_zero()), ty))
    }
}
