//! Which identified structures a module's text defines, and in what order.
//!
//! They are those that a walk over the module meets, in the order that it meets them. The walk is
//! LLVM's: it passes over the attachments of globals, for one.

use crate::{
    AttrListId, Body, ConstId, Constant, Context, Md, MdOperand, Module, Op, TypeId, Value, ValueKind,
};

pub(super) fn used_structs(module: &Module) -> Vec<TypeId> {
    let ctx = &module.ctx;
    let mut walk = Walk {
        ctx,
        found: Vec::new(),
        total: ctx.types.ids().filter(|&ty| ctx.types[ty].is_identified()).count(),
        seen_types: vec![false; ctx.types.ids().len()],
        seen_constants: vec![false; ctx.constants.ids().len()],
        seen_lists: vec![false; ctx.attributes.lists().len()],
        seen_nodes: vec![false; ctx.metadata.count()],
    };
    walk.module(module);
    walk.found
}

struct Walk<'a> {
    ctx: &'a Context,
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

impl Walk<'_> {
    fn module(&mut self, module: &Module) {
        let globals = &module.globals;
        for id in
            globals.variables().chain(globals.aliases()).chain(globals.ifuncs()).chain(globals.functions())
        {
            if self.found.len() == self.total {
                return;
            }
            self.ty(globals[id].ty);
            if let Some(function) = globals[id].as_function() {
                self.attributes(function.attributes);
            }
            globals[id].operands().for_each(|operand| self.constant(operand));
            if let Some(body) = module.bodies.get(id) {
                self.body(body);
            }
        }
        for &node in module.named_metadata.iter().flat_map(|named| &named.nodes) {
            self.md(node.into());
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
            ValueKind::Const(constant) if !self.seen_constants[constant.0 as usize] => {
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
            } else if let Some(node) = md.as_node().filter(|node| first_time(&mut self.seen_nodes, node.0)) {
                stack.extend(self.ctx.metadata.node(node).refs.iter().rev());
            }
            next = stack.pop();
        }
    }

    fn constant(&mut self, id: ConstId) {
        if !first_time(&mut self.seen_constants, id.0) {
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
        if first_time(&mut self.seen_lists, list.0) {
            let attributes = &self.ctx.attributes;
            let items = attributes[list].sets().flat_map(|set| attributes[set].items());
            items.filter_map(|attribute| attribute.ty()).for_each(|ty| self.ty(ty));
        }
    }

    #[inline]
    fn ty(&mut self, root: TypeId) {
        if first_time(&mut self.seen_types, root.0) {
            self.new_type(root);
        }
    }

    fn new_type(&mut self, root: TypeId) {
        let mut stack = vec![root];
        while let Some(id) = stack.pop() {
            let ty = &self.ctx.types[id];
            if ty.is_identified() {
                self.found.push(id);
            }
            stack.extend(ty.children().rev().filter(|child| first_time(&mut self.seen_types, child.0)));
        }
    }
}
