//! Reads and writes the LLVM bitstream container format.
