//! LLVM IR: the model, its text form and its bitcode.
