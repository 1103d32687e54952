//! Checks that LLVM IR is well formed, and reaches LLVM 22's verdict.
//!
//! Each module of this crate holds one family of rules. A rule is a function that returns the first
//! problem that it sees; rules do not stop one another, so one run finds every independent fault. No rule
//! recurses over anything but types and constants, whose depth the readers bound.
//!
//! ```
//! use bcforge_ir::{ReadOptions, read};
//! use bcforge_verifier::{Code, verify};
//!
//! let module = read(b"declare void @f(i32 nonnull)", &ReadOptions::default()).unwrap();
//! let report = verify(&module);
//! assert_eq!(report.faults()[0].code, Code::AttributeType);
//! ```

#![deny(missing_docs)]

#[macro_use]
mod problem;

mod attachments;
mod attributes;
mod body;
mod calls;
mod codes;
mod constants;
mod debug_info;
mod describe;
mod facts;
mod globals;
mod graph;
mod intrinsics;
mod module_flags;
mod nodes;
mod report;
mod type_facts;

use std::sync::OnceLock;

use bcforge_ir::{Body, GlobalId, Module};
use rayon::prelude::*;

pub use codes::Code;
pub use describe::{Describer, Description};
use facts::Facts;
use problem::Faults;
pub use report::{Fault, Place, Report};

/// Below this many instructions, starting threads costs more than it saves.
const PARALLEL_INSTRUCTIONS: usize = 20_000;

/// Finds every fault in a module. Bodies that are not loaded are passed over.
///
/// The report does not depend on the number of threads.
pub fn verify(module: &Module) -> Report {
    let formatter = (module, OnceLock::new());
    let facts = Facts::new(module, &formatter);
    let mut faults = Faults::default();
    globals::check(&facts, &mut faults);
    check_bodies(&facts, body::check, &mut faults);
    module_flags::check(&facts, &mut faults);
    nodes::check(&facts, &mut faults);
    Report::new(module, faults.into_list())
}

/// Finds the faults of [`verify`] that [are in the debug info](Code::is_debug_info), in a fraction of its time.
pub fn verify_debug_info(module: &Module) -> Report {
    let formatter = (module, OnceLock::new());
    let facts = Facts::new(module, &formatter);
    let mut faults = Faults::default();
    debug_info::check_global_attachments(&facts, &mut faults);
    check_bodies(&facts, body::check_debug_info, &mut faults);
    module_flags::check(&facts, &mut faults);
    nodes::check(&facts, &mut faults);
    faults.retain(|fault| fault.code.is_debug_info());
    Report::new(module, faults.into_list())
}

fn check_bodies(
    facts: &Facts<'_>,
    check: fn(&Facts<'_>, GlobalId, &Body) -> body::Outcome,
    faults: &mut Faults,
) {
    let definitions: Vec<(GlobalId, _)> = facts.module.definitions().collect();
    let check = |&(id, body): &_| Some(check(facts, id, body)).filter(|outcome| !outcome.is_empty());
    let size: usize = definitions.iter().map(|(_, body)| body.inst_count()).sum();
    let outcomes: Vec<body::Outcome> = if size < PARALLEL_INSTRUCTIONS {
        definitions.iter().filter_map(check).collect()
    } else {
        definitions.par_iter().filter_map(check).collect()
    };
    let mut assignments = Vec::new();
    for outcome in outcomes {
        faults.append(outcome.faults);
        assignments.extend(outcome.assignments);
    }
    debug_info::check_assignments(&assignments, faults);
}
