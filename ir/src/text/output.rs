//! Appending numbers, strings and names to a buffer. The result is always printable ASCII.

use std::num::NonZero;

/// A buffer of text.
#[derive(Default)]
pub(crate) struct Output(pub(crate) Vec<u8>);

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

const EIGHT_DIGITS: u64 = 100_000_000;
const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The digits of a number below [`EIGHT_DIGITS`], one a byte, with the first in the lowest.
///
/// The number is split into halves, quarters and eighths, all parts at once. Multiplying and shifting divides
/// exactly for numbers so small.
#[inline]
fn eight_digits(number: u32) -> u64 {
    let halves = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (halves * 10_486) >> 20 & 0x7F_0000_007F;
    let quarters = hundreds | (halves - 100 * hundreds) << 16;
    let tens = (quarters * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (quarters - 10 * tens) << 8
}

/// The digits of a number below [`EIGHT_DIGITS`] as text, with the first in the lowest byte, and their count.
#[inline]
fn decimal(number: u32) -> (u64, u32) {
    // Lengths are too irregular to predict, so the leading zeros are dropped without a branch.
    let digits = eight_digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    ((digits | ASCII_ZEROS) >> (8 * zeros), 8 - zeros)
}

/// A number that is printed many times, and so is spelt once.
///
/// The lowest byte counts the digits, which fill the others. If they are too many, it is 0 and the others hold
/// the number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Numeral(NonZero<u64>);

impl Numeral {
    #[inline(always)]
    pub(crate) fn new(number: u32) -> Numeral {
        let packed = if u64::from(number) < EIGHT_DIGITS / 10 {
            let (digits, count) = decimal(number);
            digits << 8 | u64::from(count)
        } else {
            u64::from(number) << 8
        };
        Numeral(NonZero::new(packed).expect("a count of digits or a large number"))
    }

    /// The text of one byte, such as a sigil, and then the number.
    #[inline(always)]
    pub(crate) fn after(self, lead: u8) -> Piece {
        let (packed, mut piece) = (self.0.get(), Piece::EMPTY);
        if packed as u8 == 0 {
            return self.long_after(lead);
        }
        piece.bytes[..8].copy_from_slice(&(packed & !0xFF | u64::from(lead)).to_le_bytes());
        Piece { len: 1 + packed as u8, ..piece }
    }

    #[cold]
    fn long_after(self, lead: u8) -> Piece {
        let mut out = Output::default();
        out.numeral(lead, self);
        Piece::new(&out.0).expect("ten digits fit")
    }
}

/// A short text that is appended by one copy of a fixed size, which is faster than a call of `memcpy`.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    bytes: [u8; Piece::CAPACITY],
    len: u8,
}

impl Piece {
    /// With its length and a handle, it makes 32 bytes.
    const CAPACITY: usize = 27;

    pub(crate) const EMPTY: Piece = Piece { bytes: [0; Piece::CAPACITY], len: 0 };

    /// `None` if the text is too long.
    #[inline]
    pub(crate) const fn new(text: &[u8]) -> Option<Piece> {
        if text.len() > Piece::CAPACITY {
            return None;
        }
        let mut piece = Piece { len: text.len() as u8, ..Piece::EMPTY };
        piece.bytes.split_at_mut(text.len()).0.copy_from_slice(text);
        Some(piece)
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

/// Whether a name may hold this byte without quotes. It has no branches, so loops over it are vectorised.
#[inline]
fn is_plain(byte: u8) -> bool {
    ((byte | b' ').wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte == b'-')
        | (byte == b'.')
        | (byte == b'_')
}

/// Nearly all strings pass their tests, and without an early exit a test is vectorised.
#[inline]
fn holds_for_all(text: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let all = |bytes: &[u8]| bytes.iter().fold(true, |all, &byte| all & test(byte));
    match text.last_chunk::<16>() {
        Some(last) => text.as_chunks::<16>().0.iter().all(|chunk| all(chunk)) && all(last),
        None => all(text),
    }
}

fn needs_escape(byte: u8) -> bool {
    !(b' '..=b'~').contains(&byte) | (byte == b'"') | (byte == b'\\')
}

impl Output {
    #[inline(always)]
    pub(crate) fn str(&mut self, text: &str) -> &mut Output {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self, text: &[u8]) -> &mut Output {
        self.0.extend_from_slice(text);
        self
    }

    #[inline]
    pub(crate) fn char(&mut self, byte: u8) -> &mut Output {
        self.0.push(byte);
        self
    }

    /// Appends `keyword` and a space, unless it is empty.
    pub(crate) fn word(&mut self, keyword: &str) -> &mut Output {
        if keyword.is_empty() { self } else { self.str(keyword).char(b' ') }
    }

    /// Appends `", "`, except before the item with index 0.
    #[inline]
    pub(crate) fn comma(&mut self, index: usize) -> &mut Output {
        if index == 0 { self } else { self.str(", ") }
    }

    #[inline]
    pub(crate) fn number(&mut self, number: impl Into<u64>) -> &mut Output {
        let number = number.into();
        if number >= EIGHT_DIGITS {
            return self.long_number(number);
        }
        let (digits, count) = decimal(number as u32);
        self.first_of(&digits.to_le_bytes(), count as usize)
    }

    /// Appends one byte, such as a sigil, and then a number.
    #[inline(always)]
    pub(crate) fn numeral(&mut self, lead: u8, numeral: Numeral) {
        let packed = numeral.0.get();
        match packed as u8 {
            count @ 1.. if self.0.capacity() - self.0.len() >= 8 => {
                self.first_of(&(packed & !0xFF | u64::from(lead)).to_le_bytes(), 1 + usize::from(count));
            }
            _ => self.any_numeral(lead, packed),
        }
    }

    /// With this out of line, the usual case needs no stack frame.
    #[cold]
    #[inline(never)]
    fn any_numeral(&mut self, lead: u8, packed: u64) {
        match packed as u8 {
            0 => self.char(lead).number(packed >> 8),
            count => self.char(lead).first_of(&(packed >> 8).to_le_bytes(), count.into()),
        };
    }

    #[inline(never)]
    fn long_number(&mut self, number: u64) -> &mut Output {
        let last_digits = eight_digits((number % EIGHT_DIGITS) as u32) | ASCII_ZEROS;
        self.number(number / EIGHT_DIGITS).bytes(&last_digits.to_le_bytes())
    }

    /// Appends the first `count` bytes. One copy of a fixed size is faster than a call of `memcpy`.
    #[inline(always)]
    pub(crate) fn first_of<const N: usize>(&mut self, bytes: &[u8; N], count: usize) -> &mut Output {
        let end = self.0.len() + count;
        self.bytes(bytes).0.truncate(end);
        self
    }

    #[inline(always)]
    pub(crate) fn piece(&mut self, piece: &Piece) -> &mut Output {
        self.first_of(&piece.bytes, piece.len.into())
    }

    pub(crate) fn signed(&mut self, number: i64) -> &mut Output {
        if number < 0 {
            self.char(b'-');
        }
        self.number(number.unsigned_abs())
    }

    /// Appends the low `digits` hexadecimal digits.
    pub(crate) fn hex(&mut self, number: u64, digits: u32) -> &mut Output {
        self.0.extend((0..digits).rev().map(|place| HEX_DIGITS[(number >> (4 * place) & 15) as usize]));
        self
    }

    pub(crate) fn escaped(&mut self, text: &[u8]) -> &mut Output {
        if holds_for_all(text, |byte| !needs_escape(byte)) {
            return self.bytes(text);
        }
        for &byte in text {
            match byte {
                b'\\' => self.str("\\\\"),
                _ if needs_escape(byte) => self.char(b'\\').hex(byte.into(), 2),
                _ => self.char(byte),
            };
        }
        self
    }

    pub(crate) fn quoted(&mut self, text: &[u8]) -> &mut Output {
        self.char(b'"').escaped(text).char(b'"')
    }

    /// Appends the name of a value, type, label or comdat, without its sigil.
    pub(crate) fn name(&mut self, name: &[u8]) -> &mut Output {
        let starts_well = name.first().is_some_and(|first| !first.is_ascii_digit());
        if starts_well && holds_for_all(name, is_plain) { self.bytes(name) } else { self.quoted(name) }
    }

    /// Appends the name of an attachment kind or of named metadata, without its sigil.
    pub(crate) fn metadata_name(&mut self, name: &[u8]) -> &mut Output {
        for (index, &byte) in name.iter().enumerate() {
            if (is_plain(byte) || byte == b'$') && (index > 0 || !byte.is_ascii_digit()) {
                self.char(byte);
            } else {
                self.char(b'\\').hex(byte.into(), 2);
            }
        }
        self
    }

    pub(crate) fn into_string(self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}

/// A name with its sigil, as text would give it.
pub fn spell_name(sigil: u8, name: &[u8]) -> String {
    let mut out = Output::default();
    out.char(sigil).name(name);
    out.into_string()
}

/// Bytes as they would stand between quotes.
pub(crate) fn escaped(text: &[u8]) -> String {
    let mut out = Output::default();
    out.escaped(text);
    out.into_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_printed() {
        let edges =
            (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), u64::MAX / 10u64.pow(power)]);
        for number in edges.chain((0..10_000).map(|half| half * 10_001)) {
            let mut out = Output::default();
            out.number(number);
            assert_eq!(out.into_string(), number.to_string());
            let mut out = Output::default();
            (0..4).for_each(|_| out.numeral(b'%', Numeral::new(number as u32)));
            out.piece(&Numeral::new(number as u32).after(b'%'));
            assert_eq!(out.into_string(), format!("%{}", number as u32).repeat(5));
        }
    }
}
