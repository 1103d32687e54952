//! Natural loops and their nesting.
//!
//! Headers are taken innermost first, and each loop is found by walking back from its latches. An inner
//! loop is crossed in one step, through a union-find of loops, so the work is near-linear. A cycle with
//! several entries is not a loop.

use bcforge_ir::BlockId;
use bcforge_ir::analysis::{Cfg, Dominators};
use cranelift_entity::SecondaryMap;

pub(crate) struct Loop {
    pub header: BlockId,
    /// The index of the loop around this one, which is higher than its own.
    pub parent: Option<usize>,
    pub is_innermost: bool,
    /// The blocks that are in no inner loop, each after its dominators.
    pub blocks: Vec<BlockId>,
}

pub(crate) struct Loops {
    pub all: Vec<Loop>,
    /// The index of the innermost loop around each block.
    pub of: SecondaryMap<BlockId, Option<usize>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: Vec::new(), of: SecondaryMap::new() };
        let mut outermost = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            let inside =
                |from: &BlockId| dominators.is_reachable(*from) && dominators.dominates(header, *from);
            let mut work: Vec<BlockId> = cfg.predecessors(header).iter().copied().filter(inside).collect();
            if work.is_empty() {
                continue;
            }
            let index = loops.all.len();
            loops.all.push(Loop { header, parent: None, is_innermost: true, blocks: Vec::new() });
            outermost.push(index);
            loops.of[header] = Some(index);
            while let Some(block) = work.pop() {
                let entered = match loops.of[block].map(|inner| find(&mut outermost, inner)) {
                    Some(inner) if inner == index => continue,
                    Some(inner) => {
                        (outermost[inner], loops.all[inner].parent) = (index, Some(index));
                        loops.all[index].is_innermost = false;
                        loops.all[inner].header
                    }
                    None => {
                        loops.of[block] = Some(index);
                        block
                    }
                };
                work.extend(cfg.predecessors(entered).iter().copied().filter(inside));
            }
        }
        for &block in dominators.preorder() {
            if let Some(index) = loops.of[block] {
                loops.all[index].blocks.push(block);
            }
        }
        loops
    }
}

fn find(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}

/// Whether some edge goes back to a block that is no later in reverse postorder.
pub(crate) fn has_cycle(cfg: &Cfg) -> bool {
    let mut seen = vec![false; cfg.block_count()];
    cfg.reverse_postorder().into_iter().any(|block| {
        seen[block.as_u32() as usize] = true;
        cfg.successors(block).iter().any(|next| seen[next.as_u32() as usize])
    })
}
