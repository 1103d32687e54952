//! Estimates how many registers are in use at each instruction.
//!
//! A value counts as live from its block to the last block that reads it, and through any loop that
//! reads it but does not define it. That overstates the arms of a branch, which only makes hoisting shy.

use crate::lir::loops::Loops;
use crate::lir::{BlockId, Def, Function, Inst, InstId, Value};
use crate::subtarget::Subtarget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bank {
    Scalar,
    Vector,
}

#[derive(Clone, Copy)]
struct Life {
    bank: Bank,
    /// Zero for a constant.
    registers: u8,
    /// The value is live at the end of each block before this one, from its own on.
    dies_in: u32,
}

pub(super) struct Pressure {
    lives: Vec<Life>,
    /// By bank, the registers in use at the start of each block.
    on_entry: Vec<[i32; 2]>,
    /// Scratch space: whether a later instruction of the block reads the value.
    is_read_later: Vec<bool>,
}

impl Pressure {
    pub fn new(function: &Function, loops: &Loops, is_scalar: &[bool], subtarget: &Subtarget) -> Pressure {
        let defined_in = function.defining_blocks();
        let life = |(info, &is_scalar): (&crate::lir::ValueInfo, &bool)| {
            let registers = match info.def {
                Def::Const(_) | Def::Undef => 0,
                _ if info.is_bool => subtarget.mask_dwords(),
                _ => 1,
            };
            Life {
                bank: if is_scalar || info.is_bool { Bank::Scalar } else { Bank::Vector },
                registers,
                dies_in: 0,
            }
        };
        let mut lives: Vec<Life> = function.values.iter().zip(is_scalar).map(life).collect();
        for (id, block) in function.blocks.iter().enumerate() {
            let mut read = |value: Value, until: BlockId| {
                let life = &mut lives[value.index()];
                if life.registers > 0 {
                    let around = loops.left_by(id, defined_in[value.index()]);
                    life.dies_in =
                        life.dies_in.max(around.map_or(until, |(_, outermost)| outermost.latch + 1) as u32);
                }
            };
            function.insts(id).for_each(|inst| inst.args.iter().for_each(|&value| read(value, id)));
            block
                .terminator
                .edges()
                .iter()
                .flat_map(|edge| &edge.args)
                .for_each(|&value| read(value, id + 1));
        }
        let on_entry = entry_counts(function, &lives, &defined_in);
        Pressure { is_read_later: vec![false; lives.len()], lives, on_entry }
    }

    /// Where an instruction's results go.
    pub fn bank_of(&self, inst: &Inst) -> Bank {
        inst.results().next().map_or(Bank::Vector, |result| self.lives[result.index()].bank)
    }

    pub fn registers(&self, value: Value, bank: Bank) -> u32 {
        let life = self.lives[value.index()];
        if life.bank == bank { life.registers.into() } else { 0 }
    }

    /// The registers of `bank` in use just after each instruction, were the block in this order.
    pub fn profile(&mut self, function: &Function, block: BlockId, order: &[InstId], bank: Bank) -> Vec<u32> {
        let mut changes = vec![0i32; order.len()];
        for (inst, change) in order.iter().map(|&id| function.inst(id)).zip(&mut changes).rev() {
            for result in inst.results() {
                let is_read = std::mem::take(&mut self.is_read_later[result.index()]);
                if is_read || self.outlives(result, block) {
                    *change += self.registers(result, bank) as i32;
                }
            }
            for &arg in &inst.args {
                if !self.outlives(arg, block)
                    && !std::mem::replace(&mut self.is_read_later[arg.index()], true)
                {
                    *change -= self.registers(arg, bank) as i32;
                }
            }
        }
        for &id in order {
            function.inst(id).args.iter().for_each(|arg| self.is_read_later[arg.index()] = false);
        }
        let mut live = self.on_entry[block][bank as usize];
        let after = |change: i32| {
            live += change;
            live.max(0) as u32
        };
        changes.into_iter().map(after).collect()
    }

    /// The most VGPRs in use at once.
    pub fn peak(&mut self, function: &Function, block: BlockId, order: &[InstId]) -> u32 {
        self.profile(function, block, order, Bank::Vector).into_iter().max().unwrap_or(0)
    }

    fn outlives(&self, value: Value, block: BlockId) -> bool {
        self.lives[value.index()].dies_in as usize > block
    }
}

fn entry_counts(function: &Function, lives: &[Life], defined_in: &[BlockId]) -> Vec<[i32; 2]> {
    let mut counts = vec![[0; 2]; function.blocks.len() + 2];
    for ((life, info), &block) in lives.iter().zip(&function.values).zip(defined_in) {
        let first = if info.def == Def::Param { block } else { block + 1 };
        // The entry has no parameters, so one that seems to be there has been removed.
        if (1..=life.dies_in as usize).contains(&first) {
            counts[first][life.bank as usize] += i32::from(life.registers);
            counts[life.dies_in as usize + 1][life.bank as usize] -= i32::from(life.registers);
        }
    }
    for block in 1..counts.len() {
        counts[block] = [0, 1].map(|bank| counts[block - 1][bank] + counts[block][bank]);
    }
    counts
}
