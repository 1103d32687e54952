//! The constants by which ROCm's device libraries are configured.

use bcforge_ir::{Linkage, Module};

/// What the device libraries need to know of the target.
#[derive(Clone, Copy, Debug)]
pub struct Device<'a> {
    /// Such as `gfx90a` or `gfx10-3-generic`.
    pub chip: &'a str,
    /// Whether a wave has 64 lanes.
    pub is_wave64: bool,
    /// The version of the code object, such as 5.
    pub code_object_version: u32,
}

/// Defines the `__oclc_` constants that a module only declares, for exact arithmetic on this device.
/// To choose otherwise, link one of ROCm's `oclc_*.bc` files first.
pub fn define_library_controls(module: &mut Module, device: Device<'_>) {
    let controls = [
        ("__oclc_finite_only_opt", 0),
        ("__oclc_unsafe_math_opt", 0),
        ("__oclc_daz_opt", 0),
        ("__oclc_correctly_rounded_sqrt32", 1),
        ("__oclc_wavefrontsize64", device.is_wave64.into()),
        ("__oclc_wavefrontsize_log2", 5 + u32::from(device.is_wave64)),
        ("__oclc_ISA_version", isa_version(device.chip).unwrap_or(0)),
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

/// The major version in thousands, the minor in hundreds, and the stepping: 9010 for gfx90a.
fn isa_version(chip: &str) -> Option<u32> {
    let digits = chip.strip_prefix("gfx")?;
    let (major, minor, stepping) = match digits.strip_suffix("-generic") {
        Some(family) => {
            family.split_once('-').map_or((family, "0", "0"), |(major, minor)| (major, minor, "0"))
        }
        None => {
            let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
            (major, rest.get(..1)?, rest.get(1..)?)
        }
    };
    Some(
        major.parse::<u32>().ok()? * 1000
            + minor.parse::<u32>().ok()? * 100
            + u32::from_str_radix(stepping, 16).ok()?,
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_those_of_rocm() {
        let versions =
            ["gfx600", "gfx90a", "gfx1103", "gfx10-3-generic", "gfx11-generic"].map(super::isa_version);
        assert_eq!(versions, [6000, 9010, 11003, 10300, 11000].map(Some));
    }
}
