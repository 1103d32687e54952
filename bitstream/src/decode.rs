//! The fields of records and of abbreviations, as the reader takes them from the bits.

use crate::abbrev::{CHAR6_ALPHABET, Shape, Tail, encoding};
use crate::limits::MAX_ABBREV_OPERANDS;
use crate::window::{Step, Window};
use crate::{Abbrev, BitReader, ErrorKind, Op};

/// The most fields of a short record.
const SHORT: usize = 24;

/// Reads records in the way that suits the processor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordDecoder {
    /// Set only if the processor has BMI1 and BMI2.
    #[cfg(target_arch = "x86_64")]
    uses_pext: bool,
}

impl RecordDecoder {
    pub(crate) fn new() -> Self {
        Self {
            // Before Zen 3, AMD's `pext` took hundreds of cycles. Those processors lack ERMSB.
            #[cfg(target_arch = "x86_64")]
            uses_pext: is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("ermsb"),
        }
    }

    /// Gives the code of a record, and replaces `fields` by those before any blob. A fault shows in
    /// [`BitReader::check`].
    #[inline(always)]
    pub(crate) fn read(self, cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.uses_pext {
            // SAFETY: `new` found the features that the function is compiled for.
            #[allow(unsafe_code, reason = "docs/performance.md has the measured gain")]
            return unsafe { record_by_pext(cursor, abbrev, fields) };
        }
        portable_record(cursor, abbrev, fields)
    }

    /// As [`RecordDecoder::read`], for a sound record that is short. For any other the cursor stays where it is.
    #[inline(always)]
    pub(crate) fn read_short(
        self,
        cursor: &mut BitReader<'_>,
        abbrev: &Abbrev,
        fields: &mut Vec<u64>,
    ) -> Option<u32> {
        // Stores of a fixed size are faster than a loop, whose end would be mispredicted.
        fields.clear();
        fields.extend_from_slice(&[0; SHORT]);
        let (code, count) = self.fill_short(cursor, abbrev, fields.first_chunk_mut()?)?;
        fields.truncate(count as usize);
        Some(code)
    }

    #[inline(always)]
    fn fill_short(
        self,
        cursor: &mut BitReader<'_>,
        abbrev: &Abbrev,
        fields: &mut [u64; SHORT],
    ) -> Option<(u32, u32)> {
        #[cfg(target_arch = "x86_64")]
        if self.uses_pext {
            // SAFETY: `new` found the features that the function is compiled for.
            #[allow(unsafe_code, reason = "docs/performance.md has the measured gain")]
            return unsafe { short_record_by_pext(cursor, abbrev, fields) };
        }
        portable_short_record(cursor, abbrev, fields)
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "bmi1,bmi2")]
fn short_record_by_pext(
    cursor: &mut BitReader<'_>,
    abbrev: &Abbrev,
    fields: &mut [u64; SHORT],
) -> Option<(u32, u32)> {
    short_record(cursor, abbrev, fields, |step, field| step.gather_by_pext(field))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "bmi1,bmi2")]
fn record_by_pext(cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>) -> u64 {
    record(cursor, abbrev, fields, |step, field| step.gather_by_pext(field))
}

#[inline(never)]
fn portable_short_record(
    cursor: &mut BitReader<'_>,
    abbrev: &Abbrev,
    fields: &mut [u64; SHORT],
) -> Option<(u32, u32)> {
    short_record(cursor, abbrev, fields, Step::gather)
}

#[inline(never)]
fn portable_record(cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>) -> u64 {
    record(cursor, abbrev, fields, Step::gather)
}

/// It has only plain loops, since an iterator's method that is not inlined would lack the caller's features.
#[inline(always)]
fn record(
    cursor: &mut BitReader<'_>,
    abbrev: &Abbrev,
    fields: &mut Vec<u64>,
    gather: impl Fn(&Step, u64) -> u64 + Copy,
) -> u64 {
    let (mut window, steps) = (Window::new(*cursor), &abbrev.steps);
    let code = window.take(&steps.code, gather);
    fields.resize(steps.scalars.len(), 0);
    for (slot, step) in fields.iter_mut().zip(&steps.scalars) {
        *slot = window.take(step, gather);
    }
    if let Some((step, least_bits)) = steps.element {
        let count = window.take(&Step::PLAIN, gather);
        if count.saturating_mul(least_bits.into()) > window.cursor().remaining() {
            *cursor = window.cursor();
            cursor.advance(cursor.remaining() as i64 + 1);
            return code;
        }
        fields.resize(steps.scalars.len() + count as usize, 0);
        let elements = &mut fields[steps.scalars.len()..];
        for slot in &mut *elements {
            *slot = window.take(&step, gather);
        }
        if matches!(abbrev.tail, Tail::Array(Op::Char6)) {
            elements.iter_mut().for_each(|slot| *slot = CHAR6_ALPHABET[*slot as usize % 64].into());
        }
    }
    *cursor = window.cursor();
    code
}

/// As [`record`], for one with few and short fields; gives its code and the number of fields. It makes no calls, and
/// so saves no registers.
#[inline(always)]
fn short_record(
    cursor: &mut BitReader<'_>,
    abbrev: &Abbrev,
    fields: &mut [u64; SHORT],
    gather: impl Fn(&Step, u64) -> u64 + Copy,
) -> Option<(u32, u32)> {
    let (mut window, steps) = (Window::new(*cursor), &abbrev.steps);
    window.refill()?;
    let (code, mut count, has_array) = match steps.shape {
        Shape::Plain => (window.take_short(&Step::PLAIN, gather)?.try_into().ok()?, 0, true),
        Shape::Usual { code, has_array } => {
            for (slot, step) in fields.get_mut(..steps.scalars.len())?.iter_mut().zip(&steps.scalars) {
                *slot = window.take_short(step, gather)?;
            }
            (code, steps.scalars.len(), has_array)
        }
        Shape::Other => return None,
    };
    if has_array {
        let elements =
            fields[count..].get_mut(..window.take_short(&Step::PLAIN, gather)?.try_into().ok()?)?;
        for slot in &mut *elements {
            *slot = window.take_short(&Step::PLAIN, gather)?;
        }
        count += elements.len();
    }
    *cursor = window.cursor();
    Some((code, count as u32))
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
