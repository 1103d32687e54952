//! Debug records, as calls of intrinsics.

use super::emit::{Emitter, Outcome, rewrite};
use super::{Target, each_body};
use crate::debug_info::expression_ops as ops;
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::{
    Body, Context, DebugRecord, InstId, Md, MdOperand, Module, NodeKind, Op, RecordKind, TailKind, TypeId,
    Value,
};

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    let deoptimize = Intrinsic::named("llvm.experimental.deoptimize");
    each_body(module, |module, _, body| {
        if body.records.is_empty() {
            return Ok(());
        }
        // Only `ret` may follow some calls.
        let mut is_leaving = false;
        rewrite(module, body, |out, inst| {
            for record in out.body.take_records(inst) {
                let record = older(&mut out.module.ctx, record, target);
                match target.has(record.kind.since()) {
                    true => out.body.push_record(inst, record),
                    false if is_leaving => {
                        target.drops(record.kind.since(), "a debug record after a tail call");
                    }
                    false => emit_call(out, record),
                }
            }
            let callee = || Intrinsic::of(out.module, out.module.as_global(out.body.operands(inst)[0])?);
            is_leaving = match out.body[inst].op {
                Op::Call(call) => {
                    call.tail == TailKind::MustTail || (has_bundle(out.body, inst) && callee() == deoptimize)
                }
                op => is_leaving && !op.is_terminator(),
            };
            Ok(Outcome::Keep)
        })
    })
}

/// A call of `llvm.experimental.deoptimize` has a bundle, which spares looking up the other callees.
fn has_bundle(body: &Body, call: InstId) -> bool {
    body.call_operands(call).bundles().next().is_some()
}

fn older(ctx: &mut Context, mut record: DebugRecord, target: &mut Target) -> DebugRecord {
    let since = match record.kind {
        RecordKind::Assign => NodeKind::AssignId.since(),
        RecordKind::DeclareValue => record.kind.since(),
        _ => 0,
    };
    if target.drops(since, format_args!("what `#{}` says beyond `#dbg_value`", record.kind.keyword())) {
        (record.kind, record.assign) = (RecordKind::Value, None);
    }
    let expressions = [record.expression].into_iter().chain(record.assign.as_ref().map(|it| it.expression));
    let newest = expressions.map(|expression| expression_since(ctx, expression)).max().unwrap_or(0);
    if target.drops(newest, "a variable's location with a newer operation") {
        record.value = MdOperand::Md(ctx.undef(TypeId::I1).into());
        (record.kind, record.assign) = (RecordKind::Value, None);
        record.expression = fragment_of(ctx, record.expression);
    }
    record
}

/// The first version that has all the operations of an expression.
pub(super) fn expression_since(ctx: &Context, expression: Md) -> u8 {
    let elements =
        ctx.metadata.node_of_kind(expression, NodeKind::Expression).map_or(&[][..], |node| node.ints);
    ops::split(elements).map(|(operation, _)| ops::since(operation)).max().unwrap_or(0)
}

/// An expression that says which part of a variable is meant, and no more.
pub(super) fn fragment_of(ctx: &mut Context, expression: Md) -> Md {
    let elements =
        ctx.metadata.node_of_kind(expression, NodeKind::Expression).map_or(&[][..], |node| node.ints);
    let fragment = ops::split(elements).find(|&(operation, _)| operation == ops::LLVM_FRAGMENT);
    let kept = fragment.map_or(Vec::new(), |(operation, arguments)| [&[operation], arguments].concat());
    ctx.metadata.expression(&kept).into()
}

fn emit_call(out: &mut Emitter<'_>, record: DebugRecord) {
    let [variable, expression] = [record.variable, record.expression].map(MdOperand::Md);
    let (name, operands) = match (record.kind, record.assign) {
        (RecordKind::Label, _) => ("llvm.dbg.label", vec![variable]),
        (RecordKind::Declare, _) => ("llvm.dbg.declare", vec![record.value, variable, expression]),
        (_, Some(assign)) => {
            let [id, on_address] = [assign.id, assign.expression].map(MdOperand::Md);
            ("llvm.dbg.assign", vec![record.value, variable, expression, id, assign.address, on_address])
        }
        _ => ("llvm.dbg.value", vec![record.value, variable, expression]),
    };
    let known = out.module.global_named(name.as_bytes());
    let Some(callee) = known.or_else(|| Intrinsic::named(name)?.declare(out.module, &[])) else { return };
    let wrap = |operand: MdOperand| match operand {
        MdOperand::Md(Md::NULL) => {
            out.body.metadata_value(MdOperand::Md(out.module.ctx.metadata.tuple(&[]).into()))
        }
        _ => out.body.metadata_value(operand),
    };
    let args: Vec<Value> = operands.into_iter().map(wrap).collect();
    let call = out.call(callee, &args);
    out.body.set_location(call, record.location.as_node());
}
