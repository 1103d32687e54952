//! LLVM bitcode tools and an AMDGPU compiler, without libLLVM.
//!
//! | To | Use |
//! |---|---|
//! | Open text, bitcode, an rlib, an object or an offload bundle | [`Module::open`], or [`File`] and its [`Member`]s |
//! | Walk functions, instructions, attributes and debug locations | [`Module::functions`], and the views in [`ir`] |
//! | Edit a module, or build one from nothing | [`Module::add_attribute`], [`Module::add_function`], [`Module::build`] |
//! | Verify | [`Module::verify`] |
//! | Write text, or bitcode for LLVM 14 to 22 | [`Module::print`], [`Module::to_bitcode`], [`Module::into_bitcode_for`] |
//! | Put modules back into their container | [`File::rewrite`], [`File::save`] |
#![cfg_attr(
    feature = "passes",
    doc = "| Optimise and link | [`Module::optimize`], [`Module::run_passes`], [`Linker`] |"
)]
#![cfg_attr(feature = "compiler", doc = "| Compile for an AMD GPU | [`Module::compile`] |")]
#![cfg_attr(feature = "emulator", doc = "| Run a kernel on the CPU | [`emulator`] |")]
//!
//! Everything that can fail gives the one [`Error`], which has a place and a cause.
//!
//! ```
//! use bcforge::{LlvmVersion, Module};
//!
//! let module = Module::parse("one.ll", "define i32 @one() { ret i32 1 }")?;
//! assert_eq!(module.function("one").unwrap().instructions().next().unwrap().opcode(), "ret");
//! let for_llvm_15 = module.into_bitcode_for(LlvmVersion::new(15)?)?;
//! assert!(for_llvm_15.bytes.starts_with(b"BC"));
//! # Ok::<(), bcforge::Error>(())
//! ```
//!
//! # Features
//!
//! With no features, the crate reads, walks, edits, builds, verifies and writes. All are on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `passes` | Optimising and linking |
//! | `compiler` | Compiling for AMD GPUs, and `passes` |
//! | `emulator` | Running kernels |
//! | `dump` | Showing the blocks and records of a bitstream |
//! | `cli` | The commands, and what only they depend on |
//!
//! # Threads
//!
//! Large modules are worked on in parallel, in the caller's `rayon` pool. No result depends on the number of threads.

#![deny(missing_docs, missing_debug_implementations)]

// Public only so that the commands, which are crates of their own, can share it.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod container;
mod diagnostic;
#[cfg(feature = "dump")]
pub mod dump;
#[cfg(feature = "emulator")]
pub mod emulator;
mod escape;
mod file;
pub mod ir;
mod module;
mod version;

pub use self::diagnostic::{Diagnostic, Error, ErrorKind, Place, Result, Severity};
pub use self::file::{File, Member};
pub use self::module::{Artifact, Module};
#[cfg(feature = "compiler")]
pub use self::module::{CompileOptions, FileType};
#[cfg(feature = "passes")]
pub use self::module::{Level, Linker, Pass, PassReport};
pub use self::version::{LlvmVersion, Obstacle};

#[cfg(all(doctest, feature = "compiler", feature = "emulator"))]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
