//! Global variables, and those with names that the linker gives a meaning.

use bcforge_ir::{ConstId, Constant, Global, GlobalId, GlobalKind, Linkage, Type, TypeId, Variable};

use crate::constants::stripped_global;
use crate::facts::Facts;
use crate::problem::{Check, Faults};

/// The reserved variables, each an array.
#[derive(Clone, Copy)]
enum Reserved {
    /// Of priorities, functions and associated data.
    Structors,
    /// Of globals that must be kept.
    Used,
}

fn reserved(facts: &Facts<'_>, id: GlobalId) -> Option<Reserved> {
    facts.module.globals[id].as_variable()?;
    match facts.module.name_of(id) {
        b"llvm.global_ctors" | b"llvm.global_dtors" => Some(Reserved::Structors),
        b"llvm.used" | b"llvm.compiler.used" => Some(Reserved::Used),
        _ => None,
    }
}

pub fn is_reserved_variable(facts: &Facts<'_>, id: GlobalId) -> bool {
    reserved(facts, id).is_some()
}

pub fn check(facts: &Facts<'_>, id: GlobalId, variable: &Variable, faults: &mut Faults) {
    let global = &facts.module.globals[id];
    faults.add(check_type(facts, global.ty, variable.initializer));
    faults.add(check_common(facts, global, variable));
    if let Some(reserved) = reserved(facts, id) {
        faults.add(check_reserved(facts, reserved, global, variable.initializer));
    }
}

fn check_type(facts: &Facts<'_>, ty: TypeId, initializer: Option<ConstId>) -> Check {
    let of_type = facts.of_type(ty);
    ensure!(
        !of_type.is_scalable,
        GlobalType,
        "a global cannot have the type {}, whose size depends on `vscale`",
        facts.ty(ty)
    );
    ensure!(
        !of_type.is_not_for_globals,
        GlobalType,
        "{} holds a target type that cannot be in a global",
        facts.ty(ty)
    );
    if let Some(found) = initializer.map(|value| facts.ctx.constants.ty(value)) {
        ensure!(
            found == ty,
            GlobalType,
            "the global has type {}, but its initialiser has type {}",
            facts.ty(ty),
            facts.ty(found)
        );
        ensure!(
            !of_type.is_unsized,
            GlobalType,
            "{} has no size, so a global of it cannot be defined",
            facts.ty(ty)
        );
    }
    Ok(())
}

fn check_common(facts: &Facts<'_>, global: &Global, variable: &Variable) -> Check {
    if let (Linkage::Common, Some(value)) = (global.linkage, variable.initializer) {
        ensure!(facts.ctx.constants.is_zero(value), GlobalLinkage, "a `common` variable must start as zero");
        ensure!(!variable.is_constant, GlobalLinkage, "a `common` variable cannot be `constant`");
    }
    Ok(())
}

fn check_reserved(
    facts: &Facts<'_>,
    reserved: Reserved,
    global: &Global,
    initializer: Option<ConstId>,
) -> Check {
    let linkage = global.linkage.keyword();
    ensure!(
        initializer.is_none() || global.linkage == Linkage::Appending,
        GlobalReserved,
        "this list is `{linkage}`, but must be `appending`"
    );
    let Type::Array { element, .. } = facts.types[global.ty] else { return Ok(()) };
    let space = |ty| facts.types.address_space(ty);
    match reserved {
        Reserved::Structors => {
            let code_space = Some(facts.module.data_layout.program_address_space());
            let fields = facts.types.as_struct(element).map_or(&[][..], |structure| &structure.fields);
            let fits = match *fields {
                [TypeId::I32, function, data] => space(function) == code_space && space(data).is_some(),
                _ => false,
            };
            ensure!(
                fits,
                GlobalReserved,
                "the entries have type {}, but must hold an `i32`, a function's address and a pointer",
                facts.ty(element)
            );
            Ok(())
        }
        Reserved::Used => {
            ensure!(
                space(element).is_some(),
                GlobalReserved,
                "the entries have type {}, but must be pointers",
                facts.ty(element)
            );
            initializer.map_or(Ok(()), |list| check_used(facts, list))
        }
    }
}

fn check_used(facts: &Facts<'_>, list: ConstId) -> Check {
    let Constant::Aggregate(entries) = &facts.ctx.constants[list] else {
        fail!(GlobalReserved, "the initialiser must list one or more globals");
    };
    for (index, &entry) in entries.iter().enumerate() {
        let global = stripped_global(facts, entry).map(|id| &facts.module.globals[id]);
        let fits = global
            .is_some_and(|global| !global.name().is_empty() && !matches!(global.kind, GlobalKind::IFunc(_)));
        ensure!(fits, GlobalReserved, "entry {index} must be a variable, function or alias that has a name");
    }
    Ok(())
}
