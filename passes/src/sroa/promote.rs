//! Turns allocas that are only loaded and stored, with one type, into SSA values.
//!
//! Phis go at the iterated dominance frontier of the stores, as in Cytron and others. A variable needs none
//! if every load follows a store in its block, or if its one store dominates every load. Phis that turn
//! out to be unused are left to dead-code removal.

use bcforge_ir::analysis::{Cfg, Dominators};
use bcforge_ir::{BlockId, Flags, InstId, Op, TypeId, Value};
use cranelift_entity::SecondaryMap;

use super::accesses::{fixed_size, is_lifetime_marker};
use crate::edit::{Editor, Replacements};
use crate::limits::PHI_WORK_FACTOR;

#[derive(Default)]
struct Variable {
    /// The type of its accesses, if it has any.
    ty: Option<TypeId>,
    stays: bool,
    size: u64,
    /// The blocks that store to it.
    stores: Vec<BlockId>,
    /// The blocks that load it before they store to it.
    early_loads: Vec<BlockId>,
}

struct Promotion {
    variables: Vec<Variable>,
    index_of: SecondaryMap<InstId, Option<usize>>,
    /// The new phis of each block, with their variables and their operands so far.
    phis: SecondaryMap<BlockId, Vec<(usize, InstId, Vec<Value>)>>,
}

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    if !super::has_allocas(editor) {
        return false;
    }
    let (mut promotion, blocks) = (Promotion::new(editor), editor.body.layout.len());
    if promotion.variables.iter().all(|variable| variable.stays) {
        return false;
    }
    let cfg = editor.prune();
    if editor.body.layout.len() < blocks {
        promotion = Promotion::new(editor);
    }
    let dominators = Dominators::new(&cfg);
    promotion.place_phis(editor, &cfg, &dominators);
    promotion.rename(editor, &cfg, &dominators);
    crate::dce::run(editor);
    true
}

/// The dominance frontier of each block, unless that takes more than the budget.
fn frontiers(
    cfg: &Cfg,
    dominators: &Dominators,
    budget: &mut usize,
) -> Option<SecondaryMap<BlockId, Vec<BlockId>>> {
    let mut frontiers: SecondaryMap<BlockId, Vec<BlockId>> = SecondaryMap::new();
    for &join in dominators.preorder() {
        for &from in cfg.predecessors(join) {
            let chain = std::iter::successors(Some(from), |&block| dominators.parent(block));
            for block in chain.take_while(|&block| Some(block) != dominators.parent(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
                *budget = budget.checked_sub(1)?;
            }
        }
    }
    Some(frontiers)
}

impl Promotion {
    fn new(editor: &Editor<'_>) -> Promotion {
        let mut found =
            Promotion { variables: Vec::new(), index_of: SecondaryMap::new(), phis: SecondaryMap::new() };
        for &inst in editor.body.insts(editor.body.layout[0]) {
            let Some((_, size)) = fixed_size(editor, inst) else { continue };
            found.index_of[inst] = Some(found.variables.len());
            found.variables.push(Variable { size, ..Variable::default() });
        }
        for &block in &editor.body.layout {
            for &inst in editor.body.insts(block) {
                for (position, operand) in editor.body.operands(inst).iter().enumerate() {
                    if let Some(index) = operand.as_inst().and_then(|alloca| found.index_of[alloca]) {
                        found.variables[index].note_use(editor, block, inst, position);
                    }
                }
            }
        }
        found
    }

    fn promoted(&self, pointer: Value) -> Option<usize> {
        self.index_of[pointer.as_inst()?].filter(|&index| !self.variables[index].stays)
    }

    fn place_phis(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, dominators: &Dominators) {
        let mut budget = PHI_WORK_FACTOR * editor.size();
        let frontiers = frontiers(cfg, dominators, &mut budget);
        let mut last_variable: SecondaryMap<BlockId, Option<usize>> = SecondaryMap::new();
        editor.location = None;
        for (index, variable) in self.variables.iter_mut().enumerate() {
            let Some(ty) = variable.ty.filter(|_| !variable.stays && variable.needs_phis(dominators)) else {
                continue;
            };
            let (mut work, mut joins) = (variable.stores.clone(), Vec::new());
            while let Some((block, frontiers)) = work.pop().zip(frontiers.as_ref()).filter(|_| budget > 0) {
                for &join in &frontiers[block] {
                    budget = budget.saturating_sub(1);
                    if last_variable[join].replace(index) != Some(index) {
                        budget = budget.saturating_sub(cfg.predecessors(join).len());
                        work.push(join);
                        joins.push(join);
                    }
                }
            }
            variable.stays = budget == 0;
            for join in joins.into_iter().filter(|_| budget > 0) {
                self.phis[join].push((index, editor.create(Op::Phi, ty, Flags::NONE, &[]), Vec::new()));
            }
        }
    }

    fn rename(&mut self, editor: &mut Editor<'_>, cfg: &Cfg, dominators: &Dominators) {
        let undefined =
            |variable: &Variable| editor.module.ctx.undef(variable.ty.unwrap_or(TypeId::I8)).into();
        let mut current: Vec<Value> = self.variables.iter().map(undefined).collect();
        // What each assignment on the path from the entry overwrote, and in which block.
        let mut overwritten: Vec<(BlockId, usize, Value)> = Vec::new();
        let mut replacements = Replacements::default();
        for &block in dominators.preorder() {
            while let Some((_, index, old)) =
                overwritten.pop_if(|entry| !dominators.dominates(entry.0, block))
            {
                current[index] = old;
            }
            for &(index, phi, _) in &self.phis[block] {
                overwritten.push((block, index, std::mem::replace(&mut current[index], phi.into())));
            }
            editor.rewrite_block(block, |editor, inst| {
                let operands = editor.body.operands(inst);
                let variable = |position: usize| self.promoted(*operands.get(position)?);
                match (editor.body[inst].op, variable(0), variable(1)) {
                    (Op::Load(_), Some(index), _) => replacements.set(inst, current[index]),
                    (Op::Store(_), _, Some(index)) => {
                        overwritten.push((block, index, std::mem::replace(&mut current[index], operands[0])))
                    }
                    (_, _, marked) => return marked.is_none() && self.promoted(inst.into()).is_none(),
                }
                false
            });
            for &next in cfg.successors(block) {
                for (index, _, operands) in &mut self.phis[next] {
                    operands.extend([current[*index], block.into()]);
                }
            }
        }
        for (block, phis) in self.phis.iter().filter(|(_, phis)| !phis.is_empty()) {
            phis.iter().for_each(|(_, phi, operands)| editor.body.set_operands(*phi, operands));
            editor.body.insts_mut(block).splice(0..0, phis.iter().map(|entry| entry.1));
        }
        replacements.apply(&mut editor.body);
    }
}

impl Variable {
    fn note_use(&mut self, editor: &Editor<'_>, block: BlockId, inst: InstId, position: usize) {
        let is_store = matches!(editor.body[inst].op, Op::Store(_));
        let Some((_, ty)) = editor.simple_access(inst).filter(|_| position == usize::from(is_store)) else {
            self.stays |= position != 1 || !is_lifetime_marker(editor, inst);
            return;
        };
        if self.ty != Some(ty) {
            self.stays |= self.ty.replace(ty).is_some() || editor.store_size(ty) > self.size;
        }
        if self.stores.last() != Some(&block) {
            if is_store { &mut self.stores } else { &mut self.early_loads }.push(block);
        }
    }

    fn needs_phis(&self, dominators: &Dominators) -> bool {
        match self.stores[..] {
            [] => false,
            [only] => {
                self.early_loads.iter().any(|&block| block == only || !dominators.dominates(only, block))
            }
            _ => !self.early_loads.is_empty(),
        }
    }
}
