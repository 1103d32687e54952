//! Splits a read or write of any size into the accesses that its space and alignment allow.

use smallvec::smallvec;

use crate::lir::builder::Builder;
use crate::lir::{Access, Op, Space, Value, Widths, Words};

/// An address, with how to access it.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub words: Words,
    pub align: u64,
    /// Its size is chosen for each piece.
    pub access: Access,
    pub widths: Widths,
}

impl Pointer {
    pub fn space(&self) -> Space {
        self.access.space
    }

    /// The first access of `bytes`.
    fn piece(&self, bytes: u32) -> Access {
        let access = Access { align: self.align.min(64) as u8, ..self.access };
        Access { bytes: self.widths.first_piece(access, bytes), ..access }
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

    /// Adds up an address, with every constant last, where it can become the offset of an access.
    pub(super) fn sum_address(&mut self, terms: &[Words], mut constant: u64) -> Words {
        let count = terms[0].len();
        let mut sum: Option<Words> = None;
        for term in terms {
            let (rest, offset) =
                if count <= 2 { self.function.split_constant(term) } else { (term.clone(), 0) };
            constant = constant.wrapping_add(offset as u64);
            if !rest.is_empty() {
                sum = Some(sum.map_or_else(|| rest.clone(), |sum| self.add_words(&sum, &rest)));
            }
        }
        let constant = self.constant_words(constant, count);
        sum.map_or_else(|| constant.clone(), |sum| self.add_words(&sum, &constant))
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
            let access = at.piece(bytes - done);
            visit(self, access, &at.words, done);
            done += u32::from(access.bytes);
        }
    }

    /// Gives the bytes packed into words.
    pub(super) fn load_bytes(&mut self, pointer: &Pointer, bytes: u32) -> Words {
        // An aligned dword lies within one page, so the scalar unit may read all of it.
        let bytes = if pointer.access.is_unchanging && pointer.align >= 4 {
            bytes.next_multiple_of(4)
        } else {
            bytes
        };
        let mut pieces: smallvec::SmallVec<[(Words, u32); 1]> = smallvec![];
        self.for_each_piece(pointer, bytes, |this, access, address, _| {
            let bits = 8 * u32::from(access.bytes);
            let words = this.access_memory(Op::Load(access), address, &[], access.words());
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
