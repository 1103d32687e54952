//! The records of instructions that allocate, read, write or order memory.

use bcforge_bitstream::codes::function::*;

use super::super::records::{Fields, alignment, require};
use super::super::tables::FileType;
use super::super::types::address_space;
use super::{Decoder, Made};
use crate::bitcode::encoding::alloca_bits;
use crate::error::Result;
use crate::{Access, Align, Flags, Op, Ordering, RmwOp, SyncScope, Type, TypeId};

impl Decoder<'_> {
    /// `None` if the record is of another kind.
    #[inline]
    pub(super) fn memory_instruction(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Option<Made>> {
        let void = FileType::plain(TypeId::VOID);
        let (op, ty) = match code {
            FUNC_CODE_INST_LOAD | FUNC_CODE_INST_LOADATOMIC => {
                let is_atomic = code == FUNC_CODE_INST_LOADATOMIC;
                let pointer = self.push_pointer(fields)?;
                let has_type = fields.len() > if is_atomic { 4 } else { 2 };
                let ty = if has_type { self.result_type(fields)? } else { self.pointee(pointer)? };
                (Op::Load(self.access(fields, ty.id, is_atomic)?), ty)
            }
            FUNC_CODE_INST_STORE
            | FUNC_CODE_INST_STOREATOMIC
            | FUNC_CODE_INST_STORE_OLD
            | FUNC_CODE_INST_STOREATOMIC_OLD => {
                let pointer = self.typed_value(fields)?;
                let ty = self.push_stored(
                    fields,
                    pointer.ty,
                    matches!(code, FUNC_CODE_INST_STORE | FUNC_CODE_INST_STOREATOMIC),
                )?;
                self.check_pointer(pointer.ty)?;
                self.push(pointer);
                let is_atomic = matches!(code, FUNC_CODE_INST_STOREATOMIC | FUNC_CODE_INST_STOREATOMIC_OLD);
                (Op::Store(self.access(fields, ty.id, is_atomic)?), void)
            }
            FUNC_CODE_INST_ALLOCA => self.alloca(fields)?,
            FUNC_CODE_INST_CMPXCHG | FUNC_CODE_INST_CMPXCHG_OLD => self.compare_exchange(code, fields)?,
            FUNC_CODE_INST_ATOMICRMW | FUNC_CODE_INST_ATOMICRMW_OLD => {
                let pointer = self.push_pointer(fields)?;
                let ty = self.push_stored(fields, pointer, code == FUNC_CODE_INST_ATOMICRMW)?;
                let (operation, volatile) =
                    (fields.decode("the atomic operation", RmwOp::from_code)?, fields.next()? != 0);
                let (ordering, scope) = self.synchronisation(fields)?;
                let align = self.atomic_alignment(fields, ty.id)?;
                (Op::AtomicRmw(operation, Access { align, volatile, ordering, scope }), ty)
            }
            FUNC_CODE_INST_FENCE => {
                self.synchronisation(fields).map(|(ordering, scope)| (Op::Fence(ordering, scope), void))?
            }
            _ => return Ok(None),
        };
        fields.finish()?;
        Ok(Some((op, Flags::NONE, ty)))
    }

    fn pointee(&self, pointer: FileType) -> Result<FileType> {
        let ty = self.tables.types.pointee(&self.ctx.types, pointer)?;
        require(self.ctx.types.is_sized(ty.id), "the pointer points to a type without a size").map(|()| ty)
    }

    #[inline]
    fn check_pointer(&self, ty: FileType) -> Result<()> {
        require(self.ctx.types.address_space(ty.id).is_some(), "the address is not a pointer")
    }

    #[inline]
    fn push_pointer(&mut self, fields: &mut Fields<'_>) -> Result<FileType> {
        let ty = self.push_typed(fields)?;
        self.check_pointer(ty).map(|()| ty)
    }

    /// Appends the value to store. Old records leave its type to the pointer's.
    #[inline]
    fn push_stored(
        &mut self,
        fields: &mut Fields<'_>,
        pointer: FileType,
        has_type: bool,
    ) -> Result<FileType> {
        if has_type { self.push_typed(fields) } else { self.push_of_type(fields, self.pointee(pointer)?.id) }
    }

    #[inline]
    fn access(&self, fields: &mut Fields<'_>, ty: TypeId, is_atomic: bool) -> Result<Access> {
        let align = alignment(fields.next()?)?.unwrap_or_else(|| self.layout.abi_align(&self.ctx.types, ty));
        let mut access = Access { volatile: fields.next()? != 0, ..Access::plain(align) };
        if is_atomic {
            (access.ordering, access.scope) = self.synchronisation(fields)?;
        }
        Ok(access)
    }

    fn synchronisation(&self, fields: &mut Fields<'_>) -> Result<(Ordering, SyncScope)> {
        let ordering = ordering(fields)?;
        let scope = match fields.next()? {
            0 => SyncScope::SINGLE_THREAD,
            1 => SyncScope::SYSTEM,
            number => self.tables.sync_scopes.get(number as usize).copied().unwrap_or(SyncScope::SYSTEM),
        };
        Ok((ordering, scope))
    }

    fn atomic_alignment(&self, fields: &mut Fields<'_>, ty: TypeId) -> Result<Align> {
        Ok(alignment(fields.or_zero())?
            .unwrap_or_else(|| Align::at_least(self.layout.store_size(&self.ctx.types, ty))))
    }

    fn alloca(&mut self, fields: &mut Fields<'_>) -> Result<(Op, FileType)> {
        use alloca_bits::*;
        let (written, count_type) = (self.file_type(fields)?, self.file_type(fields)?);
        require(
            self.ctx.types.int_bits(count_type.id).is_some(),
            "the number of elements is not an integer",
        )?;
        let count = self.value_of_type(fields.next()? as u32, count_type.id)?;
        self.push(count);
        let bits = fields.next()?;
        let ty = if bits & EXPLICIT_TYPE != 0 { written } else { self.pointee(written)? };
        let align =
            alignment(bits & ((1 << LOW_ALIGN_BITS) - 1) | (bits >> HIGH_ALIGN_SHIFT & 7) << LOW_ALIGN_BITS)?;
        let align = align.unwrap_or_else(|| self.layout.preferred_align(&self.ctx.types, ty.id));
        let pointer = match fields.optional().map_or(Ok(self.layout.alloca_address_space()), address_space)? {
            0 => TypeId::PTR,
            space => self.ctx.ty(Type::Ptr(space))?,
        };
        let op = Op::Alloca {
            ty: ty.id,
            align,
            in_alloca: bits & IN_ALLOCA != 0,
            swift_error: bits & SWIFT_ERROR != 0,
        };
        Ok((op, ty.pointed_to_by(pointer)))
    }

    fn compare_exchange(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<(Op, FileType)> {
        let pointer = self.push_pointer(fields)?;
        let ty = self.push_stored(fields, pointer, code == FUNC_CODE_INST_CMPXCHG)?;
        self.push_of_type(fields, ty.id)?;
        let volatile = fields.next()? != 0;
        let (success, scope) = self.synchronisation(fields)?;
        let failure = match success {
            _ if !fields.is_empty() => ordering(fields)?,
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcqRel => Ordering::Acquire,
            _ => success,
        };
        if fields.is_empty() {
            self.old.note_plain_exchange();
        }
        let weak = fields.or_zero() != 0;
        let access =
            Access { align: self.atomic_alignment(fields, ty.id)?, volatile, ordering: success, scope };
        let pair = Type::literal_struct(&[ty.id, TypeId::I1], false);
        self.ctx.types.check_parts(&pair).map_err(crate::Error::new)?;
        Ok((Op::CmpXchg { access, failure, weak }, ty.within(self.ctx.ty(pair)?)))
    }
}

fn ordering(fields: &mut Fields<'_>) -> Result<Ordering> {
    fields.decode("the atomic ordering", |code| {
        Ordering::from_code(code).filter(|&it| it != Ordering::NotAtomic)
    })
}
