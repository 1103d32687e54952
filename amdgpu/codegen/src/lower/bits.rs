//! How IR types map to lists of values, and how those lists are cut and joined by bits.
//!
//! An `i1` is a truth value. Any other scalar takes as many words as its bits need, and the spare
//! bits of its last word hold anything. Vectors and aggregates list their elements one after another,
//! so a `<4 x i8>` takes four words. The *packed* form of a value is its image in memory.

use bcforge_ir::FloatKind;
use smallvec::smallvec;

use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value, Words, low_bits};

/// An integer, pointer or floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scalar {
    pub bits: u32,
    pub float: Option<FloatKind>,
    /// An offset in the first word, and a buffer resource in the other four.
    pub is_fat_pointer: bool,
}

impl Scalar {
    pub fn words(self) -> usize {
        words_for(self.bits)
    }
}

/// A vector, or a scalar as a vector of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub scalar: Scalar,
    pub len: usize,
}

impl Shape {
    pub fn words(self) -> usize {
        self.scalar.words() * self.len
    }

    pub fn bits(self) -> u32 {
        self.scalar.bits * self.len as u32
    }

    /// The words of each element of a value.
    pub fn elements(self, words: &[Value]) -> std::slice::Chunks<'_, Value> {
        words.chunks(self.scalar.words())
    }
}

pub(super) fn words_for(bits: u32) -> usize {
    bits.div_ceil(32) as usize
}

impl Builder {
    /// Extends a `bits`-wide integer to fill `count` words, or drops the words beyond them.
    pub(super) fn extend(&mut self, words: &[Value], bits: u32, is_signed: bool, count: usize) -> Words {
        let mut out = Words::from_slice(&words[..words.len().min(count)]);
        if self.is_bool(words[0]) {
            out[0] = self.select_const(words[0], if is_signed { u32::MAX } else { 1 }, 0);
        } else if let (true, spare @ 1..) = (count >= words.len(), bits % 32) {
            out[words.len() - 1] = match is_signed {
                true => self.int_const(IntOp::SignExtend, words[words.len() - 1], spare),
                false => self.int_const(IntOp::And, words[words.len() - 1], low_bits(spare)),
            };
        }
        if count > out.len() {
            let fill = if is_signed { self.sign_word(&out) } else { self.constant(0) };
            out.resize(count, fill);
        }
        out
    }

    /// Defines the spare bits of an integer. A truth value becomes a word.
    pub(super) fn clean(&mut self, words: &[Value], bits: u32, is_signed: bool) -> Words {
        self.extend(words, bits, is_signed, words.len())
    }

    /// All ones if a clean signed integer is negative.
    pub(super) fn sign_word(&mut self, words: &[Value]) -> Value {
        let top = words[words.len() - 1];
        if self.function[top].sign_bits == 32 { top } else { self.int_const(IntOp::AShr, top, 31) }
    }

    /// The low `bits` of an integer held in words.
    pub(super) fn truncate(&mut self, words: &[Value], bits: u32) -> Words {
        if bits > 1 || self.is_bool(words[0]) {
            return Words::from_slice(&words[..words_for(bits)]);
        }
        let bit = self.int_const(IntOp::And, words[0], 1);
        smallvec![self.compare_const(Predicate::Ne, bit, 0)]
    }

    /// Converts between integer widths.
    pub(super) fn resize(&mut self, words: &[Value], from: u32, to: u32, is_signed: bool) -> Words {
        if to > from { self.extend(words, from, is_signed, words_for(to)) } else { self.truncate(words, to) }
    }

    pub(super) fn pack(&mut self, shape: Shape, words: &[Value]) -> Words {
        if shape.scalar.bits.is_multiple_of(32) {
            return Words::from_slice(words);
        }
        self.concat(shape.elements(words).map(|element| (element, shape.scalar.bits)))
    }

    pub(super) fn unpack(&mut self, shape: Shape, packed: &[Value]) -> Words {
        let bits = shape.scalar.bits;
        if bits.is_multiple_of(32) {
            return Words::from_slice(&packed[..shape.words()]);
        }
        let element = |index: u32| {
            let field = self.field(packed, index * bits, bits);
            self.truncate(&field, bits)
        };
        (0..shape.len as u32).flat_map(element).collect()
    }

    /// An integer constant of `count` words, with `bits` at the bottom and zeros above.
    pub(super) fn constant_words(&mut self, bits: u64, count: usize) -> Words {
        (0..count as u32)
            .map(|index| self.constant(bits.checked_shr(32 * index).unwrap_or(0) as u32))
            .collect()
    }

    /// An integer constant of `count` words with its lowest `ones` bits set.
    pub(super) fn low_ones(&mut self, ones: u32, count: usize) -> Words {
        (0..count as u32).map(|index| self.constant(low_bits(ones.saturating_sub(32 * index)))).collect()
    }

    /// Applies a bitwise operation word by word.
    pub(super) fn bitwise(&mut self, op: IntOp, a: &[Value], b: &[Value]) -> Words {
        a.iter().zip(b).map(|(&a, &b)| self.int(op, a, b)).collect()
    }
}
