//! How the table describes one field of a debug-info node.

use super::dwarf::Vocabulary;

/// The number in an optional field that was not given.
pub const ABSENT: u64 = u64::MAX;

/// What a field holds, and so how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldType {
    /// Any metadata, or null.
    Node,
    /// A string. The empty one is held as null.
    String,
    /// A string, where the empty one differs from none.
    OptionalString,
    /// A size or offset: an `i64` constant that is written as a number, or any other metadata.
    Size,
    /// A bound: an `i64` constant that is written as a signed number, or any other metadata.
    Bound,
    /// A bound whose number is held as a `DIExpression` of one `DW_OP_consts`.
    ExpressionBound,
    /// An integer constant of any width, which bitcode holds inside the record.
    WideInt,
    /// A number up to this maximum.
    Unsigned(u64),
    /// A signed 32-bit number, sign-extended.
    Signed,
    /// 0 or 1.
    Bool,
    /// A number that has a name in this vocabulary.
    Enum(Vocabulary),
    /// Bits that have names in this vocabulary.
    Flags(Vocabulary),
}

impl FieldType {
    /// Whether the field is among a node's operands rather than among its numbers.
    #[inline]
    pub const fn is_ref(self) -> bool {
        use FieldType::*;
        matches!(self, Node | String | OptionalString | Size | Bound | ExpressionBound | WideInt)
    }
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The name in text.
    pub name: &'static str,
    /// What it holds.
    pub ty: FieldType,
    /// The number that it has when text leaves it out.
    pub default: u64,
    /// Whether LLVM's parser insists on it.
    pub required: bool,
    /// Whether text may not give it as `null` or as the empty string.
    pub non_null: bool,
    /// Whether it is printed even when it has its default.
    pub always_printed: bool,
    /// The first version of LLVM that has it, or 0 if all that can be written for do.
    pub(crate) since: u8,
    slot: u8,
    /// The bits of its slot that a number has: so many, after so many others.
    width: u8,
    shift: u8,
}

impl Field {
    /// A field with its index among the operands or among the numbers. Operands have LLVM's
    /// indices, since their order decides how nodes are numbered in text.
    pub(super) const fn new(name: &'static str, slot: u8, ty: FieldType) -> Field {
        Field {
            name,
            ty,
            default: 0,
            required: false,
            non_null: false,
            always_printed: false,
            since: 0,
            slot,
            width: u64::BITS as u8,
            shift: 0,
        }
    }

    #[inline]
    pub(crate) const fn slot(self) -> usize {
        self.slot as usize
    }

    /// This field's number, from the word in its slot.
    #[inline(always)]
    pub(crate) const fn number_in(self, word: u64) -> u64 {
        word >> self.shift & self.mask()
    }

    /// The word in its slot, with another number in this field.
    #[inline(always)]
    pub(crate) const fn with_number(self, word: u64, number: u64) -> u64 {
        word & !(self.mask() << self.shift) | (number & self.mask()) << self.shift
    }

    #[inline(always)]
    const fn mask(self) -> u64 {
        u64::MAX >> (u64::BITS - self.width as u32)
    }

    /// Has only the lower or the upper half of its slot. Its default must be 0.
    pub(super) const fn half(self, which: u8) -> Field {
        Field { width: 32, shift: 32 * which, ..self }
    }

    pub(super) const fn required(self) -> Field {
        Field { required: true, ..self }
    }

    pub(super) const fn non_null(self) -> Field {
        Field { non_null: true, ..self }
    }

    pub(super) const fn printed(self) -> Field {
        Field { always_printed: true, ..self }
    }

    pub(super) const fn since(self, since: u8) -> Field {
        Field { since, ..self }
    }

    pub(super) const fn or(self, default: u64) -> Field {
        Field { default, ..self }
    }
}

/// The number of operands, or of numbers, that a node with these fields has.
pub(super) const fn slot_count(fields: &[Field], refs: bool) -> usize {
    let (mut count, mut index) = (0, 0);
    while index < fields.len() {
        if fields[index].ty.is_ref() == refs && fields[index].slot() >= count {
            count = fields[index].slot() + 1;
        }
        index += 1;
    }
    count
}

/// The numbers of a node whose fields all have their defaults.
pub(super) const fn default_ints<const N: usize>(fields: &[Field]) -> [u64; N] {
    let (mut ints, mut index) = ([0; N], 0);
    while index < fields.len() {
        if !fields[index].ty.is_ref() {
            ints[fields[index].slot()] = fields[index].default;
        }
        index += 1;
    }
    ints
}
