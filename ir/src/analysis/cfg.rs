//! The control-flow graph.

use crate::{BlockId, Body};

/// The targets of each node's edges, packed into one list.
#[derive(Clone, Debug)]
struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<BlockId>,
}

impl Adjacency {
    /// Groups `edges` by source, keeping their order.
    fn new(count: usize, edges: impl DoubleEndedIterator<Item = (BlockId, BlockId)> + Clone) -> Adjacency {
        let mut starts = vec![0; count + 1];
        for (from, _) in edges.clone() {
            starts[from.0 as usize] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = vec![BlockId(0); total as usize];
        for (from, to) in edges.rev() {
            starts[from.0 as usize] -= 1;
            targets[starts[from.0 as usize] as usize] = to;
        }
        Adjacency { starts, targets }
    }

    #[inline]
    fn of(&self, block: BlockId) -> &[BlockId] {
        &self.targets[self.starts[block.0 as usize] as usize..self.starts[block.0 as usize + 1] as usize]
    }
}

/// The edges between the blocks of a function. An edge that a terminator names twice counts twice.
#[derive(Clone, Debug)]
pub struct Cfg {
    entry: Option<BlockId>,
    successors: Adjacency,
    predecessors: Adjacency,
}

impl Cfg {
    /// The graph of the blocks in a body's layout.
    pub fn new(body: &Body) -> Cfg {
        let mut edges = Vec::with_capacity(2 * body.layout.len());
        for &from in &body.layout {
            body.successors(from).for_each(|to| edges.push((from, to)));
        }
        Cfg::from_edges(body.block_count(), body.layout.first().copied(), &edges)
    }

    /// Any graph over the first `count` handles. Reversed edges give post-dominators.
    pub fn from_edges(count: usize, entry: Option<BlockId>, edges: &[(BlockId, BlockId)]) -> Cfg {
        Cfg {
            entry,
            successors: Adjacency::new(count, edges.iter().copied()),
            predecessors: Adjacency::new(count, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    /// The block where control starts.
    pub fn entry(&self) -> Option<BlockId> {
        self.entry
    }

    /// One more than the highest [`BlockId`].
    pub fn block_count(&self) -> usize {
        self.successors.starts.len() - 1
    }

    /// Where the edges from a block lead.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.of(block)
    }

    /// Where the edges to a block come from, in layout order, unreachable blocks included.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.of(block)
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.block_count());
        self.depth_first(|_, _| {}, |block| order.push(block));
        order.reverse();
        order
    }

    /// Calls `enter` with each reachable block and the one that it was reached from, and `leave`
    /// once all that it leads to are done.
    pub(super) fn depth_first(
        &self,
        mut enter: impl FnMut(BlockId, BlockId),
        mut leave: impl FnMut(BlockId),
    ) {
        let Some(entry) = self.entry else { return };
        let mut seen = vec![false; self.block_count()];
        seen[entry.0 as usize] = true;
        enter(entry, entry);
        let mut stack = vec![(entry, self.successors(entry).iter())];
        while let Some((block, rest)) = stack.last_mut() {
            match rest.find(|next| !seen[next.0 as usize]) {
                Some(&next) => {
                    seen[next.0 as usize] = true;
                    enter(next, *block);
                    stack.push((next, self.successors(next).iter()));
                }
                None => {
                    leave(*block);
                    stack.pop();
                }
            }
        }
    }
}
