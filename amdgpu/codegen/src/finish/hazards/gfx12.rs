//! gfx12 does not forward a write to a pair of SGPRs that a vector operation has ever read, so the next
//! reader must wait for it.

use bcforge_isa::{Class, Inst, Reg, op};

use super::{Rules, leaves_function, scalar_set, wait_for};
use crate::finish::{reads, writes};
use crate::subtarget::Subtarget;

/// The SGPRs and `vcc`.
const AFFECTED: u128 = (1 << (Reg::VCC.index() + 2)) - 1;
const VCC: u128 = 0b11 << Reg::VCC.index();
const EVEN: u128 = u128::MAX / 3;

/// Sets of scalar registers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State {
    exposed: u128,
    written_by_scalar: u128,
    written_by_vector: u128,
}

impl State {
    /// Another function may have read any register.
    pub fn new(is_entry: bool) -> State {
        State { exposed: if is_entry { 0 } else { AFFECTED }, ..State::default() }
    }
}

impl Rules for State {
    fn join(&mut self, other: &State) {
        self.exposed |= other.exposed;
        self.written_by_scalar |= other.written_by_scalar;
        self.written_by_vector |= other.written_by_vector;
    }

    fn guard(&mut self, inst: &Inst, _: &Subtarget, before: &mut Vec<Inst>) {
        let (class, leaves) = (inst.op.class(), leaves_function(inst));
        if self.written_by_scalar | self.written_by_vector == 0
            || !(class.is_valu() || class == Class::Salu || leaves)
        {
            return;
        }
        let read = if leaves { AFFECTED } else { scalar_set(reads(inst)) };
        let mut fields: smallvec::SmallVec<[&str; 3]> = smallvec::SmallVec::new();
        if read & self.written_by_scalar != 0 {
            fields.push("sa_sdst");
            self.written_by_scalar = 0;
        }
        // The scalar unit waits for vector results by itself.
        for (field, set) in [("va_vcc", VCC), ("va_sdst", !VCC)] {
            if class != Class::Salu && read & self.written_by_vector & set != 0 {
                fields.push(field);
                self.written_by_vector &= !set;
            }
        }
        before.extend((!fields.is_empty()).then(|| wait_for(&fields)));
    }

    fn record(&mut self, inst: &Inst, _: &Subtarget) {
        let class = inst.op.class();
        if inst.op == op::S_SWAPPC_B64 {
            *self = State::new(false);
        } else if class.is_valu() {
            let read = scalar_set(reads(inst)) & AFFECTED;
            let pairs = (read | read >> 1) & EVEN;
            self.exposed |= pairs | pairs << 1;
            self.written_by_vector |= scalar_set(writes(inst)) & self.exposed;
        } else if class == Class::Salu || inst.op == op::S_GETPC_B64 {
            self.written_by_scalar |= scalar_set(writes(inst)) & self.exposed;
        }
    }
}
