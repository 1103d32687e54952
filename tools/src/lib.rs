//! LLVM bitcode tools and an AMDGPU compiler, without libLLVM.

#[doc(hidden)]
pub mod cli;
pub mod container;
pub mod dump;

pub use bcforge_bitstream as bitstream;
#[cfg(feature = "compiler")]
pub use bcforge_codegen as codegen;
pub use bcforge_ir as ir;
pub use bcforge_passes as passes;
pub use bcforge_verifier as verifier;
