//! The hazards of gfx10 and later: errata that a particular instruction in between must defuse.

use bcforge_isa::imm::DEPCTR_FIELDS;
use bcforge_isa::{Class, Features, Generation, Operand, Reg, Target, op};

use super::hazards::Finding;
use crate::program::{Regs, Step};

type Rule = for<'p> fn(&[&'p Step], &Step, &Target) -> Finding<'p>;

const RULES: [Rule; 7] = [
    permlane_after_cmpx,
    sgpr_overwritten_under_vmem,
    sgpr_overwritten_under_smem,
    trans_result_used,
    wmma_result_is_factor,
    lane_mask_rewritten,
    sgpr_rewritten_after_valu_read,
];

pub fn find<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    RULES.iter().find_map(|rule| rule(earlier, step, target))
}

/// The position of the newest step that is a `cause`, unless one that `defuses` it comes later.
fn search(
    earlier: &[&Step],
    cause: impl Fn(&Step) -> bool,
    mut defuses: impl FnMut(&Step) -> bool,
) -> Option<usize> {
    earlier.iter().position(|step| cause(step) || defuses(step)).filter(|position| cause(earlier[*position]))
}

/// Whether the step is `s_waitcnt_depctr` with this field at zero.
fn drains(step: &Step, field: &str) -> bool {
    let (op::S_WAITCNT_DEPCTR, Operand::Const(bits)) = (step.inst.op, step.inst.srcs[0]) else {
        return false;
    };
    DEPCTR_FIELDS
        .iter()
        .any(|(name, shift, width)| name.ends_with(field) && bits >> shift & ((1 << width) - 1) == 0)
}

/// The SGPRs and `vcc` among the registers.
fn sgprs(regs: &[Reg]) -> Regs {
    regs.iter().copied().filter(|reg| reg.is_sgpr() || reg.overlaps(Reg::VCC)).collect()
}

fn is_rdna1(target: &Target) -> bool {
    !target.has_feature(Features::RDNA2)
}

fn is_memory(step: &Step) -> bool {
    step.class.is_vmem() || matches!(step.class, Class::Lds | Class::Export | Class::LdsDirect)
}

fn permlane_after_cmpx<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    let is_affected = is_rdna1(target) || target.generation() >= Generation::Gfx11;
    if !is_affected || !step.inst.op.name().starts_with("v_permlane") {
        return None;
    }
    let is_cmpx = |other: &Step| other.class.is_valu() && other.writes_any(&[Reg::EXEC]);
    let found = search(earlier, is_cmpx, |other| other.class.is_valu() && other.inst.op != op::V_NOP)?;
    Some((earlier[found], "a permlane needs another vector operation before it".to_owned()))
}

fn sgpr_overwritten_under_vmem<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    if !is_rdna1(target) || !matches!(step.class, Class::Salu | Class::Smem) {
        return None;
    }
    let is_cause = |other: &Step| is_memory(other) && other.reads_any(&step.writes);
    let is_full_wait =
        |other: &Step| other.inst.op == op::S_WAITCNT && other.inst.srcs[0] == Operand::Const(0);
    let found = search(earlier, is_cause, |other| {
        other.class.is_valu() || is_full_wait(other) || drains(other, "vm_vsrc")
    })?;
    Some((earlier[found], "overwriting an SGPR that it reads needs a wait for vm_vsrc".to_owned()))
}

fn sgpr_overwritten_under_smem<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    if !is_rdna1(target) || !step.class.is_valu() {
        return None;
    }
    let is_cause = |other: &Step| other.class == Class::Smem && other.reads_any(&sgprs(&step.writes));
    let defuses = |other: &Step| other.class == Class::Salu || other.inst.op.name().starts_with("s_waitcnt");
    let found = search(earlier, is_cause, defuses)?;
    Some((
        earlier[found],
        "a vector operation that overwrites its SGPRs needs a scalar one before it".to_owned(),
    ))
}

fn trans_result_used<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    const MOST_VALUS: u32 = 5;
    let is_rdna3_5 = target.processor.name.starts_with("gfx115");
    if target.generation() != Generation::Gfx11 || is_rdna3_5 || !step.class.is_valu() {
        return None;
    }
    let (mut valus, mut transcendentals) = (0, 0);
    let defuses = |other: &Step| {
        valus += u32::from(other.class.is_valu());
        transcendentals += u32::from(other.class == Class::Trans);
        valus > MOST_VALUS || transcendentals > 1 || is_memory(other) || drains(other, "va_vdst")
    };
    // The halves of a register are tracked apart, so 16-bit results are left unjudged.
    let is_cause = |other: &Step| {
        other.class == Class::Trans && !other.inst.op.name().ends_with("f16") && step.reads_any(&other.writes)
    };
    let found = search(earlier, is_cause, defuses)?;
    Some((earlier[found], "using its result this soon needs s_waitcnt_depctr with va_vdst 0".to_owned()))
}

fn wmma_result_is_factor<'p>(earlier: &[&'p Step], step: &Step, _: &Target) -> Finding<'p> {
    let factors: Regs = step.inst.srcs[..2].iter().filter_map(|source| source.reg()).collect();
    let is_cause = |other: &Step| {
        step.class == Class::Matrix && other.class == Class::Matrix && other.writes_any(&factors)
    };
    let found = search(earlier, is_cause, |other| other.class.is_valu())?;
    Some((earlier[found], "a WMMA that multiplies by its result needs a v_nop before it".to_owned()))
}

/// gfx11 in wave64: a vector operation reads a lane mask, a scalar one rewrites it, and it is read again.
fn lane_mask_rewritten<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    if target.generation() != Generation::Gfx11
        || !target.wave64
        || !matches!(step.class, Class::Salu | Class::Valu)
    {
        return None;
    }
    let is_writer = |other: &Step| other.class == Class::Salu && other.writes_any(&sgprs(&step.reads));
    let writer = search(earlier, is_writer, |other| drains(other, "sa_sdst"))?;
    let reads_as_mask = |other: &Step| {
        let takes_mask = other.inst.op == op::V_CNDMASK_B32 || other.inst.op.name().ends_with("_co_ci_u32");
        takes_mask && earlier[writer].writes_any(&sgprs(other.inst.srcs[2].reg().as_slice()))
    };
    let has_scalar_source = |other: &Step| {
        other.inst.srcs.iter().any(|source| !source.is_none() && source.reg().is_none_or(Reg::is_scalar))
    };
    let defuses =
        |other: &Step| drains(other, "sa_sdst") || (other.class.is_valu() && has_scalar_source(other));
    search(&earlier[writer + 1..], reads_as_mask, defuses)?;
    Some((
        earlier[writer],
        "reading the lane mask that it rewrote needs s_waitcnt_depctr with sa_sdst 0".to_owned(),
    ))
}

/// gfx12: once a vector operation has read an SGPR, later writes to it are not forwarded to vector operations.
fn sgpr_rewritten_after_valu_read<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    if target.generation() != Generation::Gfx12 || !step.class.is_valu() {
        return None;
    }
    sgprs(&step.reads).into_iter().find_map(|reg| {
        let writer = earlier.iter().position(|other| other.writes_any(&[reg]))?;
        let field = match earlier[writer].class {
            Class::Salu => "sa_sdst",
            class if class.is_valu() && reg.is_sgpr() => "va_sdst",
            class if class.is_valu() => "va_vcc",
            _ => return None,
        };
        let defuses = |other: &&Step| {
            let salu_waits = field != "sa_sdst" && !other.class.is_valu() && !sgprs(&other.reads).is_empty();
            drains(other, field) || other.class.is_vmem() || other.class == Class::Smem || salu_waits
        };
        let written: Regs =
            earlier[writer].writes.iter().copied().filter(|other| other.overlaps(reg)).collect();
        let was_read = earlier[writer + 1..]
            .iter()
            .any(|other| other.class.is_valu() && other.reads_any(&written) && other.reads_any(&[reg]));
        let is_exposed = was_read && !earlier[..writer].iter().any(defuses);
        is_exposed.then(|| {
            (earlier[writer], format!("a vector operation that reads {reg} needs s_wait_alu with {field} 0"))
        })
    })
}
