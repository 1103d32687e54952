//! The numbers that text gives to nodes, attribute groups and unnamed globals.

use hashbrown::HashMap;

use super::operands::Operands;
use crate::text::output::Output;
use crate::text::piece::{Numeral, Piece};
use crate::{
    AttrSetId, Attributes, BlockId, Body, Constant, DebugRecord, Global, GlobalId, InstId, Md, MdOperand,
    Metadata, Module, NodeId, NodeKind,
};

/// The number of something that has none.
const UNNUMBERED: u32 = u32::MAX;

/// The module-wide numbers. Nodes and groups are numbered in order of first use.
pub(super) struct Numbering {
    pub(super) nodes: Vec<NodeId>,
    node_numbers: Vec<Option<Numeral>>,
    next_number: Numeral,
    pub(super) groups: Vec<AttrSetId>,
    group_numbers: Vec<u32>,
    /// The local numbers of each function that has a block whose address is taken.
    addressed: HashMap<GlobalId, Operands>,
    stack: Vec<NodeId>,
}

impl Numbering {
    /// The numbers that come before those of [`Numbering::add_functions`].
    pub(super) fn new(module: &Module) -> Numbering {
        let ctx = &module.ctx;
        let mut numbering = Numbering {
            nodes: Vec::with_capacity(ctx.metadata.count()),
            node_numbers: vec![None; ctx.metadata.count()],
            next_number: Numeral::new(0),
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
        numbering
    }

    /// Numbers what the next functions use. The module's context may have grown since the last.
    pub(super) fn add_functions(&mut self, module: &Module, functions: &[GlobalId]) {
        let ctx = &module.ctx;
        self.node_numbers.resize(ctx.metadata.count(), None);
        self.group_numbers.resize(ctx.attributes.sets().len(), UNNUMBERED);
        for &id in functions {
            self.add_attachments(&ctx.metadata, &module.globals[id]);
            if let Some(body) = module.bodies.get(id) {
                self.add_body(&ctx.attributes, &ctx.metadata, body);
            }
        }
    }

    #[inline]
    pub(super) fn node(&self, node: NodeId) -> Option<Numeral> {
        self.node_numbers[node.0 as usize]
    }

    pub(super) fn group(&self, set: AttrSetId) -> u32 {
        self.group_numbers[set.0 as usize]
    }

    pub(super) fn addressed_block(&self, function: GlobalId, block: BlockId) -> Option<&Piece> {
        self.addressed.get(&function)?.get(block.into()).0.present()
    }

    /// With the body and the nodes as parameters, the compiler knows that numbering changes neither.
    #[inline(never)]
    fn add_body(&mut self, attributes: &Attributes, metadata: &Metadata, body: &Body) {
        let has_values = !(body.records.is_empty() && body.md_operands.is_empty());
        // Without debug info, most bodies have only attachments that an earlier one had.
        let has_metadata = has_values
            || !body.locations.is_empty()
            || body.attachments.iter().any(|attachment| self.node(attachment.node).is_none());
        for &block in &body.layout {
            for &inst in body.insts(block) {
                if let Some(call) = body[inst].op.as_call() {
                    self.add_group(attributes[call.attributes].function);
                }
            }
            for &inst in if has_metadata { body.insts(block) } else { &[] } {
                if has_values && (body[inst].op.as_call().is_some() || !body.records(inst).is_empty()) {
                    self.add_metadata_values(metadata, body, inst);
                }
                if let Some(location) = body.location(inst) {
                    self.add_location(metadata, location);
                }
                for attachment in body.attachments(inst) {
                    self.add_node(metadata, attachment.node.into());
                }
            }
        }
    }

    #[inline(never)]
    fn add_metadata_values(&mut self, metadata: &Metadata, body: &Body, inst: InstId) {
        for record in body.records(inst) {
            self.add_record(metadata, record);
        }
        if !body.md_operands.is_empty() && body[inst].op.as_call().is_some() {
            for id in body.operands(inst).iter().filter_map(|operand| operand.as_metadata()) {
                self.add_operand(metadata, body.md_operand(id));
            }
        }
    }

    /// As [`Numbering::add_node`]. A location mostly leads to nothing new, or only to where it was inlined.
    #[inline(always)]
    fn add_location(&mut self, metadata: &Metadata, mut id: NodeId) {
        while self.node(id).is_none() {
            let Some([scope, inlined_at]) = metadata.plain_location(id).map(|it| it.refs) else {
                return self.add_new_node(metadata, id);
            };
            self.give_number(id);
            self.add_node(metadata, scope);
            let Some(next) = inlined_at.as_node() else { return };
            id = next;
        }
    }

    #[inline(always)]
    fn give_number(&mut self, id: NodeId) {
        self.node_numbers[id.0 as usize] = Some(self.next_number);
        self.nodes.push(id);
        self.next_number = self.next_number.next(self.nodes.len() as u32);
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
    #[inline(never)]
    fn add_new_node(&mut self, metadata: &Metadata, first: NodeId) {
        let mut next = Some(first);
        while let Some(id) = next.take().or_else(|| self.stack.pop()) {
            let (kind, refs) = metadata.outline(id);
            if self.node(id).is_some() || kind == NodeKind::Expression {
                continue;
            }
            self.give_number(id);
            for md in refs.iter().rev() {
                if let Some(operand) = md.as_node().filter(|&operand| self.node(operand).is_none()) {
                    self.stack.extend(next.replace(operand));
                }
            }
        }
    }

    #[inline]
    fn add_group(&mut self, set: AttrSetId) {
        if set != AttrSetId::EMPTY && self.group(set) == UNNUMBERED {
            self.group_numbers[set.0 as usize] = self.groups.len() as u32;
            self.groups.push(set);
        }
    }
}

fn addressed_functions(module: &Module) -> HashMap<GlobalId, Operands> {
    let mut functions: HashMap<GlobalId, Operands> = HashMap::new();
    for id in module.ctx.constants.ids() {
        if let Constant::BlockAddress(function, _) = module.ctx.constants[id]
            && let Some(body) = module.bodies.get(function)
            && !functions.contains_key(&function)
        {
            functions.entry(function).or_insert(Operands::new()).enter(body);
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
        out.clear();
        match module.name_of(id) {
            [] => out.char(b'@').number(unnamed.next().unwrap_or(UNNUMBERED)),
            name => out.char(b'@').name(name),
        };
        names[id.0 as usize] = out.text().into();
    }
    names
}
