//! The errata of gfx1010 to gfx1013. None of them passes with time.

use bcforge_isa::{Class, Effects, Inst, Operand, Reg, op};

use super::{Rules, leaves_function, scalar_set, wait_for};
use crate::finish::{reads, writes};
use crate::subtarget::Subtarget;

/// Whether each of the two, LDS and vector memory, has been accessed.
type Accessed = [bool; 2];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State {
    /// The scalar registers that vector memory or LDS instructions may still be reading.
    read_by_vector_memory: u128,
    /// Those that scalar loads may still be reading.
    read_by_scalar_memory: u128,
    /// An access to one memory may overtake one to the other, if a branch lies between them.
    since_branch: Accessed,
    before_branch: Accessed,
    /// No vector operation has run since one wrote `exec`.
    exec_is_fresh: bool,
}

impl State {
    pub fn new(is_entry: bool) -> State {
        State { before_branch: [!is_entry; 2], ..State::default() }
    }
}

/// The position in [`Accessed`] of the memory that an instruction accesses.
fn memory(inst: &Inst) -> Option<usize> {
    match inst.op.class() {
        Class::Lds => Some(0),
        class if class.is_vmem() && class != Class::Flat => Some(1),
        _ => None,
    }
}

impl Rules for State {
    fn join(&mut self, other: &State) {
        self.read_by_vector_memory |= other.read_by_vector_memory;
        self.read_by_scalar_memory |= other.read_by_scalar_memory;
        self.exec_is_fresh |= other.exec_is_fresh;
        for side in 0..2 {
            self.since_branch[side] |= other.since_branch[side];
            self.before_branch[side] |= other.before_branch[side];
        }
    }

    fn guard(&mut self, inst: &Inst, _: &Subtarget, before: &mut Vec<Inst>) {
        let (class, null, zero) = (inst.op.class(), Reg::NULL.into(), Operand::Const(0));
        let written = if leaves_function(inst) { u128::MAX } else { scalar_set(writes(inst)) };
        if !class.is_valu() && written & self.read_by_vector_memory != 0 {
            before.push(wait_for(&["vm_vsrc"]));
            self.read_by_vector_memory = 0;
        }
        if (class.is_valu() || leaves_function(inst)) && written & self.read_by_scalar_memory != 0 {
            before.push(Inst::new(op::S_MOV_B32, &[null], &[zero]));
            self.read_by_scalar_memory = 0;
        }
        if memory(inst).is_some_and(|side| self.before_branch[1 - side]) {
            before.push(Inst::new(op::S_WAITCNT_VSCNT, &[], &[null, zero]));
            (self.since_branch, self.before_branch) = Default::default();
        }
        if class.is_valu() && inst.op.effects().contains(Effects::WRITES_EXEC) {
            before.push(wait_for(&["sa_sdst"]));
        }
        if self.exec_is_fresh && inst.op.name().starts_with("v_permlane") {
            before.push(Inst::new(op::V_MOV_B32, &inst.srcs[..1], &inst.srcs[..1]));
        }
    }

    fn record(&mut self, inst: &Inst, _: &Subtarget) {
        let class = inst.op.class();
        if let Some(side) = memory(inst) {
            self.since_branch[side] = true;
        }
        match class {
            _ if inst.op == op::S_SWAPPC_B64 => *self = State::new(false),
            Class::Branch => (0..2).for_each(|side| self.before_branch[side] |= self.since_branch[side]),
            Class::Smem => self.read_by_scalar_memory |= scalar_set(reads(inst)),
            Class::Salu if !inst.defs[0].is_none() => self.read_by_scalar_memory = 0,
            _ if class.is_vmem() || class == Class::Lds => {
                self.read_by_vector_memory |= scalar_set(reads(inst).chain([Reg::EXEC, Reg::M0]));
            }
            _ if class.is_valu() && inst.op != op::V_NOP => {
                self.read_by_vector_memory = 0;
                self.exec_is_fresh = inst.op.effects().contains(Effects::WRITES_EXEC);
            }
            _ => {}
        }
    }
}
