//! Decides which registers a function may use, has them allocated, and lays out its frame.
//!
//! A frame holds, in this order: incoming arguments, allocas, spilled VGPRs and saved VGPRs. Spilled
//! and saved SGPRs live in the lanes of VGPRs that are set aside for them.

use std::cell::LazyCell;

use bcforge_isa::{Features, Reg, RegFile};

use crate::abi::shader::CHAIN_FREE_VGPRS;
use crate::abi::{self, ScratchSource, StackUse, Start};
use crate::error::{Fault, Result};
use crate::mir::{Constraint, File, Function, Group, Inst, Kind};
use crate::regalloc::{self, Allocation, NO_REGS, Pool, RegSet};
use crate::subtarget::Subtarget;

const VGPR_COUNT: u16 = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The function must stay below this many VGPRs to be launched.
    pub vgprs: u32,
    /// How many registers of each file the allocator gets, at most.
    pub allocatable_sgprs: usize,
    pub allocatable_vgprs: usize,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub stack: StackUse,
    pub allocation: Allocation,
    /// A pair of SGPRs that is free everywhere, unless inline assembly names them all.
    pub temporary: Option<Reg>,
    /// The buffer through which private memory is reached, on chips that need one.
    pub resource: Reg,
    /// The VGPRs whose lanes hold SGPRs.
    pub lane_vgprs: Vec<Reg>,
    /// The caller's SGPRs, each with its lane.
    pub saved_sgprs: Vec<(Reg, u32)>,
    /// The caller's VGPRs, each with its offset.
    pub saved_vgprs: Vec<(Reg, u32)>,
    /// How many at the end of `saved_vgprs` are saved in their inactive lanes too.
    pub wholly_saved: usize,
    pub spill_offset: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub size: u32,
}

struct Planner<'a> {
    function: &'a mut Function,
    subtarget: &'a Subtarget,
    stack: StackUse,
    budget: Budget,
    check: bool,
    fixed: RegSet,
    allocation: Allocation,
}

pub(crate) fn run(
    function: &mut Function,
    subtarget: &Subtarget,
    stack: StackUse,
    start: Option<&Start>,
    budget: Budget,
    check: bool,
) -> Result<Frame> {
    let fixed = fixed_registers(function.groups.iter());
    let temporary = choose_temporary(function, stack, &fixed);
    // A call that names many VGPRs needs them anyway, and some more that it preserves.
    let named = (0..VGPR_COUNT)
        .rfind(|&number| fixed[usize::from(Reg::vgpr(number, 1).index())])
        .filter(|_| stack.has_calls);
    let budget = Budget { vgprs: budget.vgprs.max(named.map_or(0, |last| u32::from(last) + 16)), ..budget };
    let mut planner =
        Planner { function, subtarget, stack, budget, check, fixed, allocation: Allocation::default() };
    let (resource, spilled_sgprs) = planner.allocate_sgprs(start, temporary)?;
    let saved_sgprs: Vec<(Reg, u32)> = planner.sgprs_to_save().zip(spilled_sgprs..).collect();
    let lane_count = (spilled_sgprs + saved_sgprs.len() as u32).div_ceil(subtarget.wave_size()) as usize;
    let whole_wave = planner.allocate_whole_wave()?;
    let (lane_vgprs, spilled_vgprs) = planner.allocate_vgprs(lane_count, &whole_wave)?;

    if stack.is_chained && lane_vgprs.iter().chain(&whole_wave).any(|reg| reg.number() >= CHAIN_FREE_VGPRS) {
        return Err(Fault::limit(format!(
            "a chained shader may change the inactive lanes of only {CHAIN_FREE_VGPRS} VGPRs"
        )));
    }

    let spill_offset = stack.bytes.next_multiple_of(4);
    let save_offset = spill_offset + 4 * spilled_vgprs;
    let whole: Vec<Reg> = lane_vgprs.iter().chain(&whole_wave).copied().filter(|_| !stack.is_entry).collect();
    let to_save = planner.vgprs_to_save().filter(|reg| !whole.contains(reg)).chain(whole.iter().copied());
    let saved_vgprs: Vec<(Reg, u32)> = to_save.zip((save_offset..).step_by(4)).collect();
    let align = if stack.moves_stack_pointer() { abi::STACK_ALIGN } else { 4 };
    Ok(Frame {
        stack,
        allocation: planner.allocation,
        temporary,
        resource,
        lane_vgprs,
        saved_sgprs,
        size: (save_offset + 4 * saved_vgprs.len() as u32).next_multiple_of(align),
        saved_vgprs,
        wholly_saved: whole.len(),
        spill_offset,
        spilled_sgprs,
        spilled_vgprs,
    })
}

impl Planner<'_> {
    /// Hands out at most `limit` of the registers in `order`. Returns the number of spill slots.
    fn allocate(&mut self, file: File, mut order: Vec<u16>, limit: usize) -> Result<u32> {
        order.truncate(limit);
        order.sort_by_key(|&index| self.stack.must_preserve(index));
        let mut preserved = NO_REGS;
        order.iter().for_each(|&index| preserved[usize::from(index)] = self.stack.survives_calls(index));
        let pool = Pool { file, order, preserved, aligned_vgprs: self.subtarget.has_aligned_vgprs() };
        let slots = regalloc::allocate(self.function, &pool, &mut self.allocation).map_err(|_| {
            let name = if file == File::Scalar { "SGPRs" } else { "VGPRs" };
            Fault::limit(format!("one instruction needs more than the {} {name} available", pool.order.len()))
        })?;
        if self.check {
            regalloc::checker::run(self.function, &pool, &self.allocation).map_err(Fault::internal)?;
        }
        Ok(slots)
    }

    /// Returns where the scratch resource lies, and the number of spill slots.
    ///
    /// An entry point that builds the resource itself holds back the highest registers for it, and then
    /// takes the lowest that stay unused.
    fn allocate_sgprs(&mut self, start: Option<&Start>, temporary: Option<Reg>) -> Result<(Reg, u32)> {
        let (stack, count) = (self.stack, self.subtarget.usable_sgprs() as u16);
        let has_stack = !stack.is_entry || stack.moves_stack_pointer();
        let mut reserved = Vec::from_iter(temporary);
        reserved.extend([abi::STACK_POINTER, abi::FRAME_POINTER].into_iter().filter(|_| has_stack));
        let given = match start.map(|start| start.scratch) {
            _ if self.subtarget.has_flat_scratch() => Some(abi::SCRATCH_RESOURCE),
            Some(source) if stack.has_chain || source == ScratchSource::Chained => {
                Some(abi::CHAIN_SCRATCH_RESOURCE)
            }
            None | Some(ScratchSource::Given) => Some(abi::SCRATCH_RESOURCE),
            _ => None,
        };
        let first = start.map_or(0, |start| start.first_free_sgpr.next_multiple_of(4));
        let suits = |quad: &Reg| {
            quad.indices().all(|index| !self.fixed[index] && stack.survives_calls(index as u16))
                && !reserved.iter().any(|reg| reg.overlaps(*quad))
        };
        let quads: Vec<Reg> =
            (first..count - 3).step_by(4).map(|number| Reg::sgpr(number, 4)).filter(suits).collect();
        let held_back = given
            .or(quads.last().copied())
            .ok_or_else(|| Fault::limit("no SGPRs are left for the scratch resource"))?;
        if !self.subtarget.has_flat_scratch() {
            reserved.extend([held_back].into_iter().chain(stack.has_calls.then_some(abi::SCRATCH_RESOURCE)));
        }
        let is_free = |&number: &u16| !reserved.iter().any(|reg| reg.overlaps(Reg::sgpr(number, 1)));
        let slots =
            self.allocate(File::Scalar, (0..count).filter(is_free).collect(), self.budget.allocatable_sgprs)?;
        let unused = quads.into_iter().find(|quad| !self.allocation.used[quad.indices()].contains(&true));
        Ok((given.or(unused).unwrap_or(held_back), slots))
    }

    fn vgprs(&self) -> impl DoubleEndedIterator<Item = u16> + Clone + use<> {
        (0..VGPR_COUNT.min(self.budget.vgprs as u16)).map(|number| Reg::vgpr(number, 1).index())
    }

    /// Values that fill inactive lanes would destroy what those lanes keep for later, so they get
    /// registers that nothing else uses. Returns them.
    fn allocate_whole_wave(&mut self) -> Result<Vec<Reg>> {
        if !self.function.groups.iter().any(|group| group.file == File::WholeWave) {
            return Ok(Vec::new());
        }
        let order = self.vgprs().filter(|&index| !self.fixed[usize::from(index)]).collect();
        if self.allocate(File::WholeWave, order, usize::MAX)? > 0 {
            return Err(Fault::limit(format!(
                "the whole-wave values do not fit in {} VGPRs",
                self.budget.vgprs
            )));
        }
        Ok(self
            .vgprs()
            .filter(|&index| self.allocation.used[usize::from(index)])
            .map(|index| Reg::new(index, 1))
            .collect())
    }

    /// Returns `lane_count` VGPRs for SGPRs to live in, and the number of spill slots. As for the
    /// resource, the highest are held back and the lowest are taken.
    fn allocate_vgprs(&mut self, lane_count: usize, taken: &[Reg]) -> Result<(Vec<Reg>, u32)> {
        let all = self.vgprs().filter(|&index| !taken.contains(&Reg::new(index, 1)));
        let (fixed, stack) = (self.fixed, self.stack);
        let suits_lanes = |&index: &u16| !fixed[usize::from(index)] && stack.survives_calls(index);
        let held_back: Vec<u16> = all.clone().rev().filter(suits_lanes).take(lane_count).collect();
        if held_back.len() < lane_count {
            return Err(Fault::limit(format!("the spilled SGPRs do not fit in {} VGPRs", self.budget.vgprs)));
        }
        let order = all.clone().filter(|index| !held_back.contains(index)).collect();
        let slots = self.allocate(File::Vector, order, self.budget.allocatable_vgprs)?;
        let unused = all.filter(suits_lanes).filter(|&index| !self.allocation.used[usize::from(index)]);
        Ok((unused.take(lane_count).map(|index| Reg::new(index, 1)).collect(), slots))
    }

    /// The registers that the caller expects back, and that this function or its callees change.
    fn changed_but_preserved(&self, indices: std::ops::Range<u16>) -> impl Iterator<Item = Reg> + '_ {
        let is_changed =
            |index: u16| self.allocation.used[usize::from(index)] || !self.stack.survives_calls(index);
        indices
            .filter(move |&index| self.stack.must_preserve(index) && is_changed(index))
            .map(|index| Reg::new(index, 1))
    }

    fn sgprs_to_save(&self) -> impl Iterator<Item = Reg> + '_ {
        let frame_pointer = self.stack.frame_base().filter(|&base| base == abi::FRAME_POINTER);
        let others = self.changed_but_preserved(0..self.subtarget.usable_sgprs() as u16);
        others
            .filter(move |&reg| reg != abi::STACK_POINTER && Some(reg) != frame_pointer)
            .chain(frame_pointer)
    }

    fn vgprs_to_save(&self) -> impl Iterator<Item = Reg> + '_ {
        let returns = self
            .function
            .blocks
            .last()
            .into_iter()
            .flat_map(|block| &block.insts)
            .filter(|inst| inst.kind == Kind::Return);
        let results = fixed_registers(returns.flat_map(Inst::used).map(|var| self.function.group(var)));
        // gfx908 preserves no AGPRs.
        let is_kept =
            |reg: &Reg| reg.file() == RegFile::Vector || self.subtarget.has_feature(Features::CDNA2);
        let all = self.changed_but_preserved(Reg::vgpr(0, 1).index()..Reg::INDEX_LIMIT as u16);
        all.filter(is_kept).filter(move |reg| !results[usize::from(reg.index())])
    }
}

fn fixed_registers<'a>(groups: impl Iterator<Item = &'a Group>) -> RegSet {
    let mut set = NO_REGS;
    groups.for_each(|group| {
        if let Constraint::Fixed(reg) = group.constraint {
            set[reg.indices()].fill(true);
        }
    });
    set
}

/// A pair that carries no argument, need not be saved, and holds no operand of inline assembly.
fn choose_temporary(function: &Function, stack: StackUse, fixed: &RegSet) -> Option<Reg> {
    const CANDIDATES: std::ops::Range<u16> = 40..88;
    let operands = LazyCell::new(|| {
        fixed_registers(function.insts().flat_map(Inst::used_runs).map(|run| function.group(run.first)))
    });
    let mut pairs = CANDIDATES
        .step_by(2)
        .filter(|&number| !stack.must_preserve(number))
        .map(|number| Reg::sgpr(number, 2));
    pairs.find(|pair| {
        let is_resource = stack.has_chain && pair.overlaps(abi::CHAIN_SCRATCH_RESOURCE);
        !is_resource && !pair.indices().any(|index| fixed[index] && operands[index])
    })
}

/// The refusal of a function that needs [`Frame::temporary`] and has none.
pub(super) fn no_temporary() -> Fault {
    Fault::limit("inline assembly leaves no pair of SGPRs for a far jump or a far spill")
}
