//! The rules for operands, whatever instruction they belong to.

use bcforge_ir::{AttrKind, ConstId, Constant, Op, TypeId, Value};

use super::{Site, flow};
use crate::calls::CallSite;
use crate::constants;
use crate::problem::{Check, Faults};

#[inline]
pub fn check(site: &Site<'_>, faults: &mut Faults) {
    for (index, &operand) in site.operands.iter().enumerate() {
        if let Some(definition) = operand.as_inst() {
            faults.add(flow::check_dominance(site, index, definition));
        } else if let Some(constant) =
            operand.as_const().filter(|&id| site.facts.flawed_constants.contains(id))
        {
            faults.add(check_flawed_constant(site, index, constant));
        }
        if site.func.limits_uses {
            faults.add(check_limited_use(site, index, operand));
        }
    }
    faults.add(check_result(site));
}

#[inline]
fn check_result(site: &Site<'_>) -> Check {
    let fits = site.ty == TypeId::VOID || (site.types.is_first_class(site.ty) && site.ty != TypeId::METADATA);
    ensure!(fits, OperandType, "an instruction cannot give a value of type {}", site.facts.ty(site.ty));
    Ok(())
}

/// Intrinsics and inline assembly have no address, but may be called.
fn check_flawed_constant(site: &Site<'_>, index: usize, constant: ConstId) -> Check {
    let is_only_callable = match site.facts.ctx.constants[constant] {
        Constant::Global(global) => site.facts.is_intrinsic(global),
        Constant::InlineAsm(_) => true,
        _ => false,
    };
    if is_only_callable && site.op.as_call().is_some() {
        let bundle = site.operands[..index].iter().rev().find_map(|operand| operand.as_bundle());
        if index == 0 || bundle.is_some_and(|tag| &site.facts.ctx.names[tag] == b"clang.arc.attachedcall") {
            return Ok(());
        }
    }
    constants::check_use(site.facts, constant)
}

fn check_limited_use(site: &Site<'_>, index: usize, value: Value) -> Check {
    let func = site.func;
    let is_naked_argument = value.as_arg().is_some() && func.attributes().has(AttrKind::Naked);
    ensure!(
        !is_naked_argument,
        NakedArgument,
        "{} is used, but a `naked` function has no prologue to receive it",
        func.value(value)
    );
    let is_slot = func
        .definition(value)
        .is_some_and(|source| matches!(source.op, Op::Alloca { swift_error: true, .. }));
    if is_slot || func.is_argument_with(value, AttrKind::SwiftError) {
        let fits = match site.op {
            Op::Load(_) => true,
            Op::Store(_) => site.operands[1] == value,
            Op::Call(_) | Op::Invoke(_) => CallSite::new(site).is_none_or(|call| {
                !(1..=call.args.len()).contains(&index) || call.argument_has(index - 1, AttrKind::SwiftError)
            }),
            _ => false,
        };
        ensure!(
            fits,
            SwiftError,
            "{} is `swifterror`, so it can only be loaded from, stored to, or passed as `swifterror`",
            func.value(value)
        );
    }
    Ok(())
}
