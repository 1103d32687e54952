//! Intrinsics that are about the caller's stack frame.

use bcforge_ir::{AttrKind, Body, Constant, Op, Value};

use super::Rule;
use crate::body::Site;
use crate::calls::CallSite;
use crate::facts::Facts;
use crate::problem::Check;

const LOCAL_ESCAPE: &str = "llvm.localescape";
const SETUP: &str = "llvm.call.preallocated.setup";

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "call.preallocated.setup" => check_preallocated_setup,
        "call.preallocated.arg" => |call| {
            ensure!(
                call.has(AttrKind::Preallocated),
                CallPreallocated,
                "the call needs the attribute `preallocated(<type>)`"
            );
            check_setup_token(call)
        },
        "call.preallocated.teardown" => check_setup_token,
        "get.dynamic.area.offset" => |call| {
            let layout = &call.site.facts.module.data_layout;
            let bits = layout.pointer_bits(layout.alloca_address_space());
            call.require_types(
                call.types().int_bits(call.site.ty) == Some(bits),
                format_args!("the result must be `i{bits}`, as wide as a stack address"),
            )
        },
        "lifetime.start" | "lifetime.end" => |call| {
            call.require(
                0,
                alloca(call, call.args[0]).is_some() || call.constant(0) == Some(&Constant::Poison),
                "an `alloca` or `poison`",
            )
        },
        "localescape" => check_local_escape,
        "localrecover" => check_local_recover,
        "stackprotector" => |call| {
            call.require(1, alloca(call, call.site.func.strip_casts(call.args[1])).is_some(), "an `alloca`")
        },
        "va_start" => |call| {
            ensure!(call.site.func.signature.variadic, IntrinsicContext, "the caller must be variadic");
            Ok(())
        },
        _ => return None,
    })
}

pub(super) fn alloca<'a>(call: &CallSite<'a>, value: Value) -> Option<Site<'a>> {
    call.site.func.definition(value).filter(|source| matches!(source.op, Op::Alloca { .. }))
}

fn check_local_escape(call: &CallSite<'_>) -> Check {
    let func = call.site.func;
    ensure!(call.site.block == func.entry(), IntrinsicContext, "it must be in the entry block");
    let mut earlier = std::iter::successors(call.site.previous(), Site::previous);
    let is_repeated =
        earlier.any(|site| CallSite::new(&site).is_some_and(|other| other.intrinsic_name() == LOCAL_ESCAPE));
    ensure!(!is_repeated, IntrinsicContext, "a function can call it only once");
    let is_static = |slot: Site<'_>| {
        slot.block == func.entry()
            && slot.int_constant(slot.operands[0]).is_some()
            && matches!(slot.op, Op::Alloca { in_alloca: false, .. })
    };
    for (index, &argument) in call.args.iter().enumerate() {
        let is_null =
            call.constant(index) == Some(&Constant::Null) && call.types().is_ptr_like(call.arg_type(index));
        let fits = is_null || alloca(call, func.strip_casts(argument)).is_some_and(is_static);
        call.require(index, fits, "an `alloca` of fixed size in the entry block")?;
    }
    Ok(())
}

/// How many values the body passes to `llvm.localescape`. Its shape may not have been checked.
pub fn count_escapes(facts: &Facts<'_>, body: &Body) -> usize {
    let is_escape = |callee: Value| {
        facts.module.as_global(callee).is_some_and(|id| facts.module.name_of(id) == LOCAL_ESCAPE.as_bytes())
    };
    let calls = body.all_insts().filter(|&inst| matches!(body[inst].op, Op::Call(_)));
    let mut escapes = calls.filter(|&inst| body.operands(inst).first().copied().is_some_and(is_escape));
    escapes.next().map_or(0, |inst| body.call_operands(inst).args.len())
}

fn check_local_recover(call: &CallSite<'_>) -> Check {
    let (facts, module) = (call.site.facts, call.site.facts.module);
    let parent =
        module.as_global(call.site.func.strip_casts(call.args[0])).filter(|&id| module.bodies.is_defined(id));
    call.require(0, parent.is_some(), "a function that is defined in this module")?;
    let Some(count) = parent.and_then(|id| Some(facts.escape_count(id, module.bodies.get(id)?))) else {
        return Ok(());
    };
    call.require(
        2,
        call.number(2)? < count as u64,
        format_args!("below {count}, the number of values that the function lets escape"),
    )
}

fn check_setup_token(call: &CallSite<'_>) -> Check {
    ensure!(
        call.source_of(call.args[0], SETUP).is_some(),
        CallPreallocated,
        "the token must come from `{SETUP}`"
    );
    Ok(())
}

fn check_preallocated_setup(setup: &CallSite<'_>) -> Check {
    let count = setup.number(0)?;
    let mut has_call = false;
    for user in setup.site.func.token_users(setup.site.id) {
        let Some(user) = CallSite::new(&user) else {
            fail!(CallPreallocated, "its token can only be used by calls")
        };
        match user.intrinsic_name() {
            "llvm.call.preallocated.arg" => {
                let index = user
                    .args
                    .get(1)
                    .and_then(|index| setup.site.facts.ctx.constants.as_u64(index.as_const()?));
                ensure!(
                    index.is_some_and(|index| index < count),
                    CallPreallocated,
                    "it makes room for {count} arguments, so each index must be a constant below that"
                );
            }
            "llvm.call.preallocated.teardown" => {}
            _ => {
                ensure!(
                    !std::mem::replace(&mut has_call, true),
                    CallPreallocated,
                    "its token is used by more than one call"
                );
                let found = (0..user.args.len())
                    .filter(|&index| user.argument_has(index, AttrKind::Preallocated))
                    .count();
                ensure!(
                    found > 0 && found as u64 == count,
                    CallPreallocated,
                    "it makes room for {count} arguments, but its call has {found} that are `preallocated`"
                );
                let is_in_bundle =
                    user.bundle(b"preallocated").and_then(<[Value]>::first) == Some(&setup.site.id.into());
                ensure!(
                    is_in_bundle,
                    CallPreallocated,
                    "its call must take the token in a \"preallocated\" bundle"
                );
            }
        }
    }
    Ok(())
}
