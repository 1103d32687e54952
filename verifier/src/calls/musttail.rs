//! What lets a `musttail` call reuse its caller's frame.

use bcforge_ir::AttrKind::{self, *};
use bcforge_ir::{AttrListId, AttrSet, Attribute, CallingConv, CastOp, Op, Value};

use super::CallSite;
use crate::describe::convention_name;
use crate::problem::Check;

/// The attributes that change where an argument is.
const PLACING: [AttrKind; 10] = [
    StructRet,
    ByVal,
    InAlloca,
    InReg,
    StackAlignment,
    SwiftSelf,
    SwiftAsync,
    SwiftError,
    Preallocated,
    ByRef,
];

/// Those of them that the conventions made for tail calls cannot handle.
const NOT_WITH_TAIL_CONVENTIONS: [AttrKind; 5] = [InAlloca, InReg, SwiftError, Preallocated, ByRef];

pub fn check(call: &CallSite<'_>) -> Check {
    let (facts, func) = (call.site.facts, call.site.func);
    let (caller, convention) = (func.signature, call.details.convention);
    let both = || {
        format!(
            "the call has type {}, and the caller has type {}",
            facts.ty(call.details.ty),
            facts.ty(facts.module.globals[func.id].ty)
        )
    };
    ensure!(call.inline_asm().is_none(), CallMustTail, "inline assembly cannot be a `musttail` call");
    ensure!(
        caller.variadic == call.signature.variadic,
        CallMustTail,
        "with `musttail`, both or neither must be variadic; {}",
        both()
    );
    ensure!(
        caller.result == call.signature.result,
        CallMustTail,
        "with `musttail`, the results must have one type; {}",
        both()
    );
    ensure!(
        func.header.convention == convention,
        CallMustTail,
        "the `musttail` call uses {}, but the caller has {}",
        convention_name(convention),
        convention_name(func.header.convention)
    );
    check_return(call)?;

    if matches!(convention, CallingConv::TAIL | CallingConv::SWIFT_TAIL) {
        ensure!(
            !caller.variadic,
            CallMustTail,
            "a `musttail` call with {} cannot be variadic",
            convention_name(convention)
        );
        check_tail_convention(call, func.header.attributes, caller.params.len(), "the caller")?;
        return check_tail_convention(call, call.details.attributes, call.signature.params.len(), "the call");
    }
    let is_intrinsic = call.callee.is_some_and(|callee| facts.is_intrinsic(callee));
    ensure!(
        is_intrinsic || caller.params == call.signature.params,
        CallMustTail,
        "with `musttail`, the parameters must be the same; {}",
        both()
    );
    (0..caller.params.len()).try_for_each(|index| check_same_place(call, index))
}

/// The result must go straight to a `ret`, through a `bitcast` at most.
fn check_return(call: &CallSite<'_>) -> Check {
    let (mut result, mut next) = (Value::from(call.site.id), call.site.next());
    if let Some(cast) = next.filter(|next| next.op == Op::Cast(CastOp::Bitcast) && next.operands[0] == result)
    {
        (result, next) = (cast.id.into(), cast.next());
    }
    let Some(ret) = next.filter(|next| next.op == Op::Ret) else {
        fail!(
            CallMustTail,
            "a `musttail` call must be followed by `ret`, with at most a `bitcast` of its result between"
        );
    };
    let is_undefined =
        |value: Value| value.as_const().is_some_and(|id| ret.facts.ctx.constants.is_undefined(id));
    ensure!(
        ret.operands.iter().all(|&value| value == result || is_undefined(value)),
        CallMustTail,
        "the `ret` after a `musttail` call must return its result"
    );
    Ok(())
}

fn check_tail_convention(call: &CallSite<'_>, list: AttrListId, count: usize, owner: &str) -> Check {
    for index in 0..count {
        let set = call.site.facts.attributes.of_param(list, index);
        if let Some(kind) = NOT_WITH_TAIL_CONVENTIONS.into_iter().find(|&kind| set.has(kind)) {
            let convention = convention_name(call.details.convention);
            fail!(
                CallMustTail,
                "`{}` is on parameter {index} of {owner}, which rules out `musttail` with {convention}",
                kind.keyword()
            );
        }
    }
    Ok(())
}

fn placing(set: &AttrSet, kind: AttrKind) -> Option<&Attribute> {
    // Alignment moves an argument only when the argument itself is in memory.
    set.get(kind).filter(|_| kind != Alignment || set.has(ByVal) || set.has(ByRef))
}

fn check_same_place(call: &CallSite<'_>, index: usize) -> Check {
    let facts = call.site.facts;
    let (received, passed) =
        (facts.attributes.of_param(call.site.func.header.attributes, index), call.own_attributes(index));
    for kind in PLACING.into_iter().chain([Alignment]) {
        let show = |set| {
            placing(set, kind)
                .map_or_else(|| format!("no `{}`", kind.keyword()), |found| facts.attribute(found))
        };
        let agrees = placing(received, kind) == placing(passed, kind);
        ensure!(
            agrees,
            CallMustTail,
            "parameter {index} has {} in the caller, but {} in the `musttail` call",
            show(received),
            show(passed)
        );
    }
    Ok(())
}
