//! Works out the chip and its settings from the options and the module.

use bcforge_ir::Module;
use bcforge_isa::{Setting, Target};

use super::routine::string_attribute;
use crate::error::{Fault, Result};
use crate::options::Options;
use crate::subtarget::{Os, Subtarget};

/// Features that steer only how llc optimises or prints, so that code which ignores them is right either way.
const TUNING_FEATURES: [&str; 12] = [
    "promote-alloca",
    "load-store-opt",
    "flat-for-global",
    "enable-ds128",
    "si-scheduler",
    "real-true16",
    "fast-fmaf",
    "fmaf",
    "vopd",
    "nsa-encoding",
    "unaligned-scratch-access",
    "max-private-element-size-4",
];

impl Os {
    /// The triple that the output names.
    pub(super) fn triple(self) -> &'static str {
        match self {
            Os::Hsa => "amdgcn-amd-amdhsa",
            Os::Mesa => "amdgcn-mesa-mesa3d",
            Os::Pal => "amdgcn-unknown-amdpal",
            Os::None => "amdgcn-unknown-unknown",
        }
    }
}

fn operating_system(module: &Module, options: &Options) -> Result<Os> {
    let triple =
        options.triple.clone().unwrap_or_else(|| String::from_utf8_lossy(&module.triple).into_owned());
    let parts: Vec<&str> = triple.split('-').collect();
    let known = [("amdhsa", Os::Hsa), ("mesa3d", Os::Mesa), ("amdpal", Os::Pal)];
    match parts[0] {
        _ if triple.is_empty() => Ok(Os::Hsa),
        "amdgcn" => Ok(known.into_iter().find(|row| parts.contains(&row.0)).map_or(Os::None, |row| row.1)),
        _ => Err(Fault::target(format!("the triple {triple:?} is not supported: use {}", Os::Hsa.triple()))),
    }
}

/// The value of a string attribute on each function that has a body.
fn stated<'a>(module: &'a Module, key: &'a str) -> impl Iterator<Item = &'a str> {
    let functions = module.definitions().filter_map(|(id, _)| module.globals[id].as_function());
    functions.filter_map(move |function| string_attribute(&module.ctx, function.attributes, key))
}

pub(super) fn choose(module: &Module, options: &Options) -> Result<Subtarget> {
    let os = operating_system(module, options)?;
    let cpu = options.cpu.as_deref().or_else(|| stated(module, "target-cpu").next());
    // Code for a chip that nobody chose would only fail to load under HSA.
    let cpu = cpu.or((os != Os::Hsa).then_some("generic"));
    let cpu = cpu.ok_or_else(|| Fault::target("no chip is named: choose from gfx600 to gfx1201"))?;
    let mut subtarget =
        Subtarget::new(Target::parse(cpu).map_err(|error| Fault::target(error.to_string()))?, os);
    if os == Os::Hsa && subtarget.processor.is_generic() && code_object_version(module)? < 6 {
        return Err(Fault::target(format!("{} needs code object version 6", subtarget.processor.name)));
    }
    for feature in options.features.split(',').filter(|feature| !feature.is_empty()) {
        if !apply_feature(&mut subtarget, feature) {
            let chip = subtarget.processor.name;
            return Err(Fault::target(format!("the feature {feature:?} is not supported on {chip}")));
        }
    }
    // The target ID belongs to the whole file, so its functions must agree.
    let features = stated(module, "target-features").flat_map(|list| list.split(','));
    for feature in features.filter(|feature| feature.ends_with("xnack") || feature.ends_with("sramecc")) {
        let settings = |subtarget: &Subtarget| [subtarget.xnack, subtarget.sramecc];
        let before = settings(&subtarget);
        apply_feature(&mut subtarget, feature);
        if before.into_iter().zip(settings(&subtarget)).any(|(old, new)| old != new && old != Setting::Any) {
            return Err(Fault::target(format!(
                "a function has the feature {feature:?}, and the target ID the opposite"
            )));
        }
    }
    Ok(subtarget)
}

/// Applies a feature such as `+cumode`, and says whether the chip offers that choice.
pub(super) fn apply_feature(subtarget: &mut Subtarget, feature: &str) -> bool {
    let (is_rdna, has_flat_scratch) = (subtarget.is_rdna(), subtarget.has_flat_scratch());
    let (is_on, name) = (!feature.starts_with('-'), feature.trim_start_matches(['+', '-']));
    let (target, setting) = (&mut subtarget.target, if is_on { Setting::On } else { Setting::Off });
    match name {
        "wavefrontsize32" | "wavefrontsize64" if is_rdna => {
            target.wave64 = is_on == (name == "wavefrontsize64")
        }
        "wavefrontsize32" | "wavefrontsize64" => return is_on == (name == "wavefrontsize64"),
        "cumode" if is_rdna => target.cu_mode = is_on,
        "xnack" if target.xnack != Setting::Unsupported => target.xnack = setting,
        "sramecc" if target.sramecc != Setting::Unsupported => target.sramecc = setting,
        "xnack" | "sramecc" | "tgsplit" => return !is_on,
        "unaligned-access-mode" => subtarget.unaligned_access = is_on,
        "enable-flat-scratch" => return has_flat_scratch || !is_on,
        _ => return TUNING_FEATURES.contains(&name),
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
