//! Takes allocas out of memory.
//!
//! [`split`] cuts an alloca with constant offsets into one alloca for each scalar, [`vector`] makes a
//! vector of a small array with variable indices, and [`promote`] turns what they leave into SSA values.

mod accesses;
mod cells;
pub(crate) mod promote;
mod split;
mod vector;

use bcforge_ir::Op;

pub(crate) use self::accesses::fixed_size;

use crate::edit::Editor;
use crate::limits::MAX_ROUNDS;

fn has_allocas(editor: &Editor<'_>) -> bool {
    let body = &editor.body;
    body.insts(body.layout[0]).iter().any(|&inst| matches!(body[inst].op, Op::Alloca { .. }))
}

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    let mut changed = promote::run(editor);
    // Promoting a variable that held the address of another frees that one too.
    for _ in 0..MAX_ROUNDS {
        if !has_allocas(editor) || !split::run(editor) {
            break;
        }
        promote::run(editor);
        changed = true;
    }
    changed
}

pub(crate) fn run_on_arrays(editor: &mut Editor<'_>) -> bool {
    let changed = has_allocas(editor) && vector::run(editor);
    if changed {
        promote::run(editor);
    }
    changed
}
