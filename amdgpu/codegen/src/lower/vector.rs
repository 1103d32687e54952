//! Elements of vectors and aggregates. A variable index shifts a word, or selects among all the elements.

use std::ops::Range;

use bcforge_ir::{self as ir, TypeId};
use smallvec::smallvec;

use super::Lowerer;
use super::bits::Shape;
use crate::error::Result;
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Value, Words, low_bits};

/// Whether a vector of bytes or halves fits one word, where a shift finds an element.
fn is_small(shape: Shape) -> bool {
    shape.len > 1 && matches!(shape.scalar.bits, 8 | 16) && shape.bits() <= 32
}

impl Builder {
    /// `word`, with `new` as the `index`th of its fields of `bits`.
    fn replace_field(&mut self, word: Value, index: Value, new: Value, bits: u32) -> Value {
        let (shift, ones) = (self.int_const(IntOp::Mul, index, bits), self.constant(low_bits(bits)));
        let (mask, placed) = (self.int(IntOp::Shl, ones, shift), self.int(IntOp::Shl, new, shift));
        let others = self.not(mask);
        let (placed, kept) = (self.and(placed, mask), self.and(word, others));
        self.or(placed, kept)
    }
}

impl Lowerer<'_> {
    pub(super) fn extract_element(&mut self, operands: &[ir::Value]) -> Result<Words> {
        let ((vector, shape), index) = (self.shaped(operands[0])?, self.word(operands[1], false)?);
        let mut elements = shape.elements(&vector);
        if let Some(position) = self.b.as_const(index) {
            return Ok(Words::from_slice(elements.nth(position as usize % shape.len).unwrap_or_default()));
        }
        if is_small(shape) {
            let (word, shift) =
                (self.b.pack(shape, &vector)[0], self.b.int_const(IntOp::Mul, index, shape.scalar.bits));
            return Ok(smallvec![self.b.int(IntOp::LShr, word, shift)]);
        }
        let first = Words::from_slice(elements.next().unwrap_or_default());
        Ok(elements.zip(1..).fold(first, |chosen, (element, position)| {
            let is_meant = self.b.compare_const(Predicate::Eq, index, position);
            self.b.select_each(is_meant, element, &chosen)
        }))
    }

    pub(super) fn insert_element(&mut self, operands: &[ir::Value]) -> Result<Words> {
        let ((mut vector, shape), new) = (self.shaped(operands[0])?, self.value(operands[1])?);
        let index = self.word(operands[2], false)?;
        if is_small(shape) && self.b.as_const(index).is_none() {
            let word = self.b.pack(shape, &vector)[0];
            let word = self.b.replace_field(word, index, new[0], shape.scalar.bits);
            return Ok(self.b.unpack(shape, &[word]));
        }
        for (element, position) in vector.chunks_mut(shape.scalar.words()).zip(0..) {
            if self.b.as_const(index).is_none_or(|index| index == position) {
                let is_meant = self.b.compare_const(Predicate::Eq, index, position);
                element.copy_from_slice(&self.b.select_each(is_meant, &new, element));
            }
        }
        Ok(vector)
    }

    pub(super) fn shuffle(&mut self, operands: &[ir::Value]) -> Result<Words> {
        let ((mut both, shape), mask) = (self.shaped(operands[0])?, self.value(operands[2])?);
        both.extend(self.value(operands[1])?);
        let size = shape.scalar.words();
        let undefined = vec![self.b.undef(shape.scalar.bits == 1); size];
        let element = |&index| {
            self.b.as_const(index).map_or(&undefined[..], |index| &both[index as usize * size..][..size])
        };
        let mut words = Words::with_capacity(mask.len() * size);
        mask.iter().map(element).for_each(|element| element.iter().for_each(|&word| words.push(word)));
        Ok(words)
    }

    /// The words of the member at `indices`.
    fn member(&self, mut ty: TypeId, indices: &[ir::Value]) -> Result<Range<usize>> {
        let mut start = 0;
        for index in indices.iter().filter_map(|index| index.as_index()) {
            let element = self.ctx.types.element(ty, index.into()).expect("an index is within its aggregate");
            start += match self.ctx.types.as_struct(ty) {
                Some(structure) => structure.fields[..index as usize]
                    .iter()
                    .map(|&field| self.word_count(field))
                    .sum::<Result<_>>()?,
                None => index as usize * self.word_count(element)?,
            };
            ty = element;
        }
        Ok(start..start + self.word_count(ty)?)
    }

    pub(super) fn extract_value(&mut self, operands: &[ir::Value]) -> Result<Words> {
        let range = self.member(self.type_of(operands[0]), &operands[1..])?;
        Ok(Words::from_slice(&self.value(operands[0])?[range]))
    }

    pub(super) fn insert_value(&mut self, operands: &[ir::Value]) -> Result<Words> {
        let (mut aggregate, range) =
            (self.value(operands[0])?, self.member(self.type_of(operands[0]), &operands[2..])?);
        aggregate[range].copy_from_slice(&self.value(operands[1])?);
        Ok(aggregate)
    }
}
