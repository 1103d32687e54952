//! The lexer.

use std::borrow::Cow;
use std::num::NonZero;

use memchr::{memchr, memchr2, memchr3, memmem, memrchr_iter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    End,
    /// Something that is no token. Its text says why.
    Invalid,
    /// A keyword, a type such as `i32`, or a name such as `DW_TAG_member`.
    Word,
    /// One of `=,*[]{}<>()|!:`
    Punct(u8),
    Ellipsis,
    /// Decimal with an optional minus, or hexadecimal after `u0x` or `s0x`.
    Int,
    Float,
    String,
    /// `name:` or `"name":`
    Label,
    /// `12:`
    LabelNumber,
    Local,
    LocalNumber,
    Global,
    GlobalNumber,
    /// `$name`
    Comdat,
    /// `!name`
    MdName,
    /// `!12`
    MdNumber,
    /// `#12`
    Group,
    /// `#dbg_value`
    Record,
    /// `^12`
    SummaryNumber,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) start: usize,
    /// Without sigil, quotes or colon. Escapes are not yet replaced.
    pub(super) text: &'a [u8],
    /// The value of a token with digits only, or [`NOT_SMALL`].
    pub(super) number: u64,
}

/// The number of a token that is negative, hexadecimal or longer than 18 digits.
pub(super) const NOT_SMALL: u64 = u64::MAX;
const SMALL_DIGITS: usize = 18;

const NAME: u8 = 1;
const WORD: u8 = 2;
const SPACE: u8 = 4;
const DIGIT: u8 = 8;
const HEX: u8 = 16;
const WORD_START: u8 = 32;
const PUNCT: u8 = 64;

const CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = match byte {
            b'0'..=b'9' => NAME | WORD | DIGIT | HEX,
            b'a'..=b'f' | b'A'..=b'F' => NAME | WORD | WORD_START | HEX,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' => NAME | WORD | WORD_START,
            b'=' | b',' | b'*' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'(' | b')' | b'|' | b':' => PUNCT,
            b'-' | b'$' | b'.' => NAME,
            b' ' | b'\t' | b'\r' | b'\n' | 0 => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[inline]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

impl<'a> Token<'a> {
    /// The text with `\\` and `\XX` replaced.
    #[inline]
    pub(super) fn unescaped(&self) -> Cow<'a, [u8]> {
        if memchr(b'\\', self.text).is_some() {
            Cow::Owned(unescape(self.text))
        } else {
            Cow::Borrowed(self.text)
        }
    }
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return bytes,
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if is(*high, HEX) && is(*low, HEX) => {
                (digit(*high) << 4 | digit(*low), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}

/// The count and the value of the digits that a word starts with, unless all eight bytes are digits.
///
/// Lengths are too irregular to predict, so neighbours are joined into pairs, fours and eights, all at once.
#[inline(always)]
fn short_number(word: u64) -> Option<(usize, u64)> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let digits = word ^ (ONES * u64::from(b'0'));
    // A carry out of a byte that is no digit spoils only the later ones.
    let others = NonZero::new((digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES << 7))?;
    let count = others.trailing_zeros() / 8;
    let digits = digits << 8 << (56 - 8 * count);
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_FFFF_0000_FFFF;
    Some((count as usize, fours.wrapping_mul(1 + (10_000 << 32)) >> 32))
}

pub(super) struct Lexer<'a> {
    source: &'a [u8],
    position: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a [u8]) -> Lexer<'a> {
        const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
        Lexer {
            source,
            position: if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 },
        }
    }

    /// The byte at `index`; past the end, one that is in no class.
    #[inline]
    fn at(&self, index: usize) -> u8 {
        self.source.get(index).copied().unwrap_or(0xFF)
    }

    #[inline(always)]
    fn skip(&self, mut index: usize, class: u8) -> usize {
        // Words are long enough that one check of the bounds for eight bytes pays. Spaces mostly come singly.
        while let Some(word) = self.eight_bytes(index).filter(|_| class != SPACE) {
            match word.to_le_bytes().iter().position(|&byte| !is(byte, class)) {
                Some(count) => return index + count,
                None => index += 8,
            }
        }
        while is(self.at(index), class) {
            index += 1;
        }
        index
    }

    /// A token whose text is `text`, and after which the next is sought from `end`.
    #[inline(always)]
    fn token(&mut self, kind: Kind, start: usize, text: std::ops::Range<usize>, end: usize) -> Token<'a> {
        self.position = end;
        Token { kind, start, text: &self.source[text], number: NOT_SMALL }
    }

    #[cold]
    fn invalid(&mut self, start: usize, why: &'static str) -> Token<'a> {
        self.position = self.source.len();
        Token { kind: Kind::Invalid, start, text: why.as_bytes(), number: NOT_SMALL }
    }

    /// Makes the next token start at `position` or later.
    #[inline]
    pub(super) fn seek(&mut self, position: usize) {
        self.position = position;
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.source.len() - self.position
    }

    /// Where the last token ended.
    #[inline]
    pub(super) fn position(&self) -> usize {
        self.position
    }

    #[inline]
    pub(super) fn text(&self, range: std::ops::Range<usize>) -> &'a [u8] {
        &self.source[range]
    }

    #[inline]
    pub(super) fn text_from(&self, start: usize) -> &'a [u8] {
        &self.source[start..]
    }

    /// The bytes from `start` on, with the first in the lowest.
    #[inline(always)]
    pub(super) fn eight_bytes(&self, start: usize) -> Option<u64> {
        Some(u64::from_le_bytes(*self.source.get(start..)?.first_chunk()?))
    }

    /// The end of the name that starts at `start` and has no quotes.
    #[inline]
    pub(super) fn name_end(&self, start: usize) -> usize {
        self.skip(start, NAME)
    }

    /// The text from `start` through the next `close`, if it is short and names no global, local or type. Such
    /// text means the same wherever it stands.
    #[inline]
    pub(super) fn nameless_text(&self, start: usize, close: u8) -> Option<&'a [u8]> {
        let ahead = self.short_text(start);
        memchr3(close, b'@', b'%', ahead).filter(|&last| ahead[last] == close).map(|last| &ahead[..=last])
    }

    /// The text from `start` up to the next `%` or `@` on its line, if it is short.
    #[inline]
    pub(super) fn text_before_name(&self, start: usize) -> Option<&'a [u8]> {
        let ahead = self.short_text(start);
        memchr3(b'\n', b'@', b'%', ahead).filter(|&end| ahead[end] != b'\n').map(|end| &ahead[..end])
    }

    #[inline]
    fn short_text(&self, start: usize) -> &'a [u8] {
        const LONGEST: usize = 512;
        &self.source[start..self.source.len().min(start + LONGEST)]
    }

    /// The end of the list that opens at `start` with `(`, if it holds no string and no comment.
    pub(super) fn plain_list_end(&self, start: usize) -> Option<usize> {
        let mut depth = 0usize;
        for (end, &byte) in (start + 1..).zip(&self.source[start..]) {
            // One test passes most bytes.
            if byte > b';' {
                continue;
            }
            match byte {
                b'(' => depth += 1,
                b')' if depth == 1 => return Some(end),
                b')' => depth -= 1,
                b'"' | b';' | b'/' => break,
                _ => {}
            }
        }
        None
    }

    /// The number of the last node that is defined at the start of a line, unless that is far from the last `!`.
    pub(super) fn last_node_number(&self) -> Option<u64> {
        const MOST_TRIES: usize = 256;
        let starts_line = |&start: &usize| self.source[..start].ends_with(b"\n");
        let start = memrchr_iter(b'!', self.source).take(MOST_TRIES).find(starts_line)?;
        Some(self.digits(start + 1).1)
    }

    /// Whether `text` stands at `start`.
    #[inline(always)]
    pub(super) fn has_at(&self, start: usize, text: &[u8]) -> bool {
        self.source[start..].starts_with(text)
    }

    /// Whether `range` runs forwards, over nothing but white space.
    pub(super) fn is_blank(&self, range: std::ops::Range<usize>) -> bool {
        self.source.get(range).is_some_and(|text| text.iter().all(|&byte| is(byte, SPACE)))
    }

    /// Reads the next token. Writing it in place is much faster than returning it to be copied at once.
    #[inline(never)]
    pub(super) fn next_into(&mut self, token: &mut Token<'a>) {
        let start = self.skip(self.position, SPACE);
        let first = self.at(start);
        // These tests are predicted far better than the table of jumps that a `match` would become.
        if is(first, PUNCT) {
            *token = self.token(Kind::Punct(first), start, start..start + 1, start + 1);
        } else if is(first, WORD_START) {
            self.put(token, start, Self::word);
        } else if first == b'%' {
            self.put(token, start, Self::local);
        } else if is(first, DIGIT) {
            self.put(token, start, Self::number);
        } else if first == b'!' {
            self.put(token, start, Self::metadata);
        } else {
            self.put(token, start, Self::other);
        }
    }

    /// Makes a function of each kind of token, so that none saves the registers that another needs.
    #[inline(never)]
    fn put(&mut self, token: &mut Token<'a>, start: usize, read: impl Fn(&mut Self, usize) -> Token<'a>) {
        *token = read(self, start);
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let mut token = Token { kind: Kind::End, start: 0, text: &[], number: NOT_SMALL };
        self.next_into(&mut token);
        token
    }

    fn other(&mut self, start: usize) -> Token<'a> {
        match self.source[start..] {
            [b'@', ..] => self.variable(start, Kind::Global, Kind::GlobalNumber),
            [b'-' | b'+', ..] => self.number(start),
            [b'"', ..] => self.string(start),
            [b';', ..] | [b'/', b'*', ..] => self.after_comments(start),
            _ => self.rare(start, self.at(start)),
        }
    }

    fn after_comments(&mut self, mut start: usize) -> Token<'a> {
        loop {
            let length = match &self.source[start..] {
                rest @ [b';', ..] => memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] => match memmem::find(rest, b"*/") {
                    Some(length) => length + "/**/".len(),
                    None => return self.invalid(start, "this comment is never closed"),
                },
                _ => break,
            };
            start = self.skip(start + length, SPACE);
        }
        self.position = start;
        self.next()
    }

    fn rare(&mut self, start: usize, first: u8) -> Token<'a> {
        if let Some(label) = self.label(start, start) {
            return label;
        }
        match first {
            b'#' if is(self.at(start + 1), DIGIT) => self.numbered(Kind::Group, start),
            b'^' if is(self.at(start + 1), DIGIT) => self.numbered(Kind::SummaryNumber, start),
            b'#' => {
                let end = self.skip(start + 1, WORD);
                self.token(Kind::Record, start, start + 1..end, end)
            }
            b'$' if !is(self.at(start + 1), DIGIT) => self.variable(start, Kind::Comdat, Kind::Invalid),
            b'.' if self.source[start..].starts_with(b"...") => {
                self.token(Kind::Ellipsis, start, start..start + 3, start + 3)
            }
            _ if start >= self.source.len() => {
                self.token(Kind::End, self.source.len(), 0..0, self.source.len())
            }
            _ if self.source[start..].starts_with("\u{A0}".as_bytes()) => {
                self.invalid(start, "this is a no-break space; write a plain space")
            }
            0x80.. => {
                self.invalid(start, "a character outside ASCII can stand only between quotes or in a comment")
            }
            _ => self.invalid(start, "no token starts with this character"),
        }
    }

    /// The label that starts at `start`, if the name characters from `from` on end in a colon.
    #[inline(never)]
    fn label(&mut self, start: usize, from: usize) -> Option<Token<'a>> {
        let end = self.skip(from, NAME);
        (self.at(end) == b':').then(|| self.token(Kind::Label, start, start..end, end + 1))
    }

    #[inline(always)]
    fn word(&mut self, start: usize) -> Token<'a> {
        let end = self.skip(start + 1, WORD);
        match self.at(end) {
            b':' => return self.token(Kind::Label, start, start..end, end + 1),
            b'-' | b'$' | b'.' if let Some(label) = self.label(start, end) => return label,
            _ => {}
        }
        let kind = match self.source[start..end] {
            [b'u' | b's', b'0', b'x', _, ..] => Kind::Int,
            [b'f', b'0', b'x', _, ..] => Kind::Float,
            _ => Kind::Word,
        };
        self.token(kind, start, start..end, end)
    }

    /// The end and the value of the digits from `start`.
    #[inline(always)]
    pub(super) fn digits(&self, start: usize) -> (usize, u64) {
        match self.eight_bytes(start).and_then(short_number) {
            Some((count, value)) => (start + count, value),
            None => self.many_digits(start),
        }
    }

    #[inline(never)]
    fn many_digits(&self, start: usize) -> (usize, u64) {
        let (mut end, mut value) = (start, 0u64);
        while let digit @ 0..10 = self.at(end).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        (end, if end - start > SMALL_DIGITS { NOT_SMALL } else { value })
    }

    /// A sigil and digits.
    #[inline(always)]
    fn numbered(&mut self, kind: Kind, start: usize) -> Token<'a> {
        match self.digits(start + 1) {
            (end, number @ ..=0xFFFF_FFFF) => {
                Token { number, ..self.token(kind, start, start + 1..end, end) }
            }
            _ => self.invalid(start, "this number does not fit in 32 bits"),
        }
    }

    #[inline(always)]
    fn local(&mut self, start: usize) -> Token<'a> {
        self.variable(start, Kind::Local, Kind::LocalNumber)
    }

    #[inline(always)]
    fn variable(&mut self, start: usize, named: Kind, numbered: Kind) -> Token<'a> {
        match self.at(start + 1) {
            b'0'..=b'9' => self.numbered(numbered, start),
            b'"' => {
                let token = self.quoted(named, start, start + 1);
                self.without_nul(token)
            }
            first if is(first, NAME) => {
                let end = self.skip(start + 1, NAME);
                self.token(named, start, start + 1..end, end)
            }
            _ => self.invalid(start, "a name or a number must follow this sigil"),
        }
    }

    fn quoted(&mut self, kind: Kind, start: usize, quote: usize) -> Token<'a> {
        match memchr(b'"', &self.source[quote + 1..]) {
            Some(length) => self.token(kind, start, quote + 1..quote + 1 + length, quote + length + 2),
            None => self.invalid(start, "this string is never closed"),
        }
    }

    #[inline(never)]
    fn without_nul(&mut self, name: Token<'a>) -> Token<'a> {
        if memchr(0, &name.unescaped()).is_some() {
            self.invalid(name.start, "a name cannot hold a zero byte")
        } else {
            name
        }
    }

    fn string(&mut self, start: usize) -> Token<'a> {
        let token = self.quoted(Kind::String, start, start);
        if self.at(self.position) != b':' {
            return token;
        }
        self.position += 1;
        self.without_nul(Token { kind: Kind::Label, ..token })
    }

    #[inline(always)]
    fn metadata(&mut self, start: usize) -> Token<'a> {
        if is(self.at(start + 1), DIGIT) {
            return self.numbered(Kind::MdNumber, start);
        }
        let mut end = self.skip(start + 1, NAME);
        while self.at(end) == b'\\' {
            end = self.skip(end + 1, NAME);
        }
        if end == start + 1 {
            return self.token(Kind::Punct(b'!'), start, start..end, end);
        }
        self.token(Kind::MdName, start, start + 1..end, end)
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Token<'a> {
        let first = self.at(start);
        let is_signed = !is(first, DIGIT);
        let (end, value) = self.digits(start + usize::from(is_signed));
        match self.at(end) {
            b':' if !is_signed && value <= u32::MAX.into() => {
                Token { number: value, ..self.token(Kind::LabelNumber, start, start..end, end + 1) }
            }
            next if is(next, NAME) || next == b':' || first == b'+' || (is_signed && end == start + 1) => {
                self.label(start, end).unwrap_or_else(|| self.float(start, end))
            }
            _ => Token {
                number: if is_signed { NOT_SMALL } else { value },
                ..self.token(Kind::Int, start, start..end, end)
            },
        }
    }

    /// What starts like a number but has more after its digits, which end at `end`.
    #[inline(never)]
    fn float(&mut self, start: usize, mut end: usize) -> Token<'a> {
        match (&self.source[start..end], self.at(end)) {
            (b"0", b'x') => {
                let digits = end + 1 + usize::from(b"KLMHR".contains(&self.at(end + 1)));
                end = self.skip(digits, HEX);
                if end == digits {
                    return self.invalid(start, "hexadecimal digits must follow 0x");
                }
            }
            (b"+" | b"-", b'i' | b'q' | b'n' | b's') => {
                end = self.skip(end, WORD);
                if self.source[..end].ends_with(b"nan") && self.source[end..].starts_with(b"(0x") {
                    end = (self.skip(end + 3, HEX) + 1).min(self.source.len());
                }
            }
            ([.., b'0'..=b'9'], b'.') => {
                end = self.skip(end + 1, DIGIT);
                let exponent = end + 1 + usize::from(matches!(self.at(end + 1), b'+' | b'-'));
                if matches!(self.at(end), b'e' | b'E') && is(self.at(exponent), DIGIT) {
                    end = self.skip(exponent, DIGIT);
                }
            }
            ([b'+', ..] | b"-", _) => return self.invalid(start, "a number must follow this sign"),
            // As in `[4xi32]`.
            _ => {
                let number = if self.at(start) == b'-' { NOT_SMALL } else { self.digits(start).1 };
                return Token { number, ..self.token(Kind::Int, start, start..end, end) };
            }
        }
        self.token(Kind::Float, start, start..end, end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_of_every_count_are_read_before_any_byte() {
        for count in 0..=SMALL_DIGITS {
            for text in
                ["908172635445362718", "000000000000000001", "999999999999999999"].map(|all| &all[..count])
            {
                for next in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                    let source = [text.as_bytes(), &[next], b"12345678"].concat();
                    assert_eq!(
                        Lexer::new(&source).digits(0),
                        (count, text.parse().unwrap_or(0)),
                        "{text} {next}"
                    );
                }
            }
        }
    }
}
