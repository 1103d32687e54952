//! Appending numbers, strings and names to a buffer. The result is always printable ASCII.

/// A buffer of text.
#[derive(Default)]
pub(crate) struct Output(pub(crate) Vec<u8>);

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// For each byte, whether a name may hold it without quotes.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// The two digits of each number below 100.
const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let (mut table, mut number) = ([[0; 2]; 100], 0u8);
    while number < 100 {
        table[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    table
};

fn needs_escape(byte: u8) -> bool {
    !(b' '..=b'~').contains(&byte) | (byte == b'"') | (byte == b'\\')
}

impl Output {
    #[inline]
    pub(crate) fn str(&mut self, text: &str) -> &mut Output {
        self.bytes(text.as_bytes())
    }

    #[inline]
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
        match number.into() {
            digit @ ..10 => self.char(b'0' + digit as u8),
            pair @ ..100 => self.bytes(&DIGIT_PAIRS[pair as usize]),
            number => self.long_number(number),
        }
    }

    fn long_number(&mut self, number: u64) -> &mut Output {
        const EIGHT_DIGITS: u64 = 100_000_000;
        let low = (number % EIGHT_DIGITS) as u32;
        let pairs = [low / 1_000_000, low / 10_000 % 100, low / 100 % 100, low % 100];
        let digits = pairs
            .iter()
            .rev()
            .fold(0, |word, &pair| word << 16 | u64::from(u16::from_le_bytes(DIGIT_PAIRS[pair as usize])));
        if number >= EIGHT_DIGITS {
            return self.number(number / EIGHT_DIGITS).bytes(&digits.to_le_bytes());
        }
        // One copy of a fixed size, without the leading zeros, and then cut to length.
        let zeros = (digits ^ u64::from_le_bytes([b'0'; 8])).trailing_zeros() / 8;
        let end = self.0.len() + 8 - zeros as usize;
        self.bytes(&(digits >> (8 * zeros)).to_le_bytes()).0.truncate(end);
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
        self.0.extend((0..digits).rev().map(|place| HEX_DIGITS[(number >> (4 * place) & 15) as usize]));
        self
    }

    pub(crate) fn escaped(&mut self, text: &[u8]) -> &mut Output {
        // Without an early exit this test is vectorised, and nearly all strings pass it.
        if !text.iter().fold(false, |any, &byte| any | needs_escape(byte)) {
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
        if starts_well && name.iter().all(|&byte| IS_PLAIN[usize::from(byte)]) {
            self.bytes(name)
        } else {
            self.quoted(name)
        }
    }

    /// Appends the name of an attachment kind or of named metadata, without its sigil.
    pub(crate) fn metadata_name(&mut self, name: &[u8]) -> &mut Output {
        for (index, &byte) in name.iter().enumerate() {
            if (IS_PLAIN[usize::from(byte)] || byte == b'$') && (index > 0 || !byte.is_ascii_digit()) {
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
        for number in
            (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), u64::MAX / 10u64.pow(power)])
        {
            let mut out = Output::default();
            out.number(number);
            assert_eq!(out.into_string(), number.to_string());
        }
    }
}
