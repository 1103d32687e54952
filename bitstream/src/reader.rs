//! Streams the blocks and records of a bitstream.

use std::ops::Range;

use crate::abbrev::Tail;
use crate::codes::block::BLOCKINFO_BLOCK_ID;
use crate::decode::RecordDecoder;
use crate::scopes::Scopes;
use crate::{Abbrev, AbbrevId, BitReader, BlockInfo, Error, ErrorKind, Result, decode};

/// What a block says of itself before its contents. It is also a bookmark for [`Reader::at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
#[non_exhaustive]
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
    decoder: RecordDecoder,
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
        Self {
            bits: BitReader::new(bytes),
            scopes: Scopes::new(info),
            item_start: 0,
            decoder: RecordDecoder::new(),
        }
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
            match self.entry(fields, |_| {})? {
                Some(Entry::Block(block)) if block.id == BLOCKINFO_BLOCK_ID => {
                    self.absorb_block_info(&block, fields)?
                }
                Some(entry) => return Ok(entry),
                None => {}
            }
        }
    }

    /// As [`Reader::next`], but shows everything. BLOCKINFO takes effect only if the caller enters it.
    #[inline]
    pub fn next_item(&mut self, fields: &mut Vec<u64>) -> Result<Item<'a>> {
        let mut defined = Item::Entry(Entry::End);
        let entry = self.entry(fields, |abbrev| defined = Item::Abbrev(abbrev.clone()))?;
        Ok(entry.map_or(defined, Item::Entry))
    }

    /// Reads one item. If that defines an abbreviation, it is shown to `inspect` and is no entry.
    #[inline(always)]
    fn entry(&mut self, fields: &mut Vec<u64>, inspect: impl FnOnce(&Abbrev)) -> Result<Option<Entry<'a>>> {
        let entry = match self.abbrev_id() {
            AbbrevId::END_BLOCK => self.end_of_block().map(|()| Some(Entry::End)),
            AbbrevId::ENTER_SUBBLOCK => self.block_header().map(|block| Some(Entry::Block(block))),
            AbbrevId::DEFINE_ABBREV => decode::abbrev(&mut self.bits)
                .inspect(inspect)
                .and_then(|abbrev| self.scopes.define(abbrev))
                .map(|_| None),
            id => self.record(id, fields).map(|record| Some(Entry::Record(record))),
        };
        entry.and_then(|entry| self.bits.check().map(|()| entry)).map_err(|kind| self.error(kind))
    }

    /// Gives `visit` the next few records, each with its fields and its bits, faster than [`Reader::next`] would.
    ///
    /// It stops before anything but a short record without a blob, and may stop sooner, so call the two in turn. If
    /// `visit` fails, the reader stands after that record. [`Reader::item_start`] does not follow visited records.
    #[inline(always)]
    pub fn visit_records<E>(
        &mut self,
        visit: impl FnMut(Record<'a>, &[u64], Range<u64>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if !self.scopes.is_ordinary() {
            return Ok(());
        }
        self.decoder.visit_short(&mut self.bits, &self.scopes, visit)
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

    fn end_of_block(&mut self) -> Result<(), ErrorKind> {
        self.bits.align();
        self.bits.check()?;
        self.scopes.leave();
        Ok(())
    }

    fn block_header(&mut self) -> Result<BlockHeader, ErrorKind> {
        let id = narrow(self.bits.vbr(8))?;
        let width = self.bits.vbr(4);
        let abbrev_width = u32::try_from(width).map_err(|_| ErrorKind::BadAbbrevWidth(width))?;
        self.bits.align();
        let words = self.bits.fixed(32) as u32;
        Ok(BlockHeader { id, abbrev_width, start: self.item_start, body: self.bits.position(), words })
    }

    fn record(&mut self, id: AbbrevId, fields: &mut Vec<u64>) -> Result<Record<'a>, ErrorKind> {
        let abbrev = self.scopes.layout(id).ok_or(ErrorKind::UnknownAbbrev(id.0))?;
        let code = self.decoder.read(&mut self.bits, abbrev, fields);
        let blob = (abbrev.tail == Tail::Blob).then(|| decode::blob(&mut self.bits)).transpose()?;
        self.bits.check()?;
        let code = narrow(code)?;
        self.scopes.note_record(code, fields);
        Ok(Record { code, abbrev: id, blob })
    }
}

#[inline]
fn narrow(code: u64) -> Result<u32, ErrorKind> {
    u32::try_from(code).map_err(|_| ErrorKind::CodeTooLarge(code))
}
