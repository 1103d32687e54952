//! Appending numbers, strings and names to a buffer. The result is always printable ASCII.

use super::piece::{ASCII_ZEROS, Draft, EIGHT_DIGITS, Numeral, Piece, decimal, eight_digits, small_number};

/// A buffer of text.
#[derive(Default)]
pub(crate) struct Output {
    /// The text, and then room for more.
    bytes: Vec<u8>,
    len: usize,
}

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// Whether a name may hold this byte without quotes. It has no branches, so loops over it are vectorised.
#[inline]
fn is_plain(byte: u8) -> bool {
    ((byte | b' ').wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte == b'-')
        | (byte == b'.')
        | (byte == b'_')
}

/// Whether all bytes pass a test that has no branches. Nearly all texts do, so this goes on to the end, many bytes at
/// a time.
#[inline(always)]
fn all_pass(text: &[u8], passes: impl Fn(u8) -> bool + Copy) -> bool {
    if text.len() >= 16 {
        all_pass_by::<16>(text, passes)
    } else if text.len() >= 4 {
        all_pass_by::<4>(text, passes)
    } else {
        text.iter().copied().all(passes)
    }
}

/// The text has at least `N` bytes.
#[inline(always)]
fn all_pass_by<const N: usize>(text: &[u8], passes: impl Fn(u8) -> bool + Copy) -> bool {
    let mut failures = [0; N];
    if let Some(last) = text.last_chunk() {
        note_failures(&mut failures, last, passes);
    }
    for chunk in text.as_chunks().0 {
        note_failures(&mut failures, chunk, passes);
    }
    failures.iter().fold(0, |all, lane| all | lane) == 0
}

#[inline(always)]
fn note_failures<const N: usize>(failures: &mut [u8; N], chunk: &[u8; N], passes: impl Fn(u8) -> bool) {
    for lane in 0..N {
        failures[lane] |= if passes(chunk[lane]) { 0 } else { u8::MAX };
    }
}

/// Whether a text can stand between quotes as it is.
#[inline(always)]
pub(super) fn is_quotable(text: &[u8]) -> bool {
    all_pass(text, |byte| !needs_escape(byte))
}

#[inline(always)]
fn needs_escape(byte: u8) -> bool {
    !(b' '..=b'~').contains(&byte) | (byte == b'"') | (byte == b'\\')
}

impl Output {
    #[inline]
    pub(crate) fn text(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Takes back the last byte.
    pub(crate) fn pop(&mut self) {
        self.len = self.len.saturating_sub(1);
    }

    /// The next `count` bytes after the text.
    #[inline(always)]
    fn room(&mut self, count: usize) -> &mut [u8] {
        let range = self.len..self.len + count;
        if range.end > self.bytes.len() {
            return self.more_room(count);
        }
        &mut self.bytes[range]
    }

    /// The step is small, so that few bytes are zeroed and never used. The capacity still doubles.
    #[cold]
    #[inline(never)]
    fn more_room(&mut self, count: usize) -> &mut [u8] {
        self.bytes.resize(self.len + count + (32 + self.len).min(16 << 10), 0);
        &mut self.bytes[self.len..self.len + count]
    }

    /// Room for at least one [`Draft`]. What is written there counts once it is [kept](Output::keep).
    #[inline(always)]
    pub(crate) fn spare_room(&mut self) -> &mut [u8] {
        self.room(Draft::ROOM);
        &mut self.bytes[self.len..]
    }

    #[inline(always)]
    pub(crate) fn keep(&mut self, count: usize) {
        self.len += count;
    }

    /// Appends what `write` puts in a draft, unless that is spoilt. Says whether it did.
    #[inline(always)]
    pub(crate) fn draft(
        &mut self,
        write: impl for<'d, 'b> FnOnce(&'d mut Draft<'b>) -> &'d mut Draft<'b>,
    ) -> bool {
        let Some(bytes) = self.room(Draft::ROOM).first_chunk_mut() else { return false };
        let mut draft = Draft::new(bytes);
        write(&mut draft);
        draft.finish().map(|length| self.keep(length)).is_some()
    }

    #[inline(always)]
    pub(crate) fn str(&mut self, text: &str) -> &mut Output {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self, text: &[u8]) -> &mut Output {
        self.first_of(text, text.len())
    }

    #[inline(always)]
    pub(crate) fn char(&mut self, byte: u8) -> &mut Output {
        self.bytes(&[byte])
    }

    /// Appends a piece that is not absent.
    #[inline(always)]
    pub(crate) fn piece(&mut self, piece: &Piece) -> &mut Output {
        let (bytes, count) = piece.parts();
        debug_assert!(piece.present().is_some());
        self.first_of(bytes, count)
    }

    /// Appends up to 64 spaces.
    #[inline]
    pub(crate) fn spaces(&mut self, count: usize) -> &mut Output {
        self.first_of(&[b' '; 64], count.min(64))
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
        if let Some((digits, count)) = small_number(number) {
            return self.first_of(digits, count);
        }
        if number >= EIGHT_DIGITS {
            return self.long_number(number);
        }
        let (digits, count) = decimal(number as u32);
        self.first_of(&digits.to_le_bytes(), count as usize)
    }

    /// Appends one byte, such as a sigil, and then a number.
    #[inline(always)]
    pub(crate) fn numeral(&mut self, lead: u8, numeral: Numeral) {
        match (numeral.after(lead), numeral.long()) {
            ((bytes, count), None) => self.first_of(&bytes, count),
            (_, Some(number)) => self.long_numeral(lead, number),
        };
    }

    #[cold]
    #[inline(never)]
    fn long_numeral(&mut self, lead: u8, number: u64) -> &mut Output {
        self.char(lead).number(number)
    }

    #[inline(never)]
    fn long_number(&mut self, number: u64) -> &mut Output {
        let last_digits = eight_digits((number % EIGHT_DIGITS) as u32) | ASCII_ZEROS;
        self.number(number / EIGHT_DIGITS).bytes(&last_digits.to_le_bytes())
    }

    /// Appends the first `count` bytes.
    #[inline(always)]
    fn first_of(&mut self, bytes: &[u8], count: usize) -> &mut Output {
        let end = self.len + count;
        self.room(bytes.len()).copy_from_slice(bytes);
        self.len = end;
        self
    }

    pub(crate) fn signed(&mut self, number: i64) -> &mut Output {
        if number < 0 {
            self.char(b'-');
        }
        self.number(number.unsigned_abs())
    }

    /// Appends the low `digits` hexadecimal digits.
    pub(crate) fn hex(&mut self, number: u64, digits: u32) -> &mut Output {
        (0..digits).rev().fold(self, |out, place| out.char(HEX_DIGITS[(number >> (4 * place) & 15) as usize]))
    }

    pub(crate) fn escaped(&mut self, text: &[u8]) -> &mut Output {
        if is_quotable(text) {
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
        if starts_well && all_pass(name, is_plain) { self.bytes(name) } else { self.quoted(name) }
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
        String::from_utf8_lossy(self.text()).into_owned()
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
            assert_eq!(out.into_string(), format!("%{}", number as u32).repeat(4));
            let mut out = Output::default();
            let is_drafted = out.draft(|draft| draft.number(number));
            assert_eq!(out.into_string(), if is_drafted { number.to_string() } else { String::new() });
            assert_eq!(is_drafted, number < EIGHT_DIGITS);
            let next = (number as u32).saturating_sub(1) + 1;
            assert!(Numeral::new(next - 1).next(next) == Numeral::new(next), "{next}");
        }
    }

    #[test]
    fn a_draft_that_is_too_long_or_lacks_a_piece_leaves_nothing() {
        let ten = Piece::new(b"0123456789");
        for (count, last, expected) in [(24, ten, 250), (25, ten, 0), (60, ten, 0), (0, Piece::ABSENT, 0)] {
            let mut out = Output::default();
            out.draft(|draft| (0..count).fold(draft, |draft, _| draft.piece(&ten)).piece(&last));
            assert_eq!(out.into_string(), "0123456789".repeat(expected / 10));
        }
    }

    #[test]
    fn a_long_text_is_drafted_only_if_it_fits() {
        for (length, expected) in [(0, 2), (252, 254), (253, 0), (256, 0), (1000, 0)] {
            let mut out = Output::default();
            out.draft(|draft| draft.str("x").long(&vec![b'x'; length]).str("x"));
            assert_eq!(out.into_string(), "x".repeat(expected));
        }
    }

    #[test]
    fn a_byte_that_needs_an_escape_is_found_at_every_place() {
        for (length, byte) in (1..40).flat_map(|length| (0..=u8::MAX).map(move |byte| (length, byte))) {
            for place in 0..length {
                let mut text = b"~ !#[]a".repeat(6)[..length].to_vec();
                text[place] = byte;
                assert_eq!(is_quotable(&text), !needs_escape(byte), "{text:?}");
            }
        }
    }
}
