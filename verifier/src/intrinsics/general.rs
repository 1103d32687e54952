//! Intrinsics for memory, pointers, assumptions and control.

use bcforge_ir::{AttrKind, AttrShape, CallingConv, Constant, Op, ThreadLocal, TypeId, Value};

use super::Rule;
use crate::attachments::aliasing;
use crate::attributes::BOOLEAN_KEYS;
use crate::calls::CallSite;
use crate::describe::quoted;
use crate::problem::Check;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "assume" => check_assume,
        "callbr.landingpad" => check_callbr_landing_pad,
        "coro.id" => check_coroutine_id,
        "eh.exceptioncode" | "eh.exceptionpointer" => |call| {
            let is_catch = call.site.func.definition(call.args[0]).is_some_and(|pad| pad.op == Op::CatchPad);
            call.require(0, is_catch, "a `catchpad`")
        },
        "experimental.deoptimize" => |call| check_deopt_state(call).and_then(|()| check_deoptimize(call)),
        "experimental.guard" => check_deopt_state,
        "experimental.memset.pattern" => |call| {
            call.require_types(
                !call.site.facts.of_type(call.arg_type(1)).is_unsized,
                "the pattern must have a size",
            )
        },
        "experimental.noalias.scope.decl" => check_scope_declaration,
        "experimental.patchpoint" => |call| {
            let in_registers = !call.types().is_aggregate(call.site.ty) && call.site.ty != TypeId::VOID;
            call.require_types(
                in_registers || call.details.convention != CallingConv::ANY_REG,
                "with `anyregcc` the result must be a single value",
            )
        },
        "init.trampoline" => |call| {
            let target = call.site.facts.module.as_global(call.site.func.strip_casts(call.args[1]));
            call.require(1, target.is_some_and(|id| call.site.facts.function(id).is_some()), "a function")
        },
        "invariant.start" => |call| call.require(0, call.signed(0)? >= -1, "a size, or -1"),
        "memcpy.element.unordered.atomic" | "memmove.element.unordered.atomic" => {
            |call| check_atomic_elements(call, 2)
        }
        "memset.element.unordered.atomic" => |call| check_atomic_elements(call, 1),
        "prefetch" => {
            |call| call.require_at_most(1, 1).and(call.require_at_most(2, 3)).and(call.require_at_most(3, 1))
        }
        "preserve.array.access.index" | "preserve.struct.access.index" => |call| call.require_element_type(0),
        "ptrmask" => check_pointer_mask,
        "reloc.none" => |call| {
            call.require(0, call.metadata(0).is_some_and(|md| md.as_string().is_some()), "a metadata string")
        },
        "thread.pointer" => |call| {
            let space = call.site.facts.module.data_layout.globals_address_space();
            let fits = call.types().address_space(call.site.ty) == Some(space);
            call.require_types(
                fits,
                format_args!("the result must be in the address space of globals, {space}"),
            )
        },
        "threadlocal.address" => |call| {
            let module = call.site.facts.module;
            let fits = module
                .as_global(call.args[0])
                .is_some_and(|id| module.globals[id].thread_local != ThreadLocal::No);
            call.require(0, fits, "a `thread_local` global")
        },
        _ => return None,
    })
}

fn check_assume(call: &CallSite<'_>) -> Check {
    for (tag, inputs) in call.bundles() {
        call.require(
            0,
            call.constant(0) == Some(&Constant::Int(1)),
            "`true` when there are operand bundles",
        )?;
        check_assumption(call, tag, inputs)?;
    }
    Ok(())
}

/// A bundle of `llvm.assume` is an attribute: its name, the value that has it, and its number.
fn check_assumption(call: &CallSite<'_>, tag: &[u8], inputs: &[Value]) -> Check {
    let site = &call.site;
    let is_pointer = |&value: &Value| site.types.address_space(site.type_of(value)).is_some();
    let is_int = |&value: &Value| site.types.int_bits(site.type_of(value)).is_some();
    let pointer_and_ints = |most| match inputs {
        [first, rest @ ..] => {
            is_pointer(first) && (1..=most).contains(&rest.len()) && rest.iter().all(is_int)
        }
        [] => false,
    };
    let (fits, expected) = match AttrKind::from_keyword(tag) {
        Some(AttrKind::Alignment) => (pointer_and_ints(2), "a pointer, an integer and perhaps an offset"),
        Some(AttrKind::Dereferenceable) => (pointer_and_ints(1), "a pointer and an integer"),
        Some(kind) if kind.shape() == AttrShape::Int => (
            matches!(*inputs, [_, number] if site.int_constant(number).is_some()),
            "a value and an integer constant",
        ),
        Some(kind) if kind.fits_param() => (inputs.len() == 1, "one value"),
        Some(_) => (inputs.is_empty(), "nothing"),
        None if tag == b"separate_storage" => {
            (inputs.len() == 2 && inputs.iter().all(is_pointer), "two pointers")
        }
        None if tag == b"ignore" || BOOLEAN_KEYS.contains(&tag) => (inputs.len() <= 2, "at most two values"),
        None => fail!(Bundle, "the bundle tag {} is not the name of an attribute", quoted(tag)),
    };
    ensure!(fits, Bundle, "a {} bundle must hold {expected}", quoted(tag));
    Ok(())
}

fn check_callbr_landing_pad(call: &CallSite<'_>) -> Check {
    let (site, func) = (&call.site, call.site.func);
    let Some(branch) = func.definition(call.args[0]).filter(|branch| matches!(branch.op, Op::CallBr(_)))
    else {
        return call.require(0, false, "the result of a `callbr`");
    };
    let is_only_source = func.flow().cfg.predecessors(site.block).iter().all(|&block| block == branch.block);
    let is_indirect = func.body.call_operands(branch.id).targets[1..].contains(&site.block.into());
    ensure!(
        is_only_source && is_indirect,
        IntrinsicContext,
        "its block must be an indirect destination of its `callbr`, and have no other predecessor"
    );
    ensure!(site.index == 0, IntrinsicContext, "it must be the first instruction of its block");
    Ok(())
}

fn check_coroutine_id(call: &CallSite<'_>) -> Check {
    let (facts, info) = (call.site.facts, call.site.func.strip_casts(call.args[3]));
    let constants = &facts.ctx.constants;
    let table = || {
        let id = facts.module.as_global(info).filter(|&id| !facts.is_interposable(id))?;
        let variable = facts.module.globals[id].as_variable()?;
        variable.initializer.filter(|_| variable.is_constant && !variable.externally_initialized)
    };
    let is_table =
        |id| matches!(constants[id], Constant::Aggregate(_)) && facts.types.is_aggregate(constants.ty(id));
    let fits =
        info.as_const().is_some_and(|id| constants[id] == Constant::Null) || table().is_some_and(is_table);
    call.require(3, fits, "null, or a constant global that holds a structure or an array")
}

fn check_deopt_state(call: &CallSite<'_>) -> Check {
    ensure!(call.bundle(b"deopt").is_some(), Bundle, "the call needs a \"deopt\" bundle");
    Ok(())
}

fn check_deoptimize(call: &CallSite<'_>) -> Check {
    let site = &call.site;
    call.require_types(site.ty == site.func.signature.result, "it must return what its caller returns")?;
    let is_returned = site
        .next()
        .is_some_and(|next| next.op == Op::Ret && next.operands.iter().all(|&value| value == site.id.into()));
    ensure!(is_returned, IntrinsicContext, "the next instruction must be a `ret` of its result");
    Ok(())
}

fn check_scope_declaration(call: &CallSite<'_>) -> Check {
    let facts = call.site.facts;
    let scopes = call.metadata(0).and_then(|md| facts.operands_of(md)).unwrap_or_default();
    call.require(0, scopes.len() == 1, "a list of one scope")?;
    aliasing::check_scopes(facts, scopes)
}

/// The first `pointers` arguments must be aligned for whole elements.
fn check_atomic_elements(call: &CallSite<'_>, pointers: usize) -> Check {
    let size = call.number(3)?;
    call.require(3, size.is_power_of_two(), "a power of two")?;
    for index in 0..pointers {
        let fits = call.own_attributes(index).int(AttrKind::Alignment) >= Some(size);
        ensure!(
            fits,
            IntrinsicArgument,
            "argument {index} needs an `align` of at least the element size, {size}"
        );
    }
    Ok(())
}

fn check_pointer_mask(call: &CallSite<'_>) -> Check {
    let (types, mask) = (call.types(), call.arg_type(1));
    let Some(space) = types.address_space(types.scalar(call.site.ty)) else {
        return call.require_types(false, "it works on pointers");
    };
    call.require_same_lanes(1)?;
    let bits = call.site.facts.module.data_layout.index_bits(space);
    call.require_types(
        types.int_bits(types.scalar(mask)) == Some(bits),
        format_args!("the mask must be as wide as the pointer's index, {bits} bits"),
    )
}
