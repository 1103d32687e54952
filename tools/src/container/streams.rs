//! Finds where a bitcode stream ends, and splits one that holds several modules.

use std::ops::Range;

use bcforge_bitstream::codes::block::{IDENTIFICATION_BLOCK_ID, MODULE_BLOCK_ID, STRTAB_BLOCK_ID};
use bcforge_bitstream::wrapper::{HEADER_SIZE, Header};
use bcforge_bitstream::{Entry, IR_MAGIC, Reader};

use super::{Cause, Opened, Part, Search};

/// Where one module's blocks lie in a stream, in bytes.
struct Layout {
    /// The identification block, if any, and the module block.
    module: Range<usize>,
    /// The first string table after it, which it may share with others.
    string_table: Range<usize>,
}

/// A damaged stream is passed on whole, for the reader to say exactly what is wrong.
pub(super) fn open<'a>(search: &mut Search, bytes: &'a [u8]) -> Result<Opened<'a>, Cause> {
    let damaged = || Opened { parts: vec![Part::new(b"", bytes)], rest: &[] };
    let Ok(header) = Header::parse(bytes) else { return Ok(damaged()) };
    let Ok(stream) = header.map_or(Ok(bytes), |header| header.stream(bytes)) else { return Ok(damaged()) };
    let Ok((layouts, end)) = survey(stream) else { return Ok(damaged()) };
    let end = header.map_or(end, |header| (header.offset as usize + stream.len()).max(HEADER_SIZE));
    let (whole, rest) = bytes.split_at(end);
    if layouts.len() <= 1 {
        return Ok(Opened { parts: vec![Part::new(b"", whole)], rest });
    }
    let mut parts = Vec::new();
    for Layout { module, string_table } in layouts {
        search.spend(module.len() + string_table.len())?;
        // Offsets inside a module count from its identification block, so it can be moved.
        parts.push(Part::new(b"", [&IR_MAGIC[..], &stream[module], &stream[string_table]].concat()));
    }
    Ok(Opened { parts, rest })
}

/// The modules of a stream, and the byte where it ends.
fn survey(stream: &[u8]) -> bcforge_bitstream::Result<(Vec<Layout>, usize)> {
    let mut reader = Reader::new(stream)?;
    let mut layouts = Vec::<Layout>::new();
    let (mut identification, mut without_table) = (None, 0);
    while let Entry::Block(block) = reader.next(&mut Vec::new())? {
        reader.skip(&block)?;
        let range = (block.start / 8) as usize..(block.end() / 8) as usize;
        match block.id {
            IDENTIFICATION_BLOCK_ID => identification = Some(range.start),
            MODULE_BLOCK_ID => {
                let start = identification.take().unwrap_or(range.start);
                layouts.push(Layout { module: start..range.end, string_table: 0..0 });
            }
            STRTAB_BLOCK_ID => {
                layouts[without_table..].iter_mut().for_each(|layout| layout.string_table = range.clone());
                without_table = layouts.len();
            }
            _ => {}
        }
    }
    Ok((layouts, stream.len() - reader.rest().len()))
}
