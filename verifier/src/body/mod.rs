//! Walks the body of a function, and hands each instruction to the rules for it.

mod convergence;
mod cycles;
mod exceptions;
mod flow;
mod funclets;
mod instructions;
mod memory;
mod operands;
mod screen;
mod shape;
mod site;

use bcforge_ir::{Body, GlobalId, InstId, NodeId, Op};

use crate::debug_info::{self, AssignmentUse};
use crate::facts::Facts;
use crate::problem::Faults;
use crate::{Place, attachments, calls};
use screen::Screen;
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

/// Checks one body after another.
///
/// Nearly every body is valid, so each is first checked in a way that is quick, but tells only whether it has a
/// fault. Only then is it walked in order, to find them all.
pub struct Checker {
    /// None where it cannot be trusted.
    screen: Option<Screen>,
}

impl Checker {
    /// A checker for a module with so many instructions.
    pub fn new(facts: &Facts<'_>, size: usize) -> Self {
        Self { screen: (!convergence::is_used(facts.module)).then(|| Screen::new(facts, size)) }
    }

    pub fn check(&mut self, facts: &Facts<'_>, id: GlobalId, body: &Body) -> Outcome {
        if let Some(outcome) = self.screen.as_mut().and_then(|screen| check_quickly(facts, id, body, screen))
        {
            debug_assert_eq!(
                check_in_order(facts, id, body).faults.into_list(),
                [],
                "the screen hid a fault"
            );
            return outcome;
        }
        let outcome = check_in_order(facts, id, body);
        self.screen.take_if(|_| outcome.faults.count() > 0);
        outcome
    }
}

/// Runs only those rules of [`Checker::check`] that are about debug info.
#[inline(never)]
pub fn check_debug_info(facts: &Facts<'_>, id: GlobalId, body: &Body) -> Outcome {
    let (mut faults, mut debug) = (Faults::default(), debug_info::BodyChecker::default());
    let doubtful = with_doubtful_debug_info(facts, facts.subprogram(id), body);
    if !doubtful.is_empty()
        && let Some(func) = shape::place(facts, id, body, &mut faults).filter(|_| faults.count() == 0)
    {
        // An instruction whose shape is not sound where these rules look is passed over.
        let is_sound =
            |&inst: &InstId| func.check_operands(inst).and_then(|()| func.check_records(inst)).is_ok();
        for site in doubtful.into_iter().filter(is_sound).map(|inst| func.site(inst)) {
            faults.place = site.place();
            calls::check_debug_info(&site, &mut faults);
            debug.visit(&site, &mut faults);
        }
    }
    Outcome { faults, assignments: debug.into_assignments() }
}

/// The instructions in which a rule about debug info may find a fault, in order.
fn with_doubtful_debug_info(facts: &Facts<'_>, subprogram: Option<NodeId>, body: &Body) -> Vec<InstId> {
    let mut doubtful = Vec::new();
    let has_more = body.may_have_records() || body.may_have_attachments(&debug_info::ATTACHMENTS);
    for &block in &body.layout {
        for &inst in body.insts(block) {
            let is_placed_well = match body.location(inst) {
                Some(location) => debug_info::accepts_location(facts, subprogram, location),
                None => subprogram.is_none() || body[inst].op.as_call().is_none(),
            };
            let has_attachments =
                || body.attachments(inst).iter().any(|it| debug_info::ATTACHMENTS.contains(&it.kind));
            if !is_placed_well || has_more && (has_attachments() || !body.records(inst).is_empty()) {
                doubtful.push(inst);
            }
        }
    }
    doubtful
}

/// The outcome, if the body is valid and the screen suits it.
#[inline(never)]
fn check_quickly(facts: &Facts<'_>, id: GlobalId, body: &Body, screen: &mut Screen) -> Option<Outcome> {
    let mut rules = Rules::default();
    let func = shape::place(facts, id, body, &mut rules.faults)?;
    (rules.faults.count() == 0 && !func.limits_uses).then_some(())?;
    let mut terminators = body.layout.iter().filter_map(|&block| body.terminator(block));
    terminators.try_for_each(|inst| func.check_operands(inst)).ok()?;
    let dominators = (body.layout.len() > 1).then(|| &func.flow().dominators);
    let kept = screen.sift(facts, body, func.subprogram.is_some(), dominators);
    kept.iter().try_for_each(|&inst| func.check_operands(inst)).ok()?;
    kept.iter().for_each(|&inst| rules.check_operation(&func.site(inst)));
    if body.has_metadata() {
        for &block in &body.layout {
            for &inst in body.insts(block) {
                let is_plain = body.attachments(inst).is_empty() && body.records(inst).is_empty();
                if !(is_plain
                    && body.location(inst).is_none_or(|location| {
                        debug_info::accepts_location(facts, func.subprogram, location)
                    }))
                {
                    func.check_records(inst).ok()?;
                    rules.check_annotations(&func.site(inst));
                }
            }
        }
    }
    Some(rules.finish(&func)).filter(|outcome| outcome.faults.count() == 0)
}

fn check_in_order(facts: &Facts<'_>, id: GlobalId, body: &Body) -> Outcome {
    let mut rules = Rules::default();
    rules.faults.place = Place::global(id);
    // The other rules index operands and follow edges freely, so they run only on a sound shape.
    let Some(func) = shape::check(facts, id, body, &mut rules.faults) else {
        return Outcome { faults: rules.faults, assignments: Vec::new() };
    };
    for site in func.sites() {
        rules.check_operation(&site);
        rules.check_annotations(&site);
    }
    rules.finish(&func)
}

/// The state of the rules within one body.
#[derive(Default)]
struct Rules {
    faults: Faults,
    debug: debug_info::BodyChecker,
    phis: flow::PhiChecker,
    convergence: convergence::Checker,
}

impl Rules {
    /// The [`Screen`] must know all that these rules ask of the instructions that it sets aside.
    fn check_operation(&mut self, site: &Site<'_>) {
        let faults = &mut self.faults;
        faults.place = site.place();
        operands::check(site, faults);
        match site.op {
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => {
                if let Some(call) = calls::check(site, faults) {
                    faults.add(self.convergence.visit(&call));
                }
            }
            Op::Phi => faults.add(self.phis.check(site)),
            _ => faults.add(instructions::check(site)),
        }
    }

    #[inline(always)]
    fn check_annotations(&mut self, site: &Site<'_>) {
        self.faults.place = site.place();
        attachments::check(site, &mut self.faults);
        self.debug.visit(site, &mut self.faults);
    }

    fn finish(mut self, func: &Func<'_>) -> Outcome {
        flow::check_entry(func, &mut self.faults);
        if func.handles_exceptions {
            exceptions::check(func, &mut self.faults);
        }
        self.convergence.finish(func, &mut self.faults);
        Outcome { faults: self.faults, assignments: self.debug.into_assignments() }
    }
}
