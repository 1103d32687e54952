//! Register allocation, one file at a time: SGPRs over the linear graph, then VGPRs over the logical.
//!
//! Each 32-bit variable has live segments of its own, so the unused parts of a wide tuple are free
//! for others. Groups that copies join are merged into bundles, and each bundle takes the first
//! registers that are free wherever it is live. If the bundles do not all fit, the busiest are placed
//! first, the rest are spilled, and the process starts again. A variable never changes its place,
//! so no code is needed on edges, and nothing is ever inserted between two values of `exec`.

mod assign;
pub(crate) mod checker;
mod coalesce;
mod live_out;
mod liveness;
mod spill;

use bcforge_isa::Reg;

use crate::mir::{File, Function, Run};

/// A set of registers, by [`Reg::index`].
pub(crate) type RegSet = [bool; Reg::INDEX_LIMIT];

pub(crate) const NO_REGS: RegSet = [false; Reg::INDEX_LIMIT];

/// The registers of one file that the allocator may hand out.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub file: File,
    /// Indices, best first.
    pub order: Vec<u16>,
    /// The registers that keep their value over a call.
    pub preserved: RegSet,
    /// Tuples of VGPRs start at even numbers.
    pub aligned_vgprs: bool,
}

/// The number that the first of `count` registers must be a multiple of.
pub(crate) fn alignment(file: File, count: usize, aligned_vgprs: bool) -> usize {
    match (file, count) {
        (_, 1) => 1,
        (File::Scalar, 2) => 2,
        (File::Scalar, _) => 4,
        _ => 1 + usize::from(aligned_vgprs),
    }
}

/// The register of each variable that is not in a spill slot.
#[derive(Clone, Debug)]
pub(crate) struct Allocation {
    index: Vec<u16>,
    /// Every register that some variable has.
    pub used: RegSet,
}

impl Default for Allocation {
    fn default() -> Allocation {
        Allocation { index: Vec::new(), used: NO_REGS }
    }
}

impl Allocation {
    pub fn reg(&self, run: Run) -> Reg {
        Reg::new(self.index[run.first as usize], run.count)
    }

    fn record(&mut self, function: &Function, bundle: &coalesce::Bundle, base: u16) {
        for &(group, offset) in &bundle.members {
            let vars = function.groups[group as usize].run.vars();
            vars.zip(base + u16::from(offset)..).for_each(|(var, index)| self.index[var as usize] = index);
        }
        for (lane, used) in bundle.lanes.iter().zip(&mut self.used[base.into()..]) {
            *used |= !lane.is_empty();
        }
    }
}

/// Some instruction needs more registers at once than the pool has.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OutOfRegisters;

/// Gives each variable of the pool's file a register or a slot. Returns the number of slots.
pub(crate) fn allocate(
    function: &mut Function,
    pool: &Pool,
    allocation: &mut Allocation,
) -> Result<u32, OutOfRegisters> {
    let mut slots = 0;
    loop {
        let mut liveness = liveness::compute(function, pool.file);
        let bundles = coalesce::run(function, pool, &mut liveness);
        match assign::run(function, pool, &bundles, &liveness.calls)? {
            assign::Outcome::Placed(bases) => {
                allocation.index.resize(function.var_count(), 0);
                for (bundle, base) in bundles.list.iter().zip(bases) {
                    allocation.record(function, bundle, base);
                }
                return Ok(slots);
            }
            assign::Outcome::Spill(victims) => {
                slots =
                    spill::run(function, pool.file, victims.iter().map(|&index| &bundles.list[index]), slots);
            }
        }
    }
}
