//! Streams blocks and records into a bitstream.

use crate::codes::block::BLOCKINFO_BLOCK_ID;
use crate::codes::blockinfo::BLOCKINFO_CODE_SETBID;
use crate::scopes::Scopes;
use crate::{Abbrev, AbbrevId, BitWriter, BlockInfo, Op, encode};

/// Writes a stream. Positions count bits from its magic.
///
/// No value of a field can make it fail. It panics on misuse, such as unbalanced blocks or a malformed
/// abbreviation; to write a layout that comes from outside the program, use a [tree](crate::tree).
#[derive(Clone, Debug)]
pub struct Writer {
    bits: BitWriter,
    scopes: Scopes,
    /// Where the contents of each open block start.
    bodies: Vec<u64>,
}

/// A whole block, written apart from its stream by [`Writer::detached`].
#[derive(Clone, Debug)]
pub struct BlockBody {
    id: u32,
    abbrev_width: u32,
    bytes: Vec<u8>,
}

impl Writer {
    /// Starts a stream.
    pub fn new(magic: [u8; 4]) -> Self {
        let mut writer = Self::empty(BlockInfo::default());
        writer.bits.bytes(&magic);
        writer
    }

    fn empty(info: BlockInfo) -> Self {
        Self { bits: BitWriter::new(), scopes: Scopes::new(info), bodies: Vec::new() }
    }

    /// How many bits have been written.
    pub fn position(&self) -> u64 {
        self.bits.position()
    }

    /// Makes room for so many more bytes.
    pub fn reserve(&mut self, bytes: usize) {
        self.bits.reserve(bytes);
    }

    /// Opens a block whose abbreviation IDs are `abbrev_width` bits wide, from 2 to 32.
    pub fn enter(&mut self, id: u32, abbrev_width: u32) {
        encode::block_header(&mut self.bits.packer(), self.scopes.abbrev_width(), id, abbrev_width);
        self.open_scope(id, abbrev_width);
        self.bodies.push(self.position());
    }

    fn open_scope(&mut self, id: u32, abbrev_width: u32) {
        assert!(abbrev_width >= 2, "the built-in abbreviation IDs need two bits");
        self.scopes.enter(id, abbrev_width).expect("a block within the limits");
    }

    /// Closes the innermost block.
    pub fn leave(&mut self) {
        let body = self.bodies.pop().expect("an open block");
        encode::block_end(&mut self.bits.packer(), self.scopes.abbrev_width());
        self.scopes.leave();
        self.patch_length(body);
    }

    fn patch_length(&mut self, body: u64) {
        let words = u32::try_from((self.position() - body) / 32).expect("a block under 16 GiB");
        self.bits.patch32(body - 32, words);
    }

    /// Defines an abbreviation for the rest of the current block. The first operand is the record's code.
    pub fn define(&mut self, ops: &[Op]) -> AbbrevId {
        let abbrev = Abbrev::new(ops).expect("a well-formed abbreviation");
        encode::abbrev(&mut self.bits.packer(), self.scopes.abbrev_width(), &abbrev);
        self.scopes.define(abbrev).expect("a block selected before BLOCKINFO's abbreviations")
    }

    /// Opens BLOCKINFO. Follow with [`select_block`](Self::select_block), [`define`](Self::define) and
    /// [`leave`](Self::leave).
    pub fn enter_block_info(&mut self) {
        self.enter(BLOCKINFO_BLOCK_ID, 2);
    }

    /// Inside BLOCKINFO, makes the abbreviations that follow apply to every block with this ID.
    pub fn select_block(&mut self, id: u32) {
        self.record(BLOCKINFO_CODE_SETBID, &[id]);
    }

    /// Writes a record with no abbreviation.
    pub fn record<T: Copy + Into<u64>>(&mut self, code: u32, fields: &[T]) {
        let mut packer = self.bits.packer();
        packer.flush();
        encode::plain_record(&mut packer, self.scopes.abbrev_width(), code, fields);
        self.scopes.note_record(code, fields);
    }

    /// Writes a record with an abbreviation or, if it does not fit that, with none.
    pub fn abbreviated<T: Copy + Into<u64>>(&mut self, id: AbbrevId, code: u32, fields: &[T]) {
        self.first_fitting(&[id], code, fields);
    }

    /// Writes a record with the first of the abbreviations that it fits, or with none.
    pub fn first_fitting<T: Copy + Into<u64>>(&mut self, ids: &[AbbrevId], code: u32, fields: &[T]) {
        for &id in ids {
            if let Some(abbrev) = self.scopes.fitting(id, code, fields, false) {
                let mut packer = self.bits.packer();
                packer.flush();
                packer.fixed(id.0.into(), self.scopes.abbrev_width());
                return encode::abbreviated_fields(&mut packer, abbrev, code, fields, &[]);
            }
        }
        self.record(code, fields);
    }

    /// As [`abbreviated`](Self::abbreviated), and several times faster where `ops` are constants. Says whether the
    /// record fits; if not, nothing is written.
    ///
    /// `id` must have been defined with a literal code, then `ops`, and then an array of `Vbr(6)` exactly if `array`
    /// is given. Only a debug build checks that. [`Op::Char6`] fits nothing here.
    #[inline(always)]
    #[must_use]
    pub fn abbreviated_as<const N: usize>(
        &mut self,
        id: AbbrevId,
        ops: [Op; N],
        fields: [u64; N],
        array: Option<&[u64]>,
    ) -> bool {
        let width = self.scopes.abbrev_width();
        debug_assert!(
            self.scopes.get(id).is_some_and(|abbrev| abbrev.is_usual_with(&ops, array.is_some())),
            "the abbreviation has other operands"
        );
        let fits = (0..N).fold(u64::from(id.0) >> width == 0, |fits, index| {
            fits & encode::constant_op_holds(ops[index], fields[index])
        });
        if fits {
            let mut packer = self.bits.packer();
            packer.flush();
            packer.fixed(id.0.into(), width);
            encode::fields_of_constant_ops(&mut packer, ops, fields, array);
        }
        fits
    }

    /// Writes a record that ends in a blob. It must fit the abbreviation.
    pub fn blob(&mut self, id: AbbrevId, code: u32, fields: &[u64], blob: &[u8]) {
        let abbrev = self.scopes.fitting(id, code, fields, true).expect("an abbreviation that fits the blob");
        self.bits.fixed(id.0.into(), self.scopes.abbrev_width());
        encode::abbreviated_fields(&mut self.bits.packer(), abbrev, code, fields, blob);
    }

    /// Overwrites a 32-bit fixed field that starts at `position`.
    pub fn patch32(&mut self, position: u64, value: u32) {
        self.bits.patch32(position, value);
    }

    /// Overwrites two adjacent 32-bit fixed fields, low half first.
    pub fn patch64(&mut self, position: u64, value: u64) {
        self.bits.patch32(position, value as u32);
        self.bits.patch32(position + 32, (value >> 32) as u32);
    }

    /// Starts a writer inside a new block, under this stream's BLOCKINFO, for use on another thread.
    ///
    /// End it with [`finish_block`](Self::finish_block). Its positions count from the block's contents.
    pub fn detached(&self, id: u32, abbrev_width: u32) -> Writer {
        let mut writer = Self::empty(self.scopes.info().clone());
        writer.open_scope(id, abbrev_width);
        writer
    }

    /// Closes the block of a [detached](Self::detached) writer.
    pub fn finish_block(mut self) -> BlockBody {
        assert!(self.bodies.is_empty(), "an inner block is still open");
        let id = self.scopes.block_id().expect("a detached writer");
        let abbrev_width = self.scopes.abbrev_width();
        encode::block_end(&mut self.bits.packer(), abbrev_width);
        BlockBody { id, abbrev_width, bytes: self.bits.finish() }
    }

    /// Adds a block that was written apart, and returns the position of its contents.
    pub fn splice(&mut self, block: &BlockBody) -> u64 {
        encode::block_header(
            &mut self.bits.packer(),
            self.scopes.abbrev_width(),
            block.id,
            block.abbrev_width,
        );
        let body = self.position();
        self.bits.bytes(&block.bytes);
        self.patch_length(body);
        body
    }

    /// Ends the stream.
    pub fn finish(self) -> Vec<u8> {
        assert!(self.scopes.block_id().is_none(), "a block is still open");
        self.bits.finish()
    }
}
