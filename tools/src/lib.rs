//! LLVM bitcode tools and an AMDGPU compiler, without libLLVM.

#[doc(hidden)]
pub mod cli;
pub mod container;
pub mod dump;

pub use bcforge_bitstream as bitstream;
pub use bcforge_ir as ir;
pub use bcforge_verifier as verifier;
