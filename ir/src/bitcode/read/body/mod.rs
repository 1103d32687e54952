//! The bodies of functions: the three steps, and the walk over a function's block.

mod annotations;
mod calls;
mod forecast;
mod instructions;
mod memory;
mod old_forms;
mod operands;
mod terminators;
mod usual;

use std::borrow::Cow;
use std::ops::Deref;

use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::function::*;
use bcforge_bitstream::{BlockHeader, Entry, Reader};

use self::annotations::Locations;
use self::forecast::Lengths;
use self::old_forms::OldForms;
use super::metadata::LocalMetadata;
use super::records::{Fields, each_record, locate, require};
use super::tables::{FileType, Slot, Tables};
use super::{LazyModule, Unread};
use crate::error::{Error, Result};
use crate::limits::MAX_INDEX;
use crate::model::body::Room;
use crate::model::interner::{HashIndex, Span};
use crate::text::spell_name;
use crate::{
    Attachment, BlockId, Body, ConstId, Context, DataLayout, Flags, GlobalId, Globals, Inst, InstId, Md,
    NodeId, Op, Type, TypeId, Value, parallel,
};

/// What the first step leaves for the second: the entries that the function adds to the tables.
struct Prologue {
    values: Vec<Slot>,
    metadata: Vec<Md>,
    local_metadata: LocalMetadata,
    /// The bit where the first step stopped.
    end: u64,
}

/// What the second step leaves for the third.
struct Decoded {
    /// Its locations are still indices into `locations`.
    body: Box<Body>,
    locations: Locations,
    /// Locations that came as `!dbg` attachments, and so are nodes already.
    attached_locations: Vec<(InstId, NodeId)>,
    attachments: Vec<Attachment>,
    personality: Option<ConstId>,
    skipped: Vec<BlockHeader>,
    /// How many operands were made from retired expressions.
    expanded: u64,
}

/// The context, which only old or unusual files need to add to. They are then decoded one by one.
enum Interning<'a> {
    Shared(&'a Context),
    Exclusive(&'a mut Context),
}

impl Deref for Interning<'_> {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        match self {
            Interning::Shared(ctx) => ctx,
            Interning::Exclusive(ctx) => ctx,
        }
    }
}

impl Interning<'_> {
    /// Fails in the parallel attempt, which makes the caller try again alone.
    fn exclusive(&mut self) -> Result<&mut Context> {
        match self {
            Interning::Shared(_) => Err(Error::new("this function cannot be decoded in parallel")),
            Interning::Exclusive(ctx) => Ok(ctx),
        }
    }

    fn ty(&mut self, ty: Type) -> Result<TypeId> {
        self.types.find(&ty).map_or_else(|| Ok(self.exclusive()?.types.intern(ty)), Ok)
    }
}

/// What decoding reads of the module, other than its context.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    bytes: &'a [u8],
    tables: &'a Tables,
    globals: &'a Globals,
    layout: &'a DataLayout,
}

/// Storage that decoding one body leaves for the next.
#[derive(Default)]
pub(super) struct Scratch {
    room: Room,
    fields: Vec<u64>,
    /// The module's values, once it has been used.
    values: Vec<Slot>,
    listed: Vec<InstId>,
    locations: Locations,
}

struct Decoder<'a> {
    ctx: Interning<'a>,
    tables: &'a Tables,
    globals: &'a Globals,
    layout: &'a DataLayout,
    prologue: &'a Prologue,
    out: Decoded,
    /// The module's values, then the arguments, the constants and the results so far.
    values: Vec<Slot>,
    /// The numbers of the values used before their definition, with the types that they should have.
    forward: Vec<(u32, TypeId)>,
    /// The block being filled, and its first instruction.
    block: BlockId,
    block_start: u32,
    /// The instruction of each record, which is how attachments count them.
    listed: Vec<InstId>,
    locations: Locations,
    /// The operands of the bundles for the next call.
    bundles: Vec<Value>,
    /// Made for the first name, since seeding a hasher makes threads contend.
    names: Option<HashIndex<Value>>,
    last_suffix: u32,
    old: OldForms,
}

/// Bodies go through the three steps in batches, so that what one step leaves for the next is soon used and freed.
/// Handles depend on this size, so it does not follow the number of threads.
const TASKS_PER_BATCH: usize = 32;

/// About how many instructions a body has from this bit on.
pub(super) fn weight(unread: &Unread, start: u64) -> usize {
    const BITS_PER_INSTRUCTION: u64 = 64;
    4 + (unread.block.end().saturating_sub(start) / BITS_PER_INSTRUCTION) as usize
}

impl<'a> LazyModule<'a> {
    pub(super) fn read_bodies(&mut self, wanted: &[(GlobalId, Unread)]) -> Result<()> {
        let runs = parallel::runs(wanted.iter().map(|(_, unread)| weight(unread, unread.block.body)));
        let batches = runs.len().div_ceil(TASKS_PER_BATCH);
        let before = Lengths::of(&self.module.ctx);
        for (index, batch) in runs.chunks(TASKS_PER_BATCH).enumerate() {
            if index == 1 {
                before.make_room(&mut self.module.ctx, TASKS_PER_BATCH, runs.len() - TASKS_PER_BATCH);
            }
            self.read_batch(&wanted[batch[0].start..batch[batch.len() - 1].end], batches)?;
        }
        Ok(())
    }

    /// Reads one of so many like batches.
    pub(super) fn read_batch(&mut self, wanted: &[(GlobalId, Unread)], batches: usize) -> Result<()> {
        let prologues = wanted
            .iter()
            .map(|(id, unread)| self.prologue(unread).map_err(|error| self.in_function(*id, error)));
        let prologues: Vec<Prologue> = prologues.collect::<Result<_>>()?;
        let runs = parallel::runs(
            wanted.iter().zip(&prologues).map(|((_, unread), prologue)| weight(unread, prologue.end)),
        );
        let (module, tables) = (&self.module, &self.tables);
        let around =
            Surroundings { bytes: self.bytes, tables, globals: &module.globals, layout: &module.data_layout };
        let attempt = |index: usize, scratch: &mut Scratch| {
            decode(Interning::Shared(&module.ctx), around, &wanted[index].1, &prologues[index], scratch).ok()
        };
        let attempts = parallel::map_batch(&runs, batches, |run| {
            self.scratch.with(Scratch::default, |scratch| {
                run.map(|index| attempt(index, scratch)).collect::<Vec<_>>()
            })
        });
        for ((attempt, (id, unread)), prologue) in attempts.into_iter().flatten().zip(wanted).zip(&prologues)
        {
            let decoded = attempt.map_or_else(|| self.decode_alone(unread, prologue), Ok);
            decoded
                .and_then(|decoded| self.epilogue(*id, decoded))
                .map_err(|error| self.in_function(*id, error))?;
        }
        Ok(())
    }

    fn decode_alone(&mut self, unread: &Unread, prologue: &Prologue) -> Result<Decoded> {
        let (module, tables) = (&mut self.module, &self.tables);
        let around =
            Surroundings { bytes: self.bytes, tables, globals: &module.globals, layout: &module.data_layout };
        let ctx = Interning::Exclusive(&mut module.ctx);
        self.scratch.with(Scratch::default, |scratch| decode(ctx, around, unread, prologue, scratch))
    }

    #[cold]
    fn in_function(&self, id: GlobalId, error: Error) -> Error {
        error.in_bitcode(0, |location| location.function = Some(spell_name(b'@', self.module.name_of(id))))
    }

    /// Reads the constants and the metadata, which stand before the first instruction.
    fn prologue(&mut self, unread: &Unread) -> Result<Prologue> {
        let (value_count, md_count) = (self.tables.values.len(), self.tables.metadata.len());
        let (types, file_types) = (&self.module.ctx.types, &self.tables.types);
        let arguments = (0..).zip(types[unread.ty.id].children().skip(1)).map(|(number, id)| Slot {
            value: Value::arg(number),
            ty: file_types.part(unread.ty, number as usize + 1, id),
        });
        self.tables.values.extend(arguments);
        let end = self.leading_blocks(unread, value_count);
        let (values, metadata) =
            (self.tables.values.split_off(value_count), self.tables.metadata.split_off(md_count));
        Ok(Prologue { values, metadata, local_metadata: std::mem::take(&mut self.metadata.local), end: end? })
    }

    fn leading_blocks(&mut self, unread: &Unread, value_count: usize) -> Result<u64> {
        self.budget.spend((self.tables.values.len() - value_count) as u64).map_err(Error::new)?;
        let mut reader = Reader::at(self.bytes, &unread.block, &unread.info)?;
        let mut fields = Vec::new();
        loop {
            let (block, outcome) = match reader.next(&mut fields) {
                Ok(Entry::Record(record)) if record.code == FUNC_CODE_DECLAREBLOCKS => continue,
                Ok(Entry::Block(block)) if block.id == CONSTANTS_BLOCK_ID => {
                    (block, self.constants_block(&mut reader, &block))
                }
                Ok(Entry::Block(block)) if block.id == METADATA_BLOCK_ID => {
                    (block, self.metadata_block(&mut reader, &block))
                }
                _ => return Ok(reader.item_start()),
            };
            outcome.map_err(|error| locate(error, block.start, block.id, None))?;
        }
    }

    fn epilogue(&mut self, id: GlobalId, mut decoded: Decoded) -> Result<()> {
        self.budget.spend(decoded.expanded).map_err(Error::new)?;
        annotations::intern_locations(&mut self.module.ctx.metadata, &mut decoded);
        decoded.skipped.iter().for_each(|block| self.warn_of_block(block));
        let global = &mut self.module.globals[id];
        for attachment in decoded.attachments {
            global.attach(attachment.kind, attachment.node);
        }
        if let Some(function) = global.as_function_mut() {
            function.personality = function.personality.or(decoded.personality);
        }
        self.module.bodies.insert_boxed(id, decoded.body);
        Ok(())
    }
}

fn decode<'a>(
    ctx: Interning<'a>,
    around: Surroundings<'a>,
    unread: &Unread,
    prologue: &'a Prologue,
    scratch: &mut Scratch,
) -> Result<Decoded> {
    let mut reader = Reader::at(around.bytes, &unread.block, &unread.info)?;
    let params = ctx.types.as_function(unread.ty.id).map_or(&[][..], |signature| &signature.params);
    let mut body = Box::new(Body::new(params));
    body.borrow_room(&mut scratch.room);
    let mut values = std::mem::take(&mut scratch.values);
    values.truncate(around.tables.values.len());
    values.extend_from_slice(&around.tables.values[values.len()..]);
    values.extend_from_slice(&prologue.values);
    let mut decoder = Decoder {
        ctx,
        tables: around.tables,
        globals: around.globals,
        layout: around.layout,
        prologue,
        out: Decoded {
            body,
            locations: Locations::default(),
            attached_locations: Vec::new(),
            attachments: Vec::new(),
            personality: None,
            skipped: Vec::new(),
            expanded: 0,
        },
        values,
        forward: Vec::new(),
        block: BlockId(0),
        block_start: 0,
        listed: std::mem::take(&mut scratch.listed),
        locations: std::mem::take(&mut scratch.locations),
        bundles: Vec::new(),
        names: None,
        last_suffix: 0,
        old: OldForms::default(),
    };
    let outcome = decoder
        .function_block(&mut reader, &unread.block, &mut scratch.fields)
        .and_then(|()| decoder.finish());
    decoder.out.body.return_room(&mut scratch.room);
    (scratch.values, scratch.listed) = (decoder.values, decoder.listed);
    scratch.locations = decoder.locations;
    scratch.locations.clear();
    scratch.listed.clear();
    outcome.map_err(|error| locate(error, reader.item_start(), FUNCTION_BLOCK_ID, None))?;
    Ok(decoder.out)
}

impl Decoder<'_> {
    fn function_block(
        &mut self,
        reader: &mut Reader<'_>,
        block: &BlockHeader,
        fields: &mut Vec<u64>,
    ) -> Result<()> {
        let is_modern = self.tables.is_modern();
        loop {
            let decoder = &mut *self;
            reader.visit_records(
                #[inline(always)]
                move |record, fields, bits| {
                    if is_modern
                        && decoder.is_in_block()
                        && decoder.usual_record(record.code, fields).is_some()
                    {
                        return Ok(());
                    }
                    decoder
                        .record(record.code, Fields(fields), block)
                        .map_err(|error| locate(error, bits.start, block.id, Some(record.code)))
                },
            )?;
            match reader.next(fields)? {
                Entry::Record(record) => self
                    .record(record.code, Fields(fields), block)
                    .map_err(|error| locate(error, reader.item_start(), block.id, Some(record.code)))?,
                Entry::Block(inner) => self.inner_block(reader, &inner)?,
                Entry::End => return Ok(()),
            }
        }
    }

    #[inline(never)]
    fn inner_block(&mut self, reader: &mut Reader<'_>, block: &BlockHeader) -> Result<()> {
        match block.id {
            VALUE_SYMTAB_BLOCK_ID => {
                each_record(reader, block, |code, fields, _| self.name_record(code, fields))
            }
            METADATA_ATTACHMENT_ID => each_record(
                reader,
                block,
                #[inline(always)]
                |_, fields, _| self.attachment_record(fields),
            ),
            USELIST_BLOCK_ID => {
                each_record(reader, block, |code, fields, _| self.use_list_record(code, fields))
            }
            CONSTANTS_BLOCK_ID | METADATA_BLOCK_ID => {
                require(
                    block.start < self.prologue.end,
                    "constants and metadata must come before the instructions",
                )?;
                Ok(reader.skip(block)?)
            }
            _ => {
                self.out.skipped.push(*block);
                Ok(reader.skip(block)?)
            }
        }
    }

    #[inline(always)]
    fn record(&mut self, code: u32, mut fields: Fields<'_>, block: &BlockHeader) -> Result<()> {
        match code {
            FUNC_CODE_DEBUG_LOC | FUNC_CODE_DEBUG_LOC_AGAIN => self.location_record(code, fields),
            FUNC_CODE_DEBUG_RECORD_VALUE..=FUNC_CODE_DEBUG_RECORD_DECLARE_VALUE => {
                self.debug_record(code, fields)
            }
            FUNC_CODE_OPERAND_BUNDLE => self.bundle_record(fields),
            FUNC_CODE_BLOCKADDR_USERS => Ok(()),
            FUNC_CODE_DECLAREBLOCKS => {
                /// No terminator takes fewer bits than this.
                const LEAST_BITS: u64 = 2;
                let count = fields.next()?;
                require(self.out.body.layout.is_empty(), "the blocks are declared twice")?;
                require(
                    count <= ((block.end() - block.body) / LEAST_BITS).min(MAX_INDEX.into()),
                    "there are more blocks than the function has room for",
                )?;
                self.out.body.layout = (0..count as u32).map(BlockId).collect();
                self.out.body.blocks = vec![Cow::default(); count as usize].into();
                Ok(())
            }
            _ => self.instruction_record(code, fields),
        }
    }

    #[inline(always)]
    fn is_in_block(&self) -> bool {
        (self.block.0 as usize) < self.out.body.layout.len()
    }

    #[inline(always)]
    fn push_instruction(&mut self, inst: Inst, ty: FileType) -> InstId {
        let id = self.out.body.insts.push(inst);
        self.listed.push(id);
        if inst.ty != TypeId::VOID {
            self.values.push(Slot { value: id.into(), ty });
        }
        id
    }

    #[inline(always)]
    fn end_block(&mut self, terminator: InstId) {
        self.out.body.fill_block(self.block, self.block_start..terminator.0 + 1);
        (self.block, self.block_start) = (BlockId(self.block.0 + 1), terminator.0 + 1);
    }

    #[inline(never)]
    fn instruction_record(&mut self, code: u32, fields: Fields<'_>) -> Result<()> {
        require(self.is_in_block(), "an instruction stands after the last block")?;
        let first = self.out.body.operands.len();
        let (op, flags, mut ty) = self.instruction(code, fields)?;
        let mut inst = Inst { op, ty: ty.id, flags, operands: Span::tail(&self.out.body.operands, first) };
        if self.old.is_needed {
            (inst, ty) = self.upgrade_instruction(inst, ty)?;
        }
        let id = self.push_instruction(inst, ty);
        if inst.op.is_terminator() {
            require(self.bundles.is_empty(), "operand bundles stand before something that is no call")?;
            require(id.0 < MAX_INDEX / 2, "the function has too many instructions")?;
            self.end_block(id);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let body = &mut self.out.body;
        require(!body.layout.is_empty(), "the function has no blocks")?;
        require(self.block.0 as usize == body.layout.len(), "a block lacks its terminator")?;
        self.expand_in_phis()?;
        self.resolve_forward_values()?;
        self.out.locations = self.locations.clone();
        Ok(())
    }
}

/// What a record makes: the operation, its flags and the result's type. Its operands are at the end
/// of the body's pool.
type Made = (Op, Flags, FileType);
