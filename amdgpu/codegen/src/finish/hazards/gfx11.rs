//! The forwarding hazards of gfx11, and those of them that gfx12 keeps. They age with vector operations.

use bcforge_isa::{Class, Effects, Inst, Operand, Reg, op};

use super::{Rules, Traces, leaves_function, wait_for};
use crate::finish::{Item, reads, writes};
use crate::subtarget::Subtarget;

const TRANS_LIFETIME: u8 = 6;
const FORWARDING_LIFETIME: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Trace {
    TransWrite,
    MatrixWrite,
    /// A vector operation wrote `exec`.
    ExecWrite,
    /// A VGPR result that may be forwarded, one half of a wave64 at a time.
    Forwarded,
    /// The same, after `exec` has changed.
    ForwardedAcrossExec,
    /// A wave64 instruction read the SGPRs as a lane mask. This lasts until a remedy.
    MaskRead,
    /// The scalar unit has since written them.
    MaskWrite,
    /// A memory instruction may still be reading its VGPRs. This lasts until a vector operation.
    MemoryRead,
}

const VECTOR_RESULTS: [Trace; 3] = [Trace::TransWrite, Trace::Forwarded, Trace::ForwardedAcrossExec];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State(Traces<Trace>);

impl Rules for State {
    fn join(&mut self, other: &State) {
        self.0.join(&other.0);
    }

    fn guard(&mut self, inst: &Inst, _: &Subtarget, before: &mut Vec<Inst>) {
        let (class, traces) = (inst.op.class(), &mut self.0);
        if traces.0.is_empty() {
            return;
        }
        // A scalar write to SGPRs that were read as a mask must settle before anything goes on.
        if traces.regs(Trace::MaskWrite).next().is_some() {
            before.push(wait_for(&["sa_sdst"]));
            traces.forget(&[Trace::MaskWrite, Trace::MaskRead]);
        }
        let meets = |trace: Trace| traces.left(trace, reads(inst).filter(|reg| !reg.is_scalar())) > 0;
        let is_early = class.is_valu()
            && (meets(Trace::TransWrite) || (meets(Trace::ForwardedAcrossExec) && meets(Trace::Forwarded)));
        if is_early || (leaves_function(inst) && traces.regs(Trace::TransWrite).next().is_some()) {
            before.push(wait_for(&["va_vdst"]));
            traces.forget(&VECTOR_RESULTS);
        }
        // A sparse product's third source is its index.
        let factors = &inst.srcs[..2 + usize::from(inst.op.effects().contains(Effects::READS_DEF))];
        if class == Class::Matrix
            && traces.left(Trace::MatrixWrite, factors.iter().filter_map(|src| src.reg())) > 0
        {
            before.push(Inst::new(op::V_NOP, &[], &[]));
            traces.forget(&[Trace::MatrixWrite]);
        }
        if class == Class::LdsDirect && traces.regs(Trace::MemoryRead).next().is_some() {
            before.push(wait_for(&["vm_vsrc"]));
            traces.forget(&[Trace::MemoryRead]);
        }
        if traces.regs(Trace::ExecWrite).next().is_some() && inst.op.name().starts_with("v_permlane") {
            before.push(Inst::new(op::V_MOV_B32, &inst.srcs[..1], &inst.srcs[..1]));
        }
    }

    fn record(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let (class, traces, is_gfx11) = (inst.op.class(), &mut self.0, !subtarget.is_gfx12());
        if class.is_vmem() || class == Class::Lds {
            // These wait for every vector result.
            traces.forget(&VECTOR_RESULTS);
            traces.leave(Trace::MemoryRead, [Reg::NULL], 1);
        } else if class.is_valu() {
            traces.grow_older(1, |trace| trace != Trace::MaskRead);
            let results = || writes(inst).filter(|reg| !reg.is_scalar());
            match class {
                Class::Trans if is_gfx11 => traces.leave(Trace::TransWrite, results(), TRANS_LIFETIME),
                Class::Matrix => traces.leave(Trace::MatrixWrite, results(), 1),
                _ => {}
            }
            traces.leave(Trace::ExecWrite, writes(inst).filter(|&reg| reg == Reg::EXEC), 1);
            if subtarget.wave64 && is_gfx11 {
                traces.leave(Trace::Forwarded, results(), FORWARDING_LIFETIME);
                traces.leave(
                    Trace::MaskRead,
                    reads(inst).filter(|reg| reg.is_scalar() && reg.count() == 2),
                    1,
                );
            }
        } else if class == Class::Salu && subtarget.wave64 {
            if traces.left(Trace::MaskRead, writes(inst)) > 0 {
                traces.leave(Trace::MaskWrite, writes(inst), 1);
            }
            if writes(inst).any(|reg| reg.overlaps(Reg::EXEC)) {
                let recent: Vec<Reg> = traces.regs(Trace::Forwarded).collect();
                traces.forget(&[Trace::Forwarded]);
                traces.leave(Trace::ForwardedAcrossExec, recent, FORWARDING_LIFETIME);
            }
        }
    }
}

/// On gfx115x a wave that exports runs at a raised priority, and gives way after each run of exports.
pub(super) fn lower_priority_after_exports(items: &mut Vec<Item>, subtarget: &Subtarget, is_entry: bool) {
    const RAISED: u64 = 2;
    let is_export = |item: &Item| item.insts().iter().any(|inst| inst.op == op::EXP);
    let name = subtarget.processor.name;
    if !(name.starts_with("gfx115") || name == "gfx11-generic") || !items.iter().any(is_export) {
        return;
    }
    let control = |op, value: u64| Item::new(op, &[], &[Operand::Const(value)]);
    let mut rest = std::mem::take(items).into_iter().peekable();
    items.extend(is_entry.then(|| control(op::S_SETPRIO, RAISED)));
    while let Some(item) = rest.next() {
        let ends_run = is_export(&item) && !rest.peek().is_some_and(is_export);
        items.push(item);
        if ends_run {
            let wait = Item::new(op::S_WAITCNT_EXPCNT, &[], &[Reg::NULL.into(), Operand::Const(0)]);
            items.extend([control(op::S_SETPRIO, 0), wait, control(op::S_NOP, 0), control(op::S_NOP, 0)]);
            items.push(control(op::S_SETPRIO, RAISED));
        }
    }
}
