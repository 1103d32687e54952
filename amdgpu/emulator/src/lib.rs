//! Runs AMDGPU code objects on the CPU, more strictly than hardware.
//!
//! [`CodeObject::run`] launches a kernel from its descriptor and metadata. [`Shader`] runs one wave of
//! bare code from given registers. Either stops with a [`Fault`] at the first thing that would be
//! wrong or unpredictable on a GPU.
//!
//! ```
//! use bcforge_emulator::{Options, Shader};
//! use bcforge_isa::{Target, assemble};
//!
//! let target = Target::parse("gfx1100")?;
//! let code = assemble("v_mul_lo_u32 v1, v0, s0\n s_endpgm", &target)?.bytes;
//! let mut shader = Shader::new(target, &code);
//! shader.sgprs = vec![3];
//! shader.vgprs = vec![std::array::from_fn(|lane| lane as u32)];
//! assert_eq!(shader.run(&Options::default())?.vgpr(1)[..4], [0, 3, 6, 9]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod alu;
mod checks;
mod error;
mod evergreen;
mod exec;
mod group;
mod launch;
mod memory;
mod options;
mod program;
mod shader;
mod wave;

pub use alu::{BFLOAT, HALF, Minifloat};
pub use error::{Error, Fault, FaultKind};
pub use evergreen::EvergreenObject;
pub use launch::{Arg, CodeObject, Grid};
pub use options::{Checks, Counts, Options};
pub use shader::{Export, Finished, Shader};
