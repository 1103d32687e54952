//! Moves bundles to spill slots, and passes their values through short-lived registers.

use smallvec::SmallVec;

use super::assign::Occupancy;
use super::coalesce::Bundle;
use crate::mir::{Constraint, File, Function, Inst, Operand, Run};

/// Spills `victims` to slots from `first_slot` on, and returns the new number of slots.
pub(super) fn run<'a>(
    function: &mut Function,
    file: File,
    victims: impl Iterator<Item = &'a Bundle>,
    first_slot: u32,
) -> u32 {
    let (mut occupancy, mut slots) = (Occupancy::default(), 0);
    for bundle in victims {
        let base = (0..slots).find(|&base| occupancy.fits(bundle, base)).unwrap_or(slots);
        occupancy.take(bundle, base);
        slots = slots.max(base + bundle.lanes.len());
        for &(group, offset) in &bundle.members {
            function.groups[group as usize].constraint =
                Constraint::Slot(first_slot + base as u32 + u32::from(offset));
        }
    }
    for index in 0..function.blocks.len() {
        let is_spilled = |&operand: &Operand| spilled(function, file, operand).is_some();
        if !function.blocks[index].insts.iter().any(|inst| inst.srcs.iter().chain(&inst.defs).any(is_spilled))
        {
            continue;
        }
        let old = std::mem::take(&mut function.blocks[index].insts);
        let mut new = Vec::with_capacity(old.len());
        old.into_iter().for_each(|inst| rewrite(function, file, inst, &mut new));
        function.blocks[index].insts = new;
    }
    first_slot + slots as u32
}

fn spilled(function: &Function, file: File, operand: Operand) -> Option<Run> {
    operand.run().filter(|run| function.file(run.first) == file && function.slot(run.first).is_some())
}

fn rewrite(function: &mut Function, file: File, mut inst: Inst, out: &mut Vec<Inst>) {
    let copy =
        inst.as_copy().filter(|(to, from)| [to, from].iter().all(|run| function.file(run.first) == file));
    if let Some((to, from)) = copy {
        let slots = (function.slot(to.first), function.slot(from.first));
        // With one end in a register the copy is itself the load or store.
        if matches!(slots, (Some(a), Some(b)) if a != b) {
            let temporary = function.new_run(file, to.count.into(), Constraint::Temporary);
            out.push(Inst::copy(temporary, from));
            inst.srcs[0] = temporary.into();
        }
        return out.push(inst);
    }
    // A source that is named twice is loaded once, or it would count twice against the constant bus.
    let mut loaded: SmallVec<[(Run, Run); 4]> = SmallVec::new();
    for src in &mut inst.srcs {
        let Some(run) = spilled(function, file, *src) else { continue };
        let known = loaded.iter().find(|(slot, _)| *slot == run).map(|&(_, temporary)| temporary);
        *src = Operand::Run(known.unwrap_or_else(|| {
            let temporary = function.new_run(file, run.count.into(), Constraint::Temporary);
            out.push(Inst::copy(temporary, run));
            loaded.push((run, temporary));
            temporary
        }));
    }
    let mut stores: SmallVec<[Inst; 1]> = SmallVec::new();
    for def in &mut inst.defs {
        if let Some(run) = spilled(function, file, *def) {
            let temporary = function.new_run(file, run.count.into(), Constraint::Temporary);
            stores.push(Inst::copy(run, temporary));
            *def = temporary.into();
        }
    }
    out.push(inst);
    out.extend(stores);
}
