//! Walks the body of a function, and hands each instruction to the rules for it.

mod convergence;
mod cycles;
mod exceptions;
mod flow;
mod funclets;
mod instructions;
mod memory;
mod operands;
mod shape;
mod site;

use bcforge_ir::{Body, GlobalId, Op};

use crate::debug_info::{self, AssignmentUse};
use crate::facts::Facts;
use crate::problem::Faults;
use crate::{Place, attachments, calls};
pub use site::{Func, Site};

/// What one body adds to the check of the module.
#[derive(Default)]
pub struct Outcome {
    pub faults: Faults,
    pub assignments: Vec<AssignmentUse>,
}

impl Outcome {
    pub fn is_empty(&self) -> bool {
        self.faults.count() == 0 && self.assignments.is_empty()
    }
}

/// Runs only those rules of [`check`] that are about debug info.
pub fn check_debug_info(facts: &Facts<'_>, id: GlobalId, body: &Body) -> Outcome {
    let mut faults = Faults::default();
    let mut debug = debug_info::BodyChecker::default();
    if let Some(func) = shape::check(facts, id, body, &mut faults) {
        for inst in body.all_insts() {
            let site = func.site(inst);
            faults.place = site.place();
            calls::check_debug_info(&site, &mut faults);
            debug.visit(&site, &mut faults);
        }
    }
    Outcome { faults, assignments: debug.into_assignments() }
}

pub fn check(facts: &Facts<'_>, id: GlobalId, body: &Body) -> Outcome {
    let mut faults = Faults::default();
    faults.place = Place::global(id);
    // The other rules index operands and follow edges freely, so they run only on a sound shape.
    let Some(func) = shape::check(facts, id, body, &mut faults) else {
        return Outcome { faults, assignments: Vec::new() };
    };
    let mut debug = debug_info::BodyChecker::default();
    let mut phis = flow::PhiChecker::default();
    let mut convergence = convergence::Checker::default();
    for &block in &body.layout {
        for &inst in body.insts(block) {
            let site = func.site(inst);
            faults.place = site.place();
            operands::check(&site, &mut faults);
            match site.op {
                Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => {
                    if let Some(call) = calls::check(&site, &mut faults) {
                        faults.add(convergence.visit(&call));
                    }
                }
                Op::Phi => faults.add(phis.check(&site)),
                _ => faults.add(instructions::check(&site)),
            }
            attachments::check(&site, &mut faults);
            debug.visit(&site, &mut faults);
        }
    }
    flow::check_entry(&func, &mut faults);
    if func.handles_exceptions {
        exceptions::check(&func, &mut faults);
    }
    convergence.finish(&func, &mut faults);
    Outcome { faults, assignments: debug.into_assignments() }
}
