//! The hazards of gfx6 to gfx9, where software must put a number of wait states between two instructions.

use bcforge_isa::imm::split_hwreg;
use bcforge_isa::{Class, Effects, Encoding, Features, Generation, Operand, Reg, RegFile, Target, op, slot};

use super::hazards::Finding;
use crate::program::{Regs, Step};

/// Two steps of one wave, in the order in which they ran.
struct Pair<'a> {
    first: &'a Step,
    second: &'a Step,
    target: &'a Target,
}

/// A rule gives the wait states that the pair needs, or 0.
type Rule = fn(&Pair) -> u32;

const RULES: &[(&str, Rule)] = &[
    ("a memory access reads an SGPR that it wrote", |pair| pair.memory_reads_fresh_sgpr()),
    ("v_div_fmas reads the vcc that it wrote", |pair| pair.division_reads_fresh_vcc()),
    ("a lane access depends on what it wrote", |pair| pair.lane_access_reads_fresh_value()),
    ("DPP depends on what it wrote", |pair| pair.dpp_reads_fresh_value()),
    ("the same hardware register is used again", |pair| pair.hardware_register_reused()),
    ("the data that it stores is overwritten", |pair| pair.store_data_overwritten()),
    ("the m0 that it wrote is used", |pair| pair.fresh_m0_used()),
    ("its result is forwarded to a vector operation", |pair| pair.cdna3_forwarding()),
    ("a matrix operation reads what it wrote", |pair| pair.matrix_reads_fresh_vgpr()),
    ("its result is used", |pair| pair.matrix_result_used().max(pair.dot_result_used())),
];

/// No rule asks for more.
const MOST_WAIT_STATES: u32 = 19;

pub fn find<'p>(earlier: &[&'p Step], step: &Step, target: &Target) -> Finding<'p> {
    let mut passed = 0;
    for &first in earlier {
        let pair = Pair { first, second: step, target };
        if let Some((what, needed)) =
            RULES.iter().map(|(what, rule)| (what, rule(&pair))).find(|rule| rule.1 > passed)
        {
            return Some((first, format!("{what}: that needs {needed} wait states, and has {passed}")));
        }
        passed += 1 + if first.inst.op == op::S_NOP { immediate(first) as u32 & 0xf } else { 0 };
        if passed >= MOST_WAIT_STATES {
            break;
        }
    }
    None
}

fn immediate(step: &Step) -> u16 {
    if let Operand::Const(bits) = step.inst.srcs[0] { bits as u16 } else { 0 }
}

fn when(applies: bool, wait_states: u32) -> u32 {
    if applies { wait_states } else { 0 }
}

fn is_lane_access(step: &Step) -> bool {
    matches!(step.inst.op, op::V_READLANE_B32 | op::V_WRITELANE_B32 | op::V_READFIRSTLANE_B32)
}

fn is_setreg(step: &Step) -> bool {
    matches!(step.inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32)
}

impl Pair<'_> {
    fn generation(&self) -> Generation {
        self.target.generation()
    }

    /// What the first step writes in scalar registers, or in vector ones, if it is a vector operation.
    fn valu_results(&self, scalar: bool) -> Regs {
        let is_wanted = |reg: &Reg| self.first.class.is_valu() && reg.is_scalar() == scalar;
        self.first.writes.iter().copied().filter(is_wanted).collect()
    }

    fn valu_wrote(&self, operand: Operand) -> bool {
        self.first.class.is_valu() && self.first.writes_any(operand.reg().as_slice())
    }

    fn memory_reads_fresh_sgpr(&self) -> u32 {
        let reads_result = || self.second.reads_any(&self.valu_results(true));
        if self.second.class == Class::Smem && self.generation() == Generation::Gfx6 {
            let has_resource = self.second.inst.op.name().starts_with("s_buffer");
            let from_salu = self.first.class == Class::Salu && self.second.reads_any(&self.first.writes);
            return when(reads_result() || (has_resource && from_salu), 4);
        }
        when(self.second.class.is_vmem() && self.generation() >= Generation::Gfx8 && reads_result(), 5)
    }

    fn division_reads_fresh_vcc(&self) -> u32 {
        let is_division = matches!(self.second.inst.op, op::V_DIV_FMAS_F32 | op::V_DIV_FMAS_F64);
        when(is_division && self.valu_wrote(Reg::VCC.into()), 4)
    }

    fn lane_access_reads_fresh_value(&self) -> u32 {
        if !is_lane_access(self.second) {
            return 0;
        }
        let [source, lane, ..] = self.second.inst.srcs;
        let is_cdna3 = self.target.has_feature(Features::CDNA3);
        let reads_vgpr = self.second.inst.op != op::V_WRITELANE_B32;
        when(self.valu_wrote(lane) || (is_cdna3 && self.valu_wrote(Reg::EXEC.into())), 4)
            .max(when(is_cdna3 && reads_vgpr && self.valu_wrote(source), 1))
    }

    fn dpp_reads_fresh_value(&self) -> u32 {
        let is_dpp = self.second.inst.encoding == Encoding::Dpp;
        when(is_dpp && self.valu_wrote(Reg::EXEC.into()), 5)
            .max(when(is_dpp && self.valu_wrote(self.second.inst.srcs[0]), 2))
    }

    fn hardware_register_reused(&self) -> u32 {
        let register = |step| split_hwreg(immediate(step)).0;
        match self.second.inst.op {
            _ if !is_setreg(self.first) || register(self.first) != register(self.second) => 0,
            op::S_GETREG_B32 => 2,
            _ => when(is_setreg(self.second), if self.generation() <= Generation::Gfx7 { 1 } else { 2 }),
        }
    }

    /// A store of more than 64 bits reads its data late, unless it is a buffer store with an SGPR offset.
    fn store_data_overwritten(&self) -> u32 {
        let store = &self.first.inst;
        let Some(data) =
            store.srcs[slot::DATA].reg().filter(|data| self.first.class.is_vmem() && data.count() > 2)
        else {
            return 0;
        };
        let is_late = store.srcs[slot::SOFFSET].reg().is_none() && self.first.class != Class::Image;
        let applies = is_late && self.generation() > Generation::Gfx6 && self.second.class.is_valu();
        when(
            applies && self.second.writes_any(&[data]),
            1 + u32::from(self.target.has_feature(Features::CDNA3)),
        )
    }

    fn fresh_m0_used(&self) -> u32 {
        let user = &self.second.inst;
        if self.first.class != Class::Salu || !self.first.writes_any(&[Reg::M0]) {
            return 0;
        }
        let name = user.op.name();
        let is_message = name.starts_with("s_sendmsg") || user.op == op::S_TTRACEDATA || user.mods.gds;
        let is_indexed =
            ["s_movrel", "v_interp", "_addtid", "_load_lds"].iter().any(|part| name.contains(part));
        match self.generation() {
            Generation::Gfx8 => when(is_message, 1),
            Generation::Gfx9 => when(is_message || is_indexed || user.mods.lds, 1),
            _ => 0,
        }
    }

    fn cdna3_forwarding(&self) -> u32 {
        if !self.target.has_feature(Features::CDNA3) || !self.second.class.is_valu() {
            return 0;
        }
        const WHOLE_DWORD: u8 = 6;
        const HIGH_RESULT: u8 = 8;
        let mods = &self.first.inst.mods;
        let is_partial = mods.dst_sel != WHOLE_DWORD || mods.op_sel & HIGH_RESULT != 0;
        let leaves_trans_unit = self.first.class == Class::Trans && self.second.class != Class::Trans;
        let explicit: Regs = self.second.inst.srcs.iter().filter_map(|source| source.reg()).collect();
        let feeds = |scalar| {
            self.valu_results(scalar).iter().any(|result| explicit.iter().any(|reg| reg.overlaps(*result)))
        };
        when(feeds(true), 2).max(when((is_partial || leaves_trans_unit) && feeds(false), 1))
    }

    fn matrix_reads_fresh_vgpr(&self) -> u32 {
        if self.second.class != Class::Matrix || self.first.class == Class::Matrix {
            return 0;
        }
        let mut results = self.valu_results(false);
        results.retain(|reg| reg.file() == RegFile::Vector || self.target.has_feature(Features::CDNA2));
        when(self.valu_wrote(Reg::EXEC.into()), 4).max(when(self.second.reads_any(&results), 2))
    }

    fn matrix_result_used(&self) -> u32 {
        let Some(result) = self.first.inst.defs[0].reg().filter(|_| self.first.class == Class::Matrix) else {
            return 0;
        };
        let is_gfx908 = !self.target.has_feature(Features::CDNA2);
        let (passes, latency) = matrix_timing(self.first.inst.op.name(), self.target);
        if self.second.class != Class::Matrix {
            let overwrites = self.second.class.is_valu() && self.second.writes_any(&[result]) && !is_gfx908;
            return when(self.second.reads_any(&[result]) || overwrites, latency);
        }
        let [a, b, addend, _] =
            self.second.inst.srcs.map(|source| source.reg().filter(|reg| reg.overlaps(result)));
        // A chain that accumulates into exactly the same registers is forwarded.
        let is_shifted =
            addend.is_some_and(|addend| addend != result) && !self.first.inst.op.name().ends_with("f64");
        when(a.or(b).is_some(), if is_gfx908 { 4 } else { latency })
            .max(when(is_shifted, if is_gfx908 { 2 } else { passes }))
    }

    fn dot_result_used(&self) -> u32 {
        let (first, second) = (&self.first.inst, &self.second.inst);
        if !self.target.has_feature(Features::CDNA2) || !first.op.name().starts_with("v_dot") {
            return 0;
        }
        let accumulator =
            if second.op.effects().contains(Effects::READS_DEF) { second.defs[0] } else { second.srcs[2] };
        let is_chain = first.op == second.op && accumulator == first.defs[0];
        when(!is_chain && self.second.reads_any(&self.first.writes), 3)
    }
}

/// An MFMA's passes through the matrix core, and the wait states until its result can be read.
fn matrix_timing(name: &str, target: &Target) -> (u32, u32) {
    if name.ends_with("f64") {
        return if name.contains("4x4x4") { (4, 6) } else { (8, 11) };
    }
    let is_single = name.ends_with("_f32");
    let is_cdna3 = target.has_feature(Features::CDNA3);
    let has_blocks = name.contains("b_");
    let passes = match () {
        () if name.contains("_4x4x") => 2,
        () if name.contains("_16x16x") => 8,
        () => 16,
    };
    let passes = if is_cdna3 && !is_single && !has_blocks { passes / 2 } else { passes };
    let is_quick = !target.has_feature(Features::CDNA2) || (is_cdna3 && is_single);
    (passes, passes + if is_quick { 2 } else { 3 })
}
