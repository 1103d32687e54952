//! A short way through the records that make up nearly all of a modern file.
//!
//! It serves only files with relative numbers, opaque pointers and no retired expressions, and only operands that
//! are already defined. It declines anything else, faults included, and then leaves no trace. The general way
//! gives the same instruction for whatever this one accepts.

use bcforge_bitstream::codes::function::*;

use super::super::records::Fields;
use super::super::tables::{FileType, Slot};
use super::Decoder;
use crate::bitcode::encoding::{call_bits, decode_binary, decode_flags, decode_tail};
use crate::limits::MAX_INDEX;
use crate::model::interner::Span;
use crate::model::operations::ResultType;
use crate::{
    Access, Align, BlockId, Call, CallingConv, CastOp, Flags, FloatPredicate, Inst, IntPredicate, Op, Type,
    TypeId, Value,
};

/// The field of flags, which is left out if it is zero.
#[inline(always)]
fn flags_field(rest: &[u64]) -> u64 {
    rest.first().copied().unwrap_or(0)
}

#[inline(always)]
fn plain_access(align: u64, volatile: u64) -> Option<Access> {
    Some(Access { volatile: volatile != 0, ..Access::plain(Align::from_log2(align.checked_sub(1)?)?) })
}

impl Decoder<'_> {
    /// Adds the instruction or the location of a record, unless that needs the general way.
    #[inline(always)]
    pub(super) fn usual_record(&mut self, code: u32, fields: &[u64]) -> Option<()> {
        match (code, fields) {
            (FUNC_CODE_INST_BINOP, &[left, right, code, ref rest @ ..]) => {
                let [left, right] = self.pair(left, right)?;
                let op = decode_binary(code, self.ctx.types.is_float_like(left.ty.id))?;
                self.usual_operation(Op::Binary(op), [left, right], flags_field(rest))
            }
            (FUNC_CODE_INST_CMP2, &[left, right, code, ref rest @ ..]) => {
                let operands = self.pair(left, right)?;
                match IntPredicate::from_code(code) {
                    Some(predicate) => self.usual_operation(Op::ICmp(predicate), operands, flags_field(rest)),
                    None => self.usual_operation(
                        Op::FCmp(FloatPredicate::from_code(code)?),
                        operands,
                        flags_field(rest),
                    ),
                }
            }
            (FUNC_CODE_INST_VSELECT, &[if_true, if_false, condition]) => {
                let [if_true, if_false] = self.pair(if_true, if_false)?;
                self.usual_operation(Op::Select, [self.earlier(condition)?, if_true, if_false], 0)
            }
            (FUNC_CODE_INST_EXTRACTELT, &[vector, index]) => {
                self.usual_operation(Op::ExtractElement, [self.earlier(vector)?, self.earlier(index)?], 0)
            }
            (FUNC_CODE_INST_INSERTELT, &[vector, element, index]) => {
                let operands = [self.earlier(vector)?, self.earlier(element)?, self.earlier(index)?];
                self.usual_operation(Op::InsertElement, operands, 0)
            }
            (FUNC_CODE_INST_CAST, &[value, to, code, ref rest @ ..]) => {
                let (value, to, cast) =
                    (self.earlier(value)?, self.value_type(to)?, CastOp::from_code(code)?);
                self.ctx.types.is_valid_cast(cast, value.ty.id, to).then_some(())?;
                self.add(Op::Cast(cast), decode_flags(Op::Cast(cast), flags_field(rest)), to, [value.value])
            }
            (FUNC_CODE_INST_LOAD, &[pointer, ty, align, volatile]) => {
                let (pointer, access) = (self.earlier_pointer(pointer)?, plain_access(align, volatile)?);
                self.add(Op::Load(access), Flags::NONE, self.value_type(ty)?, [pointer])
            }
            (FUNC_CODE_INST_STORE, &[pointer, value, align, volatile]) => {
                let operands = [self.earlier(value)?.value, self.earlier_pointer(pointer)?];
                self.add(Op::Store(plain_access(align, volatile)?), Flags::NONE, TypeId::VOID, operands)
            }
            (FUNC_CODE_INST_GEP, &[bits, source, base, index]) => self.usual_gep(bits, source, base, index),
            (FUNC_CODE_INST_CALL, &[attributes, bits, ref rest @ ..]) => {
                self.usual_call(attributes, bits, rest)
            }
            (FUNC_CODE_DEBUG_LOC, _) => self.location_record(FUNC_CODE_DEBUG_LOC, Fields(fields)).ok(),
            (FUNC_CODE_DEBUG_LOC_AGAIN, _) => {
                self.location_record(FUNC_CODE_DEBUG_LOC_AGAIN, Fields(fields)).ok()
            }
            (FUNC_CODE_INST_BR, &[target]) => self.usual_branch([self.usual_block(target)?]),
            (FUNC_CODE_INST_BR, &[if_true, if_false, condition]) => {
                let condition = self.earlier(condition).filter(|slot| slot.ty.id == TypeId::I1)?.value;
                self.usual_branch([condition, self.usual_block(if_true)?, self.usual_block(if_false)?])
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn usual_block(&self, field: u64) -> Option<Value> {
        (field < self.out.body.block_count() as u64).then(|| BlockId(field as u32).into())
    }

    #[inline(always)]
    fn usual_branch<const N: usize>(&mut self, operands: [Value; N]) -> Option<()> {
        let id = self.out.body.insts.next_key();
        (self.bundles.is_empty() && id.0 < MAX_INDEX / 2).then_some(())?;
        self.add(Op::Br, Flags::NONE, TypeId::VOID, operands)?;
        self.end_block(id);
        Some(())
    }

    #[inline(always)]
    fn earlier(&self, field: u64) -> Option<Slot> {
        self.values.get(self.values.len().wrapping_sub(field.try_into().ok()?)).copied()
    }

    #[inline(always)]
    fn earlier_pointer(&self, field: u64) -> Option<Value> {
        let slot = self.earlier(field)?;
        self.ctx.types.address_space(slot.ty.id).and(Some(slot.value))
    }

    /// Two values of one type.
    #[inline(always)]
    fn pair(&self, left: u64, right: u64) -> Option<[Slot; 2]> {
        Some([self.earlier(left)?, self.earlier(right)?]).filter(|[left, right]| left.ty.id == right.ty.id)
    }

    #[inline(always)]
    fn value_type(&self, field: u64) -> Option<TypeId> {
        let ty = self.tables.types.find(field)?;
        self.has_values(ty).then_some(ty)
    }

    #[inline(always)]
    fn usual_operation<const N: usize>(&mut self, op: Op, operands: [Slot; N], flags: u64) -> Option<()> {
        let (types, values) = (operands.map(|slot| slot.ty.id), operands.map(|slot| slot.value));
        let ty = match self.ctx.check_operation(op, &types, &values).ok()? {
            ResultType::Known(ty) => ty,
            ResultType::ShapedLike(shape, element) => match self.ctx.types.vector_shape(shape) {
                Some((len, scalable)) => self.ctx.types.find(&Type::Vector { element, len, scalable })?,
                None => element,
            },
        };
        self.add(op, decode_flags(op, flags), ty, values)
    }

    /// A pointer and one integer.
    #[inline(always)]
    fn usual_gep(&mut self, bits: u64, source: u64, base: u64, index: u64) -> Option<()> {
        let (source, operands) =
            (self.tables.types.find(source)?, [self.earlier(base)?, self.earlier(index)?]);
        let typed = operands.iter().map(|slot| (slot.ty.id, slot.value.as_const()));
        let (pointer, _) =
            self.ctx.check_gep(source, typed).ok().filter(|(pointer, shape)| pointer == shape)?;
        self.add(
            Op::Gep(source),
            decode_flags(Op::Gep(source), bits),
            pointer,
            operands.map(|slot| slot.value),
        )
    }

    /// A call with neither operand bundles, metadata nor variadic arguments.
    #[inline(always)]
    fn usual_call(&mut self, attributes: u64, bits: u64, rest: &[u64]) -> Option<()> {
        let (fast_math, rest) = rest.split_at_checked(usize::from(bits & call_bits::FAST_MATH != 0))?;
        let &[ty, callee, ref arguments @ ..] = rest else { return None };
        let (ty, callee) = (self.tables.types.find(ty)?, self.earlier_pointer(callee)?);
        let signature = self.ctx.types.as_function(ty)?;
        let is_usual = bits & call_bits::EXPLICIT_TYPE != 0 && self.bundles.is_empty();
        (is_usual && arguments.len() == signature.params.len()).then_some(())?;
        let op = Op::Call(Call {
            ty,
            attributes: self.tables.attribute_list(attributes).ok()?,
            convention: CallingConv((bits >> call_bits::CONVENTION_SHIFT) as u16 & CallingConv::MAX),
            tail: decode_tail(bits),
        });
        let first = self.out.body.operands.len();
        self.out.body.operands.push(callee);
        for (&field, &param) in arguments.iter().zip(&signature.params) {
            match self.earlier(field).filter(|slot| slot.ty.id == param && param != TypeId::METADATA) {
                Some(slot) => self.out.body.operands.push(slot.value),
                None => {
                    self.out.body.operands.truncate(first);
                    return None;
                }
            }
        }
        let (ty, operands) = (signature.result, Span::tail(&self.out.body.operands, first));
        self.push_instruction(
            Inst { op, ty, flags: self.flags(op, ty, flags_field(fast_math)), operands },
            FileType::plain(ty),
        );
        Some(())
    }

    #[inline(always)]
    fn add<const N: usize>(&mut self, op: Op, flags: Flags, ty: TypeId, operands: [Value; N]) -> Option<()> {
        let operands = Span::push(&mut self.out.body.operands, &operands);
        self.push_instruction(Inst { op, ty, flags, operands }, FileType::plain(ty));
        Some(())
    }
}
