//! Shows the blocks and records of any bitstream, up to any damage in it.

mod json;
mod names;
mod sizes;
mod text;

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use bcforge_bitstream::codes::block::BLOCKINFO_BLOCK_ID;
use bcforge_bitstream::{Abbrev, BlockHeader, Entry, Item, Op, Reader, Record, wrapper};

use names::Names;
use sizes::Sizes;

use crate::container::{Identity, stream_of};

/// What [`dump`] shows, and how.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Write one JSON object instead of text.
    pub json: bool,
    /// Leave out the items, and show only the producer and the sizes.
    pub summary_only: bool,
}

/// Where and why a stream stops making sense.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The position, in bits from the stream's magic.
    pub bit: u64,
    /// The names of the blocks that are open there, outermost first.
    pub blocks: Vec<String>,
    /// What is wrong.
    pub cause: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at bit {}", self.cause, self.bit)?;
        if !self.blocks.is_empty() {
            write!(f, ", in {}", self.blocks.join(" > "))?;
        }
        f.write_str(")")
    }
}

/// Writes a description of `file` to `out`, and returns the first damage in it.
pub fn dump(file: &[u8], options: Options, mut out: impl Write) -> io::Result<Option<Damage>> {
    if options.json {
        Walk::run(file, options, &mut json::Json::new(&mut out))
    } else {
        Walk::run(file, options, &mut text::Text::new(&mut out))
    }
}

/// What is known of a file before its items.
struct Heading {
    bytes: usize,
    wrapper: Option<wrapper::Header>,
    magic: String,
    identity: Identity,
}

/// One form of output. Each `enter` is matched by a `leave`, even after damage.
trait Format {
    fn begin(&mut self, heading: &Heading) -> io::Result<()>;
    fn enter(&mut self, name: &str, block: &BlockHeader) -> io::Result<()>;
    fn leave(&mut self) -> io::Result<()>;
    fn abbrev(&mut self, bit: u64, operands: &[String]) -> io::Result<()>;
    fn record(&mut self, bit: u64, name: &str, record: &Record<'_>, fields: &[u64]) -> io::Result<()>;
    fn finish(&mut self, sizes: &Sizes, names: &Names, damage: Option<&Damage>) -> io::Result<()>;
}

struct Walk<'a, F> {
    format: &'a mut F,
    show_items: bool,
    names: Names,
    sizes: Sizes,
    open: Vec<BlockHeader>,
    damage: Option<Damage>,
}

impl<'a, F: Format> Walk<'a, F> {
    fn run(file: &[u8], options: Options, format: &'a mut F) -> io::Result<Option<Damage>> {
        let stream = stream_of(file);
        let magic: Vec<_> = stream.iter().take(4).map(|byte| format!("{byte:02X}")).collect();
        let wrapper = wrapper::Header::parse(file).ok().flatten();
        format.begin(&Heading {
            bytes: file.len(),
            wrapper,
            magic: magic.join(" "),
            identity: Identity::of(file),
        })?;

        let (names, sizes) = (Names::new(stream), Sizes::default());
        let mut walk =
            Self { format, show_items: !options.summary_only, names, sizes, open: Vec::new(), damage: None };
        match Reader::new(stream) {
            Ok(reader) => walk.items(reader)?,
            Err(error) => walk.note_damage(error.bit_offset(), error.kind()),
        }
        if let Err(error) = wrapper::unwrap(file) {
            walk.note_damage(stream.len() as u64 * 8, error.kind());
        }
        walk.format.finish(&walk.sizes, &walk.names, walk.damage.as_ref())?;
        Ok(walk.damage)
    }

    fn items(&mut self, mut reader: Reader<'_>) -> io::Result<()> {
        let mut fields = Vec::new();
        let error = loop {
            reader.visit_records(|record, fields, bits| self.record(&record, fields, bits))?;
            match reader.next_item(&mut fields) {
                Ok(Item::Entry(Entry::Record(record))) => {
                    self.record(&record, &fields, reader.item_start()..reader.position())?
                }
                Ok(Item::Abbrev(abbrev)) if self.show_items => {
                    self.format.abbrev(reader.item_start(), &operands(&abbrev))?;
                }
                Ok(Item::Abbrev(_)) => {}
                Ok(Item::Entry(Entry::Block(block))) => match reader.enter(&block) {
                    Ok(()) => self.enter(block)?,
                    Err(error) => break error,
                },
                Ok(Item::Entry(Entry::End)) if self.open.is_empty() => {
                    self.check_tail(&reader);
                    return Ok(());
                }
                Ok(Item::Entry(Entry::End)) => self.leave(reader.position())?,
                Err(error) => break error,
            }
        };
        self.note_damage(error.bit_offset(), error.kind());
        while !self.open.is_empty() {
            self.leave(reader.item_start())?;
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, record: &Record<'_>, fields: &[u64], bits: Range<u64>) -> io::Result<()> {
        let block_id = self.open.last().map_or(0, |block| block.id);
        self.sizes.record(record.code, bits.end - bits.start);
        if block_id == BLOCKINFO_BLOCK_ID {
            self.names.learn(record.code, fields);
        }
        if self.show_items {
            self.format.record(bits.start, &self.names.record(block_id, record.code), record, fields)?;
        }
        Ok(())
    }

    fn enter(&mut self, block: BlockHeader) -> io::Result<()> {
        self.sizes.enter(&block);
        self.open.push(block);
        if self.show_items { self.format.enter(&self.names.block(block.id), &block) } else { Ok(()) }
    }

    fn leave(&mut self, end: u64) -> io::Result<()> {
        if let Some(declared) = self.open.last().map(BlockHeader::end).filter(|&declared| declared != end) {
            self.note_damage(end, format_args!("the block ends here, but its header says bit {declared}"));
        }
        self.open.pop();
        self.sizes.leave(end);
        if self.show_items { self.format.leave() } else { Ok(()) }
    }

    /// Archivers pad with zeros or line ends; anything else after the last block is unexplained.
    fn check_tail(&mut self, reader: &Reader<'_>) {
        if self.sizes.is_empty() {
            self.note_damage(reader.position(), "no block follows the magic, so this is not a bitstream");
        } else if reader.rest().iter().any(|byte| !matches!(byte, 0 | b'\n')) {
            let cause = format_args!("the last {} bytes are not a block", reader.rest().len());
            self.note_damage(reader.position(), cause);
        }
    }

    fn note_damage(&mut self, bit: u64, cause: impl fmt::Display) {
        if self.damage.is_none() {
            let blocks = self.open.iter().map(|block| self.names.block(block.id).into_owned()).collect();
            self.damage = Some(Damage { bit, blocks, cause: cause.to_string() });
        }
    }
}

fn operands(abbrev: &Abbrev) -> Vec<String> {
    let spell = |op| match op {
        Op::Literal(value) => value.to_string(),
        Op::Fixed(width) => format!("fixed({width})"),
        Op::Vbr(width) => format!("vbr({width})"),
        Op::Array => "array".to_owned(),
        Op::Char6 => "char6".to_owned(),
        Op::Blob => "blob".to_owned(),
    };
    abbrev.ops().map(spell).collect()
}

/// The fields as text, if there are several and all are printable ASCII.
fn as_text(fields: &[u64]) -> Option<String> {
    let printable =
        |&field: &u64| u8::try_from(field).ok().filter(|byte| (b' '..=b'~').contains(byte)).map(char::from);
    (fields.len() > 1).then(|| fields.iter().map(printable).collect())?
}
