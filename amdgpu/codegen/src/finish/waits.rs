//! Inserts `s_waitcnt`, so that no register is touched while a load is still filling it.
//!
//! Hardware counts the accesses in flight. While they return in order, a load that `n` later
//! accesses have followed is complete once its counter is down to `n`. Scalar loads return in any
//! order, and a flat access may go either way, so with those in flight only zero says anything.

use bcforge_isa::imm::Waitcnt;
use bcforge_isa::{Class, Effects, Inst, Operand, Reg, op};

use super::{Flow, Item, insert_by_flow, reads, writes};
use crate::mir::Drain;
use crate::subtarget::Subtarget;

#[derive(Clone, Debug, Default, PartialEq)]
struct Counter {
    /// The registers being loaded, sorted, each with the least number of accesses issued since.
    loads: Vec<(Reg, u8)>,
    is_busy: bool,
    is_unordered: bool,
}

impl Counter {
    fn issue(&mut self, result: Option<Reg>, in_order: bool, max: Option<u8>) {
        // Waiting for the greatest count is no wait at all.
        let oldest = max.map_or(0, |max| max - 1);
        self.loads.iter_mut().for_each(|(_, age)| *age = oldest.min(*age + 1));
        if let Some(reg) = result {
            self.add(reg, 0);
        }
        self.is_busy = true;
        self.is_unordered |= !in_order;
    }

    fn add(&mut self, reg: Reg, age: u8) {
        match self.loads.binary_search_by_key(&reg, |load| load.0) {
            Ok(at) => self.loads[at].1 = self.loads[at].1.min(age),
            Err(at) => self.loads.insert(at, (reg, age)),
        }
    }

    /// The count to wait for before `reg` may be touched.
    fn needed_for(&self, reg: Reg) -> Option<u8> {
        let age = self.loads.iter().filter(|load| load.0.overlaps(reg)).map(|load| load.1).min()?;
        Some(if self.is_unordered { 0 } else { age })
    }

    fn wait(&mut self, count: Option<u8>) {
        match count {
            Some(0) => *self = Counter::default(),
            Some(count) => self.loads.retain(|&(_, age)| age < count),
            None => {}
        }
    }

    fn join(&mut self, other: &Counter) {
        other.loads.iter().for_each(|&(reg, age)| self.add(reg, age));
        self.is_busy |= other.is_busy;
        self.is_unordered |= other.is_unordered;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct State {
    vm: Counter,
    lgkm: Counter,
    /// Only on chips that count stores apart.
    has_stores: bool,
}

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget, is_kernel: bool) {
    insert_by_flow(items, subtarget, State { has_stores: !is_kernel, ..State::default() });
    if !is_kernel {
        // By the calling convention the callee waits for whatever its caller left in flight.
        items.insert(0, Item::Inst(waitcnt(Waitcnt { vm: Some(0), exp: Some(0), lgkm: Some(0) }, subtarget)));
    }
    items.retain(|item| !matches!(item, Item::Drain(_)));
}

fn waitcnt(counts: Waitcnt, subtarget: &Subtarget) -> Inst {
    Inst::new(op::S_WAITCNT, &[], &[Operand::Const(counts.encode(subtarget).into())])
}

impl Flow for State {
    type Context = Subtarget;

    fn join(&mut self, other: &State) {
        self.vm.join(&other.vm);
        self.lgkm.join(&other.lgkm);
        self.has_stores |= other.has_stores;
    }

    fn step(&mut self, subtarget: &Subtarget, item: &Item, before: &mut Vec<Inst>) {
        let (vm, lgkm) = match item {
            Item::Label(_) | Item::Branch(..) => return,
            Item::Drain(drain) => self.drain(*drain, subtarget, before),
            Item::Asm(asm) => {
                self.needed_for(asm.regs.iter().copied().chain(asm.insts.iter().flat_map(touched)))
            }
            Item::Inst(inst) if inst.op == op::S_SETPC_B64 => {
                self.drain(Drain { vector_loads: true, vector_stores: false, local: true }, subtarget, before)
            }
            Item::Inst(inst) | Item::Relocated(inst, ..) => self.needed_for(touched(inst)),
        };
        if vm.or(lgkm).is_some() {
            before.push(waitcnt(Waitcnt { vm, exp: None, lgkm }, subtarget));
            self.vm.wait(vm);
            self.lgkm.wait(lgkm);
        }
        match item {
            Item::Asm(asm) => asm.insts.iter().for_each(|inst| self.issue(inst, subtarget)),
            _ => item.inst().into_iter().for_each(|inst| self.issue(inst, subtarget)),
        }
    }
}

fn touched(inst: &Inst) -> impl Iterator<Item = Reg> + '_ {
    reads(inst).chain(writes(inst))
}

impl State {
    fn needed_for(&self, regs: impl Iterator<Item = Reg>) -> (Option<u8>, Option<u8>) {
        if self.vm.loads.is_empty() && self.lgkm.loads.is_empty() {
            return (None, None);
        }
        let least = |a: Option<u8>, b: Option<u8>| a.into_iter().chain(b).min();
        regs.fold((None, None), |(vm, lgkm), reg| {
            (least(vm, self.vm.needed_for(reg)), least(lgkm, self.lgkm.needed_for(reg)))
        })
    }

    fn drain(
        &mut self,
        drain: Drain,
        subtarget: &Subtarget,
        before: &mut Vec<Inst>,
    ) -> (Option<u8>, Option<u8>) {
        let counted_apart = subtarget.has_store_counter();
        if drain.vector_stores && counted_apart && std::mem::take(&mut self.has_stores) {
            before.push(Inst::new(op::S_WAITCNT_VSCNT, &[], &[Reg::NULL.into(), Operand::Const(0)]));
        }
        let vm = drain.vector_loads || (drain.vector_stores && !counted_apart);
        ((vm && self.vm.is_busy).then_some(0), (drain.local && self.lgkm.is_busy).then_some(0))
    }

    fn issue(&mut self, inst: &Inst, subtarget: &Subtarget) {
        let (class, result) = (inst.op.class(), inst.defs[0].reg());
        let max = || Waitcnt::max(subtarget);
        if class.is_vmem() && inst.op.effects().intersects(Effects::ATOMIC) {
            if result.is_none() && subtarget.has_store_counter() {
                self.has_stores = true;
            } else {
                self.vm.issue(result, class != Class::Flat, max().vm);
            }
        }
        let is_message = matches!(inst.op, op::S_SENDMSG | op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64);
        if is_message || matches!(class, Class::Smem | Class::Lds | Class::Flat) {
            self.lgkm.issue(result, class == Class::Lds && !inst.mods.gds, max().lgkm);
        }
        if inst.op == op::S_SWAPPC_B64 {
            *self = State { has_stores: true, ..State::default() };
        }
    }
}
