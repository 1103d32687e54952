//! The operand bundles that LLVM knows. One with any other tag may hold anything.

use bcforge_ir::{AttrKind, Op, TypeId, Value};

use super::CallSite;
use crate::describe::quoted;
use crate::problem::{Check, Faults};

/// The tags that a call may have once.
const SINGLE: [&[u8]; 10] = [
    b"cfguardtarget",
    b"clang.arc.attachedcall",
    b"convergencectrl",
    b"deopt",
    b"funclet",
    b"gc-live",
    b"gc-transition",
    b"kcfi",
    b"preallocated",
    b"ptrauth",
];

/// The runtime functions that can claim a call's result, also known as the intrinsics `llvm.objc.*`.
const CLAIMING_FUNCTIONS: [&[u8]; 3] = [
    b"retainAutoreleasedReturnValue",
    b"claimAutoreleasedReturnValue",
    b"unsafeClaimAutoreleasedReturnValue",
];

#[inline]
pub fn check(call: &CallSite<'_>, faults: &mut Faults) {
    let mut seen = [false; SINGLE.len()];
    for (tag, inputs) in call.bundles() {
        if let Some(index) = SINGLE.iter().position(|&single| single == tag) {
            faults.add(check_one(call, tag, inputs, std::mem::replace(&mut seen[index], true)));
        }
    }
}

fn check_one(call: &CallSite<'_>, tag: &[u8], inputs: &[Value], is_repeated: bool) -> Check {
    let site = &call.site;
    ensure!(!is_repeated, Bundle, "a call can have only one {} bundle", quoted(tag));
    let is_i32_constant = |value| site.int_constant(value).is_some() && site.type_of(value) == TypeId::I32;
    let is_pad = |value| {
        site.func.definition(value).is_some_and(|pad| matches!(pad.op, Op::CatchPad | Op::CleanupPad))
    };
    let (fits, expected) = match tag {
        b"funclet" => (matches!(*inputs, [pad] if is_pad(pad)), "one `catchpad` or `cleanuppad`"),
        b"cfguardtarget" => (inputs.len() == 1, "one value"),
        b"kcfi" => (matches!(*inputs, [hash] if is_i32_constant(hash)), "one `i32` constant"),
        b"ptrauth" => {
            ensure!(
                call.callee.is_none(),
                Bundle,
                "a direct call has no pointer to authenticate, so it cannot have a \"ptrauth\" bundle"
            );
            let fits =
                inputs.len() == 2 && is_i32_constant(inputs[0]) && site.type_of(inputs[1]) == TypeId::I64;
            (fits, "an `i32` constant and an `i64`")
        }
        b"preallocated" => {
            let fits =
                matches!(*inputs, [token] if call.source_of(token, "llvm.call.preallocated.setup").is_some());
            (fits, "one token from `llvm.call.preallocated.setup`")
        }
        b"clang.arc.attachedcall" => {
            let has_result = site.types.address_space(site.ty).is_some()
                || (site.ty == TypeId::VOID && call.has(AttrKind::NoReturn));
            ensure!(
                has_result,
                Bundle,
                "a call with a {} bundle must return a pointer, or be `void` and `noreturn`",
                quoted(tag)
            );
            (
                matches!(*inputs, [function] if claims_result(call, function)),
                "one Objective-C function that retains or claims a result",
            )
        }
        _ => return Ok(()),
    };
    ensure!(fits, Bundle, "a {} bundle must hold {expected}", quoted(tag));
    Ok(())
}

fn claims_result(call: &CallSite<'_>, value: Value) -> bool {
    let facts = call.site.facts;
    let name = facts
        .module
        .as_global(value)
        .filter(|&id| facts.function(id).is_some())
        .map(|id| facts.module.name_of(id));
    let short = name.and_then(|name| name.strip_prefix(b"objc_").or(name.strip_prefix(b"llvm.objc.")));
    short.is_some_and(|short| CLAIMING_FUNCTIONS.contains(&short))
}
