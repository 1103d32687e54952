//! Taking the fields of a record from a register, with few branches on their form or their length.
//!
//! Lengths are too irregular to predict. So a field's length comes from counting zeros, and its value from
//! gathering the bits that are no continue bits. With `pext`, the only branch asks whether the register has run out.

use crate::abbrev::{CHAR6_ALPHABET, is_char6};
use crate::bit_reader::WINDOW_BITS;
use crate::limits::MAX_FIELD_WIDTH;
use crate::{BitReader, Op};

/// An operand of an abbreviation, as the masks that read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    /// The top bit of every chunk; none for a field that is not in chunks.
    continue_bits: u64,
    /// All other bits.
    payload_bits: u64,
    literal: u64,
    /// Any value from `literal` to so much more fits. Only a character has others that do.
    room: u64,
    /// Added, with wrapping, to the place of the first continue bit that is clear, this gives the length. Without
    /// such a bit the place is 64.
    to_length: u32,
    /// The width of a chunk, or 0.
    chunk: u32,
}

/// A word with the low `ones` bits of every `period` set.
const fn pattern(ones: u32, period: u32) -> u64 {
    let (mut word, mut start) = (0, 0);
    while start < u64::BITS {
        word |= (u64::MAX >> (u64::BITS - ones)) << start;
        start += period;
    }
    word
}

/// For each width of chunk, the bits that are no continue bits.
const PAYLOAD_BITS: &[u64; MAX_FIELD_WIDTH as usize + 1] = &{
    let (mut table, mut chunk) = ([0; MAX_FIELD_WIDTH as usize + 1], 2);
    while chunk <= MAX_FIELD_WIDTH {
        table[chunk as usize] = pattern(chunk - 1, chunk);
        chunk += 1;
    }
    table
};

impl Step {
    /// The fields of a record without an abbreviation, and the length of an array.
    pub(crate) const PLAIN: Step = Step::new(Op::Vbr(6));

    /// The step for an operand that is no array or blob. A character takes the slow way, by seeming too long.
    pub(crate) const fn new(op: Op) -> Step {
        match op {
            Op::Vbr(width @ 1..) => {
                let (chunk, payload_bits) = (width as u32, PAYLOAD_BITS[width as usize]);
                Step {
                    continue_bits: !payload_bits,
                    payload_bits,
                    literal: 0,
                    room: u64::MAX,
                    to_length: 1,
                    chunk,
                }
            }
            Op::Fixed(width) => Step::fixed(width as u32),
            Op::Literal(literal) => Step { literal, ..Step::fixed(0) },
            Op::Char6 => Step { literal: b'a' as u64, room: 0, ..Step::fixed(u64::BITS) },
            _ => Step::fixed(0),
        }
    }

    const fn fixed(width: u32) -> Step {
        let room = !u64::MAX.unbounded_shl(width);
        Step {
            continue_bits: 0,
            payload_bits: u64::MAX,
            literal: 0,
            room,
            to_length: width.wrapping_sub(u64::BITS),
            chunk: 0,
        }
    }

    /// Whether a field can have this value.
    #[inline(always)]
    pub(crate) fn holds(&self, value: u64) -> bool {
        value.wrapping_sub(self.literal) <= self.room
            || (self.is_character() && u8::try_from(value).is_ok_and(is_char6))
    }

    #[inline(always)]
    fn is_character(&self) -> bool {
        self.to_length == 0
    }

    #[inline(always)]
    fn length(&self, bits: u64) -> u32 {
        (!bits & self.continue_bits).trailing_zeros().wrapping_add(self.to_length)
    }

    /// As [`Step::gather`], in two instructions.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "bmi2")]
    #[inline]
    pub(crate) fn gather_by_pext(&self, bits: u64, length: u32) -> u64 {
        use std::arch::x86_64::{_bzhi_u64, _pext_u64};
        _pext_u64(_bzhi_u64(bits, length), self.payload_bits)
    }

    /// The lowest `length` bits, without the continue bits among them.
    #[inline(always)]
    pub(crate) fn gather(&self, bits: u64, length: u32) -> u64 {
        let payloads = bits & !(u64::MAX << length) & self.payload_bits;
        match self.chunk {
            0 => payloads,
            6 if length <= 6 * FEW_CHUNKS => close_gaps(payloads, 6, 6 * FEW_CHUNKS),
            8 if length <= 8 * FEW_CHUNKS => close_gaps(payloads, 8, 8 * FEW_CHUNKS),
            6 => close_gaps(payloads, 6, WINDOW_BITS),
            8 => close_gaps(payloads, 8, WINDOW_BITS),
            chunk => close_any_gaps(payloads, chunk),
        }
    }
}

/// Nearly all fields have at most so many chunks, so a branch on that is well predicted.
const FEW_CHUNKS: u32 = 4;

/// Closes the gap of one bit after each chunk: within pairs of chunks, then between the pairs, and so on.
/// The chunks are all in the lowest `width` bits.
#[inline(always)]
fn close_gaps(mut payloads: u64, chunk: u32, width: u32) -> u64 {
    // This changes no result, but lets the masks for a narrow field fit in an instruction.
    let used = !(u64::MAX << width);
    let mut gap = 1;
    while gap * chunk < width {
        let lower = pattern(gap * chunk, 2 * gap * chunk);
        payloads = payloads & lower & used | (payloads & !lower & used) >> gap;
        gap *= 2;
    }
    payloads
}

#[inline(never)]
fn close_any_gaps(mut payloads: u64, chunk: u32) -> u64 {
    let (mut value, mut shift) = (0, 0);
    while payloads != 0 {
        value |= (payloads & ((1 << chunk) - 1)) << shift;
        (payloads, shift) = (payloads >> chunk, shift + chunk - 1);
    }
    value
}

/// Does what [`Step::gather`] does.
pub(crate) trait Gather: Fn(&Step, u64, u32) -> u64 + Copy {}

impl<F: Fn(&Step, u64, u32) -> u64 + Copy> Gather for F {}

/// A cursor with its next bits at hand.
pub(crate) struct Window<'a> {
    /// Stands after the bits at hand.
    after: BitReader<'a>,
    bits: u64,
    left: u32,
}

impl<'a> Window<'a> {
    /// A window with no bits at hand yet.
    #[inline(always)]
    pub(crate) fn new(cursor: BitReader<'a>) -> Self {
        Window { after: cursor, bits: 0, left: 0 }
    }

    /// Takes as many bits to hand as there is room for, unless the end of the data is near.
    #[inline(always)]
    pub(crate) fn refill(&mut self) -> Option<()> {
        self.bits = self.cursor().full_window()?;
        self.after.advance((WINDOW_BITS - self.left).into());
        self.left = WINDOW_BITS;
        Some(())
    }

    /// A window that starts after a field of up to 32 bits, and that field; unless the end of the data is near.
    #[inline(always)]
    pub(crate) fn after_field(cursor: BitReader<'a>, width: u32) -> Option<(Self, u32)> {
        let mut window = Window::new(cursor);
        window.refill()?;
        let field = window.bits & !(u64::MAX << width);
        (window.bits, window.left) = (window.bits >> width, window.left - width);
        Some((window, field as u32))
    }

    #[inline(always)]
    pub(crate) fn cursor(&self) -> BitReader<'a> {
        let mut cursor = self.after;
        cursor.advance(-i64::from(self.left));
        cursor
    }

    /// Reads a field, unless it is very long or near the end of the data.
    #[inline(always)]
    pub(crate) fn take_short(&mut self, step: &Step, gather: impl Gather) -> Option<u64> {
        let mut length = step.length(self.bits);
        if length > self.left {
            self.refill()?;
            length = Some(step.length(self.bits)).filter(|&length| length <= WINDOW_BITS)?;
        }
        let value = gather(step, self.bits, length) | step.literal;
        (self.bits, self.left) = (self.bits >> length, self.left - length);
        Some(value)
    }

    /// Reads any field.
    #[inline(always)]
    pub(crate) fn take(&mut self, step: &Step, gather: impl Gather) -> u64 {
        self.take_short(step, gather).unwrap_or_else(|| {
            let (value, cursor) = take_slowly(self.cursor(), step);
            *self = Window::new(cursor);
            value
        })
    }
}

/// It takes the cursor by value and stays out of line, so that the usual cases keep theirs in registers.
#[cold]
#[inline(never)]
fn take_slowly<'a>(mut cursor: BitReader<'a>, step: &Step) -> (u64, BitReader<'a>) {
    let value = match step.chunk {
        _ if step.is_character() => CHAR6_ALPHABET[cursor.fixed(6) as usize].into(),
        0 => cursor.fixed(step.length(0)),
        6 if let Some((value, length)) = long_plain_field(cursor) => {
            cursor.advance(length.into());
            value
        }
        chunk => cursor.vbr(chunk),
    };
    (value, cursor)
}

/// A field of 10 to 13 chunks of six bits, as most doubles and hashes are, and its length.
#[inline(always)]
fn long_plain_field(mut cursor: BitReader<'_>) -> Option<(u64, u32)> {
    const LOW_CHUNKS: u32 = 9;
    const HIGH_CHUNKS: u32 = 4;
    let (step, low) = (&Step::PLAIN, cursor.full_window()?);
    cursor.advance((6 * LOW_CHUNKS).into());
    let high = cursor.full_window()?;
    let length = step.length(high);
    (step.length(low) > 6 * LOW_CHUNKS && length <= 6 * HIGH_CHUNKS).then_some(())?;
    let high = step.gather(high, length).checked_mul(1 << (5 * LOW_CHUNKS))?;
    Some((high | step.gather(low, 6 * LOW_CHUNKS), 6 * LOW_CHUNKS + length))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BitWriter;

    /// The tests of whole streams take only the way that suits the processor, which is seldom this one.
    #[test]
    fn fields_of_every_width_and_length_are_read_without_pext() {
        for width in 2..=32 {
            let values =
                (0..64).flat_map(|bits| [u64::MAX >> bits, 0x9E37_79B9_7F4A_7C15 >> bits, 1 << bits]);
            let low = |value: u64| value & ((1 << width) - 1);
            let mut writer = BitWriter::new();
            for value in values.clone() {
                writer.vbr(value, width.into());
                writer.fixed(low(value), width.into());
                writer.fixed(value % 26, 6);
            }
            let (end, bytes) = (writer.position(), writer.finish());
            let mut window = Window::new(BitReader::new(&bytes));
            for value in values {
                let ops = [Op::Vbr(width), Op::Literal(value), Op::Fixed(width), Op::Vbr(0), Op::Char6];
                let found = ops.map(|op| window.take(&Step::new(op), Step::gather));
                assert_eq!(
                    found,
                    [value, value, low(value), 0, u64::from(b'a') + value % 26],
                    "width {width}"
                );
            }
            assert_eq!(window.cursor().position(), end);
        }
    }
}
