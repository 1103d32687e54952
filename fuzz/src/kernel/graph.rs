//! Control-flow graphs of any shape: self-loops, nests, several exits and irreducible cycles.

use crate::dice::Dice;

/// How a block ends. Blocks are numbered so that only [`Exit::Repeat`] goes back.
#[derive(Clone)]
pub(super) enum Exit {
    Return,
    /// To one block, to either of two, or by a `switch` to any of more.
    Forward(Vec<usize>),
    /// Back to `head` while a condition holds and the counter `fuel` lasts, so that every cycle ends.
    Repeat {
        head: usize,
        fuel: usize,
        next: usize,
    },
}

pub(super) const FUELS: usize = 2;

impl Exit {
    pub fn targets(&self) -> Vec<usize> {
        match self {
            Exit::Return => Vec::new(),
            Exit::Forward(targets) => targets.clone(),
            Exit::Repeat { head, next, .. } => vec![*head, *next],
        }
    }
}

/// Every block can be reached by forward edges alone, so its dominators come before it.
pub(super) fn generate(dice: &mut Dice<'_>, most_blocks: usize) -> Vec<Exit> {
    let last = dice.below(most_blocks);
    let mut exits: Vec<Exit> = Vec::new();
    for block in 0..last {
        let later = |dice: &mut Dice<'_>| {
            let reach = if dice.one_in(4) { last } else { 3 };
            block + 1 + dice.below(reach.min(last - block))
        };
        let is_reached = exits.iter().any(|exit| exit.targets().contains(&(block + 1)));
        let next = if is_reached { later(dice) } else { block + 1 };
        exits.push(match dice.below(10) {
            0 => Exit::Forward(vec![next]),
            1..4 if block > 0 => {
                let reach = dice.pick(&[1, 3, block]).min(block);
                Exit::Repeat { head: block - dice.below(reach), fuel: dice.below(FUELS), next }
            }
            4 if is_reached => Exit::Return,
            5 => Exit::Forward(vec![later(dice), next, later(dice), later(dice)]),
            6 | 7 => Exit::Forward(vec![later(dice), next]),
            _ => Exit::Forward(vec![next, later(dice)]),
        });
    }
    exits.push(Exit::Return);
    exits
}

/// The predecessors of each block, once for each edge.
pub(super) fn predecessors(exits: &[Exit]) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new(); exits.len()];
    for (block, exit) in exits.iter().enumerate() {
        exit.targets().into_iter().for_each(|target| all[target].push(block));
    }
    all
}

/// The immediate dominator of each of at most 64 blocks, and 0 for the entry.
pub(super) fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut strict: Vec<u64> = vec![u64::MAX; predecessors.len()];
    strict[0] = 0;
    for _ in 0..predecessors.len() {
        for block in 1..predecessors.len() {
            strict[block] =
                predecessors[block].iter().fold(u64::MAX, |all, &it| all & (strict[it] | 1 << it));
        }
    }
    strict.iter().map(|set| set.checked_ilog2().unwrap_or(0) as usize).collect()
}
