//! Moves computations and loads that do not change in a loop to just before it.
//!
//! A hoisted value holds registers throughout the loop, and on a GPU registers limit how many waves run.
//! So each loop has a budget, and what usually costs nothing where it stands is left there.

use bcforge_ir::analysis::{Cfg, Dominators};
use bcforge_ir::{BlockId, CastOp, Flags, InstId, Op, TypeId, Value};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use crate::analysis::alias::Writes;
use crate::analysis::loops::Loops;
use crate::edit::{Editor, Operands};
use crate::limits::{HOISTED_WORDS, MAX_HOIST_DEPTH};

struct Hoister<'a> {
    dominators: &'a Dominators,
    loops: &'a Loops,
    writes: Vec<Writes>,
    /// No block can be put before a loop whose header is a landing pad.
    is_entered_by_unwinding: Vec<bool>,
    /// The block that each instruction started in.
    homes: SecondaryMap<InstId, Option<BlockId>>,
    /// The loop that an instruction was hoisted out of.
    left: SecondaryMap<InstId, Option<usize>>,
    uses: SecondaryMap<InstId, u32>,
    /// For each loop, what goes before it and how many registers that holds.
    hoisted: Vec<(Vec<InstId>, u64)>,
}

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    if editor.body.layout.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(&editor.body);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    if loops.all.is_empty() {
        return false;
    }
    let mut hoister = Hoister::new(editor, &dominators, &loops);
    for block in cfg.reverse_postorder() {
        let Some(innermost) = loops.of[block] else { continue };
        let mut always_runs = loops.all[innermost].header == block;
        editor.rewrite_block(block, |editor, inst| {
            let is_hoisted = hoister.hoist(editor, inst, innermost, always_runs);
            always_runs = always_runs && editor.always_continues(inst);
            !is_hoisted
        });
    }
    let (mut preheaders, mut changed) = (SecondaryMap::new(), false);
    let mut entries = HashMap::new();
    for (found, (insts, _)) in
        loops.all.iter().zip(hoister.hoisted).filter(|(_, (insts, _))| !insts.is_empty())
    {
        let preheader = add_preheader(editor, &dominators, found.header, insts);
        preheaders[found.header] = vec![preheader];
        entries.insert(found.header, preheader);
        changed = true;
    }
    for from in editor.body.layout.clone() {
        let terminator = editor.terminator(from);
        for operand in editor.body.operands_mut(terminator) {
            let entered = operand.as_block().filter(|&to| !dominators.dominates(to, from));
            *operand =
                entered.and_then(|to| entries.get(&to)).map_or(*operand, |&preheader| preheader.into());
        }
    }
    editor.insert_blocks(&preheaders);
    changed
}

impl<'a> Hoister<'a> {
    fn new(editor: &Editor<'_>, dominators: &'a Dominators, loops: &'a Loops) -> Hoister<'a> {
        let (mut homes, mut uses) = (SecondaryMap::new(), SecondaryMap::new());
        homes.resize(editor.body.inst_count());
        uses.resize(editor.body.inst_count());
        for &block in &editor.body.layout {
            for &inst in editor.body.insts(block) {
                homes[inst] = Some(block);
                editor
                    .body
                    .operands(inst)
                    .iter()
                    .filter_map(|it| it.as_inst())
                    .for_each(|used| uses[used] += 1);
            }
        }
        let mut writes = vec![Writes::default(); loops.all.len()];
        for (index, found) in loops.all.iter().enumerate() {
            found
                .blocks
                .iter()
                .for_each(|&block| writes[index].add(&editor.writes_of(editor.body.insts(block))));
            if let Some(parent) = found.parent {
                let inner = writes[index].clone();
                writes[parent].add(&inner);
            }
        }
        let hoisted = vec![(Vec::new(), 0); loops.all.len()];
        let has_pad =
            |header| editor.body.insts(header).iter().any(|&it| editor.body[it].op.is_exception_pad());
        let is_entered_by_unwinding = loops.all.iter().map(|found| has_pad(found.header)).collect();
        Hoister {
            dominators,
            loops,
            writes,
            is_entered_by_unwinding,
            homes,
            left: SecondaryMap::new(),
            uses,
            hoisted,
        }
    }

    /// Whether a value that is used in a loop is computed before it.
    fn is_outside(&self, value: Value, index: usize) -> bool {
        let Some(inst) = value.as_inst() else { return true };
        // Its definition dominates the use, so it is in the loop exactly if the header dominates it.
        let home = self.left[inst].map(|left| self.loops.all[left].header).or(self.homes[inst]);
        self.left[inst] == Some(index)
            || home.is_some_and(|home| !self.dominators.dominates(self.loops.all[index].header, home))
    }

    /// Hoists an instruction as far as it goes, and says whether it did. With `always_runs`, it runs
    /// whenever the innermost loop is entered.
    fn hoist(&mut self, editor: &mut Editor<'_>, inst: InstId, innermost: usize, always_runs: bool) -> bool {
        let can_leave = |index: usize| {
            !self.is_entered_by_unwinding[index]
                && editor.body.operands(inst).iter().all(|&operand| self.is_outside(operand, index))
        };
        let around = std::iter::successors(Some(innermost), |&index| self.loops.all[index].parent);
        let Some(outermost) = around.take(MAX_HOIST_DEPTH).take_while(|&index| can_leave(index)).last()
        else {
            return false;
        };
        let target = match (editor.body[inst].op, editor.simple_access(inst)) {
            (Op::Load(_), Some((pointer, ty))) if always_runs => {
                let place = editor.place(pointer, ty);
                if !editor.is_invariant_load(inst, &place) && self.writes[innermost].may_change(&place) {
                    return false;
                }
                innermost
            }
            _ if editor.is_speculatable(inst) && !is_free(editor, inst) => outermost,
            _ => return false,
        };
        let words = |inst: InstId| editor.store_size(editor.body[inst].ty).div_ceil(4);
        let operands = editor.body.operands(inst).iter().filter_map(|operand| operand.as_inst());
        let freed: u64 =
            operands.filter(|&it| self.left[it] == Some(target) && self.uses[it] == 1).map(words).sum();
        let (insts, held) = &mut self.hoisted[target];
        let wanted = held.saturating_add(words(inst)).saturating_sub(freed);
        if wanted > HOISTED_WORDS {
            return false;
        }
        *held = wanted;
        insts.push(inst);
        self.left[inst] = Some(target);
        editor.drop_guarantees(inst);
        true
    }
}

/// Whether an instruction usually becomes part of its user, or no code at all.
fn is_free(editor: &Editor<'_>, inst: InstId) -> bool {
    match editor.body[inst].op {
        Op::Gep(_) => editor.constant_step(inst.into()).is_some(),
        Op::FNeg | Op::Freeze | Op::Cast(CastOp::Bitcast) => true,
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::ExtractValue | Op::InsertValue => {
            true
        }
        _ => editor.intrinsic(inst) == "llvm.fabs",
    }
}

/// A block with `insts` that jumps to the header, and takes over the entries of its phis from outside.
/// The caller redirects the edges.
fn add_preheader(
    editor: &mut Editor<'_>,
    dominators: &Dominators,
    header: BlockId,
    insts: Vec<InstId>,
) -> BlockId {
    let preheader = editor.body.new_block();
    editor.location = None;
    for phi in editor.phis(header) {
        let (mut inside, mut outside) = (Operands::new(), Operands::new());
        for (value, from) in editor.body.incoming(phi) {
            let side = if dominators.dominates(header, from) { &mut inside } else { &mut outside };
            side.extend([value, from.into()]);
        }
        let first = match outside[..] {
            [only, _] => only,
            _ => editor.emit(Op::Phi, editor.body[phi].ty, &outside),
        };
        inside.extend([first, preheader.into()]);
        editor.body.set_operands(phi, &inside);
    }
    insts.into_iter().for_each(|inst| editor.keep(inst));
    let jump = editor.create(Op::Br, TypeId::VOID, Flags::NONE, &[header.into()]);
    editor.keep(jump);
    editor.finish_block(preheader);
    preheader
}
