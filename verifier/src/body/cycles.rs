//! The nest of cycles in a control-flow graph, irreducible ones included.
//!
//! Blocks are numbered in depth-first preorder. Taken from last to first, a block heads a cycle if one of
//! its descendants branches to it; the cycle is all the descendants that can reach such a branch. Cycles
//! found earlier are met as single nodes, through a union-find forest.

use bcforge_ir::BlockId;
use bcforge_ir::analysis::Cfg;
use cranelift_entity::SecondaryMap;

/// A cycle is named by its header.
#[derive(Default)]
pub struct Cycles {
    /// The innermost cycle that holds each block.
    innermost: SecondaryMap<BlockId, Option<BlockId>>,
    parent: SecondaryMap<BlockId, Option<BlockId>>,
    /// The edges into each cycle, other than those to its header: their sources.
    side_entries: SecondaryMap<BlockId, Vec<BlockId>>,
}

/// A block's preorder number from 1, and the last number among its descendants.
type Span = (usize, usize);

impl Cycles {
    pub fn new(cfg: &Cfg) -> Self {
        let (preorder, spans) = number(cfg);
        let mut cycles = Self::default();
        let mut leaders = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for &header in preorder.iter().rev() {
            let (first, last) = spans[header];
            let is_descendant = |block: &BlockId| (first..=last).contains(&spans[*block].0);
            let mut stack: Vec<BlockId> =
                cfg.predecessors(header).iter().copied().filter(is_descendant).collect();
            cycles.innermost[header] = (!stack.is_empty()).then_some(header);
            while let Some(block) = stack.pop() {
                let block = find_leader(&mut leaders, block);
                if block == header {
                    continue;
                }
                leaders[block] = Some(header);
                let links = if cycles.innermost[block].is_some() {
                    &mut cycles.parent
                } else {
                    &mut cycles.innermost
                };
                links[block] = Some(header);
                let sources = cfg.predecessors(block).iter().chain(&cycles.side_entries[block]).copied();
                let (inside, outside): (Vec<_>, Vec<_>) =
                    sources.filter(|&from| spans[from].0 != 0).partition(is_descendant);
                stack.extend(inside);
                cycles.side_entries[header].extend(outside);
            }
        }
        cycles
    }

    /// The cycles that hold a block, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        std::iter::successors(self.innermost[block], |&header| self.parent[header])
    }

    /// Whether a cycle can be entered only at its header.
    pub fn is_reducible(&self, header: BlockId) -> bool {
        self.side_entries[header].is_empty()
    }
}

fn find_leader(leaders: &mut SecondaryMap<BlockId, Option<BlockId>>, mut block: BlockId) -> BlockId {
    while let Some(next) = leaders[block] {
        leaders[block] = leaders[next].or(Some(next));
        block = next;
    }
    block
}

/// Which block heads an irreducible cycle depends on the order of the search. LLVM takes last successors first.
fn number(cfg: &Cfg) -> (Vec<BlockId>, SecondaryMap<BlockId, Span>) {
    let (mut preorder, mut spans) = (Vec::new(), SecondaryMap::<BlockId, Span>::new());
    let mut stack: Vec<(BlockId, bool)> = cfg.entry().map(|entry| (entry, false)).into_iter().collect();
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            spans[block].1 = preorder.len();
        } else if spans[block].0 == 0 {
            preorder.push(block);
            spans[block].0 = preorder.len();
            stack.push((block, true));
            stack.extend(cfg.successors(block).iter().map(|&next| (next, false)));
        }
    }
    (preorder, spans)
}
