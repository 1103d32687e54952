//! LLVM bitcode tools and an AMDGPU compiler, without libLLVM.
