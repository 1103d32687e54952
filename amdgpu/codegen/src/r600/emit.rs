//! Writes scheduled and allocated code as a program, and finds how much stack it needs.

use bcforge_isa::evergreen::{
    self as isa, AluClause, AluOp, CHANNELS, Chip, Control, Flow, INLINE_CONSTANTS, Literal, Register,
    Source, Stack, WriteOp,
};
use cranelift_entity::EntityRef;

use super::allocate::Allocation;
use super::mir::{Alu, Fetch, Place, Var, VarInfo, Write};
use super::pack::{Group, Locks};
use super::schedule::Item;
use super::structure::Mark;

const PUSHES_PER_ENTRY: usize = 4;

struct Emitter<'a> {
    vars: &'a [VarInfo],
    allocation: &'a Allocation,
    chip: Chip,
    controls: Vec<Control>,
    /// The jump of each open `if`, whose target is still to come.
    branches: Vec<usize>,
    /// The start of each open loop, and its breaks.
    loops: Vec<(usize, Vec<usize>)>,
    stack_entries: usize,
}

/// The program, and the entries of its stack.
pub(super) fn run(
    items: &[Item],
    vars: &[VarInfo],
    allocation: &Allocation,
    chip: Chip,
) -> (isa::Program, u8) {
    let (controls, branches, loops) = (Vec::new(), Vec::new(), Vec::new());
    let mut emitter = Emitter { vars, allocation, chip, controls, branches, loops, stack_entries: 0 };
    for item in items {
        match item {
            Item::Alu(clause) => {
                let groups = clause.groups.iter().map(|group| emitter.group(group, clause.locks)).collect();
                emitter.controls.push(Control::Alu(AluClause {
                    stack: Stack::Keep,
                    locks: clause.locks,
                    groups,
                }));
            }
            Item::Fetches(fetches) => emitter.fetches(fetches),
            Item::Write(write) => emitter.write(write),
            Item::If => emitter.open_branch(),
            Item::Mark(mark) => emitter.mark(*mark),
        }
        emitter.measure_stack();
    }
    emitter.controls.push(Control::End);
    let entries = u8::try_from(emitter.stack_entries).expect("the limits on nesting bound the stack");
    (isa::Program { controls: emitter.controls }, entries)
}

impl Emitter<'_> {
    /// A loop takes an entry. Pushes share them, and need one spare place, or in a loop of the later chips two.
    fn measure_stack(&mut self) {
        let spare = 1 + usize::from(self.chip.is_northern_islands && !self.loops.is_empty());
        let pushes = if self.branches.is_empty() { 0 } else { self.branches.len() + spare };
        self.stack_entries = self.stack_entries.max(self.loops.len() + pushes.div_ceil(PUSHES_PER_ENTRY));
    }

    /// Adds an instruction that for now has the next as its target, and returns its position.
    fn flow(&mut self, op: Flow, pops: u8) -> usize {
        let position = self.controls.len();
        self.controls.push(Control::Flow { op, target: position as u32 + 1, pops });
        position
    }

    fn aim(&mut self, position: usize, at: usize) {
        if let Control::Flow { target, .. } = &mut self.controls[position] {
            *target = at as u32;
        }
    }

    fn open_branch(&mut self) {
        let Some(Control::Alu(mut clause)) = self.controls.pop() else {
            unreachable!("a predicate comes before each `if`")
        };
        // Accounts differ on the depths at which the erratum strikes, but none includes an empty stack.
        if self.chip.has_push_erratum && !(self.branches.is_empty() && self.loops.is_empty()) {
            self.flow(Flow::Push, 0);
        } else {
            clause.stack = Stack::PushBefore;
        }
        self.controls.push(Control::Alu(clause));
        let jump = self.flow(Flow::Jump, 1);
        self.branches.push(jump);
    }

    fn mark(&mut self, mark: Mark) {
        const BALANCED: &str = "the marks of structure are balanced";
        match mark {
            Mark::Else => {
                let (jump, position) = (self.branches.pop().expect(BALANCED), self.flow(Flow::Else, 1));
                self.controls[jump] = Control::Flow { op: Flow::Jump, target: position as u32, pops: 0 };
                self.branches.push(position);
            }
            Mark::EndIf => {
                match self.controls.last_mut() {
                    Some(Control::Alu(AluClause { stack: stack @ Stack::Keep, .. })) => {
                        *stack = Stack::PopAfter
                    }
                    _ => drop(self.flow(Flow::Pop, 1)),
                }
                let jump = self.branches.pop().expect(BALANCED);
                self.aim(jump, self.controls.len());
            }
            Mark::Loop => {
                let start = self.flow(Flow::LoopStart, 0);
                self.loops.push((start, Vec::new()));
            }
            Mark::Break => {
                let position = self.flow(Flow::Break, 0);
                self.loops.last_mut().expect(BALANCED).1.push(position);
            }
            Mark::EndLoop => {
                let ((start, breaks), end) = (self.loops.pop().expect(BALANCED), self.flow(Flow::LoopEnd, 0));
                self.aim(start, end + 1);
                self.aim(end, start + 1);
                breaks.into_iter().for_each(|position| self.aim(position, end));
            }
        }
    }

    fn register(&self, var: Var) -> Register {
        Register::new(self.allocation.registers[var], self.vars[var].channel.unwrap_or(0))
    }

    fn fetches(&mut self, fetches: &[Fetch]) {
        let mut clause: Vec<isa::Fetch> = Vec::new();
        for fetch in fetches {
            let (address, mut result, mut dwords) = (self.register(fetch.address), 0, [None; CHANNELS]);
            for (dword, var) in (0..).zip(fetch.results) {
                if let Some(register) = var.map(|var| self.register(var)) {
                    (result, dwords[usize::from(register.channel)]) = (register.index, Some(dword));
                }
            }
            // Within a clause, no address may be in a register of which any channel is being loaded.
            if clause.iter().any(|earlier| earlier.result == address.index) {
                self.controls.push(Control::Fetch(std::mem::take(&mut clause)));
            }
            clause.push(isa::Fetch {
                resource: fetch.resource as u8,
                bytes: fetch.bytes,
                address,
                offset: fetch.offset,
                result,
                dwords,
            });
        }
        self.controls.push(Control::Fetch(clause));
    }

    fn write(&mut self, Write { op, index, data }: &Write) {
        let channels = if *op == WriteOp::Store { data.len() } else { CHANNELS };
        let (data, index) = (self.register(data[0]).index, self.register(*index).index);
        let write = isa::Write {
            op: *op,
            returns: false,
            data,
            mask: (1 << channels) - 1,
            index,
            ends_program: false,
        };
        self.controls.push(Control::Write(write));
    }

    fn group(&self, group: &Group, locks: Locks) -> isa::Group {
        let literals = group.literals();
        let inst =
            |(alu, swizzle): (&Option<Alu>, u8)| Some(self.alu(alu.as_ref()?, swizzle, &literals, locks));
        let literal = |&place: &Place| match place {
            Place::Address(symbol, bits) => Literal { bits, symbol: Some(symbol.index() as u32) },
            Place::Constant(bits) => Literal { bits, symbol: None },
            _ => unreachable!("nothing else needs a literal"),
        };
        isa::Group {
            insts: group.insts.iter().zip(group.swizzles).filter_map(inst).collect(),
            literals: literals.iter().map(literal).collect(),
        }
    }

    fn alu(&self, alu: &Alu, swizzle: u8, literals: &[Place], locks: Locks) -> isa::Alu {
        let source = |place: Place| self.source(place, literals, locks);
        let result = alu.result.and_then(|place| {
            if let Source::Register(register) = source(place) { Some(register) } else { None }
        });
        let operands = alu.operands.iter().map(|operand| isa::Operand {
            source: source(operand.place),
            neg: operand.neg,
            abs: operand.abs,
        });
        let mut inst = isa::Alu::new(alu.op, result, operands.collect());
        (inst.bank_swizzle, inst.sets_exec) =
            (swizzle, matches!(alu.op, AluOp::PRED_SETE_INT | AluOp::PRED_SETNE_INT));
        inst
    }

    fn source(&self, place: Place, literals: &[Place], locks: Locks) -> Source {
        const VECTORS_PER_LOCK: u32 = 2 * isa::Lock::VECTORS_PER_LINE;
        match place {
            Place::Var(var) => Source::Register(self.register(var)),
            Place::Frame(register) => Source::Register(register),
            Place::Constant(bits)
                if let Some(index) = INLINE_CONSTANTS.iter().position(|&inline| inline == bits) =>
            {
                Source::Inline(index as u8)
            }
            Place::Constant(_) | Place::Address(..) => {
                Source::Literal(literals.iter().take_while(|&&other| other != place).count() as u8)
            }
            Place::Parameter(dword) => {
                let (vector, channel) = (dword / CHANNELS as u32, dword % CHANNELS as u32);
                Source::Constant {
                    lock: u8::from(locks[0] != place.lock()),
                    index: (vector % VECTORS_PER_LOCK) as u8,
                    channel: channel as u8,
                }
            }
            Place::Previous(isa::Group::TRANS) => Source::PreviousTrans,
            Place::Previous(unit) => Source::PreviousVector(unit as u8),
            Place::Queue => Source::Queue,
        }
    }
}
