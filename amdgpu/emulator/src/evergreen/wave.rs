//! One wave: its registers, its stack of active lanes, and the control instructions.

use std::collections::VecDeque;

use bcforge_isa::Class;
use bcforge_isa::evergreen::{
    CHANNELS, Chip, Config, Control, Fetch, Flow, GROUP_ID_REGISTER, Group, ITEM_ID_REGISTER, Program,
    Register, Stack, Write, WriteOp,
};

use super::arithmetic::{Word, updated};
use super::memory::Memory;
use crate::error::{Fault, FaultKind, Outcome};
use crate::options::{Counts, Options};

const PUSHES_PER_ENTRY: usize = 4;

pub struct Kernel<'a> {
    pub chip: Chip,
    pub program: Program,
    /// Where it starts in `.text`.
    pub offset: usize,
    pub config: Config,
    pub options: &'a Options<'a>,
}

impl Kernel<'_> {
    /// A control instruction, or group or fetch `number` of its clause.
    pub fn text(&self, position: usize, number: usize) -> String {
        match &self.program.controls[position] {
            Control::Alu(clause) if let Some(Group { insts, .. }) = clause.groups.get(number) => {
                let lines = insts.iter().enumerate().map(|(at, inst)| inst.text(at + 1 == insts.len()));
                lines.collect::<Vec<_>>().join(" ")
            }
            Control::Fetch(fetches) if let Some(fetch) = fetches.get(number) => fetch.to_string(),
            _ => self.program.control_lines().swap_remove(position),
        }
    }

    /// The address is that of the control instruction.
    pub fn locate(&self, mut fault: Box<Fault>, position: usize, number: usize) -> Box<Fault> {
        (fault.address, fault.instruction) =
            ((self.offset + 8 * position) as u64, self.text(position, number));
        fault
    }
}

/// The lanes to go on with after a branch or a loop.
#[derive(Clone, Copy)]
enum Frame {
    Branch(u64),
    Loop { entered: u64, remaining: u64 },
}

#[derive(Clone)]
pub struct Lane {
    pub registers: Vec<[Word; CHANNELS]>,
    /// What each unit computed in the group before.
    pub previous: [Word; Group::TRANS + 1],
    pub address: Word,
    pub predicate: Word,
    pub queue: VecDeque<Word>,
}

pub struct Wave<'a> {
    pub kernel: &'a Kernel<'a>,
    group: [u32; 3],
    number: u32,
    pub lanes: Vec<Lane>,
    pub active: u64,
    /// The lanes that stop at the end of the current clause.
    pub stopping: u64,
    stack: Vec<Frame>,
    /// The current control instruction, or `None` after the last.
    position: Option<usize>,
    /// The current group or fetch of its clause.
    within: usize,
    steps: u64,
}

/// The numbers of the lanes in a mask.
pub fn lanes_of(mask: u64) -> impl Iterator<Item = usize> {
    (0..64 - mask.leading_zeros() as usize).filter(move |lane| mask >> lane & 1 != 0)
}

fn unbalanced() -> Box<Fault> {
    FaultKind::InvalidInstruction.because("the stack of active lanes does not hold what this needs")
}

impl<'a> Wave<'a> {
    pub fn new(kernel: &'a Kernel<'a>, group: [u32; 3], number: u32, items: &[[u32; 3]]) -> Wave<'a> {
        let lane = |item: &[u32; 3]| {
            let mut registers = vec![[Word::UNDEFINED; CHANNELS]; kernel.config.registers.into()];
            for (index, ids) in [(ITEM_ID_REGISTER, *item), (GROUP_ID_REGISTER, group)] {
                if let Some(register) = registers.get_mut(usize::from(index)) {
                    register[..3].copy_from_slice(&ids.map(Word::defined));
                }
            }
            let undefined = Word::UNDEFINED;
            Lane {
                registers,
                previous: [undefined; 5],
                address: undefined,
                predicate: undefined,
                queue: VecDeque::new(),
            }
        };
        Wave {
            kernel,
            group,
            number,
            lanes: items.iter().map(lane).collect(),
            active: u64::MAX >> (64 - items.len()),
            stopping: 0,
            stack: Vec::new(),
            position: Some(0),
            within: 0,
            steps: 0,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.position.is_none()
    }

    /// Runs until the next barrier, or the end.
    pub fn run(&mut self, memory: &mut Memory<'_>, counts: &mut Counts) -> Outcome {
        while let Some(position) = self.position {
            let within = self.within;
            let reached_barrier = self.step(position, memory, counts).map_err(|mut fault| {
                (fault.group, fault.wave) = (self.group, self.number);
                self.kernel.locate(fault, position, within)
            })?;
            if reached_barrier {
                break;
            }
        }
        Ok(())
    }

    /// Runs one group, fetch or other control instruction, and tells whether it held a barrier.
    fn step(&mut self, position: usize, memory: &mut Memory<'_>, counts: &mut Counts) -> Outcome<bool> {
        let (kernel, within) = (self.kernel, self.within);
        self.steps += 1;
        if self.steps > kernel.options.max_steps {
            return Err(FaultKind::StepBudget
                .because(format!("the wave has run {} instructions", kernel.options.max_steps)));
        }
        if let Some(trace) = kernel.options.trace {
            trace(&format!(
                "wave {} {:016x} @{position}: {}",
                self.number,
                self.active,
                kernel.text(position, within)
            ));
        }
        let (mut next, mut length, mut is_barrier) = (Some(position + 1), 1, false);
        match &kernel.program.controls[position] {
            Control::Alu(clause) => {
                length = clause.groups.len();
                if within == 0 && clause.stack == Stack::PushBefore {
                    self.push_before_clause()?;
                }
                is_barrier = self.run_group(clause, &clause.groups[within], memory, counts)?;
                if within + 1 == length {
                    self.active &= !std::mem::take(&mut self.stopping);
                    self.pop(u8::from(clause.stack == Stack::PopAfter))?;
                }
            }
            Control::Fetch(fetches) => {
                length = fetches.len();
                counts.record(Class::Buffer);
                self.for_each_lane(|wave, lane| wave.fetch(&fetches[within], lane, memory))?;
            }
            Control::Write(write) => {
                counts.record(Class::Export);
                self.for_each_lane(|wave, lane| wave.write(write, lane, memory))?;
                next = next.filter(|_| !write.ends_program);
            }
            &Control::Flow { op, target, pops } => {
                counts.record(Class::Branch);
                next = if self.flow(op, pops)? { Some(target as usize) } else { next };
            }
            _ => next = None,
        }
        if next.is_some_and(|next| next >= kernel.program.controls.len()) {
            return Err(FaultKind::InvalidInstruction.because("the target lies past the end of the program"));
        }
        (self.position, self.within) =
            if within + 1 < length { (Some(position), within + 1) } else { (next, 0) };
        Ok(is_barrier)
    }

    pub fn for_each_lane(&mut self, mut act: impl FnMut(&mut Self, usize) -> Outcome) -> Outcome {
        lanes_of(self.active).try_for_each(|lane| act(self, lane).map_err(|fault| fault.in_lane(lane)))
    }

    /// The loops and the pushes on the stack.
    fn depths(&self) -> (usize, usize) {
        let loops = self.stack.iter().filter(|frame| matches!(frame, Frame::Loop { .. })).count();
        (loops, self.stack.len() - loops)
    }

    fn push(&mut self, frame: Frame) -> Outcome {
        self.stack.push(frame);
        // The first push takes the room of two.
        let (loops, pushes) = self.depths();
        let (needed, declared) =
            (loops + (pushes + pushes.min(1)).div_ceil(PUSHES_PER_ENTRY), self.kernel.config.stack_entries);
        if needed > declared.into() {
            return Err(FaultKind::BadAccess.because(format!(
                "the stack needs {needed} entries, and the configuration gives it {declared}"
            )));
        }
        Ok(())
    }

    fn push_before_clause(&mut self) -> Outcome {
        let per_entry =
            if self.kernel.chip.wave_size == 32 { 2 * PUSHES_PER_ENTRY } else { PUSHES_PER_ENTRY };
        let used = self.depths().1 + 1;
        let is_at_edge = used >= per_entry && (used + 1) % per_entry <= 1;
        if is_at_edge && self.kernel.chip.has_push_erratum && self.kernel.options.checks.hazards {
            return Err(FaultKind::Hazard
                .because(format!("at this depth, {} needs a PUSH of its own", self.kernel.chip.name)));
        }
        self.push(Frame::Branch(self.active))
    }

    /// The lanes that have not left the innermost loop.
    fn remaining(&self) -> u64 {
        let of_loop =
            |frame: &Frame| if let Frame::Loop { remaining, .. } = frame { Some(*remaining) } else { None };
        self.stack.iter().rev().find_map(of_loop).unwrap_or(u64::MAX)
    }

    fn pop(&mut self, count: u8) -> Outcome {
        for _ in 0..count {
            let Some(Frame::Branch(lanes)) = self.stack.pop() else { return Err(unbalanced()) };
            self.active = lanes & self.remaining();
        }
        Ok(())
    }

    /// Tells whether the wave goes to the target.
    fn flow(&mut self, op: Flow, pops: u8) -> Outcome<bool> {
        match (op, self.stack.last().copied()) {
            (Flow::Push, _) => self.push(Frame::Branch(self.active)).map(|()| false),
            (Flow::Pop, _) => self.pop(pops).map(|()| false),
            (Flow::Jump, _) if self.active != 0 => Ok(false),
            (Flow::Jump, _) => self.pop(pops).map(|()| true),
            (Flow::Else, Some(Frame::Branch(lanes))) => {
                self.active = lanes & !self.active & self.remaining();
                self.flow(Flow::Jump, pops)
            }
            (Flow::LoopStart, _) if self.active == 0 => Ok(true),
            (Flow::LoopStart, _) => {
                self.push(Frame::Loop { entered: self.active, remaining: self.active }).map(|()| false)
            }
            (Flow::LoopEnd, Some(Frame::Loop { entered, remaining })) => {
                self.active = if remaining == 0 { entered } else { remaining };
                self.stack.truncate(self.stack.len() - usize::from(remaining == 0));
                Ok(remaining != 0)
            }
            (Flow::Break, _) => self.leave_loop(),
            (Flow::Else | Flow::LoopEnd, _) => Err(unbalanced()),
        }
    }

    fn leave_loop(&mut self) -> Outcome<bool> {
        let leaving = std::mem::take(&mut self.active);
        for (depth, frame) in self.stack.iter_mut().enumerate().rev() {
            if let Frame::Loop { remaining, .. } = frame {
                *remaining &= !leaving;
                let is_over = *remaining == 0;
                self.stack.truncate(if is_over { depth + 1 } else { usize::MAX });
                return Ok(is_over);
            }
        }
        Err(unbalanced())
    }

    /// The bits of a word that must be defined, since it is used as `role`.
    pub fn defined(&self, word: Word, role: &str) -> Outcome<u32> {
        if !word.is_defined() && self.kernel.options.checks.undefined {
            return Err(FaultKind::UndefinedValue.because(format!("{role} is undefined")));
        }
        Ok(word.bits)
    }

    pub fn register(&mut self, register: Register, lane: usize) -> Outcome<&mut Word> {
        let offset = if register.is_relative {
            self.defined(self.lanes[lane].address, "the address register")?
        } else {
            0
        };
        let (index, declared) = (offset.wrapping_add(register.index.into()), self.kernel.config.registers);
        match self.lanes[lane].registers.get_mut(index as usize) {
            Some(channels) => Ok(&mut channels[usize::from(register.channel)]),
            None => Err(FaultKind::UndeclaredRegister
                .because(format!("T{} lies beyond the {declared} of the configuration", index as i32))),
        }
    }

    fn address(&mut self, register: Register, lane: usize) -> Outcome<u32> {
        let word = *self.register(register, lane)?;
        self.defined(word, "an address")
    }

    fn fetch(&mut self, fetch: &Fetch, lane: usize, memory: &Memory<'_>) -> Outcome {
        let start = self.address(fetch.address, lane)?.wrapping_add(fetch.offset.into());
        for (channel, dword) in (0..).zip(fetch.dwords) {
            if let Some(dword) = dword {
                let word = memory.fetch(
                    fetch.resource,
                    start.wrapping_add(4 * u32::from(dword)),
                    fetch.bytes.min(4).into(),
                )?;
                *self.register(Register::new(fetch.result, channel), lane)? = word;
            }
        }
        Ok(())
    }

    fn write(&mut self, write: &Write, lane: usize, memory: &mut Memory<'_>) -> Outcome {
        let index = u64::from(self.address(Register::new(write.index, 0), lane)?);
        let mut data =
            |channel: u8| self.register(Register::new(write.data, channel), lane).map(|word| word.bits);
        if write.is_store() {
            return (0..CHANNELS as u8).filter(|channel| write.mask >> channel & 1 != 0).try_for_each(
                |channel| {
                    let bits = data(channel)?;
                    memory.update(index + u64::from(channel), u32::MAX, |_| bits)
                },
            );
        }
        let (x, w) = (data(0)?, data(3)?);
        let touched = if write.op == WriteOp::MaskOr { x | w } else { u32::MAX };
        memory.update(index, touched, |old| updated(write.op, old, x, w))
    }
}
