//! The debug info inside a function: locations, debug records and assignment tracking.

use bcforge_ir::debug_info::{label, local_variable, location, subprogram};
use bcforge_ir::{
    AttrKind, DebugRecord, Md, MdKind, MdOperand, Node, NodeId, NodeKind, Op, RecordKind, Type, Value,
};
use hashbrown::HashMap;

use super::dwarf::FLAG_ARTIFICIAL;
use super::{AssignmentUse, Outline, expressions};
use crate::body::Site;
use crate::calls::CallSite;
use crate::facts::Facts;
use crate::long_lists::Sought;
use crate::problem::{Check, Faults, Problem};

/// The kinds of attachment that [`BodyChecker::visit`] looks at.
pub const ATTACHMENTS: [MdKind; 2] = [MdKind::LOOP, MdKind::DI_ASSIGN_ID];

/// Sees each instruction of a function.
#[derive(Default)]
pub struct BodyChecker {
    /// The variable that describes each of the function's own arguments.
    arguments: HashMap<u64, Md>,
    assignments: Vec<AssignmentUse>,
}

impl BodyChecker {
    #[inline(always)]
    pub fn visit(&mut self, site: &Site<'_>, faults: &mut Faults) {
        let body = site.func.body;
        if let Some(id) =
            body.location(site.id).filter(|&id| !accepts_location(site.facts, site.func.subprogram, id))
        {
            faults.add(check_location(site, id));
        }
        for attachment in body.attachments(site.id) {
            match attachment.kind {
                MdKind::LOOP => faults.add(check_loop_locations(site, attachment.node)),
                MdKind::DI_ASSIGN_ID => faults.add(self.check_tracked_store(site, attachment.node)),
                _ => {}
            }
        }
        for record in body.records(site.id) {
            let about = |problem: Problem| {
                problem.about(format_args!("the `#{}` before this instruction", record.kind.keyword()))
            };
            faults.add(self.check_record(site, record).map_err(about));
        }
    }

    pub fn into_assignments(self) -> Vec<AssignmentUse> {
        self.assignments
    }

    fn check_tracked_store(&mut self, site: &Site<'_>, id: NodeId) -> Check {
        self.assignments.push(AssignmentUse { id, is_record: false, place: site.place() });
        let is_intrinsic = || {
            CallSite::new(site)
                .and_then(|call| call.callee)
                .is_some_and(|callee| site.facts.is_intrinsic(callee))
        };
        let fits = matches!(site.op, Op::Alloca { .. } | Op::Store(_)) || is_intrinsic();
        ensure!(
            fits,
            DebugAssignment,
            "`!DIAssignID` is on `{}`, but is only for `alloca`, `store` and intrinsics",
            site.op.keyword()
        );
        Ok(())
    }

    #[inline(never)]
    fn check_record(&mut self, site: &Site<'_>, record: &DebugRecord) -> Check {
        ensure!(site.op != Op::Phi, DebugRecord, "a debug record cannot come before a `phi`");
        let place = expect(site, "location", record.location, NodeKind::Location)?;
        if record.kind == RecordKind::Label {
            let label = expect(site, "label", record.variable, NodeKind::Label)?;
            return check_same_subprogram(site, label.get(label::SCOPE), place);
        }
        let variable = expect(site, "variable", record.variable, NodeKind::LocalVariable)?;
        let expression = expect(site, "expression", record.expression, NodeKind::Expression)?;
        let expression = Outline::of(site.facts, record.expression, expression);
        check_value(site, record, expression)?;
        if let Some(assign) = &record.assign {
            expect(site, "ID", assign.id, NodeKind::AssignId)?;
            expect(site, "address expression", assign.expression, NodeKind::Expression)?;
            ensure!(
                single_value(&assign.address).is_some() || is_empty_node(site, &assign.address),
                DebugRecord,
                "the address must be a value, or `!{{}}`"
            );
            self.assignments.extend(assign.id.as_node().map(|id| AssignmentUse {
                id,
                is_record: true,
                place: site.place(),
            }));
        }
        check_same_subprogram(site, variable.get(local_variable::SCOPE), place)?;
        let number = variable.int(local_variable::ARG);
        if number != 0 && site.func.subprogram.is_some() && place.get(location::INLINED_AT).is_null() {
            let earlier = self.arguments.insert(number, record.variable);
            ensure!(
                earlier.is_none_or(|earlier| earlier == record.variable),
                DebugRecord,
                "two different variables both have `arg: {number}`"
            );
        }
        // The members of an anonymous union are artificial variables that share the storage of the largest.
        if variable.int(local_variable::FLAGS) & FLAG_ARTIFICIAL != 0 {
            return Ok(());
        }
        expressions::check_fragment(site.facts, expression, variable.get(local_variable::TYPE))
    }
}

/// One operand of a record, which must be a node of this kind.
#[inline]
fn expect<'a>(site: &Site<'a>, role: &str, md: Md, kind: NodeKind) -> Check<Node<'a>> {
    match site.facts.ctx.metadata.node_of_kind(md, kind) {
        Some(node) => Ok(node),
        None => fail!(DebugRecord, "the {role} is {}, but must be a `{}`", site.facts.md(md), kind.keyword()),
    }
}

fn single_value(operand: &MdOperand) -> Option<Value> {
    match operand {
        MdOperand::Local(value) => Some(*value),
        MdOperand::Md(md) => md.as_const().map(Value::from),
        _ => None,
    }
}

fn is_empty_node(site: &Site<'_>, operand: &MdOperand) -> bool {
    matches!(operand, MdOperand::Md(md) if site.facts.operands_of(*md).is_some_and(<[Md]>::is_empty))
}

fn check_value(site: &Site<'_>, record: &DebugRecord, expression: Outline) -> Check {
    let value = single_value(&record.value);
    let is_sound = value.is_some()
        || matches!(record.value, MdOperand::ArgList(_))
        || is_empty_node(site, &record.value);
    ensure!(is_sound, DebugRecord, "the value must be a value, a `DIArgList` or `!{{}}`");
    if let Some(ty) = value.filter(|_| record.kind == RecordKind::Declare).map(|value| site.type_of(value)) {
        let is_address = matches!(site.types[ty], Type::Ptr(_) | Type::Int(_));
        ensure!(
            is_address,
            DebugRecord,
            "the address has type {}, but must be a pointer or an integer",
            site.facts.ty(ty)
        );
    }
    if expression.is_entry_value {
        let is_undefined =
            |value: Value| value.as_const().is_some_and(|id| site.facts.ctx.constants.is_undefined(id));
        let fits = value.is_some_and(|value| {
            is_undefined(value) || site.func.is_argument_with(value, AttrKind::SwiftAsync)
        });
        ensure!(
            fits,
            DebugExpression,
            "before code generation, `DW_OP_LLVM_entry_value` is only for a `swiftasync` argument"
        );
    }
    Ok(())
}

fn check_same_subprogram(site: &Site<'_>, scope: Md, place: Node<'_>) -> Check {
    let facts = site.facts;
    let subprogram = |scope| facts.chains.subprogram(facts.ctx, scope);
    if let (Some(own), Some(located)) = (subprogram(scope), subprogram(place.get(location::SCOPE))) {
        ensure!(
            own == located,
            DebugScope,
            "it describes something in {}, but its location is in {}",
            facts.subprogram_name(own),
            facts.subprogram_name(located)
        );
    }
    Ok(())
}

/// Whether [`check_location`] passes a location, as far as that is quick to see.
#[inline(always)]
pub fn accepts_location(facts: &Facts<'_>, subprogram: Option<NodeId>, id: NodeId) -> bool {
    facts.ctx.metadata.plain_location(id).is_some()
        && subprogram.is_none_or(|own| facts.chains.end(id.into()) == Some(own))
}

#[inline(never)]
fn check_location(site: &Site<'_>, id: NodeId) -> Check {
    let (facts, metadata) = (site.facts, &site.facts.ctx.metadata);
    let node = metadata.node(id);
    ensure!(
        node.kind == NodeKind::Location,
        DebugAttachment,
        "an instruction's `!dbg` is {}, but must be a `DILocation`",
        facts.md(id.into())
    );
    if node.int(location::ATOM_GROUP) != 0 {
        let scope = facts.chains.subprogram(facts.ctx, node.get(location::SCOPE));
        let is_enabled =
            scope.is_none_or(|scope| metadata.node(scope).int(subprogram::KEY_INSTRUCTIONS) != 0);
        ensure!(
            is_enabled,
            DebugScope,
            "the location has an `atomGroup:`, but its subprogram lacks `keyInstructions: true`"
        );
    }
    check_in_function(site, id)
}

/// The first location stands for all that are in its subprogram, so only one other can be the first to fail.
fn check_loop_locations(site: &Site<'_>, id: NodeId) -> Check {
    let (facts, metadata) = (site.facts, &site.facts.ctx.metadata);
    let properties = metadata.node(id).refs.get(1..).unwrap_or_default();
    let find = |sought: Sought, test: &dyn Fn(Md) -> bool| {
        let is_sought = |md: Md| metadata.node_of_kind(md, NodeKind::Location).is_some() && test(md);
        properties[facts.long_lists.find(id.into(), properties, sought, is_sought)?].as_node()
    };
    let Some(first) = find(Sought::Location, &|_| true) else { return Ok(()) };
    check_in_function(site, first)?;
    let home = |location: Md| facts.chains.subprogram(facts.ctx, location);
    let other = find(Sought::LocationElsewhere, &|md| home(md) != home(first.into()));
    other.map_or(Ok(()), |other| check_in_function(site, other))
}

/// Once inlining is undone, a location must be in the function's own subprogram.
fn check_in_function(site: &Site<'_>, location: NodeId) -> Check {
    let facts = site.facts;
    let Some(own) = site.func.subprogram else { return Ok(()) };
    let Some(found) = facts.chains.subprogram(facts.ctx, location.into()) else {
        fail!(DebugScope, "the scopes of the location do not lead to a subprogram");
    };
    ensure!(
        found == own,
        DebugScope,
        "the location is in {}, but the function is {}",
        facts.subprogram_name(found),
        facts.subprogram_name(own)
    );
    Ok(())
}
