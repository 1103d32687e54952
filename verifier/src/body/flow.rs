//! The rules that follow from the control-flow graph: dominance, phis and the entry block.

use std::cell::OnceCell;

use bcforge_ir::analysis::{Cfg, Dominators};
use bcforge_ir::{BlockId, Body, InstId, Op, Value};
use cranelift_entity::EntityRef;

use super::{Func, Site};
use crate::problem::{Check, Faults};

pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// For each block, the source of the one edge by which it is first entered, if there is just one.
    sole_entries: OnceCell<Vec<Option<BlockId>>>,
}

impl Flow {
    pub fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        Self { dominators: Dominators::new(&cfg), cfg, sole_entries: OnceCell::new() }
    }

    /// Whether every path from the entry to `block` takes the edge from `start` to `end`.
    fn edge_dominates(&self, start: BlockId, end: BlockId, block: BlockId) -> bool {
        let sole_entry = |block: BlockId| {
            let mut forward =
                self.cfg.predecessors(block).iter().filter(|&&from| !self.dominators.dominates(block, from));
            forward.next().copied().filter(|_| forward.next().is_none())
        };
        let entries = self
            .sole_entries
            .get_or_init(|| (0..self.cfg.block_count()).map(BlockId::new).map(sole_entry).collect());
        entries[end.index()] == Some(start) && self.dominators.dominates(end, block)
    }
}

/// Checks that `definition` has run wherever operand `index` of the site uses it.
#[inline]
pub fn check_dominance(site: &Site<'_>, index: usize, definition: InstId) -> Check {
    let earlier_in_block = |(block, place)| block == site.block && place < site.index;
    if !matches!(site.op, Op::Phi) && site.func.slot(definition).is_some_and(earlier_in_block) {
        return Ok(());
    }
    check_dominance_across_blocks(site, index, definition)
}

fn check_dominance_across_blocks(site: &Site<'_>, index: usize, definition: InstId) -> Check {
    let (func, flow) = (site.func, site.func.flow());
    let Some((home, _)) = func.slot(definition) else { return Ok(()) };
    // A phi uses its value at the end of the block that the value comes from.
    let incoming = site
        .operands
        .get(index + 1)
        .and_then(|block| block.as_block())
        .filter(|_| matches!(site.op, Op::Phi));
    let block = incoming.unwrap_or(site.block);
    if !flow.dominators.is_reachable(block) {
        return Ok(());
    }
    if let Op::Invoke(_) = func.body[definition].op {
        let normal = func.body.call_operands(definition).targets[0].as_block().unwrap_or(home);
        let is_on_the_edge = incoming == Some(home) && site.block == normal;
        let fits = is_on_the_edge || flow.edge_dominates(home, normal, block);
        ensure!(
            fits,
            Dominance,
            "{} comes from an `invoke`, and some path gets here without its normal return",
            func.value(definition.into())
        );
        return Ok(());
    }
    let name = || func.value(definition.into());
    ensure!(
        incoming.is_some() || definition != site.id,
        Dominance,
        "{} uses its own result, which only a `phi` can do",
        name()
    );
    ensure!(
        incoming.is_some() || home != block,
        Dominance,
        "{} is used before it is defined, later in the same block",
        name()
    );
    let fits = flow.dominators.dominates(home, block);
    ensure!(
        fits,
        Dominance,
        "{} is defined in {}, but some path reaches {} without passing there",
        name(),
        func.value(home.into()),
        func.value(block.into())
    );
    Ok(())
}

pub fn check_entry(func: &Func<'_>, faults: &mut Faults) {
    if func.flow.get().is_some_and(|flow| flow.cfg.predecessors(func.entry()).is_empty()) {
        return;
    }
    for &block in &func.body.layout {
        if func.body.successors(block).any(|successor| successor == func.entry()) {
            faults.add_at(func.terminator(block).place(), branch_to_entry());
        }
    }
}

fn branch_to_entry() -> Check {
    fail!(EntryBlock, "this branches to the entry block, which can have no predecessors")
}

/// Checks phis, with storage that is reused from one to the next.
#[derive(Default)]
pub struct PhiChecker {
    block: Option<BlockId>,
    predecessors: Vec<BlockId>,
    entries: Vec<(BlockId, Value)>,
}

impl PhiChecker {
    pub fn check(&mut self, site: &Site<'_>) -> Check {
        let (facts, func) = (site.facts, site.func);
        ensure!(
            site.follows_only_phis(),
            Phi,
            "a `phi` must come before all other instructions of its block"
        );
        ensure!(
            !facts.of_type(site.ty).is_token_like,
            Phi,
            "a `phi` cannot choose between values of type {}",
            facts.ty(site.ty)
        );
        self.entries.clear();
        for (value, block) in func.body.incoming(site.id) {
            let found = site.type_of(value);
            ensure!(
                found == site.ty,
                OperandType,
                "a `phi` of {} has an entry of type {}",
                facts.ty(site.ty),
                facts.ty(found)
            );
            self.entries.push((block, value));
        }
        if self.block.replace(site.block) != Some(site.block) {
            func.flow().cfg.predecessors(site.block).clone_into(&mut self.predecessors);
            self.predecessors.sort_unstable();
        }
        self.entries.sort_unstable();
        self.check_entries(func)
    }

    fn check_entries(&self, func: &Func<'_>) -> Check {
        let name = |block: BlockId| func.value(block.into());
        for pair in self.entries.windows(2) {
            ensure!(
                pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1,
                Phi,
                "the `phi` has different values for {}",
                name(pair[0].0)
            );
        }
        let named = || self.entries.iter().map(|&(block, _)| block);
        let edges = || self.predecessors.iter().copied();
        let agreeing = named().zip(edges()).take_while(|(entry, edge)| entry == edge).count();
        let Some(block) = named().nth(agreeing).into_iter().chain(edges().nth(agreeing)).min() else {
            return Ok(());
        };
        let (entries, edges) = (
            named().filter(|&other| other == block).count(),
            edges().filter(|&other| other == block).count(),
        );
        ensure!(entries > 0, Phi, "the `phi` has no entry for the predecessor {}", name(block));
        ensure!(edges > 0, Phi, "the `phi` has an entry for {}, which is not a predecessor", name(block));
        fail!(
            Phi,
            "the `phi` needs an entry for each of the {edges} edges from {}, but has {entries}",
            name(block)
        )
    }
}
