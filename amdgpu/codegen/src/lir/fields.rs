//! Cuts fields out of words, and joins them into words.

use smallvec::SmallVec;

use super::builder::Builder;
use super::{IntOp, Value, Words, low_bits};

/// Part of a word being put together.
#[derive(Clone, Copy)]
struct Piece {
    value: Value,
    shift: u32,
    width: u32,
}

type Pieces = SmallVec<[Piece; 4]>;

impl Builder {
    /// The 32 bits at `shift` of `high:low`.
    pub fn funnel_right(&mut self, high: Value, low: Value, shift: u32) -> Value {
        if shift == 0 {
            return low;
        }
        let (low, high) =
            (self.int_const(IntOp::LShr, low, shift), self.int_const(IntOp::Shl, high, 32 - shift));
        self.or(high, low)
    }

    /// The `bits` at `offset` of packed words.
    pub fn field(&mut self, packed: &[Value], offset: u32, bits: u32) -> Words {
        let word = |start: u32| {
            let (index, shift) = ((start / 32) as usize, start % 32);
            if shift + (offset + bits - start).min(32) > 32 {
                self.funnel_right(packed[index + 1], packed[index], shift)
            } else if shift == 0 || self.is_undef(packed[index]) {
                packed[index]
            } else {
                self.int_const(IntOp::LShr, packed[index], shift)
            }
        };
        (offset..offset + bits).step_by(32).map(word).collect()
    }

    /// Joins integers of the given widths, the first lowest.
    pub fn concat<'a>(&mut self, parts: impl IntoIterator<Item = (&'a [Value], u32)>) -> Words {
        let (mut out, mut pieces, mut filled) = (Words::new(), Pieces::new(), 0);
        for (words, bits) in parts {
            for (&word, done) in words.iter().zip((0..bits).step_by(32)) {
                let value = if self.is_bool(word) { self.select_const(word, 1, 0) } else { word };
                let (width, room) = ((bits - done).min(32), 32 - filled);
                pieces.push(Piece { value, shift: filled, width: width.min(room) });
                filled = (filled + width) % 32;
                if width >= room {
                    out.push(self.join(&mut pieces));
                    pieces.clear();
                }
                if width > room {
                    pieces.push(Piece {
                        value: self.int_const(IntOp::LShr, value, room),
                        shift: 0,
                        width: filled,
                    });
                }
            }
        }
        if !pieces.is_empty() {
            out.push(self.join(&mut pieces));
        }
        out
    }

    fn join(&mut self, pieces: &mut Pieces) -> Value {
        pieces.retain(|piece| !self.is_undef(piece.value));
        // Pieces that were cut from one word, and are back in their places, are that word.
        let origin = |piece: &Piece| match self.function.with_constant(piece.value, IntOp::LShr) {
            _ if piece.shift == 0 => Some(piece.value),
            shifted => shifted.filter(|&(_, amount)| amount == piece.shift).map(|(word, _)| word),
        };
        let Some(first) = pieces.first() else { return self.undef(false) };
        if let Some(word) =
            origin(first).filter(|&word| pieces.iter().all(|piece| origin(piece) == Some(word)))
        {
            return word;
        }
        let mut word = self.constant(0);
        for (index, piece) in pieces.iter().enumerate() {
            let mask = if index + 1 == pieces.len() { u32::MAX } else { low_bits(piece.width) };
            let masked = self.int_const(IntOp::And, piece.value, mask);
            let placed = self.int_const(IntOp::Shl, masked, piece.shift);
            word = self.or(placed, word);
        }
        word
    }

    /// The word from which these `bits`-wide fields were cut, if each is in its place.
    pub fn origin_of(&self, fields: &[Value], bits: u32) -> Option<Value> {
        let is_cut = |(index, &field): (usize, &Value)| {
            self.function.with_constant(field, IntOp::LShr) == Some((fields[0], index as u32 * bits))
        };
        fields.iter().enumerate().skip(1).all(is_cut).then_some(fields[0])
    }
}
