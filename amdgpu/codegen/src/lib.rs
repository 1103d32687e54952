//! Compiles LLVM IR for AMD GPUs.
//!
//! ```
//! use bcforge_codegen::{FileType, Options, compile};
//!
//! let text = b"define amdgpu_kernel void @one(ptr addrspace(1) %out) {
//!     store i32 1, ptr addrspace(1) %out
//!     ret void
//! }";
//! let module = bcforge_ir::read(text, &bcforge_ir::ReadOptions::new("one.ll"))?;
//! let mut options = Options::for_cpu("gfx1100");
//! options.file_type = FileType::Loadable;
//! assert!(compile(&module, &options)?.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `pipeline.rs` lists the passes that a function goes through.

#![deny(missing_docs)]

mod abi;
mod dominators;
mod error;
mod finish;
mod limits;
mod lir;
mod lower;
mod mir;
mod module;
mod options;
mod pipeline;
mod r600;
mod regalloc;
mod select;
mod subtarget;

use bcforge_ir::Module;
pub use bcforge_passes::Level;
use rayon::prelude::*;

pub use self::error::{Error, ErrorKind};
pub use self::options::{FileType, Options};

/// Below this many instructions, starting threads costs more than they save.
const LEAST_FOR_THREADS: usize = 2000;

/// Optimises and compiles a module, which must pass the verifier, to the bytes of a file.
pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
    compile_in_place(&mut module.clone(), options)
}

/// As [`compile`], without making a copy. The module is left as it was compiled, with any repairs listed in
/// [`Module::notes`].
pub fn compile_in_place(module: &mut Module, options: &Options) -> Result<Vec<u8>, Error> {
    if let Some(chip) = r600::chosen_chip(module, options)? {
        return r600::compile(module, options, chip);
    }
    let options = &module::prepare(module, options)?;
    let module = &*module;
    let program = module::Program::new(module, options)?;
    let size: usize = module.definitions().map(|(_, body)| body.inst_count()).sum();
    let compile = |routine: &module::Routine| {
        pipeline::run(&program, routine).map_err(|fault| fault.in_global(module, routine.id))
    };
    // Every function is compiled, so that the error reported does not depend on the threads.
    let functions: Vec<_> = match program.routines.len() > 1 && size >= LEAST_FOR_THREADS {
        true => program.routines.par_iter().map(compile).collect(),
        false => program.routines.iter().map(compile).collect(),
    };
    module::write(&program, functions.into_iter().collect::<Result<_, _>>()?)
}

/// Finds each instruction that asks for something that the chip lacks, such as an intrinsic of another
/// generation, or one that has another shape there. The module must pass the verifier.
pub fn check_chip(module: &Module, options: &Options) -> Result<Vec<Error>, Error> {
    let program = module::Program::new(module, options)?;
    let faults = |routine: &module::Routine| {
        let id = routine.id;
        lower::chip_faults(&program, routine).into_iter().map(move |fault| fault.in_global(module, id))
    };
    Ok(program.routines.iter().flat_map(faults).collect())
}
