//! Typed pointers, for LLVM 14.
//!
//! Every `ptr` stays as it is and is written as `i8*`, so no type contains itself and nothing is inferred.
//! Only where LLVM 14 derives or checks a pointee does a value get another type: globals, allocas,
//! `getelementptr`, accesses, callees, parameters with a type attribute, and some intrinsics. Bitcasts
//! lead from there to `i8*` and back.

mod body;
mod constants;

use self::constants::Constants;
use super::constants::in_nodes;
use super::{Target, each_body, each_global};
use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::text::type_to_string;
use crate::version::since;
use crate::{AttrKind, AttrListId, Constant, Context, GlobalId, GlobalKind, Module, Type, TypeId};

pub(super) fn introduce(module: &mut Module, target: &Target) -> Result<()> {
    let mut constants = Constants::new(target);
    each_global(module, |module, id| {
        let old = module.globals[id].ty;
        module.globals[id].ty = value_type(module, id, target)?;
        let (ctx, global) = (&mut module.ctx, &mut module.globals[id]);
        let ty = pointing_to(ctx, ctx.constants.ty(global.address()), global.ty, target)?;
        let address = ctx.constants.intern(ty, Constant::Global(id));
        constants.rename(global.address(), address, old);
        global.set_address(address);
        Ok(())
    })?;
    each_global(module, |module, id| constants.retype_operands(module, id))?;
    each_body(module, |module, id, body| body::retype(module, id, body, &mut constants))?;
    in_nodes(&mut module.ctx, |ctx, constant| constants.natural(ctx, constant))
}

/// `pointer`, a pointer or a vector of them, with this pointee.
fn pointing_to(ctx: &mut Context, pointer: TypeId, pointee: TypeId, target: &Target) -> Result<TypeId> {
    if matches!(pointee, TypeId::VOID | TypeId::LABEL | TypeId::METADATA | TypeId::TOKEN | TypeId::X86_AMX) {
        let what = format_args!("a pointer to {}", type_to_string(ctx, pointee));
        return Err(target.refusal(since::OPAQUE_POINTERS, what));
    }
    let space = ctx.types.address_space(ctx.types.scalar(pointer)).unwrap_or(0);
    let scalar = ctx.types.intern(if pointee == TypeId::I8 {
        Type::Ptr(space)
    } else {
        Type::TypedPtr { pointee, space }
    });
    Ok(ctx.types.shaped_like(pointer, scalar))
}

/// What the attributes of a parameter say that it points to.
fn attributed_pointee(ctx: &Context, attributes: AttrListId, index: usize) -> Option<TypeId> {
    let set = ctx.attributes.of_param(attributes, index);
    set.items().iter().find_map(|it| it.ty()).or(set.has(AttrKind::SwiftError).then_some(TypeId::PTR))
}

/// A function type with the pointees that the attributes give its parameters.
fn attributed_type(ctx: &mut Context, ty: TypeId, attributes: AttrListId, target: &Target) -> Result<TypeId> {
    let Some(mut function) = ctx.types.as_function(ty).cloned() else { return Ok(ty) };
    for (index, param) in function.params.iter_mut().enumerate() {
        if let Some(pointee) = attributed_pointee(ctx, attributes, index) {
            *param = pointing_to(ctx, *param, pointee, target)?;
        }
    }
    Ok(ctx.types.intern(Type::Function(function)))
}

fn value_type(module: &mut Module, id: GlobalId, target: &Target) -> Result<TypeId> {
    let ty = module.globals[id].ty;
    match &module.globals[id].kind {
        GlobalKind::Function(function) => match Intrinsic::of(module, id) {
            Some(intrinsic) => intrinsic_type(module, id, intrinsic, target),
            None => attributed_type(&mut module.ctx, ty, function.attributes, target),
        },
        GlobalKind::Variable(_)
            if matches!(module.name_of(id), b"llvm.global_ctors" | b"llvm.global_dtors") =>
        {
            structors_type(&mut module.ctx, ty, target)
        }
        _ => Ok(ty),
    }
}

/// Also gives the declaration the name that spells out its pointees.
fn intrinsic_type(
    module: &mut Module,
    id: GlobalId,
    intrinsic: Intrinsic,
    target: &Target,
) -> Result<TypeId> {
    let (ctx, ty) = (&mut module.ctx, module.globals[id].ty);
    let Some(form) = intrinsic.form_in(target.version) else { return Ok(ty) };
    let (signature, Some(mut function)) = (form.signature(), ctx.types.as_function(ty).cloned()) else {
        return Ok(ty);
    };
    let Ok(overloads) = signature.match_type(&ctx.types, ty) else { return Ok(ty) };
    let operands = [&mut function.result].into_iter().chain(&mut function.params);
    for (operand, pointee) in operands.zip(form.pointees(&mut ctx.types, &overloads)) {
        *operand = pointee.map_or(Ok(*operand), |pointee| pointing_to(ctx, *operand, pointee, target))?;
    }
    let ty = ctx.types.intern(Type::Function(function));
    let name = form.mangled_with_pointees(ctx, &signature.open_types(&ctx.types, ty));
    if !name.needs_number {
        module.globals.rename(ctx, id, &name.bytes);
    }
    Ok(ty)
}

/// The second field of each entry in a list of constructors is a `void ()*`.
fn structors_type(ctx: &mut Context, ty: TypeId, target: &Target) -> Result<TypeId> {
    let Type::Array { element, len } = ctx.types[ty] else { return Ok(ty) };
    let Some(&[priority, function, data]) = ctx.types.as_struct(element).map(|it| &*it.fields) else {
        return Ok(ty);
    };
    let signature = ctx.types.function(TypeId::VOID, &[], false);
    let fields = [priority, pointing_to(ctx, function, signature, target)?, data];
    let entry = ctx.types.structure(&fields, false);
    Ok(ctx.types.array(entry, len))
}
