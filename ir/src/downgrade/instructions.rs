//! The flags, operations and operand bundles of instructions.

use super::emit::{Emitter, Outcome, rewrite};
use super::{Target, atomics, each_body};
use crate::error::Result;
use crate::version::since;
use crate::{AttrKind, Call, CastOp, Constant, Flags, GlobalId, InstId, Module, Op, Type, TypeId, Value};

const FAST_MATH_ON_STRUCTURES: u8 = 20;
const LABEL_CONSTRAINTS: u8 = 15;
const CALLBR_OF_INTRINSICS: u8 = 22;
const SEPARATE_STORAGE: u8 = 16;

/// The operand bundles that a version must know, or else it would compile the call without them.
const BUNDLES: &[(&str, u8)] =
    &[("ptrauth", 15), ("kcfi", 16), ("convergencectrl", 17), ("deactivation-symbol", 22)];

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    let assume = module.global_named(b"llvm.assume");
    each_body(module, |module, function, body| {
        rewrite(module, body, |out, inst| {
            drop_flags(out, inst, target);
            match out.body[inst].op {
                Op::Cast(op @ CastOp::PtrToAddr) if !target.has(op.since()) => {
                    // The address is the low bits of the pointer, and the result is as wide as the address.
                    out.body[inst].op = Op::Cast(CastOp::PtrToInt);
                }
                Op::Alloca { .. } => check_alloca(out.module, out.body[inst].ty, target)?,
                Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) => {
                    return atomics::downgrade(out, inst, target);
                }
                Op::Call(_)
                    if assume.is_some() && out.module.as_global(out.body.operands(inst)[0]) == assume =>
                {
                    return Ok(assumption(out, inst, target));
                }
                Op::CallBr(call) => label_operands(out, function, inst, call, target)?,
                Op::Call(call) | Op::Invoke(call) => check_call(out, inst, call, target)?,
                _ => {}
            }
            Ok(Outcome::Keep)
        })
    })
}

fn drop_flags(out: &mut Emitter<'_>, id: InstId, target: &mut Target) {
    let inst = &mut out.body[id];
    let is_structure = out.module.ctx.types.as_struct(inst.ty).is_some();
    let since = if is_structure { FAST_MATH_ON_STRUCTURES } else { inst.op.flags_since() };
    inst.flags = older_flags(inst.op, inst.flags, since, target);
}

/// What stays of flags that came with version `since`. Only `inbounds` is older than its operation's others.
pub(super) fn older_flags(op: Op, flags: Flags, since: u8, target: &mut Target) -> Flags {
    if flags.is_empty() || target.has(since) {
        return flags;
    }
    let implied = if flags.contains(Flags::INBOUNDS) { Flags::INBOUNDS | Flags::NUSW } else { Flags::NONE };
    for (_, keyword) in Flags::KEYWORDS.iter().filter(|(flag, _)| flags.without(implied).contains(*flag)) {
        target.drops(since, format_args!("the flag `{keyword}` on `{}`", op.keyword()));
    }
    flags & Flags::INBOUNDS
}

fn check_alloca(module: &Module, pointer: TypeId, target: &Target) -> Result<()> {
    if module.ctx.types.address_space(pointer) == Some(module.data_layout.alloca_address_space()) {
        return Ok(());
    }
    target.needs(since::ALLOCA_ADDRESS_SPACE, "an alloca outside the data layout's address space for them")
}

fn check_call(out: &Emitter<'_>, inst: InstId, call: Call, target: &Target) -> Result<()> {
    target.needs(call.convention.since(), format_args!("the calling convention {}", call.convention))?;
    for (tag, inputs) in out.body.call_operands(inst).bundles() {
        if let Some(&(name, since)) =
            BUNDLES.iter().find(|(name, _)| name.as_bytes() == &out.module.ctx.names[tag])
        {
            target.needs(since, format_args!("the operand bundle \"{name}\""))?;
        }
        if inputs.iter().any(|input| input.as_metadata().is_some()) {
            target.needs(since::METADATA_IN_BUNDLES, "metadata in an operand bundle")?;
        }
    }
    Ok(())
}

/// The tags of an assumption's bundles are attributes. One with a tag that is too new goes whole.
fn assumption(out: &Emitter<'_>, inst: InstId, target: &mut Target) -> Outcome {
    let since_of = |tag: &[u8]| match tag {
        b"separate_storage" => SEPARATE_STORAGE,
        _ => AttrKind::from_keyword(tag).map_or(0, AttrKind::since),
    };
    let newest =
        out.body.call_operands(inst).bundles().map(|(tag, _)| since_of(&out.module.ctx.names[tag])).max();
    match target.drops(newest.unwrap_or(0), "an assumption with a newer kind of bundle") {
        true => Outcome::Remove,
        false => Outcome::Keep,
    }
}

/// The assembly of a `callbr` once took the addresses of its targets as arguments.
fn label_operands(
    out: &mut Emitter<'_>,
    function: GlobalId,
    inst: InstId,
    call: Call,
    target: &Target,
) -> Result<()> {
    check_call(out, inst, call, target)?;
    let (ctx, operands) = (&mut out.module.ctx, out.body.call_operands(inst));
    let Some(Constant::InlineAsm(mut asm)) = operands.callee.as_const().map(|id| ctx.constants[id].clone())
    else {
        return target.needs(CALLBR_OF_INTRINSICS, "a callbr of an intrinsic");
    };
    let Some(mut signature) =
        ctx.types.as_function(call.ty).cloned().filter(|_| !target.has(LABEL_CONSTRAINTS))
    else {
        return Ok(());
    };
    let pointer = ctx.constants.ty(out.module.globals[function].address());
    let blocks = operands.targets[1..].iter().filter_map(|it| it.as_block());
    let labels: Vec<Value> = blocks
        .map(|block| ctx.constants.intern(pointer, Constant::BlockAddress(function, block)).into())
        .collect();
    signature.params.extend(labels.iter().map(|_| pointer));
    asm.ty = ctx.types.intern(Type::Function(signature));
    asm.constraints = asm.constraints.iter().copied().filter(|&byte| byte != b'!').collect();
    let (mut all, end) = (out.body.operands(inst).to_vec(), 1 + operands.args.len());
    out.body[inst].op = Op::CallBr(Call { ty: asm.ty, ..call });
    all.splice(end..end, labels);
    all[0] = ctx.constants.intern(TypeId::PTR, Constant::InlineAsm(asm)).into();
    out.body.set_operands(inst, &all);
    Ok(())
}
