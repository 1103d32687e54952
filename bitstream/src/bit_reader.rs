//! The bit cursor: the hottest loop of reading.
//!
//! Each field costs one unaligned 64-bit load. No single read can fail: past the end the data reads as
//! zeros, which end every field, and [`BitReader::check`] reports it once for a whole record.

use byteorder::{ByteOrder, LittleEndian};

use crate::ErrorKind;

/// How many bits of a window are data, whatever the position within a byte.
const WINDOW_BITS: u32 = 57;

/// Reads fields from the least significant bit of each byte upwards.
#[derive(Clone, Copy, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: u64,
    overflowed: bool,
}

impl<'a> BitReader<'a> {
    /// Starts at the first bit of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, overflowed: false }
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
        if self.overflowed {
            Err(ErrorKind::VbrOverflow)
        } else if self.position > self.end() {
            Err(ErrorKind::Truncated)
        } else {
            Ok(())
        }
    }

    /// The next [`WINDOW_BITS`] bits or more.
    #[inline(always)]
    fn window(&self) -> u64 {
        let start = (self.position / 8) as usize;
        let word = match self.bytes.get(start..start + 8) {
            Some(word) => LittleEndian::read_u64(word),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    /// Reads a field of up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.window() & low_bits(width);
        self.position += u64::from(width);
        value
    }

    /// Reads a variable-width field in chunks of 2 to 32 bits.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let chunk = self.window() & low_bits(width);
        if chunk >> (width - 1) != 0 {
            return self.long_vbr(width);
        }
        self.position += u64::from(width);
        chunk
    }

    /// Reads a variable-width field in six-bit chunks, the form of most of a file.
    ///
    /// Lengths are too irregular to predict, so up to four chunks are decoded without a branch.
    #[inline(always)]
    pub fn vbr6(&mut self) -> u64 {
        const CONTINUE_BITS: u64 = 0b100000_100000_100000_100000;
        let window = self.window();
        let stops = !window & CONTINUE_BITS;
        if stops == 0 {
            return self.long_vbr(6);
        }
        self.position += u64::from(stops.trailing_zeros() + 1);
        let chunks = window & (stops ^ (stops - 1));
        (chunks & 0x1f) | (chunks >> 1 & 0x1f << 5) | (chunks >> 2 & 0x1f << 10) | (chunks >> 3 & 0x1f << 15)
    }

    #[inline(always)]
    fn long_vbr(&mut self, width: u32) -> u64 {
        let payload_width = width - 1;
        let (mut value, mut shift) = (0, 0);
        while shift < u64::BITS {
            let chunk = self.fixed(width);
            let payload = chunk & low_bits(payload_width);
            value |= payload << shift;
            if chunk == payload {
                self.overflowed |= value >> shift != payload;
                return value;
            }
            shift += payload_width;
        }
        self.overflowed = true;
        value
    }

    /// Fills `out` with fields of 1 to 32 bits, taking as many from each load as it holds.
    #[inline(always)]
    pub(crate) fn fixed_array(&mut self, width: u32, out: &mut [u64]) {
        for group in out.chunks_mut((WINDOW_BITS / width) as usize) {
            let mut window = self.window();
            self.position += group.len() as u64 * u64::from(width);
            for slot in group {
                *slot = window & low_bits(width);
                window >>= width;
            }
        }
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

/// The fewer than eight bytes from `start` to the end, padded with zeros.
#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    let mut word = [0; 8];
    word[..rest.len()].copy_from_slice(rest);
    u64::from_le_bytes(word)
}
