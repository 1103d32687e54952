//! Reads and writes the LLVM bitstream container format.
//!
//! A stream is four bytes of magic followed by nested blocks of records. This crate knows nothing of what
//! the records mean, apart from their names in [`codes`]. Its layers are each useful alone:
//!
//! - [`BitReader`] and [`BitWriter`] handle fixed and variable-width fields.
//! - [`Reader`] and [`Writer`] stream blocks, abbreviations and records.
//! - [`tree`] holds a whole stream for editing, and writes it back bit for bit.
//! - [`wrapper`] handles the header that Apple's targets put before the magic.
//!
//! ```
//! use bcforge_bitstream::{Entry, Reader, Writer};
//!
//! let mut writer = Writer::new(*b"DEMO");
//! writer.enter(8, 3);
//! writer.record(1, &[10u64, 20]);
//! writer.leave();
//! let bytes = writer.finish();
//!
//! let mut reader = Reader::new(&bytes)?;
//! let mut fields = Vec::new();
//! let Entry::Block(block) = reader.next(&mut fields)? else { unreachable!() };
//! reader.enter(&block)?;
//! let Entry::Record(record) = reader.next(&mut fields)? else { unreachable!() };
//! assert_eq!((record.code, fields), (1, vec![10, 20]));
//! # Ok::<(), bcforge_bitstream::Error>(())
//! ```

#![deny(missing_docs, missing_debug_implementations)]

mod abbrev;
mod bit_reader;
mod bit_writer;
pub mod codes;
mod decode;
mod encode;
mod error;
pub mod limits;
mod reader;
// Public only so that the tests and the fuzz targets can share it.
#[doc(hidden)]
pub mod reference;
mod scopes;
pub mod tree;
mod window;
pub mod wrapper;
mod writer;

pub use abbrev::{Abbrev, AbbrevId, Op};
pub use bit_reader::BitReader;
pub use bit_writer::BitWriter;
pub use error::{Error, ErrorKind, Result};
pub use reader::{BlockHeader, Entry, Item, Reader, Record};
pub use scopes::BlockInfo;
pub use writer::{BlockBody, Writer};

/// The magic of a stream that holds LLVM IR.
pub const IR_MAGIC: [u8; 4] = *b"BC\xC0\xDE";

/// Whether `bytes` start as LLVM IR bitcode does, with or without the wrapper header.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&IR_MAGIC) || bytes.starts_with(&wrapper::MAGIC)
}
