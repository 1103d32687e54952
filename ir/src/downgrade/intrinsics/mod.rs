//! Calls of intrinsics, under the names and signatures that an older version gives them.

mod expand;
mod floats;

use hashbrown::HashMap;

use super::emit::{Emitter, Outcome, rewrite};
use super::{Target, each_body};
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::upgrade::is_carried_intrinsic;
use crate::{AttrKind, AttrList, Call, Function, GlobalId, GlobalKind, InstId, Module, Op, TypeId, Value};

/// Today's name, the earlier one, and the first version with that. The overloads are the same.
const RENAMED: &[(&str, &str, u8)] = &[
    // Before they were made accurate for denormals, the generic ones were the hardware's instructions.
    ("llvm.amdgcn.exp2", "llvm.exp2", 0),
    ("llvm.amdgcn.log", "llvm.log2", 0),
    ("llvm.get.rounding", "llvm.flt.rounds", 0),
    ("llvm.stepvector", "llvm.experimental.stepvector", 0),
    ("llvm.vector.deinterleave2", "llvm.experimental.vector.deinterleave2", 17),
    ("llvm.vector.extract", "llvm.experimental.vector.extract", 0),
    ("llvm.vector.insert", "llvm.experimental.vector.insert", 0),
    ("llvm.vector.interleave2", "llvm.experimental.vector.interleave2", 17),
    ("llvm.vector.partial.reduce.add", "llvm.experimental.vector.partial.reduce.add", 19),
    ("llvm.vector.reverse", "llvm.experimental.vector.reverse", 0),
];

/// The intrinsics that took an alignment as an argument: its place, and that of the pointer.
const ALIGNMENT_ARGUMENTS: &[(&str, usize, usize)] = &[
    ("llvm.masked.gather", 1, 0),
    ("llvm.masked.load", 1, 0),
    ("llvm.masked.scatter", 2, 1),
    ("llvm.masked.store", 2, 1),
];

/// Since this, `llvm.coro.end` takes a token for the coroutine's results.
const COROUTINE_RESULTS: u8 = 18;

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    // Each declaration of an intrinsic that has changed, and whether it suits the old form too.
    let mut changed: HashMap<GlobalId, (Intrinsic, bool)> = HashMap::new();
    for id in module.globals.functions().collect::<Vec<GlobalId>>() {
        let Some(intrinsic) = Intrinsic::of(module, id) else { continue };
        let (ty, form) = (module.globals[id].ty, intrinsic.form_in(target.version));
        let is_carried = is_carried_intrinsic(module.name_of(id)) && name_of(module, intrinsic, ty).is_none();
        if form == Some(intrinsic) || is_carried {
            continue;
        }
        let stays = form.is_some_and(|form| name_of(module, form, ty).as_deref() == Some(module.name_of(id)));
        if !stays {
            module.globals.rename(&mut module.ctx, id, b"");
        }
        changed.insert(id, (intrinsic, stays));
    }
    if changed.is_empty() {
        return Ok(());
    }
    each_body(module, |module, function, body| {
        rewrite(module, body, |out, inst| {
            let callee =
                out.body[inst].op.as_call().and_then(|_| out.module.as_global(out.body.operands(inst)[0]));
            match callee.and_then(|id| changed.get(&id)) {
                Some(&(intrinsic, _)) => older_call(out, function, inst, intrinsic, target),
                None => Ok(Outcome::Keep),
            }
        })
    })?;
    module.globals.retain(|id, _| changed.get(&id).is_none_or(|&(_, stays)| stays));
    Ok(())
}

/// The name of the instance of `form` that has the type `ty`, if there is one.
fn name_of(module: &Module, form: Intrinsic, ty: TypeId) -> Option<Vec<u8>> {
    let overloads = form.signature().match_type(&module.ctx.types, ty).ok()?;
    Some(form.mangled_name(&module.ctx, &overloads).bytes)
}

/// The parts of a call that an older form may need changed.
struct Shape {
    result: TypeId,
    args: Vec<Value>,
    attributes: AttrList,
}

fn older_call(
    out: &mut Emitter<'_>,
    function: GlobalId,
    inst: InstId,
    intrinsic: Intrinsic,
    target: &mut Target,
) -> Result<Outcome> {
    let call = out.body[inst].op.as_call().expect("only calls have callees");
    let (args, attributes) =
        (out.body.call_operands(inst).args.to_vec(), out.module.ctx.attributes[call.attributes].clone());
    let mut shape = Shape { result: out.body[inst].ty, args, attributes };
    let renamed = RENAMED.iter().find(|row| row.0 == intrinsic.name() && target.has(row.2));
    let form = intrinsic.form_in(target.version).or(renamed.map(|row| intrinsic.renamed(row.1)));
    let ty = reshape(out, intrinsic.name(), call.ty, &mut shape, target).unwrap_or(call.ty);
    let fits = |form: Intrinsic| {
        let mut args = shape.args.iter().enumerate();
        args.all(|(index, arg)| arg.as_const().is_some() || !form.is_immediate(index))
    };
    if let Some(name) = form.filter(|&form| fits(form)).and_then(|form| name_of(out.module, form, ty)) {
        let callee = declare(out.module, &name, ty);
        return Ok(redirect(out, inst, callee, Call { ty, ..call }, shape));
    }
    if let Op::Call(_) = out.body[inst].op
        && let Some(outcome) = expand::expand(out, function, inst, intrinsic, target)
    {
        return Ok(outcome);
    }
    let since = intrinsic
        .first_fitting(target.version, |form| fits(form) && name_of(out.module, form, call.ty).is_some());
    let since = RENAMED.iter().find(|row| row.0 == intrinsic.name()).map_or(since, |row| row.2);
    Err(target.refusal(since, format_args!("this call of {}", intrinsic.name())))
}

impl Shape {
    fn insert(&mut self, index: usize, arg: Value) {
        self.args.insert(index, arg);
        self.attributes.param_mut(index);
        self.attributes.params.insert(index, Default::default());
    }
}

/// Gives a call the arguments of an older form that had other ones, and returns its new type.
fn reshape(
    out: &mut Emitter<'_>,
    name: &str,
    ty: TypeId,
    shape: &mut Shape,
    target: &Target,
) -> Option<TypeId> {
    let variadic = out.module.ctx.types.as_function(ty).filter(|it| it.variadic).map(|it| it.params.len());
    match name {
        "llvm.lifetime.start" | "llvm.lifetime.end" => {
            let size = object_size(out, shape.args[0]).map_or(-1, i128::from);
            shape.insert(0, out.int(TypeId::I64, size));
        }
        "llvm.coro.end" | "llvm.coro.end.async" => {
            let is_none = |arg: &mut Value| out.ty(*arg) == TypeId::TOKEN && arg.as_const().is_some();
            shape.args.pop_if(|last| !target.has(COROUTINE_RESULTS) && is_none(last));
            shape.result = TypeId::I1;
        }
        _ => {
            let &(_, index, pointer) = ALIGNMENT_ARGUMENTS.iter().find(|row| row.0 == name)?;
            let (ctx, set) = (&mut out.module.ctx, shape.attributes.param_mut(pointer));
            let align = ctx.attributes[*set].int(AttrKind::Alignment).unwrap_or(1);
            *set = ctx.attributes.without(&ctx.names, *set, |it| it.kind() == Some(AttrKind::Alignment));
            shape.insert(index, ctx.int(TypeId::I32, align.min(1 << 31)).into());
        }
    }
    let fixed = shape.args.iter().take(variadic.unwrap_or(usize::MAX));
    let params: Vec<TypeId> = fixed.map(|&arg| out.ty(arg)).collect();
    Some(out.module.ctx.types.function(shape.result, &params, variadic.is_some()))
}

/// The bytes of an alloca, if they are fixed.
fn object_size(out: &Emitter<'_>, object: Value) -> Option<u64> {
    let (ctx, inst) = (&out.module.ctx, object.as_inst()?);
    let Op::Alloca { ty, .. } = out.body[inst].op else { return None };
    let count = ctx
        .constants
        .as_u64(out.body.operands(inst)[0].as_const()?)
        .filter(|_| !ctx.types.is_scalable(ty))?;
    out.module.data_layout.alloc_size(&ctx.types, ty).checked_mul(count)
}

/// The function with this name, which is declared if need be. A reader gives an intrinsic its attributes.
fn declare(module: &mut Module, name: &[u8], ty: TypeId) -> GlobalId {
    module.global_named(name).unwrap_or_else(|| {
        let space = module.data_layout.program_address_space();
        module.globals.add(&mut module.ctx, name, ty, space, GlobalKind::Function(Function::default()))
    })
}

fn redirect(out: &mut Emitter<'_>, inst: InstId, callee: GlobalId, call: Call, mut shape: Shape) -> Outcome {
    let ctx = &mut out.module.ctx;
    for set in &mut shape.attributes.params {
        *set = ctx.attributes.without(&ctx.names, *set, |it| it.kind() == Some(AttrKind::ImmArg));
    }
    let rest = &out.body.operands(inst)[1 + out.body.call_operands(inst).args.len()..];
    let operands = [&[out.module.globals[callee].address().into()], &shape.args[..], rest].concat();
    out.body.set_operands(inst, &operands);
    out.body[inst].ty = shape.result;
    let attributes = ctx.attributes.list(shape.attributes);
    out.body[inst].op.as_call_mut().into_iter().for_each(|old| *old = Call { attributes, ..call });
    Outcome::Keep
}
