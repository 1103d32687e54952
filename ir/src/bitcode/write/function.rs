//! The block of one function.

use bcforge_bitstream::codes::block::{
    METADATA_ATTACHMENT_ID, METADATA_BLOCK_ID, USELIST_BLOCK_ID, VALUE_SYMTAB_BLOCK_ID,
};
use bcforge_bitstream::codes::function::*;
use bcforge_bitstream::codes::metadata::{METADATA_ARG_LIST, METADATA_ATTACHMENT, METADATA_VALUE};
use bcforge_bitstream::codes::uselist::{USELIST_CODE_BB, USELIST_CODE_DEFAULT};
use bcforge_bitstream::codes::value_symtab::{VST_CODE_BBENTRY, VST_CODE_ENTRY};
use bcforge_bitstream::{BlockBody, Writer};
use hashbrown::HashMap;

use super::abbreviations::{Abbreviations, WIDE};
use super::numbers::{Numbers, SEEN, UNUSED};
use super::{NARROW, constants};
use crate::debug_info::location;
use crate::{
    Attachment, Body, ConstId, DebugRecord, GlobalId, Md, MdOperand, Module, NodeId, NodeKind, RecordKind,
    TypeId, Value, ValueMap,
};

/// Why a function cannot be written.
pub(super) type Result<T> = std::result::Result<T, &'static str>;

/// Writes one function after another, reusing its tables.
pub(super) struct FunctionWriter<'a> {
    pub(super) module: &'a Module,
    pub(super) numbers: &'a Numbers,
    abbreviations: &'a Abbreviations,
    blank: &'a Writer,
    out: Writer,
    pub(super) fields: Vec<u64>,
    /// This function's constants, of those that only functions use.
    constants: Vec<ConstId>,
    /// The numbers of those, of the module's, and of the arguments and results. Blocks have none here.
    values: ValueMap<u32>,
    block_numbers: Vec<u32>,
    /// The IDs of the metadata that holds local values.
    local_md: HashMap<MdOperand, u32>,
    /// The number that the next result will get.
    pub(super) next: u32,
}

impl<'a> FunctionWriter<'a> {
    pub(super) fn new(
        module: &'a Module,
        numbers: &'a Numbers,
        abbreviations: &'a Abbreviations,
        blank: &'a Writer,
    ) -> Self {
        FunctionWriter {
            module,
            numbers,
            abbreviations,
            blank,
            out: blank.clone(),
            fields: Vec::new(),
            constants: Vec::new(),
            values: ValueMap::new(UNUSED, numbers.value_numbers.iter().copied()),
            block_numbers: Vec::new(),
            local_md: HashMap::new(),
            next: 0,
        }
    }

    pub(super) fn write(&mut self, id: GlobalId, body: &Body) -> Result<BlockBody> {
        self.number_values(body);
        self.out.record(FUNC_CODE_DECLAREBLOCKS, &[body.layout.len() as u64]);
        let numbers = self.numbers;
        let value_of = |id: ConstId| self.values.get(id.into()).into();
        constants::write_block(
            &mut self.out,
            self.abbreviations,
            self.module,
            numbers,
            &self.constants,
            &value_of,
        );
        self.local_metadata(body)?;
        self.instructions(body)?;
        if let Some(users) = numbers.address_users.get(&id) {
            self.fields.extend(users.iter().map(|&user| numbers.value(self.module.globals[user].address())));
            self.emit(FUNC_CODE_BLOCKADDR_USERS);
        }
        self.names(body);
        self.attachments(&self.module.globals[id].attachments, body);
        self.use_list_orders(body);
        Ok(std::mem::replace(&mut self.out, self.blank.clone()).finish_block())
    }

    /// Writes the fields gathered so far as one record of the function's own block.
    #[inline(never)]
    pub(super) fn emit(&mut self, code: u32) {
        self.abbreviations.write_in_function(&mut self.out, code, &self.fields);
        self.fields.clear();
    }

    #[inline(never)]
    fn number_values(&mut self, body: &Body) {
        self.constants.drain(..).for_each(|id| self.values.set(id.into(), UNUSED));
        self.values.enter(body);
        body.for_each_operand(|operand| {
            // The kinds of operands are too irregular to predict, so there is one branch, which is seldom taken.
            if (self.values.get(operand) ^ UNUSED) | u32::from(operand.as_const().is_none()) == 0 {
                self.add_constant(ConstId(operand.split().1));
            }
        });
        // Constants of one type stand together, so that the type is seldom set.
        self.constants.sort_by_key(|&id| self.numbers.ty(self.module.ctx.constants.ty(id)));
        let mut next = self.numbers.value_count()..;
        let arguments = (0..body.params().len() as u32).map(Value::arg);
        for (value, number) in arguments.chain(self.constants.iter().map(|&id| id.into())).zip(&mut next) {
            self.values.set(value, number);
        }
        self.next = next.start;
        self.block_numbers.clear();
        self.block_numbers.resize(body.block_count(), UNUSED);
        for (number, &block) in (0..).zip(&body.layout) {
            self.block_numbers[block.0 as usize] = number;
            for &inst in body.insts(block) {
                let has_result = body[inst].ty != TypeId::VOID;
                self.values.set(inst.into(), if has_result { next.start } else { UNUSED });
                next.start += u32::from(has_result);
            }
        }
    }

    fn add_constant(&mut self, id: ConstId) {
        if self.values.get(id.into()) == UNUSED {
            self.values.set(id.into(), SEEN);
            self.constants.push(id);
            self.module.ctx.constants[id].operands().iter().for_each(|&operand| self.add_constant(operand));
        }
    }

    /// The number of a value.
    #[inline(always)]
    pub(super) fn value(&self, value: Value) -> Result<u32> {
        match self.values.get(value) {
            UNUSED if value.as_inst().is_some() => Err("an operand is an instruction that is in no block"),
            UNUSED => Err("a block or metadata stands where bitcode needs a plain value"),
            number => Ok(number),
        }
    }

    #[inline]
    pub(super) fn block(&self, value: Value) -> Result<u64> {
        let number = value
            .as_block()
            .map(|block| self.block_numbers[block.0 as usize])
            .filter(|&number| number != UNUSED);
        number.map(u64::from).ok_or("a target is not a block of the function")
    }

    fn md(&self, md: Md) -> Result<u64> {
        self.numbers.md_or_null(md).checked_sub(1).ok_or("a debug record lacks an operand")
    }

    /// The ID of metadata that may hold local values.
    pub(super) fn md_operand(&self, operand: &MdOperand) -> Result<u64> {
        match operand {
            MdOperand::Md(md) => self.md(*md),
            _ => Ok(self.local_md[operand].into()),
        }
    }

    /// A local value in a debug record can be written in the record itself, if it is defined by then.
    fn is_simple(&self, record: &DebugRecord, next: u32) -> bool {
        record.kind == RecordKind::Value
            && matches!(record.value, MdOperand::Local(it) if self.value(it).is_ok_and(|it| it < next))
    }

    fn local_metadata(&mut self, body: &Body) -> Result<()> {
        self.local_md.clear();
        if body.md_operands.is_empty() && body.records.is_empty() {
            return Ok(());
        }
        let mut next = self.next;
        for inst in body.all_insts() {
            next += u32::from(body[inst].ty != TypeId::VOID);
            for id in body.operands(inst).iter().filter_map(|operand| operand.as_metadata()) {
                self.define_local_md(body, body.md_operand(id))?;
            }
            for record in body.records(inst) {
                let value = Some(&record.value).filter(|_| !self.is_simple(record, next));
                let address = record.assign.as_ref().map(|assign| &assign.address);
                value
                    .into_iter()
                    .chain(address)
                    .try_for_each(|operand| self.define_local_md(body, operand))?;
            }
        }
        if !self.local_md.is_empty() {
            self.out.leave();
        }
        Ok(())
    }

    /// Writes the record for local metadata that is new. The first opens the block.
    fn define_local_md(&mut self, body: &Body, operand: &MdOperand) -> Result<()> {
        let (code, fields) = match operand {
            MdOperand::Md(_) => return Ok(()),
            _ if self.local_md.contains_key(operand) => return Ok(()),
            MdOperand::Local(value) => {
                let number = self.value(*value)?.into();
                (METADATA_VALUE, vec![self.numbers.ty(body.type_of(&self.module.ctx, *value)), number])
            }
            MdOperand::ArgList(values) => {
                values.iter().try_for_each(|&value| self.define_local_md(body, &value.into()))?;
                (
                    METADATA_ARG_LIST,
                    values.iter().map(|&value| self.md_operand(&value.into())).collect::<Result<_>>()?,
                )
            }
        };
        if self.local_md.is_empty() {
            self.out.enter(METADATA_BLOCK_ID, NARROW);
        }
        self.out.record(code, &fields);
        self.local_md.insert(operand.clone(), self.numbers.md_count() + self.local_md.len() as u32);
        Ok(())
    }

    #[inline(never)]
    fn instructions(&mut self, body: &Body) -> Result<()> {
        let mut last_location = None;
        for &block in &body.layout {
            const MISPLACED: &str = "a block does not have exactly one terminator, at its end";
            body.terminator(block).ok_or(MISPLACED)?;
            let mut terminators = 0;
            for &inst in body.insts(block) {
                terminators += usize::from(body[inst].op.is_terminator());
                self.instruction(body, inst)?;
                self.next += u32::from(body[inst].ty != TypeId::VOID);
                match body.location(inst) {
                    Some(location) if last_location.replace(location) == Some(location) => {
                        self.emit(FUNC_CODE_DEBUG_LOC_AGAIN)
                    }
                    Some(location) => self.location(location)?,
                    None => {}
                }
                body.records(inst).iter().try_for_each(|record| self.debug_record(record))?;
            }
            if terminators != 1 {
                return Err(MISPLACED);
            }
        }
        Ok(())
    }

    fn location(&mut self, id: NodeId) -> Result<()> {
        let node = self
            .module
            .ctx
            .metadata
            .node_of_kind(id.into(), NodeKind::Location)
            .ok_or("a !dbg is not a DILocation")?;
        let [scope, inlined_at] =
            [location::SCOPE, location::INLINED_AT].map(|field| self.numbers.md_or_null(node.get(field)));
        self.fields.extend([
            node.int(location::LINE),
            node.int(location::COLUMN),
            scope,
            inlined_at,
            node.int(location::IS_IMPLICIT_CODE),
        ]);
        let atom = [node.int(location::ATOM_GROUP), node.int(location::ATOM_RANK)];
        if atom != [0, 0] {
            self.fields.extend(atom);
        }
        self.emit(FUNC_CODE_DEBUG_LOC);
        Ok(())
    }

    fn debug_record(&mut self, record: &DebugRecord) -> Result<()> {
        let mut code = record.kind.code() as u32;
        self.fields.extend([self.md(record.location)?, self.md(record.variable)?]);
        match record.value {
            _ if record.kind == RecordKind::Label => {}
            MdOperand::Local(value) if self.is_simple(record, self.next) => {
                code = FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE;
                self.fields.extend([self.md(record.expression)?, (self.next - self.value(value)?).into()]);
            }
            _ => self.fields.extend([self.md(record.expression)?, self.md_operand(&record.value)?]),
        }
        if let Some(assign) = &record.assign {
            self.fields.extend([
                self.md(assign.id)?,
                self.md(assign.expression)?,
                self.md_operand(&assign.address)?,
            ]);
        }
        self.emit(code);
        Ok(())
    }

    /// The number of a local value or of a block, and whether it is a block.
    fn local_number(&self, value: Value) -> Option<(u64, bool)> {
        self.block(value)
            .map(|number| (number, true))
            .or(self.value(value).map(|number| (number.into(), false)))
            .ok()
    }

    fn names(&mut self, body: &Body) {
        if !body.has_names() {
            return;
        }
        self.out.enter(VALUE_SYMTAB_BLOCK_ID, WIDE);
        let arguments = (0..body.params().len() as u32).map(Value::arg);
        for value in arguments
            .chain(body.layout.iter().map(|&block| block.into()))
            .chain(body.all_insts().map(Value::from))
        {
            let name = body.name(value);
            if let Some((number, is_block)) = (!name.is_empty()).then(|| self.local_number(value)).flatten() {
                self.fields.extend([number].into_iter().chain(name.iter().map(|&byte| u64::from(byte))));
                self.abbreviations.names.write(
                    &mut self.out,
                    if is_block { VST_CODE_BBENTRY } else { VST_CODE_ENTRY },
                    &self.fields,
                );
                self.fields.clear();
            }
        }
        self.out.leave();
    }

    #[inline(never)]
    fn attachments(&mut self, of_function: &[Attachment], body: &Body) {
        if of_function.is_empty() && body.attachments.is_empty() {
            return;
        }
        self.out.enter(METADATA_ATTACHMENT_ID, NARROW);
        self.attachment_record(None, of_function);
        for (index, inst) in (0..).zip(body.all_insts()) {
            self.attachment_record(Some(index), body.attachments(inst));
        }
        self.out.leave();
    }

    #[inline(always)]
    fn attachment_record(&mut self, inst: Option<u64>, attachments: &[Attachment]) {
        if attachments.is_empty() {
            return;
        }
        self.fields.extend(inst);
        for attachment in attachments {
            self.fields.extend([attachment.kind.0.into(), self.numbers.node(attachment.node)]);
        }
        self.out.record(METADATA_ATTACHMENT, &self.fields);
        self.fields.clear();
    }

    fn use_list_orders(&mut self, body: &Body) {
        if body.use_list_orders.is_empty() {
            return;
        }
        self.out.enter(USELIST_BLOCK_ID, NARROW);
        for order in body.use_list_orders.iter().filter(|order| order.indices.len() > 1) {
            if let Some((number, is_block)) = self.local_number(order.value) {
                let fields: Vec<u64> =
                    order.indices.iter().map(|&index| index.into()).chain([number]).collect();
                self.out.record(if is_block { USELIST_CODE_BB } else { USELIST_CODE_DEFAULT }, &fields);
            }
        }
        self.out.leave();
    }
}
