//! Expresses any control flow by the hardware's `if`, `else`, loop and `break`, copying no block.
//!
//! A block with one predecessor goes inside the arm that leads to it. Any other comes after everything
//! that leads to it, at the level of its dominator. A lane that is bound for such a block notes the
//! block's number in its *label*, and falls out of the arms that it is in. The block then runs under a
//! *guard*, which tests the label, unless every lane that gets there is bound for it. So a plain `if`
//! or loop needs neither label nor guard.

use std::collections::BTreeSet;

use crate::dominators::Dominators;
use crate::error::{Fault, Result};
use crate::limits::MAX_EVERGREEN_LOOP_DEPTH;
use crate::lir::loops::Loops;
use crate::lir::{BlockId, Edge, Function, Terminator, Value};

/// Deeper arms are laid out one after another, under guards. This bounds the hardware's stack.
const MAX_NESTING: u32 = 12;

#[derive(Clone, Copy, Debug)]
pub(super) enum Condition {
    /// The value is true, or is false.
    Is(Value, bool),
    LabelIs(BlockId),
    LabelIsAfter(BlockId),
}

/// The marks of structure other than the start of an `if`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Else,
    EndIf,
    Loop,
    EndLoop,
    Break,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step<'a> {
    /// The instructions of a block.
    Block(BlockId),
    /// Sets the parameters of an edge's target.
    Copy(&'a Edge),
    Label(BlockId),
    If(Condition),
    Mark(Mark),
}

#[derive(Clone, Default)]
struct Node {
    /// The edges that lead forwards to it.
    entries: usize,
    /// Whether it is placed by the one edge that leads to it, rather than by its dominator.
    follows_edge: bool,
    /// The blocks that are placed after it, at its level.
    merges: Vec<BlockId>,
    /// How many guards there were when a lane was first bound for it.
    guards_at_first_edge: Option<usize>,
    needs_label: bool,
}

#[derive(Clone, Copy, Default)]
struct Exits {
    /// The edges out of a loop that stay within the loop around it.
    near: usize,
    has_far: bool,
}

struct Structurer<'a> {
    function: &'a Function,
    loops: &'a Loops,
    nodes: Vec<Node>,
    exits: Vec<Exits>,
    guards: usize,
    steps: Vec<Step<'a>>,
}

/// The blocks still to be placed at one level, and how deep that is.
struct Level {
    queue: BTreeSet<BlockId>,
    depth: u32,
}

pub(super) fn run<'a>(function: &'a Function, loops: &'a Loops) -> Result<Vec<Step<'a>>> {
    if loops.list.iter().any(|shape| shape.depth > MAX_EVERGREEN_LOOP_DEPTH) {
        return Err(Fault::limit(format!("loops are nested more than {MAX_EVERGREEN_LOOP_DEPTH} deep")));
    }
    let exits = vec![Exits::default(); loops.list.len()];
    let mut structurer =
        Structurer { function, loops, nodes: nodes(function, loops), exits, guards: 0, steps: Vec::new() };
    structurer.sequence(0, 0);
    let Structurer { nodes, mut steps, .. } = structurer;
    steps.retain(|step| !matches!(*step, Step::Label(target) if !nodes[target].needs_label));
    Ok(steps)
}

fn nodes(function: &Function, loops: &Loops) -> Vec<Node> {
    let preds = function.predecessors();
    let dominators = Dominators::new(preds.iter().map(|preds| preds.iter().copied()));
    let mut nodes = vec![Node::default(); preds.len()];
    for block in 1..preds.len() {
        let dominator = dominators.parent(block);
        nodes[block].entries = preds[block].iter().filter(|&&pred| pred < block).count();
        match loops.left_by(dominator, block) {
            // A lane that has finished must pass no guard, so the exit comes last of all.
            _ if function.blocks[block].terminator.edges().is_empty() => nodes[0].merges.push(block),
            Some((_, left)) => nodes[left.header - 1].merges.push(block),
            None if nodes[block].entries > 1 => nodes[dominator].merges.push(block),
            None => nodes[block].follows_edge = true,
        }
    }
    nodes
}

/// The methods that place code return the number of edges on which lanes are waiting at its end.
impl<'a> Structurer<'a> {
    /// Places `first`, for which every active lane is bound, and all that it dominates.
    fn sequence(&mut self, first: BlockId, depth: u32) -> usize {
        let mut level = Level { queue: BTreeSet::new(), depth };
        let mut waiting = self.block(first, &mut level);
        while let Some(block) = level.queue.pop_first() {
            waiting -= self.nodes[block].entries;
            let is_guarded = waiting > 0;
            if is_guarded {
                self.guard(Condition::LabelIs(block));
            }
            self.nodes[block].needs_label = self.nodes[block].guards_at_first_edge < Some(self.guards);
            waiting += match is_guarded && depth < MAX_NESTING {
                true => self.sequence(block, depth + 1),
                false => self.block(block, &mut level),
            };
            self.steps.extend(is_guarded.then_some(Step::Mark(Mark::EndIf)));
        }
        waiting
    }

    fn guard(&mut self, condition: Condition) {
        self.guards += 1;
        self.steps.push(Step::If(condition));
    }

    fn block(&mut self, block: BlockId, level: &mut Level) -> usize {
        level.queue.extend(&self.nodes[block].merges);
        self.steps.push(Step::Block(block));
        match &self.function.blocks[block].terminator {
            Terminator::Exit => 0,
            Terminator::Jump(edge) => self.jump(block, edge, level),
            Terminator::Branch(condition, edges) => self.branch(block, *condition, edges, level),
        }
    }

    fn leaves_loop(&self, from: BlockId, edge: &Edge) -> bool {
        self.loops.around(from).next().is_some_and(|(_, shape)| !shape.contains(edge.target))
    }

    /// The active lanes take an edge that stays within its loop.
    fn jump(&mut self, from: BlockId, edge: &'a Edge, level: &mut Level) -> usize {
        match self.loops.around(edge.target).next().filter(|(_, shape)| shape.header == edge.target) {
            Some((id, shape)) => {
                self.steps.push(Step::Copy(edge));
                if from == shape.latch { 0 } else { self.repeat(id, level.depth) }
            }
            None => {
                self.bind(edge);
                level.queue.extend(self.nodes[edge.target].follows_edge.then_some(edge.target));
                1
            }
        }
    }

    /// Binds the active lanes for an edge's target. Lanes that go another way take no harm from this:
    /// before they read its parameters or their label, they set them anew.
    fn bind(&mut self, edge: &'a Edge) {
        self.nodes[edge.target].guards_at_first_edge.get_or_insert(self.guards);
        self.steps.extend([Step::Copy(edge), Step::Label(edge.target)]);
    }

    fn repeat(&mut self, id: usize, depth: u32) -> usize {
        let shape = self.loops.list[id];
        self.steps.push(Step::Mark(Mark::Loop));
        self.sequence(shape.header, depth);
        self.steps.push(Step::Mark(Mark::EndLoop));
        if let Some(outer) = shape.parent.filter(|_| self.exits[id].has_far) {
            self.guard(Condition::LabelIsAfter(self.loops.list[outer].latch));
            self.steps.extend([Mark::Break, Mark::EndIf].map(Step::Mark));
        }
        self.exits[id].near
    }

    fn branch(&mut self, from: BlockId, value: Value, edges: &'a [Edge; 2], level: &mut Level) -> usize {
        let taken = |side: usize| Step::If(Condition::Is(value, side == 0));
        // A block lies on a cycle of its loop, so at most one edge leaves that.
        if let Some(side) = edges.iter().position(|edge| self.leaves_loop(from, edge)) {
            self.count_exit(from, edges[side].target);
            self.bind(&edges[side]);
            self.steps.extend([taken(side), Step::Mark(Mark::Break), Step::Mark(Mark::EndIf)]);
            return self.jump(from, &edges[1 - side], level);
        }
        let depth = level.depth;
        let is_nested =
            edges.each_ref().map(|edge| self.nodes[edge.target].follows_edge && depth < MAX_NESTING);
        // An arm that only binds its lanes can do so before the branch.
        let first = usize::from(is_nested[0] && !is_nested[1]);
        let mut waiting = 0;
        if is_nested[first] {
            self.steps.push(taken(first));
            waiting += self.arm(&edges[first], depth);
            self.steps.push(Step::Mark(Mark::Else));
        } else {
            waiting += self.jump(from, &edges[first], level);
            self.steps.push(taken(1 - first));
        }
        waiting += if is_nested[1 - first] {
            self.arm(&edges[1 - first], depth)
        } else {
            self.jump(from, &edges[1 - first], level)
        };
        self.steps.push(Step::Mark(Mark::EndIf));
        waiting
    }

    fn arm(&mut self, edge: &'a Edge, depth: u32) -> usize {
        self.steps.push(Step::Copy(edge));
        self.sequence(edge.target, depth + 1)
    }

    fn count_exit(&mut self, from: BlockId, target: BlockId) {
        let mut left = self.loops.around(from).take_while(|(_, shape)| !shape.contains(target)).peekable();
        while let Some((id, _)) = left.next() {
            match left.peek() {
                Some(_) => self.exits[id].has_far = true,
                None => self.exits[id].near += 1,
            }
        }
    }
}
