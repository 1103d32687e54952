//! The numbers that records use for types, values, attribute lists and metadata.

use hashbrown::HashMap;

use crate::debug_info::FieldType;
use crate::error::{Error, Result};
use crate::text::spell_name;
use crate::version::since;
use crate::{
    Attachment, AttrList, AttrListId, Body, ConstId, Constant, Context, GlobalId, LlvmVersion, Md, MdOperand,
    Module, Name, NodeId, NodeKind, Op, TypeId, Value, ValueKind,
};

/// The number of something that the module does not use.
pub(super) const UNUSED: u32 = u32::MAX;
/// The number of something that is used but not yet numbered.
pub(super) const SEEN: u32 = u32::MAX - 1;

/// Each list is in the order of the numbers, and has an inverse that is indexed by handle.
#[derive(Default)]
pub(super) struct Numbers {
    /// Whose layouts the records have.
    pub(super) version: LlvmVersion,
    pub(super) types: Vec<TypeId>,
    type_numbers: Vec<u32>,
    pub(super) globals: Vec<GlobalId>,
    /// The constants that globals and metadata use. They follow the globals.
    pub(super) constants: Vec<ConstId>,
    pub(super) value_numbers: Vec<u32>,
    /// Whether the types within a constant are numbered.
    typed_constants: Vec<bool>,
    pub(super) attribute_lists: Vec<AttrListId>,
    list_numbers: Vec<u32>,
    pub(super) bundle_tags: Vec<Name>,
    tag_numbers: HashMap<Name, u32>,
    /// For each function with a block whose address is taken, the other functions that use one.
    pub(super) address_users: HashMap<GlobalId, Vec<GlobalId>>,

    /// Metadata is numbered in this order: strings, constants, distinct nodes, and the other nodes
    /// with operands first. LLVM then needs no temporary nodes except on cycles.
    pub(super) strings: Vec<Name>,
    pub(super) md_constants: Vec<ConstId>,
    pub(super) distinct_nodes: Vec<NodeId>,
    pub(super) uniqued_nodes: Vec<NodeId>,
    string_numbers: Vec<u32>,
    md_constant_numbers: Vec<u32>,
    node_numbers: Vec<u32>,
    /// The distinct nodes before this one have had their operands visited.
    distinct_visited: usize,
    stack: Vec<(NodeId, u32)>,
}

impl Numbers {
    pub(super) fn new(module: &Module, version: LlvmVersion) -> Result<Numbers> {
        let (ctx, globals) = (&module.ctx, &module.globals);
        let constant_count = ctx.constants.ids().len();
        let mut numbers = Numbers {
            version,
            type_numbers: vec![UNUSED; ctx.types.ids().len()],
            globals: globals
                .variables()
                .chain(globals.functions())
                .chain(globals.aliases())
                .chain(globals.ifuncs())
                .collect(),
            value_numbers: vec![UNUSED; constant_count],
            typed_constants: vec![false; constant_count],
            list_numbers: vec![0; ctx.attributes.lists().len()],
            string_numbers: vec![UNUSED; ctx.names.len()],
            md_constant_numbers: vec![UNUSED; constant_count],
            node_numbers: vec![UNUSED; ctx.metadata.count()],
            ..Numbers::default()
        };
        if !version.has(since::OPAQUE_POINTERS) {
            numbers.add_type(ctx, TypeId::I8);
        }
        for (number, &id) in (0..).zip(&numbers.globals) {
            numbers.value_numbers[globals[id].address().0 as usize] = number;
        }
        for id in numbers.globals.clone() {
            numbers.add_global(module, id)?;
        }
        module
            .named_metadata
            .iter()
            .flat_map(|named| &named.nodes)
            .for_each(|&node| numbers.add_md(ctx, node.into()));
        numbers.finish_metadata(ctx);
        if version.has(since::BLOCK_ADDRESS_USERS) {
            numbers.find_address_users(module);
        }
        let is_removed =
            |id: &ConstId| numbers.typed_constants[id.0 as usize] && numbers.value(*id) == UNUSED.into();
        if ctx.constants.ids().filter(is_removed).any(|id| ctx.constants.as_global(id).is_some()) {
            return Err(Error::new("the module uses a global that was removed from it"));
        }
        Ok(numbers)
    }

    #[inline]
    pub(super) fn ty(&self, ty: TypeId) -> u64 {
        self.type_numbers[ty.0 as usize].into()
    }

    /// The number of a global's address or a module-level constant; [`UNUSED`] for other constants.
    #[inline]
    pub(super) fn value(&self, constant: ConstId) -> u64 {
        self.value_numbers[constant.0 as usize].into()
    }

    pub(super) fn value_count(&self) -> u32 {
        (self.globals.len() + self.constants.len()) as u32
    }

    /// The number of a list, counting from 1, or 0 for the empty one.
    pub(super) fn attribute_list(&self, list: AttrListId) -> u64 {
        self.list_numbers[list.0 as usize].into()
    }

    pub(super) fn bundle_tag(&self, tag: Name) -> u64 {
        self.tag_numbers[&tag].into()
    }

    pub(super) fn md_count(&self) -> u32 {
        (self.strings.len() + self.md_constants.len() + self.distinct_nodes.len() + self.uniqued_nodes.len())
            as u32
    }

    /// One more than the ID of `md`, or 0 for null.
    #[inline]
    pub(super) fn md_or_null(&self, md: Md) -> u64 {
        let id = match (md.as_node(), md.as_string(), md.as_const()) {
            (Some(node), ..) => self.node_numbers[node.0 as usize],
            (_, Some(name), _) => self.string_numbers[name.0 as usize],
            (.., Some(constant)) => self.md_constant_numbers[constant.0 as usize],
            _ => return 0,
        };
        u64::from(id) + 1
    }

    #[inline]
    pub(super) fn node(&self, node: NodeId) -> u64 {
        self.node_numbers[node.0 as usize].into()
    }

    fn add_global(&mut self, module: &Module, id: GlobalId) -> Result<()> {
        let (ctx, global) = (&module.ctx, &module.globals[id]);
        self.add_type(ctx, global.ty);
        self.add_types_within(ctx, global.address());
        global.operands().for_each(|operand| self.add_constant(ctx, operand));
        global.attachments.iter().for_each(|attachment| self.add_md(ctx, attachment.node.into()));
        if let Some(function) = global.as_function() {
            self.add_attribute_list(ctx, function.attributes);
        }
        if let Some(variable) = global.as_variable() {
            self.add_attribute_types(ctx, &AttrList { function: variable.attributes, ..AttrList::default() });
        }
        match module.bodies.get(id) {
            Some(body) => self.add_body(ctx, body),
            None if module.bodies.is_defined(id) => {
                return Err(Error::new(format!(
                    "the body of {} is not in the module",
                    spell_name(b'@', module.name_of(id))
                )));
            }
            None => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn add_body(&mut self, ctx: &Context, body: &Body) {
        for inst in body.all_insts() {
            self.add_type(ctx, body[inst].ty);
            if let Op::Gep(ty) | Op::Alloca { ty, .. } = body[inst].op {
                self.add_type(ctx, ty);
            } else if let Some(call) = body[inst].op.as_call() {
                self.add_type(ctx, call.ty);
                self.add_attribute_list(ctx, call.attributes);
            }
        }
        body.for_each_operand(|operand| {
            // The kinds of operands are too irregular to predict, so there is one branch, which is seldom taken.
            let is_typed =
                self.typed_constants.get(operand.split().1 as usize).is_none_or(|&is_typed| is_typed);
            let is_new = operand.as_const().is_some() & !is_typed;
            if is_new | operand.as_metadata().is_some() | operand.as_bundle().is_some() {
                self.add_operand(ctx, body, operand);
            }
        });
        // Without debug info, most bodies have only attachments that an earlier one had.
        let is_new = |attachment: &Attachment| self.node_numbers[attachment.node.0 as usize] == UNUSED;
        if !body.locations.is_empty() || body.may_have_records() || body.attachments.iter().any(is_new) {
            self.add_annotations(ctx, body);
        }
    }

    #[inline(never)]
    fn add_operand(&mut self, ctx: &Context, body: &Body, operand: Value) {
        match operand.kind() {
            ValueKind::Const(constant) => self.add_types_within(ctx, constant),
            ValueKind::Metadata(id) => self.add_md_operand(ctx, body.md_operand(id)),
            ValueKind::Bundle(tag) => self.add_bundle_tag(tag),
            _ => {}
        }
    }

    #[inline(never)]
    fn add_annotations(&mut self, ctx: &Context, body: &Body) {
        let mut last_location = None;
        for inst in body.all_insts() {
            // An instruction's location is written with it, not as a node.
            if let Some(location) = body.location(inst).filter(|&it| last_location.replace(it) != Some(it)) {
                let node = ctx.metadata.node(location);
                let is_inline = node.kind == NodeKind::Location;
                (if is_inline { node.refs } else { &[] }).iter().for_each(|&md| self.add_md(ctx, md));
            }
            body.attachments(inst).iter().for_each(|attachment| self.add_md(ctx, attachment.node.into()));
            for record in body.records(inst) {
                self.add_md_operand(ctx, &record.value);
                [record.variable, record.expression, record.location]
                    .into_iter()
                    .for_each(|md| self.add_md(ctx, md));
                if let Some(assign) = &record.assign {
                    self.add_md_operand(ctx, &assign.address);
                    [assign.id, assign.expression].into_iter().for_each(|md| self.add_md(ctx, md));
                }
            }
        }
    }

    fn add_bundle_tag(&mut self, tag: Name) {
        self.tag_numbers.entry(tag).or_insert_with(|| {
            self.bundle_tags.push(tag);
            self.bundle_tags.len() as u32 - 1
        });
    }

    #[inline]
    fn add_type(&mut self, ctx: &Context, ty: TypeId) {
        if self.type_numbers[ty.0 as usize] == UNUSED {
            self.add_new_type(ctx, ty);
        }
    }

    fn add_new_type(&mut self, ctx: &Context, ty: TypeId) {
        ctx.types[ty].children().for_each(|child| self.add_type(ctx, child));
        self.type_numbers[ty.0 as usize] = self.types.len() as u32;
        self.types.push(ty);
    }

    #[inline]
    fn add_types_within(&mut self, ctx: &Context, id: ConstId) {
        if std::mem::replace(&mut self.typed_constants[id.0 as usize], true) {
            return;
        }
        self.add_type(ctx, ctx.constants.ty(id));
        match &ctx.constants[id] {
            Constant::Gep(gep) => self.add_type(ctx, gep.source),
            Constant::InlineAsm(asm) => self.add_type(ctx, asm.ty),
            _ => {}
        }
        ctx.constants[id].operands().iter().for_each(|&operand| self.add_types_within(ctx, operand));
    }

    fn add_constant(&mut self, ctx: &Context, id: ConstId) {
        self.add_types_within(ctx, id);
        if self.value_numbers[id.0 as usize] == UNUSED && ctx.constants.as_global(id).is_none() {
            ctx.constants[id].operands().iter().for_each(|&operand| self.add_constant(ctx, operand));
            self.value_numbers[id.0 as usize] = self.value_count();
            self.constants.push(id);
        }
    }

    #[inline]
    fn add_attribute_list(&mut self, ctx: &Context, list: AttrListId) {
        if list != AttrListId::EMPTY && self.list_numbers[list.0 as usize] == 0 {
            self.attribute_lists.push(list);
            self.list_numbers[list.0 as usize] = self.attribute_lists.len() as u32;
            self.add_attribute_types(ctx, &ctx.attributes[list]);
        }
    }

    fn add_attribute_types(&mut self, ctx: &Context, list: &AttrList) {
        list.sets().flat_map(|set| ctx.attributes[set].types()).for_each(|ty| self.add_type(ctx, ty));
    }

    fn add_md_operand(&mut self, ctx: &Context, operand: &MdOperand) {
        match operand {
            MdOperand::Md(md) => self.add_md(ctx, *md),
            MdOperand::ArgList(values) => {
                values.iter().filter_map(|it| it.as_const()).for_each(|it| self.add_md(ctx, it.into()))
            }
            MdOperand::Local(_) => {}
        }
    }

    /// Notes `md` and, depth first, the nodes that it reaches without passing a distinct one.
    #[inline]
    fn add_md(&mut self, ctx: &Context, md: Md) {
        self.meet(ctx, md);
        if !self.stack.is_empty() {
            self.descend(ctx);
        }
    }

    #[inline(never)]
    fn descend(&mut self, ctx: &Context) {
        while let Some(&(id, next)) = self.stack.last() {
            let depth = self.stack.len();
            let mut rest = operands(ctx, id)[next as usize..].iter().zip(next + 1..);
            let opens = |&(&operand, _): &(&Md, u32)| {
                self.meet(ctx, operand);
                self.stack.len() > depth
            };
            match rest.find(opens) {
                Some((_, next)) => self.stack[depth - 1].1 = next,
                None => self.uniqued_nodes.extend(self.stack.pop().map(|(id, _)| id)),
            }
        }
    }

    #[inline(always)]
    fn meet(&mut self, ctx: &Context, md: Md) {
        let is_new =
            |numbers: &mut [u32], index: u32| std::mem::replace(&mut numbers[index as usize], SEEN) == UNUSED;
        if let Some(id) = md.as_node().filter(|id| is_new(&mut self.node_numbers, id.0)) {
            if ctx.metadata.is_distinct(id) { self.distinct_nodes.push(id) } else { self.stack.push((id, 0)) }
        } else if let Some(name) = md.as_string().filter(|name| is_new(&mut self.string_numbers, name.0)) {
            self.strings.push(name);
        } else if let Some(constant) = md.as_const().filter(|id| is_new(&mut self.md_constant_numbers, id.0))
        {
            self.md_constants.push(constant);
            self.add_constant(ctx, constant);
        }
    }

    fn finish_metadata(&mut self, ctx: &Context) {
        while let Some(&id) = self.distinct_nodes.get(self.distinct_visited) {
            self.distinct_visited += 1;
            operands(ctx, id).iter().for_each(|&md| self.add_md(ctx, md));
        }
        let mut next = 0..;
        self.strings.iter().zip(&mut next).for_each(|(name, id)| self.string_numbers[name.0 as usize] = id);
        self.md_constants
            .iter()
            .zip(&mut next)
            .for_each(|(constant, id)| self.md_constant_numbers[constant.0 as usize] = id);
        let nodes = self.distinct_nodes.iter().chain(&self.uniqued_nodes);
        nodes.zip(next).for_each(|(node, id)| self.node_numbers[node.0 as usize] = id);
    }

    /// LLVM needs to know these in order to read functions lazily.
    fn find_address_users(&mut self, module: &Module) {
        let constants = &module.ctx.constants;
        // For each constant, the functions with a block whose address it holds.
        let mut addressed: HashMap<ConstId, Vec<GlobalId>> = HashMap::new();
        for id in constants.ids().filter(|&id| !addressed_nothing(&constants[id])) {
            let mut functions: Vec<GlobalId> = match constants[id] {
                Constant::BlockAddress(function, _) => vec![function],
                ref other => other
                    .operands()
                    .iter()
                    .filter_map(|operand| addressed.get(operand))
                    .flatten()
                    .copied()
                    .collect(),
            };
            functions.sort_unstable();
            functions.dedup();
            addressed.extend((!functions.is_empty()).then_some((id, functions)));
        }
        for (user, body) in module.definitions().filter(|_| !addressed.is_empty()) {
            let used = body
                .all_insts()
                .flat_map(|inst| body.operands(inst))
                .filter_map(|it| addressed.get(&it.as_const()?));
            for &function in used.flatten().filter(|&&function| function != user) {
                let users = self.address_users.entry(function).or_default();
                users.extend((users.last() != Some(&user)).then_some(user));
            }
        }
    }
}

fn addressed_nothing(constant: &Constant) -> bool {
    constant.operands().is_empty() && !matches!(constant, Constant::BlockAddress(..))
}

/// The operands of a node that are written as references. Wide integers, which come last, are not.
#[inline]
fn operands(ctx: &Context, id: NodeId) -> &[Md] {
    let node = ctx.metadata.node(id);
    match node.kind {
        NodeKind::Enumerator | NodeKind::FixedPointType => {
            let wide = node.kind.fields().iter().filter(|field| field.ty == FieldType::WideInt).count();
            &node.refs[..node.refs.len().saturating_sub(wide)]
        }
        _ => node.refs,
    }
}
