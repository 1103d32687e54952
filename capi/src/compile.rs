//! One compilation, kept apart from the process that asks for it.

use std::any::Any;
use std::ffi::{CStr, CString};
use std::fmt::Display;
use std::panic::{UnwindSafe, catch_unwind};

use bcforge::{Diagnostic, Error, ErrorKind, Module, Severity};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::flags::Flags;

/// As much as a main thread has on Linux, where the limits on nesting are tested. Unused pages cost nothing.
const STACK_BYTES: usize = 8 << 20;

/// The numbers are those of the header, and are fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Ok = 0,
    Invalid = 1,
    Usage = 2,
    Unsupported = 3,
    Internal = 4,
}

/// What C knows as `bcforge_result`.
#[derive(Debug)]
pub struct Outcome {
    pub(crate) status: Status,
    /// Empty after a failure.
    pub(crate) code: Vec<u8>,
    pub(crate) diagnostics: CString,
}

impl Outcome {
    fn new(status: Status, code: Vec<u8>, diagnostics: &str) -> Outcome {
        let diagnostics = CString::new(diagnostics.replace('\0', "\\00")).unwrap_or_default();
        Outcome { status, code, diagnostics }
    }

    pub(crate) fn failure(status: Status, cause: impl Display) -> Outcome {
        Outcome::new(status, Vec::new(), &format!("error: {cause}\n"))
    }
}

pub(crate) fn compile(name: &CStr, ir: &[u8], flags: &[&CStr]) -> Outcome {
    isolated(|| match Flags::parse(flags) {
        Ok(flags) => compile_with(&name.to_string_lossy(), ir, &flags),
        Err(cause) => Outcome::failure(Status::Usage, cause),
    })
}

fn compile_with(name: &str, ir: &[u8], flags: &Flags) -> Outcome {
    let lines = |diagnostics: &[Diagnostic]| -> String {
        let wanted = diagnostics.iter().filter(|it| flags.is_verbose || it.severity() != Severity::Note);
        wanted.map(|diagnostic| format!("{diagnostic}\n")).collect()
    };
    match Module::parse(name, ir).and_then(|mut module| module.compile_in_place(&flags.options)) {
        Ok(artifact) => Outcome::new(Status::Ok, artifact.bytes, &lines(&artifact.diagnostics)),
        Err(error) => Outcome::new(status_of(&error), Vec::new(), &lines(error.diagnostics())),
    }
}

fn status_of(error: &Error) -> Status {
    match error.kind() {
        ErrorKind::Unreadable | ErrorKind::Invalid | ErrorKind::Link => Status::Invalid,
        ErrorKind::Usage | ErrorKind::Io => Status::Usage,
        ErrorKind::Unsupported => Status::Unsupported,
        _ => Status::Internal,
    }
}

/// Does `work` in a pool of one thread that ends with the call, and turns a panic into a failure.
///
/// The caller's own stack may be too small to recurse on. Rayon's global pool would outlive the call, and a child
/// of `fork` would then wait for ever on threads that it does not have.
pub(crate) fn isolated(work: impl FnOnce() -> Outcome + Send + UnwindSafe) -> Outcome {
    let outcome = catch_unwind(|| {
        let pool = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES);
        pool.build_scoped(ThreadBuilder::run, |pool: &ThreadPool| pool.install(work))
    });
    match outcome {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(error)) => Outcome::failure(Status::Internal, format_args!("cannot start a thread: {error}")),
        Err(panic) => {
            Outcome::failure(Status::Internal, format_args!("internal error: {}", message(&*panic)))
        }
    }
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
