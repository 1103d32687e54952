//! The operands of instructions.

use super::super::records::{Fields, entry, missing, require};
use super::super::tables::{FileType, Slot};
use super::Decoder;
use crate::error::{Error, Result};
use crate::limits::MAX_INDEX;
use crate::text::type_to_string;
use crate::{BlockId, Md, MdOperand, TypeId, Value};

impl Decoder<'_> {
    /// The number that the next result will get.
    #[inline]
    pub(super) fn next_number(&self) -> u32 {
        self.values.len() as u32
    }

    /// The number that a field stands for. Since LLVM 3.3 it counts back from the next result.
    #[inline]
    pub(super) fn absolute(&self, field: u64) -> u32 {
        if self.tables.version == 0 { field as u32 } else { self.next_number().wrapping_sub(field as u32) }
    }

    #[inline(always)]
    pub(super) fn defined(&self, number: u32) -> Option<Slot> {
        self.values.get(number as usize).copied()
    }

    #[inline]
    pub(super) fn file_type(&self, fields: &mut Fields<'_>) -> Result<FileType> {
        self.tables.types.get(fields.next()?)
    }

    #[inline(never)]
    fn forward_value(&mut self, number: u32, ty: FileType) -> Result<Slot> {
        require(number <= MAX_INDEX, "an operand refers to a value before the first")?;
        self.forward.push((number, ty.id));
        Ok(Slot { value: Value::forward(number), ty })
    }

    /// A value, with its type after it if it comes later.
    #[inline(always)]
    pub(super) fn typed_value(&mut self, fields: &mut Fields<'_>) -> Result<Slot> {
        let number = self.absolute(fields.next()?);
        match self.defined(number) {
            Some(slot) => Ok(slot),
            None => self.forward_value(number, self.file_type(fields)?),
        }
    }

    /// The value with this number, which must have the type `ty`.
    #[inline(always)]
    pub(super) fn value_of_type(&mut self, number: u32, ty: TypeId) -> Result<Slot> {
        match self.defined(number) {
            Some(slot) if slot.ty.id == ty => Ok(slot),
            Some(slot) => Err(self.mismatch(slot.ty.id, ty)),
            None => self.forward_value(number, FileType::plain(ty)),
        }
    }

    #[cold]
    pub(super) fn mismatch(&self, found: TypeId, expected: TypeId) -> Error {
        let [found, expected] = [found, expected].map(|ty| type_to_string(&self.ctx, ty));
        Error::new(format!("an operand has the type {found}, but must have the type {expected}"))
    }

    /// Appends an operand, and returns its type.
    #[inline(always)]
    pub(super) fn push(&mut self, slot: Slot) -> FileType {
        if slot.value.as_index().is_some() {
            self.old.note_retired(self.out.body.operands.len());
        }
        self.out.body.operands.push(slot.value);
        slot.ty
    }

    /// Appends a value that has its type after it if it comes later.
    #[inline(always)]
    pub(super) fn push_typed(&mut self, fields: &mut Fields<'_>) -> Result<FileType> {
        self.typed_value(fields).map(|slot| self.push(slot))
    }

    /// Appends a value whose type is known.
    #[inline(always)]
    pub(super) fn push_of_type(&mut self, fields: &mut Fields<'_>, ty: TypeId) -> Result<FileType> {
        self.value_of_type(self.absolute(fields.next()?), ty).map(|slot| self.push(slot))
    }

    #[inline]
    pub(super) fn block(&self, number: u64) -> Result<BlockId> {
        entry(&self.out.body.layout, number, "block")
    }

    #[inline]
    pub(super) fn push_block(&mut self, number: u64) -> Result<()> {
        self.block(number).map(|block| self.out.body.operands.push(block.into()))
    }

    /// The metadata with this ID; null if it holds local values.
    #[inline(always)]
    pub(super) fn md(&self, id: u64) -> Result<Md> {
        match id.checked_sub(self.tables.metadata.len() as u64) {
            Some(local) => {
                self.prologue.metadata.get(local as usize).copied().ok_or_else(|| missing("metadata", id))
            }
            None => Ok(self.tables.metadata[id as usize]),
        }
    }

    pub(super) fn md_operand(&mut self, id: u64) -> Result<MdOperand> {
        let md = self.md(id)?;
        if !md.is_null() {
            return Ok(MdOperand::Md(md));
        }
        let (operand, types) =
            self.prologue.local_metadata.get(&(id as u32)).ok_or_else(|| missing("metadata", id))?;
        let values = match operand {
            MdOperand::Local(value) => std::slice::from_ref(value),
            MdOperand::ArgList(values) => values,
            MdOperand::Md(_) => &[],
        };
        self.out.expanded += values.len() as u64;
        self.forward
            .extend(values.iter().zip(types).filter_map(|(value, &ty)| Some((value.as_forward()?, ty))));
        Ok(operand.clone())
    }

    /// An operand of type `metadata`, whose ID is relative as if it were a value's number.
    pub(super) fn metadata_value(&mut self, field: u64) -> Result<Value> {
        let operand = self.md_operand(self.absolute(field).into())?;
        Ok(self.out.body.metadata_value(operand))
    }

    pub(super) fn resolve_forward_values(&mut self) -> Result<()> {
        for &(number, ty) in &self.forward {
            let slot = self.defined(number).filter(|slot| slot.value.as_index().is_none());
            match slot.ok_or_else(|| missing("value", number.into()))? {
                slot if slot.ty.id != ty => return Err(self.mismatch(slot.ty.id, ty)),
                _ => {}
            }
        }
        if !self.forward.is_empty() {
            let values = &self.values;
            self.out.body.map_values(|value| {
                value
                    .as_forward()
                    .and_then(|number| values.get(number as usize))
                    .map_or(value, |slot| slot.value)
            });
        }
        Ok(())
    }
}
