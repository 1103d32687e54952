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
mod long_lists;
mod module_flags;
mod nodes;
mod report;
mod type_facts;

use std::sync::OnceLock;

use bcforge_ir::{Body, GlobalId, Module, parallel};

pub use codes::Code;
pub use describe::{Describer, Description};
use facts::Facts;
use problem::Faults;
pub use report::{Fault, Place, Report};

/// Checking an instruction takes a fraction of the time of reading or printing it.
const INSTRUCTIONS_PER_WEIGHT: usize = 2;

/// Finds every fault in a module. Bodies that are not loaded are passed over.
///
/// The report does not depend on the number of threads.
pub fn verify(module: &Module) -> Report {
    let formatter = (module, OnceLock::new());
    let facts = Facts::new(module, &formatter);
    let mut faults = Faults::default();
    globals::check(&facts, &mut faults);
    let size = module.definitions().map(|(_, body)| body.inst_count()).sum();
    let check = |checker: &mut body::Checker, id, body: &Body| checker.check(&facts, id, body);
    check_bodies(module, || body::Checker::new(&facts, size), check, &mut faults);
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
    check_bodies(module, || (), |(), id, body| body::check_debug_info(&facts, id, body), &mut faults);
    module_flags::check(&facts, &mut faults);
    nodes::check(&facts, &mut faults);
    faults.retain(|fault| fault.code.is_debug_info());
    Report::new(module, faults.into_list())
}

/// Runs `check` on each body, with a state that it may keep from one to the next.
fn check_bodies<S: Send>(
    module: &Module,
    new_state: impl Fn() -> S + Sync,
    check: impl Fn(&mut S, GlobalId, &Body) -> body::Outcome + Sync,
    faults: &mut Faults,
) {
    let definitions: Vec<(GlobalId, &Body)> = module.definitions().collect();
    let runs =
        parallel::runs(definitions.iter().map(|(_, body)| 1 + body.inst_count() / INSTRUCTIONS_PER_WEIGHT));
    let states = parallel::Spares::default();
    let outcomes = parallel::map(&runs, |run| {
        states.with(&new_state, |state| {
            let outcomes = definitions[run].iter().map(|&(id, body)| check(state, id, body));
            outcomes.filter(|outcome| !outcome.is_empty()).collect::<Vec<_>>()
        })
    });
    let mut assignments = Vec::new();
    for outcome in outcomes.into_iter().flatten() {
        faults.append(outcome.faults);
        assignments.extend(outcome.assignments);
    }
    debug_info::check_assignments(&assignments, faults);
}
