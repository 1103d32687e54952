//! What the passes know of AMD GPUs, and the repair of IR that was written for them loosely.

mod controls;
mod repair;

use bcforge_ir::Module;

pub use self::controls::{Device, define_library_controls};
pub use self::repair::repair;

/// The numbers of the address spaces.
pub(crate) mod space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
}

pub(crate) fn is_amdgpu(module: &Module) -> bool {
    has_flat_addresses(module) || module.triple.starts_with(b"r600")
}

/// Whether the triple is `amdgcn`, or its later spelling `amdgpu`.
pub(crate) fn has_flat_addresses(module: &Module) -> bool {
    module.triple.starts_with(b"amdgcn") || module.triple.starts_with(b"amdgpu")
}
