//! Inserts waits, so that no register is touched while an access is still filling or reading it.
//!
//! Hardware counts the accesses in flight. While they return in order, one that `n` later accesses
//! have followed is complete once its counter is down to `n`. Scalar loads return in any order, a flat
//! access may go either way, and different kinds that share a counter overtake each other. With those
//! in flight only zero says anything.
//!
//! A scalar load also holds up vector stores, which could overtake it and change what it reads.

use bcforge_isa::imm::Waitcnt;
use bcforge_isa::{Class, Effects, Generation, Inst, Op, Operand, Reg, op, slot};

use super::{Flow, Item, insert_by_flow, reads, writes};
use crate::mir::Drain;
use crate::subtarget::Subtarget;

/// The counters of gfx12. Earlier chips let `Load` and `Lds` stand in for some of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Load,
    Lds,
    Export,
    Store,
    Sample,
    Ray,
    Scalar,
}

/// The instruction that waits for each [`Kind`] on gfx12.
const GFX12_WAITS: [Op; 7] = [
    op::S_WAIT_LOADCNT,
    op::S_WAIT_DSCNT,
    op::S_WAIT_EXPCNT,
    op::S_WAIT_STORECNT,
    op::S_WAIT_SAMPLECNT,
    op::S_WAIT_BVHCNT,
    op::S_WAIT_KMCNT,
];

/// A wait takes over those among this many following instructions.
const NEAR: usize = 8;

/// Stands for all of LDS, as the result of a load that goes straight there.
const LDS: Reg = Reg::LDS_DIRECT;
/// Stands for all of global memory, as what a scalar load goes on reading.
const GLOBAL: Reg = Reg::NULL;

/// For each [`Kind`], how many accesses may stay in flight.
type Counts = [Option<u8>; GFX12_WAITS.len()];

impl Kind {
    /// The counter that a chip uses for this kind.
    fn on(self, subtarget: &Subtarget) -> Kind {
        match self {
            _ if subtarget.is_gfx12() => self,
            Kind::Store if subtarget.has_store_counter() => self,
            Kind::Store | Kind::Sample | Kind::Ray => Kind::Load,
            Kind::Scalar => Kind::Lds,
            _ => self,
        }
    }

    /// The greatest count that is still a wait.
    fn greatest_count(self, subtarget: &Subtarget) -> u8 {
        let Waitcnt { vm, exp, lgkm } = Waitcnt::max(subtarget);
        let limit = match self {
            Kind::Export | Kind::Ray => exp,
            Kind::Lds => lgkm,
            _ => vm,
        };
        limit.map_or(0, |limit| limit - 1)
    }
}

/// A register that an access in flight owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    reg: Reg,
    /// The access only reads it, so others may read it too.
    is_shared: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Counter {
    /// Sorted, each with the least number of accesses issued since.
    claims: Vec<(Claim, u8)>,
    is_busy: bool,
    is_unordered: bool,
}

impl Counter {
    fn add(&mut self, claim: Claim, age: u8) {
        match self.claims.binary_search_by_key(&claim, |entry| entry.0) {
            Ok(at) => self.claims[at].1 = self.claims[at].1.min(age),
            Err(at) => self.claims.insert(at, (claim, age)),
        }
    }

    /// The count to wait for before `reg` may be read, or written.
    fn needed_for(&self, reg: Reg, is_write: bool) -> Option<u8> {
        let clashes = |claim: Claim| claim.reg.overlaps(reg) && (is_write || !claim.is_shared);
        let age = self.claims.iter().filter(|entry| clashes(entry.0)).map(|entry| entry.1).min()?;
        Some(if self.is_unordered { 0 } else { age })
    }

    fn wait(&mut self, count: Option<u8>) {
        match count {
            Some(0) => *self = Counter::default(),
            Some(count) => self.claims.retain(|&(_, age)| age < count),
            None => {}
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct State([Counter; GFX12_WAITS.len()]);

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget, is_entry: bool) {
    insert_by_flow(items, subtarget, if is_entry { State::default() } else { State::at_boundary(subtarget) });
    if !is_entry {
        // By the calling convention the callee waits for whatever its caller left in flight, stores aside.
        let (mut counts, mut waits) = ([Some(0); GFX12_WAITS.len()], Vec::new());
        counts[Kind::Store as usize] = None;
        emit(counts, subtarget, &mut waits);
        items.splice(0..0, waits.into_iter().map(Item::from));
    }
    items.retain(|item| !matches!(item, Item::Drain(_)));
    join_near_waits(items, subtarget);
}

/// Loads that were issued together return together, so one wait may as well serve the next few instructions.
fn join_near_waits(items: &mut Vec<Item>, subtarget: &Subtarget) {
    let mut keep = vec![true; items.len()];
    let mut open: Option<usize> = None;
    for (at, keep) in keep.iter_mut().enumerate() {
        let (earlier, [Item::Inst(inst), ..]) = items.split_at_mut(at) else {
            open = None;
            continue;
        };
        if inst.op == op::S_WAITCNT || GFX12_WAITS.contains(&inst.op) {
            if let Some(Item::Inst(first)) =
                open.filter(|first| at - first <= NEAR).map(|first| &mut earlier[first])
                && let Some(bits) = stricter(first, inst, subtarget)
            {
                (first.srcs[0], *keep) = (Operand::Const(bits), false);
            } else {
                open = Some(at);
            }
        } else if !is_arithmetic(inst) {
            open = None;
        }
    }
    let mut keep = keep.into_iter();
    items.retain(|_| keep.next() == Some(true));
}

fn is_message(op: Op) -> bool {
    matches!(op, op::S_SENDMSG | op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64)
}

/// Whether an instruction only computes, and so leaves every counter alone.
fn is_arithmetic(inst: &Inst) -> bool {
    let class = inst.op.class();
    (class.is_valu() || class == Class::Salu) && !inst.defs[0].is_none() && !is_message(inst.op)
}

/// The immediate that waits for all that two waits of one kind do.
fn stricter(a: &Inst, b: &Inst, subtarget: &Subtarget) -> Option<u64> {
    let (Operand::Const(x), Operand::Const(y)) = (a.srcs[0], b.srcs[0]) else { return None };
    match (a.op == b.op).then_some(a.op)? {
        op::S_WAITCNT => {
            let [x, y] = [x, y].map(|bits| Waitcnt::decode(bits as u16, subtarget));
            let least = |x: Option<u8>, y: Option<u8>| x.into_iter().chain(y).min();
            let both =
                Waitcnt { vm: least(x.vm, y.vm), exp: least(x.exp, y.exp), lgkm: least(x.lgkm, y.lgkm) };
            Some(both.encode(subtarget).into())
        }
        _ => Some(x.min(y)),
    }
}

fn emit(mut counts: Counts, subtarget: &Subtarget, out: &mut Vec<Inst>) {
    let wait = |op: Op, bits: u16| Inst::new(op, &[], &[Operand::Const(bits.into())]);
    let [vm, lgkm, exp, stores, ..] = counts;
    if subtarget.is_gfx12() {
        if let (Some(loads), Some(lds)) = (vm, lgkm) {
            out.push(wait(op::S_WAIT_LOADCNT_DSCNT, u16::from(loads) << 8 | u16::from(lds)));
            counts[..2].fill(None);
        }
        out.extend(
            GFX12_WAITS.into_iter().zip(counts).filter_map(|(op, count)| Some(wait(op, count?.into()))),
        );
        return;
    }
    if stores.is_some() {
        out.push(Inst::new(op::S_WAITCNT_VSCNT, &[], &[Reg::NULL.into(), Operand::Const(0)]));
    }
    if vm.or(lgkm).or(exp).is_some() {
        out.push(wait(op::S_WAITCNT, Waitcnt { vm, exp, lgkm }.encode(subtarget)));
    }
}

impl Flow for State {
    type Context = Subtarget;

    fn join(&mut self, other: &State) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            other.claims.iter().for_each(|&(claim, age)| own.add(claim, age));
            own.is_busy |= other.is_busy;
            own.is_unordered |= other.is_unordered;
        }
    }

    fn step(&mut self, subtarget: &Subtarget, item: &Item, before: &mut Vec<Inst>) {
        let counts = match item {
            Item::Label(_) | Item::Branch(..) => return,
            Item::Drain(drain) => self.drain(*drain, subtarget),
            Item::Inst(inst) if inst.op == op::S_SETPC_B64 => self.drain(Drain::REGISTERS, subtarget),
            _ if self.0.iter().all(|counter| counter.claims.is_empty()) => Counts::default(),
            _ => self.needed_for(item),
        };
        if counts.iter().any(Option::is_some) {
            emit(counts, subtarget, before);
            self.0.iter_mut().zip(counts).for_each(|(counter, count)| counter.wait(count));
        }
        item.insts().iter().for_each(|inst| self.issue(inst, subtarget));
    }
}

/// Visits each register, and says whether it is written.
fn for_each_touched(inst: &Inst, mut visit: impl FnMut(Reg, bool)) {
    let class = inst.op.class();
    reads(inst).for_each(|reg| visit(reg, false));
    writes(inst).for_each(|reg| visit(reg, true));
    if matches!(class, Class::Lds | Class::Flat) {
        visit(LDS, false);
    }
    if class.is_vmem() && class != Class::Scratch && inst.op.effects().contains(Effects::STORES) {
        visit(GLOBAL, true);
    }
}

fn vector_memory_kind(inst: &Inst) -> Kind {
    let is_image = inst.op.class() == Class::Image;
    match inst.op {
        _ if is_image && inst.op.name().contains("bvh") => Kind::Ray,
        _ if is_image && (inst.op == op::IMAGE_MSAA_LOAD || !inst.srcs[slot::SAMPLER].is_none()) => {
            Kind::Sample
        }
        _ if inst.defs[0].is_none() && inst.op.effects().contains(Effects::STORES) => Kind::Store,
        _ => Kind::Load,
    }
}

impl State {
    /// What may be in flight where control comes from another function.
    fn at_boundary(subtarget: &Subtarget) -> State {
        let mut state = State::default();
        state.0[Kind::Store as usize].is_busy = subtarget.has_store_counter();
        state
    }

    fn needed_for(&self, item: &Item) -> Counts {
        let mut counts = Counts::default();
        for (count, counter) in counts.iter_mut().zip(&self.0).filter(|pair| !pair.1.claims.is_empty()) {
            let mut touch = |reg: Reg, is_write: bool| {
                if let Some(needed) = counter.needed_for(reg, is_write) {
                    *count = Some(count.map_or(needed, |count| count.min(needed)));
                }
            };
            if let Item::Asm(asm) = item {
                asm.regs.iter().for_each(|&reg| touch(reg, true));
            }
            item.insts().iter().for_each(|inst| for_each_touched(inst, &mut touch));
        }
        counts
    }

    fn drain(&self, drain: Drain, subtarget: &Subtarget) -> Counts {
        let wanted = [
            (drain.vector_loads, &[Kind::Load, Kind::Sample, Kind::Ray][..]),
            (drain.vector_stores, &[Kind::Store]),
            (drain.local, &[Kind::Lds, Kind::Scalar]),
            (drain.exports, &[Kind::Export]),
        ];
        let mut counts = Counts::default();
        for kind in wanted.into_iter().filter(|row| row.0).flat_map(|row| row.1) {
            let index = kind.on(subtarget) as usize;
            counts[index] = self.0[index].is_busy.then_some(0);
        }
        counts
    }

    /// Counts one more access, which fills `result` and goes on reading `held`.
    fn count(
        &mut self,
        subtarget: &Subtarget,
        kind: Kind,
        in_order: bool,
        result: Operand,
        held: &[Operand],
    ) {
        let kind = kind.on(subtarget);
        let (counter, oldest) = (&mut self.0[kind as usize], kind.greatest_count(subtarget));
        counter.claims.iter_mut().for_each(|(_, age)| *age = oldest.min(*age + 1));
        let owned = held.iter().map(|&operand| (operand, true)).chain([(result, false)]);
        for (reg, is_shared) in owned.filter_map(|(operand, is_shared)| Some((operand.reg()?, is_shared))) {
            counter.add(Claim { reg, is_shared }, 0);
        }
        counter.is_busy = true;
        counter.is_unordered |= !in_order;
    }

    fn issue(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let (class, result, none) = (inst.op.class(), inst.defs[0], Operand::None);
        match class {
            _ if inst.op == op::S_SWAPPC_B64 => *self = State::at_boundary(subtarget),
            _ if is_message(inst.op) => self.count(subtarget, Kind::Scalar, false, result, &[]),
            Class::Smem => self.count(subtarget, Kind::Scalar, false, result, &[GLOBAL.into()]),
            Class::Lds if inst.mods.gds => {
                self.count(subtarget, Kind::Lds, false, result, &[]);
                self.count(subtarget, Kind::Export, false, none, &inst.srcs);
            }
            Class::Lds => self.count(subtarget, Kind::Lds, true, result, &[]),
            Class::Export => self.count(subtarget, Kind::Export, false, none, &inst.srcs),
            Class::LdsDirect => self.count(subtarget, Kind::Export, true, result, &[]),
            _ if matches!(inst.op, op::BUFFER_WBL2 | op::GLOBAL_WB | op::GLOBAL_WBINV) => {
                self.count(subtarget, Kind::Store, true, none, &[]);
            }
            _ if class.is_vmem() && (inst.op.effects().intersects(Effects::ATOMIC) || !result.is_none()) => {
                self.issue_vector_memory(inst, subtarget);
            }
            _ => {}
        }
    }

    fn issue_vector_memory(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let fills_lds = inst.mods.lds || inst.op.effects().contains(Effects::READS_M0);
        let (is_flat, result) =
            (inst.op.class() == Class::Flat, if fills_lds { LDS.into() } else { inst.defs[0] });
        self.count(subtarget, vector_memory_kind(inst), !is_flat, result, &[]);
        if is_flat {
            self.count(subtarget, Kind::Lds, false, result, &[]);
        }
        // gfx6 sends a store's data by the path of exports.
        if subtarget.is_before(Generation::Gfx7) && !inst.srcs[slot::DATA].is_none() {
            self.count(subtarget, Kind::Export, true, Operand::None, &[inst.srcs[slot::DATA]]);
        }
    }
}
