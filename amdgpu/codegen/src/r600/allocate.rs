//! Gives each variable a register, by a linear scan over the scheduled code. Nothing is spilled.
//!
//! A write changes only the active lanes, and a lane passes through the code in order except at the
//! end of a loop. So a variable is live from its first write to its last read, and to the end of any loop
//! that it enters.

use bcforge_isa::evergreen::CHANNELS;

use super::Frame;
use super::mir::{Alu, Var, VarInfo};
use super::schedule::Item;
use super::structure::Mark;

/// Drivers keep the last four of the 128 for temporaries within a clause.
pub(super) const USABLE_REGISTERS: usize = 124;

pub(super) struct Allocation {
    /// By variable.
    pub registers: Vec<u8>,
    pub count: u8,
}

/// A step reads at an even time and writes at the next, so a result may replace an operand.
#[derive(Clone, Copy)]
struct Interval {
    start: usize,
    end: usize,
}

struct Liveness {
    intervals: Vec<Option<Interval>>,
    now: usize,
    /// When each of the loops around this point began, and the variables from before it that it uses.
    loops: Vec<(usize, Vec<Var>)>,
}

impl Liveness {
    fn touch(&mut self, var: Var, time: usize) {
        let interval = self.intervals[var].get_or_insert(Interval { start: time, end: time });
        interval.end = time;
        let outermost = self.loops.partition_point(|&(began, _)| began <= interval.start);
        self.loops.get_mut(outermost).into_iter().for_each(|(_, entering)| entering.push(var));
    }

    fn step(&mut self, reads: impl IntoIterator<Item = Var>, writes: impl IntoIterator<Item = Var>) {
        self.now += 2;
        reads.into_iter().for_each(|var| self.touch(var, self.now));
        writes.into_iter().for_each(|var| self.touch(var, self.now + 1));
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Alu(clause) => {
                for group in &clause.groups {
                    self.step(group.alus().flat_map(Alu::reads), group.alus().filter_map(Alu::writes));
                }
            }
            Item::Fetches(fetches) => fetches
                .iter()
                .for_each(|fetch| self.step([fetch.address], fetch.results.into_iter().flatten())),
            Item::Write(write) => self.step(write.data.iter().copied().chain([write.index]), []),
            Item::Mark(Mark::Loop) => self.loops.push((self.now + 2, Vec::new())),
            Item::Mark(Mark::EndLoop) => {
                let (_, entering) = self.loops.pop().unwrap_or_default();
                self.step(entering, []);
            }
            Item::If | Item::Mark(_) => {}
        }
    }
}

fn intervals(items: &[Item], vars: &[VarInfo]) -> Vec<Option<Interval>> {
    let intervals = vars.iter().map(|var| var.input.map(|_| Interval { start: 0, end: 0 })).collect();
    let mut liveness = Liveness { intervals, now: 0, loops: Vec::new() };
    items.iter().for_each(|item| liveness.item(item));
    liveness.intervals
}

/// `None` if there are too few registers.
pub(super) fn run(items: &[Item], vars: &[VarInfo], frame: Frame) -> Option<Allocation> {
    let mut live: Vec<(Var, Interval)> = intervals(items, vars)
        .into_iter()
        .enumerate()
        .filter_map(|(var, interval)| Some((var, interval?)))
        .collect();
    let leader = |var: Var| vars[var].leader.unwrap_or(var);
    live.sort_by_key(|&(var, interval)| (leader(var), interval.start));
    let mut bundles: Vec<&[(Var, Interval)]> = live.chunk_by(|a, b| leader(a.0) == leader(b.0)).collect();
    bundles.sort_by_key(|bundle| bundle[0].1.start);

    // When each channel of each register is next free.
    let mut free_from = [[0; CHANNELS]; USABLE_REGISTERS];
    let frame_rows =
        usize::from(Frame::FIRST_REGISTER)..usize::from(Frame::FIRST_REGISTER) + frame.rows as usize;
    let mut count = if frame_rows.is_empty() { 1 } else { frame_rows.end };
    free_from[frame_rows].iter_mut().for_each(|row| row[..frame.channels as usize].fill(usize::MAX));

    let channel = |var: Var| usize::from(vars[var].channel.expect("the scheduler has seen every variable"));
    let mut registers = vec![0; vars.len()];
    for bundle in bundles {
        let has_room = |row: &[usize; CHANNELS]| {
            bundle.iter().all(|&(var, interval)| row[channel(var)] <= interval.start)
        };
        let register =
            vars[bundle[0].0].input.map(usize::from).or_else(|| free_from.iter().position(has_room))?;
        for &(var, interval) in bundle {
            (registers[var], free_from[register][channel(var)]) = (register as u8, interval.end + 1);
        }
        count = count.max(register + 1);
    }
    Some(Allocation { registers, count: count as u8 })
}
