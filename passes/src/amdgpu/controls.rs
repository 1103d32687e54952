//! The constants by which ROCm's device libraries are configured.

use bcforge_ir::{Linkage, Module};

/// What the device libraries need to know of the target.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    /// The major version, minor version and stepping: 9, 0 and 10 for gfx90a.
    pub version: [u32; 3],
    /// Whether a wave has 64 lanes.
    pub is_wave64: bool,
    /// The version of the code object, such as 5.
    pub code_object_version: u32,
}

/// Defines the `__oclc_` constants that a module only declares, for exact arithmetic on this device.
/// To choose otherwise, link one of ROCm's `oclc_*.bc` files first.
pub fn define_library_controls(module: &mut Module, device: Device) {
    let [major, minor, stepping] = device.version;
    let controls = [
        ("__oclc_finite_only_opt", 0),
        ("__oclc_unsafe_math_opt", 0),
        ("__oclc_daz_opt", 0),
        ("__oclc_correctly_rounded_sqrt32", 1),
        ("__oclc_wavefrontsize64", device.is_wave64.into()),
        ("__oclc_wavefrontsize_log2", 5 + u32::from(device.is_wave64)),
        ("__oclc_ISA_version", major * 1000 + minor * 100 + stepping),
        ("__oclc_ABI_version", device.code_object_version * 100),
    ];
    for (name, value) in controls {
        let Some(id) = module.global_named(name.as_bytes()).filter(|&id| module.is_declaration(id)) else {
            continue;
        };
        let global = &mut module.globals[id];
        let ty = global.ty;
        let Some(variable) = global.as_variable_mut().filter(|_| module.ctx.types.int_bits(ty).is_some())
        else {
            continue;
        };
        (variable.initializer, variable.is_constant) = (Some(module.ctx.int(ty, value.into())), true);
        global.linkage = Linkage::Internal;
        global.normalise_linkage();
    }
}
