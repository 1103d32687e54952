//! Runs the middle end for the chosen target.

use bcforge_ir::Module;
use bcforge_passes::amdgpu::{Device, define_library_controls, repair};
use bcforge_passes::{Pipeline, optimize};

use super::{DATA_LAYOUT, target};
use crate::error::Result;
use crate::options::Options;
use crate::subtarget::Os;

/// Repairs and optimises a module. Gives the options for compiling it, which no longer depend on functions
/// that may have gone.
pub(crate) fn prepare(module: &mut Module, options: &Options) -> Result<Options> {
    let mut options = options.clone();
    if let Some(triple) = options.triple.take() {
        module.triple = triple.into_bytes();
    }
    if module.triple.is_empty() {
        module.triple = Os::Hsa.triple().into();
    }
    repair(module);
    let target = target::choose(module, &options)?.target;
    options.cpu.get_or_insert_with(|| target.processor.name.to_owned());
    module.data_layout = DATA_LAYOUT.parse().expect("the target's data layout is well formed");
    let (chip, code_object_version) = (target.processor.name, target::code_object_version(module)?);
    define_library_controls(module, Device { chip, is_wave64: target.wave64, code_object_version });
    optimize(module, &Pipeline::new(options.level));
    Ok(options)
}
