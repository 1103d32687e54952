//! Code, decoded once and on demand into steps that are ready to run.

use std::sync::OnceLock;

use bcforge_isa::{Class, Effects, Generation, Inst, Operand, Reg, RegFile, Target};
use smallvec::SmallVec;

use crate::checks::Cleared;
use crate::error::{FaultKind, Outcome};
use crate::exec::Action;
use crate::wave::Declared;

pub type Regs = SmallVec<[Reg; 8]>;

/// An instruction, with everything that can be worked out before it runs.
pub struct Step {
    pub inst: Inst,
    /// Its address in the code object.
    pub address: u64,
    pub size: u64,
    pub class: Class,
    /// The registers that it reads and writes, implicit ones included, except the `exec` of vector operations.
    pub reads: Regs,
    pub writes: Regs,
    pub action: Action,
}

pub struct Program<'a> {
    pub target: Target,
    pub declared: Declared,
    /// Where the code object's address 0 is mapped.
    pub base: u64,
    pub cleared: Cleared,
    start: u64,
    code: &'a [u8],
    /// One for each dword.
    steps: Vec<OnceLock<Box<Step>>>,
}

impl<'a> Program<'a> {
    /// `code` is mapped at `start`.
    pub fn new(target: Target, declared: Declared, base: u64, start: u64, code: &'a [u8]) -> Program<'a> {
        let steps = std::iter::repeat_with(OnceLock::new).take(code.len() / 4).collect();
        Program { target, declared, base, cleared: Cleared::new(code.len()), start, code, steps }
    }

    pub fn end(&self) -> u64 {
        self.start + self.code.len() as u64
    }

    fn slot(&self, pc: u64) -> Outcome<&OnceLock<Box<Step>>> {
        let slot =
            self.steps.get((pc.wrapping_sub(self.start) / 4) as usize).filter(|_| pc.is_multiple_of(4));
        slot.ok_or_else(|| FaultKind::InvalidInstruction.because(format!("there is no code at {pc:#x}")))
    }

    /// Lets a wild jump be blamed on the instruction that makes it.
    pub fn check_destination(&self, pc: u64) -> Outcome {
        self.slot(pc).map(drop)
    }

    pub fn fetch(&self, pc: u64) -> Outcome<&Step> {
        let slot = self.slot(pc)?;
        if let Some(step) = slot.get() {
            return Ok(step);
        }
        let (inst, size) = self.decode(pc)?;
        let step = Box::new(self.prepare(inst, pc - self.base, size as u64)?);
        Ok(slot.get_or_init(|| step))
    }

    pub fn decode(&self, pc: u64) -> Outcome<(Inst, usize)> {
        let bytes = self.code.get(pc.wrapping_sub(self.start) as usize..).unwrap_or_default();
        Inst::decode(bytes, &self.target)
            .map_err(|error| FaultKind::InvalidInstruction.because(error.message()))
    }

    pub fn prepare(&self, inst: Inst, address: u64, size: u64) -> Outcome<Step> {
        let (reads, writes) = registers(&inst, &self.target);
        reads.iter().chain(&writes).try_for_each(|reg| self.check_declared(*reg))?;
        let (class, action) = (inst.op.class(), Action::new(&inst, &self.target)?);
        Ok(Step { inst, address, size, class, reads, writes, action })
    }

    fn check_declared(&self, reg: Reg) -> Outcome {
        let (file, count) = match reg.file() {
            RegFile::Scalar if reg.is_sgpr() => ("SGPRs", self.declared.sgprs),
            RegFile::Scalar if reg == Reg::LDS_DIRECT => {
                return Err(FaultKind::Unsupported.because("lds_direct is not modelled"));
            }
            RegFile::Scalar => return Ok(()),
            RegFile::Vector => ("VGPRs", self.declared.vgprs),
            RegFile::Accumulator => ("AGPRs", self.declared.agprs),
        };
        if reg.number() + u16::from(reg.count()) <= count {
            return Ok(());
        }
        Err(FaultKind::UndeclaredRegister.because(format!("{reg} is beyond the descriptor's {count} {file}")))
    }
}

fn registers(inst: &Inst, target: &Target) -> (Regs, Regs) {
    let (mut reads, mut writes) = (Regs::new(), Regs::new());
    let stored = |operand: &Operand| operand.reg().filter(|reg| !reg.is_sizeless());
    let second = inst.dual.as_ref().map(|dual| Inst::new(dual.op, &[dual.def], &dual.srcs));
    for half in [Some(inst), second.as_ref()].into_iter().flatten() {
        let (effects, class) = (half.op.effects(), half.op.class());
        reads.extend(half.srcs.iter().filter_map(stored).chain(half.mods.nsa.iter()));
        writes.extend(half.defs.iter().filter_map(stored));
        // A load that fills half a register leaves the other half alone, without reading it.
        let accumulates = effects.contains(Effects::READS_DEF) && !effects.contains(Effects::LOADS);
        reads.extend(stored(&half.defs[0]).filter(|_| accumulates));
        let is_bounded_by_m0 = class == Class::Lds && target.generation() < Generation::Gfx9;
        reads.extend(
            (effects.contains(Effects::READS_M0) || is_bounded_by_m0 || half.mods.lds).then_some(Reg::M0),
        );
        reads.extend(effects.contains(Effects::READS_VCC).then(|| target.vcc()));
        reads.extend(effects.contains(Effects::READS_EXEC).then(|| target.exec()));
        writes.extend(effects.contains(Effects::WRITES_EXEC).then(|| target.exec()));
    }
    (reads, writes)
}

impl Step {
    pub fn reads_any(&self, regs: &[Reg]) -> bool {
        overlap(&self.reads, regs)
    }

    pub fn writes_any(&self, regs: &[Reg]) -> bool {
        overlap(&self.writes, regs)
    }
}

fn overlap(some: &[Reg], others: &[Reg]) -> bool {
    some.iter().any(|reg| others.iter().any(|other| reg.overlaps(*other)))
}
