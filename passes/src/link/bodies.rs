//! Imports the body of a function.

use bcforge_ir::{BlockId, Body, InstId, MdOperand, Op, SyncScope, Value, ValueKind};

use super::import::Importer;
use crate::edit::{Operands, map_record};

impl Importer<'_> {
    /// Blocks and instructions keep their handles, so local operands and `blockaddress` need no change.
    pub fn body(&mut self, old: &Body) -> Body {
        let mut body = Body::new(&self.types(old.params()));
        for inst in (0..old.inst_count() as u32).map(InstId::from_u32) {
            let new = body.new_inst(Op::Unreachable, bcforge_ir::TypeId::VOID, &[]);
            debug_assert_eq!(new, inst);
        }
        (0..old.block_count()).for_each(|_| _ = body.new_block());
        body.layout.clone_from(&old.layout);
        for &block in &old.layout {
            body.insts_mut(block).extend(old.insts(block));
        }
        for inst in old.all_insts() {
            self.instruction(old, &mut body, inst);
        }
        let arguments = (0..old.params().len() as u32).map(Value::arg);
        let blocks = old.layout.iter().map(|&block: &BlockId| block.into());
        for value in arguments.chain(blocks).chain(old.all_insts().map(Value::from)) {
            if !old.name(value).is_empty() {
                body.set_name(value, old.name(value));
            }
        }
        body
    }

    fn instruction(&mut self, old: &Body, body: &mut Body, inst: InstId) {
        let new = &mut body[inst];
        (new.op, new.ty, new.flags) = (self.op(old[inst].op), self.ty(old[inst].ty), old[inst].flags);
        let operand = |&value: &Value| match value.kind() {
            ValueKind::Bundle(tag) => Value::bundle(self.name(tag)),
            ValueKind::Metadata(id) => body.metadata_value(self.md_operand(old.md_operand(id))),
            _ => self.value(value),
        };
        let operands: Operands = old.operands(inst).iter().map(operand).collect();
        body.set_operands(inst, &operands);
        body.set_location(inst, old.location(inst).map(|node| self.node(node)));
        for attachment in old.attachments(inst) {
            let attachment = self.attachment(attachment);
            body.set_attachment(inst, attachment.kind, Some(attachment.node));
        }
        for record in old.records(inst) {
            body.push_record(inst, map_record(record, self, Self::md_operand, Self::md));
        }
    }

    fn value(&mut self, value: Value) -> Value {
        value.as_const().map_or(value, |constant| self.constant(constant).into())
    }

    fn md_operand(&mut self, operand: &MdOperand) -> MdOperand {
        match operand {
            MdOperand::Md(md) => MdOperand::Md(self.md(*md)),
            MdOperand::ArgList(values) => {
                MdOperand::ArgList(values.iter().map(|&value| self.value(value)).collect())
            }
            _ => operand.clone(),
        }
    }

    fn op(&mut self, mut op: Op) -> Op {
        match &mut op {
            Op::Call(call) | Op::Invoke(call) | Op::CallBr(call) => {
                (call.ty, call.attributes) = (self.ty(call.ty), self.attribute_list(call.attributes));
            }
            Op::Alloca { ty, .. } | Op::Gep(ty) => *ty = self.ty(*ty),
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                access.scope = self.scope(access.scope);
            }
            Op::Fence(_, scope) => *scope = self.scope(*scope),
            _ => {}
        }
        op
    }

    fn scope(&mut self, scope: SyncScope) -> SyncScope {
        self.to.ctx.sync_scope(self.from.ctx.sync_scope_name(scope)).unwrap_or_else(|| {
            self.fail("the modules have too many synchronisation scopes between them".to_owned());
            SyncScope::SYSTEM
        })
    }
}
