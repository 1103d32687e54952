//! Which identified structures a module's text defines, and in what order.
//!
//! They are those that a walk over the module meets, in the order that it meets them. The walk is
//! LLVM's: it passes over the attachments of globals, for one.

use crate::{
    AttrListId, Body, ConstId, Constant, Context, GlobalId, Md, MdOperand, Module, Op, TypeId, Value,
    ValueKind,
};

pub(super) fn used_structs(module: &Module) -> Vec<TypeId> {
    let mut order = StructOrder::new(module);
    order.add_globals(module, module.globals.functions());
    order.finish(module)
}

pub(super) fn identified_structs(ctx: &Context) -> impl Iterator<Item = TypeId> {
    ctx.types.ids().filter(|&ty| ctx.types[ty].is_identified())
}

/// The state of the walk. Between its steps, the module's context may gain all but identified structures.
#[derive(Default)]
pub(super) struct StructOrder {
    found: Vec<TypeId>,
    /// How many there are to find.
    total: usize,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    seen_lists: Vec<bool>,
    seen_nodes: Vec<bool>,
}

/// Marks `index` as seen, and returns whether it is new.
fn first_time(seen: &mut [bool], index: u32) -> bool {
    !std::mem::replace(&mut seen[index as usize], true)
}

impl StructOrder {
    /// Walks all that comes before the functions.
    pub(super) fn new(module: &Module) -> StructOrder {
        let mut order =
            StructOrder { total: identified_structs(&module.ctx).count(), ..StructOrder::default() };
        let globals = &module.globals;
        order.add_globals(module, globals.variables().chain(globals.aliases()).chain(globals.ifuncs()));
        order
    }

    pub(super) fn add_globals(&mut self, module: &Module, ids: impl Iterator<Item = GlobalId>) {
        let mut walk = self.walk(&module.ctx);
        for id in ids {
            if walk.order.found.len() == walk.order.total {
                return;
            }
            walk.global(module, id);
        }
    }

    /// Walks all that comes after the functions, and gives the structures.
    pub(super) fn finish(mut self, module: &Module) -> Vec<TypeId> {
        if self.found.len() < self.total {
            let mut walk = self.walk(&module.ctx);
            module
                .named_metadata
                .iter()
                .flat_map(|named| &named.nodes)
                .for_each(|&node| walk.md(node.into()));
        }
        self.found
    }

    fn walk<'a>(&'a mut self, ctx: &'a Context) -> Walk<'a> {
        self.seen_types.resize(ctx.types.ids().len(), false);
        self.seen_constants.resize(ctx.constants.ids().len(), false);
        self.seen_lists.resize(ctx.attributes.lists().len(), false);
        self.seen_nodes.resize(ctx.metadata.count(), false);
        Walk { ctx, order: self }
    }
}

struct Walk<'a> {
    ctx: &'a Context,
    order: &'a mut StructOrder,
}

impl Walk<'_> {
    fn global(&mut self, module: &Module, id: GlobalId) {
        let global = &module.globals[id];
        self.ty(global.ty);
        if let Some(function) = global.as_function() {
            self.attributes(function.attributes);
        }
        global.operands().for_each(|operand| self.constant(operand));
        if let Some(body) = module.bodies.get(id) {
            self.body(body);
        }
    }

    fn body(&mut self, body: &Body) {
        for inst in body.all_insts() {
            let op = body[inst].op;
            self.ty(body[inst].ty);
            // LLVM keeps the callee last.
            let (callee, rest) = body.operands(inst).split_at(op.as_call().is_some().into());
            rest.iter().chain(callee).for_each(|&operand| self.value(body, operand));
            match op {
                Op::Gep(ty) | Op::Alloca { ty, .. } => self.ty(ty),
                Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => self.attributes(call.attributes),
                _ => {}
            }
            for attachment in body.attachments(inst) {
                self.md(attachment.node.into());
            }
            for record in body.records(inst) {
                self.md_operand(body, &record.value);
                if let Some(assign) = &record.assign {
                    self.md_operand(body, &assign.address);
                }
            }
        }
    }

    #[inline]
    fn value(&mut self, body: &Body, value: Value) {
        match value.kind() {
            ValueKind::Const(constant) if !self.order.seen_constants[constant.0 as usize] => {
                self.constant(constant)
            }
            ValueKind::Metadata(id) => self.md_operand(body, body.md_operand(id)),
            _ => {}
        }
    }

    fn md_operand(&mut self, body: &Body, operand: &MdOperand) {
        match operand {
            MdOperand::Md(md) => self.md(*md),
            MdOperand::ArgList(values) => values.iter().for_each(|&value| self.value(body, value)),
            MdOperand::Local(_) => {}
        }
    }

    fn md(&mut self, root: Md) {
        let mut stack = Vec::new();
        let mut next = Some(root);
        while let Some(md) = next {
            if let Some(constant) = md.as_const() {
                self.constant(constant);
            } else if let Some(node) =
                md.as_node().filter(|node| first_time(&mut self.order.seen_nodes, node.0))
            {
                stack.extend(self.ctx.metadata.node(node).refs.iter().rev());
            }
            next = stack.pop();
        }
    }

    fn constant(&mut self, id: ConstId) {
        if !first_time(&mut self.order.seen_constants, id.0) {
            return;
        }
        let constant = &self.ctx.constants[id];
        self.ty(self.ctx.constants.ty(id));
        if let Constant::Gep(gep) = constant {
            self.ty(gep.source);
        }
        constant.operands().iter().for_each(|&operand| self.constant(operand));
    }

    fn attributes(&mut self, list: AttrListId) {
        if first_time(&mut self.order.seen_lists, list.0) {
            let attributes = &self.ctx.attributes;
            attributes[list].sets().flat_map(|set| attributes[set].types()).for_each(|ty| self.ty(ty));
        }
    }

    #[inline]
    fn ty(&mut self, root: TypeId) {
        if first_time(&mut self.order.seen_types, root.0) {
            self.new_type(root);
        }
    }

    fn new_type(&mut self, root: TypeId) {
        let mut stack = vec![root];
        while let Some(id) = stack.pop() {
            let ty = &self.ctx.types[id];
            if ty.is_identified() {
                self.order.found.push(id);
            }
            stack.extend(ty.children().rev().filter(|child| first_time(&mut self.order.seen_types, child.0)));
        }
    }
}
