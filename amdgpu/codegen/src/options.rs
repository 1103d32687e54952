//! What to compile for, and what to produce.

use bcforge_passes::Level;

/// The form of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Text that `llvm-mc` assembles.
    #[default]
    Assembly,
    /// An ELF file for a linker.
    Object,
    /// A code object that a runtime loads. It may have no undefined symbols.
    Loadable,
}

/// The options of [`compile`](crate::compile).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Replaces the module's triple. If neither has one, it is `amdgcn-amd-amdhsa`.
    pub triple: Option<String>,
    /// A chip or target ID. Without one, the `target-cpu` of the module's functions is taken.
    pub cpu: Option<String>,
    /// Such as `+wavefrontsize64,-xnack`. A function's `target-features` come on top.
    pub features: String,
    /// The default is assembly.
    pub file_type: FileType,
    /// Which passes run on the IR first. The default is `O2`.
    pub level: Level,
    /// Checks the compiler's invariants between passes, and proves each register allocation.
    pub validate: bool,
    /// Gives the allocator at most this many SGPRs, which forces spills. Registers that the calling
    /// convention or inline assembly names come on top.
    pub max_sgprs: Option<u32>,
    /// The same for VGPRs.
    pub max_vgprs: Option<u32>,
}

impl Options {
    /// The default options for a chip or target ID.
    pub fn for_cpu(cpu: &str) -> Options {
        Options { cpu: Some(cpu.to_owned()), ..Options::default() }
    }
}
