//! Short texts that are appended by one copy of a fixed size, which is faster than a call of `memcpy` and has no
//! branch on the length.

use std::num::NonZero;

pub(super) const EIGHT_DIGITS: u64 = 100_000_000;
pub(super) const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The digits of a number below [`EIGHT_DIGITS`], one a byte, with the first in the lowest.
///
/// The number is split into halves, quarters and eighths, all parts at once. Multiplying and shifting divides
/// exactly for numbers so small.
#[inline(always)]
pub(super) const fn eight_digits(number: u32) -> u64 {
    let halves = (number / 10_000) as u64 | ((number % 10_000) as u64) << 32;
    let hundreds = (halves * 10_486) >> 20 & 0x7F_0000_007F;
    let quarters = hundreds | (halves - 100 * hundreds) << 16;
    let tens = (quarters * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (quarters - 10 * tens) << 8
}

/// The digits of a number below [`EIGHT_DIGITS`] as text, with the first in the lowest byte, and their count.
#[inline(always)]
pub(super) const fn decimal(number: u32) -> (u64, u32) {
    // Lengths are too irregular to predict, so the leading zeros are dropped without a branch.
    let digits = eight_digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    ((digits | ASCII_ZEROS) >> (8 * zeros), 8 - zeros)
}

/// The digits of the numbers below a thousand, with their count in the last byte.
static SMALL_NUMBERS: [[u8; 4]; 1000] = {
    let (mut table, mut number) = ([[0; 4]; 1000], 0);
    while number < table.len() {
        let (digits, count) = decimal(number as u32);
        table[number] = (digits as u32 | count << 24).to_le_bytes();
        number += 1;
    }
    table
};

/// The digits of a number below a thousand, and their count.
#[inline(always)]
pub(super) fn small_number(number: u64) -> Option<(&'static [u8; 4], usize)> {
    let digits = SMALL_NUMBERS.get(usize::try_from(number).ok()?)?;
    Some((digits, digits[3].into()))
}

/// A number that is printed many times, and so is spelt once.
///
/// The lowest byte is one more than the count of the digits, which fill the others. If they are too many, it is
/// [`Draft::SPOILT`] and the others hold the number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Numeral(NonZero<u64>);

impl Numeral {
    #[inline]
    pub(crate) fn new(number: u32) -> Numeral {
        let packed = if u64::from(number) < EIGHT_DIGITS / 10 {
            let (digits, count) = decimal(number);
            digits << 8 | u64::from(count + 1)
        } else {
            u64::from(number) << 8 | Draft::SPOILT as u64
        };
        Numeral(NonZero::new(packed).expect("a count of digits or a large number"))
    }

    /// The numeral of `number`, which is one more than this one's.
    #[inline(always)]
    pub(crate) fn next(self, number: u32) -> Numeral {
        match self.0.get() as u8 {
            count @ ..=8 if !number.is_multiple_of(10) => {
                Numeral(self.0.saturating_add(1 << (8 * (count - 1))))
            }
            _ => Numeral::new(number),
        }
    }

    /// One byte and then the digits, from the lowest byte up, and their count.
    #[inline(always)]
    pub(super) fn after(self, lead: u8) -> ([u8; 8], usize) {
        ((self.0.get() & !0xFF | u64::from(lead)).to_le_bytes(), usize::from(self.0.get() as u8))
    }

    /// The number, if it has too many digits.
    #[inline(always)]
    pub(super) fn long(self) -> Option<u64> {
        (self.after(0).1 == Draft::SPOILT).then_some(self.0.get() >> 8)
    }
}

/// A text of up to 31 bytes. The last byte holds its length.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(crate) struct Piece([u8; Piece::SIZE]);

impl Piece {
    pub(super) const SIZE: usize = 32;

    /// Stands for a text that is too long or not known. Its length spoils any [`Draft`].
    pub(crate) const ABSENT: Piece = Piece([u8::MAX; Piece::SIZE]);

    /// [`Piece::ABSENT`] if the text is too long.
    #[inline]
    pub(crate) const fn new(text: &[u8]) -> Piece {
        let mut piece = Piece::ABSENT;
        if !Piece::is_too_long(text) {
            piece.0.split_at_mut(text.len()).0.copy_from_slice(text);
            piece.0[Piece::SIZE - 1] = text.len() as u8;
        }
        piece
    }

    pub(crate) const fn is_too_long(text: &[u8]) -> bool {
        text.len() >= Piece::SIZE
    }

    /// The bytes, and how many of them are the text.
    #[inline(always)]
    pub(super) fn parts(&self) -> (&[u8; Piece::SIZE], usize) {
        (&self.0, self.0[Piece::SIZE - 1].into())
    }

    #[inline(always)]
    pub(crate) fn present(&self) -> Option<&Piece> {
        (self.parts().1 < Piece::SIZE).then_some(self)
    }

    pub(crate) fn text(&self) -> Option<&[u8]> {
        self.0.get(..self.parts().1)
    }
}

/// A line that is written with no check of its length until it is whole. One that has grown too long by then has
/// overwritten its own start, and is discarded.
pub(crate) struct Draft<'a> {
    bytes: &'a mut [u8; Draft::ROOM],
    len: usize,
}

impl<'a> Draft<'a> {
    /// The least length that is too long.
    const SPOILT: usize = u8::MAX as usize;
    pub(crate) const ROOM: usize = Draft::SPOILT + Piece::SIZE;

    #[inline(always)]
    pub(crate) fn new(bytes: &'a mut [u8; Draft::ROOM]) -> Self {
        Draft { bytes, len: 0 }
    }

    /// The length, unless the draft is spoilt.
    #[inline(always)]
    pub(crate) fn finish(self) -> Option<usize> {
        (self.len < Draft::SPOILT).then_some(self.len)
    }

    #[inline(always)]
    fn first_of(&mut self, bytes: &[u8], count: usize) -> &mut Self {
        self.bytes[usize::from(self.len as u8)..][..bytes.len()].copy_from_slice(bytes);
        self.len += count;
        self
    }

    /// Appends a text that is no longer than a piece.
    #[inline(always)]
    pub(crate) fn str(&mut self, text: &str) -> &mut Self {
        self.first_of(text.as_bytes(), text.len())
    }

    /// Appends a text of any length.
    #[inline(always)]
    pub(crate) fn long(&mut self, text: &[u8]) -> &mut Self {
        if self.len + text.len() < Draft::SPOILT {
            return self.first_of(text, text.len());
        }
        self.len += text.len();
        self
    }

    /// Appends a text if a condition holds, without a branch.
    #[inline(always)]
    pub(crate) fn str_if(&mut self, holds: bool, text: &str) -> &mut Self {
        self.first_of(text.as_bytes(), usize::from(holds) * text.len())
    }

    #[inline(always)]
    pub(crate) fn piece(&mut self, piece: &Piece) -> &mut Self {
        let (bytes, count) = piece.parts();
        self.first_of(bytes, count)
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, number: u64) -> &mut Self {
        if let Some((digits, count)) = small_number(number) {
            return self.first_of(digits, count);
        }
        let (digits, count) =
            if number < EIGHT_DIGITS { decimal(number as u32) } else { (0, Draft::SPOILT as u32) };
        self.first_of(&digits.to_le_bytes(), count as usize)
    }

    /// Appends one byte, such as a sigil, and then a number.
    #[inline(always)]
    pub(crate) fn numeral(&mut self, lead: u8, numeral: Numeral) -> &mut Self {
        let (bytes, count) = numeral.after(lead);
        self.first_of(&bytes, count)
    }
}
