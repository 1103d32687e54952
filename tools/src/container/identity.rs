//! What a module says of its own origin, found without decoding it.

use bcforge_bitstream::codes::block::{IDENTIFICATION_BLOCK_ID, MODULE_BLOCK_ID};
use bcforge_bitstream::codes::identification::IDENTIFICATION_CODE_STRING;
use bcforge_bitstream::codes::module::{MODULE_CODE_SOURCE_FILENAME, MODULE_CODE_TRIPLE};
use bcforge_bitstream::{Entry, IR_MAGIC, Reader, Result, wrapper};

/// The origin of the first module in a file. What is absent, or lies past any damage, is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The program that wrote it, such as `LLVM22.1.8`.
    pub producer: Vec<u8>,
    /// Its target triple.
    pub triple: Vec<u8>,
    /// The file that it was compiled from.
    pub source_filename: Vec<u8>,
}

impl Identity {
    /// Reads as much as `file` has.
    pub fn of(file: &[u8]) -> Self {
        let mut identity = Self::default();
        let stream = stream_of(file);
        if stream.starts_with(&IR_MAGIC) {
            // Damage only ends the search.
            let _ = identity.fill(stream);
        }
        identity
    }

    fn fill(&mut self, stream: &[u8]) -> Result<()> {
        let mut reader = Reader::new(stream)?;
        let mut fields = Vec::new();
        while self.triple.is_empty() || self.source_filename.is_empty() {
            let within = reader.block_id();
            let slot = match (within, reader.next(&mut fields)?) {
                (None, Entry::Block(block))
                    if matches!(block.id, IDENTIFICATION_BLOCK_ID | MODULE_BLOCK_ID) =>
                {
                    reader.enter(&block).map(|()| None)?
                }
                (_, Entry::Block(block)) => reader.skip(&block).map(|()| None)?,
                (Some(IDENTIFICATION_BLOCK_ID), Entry::End) => None,
                (_, Entry::End) => break,
                (_, Entry::Record(record)) => match (within, record.code) {
                    (Some(IDENTIFICATION_BLOCK_ID), IDENTIFICATION_CODE_STRING) => Some(&mut self.producer),
                    (Some(MODULE_BLOCK_ID), MODULE_CODE_TRIPLE) => Some(&mut self.triple),
                    (Some(MODULE_BLOCK_ID), MODULE_CODE_SOURCE_FILENAME) => Some(&mut self.source_filename),
                    _ => None,
                },
            };
            if let Some(slot) = slot {
                *slot = fields.iter().map(|&field| field as u8).collect();
            }
        }
        Ok(())
    }
}

/// The stream in a file, or as much of it as a wrapped file that is cut short still has.
pub fn stream_of(file: &[u8]) -> &[u8] {
    match wrapper::Header::parse(file) {
        Ok(Some(header)) => {
            header.stream(file).ok().or(file.get(header.offset as usize..)).unwrap_or_default()
        }
        _ => file,
    }
}
