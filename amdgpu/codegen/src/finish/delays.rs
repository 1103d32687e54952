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

/// What an instruction writes: two registers if it is a pair.
type Results = [Option<Reg>; 2];

/// The results of the latest vector instructions, newest first.
#[derive(Default)]
struct Pending {
    ordinary: VecDeque<Results>,
    transcendental: VecDeque<Results>,
}

impl Pending {
    /// The code of the result that `inst` waits for. That and all older ones of its kind are then ready.
    fn take_dependency(&mut self, inst: &Inst) -> Option<u64> {
        let sources = reads(inst);
        let is_read = |results: &Results| results.iter().flatten().any(|&result| sources.overlaps(result));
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
        results.push_front([inst.defs[0].reg(), inst.dual.as_ref().and_then(|dual| dual.def.reg())]);
        results.truncate(reach);
    }
}

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget) {
    if subtarget.is_before(Generation::Gfx11) {
        return;
    }
    let (mut pending, mut hints) = (Pending::default(), Hints::default());
    for (position, item) in items.iter().enumerate() {
        match item {
            Item::Inst(inst) if matches!(inst.op.class(), Class::Valu | Class::Trans) => {
                if let Some(code) = pending.take_dependency(inst) {
                    hints.add(position, code);
                }
                pending.record(inst);
            }
            Item::Inst(inst) if inst.op.class() == Class::Salu => {}
            _ => {
                pending.ordinary.clear();
                pending.transcendental.clear();
                hints.has_room = false;
            }
        }
    }
    let hint =
        |(position, bits): (usize, u64)| (position, Item::new(op::S_DELAY_ALU, &[], &[Operand::Const(bits)]));
    super::insert(items, hints.list.into_iter().map(hint).collect());
}

#[derive(Default)]
struct Hints {
    /// The immediate of each instruction, and the item that it stands in front of.
    list: Vec<(usize, u64)>,
    /// Whether the last can take a second hint.
    has_room: bool,
}

impl Hints {
    fn add(&mut self, position: usize, code: u64) {
        match self.list.last_mut() {
            Some((first, bits)) if self.has_room && position - *first <= LONGEST_SKIP => {
                *bits |= ((position - *first) as u64) << SKIP_SHIFT | code << SECOND_SHIFT;
                self.has_room = false;
            }
            _ => {
                self.list.push((position, code));
                self.has_room = true;
            }
        }
    }
}
