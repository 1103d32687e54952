//! How unwind edges may cross nested `catchpad`s, `cleanuppad`s and `catchswitch`es.
//!
//! The pads form a tree. An unwind edge starts inside one pad, leaves it and perhaps some of its ancestors,
//! and enters one child of the pad where it stops. Each funclet is compiled with a single place to unwind
//! to, so all the edges that leave it must agree.

use bcforge_ir::{BlockId, InstId, Op, Value};
use cranelift_entity::EntityRef;
use hashbrown::{HashMap, HashSet};

use super::exceptions::{is_catch_switch, is_funclet_pad, is_none_token};
use super::{Func, Site};
use crate::calls::CallSite;
use crate::graph;
use crate::problem::{Check, Faults};

/// The pad that an edge enters, or `None` for the caller.
type Destination = Option<InstId>;

pub fn check(func: &Func<'_>, faults: &mut Faults) {
    let pads: Vec<InstId> = func
        .sites()
        .filter(|site| is_funclet_pad(site.op) || is_catch_switch(site.op))
        .map(|site| site.id)
        .collect();
    let nested_in_themselves =
        graph::cycles(pads.iter().copied(), |pad| func.site(pad).parent_pad().map(|parent| parent.id));
    for &pad in &nested_in_themselves {
        faults.add_at(func.site(pad).place(), nested_in_itself());
    }
    if !nested_in_themselves.is_empty() {
        return;
    }

    let mut exits = Exits::default();
    for site in func.sites() {
        faults.add_at(site.place(), check_uses(&site).and_then(|()| exits.follow(&site)));
    }
    let sibling = |pad: InstId| {
        let pad = func.site(pad);
        let target =
            if pad.op == Op::CleanupPad { *exits.destinations.get(&pad.id)? } else { destination(&pad) };
        target.filter(|&target| func.site(target).operands.first() == pad.operands.first())
    };
    for pad in graph::cycles(pads, sibling) {
        faults.add_at(func.site(pad).place(), unwinds_to_itself());
    }
}

fn nested_in_itself() -> Check {
    fail!(ExceptionPad, "this pad is nested within itself")
}

fn unwinds_to_itself() -> Check {
    fail!(ExceptionEdge, "this pad and its siblings unwind to each other in a cycle")
}

fn destination(site: &Site<'_>) -> Destination {
    site.unwind_block().map(|block| site.func.first_real(block).id)
}

fn check_uses(user: &Site<'_>) -> Check {
    let may_use = matches!(
        user.op,
        Op::Call(_) | Op::Invoke(_) | Op::CleanupPad | Op::CatchSwitch { .. } | Op::CleanupRet | Op::CatchRet
    );
    let is_pad = |operand: &Value| user.func.definition(*operand).is_some_and(|pad| is_funclet_pad(pad.op));
    ensure!(
        may_use || !user.operands.iter().any(is_pad),
        ExceptionPad,
        "`{}` cannot use the token of a pad",
        user.op.keyword()
    );
    Ok(())
}

#[derive(Default)]
struct Exits {
    /// Where the first edge that leaves each funclet goes.
    destinations: HashMap<InstId, Destination>,
    /// Pads from which the way to a destination is already checked.
    climbed: HashSet<(InstId, Destination)>,
}

impl Exits {
    /// Checks the unwind edge of an instruction, if it has one.
    fn follow(&mut self, site: &Site<'_>) -> Check {
        let target = destination(site).map(|target| site.func.site(target));
        if target.is_some_and(|target| !matches!(target.op, Op::CleanupPad | Op::CatchSwitch { .. })) {
            return Ok(());
        }
        match site.op {
            Op::CleanupRet => {
                let enters_child = target.is_some_and(|target| target.operands[0] == site.operands[0]);
                ensure!(
                    !enters_child,
                    ExceptionEdge,
                    "a `cleanupret` must leave its cleanup, not unwind to a pad within it"
                );
                self.climb(site.parent_pad(), target, true)
            }
            // One that unwinds to the caller may never unwind at all, and so binds no ancestor.
            Op::CatchSwitch { has_unwind: true } => {
                ensure!(
                    destination(site) != Some(site.id),
                    ExceptionEdge,
                    "a `catchswitch` cannot unwind to itself"
                );
                self.climb(site.parent_pad(), target, true)
            }
            Op::Invoke(_) => {
                let Some(call) = CallSite::new(site) else { return Ok(()) };
                let token = call.bundle(b"funclet").and_then(|inputs| inputs.first().copied());
                let pad =
                    token.and_then(|token| site.func.definition(token)).filter(|pad| is_funclet_pad(pad.op));
                let is_sound = pad.is_some() || token.is_none_or(|token| is_none_token(site, token));
                if is_sound { self.climb(pad, target, !call.is_inert_intrinsic()) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    /// Goes up from `pad` to the parent of `target`, noting the destination in each funclet that is left.
    fn climb(&mut self, mut pad: Option<Site<'_>>, target: Option<Site<'_>>, can_unwind: bool) -> Check {
        let destination = target.map(|target| target.id);
        let stop = target.and_then(|target| target.parent_pad()).map(|parent| parent.id);
        let mut binds = true;
        while let Some(left) = pad.filter(|pad| Some(pad.id) != stop) {
            ensure!(
                !can_unwind || Some(left.id) != destination,
                ExceptionEdge,
                "this unwinds to a pad that it is itself within"
            );
            if !self.climbed.insert((left.id, destination)) {
                return Ok(());
            }
            if binds {
                self.bind(&left, destination)?;
            }
            binds &= left.op == Op::CleanupPad;
            pad = left.parent_pad();
        }
        ensure!(
            !can_unwind || pad.is_some() || stop.is_none(),
            ExceptionEdge,
            "this unwinds to a pad whose parent it is not within, and so enters two pads at once"
        );
        Ok(())
    }

    fn bind(&mut self, left: &Site<'_>, to: Destination) -> Check {
        let name = || left.func.value(left.id.into());
        if let Some(switch) = left.parent_pad().filter(|_| left.op == Op::CatchPad) {
            ensure!(
                destination(&switch) == to,
                ExceptionEdge,
                "this leaves the catch {} for another place than its `catchswitch` unwinds to",
                name()
            );
        }
        let first = *self.destinations.entry(left.id).or_insert(to);
        ensure!(
            first == to,
            ExceptionEdge,
            "this leaves the funclet {} for another place than an earlier edge does",
            name()
        );
        Ok(())
    }
}

/// For each block, whether some path gets there while inside a `catchpad` or `cleanuppad`.
pub fn blocks_in_funclets(func: &Func<'_>) -> Vec<bool> {
    let mut seen = [false, true].map(|_| vec![false; func.body.block_count()]);
    let mut stack: Vec<(BlockId, bool)> = vec![(func.entry(), false)];
    while let Some((block, was_inside)) = stack.pop() {
        let first = func.first_real(block).op;
        let is_inside = if first.is_exception_pad() { is_funclet_pad(first) } else { was_inside };
        if std::mem::replace(&mut seen[usize::from(is_inside)][block.index()], true) {
            continue;
        }
        // A `catchret` goes back to wherever its `catchswitch` is.
        let last = func.terminator(block);
        let outer = || last.parent_pad()?.parent_pad()?.parent_pad();
        let goes_inside = if last.op == Op::CatchRet { outer().is_some() } else { is_inside };
        stack.extend(func.body.successors(block).map(|next| (next, goes_inside)));
    }
    let [_, inside] = seen;
    inside
}
