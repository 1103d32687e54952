//! The intrinsics that an older version lacks, written out in what it has.

use super::super::Target;
use super::super::emit::{Emitter, Outcome};
use super::{declare, floats};
use crate::intrinsics::Intrinsic;
use crate::{AttrKind, BinaryOp, CastOp, GlobalId, InstId, IntPredicate, Op, TypeId, Value};

/// The intrinsics that are the C library's function of the same name.
const LIBRARY_FUNCTIONS: &str = "acos asin atan atan2 cosh sinh tan tanh";
/// The starts of the triples that have no C library.
const WITHOUT_LIBRARY: &str = "amdgcn r600 nvptx spir dxil bpf";

/// `None`, with nothing emitted, if there is no expansion for this call.
pub(super) fn expand(
    out: &mut Emitter<'_>,
    function: GlobalId,
    inst: InstId,
    intrinsic: Intrinsic,
    target: &mut Target,
) -> Option<Outcome> {
    let (ty, args) = (out.body[inst].ty, out.body.call_operands(inst).args.to_vec());
    let name = intrinsic.name().trim_start_matches("llvm.");
    let attributes = out.module.globals[function].as_function()?.attributes;
    let is_strict = out.module.ctx.attributes.of_function(attributes).has(AttrKind::StrictFP);
    let mut dropped = |outcome: Outcome| {
        let since = intrinsic.first_fitting(target.version, |_| true);
        target.drops(since, format_args!("the calls of {}", intrinsic.name()));
        Some(outcome)
    };
    let value = match name {
        "fake.use" | "invariant.end" => return dropped(Outcome::Remove),
        "invariant.start" => return dropped(Outcome::Replace(out.module.ctx.zero(ty).into())),
        "allow.runtime.check" | "allow.ubsan.check" => out.int(ty, 1),
        // An instruction stays, since its location may be all that refers to an inlined function.
        "threadlocal.address" | "preserve.static.offset" => {
            out.inst(Op::Cast(CastOp::Bitcast), ty, &args).into()
        }
        "scmp" => compare(out, [IntPredicate::Sgt, IntPredicate::Slt], &args, ty),
        "ucmp" => compare(out, [IntPredicate::Ugt, IntPredicate::Ult], &args, ty),
        "is.fpclass" => {
            floats::is_class(out, args[0], out.module.ctx.constants.as_u64(args[1].as_const()?)?)?
        }
        // The others compute with floats, which in such a function only constrained intrinsics may.
        _ if is_strict => return None,
        "vector.reduce.fminimum" => reduce(out, "llvm.minimum", args[0], ty)?,
        "vector.reduce.fmaximum" => reduce(out, "llvm.maximum", args[0], ty)?,
        _ if LIBRARY_FUNCTIONS.split(' ').any(|it| it == name) => library_call(out, name, inst, &args)?,
        _ => floats::expand(out, name, &args, ty)?,
    };
    Some(Outcome::Replace(value))
}

fn compare(out: &mut Emitter<'_>, predicates: [IntPredicate; 2], args: &[Value], ty: TypeId) -> Value {
    let [greater, less] = predicates.map(|predicate| {
        let holds = out.icmp(predicate, args[0], args[1]);
        out.cast(CastOp::ZExt, holds, ty)
    });
    out.binary(BinaryOp::Sub, greater, less)
}

fn reduce(out: &mut Emitter<'_>, name: &str, vector: Value, ty: TypeId) -> Option<Value> {
    let count = out.module.ctx.types.element_count(out.ty(vector))?;
    let lane = |index: u64| {
        let index = out.int(TypeId::I64, index.into());
        Value::from(out.inst(Op::ExtractElement, ty, &[vector, index]))
    };
    let lanes: Vec<Value> = (0..count).map(lane).collect();
    lanes.into_iter().reduce(|left, right| out.intrinsic(name, &[left, right]))
}

fn library_call(out: &mut Emitter<'_>, name: &str, inst: InstId, args: &[Value]) -> Option<Value> {
    let suffix =
        [(TypeId::FLOAT, "f"), (TypeId::DOUBLE, "")].into_iter().find(|row| row.0 == out.body[inst].ty)?.1;
    if WITHOUT_LIBRARY.split(' ').any(|start| out.module.triple.starts_with(start.as_bytes())) {
        return None;
    }
    let ty = out.body[inst].op.as_call()?.ty;
    let callee = declare(out.module, format!("{name}{suffix}").as_bytes(), ty);
    let global = &out.module.globals[callee];
    let is_the_librarys = global.ty == ty && global.as_function().is_some() && !global.linkage.is_local();
    is_the_librarys.then(|| out.call(callee, args).into())
}
