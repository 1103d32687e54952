//! The records of `call`, `invoke` and `callbr`.

use bcforge_bitstream::codes::function::*;
use smallvec::SmallVec;

use super::super::attributes::{lacks_types, with_pointee_types};
use super::super::records::{Fields, entry, require};
use super::super::tables::{FileType, Slot};
use super::{Decoder, Made};
use crate::bitcode::encoding::{BUNDLE_METADATA, call_bits, decode_tail};
use crate::error::{Error, Result};
use crate::{AttrKind, Call, CallingConv, Constant, Op, TailKind, TypeId, Value, upgrade};

type ArgumentTypes = SmallVec<[FileType; 8]>;

impl Decoder<'_> {
    pub(super) fn call(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Made> {
        let (attributes, bits) = (self.tables.attribute_list(fields.next()?)?, fields.next()?);
        let (mut convention, mut has_type) =
            (bits >> call_bits::CONVENTION_SHIFT, bits & call_bits::EXPLICIT_TYPE != 0);
        let (mut fast_math, mut targets) = (0, SmallVec::<[u64; 2]>::new());
        match code {
            FUNC_CODE_INST_CALL if bits & call_bits::FAST_MATH != 0 => fast_math = fields.next()?,
            FUNC_CODE_INST_CALL => {}
            FUNC_CODE_INST_INVOKE => {
                (convention, has_type) = (bits, bits & call_bits::INVOKE_EXPLICIT_TYPE != 0);
                targets.extend_from_slice(fields.take(2)?.0);
            }
            _ => {
                targets.push(fields.next()?);
                targets.extend_from_slice(fields.counted()?.0);
            }
        }
        let given = has_type.then(|| self.file_type(fields)).transpose()?;
        let (first, callee) = (self.out.body.operands.len(), self.typed_value(fields)?);
        require(self.ctx.types.address_space(callee.ty.id).is_some(), "the callee is not a pointer")?;
        self.push(callee);
        let ty = given.map_or_else(|| self.tables.types.pointee(&self.ctx.types, callee.ty), Ok)?;
        let (result, arguments) = self.arguments(ty, fields)?;
        let convention = CallingConv(convention as u16 & CallingConv::MAX);
        let mut call = Call { ty: ty.id, attributes, convention, tail: TailKind::None };
        if self.tables.types.has_typed_pointers || self.tables.has_untyped_attributes {
            self.add_pointee_types(&mut call, callee, &arguments)?;
        }
        if code == FUNC_CODE_INST_CALLBR {
            self.drop_label_arguments(&mut call, first, &targets[1..])?;
        }
        self.out.body.operands.append(&mut self.bundles);
        if code == FUNC_CODE_INST_CALL {
            let op = Op::Call(Call { tail: decode_tail(bits), ..call });
            return Ok((op, self.flags(op, result.id, fast_math), result));
        }
        targets.iter().try_for_each(|&target| self.push_block(target))?;
        self.out.body.operands.push(Value::index(targets.len() as u32));
        Ok((
            if code == FUNC_CODE_INST_INVOKE { Op::Invoke(call) } else { Op::CallBr(call) },
            crate::Flags::NONE,
            result,
        ))
    }

    /// Appends the arguments. Returns the result's type and theirs.
    #[inline]
    fn arguments(&mut self, ty: FileType, fields: &mut Fields<'_>) -> Result<(FileType, ArgumentTypes)> {
        let signature = self
            .ctx
            .types
            .as_function(ty.id)
            .ok_or_else(|| Error::new("the call's type is not a function type"))?;
        let (result, variadic) = (self.tables.types.part(ty, 0, signature.result), signature.variadic);
        let params = signature.params.get(..fields.len()).filter(|_| !variadic).unwrap_or(&signature.params);
        require(
            params.len() == signature.params.len() && params.len() <= fields.len(),
            "the call has too few arguments",
        )?;
        let mut types: ArgumentTypes = params.iter().map(|&id| FileType::plain(id)).collect();
        for (index, argument) in (1..).zip(&mut types) {
            if argument.id == TypeId::METADATA {
                let value = self.metadata_value(fields.next()?)?;
                self.out.body.operands.push(value);
            } else {
                self.push_of_type(fields, argument.id)?;
                *argument = self.tables.types.part(ty, index, argument.id);
            }
        }
        while variadic && !fields.is_empty() {
            types.push(self.push_typed(fields)?);
        }
        fields.finish()?;
        Ok((result, types))
    }

    /// Gives the call the type attributes that typed pointers made needless.
    fn add_pointee_types(&mut self, call: &mut Call, callee: Slot, arguments: &[FileType]) -> Result<()> {
        let needs_element_type = match callee.value.as_const().map(|callee| &self.ctx.constants[callee]) {
            Some(Constant::InlineAsm(asm)) => upgrade::indirect_operands(&asm.constraints),
            Some(Constant::Global(id)) => {
                upgrade::element_typed_operand(&self.ctx.names[self.globals[*id].name()])
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        };
        if !needs_element_type.is_empty() || lacks_types(&self.ctx, call.attributes) {
            let needed =
                |index: usize| needs_element_type.binary_search(&index).ok().map(|_| AttrKind::ElementType);
            call.attributes = with_pointee_types(
                self.ctx.exclusive()?,
                &self.tables.types,
                call.attributes,
                arguments,
                needed,
            )?;
        }
        Ok(())
    }

    /// Before LLVM 15, a `callbr` passed the addresses of its indirect targets as its last arguments.
    fn drop_label_arguments(&mut self, call: &mut Call, first: usize, targets: &[u64]) -> Result<()> {
        let operands = &self.out.body.operands[first..];
        let constant = |value: &Value| value.as_const().map(|constant| &self.ctx.constants[constant]);
        let (Some(Constant::InlineAsm(asm)), Some(kept)) =
            (constant(&operands[0]), (operands.len() - 1).checked_sub(targets.len()))
        else {
            return Ok(());
        };
        let are_addresses = operands[1 + kept..]
            .iter()
            .all(|value| matches!(constant(value), Some(Constant::BlockAddress(..))));
        let signature = self.ctx.types.as_function(call.ty).filter(|signature| !signature.variadic).cloned();
        let (Some(signature), Some(constraints), true) =
            (signature, upgrade::label_constraints(&asm.constraints, kept), are_addresses)
        else {
            return Ok(());
        };
        let mut asm = asm.clone();
        let ctx = self.ctx.exclusive()?;
        call.ty = ctx.types.function(signature.result, &signature.params[..kept], false);
        (asm.ty, asm.constraints) = (call.ty, constraints.into());
        self.out.body.operands.truncate(first + 1 + kept);
        self.out.body.operands[first] = ctx.constants.intern(TypeId::PTR, Constant::InlineAsm(asm)).into();
        Ok(())
    }

    pub(super) fn bundle_record(&mut self, mut fields: Fields<'_>) -> Result<()> {
        self.bundles.push(Value::bundle(entry(
            &self.tables.bundle_tags,
            fields.next()?,
            "operand bundle tag",
        )?));
        while let Some(&next) = fields.0.first() {
            let input = if next == BUNDLE_METADATA {
                self.metadata_value(fields.take(2)?.0[1])?
            } else {
                let slot = self.typed_value(&mut fields)?;
                self.expand_here(slot.value)?
            };
            self.bundles.push(input);
        }
        Ok(())
    }
}
