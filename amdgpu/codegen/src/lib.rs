//! Compiles LLVM IR for AMD GPUs.
