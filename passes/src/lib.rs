//! Transformations of LLVM IR, and a reference interpreter.
