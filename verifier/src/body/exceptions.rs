//! Exception handling: where pads stand, and which edges may enter them.

use bcforge_ir::{BlockId, Constant, Op, Type, TypeId, Value};

use super::{Func, Site, funclets};
use crate::problem::{Check, Faults};

pub fn check(func: &Func<'_>, faults: &mut Faults) {
    let mut exception_type = None;
    let mut has_funclets = false;
    for site in func.sites() {
        let outcome = match site.op {
            Op::Invoke(_) | Op::CleanupRet | Op::CatchRet => check_exit(&site),
            Op::Resume => check_personality(&site).and(check_exception_type(
                &site,
                site.operand_type(0),
                &mut exception_type,
            )),
            Op::LandingPad { cleanup } => check_pad(&site)
                .and_then(|()| check_clauses(&site, cleanup))
                .and(check_exception_type(&site, site.ty, &mut exception_type)),
            Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. } => {
                has_funclets = true;
                check_pad(&site).and_then(|()| check_nesting(&site))
            }
            _ => continue,
        };
        faults.add_at(site.place(), outcome);
    }
    if has_funclets {
        funclets::check(func, faults);
    }
}

impl<'a> Site<'a> {
    /// The block that the instruction unwinds to, if it names one.
    pub fn unwind_block(&self) -> Option<BlockId> {
        match self.op {
            Op::Invoke(_) => self.func.body.call_operands(self.id).targets[1].as_block(),
            Op::CleanupRet | Op::CatchSwitch { has_unwind: true } => self.operands[1..].last()?.as_block(),
            _ => None,
        }
    }

    /// The `catchpad`, `cleanuppad` or `catchswitch` that operand 0 is.
    pub(super) fn parent_pad(&self) -> Option<Site<'a>> {
        self.func
            .definition(*self.operands.first()?)
            .filter(|parent| is_funclet_pad(parent.op) || is_catch_switch(parent.op))
    }
}

pub(super) fn is_funclet_pad(op: Op) -> bool {
    matches!(op, Op::CatchPad | Op::CleanupPad)
}

pub(super) fn is_catch_switch(op: Op) -> bool {
    matches!(op, Op::CatchSwitch { .. })
}

pub(super) fn is_none_token(site: &Site<'_>, value: Value) -> bool {
    site.type_of(value) == TypeId::TOKEN
        && value.as_const().is_some_and(|id| site.facts.ctx.constants[id] == Constant::Null)
}

fn check_personality(site: &Site<'_>) -> Check {
    ensure!(
        site.func.header.personality.is_some(),
        Personality,
        "`{}` needs the function to have a `personality`",
        site.op.keyword()
    );
    Ok(())
}

fn check_exception_type(site: &Site<'_>, ty: TypeId, first: &mut Option<TypeId>) -> Check {
    let (facts, first) = (site.facts, *first.get_or_insert(ty));
    ensure!(
        ty == first,
        ExceptionPad,
        "the exception is a {} here, but a {} earlier in the function",
        facts.ty(ty),
        facts.ty(first)
    );
    Ok(())
}

/// An instruction that leaves a pad, or unwinds to one.
fn check_exit(site: &Site<'_>) -> Check {
    let keyword = site.op.keyword();
    if let Some(pad) = [(Op::CleanupRet, Op::CleanupPad), (Op::CatchRet, Op::CatchPad)]
        .iter()
        .find(|(exit, _)| *exit == site.op)
        .map(|&(_, pad)| pad)
    {
        let fits = site.parent_pad().is_some_and(|parent| parent.op == pad);
        ensure!(fits, ExceptionPad, "`{keyword}` must name the `{}` that it leaves", pad.keyword());
    }
    let Some(block) = site.unwind_block() else { return Ok(()) };
    let (target, name) = (site.func.first_real(block).op, || site.func.value(block.into()));
    ensure!(
        target.is_exception_pad(),
        ExceptionEdge,
        "`{keyword}` unwinds to {}, which does not start with an exception pad",
        name()
    );
    let mixes_styles = matches!(target, Op::LandingPad { .. }) && !matches!(site.op, Op::Invoke(_));
    ensure!(!mixes_styles, ExceptionEdge, "`{keyword}` cannot unwind to the `landingpad` in {}", name());
    Ok(())
}

fn check_pad(pad: &Site<'_>) -> Check {
    let (func, keyword) = (pad.func, pad.op.keyword());
    check_personality(pad)?;
    ensure!(pad.block != func.entry(), ExceptionPad, "`{keyword}` cannot be in the entry block");
    ensure!(
        pad.follows_only_phis(),
        ExceptionPad,
        "`{keyword}` must be the first instruction of its block after any phis"
    );
    for &block in func.flow().cfg.predecessors(pad.block) {
        let from = func.terminator(block);
        let unwinds_here = from.unwind_block() == Some(pad.block);
        let (fits, way) = match pad.op {
            Op::CatchPad => (
                Value::from(from.id) == pad.operands[0] && !unwinds_here,
                "as a handler of its `catchswitch`",
            ),
            Op::LandingPad { .. } => {
                (is_unwind_edge_of_invoke(&from, pad.block), "by the unwind edge of an `invoke`")
            }
            _ => (
                is_unwind_edge_of_invoke(&from, pad.block) || (unwinds_here && from.op.as_call().is_none()),
                "by an unwind edge",
            ),
        };
        ensure!(
            fits,
            ExceptionEdge,
            "a `{keyword}` can only be entered {way}, but {} branches to it",
            func.value(block.into())
        );
    }
    Ok(())
}

fn is_unwind_edge_of_invoke(from: &Site<'_>, block: BlockId) -> bool {
    let returns_here = || from.func.body.call_operands(from.id).targets[0] == block.into();
    matches!(from.op, Op::Invoke(_)) && from.unwind_block() == Some(block) && !returns_here()
}

fn check_clauses(pad: &Site<'_>, is_cleanup: bool) -> Check {
    ensure!(
        is_cleanup || !pad.operands.is_empty(),
        ExceptionPad,
        "a `landingpad` needs a clause or `cleanup`"
    );
    for (index, &clause) in pad.operands.iter().enumerate() {
        let constant = clause.as_const().map(|id| &pad.facts.ctx.constants[id]);
        let fits = match pad.types[pad.type_of(clause)] {
            Type::Array { .. } => matches!(constant, Some(Constant::Aggregate(_) | Constant::Null)),
            Type::Ptr(_) => constant.is_some(),
            _ => false,
        };
        ensure!(
            fits,
            ExceptionPad,
            "clause {index} must catch a pointer constant, or filter by an array of them"
        );
    }
    Ok(())
}

fn check_nesting(pad: &Site<'_>) -> Check {
    let (parent, keyword) = (pad.parent_pad().map(|parent| parent.op), pad.op.keyword());
    if pad.op == Op::CatchPad {
        ensure!(
            parent.is_some_and(is_catch_switch),
            ExceptionPad,
            "a `catchpad` must be within a `catchswitch`"
        );
        return Ok(());
    }
    let fits = parent.is_some_and(is_funclet_pad) || is_none_token(pad, pad.operands[0]);
    ensure!(fits, ExceptionPad, "a `{keyword}` must be within `none`, a `catchpad` or a `cleanuppad`");
    let Op::CatchSwitch { has_unwind } = pad.op else { return Ok(()) };
    let handlers = &pad.operands[1..pad.operands.len() - usize::from(has_unwind)];
    ensure!(!handlers.is_empty(), ExceptionPad, "a `catchswitch` needs at least one handler");
    for block in handlers.iter().filter_map(|handler| handler.as_block()) {
        ensure!(
            pad.func.first_real(block).op == Op::CatchPad,
            ExceptionPad,
            "the handler {} must start with a `catchpad`",
            pad.func.value(block.into())
        );
    }
    check_exit(pad)
}
