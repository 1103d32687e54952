//! Carries out instructions.

mod access;
mod address;
mod atomic;
mod control;
mod indexing;
mod lanes;
mod matrix;
mod plan;
mod scalar;
mod vector;

use bcforge_isa::{Class, Inst, Operand, Reg, Target};

use crate::error::{Fault, FaultKind, Outcome};
use crate::group::Environment;
use crate::memory::Local;
use crate::program::Step;
use crate::wave::{Scalar, Wave};
pub use vector::Workspace;

/// What a step does, worked out when it is decoded.
pub enum Action {
    Scalar(scalar::Operation),
    Vector(Box<plan::Plan>),
    Access(access::Access),
    Matrix(matrix::Shape),
    /// It addresses registers through `m0`, so it must be rewritten each time.
    Relative,
    /// One of the instructions that have a method to themselves.
    Special(Handler),
}

type Handler = fn(&mut Machine, &Step) -> Outcome;

fn unsupported(inst: &Inst) -> Box<Fault> {
    FaultKind::Unsupported.because(format!("{} is not modelled in this form", inst.op.name()))
}

impl Action {
    pub fn new(inst: &Inst, target: &Target) -> Outcome<Action> {
        if indexing::is_relative(inst.op) {
            return Ok(Action::Relative);
        }
        let special = control::handler(inst.op).or_else(|| lanes::handler(inst.op)).map(Action::Special);
        let vector = || plan::Plan::new(inst, target).map(|plan| Action::Vector(Box::new(plan)));
        let action = special.or_else(|| match inst.op.class() {
            Class::Salu => scalar::Operation::new(inst).map(Action::Scalar).or_else(vector),
            Class::Valu | Class::Trans => vector(),
            Class::Matrix => matrix::Shape::new(inst, target).map(Action::Matrix),
            Class::Branch | Class::Control => None,
            _ => access::Access::new(inst).map(Action::Access),
        });
        action.ok_or_else(|| unsupported(inst))
    }
}

/// One wave, and all that it can reach.
pub struct Machine<'a, 'p> {
    pub environment: &'p Environment<'p>,
    pub wave: &'a mut Wave<'p>,
    pub lds: &'a mut Local,
    pub workspace: &'a mut Workspace,
}

impl<'p> Machine<'_, 'p> {
    pub fn run(&mut self, step: &'p Step) -> Outcome {
        let options = &self.environment.options;
        self.wave.steps += 1;
        if self.wave.steps > options.max_steps {
            return Err(
                FaultKind::StepBudget.because(format!("the wave has run {} instructions", options.max_steps))
            );
        }
        if options.checks.hazards {
            self.wave.history.check(step, &self.environment.program.cleared, self.target())?;
        }
        self.wave.pc += step.size;
        match self.indexed(step)? {
            Some(rewritten) => self.perform(&rewritten),
            None => self.perform(step),
        }
    }

    fn perform(&mut self, step: &Step) -> Outcome {
        if self.environment.options.checks.waits {
            self.wave.waits.check(step)?;
        }
        match &step.action {
            Action::Scalar(operation) => self.scalar(operation, &step.inst),
            Action::Vector(plan) => self.vector(plan),
            Action::Access(access) => self.access(access, step),
            Action::Matrix(shape) => self.matrix(shape, &step.inst),
            Action::Special(handler) => handler(self, step),
            Action::Relative => Err(unsupported(&step.inst)),
        }
    }

    fn target(&self) -> &'p Target {
        &self.environment.program.target
    }

    /// The bits of a value that steers the wave, and so must be defined.
    fn defined(&self, value: Scalar, role: &str) -> Outcome<u64> {
        if value.undefined != 0 && self.environment.options.checks.undefined {
            return Err(FaultKind::UndefinedValue.because(format!("{role} is undefined")));
        }
        Ok(value.bits)
    }

    /// Writes a scalar result. No lane's bit of `exec` may become undefined.
    fn write_scalar(&mut self, def: Operand, value: Scalar) -> Outcome {
        let Some(reg) = def.reg().filter(|reg| *reg != Reg::NULL) else { return Ok(()) };
        self.wave.set_scalar(reg, value);
        if reg.overlaps(Reg::EXEC) {
            let exec = self.wave.scalar(Reg::EXEC).masked(self.wave.all);
            self.defined(exec, "a lane's bit of exec")
                .map_err(|fault| fault.in_lane(exec.undefined.trailing_zeros() as usize))?;
        }
        Ok(())
    }
}
