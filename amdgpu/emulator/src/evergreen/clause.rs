//! Runs the groups of an ALU clause.

use bcforge_isa::Class;
use bcforge_isa::evergreen::{Alu, AluClause, AluOp, Format, Group, INLINE_CONSTANTS, Operand, Source};
use smallvec::SmallVec;

use super::arithmetic::{Word, evaluate, lds_update, updated};
use super::memory::Memory;
use super::wave::Wave;
use crate::error::{FaultKind, Outcome};
use crate::options::Counts;

const SIGN: u32 = 1 << 31;

impl Wave<'_> {
    /// Tells whether the group holds a barrier.
    pub fn run_group(
        &mut self,
        clause: &AluClause,
        group: &Group,
        memory: &mut Memory<'_>,
        counts: &mut Counts,
    ) -> Outcome<bool> {
        for (inst, unit) in group.insts.iter().zip(group.units()) {
            counts.record(match (inst.op.format(), unit) {
                (Format::Lds, _) => Class::Lds,
                (_, Group::TRANS) => Class::Trans,
                _ => Class::Valu,
            });
        }
        self.for_each_lane(|wave, lane| wave.run_in_lane(clause, group, lane, memory))?;
        Ok(group.insts.iter().any(|inst| inst.op == AluOp::GROUP_BARRIER))
    }

    fn run_in_lane(
        &mut self,
        clause: &AluClause,
        group: &Group,
        lane: usize,
        memory: &mut Memory<'_>,
    ) -> Outcome {
        let mut results: SmallVec<[(&Alu, usize, Word); 5]> = SmallVec::new();
        let mut pops_queue = false;
        for (inst, unit) in group.insts.iter().zip(group.units()) {
            if let Some(wanted) = inst.predicate
                && wanted != (self.defined(self.lanes[lane].predicate, "the predicate")? != 0)
            {
                continue;
            }
            let mut sources = [Word::defined(0); 3];
            for (source, operand) in sources.iter_mut().zip(&inst.operands) {
                *source = self.read(clause, group, *operand, lane, memory)?;
                pops_queue |= operand.source == Source::Queue;
            }
            let result = match inst.op.format() {
                Format::Lds => self.access_lds(inst.op, sources, memory)?,
                Format::Two | Format::Three => evaluate(inst.op, sources),
            };
            results.push((inst, unit, result));
        }
        let products = results.iter().filter(|row| row.0.op == AluOp::DOT4).map(|row| row.2);
        let dot = products.reduce(|sum, product| evaluate(AluOp::ADD, [sum, product, Word::defined(0)]));
        if pops_queue {
            self.lanes[lane].queue.pop_front();
        }
        self.lanes[lane].previous.fill(Word::UNDEFINED);
        results.into_iter().try_for_each(|(inst, unit, result)| {
            self.deliver(inst, unit, dot.filter(|_| inst.op == AluOp::DOT4).unwrap_or(result), lane)
        })
    }

    fn read(
        &mut self,
        clause: &AluClause,
        group: &Group,
        operand: Operand,
        lane: usize,
        memory: &Memory<'_>,
    ) -> Outcome<Word> {
        let mut word = match operand.source {
            Source::Register(register) => *self.register(register, lane)?,
            Source::Constant { lock, index, channel } => {
                let lock = clause.locks[usize::from(lock)].expect("the packing check has seen the lock");
                memory.constant(
                    lock.buffer,
                    4 * (lock.first_vector() + u32::from(index)) + u32::from(channel),
                )?
            }
            Source::Inline(index) => Word::defined(INLINE_CONSTANTS[usize::from(index)]),
            Source::Literal(index) => Word::defined(group.literals[usize::from(index)].bits),
            Source::PreviousVector(channel) => self.lanes[lane].previous[usize::from(channel)],
            Source::PreviousTrans => self.lanes[lane].previous[Group::TRANS],
            Source::Queue => self.lanes[lane].queue.front().copied().unwrap_or(Word::UNDEFINED),
        };
        word.bits &= if operand.abs { !SIGN } else { u32::MAX };
        word.bits ^= if operand.neg { SIGN } else { 0 };
        Ok(word)
    }

    fn deliver(&mut self, inst: &Alu, unit: usize, result: Word, lane: usize) -> Outcome {
        if inst.writes {
            *self.register(inst.result, lane)? = result;
        }
        if inst.sets_exec && self.defined(result, "a branch condition")? == 0 {
            self.stopping |= 1 << lane;
        }
        let state = &mut self.lanes[lane];
        if inst.sets_predicate {
            state.predicate = result;
        }
        match inst.op {
            AluOp::MOVA_INT => state.address = result,
            op if op.fills_queue() => state.queue.push_back(result),
            _ => state.previous[unit] = result,
        }
        Ok(())
    }

    /// Gives what memory held.
    fn access_lds(
        &self,
        op: AluOp,
        [address, first, second]: [Word; 3],
        memory: &mut Memory<'_>,
    ) -> Outcome<Word> {
        use AluOp::*;
        let length = match op {
            LDS_BYTE_WRITE | LDS_BYTE_READ_RET | LDS_UBYTE_READ_RET => 1,
            LDS_SHORT_WRITE | LDS_SHORT_READ_RET | LDS_USHORT_READ_RET => 2,
            _ => 4,
        };
        let address = self.defined(address, "an address")?;
        if !address.is_multiple_of(length) {
            return Err(FaultKind::BadAccess
                .because(format!("{length} bytes at offset {address} of LDS are misaligned")));
        }
        let (old, was_undefined) = memory.lds.read(address, length, 0)?;
        if let Some(update) = lds_update(op).filter(|_| op.arity() > 1) {
            let (data, other) = if op.arity() == 3 { (second, first) } else { (first, second) };
            let is_undefined = data.known << (32 - 8 * length) == 0;
            memory.lds.write(
                address,
                length,
                0,
                (updated(update, old, data.bits, other.bits), is_undefined),
            )?;
        }
        let spare = if matches!(op, LDS_BYTE_READ_RET | LDS_SHORT_READ_RET) { 32 - 8 * length } else { 0 };
        let bits = ((old << spare) as i32 >> spare) as u32;
        Ok(Word { bits, known: if was_undefined { 0 } else { u32::MAX } })
    }
}
