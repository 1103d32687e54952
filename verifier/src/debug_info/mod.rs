//! Debug info. Every fault here goes away when debug info is stripped.

mod body;
mod chains;
mod dwarf;
mod expressions;
mod fields;
mod nodes;

use bcforge_ir::{GlobalId, GlobalKind, MdKind, NodeId, NodeKind};
use hashbrown::HashMap;

use crate::Place;
use crate::facts::Facts;
use crate::problem::{Check, Faults};
pub use body::{ATTACHMENTS, BodyChecker, accepts_location};
pub use chains::Chains;
pub use expressions::Outline;
pub use nodes::{check_node, is_sound_location};

/// A `DIAssignID` on a store, or in a `#dbg_assign`.
pub struct AssignmentUse {
    id: NodeId,
    is_record: bool,
    place: Place,
}

/// A `#dbg_assign` must be in the same function as the instructions that it is linked to.
pub fn check_assignments(uses: &[AssignmentUse], faults: &mut Faults) {
    let mut homes = HashMap::<NodeId, [Option<GlobalId>; 2]>::new();
    // Two different functions are enough to differ from any one.
    for store in uses.iter().filter(|found| !found.is_record) {
        let [first, other] = homes.entry(store.id).or_insert([store.place.global; 2]);
        *other = if *first == store.place.global { *other } else { store.place.global };
    }
    for record in uses.iter().filter(|found| found.is_record) {
        let is_local = homes.get(&record.id).is_none_or(|homes| *homes == [record.place.global; 2]);
        faults.add_at(record.place, check_local_assignment(is_local));
    }
}

fn check_local_assignment(is_local: bool) -> Check {
    ensure!(
        is_local,
        DebugAssignment,
        "the `DIAssignID` of this `#dbg_assign` is on an instruction in another function"
    );
    Ok(())
}

/// Checks the `!dbg` attachments of all globals.
pub fn check_global_attachments(facts: &Facts<'_>, faults: &mut Faults) {
    let mut owners = HashMap::new();
    for id in facts.module.globals.ids() {
        let attached =
            facts.module.globals[id].attachments.iter().filter(|attachment| attachment.kind == MdKind::DBG);
        for (index, attachment) in attached.enumerate() {
            let outcome = check_global_attachment(facts, id, attachment.node, index == 0, &mut owners);
            faults.add_at(Place::global(id).with_node(attachment.node), outcome);
        }
    }
}

fn check_global_attachment(
    facts: &Facts<'_>,
    id: GlobalId,
    attached: NodeId,
    is_first: bool,
    owners: &mut HashMap<NodeId, GlobalId>,
) -> Check {
    let (node, found) = (facts.ctx.metadata.node(attached), || facts.md(attached.into()));
    match facts.module.globals[id].kind {
        GlobalKind::Variable(_) => {
            let fits = node.kind == NodeKind::GlobalVariableExpression;
            ensure!(
                fits,
                DebugAttachment,
                "a variable's `!dbg` is {}, but must be a `DIGlobalVariableExpression`",
                found()
            );
        }
        GlobalKind::Function(_) if facts.module.bodies.is_defined(id) => {
            ensure!(is_first, DebugAttachment, "a function can have only one `!dbg`");
            ensure!(
                node.kind == NodeKind::Subprogram,
                DebugAttachment,
                "a function's `!dbg` is {}, but must be a `DISubprogram`",
                found()
            );
            ensure!(
                node.distinct,
                DebugAttachment,
                "the subprogram of a function with a body must be `distinct`"
            );
            let owner = *owners.entry(attached).or_insert(id);
            ensure!(owner == id, DebugAttachment, "this subprogram is also that of {}", facts.name(owner));
        }
        GlobalKind::Function(_) => {
            ensure!(
                !node.distinct,
                DebugAttachment,
                "the subprogram of a function without a body cannot be `distinct`"
            );
        }
        _ => {}
    }
    Ok(())
}
