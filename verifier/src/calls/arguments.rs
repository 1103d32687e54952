//! Attributes that say where an argument must come from: `immarg`, `swifterror`, `inalloca`, `preallocated`.

use bcforge_ir::{AttrKind, Attribute, Constant, Op, TailKind};

use super::CallSite;
use crate::attachments::ranges;
use crate::problem::{Check, Faults};

#[inline]
pub fn check(call: &CallSite<'_>, faults: &mut Faults) {
    let facts = call.site.facts;
    if !facts.has_argument_rules(call.details.attributes) && !facts.has_argument_rules(call.declared) {
        return;
    }
    for index in 0..call.signature.params.len() {
        let [own, declared] = call.all_attributes(index);
        let has = |kind| own.has(kind) || declared.has(kind);
        if has(AttrKind::ImmArg) {
            faults.add(check_immediate(call, index));
        }
        if has(AttrKind::SwiftError) {
            faults.add(check_swift_error(call, index));
        }
        if has(AttrKind::Preallocated) {
            faults.add(check_preallocated(call, index));
        }
    }
    faults.add(check_in_alloca(call));
}

fn check_immediate(call: &CallSite<'_>, index: usize) -> Check {
    let (facts, argument) = (call.site.facts, call.args[index]);
    let is_declared = call
        .named
        .and_then(|id| facts.function(id))
        .is_some_and(|callee| facts.attributes.of_param(callee.attributes, index).has(AttrKind::ImmArg));
    ensure!(
        is_declared,
        AttributePosition,
        "`immarg` is on argument {index} of the call, but not on that parameter of the callee"
    );
    let subject = || {
        format!(
            "argument {index} of {} is {}",
            call.named.map(|id| facts.name(id)).unwrap_or_default(),
            call.site.func.value(argument)
        )
    };
    let is_number = |&id: &_| {
        matches!(facts.ctx.constants[id], Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_))
    };
    let Some(value) = argument.as_const().filter(is_number) else {
        fail!(Immediate, "{}, but `immarg` needs a plain number", subject());
    };
    if let Some(range @ &Attribute::Range(_, start, end)) =
        call.all_attributes(index).iter().find_map(|set| set.get(AttrKind::Range))
    {
        let is_comparable = facts.ctx.constants.ty(value) == facts.ctx.constants.ty(start);
        ensure!(
            !is_comparable || ranges::contains(facts, [start, end], value),
            Immediate,
            "{}, which is outside {}",
            subject(),
            facts.attribute(range)
        );
    }
    Ok(())
}

fn check_swift_error(call: &CallSite<'_>, index: usize) -> Check {
    let (func, argument) = (call.site.func, call.args[index]);
    let is_slot = func
        .definition(func.strip_offsets(argument))
        .is_some_and(|source| matches!(source.op, Op::Alloca { swift_error: true, .. }));
    let fits = is_slot || func.is_argument_with(argument, AttrKind::SwiftError);
    ensure!(
        fits,
        SwiftError,
        "argument {index} is passed as `swifterror`, so it must be a `swifterror` parameter or `alloca`"
    );
    Ok(())
}

fn check_preallocated(call: &CallSite<'_>, index: usize) -> Check {
    let fits = call.bundle(b"preallocated").is_some() != (call.details.tail == TailKind::MustTail);
    ensure!(
        fits,
        CallPreallocated,
        "argument {index} is `preallocated`, so the call needs a \"preallocated\" bundle or `musttail`, and not both"
    );
    Ok(())
}

fn check_in_alloca(call: &CallSite<'_>) -> Check {
    let func = call.site.func;
    let Some(&last) = call.args.last().filter(|_| call.argument_has(call.args.len() - 1, AttrKind::InAlloca))
    else {
        return Ok(());
    };
    let source = func.strip_offsets(last);
    let is_plain = func
        .definition(source)
        .is_some_and(|source| matches!(source.op, Op::Alloca { in_alloca: false, .. }));
    ensure!(
        !is_plain,
        CallInAlloca,
        "the `inalloca` argument comes from {}, which is not an `alloca inalloca`",
        func.value(source)
    );
    Ok(())
}
