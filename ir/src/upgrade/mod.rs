//! Bringing old IR to the form of LLVM 22. Text and bitcode share this stage.
//!
//! Forms that only old bitcode records can have are dealt with by the bitcode reader instead.

mod attributes;
mod calls;
mod debug_info;
mod inline_asm;
mod intrinsics;
mod metadata;
mod module_flags;
mod retired;
mod targets;

pub(crate) use self::attributes::string_attributes;
pub use self::debug_info::strip_debug_info;
pub(crate) use self::debug_info::{debug_attachments, drop_outdated_debug_info};
pub(crate) use self::inline_asm::{indirect_operands, inline_asm_text, label_constraints};
pub(crate) use self::module_flags::edit_flags;
pub(crate) use self::retired::{element_typed_operand, is_carried_intrinsic, is_retired_intrinsic};
pub(crate) use self::targets::{data_layout, has_comdats};
use crate::error::Result;
use crate::{Attribute, Constant, GlobalId, GlobalKind, Module, Type, TypeId};

/// Where a module came from. LLVM repairs some things in bitcode that it refuses in text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Text,
    Bitcode,
}

/// A step that changes the bodies of bitcode must also be done by [`LateBodies`], or else make those impossible.
pub(crate) fn upgrade(module: &mut Module, source: Source) -> Result<()> {
    let functions = Vec::from_iter(module.globals.functions());
    metadata::upgrade_operands_and_attachments(module, &functions, source, &mut metadata::Loops::new());
    intrinsics::upgrade(module, source)?;
    if source == Source::Bitcode {
        attributes::upgrade_functions(module);
        add_structor_data(module);
        targets::upgrade_objc_runtime_calls(module)?;
        module_flags::move_linker_options(module);
    } else {
        targets::tidy_objc_sections(module);
    }
    module_flags::upgrade(module);
    targets::apply_nvvm_annotations(module);
    targets::move_branch_protection(module);
    warn_of_unknown_attributes(module);
    module.ctx.metadata.shrink_to_fit();
    Ok(())
}

/// Upgrades the bodies that are read from bitcode after [`upgrade`] has seen the rest of their module.
pub(crate) struct LateBodies {
    calls: attributes::Calls,
    loops: metadata::Loops,
}

impl LateBodies {
    /// Whether that is possible: no step of [`upgrade`] would change a declaration and bodies together.
    pub(crate) fn are_possible(module: &Module) -> bool {
        module.globals.functions().all(|id| intrinsics::is_current(module, id))
            && !targets::has_objc_runtime(module)
            && module.ctx.names.find(attributes::UNSAFE_ATOMICS.as_bytes()).is_none()
    }

    pub(crate) fn new(module: &Module) -> LateBodies {
        LateBodies { calls: attributes::Calls::new(&module.ctx), loops: metadata::Loops::new() }
    }

    pub(crate) fn upgrade(&mut self, module: &mut Module, functions: &[GlobalId]) {
        metadata::upgrade_operands_and_attachments(module, functions, Source::Bitcode, &mut self.loops);
        functions.iter().for_each(|&id| self.calls.upgrade(module, id));
    }
}

fn warn_of_unknown_attributes(module: &mut Module) {
    let attributes = &module.ctx.attributes;
    let codes =
        attributes.sets().flat_map(|set| attributes[set].items()).filter_map(|attribute| match attribute {
            Attribute::Unknown(code, _) => Some(*code),
            _ => None,
        });
    for code in codes.collect::<std::collections::BTreeSet<u64>>() {
        module
            .warnings
            .push(format!("attribute kind {code} is from a later LLVM; it is kept as `attribute({code})`"));
    }
}

/// The entries of the lists of constructors and destructors once had two fields, and now have three.
fn add_structor_data(module: &mut Module) {
    for name in ["llvm.global_ctors", "llvm.global_dtors"] {
        let Some(id) = module.global_named(name.as_bytes()) else { continue };
        let ctx = &mut module.ctx;
        let global = &mut module.globals[id];
        let (GlobalKind::Variable(variable), &Type::Array { element, .. }) =
            (&mut global.kind, &ctx.types[global.ty])
        else {
            continue;
        };
        let (Some(list), Some(&[priority, function])) =
            (variable.initializer, ctx.types.as_struct(element).map(|it| &*it.fields))
        else {
            continue;
        };
        let (entry_type, null) =
            (ctx.types.structure(&[priority, function, TypeId::PTR], false), ctx.zero(TypeId::PTR));
        let old = if let Constant::Aggregate(entries) = &ctx.constants[list] {
            entries.to_vec()
        } else {
            Vec::new()
        };
        let widen = |entry| {
            let fields = [ctx.element(entry, 0)?, ctx.element(entry, 1)?, null];
            Some(ctx.aggregate(entry_type, &fields))
        };
        let entries: Vec<_> = old.into_iter().filter_map(widen).collect();
        global.ty = ctx.types.array(entry_type, entries.len() as u64);
        variable.initializer = Some(ctx.aggregate(global.ty, &entries));
        module.globals.order.retain(|&other| other != id);
        module.globals.order.push(id);
    }
}
