//! The intrinsics of AMDGPU.

use bcforge_ir::{AttrKind, CallingConv, Op, TypeId};

use super::Rule;
use crate::body::Site;
use crate::calls::CallSite;
use crate::describe::convention_name;
use crate::problem::Check;

const FLAT: u32 = 0;
const GLOBAL: u32 = 1;
const CONSTANT: u32 = 4;
/// Address spaces above this one are treated as global memory.
const LAST_KNOWN_SPACE: u32 = 9;

const CHAIN_CONVENTIONS: [CallingConv; 2] =
    [CallingConv::AMDGPU_CS_CHAIN, CallingConv::AMDGPU_CS_CHAIN_PRESERVE];
const SHADERS_THAT_CHAIN: [CallingConv; 6] = [
    CallingConv::AMDGPU_CS,
    CallingConv::AMDGPU_ES,
    CallingConv::AMDGPU_GS,
    CallingConv::AMDGPU_HS,
    CallingConv::AMDGPU_LS,
    CallingConv::AMDGPU_VS,
];

/// The bits in one element of each matrix format: two of eight bits, two of six and one of four.
const FORMAT_BITS: [u32; 5] = [8, 8, 6, 6, 4];

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name.strip_prefix("amdgcn.")? {
        "call.whole.wave" => check_whole_wave_call,
        "cs.chain" => check_chain,
        "init.exec.from.input" => |call| {
            call.require(
                0,
                call.site.func.is_argument_with(call.args[0], AttrKind::InReg),
                "an `inreg` argument of the caller",
            )
        },
        "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
            |call| check_packed_matrix(call, 0, 3, 1).and(check_packed_matrix(call, 1, 4, 1))
        }
        "wmma.f32.16x16x128.f8f6f4"
        | "wmma.scale.f32.16x16x128.f8f6f4"
        | "wmma.scale16.f32.16x16x128.f8f6f4" => {
            |call| check_packed_matrix(call, 1, 0, 2).and(check_packed_matrix(call, 3, 2, 2))
        }
        "s.prefetch.data" => |call| {
            let space = call.types().address_space(call.arg_type(0)).unwrap_or(FLAT);
            call.require_types(
                matches!(space, FLAT | GLOBAL | CONSTANT) || space > LAST_KNOWN_SPACE,
                "it reaches only flat, global and constant memory",
            )
        },
        "set.inactive.chain.arg" => check_inactive_chain_argument,
        other if other.starts_with("cooperative.atomic.") => check_cooperative_atomic,
        _ => return None,
    })
}

/// Whether an instruction is `unreachable`, or the intrinsic that stands for it in structured control flow.
pub fn is_amdgpu_unreachable(site: &Site<'_>) -> bool {
    site.op == Op::Unreachable
        || CallSite::new(site).is_some_and(|call| call.intrinsic_name() == "llvm.amdgcn.unreachable")
}

fn check_chain(call: &CallSite<'_>) -> Check {
    let convention = call.site.func.header.convention;
    let may_chain = CHAIN_CONVENTIONS.contains(&convention) || SHADERS_THAT_CHAIN.contains(&convention);
    ensure!(may_chain, IntrinsicContext, "a function with {} cannot chain", convention_name(convention));
    ensure!(
        call.argument_has(2, AttrKind::InReg),
        IntrinsicArgument,
        "argument 2 goes in scalar registers, so it needs `inreg`"
    );
    ensure!(
        !call.argument_has(3, AttrKind::InReg),
        IntrinsicArgument,
        "argument 3 goes in vector registers, so it cannot be `inreg`"
    );
    let ends = call.site.next().is_some_and(|next| is_amdgpu_unreachable(&next));
    ensure!(ends, IntrinsicContext, "it does not return, so the next instruction must be `unreachable`");
    Ok(())
}

fn check_inactive_chain_argument(call: &CallSite<'_>) -> Check {
    let (func, inactive) = (call.site.func, call.args[1]);
    ensure!(
        CHAIN_CONVENTIONS.contains(&func.header.convention),
        IntrinsicContext,
        "the caller must have `amdgpu_cs_chain` or `amdgpu_cs_chain_preserve`"
    );
    let is_scalar = call.argument_has(1, AttrKind::InReg) || func.is_argument_with(inactive, AttrKind::InReg);
    call.require(1, inactive.as_arg().is_some() && !is_scalar, "an argument of the caller, with no `inreg`")
}

/// The arguments are the callee's own, except that the callee stands in the place of its lane mask.
fn check_whole_wave_call(call: &CallSite<'_>) -> Check {
    let facts = call.site.facts;
    let target = facts
        .module
        .as_global(call.args[0])
        .and_then(|id| Some((facts.function(id)?, facts.types.as_function(facts.module.globals[id].ty)?)));
    let Some((callee, signature)) =
        target.filter(|(callee, _)| callee.convention == CallingConv::AMDGPU_GFX_WHOLE_WAVE)
    else {
        return call.require(0, false, "a function with `amdgpu_gfx_whole_wave`");
    };
    let count = signature.params.len();
    ensure!(
        call.args.len() == count,
        IntrinsicArgument,
        "the callee has {count} parameters, but the call has {} arguments",
        call.args.len()
    );
    for (index, &ty) in signature.params.iter().enumerate().skip(1) {
        call.require(
            index,
            call.arg_type(index) == ty,
            format_args!("of the callee's type {}", facts.ty(ty)),
        )?;
        let is_scalar = facts.attributes.of_param(callee.attributes, index).has(AttrKind::InReg);
        ensure!(
            call.argument_has(index, AttrKind::InReg) == is_scalar,
            IntrinsicArgument,
            "argument {index} and the callee's parameter must agree on `inreg`"
        );
    }
    Ok(())
}

/// A matrix operand takes `scale` registers for each bit of an element in its format.
fn check_packed_matrix(call: &CallSite<'_>, matrix: usize, format: usize, scale: u32) -> Check {
    call.require_at_most(format, FORMAT_BITS.len() as u64 - 1)?;
    let (ty, needed) = (call.arg_type(matrix), FORMAT_BITS[call.number(format)? as usize] * scale);
    let is_enough = |(lanes, scalable): (u32, bool)| {
        !scalable && lanes >= needed && FORMAT_BITS.iter().any(|bits| bits * scale == lanes)
    };
    let fits = call.types().scalar(ty) == TypeId::I32 && call.types().vector_shape(ty).is_some_and(is_enough);
    call.require_types(
        fits,
        format_args!(
            "argument {matrix} must be {}, {} or {} `i32`s, and at least {needed} for its format",
            4 * scale,
            6 * scale,
            8 * scale
        ),
    )
}

fn check_cooperative_atomic(call: &CallSite<'_>) -> Check {
    let space = call.types().address_space(call.arg_type(0));
    call.require_types(matches!(space, Some(FLAT | GLOBAL)), "it reaches only flat and global memory")?;
    let last = call.args.len() - 1;
    let scope = call.metadata(last).and_then(|md| call.site.facts.operands_of(md));
    call.require(
        last,
        matches!(scope, Some([name]) if name.as_string().is_some()),
        "a node with the name of a synchronisation scope",
    )
}
