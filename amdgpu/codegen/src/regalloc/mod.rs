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
mod liveness;
mod spill;

use bcforge_isa::Reg;
use bitvec::prelude::*;

use crate::mir::{File, Function, Run};

/// A set of registers, by [`Reg::index`].
pub(crate) type RegSet = BitArr!(for Reg::INDEX_LIMIT, in u64);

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
#[derive(Clone, Debug, Default)]
pub(crate) struct Allocation {
    index: Vec<u16>,
    /// Every register that some variable has.
    pub used: RegSet,
}

impl Allocation {
    pub fn reg(&self, run: Run) -> Reg {
        Reg::new(self.index[run.first as usize], run.count)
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
                    for (var, offset) in bundle.vars(function) {
                        let index = base + offset as u16;
                        allocation.index[var as usize] = index;
                        if !bundle.lanes[offset].is_empty() {
                            allocation.used.set(index.into(), true);
                        }
                    }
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
