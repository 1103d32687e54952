//! The body of a function.

use std::borrow::Cow;
use std::ops::{Index, IndexMut, Range};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::{SmallVec, smallvec};

use super::interner::Span;
use crate::{
    Attachment, BlockId, CallOperands, Context, DebugRecord, Flags, Inst, InstId, Md, MdKind, MdOperand,
    MdOperandId, NodeId, Op, TypeId, Value, ValueKind,
};

/// The order of a local value's uses, as a `uselistorder` directive gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UseListOrder {
    /// An instruction, an argument or a block.
    pub value: Value,
    /// For each use, in the order that reading gives them, its place in the wanted order.
    pub indices: Box<[u32]>,
}

impl UseListOrder {
    /// Whether `indices` are the numbers from 0 up, each once.
    pub(crate) fn is_permutation(indices: &[u32]) -> bool {
        let mut seen: SmallVec<[bool; 64]> = smallvec![false; indices.len()];
        indices
            .iter()
            .all(|&index| seen.get_mut(index as usize).is_some_and(|seen| !std::mem::replace(seen, true)))
    }
}

/// The first handles in order. A block as it was read borrows its list from here, which saves an allocation and a
/// cache miss in each later pass.
static FIRST_INSTS: [InstId; 4096] = {
    let (mut ids, mut index) = ([InstId(0); 4096], 0);
    while index < ids.len() {
        ids[index] = InstId(index as u32);
        index += 1;
    }
    ids
};

/// The arenas of one function. Index it with an [`InstId`].
///
/// Instructions and blocks are created detached, and are part of the function once they stand in a
/// block or in the layout. To delete one, take it out; its handle stays valid. In a body that a
/// reader returned, every instruction has the operands that its [`Op`] lists, with blocks where
/// blocks belong, and every block ends in a terminator.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The blocks in order. The first is the entry.
    pub layout: Vec<BlockId>,
    /// Orders of uses, which only matter to LLVM's own tools. Whoever changes uses may clear this.
    pub use_list_orders: Vec<UseListOrder>,
    pub(crate) params: Vec<TypeId>,
    pub(crate) insts: PrimaryMap<InstId, Inst>,
    pub(crate) operands: Vec<Value>,
    pub(crate) blocks: PrimaryMap<BlockId, Cow<'static, [InstId]>>,
    pub(crate) md_operands: PrimaryMap<MdOperandId, MdOperand>,
    /// By instruction, perhaps without the last few.
    pub(crate) locations: Vec<PackedOption<NodeId>>,
    pub(crate) attachments: Vec<Attachment>,
    attachment_spans: SecondaryMap<InstId, Span>,
    pub(crate) records: Vec<DebugRecord>,
    pub(crate) record_spans: SecondaryMap<InstId, Span>,
    text: Vec<u8>,
    inst_names: SecondaryMap<InstId, Span>,
    block_names: SecondaryMap<BlockId, Span>,
    arg_names: Vec<Span>,
    /// The offset in the source text of each instruction that was parsed.
    pub(crate) positions: Vec<u32>,
}

/// The longest lists of a body, empty, for a reader that does not know their size beforehand.
#[derive(Default)]
pub(crate) struct Room {
    insts: PrimaryMap<InstId, Inst>,
    operands: Vec<Value>,
    positions: Vec<u32>,
    attachments: Vec<Attachment>,
    locations: Vec<PackedOption<NodeId>>,
}

impl Index<InstId> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, id: InstId) -> &Inst {
        &self.insts[id]
    }
}

impl IndexMut<InstId> for Body {
    fn index_mut(&mut self, id: InstId) -> &mut Inst {
        &mut self.insts[id]
    }
}

/// Blocks and instructions.
impl Body {
    /// A body without blocks, for a function with these parameters.
    pub fn new(params: &[TypeId]) -> Body {
        Body { params: params.to_vec(), ..Body::default() }
    }

    /// The types of the arguments.
    #[inline]
    pub fn params(&self) -> &[TypeId] {
        &self.params
    }

    /// One more than the highest [`InstId`], for sizing side tables.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest [`BlockId`], for sizing side tables.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// A new empty block, not yet in the layout.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Cow::Borrowed(&[]))
    }

    /// A new empty block at the end of the layout.
    pub fn append_block(&mut self) -> BlockId {
        let block = self.new_block();
        self.layout.push(block);
        block
    }

    /// The instructions of a block.
    #[inline]
    pub fn insts(&self, block: BlockId) -> &[InstId] {
        &self.blocks[block]
    }

    /// The instructions of a block, for inserting, removing and reordering.
    pub fn insts_mut(&mut self, block: BlockId) -> &mut Vec<InstId> {
        self.blocks[block].to_mut()
    }

    /// Makes a block hold the instructions with these handles, in order.
    #[inline]
    pub(crate) fn fill_block(&mut self, block: BlockId, ids: Range<u32>) {
        let first = FIRST_INSTS.get(ids.start as usize..ids.end as usize);
        self.blocks[block] = first.map_or_else(|| ids.map(InstId).collect(), Cow::Borrowed);
    }

    /// The instructions of all blocks, in layout order.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = InstId> + '_ {
        // In a `for` loop, this takes a third of the time of `flat_map`.
        let (mut blocks, mut insts) = (self.layout.iter(), [].iter());
        std::iter::from_fn(move || {
            loop {
                match insts.next() {
                    Some(&inst) => return Some(inst),
                    None => insts = self.insts(*blocks.next()?).iter(),
                }
            }
        })
    }

    /// A new instruction without flags, not yet in a block.
    pub fn new_inst(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> InstId {
        let operands = Span::push(&mut self.operands, operands);
        self.insts.push(Inst { op, ty, flags: Flags::NONE, operands })
    }

    /// A new instruction without flags, at the end of `block`.
    pub fn append(&mut self, block: BlockId, op: Op, ty: TypeId, operands: &[Value]) -> InstId {
        let inst = self.new_inst(op, ty, operands);
        self.insts_mut(block).push(inst);
        inst
    }

    /// The operands of an instruction, as its [`Op`] lists them.
    #[inline]
    pub fn operands(&self, inst: InstId) -> &[Value] {
        &self.operands[self.insts[inst].operands.range()]
    }

    /// Visits the operands of all instructions, in layout order.
    #[inline(always)]
    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        // The operands of neighbours mostly adjoin, and the end of a short loop would be mispredicted.
        let mut run = 0..0;
        for &block in &self.layout {
            for &inst in self.insts(block) {
                let next = self[inst].operands.range();
                if next.start != run.end {
                    self.operands[run].iter().copied().for_each(&mut visit);
                    run = next.clone();
                }
                run.end = next.end;
            }
        }
        self.operands[run].iter().copied().for_each(visit);
    }

    /// The operands of an instruction, for changing them.
    pub fn operands_mut(&mut self, inst: InstId) -> &mut [Value] {
        &mut self.operands[self.insts[inst].operands.range()]
    }

    /// Replaces the operands of an instruction by any number of others.
    pub fn set_operands(&mut self, inst: InstId, operands: &[Value]) {
        let span = &mut self.insts[inst].operands;
        if operands.len() <= span.len as usize {
            span.len = operands.len() as u32;
            self.operands[span.range()].copy_from_slice(operands);
        } else {
            *span = Span::push(&mut self.operands, operands);
        }
    }

    /// The operands of `inst`, which is a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn call_operands(&self, inst: InstId) -> CallOperands<'_> {
        CallOperands::split(self[inst].op, self.operands(inst))
    }

    /// The value and the block of each entry of a `phi`.
    pub fn incoming(&self, phi: InstId) -> impl Iterator<Item = (Value, BlockId)> + '_ {
        self.operands(phi).chunks_exact(2).filter_map(|pair| Some((pair[0], pair[1].as_block()?)))
    }

    /// The last instruction of a block, if it is a terminator.
    #[inline]
    pub fn terminator(&self, block: BlockId) -> Option<InstId> {
        self.insts(block).last().copied().filter(|&inst| self[inst].op.is_terminator())
    }

    /// The blocks that a block's terminator names, in operand order, with repeats.
    #[inline]
    pub fn successors(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + '_ {
        let operands = self.terminator(block).map_or(&[][..], |inst| match self[inst].op {
            Op::Invoke(_) | Op::CallBr(_) => self.call_operands(inst).targets,
            Op::Ret | Op::Resume => &[],
            _ => self.operands(inst),
        });
        operands.iter().filter_map(|operand| operand.as_block())
    }

    /// The type of an operand; `void` for one that is no value.
    #[inline]
    pub fn type_of(&self, ctx: &Context, value: Value) -> TypeId {
        // Two tests are predicted better than a table of jumps.
        match (value.as_inst(), value.as_const()) {
            (Some(inst), _) => self[inst].ty,
            (_, Some(constant)) => ctx.constants.ty(constant),
            _ => self.type_of_other(value),
        }
    }

    #[inline(never)]
    fn type_of_other(&self, value: Value) -> TypeId {
        match value.kind() {
            ValueKind::Arg(number) => self.params[number as usize],
            ValueKind::Block(_) => TypeId::LABEL,
            ValueKind::Metadata(_) => TypeId::METADATA,
            _ => TypeId::VOID,
        }
    }

    /// Replaces every operand, also those inside metadata and debug records, in one sweep.
    pub fn map_values(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for operand in &mut self.operands {
            *operand = replace(*operand);
        }
        self.for_each_md_operand(|operand| match operand {
            MdOperand::Md(_) => {}
            MdOperand::Local(value) => *operand = MdOperand::from(replace(*value)),
            MdOperand::ArgList(values) => values.iter_mut().for_each(|value| *value = replace(*value)),
        });
    }

    pub(crate) fn for_each_md_operand(&mut self, mut visit: impl FnMut(&mut MdOperand)) {
        self.md_operands.values_mut().for_each(&mut visit);
        for record in &mut self.records {
            visit(&mut record.value);
            if let Some(assign) = &mut record.assign {
                visit(&mut assign.address);
            }
        }
    }
}

/// The side tables.
impl Body {
    /// The name of an instruction, argument or block; empty if it has none.
    #[inline]
    pub fn name(&self, value: Value) -> &[u8] {
        let span = match value.kind() {
            ValueKind::Inst(inst) => self.inst_names[inst],
            ValueKind::Block(block) => self.block_names[block],
            ValueKind::Arg(number) => self.arg_names.get(number as usize).copied().unwrap_or_default(),
            _ => Span::default(),
        };
        &self.text[span.range()]
    }

    /// Names an instruction, argument or block. The caller keeps names unique within the function.
    pub fn set_name(&mut self, value: Value, name: &[u8]) {
        let span = Span::push(&mut self.text, name);
        match value.kind() {
            ValueKind::Inst(inst) => {
                if self.inst_names.is_empty() {
                    self.inst_names.resize(self.insts.len());
                }
                self.inst_names[inst] = span;
            }
            ValueKind::Block(block) => self.block_names[block] = span,
            ValueKind::Arg(number) => {
                self.arg_names.resize(self.params.len(), Span::default());
                self.arg_names[number as usize] = span;
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub(crate) fn is_named(&self, inst: InstId) -> bool {
        self.inst_names.get(inst).is_some_and(|span| span.len > 0)
    }

    /// Whether anything in the body was ever given a name.
    #[inline]
    pub(crate) fn has_names(&self) -> bool {
        !self.text.is_empty()
    }

    /// Whether anything in the body ever referred to metadata.
    pub fn has_metadata(&self) -> bool {
        !(self.locations.is_empty()
            && self.attachments.is_empty()
            && self.records.is_empty()
            && self.md_operands.is_empty())
    }

    /// The `!dbg` attachment of an instruction.
    #[inline]
    pub fn location(&self, inst: InstId) -> Option<NodeId> {
        self.locations.get(inst.0 as usize)?.expand()
    }

    /// Sets or removes the `!dbg` attachment of an instruction.
    #[inline]
    pub fn set_location(&mut self, inst: InstId, location: Option<NodeId>) {
        if let Some(slot) = self.locations.get_mut(inst.0 as usize) {
            *slot = location.into();
        } else if location.is_some() {
            while self.locations.len() < inst.0 as usize {
                self.locations.push(None.into());
            }
            self.locations.push(location.into());
        }
    }

    /// The attachments of an instruction other than `!dbg`, sorted by kind.
    #[inline]
    pub fn attachments(&self, inst: InstId) -> &[Attachment] {
        self.attachment_spans.get(inst).map_or(&[], |span| &self.attachments[span.range()])
    }

    /// Whether any instruction may have an attachment of one of these kinds. `!dbg` does not count.
    #[inline]
    pub fn may_have_attachments(&self, kinds: &[MdKind]) -> bool {
        self.attachments.iter().fold(false, |found, attachment| found | kinds.contains(&attachment.kind))
    }

    /// Whether any instruction may have a debug record.
    #[inline]
    pub fn may_have_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// The attachment of one kind, other than `!dbg`.
    pub fn attachment(&self, inst: InstId, kind: MdKind) -> Option<NodeId> {
        self.attachments(inst).iter().find(|attachment| attachment.kind == kind).map(|found| found.node)
    }

    /// Sets or removes the attachment of one kind.
    pub fn set_attachment(&mut self, inst: InstId, kind: MdKind, node: Option<NodeId>) {
        if kind == MdKind::DBG {
            return self.set_location(inst, node);
        }
        if node == self.attachment(inst, kind) {
            return;
        }
        if self.attachments.is_empty() {
            self.attachment_spans.resize(self.insts.len());
        }
        let old = self.attachment_spans[inst].range();
        let mut start = old.start;
        if old.end != self.attachments.len() {
            start = self.attachments.len();
            self.attachments.extend_from_within(old);
        }
        let place = start + self.attachments[start..].partition_point(|attachment| attachment.kind < kind);
        if self.attachments.get(place).is_some_and(|attachment| attachment.kind == kind) {
            self.attachments.remove(place);
        }
        if let Some(node) = node {
            self.attachments.insert(place, Attachment { kind, node });
        }
        let span = Span::tail(&self.attachments, start);
        self.attachment_spans[inst] = if span.len == 0 { Span::default() } else { span };
    }

    /// As [`Body::set_attachment`], for a reader. It mostly meets an instruction's attachments together and in order.
    #[inline(always)]
    pub(crate) fn add_attachment(&mut self, inst: InstId, attachment: Attachment) {
        let (end, Attachment { kind, node }) = (self.attachments.len() as u32, attachment);
        if kind == MdKind::DBG {
            return self.set_location(inst, Some(node));
        }
        if end == 0 {
            self.attachment_spans.resize(self.insts.len());
        }
        let span = &mut self.attachment_spans[inst];
        if span.len == 0 {
            *span = Span { start: end, len: 1 };
        } else if span.start + span.len == end && self.attachments[end as usize - 1].kind < kind {
            span.len += 1;
        } else {
            return self.set_attachment(inst, kind, Some(node));
        }
        self.attachments.push(attachment);
    }

    /// The debug records that stand before an instruction.
    #[inline]
    pub fn records(&self, inst: InstId) -> &[DebugRecord] {
        self.record_spans.get(inst).map_or(&[], |span| &self.records[span.range()])
    }

    /// Adds a debug record just before an instruction, after those that it has.
    pub fn push_record(&mut self, inst: InstId, record: DebugRecord) {
        let old = self.record_spans[inst].range();
        let mut start = old.start;
        if old.end != self.records.len() {
            start = self.records.len();
            self.records.extend_from_within(old);
        }
        self.records.push(record);
        self.record_spans[inst] = Span::tail(&self.records, start);
    }

    /// Removes and returns the debug records before an instruction.
    pub fn take_records(&mut self, inst: InstId) -> Vec<DebugRecord> {
        let records = self.records(inst).to_vec();
        if !records.is_empty() {
            self.record_spans[inst] = Span::default();
        }
        records
    }

    /// Wraps metadata as an operand of type `metadata`.
    pub fn metadata_value(&mut self, operand: MdOperand) -> Value {
        self.md_operands.push(operand).into()
    }

    /// The metadata behind an operand of type `metadata`.
    #[inline]
    pub fn md_operand(&self, id: MdOperandId) -> &MdOperand {
        &self.md_operands[id]
    }

    /// The byte offset of an instruction in the text that it was parsed from.
    pub fn position(&self, inst: InstId) -> Option<usize> {
        self.positions.get(inst.0 as usize).map(|&offset| offset as usize)
    }

    /// Lends a body that a reader is about to fill the room that an earlier one left.
    pub(crate) fn borrow_room(&mut self, room: &mut Room) {
        std::mem::swap(&mut self.insts, &mut room.insts);
        std::mem::swap(&mut self.operands, &mut room.operands);
        std::mem::swap(&mut self.positions, &mut room.positions);
        std::mem::swap(&mut self.attachments, &mut room.attachments);
        std::mem::swap(&mut self.locations, &mut room.locations);
    }

    /// Copies the lists to their exact size, and leaves the borrowed ones, emptied, for the next body.
    pub(crate) fn return_room(&mut self, room: &mut Room) {
        self.borrow_room(room);
        (self.insts, self.operands) = (room.insts.clone(), room.operands.clone());
        (self.positions, self.attachments) = (room.positions.clone(), room.attachments.clone());
        self.locations = room.locations.clone();
        room.locations.clear();
        room.insts.clear();
        room.operands.clear();
        room.positions.clear();
        room.attachments.clear();
        self.blocks.shrink_to_fit();
        self.records.shrink_to_fit();
        // A `SecondaryMap` can only shrink by a copy.
        for spans in [&mut self.attachment_spans, &mut self.record_spans, &mut self.inst_names] {
            if spans.capacity() > spans.values().len() {
                *spans = spans.clone();
            }
        }
    }

    /// Replaces every reference to metadata. A node must be replaced by a node.
    pub(crate) fn map_metadata(&mut self, replace: impl Fn(Md) -> Md) {
        let node = |id: NodeId| replace(id.into()).as_node().unwrap_or(id);
        for location in &mut self.locations {
            *location = location.map(node).into();
        }
        for attachment in &mut self.attachments {
            attachment.node = node(attachment.node);
        }
        for record in &mut self.records {
            let assigned =
                record.assign.iter_mut().flat_map(|assign| [&mut assign.id, &mut assign.expression]);
            for md in assigned.chain([&mut record.variable, &mut record.expression, &mut record.location]) {
                *md = replace(*md);
            }
        }
        self.for_each_md_operand(|operand| {
            if let MdOperand::Md(md) = operand {
                *md = replace(*md);
            }
        });
    }
}
