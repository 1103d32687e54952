//! Branches, block parameters, and the lane masks that track who waits where.

use bcforge_isa::{Op, op};
use hashbrown::HashMap;

use super::Selector;
use super::linear::Arrival;
use crate::dominators::Dominators;
use crate::error::Result;
use crate::lir::{self, BlockId, Def, Edge, Terminator, Value};
use crate::mir::{self, Inst, Kind, Operand, Run};

const AND: [Op; 2] = [op::S_AND_B32, op::S_AND_B64];
const AND_NOT: [Op; 2] = [op::S_AND_NOT1_B32, op::S_AND_NOT1_B64];
const OR: [Op; 2] = [op::S_OR_B32, op::S_OR_B64];
const MOVE: [Op; 2] = [op::S_MOV_B32, op::S_MOV_B64];

/// The masks that several blocks write, each for its own lanes.
#[derive(Default)]
pub(super) struct Masks {
    /// The lanes that wait at a block.
    waiting: HashMap<BlockId, Run>,
    /// For a block, the masks that must remember `exec` at its end.
    to_save: HashMap<BlockId, Vec<Run>>,
    /// For a machine block, the masks that start out empty there.
    to_clear: HashMap<mir::BlockId, Vec<Run>>,
    /// Those of the current block's that nothing has written yet.
    unwritten: Vec<Run>,
}

impl Selector<'_> {
    pub(super) fn declare_masks(&mut self) {
        let (lir, plan) = (self.lir, self.plan);
        let linear_preds =
            self.out.blocks.iter().map(|block| block.linear_preds.iter().map(|&pred| pred as usize));
        let dominators = Dominators::new(linear_preds);
        for (id, block) in lir.blocks.iter().enumerate() {
            let arrival = plan.blocks[id].arrival;
            let truths =
                block.params.iter().filter(|&&param| lir[param].is_bool && arrival != Arrival::Direct);
            for &param in truths {
                self.runs[param.index()] = Some(self.declare_for_edges(id, &dominators));
            }
            let mask = match arrival {
                Arrival::Collected => Some(self.declare_for_edges(id, &dominators)),
                Arrival::Restored(source) => {
                    let mask = self.fresh_mask();
                    self.masks.to_save.entry(source).or_default().push(mask);
                    Some(mask)
                }
                Arrival::Direct | Arrival::Narrowed => None,
            };
            self.masks.waiting.extend(mask.map(|mask| (id, mask)));
            for inst in lir.insts(id).filter(|inst| inst.op == lir::Op::Escape && lir[inst.args[0]].is_bool) {
                let ragged = self
                    .source
                    .loops
                    .around(id)
                    .filter(|&(index, _)| self.source.divergence.is_ragged[index]);
                let preheader = ragged.last().map_or(0, |(_, outermost)| outermost.header - 1);
                self.runs[inst.result(0).index()] = Some(self.declare(plan.blocks[preheader].body));
            }
        }
    }

    fn declare(&mut self, cleared_in: mir::BlockId) -> Run {
        let mask = self.fresh_mask();
        self.masks.to_clear.entry(cleared_in).or_default().push(mask);
        self.mark_merging(mask);
        mask
    }

    fn mark_merging(&mut self, run: Run) {
        let group = self.out.group_index(run.first);
        self.out.groups[group].merges_lanes = true;
    }

    /// A mask for the edges to `block` to write. It is cleared before them all, outside any loop they leave.
    fn declare_for_edges(&mut self, block: BlockId, dominators: &Dominators) -> Run {
        let plan = self.plan;
        let writers = plan.preds[block].iter().map(|&pred| plan.blocks[pred].body as usize);
        let mut place = writers.fold(plan.blocks[block].start as usize, |a, b| dominators.common(a, b));
        while self.source.loops.left_by(plan.owners[place], block).is_some() {
            place = dominators.parent(place);
        }
        self.declare(place as mir::BlockId)
    }

    fn start_block(&mut self, block: mir::BlockId) {
        self.current = block;
        self.masks.unwritten = self.masks.to_clear.remove(&block).unwrap_or_default();
        self.forget_recent();
        self.in_scc = None;
    }

    fn clear_unwritten(&mut self) {
        for mask in std::mem::take(&mut self.masks.unwritten) {
            self.push(Inst::copy(mask, Operand::Const(0)));
        }
    }

    /// Whether `mask` is known to be empty. The caller then writes it.
    fn take_unwritten(&mut self, mask: Run) -> bool {
        let position = self.masks.unwritten.iter().position(|&other| other == mask);
        position.map(|position| self.masks.unwritten.swap_remove(position)).is_some()
    }

    fn exec(&self) -> Operand {
        self.subtarget.exec().into()
    }

    fn mask_op(&mut self, ops: [Op; 2], def: impl Into<Operand>, srcs: &[Operand]) {
        self.emit(self.subtarget.by_wave(ops[0], ops[1]), &[def.into()], srcs);
    }

    fn branch(&mut self, op: Op, target: mir::BlockId) {
        self.clear_unwritten();
        self.push(Inst::new(Kind::Branch { op, target }, &[], &[]));
    }

    pub(super) fn enter(&mut self, block: BlockId) {
        let plan = &self.plan.blocks[block];
        self.block = block;
        if let Some(&mask) = self.masks.waiting.get(&block) {
            self.start_block(plan.start);
            self.mask_op(MOVE, self.exec(), &[mask.into()]);
            self.clear_unwritten();
            self.plan.skip(block).into_iter().for_each(|skip| self.branch(op::S_CBRANCH_EXECZ, skip));
        }
        self.start_block(plan.body);
        self.out.blocks[plan.body as usize].insts.reserve(likely_size(self.lir, block));
        for &param in &self.lir.blocks[block].params {
            if let Some(&incoming) = self.incoming.get(&param) {
                let run = self.define([param]);
                self.push(Inst::copy(run, incoming));
            }
        }
    }

    pub(super) fn leave(&mut self) -> Result<()> {
        let (block, plan) = (self.block, self.plan);
        let terminator = &self.lir.blocks[block].terminator;
        terminator.edges().iter().for_each(|edge| self.pass_arguments(edge));
        if !plan.blocks[block].splits {
            self.save_exec();
        }
        match terminator {
            Terminator::Exit => {}
            Terminator::Jump(edge) => self.take_edge(edge),
            Terminator::Branch(condition, edges) if plan.blocks[block].splits => {
                self.split(*condition, edges)
            }
            Terminator::Branch(condition, edges) => {
                let ramps = plan.blocks[block].ramps;
                let [if_true, if_false] =
                    [0, 1].map(|side| ramps[side].unwrap_or(plan.blocks[edges[side].target].body));
                self.set_scc(*condition)?;
                self.branch(op::S_CBRANCH_SCC1, if_true);
                self.branch(op::S_BRANCH, if_false);
                for (edge, ramp) in edges.iter().zip(ramps).filter_map(|(edge, ramp)| Some((edge, ramp?))) {
                    self.start_block(ramp);
                    self.take_edge(edge);
                }
            }
        }
        Ok(())
    }

    /// Writes the parameters of an edge's target, for all active lanes. Those that take the other edge
    /// are written again before they get there.
    fn pass_arguments(&mut self, edge: &Edge) {
        let is_direct = self.plan.blocks[edge.target].arrival == Arrival::Direct;
        for (&param, &arg) in self.lir.blocks[edge.target].params.iter().zip(&edge.args) {
            if self.lir[param].is_bool && !is_direct {
                self.merge_active_lanes(param, arg);
                continue;
            }
            let incoming = self.incoming.get(&param).copied().unwrap_or_else(|| self.fresh_like(param));
            self.incoming.insert(param, incoming);
            if !is_direct {
                self.mark_merging(incoming);
            }
            let source = if self.lir[arg].def == Def::Undef { Operand::None } else { self.operand(arg) };
            self.push(Inst::copy(incoming, source));
        }
    }

    /// `mask = (mask & ~exec) | (value & exec)`, where `mask` is that of `target`.
    fn merge_active_lanes(&mut self, target: Value, value: Value) {
        let mask = self.mask(target);
        match self.operand(value) {
            source if self.take_unwritten(mask) => self.push(Inst::copy(mask, source)),
            Operand::Const(0) => self.mask_op(AND_NOT, mask, &[mask.into(), self.exec()]),
            Operand::Const(_) => self.mask_op(OR, mask, &[mask.into(), self.exec()]),
            source => {
                let (kept, new) = (self.fresh_mask(), self.fresh_mask());
                self.mask_op(AND, new, &[source, self.exec()]);
                self.mask_op(AND_NOT, kept, &[mask.into(), self.exec()]);
                self.mask_op(OR, mask, &[kept.into(), new.into()]);
            }
        }
    }

    pub(super) fn escape(&mut self, inst: &lir::Inst) {
        if self.lir[inst.args[0]].is_bool {
            return self.merge_active_lanes(inst.result(0), inst.args[0]);
        }
        let run = self.define(inst.results());
        self.mark_merging(run);
        self.push(Inst::copy(run, self.operand(inst.args[0])));
    }

    /// The mask to which an edge to `target` adds its lanes, if there is one.
    fn collector(&self, target: BlockId) -> Option<Run> {
        (self.plan.blocks[target].arrival == Arrival::Collected).then(|| self.masks.waiting[&target])
    }

    /// Sends all active lanes along an edge.
    fn take_edge(&mut self, edge: &Edge) {
        match self.collector(edge.target) {
            Some(mask) if self.take_unwritten(mask) => self.push(Inst::copy(mask, self.exec())),
            Some(mask) => self.mask_op(OR, mask, &[mask.into(), self.exec()]),
            None => {}
        }
        self.branch(op::S_BRANCH, self.plan.destination(self.block, edge.target));
    }

    fn split(&mut self, condition: Value, edges: &[Edge; 2]) {
        let sources = [self.exec(), self.operand(condition)];
        let sides = || edges.iter().map(|edge| edge.target).zip([AND, AND_NOT]);
        for (target, select) in sides() {
            match self.collector(target) {
                Some(mask) if self.take_unwritten(mask) => self.mask_op(select, mask, &sources),
                Some(mask) => {
                    let lanes = self.fresh_mask();
                    self.mask_op(select, lanes, &sources);
                    self.mask_op(OR, mask, &[mask.into(), lanes.into()]);
                }
                None => {}
            }
        }
        self.clear_unwritten();
        // Saving `exec` right before narrowing it lets the two become one instruction.
        self.save_exec();
        match sides().find(|&(target, _)| self.plan.blocks[target].arrival == Arrival::Narrowed) {
            Some((next, select)) => {
                self.mask_op(select, self.exec(), &sources);
                self.plan.skip(next).into_iter().for_each(|skip| self.branch(op::S_CBRANCH_EXECZ, skip));
            }
            None => self.branch(op::S_BRANCH, self.plan.onward(self.block, sides().map(|side| side.0))),
        }
    }

    fn save_exec(&mut self) {
        for mask in self.masks.to_save.remove(&self.block).unwrap_or_default() {
            self.push(Inst::copy(mask, self.exec()));
        }
    }
}

/// How many machine instructions a block is likely to become. A list that grows is copied, and its
/// outgrown forms are memory that a short run pays for.
fn likely_size(function: &lir::Function, block: BlockId) -> usize {
    let size = |inst: &lir::Inst| match inst.op {
        lir::Op::Machine(_) | lir::Op::Store(_) | lir::Op::Wide(_) => 1 + inst.args.len(),
        lir::Op::Load(_) | lir::Op::Select => 2,
        _ => 1,
    };
    let lir::Block { params, terminator, .. } = &function.blocks[block];
    let at_end: usize = terminator.edges().iter().map(|edge| 1 + edge.args.len()).sum();
    let body: usize = function.insts(block).map(size).sum();
    params.len() + body + body / 8 + at_end
}
