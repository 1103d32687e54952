//! The rules that `call`, `invoke` and `callbr` share.

mod arguments;
mod bundles;
mod callbr;
mod inline_asm;
mod musttail;
mod site;

use bcforge_ir::{AttrKind, Call, CallingConv, ConstId, Op, TailKind, TypeId};

use crate::attributes::{self, Callee};
use crate::body::Site;
use crate::describe::convention_name;
use crate::facts::Facts;
use crate::intrinsics;
use crate::problem::{Check, Faults};
pub use site::CallSite;

/// Checks a call, and gives its view if its arguments match its type.
pub fn check<'a>(site: &Site<'a>, faults: &mut Faults) -> Option<CallSite<'a>> {
    let Some(call) = CallSite::new(site) else {
        faults.add(no_function_type());
        return None;
    };
    if !faults.passes(check_arguments(&call)) {
        return None;
    }
    if let Op::CallBr(_) = site.op {
        faults.add(callbr::check(&call));
    } else {
        check_attributes(&call, faults);
        faults.add(check_types(&call));
        faults.add(check_convention(call.details.convention));
        faults.add(check_location(&call));
        bundles::check(&call, faults);
    }
    if call.details.tail == TailKind::MustTail {
        faults.add(musttail::check(&call));
    }
    if let Some(asm) = call.inline_asm() {
        faults.add(inline_asm::check(&call, asm));
    }
    intrinsics::check(&call, faults);
    Some(call)
}

/// Whether [`check`] gives one verdict on all such calls that have a location, no bundles, and arguments of the
/// parameters' types.
pub fn is_self_contained(facts: &Facts<'_>, call: Call, callee: ConstId) -> bool {
    let Some(id) = facts.ctx.constants.as_global(callee) else { return false };
    call.tail != TailKind::MustTail
        && !facts.has_argument_rules(call.attributes)
        && facts.function(id).is_some_and(|function| !facts.has_argument_rules(function.attributes))
        && facts.intrinsic(id).is_none_or(intrinsics::Declaration::is_plain)
}

/// Runs only the rule of [`check`] that is about debug info, if this is a call.
#[inline]
pub fn check_debug_info(site: &Site<'_>, faults: &mut Faults) {
    if site.func.body.location(site.id).is_none()
        && !matches!(site.op, Op::CallBr(_))
        && let Some(call) = CallSite::new(site).filter(|call| check_arguments(call).is_ok())
    {
        faults.add(check_location(&call));
    }
}

fn no_function_type() -> Check {
    fail!(CallArguments, "the call's type is not a function type")
}

#[inline]
fn check_arguments(call: &CallSite<'_>) -> Check {
    let (site, signature) = (&call.site, call.signature);
    let facts = site.facts;
    let callee = site.type_of(site.operands[0]);
    ensure!(
        site.types.address_space(callee).is_some(),
        CallArguments,
        "the callee has type {}, but must be a pointer",
        facts.ty(callee)
    );
    let (given, needed) = (call.args.len(), signature.params.len());
    ensure!(
        given == needed || (signature.variadic && given > needed),
        CallArguments,
        "the call passes {given} arguments for {needed} parameters; {}",
        call.both_types()
    );
    for (index, (&argument, &expected)) in call.args.iter().zip(&signature.params).enumerate() {
        let found = site.type_of(argument);
        ensure!(
            found == expected,
            CallArguments,
            "argument {index} has type {}, but must be {}; {}",
            facts.ty(found),
            facts.ty(expected),
            call.both_types()
        );
    }
    ensure!(
        site.ty == signature.result,
        CallArguments,
        "the result has type {}; {}",
        facts.ty(site.ty),
        call.both_types()
    );
    Ok(())
}

fn check_attributes(call: &CallSite<'_>, faults: &mut Faults) {
    let (facts, list) = (call.site.facts, call.details.attributes);
    let kind = match call.named {
        Some(callee) if facts.is_intrinsic(callee) => Callee::Intrinsic,
        None if call.inline_asm().is_some() => Callee::InlineAsm,
        _ => Callee::Ordinary,
    };
    attributes::check_list(facts, list, call.details.ty, kind, faults);
    faults.add(attributes::check_length(facts, list, call.args.len()));
    let fixed = call.signature.params.len();
    if facts.attributes[list].params.len() > fixed {
        let extra: Vec<TypeId> =
            call.args[fixed..].iter().map(|&argument| call.site.type_of(argument)).collect();
        // A statepoint passes on the arguments of the call that it wraps.
        attributes::check_variadic(facts, list, call.details.ty, &extra, call.is_statepoint(), faults);
    }
    faults.add(check_function_attributes(call));
    arguments::check(call, faults);
}

#[inline]
fn check_function_attributes(call: &CallSite<'_>) -> Check {
    let facts = call.site.facts;
    let own = facts.attributes.of_function(call.details.attributes);
    if own.has(AttrKind::Speculatable) {
        let Some(callee) = call.named else {
            fail!(
                AttributeSpeculatable,
                "`speculatable` is on an indirect call, but needs a callee that is declared so"
            );
        };
        let is_declared = facts.function_attributes(callee).has(AttrKind::Speculatable);
        ensure!(
            is_declared,
            AttributeSpeculatable,
            "`speculatable` is on the call, but {} is not declared `speculatable`",
            facts.name(callee)
        );
    }
    ensure!(
        !own.has(AttrKind::JumpTable),
        AttributePosition,
        "`jumptable` is on a call, but is only for functions"
    );
    let fits = !own.has(AttrKind::Preallocated) || call.intrinsic_name() == "llvm.call.preallocated.arg";
    ensure!(
        fits,
        AttributePosition,
        "`preallocated` is on the call as a whole, which only suits `llvm.call.preallocated.arg`"
    );
    Ok(())
}

/// Types that only intrinsics, or only direct calls, can pass.
#[inline]
fn check_types(call: &CallSite<'_>) -> Check {
    let facts = call.site.facts;
    if call.named.is_some_and(|callee| facts.is_intrinsic(callee)) {
        return Ok(());
    }
    for (index, &ty) in call.signature.params.iter().enumerate() {
        let of_type = facts.of_type(ty);
        ensure!(
            ty != TypeId::METADATA && !of_type.is_token_like,
            FunctionType,
            "argument {index} has type {}, which only an intrinsic can take",
            facts.ty(ty)
        );
        ensure!(
            !of_type.is_overaligned,
            FunctionType,
            "argument {index} has type {}, which needs an alignment above 2^32",
            facts.ty(ty)
        );
    }
    let (ty, of_type) = (call.site.ty, facts.of_type(call.site.ty));
    ensure!(
        call.callee.is_some() || (ty != TypeId::X86_AMX && !of_type.is_token_like),
        FunctionType,
        "an indirect call cannot return {}",
        facts.ty(ty)
    );
    ensure!(
        !of_type.is_overaligned,
        FunctionType,
        "the result has type {}, which needs an alignment above 2^32",
        facts.ty(ty)
    );
    Ok(())
}

#[inline]
fn check_convention(convention: CallingConv) -> Check {
    use CallingConv as C;
    let way_in = match convention {
        C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE => "through `llvm.amdgcn.cs.chain`",
        C::AMDGPU_GFX_WHOLE_WAVE => "through `llvm.amdgcn.call.whole.wave`",
        C::AMDGPU_KERNEL
        | C::SPIR_KERNEL
        | C::AMDGPU_CS
        | C::AMDGPU_ES
        | C::AMDGPU_GS
        | C::AMDGPU_HS
        | C::AMDGPU_LS
        | C::AMDGPU_PS
        | C::AMDGPU_VS => "by the hardware",
        _ => return Ok(()),
    };
    fail!(
        CallConvention,
        "a call cannot use {}: such a function is entered only {way_in}",
        convention_name(convention)
    )
}

/// The inliner needs the call's location to say where the callee's instructions were inlined.
#[inline]
fn check_location(call: &CallSite<'_>) -> Check {
    let (facts, func) = (call.site.facts, call.site.func);
    if func.subprogram.is_some() && func.body.location(call.site.id).is_none() {
        let is_inlinable = |callee| {
            facts.module.bodies.is_defined(callee)
                && !facts.is_interposable(callee)
                && facts.subprogram(callee).is_some()
        };
        ensure!(
            !call.callee.is_some_and(is_inlinable),
            DebugMissingLocation,
            "the call needs a `!dbg` location, since both caller and callee have debug info"
        );
    }
    Ok(())
}
