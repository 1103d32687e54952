//! Removes the instructions that nothing with an effect depends on, cycles of phis included.

use bcforge_ir::InstId;

use crate::edit::Editor;

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    let mut is_live = vec![false; editor.body.inst_count()];
    let mut work: Vec<InstId> = editor.body.all_insts().filter(|&inst| !editor.is_removable(inst)).collect();
    work.iter().for_each(|inst| is_live[inst.as_u32() as usize] = true);
    let mut live_count = 0;
    while let Some(inst) = work.pop() {
        live_count += 1;
        for operand in editor.body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            if !std::mem::replace(&mut is_live[operand.as_u32() as usize], true) {
                work.push(operand);
            }
        }
    }
    let has_dead = live_count < editor.size();
    if has_dead {
        editor.rewrite(|_, inst| is_live[inst.as_u32() as usize]);
    }
    has_dead
}
