//! The correspondence between instructions and their copies.

use bcforge_ir::{BlockId, DebugRecord, InstId, Md, MdOperand, Value, ValueKind};
use hashbrown::HashMap;

/// What each instruction, block and argument has become. Whatever is not listed stays itself.
#[derive(Default)]
pub(crate) struct Copies {
    pub insts: HashMap<InstId, Value>,
    pub blocks: HashMap<BlockId, BlockId>,
    pub args: Vec<Value>,
}

impl Copies {
    pub fn block(&self, block: BlockId) -> BlockId {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub fn value(&self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts.get(&inst).copied().unwrap_or(value),
            ValueKind::Block(block) => self.block(block).into(),
            ValueKind::Arg(number) => self.args.get(number as usize).copied().unwrap_or(value),
            _ => value,
        }
    }

    pub fn md_operand(&self, operand: &MdOperand) -> MdOperand {
        match operand {
            MdOperand::Local(value) => self.value(*value).into(),
            MdOperand::ArgList(values) => {
                MdOperand::ArgList(values.iter().map(|&it| self.value(it)).collect())
            }
            _ => operand.clone(),
        }
    }
}

/// A copy of a debug record with its operands and its metadata replaced.
pub(crate) fn map_record<C>(
    record: &DebugRecord,
    context: &mut C,
    operand: impl Fn(&mut C, &MdOperand) -> MdOperand,
    md: impl Fn(&mut C, Md) -> Md,
) -> DebugRecord {
    let mut copy = record.clone();
    copy.value = operand(context, &record.value);
    for field in [&mut copy.variable, &mut copy.expression, &mut copy.location] {
        *field = md(context, *field);
    }
    if let Some(assign) = &mut copy.assign {
        assign.address = operand(context, &assign.address);
        (assign.id, assign.expression) = (md(context, assign.id), md(context, assign.expression));
    }
    copy
}
