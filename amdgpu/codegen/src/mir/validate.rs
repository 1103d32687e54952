//! Checks the invariants that [`super`] states.

use bcforge_isa::Effects;

use super::{File, Function, Inst, Kind};

pub(crate) fn run(function: &Function) -> Result<(), String> {
    let mut defined = vec![false; function.var_count()];
    for (index, block) in function.blocks.iter().enumerate() {
        let mut scc_is_set = false;
        for inst in &block.insts {
            let fault = |what: &str| Err(format!("{what} in block {index}: {inst:?}"));
            if inst.used().any(|var| !defined[var as usize]) {
                return fault("a use comes before any definition");
            }
            if inst.effects().contains(Effects::READS_SCC) && !scc_is_set {
                return fault("SCC is read but not set");
            }
            if let Some(what) = operand_fault(function, inst) {
                return fault(what);
            }
            let is_vector = function.is_vector(inst);
            if is_vector && index > 0 && block.logical_preds.is_empty() {
                return fault("a VGPR is touched outside the logical graph");
            }
            scc_is_set = !is_vector && (scc_is_set || inst.effects().contains(Effects::WRITES_SCC));
            inst.defined().for_each(|var| defined[var as usize] = true);
        }
    }
    Ok(())
}

fn operand_fault(function: &Function, inst: &Inst) -> Option<&'static str> {
    for run in inst.defs.iter().chain(&inst.srcs).filter_map(|operand| operand.run()) {
        if run.vars().end > function.group(run.first).run.vars().end {
            return Some("an operand spans two groups");
        }
        if inst.kind != Kind::Copy && function.slot(run.first).is_some() {
            return Some("a spill slot is an operand");
        }
    }
    let (to, from) = inst.as_copy()?;
    let narrows = function.file(to.first) == File::Scalar && function.file(from.first) != File::Scalar;
    (narrows || to.count != from.count).then_some("a copy has mismatched operands")
}
