//! What the passes know of AMD GPUs, and the repair of IR that was written for them loosely.

mod controls;
mod repair;

use bcforge_ir::Module;

pub use self::controls::{Device, define_library_controls};
pub use self::repair::repair;

/// The numbers of the address spaces.
pub mod space {
    /// Global, local or private memory, as the address says.
    pub const FLAT: u32 = 0;
    /// Memory that all work-items share.
    pub const GLOBAL: u32 = 1;
    /// The global data share.
    pub const REGION: u32 = 2;
    /// LDS, which a work-group shares.
    pub const LOCAL: u32 = 3;
    /// Global memory that does not change while a kernel runs.
    pub const CONSTANT: u32 = 4;
    /// Each work-item's own memory.
    pub const PRIVATE: u32 = 5;
    /// Constant memory, reached by the low half of its address.
    pub const CONSTANT_32BIT: u32 = 6;
    /// A buffer resource with an offset.
    pub const BUFFER_FAT_POINTER: u32 = 7;
    /// A buffer resource alone.
    pub const BUFFER_RESOURCE: u32 = 8;
    /// A buffer resource with an index and an offset.
    pub const BUFFER_STRIDED_POINTER: u32 = 9;

    /// Where address zero is valid, the null pointer that casts preserve is all ones.
    pub fn null(space: u32) -> u32 {
        if matches!(space, REGION | LOCAL | PRIVATE) { u32::MAX } else { 0 }
    }
}

pub(crate) fn is_amdgpu(module: &Module) -> bool {
    has_flat_addresses(module) || module.triple.starts_with(b"r600")
}

/// Whether the triple is `amdgcn`, or its later spelling `amdgpu`.
pub(crate) fn has_flat_addresses(module: &Module) -> bool {
    module.triple.starts_with(b"amdgcn") || module.triple.starts_with(b"amdgpu")
}
