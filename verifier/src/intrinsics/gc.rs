//! Intrinsics for garbage collection: roots, barriers and statepoints.

use bcforge_ir::{
    AttrKind, Constant, FunctionType, MemoryEffects, MemoryLocation, ModRef, Op, TypeId, Value,
};

use super::frames::alloca;
use super::{Rule, STATEPOINT};
use crate::body::Site;
use crate::calls::CallSite;
use crate::problem::Check;

/// The arguments of a statepoint. Those of the wrapped call follow, and then two zeros.
mod statepoint {
    pub const PATCH_BYTES: usize = 1;
    pub const TARGET: usize = 2;
    pub const ARGUMENT_COUNT: usize = 3;
    pub const FLAGS: usize = 4;
    pub const FIRST_ARGUMENT: usize = 5;
    pub const ALL_FLAGS: u64 = 3;
}

/// The collectors that say which pointers they manage, and the address space of those.
const TYPED_COLLECTORS: [&[u8]; 2] = [b"statepoint-example", b"coreclr"];
const MANAGED_SPACE: u32 = 1;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "gcroot" => check_root,
        "gcread" | "gcwrite" => check_collector,
        "experimental.gc.statepoint" => check_statepoint,
        "experimental.gc.result" => check_result,
        "experimental.gc.relocate" => check_relocate,
        _ => return None,
    })
}

fn check_collector(call: &CallSite<'_>) -> Check {
    ensure!(
        !call.site.func.header.gc.is_empty(),
        IntrinsicContext,
        "the caller must name a collector with `gc`"
    );
    Ok(())
}

fn check_root(call: &CallSite<'_>) -> Check {
    let slot = alloca(call, call.site.func.strip_casts(call.args[0]));
    call.require(0, slot.is_some(), "an `alloca`")?;
    call.require(1, call.constant(1).is_some(), "a constant")?;
    let holds_pointer = slot.is_some_and(
        |slot| matches!(slot.op, Op::Alloca { ty, .. } if call.types().address_space(ty).is_some()),
    );
    call.require(
        1,
        holds_pointer || call.constant(1) != Some(&Constant::Null),
        "other than null, since the root is not a pointer",
    )?;
    check_collector(call)
}

/// The type of the call that a statepoint wraps.
fn wrapped_type<'a>(statepoint: &CallSite<'a>) -> Option<&'a FunctionType> {
    statepoint.types().as_function(statepoint.own_attributes(statepoint::TARGET).ty(AttrKind::ElementType)?)
}

fn check_statepoint(call: &CallSite<'_>) -> Check {
    check_collector(call)?;
    let attributes = call.site.facts.attributes;
    let limits = [call.details.attributes, call.declared]
        .map(|list| attributes.of_function(list).int(AttrKind::Memory));
    let effects =
        limits.into_iter().flatten().map(MemoryEffects).fold(MemoryEffects::ANY, MemoryEffects::intersect);
    let reaches_the_heap =
        effects.may_write() && effects.with(MemoryLocation::Argument, ModRef::None) != MemoryEffects::NONE;
    ensure!(
        reaches_the_heap,
        Statepoint,
        "a collection may move any object, so `memory(...)` cannot limit the call to reading or to its arguments"
    );
    call.require(statepoint::PATCH_BYTES, call.signed(statepoint::PATCH_BYTES)? >= 0, "a size")?;
    call.require_at_most(statepoint::FLAGS, statepoint::ALL_FLAGS)?;
    check_wrapped_call(call)?;
    if let Some(user) = call.site.func.token_users(call.site.id).find(|user| !is_projection(user, call)) {
        fail!(
            Statepoint,
            "its token can only be used by `gc.result` and `gc.relocate`, not by this `{}`",
            user.op.keyword()
        );
    }
    Ok(())
}

fn is_projection(user: &Site<'_>, statepoint: &CallSite<'_>) -> bool {
    CallSite::new(user).is_some_and(|user| {
        let is_named =
            matches!(user.intrinsic_name(), "llvm.experimental.gc.result" | "llvm.experimental.gc.relocate");
        is_named && user.args.first() == Some(&statepoint.site.id.into())
    })
}

fn check_wrapped_call(call: &CallSite<'_>) -> Check {
    let facts = call.site.facts;
    let Some(wrapped) = wrapped_type(call) else {
        fail!(Statepoint, "its target needs `elementtype` with a function type")
    };
    let (count, needed) = (call.number(statepoint::ARGUMENT_COUNT)?, wrapped.params.len() as u64);
    ensure!(
        count == needed || (wrapped.variadic && count > needed),
        Statepoint,
        "it passes on {count} arguments, but the target takes {needed}"
    );
    ensure!(
        !wrapped.variadic || wrapped.result == TypeId::VOID,
        Statepoint,
        "a variadic target must return `void`"
    );
    let is_zero =
        |value: &Value| call.site.int_constant(*value).is_some_and(|id| facts.ctx.constants.is_zero(id));
    let split = call.args[statepoint::FIRST_ARGUMENT..].split_at_checked(count as usize);
    let Some((arguments, _)) = split.filter(|(_, rest)| rest.len() == 2 && rest.iter().all(is_zero)) else {
        fail!(Statepoint, "the target's {count} arguments must be followed by exactly two zeros");
    };
    for (index, (&argument, &expected)) in
        (statepoint::FIRST_ARGUMENT..).zip(arguments.iter().zip(&wrapped.params))
    {
        let found = call.site.type_of(argument);
        ensure!(
            found == expected,
            Statepoint,
            "argument {index} has type {}, but the target takes {}",
            facts.ty(found),
            facts.ty(expected)
        );
        ensure!(
            !wrapped.variadic || !call.own_attributes(index).has(AttrKind::StructRet),
            Statepoint,
            "a variadic target cannot take `sret`"
        );
    }
    Ok(())
}

fn has_undefined_token(call: &CallSite<'_>) -> bool {
    matches!(call.constant(0), Some(Constant::Undef | Constant::Poison))
}

fn check_result(call: &CallSite<'_>) -> Check {
    check_collector(call)?;
    if has_undefined_token(call) {
        return Ok(());
    }
    let Some(statepoint) = call.source_of(call.args[0], STATEPOINT) else {
        fail!(Statepoint, "its token must come from a statepoint")
    };
    let fits = wrapped_type(&statepoint).is_none_or(|wrapped| wrapped.result == call.site.ty);
    call.require_types(fits, "it must return what the statepoint's target returns")
}

/// The statepoint of a relocation, which on the exceptional path is found through the landing pad.
fn statepoint_of<'a>(relocate: &CallSite<'a>) -> Option<CallSite<'a>> {
    let func = relocate.site.func;
    let mut token = func.definition(relocate.args[0])?;
    if let Op::LandingPad { .. } = token.op {
        let (&first, others) = func.flow().cfg.predecessors(token.block).split_first()?;
        token = others.iter().all(|&other| other == first).then(|| func.terminator(first))?;
    }
    CallSite::new(&token).filter(CallSite::is_statepoint)
}

fn check_relocate(call: &CallSite<'_>) -> Check {
    let (facts, types, ty) = (call.site.facts, call.types(), call.site.ty);
    call.require_types(types.is_ptr_like(ty), "it must return a pointer or a vector of them")?;
    if has_undefined_token(call) {
        return Ok(());
    }
    let Some(statepoint) = statepoint_of(call) else {
        fail!(
            Statepoint,
            "its token must come from a statepoint, or from a `landingpad` that only one statepoint unwinds to"
        );
    };
    let live = statepoint.bundle(b"gc-live").unwrap_or(statepoint.args);
    for index in [1, 2] {
        call.require(
            index,
            call.number(index)? < live.len() as u64,
            format_args!("below {}, the number of live values", live.len()),
        )?;
    }
    let derived = call.site.type_of(live[call.number(2)? as usize]);
    let fits = types.scalar(derived) == types.scalar(ty)
        && types.vector_shape(derived).is_some() == types.vector_shape(ty).is_some();
    call.require_types(fits, format_args!("it must keep the type of the live value, {}", facts.ty(derived)))?;
    check_collector(call)?;
    let is_typed = TYPED_COLLECTORS.contains(&&facts.ctx.names[call.site.func.header.gc]);
    let is_managed = types.address_space(types.scalar(ty)) == Some(MANAGED_SPACE);
    call.require_types(
        is_managed || !is_typed,
        format_args!("this collector manages only address space {MANAGED_SPACE}"),
    )
}
