//! Keeps apart the instructions that hardware does not interlock. Every such rule stands in this folder.
//!
//! Each family of chips has a state that says what recent instructions have left behind. An instruction
//! that meets such a trace gets a remedy in front of it. The one erratum that depends on the layout of
//! the code is [`misjumps`].

mod gcn;
mod gfx10;
mod gfx11;
mod gfx12;

use bcforge_isa::imm::DEPCTR_FIELDS;
use bcforge_isa::{Generation, Inst, Operand, Reg, op};

use super::{Flow, Item, insert_by_flow};
use crate::subtarget::Subtarget;

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget, is_entry: bool) {
    let generation = subtarget.generation();
    if subtarget.misreads_shift_amount(op::V_LSHLREV_B64) {
        gcn::move_shift_amounts(items, subtarget);
    }
    if generation < Generation::Gfx10 || (subtarget.is_rdna1() && subtarget.may_replay()) {
        apply(items, subtarget, gcn::State::default());
    }
    if subtarget.is_rdna1() {
        apply(items, subtarget, gfx10::State::new(is_entry));
    }
    if generation >= Generation::Gfx11 {
        apply(items, subtarget, gfx11::State::default());
        gfx11::lower_priority_after_exports(items, subtarget, is_entry);
    }
    if generation >= Generation::Gfx12 {
        apply(items, subtarget, gfx12::State::new(is_entry));
    }
}

/// Whether a branch by this many dwords goes astray. A no-op after the branch lengthens it.
pub(super) fn misjumps(distance: i64, subtarget: &Subtarget) -> bool {
    distance == 0x3f && subtarget.is_rdna1()
}

/// What must follow a scalar write, in code that is made after these rules have been applied.
pub(super) fn after_scalar_write(subtarget: &Subtarget) -> Option<Inst> {
    subtarget.is_gfx12().then(|| wait_for(&["sa_sdst"]))
}

/// The rules of one family of chips.
trait Rules: Clone + PartialEq {
    /// Adds what may be true on another path.
    fn join(&mut self, other: &Self);
    /// Appends the remedies that `inst` needs, and notes their effect.
    fn guard(&mut self, inst: &Inst, subtarget: &Subtarget, before: &mut Vec<Inst>);
    /// Notes what `inst` leaves behind.
    fn record(&mut self, inst: &Inst, subtarget: &Subtarget);
}

#[derive(Clone, PartialEq)]
struct Guarded<R>(R);

fn apply(items: &mut Vec<Item>, subtarget: &Subtarget, start: impl Rules) {
    insert_by_flow(items, subtarget, Guarded(start));
}

impl<R: Rules> Flow for Guarded<R> {
    type Context = Subtarget;

    fn join(&mut self, other: &Self) {
        self.0.join(&other.0);
    }

    fn step(&mut self, subtarget: &Subtarget, item: &Item, before: &mut Vec<Inst>) {
        let branch;
        let insts = match item {
            Item::Branch(op, _) => {
                branch = [Inst::new(*op, &[], &[])];
                &branch
            }
            _ => item.insts(),
        };
        // Remedies cannot go inside inline assembly, so it is guarded as a whole.
        insts.iter().for_each(|inst| self.0.guard(inst, subtarget, before));
        insts.iter().for_each(|inst| self.0.record(inst, subtarget));
    }
}

/// Whether the instructions that follow are in another function.
fn leaves_function(inst: &Inst) -> bool {
    matches!(inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64)
}

/// `s_waitcnt_depctr` with just these fields at zero.
fn wait_for(fields: &[&str]) -> Inst {
    let named = DEPCTR_FIELDS.iter().filter(|(name, ..)| fields.iter().any(|field| name.ends_with(field)));
    let bits = named.fold(0xffff, |bits, (_, shift, width)| bits & !(((1 << width) - 1) << shift));
    Inst::new(op::S_WAITCNT_DEPCTR, &[], &[Operand::Const(bits)])
}

/// The scalar registers among `regs`, up to `exec`, as one bit each.
fn scalar_set(regs: impl Iterator<Item = Reg>) -> u128 {
    let bits = |reg: Reg| ((1u128 << reg.count()) - 1).checked_shl(reg.index().into()).unwrap_or(0);
    regs.filter(|reg| reg.is_scalar()).fold(0, |set, reg| set | bits(reg))
}

/// Registers that were touched in some way `T`, sorted, each with how much longer that matters.
#[derive(Clone, Debug, PartialEq)]
struct Traces<T>(Vec<((T, Reg), u8)>);

impl<T> Default for Traces<T> {
    fn default() -> Self {
        Traces(Vec::new())
    }
}

impl<T: Copy + Ord> Traces<T> {
    fn leave(&mut self, trace: T, regs: impl IntoIterator<Item = Reg>, lifetime: u8) {
        for reg in regs {
            match self.0.binary_search_by_key(&(trace, reg), |entry| entry.0) {
                Ok(at) => self.0[at].1 = self.0[at].1.max(lifetime),
                Err(at) => self.0.insert(at, ((trace, reg), lifetime)),
            }
        }
    }

    fn join(&mut self, other: &Self) {
        other.0.iter().for_each(|&((trace, reg), left)| self.leave(trace, [reg], left));
    }

    fn regs(&self, trace: T) -> impl Iterator<Item = Reg> + '_ {
        self.0.iter().filter(move |entry| entry.0.0 == trace).map(|entry| entry.0.1)
    }

    /// How much longer `trace` lasts on any of `regs`.
    fn left(&self, trace: T, regs: impl IntoIterator<Item = Reg>) -> u8 {
        let Some(first) = self.0.iter().position(|entry| entry.0.0 == trace) else { return 0 };
        let entries = || self.0[first..].iter().take_while(|entry| entry.0.0 == trace);
        let on = |reg: Reg| entries().filter(move |entry| entry.0.1.overlaps(reg));
        regs.into_iter().flat_map(on).map(|entry| entry.1).max().unwrap_or(0)
    }

    fn grow_older(&mut self, by: u8, ages: impl Fn(T) -> bool) {
        self.0.retain_mut(|((trace, _), left)| {
            *left = left.saturating_sub(if ages(*trace) { by } else { 0 });
            *left > 0
        });
    }

    fn forget(&mut self, traces: &[T]) {
        self.0.retain(|entry| !traces.contains(&entry.0.0));
    }
}
