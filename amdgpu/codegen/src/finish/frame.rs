//! Decides which registers a function may use, has them allocated, and lays out its frame.
//!
//! A frame holds, in this order: incoming arguments, allocas, spilled VGPRs and saved VGPRs. Spilled
//! and saved SGPRs live in the lanes of VGPRs that are set aside for them.

use bcforge_isa::Reg;

use crate::abi::{self, StackUse};
use crate::error::{Fault, Result};
use crate::mir::{Constraint, File, Function, Group, Inst};
use crate::regalloc::{self, Allocation, Pool, RegSet};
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
    /// A pair of SGPRs that is free everywhere.
    pub temporary: Reg,
    /// The VGPRs whose lanes hold SGPRs.
    pub lane_vgprs: Vec<Reg>,
    /// The caller's SGPRs, each with its lane.
    pub saved_sgprs: Vec<(Reg, u32)>,
    /// The caller's VGPRs, each with its offset. All lanes of `lane_vgprs` are saved.
    pub saved_vgprs: Vec<(Reg, u32)>,
    pub spill_offset: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub size: u32,
}

pub(crate) fn run(
    function: &mut Function,
    subtarget: &Subtarget,
    stack: StackUse,
    budget: Budget,
    check: bool,
) -> Result<Frame> {
    let fixed = fixed_registers(function.groups.iter());
    let temporary = choose_temporary(function)?;
    let mut allocation = Allocation::default();
    let mut allocate = |file: File, mut order: Vec<u16>, limit: usize, allocation: &mut Allocation| {
        order.truncate(limit);
        if !stack.is_kernel {
            order.sort_by_key(|&index| abi::is_preserved(index));
        }
        let mut preserved = RegSet::ZERO;
        order.iter().for_each(|&index| preserved.set(index.into(), abi::is_preserved(index)));
        let pool = Pool { file, order, preserved, aligned_vgprs: subtarget.has_aligned_vgprs() };
        let slots = regalloc::allocate(function, &pool, allocation).map_err(|_| {
            let name = if file == File::Scalar { "SGPRs" } else { "VGPRs" };
            Fault::limit(format!("one instruction needs more than the {} {name} available", pool.order.len()))
        })?;
        if check {
            regalloc::checker::run(function, &pool, allocation).map_err(Fault::internal)?;
        }
        Ok::<u32, Fault>(slots)
    };

    let sgprs = allocatable_sgprs(subtarget, stack, temporary);
    let spilled_sgprs = allocate(File::Scalar, sgprs, budget.allocatable_sgprs, &mut allocation)?;
    let saved_sgprs: Vec<(Reg, u32)> = sgprs_to_save(stack, &allocation).zip(spilled_sgprs..).collect();
    let lane_count = (spilled_sgprs + saved_sgprs.len() as u32).div_ceil(subtarget.wave_size()) as usize;

    // The highest registers are held back for lanes, but the lowest that stay unused are taken.
    let all_vgprs = (0..VGPR_COUNT.min(budget.vgprs as u16)).map(|number| Reg::vgpr(number, 1).index());
    let suits_lanes =
        |&index: &u16| !fixed[usize::from(index)] && (!stack.has_calls || abi::is_preserved(index));
    let held_back: Vec<u16> = all_vgprs.clone().rev().filter(suits_lanes).take(lane_count).collect();
    if held_back.len() < lane_count {
        return Err(Fault::limit(format!("the spilled SGPRs do not fit in {} VGPRs", budget.vgprs)));
    }
    let vgprs = all_vgprs.clone().filter(|index| !held_back.contains(index)).collect();
    let spilled_vgprs = allocate(File::Vector, vgprs, budget.allocatable_vgprs, &mut allocation)?;
    let unused = all_vgprs.filter(suits_lanes).filter(|&index| !allocation.used[usize::from(index)]);
    let lane_vgprs: Vec<Reg> = unused.take(lane_count).map(|index| Reg::new(index, 1)).collect();

    let spill_offset = stack.bytes.next_multiple_of(4);
    let save_offset = spill_offset + 4 * spilled_vgprs;
    let to_save =
        preserved_in_use(&allocation).filter(|reg| !reg.is_scalar()).chain(lane_vgprs.iter().copied());
    let saved_vgprs: Vec<(Reg, u32)> =
        to_save.filter(|_| !stack.is_kernel).zip((save_offset..).step_by(4)).collect();
    let align = if stack.moves_stack_pointer() { abi::STACK_ALIGN } else { 4 };
    let size = (save_offset + 4 * saved_vgprs.len() as u32).next_multiple_of(align);
    Ok(Frame {
        stack,
        allocation,
        temporary,
        lane_vgprs,
        saved_sgprs,
        saved_vgprs,
        spill_offset,
        spilled_sgprs,
        spilled_vgprs,
        size,
    })
}

fn fixed_registers<'a>(groups: impl Iterator<Item = &'a Group>) -> RegSet {
    let mut set = RegSet::ZERO;
    for group in groups {
        if let Constraint::Fixed(reg) = group.constraint {
            set[reg.indices()].fill(true);
        }
    }
    set
}

/// A pair that carries no argument, need not be saved, and holds no operand of inline assembly.
fn choose_temporary(function: &Function) -> Result<Reg> {
    const CANDIDATES: std::ops::Range<u16> = 40..96;
    let mut pairs =
        CANDIDATES.step_by(2).filter(|&number| !abi::is_preserved(number)).map(|n| Reg::sgpr(n, 2));
    let operands = fixed_registers(function.insts().flat_map(Inst::used).map(|var| function.group(var)));
    pairs
        .find(|pair| operands[pair.indices()].not_any())
        .ok_or_else(|| Fault::limit("inline assembly leaves no pair of SGPRs for the compiler"))
}

fn allocatable_sgprs(subtarget: &Subtarget, stack: StackUse, temporary: Reg) -> Vec<u16> {
    let has_stack = !stack.is_kernel || stack.moves_stack_pointer();
    let reserved = [
        Some(temporary),
        (!subtarget.has_flat_scratch()).then_some(abi::SCRATCH_RESOURCE),
        has_stack.then_some(abi::STACK_POINTER),
        has_stack.then_some(abi::FRAME_POINTER),
    ];
    let is_free = |&number: &u16| !reserved.iter().flatten().any(|reg| reg.overlaps(Reg::sgpr(number, 1)));
    (0..subtarget.addressable_sgprs() as u16).filter(is_free).collect()
}

fn preserved_in_use(allocation: &Allocation) -> impl Iterator<Item = Reg> + '_ {
    let indices = allocation.used.iter_ones().map(|index| index as u16);
    indices.filter(|&index| abi::is_preserved(index)).map(|index| Reg::new(index, 1))
}

fn sgprs_to_save(stack: StackUse, allocation: &Allocation) -> impl Iterator<Item = Reg> + '_ {
    let frame_pointer = stack.frame_base().filter(|&base| base == abi::FRAME_POINTER);
    let others = preserved_in_use(allocation)
        .filter(move |&reg| reg != abi::STACK_POINTER && Some(reg) != frame_pointer);
    others.chain(frame_pointer).filter(move |_| !stack.is_kernel)
}
