//! Keeps apart the instructions that hardware does not interlock. Every such rule stands here.
//!
//! An instruction leaves *traces*: that it wrote or read a register in a way that matters for a while.
//! A later instruction that meets a trace gets a remedy in front of it.

use bcforge_isa::{Class, Effects, Encoding, Generation, Inst, Operand, Reg, op, slot};

use super::{Flow, Item, insert_by_flow, reads, writes};
use crate::subtarget::Subtarget;

/// `s_waitcnt_depctr` with only `va_vdst`, or only `sa_sdst`, at zero.
const WAIT_FOR_VALU_RESULTS: u64 = 0x0fff;
const WAIT_FOR_SALU_RESULTS: u64 = 0xfffe;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trace {
    // Before gfx10. These age with every instruction.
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
    // On gfx11. These age with vector ALU instructions only.
    TransWrite,
    MatrixWrite,
    /// A VGPR result that may be forwarded, one half of a wave64 at a time.
    Forwarded,
    /// The same, after `exec` has changed.
    ForwardedAcrossExec,
    /// A wave64 instruction read the SGPRs as a lane mask. This lasts until a remedy.
    MaskRead,
}

impl Trace {
    /// The age at which a trace no longer matters.
    fn lifetime(self) -> u8 {
        match self {
            Trace::ValuWrite => 5,
            Trace::Setreg => 2,
            Trace::TransWrite => 6,
            Trace::Forwarded | Trace::ForwardedAcrossExec => 8,
            Trace::MaskRead => u8::MAX,
            _ => 1,
        }
    }
}

/// Sorted, each trace with its least age.
#[derive(Clone, Debug, Default, PartialEq)]
struct Traces(Vec<((Trace, Reg), u8)>);

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget) {
    if subtarget.generation() != Generation::Gfx10 {
        insert_by_flow(items, subtarget, Traces::default());
    }
}

impl Flow for Traces {
    type Context = Subtarget;

    fn join(&mut self, other: &Traces) {
        other.0.iter().for_each(|&((trace, reg), age)| self.add(trace, reg, age));
    }

    fn step(&mut self, subtarget: &Subtarget, item: &Item, before: &mut Vec<Inst>) {
        let branch;
        let insts = match item {
            Item::Label(_) | Item::Drain(_) => return,
            Item::Asm(asm) => &asm.insts[..],
            Item::Inst(inst) | Item::Relocated(inst, ..) => std::slice::from_ref(inst),
            Item::Branch(op, _) => {
                branch = [Inst::new(*op, &[], &[])];
                &branch
            }
        };
        // Remedies cannot go inside inline assembly, so it is guarded as a whole.
        for inst in insts {
            match subtarget.is_rdna() {
                true => self.guard_gfx11(inst, before),
                false => self.guard_gcn(inst, before),
            }
        }
        for inst in insts {
            match subtarget.is_rdna() {
                true => self.record_gfx11(inst, subtarget),
                false => self.record_gcn(inst, subtarget),
            }
        }
    }
}

fn is_dpp(inst: &Inst) -> bool {
    matches!(inst.encoding, Encoding::Dpp | Encoding::Dpp8 | Encoding::E64Dpp | Encoding::E64Dpp8)
}

/// Whether the instructions that follow are in another function.
fn leaves_function(inst: &Inst) -> bool {
    matches!(inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64)
}

/// The traces for the reads and the writes of a memory instruction that may be replayed.
fn clause_traces(inst: &Inst) -> Option<(Trace, Trace)> {
    match inst.op.class() {
        Class::Smem => Some((Trace::ScalarClauseRead, Trace::ScalarClauseWrite)),
        class if class.is_vmem() => Some((Trace::VectorClauseRead, Trace::VectorClauseWrite)),
        _ => None,
    }
}

impl Traces {
    fn add(&mut self, trace: Trace, reg: Reg, age: u8) {
        match self.0.binary_search_by_key(&(trace, reg), |entry| entry.0) {
            Ok(at) => self.0[at].1 = self.0[at].1.min(age),
            Err(at) => self.0.insert(at, ((trace, reg), age)),
        }
    }

    fn leave(&mut self, trace: Trace, regs: impl IntoIterator<Item = Reg>) {
        regs.into_iter().for_each(|reg| self.add(trace, reg, 0));
    }

    fn regs(&self, trace: Trace) -> impl Iterator<Item = Reg> + '_ {
        self.0.iter().filter(move |entry| entry.0.0 == trace).map(|entry| entry.0.1)
    }

    /// The age of the youngest `trace` on any of `regs`.
    fn age(&self, trace: Trace, regs: impl IntoIterator<Item = Reg>) -> Option<u8> {
        let on = |reg: Reg| self.0.iter().filter(move |((kind, at), _)| *kind == trace && at.overlaps(reg));
        regs.into_iter().flat_map(on).map(|entry| entry.1).min()
    }

    fn grow_older(&mut self, by: u8, ages: impl Fn(Trace) -> bool) {
        self.0.retain_mut(|((trace, _), age)| {
            *age += if ages(*trace) { by } else { 0 };
            *age < trace.lifetime()
        });
    }

    fn forget(&mut self, traces: &[Trace]) {
        self.0.retain(|entry| !traces.contains(&entry.0.0));
    }

    fn guard_gcn(&mut self, inst: &Inst, before: &mut Vec<Inst>) {
        if self.0.is_empty() {
            return;
        }
        let (class, effects) = (inst.op.class(), inst.op.effects());
        let scalars = || reads(inst).filter(|reg| reg.is_scalar());
        let lane_select =
            inst.srcs[1].reg().filter(|_| matches!(inst.op, op::V_READLANE_B32 | op::V_WRITELANE_B32));
        let touches_mode = matches!(inst.op, op::S_GETREG_B32 | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32);
        // Each rule: whether it applies, the instructions needed in between, and the trace's age.
        let rules = [
            (class.is_vmem(), 5, self.age(Trace::ValuWrite, scalars())),
            (true, 4, self.age(Trace::ValuWrite, lane_select)),
            (
                class.is_valu() && effects.contains(Effects::READS_VCC),
                4,
                self.age(Trace::ValuWrite, [Reg::VCC]),
            ),
            (is_dpp(inst), 2, self.age(Trace::ValuWrite, reads(inst).chain(writes(inst)))),
            (is_dpp(inst), 5, self.age(Trace::ValuWrite, [Reg::EXEC])),
            (effects.contains(Effects::READS_M0) || inst.mods.gds, 1, self.age(Trace::SaluWrite, [Reg::M0])),
            (touches_mode, 2, self.age(Trace::Setreg, [Reg::NULL])),
            (class.is_valu(), 1, self.age(Trace::WideStoreData, writes(inst))),
            (self.breaks_replay(inst), 1, Some(0)),
            // The other function cannot know what was just written. The jump is one instruction between.
            (leaves_function(inst), 4, self.age(Trace::ValuWrite, [Reg::new(0, Reg::EXEC.index() as u8)])),
        ];
        let missing = rules
            .into_iter()
            .filter_map(|(applies, needed, age)| applies.then(|| u8::saturating_sub(needed, age?).into())?);
        if let Some(count @ 1u8..) = missing.max() {
            before.push(Inst::new(op::S_NOP, &[], &[Operand::Const((count - 1).into())]));
            self.grow_older(count, |_| true);
        }
    }

    /// A run of memory instructions is replayed whole, so none of them may write what one reads.
    fn breaks_replay(&self, inst: &Inst) -> bool {
        let Some((read, write)) = clause_traces(inst) else { return false };
        let all_reads = || self.regs(read).chain(reads(inst));
        self.regs(write).next().is_some()
            && (inst.op.effects().contains(Effects::STORES)
                || self.regs(write).chain(writes(inst)).any(|def| all_reads().any(|src| src.overlaps(def))))
    }

    fn record_gcn(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let clause = clause_traces(inst).filter(|_| subtarget.may_replay());
        self.grow_older(1, |trace| clause.is_none_or(|(read, write)| trace != read && trace != write));
        if let Some((read, write)) = clause {
            self.leave(read, reads(inst));
            self.leave(write, writes(inst));
        }
        match inst.op.class() {
            class if class.is_valu() => self.leave(Trace::ValuWrite, writes(inst)),
            class if class.is_vmem() => {
                self.leave(Trace::WideStoreData, inst.srcs[slot::DATA].reg().filter(|data| data.count() > 2));
            }
            _ if matches!(inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32) => {
                self.add(Trace::Setreg, Reg::NULL, 0)
            }
            _ => self.leave(Trace::SaluWrite, writes(inst).filter(|&reg| reg == Reg::M0)),
        }
    }

    fn guard_gfx11(&mut self, inst: &Inst, before: &mut Vec<Inst>) {
        if self.0.is_empty() {
            return;
        }
        let class = inst.op.class();
        let depctr = |mask: u64| Inst::new(op::S_WAITCNT_DEPCTR, &[], &[Operand::Const(mask)]);
        // A scalar write to SGPRs that were read as a mask must settle before anything goes on.
        if self.regs(Trace::SaluWrite).next().is_some() {
            before.push(depctr(WAIT_FOR_SALU_RESULTS));
            self.forget(&[Trace::SaluWrite, Trace::MaskRead]);
        }
        let vectors = || reads(inst).filter(|reg| !reg.is_scalar());
        let mixes_halves = self.age(Trace::ForwardedAcrossExec, vectors()).is_some()
            && self.age(Trace::Forwarded, vectors()).is_some();
        let is_early = class.is_valu() && (mixes_halves || self.age(Trace::TransWrite, vectors()).is_some());
        if is_early || (leaves_function(inst) && self.regs(Trace::TransWrite).next().is_some()) {
            before.push(depctr(WAIT_FOR_VALU_RESULTS));
            self.forget(&[Trace::TransWrite, Trace::Forwarded, Trace::ForwardedAcrossExec]);
        }
        let factors = inst.srcs[..2].iter().filter_map(|src| src.reg());
        if class == Class::Matrix && self.age(Trace::MatrixWrite, factors).is_some() {
            before.push(Inst::new(op::V_NOP, &[], &[]));
            self.forget(&[Trace::MatrixWrite]);
        }
    }

    fn record_gfx11(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let class = inst.op.class();
        if class.is_vmem() || class == Class::Lds {
            // These wait for every vector result.
            self.forget(&[Trace::TransWrite, Trace::Forwarded, Trace::ForwardedAcrossExec]);
        } else if class.is_valu() {
            self.grow_older(1, |trace| trace != Trace::MaskRead);
            let results = || writes(inst).filter(|reg| !reg.is_scalar());
            self.leave(Trace::TransWrite, results().filter(|_| class == Class::Trans));
            self.leave(Trace::MatrixWrite, results().filter(|_| class == Class::Matrix));
            if subtarget.wave64 {
                self.leave(Trace::Forwarded, results());
                self.leave(Trace::MaskRead, reads(inst).filter(|reg| reg.is_scalar() && reg.count() == 2));
            }
        } else if class == Class::Salu {
            if self.age(Trace::MaskRead, writes(inst)).is_some() {
                self.leave(Trace::SaluWrite, writes(inst));
            }
            if writes(inst).any(|reg| reg.overlaps(Reg::EXEC)) {
                let recent: Vec<Reg> = self.regs(Trace::Forwarded).collect();
                self.forget(&[Trace::Forwarded]);
                self.leave(Trace::ForwardedAcrossExec, recent);
            }
        }
    }
}
