//! Blocks of constants.
//!
//! A constant may use one that comes later in its block. So records with operands are first only
//! decoded, and at the end of the block they are built, operands first.

use bcforge_bitstream::codes::constants::*;
use bcforge_bitstream::{BlockHeader, Reader};
use smallvec::{SmallVec, smallvec};

use super::LazyModule;
use super::records::{Fields, each_record, entry, require, unknown};
use super::tables::{FileType, Slot};
use crate::bitcode::encoding::{decode_binary, decode_flags, decode_signed};
use crate::error::{Error, Result};
use crate::limits::{MAX_INDEX, MAX_NESTING};
use crate::{
    BlockId, CastOp, ConstGep, ConstId, Constant, Flags, FloatKind, FloatPredicate, InlineAsm, IntPredicate,
    Op, Type, TypeId, Value,
};

/// An expression that is no longer a constant, or something built on one. Each use of it in a
/// function becomes instructions. With `insertvalue` or `insertelement` and all elements as its
/// operands, it stands for an aggregate.
#[derive(Clone)]
pub(super) struct Retired {
    pub(super) op: Op,
    pub(super) flags: Flags,
    pub(super) ty: TypeId,
    pub(super) is_aggregate: bool,
    pub(super) operands: Vec<Value>,
    depth: u32,
}

/// What a record with operands makes.
#[derive(Clone, Copy)]
enum Form {
    Aggregate,
    Operation(Op, Flags),
    Gep { source: Option<FileType>, flags: Flags, in_range: Option<[ConstId; 2]> },
    Compare(u64),
    BlockAddress(BlockId),
    DsoLocalEquivalent,
    NoCfi,
    PtrAuth,
}

struct Unbuilt {
    form: Form,
    operands: SmallVec<[u64; 4]>,
    /// Whether its operands are being built.
    is_open: bool,
}

impl<'a> LazyModule<'a> {
    pub(super) fn constants_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        let first = self.tables.values.len();
        let mut ty = FileType::plain(TypeId::I32);
        let mut unbuilt: Vec<Unbuilt> = Vec::new();
        each_record(reader, block, |code, mut fields, _| {
            if code == CST_CODE_SETTYPE {
                ty = self.tables.types.get(fields.next()?)?;
                let has_values = !matches!(
                    self.module.ctx.types[ty.id],
                    Type::Void | Type::Label | Type::Metadata | Type::Function(_)
                );
                return require(has_values, "there are no constants of this type");
            }
            let value = match self.leaf_constant(code, fields, ty)? {
                Some(constant) => constant.into(),
                None => {
                    let (form, operands) = self.decode_form(code, fields, ty.id)?;
                    unbuilt.push(Unbuilt { form, operands, is_open: false });
                    Value::forward(unbuilt.len() as u32 - 1)
                }
            };
            self.tables.values.push(Slot { value, ty });
            require(self.tables.values.len() < MAX_INDEX as usize, "there are too many values")
        })?;
        if unbuilt.is_empty() { Ok(()) } else { self.build_all(first, &mut unbuilt) }
    }

    fn spend_on(&mut self, ty: TypeId) -> Result<()> {
        self.budget.spend_on(&self.module.ctx.types, ty).map_err(Error::new)
    }

    /// A constant without operands; `None` for any other record.
    fn leaf_constant(
        &mut self,
        code: u32,
        mut fields: Fields<'_>,
        file_type: FileType,
    ) -> Result<Option<ConstId>> {
        let (ty, ctx) = (file_type.id, &mut self.module.ctx);
        Ok(Some(match code {
            CST_CODE_INTEGER if matches!(ctx.types[ty], Type::Int(..=64)) => {
                ctx.int(ty, decode_signed(fields.next()?) as u64)
            }
            CST_CODE_INTEGER | CST_CODE_WIDE_INTEGER | CST_CODE_FLOAT => self.number(code, fields, ty)?,
            CST_CODE_UNDEF => ctx.undef(ty),
            CST_CODE_POISON => ctx.poison(ty),
            CST_CODE_NULL => {
                require(
                    !matches!(&ctx.types[ty], Type::Target(target) if !target.has_zero()),
                    "this type has no zero",
                )?;
                ctx.zero(ty)
            }
            CST_CODE_STRING | CST_CODE_CSTRING | CST_CODE_DATA => {
                let size = ctx
                    .data_element_bytes(ty)
                    .ok_or_else(|| Error::new("packed data cannot have this type"))?;
                let mut bytes = match size {
                    1 => fields.bytes(),
                    2 => fields.low_bytes::<2>(),
                    4 => fields.low_bytes::<4>(),
                    _ => fields.low_bytes::<8>(),
                };
                bytes.extend((code == CST_CODE_CSTRING).then_some(0));
                let fits = ctx.types.element_count(ty).and_then(|count| count.checked_mul(size as u64))
                    == Some(bytes.len() as u64);
                require(fits, "the data does not have the length of its type")?;
                ctx.data(ty, bytes)
            }
            CST_CODE_INLINEASM
            | CST_CODE_INLINEASM_OLD
            | CST_CODE_INLINEASM_OLD2
            | CST_CODE_INLINEASM_OLD3 => self.inline_asm(code, fields, file_type)?,
            _ => return Ok(None),
        }))
    }

    /// An integer or a float, or a vector with one in every lane.
    fn number(&mut self, code: u32, mut fields: Fields<'_>, ty: TypeId) -> Result<ConstId> {
        let scalar = self.module.ctx.types.scalar(ty);
        if ty != scalar || code == CST_CODE_INTEGER {
            self.spend_on(ty)?;
        }
        let ctx = &mut self.module.ctx;
        let element = match (code, &ctx.types[scalar]) {
            (CST_CODE_INTEGER, Type::Int(_)) => ctx.signed_int(scalar, decode_signed(fields.next()?)),
            (CST_CODE_WIDE_INTEGER, &Type::Int(bits)) => self.wide_int(bits.into(), fields)?,
            (CST_CODE_FLOAT, &Type::Float(kind)) => {
                let (first, second) = (u128::from(fields.next()?), u128::from(fields.or_zero()));
                ctx.float(
                    scalar,
                    if kind == FloatKind::X86Fp80 {
                        first << 16 | second & 0xFFFF
                    } else {
                        second << 64 | first
                    },
                )
            }
            _ => return Err(Error::new("the number does not suit the current type")),
        };
        Ok(self.module.ctx.splat(ty, element))
    }

    fn inline_asm(&mut self, code: u32, mut fields: Fields<'_>, pointer: FileType) -> Result<ConstId> {
        let types = &self.module.ctx.types;
        let ty = match code {
            CST_CODE_INLINEASM => self.tables.types.get(fields.next()?)?.id,
            _ => self.tables.types.pointee(types, pointer)?.id,
        };
        require(
            types.as_function(ty).is_some() && pointer.id == TypeId::PTR,
            "inline assembly needs a function type",
        )?;
        let bits = fields.next()?;
        let [side_effect, align_stack, intel_dialect, unwind] = [0, 1, 2, 3].map(|bit| bits >> bit & 1 != 0);
        let (mut text, constraints) = (fields.counted()?.bytes(), fields.counted()?.bytes().into());
        crate::upgrade::inline_asm_text(&mut text);
        let asm =
            InlineAsm { ty, text: text.into(), constraints, side_effect, align_stack, intel_dialect, unwind };
        Ok(self.module.ctx.constants.intern(TypeId::PTR, Constant::InlineAsm(Box::new(asm))))
    }

    fn decode_form(
        &mut self,
        code: u32,
        mut fields: Fields<'_>,
        ty: TypeId,
    ) -> Result<(Form, SmallVec<[u64; 4]>)> {
        let plain = |op: Op| Form::Operation(op, Flags::NONE);
        Ok(match (code, fields.0) {
            (CST_CODE_AGGREGATE, all) => (Form::Aggregate, all.into()),
            (CST_CODE_CE_CAST, &[_, _, value]) => {
                (plain(Op::Cast(fields.decode("the cast", CastOp::from_code)?)), smallvec![value])
            }
            (CST_CODE_CE_UNOP, &[0, value, ..]) => (plain(Op::FNeg), smallvec![value]),
            (CST_CODE_CE_BINOP, &[_, left, right, ref rest @ ..]) => {
                let is_float = self.module.ctx.types.is_float_like(ty);
                let op = Op::Binary(fields.decode("the operation", |code| decode_binary(code, is_float))?);
                (
                    Form::Operation(op, decode_flags(op, Fields(rest).or_zero()).without(Flags::FAST)),
                    smallvec![left, right],
                )
            }
            (CST_CODE_CE_SELECT, all) => (plain(Op::Select), all.into()),
            (CST_CODE_CE_CMP, &[_, left, right, predicate]) => {
                (Form::Compare(predicate), smallvec![left, right])
            }
            (CST_CODE_CE_EXTRACTELT, &[_, vector, .., index]) => {
                (plain(Op::ExtractElement), smallvec![vector, index])
            }
            (CST_CODE_CE_INSERTELT, &[vector, value, .., index]) => {
                (plain(Op::InsertElement), smallvec![vector, value, index])
            }
            (CST_CODE_CE_SHUFFLEVEC, all) | (CST_CODE_CE_SHUFVEC_EX, [_, all @ ..]) => {
                (plain(Op::ShuffleVector), all.into())
            }
            (CST_CODE_BLOCKADDRESS, &[_, function, block]) if block <= MAX_INDEX.into() => {
                (Form::BlockAddress(BlockId(block as u32)), smallvec![function])
            }
            (CST_CODE_DSO_LOCAL_EQUIVALENT, &[_, global]) => (Form::DsoLocalEquivalent, smallvec![global]),
            (CST_CODE_NO_CFI_VALUE, &[_, global]) => (Form::NoCfi, smallvec![global]),
            (CST_CODE_PTRAUTH, all @ [_, _, _, _]) | (CST_CODE_PTRAUTH2, all @ [_, _, _, _, _]) => {
                (Form::PtrAuth, all.into())
            }
            (CST_CODE_CE_GEP | CST_CODE_CE_GEP_WITH_INRANGE | CST_CODE_CE_GEP_WITH_INRANGE_INDEX_OLD, _)
            | (CST_CODE_CE_GEP_OLD | CST_CODE_CE_INBOUNDS_GEP, _) => return self.decode_gep(code, fields),
            (..=CST_CODE_PTRAUTH2, _) => {
                return Err(Error::new("the record has the wrong fields for its kind"));
            }
            _ => return Err(unknown("the kind of constant", code)),
        })
    }

    fn decode_gep(&mut self, code: u32, mut fields: Fields<'_>) -> Result<(Form, SmallVec<[u64; 4]>)> {
        let is_old = code == CST_CODE_CE_GEP_OLD || code == CST_CODE_CE_INBOUNDS_GEP;
        let source = if is_old && fields.len().is_multiple_of(2) {
            None
        } else {
            Some(self.tables.types.get(fields.next()?)?)
        };
        let bits = match code {
            CST_CODE_CE_GEP_WITH_INRANGE_INDEX_OLD => fields.next()? & 1,
            _ if is_old => (code == CST_CODE_CE_INBOUNDS_GEP).into(),
            _ => fields.next()?,
        };
        let in_range = (code == CST_CODE_CE_GEP_WITH_INRANGE).then(|| self.range(&mut fields)).transpose()?;
        let operands = fields.0.iter().skip(1).step_by(2).copied().collect();
        Ok((Form::Gep { source, flags: decode_flags(Op::Gep(TypeId::VOID), bits), in_range }, operands))
    }

    /// Builds the values from `first` on that are still stand-ins for entries of `unbuilt`.
    fn build_all(&mut self, first: usize, unbuilt: &mut [Unbuilt]) -> Result<()> {
        let mut stack: Vec<u64> = (first as u64..self.tables.values.len() as u64).rev().collect();
        while let Some(&number) = stack.last() {
            let slot = entry(&self.tables.values, number, "constant")?;
            let Some(index) = slot.value.as_forward() else {
                stack.pop();
                continue;
            };
            let record = &mut unbuilt[index as usize];
            if !std::mem::replace(&mut record.is_open, true) {
                stack.extend(record.operands.iter().rev());
                continue;
            }
            let operands: SmallVec<[Slot; 8]> = record
                .operands
                .iter()
                .map(|&it| entry(&self.tables.values, it, "constant"))
                .collect::<Result<_>>()?;
            let is_usable = |slot: &Slot| slot.value.as_const().is_some() || slot.value.as_index().is_some();
            require(
                operands.iter().all(is_usable),
                "a constant is made of itself, or of something that is no constant",
            )?;
            self.tables.values[number as usize].value = self.build(record.form, slot.ty.id, &operands)?;
        }
        Ok(())
    }

    fn build(&mut self, form: Form, ty: TypeId, operands: &[Slot]) -> Result<Value> {
        let constants: Option<SmallVec<[ConstId; 8]>> =
            operands.iter().map(|slot| slot.value.as_const()).collect();
        let (op, flags) = match form {
            Form::Aggregate => (self.check_aggregate(ty, operands)?, Flags::NONE),
            Form::Operation(op, flags) => (self.check_expression(op, ty, operands)?, flags),
            Form::Compare(predicate) => {
                let op = IntPredicate::from_code(predicate)
                    .map(Op::ICmp)
                    .or(FloatPredicate::from_code(predicate).map(Op::FCmp));
                (
                    self.check_expression(
                        op.ok_or_else(|| unknown("the predicate", predicate))?,
                        ty,
                        operands,
                    )?,
                    Flags::NONE,
                )
            }
            Form::Gep { source, flags, .. } => (self.check_gep(source, ty, operands)?, flags),
            _ => {
                return self
                    .build_address(form, ty, constants.as_deref().unwrap_or_default())
                    .map(Value::from);
            }
        };
        let ctx = &mut self.module.ctx;
        let built = match (form, op, constants.as_deref()) {
            (Form::Aggregate, _, Some(all)) => ctx.aggregate(ty, all),
            (_, Op::Cast(op), Some(&[value])) if op.has_expression() => ctx.cast(op, value, ty),
            (_, Op::Binary(op), Some(&[left, right])) if op.has_expression() => {
                ctx.binary(op, flags, left, right)
            }
            (Form::Gep { in_range, .. }, Op::Gep(source), Some(all)) if !ctx.types.is_scalable(source) => {
                ctx.gep(ConstGep { source, flags, in_range, operands: all.into() })
            }
            (_, Op::ExtractElement | Op::InsertElement | Op::ShuffleVector, Some(all)) => {
                ctx.vector_expression(op, all).map_err(Error::new)?
            }
            _ => return self.retire(op, flags, ty, matches!(form, Form::Aggregate), operands),
        };
        ctx.constants.check_extent(built, &self.budget).map_err(Error::new)?;
        Ok(built.into())
    }

    fn retire(
        &mut self,
        op: Op,
        flags: Flags,
        ty: TypeId,
        is_aggregate: bool,
        operands: &[Slot],
    ) -> Result<Value> {
        let retired = &mut self.tables.retired;
        let depths = operands
            .iter()
            .filter_map(|slot| slot.value.as_index())
            .map(|index| retired[index as usize].depth);
        let depth = depths.max().unwrap_or(0) + 1;
        require(depth <= MAX_NESTING, "a constant is nested too deeply")?;
        retired.push(Retired {
            op,
            flags,
            ty,
            is_aggregate,
            operands: operands.iter().map(|slot| slot.value).collect(),
            depth,
        });
        Ok(Value::index(retired.len() as u32 - 1))
    }

    /// Returns the instruction that would insert an element.
    fn check_aggregate(&self, ty: TypeId, operands: &[Slot]) -> Result<Op> {
        let types = &self.module.ctx.types;
        let types_fit = (0..).zip(operands).all(|(index, slot)| types.element(ty, index) == Some(slot.ty.id));
        require(
            types_fit && types.element_count(ty) == Some(operands.len() as u64),
            "the elements do not fit the type",
        )?;
        Ok(if types.is_aggregate(ty) { Op::InsertValue } else { Op::InsertElement })
    }

    fn check_expression(&mut self, op: Op, ty: TypeId, operands: &[Slot]) -> Result<Op> {
        let types: SmallVec<[TypeId; 3]> = operands.iter().map(|slot| slot.ty.id).collect();
        types.iter().chain([&ty]).try_for_each(|&ty| self.spend_on(ty))?;
        let ctx = &mut self.module.ctx;
        if let (Op::Cast(cast), &[from]) = (op, &*types) {
            // Before there was `addrspacecast`, `bitcast` did its work.
            let is_old = cast == CastOp::Bitcast && ctx.types.is_valid_cast(CastOp::AddrSpaceCast, from, ty);
            require(is_old || ctx.types.is_valid_cast(cast, from, ty), "the cast does not fit its types")?;
            return Ok(if is_old { Op::Cast(CastOp::AddrSpaceCast) } else { op });
        }
        let values: SmallVec<[Value; 3]> = operands.iter().map(|slot| slot.value).collect();
        let result = ctx.check_operation(op, &types, &values).map_err(Error::new)?.intern(&mut ctx.types);
        let is_pairwise = matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_));
        require(
            result == ty && (!is_pairwise || types[0] == types[1]),
            "the expression does not fit its types",
        )?;
        Ok(op)
    }

    fn check_gep(&mut self, source: Option<FileType>, ty: TypeId, operands: &[Slot]) -> Result<Op> {
        (0..operands.len()).try_for_each(|_| self.spend_on(ty))?;
        let ctx = &mut self.module.ctx;
        let base = operands.first().ok_or_else(super::records::too_short)?;
        let source = source.map_or_else(|| self.tables.types.pointee(&ctx.types, base.ty), Ok)?.id;
        let typed = operands.iter().map(|slot| (slot.ty.id, slot.value.as_const()));
        let (pointer, shape) = ctx.check_gep(source, typed).map_err(Error::new)?;
        require(ctx.types.shaped_like(shape, pointer) == ty, "the expression does not fit its types")?;
        require(operands.len() == 1 || ctx.types.is_sized(source), "the type to index must have a size")?;
        Ok(Op::Gep(source))
    }

    /// The constants that are made from an address but are no operation.
    fn build_address(&mut self, form: Form, ty: TypeId, operands: &[ConstId]) -> Result<ConstId> {
        let ctx = &mut self.module.ctx;
        let null = ctx.zero(TypeId::PTR);
        let address = operands.first().copied().filter(|&address| ctx.constants.ty(address) == ty);
        let global = address.and_then(|address| ctx.constants.as_global(address));
        let constant = match (form, address, global, operands) {
            (Form::PtrAuth, Some(pointer), _, &[_, key, discriminator, storage, ref symbol @ ..]) => {
                let operands =
                    [pointer, key, discriminator, storage, symbol.first().copied().unwrap_or(null)];
                let built = ctx.pointer_authentication(operands).map_err(Error::new)?;
                return ctx.constants.check_extent(built, &self.budget).map(|()| built).map_err(Error::new);
            }
            (Form::BlockAddress(block), _, Some(function), _) => Constant::BlockAddress(function, block),
            (Form::DsoLocalEquivalent, Some(address), Some(_), _) => Constant::DsoLocalEquivalent(address),
            (Form::NoCfi, Some(address), Some(_), _) => Constant::NoCfi(address),
            _ => return Err(Error::new("the constant needs the address of a global, of its own type")),
        };
        Ok(ctx.constants.intern(ty, constant))
    }
}
