//! The numbers that text gives to nodes, attribute groups and unnamed values.

use std::sync::OnceLock;

use hashbrown::HashMap;

use crate::text::output::{Numeral, Output};
use crate::{
    AttrSetId, BlockId, Body, Constant, DebugRecord, Global, GlobalId, InstId, Md, MdOperand, Metadata,
    Module, NodeId, NodeKind, Op, TypeId, Value, ValueKind,
};

/// The number of something that has none.
const UNNUMBERED: u32 = u32::MAX;

/// The module-wide numbers. Nodes and groups are numbered in order of first use.
pub(super) struct Numbering {
    pub(super) nodes: Vec<NodeId>,
    node_numbers: Vec<Option<Numeral>>,
    pub(super) groups: Vec<AttrSetId>,
    group_numbers: Vec<u32>,
    /// The local numbers of each function that has a block whose address is taken.
    addressed: HashMap<GlobalId, Locals>,
    stack: Vec<NodeId>,
}

impl Numbering {
    pub(super) fn new(module: &Module) -> Numbering {
        let ctx = &module.ctx;
        let mut numbering = Numbering {
            nodes: Vec::new(),
            node_numbers: vec![None; ctx.metadata.count()],
            groups: Vec::new(),
            group_numbers: vec![UNNUMBERED; ctx.attributes.sets().len()],
            addressed: addressed_functions(module),
            stack: Vec::new(),
        };
        for global in module.globals.variables().chain(module.globals.ifuncs()).map(|id| &module.globals[id])
        {
            numbering.add_attachments(&ctx.metadata, global);
            numbering
                .add_group(global.as_variable().map_or(AttrSetId::EMPTY, |variable| variable.attributes));
        }
        for &node in module.named_metadata.iter().flat_map(|named| &named.nodes) {
            numbering.add_node(&ctx.metadata, node.into());
        }
        for function in module.globals.ids().filter_map(|id| module.globals[id].as_function()) {
            numbering.add_group(ctx.attributes[function.attributes].function);
        }
        for id in module.globals.functions() {
            numbering.add_attachments(&ctx.metadata, &module.globals[id]);
            if let Some(body) = module.bodies.get(id) {
                numbering.add_body(module, body);
            }
        }
        numbering
    }

    #[inline]
    pub(super) fn node(&self, node: NodeId) -> Option<Numeral> {
        self.node_numbers[node.0 as usize]
    }

    pub(super) fn group(&self, set: AttrSetId) -> u32 {
        self.group_numbers[set.0 as usize]
    }

    pub(super) fn addressed_block(&self, function: GlobalId, block: BlockId) -> Option<Numeral> {
        self.addressed.get(&function)?.number(block.into())
    }

    fn add_body(&mut self, module: &Module, body: &Body) {
        for call in body.all_insts().filter_map(|inst| body[inst].op.as_call()) {
            self.add_group(module.ctx.attributes[call.attributes].function);
        }
        if body.has_metadata() {
            body.all_insts().for_each(|inst| self.add_metadata_of(&module.ctx.metadata, body, inst));
        }
    }

    #[inline]
    fn add_metadata_of(&mut self, metadata: &Metadata, body: &Body, inst: InstId) {
        for record in body.records(inst) {
            self.add_record(metadata, record);
        }
        if !body.md_operands.is_empty() && body[inst].op.as_call().is_some() {
            for id in body.operands(inst).iter().filter_map(|operand| operand.as_metadata()) {
                self.add_operand(metadata, body.md_operand(id));
            }
        }
        if let Some(location) = body.location(inst) {
            self.add_node(metadata, location.into());
        }
        for attachment in body.attachments(inst) {
            self.add_node(metadata, attachment.node.into());
        }
    }

    fn add_record(&mut self, metadata: &Metadata, record: &DebugRecord) {
        self.add_operand(metadata, &record.value);
        self.add_node(metadata, record.variable);
        self.add_node(metadata, record.expression);
        if let Some(assign) = &record.assign {
            self.add_node(metadata, assign.id);
            self.add_operand(metadata, &assign.address);
            self.add_node(metadata, assign.expression);
        }
        self.add_node(metadata, record.location);
    }

    fn add_operand(&mut self, metadata: &Metadata, operand: &MdOperand) {
        if let MdOperand::Md(md) = operand {
            self.add_node(metadata, *md);
        }
    }

    fn add_attachments(&mut self, metadata: &Metadata, global: &Global) {
        for attachment in &global.attachments {
            self.add_node(metadata, attachment.node.into());
        }
    }

    #[inline(always)]
    fn add_node(&mut self, metadata: &Metadata, md: Md) {
        if let Some(id) = md.as_node().filter(|&id| self.node(id).is_none()) {
            self.add_new_node(metadata, id);
        }
    }

    /// Numbers a node, then its operands depth first. Expressions are printed inline instead.
    fn add_new_node(&mut self, metadata: &Metadata, first: NodeId) {
        let mut next = Some(first);
        while let Some(id) = next {
            if self.node(id).is_none() && metadata.kind(id) != NodeKind::Expression {
                self.node_numbers[id.0 as usize] = Some(Numeral::new(self.nodes.len() as u32));
                self.nodes.push(id);
                for md in metadata.node(id).refs.iter().rev() {
                    if let Some(operand) = md.as_node().filter(|&operand| self.node(operand).is_none()) {
                        self.stack.push(operand);
                    }
                }
            }
            next = self.stack.pop();
        }
    }

    fn add_group(&mut self, set: AttrSetId) {
        if set != AttrSetId::EMPTY && self.group(set) == UNNUMBERED {
            self.group_numbers[set.0 as usize] = self.groups.len() as u32;
            self.groups.push(set);
        }
    }
}

fn addressed_functions(module: &Module) -> HashMap<GlobalId, Locals> {
    let mut functions: HashMap<GlobalId, Locals> = HashMap::new();
    for id in module.ctx.constants.ids() {
        if let Constant::BlockAddress(function, _) = module.ctx.constants[id]
            && let Some(body) = module.bodies.get(function)
            && !functions.contains_key(&function)
        {
            functions.entry(function).or_default().count(body);
        }
    }
    functions
}

/// The text of each global's name, indexed by its handle.
pub(super) fn global_names(module: &Module) -> Vec<Box<[u8]>> {
    let globals = &module.globals;
    let mut names = vec![Box::default(); globals.count()];
    let mut out = Output::default();
    let mut unnamed = 0u32..;
    for id in globals.variables().chain(globals.aliases()).chain(globals.ifuncs()).chain(globals.functions())
    {
        out.0.clear();
        match module.name_of(id) {
            [] => out.char(b'@').number(unnamed.next().unwrap_or(UNNUMBERED)),
            name => out.char(b'@').name(name),
        };
        names[id.0 as usize] = out.0.as_slice().into();
    }
    names
}

/// The numbers of the unnamed arguments, blocks and results of one function.
#[derive(Default)]
pub(super) struct Locals {
    args: Vec<Option<Numeral>>,
    blocks: Vec<Option<Numeral>>,
    insts: Vec<Option<Numeral>>,
    /// For [`Locals::unwinder`], which few functions need.
    unwinders: OnceLock<HashMap<InstId, InstId>>,
}

impl Locals {
    pub(super) fn count(&mut self, body: &Body) {
        let mut next = 0;
        let has_names = body.has_names();
        let mut number = |value: Value| {
            if has_names && !body.name(value).is_empty() {
                return None;
            }
            next += 1;
            Some(Numeral::new(next - 1))
        };
        self.unwinders.take();
        self.args.clear();
        self.args.extend((0..body.params().len() as u32).map(|arg| number(Value::arg(arg))));
        for (numbers, count) in [(&mut self.blocks, body.block_count()), (&mut self.insts, body.inst_count())]
        {
            numbers.clear();
            numbers.resize(count, None);
        }
        for &block in &body.layout {
            self.blocks[block.0 as usize] = number(block.into());
            for &inst in body.insts(block).iter().filter(|&&inst| body[inst].ty != TypeId::VOID) {
                self.insts[inst.0 as usize] = number(inst.into());
            }
        }
    }

    /// The first `invoke` that unwinds to the block of `pad`.
    pub(super) fn unwinder(&self, body: &Body, pad: InstId) -> Option<InstId> {
        let find = || {
            let mut unwinders = HashMap::new();
            let terminators = body.layout.iter().filter_map(|&block| body.terminator(block));
            for invoke in terminators.filter(|&inst| matches!(body[inst].op, Op::Invoke(_))) {
                let insts = body.call_operands(invoke).targets[1]
                    .as_block()
                    .map_or(&[][..], |block| body.insts(block));
                if insts.first().is_some_and(|first| !unwinders.contains_key(first)) {
                    unwinders.extend(insts.iter().map(|&inst| (inst, invoke)));
                }
            }
            unwinders
        };
        self.unwinders.get_or_init(find).get(&pad).copied()
    }

    #[inline]
    pub(super) fn result(&self, inst: InstId) -> Option<Numeral> {
        *self.insts.get(inst.0 as usize)?
    }

    #[inline]
    pub(super) fn number(&self, value: Value) -> Option<Numeral> {
        match value.kind() {
            ValueKind::Inst(inst) => self.result(inst),
            ValueKind::Arg(arg) => *self.args.get(arg as usize)?,
            ValueKind::Block(block) => *self.blocks.get(block.0 as usize)?,
            _ => None,
        }
    }
}
