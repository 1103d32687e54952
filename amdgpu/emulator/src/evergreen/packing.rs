//! The rules of groups and clauses, which hold whatever the data. Hardware does not report a breach.
//!
//! A group reads its registers over three cycles. In each, every channel has one port, which reads one
//! register for any number of instructions. Constants come through two ports, each of which reads the
//! XY or the ZW half of a vector. The transcendental unit takes its constants in its first cycles.

use bcforge_isa::evergreen::{
    Alu, AluClause, AluOp, CHANNELS, Control, Fetch, Format, Group, MAX_CLAUSE_FETCHES, Register, Source,
};

use super::wave::Kernel;
use crate::error::{FaultKind, Outcome};

/// The cycle in which each source is read, by bank swizzle.
const VECTOR_CYCLES: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const TRANS_CYCLES: [[usize; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];
const CONSTANT_PORTS: usize = 2;

fn require(holds: bool, rule: &str) -> Outcome {
    if holds { Ok(()) } else { Err(FaultKind::Packing.because(rule)) }
}

pub fn check(kernel: &Kernel<'_>) -> Outcome {
    for (position, control) in kernel.program.controls.iter().enumerate() {
        match control {
            Control::Alu(clause) => {
                let mut checker =
                    Clause { kernel, clause, previous: [false; 5], has_address: false, queued: 0 };
                for (number, group) in clause.groups.iter().enumerate() {
                    let is_last = number + 1 == clause.groups.len();
                    checker.group(group, is_last).map_err(|fault| kernel.locate(fault, position, number))?;
                }
            }
            Control::Fetch(fetches) => {
                for number in 0..fetches.len() {
                    check_fetch(&fetches[..number], &fetches[number])
                        .map_err(|fault| kernel.locate(fault, position, number))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_fetch(earlier: &[Fetch], fetch: &Fetch) -> Outcome {
    let Register { index, channel, .. } = fetch.address;
    let loads_address = |other: &Fetch| other.result == index && other.dwords[usize::from(channel)].is_some();
    require(earlier.len() < MAX_CLAUSE_FETCHES, "the clause has too many fetches")?;
    require(!earlier.iter().any(loads_address), "the address comes from a fetch of the same clause")
}

struct Clause<'a> {
    kernel: &'a Kernel<'a>,
    clause: &'a AluClause,
    /// The units that the group before used.
    previous: [bool; Group::TRANS + 1],
    has_address: bool,
    /// The results in the LDS queue.
    queued: usize,
}

impl Clause<'_> {
    fn group(&mut self, group: &Group, is_last: bool) -> Outcome {
        let units: Vec<usize> = group.units().collect();
        require(
            units.is_sorted_by(|a, b| a < b),
            "two instructions need one unit, or are not in the order of their units",
        )?;
        self.check_combination(group)?;
        let mut ports = Ports::default();
        for (inst, &unit) in group.insts.iter().zip(&units) {
            inst.operands.iter().try_for_each(|operand| self.check_source(operand.source))?;
            ports.reserve(inst, unit == Group::TRANS)?;
        }
        let sources = || group.insts.iter().flat_map(|inst| &inst.operands).map(|operand| operand.source);
        self.queued -= usize::from(sources().any(|source| source == Source::Queue));
        self.queued += group.insts.iter().filter(|inst| inst.op.fills_queue()).count();
        self.has_address |= group.insts.iter().any(|inst| inst.op == AluOp::MOVA_INT);
        self.previous = std::array::from_fn(|unit| units.contains(&unit));
        require(!is_last || self.queued == 0, "the clause ends with a result in the LDS queue")
    }

    fn check_combination(&self, group: &Group) -> Outcome {
        let count = |test: &dyn Fn(&Alu) -> bool| group.insts.iter().filter(|inst| test(inst)).count();
        let is_relative =
            |source: Source| matches!(source, Source::Register(register) if register.is_relative);
        let relative = count(&|inst| {
            inst.result.is_relative || inst.operands.iter().any(|operand| is_relative(operand.source))
        });
        let address_loads = count(&|inst| inst.op == AluOp::MOVA_INT);
        require(relative == 0 || self.has_address, "the address register has not been set in this clause")?;
        require(
            address_loads + relative.min(1) <= 1,
            "a group that sets the address register also sets or uses it",
        )?;
        require(
            count(&|inst| inst.sets_exec || inst.sets_predicate) <= 1,
            "two instructions set the predicate",
        )?;
        require(
            count(&|inst| inst.op.format() == Format::Lds && inst.result.channel != 0) == 0,
            "only unit X reaches LDS",
        )?;
        require(
            matches!(count(&|inst| inst.op == AluOp::DOT4), 0 | CHANNELS),
            "DOT4 needs all four vector units",
        )?;
        require(
            count(&|inst| inst.writes && count(&|other| other.writes && other.result == inst.result) > 1)
                == 0,
            "two instructions write one register",
        )?;
        if !self.kernel.chip.has_fma && count(&|inst| inst.op == AluOp::FMA) > 0 {
            return Err(
                FaultKind::InvalidInstruction.because(format!("{} has no FMA", self.kernel.chip.name))
            );
        }
        Ok(())
    }

    fn check_source(&self, source: Source) -> Outcome {
        const NO_PREVIOUS: &str = "the group before, in this clause, left no such result";
        match source {
            Source::Constant { lock, .. } => require(
                self.clause.locks[usize::from(lock)].is_some(),
                "the clause has not locked this constant",
            ),
            Source::PreviousVector(channel) => require(self.previous[usize::from(channel)], NO_PREVIOUS),
            Source::PreviousTrans => require(self.previous[Group::TRANS], NO_PREVIOUS),
            Source::Queue => require(self.queued > 0, "the LDS queue is empty"),
            Source::Register(_) | Source::Inline(_) | Source::Literal(_) => Ok(()),
        }
    }
}

#[derive(Default)]
struct Ports {
    /// By cycle and channel.
    registers: [[Option<Register>; CHANNELS]; 3],
    constants: Vec<[u8; 3]>,
}

impl Ports {
    fn reserve(&mut self, inst: &Alu, is_trans: bool) -> Outcome {
        let table: &[[usize; 3]] = if is_trans { &TRANS_CYCLES } else { &VECTOR_CYCLES };
        let cycles = table.get(usize::from(inst.bank_swizzle));
        let cycles = cycles.ok_or_else(|| FaultKind::Packing.because("the unit has no such bank swizzle"))?;
        let is_constant = |source: Source| {
            matches!(source, Source::Constant { .. } | Source::Inline(_) | Source::Literal(_))
        };
        let constants =
            inst.operands.iter().filter(|operand| is_trans && is_constant(operand.source)).count();
        require(constants <= 2, "the transcendental unit reads three constants")?;
        for (position, (operand, &cycle)) in inst.operands.iter().zip(cycles).enumerate() {
            require(
                is_constant(operand.source) || cycle >= constants,
                "the transcendental unit reads a register in the cycle of a constant",
            )?;
            match operand.source {
                // A vector unit reads its second source with its first, if they are the same.
                Source::Register(_)
                    if !is_trans && position == 1 && operand.source == inst.operands[0].source => {}
                Source::Register(register) => {
                    let port = self.registers[cycle][usize::from(register.channel)].get_or_insert(register);
                    require(
                        *port == register,
                        "two registers need the read port of one channel in one cycle",
                    )?;
                }
                Source::Constant { lock, index, channel }
                    if !self.constants.contains(&[lock, index, channel / 2]) =>
                {
                    self.constants.push([lock, index, channel / 2]);
                    require(
                        self.constants.len() <= CONSTANT_PORTS,
                        "the group reads more than two pairs of constants",
                    )?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
