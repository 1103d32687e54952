//! What the numbers in records stand for.

use super::constants::Retired;
use super::records::{entry, missing, require};
use crate::error::{Error, Result};
use crate::model::interner::Span;
use crate::{AttrListId, ConstId, Md, MdKind, Name, SyncScope, Type, TypeId, Types, Value};

/// A type, with what the file says of it beyond that.
///
/// Old files have typed pointers. They all become `ptr`, but old records leave out types that follow
/// from a pointer's, so each value keeps the entry of the file's type table that it came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct FileType {
    pub(super) id: TypeId,
    /// An index into the type table, perhaps with [`POINTER_TO`].
    origin: u32,
}

/// Marks an origin as that of the pointee.
const POINTER_TO: u32 = 1 << 31;
const NO_ORIGIN: u32 = u32::MAX;

impl FileType {
    pub(super) fn plain(id: TypeId) -> FileType {
        FileType { id, origin: NO_ORIGIN }
    }

    /// `id`, which is a pointer to this type or a vector of such pointers.
    pub(super) fn pointed_to_by(self, id: TypeId) -> FileType {
        FileType {
            id,
            origin: if self.origin & POINTER_TO == 0 { self.origin | POINTER_TO } else { NO_ORIGIN },
        }
    }

    /// `id`, which has the same elements as this type, or has this type as its first.
    pub(super) fn within(self, id: TypeId) -> FileType {
        FileType { id, ..self }
    }
}

/// The file's type table.
#[derive(Default)]
pub(super) struct FileTypes {
    /// Each type, and the table indices of its parts or of its pointee.
    entries: Vec<(TypeId, Span)>,
    parts: Vec<u32>,
    pub(super) has_typed_pointers: bool,
}

impl FileTypes {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn push(&mut self, id: TypeId, parts: &[u64]) {
        let start = self.parts.len();
        self.parts.extend(parts.iter().map(|&part| part as u32));
        self.entries.push((id, Span::tail(&self.parts, start)));
    }

    #[inline]
    pub(super) fn get(&self, index: u64) -> Result<FileType> {
        Ok(FileType { id: entry(&self.entries, index, "type")?.0, origin: index as u32 })
    }

    /// The type alone, which is all there is to it without typed pointers.
    #[inline]
    pub(super) fn find(&self, index: u64) -> Option<TypeId> {
        Some(self.entries.get(usize::try_from(index).ok()?)?.0)
    }

    fn listed_part(&self, origin: u32, index: usize) -> Option<FileType> {
        let (_, span) = self.entries.get(origin as usize)?;
        self.get((*self.parts[span.range()].get(index)?).into()).ok()
    }

    /// Part `index` of `whole`, in the order of [`Type::children`]. That part is `id`.
    #[inline]
    pub(super) fn part(&self, whole: FileType, index: usize, id: TypeId) -> FileType {
        if !self.has_typed_pointers {
            return FileType::plain(id);
        }
        let is_stand_in = self.entries.get(whole.origin as usize).is_none_or(|entry| entry.0 == id);
        let listed = self.listed_part(whole.origin, index).or_else(|| self.listed_part(whole.origin, 0));
        listed.filter(|part| part.id == id && !is_stand_in).unwrap_or(whole.within(id))
    }

    /// What a typed pointer, or each of a vector of them, points to.
    pub(super) fn pointee(&self, types: &Types, pointer: FileType) -> Result<FileType> {
        let scalar = self.part(pointer, 0, types.scalar(pointer.id));
        let pointee = match types[scalar.id] {
            Type::Ptr(_) if scalar.origin & POINTER_TO != 0 => {
                self.get((scalar.origin & !POINTER_TO).into()).ok()
            }
            Type::Ptr(_) => self.listed_part(scalar.origin, 0),
            _ => None,
        };
        pointee.ok_or_else(|| Error::new("this old form of record needs a typed pointer"))
    }

    /// The type that the indices of a `getelementptr` lead to, after the first. Each is given by its
    /// value, which matters for structures.
    pub(super) fn indexed(
        &self,
        types: &Types,
        source: FileType,
        indices: impl Iterator<Item = u64>,
    ) -> FileType {
        indices.fold(source, |ty, index| {
            self.part(ty, index as usize, types.element(ty.id, index).unwrap_or(ty.id))
        })
    }
}

/// A value with its type. A [`Value::index`] stands for an entry of [`Tables::retired`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) value: Value,
    pub(super) ty: FileType,
}

/// The tables of a module. While a function's constants and metadata are read, they are at the end.
#[derive(Default)]
pub(super) struct Tables {
    pub(super) version: u64,
    pub(super) types: FileTypes,
    pub(super) values: Vec<Slot>,
    pub(super) retired: Vec<Retired>,
    pub(super) metadata: Vec<Md>,
    pub(super) attribute_lists: Vec<AttrListId>,
    /// Whether some list has a `byval` or the like that does not say its type.
    pub(super) has_untyped_attributes: bool,
    /// The kinds of attachment that came in the order of their numbers, as all of LLVM's do; and the others.
    md_kinds: Vec<MdKind>,
    other_md_kinds: hashbrown::HashMap<u64, MdKind>,
    pub(super) bundle_tags: Vec<Name>,
    pub(super) sync_scopes: Vec<SyncScope>,
}

impl Tables {
    /// Whether the file has none of the old forms that change how instructions are read.
    pub(super) fn is_modern(&self) -> bool {
        self.version > 0
            && self.retired.is_empty()
            && !self.types.has_typed_pointers
            && !self.has_untyped_attributes
    }

    /// The list with this number, counting from 1.
    #[inline]
    pub(super) fn attribute_list(&self, number: u64) -> Result<AttrListId> {
        number
            .checked_sub(1)
            .map_or(Ok(AttrListId::EMPTY), |index| entry(&self.attribute_lists, index, "attribute list"))
    }

    #[inline]
    pub(super) fn md_kind(&self, number: u64) -> Result<MdKind> {
        self.find_md_kind(number).ok_or_else(|| missing("kind of attachment", number))
    }

    #[inline]
    fn find_md_kind(&self, number: u64) -> Option<MdKind> {
        let listed = usize::try_from(number).ok().and_then(|index| self.md_kinds.get(index));
        listed.or_else(|| self.other_md_kinds.get(&number)).copied()
    }

    pub(super) fn add_md_kind(&mut self, number: u64, kind: MdKind) -> Result<()> {
        require(self.find_md_kind(number).is_none(), "two kinds of attachment have one number")?;
        if number == self.md_kinds.len() as u64 {
            self.md_kinds.push(kind);
        } else {
            self.other_md_kinds.insert(number, kind);
        }
        Ok(())
    }

    /// A value that must be a constant outside any function.
    pub(super) fn constant(&self, number: u64) -> Result<ConstId> {
        let value = entry(&self.values, number, "value")?.value;
        value.as_const().ok_or_else(|| {
            let retired = value.as_index().map(|index| self.retired[index as usize].op.keyword());
            Error::new(format!(
                "a constant is needed here, and `{}` is no longer one",
                retired.unwrap_or("a local value")
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_of_attachment_come_in_any_order_but_only_once() {
        let (mut tables, numbers) = (Tables::default(), [0, 2, u64::MAX, 1, 3]);
        for (number, kind) in numbers.into_iter().zip(10..) {
            assert!(tables.md_kind(number).is_err());
            tables.add_md_kind(number, MdKind(kind)).unwrap();
        }
        for (number, kind) in numbers.into_iter().zip(10..) {
            assert!(tables.add_md_kind(number, MdKind(0)).is_err());
            assert_eq!(tables.md_kind(number).unwrap(), MdKind(kind));
        }
    }
}
