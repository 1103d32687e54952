//! Transformations of LLVM IR, a linker, and a reference interpreter.
//!
//! ```
//! use bcforge_passes::{Level, Pass, Pipeline, optimize, run};
//!
//! let text = b"define i32 @f(i32 %x) {
//!     %a = shl i32 %x, 2
//!     %b = shl i32 %a, 3
//!     ret i32 %b
//! }";
//! let mut module = bcforge_ir::read(text, &bcforge_ir::ReadOptions::new("f.ll"))?;
//! let report = run(&mut module, &Pass::parse_list("instcombine,globaldce")?);
//! assert_eq!(report.folds["shift_of_shift"], 1);
//! optimize(&mut module, &Pipeline::new(Level::O2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every pass takes a module that the verifier accepts, and leaves one. `pipeline.rs` has their order.

#![deny(missing_docs)]

mod address_spaces;
pub mod amdgpu;
mod analysis;
mod dce;
mod edit;
mod fold;
mod function_attrs;
mod global_dce;
mod gvn;
mod inline;
pub mod interpret;
mod licm;
mod limits;
pub mod link;
mod pass;
mod pipeline;
mod simplify_cfg;
mod split_offsets;
mod sroa;
mod unroll;

pub use self::fold::fold_names;
pub use self::pass::{Pass, Report, UnknownPass, run};
pub use self::pipeline::{Level, Pipeline, optimize};
