//! The fields of records and of abbreviations, as the reader takes them from the bits.

use std::ops::Range;

use crate::abbrev::{CHAR6_ALPHABET, Shape, Tail, encoding};
use crate::limits::MAX_ABBREV_OPERANDS;
use crate::scopes::Scopes;
use crate::window::{Gather, Step, Window};
use crate::{Abbrev, AbbrevId, BitReader, ErrorKind, Op, Record};

/// The most fields of a short record.
const SHORT: usize = 64;

/// Takes a record, its fields and its bits.
pub(crate) trait Visit<'a, E>: FnMut(Record<'a>, &[u64], Range<u64>) -> Result<(), E> {}

impl<'a, E, F: FnMut(Record<'a>, &[u64], Range<u64>) -> Result<(), E>> Visit<'a, E> for F {}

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

    /// Gives `visit` the sound and short records from the cursor on, until it fails. The cursor is left after
    /// the last one that was visited.
    #[inline(always)]
    pub(crate) fn visit_short<'a, E>(
        self,
        cursor: &mut BitReader<'_>,
        scopes: &Scopes,
        visit: impl Visit<'a, E>,
    ) -> Result<(), E> {
        #[cfg(target_arch = "x86_64")]
        if self.uses_pext {
            // SAFETY: `new` found the features that the function is compiled for.
            #[allow(unsafe_code, reason = "docs/performance.md has the measured gain")]
            return unsafe { short_records_by_pext(cursor, scopes, visit) };
        }
        portable_short_records(cursor, scopes, visit)
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "bmi1,bmi2")]
fn short_records_by_pext<'a, E>(
    cursor: &mut BitReader<'_>,
    scopes: &Scopes,
    visit: impl Visit<'a, E>,
) -> Result<(), E> {
    short_records(cursor, scopes, visit, |step, bits, length| step.gather_by_pext(bits, length))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "bmi1,bmi2")]
fn record_by_pext(cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>) -> u64 {
    record(cursor, abbrev, fields, |step, bits, length| step.gather_by_pext(bits, length))
}

#[inline(never)]
fn portable_short_records<'a, E>(
    cursor: &mut BitReader<'_>,
    scopes: &Scopes,
    visit: impl Visit<'a, E>,
) -> Result<(), E> {
    short_records(cursor, scopes, visit, Step::gather)
}

#[inline(never)]
fn portable_record(cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>) -> u64 {
    record(cursor, abbrev, fields, Step::gather)
}

/// It has only plain loops, since an iterator's method that is not inlined would lack the caller's features.
#[inline(always)]
fn record(cursor: &mut BitReader<'_>, abbrev: &Abbrev, fields: &mut Vec<u64>, gather: impl Gather) -> u64 {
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

/// With `visit` inlined here, no record costs a call.
#[inline(always)]
fn short_records<'a, E>(
    cursor: &mut BitReader<'_>,
    scopes: &Scopes,
    mut visit: impl Visit<'a, E>,
    gather: impl Gather,
) -> Result<(), E> {
    let mut fields = [0; SHORT];
    while let Some((mut window, id)) = Window::after_field(*cursor, scopes.abbrev_width())
        && let Some(abbrev) = scopes.layout(AbbrevId(id))
        && let Some((code, fields)) = short_record(&mut window, abbrev, &mut fields, gather)
    {
        let start = std::mem::replace(cursor, window.cursor()).position();
        visit(Record { code, abbrev: AbbrevId(id), blob: None }, fields, start..cursor.position())?;
    }
    Ok(())
}

/// As [`record`], for one with few and short fields.
#[inline(always)]
fn short_record<'f>(
    window: &mut Window<'_>,
    abbrev: &Abbrev,
    fields: &'f mut [u64; SHORT],
    gather: impl Gather,
) -> Option<(u32, &'f [u64])> {
    let steps = &abbrev.steps;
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
    Some((code, &fields[..count]))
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
    let mut ops = Vec::with_capacity(count as usize);
    for _ in 0..count {
        ops.push(operand(bits)?);
    }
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
