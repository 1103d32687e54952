//! Registers chosen at run time through `m0`. Such an instruction is rewritten to a plain one, which
//! then passes the usual checks.

use bcforge_isa::{Inst, Op, Operand, Reg, RegFile, op};

use super::Machine;
use crate::error::{FaultKind, Outcome};
use crate::program::Step;
use crate::wave::Scalar;

/// In index mode, `m0` holds the index in its low byte, and here a bit for each source and for the result.
const ENABLE_SHIFT: u32 = 12;
const RESULT: u64 = 1 << 3;

/// The plain move, and the enable bits of the operands that are indexed.
fn relative_move(op: Op) -> Option<(Op, u64)> {
    Some(match op {
        op::S_MOVRELS_B32 => (op::S_MOV_B32, 1),
        op::S_MOVRELS_B64 => (op::S_MOV_B64, 1),
        op::S_MOVRELD_B32 => (op::S_MOV_B32, RESULT),
        op::S_MOVRELD_B64 => (op::S_MOV_B64, RESULT),
        op::V_MOVRELS_B32 => (op::V_MOV_B32, 1),
        op::V_MOVRELD_B32 => (op::V_MOV_B32, RESULT),
        op::V_MOVRELSD_B32 => (op::V_MOV_B32, RESULT | 1),
        _ => return None,
    })
}

pub fn is_relative(op: Op) -> bool {
    relative_move(op).is_some()
}

impl Machine<'_, '_> {
    pub(super) fn set_indexing(&mut self, inst: &Inst) -> Outcome {
        let [first, second] = [0, 1].map(|index| self.wave.uniform(inst.srcs[index]));
        let old = self.wave.scalar(Reg::M0);
        let (index, enabled) = match inst.op {
            op::S_SET_GPR_IDX_ON => (first, second.bits),
            op::S_SET_GPR_IDX_IDX => (first, old.bits >> ENABLE_SHIFT),
            op::S_SET_GPR_IDX_MODE => (old, first.bits),
            _ => {
                self.wave.is_indexing = false;
                return Ok(());
            }
        };
        self.wave.is_indexing |= inst.op == op::S_SET_GPR_IDX_ON;
        let index = index.masked(0xff);
        self.write_scalar(
            Reg::M0.into(),
            Scalar { bits: index.bits | (enabled & 0xf) << ENABLE_SHIFT, ..index },
        )
    }

    /// The step with its index applied, if it has one.
    #[inline]
    pub(super) fn indexed(&self, step: &Step) -> Outcome<Option<Box<Step>>> {
        let has_index =
            matches!(step.action, super::Action::Relative) || (self.wave.is_indexing && step.class.is_valu());
        if has_index { self.rewrite(step).map(|step| Some(Box::new(step))) } else { Ok(None) }
    }

    fn rewrite(&self, step: &Step) -> Outcome<Step> {
        let m0 = self.defined(self.wave.scalar(Reg::M0), "the register index in m0")?;
        let (op, enabled, index) = match relative_move(step.inst.op) {
            Some((op, enabled)) => (op, enabled, i64::from(m0 as i32)),
            None => (step.inst.op, m0 >> ENABLE_SHIFT, (m0 & 0xff) as i64),
        };
        let mut inst = Inst { op, ..step.inst.clone() };
        let file = if step.class.is_valu() { RegFile::Vector } else { RegFile::Scalar };
        let operands = inst.srcs[..3].iter_mut().chain(&mut inst.defs[..1]);
        for (_, operand) in operands.enumerate().filter(|(bit, _)| enabled >> bit & 1 != 0) {
            let Some(reg) = operand.reg().filter(|reg| reg.file() == file) else { continue };
            let moved =
                u16::try_from(i64::from(reg.index()) + index).ok().map(|first| Reg::new(first, reg.count()));
            let moved = moved.filter(|moved| moved.file() == file && (moved.is_sgpr() || !moved.is_scalar()));
            let outside =
                || FaultKind::UndeclaredRegister.because(format!("{reg} plus index {index} is no register"));
            *operand = Operand::Reg(moved.ok_or_else(outside)?);
        }
        self.environment.program.prepare(inst, step.address, step.size)
    }
}
