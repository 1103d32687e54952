//! Lays out the machine blocks, and says how lanes get into each block of low IR.
//!
//! A block of low IR becomes its *body*. If lanes wait there, a *gate* in front sets `exec` and skips
//! on when no lane came. A uniform branch gets a *ramp* for each edge on which its lanes must wait.

use smallvec::SmallVec;

use super::Source;
use crate::lir::{BlockId, Terminator};
use crate::mir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    /// By real jumps, with `exec` as it is.
    Direct,
    /// From the divergent branch just before, which narrows `exec`.
    Narrowed,
    /// The lanes that were active at the end of this earlier block all arrive, and no others.
    Restored(BlockId),
    /// Each edge adds its lanes to a mask.
    Collected,
}

#[derive(Clone, Debug)]
pub(super) struct BlockPlan {
    pub arrival: Arrival,
    /// The gate if there is one, or else the body.
    pub start: mir::BlockId,
    pub body: mir::BlockId,
    pub ramps: [Option<mir::BlockId>; 2],
    /// It ends in a divergent branch.
    pub splits: bool,
}

pub(super) struct Plan {
    pub blocks: Vec<BlockPlan>,
    pub preds: Vec<SmallVec<[BlockId; 2]>>,
    /// The block of low IR that each machine block belongs to.
    pub owners: Vec<BlockId>,
    next_waiting: Vec<Option<BlockId>>,
}

impl Plan {
    /// Where the wave goes when the lanes of `block` have gone to wait at `targets`.
    pub fn onward(&self, block: BlockId, targets: impl IntoIterator<Item = BlockId>) -> mir::BlockId {
        let next = targets.into_iter().chain(self.next_waiting[block]).min();
        self.blocks[next.expect("lanes go somewhere")].start
    }

    /// Where the wave goes if no lane enters `block`. Without waiters further on, some lane does.
    pub fn skip(&self, block: BlockId) -> Option<mir::BlockId> {
        let may_be_empty = matches!(self.blocks[block].arrival, Arrival::Narrowed | Arrival::Collected);
        self.next_waiting[block].filter(|_| may_be_empty).map(|next| self.blocks[next].start)
    }

    /// Where the wave goes when all the lanes of `block` take an edge.
    pub fn destination(&self, block: BlockId, target: BlockId) -> mir::BlockId {
        match self.blocks[target].arrival {
            Arrival::Direct => self.blocks[target].body,
            _ => self.onward(block, [target]),
        }
    }
}

pub(super) fn plan(source: Source<'_>) -> (Plan, Vec<mir::Block>) {
    let Source { function, loops, divergence, .. } = source;
    let next_waiting = divergence.next_waiting.clone();
    let mut plan =
        Plan { blocks: Vec::new(), preds: function.predecessors(), owners: Vec::new(), next_waiting };
    for (id, block) in function.blocks.iter().enumerate() {
        let arrival = match plan.preds[id][..] {
            _ if !divergence.has_waiters[id] => Arrival::Direct,
            [only] if only + 1 == id && plan.blocks[only].splits => Arrival::Narrowed,
            _ => single_source(source, &plan, id).map_or(Arrival::Collected, Arrival::Restored),
        };
        let mut add_block = || {
            plan.owners.push(id);
            plan.owners.len() as mir::BlockId - 1
        };
        let start = add_block();
        let body = if matches!(arrival, Arrival::Direct | Arrival::Narrowed) { start } else { add_block() };
        let splits = block.terminator.condition().is_some_and(|condition| divergence.is_divergent(condition));
        let ramps = match &block.terminator {
            Terminator::Branch(_, edges) if !splits => {
                edges.each_ref().map(|edge| divergence.has_waiters[edge.target].then(&mut add_block))
            }
            _ => [None; 2],
        };
        plan.blocks.push(BlockPlan { arrival, start, body, ramps, splits });
    }
    let new_block = |&owner: &BlockId| mir::Block { loop_depth: loops.depth(owner), ..mir::Block::default() };
    let mut blocks: Vec<mir::Block> = plan.owners.iter().map(new_block).collect();
    let is_exit = |block: BlockId| function.blocks[block].terminator.edges().is_empty();
    for (id, own) in plan.blocks.iter().enumerate() {
        blocks[own.body as usize].is_top_level =
            loops.depth(id) == 0 && plan.next_waiting[id].is_none_or(is_exit);
        connect(source, &plan, id, &mut blocks);
    }
    (plan, blocks)
}

/// The block whose lanes are exactly those that reach `join`, if the blocks between the two are
/// entered and left in no other way.
fn single_source(source: Source<'_>, plan: &Plan, join: BlockId) -> Option<BlockId> {
    let mut first = *plan.preds[join].iter().min()?;
    let mut at = join - 1;
    loop {
        for edge in source.function.blocks[at].terminator.edges() {
            if edge.target > join {
                return None;
            }
            first = first.min(edge.target - 1);
        }
        if at == first {
            return Some(first);
        }
        for &pred in &plan.preds[at] {
            if pred >= join {
                return None;
            }
            first = first.min(pred);
        }
        at = if let Arrival::Restored(start) = plan.blocks[at].arrival { start } else { at - 1 };
        first = first.min(at);
    }
}

/// Adds the edges that leave the machine blocks of `block`.
fn connect(source: Source<'_>, plan: &Plan, block: BlockId, blocks: &mut [mir::Block]) {
    let own = &plan.blocks[block];
    let edges = source.function.blocks[block].terminator.edges();
    edges.iter().for_each(|edge| blocks[plan.blocks[edge.target].body as usize].logical_preds.push(own.body));
    let mut link = |from: mir::BlockId, to: mir::BlockId| blocks[to as usize].linear_preds.push(from);
    if own.start != own.body {
        link(own.start, own.body);
    }
    if let Some(skip) = plan.skip(block) {
        link(if own.arrival == Arrival::Narrowed { own.start - 1 } else { own.start }, skip);
    }
    if own.splits {
        return link(own.body, plan.onward(block, edges.iter().map(|edge| edge.target)));
    }
    for (edge, ramp) in edges.iter().zip(own.ramps) {
        ramp.into_iter().for_each(|ramp| link(own.body, ramp));
        link(ramp.unwrap_or(own.body), plan.destination(block, edge.target));
    }
}
