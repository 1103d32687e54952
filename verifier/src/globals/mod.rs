//! What every kind of global must observe: linkage, visibility, comdats and attachments.

mod aliases;
mod functions;
mod variables;

use bcforge_ir::{
    Attachment, DllStorage, Global, GlobalId, GlobalKind, Linkage, Md, MdKind, Type, Visibility,
};

use crate::attachments::ranges;
use crate::facts::Facts;
use crate::problem::{Check, Faults};
use crate::{Place, constants, debug_info};
pub use variables::is_reserved_variable;

pub fn check(facts: &Facts<'_>, faults: &mut Faults) {
    for id in facts.module.globals.ids() {
        let global = &facts.module.globals[id];
        faults.place = Place::global(id);
        faults.add(check_linkage(facts, id, global));
        faults.add(check_visibility(facts, id, global));
        faults.add(check_comdat(facts, id, global));
        for operand in global.operands() {
            faults.add(constants::check_use(facts, operand));
        }
        for &attachment in &global.attachments {
            faults.add_at(faults.place.with_node(attachment.node), check_attachment(facts, id, attachment));
        }
        match &global.kind {
            GlobalKind::Variable(variable) => variables::check(facts, id, variable, faults),
            GlobalKind::Function(function) => functions::check(facts, id, function, faults),
            _ => {}
        }
    }
    aliases::check(facts, faults);
    functions::check_deoptimize_conventions(facts, faults);
    check_comdat_names(facts, faults);
    debug_info::check_global_attachments(facts, faults);
}

fn check_linkage(facts: &Facts<'_>, id: GlobalId, global: &Global) -> Check {
    use Linkage::*;
    let (linkage, keyword) = (global.linkage, global.linkage.keyword());
    let may_be_declared = matches!(linkage, External | ExternWeak);
    ensure!(
        may_be_declared || !facts.module.is_declaration(id),
        GlobalLinkage,
        "a declaration is `{keyword}`, but must be `external` or `extern_weak`"
    );
    let (fits, kind) = match global.kind {
        GlobalKind::Variable(_) => (
            linkage != Appending || matches!(facts.types[global.ty], Type::Array { .. }),
            "a variable that is no array",
        ),
        GlobalKind::Alias(_) => (!matches!(linkage, Appending | Common | ExternWeak), "an alias"),
        GlobalKind::IFunc(_) => {
            (!matches!(linkage, Appending | Common | ExternWeak | AvailableExternally), "an ifunc")
        }
        _ => (!matches!(linkage, Appending | Common), "a function"),
    };
    ensure!(fits, GlobalLinkage, "{kind} cannot be `{keyword}`");
    Ok(())
}

fn check_visibility(facts: &Facts<'_>, id: GlobalId, global: &Global) -> Check {
    let visibility = global.visibility.keyword();
    match global.dll_storage {
        DllStorage::Export => {
            ensure!(
                global.visibility != Visibility::Hidden,
                GlobalVisibility,
                "a `dllexport` global cannot be `hidden`"
            );
        }
        DllStorage::Import => {
            ensure!(
                global.visibility == Visibility::Default,
                GlobalVisibility,
                "a `dllimport` global cannot be `{visibility}`"
            );
            ensure!(!global.dso_local, GlobalVisibility, "a `dllimport` global cannot be `dso_local`");
            ensure!(
                facts.is_declaration_for_linker(id),
                GlobalVisibility,
                "a `dllimport` global must be a declaration or `available_externally`"
            );
        }
        DllStorage::Default => {}
    }
    let linkage = global.linkage.keyword();
    ensure!(
        global.dso_local || !global.implies_dso_local(),
        GlobalVisibility,
        "a global that is `{linkage}` and `{visibility}` must be `dso_local`"
    );
    Ok(())
}

fn check_comdat(facts: &Facts<'_>, id: GlobalId, global: &Global) -> Check {
    if global.comdat.is_some() {
        ensure!(
            !facts.is_declaration_for_linker(id),
            GlobalComdat,
            "a global that is defined elsewhere cannot be in a comdat"
        );
        ensure!(global.linkage != Linkage::Common, GlobalComdat, "a `common` global cannot be in a comdat");
    }
    Ok(())
}

/// On COFF a comdat is keyed by a symbol, which a private global does not have.
fn check_comdat_names(facts: &Facts<'_>, faults: &mut Faults) {
    if !is_coff(&facts.module.triple) {
        return;
    }
    let globals = &facts.module.globals;
    for id in facts.module.comdats.values().filter_map(|comdat| globals.named(comdat.name)) {
        faults.add_at(Place::global(id), check_comdat_key(&globals[id]));
    }
}

fn check_comdat_key(key: &Global) -> Check {
    ensure!(
        key.linkage != Linkage::Private,
        GlobalComdat,
        "on COFF, a global that names a comdat cannot be `private`"
    );
    Ok(())
}

fn is_coff(triple: &[u8]) -> bool {
    let triple = String::from_utf8_lossy(triple);
    let mut parts = triple.splitn(4, '-').skip(2);
    let (system, environment) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    match ["xcoff", "coff", "elf", "goff", "macho", "wasm"]
        .into_iter()
        .find(|format| environment.ends_with(format))
    {
        Some(format) => format == "coff",
        None => ["windows", "win32", "uefi"].iter().any(|name| system.starts_with(name)),
    }
}

fn check_attachment(facts: &Facts<'_>, id: GlobalId, attachment: Attachment) -> Check {
    let operands = facts.ctx.metadata.node(attachment.node).refs;
    let global = &facts.module.globals[id];
    match attachment.kind {
        MdKind::ASSOCIATED => check_reference(facts, id, "associated", operands),
        MdKind::IMPLICIT_REF => {
            ensure!(
                !facts.module.is_declaration(id),
                GlobalMetadata,
                "`!implicit.ref` cannot be on a declaration"
            );
            check_reference(facts, id, "implicit.ref", operands)
        }
        MdKind::ABSOLUTE_SYMBOL => {
            let bits = facts.module.data_layout.pointer_bits(global.address_space(facts.ctx));
            ranges::check(facts, attachment.kind, attachment.node.into(), Some(bits))
        }
        MdKind::DBG | MdKind::PROF if matches!(global.kind, GlobalKind::IFunc(_)) => {
            fail!(GlobalMetadata, "an ifunc cannot have {}", facts.kind_name(attachment.kind))
        }
        _ => Ok(()),
    }
}

/// An attachment that ties one global to another.
fn check_reference(facts: &Facts<'_>, id: GlobalId, name: &str, operands: &[Md]) -> Check {
    let is_pointer = |&constant: &_| facts.types.address_space(facts.ctx.constants.ty(constant)).is_some();
    let Some(pointer) =
        operands.first().and_then(|md| md.as_const()).filter(is_pointer).filter(|_| operands.len() == 1)
    else {
        fail!(GlobalMetadata, "`!{name}` must hold one pointer constant");
    };
    ensure!(
        aliases::resolve(facts, pointer) != Some(id),
        GlobalMetadata,
        "`!{name}` names the global that it is on"
    );
    Ok(())
}
