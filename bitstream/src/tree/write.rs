//! From a tree to bytes.

use super::spelling::Replayer;
use super::{Block, Node, Record, Stream};
use crate::encode::{self, Sink};
use crate::scopes::Scopes;
use crate::wrapper::{HEADER_SIZE, Header};
use crate::{Abbrev, BitWriter, BlockInfo, Error, ErrorKind, Result};

impl Stream {
    /// Writes the file. It fails only if an edit has made a tree that no stream can hold.
    pub fn write(&self) -> Result<Vec<u8>> {
        let mut out = BitWriter::new();
        let mut scopes = Scopes::new(BlockInfo::default());
        out.bytes(&self.magic);
        for block in &self.blocks {
            write_block(&mut out, &mut scopes, block).map_err(|kind| Error::new(kind, out.position()))?;
        }
        let mut bytes = out.finish();
        bytes.extend_from_slice(&self.trailing);
        let Some(wrapper) = &self.wrapper else { return Ok(bytes) };
        let header = Header {
            version: wrapper.version,
            offset: (HEADER_SIZE + wrapper.before.len()) as u32,
            size: bytes.len() as u32,
            cpu_type: wrapper.cpu_type,
        };
        Ok([&header.to_bytes()[..], &wrapper.before, &bytes, &wrapper.after].concat())
    }
}

fn write_block(out: &mut BitWriter, scopes: &mut Scopes, block: &Block) -> Result<(), ErrorKind> {
    let (outer_width, width) = (scopes.abbrev_width(), block.abbrev_width);
    scopes.enter(block.id, width)?;
    encode::block_header(&mut Replayer::new(out, &block.header_spelling), outer_width, block.id, width);
    let body = out.position();
    for node in &block.nodes {
        match node {
            Node::Block(inner) => write_block(out, scopes, inner)?,
            // One bit can name only the start and the end of a block.
            _ if width < 2 => return Err(ErrorKind::BadAbbrevWidth(width.into())),
            Node::Definition(definition) => {
                scopes.define(definition.abbrev.clone())?;
                encode::abbrev(&mut Replayer::new(out, &definition.spelling), width, &definition.abbrev);
            }
            Node::Record(record) => write_record(out, scopes, record)?,
        }
    }
    encode::block_end(&mut Replayer::new(out, &block.end_spelling), width);
    scopes.leave();
    let words = ((out.position() - body) / 32) as u32;
    out.patch32(body - 32, words.wrapping_add(block.length_excess));
    Ok(())
}

fn write_record(out: &mut BitWriter, scopes: &mut Scopes, record: &Record) -> Result<(), ErrorKind> {
    let abbrev = scopes.fitting(record.abbrev, record.code, &record.fields, record.blob.is_some());
    if abbrev.is_none() && record.blob.is_some() {
        return Err(ErrorKind::BlobNeedsAbbrev);
    }
    record.encode(&mut Replayer::new(out, &record.spelling), scopes.abbrev_width(), abbrev);
    scopes.note_record(record.code, &record.fields);
    Ok(())
}

impl Record {
    /// Lists the record's fields, under an abbreviation that it fits or under none.
    pub(super) fn encode(&self, sink: &mut impl Sink, id_width: u32, abbrev: Option<&Abbrev>) {
        let Some(abbrev) = abbrev else {
            return encode::plain_record(sink, id_width, self.code, &self.fields);
        };
        sink.fixed(self.abbrev.0.into(), id_width);
        let blob = self.blob.as_deref().unwrap_or_default();
        encode::abbreviated_fields(sink, abbrev, self.code, &self.fields, blob);
    }
}
