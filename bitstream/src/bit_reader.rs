//! The bit cursor.
//!
//! Each field costs one unaligned 64-bit load. No single read can fail: past the end the data reads as
//! zeros, which end every field, and [`BitReader::check`] reports it once for a whole record.

use byteorder::{ByteOrder, LittleEndian};

use crate::ErrorKind;

/// How many bits of a window are data, whatever the position within a byte.
pub(crate) const WINDOW_BITS: u32 = 57;

/// Where the cursor goes after a number that is too long: past the end of any data.
const OVERFLOWED: u64 = 1 << 62;

/// Reads fields from the least significant bit of each byte upwards.
#[derive(Clone, Copy, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> BitReader<'a> {
    /// Starts at the first bit of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// All the data, read or not.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// How many bits lie before the cursor.
    #[inline]
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Moves the cursor to a bit. Past the end, [`BitReader::check`] fails.
    #[inline]
    pub fn seek(&mut self, position: u64) {
        self.position = position.min(self.end() + 1);
    }

    /// Moves the cursor by a few bits, whatever lies there.
    #[inline(always)]
    pub(crate) fn advance(&mut self, bits: i64) {
        self.position = self.position.wrapping_add_signed(bits);
    }

    /// How many bits lie after the cursor.
    #[inline]
    pub fn remaining(&self) -> u64 {
        self.end().saturating_sub(self.position)
    }

    #[inline]
    fn end(&self) -> u64 {
        self.bytes.len() as u64 * 8
    }

    /// Whether all that was read so far was really there. Until this passes, values mean nothing.
    #[inline]
    pub fn check(&self) -> Result<(), ErrorKind> {
        match self.position {
            position if position <= self.end() => Ok(()),
            OVERFLOWED.. => Err(ErrorKind::VbrOverflow),
            _ => Err(ErrorKind::Truncated),
        }
    }

    /// The next [`WINDOW_BITS`] bits or more, unless the end is near.
    #[inline(always)]
    pub(crate) fn full_window(&self) -> Option<u64> {
        let start = usize::try_from(self.position / 8).ok()?;
        let word = self.bytes.get(start..start.checked_add(8)?)?;
        Some(LittleEndian::read_u64(word) >> (self.position % 8))
    }

    /// The next [`WINDOW_BITS`] bits or more.
    #[inline(always)]
    pub(crate) fn window(&self) -> u64 {
        self.full_window().unwrap_or_else(|| last_window(self.bytes, self.position))
    }

    /// Reads a field of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.window() & low_bits(width);
        self.position += u64::from(width);
        value
    }

    /// Reads a variable-width field in chunks of 2 to 32 bits.
    pub fn vbr(&mut self, width: u32) -> u64 {
        let payload_width = width - 1;
        let (mut value, mut shift, mut window, mut left) = (0, 0, 0, 0);
        while shift < u64::BITS {
            if left < width {
                (window, left) = (self.window(), WINDOW_BITS);
            }
            let (payload, is_last) = (window & low_bits(payload_width), window & 1 << payload_width == 0);
            self.position += u64::from(width);
            value |= payload << shift;
            if is_last && value >> shift == payload {
                return value;
            } else if is_last {
                break;
            }
            (shift, window, left) = (shift + payload_width, window >> width, left - width);
        }
        self.position = OVERFLOWED;
        value
    }

    /// Skips to the next multiple of 32 bits.
    #[inline]
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// Borrows `count` bytes from the data. The cursor must stand on a byte boundary.
    pub fn take_bytes(&mut self, count: u64) -> Result<&'a [u8], ErrorKind> {
        self.check()?;
        if count > self.remaining() / 8 {
            return Err(ErrorKind::Truncated);
        }
        let start = (self.position / 8) as usize;
        self.position += count * 8;
        Ok(&self.bytes[start..start + count as usize])
    }
}

#[inline(always)]
fn low_bits(width: u32) -> u64 {
    (1 << width) - 1
}

/// The fewer than 64 bits from `position` to the end, padded with zeros.
#[cold]
#[inline(never)]
fn last_window(bytes: &[u8], position: u64) -> u64 {
    let rest = usize::try_from(position / 8).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
    let mut word = [0; 8];
    word[..rest.len()].copy_from_slice(rest);
    u64::from_le_bytes(word) >> (position % 8)
}
