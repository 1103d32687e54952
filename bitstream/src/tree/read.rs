//! From bytes to a tree.

use super::spelling::{Recorder, Spelling};
use super::{Block, Definition, Node, Record, Stream, Wrapper};
use crate::wrapper::{HEADER_SIZE, Header};
use crate::{BlockHeader, Entry, Error, ErrorKind, Item, Reader, Result, encode};

impl Stream {
    /// Reads a whole file, wrapped or not.
    pub fn read(file: &[u8]) -> Result<Self> {
        let Some(header) = Header::parse(file)? else { return read_stream(file) };
        let bytes = header.stream(file)?;
        let start = header.offset as usize;
        let before = file.get(HEADER_SIZE..start).ok_or_else(|| Error::new(ErrorKind::Truncated, 0))?;
        let wrapper = Wrapper {
            version: header.version,
            cpu_type: header.cpu_type,
            before: before.to_vec(),
            after: file[start + bytes.len()..].to_vec(),
        };
        Ok(Self { wrapper: Some(wrapper), ..read_stream(bytes)? })
    }
}

fn read_stream(bytes: &[u8]) -> Result<Stream> {
    let mut reader = Reader::new(bytes)?;
    let mut stream = Stream::new([bytes[0], bytes[1], bytes[2], bytes[3]]);
    let mut fields = Vec::new();
    while let Item::Entry(Entry::Block(header)) = reader.next_item(&mut fields)? {
        stream.blocks.push(read_block(&mut reader, &header, &mut fields)?);
    }
    stream.trailing = reader.rest().to_vec();
    Ok(stream)
}

/// The reader's limit on nesting bounds the recursion.
fn read_block(reader: &mut Reader<'_>, header: &BlockHeader, fields: &mut Vec<u64>) -> Result<Block> {
    let (outer_width, width) = (reader.scopes().abbrev_width(), header.abbrev_width);
    let mut block = Block::new(header.id, width);
    block.header_spelling =
        spelling(reader, |sink| encode::block_header(sink, outer_width, header.id, width));
    reader.enter(header)?;
    loop {
        let node = match reader.next_item(fields)? {
            Item::Entry(Entry::End) => break,
            Item::Entry(Entry::Block(inner)) => Node::Block(read_block(reader, &inner, fields)?),
            Item::Entry(Entry::Record(found)) => {
                let mut record = Record::new(found.code, fields.clone());
                record.abbrev = found.abbrev;
                record.blob = found.blob.map(<[u8]>::to_vec);
                let abbrev = reader.scopes().get(found.abbrev);
                record.spelling = spelling(reader, |sink| record.encode(sink, width, abbrev));
                Node::Record(record)
            }
            Item::Abbrev(abbrev) => {
                let spelling = spelling(reader, |sink| encode::abbrev(sink, width, &abbrev));
                Node::Definition(Definition { abbrev, spelling })
            }
        };
        block.nodes.push(node);
    }
    block.end_spelling = spelling(reader, |sink| encode::block_end(sink, width));
    block.length_excess = header.words.wrapping_sub(((reader.position() - header.body) / 32) as u32);
    Ok(block)
}

/// The spelling of the item that was just read.
fn spelling<'a>(reader: &Reader<'a>, encode: impl FnOnce(&mut Recorder<'a>)) -> Spelling {
    Recorder::capture(reader.bytes(), reader.item_start(), encode)
}
