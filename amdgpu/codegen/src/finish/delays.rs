//! From gfx11 on, tells the hardware which earlier vector result an instruction waits for.
//!
//! Without `s_delay_alu` the wave would stall inside the vector unit, and keep other waves out of it.
//! These are only hints, so nothing is tracked across labels or memory instructions.

use std::collections::VecDeque;

use bcforge_isa::{Class, Generation, Inst, Operand, Reg, op};

use super::{Item, reads};
use crate::subtarget::Subtarget;

/// How many ordinary and transcendental results back a hint can point. The codes of the latter come second.
const VALU_REACH: usize = 4;
const TRANS_REACH: usize = 3;
/// One instruction holds a second hint, for an instruction at most this far after the first.
const LONGEST_SKIP: usize = 5;
const SKIP_SHIFT: u32 = 4;
const SECOND_SHIFT: u32 = 7;

/// The results of the latest vector instructions, newest first.
#[derive(Default)]
struct Pending {
    ordinary: VecDeque<Option<Reg>>,
    transcendental: VecDeque<Option<Reg>>,
}

impl Pending {
    /// The code of the result that `inst` waits for. That and all older ones of its kind are then ready.
    fn take_dependency(&mut self, inst: &Inst) -> Option<u64> {
        let is_read =
            |result: &Option<Reg>| result.is_some_and(|result| reads(inst).any(|reg| reg.overlaps(result)));
        let kinds = [(&mut self.transcendental, VALU_REACH), (&mut self.ordinary, 0)];
        kinds.into_iter().find_map(|(results, first_code)| {
            let distance = results.iter().position(is_read)?;
            results.truncate(distance);
            Some((first_code + distance + 1) as u64)
        })
    }

    fn record(&mut self, inst: &Inst) {
        let is_transcendental = inst.op.class() == Class::Trans;
        let (results, reach) = if is_transcendental {
            (&mut self.transcendental, TRANS_REACH)
        } else {
            (&mut self.ordinary, VALU_REACH)
        };
        results.push_front(inst.defs[0].reg());
        results.truncate(reach);
    }
}

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget) {
    if subtarget.is_before(Generation::Gfx11) {
        return;
    }
    let (mut pending, mut open) = (Pending::default(), None);
    for item in std::mem::take(items) {
        match &item {
            Item::Inst(inst) if matches!(inst.op.class(), Class::Valu | Class::Trans) => {
                if let Some(code) = pending.take_dependency(inst) {
                    open = add_hint(items, open, code);
                }
                pending.record(inst);
            }
            Item::Inst(inst) if inst.op.class() == Class::Salu => {}
            _ => (pending, open) = Default::default(),
        }
        items.push(item);
    }
}

/// Adds a hint for the next item, within the instruction at `open` if it reaches. Returns the position of an
/// instruction that has room for another.
fn add_hint(items: &mut Vec<Item>, open: Option<usize>, code: u64) -> Option<usize> {
    if let Some(at) = open
        && let skip @ ..=LONGEST_SKIP = items.len() - at - 1
        && let Item::Inst(Inst { srcs: [Operand::Const(bits), ..], .. }) = &mut items[at]
    {
        *bits |= (skip as u64) << SKIP_SHIFT | code << SECOND_SHIFT;
        return None;
    }
    items.push(Item::new(op::S_DELAY_ALU, &[], &[Operand::Const(code)]));
    Some(items.len() - 1)
}
