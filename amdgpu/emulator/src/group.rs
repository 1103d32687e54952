//! Runs the waves of one work-group in turns, and holds them at barriers.

use bcforge_isa::Reg;

use crate::error::{Fault, FaultKind, Outcome};
use crate::exec::{Machine, Workspace};
use crate::memory::{Global, Local};
use crate::options::{Counts, Options};
use crate::program::{Program, Step};
use crate::wave::{Wave, lanes_of};

/// How many instructions a wave runs before the next has its turn, so that one can spin on another.
const TURN: u32 = 4096;

/// What all waves of a launch share.
pub struct Environment<'a> {
    pub program: Program<'a>,
    pub global: Global,
    pub options: Options<'a>,
    /// Bare code may end by running past its last instruction, as a shader does that returns values.
    pub may_fall_through: bool,
}

/// The storage of a work-group, reused from one to the next.
pub struct Group<'p> {
    environment: &'p Environment<'p>,
    pub id: [u32; 3],
    pub waves: Vec<Wave<'p>>,
    pub lds: Local,
    pub counts: Counts,
    workspace: Box<Workspace>,
}

impl<'p> Group<'p> {
    pub fn new(environment: &'p Environment<'p>) -> Group<'p> {
        let (lds, counts) = (Local::new("LDS", 1), Counts::default());
        Group { environment, id: [0; 3], waves: Vec::new(), lds, counts, workspace: Box::default() }
    }

    /// Runs until every wave has ended. A wave that has ended no longer holds up a barrier.
    pub fn run(&mut self) -> Outcome {
        loop {
            let mut has_moved = false;
            for index in 0..self.waves.len() {
                let live = self.waves.iter().filter(|wave| !wave.has_ended);
                let Some(completed) = live.map(|wave| wave.signals).min() else { return Ok(()) };
                if !self.waves[index].has_ended && self.waves[index].barrier_waits <= completed {
                    self.take_turn(index)?;
                    has_moved = true;
                }
            }
            if !has_moved {
                return Err(self.deadlock());
            }
        }
    }

    fn deadlock(&self) -> Box<Fault> {
        let live = self.waves.iter().filter(|wave| !wave.has_ended);
        let wave = live.min_by_key(|wave| wave.signals).unwrap_or(&self.waves[0]);
        let fault =
            FaultKind::Deadlock.because("every wave waits at a barrier that this one has not signalled");
        locate(fault, &self.environment.program, self.id, wave.number, wave.pc - 4)
    }

    fn take_turn(&mut self, index: usize) -> Outcome {
        let (environment, wave) = (self.environment, &mut self.waves[index]);
        let program = &environment.program;
        let barrier_waits = wave.barrier_waits;
        let mut machine = Machine { environment, wave, lds: &mut self.lds, workspace: &mut self.workspace };
        for _ in 0..TURN {
            let (pc, number) = (machine.wave.pc, machine.wave.number);
            machine.wave.has_ended |= environment.may_fall_through && pc == program.end();
            if machine.wave.has_ended || machine.wave.barrier_waits != barrier_waits {
                break;
            }
            let ran = program.fetch(pc).and_then(|step| machine.run(step).map(|()| step));
            let step = ran.map_err(|fault| locate(fault, program, self.id, number, pc))?;
            self.counts.record(step.class);
            if let Some(trace) = environment.options.trace {
                trace(&trace_line(step, program, self.id, machine.wave));
            }
        }
        Ok(())
    }
}

fn locate(mut fault: Box<Fault>, program: &Program, group: [u32; 3], wave: u32, pc: u64) -> Box<Fault> {
    (fault.group, fault.wave, fault.address) = (group, wave, pc.wrapping_sub(program.base));
    if let Ok((inst, _)) = program.decode(pc) {
        fault.instruction = inst.display(&program.target).to_string();
    }
    fault
}

/// The instruction and what it has written: for a vector register, the first few active lanes.
fn trace_line(step: &Step, program: &Program, [x, y, z]: [u32; 3], wave: &Wave) -> String {
    const LANES_SHOWN: usize = 4;
    let show =
        |value: u32, is_undefined: bool| if is_undefined { "?".to_owned() } else { format!("{value:#x}") };
    let text = step.inst.display(&program.target).to_string();
    let mut line = format!("({x},{y},{z}) wave {} {:#06x}: {text:<56}", wave.number, step.address);
    for reg in step.writes.iter().flat_map(|reg| reg.indices()).map(|index| Reg::new(index as u16, 1)) {
        let values: Vec<String> = if reg.is_scalar() {
            let value = wave.scalar(reg);
            vec![show(value.bits as u32, value.undefined == u32::MAX.into())]
        } else {
            let lanes = lanes_of(wave.exec()).take(LANES_SHOWN).map(|lane| wave.lane(reg, 0, lane));
            lanes.map(|(value, is_undefined)| show(value, is_undefined)).collect()
        };
        line += &format!(" {reg}={}", values.join(","));
    }
    line.trim_end().to_owned()
}
