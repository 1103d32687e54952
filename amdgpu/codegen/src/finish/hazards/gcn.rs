//! gfx6 to gfx9, where a number of *wait states* must pass between two instructions. Each instruction is
//! one, and `s_nop` supplies the rest. gfx101x shares the rule on replayed memory instructions.

use bcforge_isa::{Class, Effects, Encoding, Features, Generation, Inst, Op, Operand, Reg, op, slot};

use super::{Rules, Traces, leaves_function};
use crate::finish::{Item, insert, reads, writes};
use crate::subtarget::Subtarget;

/// No rule asks for more wait states after an ordinary write.
const WRITE_LIFETIME: u8 = 5;
const LONGEST_NOP: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trace {
    ValuWrite,
    SaluWrite,
    Setreg,
    /// A store of more than 64 bits may still be reading its data.
    WideStoreData,
    /// Touched by the current run of scalar, or of vector, memory instructions.
    ScalarClauseRead,
    ScalarClauseWrite,
    VectorClauseRead,
    VectorClauseWrite,
    /// A result that CDNA3 cannot forward: a transcendental one, or part of a register.
    Unforwarded,
    /// The result of this matrix operation or dot product, which only its like can accumulate at once.
    Accumulated(Op),
    /// A matrix operation is still reading its addend.
    Addend,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State(Traces<Trace>);

/// The traces for the reads and the writes of a memory instruction that may be replayed.
fn clause_traces(inst: &Inst) -> Option<(Trace, Trace)> {
    match inst.op.class() {
        Class::Smem => Some((Trace::ScalarClauseRead, Trace::ScalarClauseWrite)),
        class if class.is_vmem() => Some((Trace::VectorClauseRead, Trace::VectorClauseWrite)),
        _ => None,
    }
}

/// At least the passes that a matrix operation takes through its core.
fn passes(op: Op, subtarget: &Subtarget) -> u8 {
    let name = op.name();
    let passes =
        [("_4x4x", 2), ("_16x16x", 8)].into_iter().find(|row| name.contains(row.0)).map_or(16, |row| row.1);
    let is_gfx942 = subtarget.has_feature(Features::CDNA3) && !subtarget.has_feature(Features::CDNA4);
    match name {
        _ if name.ends_with("f64") => (2 * passes).max(6),
        _ if is_gfx942 && !name.ends_with("_f32") && !name.contains("b_") => passes / 2,
        _ => passes,
    }
}

/// Whether this is one of the stochastic or scaled conversions, which may fill only a part of their result.
fn converts_into_part(op: Op) -> bool {
    op.name()
        .strip_prefix("v_cvt_")
        .is_some_and(|rest| rest.starts_with("sr_") || rest.starts_with("scalef32"))
}

/// The register that an operation adds its products to.
fn addend(inst: &Inst) -> Option<Reg> {
    if inst.op.effects().contains(Effects::READS_DEF) { inst.defs[0].reg() } else { inst.srcs[2].reg() }
}

impl State {
    /// What is missing of `needed` wait states since one of `regs` was written.
    fn since(&self, trace: Trace, needed: u8, regs: impl IntoIterator<Item = Reg>) -> u8 {
        self.0.left(trace, regs).saturating_sub(WRITE_LIFETIME - needed)
    }

    fn common_rules(&self, inst: &Inst, subtarget: &Subtarget) -> u8 {
        let (class, effects) = (inst.op.class(), inst.op.effects());
        let scalars = || reads(inst).filter(|reg| reg.is_scalar());
        let valu = |needed: u8, reg: Option<Reg>| self.since(Trace::ValuWrite, needed, reg);
        let mut missing = 0;
        let mut need = |count: u8| missing = missing.max(count);
        if class.is_vmem() {
            need(self.since(Trace::ValuWrite, 5, scalars()));
        }
        if class == Class::Smem && subtarget.is_before(Generation::Gfx7) {
            need(self.since(Trace::ValuWrite, 4, scalars()));
            need(self.since(
                Trace::SaluWrite,
                4,
                inst.srcs[slot::BASE].reg().filter(|base| base.count() == 4),
            ));
        }
        if class.is_valu() {
            need(self.0.left(Trace::WideStoreData, writes(inst)));
            need(valu(4, effects.contains(Effects::READS_VCC).then_some(Reg::VCC)));
        }
        if matches!(inst.op, op::V_READLANE_B32 | op::V_WRITELANE_B32) {
            need(valu(4, inst.srcs[1].reg()));
        }
        if inst.encoding == Encoding::Dpp
            || matches!(inst.op, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32)
        {
            need(
                self.since(Trace::ValuWrite, 2, reads(inst).chain(writes(inst)))
                    .max(valu(5, Some(Reg::EXEC))),
            );
        }
        if effects.contains(Effects::READS_M0) || inst.mods.gds || inst.mods.lds {
            need(self.since(Trace::SaluWrite, 1, [Reg::M0]));
        }
        if matches!(inst.op, op::S_GETREG_B32 | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32) {
            need(self.0.left(Trace::Setreg, [Reg::NULL]));
        }
        if leaves_function(inst) {
            // The other function cannot know what was just written. The jump is one wait state.
            need(self.since(Trace::ValuWrite, 4, [Reg::new(0, Reg::EXEC.index() as u8)]));
        }
        missing
    }

    fn cdna_rules(&self, inst: &Inst, subtarget: &Subtarget) -> u8 {
        let class = inst.op.class();
        let valu = |needed: u8, wanted: &dyn Fn(&Reg) -> bool| {
            self.since(Trace::ValuWrite, needed, reads(inst).chain([Reg::EXEC]).filter(wanted))
        };
        let mut missing = self.0.left(Trace::Addend, writes(inst).filter(|_| class != Class::Matrix));
        let mut need = |count: u8| missing = missing.max(count);
        let moves_agpr = matches!(inst.op, op::V_ACCVGPR_READ_B32 | op::V_ACCVGPR_WRITE_B32);
        let is_gfx908 = !subtarget.has_feature(Features::CDNA2);
        if class == Class::Matrix || (is_gfx908 && moves_agpr) {
            need(
                valu(2 + u8::from(is_gfx908), &|reg| !reg.is_scalar()).max(valu(4, &|&reg| reg == Reg::EXEC)),
            );
        }
        if subtarget.has_feature(Features::CDNA3) && class.is_valu() {
            need(valu(2, &|&reg| reg.is_scalar() && reg != Reg::EXEC));
            need(self.0.left(Trace::Unforwarded, reads(inst).chain(writes(inst))));
            if matches!(inst.op, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32 | op::V_WRITELANE_B32) {
                need(valu(1, &|reg| !reg.is_scalar()).max(valu(4, &|&reg| reg == Reg::EXEC)));
            }
        }
        for &((trace, result), left) in &self.0.0 {
            if let Trace::Accumulated(op) = trace {
                need(if waits_for_accumulation(inst, op, result) { left } else { 0 });
            }
        }
        missing
    }

    /// A run of memory instructions is replayed whole, so none of them may write what one reads.
    fn breaks_replay(&self, inst: &Inst) -> bool {
        let Some((read, write)) = clause_traces(inst) else { return false };
        let all_reads = || self.0.regs(read).chain(reads(inst));
        self.0.regs(write).next().is_some()
            && (inst.op.effects().contains(Effects::STORES)
                || self.0.regs(write).chain(writes(inst)).any(|def| all_reads().any(|src| src.overlaps(def))))
    }

    fn record_cdna(&mut self, inst: &Inst, subtarget: &Subtarget) {
        const HIGH_RESULT: u8 = 8;
        let (class, result) = (inst.op.class(), inst.defs[0].reg());
        if class == Class::Matrix {
            let passes = passes(inst.op, subtarget);
            let latency = passes + 3 + u8::from(subtarget.has_feature(Features::CDNA4));
            self.0.leave(Trace::Accumulated(inst.op), result, latency);
            self.0.leave(Trace::Addend, addend(inst), passes);
        } else if inst.op.name().starts_with("v_dot") {
            self.0.leave(Trace::Accumulated(inst.op), result, 3);
        } else if inst.op == op::V_ACCVGPR_READ_B32 && !subtarget.has_feature(Features::CDNA2) {
            self.0.leave(Trace::Accumulated(inst.op), result, 2);
        }
        let is_partial = inst.encoding == Encoding::Sdwa
            || inst.mods.op_sel & HIGH_RESULT != 0
            || converts_into_part(inst.op);
        if class == Class::Trans || is_partial {
            self.0.leave(Trace::Unforwarded, result, 1);
        }
    }
}

/// Whether `inst` needs `op` to have finished with `result`. A chain into the same registers is forwarded,
/// unless its operations are too short for that.
fn waits_for_accumulation(inst: &Inst, op: Op, result: Reg) -> bool {
    let is_chain = inst.op == op
        && addend(inst) == Some(result)
        && !op.name().contains("_4x4x")
        && inst.srcs[..2].iter().all(|factor| factor.reg().is_none_or(|reg| !reg.overlaps(result)));
    leaves_function(inst) || (!is_chain && reads(inst).chain(writes(inst)).any(|reg| reg.overlaps(result)))
}

impl Rules for State {
    fn join(&mut self, other: &State) {
        self.0.join(&other.0);
    }

    fn guard(&mut self, inst: &Inst, subtarget: &Subtarget, before: &mut Vec<Inst>) {
        if self.0.0.is_empty() {
            return;
        }
        let mut missing = self.common_rules(inst, subtarget).max(self.breaks_replay(inst).into());
        if subtarget.has_feature(Features::AGPRS) {
            missing = missing.max(self.cdna_rules(inst, subtarget));
        }
        self.0.grow_older(missing, |_| true);
        while let count @ 1.. = missing.min(LONGEST_NOP) {
            before.push(Inst::new(op::S_NOP, &[], &[Operand::Const((count - 1).into())]));
            missing -= count;
        }
    }

    fn record(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let clause = clause_traces(inst).filter(|_| subtarget.may_replay());
        self.0.grow_older(1, |trace| clause.is_none_or(|(read, write)| trace != read && trace != write));
        if let Some((read, write)) = clause {
            self.0.leave(read, reads(inst), 1);
            self.0.leave(write, writes(inst), 1);
        }
        match inst.op.class() {
            _ if subtarget.is_rdna() => {}
            class if class.is_valu() => {
                self.0.leave(
                    Trace::ValuWrite,
                    writes(inst).filter(|_| class != Class::Matrix),
                    WRITE_LIFETIME,
                );
                if subtarget.has_feature(Features::AGPRS) {
                    self.record_cdna(inst, subtarget);
                }
            }
            class if class.is_vmem() => {
                let data = inst.srcs[slot::DATA].reg().filter(|data| data.count() > 2);
                self.0.leave(
                    Trace::WideStoreData,
                    data,
                    1 + u8::from(subtarget.has_feature(Features::CDNA3)),
                );
            }
            _ if matches!(inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32) => {
                self.0.leave(Trace::Setreg, [Reg::NULL], 2);
            }
            Class::Salu => {
                let matters = |&reg: &Reg| reg == Reg::M0 || subtarget.is_before(Generation::Gfx7);
                self.0.leave(Trace::SaluWrite, writes(inst).filter(matters), WRITE_LIFETIME);
            }
            _ => {}
        }
    }
}

/// Passes the amount of a 64-bit shift through the result, if it is in a VGPR that may be the wave's last.
pub(super) fn move_shift_amounts(items: &mut Vec<Item>, subtarget: &Subtarget) {
    let granule = subtarget.vgpr_allocation_granule();
    let may_be_last = |reg: Reg| !reg.is_scalar() && (u32::from(reg.number()) + 1).is_multiple_of(granule);
    let mut moves = Vec::new();
    for (at, item) in items.iter_mut().enumerate() {
        if let Item::Inst(inst) = item
            && subtarget.misreads_shift_amount(inst.op)
            && inst.srcs[0].reg().is_some_and(may_be_last)
            && let Some(result) = inst.defs[0].reg()
        {
            let low = Operand::Reg(result.part(0, 1));
            moves.push((at, Item::new(op::V_MOV_B32, &[low], &[std::mem::replace(&mut inst.srcs[0], low)])));
        }
    }
    insert(items, moves);
}
