//! Works out the chip and its settings from the options and the module.

use bcforge_ir::Module;
use bcforge_isa::{Setting, Target};

use super::routine::string_attribute;
use crate::error::{Fault, Result};
use crate::options::Options;
use crate::subtarget::Subtarget;

pub(super) const TRIPLE: &str = "amdgcn-amd-amdhsa";
const SUPPORTED: &str = "gfx900 to gfx906, gfx909, gfx90c, and gfx1030 to gfx1153";

pub(super) fn choose(module: &Module, options: &Options) -> Result<Subtarget> {
    let triple =
        options.triple.clone().unwrap_or_else(|| String::from_utf8_lossy(&module.triple).into_owned());
    let parts: Vec<&str> = triple.split('-').collect();
    if !triple.is_empty() && (parts[0] != "amdgcn" || !parts.contains(&"amdhsa")) {
        return Err(Fault::target(format!("the triple {triple:?} is not supported: use {TRIPLE}")));
    }
    let attributes = module.definitions().filter_map(|(id, _)| module.globals[id].as_function());
    let mut stated =
        attributes.filter_map(|function| string_attribute(&module.ctx, function.attributes, "target-cpu"));
    let cpu = options.cpu.as_deref().or_else(|| stated.next());
    let cpu = cpu.ok_or_else(|| Fault::target(format!("no chip is named: choose from {SUPPORTED}")))?;
    let mut subtarget =
        Subtarget { target: Target::parse(cpu).map_err(|error| Fault::target(error.to_string()))? };
    if !subtarget.is_supported() {
        return Err(Fault::target(format!(
            "{} is not supported: choose from {SUPPORTED}",
            subtarget.processor.name
        )));
    }
    for feature in options.features.split(',').filter(|feature| !feature.is_empty()) {
        if !apply_feature(&mut subtarget, feature) {
            return Err(Fault::target(format!(
                "the feature {feature:?} is not supported on {}",
                subtarget.processor.name
            )));
        }
    }
    Ok(subtarget)
}

/// Applies a feature such as `+cumode`, and says whether the chip offers that choice.
pub(super) fn apply_feature(subtarget: &mut Subtarget, feature: &str) -> bool {
    let (is_rdna, target) = (subtarget.is_rdna(), &mut subtarget.target);
    let (is_on, name) = (!feature.starts_with('-'), feature.trim_start_matches(['+', '-']));
    let setting = if is_on { Setting::On } else { Setting::Off };
    match name {
        "wavefrontsize32" | "wavefrontsize64" if is_rdna => {
            target.wave64 = is_on == (name == "wavefrontsize64")
        }
        "wavefrontsize32" | "wavefrontsize64" => return is_on == (name == "wavefrontsize64"),
        "cumode" if is_rdna => target.cu_mode = is_on,
        "xnack" if target.xnack != Setting::Unsupported => target.xnack = setting,
        "sramecc" if target.sramecc != Setting::Unsupported => target.sramecc = setting,
        _ => return false,
    }
    true
}

pub(super) fn code_object_version(module: &Module) -> Result<u32> {
    match module.flag("amdhsa_code_object_version").and_then(|flag| module.ctx.md_u64(flag)) {
        None => Ok(6),
        Some(flag @ (400 | 500 | 600)) => Ok(flag as u32 / 100),
        Some(flag) => Err(Fault::unsupported(format!("code object version {}", flag / 100))),
    }
}
