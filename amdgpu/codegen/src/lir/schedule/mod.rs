//! Orders the instructions of each block: first to need few registers, then to start loads early.
//!
//! The order of the input is kept while it fits the registers that cost no occupancy, since it tends to
//! interleave independent work. What the function needs at its peak then fixes its occupancy, and loads
//! may use up the rest of the registers that go with that.

mod hoist;
mod pressure;
mod recompute;
mod sink;

use self::pressure::{Bank, Pressure};
use super::access::Order;
use super::divergence::{self, Divergence};
use super::loops::Loops;
use super::{Function, banks};
use crate::subtarget::Subtarget;

/// Below this, one more wave is not worth loads that wait for each other.
const LEAST_VGPRS: u32 = 32;
/// The SGPRs that hoisted scalar loads may bring a block up to.
const SGPRS: u32 = 64;

/// Returns [`banks::assign`] of the result, and keeps `divergence` up to date.
pub(crate) fn run(
    function: &mut Function,
    loops: &Loops,
    divergence: &mut Divergence,
    subtarget: &Subtarget,
    most_vgprs: u32,
) -> Vec<bool> {
    let comfortable = vgprs_within_reach(0, subtarget, most_vgprs);
    let order_for_pressure = |function: &mut Function, divergence: &Divergence| {
        let is_scalar = banks::assign(function, divergence, subtarget);
        let mut pressure = Pressure::new(function, loops, &is_scalar, subtarget);
        (relieve(function, &mut pressure, comfortable), pressure, is_scalar)
    };
    let (mut peak, mut pressure, mut is_scalar) = order_for_pressure(function, divergence);
    if peak > usable(most_vgprs) && recompute::run(function, divergence) {
        *divergence = divergence::analyse(function, loops);
        (peak, pressure, is_scalar) = order_for_pressure(function, divergence);
    }
    hoist_loads(function, &mut pressure, vgprs_within_reach(peak, subtarget, most_vgprs));
    is_scalar
}

/// Reorders the blocks that need more than `comfortable` VGPRs, and returns the most that any then needs.
fn relieve(function: &mut Function, pressure: &mut Pressure, comfortable: u32) -> u32 {
    let (mut peak, mut positions) = (0, Vec::new());
    for block in 0..function.blocks.len() {
        let mut own = pressure.peak(function, block, &function.blocks[block].insts);
        if own > comfortable {
            positions.resize(function.insts.len(), 0);
            let order = sink::order(function, block, &mut positions);
            let lower = pressure.peak(function, block, &order);
            if lower < own {
                (function.blocks[block].insts, own) = (order, lower);
            }
        }
        peak = peak.max(own);
    }
    peak
}

fn hoist_loads(function: &mut Function, pressure: &mut Pressure, vgprs: u32) {
    let budgets = [(Bank::Scalar, SGPRS), (Bank::Vector, vgprs)];
    let mut hoister = hoist::Hoister::new(function);
    for block in 0..function.blocks.len() {
        for (bank, budget) in budgets {
            let is_load = |inst: &super::Inst| {
                matches!(inst.op.order(), Order::Reads(_)) && pressure.bank_of(inst) == bank
            };
            if function.insts(block).any(is_load) {
                function.blocks[block].insts = hoister.order(function, block, pressure, bank, budget);
            }
        }
    }
}

/// How many values may be live in VGPRs at the occupancy that `peak` of them allow.
fn vgprs_within_reach(peak: u32, subtarget: &Subtarget, most: u32) -> u32 {
    let steps = (1..=subtarget.max_waves_per_simd())
        .rev()
        .map(|waves| subtarget.vgpr_budget(1, waves).max(LEAST_VGPRS));
    steps.map(|registers| usable(registers.min(most))).find(|&values| values >= peak).unwrap_or(peak)
}

/// How many values fit so many registers. Copies of operands and gaps between tuples take the rest.
fn usable(registers: u32) -> u32 {
    (registers - registers / 8).saturating_sub(4)
}
