//! Finds the values that differ between lanes, and how the wave gets from block to block.
//!
//! The wave visits the blocks in order. Lanes that leave a block for a later one either take the wave
//! with them by a real jump, or *wait* for the wave to get there. They wait if their branch is
//! divergent, if other lanes may wait at that block, or if a jump would pass a block at which some do.
//! Lanes therefore meet again as early as they can.
//!
//! The two questions depend on each other. Where lanes wait they may have come by different edges, so
//! the parameters there are divergent. And if lanes wait outside a loop that others go on with, they
//! saw different iterations, so what the loop computed is divergent after it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::loops::Loops;
use super::{BlockId, Def, Function, Inst, Op, Space, Template, Value, spread};

#[derive(Debug)]
pub(crate) struct Divergence {
    /// For each value, within the loops that define it.
    divergent: Vec<bool>,
    defined_in: Vec<BlockId>,
    /// Whether lanes may wait at each block.
    pub has_waiters: Vec<bool>,
    /// For each block, the first later one at which lanes may be waiting while it runs.
    pub next_waiting: Vec<Option<BlockId>>,
    /// Whether lanes may leave each loop at different times.
    pub is_ragged: Vec<bool>,
    /// For each loop header, the blocks at which lanes from earlier iterations may wait.
    waiting_outside: Vec<BTreeSet<BlockId>>,
    changed: bool,
}

pub(crate) fn analyse(function: &Function, loops: &Loops) -> Divergence {
    let blocks = function.blocks.len();
    let mut divergence = Divergence {
        divergent: vec![false; function.value_count()],
        defined_in: function.defining_blocks(),
        has_waiters: vec![false; blocks],
        next_waiting: vec![None; blocks],
        is_ragged: vec![false; loops.list.len()],
        waiting_outside: vec![BTreeSet::new(); blocks],
        changed: true,
    };
    let mut sweeps = 0;
    while std::mem::take(&mut divergence.changed) {
        sweeps += 1;
        if sweeps > spread::PLAIN_SWEEPS {
            spread::run(function, &mut divergence.divergent, true, |inst| !matches!(inst.op, Op::Machine(_)));
        }
        let mut waiting = BinaryHeap::new();
        for block in 0..blocks {
            divergence.visit_values(function, loops, block);
            divergence.visit_edges(function, loops, block, &mut waiting);
        }
    }
    divergence
}

/// Whether an instruction's results differ between lanes even if its operands do not.
fn is_source(inst: &Inst) -> bool {
    match inst.op {
        // A flat address may be a private one, at which each lane has its own memory.
        Op::Load(access) => matches!(access.space, Space::Private | Space::Flat),
        Op::Atomic(..) | Op::Escape => true,
        _ => false,
    }
}

impl Divergence {
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    pub fn defining_block(&self, value: Value) -> BlockId {
        self.defined_in[value.index()]
    }

    /// Whether `value` is used in `block` after a loop that lanes leave at different times.
    pub fn escapes(&self, loops: &Loops, value: Value, block: BlockId) -> bool {
        let left =
            loops.around(self.defined_in[value.index()]).take_while(|(_, inner)| !inner.contains(block));
        left.into_iter().any(|(id, _)| self.is_ragged[id])
    }

    pub fn is_divergent_in(&self, loops: &Loops, value: Value, block: BlockId) -> bool {
        self.is_divergent(value) || self.escapes(loops, value, block)
    }

    fn visit_values(&mut self, function: &Function, loops: &Loops, block: BlockId) {
        if self.has_waiters[block] {
            function.blocks[block].params.iter().for_each(|param| self.divergent[param.index()] = true);
        }
        for inst in function.insts(block) {
            if let Op::Machine(template) = &inst.op {
                for (result, slot) in inst.results().zip(Template::slot_of_each(&template.defs)) {
                    self.divergent[result.index()] = !slot.is_scalar();
                }
            } else if inst.results().any(|result| !self.is_divergent(result))
                && (is_source(inst) || inst.args.iter().any(|&arg| self.is_divergent_in(loops, arg, block)))
            {
                inst.results().for_each(|result| self.divergent[result.index()] = true);
            }
        }
        for edge in function.blocks[block].terminator.edges() {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                debug_assert_eq!(function[param].def, Def::Param);
                if !self.is_divergent(param) && self.is_divergent_in(loops, arg, block) {
                    self.divergent[param.index()] = true;
                    self.changed |= edge.target <= block;
                }
            }
        }
    }

    fn visit_edges(
        &mut self,
        function: &Function,
        loops: &Loops,
        block: BlockId,
        waiting: &mut BinaryHeap<Reverse<BlockId>>,
    ) {
        while waiting.peek() == Some(&Reverse(block)) {
            waiting.pop();
        }
        self.waiting_outside[block].iter().for_each(|&target| waiting.push(Reverse(target)));
        let next = waiting.peek().map(|first| first.0);
        self.next_waiting[block] = next;
        let terminator = &function.blocks[block].terminator;
        let splits =
            terminator.condition().is_some_and(|condition| self.is_divergent_in(loops, condition, block));
        let targets = terminator.edges().iter().map(|edge| edge.target).filter(|&target| target > block);
        // The first block with lanes that stay behind when others take an edge.
        let behind = targets.clone().filter(|_| splits).chain(next).min();
        for target in targets {
            if !(splits || self.has_waiters[target] || next.is_some_and(|next| next < target)) {
                continue;
            }
            self.changed |= !std::mem::replace(&mut self.has_waiters[target], true);
            waiting.push(Reverse(target));
            if let Some((id, left)) = loops.left_by(block, target)
                && behind.is_some_and(|behind| left.contains(behind))
            {
                self.is_ragged[id] = true;
                self.changed |= self.waiting_outside[left.header].insert(target);
            }
        }
    }
}
