//! A whole stream as a tree that can be edited and written back.
//!
//! An unedited tree gives back its file bit for bit, even where that has over-long numbers, dirty padding,
//! wrong block lengths or trailing bytes. Block lengths and the wrapper's size follow edits. Offsets that
//! records hold, such as LLVM's `MODULE_CODE_VSTOFFSET`, are data like any other: the editor must see to them.
//!
//! ```
//! use bcforge_bitstream::tree::{Block, Node, Record, Stream};
//!
//! let mut block = Block::new(8, 3);
//! block.nodes.push(Node::Record(Record::new(1, vec![10, 20])));
//! let mut stream = Stream::new(*b"DEMO");
//! stream.blocks.push(block);
//!
//! let mut stream = Stream::read(&stream.write()?)?;
//! for record in stream.blocks[0].records_mut() {
//!     record.fields.push(30);
//! }
//! let edited = Stream::read(&stream.write()?)?;
//! assert_eq!(edited.blocks[0].records().next().unwrap().fields, [10, 20, 30]);
//! # Ok::<(), bcforge_bitstream::Error>(())
//! ```

mod read;
mod spelling;
mod write;

use crate::{Abbrev, AbbrevId};
use spelling::Spelling;

/// A file: its blocks, and whatever surrounds them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stream {
    /// The wrapper, if the file has one.
    pub wrapper: Option<Wrapper>,
    /// The first four bytes of the stream.
    pub magic: [u8; 4],
    /// The blocks of the top level.
    pub blocks: Vec<Block>,
    /// The bytes after the last block.
    pub trailing: Vec<u8>,
}

/// What a [wrapper](crate::wrapper) adds to a stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wrapper {
    /// The header's version.
    pub version: u32,
    /// The Mach-O CPU type.
    pub cpu_type: u32,
    /// The bytes between the header and the stream.
    pub before: Vec<u8>,
    /// The bytes after the stream.
    pub after: Vec<u8>,
}

/// One item of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// An inner block.
    Block(Block),
    /// The definition of an abbreviation.
    Definition(Definition),
    /// A record.
    Record(Record),
}

/// A block and its contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The kind of block.
    pub id: u32,
    /// The width of the abbreviation IDs inside it.
    pub abbrev_width: u32,
    /// Its contents, in order.
    pub nodes: Vec<Node>,
    header_spelling: Spelling,
    end_spelling: Spelling,
    /// The declared length less the true one, in words, wrapping.
    length_excess: u32,
}

/// The definition of an abbreviation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The layout that it defines.
    pub abbrev: Abbrev,
    spelling: Spelling,
}

/// A record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The kind of record.
    pub code: u32,
    /// The layout to write it in. A record that does not fit it is written with no abbreviation.
    pub abbrev: AbbrevId,
    /// Its fields.
    pub fields: Vec<u64>,
    /// Its trailing bytes, which need an abbreviation that ends in a blob.
    pub blob: Option<Vec<u8>>,
    spelling: Spelling,
}

impl Stream {
    /// A stream with no blocks.
    pub fn new(magic: [u8; 4]) -> Self {
        Self { wrapper: None, magic, blocks: Vec::new(), trailing: Vec::new() }
    }
}

impl Block {
    /// An empty block.
    pub fn new(id: u32, abbrev_width: u32) -> Self {
        Self {
            id,
            abbrev_width,
            nodes: Vec::new(),
            header_spelling: Spelling::default(),
            end_spelling: Spelling::default(),
            length_excess: 0,
        }
    }

    /// The records directly in this block.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.nodes.iter().filter_map(|node| if let Node::Record(record) = node { Some(record) } else { None })
    }

    /// The records directly in this block, for editing.
    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.nodes
            .iter_mut()
            .filter_map(|node| if let Node::Record(record) = node { Some(record) } else { None })
    }

    /// The blocks directly in this block.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.nodes.iter().filter_map(|node| if let Node::Block(block) = node { Some(block) } else { None })
    }

    /// The blocks directly in this block, for editing.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.nodes
            .iter_mut()
            .filter_map(|node| if let Node::Block(block) = node { Some(block) } else { None })
    }
}

impl Definition {
    /// A definition of `abbrev`.
    pub fn new(abbrev: Abbrev) -> Self {
        Self { abbrev, spelling: Spelling::default() }
    }
}

impl Record {
    /// A record with no abbreviation.
    pub fn new(code: u32, fields: Vec<u64>) -> Self {
        Self { code, abbrev: AbbrevId::UNABBREV_RECORD, fields, blob: None, spelling: Spelling::default() }
    }
}
