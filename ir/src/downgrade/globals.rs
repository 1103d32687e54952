//! What globals and the module as a whole carry: conventions, module flags and the summary.

use super::{Target, each_global};
use crate::error::Result;
use crate::model::summary::DefinitionKind;
use crate::upgrade::edit_flags;
use crate::version::since;
use crate::{GlobalKind, Linkage, Module, Summary, TypeId};

const SANITIZER_OPTIONS: u8 = 15;
const COPIES_OF_ALIASES: u8 = 16;
const CODE_MODELS: u8 = 18;

const LEAST_PIC_LEVEL: u8 = 16;
const HSA_CODE_OBJECT_FLAG: u8 = 19;

const TAIL_CALLS_IN_SUMMARIES: u8 = 18;
const MEMORY_PROFILES_IN_SUMMARIES: u8 = 21;
/// The flags of a summary that LLVM 14 knows.
const OLD_SUMMARY_FLAGS: u64 = 0x7F;
const LATER_SUMMARY_FLAGS: u8 = 17;

/// How the linker merges a module flag.
const ERROR: u64 = 1;
const MAX: u64 = 7;
const MIN: u64 = 8;

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    each_global(module, |module, id| {
        let global = &mut module.globals[id];
        match &mut global.kind {
            GlobalKind::Function(function) => target.needs(
                function.convention.since(),
                format_args!("the calling convention {}", function.convention),
            ),
            GlobalKind::Variable(variable) => {
                if variable.sanitizer != 0
                    && target.drops(SANITIZER_OPTIONS, "the sanitizer options of a variable")
                {
                    variable.sanitizer = 0;
                }
                variable
                    .code_model
                    .map_or(Ok(()), |_| target.needs(CODE_MODELS, "the code model of a variable"))
            }
            _ if global.linkage == Linkage::AvailableExternally => {
                target.needs(COPIES_OF_ALIASES, "an `available_externally` alias")
            }
            _ => Ok(()),
        }
    })?;
    module_flags(module, target);
    module.summary.iter_mut().for_each(|summary| trim_summary(summary, target));
    Ok(())
}

/// A linker refuses two flags of one name that merge differently, so each gets the way that it had then.
fn module_flags(module: &mut Module, target: &Target) {
    edit_flags(module, |ctx, key, [behaviour, name, _]| match (key, ctx.md_u64(*behaviour)) {
        (b"PIC Level", Some(MIN)) if !target.has(LEAST_PIC_LEVEL) => {
            *behaviour = ctx.int(TypeId::I32, MAX).into()
        }
        (_, Some(MIN)) if !target.has(since::MIN_MODULE_FLAGS) => {
            *behaviour = ctx.int(TypeId::I32, ERROR).into()
        }
        (b"amdhsa_code_object_version", _) if !target.has(HSA_CODE_OBJECT_FLAG) => {
            *name = ctx.md_string(b"amdgpu_code_object_version")
        }
        _ => {}
    });
}

fn trim_summary(summary: &mut Summary, target: &mut Target) {
    if summary.flags & !OLD_SUMMARY_FLAGS != 0
        && target.drops(LATER_SUMMARY_FLAGS, "the newer flags of a summary")
    {
        summary.flags &= OLD_SUMMARY_FLAGS;
    }
    for definition in summary.values.values_mut().flat_map(|value| &mut value.definitions) {
        let DefinitionKind::Function(facts) = &mut definition.kind else { continue };
        for edge in &mut facts.calls {
            edge.is_tail =
                edge.is_tail && !target.drops(TAIL_CALLS_IN_SUMMARIES, "the tail calls in a summary");
        }
        let has_profile = !facts.call_sites.is_empty() || !facts.allocations.is_empty();
        if has_profile && target.drops(MEMORY_PROFILES_IN_SUMMARIES, "the memory profile in a summary") {
            (facts.call_sites, facts.allocations) = Default::default();
        }
    }
}
