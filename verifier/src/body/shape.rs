//! The invariants of the model that readers guarantee and builders may break: terminators, the number and
//! kinds of operands, and that everything named is part of the function.

use std::cell::OnceCell;
use std::ops::Range;

use bcforge_ir::{
    AttrKind, AttrSetId, BlockId, Body, GlobalId, InstId, MdOperand, Op, TypeId, Value, ValueKind,
};
use cranelift_entity::EntityRef;

use super::site::{Func, Slot};
use crate::Place;
use crate::facts::Facts;
use crate::problem::{Check, Faults};

/// The view of the function, with the faults in how its blocks are placed and terminated. No rule may see it
/// unless there are none, and the operands that the rule can reach are sound too.
pub fn place<'a>(
    facts: &'a Facts<'a>,
    id: GlobalId,
    body: &'a Body,
    faults: &mut Faults,
) -> Option<Func<'a>> {
    let header = facts.function(id)?;
    let signature = facts.types.as_function(facts.module.globals[id].ty)?;
    let has_swift_error = |set: AttrSetId| facts.attributes[set].has(AttrKind::SwiftError);
    let mut func = Func {
        facts,
        id,
        header,
        signature,
        body,
        subprogram: facts.subprogram(id),
        slots: vec![Slot::default(); body.inst_count()],
        placed_blocks: vec![false; body.block_count()],
        handles_exceptions: false,
        limits_uses: facts.attributes.of_function(header.attributes).has(AttrKind::Naked)
            || (facts.has_argument_rules(header.attributes)
                && facts.attributes[header.attributes].sets().any(has_swift_error)),
        flow: OnceCell::new(),
        token_users: OnceCell::new(),
        local_names: OnceCell::new(),
        funclet_blocks: OnceCell::new(),
    };
    faults.add(check_outline(body, &signature.params));
    for &block in &body.layout {
        faults.add_at(Place { block: Some(block), ..Place::global(id) }, func.place(block));
    }
    Some(func)
}

/// The view of the function, if all of its shape is sound.
pub fn check<'a>(
    facts: &'a Facts<'a>,
    id: GlobalId,
    body: &'a Body,
    faults: &mut Faults,
) -> Option<Func<'a>> {
    let func = place(facts, id, body, faults)?;
    for &block in &body.layout {
        for &inst in body.insts(block) {
            let check = func.check_operands(inst).and_then(|()| func.check_records(inst));
            faults.add_at(Place { block: Some(block), inst: Some(inst), ..Place::global(id) }, check);
        }
    }
    (faults.count() == 0).then_some(func)
}

fn check_outline(body: &Body, params: &[TypeId]) -> Check {
    ensure!(!body.layout.is_empty(), Structure, "the body has no blocks");
    ensure!(
        body.params() == params,
        Structure,
        "the body's arguments are not the parameters of the function's type"
    );
    Ok(())
}

impl Func<'_> {
    fn place(&mut self, block: BlockId) -> Check {
        let insts = self.body.insts(block);
        let mut is_repeated = std::mem::replace(&mut self.placed_blocks[block.index()], true);
        let mut terminators = 0;
        let (body, slots) = (self.body, &mut self.slots[..]);
        for (index, &inst) in (0..).zip(insts) {
            is_repeated |= std::mem::replace(&mut slots[inst.index()], (block.into(), index)).0.is_some();
            let op = body[inst].op;
            // One test, which is seldom true, stands for all of these.
            if op.is_terminator() | op.is_exception_pad() | matches!(op, Op::Alloca { .. }) {
                terminators += usize::from(op.is_terminator());
                self.limits_uses |= matches!(op, Op::Alloca { swift_error: true, .. });
                self.handles_exceptions |= op.is_exception_pad()
                    || matches!(op, Op::Invoke(_) | Op::Resume | Op::CatchRet | Op::CleanupRet);
            }
        }
        ensure!(!is_repeated, Structure, "the block, or an instruction in it, is placed twice");
        ensure!(self.body.terminator(block).is_some(), Structure, "the block does not end in a terminator");
        ensure!(terminators == 1, Structure, "the block has a terminator before its end");
        Ok(())
    }

    #[inline]
    pub(super) fn check_operands(&self, inst: InstId) -> Check {
        let (op, operands) = (self.body[inst].op, self.body.operands(inst));
        let is_plain = |operand: Value| match operand.as_inst() {
            Some(inst) => self.is_placed(inst),
            None => {
                operand.as_const().is_some()
                    | operand.as_arg().is_some_and(|number| (number as usize) < self.body.params().len())
            }
        };
        let is_block_here = |operand: Value| operand.as_block().is_some_and(|block| self.has_block(block));
        let is_sound = match (op, operands) {
            (Op::Br, &[target]) => is_block_here(target),
            (Op::Br, &[condition, first, second]) => {
                is_plain(condition) && is_block_here(first) && is_block_here(second)
            }
            _ => {
                plain_counts(op).contains(&operands.len())
                    && operands.iter().all(|&operand| is_plain(operand))
            }
        };
        if is_sound { Ok(()) } else { self.check_any_operands(op, operands) }
    }

    #[inline(never)]
    fn check_any_operands(&self, op: Op, operands: &[Value]) -> Check {
        ensure!(
            has_layout(op, operands),
            Structure,
            "`{}` does not have the number and kinds of operands that it needs",
            op.keyword()
        );
        for (index, &operand) in operands.iter().enumerate() {
            ensure!(self.is_here(operand), Structure, "operand {index} is not part of this function");
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_records(&self, inst: InstId) -> Check {
        for record in self.body.records(inst) {
            let address = record.assign.as_ref().map(|assign| &assign.address);
            let fits = self.is_metadata_here(&record.value)
                && address.is_none_or(|address| self.is_metadata_here(address));
            ensure!(fits, Structure, "a debug record names a value that is not part of this function");
        }
        Ok(())
    }

    #[inline]
    fn is_placed(&self, inst: InstId) -> bool {
        self.slots.get(inst.index()).is_some_and(|(block, _)| block.is_some())
    }

    #[inline]
    fn has_block(&self, block: BlockId) -> bool {
        self.placed_blocks.get(block.index()) == Some(&true)
    }

    #[inline]
    fn is_here(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Inst(inst) => self.is_placed(inst),
            ValueKind::Arg(number) => (number as usize) < self.body.params().len(),
            ValueKind::Block(block) => self.has_block(block),
            ValueKind::Metadata(id) => self.is_metadata_here(self.body.md_operand(id)),
            _ => true,
        }
    }

    fn is_metadata_here(&self, operand: &MdOperand) -> bool {
        let is_here = |&value: &Value| value.as_metadata().is_none() && self.is_here(value);
        match operand {
            MdOperand::Local(value) => is_here(value),
            MdOperand::ArgList(values) => values.iter().all(is_here),
            _ => true,
        }
    }
}

#[inline]
fn is_value(operand: &Value) -> bool {
    !matches!(operand.kind(), ValueKind::Index(_) | ValueKind::Bundle(_))
}

fn are_values(operands: &[Value]) -> bool {
    operands.iter().all(is_value)
}

fn are_blocks(operands: &[Value]) -> bool {
    operands.iter().all(|operand| operand.as_block().is_some())
}

/// Whether the operands are pairs of a value and a block.
fn are_pairs(operands: &[Value]) -> bool {
    operands
        .chunks(2)
        .all(|pair| matches!(pair, [value, block] if is_value(value) && block.as_block().is_some()))
}

/// Whether there are `count` values, and then at least `least` operands that `rest` accepts.
#[inline]
fn values_then(operands: &[Value], count: usize, least: usize, rest: impl Fn(&[Value]) -> bool) -> bool {
    operands.len() >= count + least && are_values(&operands[..count]) && rest(&operands[count..])
}

fn is_call(operands: &[Value]) -> bool {
    values_then(operands, 1, 0, |rest| rest.iter().all(|operand| operand.as_index().is_none()))
}

/// A call, then its destinations, then their number.
fn is_call_with_targets(operands: &[Value], allowed: impl Fn(usize) -> bool) -> bool {
    let Some((count, rest)) = operands.split_last() else { return false };
    let start = count
        .as_index()
        .map(|count| count as usize)
        .filter(|&count| allowed(count))
        .and_then(|count| rest.len().checked_sub(count));
    start.is_some_and(|start| is_call(&rest[..start]) && are_blocks(&rest[start..]))
}

/// How many operands an instruction can have if they are all values; none if it needs other kinds too.
#[inline]
fn plain_counts(op: Op) -> Range<usize> {
    match op {
        Op::Unreachable | Op::Fence(..) => 0..1,
        Op::Ret => 0..2,
        Op::Resume | Op::FNeg | Op::Cast(_) | Op::Freeze | Op::Alloca { .. } | Op::Load(_) | Op::VaArg => {
            1..2
        }
        Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) | Op::ExtractElement | Op::Store(_) | Op::AtomicRmw(..) => {
            2..3
        }
        Op::Select | Op::InsertElement | Op::ShuffleVector | Op::CmpXchg { .. } => 3..4,
        Op::Call(_) | Op::Gep(_) | Op::CatchPad | Op::CleanupPad => 1..usize::MAX,
        Op::LandingPad { .. } => 0..usize::MAX,
        _ => 0..0,
    }
}

fn has_layout(op: Op, operands: &[Value]) -> bool {
    let are_indices = |rest: &[Value]| rest.iter().all(|operand| operand.as_index().is_some());
    match op {
        Op::Br if operands.len() == 1 => are_blocks(operands),
        Op::Br => operands.len() == 3 && values_then(operands, 1, 2, are_blocks),
        Op::Switch => !operands.is_empty() && are_pairs(operands),
        Op::Phi => are_pairs(operands),
        Op::IndirectBr => values_then(operands, 1, 0, are_blocks),
        Op::CatchSwitch { has_unwind } => values_then(operands, 1, has_unwind.into(), are_blocks),
        Op::CatchRet => operands.len() == 2 && are_pairs(operands),
        Op::CleanupRet => operands.len() <= 2 && values_then(operands, 1, 0, are_blocks),
        Op::ExtractValue => values_then(operands, 1, 1, are_indices),
        Op::InsertValue => values_then(operands, 2, 1, are_indices),

        Op::Call(_) => is_call(operands),
        Op::Invoke(_) => is_call_with_targets(operands, |count| count == 2),
        Op::CallBr(_) => is_call_with_targets(operands, |count| count >= 1),
        _ => plain_counts(op).contains(&operands.len()) && are_values(operands),
    }
}
