//! The sequence of fields that spells each item, stated once for the writer and the tree.

use crate::abbrev::{CHAR6_CODES, Tail, encoding};
use crate::bit_writer::Packer;
use crate::{Abbrev, AbbrevId, BitWriter, Op};

/// Takes the fields of an item.
pub(crate) trait Sink {
    fn fixed(&mut self, value: u64, width: u32);
    fn vbr(&mut self, value: u64, width: u32);
    /// As `vbr`, where the width is no constant.
    fn vbr_of_any_width(&mut self, value: u64, width: u32) {
        self.vbr(value, width);
    }
    fn align(&mut self);
    fn bytes(&mut self, bytes: &[u8]);
}

impl Sink for Packer<'_> {
    #[inline(always)]
    fn fixed(&mut self, value: u64, width: u32) {
        Packer::fixed(self, value, width);
    }

    #[inline(always)]
    fn vbr(&mut self, value: u64, width: u32) {
        Packer::vbr(self, value, width);
    }

    #[inline(always)]
    fn vbr_of_any_width(&mut self, value: u64, width: u32) {
        self.by_writer(|writer| writer.long_vbr(value, width));
    }

    #[inline(always)]
    fn align(&mut self) {
        self.by_writer(BitWriter::align);
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.by_writer(|writer| writer.bytes(bytes));
    }
}

/// Opens a block, leaving zero in the last word for its length.
pub(crate) fn block_header(sink: &mut impl Sink, id_width: u32, block_id: u32, inner_width: u32) {
    sink.fixed(AbbrevId::ENTER_SUBBLOCK.0.into(), id_width);
    sink.vbr(block_id.into(), 8);
    sink.vbr(inner_width.into(), 4);
    sink.align();
    sink.fixed(0, 32);
}

pub(crate) fn block_end(sink: &mut impl Sink, id_width: u32) {
    sink.fixed(AbbrevId::END_BLOCK.0.into(), id_width);
    sink.align();
}

pub(crate) fn abbrev(sink: &mut impl Sink, id_width: u32, abbrev: &Abbrev) {
    sink.fixed(AbbrevId::DEFINE_ABBREV.0.into(), id_width);
    sink.vbr(abbrev.ops().count() as u64, 5);
    for op in abbrev.ops() {
        let (encoding, width) = match op {
            Op::Literal(value) => {
                sink.fixed(1, 1);
                sink.vbr(value, 8);
                continue;
            }
            Op::Fixed(width) => (encoding::FIXED, Some(width)),
            Op::Vbr(width) => (encoding::VBR, Some(width)),
            Op::Array => (encoding::ARRAY, None),
            Op::Char6 => (encoding::CHAR6, None),
            Op::Blob => (encoding::BLOB, None),
        };
        sink.fixed(0, 1);
        sink.fixed(encoding, 3);
        if let Some(width) = width {
            sink.vbr(width.into(), 5);
        }
    }
}

#[inline(always)]
pub(crate) fn plain_record<T: Copy + Into<u64>>(
    sink: &mut impl Sink,
    id_width: u32,
    code: u32,
    fields: &[T],
) {
    sink.fixed(AbbrevId::UNABBREV_RECORD.0.into(), id_width);
    sink.vbr(code.into(), 6);
    array(sink, Op::Vbr(6), fields);
}

/// Spells what follows the abbreviation's ID. The record must [fit](Abbrev::fits).
#[inline(always)]
pub(crate) fn abbreviated_fields<T: Copy + Into<u64>>(
    sink: &mut impl Sink,
    abbrev: &Abbrev,
    code: u32,
    fields: &[T],
    blob: &[u8],
) {
    let (scalars, rest) = fields.split_at(abbrev.scalars.len());
    if !matches!(abbrev.code, Op::Literal(_)) {
        scalar(sink, abbrev.code, code.into());
    }
    for (&op, &value) in abbrev.scalars.iter().zip(scalars) {
        scalar(sink, op, value.into());
    }
    match abbrev.tail {
        Tail::None => {}
        Tail::Array(Op::Vbr(6)) => array(sink, Op::Vbr(6), rest),
        Tail::Array(element) => array(sink, element, rest),
        Tail::Blob => {
            sink.vbr(blob.len() as u64, 6);
            sink.align();
            sink.bytes(blob);
            sink.align();
        }
    }
}

/// Whether [`fields_of_constant_ops`] can spell this value.
#[inline(always)]
pub(crate) fn constant_op_holds(op: Op, value: u64) -> bool {
    match op {
        Op::Literal(literal) => value == literal,
        Op::Fixed(width) => value >> width == 0,
        Op::Vbr(width) => width != 0 || value == 0,
        _ => false,
    }
}

/// As [`abbreviated_fields`]. Once it is inlined, no test of an operand is left.
#[inline(always)]
pub(crate) fn fields_of_constant_ops<const N: usize>(
    sink: &mut impl Sink,
    ops: [Op; N],
    fields: [u64; N],
    elements: Option<&[u64]>,
) {
    macro_rules! unroll {
        ($($index:literal)*) => {$(
            if let (Some(&op), Some(&value)) = (ops.get($index), fields.get($index)) {
                field_of_constant_op(sink, op, value);
            }
        )*};
    }
    unroll!(0 1 2 3 4 5 6 7);
    for index in 8..N {
        field_of_constant_op(sink, ops[index], fields[index]);
    }
    if let Some(elements) = elements {
        array(sink, Op::Vbr(6), elements);
    }
}

#[inline(always)]
fn field_of_constant_op(sink: &mut impl Sink, op: Op, value: u64) {
    match op {
        Op::Fixed(width) => sink.fixed(value, width.into()),
        Op::Vbr(width @ 1..) => sink.vbr(value, width.into()),
        _ => {}
    }
}

#[inline(always)]
fn array<T: Copy + Into<u64>>(sink: &mut impl Sink, element: Op, values: &[T]) {
    sink.vbr(values.len() as u64, 6);
    for &value in values {
        scalar(sink, element, value.into());
    }
}

#[inline(always)]
fn scalar(sink: &mut impl Sink, op: Op, value: u64) {
    // A few tests are predicted better than a table of jumps. With a constant width, chunks need no division.
    if let Op::Vbr(width) = op {
        match width {
            6 => sink.vbr(value, 6),
            8 => sink.vbr(value, 8),
            0 => {}
            _ => sink.vbr_of_any_width(value, width.into()),
        }
    } else if let Op::Fixed(width) = op {
        sink.fixed(value, width.into());
    } else if let Op::Char6 = op {
        sink.fixed(CHAR6_CODES[value as usize].into(), 6);
    }
}
