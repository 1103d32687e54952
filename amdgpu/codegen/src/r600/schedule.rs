//! Orders each run into clauses and groups, and gives every variable its channel.
//!
//! It is a list scheduler that looks only a window ahead of the oldest instruction left, which bounds
//! both its time and the registers that it adds. Changing the kind of clause is slow, so it stays with
//! one kind while any instruction of that is ready.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bcforge_isa::evergreen::{AluOp, CHANNELS, MAX_CLAUSE_FETCHES, MAX_CLAUSE_SLOTS};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::mir::{Alu, End, Fetch, Inst, Kind, Place, Run, Var, VarInfo, Write, memory};
use super::pack::{Group, Locks, channel_of, with_locks_of};
use super::structure::Mark;

/// Five instructions and four literals.
const MAX_GROUP_SLOTS: usize = 7;

#[derive(Debug, Default)]
pub(super) struct Clause {
    pub locks: Locks,
    pub groups: Vec<Group>,
    slots: usize,
}

#[derive(Debug)]
pub(super) enum Item {
    Alu(Clause),
    Fetches(Vec<Fetch>),
    Write(Write),
    /// The ALU clause just before ends with the predicate.
    If,
    Mark(Mark),
}

struct Scheduler<'a> {
    vars: &'a mut [VarInfo],
    window: usize,
    /// How many variables each channel has been given.
    loads: [usize; CHANNELS],
    clause: Clause,
    items: Vec<Item>,
}

pub(super) fn run(runs: &[Run], vars: &mut [VarInfo], window: usize) -> Vec<Item> {
    let mut scheduler =
        Scheduler { vars, window, loads: [0; CHANNELS], clause: Clause::default(), items: Vec::new() };
    for run in runs {
        scheduler.run(&run.insts);
        match &run.end {
            End::If(test) => {
                scheduler.alone(test);
                scheduler.push(Item::If);
            }
            End::Mark(mark) => scheduler.push(Item::Mark(*mark)),
            End::Fence => {}
        }
    }
    scheduler.close_clause();
    scheduler.items
}

/// What must come before what, and which instructions of a run may go now.
struct Graph {
    successors: Vec<SmallVec<[usize; 2]>>,
    waits_for: Vec<usize>,
    /// The length of the longest chain that starts at each instruction.
    heights: Vec<u32>,
    ready: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Var(Var),
    Memory(u8),
}

fn storage(vars: impl IntoIterator<Item = Var>, kinds: u8) -> impl Iterator<Item = Storage> {
    vars.into_iter()
        .map(Storage::Var)
        .chain(memory::EACH.into_iter().filter(move |kind| kinds & kind != 0).map(Storage::Memory))
}

impl Graph {
    fn new(insts: &[Inst]) -> Graph {
        let (mut successors, mut waits_for) = (vec![SmallVec::new(); insts.len()], vec![0; insts.len()]);
        // The last writer of each piece of storage, and its readers since.
        let mut accesses: HashMap<Storage, (Option<usize>, Vec<usize>)> = HashMap::new();
        for (index, inst) in insts.iter().enumerate() {
            let mut earlier = Vec::new();
            for read in storage(inst.reads(), inst.loads) {
                let (writer, readers) = accesses.entry(read).or_default();
                earlier.extend(*writer);
                readers.push(index);
            }
            for written in storage(inst.writes(), inst.stores) {
                let (writer, readers) = accesses.entry(written).or_default();
                earlier.extend(writer.replace(index).into_iter().chain(readers.drain(..)));
            }
            for before in earlier.into_iter().filter(|&before| before != index) {
                successors[before].push(index);
                waits_for[index] += 1;
            }
        }
        let mut heights = vec![0; insts.len()];
        for index in (0..insts.len()).rev() {
            heights[index] =
                successors[index].iter().map(|&next: &usize| heights[next] + 1).max().unwrap_or(0);
        }
        let ready = (0..insts.len()).filter(|&index| waits_for[index] == 0).collect();
        Graph { successors, waits_for, heights, ready }
    }

    /// The oldest instruction left is always among them.
    fn candidates(&self, window: usize) -> impl Iterator<Item = usize> + '_ {
        let oldest = self.ready.first().copied().unwrap_or(0);
        self.ready.range(..oldest + window).copied()
    }

    fn finish(&mut self, index: usize) {
        self.ready.remove(&index);
        for &next in &self.successors[index] {
            self.waits_for[next] -= 1;
            self.ready.extend((self.waits_for[next] == 0).then_some(next));
        }
    }
}

impl Scheduler<'_> {
    fn close_clause(&mut self) {
        if !self.clause.groups.is_empty() {
            self.items.push(Item::Alu(std::mem::take(&mut self.clause)));
        }
    }

    fn push(&mut self, item: Item) {
        self.close_clause();
        self.items.push(item);
    }

    fn run(&mut self, insts: &[Inst]) {
        let mut graph = Graph::new(insts);
        while !graph.ready.is_empty() {
            self.groups(insts, &mut graph);
            if !self.fetches(insts, &mut graph) {
                self.writes(insts, &mut graph);
            }
        }
    }

    /// Tells whether any was ready.
    fn fetches(&mut self, insts: &[Inst], graph: &mut Graph) -> bool {
        let as_fetch = |index: usize| {
            if let Kind::Fetch(fetch) = &insts[index].kind { Some((index, fetch)) } else { None }
        };
        let ready: Vec<(usize, &Fetch)> =
            graph.candidates(self.window).filter_map(as_fetch).take(MAX_CLAUSE_FETCHES).collect();
        for &(index, fetch) in &ready {
            for var in fetch.results.into_iter().flatten() {
                self.settle(var, self.channels(Some(Place::Var(var)))[0]);
            }
            graph.finish(index);
        }
        if !ready.is_empty() {
            self.push(Item::Fetches(ready.iter().map(|&(_, fetch)| fetch.clone()).collect()));
        }
        !ready.is_empty()
    }

    fn writes(&mut self, insts: &[Inst], graph: &mut Graph) {
        let as_write = |index: usize| {
            if let Kind::Write(write) = &insts[index].kind { Some((index, write)) } else { None }
        };
        while let Some((index, write)) = { graph.candidates(self.window).find_map(as_write) } {
            self.push(Item::Write(write.clone()));
            graph.finish(index);
        }
    }

    /// Makes groups until no ALU instruction is ready.
    fn groups(&mut self, insts: &[Inst], graph: &mut Graph) {
        // A pair of which the group before holds the first half.
        let mut begun: Option<usize> = None;
        loop {
            let is_new_alu = |&index: &usize| !insts[index].alus().is_empty() && Some(index) != begun;
            let mut candidates: Vec<usize> = graph.candidates(self.window).filter(is_new_alu).collect();
            candidates.sort_by_key(|&index| Reverse(graph.heights[index]));
            let (mut group, mut finished) = (Group::default(), SmallVec::<[usize; 5]>::new());
            let mut may_begin = begun.is_none();
            match (begun.take(), candidates.first()) {
                (Some(index), _) => {
                    self.add_first(&mut group, &insts[index].alus()[1]);
                    finished.push(index);
                }
                (None, Some(&first)) if insts[first].alus()[0].op == AluOp::GROUP_BARRIER => {
                    self.alone(&insts[first].alus()[0]);
                    graph.finish(first);
                    continue;
                }
                (None, Some(&first)) => self.make_room(insts[first].alus()),
                (None, None) => return,
            }
            for index in candidates {
                let (alus, is_pair) = (insts[index].alus(), insts[index].alus().len() == 2);
                let is_allowed =
                    alus[0].op != AluOp::GROUP_BARRIER && (may_begin || !is_pair) && !group.is_full();
                if is_allowed && self.add(&mut group, alus) {
                    match is_pair {
                        true => (begun, may_begin) = (Some(index), false),
                        false => finished.push(index),
                    }
                }
            }
            self.push_group(group);
            finished.into_iter().for_each(|index| graph.finish(index));
        }
    }

    /// Starts another clause unless this has the locks for `alus`, and the slots for a pair's two groups.
    fn make_room(&mut self, alus: &[Alu]) {
        if self.clause.slots + 2 * MAX_GROUP_SLOTS > MAX_CLAUSE_SLOTS
            || with_locks_of(self.clause.locks, alus).is_none()
        {
            self.close_clause();
        }
    }

    fn push_group(&mut self, group: Group) {
        self.clause.slots += group.slots();
        self.clause.groups.push(group);
    }

    /// Gives an instruction a group to itself.
    fn alone(&mut self, alu: &Alu) {
        let mut group = Group::default();
        self.make_room(std::slice::from_ref(alu));
        self.add_first(&mut group, alu);
        self.push_group(group);
    }

    fn add_first(&mut self, group: &mut Group, alu: &Alu) {
        let fits = self.add(group, std::slice::from_ref(alu));
        assert!(fits, "any one instruction fits an empty group");
    }

    /// Adds the first of `alus` if it fits, and takes the locks for them all.
    fn add(&mut self, group: &mut Group, alus: &[Alu]) -> bool {
        let Some(locks) = with_locks_of(self.clause.locks, alus) else { return false };
        let mut alu = alus[0].clone();
        // A result of the group before comes through no port.
        for operand in &mut alu.operands {
            let unit = self.clause.groups.last().and_then(|previous| previous.unit_of(operand.place));
            operand.place = unit.map_or(operand.place, Place::Previous);
        }
        let Some(channel) = group.add(alu, &self.channels(alus[0].result), self.vars) else { return false };
        alus[0].writes().into_iter().for_each(|var| self.settle(var, channel));
        self.clause.locks = locks;
        true
    }

    /// The channels that a result may have, the emptiest first. What has no result runs in unit X.
    fn channels(&self, result: Option<Place>) -> SmallVec<[u8; CHANNELS]> {
        if let Some(channel) = result.map_or(Some(0), |place| channel_of(place, self.vars)) {
            return SmallVec::from_slice(&[channel]);
        }
        let mut channels: SmallVec<[u8; CHANNELS]> = (0..CHANNELS as u8).rev().collect();
        channels.sort_by_key(|&channel| self.loads[usize::from(channel)]);
        channels
    }

    fn settle(&mut self, var: Var, channel: u8) {
        self.vars[var].channel = Some(channel);
        self.loads[usize::from(channel)] += 1;
    }
}
