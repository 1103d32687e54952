//! Removes the instructions that selection made needless by folding them into their users.

use bcforge_isa::Effects;

use super::{Function, Operand};

pub(crate) fn run(function: &mut Function) {
    let mut uses = vec![0u32; function.var_count()];
    for inst in function.insts() {
        inst.used_runs().for_each(|run| run.vars().for_each(|var| uses[var as usize] += 1));
    }
    for block in function.blocks.iter_mut().rev() {
        let mut scc_is_live = false;
        let mut keep = vec![true; block.insts.len()];
        for (inst, keep) in block.insts.iter().zip(&mut keep).rev() {
            let effects = inst.effects();
            let writes_scc = effects.contains(Effects::WRITES_SCC);
            *keep = inst.has_effects
                || (writes_scc && scc_is_live)
                || inst.defs.iter().any(|def| matches!(def, Operand::Reg(_)))
                || inst.defined().any(|var| uses[var as usize] > 0);
            if *keep {
                scc_is_live = (scc_is_live && !writes_scc) || effects.contains(Effects::READS_SCC);
            } else {
                inst.used().for_each(|var| uses[var as usize] -= 1);
            }
        }
        let mut keep = keep.into_iter();
        block.insts.retain(|_| keep.next() == Some(true));
    }
}
