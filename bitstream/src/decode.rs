//! The fields of records and of abbreviations, as the reader takes them from the bits.
//!
//! Each loop is a small function of its own over a copy of the cursor, which then stays in registers.

use crate::abbrev::{CHAR6_ALPHABET, encoding};
use crate::limits::MAX_ABBREV_OPERANDS;
use crate::{Abbrev, BitReader, ErrorKind, Op};

/// Gives the code of an abbreviated record, and appends the fields before any array or blob.
#[inline(never)]
pub(crate) fn scalars(cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>) -> u64 {
    let mut bits = *cursor;
    let code = if let Op::Literal(code) = abbrev.code { code } else { scalar(&mut bits, abbrev.code) };
    for &op in &abbrev.scalars {
        fields.push(scalar(&mut bits, op));
    }
    *cursor = bits;
    code
}

#[inline(always)]
fn scalar(bits: &mut BitReader<'_>, op: Op) -> u64 {
    match op {
        Op::Vbr(6) => bits.vbr(6),
        Op::Fixed(width) => bits.fixed(width.into()),
        Op::Vbr(8) => bits.vbr(8),
        Op::Literal(value) => value,
        _ => {
            let value;
            (value, *bits) = unusual_scalar(*bits, op);
            value
        }
    }
}

#[inline(never)]
fn unusual_scalar(mut bits: BitReader<'_>, op: Op) -> (u64, BitReader<'_>) {
    let value = match op {
        Op::Vbr(width @ 1..) => bits.vbr(width.into()),
        Op::Char6 => CHAR6_ALPHABET[bits.fixed(6) as usize].into(),
        _ => 0,
    };
    (value, bits)
}

/// Appends the elements of an array.
#[inline(always)]
pub(crate) fn array(bits: &mut BitReader<'_>, element: Op, fields: &mut Vec<u64>) -> Result<(), ErrorKind> {
    let is_whole = match element {
        Op::Vbr(6) => vbr_array::<6>(bits, fields),
        Op::Vbr(8) => vbr_array::<8>(bits, fields),
        _ => other_array(bits, element, fields),
    };
    is_whole.ok_or(ErrorKind::Truncated)
}

/// The length of an array, if the data has room for so many elements of this width.
#[inline(always)]
fn length(bits: &mut BitReader<'_>, width: u32) -> Option<usize> {
    let count = bits.vbr(6);
    (count.checked_mul(width.into())? <= bits.remaining()).then_some(count as usize)
}

#[inline(never)]
fn vbr_array<const WIDTH: u32>(cursor: &mut BitReader<'_>, fields: &mut Vec<u64>) -> Option<()> {
    let count = length(cursor, WIDTH)?;
    let mut bits = *cursor;
    fields.extend((0..count).map(|_| bits.vbr(WIDTH)));
    *cursor = bits;
    Some(())
}

#[inline(never)]
fn other_array(bits: &mut BitReader<'_>, element: Op, fields: &mut Vec<u64>) -> Option<()> {
    let width = match element {
        Op::Fixed(width) | Op::Vbr(width) => u32::from(width),
        _ => 6,
    };
    let start = fields.len();
    fields.resize(start + length(bits, width)?, 0);
    let slots = &mut fields[start..];
    match element {
        Op::Vbr(_) => slots.fill_with(|| bits.vbr(width)),
        _ => bits.fixed_array(width, slots),
    }
    if element == Op::Char6 {
        slots.iter_mut().for_each(|slot| *slot = CHAR6_ALPHABET[*slot as usize].into());
    }
    Some(())
}

pub(crate) fn blob<'a>(bits: &mut BitReader<'a>) -> Result<&'a [u8], ErrorKind> {
    let length = bits.vbr(6);
    bits.align();
    let blob = bits.take_bytes(length)?;
    bits.align();
    Ok(blob)
}

/// What follows the ID of DEFINE_ABBREV.
pub(crate) fn abbrev(bits: &mut BitReader<'_>) -> Result<Abbrev, ErrorKind> {
    let count = bits.vbr(5);
    if count > MAX_ABBREV_OPERANDS as u64 {
        return Err(ErrorKind::AbbrevTooLong(count));
    }
    let ops = (0..count).map(|_| operand(bits)).collect::<Result<Vec<_>, _>>()?;
    Abbrev::new(&ops)
}

fn operand(bits: &mut BitReader<'_>) -> Result<Op, ErrorKind> {
    if bits.fixed(1) == 1 {
        return Ok(Op::Literal(bits.vbr(8)));
    }
    let width = |bits: &mut BitReader<'_>| u8::try_from(bits.vbr(5)).unwrap_or(u8::MAX);
    match bits.fixed(3) {
        encoding::FIXED => Ok(Op::Fixed(width(bits))),
        encoding::VBR => Ok(Op::Vbr(width(bits))),
        encoding::ARRAY => Ok(Op::Array),
        encoding::CHAR6 => Ok(Op::Char6),
        encoding::BLOB => Ok(Op::Blob),
        _ => Err(ErrorKind::BadAbbrev("an operand has an unknown encoding")),
    }
}
