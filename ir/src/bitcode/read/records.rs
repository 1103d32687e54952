//! Walking a block's records, and taking a record's fields in turn.

use bcforge_bitstream::{BlockHeader, Entry, Reader};

use crate::Align;
use crate::error::{Error, Result};

/// The fields of a record that are not yet taken.
#[derive(Clone, Copy)]
pub(super) struct Fields<'r>(pub(super) &'r [u64]);

#[cold]
pub(super) fn too_short() -> Error {
    Error::new("the record has too few fields")
}

#[cold]
pub(super) fn unknown(what: &str, number: impl Into<u64>) -> Error {
    Error::new(format!("{what} {} is unknown; the file is damaged or from a later LLVM", number.into()))
}

/// Fails unless the condition holds.
#[inline]
pub(super) fn require(holds: bool, message: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(message)) }
}

/// Checks the name of a value, block, type or comdat. Text could not say one with a zero byte.
pub(super) fn check_name(name: &[u8]) -> Result<()> {
    require(!name.contains(&0), "a name cannot hold a zero byte")
}

/// Entry `index` of a table of `what`.
#[inline]
pub(super) fn entry<T: Copy>(table: &[T], index: u64, what: &str) -> Result<T> {
    usize::try_from(index)
        .ok()
        .and_then(|index| table.get(index))
        .copied()
        .ok_or_else(|| missing(what, index))
}

#[cold]
pub(super) fn missing(what: &str, index: u64) -> Error {
    Error::new(format!("there is no {what} with the number {index}"))
}

/// An alignment as one more than its logarithm, or 0 for none.
#[inline]
pub(super) fn alignment(field: u64) -> Result<Option<Align>> {
    let log2 = field.checked_sub(1);
    log2.map(|log2| Align::from_log2(log2).ok_or_else(|| Error::new("an alignment is larger than 2^32")))
        .transpose()
}

impl<'r> Fields<'r> {
    #[inline]
    pub(super) fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    /// A field that older writers left out.
    #[inline]
    pub(super) fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub(super) fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    /// A field that is the code of a `what`.
    #[inline]
    pub(super) fn decode<T>(&mut self, what: &str, from_code: impl FnOnce(u64) -> Option<T>) -> Result<T> {
        let code = self.next()?;
        from_code(code).ok_or_else(|| unknown(what, code))
    }

    pub(super) fn take(&mut self, count: u64) -> Result<Fields<'r>> {
        let taken = usize::try_from(count).ok().and_then(|count| self.0.split_off(..count));
        taken.map(Fields).ok_or_else(too_short)
    }

    /// A count, and then as many fields.
    pub(super) fn counted(&mut self) -> Result<Fields<'r>> {
        let count = self.next()?;
        self.take(count)
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The fields as one byte each.
    pub(super) fn bytes(self) -> Vec<u8> {
        self.0.iter().map(|&field| field as u8).collect()
    }

    /// The fields as `N` bytes each, from the lowest.
    pub(super) fn low_bytes<const N: usize>(self) -> Vec<u8> {
        let low = |field: &u64| -> [u8; N] { std::array::from_fn(|index| field.to_le_bytes()[index]) };
        self.0.iter().map(low).collect::<Vec<_>>().into_flattened()
    }

    /// Fails if fields are left, since they could change the meaning.
    #[inline]
    pub(super) fn finish(self) -> Result<()> {
        require(self.is_empty(), "the record has more fields than LLVM 22 gives it")
    }
}

/// Says in which block and record an error is, unless that is known.
#[cold]
pub(super) fn locate(error: Error, bit: u64, block: u32, record: Option<u32>) -> Error {
    error.in_bitcode(bit, |location| {
        if location.block.is_none() {
            (location.block, location.record) = (Some(block), record);
        }
    })
}

/// Enters a block and gives `visit` each record's code, fields and blob. Blocks within are passed over.
#[inline]
pub(super) fn each_record<'a>(
    reader: &mut Reader<'a>,
    block: &BlockHeader,
    mut visit: impl FnMut(u32, Fields<'_>, Option<&'a [u8]>) -> Result<()>,
) -> Result<()> {
    let in_block = |error: bcforge_bitstream::Error| locate(error.into(), block.start, block.id, None);
    let mut fields = Vec::new();
    reader.enter(block).map_err(in_block)?;
    loop {
        reader.visit_records(
            #[inline(always)]
            |record, fields, bits| {
                visit(record.code, Fields(fields), None)
                    .map_err(|error| locate(error, bits.start, block.id, Some(record.code)))
            },
        )?;
        match reader.next(&mut fields).map_err(in_block)? {
            Entry::Record(record) => visit(record.code, Fields(&fields), record.blob)
                .map_err(|error| locate(error, reader.item_start(), block.id, Some(record.code)))?,
            Entry::Block(inner) => reader.skip(&inner).map_err(in_block)?,
            Entry::End => return Ok(()),
        }
    }
}
