//! Moves loads up so that they are issued together, and their latencies overlap.
//!
//! The block is cut into *spans*. The *head* of a span holds its loads and what computes their addresses,
//! and its *tail* holds the rest. A load joins the head unless it needs a value that the head loads, may
//! read what the tail writes, or would take too many registers. Then it starts the next span.

use smallvec::SmallVec;

use super::pressure::{Bank, Pressure};
use crate::lir::access::{Memories, Order};
use crate::lir::{BlockId, Def, Function, Inst, InstId, Op};

/// At most this many instructions move with a load.
const LONGEST_ADDRESS: usize = 24;

/// Where an instruction stands in relation to the current span.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    /// Before it, or in its head without being a load.
    #[default]
    Above,
    /// In the tail, and free to move to the head with its operands.
    Movable,
    /// A load in the head, or an instruction of the tail that cannot go there.
    Stuck,
}

#[derive(Default)]
struct Span {
    head: Vec<InstId>,
    tail: Vec<InstId>,
    written: Memories,
    /// The most registers in use anywhere in the tail.
    peak: u32,
}

pub(super) struct Hoister {
    use_counts: Vec<u32>,
    /// By instruction.
    places: Vec<Place>,
    span: Span,
    order: Vec<InstId>,
}

impl Hoister {
    pub fn new(function: &Function) -> Hoister {
        let places = vec![Place::Above; function.insts.len()];
        Hoister { use_counts: function.use_counts(), places, span: Span::default(), order: Vec::new() }
    }

    /// The block's instructions, with the loads into `bank` hoisted while at most `budget` registers are in use.
    pub fn order(
        &mut self,
        function: &Function,
        block: BlockId,
        pressure: &mut Pressure,
        bank: Bank,
        budget: u32,
    ) -> Vec<InstId> {
        let insts = &function.blocks[block].insts;
        for (&id, live) in insts.iter().zip(pressure.profile(function, block, insts, bank)) {
            let inst = function.inst(id);
            match inst.op.order() {
                Order::Reads(memories) if pressure.bank_of(inst) == bank => {
                    let is_unchanging = matches!(inst.op, Op::Load(access) if access.is_unchanging);
                    let may_pass = is_unchanging || !memories.intersects(self.span.written);
                    if !(may_pass && self.make_room(function, inst, pressure, bank, budget)) {
                        self.end_span();
                    }
                    self.span.head.push(id);
                    self.places[id as usize] = Place::Stuck;
                }
                Order::Fixed => {
                    self.end_span();
                    self.order.push(id);
                }
                order => self.add_to_tail(function, id, order),
            }
            self.span.peak = self.span.peak.max(live);
        }
        self.end_span();
        std::mem::take(&mut self.order)
    }

    fn add_to_tail(&mut self, function: &Function, id: InstId, order: Order) {
        if let Order::Writes(memories) = order {
            self.span.written |= memories;
        }
        let is_free = order == Order::Free
            && producers(function, function.inst(id))
                .all(|operand| self.places[operand as usize] != Place::Stuck);
        self.places[id as usize] = if is_free { Place::Movable } else { Place::Stuck };
        self.span.tail.push(id);
    }

    /// Moves what a load needs to the head, if the load can follow it there.
    fn make_room(
        &mut self,
        function: &Function,
        load: &Inst,
        pressure: &Pressure,
        bank: Bank,
        budget: u32,
    ) -> bool {
        let mut address: SmallVec<[InstId; 8]> = SmallVec::new();
        if !self.collect(function, load, &mut address, 0) {
            return false;
        }
        let shared = address.iter().flat_map(|&id| function.inst(id).results());
        let lengthened = shared.filter(|value| self.use_counts[value.index()] > 1).chain(load.results());
        let peak = self.span.peak + lengthened.map(|value| pressure.registers(value, bank)).sum::<u32>();
        if peak > budget {
            return false;
        }
        self.span.peak = peak;
        address.iter().for_each(|&id| self.places[id as usize] = Place::Above);
        self.span.head.extend(address);
        true
    }

    /// Lists the instructions of the tail that `inst` needs, operands first. Fails if they cannot all move.
    fn collect(
        &self,
        function: &Function,
        inst: &Inst,
        found: &mut SmallVec<[InstId; 8]>,
        depth: usize,
    ) -> bool {
        producers(function, inst).all(|id| match self.places[id as usize] {
            Place::Stuck => false,
            Place::Movable if !found.contains(&id) => {
                let is_near = depth + found.len() < LONGEST_ADDRESS;
                let is_movable = is_near && self.collect(function, function.inst(id), found, depth + 1);
                found.push(id);
                is_movable
            }
            Place::Movable | Place::Above => true,
        })
    }

    fn end_span(&mut self) {
        let (span, start) = (&mut self.span, self.order.len());
        self.order.append(&mut span.head);
        self.order.extend(span.tail.drain(..).filter(|&id| self.places[id as usize] != Place::Above));
        self.order[start..].iter().for_each(|&id| self.places[id as usize] = Place::Above);
        (span.written, span.peak) = (Memories::empty(), 0);
    }
}

fn producers<'a>(function: &'a Function, inst: &'a Inst) -> impl Iterator<Item = InstId> + 'a {
    inst.args.iter().filter_map(|&arg| if let Def::Inst(id) = function[arg].def { Some(id) } else { None })
}
