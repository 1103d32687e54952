//! Splits a read or write of any size into the accesses that its space and alignment allow.

use smallvec::smallvec;

use super::bits::words_for;
use crate::lir::builder::Builder;
use crate::lir::{Access, Op, Space, Value, Words};

/// An address, with how to access it.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub words: Words,
    pub align: u64,
    /// Its size is chosen for each piece.
    pub access: Access,
    /// The most bytes that one vector access moves.
    pub widest: u32,
    /// An access needs the alignment of its size, up to this much.
    pub strictest: u32,
    /// Whether there are accesses of three dwords.
    pub has_triples: bool,
}

impl Pointer {
    pub fn space(&self) -> Space {
        self.access.space
    }

    /// The size of the first access of `bytes`.
    fn piece(&self, bytes: u32) -> u32 {
        let widest = if self.access.may_be_scalar && self.align >= 4 { 64 } else { self.widest };
        let is_allowed = |size: u32| {
            self.align >= size.next_power_of_two().min(self.strictest).into()
                && (size != 12 || self.has_triples)
        };
        [64, 32, 16, 12, 8, 4, 2]
            .into_iter()
            .find(|&size| size <= bytes.min(widest) && is_allowed(size))
            .unwrap_or(1)
    }
}

impl Builder {
    /// `pointer` plus an unsigned `offset`, which is a multiple of `stride`.
    pub(super) fn advance(&mut self, pointer: &Pointer, offset: &[Value], stride: u64) -> Pointer {
        // Evergreen's global addresses have one word.
        let count = pointer.space().address_words().min(pointer.words.len());
        let offset = self.extend(offset, 32 * offset.len() as u32, false, count);
        let align = pointer.align.min(1 << stride.trailing_zeros().min(32));
        let mut words = self.add_words(&pointer.words[..count], &offset);
        words.extend_from_slice(&pointer.words[count..]);
        Pointer { words, align, ..*pointer }
    }

    pub(super) fn advance_by(&mut self, pointer: &Pointer, bytes: u64) -> Pointer {
        let offset = self.constant_words(bytes, pointer.words.len());
        self.advance(pointer, &offset, bytes)
    }

    /// Calls `visit` with the access, address and offset of each piece.
    fn for_each_piece(
        &mut self,
        pointer: &Pointer,
        bytes: u32,
        mut visit: impl FnMut(&mut Self, Access, &[Value], u32),
    ) {
        let mut done = 0;
        while done < bytes {
            let at = self.advance_by(pointer, done.into());
            let size = at.piece(bytes - done);
            let may_be_scalar = at.access.may_be_scalar && at.align >= 4 && size >= 4;
            visit(self, Access { bytes: size as u8, may_be_scalar, ..at.access }, &at.words, done);
            done += size;
        }
    }

    /// Gives the bytes packed into words.
    pub(super) fn load_bytes(&mut self, pointer: &Pointer, bytes: u32) -> Words {
        // An aligned dword lies within one page, so the scalar unit may read all of it.
        let bytes = if pointer.access.may_be_scalar && pointer.align >= 4 {
            bytes.next_multiple_of(4)
        } else {
            bytes
        };
        let mut pieces: smallvec::SmallVec<[(Words, u32); 1]> = smallvec![];
        self.for_each_piece(pointer, bytes, |this, access, address, _| {
            let bits = 8 * u32::from(access.bytes);
            let words = this.access_memory(Op::Load(access), address, &[], words_for(bits));
            this.assume(words[0], crate::lir::low_bits(bits));
            pieces.push((words, bits));
        });
        self.concat(pieces.iter().map(|(words, bits)| (&words[..], *bits)))
    }

    pub(super) fn store_bytes(&mut self, pointer: &Pointer, packed: &[Value], bytes: u32) {
        self.for_each_piece(pointer, bytes, |this, access, address, offset| {
            let data = this.field(packed, 8 * offset, 8 * u32::from(access.bytes));
            if access.is_volatile || !data.iter().all(|&word| this.is_undef(word)) {
                this.access_memory(Op::Store(access), address, &data, 0);
            }
        });
    }
}
