//! Gives every cycle the shape of a loop, and puts the blocks in their final order.
//!
//! Afterwards a loop is a range of blocks. Its header comes first and has two predecessors: the
//! preheader just before it, and the latch, which comes last and only jumps back. Every other edge
//! goes forwards, and the exit block is last of all.
//!
//! The strongly connected components of a region are its blocks and outermost loops, in topological
//! order. Without the edges to its header, a loop is a region again. A component with several entries
//! gets a new header that dispatches on which entry was meant.

use smallvec::SmallVec;

use super::builder::Builder;
use super::{BlockId, Edge, Function, Predicate, Terminator, Value, Words};
use crate::error::{Fault, Result};
use crate::limits::MAX_LOOP_DEPTH;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
    pub parent: Option<usize>,
    pub depth: u32,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        (self.header..=self.latch).contains(&block)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Loops {
    /// Outer loops come before those within them.
    pub list: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

impl Loops {
    /// The loops around a block, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = (usize, &Loop)> {
        std::iter::successors(self.innermost[block], |&id| self.list[id].parent)
            .map(|id| (id, &self.list[id]))
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.list[id].depth)
    }

    /// The outermost loop that contains `from` but not `to`.
    pub fn left_by(&self, from: BlockId, to: BlockId) -> Option<(usize, &Loop)> {
        self.around(from).take_while(|(_, inner)| !inner.contains(to)).last()
    }
}

/// A block, and one of its edges.
type EdgeId = (BlockId, usize);

#[derive(Clone, Copy, Default)]
struct Node {
    /// Tells apart the blocks of the region being searched, and then those of each component.
    region: usize,
    /// When the search reached the block, or zero.
    number: usize,
    lowest: usize,
}

struct Orderer {
    builder: Builder,
    nodes: Vec<Node>,
    regions: usize,
    order: Vec<BlockId>,
    loops: Loops,
}

pub(crate) fn run(function: &mut Function) -> Result<Loops> {
    let blocks: Vec<BlockId> = (0..function.blocks.len()).collect();
    let builder = Builder::resume(std::mem::take(function));
    let mut orderer =
        Orderer { builder, nodes: Vec::new(), regions: 0, order: Vec::new(), loops: Loops::default() };
    orderer.place_region(&blocks, 0, None)?;
    let Orderer { builder, order, loops, .. } = orderer;
    *function = builder.function;
    function.reorder(&order);
    Ok(loops)
}

impl Orderer {
    fn edges(&self, block: BlockId) -> &[Edge] {
        self.builder.function.blocks[block].terminator.edges()
    }

    fn mark(&mut self, blocks: &[BlockId]) {
        self.regions += 1;
        self.nodes.resize(self.builder.function.blocks.len(), Node::default());
        blocks.iter().for_each(|&block| self.nodes[block] = Node { region: self.regions, ..Node::default() });
    }

    fn place(&mut self, block: BlockId, within: Option<usize>) {
        self.order.push(block);
        self.loops.innermost.push(within);
    }

    fn place_region(&mut self, blocks: &[BlockId], start: BlockId, within: Option<usize>) -> Result<()> {
        self.mark(blocks);
        let first_region = self.regions + 1;
        let mut components = self.components(start);
        // For each component, the edges into it from outside and from within.
        let mut arriving: Vec<[SmallVec<[EdgeId; 2]>; 2]> =
            components.iter().map(|_| Default::default()).collect();
        for &block in components.iter().flatten() {
            for (index, edge) in self.edges(block).iter().enumerate().filter(|(_, edge)| edge.target != start)
            {
                let region = self.nodes[edge.target].region;
                if let Some(component) = region.checked_sub(first_region) {
                    arriving[component][usize::from(region == self.nodes[block].region)].push((block, index));
                }
            }
        }
        let mut exit = None;
        while let (Some(component), Some([entering, inner])) = (components.pop(), arriving.pop()) {
            if !inner.is_empty() {
                self.place_loop(component.into_vec(), &entering, inner.into_vec(), within)?;
            } else if self.edges(component[0]).is_empty() {
                exit = Some(component[0]);
            } else {
                self.place(component[0], within);
            }
        }
        exit.into_iter().for_each(|block| self.place(block, within));
        Ok(())
    }

    /// Tarjan's algorithm over the marked region. Gives the components last first, each marked anew.
    fn components(&mut self, start: BlockId) -> Vec<SmallVec<[BlockId; 2]>> {
        let region = self.regions;
        let (mut components, mut open, mut count) = (Vec::new(), vec![start], 1);
        self.nodes[start] = Node { region, number: count, lowest: count };
        let mut path: Vec<(BlockId, usize)> = vec![(start, self.edges(start).len())];
        while let Some((block, remaining)) = path.pop() {
            // The first edge is searched last, so that its target is placed first.
            if let Some(index) = remaining.checked_sub(1) {
                path.push((block, index));
                let target = self.edges(block)[index].target;
                let node = self.nodes[target];
                if node.region == region && node.number == 0 {
                    count += 1;
                    self.nodes[target] = Node { region, number: count, lowest: count };
                    open.push(target);
                    path.push((target, self.edges(target).len()));
                } else if node.region == region && target != start {
                    self.nodes[block].lowest = self.nodes[block].lowest.min(node.number);
                }
            } else if self.nodes[block].lowest == self.nodes[block].number {
                let root = open.iter().rposition(|&other| other == block).unwrap_or(0);
                let component = SmallVec::from_slice(&open[root..]);
                open.truncate(root);
                self.mark(&component);
                components.push(component);
            } else if let Some(&(parent, _)) = path.last() {
                self.nodes[parent].lowest = self.nodes[parent].lowest.min(self.nodes[block].lowest);
            }
        }
        components
    }

    fn place_loop(
        &mut self,
        mut blocks: Vec<BlockId>,
        entering: &[EdgeId],
        mut inner: Vec<EdgeId>,
        parent: Option<usize>,
    ) -> Result<()> {
        let depth = parent.map_or(1, |parent| self.loops.list[parent].depth + 1);
        if depth > MAX_LOOP_DEPTH {
            return Err(Fault::limit(format!("loops are nested more than {MAX_LOOP_DEPTH} deep")));
        }
        let mut entries: Vec<BlockId> = entering.iter().map(|&edge| self.edge(edge).target).collect();
        entries.sort_unstable();
        entries.dedup();
        inner.retain(|&edge| entries.binary_search(&self.edge(edge).target).is_ok());
        let header = match entries[..] {
            [only] => only,
            _ => self.dispatch(&entries, entering.iter().chain(&inner), &mut blocks),
        };
        let preheader = self.funnel(entering, header);
        if !matches!(inner[..], [(latch, _)] if latch != header && self.edges(latch).len() == 1) {
            blocks.push(self.funnel(&inner, header));
        }
        self.place(preheader, parent);
        let id = self.loops.list.len();
        self.loops.list.push(Loop { header: self.order.len(), latch: 0, parent, depth });
        self.place_region(&blocks, header, Some(id))?;
        self.loops.list[id].latch = self.order.len() - 1;
        Ok(())
    }

    fn edge(&self, (block, index): EdgeId) -> &Edge {
        &self.edges(block)[index]
    }

    fn set_edge(&mut self, (block, index): EdgeId, edge: Edge) {
        self.builder.function.blocks[block].terminator.edges_mut()[index] = edge;
    }

    /// Leads `edges`, which go to `target`, through one new block.
    fn funnel(&mut self, edges: &[EdgeId], target: BlockId) -> BlockId {
        let block = self.builder.new_block();
        let mut onward = self.edge(edges[0]).args.clone();
        let varies = |&index: &usize| edges.iter().any(|&edge| self.edge(edge).args[index] != onward[index]);
        let varying: Vec<usize> = (0..onward.len()).filter(varies).collect();
        for &index in &varying {
            onward[index] = self.builder.add_param(block, self.builder.is_bool(onward[index]));
        }
        for &edge in edges {
            let args = varying.iter().map(|&index| self.edge(edge).args[index]).collect();
            self.set_edge(edge, Edge { target: block, args });
        }
        for &(source, _) in edges {
            // Building a branch anew makes a jump of it if both edges now lead here.
            if let Terminator::Branch(condition, [a, b]) =
                self.builder.function.blocks[source].terminator.clone()
                && a.target == b.target
            {
                self.builder.switch_to(source);
                self.builder.branch(condition, a, b);
            }
        }
        self.builder.function.blocks[block].terminator = Terminator::Jump(Edge { target, args: onward });
        block
    }

    /// Makes the one header of a cycle with several `entries`, and sends `edges` there. Its
    /// parameters are the number of the entry that is meant, then those of every entry.
    fn dispatch<'a>(
        &mut self,
        entries: &[BlockId],
        edges: impl Iterator<Item = &'a EdgeId>,
        blocks: &mut Vec<BlockId>,
    ) -> BlockId {
        let mut blank: Words = Words::from_slice(&[self.builder.constant(0)]);
        let mut ranges = Vec::new();
        for &entry in entries {
            let params = self.builder.function.blocks[entry].params.clone();
            ranges.push(blank.len()..blank.len() + params.len());
            blank.extend(params.iter().map(|&param| self.builder.undef(self.builder.is_bool(param))));
        }
        let (header, params) = self.builder.new_block_like(&blank);
        for &edge in edges {
            let number = entries.partition_point(|&entry| entry < self.edge(edge).target);
            let mut args = blank.clone();
            args[0] = self.builder.constant(number as u32);
            args[ranges[number].clone()].copy_from_slice(&self.edge(edge).args);
            self.set_edge(edge, Edge { target: header, args });
        }
        let to_entry = |number: usize| Edge::new(entries[number], &params[ranges[number].clone()]);
        let mut test = header;
        for number in 0..entries.len() - 1 {
            blocks.push(test);
            self.builder.switch_to(test);
            let is_meant: Value = self.builder.compare_const(Predicate::Eq, params[0], number as u32);
            let is_last = number + 2 == entries.len();
            let otherwise =
                if is_last { to_entry(number + 1) } else { Edge::new(self.builder.new_block(), &[]) };
            test = otherwise.target;
            self.builder.branch(is_meant, to_entry(number), otherwise);
        }
        header
    }
}
