//! Operands.

use std::fmt;

use crate::limits::MAX_INDEX;
use crate::{ConstId, Name};

handle! {
    /// An instruction of one [`Body`](crate::Body).
    InstId, "inst"
}

handle! {
    /// A basic block of one [`Body`](crate::Body).
    BlockId, "block"
}

handle! {
    /// A [`MdOperand`](crate::MdOperand) of one [`Body`](crate::Body).
    MdOperandId, "mdoperand"
}

/// An operand of an instruction: a [`ValueKind`] packed into 32 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// What an operand refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of an instruction.
    Inst(InstId),
    /// The function's argument with this number.
    Arg(u32),
    /// A constant, the address of a global, or inline assembly.
    Const(ConstId),
    /// A basic block.
    Block(BlockId),
    /// An argument of type `metadata`.
    Metadata(MdOperandId),
    /// No value but a number, such as an index of `extractvalue`.
    Index(u32),
    /// No value but the tag that opens an operand bundle.
    Bundle(Name),
}

const TAG_BITS: u32 = 3;
const INST: u32 = 0;
const ARG: u32 = 1;
const CONST: u32 = 2;
const BLOCK: u32 = 3;
const METADATA: u32 = 4;
const INDEX: u32 = 5;
const BUNDLE: u32 = 6;
/// A reader's stand-in for a value that it has not met yet. None survives reading.
const FORWARD: u32 = 7;

impl Value {
    /// One more than the highest kind that [`Value::split`] gives.
    pub(crate) const KINDS: usize = 1 << TAG_BITS;

    /// A number for the kind, and the index within that kind.
    #[inline(always)]
    pub(crate) fn split(self) -> (usize, u32) {
        (self.0 as usize % Value::KINDS, self.0 >> TAG_BITS)
    }

    #[inline]
    fn pack(tag: u32, index: u32) -> Value {
        debug_assert!(index <= MAX_INDEX);
        Value(index << TAG_BITS | tag)
    }

    #[inline]
    fn unpack(self, tag: u32) -> Option<u32> {
        (self.0 & ((1 << TAG_BITS) - 1) == tag).then_some(self.0 >> TAG_BITS)
    }

    /// The function's argument with this number.
    #[inline]
    pub fn arg(number: u32) -> Value {
        Value::pack(ARG, number)
    }

    /// See [`ValueKind::Index`]. The number is at most [`MAX_INDEX`].
    pub fn index(number: u32) -> Value {
        Value::pack(INDEX, number)
    }

    /// See [`ValueKind::Bundle`].
    pub fn bundle(tag: Name) -> Value {
        Value::pack(BUNDLE, tag.0)
    }

    pub(crate) fn forward(number: u32) -> Value {
        Value::pack(FORWARD, number)
    }

    #[inline]
    pub(crate) fn as_forward(self) -> Option<u32> {
        self.unpack(FORWARD)
    }

    /// What the operand refers to.
    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = self.0 >> TAG_BITS;
        match self.0 & ((1 << TAG_BITS) - 1) {
            INST => ValueKind::Inst(InstId(index)),
            ARG => ValueKind::Arg(index),
            CONST => ValueKind::Const(ConstId(index)),
            BLOCK => ValueKind::Block(BlockId(index)),
            METADATA => ValueKind::Metadata(MdOperandId(index)),
            BUNDLE => ValueKind::Bundle(Name(index)),
            _ => ValueKind::Index(index),
        }
    }

    /// The instruction, if this is the result of one.
    #[inline]
    pub fn as_inst(self) -> Option<InstId> {
        self.unpack(INST).map(InstId)
    }

    /// The argument's number, if this is one.
    #[inline]
    pub fn as_arg(self) -> Option<u32> {
        self.unpack(ARG)
    }

    /// The constant, if this is one.
    #[inline]
    pub fn as_const(self) -> Option<ConstId> {
        self.unpack(CONST).map(ConstId)
    }

    /// The block, if this is one.
    #[inline]
    pub fn as_block(self) -> Option<BlockId> {
        self.unpack(BLOCK).map(BlockId)
    }

    /// The metadata, if this is some.
    #[inline]
    pub fn as_metadata(self) -> Option<MdOperandId> {
        self.unpack(METADATA).map(MdOperandId)
    }

    /// The number, if this is a [`ValueKind::Index`].
    #[inline]
    pub fn as_index(self) -> Option<u32> {
        self.unpack(INDEX)
    }

    /// The tag, if this opens an operand bundle.
    #[inline]
    pub fn as_bundle(self) -> Option<Name> {
        self.unpack(BUNDLE).map(Name)
    }
}

macro_rules! value_from {
    ($($handle:ident $tag:ident),*) => {$(
        impl From<$handle> for Value {
            #[inline]
            fn from(id: $handle) -> Value {
                Value::pack($tag, id.0)
            }
        }
    )*};
}

value_from!(InstId INST, ConstId CONST, BlockId BLOCK, MdOperandId METADATA);

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}
