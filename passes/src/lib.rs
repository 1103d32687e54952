//! Transformations of LLVM IR, and a reference interpreter.

pub mod interpret;
