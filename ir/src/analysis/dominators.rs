//! The dominator tree, by the semi-NCA algorithm.
//!
//! Blocks are numbered in depth-first preorder. Going backwards, each gets its semidominator by
//! path compression; going forwards, its immediate dominator is the nearest ancestor of its parent
//! that is no later than the semidominator. The tree is then laid out so that each subtree is an
//! interval, which makes a dominance query two comparisons.

use super::Cfg;
use crate::BlockId;

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Entry {
    parent: BlockId,
    /// The block's subtree is `start..start + size` of the preorder.
    start: u32,
    size: u32,
}

/// Which blocks lie on every path from the entry to which.
#[derive(Clone, Debug)]
pub struct Dominators {
    entries: Vec<Entry>,
    preorder: Vec<BlockId>,
}

impl Dominators {
    /// The dominator tree of a graph.
    pub fn new(cfg: &Cfg) -> Dominators {
        let mut numbers = vec![UNREACHABLE; cfg.block_count()];
        let (mut blocks, mut parents) =
            (Vec::with_capacity(numbers.len()), Vec::with_capacity(numbers.len()));
        let enter = |block: BlockId, parent: BlockId| {
            numbers[block.0 as usize] = blocks.len() as u32;
            blocks.push(block);
            parents.push(numbers[parent.0 as usize] as usize);
        };
        cfg.depth_first(enter, |_| {});
        let semis = semidominators(cfg, &blocks, &numbers, &parents);
        for node in 1..blocks.len() {
            while parents[node] > semis[node] {
                parents[node] = parents[parents[node]];
            }
        }
        Dominators::lay_out(cfg.block_count(), &blocks, &parents)
    }

    fn lay_out(count: usize, blocks: &[BlockId], parents: &[usize]) -> Dominators {
        let mut sizes = vec![1; blocks.len()];
        for node in (1..blocks.len()).rev() {
            sizes[parents[node]] += sizes[node];
        }
        let mut entries = vec![Entry { parent: BlockId(0), start: UNREACHABLE, size: 0 }; count];
        let mut preorder = blocks.to_vec();
        let mut next_child = vec![0; blocks.len()];
        for (node, &block) in blocks.iter().enumerate() {
            let start = next_child[parents[node]];
            next_child[parents[node]] += sizes[node];
            next_child[node] = start + 1;
            entries[block.0 as usize] = Entry { parent: blocks[parents[node]], start, size: sizes[node] };
            preorder[start as usize] = block;
        }
        Dominators { entries, preorder }
    }

    /// Whether a path leads from the entry to the block.
    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.entries[block.0 as usize].start != UNREACHABLE
    }

    /// Whether every path to `block` goes through `by`. A block dominates itself, and every block
    /// dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, by: BlockId, block: BlockId) -> bool {
        let (by, block) = (self.entries[by.0 as usize], self.entries[block.0 as usize]);
        block.start == UNREACHABLE || block.start.wrapping_sub(by.start) < by.size
    }

    /// The nearest other block that dominates `block`. The entry and unreachable blocks have none.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        let entry = self.entries[block.0 as usize];
        (entry.start != 0 && entry.start != UNREACHABLE).then_some(entry.parent)
    }

    /// The reachable blocks, each just before all those that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }
}

/// The semidominator of each node, all by preorder number.
fn semidominators(cfg: &Cfg, blocks: &[BlockId], numbers: &[u32], parents: &[usize]) -> Vec<usize> {
    let mut semis: Vec<usize> = (0..blocks.len()).collect();
    // The least semidominator on the path from each node up to, but not including, its ancestor.
    let mut least = semis.clone();
    let mut ancestors = parents.to_vec();
    let mut path = Vec::new();
    for node in (1..blocks.len()).rev() {
        let sources = cfg.predecessors(blocks[node]).iter().map(|block| numbers[block.0 as usize]);
        for source in sources.filter(|&number| number != UNREACHABLE).map(|number| number as usize) {
            let mut top = source;
            while top > node && ancestors[top] > node {
                path.push(top);
                top = ancestors[top];
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestors[below] = ancestors[top];
                top = below;
            }
            semis[node] = semis[node].min(least[source]);
        }
        least[node] = semis[node];
    }
    semis
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches_without(count: u32, edges: &[(BlockId, BlockId)], target: BlockId, without: BlockId) -> bool {
        let kept: Vec<_> = edges.iter().copied().filter(|edge| edge.0 != without).collect();
        target != without
            && Cfg::from_edges(count as usize, Some(BlockId(0)), &kept).reverse_postorder().contains(&target)
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut state = 1u32;
        let mut below = |limit: u32| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 16) % limit
        };
        for _ in 0..300 {
            let count = 2 + below(10);
            let edges: Vec<_> =
                (0..below(2 * count + 4)).map(|_| (BlockId(below(count)), BlockId(below(count)))).collect();
            let tree = Dominators::new(&Cfg::from_edges(count as usize, Some(BlockId(0)), &edges));
            for by in (0..count).map(BlockId) {
                for block in (0..count).map(BlockId) {
                    assert_eq!(
                        tree.dominates(by, block),
                        !reaches_without(count, &edges, block, by),
                        "{edges:?}"
                    );
                }
            }
        }
    }
}
