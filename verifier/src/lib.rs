//! Checks that LLVM IR is well formed.
