//! Compiles kernels, runs them on the emulator, and compares with values computed here.

mod calls;
mod control;
mod economy;
mod evergreen;
mod floats;
mod harness;
mod integers;
mod launches;
mod llvm;
mod matrices;
mod memory;
mod records;
mod refusals;
mod shaders;
mod shapes;
mod targets;
