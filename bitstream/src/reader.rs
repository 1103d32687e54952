//! Streams the blocks and records of a bitstream.

use crate::abbrev::{CHAR6_ALPHABET, Tail, encoding};
use crate::codes::block::BLOCKINFO_BLOCK_ID;
use crate::limits::MAX_ABBREV_OPERANDS;
use crate::scopes::Scopes;
use crate::{Abbrev, AbbrevId, BitReader, BlockInfo, Error, ErrorKind, Op, Result};

/// What a block says of itself before its contents. It is also a bookmark for [`Reader::at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockHeader {
    /// The kind of block.
    pub id: u32,
    /// The width of the abbreviation IDs inside it.
    pub abbrev_width: u32,
    /// The bit where its ENTER_SUBBLOCK starts.
    pub start: u64,
    /// The bit where its contents start, a multiple of 32.
    pub body: u64,
    /// The length of its contents in 32-bit words, as declared.
    pub words: u32,
}

impl BlockHeader {
    /// The bit after the block, going by its declared length.
    pub fn end(&self) -> u64 {
        self.body + u64::from(self.words) * 32
    }
}

/// A record, apart from its fields, which go to the caller's buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// The kind of record, within its kind of block.
    pub code: u32,
    /// The layout that it was stored in.
    pub abbrev: AbbrevId,
    /// Its trailing bytes, if the layout has any.
    pub blob: Option<&'a [u8]>,
}

/// What [`Reader::next`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// A record.
    Record(Record<'a>),
    /// A block, which the caller must now [`enter`](Reader::enter) or [`skip`](Reader::skip).
    Block(BlockHeader),
    /// The end of the current block or, at the top level, of the stream.
    End,
}

/// What [`Reader::next_item`] finds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item<'a> {
    /// A record, a block or an end.
    Entry(Entry<'a>),
    /// The definition of an abbreviation, which the reader has already put in force.
    Abbrev(Abbrev),
}

/// A cursor over a stream. Positions count bits from the stream's magic.
///
/// After an error, further results are safe to ask for but mean nothing.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    bits: BitReader<'a>,
    scopes: Scopes,
    item_start: u64,
}

impl<'a> Reader<'a> {
    /// Starts after the four bytes of magic, whatever they are. Any [wrapper](crate::wrapper) must be off.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Self::unplaced(bytes, BlockInfo::default());
        reader.bits.take_bytes(4).map_err(|kind| reader.error(kind))?;
        Ok(reader)
    }

    /// Starts inside a block that another reader of the same bytes met, with the BLOCKINFO then in force.
    ///
    /// This is cheap, and lets threads decode blocks side by side. Stop at the block's [`Entry::End`].
    pub fn at(bytes: &'a [u8], block: &BlockHeader, info: &BlockInfo) -> Result<Self> {
        let mut reader = Self::unplaced(bytes, info.clone());
        reader.enter(block)?;
        Ok(reader)
    }

    fn unplaced(bytes: &'a [u8], info: BlockInfo) -> Self {
        Self { bits: BitReader::new(bytes), scopes: Scopes::new(info), item_start: 0 }
    }

    /// The whole stream.
    pub fn bytes(&self) -> &'a [u8] {
        self.bits.bytes()
    }

    /// The bit where the next item starts.
    pub fn position(&self) -> u64 {
        self.bits.position()
    }

    /// The bit where the last item started: the place to name in an error about it.
    pub fn item_start(&self) -> u64 {
        self.item_start
    }

    /// The ID of the innermost open block, or `None` at the top level.
    pub fn block_id(&self) -> Option<u32> {
        self.scopes.block_id()
    }

    /// The last BLOCKINFO block that was read.
    pub fn block_info(&self) -> &BlockInfo {
        self.scopes.info()
    }

    /// The unread bytes. Once the top level has ended, they are padding, another stream or damage.
    pub fn rest(&self) -> &'a [u8] {
        self.bytes().get((self.position() / 8) as usize..).unwrap_or_default()
    }

    /// Reads up to the next record, block or end, absorbing abbreviations and BLOCKINFO on the way.
    ///
    /// A record's fields replace the contents of `fields`. The top level ends where no block follows.
    pub fn next(&mut self, fields: &mut Vec<u64>) -> Result<Entry<'a>> {
        loop {
            let id = self.abbrev_id();
            if id.0 >= AbbrevId::UNABBREV_RECORD.0 {
                return self.record(id, fields).map(Entry::Record).map_err(|kind| self.error(kind));
            }
            if let Some(entry) = self.boundary(id, fields)? {
                return Ok(entry);
            }
        }
    }

    /// Reads an item that is not a record, and gives it unless it is absorbed.
    #[inline(never)]
    fn boundary(&mut self, id: AbbrevId, fields: &mut Vec<u64>) -> Result<Option<Entry<'a>>> {
        match self.structure(id).map_err(|kind| self.error(kind))? {
            Item::Entry(Entry::Block(block)) if block.id == BLOCKINFO_BLOCK_ID => {
                self.absorb_block_info(&block, fields).map(|()| None)
            }
            Item::Entry(entry) => Ok(Some(entry)),
            Item::Abbrev(_) => Ok(None),
        }
    }

    /// As [`Reader::next`], but shows everything. BLOCKINFO takes effect only if the caller enters it.
    pub fn next_item(&mut self, fields: &mut Vec<u64>) -> Result<Item<'a>> {
        let id = self.abbrev_id();
        let item = if id.0 >= AbbrevId::UNABBREV_RECORD.0 {
            self.record(id, fields).map(|record| Item::Entry(Entry::Record(record)))
        } else {
            self.structure(id)
        };
        item.map_err(|kind| self.error(kind))
    }

    /// Goes into a block.
    pub fn enter(&mut self, block: &BlockHeader) -> Result<()> {
        self.bits.seek(block.body);
        self.scopes.enter(block.id, block.abbrev_width).map_err(|kind| Error::new(kind, block.start))
    }

    /// Passes over a block by its declared length.
    pub fn skip(&mut self, block: &BlockHeader) -> Result<()> {
        self.bits.seek(block.end());
        self.bits.check().map_err(|kind| Error::new(kind, block.start))
    }

    pub(crate) fn scopes(&self) -> &Scopes {
        &self.scopes
    }

    #[cold]
    fn error(&self, kind: ErrorKind) -> Error {
        // Zeros read past the end can look like any other fault.
        Error::new(self.bits.check().err().unwrap_or(kind), self.item_start)
    }

    /// Reads the ID that opens an item. At the top level, all but a block is an end, and is left unread.
    #[inline(always)]
    fn abbrev_id(&mut self) -> AbbrevId {
        self.item_start = self.bits.position();
        let id = AbbrevId(self.bits.fixed(self.scopes.abbrev_width()) as u32);
        if self.scopes.block_id().is_none() && id != AbbrevId::ENTER_SUBBLOCK {
            self.bits.seek(self.item_start);
            return AbbrevId::END_BLOCK;
        }
        id
    }

    fn absorb_block_info(&mut self, block: &BlockHeader, fields: &mut Vec<u64>) -> Result<()> {
        self.enter(block)?;
        loop {
            match self.next_item(fields)? {
                Item::Entry(Entry::End) => return Ok(()),
                Item::Entry(Entry::Block(inner)) => self.skip(&inner)?,
                _ => {}
            }
        }
    }

    /// Reads an item that is not a record.
    fn structure(&mut self, id: AbbrevId) -> Result<Item<'a>, ErrorKind> {
        let item = match id {
            AbbrevId::ENTER_SUBBLOCK => Item::Entry(Entry::Block(self.block_header()?)),
            AbbrevId::DEFINE_ABBREV => {
                let abbrev = read_abbrev(&mut self.bits)?;
                self.scopes.define(abbrev.clone())?;
                Item::Abbrev(abbrev)
            }
            _ => {
                self.bits.align();
                self.bits.check()?;
                self.scopes.leave();
                Item::Entry(Entry::End)
            }
        };
        self.bits.check()?;
        Ok(item)
    }

    fn block_header(&mut self) -> Result<BlockHeader, ErrorKind> {
        let id = narrow(self.bits.vbr(8))?;
        let width = self.bits.vbr(4);
        let abbrev_width = u32::try_from(width).map_err(|_| ErrorKind::BadAbbrevWidth(width))?;
        self.bits.align();
        let words = self.bits.fixed(32) as u32;
        Ok(BlockHeader { id, abbrev_width, start: self.item_start, body: self.bits.position(), words })
    }

    #[inline(always)]
    fn record(&mut self, id: AbbrevId, fields: &mut Vec<u64>) -> Result<Record<'a>, ErrorKind> {
        fields.clear();
        // A copy of the cursor stays in registers, where stores to `fields` cannot be feared to alias it.
        let mut bits = self.bits;
        let outcome = if id == AbbrevId::UNABBREV_RECORD {
            let code = bits.vbr6();
            read_array(&mut bits, Op::Vbr(6), fields).map(|()| (code, None))
        } else {
            let abbrev = self.scopes.get(id).ok_or(ErrorKind::UnknownAbbrev(id.0))?;
            read_abbreviated(&mut bits, abbrev, fields)
        };
        self.bits = bits;
        let (code, blob) = outcome?;
        bits.check()?;
        let code = narrow(code)?;
        self.scopes.note_record(code, fields);
        Ok(Record { code, abbrev: id, blob })
    }
}

#[inline]
fn narrow(code: u64) -> Result<u32, ErrorKind> {
    u32::try_from(code).map_err(|_| ErrorKind::CodeTooLarge(code))
}

#[inline(always)]
fn read_abbreviated<'a>(
    bits: &mut BitReader<'a>,
    abbrev: &Abbrev,
    fields: &mut Vec<u64>,
) -> Result<(u64, Option<&'a [u8]>), ErrorKind> {
    let code = read_scalar(bits, abbrev.code);
    fields.reserve(abbrev.scalars.len());
    for &op in &abbrev.scalars {
        fields.push(read_scalar(bits, op));
    }
    match abbrev.tail {
        Tail::None => Ok((code, None)),
        Tail::Array(element) => read_array(bits, element, fields).map(|()| (code, None)),
        Tail::Blob => {
            let length = bits.vbr6();
            bits.align();
            let blob = bits.take_bytes(length)?;
            bits.align();
            Ok((code, Some(blob)))
        }
    }
}

#[inline(always)]
fn read_scalar(bits: &mut BitReader<'_>, op: Op) -> u64 {
    match op {
        Op::Literal(value) => value,
        Op::Fixed(width) => bits.fixed(width.into()),
        Op::Vbr(6) => bits.vbr6(),
        Op::Vbr(0) | Op::Array | Op::Blob => 0,
        Op::Vbr(width) => bits.vbr(width.into()),
        Op::Char6 => CHAR6_ALPHABET[bits.fixed(6) as usize].into(),
    }
}

#[inline(always)]
fn read_array(bits: &mut BitReader<'_>, element: Op, fields: &mut Vec<u64>) -> Result<(), ErrorKind> {
    let width = match element {
        Op::Fixed(width) | Op::Vbr(width) => u32::from(width),
        _ => 6,
    };
    let count = bits.vbr6();
    if count.saturating_mul(width.into()) > bits.remaining() {
        return Err(ErrorKind::Truncated);
    }
    if element == Op::Vbr(6) {
        // These arrays are many and short, so clearing their room first would cost as much as reading them.
        fields.reserve(count as usize);
        for _ in 0..count {
            fields.push(bits.vbr6());
        }
        return Ok(());
    }
    let start = fields.len();
    fields.resize(start + count as usize, 0);
    let slots = &mut fields[start..];
    match element {
        Op::Vbr(_) => {
            for slot in slots {
                *slot = bits.vbr(width);
            }
        }
        Op::Char6 => {
            bits.fixed_array(6, slots);
            slots.iter_mut().for_each(|slot| *slot = CHAR6_ALPHABET[*slot as usize].into());
        }
        _ => bits.fixed_array(width, slots),
    }
    Ok(())
}

fn read_abbrev(bits: &mut BitReader<'_>) -> Result<Abbrev, ErrorKind> {
    let count = bits.vbr(5);
    if count > MAX_ABBREV_OPERANDS as u64 {
        return Err(ErrorKind::AbbrevTooLong(count));
    }
    let ops = (0..count).map(|_| read_op(bits)).collect::<Result<Vec<_>, _>>()?;
    Abbrev::new(&ops)
}

fn read_op(bits: &mut BitReader<'_>) -> Result<Op, ErrorKind> {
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
