//! The rules for metadata nodes themselves, which apply only to nodes that the module uses.
//!
//! Nearly every module is valid, so all nodes are first checked in storage order, which is fast. Only if one
//! has a problem, or may have, is the graph walked to see which are in use.

use std::ops::Range;

use bcforge_ir::debug_info::global_variable_expression;
use bcforge_ir::{
    Body, Md, MdKind, MdOperand, Metadata, Node, NodeId, NodeKind, RecordKind, Value, parallel,
};
use cranelift_entity::{EntityRef, EntitySet};
use hashbrown::HashSet;

use crate::facts::Facts;
use crate::problem::{Check, Faults};
use crate::{Place, debug_info};

pub fn check(facts: &Facts<'_>, faults: &mut Faults) {
    let listed_units: HashSet<NodeId> = facts.module.named_nodes("llvm.dbg.cu").iter().copied().collect();
    let mut suspects = Faults::default();
    let mut holds_locations = Vec::new();
    let runs = parallel::even_runs(facts.ctx.metadata.count(), 1);
    for (faults, holders) in parallel::map(&runs, |run| check_run(facts, &listed_units, run)) {
        suspects.append(faults);
        holds_locations.extend(holders);
    }
    if suspects.count() == 0 && holds_locations.is_empty() {
        return;
    }

    let reach = Reach::new(facts);
    for id in holds_locations.into_iter().filter(|&id| reach.without_locations.contains(id)) {
        suspects.add_at(Place::node(id), misplaced_location());
    }
    suspects.retain(|fault| {
        fault.place.node.is_some_and(|id| reach.used.contains(id) || reach.shallow.contains(id))
    });
    faults.append(suspects);
}

/// Passes over the locations that are plainly sound, as most nodes are, and takes the node after them.
#[inline(always)]
fn next_doubtful(metadata: &Metadata, ids: &mut Range<usize>) -> Option<NodeId> {
    loop {
        let id = NodeId::new(ids.next()?);
        if !debug_info::is_sound_location(metadata, id) {
            return Some(id);
        }
    }
}

/// The faults of these nodes, and those among them that hold a location without being one.
#[inline(never)]
fn check_run(facts: &Facts<'_>, listed_units: &HashSet<NodeId>, run: Range<usize>) -> (Faults, Vec<NodeId>) {
    let (mut faults, mut holds_locations) = (Faults::default(), Vec::new());
    let metadata = &facts.ctx.metadata;
    let mut rest = run;
    while let Some(id) = next_doubtful(metadata, &mut rest) {
        let node = metadata.node(id);
        faults.place = Place::node(id);
        if node.kind == NodeKind::Tuple {
            faults.add(check_trip_count(facts, node));
        } else {
            debug_info::check_node(facts, id, node, &mut faults);
            faults.add(check_listed(node.kind != NodeKind::CompileUnit || listed_units.contains(&id)));
        }
        if node.kind != NodeKind::Location && holds_location(metadata, node.refs) {
            holds_locations.push(id);
        }
    }
    (faults, holds_locations)
}

#[inline]
fn holds_location(metadata: &Metadata, operands: &[Md]) -> bool {
    operands.iter().fold(false, |found, &md| found | metadata.is_kind(md, NodeKind::Location))
}

fn misplaced_location() -> Check {
    fail!(DebugField, "this node holds a `DILocation`, which only `!dbg` and `!llvm.loop` can lead to")
}

fn check_listed(is_listed: bool) -> Check {
    ensure!(is_listed, DebugUnit, "this compile unit is in use, but `!llvm.dbg.cu` does not list it");
    Ok(())
}

#[inline]
fn check_trip_count(facts: &Facts<'_>, node: Node<'_>) -> Check {
    if node.refs.first().and_then(|&name| facts.ctx.md_str(name)) == Some(b"llvm.loop.estimated_trip_count") {
        let is_small_int = |count: Md| {
            count
                .as_const()
                .and_then(|id| facts.types.int_bits(facts.ctx.constants.ty(id)))
                .is_some_and(|bits| bits <= 32)
        };
        ensure!(
            matches!(*node.refs, [_, count] if is_small_int(count)),
            MetadataShape,
            "an estimated trip count must be one integer of at most 32 bits"
        );
    }
    Ok(())
}

/// The nodes that are in use. As in LLVM, the first way by which a node is reached decides whether it may
/// hold locations; of a variable's attachments only the debug info counts, and only its top; and a
/// `#dbg_label` does not count as a use of its label.
struct Reach<'a> {
    facts: &'a Facts<'a>,
    used: EntitySet<NodeId>,
    without_locations: EntitySet<NodeId>,
    shallow: EntitySet<NodeId>,
    stack: Vec<NodeId>,
}

impl<'a> Reach<'a> {
    fn new(facts: &'a Facts<'a>) -> Self {
        let empty = EntitySet::new;
        let mut reach =
            Self { facts, used: empty(), without_locations: empty(), shallow: empty(), stack: Vec::new() };
        let module = facts.module;
        for id in module.globals.functions().chain(module.globals.ifuncs()) {
            for attachment in &module.globals[id].attachments {
                reach.walk(
                    attachment.node.into(),
                    attachment.kind == MdKind::DBG || module.is_declaration(id),
                );
            }
            module.bodies.get(id).into_iter().for_each(|body| reach.walk_body(body));
        }
        for &node in module.named_metadata.iter().flat_map(|named| &named.nodes) {
            reach.walk(node.into(), true);
        }
        let attached = module.globals.variables().flat_map(|id| &module.globals[id].attachments);
        for attachment in attached.filter(|attachment| attachment.kind == MdKind::DBG) {
            if let Some(pair) =
                facts.ctx.metadata.node_of_kind(attachment.node.into(), NodeKind::GlobalVariableExpression)
            {
                let parts = [global_variable_expression::VAR, global_variable_expression::EXPR]
                    .map(|field| pair.get(field).as_node());
                reach.shallow.extend(parts.into_iter().flatten().chain([attachment.node]));
            }
        }
        reach
    }

    fn walk_body(&mut self, body: &Body) {
        for inst in body.all_insts() {
            for record in body.records(inst) {
                self.walk(record.location, true);
                let assigned = record.assign.iter().flat_map(|assign| [assign.id, assign.expression]);
                let variable = (record.kind != RecordKind::Label).then_some(record.variable);
                assigned.chain(variable).chain([record.expression]).for_each(|md| self.walk(md, false));
            }
            let operands = body.operands(inst);
            for operand in operands.iter().filter_map(|operand| operand.as_metadata()) {
                if let MdOperand::Md(md) = *body.md_operand(operand)
                    && self.is_known_intrinsic(operands[0])
                {
                    self.walk(md, false);
                }
            }
            body.location(inst).into_iter().for_each(|location| self.walk(location.into(), true));
            for attachment in body.attachments(inst) {
                self.walk(attachment.node.into(), attachment.kind == MdKind::LOOP);
            }
        }
    }

    /// Metadata arguments count only where LLVM knows what they are for.
    fn is_known_intrinsic(&self, callee: Value) -> bool {
        let declaration = self.facts.module.as_global(callee).and_then(|id| self.facts.intrinsic(id));
        declaration.is_some_and(|declaration| !declaration.name.is_empty())
    }

    fn walk(&mut self, root: Md, allows_locations: bool) {
        self.stack.extend(root.as_node());
        while let Some(id) = self.stack.pop() {
            if self.used.insert(id) {
                self.without_locations.extend((!allows_locations).then_some(id));
                let operands = self.facts.ctx.metadata.node(id).refs.iter().filter_map(|md| md.as_node());
                self.stack.extend(operands.filter(|&operand| !self.used.contains(operand)));
            }
        }
    }
}
