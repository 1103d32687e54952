//! Finds the blocks at whose ends each variable is live, by walking back from its uses.
//!
//! Most blocks of the linear graph are reached from the one before, and a lane mask may be live through
//! thousands of them. So the walk takes a whole stretch of such blocks in one step.

use crate::mir::{BlockId, File, Function, Var};

/// An end of a stretch of blocks at whose ends a variable is live. Only its first block may define it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    First(Var),
    /// A stretch of one block has only its [`Bound::First`].
    Last(Var),
}

/// The bounds of each block, in one list.
pub(super) struct LiveOut {
    bounds: Vec<Bound>,
    /// Where the bounds of each block start, and where the last end.
    starts: Vec<u32>,
}

impl LiveOut {
    /// `exposed` has the blocks that read a variable before they define it. Both lists are sorted.
    pub fn new(
        function: &Function,
        file: File,
        exposed: &[(Var, BlockId)],
        mut definitions: &[(Var, BlockId)],
    ) -> LiveOut {
        let mut walk = Walk::new(function, file);
        for uses in exposed.chunk_by(|a, b| a.0 == b.0) {
            let var = uses[0].0;
            let count = |list: &[(Var, BlockId)], end: Var| list.iter().take_while(|it| it.0 < end).count();
            definitions = &definitions[count(definitions, var)..];
            walk.variable(uses, &definitions[..count(definitions, var + 1)]);
        }
        LiveOut::by_block(function.blocks.len(), &walk.found)
    }

    fn by_block(block_count: usize, found: &[(BlockId, Bound)]) -> LiveOut {
        let mut starts = vec![0; block_count + 1];
        found.iter().for_each(|&(block, _)| starts[block as usize] += 1);
        (1..starts.len()).for_each(|block| starts[block] += starts[block - 1]);
        // Each start is now an end, and moves down as its block is filled.
        let mut bounds = vec![Bound::First(0); found.len()];
        for &(block, bound) in found {
            starts[block as usize] -= 1;
            bounds[starts[block as usize] as usize] = bound;
        }
        LiveOut { bounds, starts }
    }

    pub fn bounds(&self, block: usize) -> &[Bound] {
        &self.bounds[self.starts[block] as usize..self.starts[block + 1] as usize]
    }
}

struct Walk {
    /// For each block, the first from which every block up to it is a predecessor of the next.
    chain_starts: Vec<BlockId>,
    /// The other predecessors of each block, in one list.
    jumps: Vec<BlockId>,
    /// Where the jumps to each block start, and where the last end.
    jump_starts: Vec<usize>,
    /// The latest variable that was found live at the end of each block.
    reached_by: Vec<Var>,
    /// Blocks at whose ends the variable is live.
    work: Vec<BlockId>,
    found: Vec<(BlockId, Bound)>,
}

impl Walk {
    fn new(function: &Function, file: File) -> Walk {
        let count = function.blocks.len();
        let (mut chain_starts, mut jump_starts) = (Vec::with_capacity(count), Vec::with_capacity(count + 1));
        let (mut jumps, mut chain_start) = (Vec::new(), 0);
        for (block, id) in function.blocks.iter().zip(0..) {
            let preds = block.preds(file);
            if !preds.iter().any(|&pred| pred + 1 == id) {
                chain_start = id;
            }
            chain_starts.push(chain_start);
            jump_starts.push(jumps.len());
            jumps.extend(preds.iter().filter(|&&pred| pred + 1 != id));
        }
        jump_starts.push(jumps.len());
        let reached_by = vec![Var::MAX; count];
        Walk { chain_starts, jumps, jump_starts, reached_by, work: Vec::new(), found: Vec::new() }
    }

    /// The linear graph has paths that no wave takes, on which a use is reached without its definition.
    /// So the walk stops short of the blocks that stand before the first definition.
    fn variable(&mut self, uses: &[(Var, BlockId)], definitions: &[(Var, BlockId)]) {
        let Some(&(var, earliest)) = definitions.first() else { return };
        for &(_, block) in uses.iter().rev() {
            self.follow_jumps(var, block as usize..block as usize + 1, earliest);
            if self.chain_starts[block as usize] < block && earliest < block {
                self.work.push(block - 1);
            }
            while let Some(last) = self.work.pop() {
                if self.reached_by[last as usize] == var {
                    continue;
                }
                let (_, defining) = definitions[definitions.partition_point(|it| it.1 <= last) - 1];
                let first = self.take_stretch(var, defining, last);
                let live_in = (first + BlockId::from(first == defining)) as usize..last as usize + 1;
                self.follow_jumps(var, live_in, earliest);
            }
        }
    }

    /// Notes the longest new stretch that ends at `last` and does not start before `limit`. Gives its start.
    fn take_stretch(&mut self, var: Var, limit: BlockId, last: BlockId) -> BlockId {
        let limit = limit.max(self.chain_starts[last as usize]);
        let mut first = last + 1;
        for by in
            self.reached_by[limit as usize..=last as usize].iter_mut().rev().take_while(|by| **by != var)
        {
            *by = var;
            first -= 1;
        }
        self.found.push((first, Bound::First(var)));
        if first < last {
            self.found.push((last, Bound::Last(var)));
        }
        first
    }

    /// Goes on from blocks at whose starts `var` is live.
    fn follow_jumps(&mut self, var: Var, blocks: std::ops::Range<usize>, earliest: BlockId) {
        for &pred in &self.jumps[self.jump_starts[blocks.start]..self.jump_starts[blocks.end]] {
            if self.reached_by[pred as usize] != var && earliest <= pred {
                self.work.push(pred);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Block;

    const BLOCKS: BlockId = 8;

    /// The blocks in a set that has one bit for each.
    fn blocks(set: u8) -> impl Iterator<Item = BlockId> {
        (0..BLOCKS).filter(move |block| set >> block & 1 != 0)
    }

    /// Goes back one block at a time. Gives the set at whose ends the variable is live.
    fn walk_plainly(function: &Function, uses: u8, definitions: u8) -> u8 {
        let (mut live_out, mut live_in) = (0, Vec::from_iter(blocks(uses)));
        while let Some(block) = live_in.pop() {
            for &pred in &function.blocks[block as usize].linear_preds {
                if pred >= definitions.trailing_zeros() && live_out >> pred & 1 == 0 {
                    live_out |= 1 << pred;
                    live_in.extend((definitions >> pred & 1 == 0).then_some(pred));
                }
            }
        }
        live_out
    }

    fn covered(live_out: &LiveOut, definitions: u8) -> u8 {
        let (mut set, mut is_open) = (0, false);
        for block in (0..BLOCKS as usize).rev() {
            let bounds = live_out.bounds(block);
            let is_first = bounds.contains(&Bound::First(0));
            is_open = (is_open || bounds.contains(&Bound::Last(0))) && !is_first;
            assert!(!is_open || definitions >> block & 1 == 0, "only the first block may define it");
            set |= u8::from(is_open || is_first) << block;
        }
        set
    }

    #[test]
    fn stretches_cover_the_blocks_that_a_plain_walk_finds() {
        for seed in 0..5000u64 {
            let dice = |number: u64| {
                (seed * 3 + number).wrapping_pow(3).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes()
            };
            let [jumps, thinning, [falls, a, b, c, d, e, ..]] = [0, 1, 2].map(dice);
            let block = |id: usize| {
                let preds = jumps[id] & thinning[id] & e | (falls | e) & 1 << id >> 1;
                Block { linear_preds: blocks(preds).collect(), ..Block::default() }
            };
            let mut function = Function::default();
            function.blocks.extend((0..BLOCKS as usize).map(block));
            let (uses, definitions) = (a & b, c & d);
            let list = |set| Vec::from_iter(blocks(set).map(|block| (0, block)));
            let live_out = LiveOut::new(&function, File::Scalar, &list(uses), &list(definitions));
            assert_eq!(covered(&live_out, definitions), walk_plainly(&function, uses, definitions), "{seed}");
        }
    }
}
