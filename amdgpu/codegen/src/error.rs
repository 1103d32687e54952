//! Why a module was not compiled.

use std::fmt;

use bcforge_ir::{GlobalId, Module};

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options name no target that can be compiled for.
    Target,
    /// The module uses something that the compiler lacks.
    Unsupported,
    /// The module uses something that the chip lacks, or has in another shape.
    Chip,
    /// The module is wrong in a way that the verifier does not see.
    Invalid,
    /// Something is too large for the chip or the compiler.
    Limit,
    /// A check of the compiler's own work failed. This is a bug.
    Internal,
}

/// An error whose function is not known yet.
#[derive(Debug)]
pub(crate) struct Fault(Error);

/// Why a module was not compiled, and where.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    global: Option<String>,
    instruction: Option<String>,
}

impl Fault {
    fn new(kind: ErrorKind, message: String) -> Fault {
        Fault(Error(Box::new(Details { kind, message, global: None, instruction: None })))
    }

    pub fn target(message: impl Into<String>) -> Fault {
        Fault::new(ErrorKind::Target, message.into())
    }

    pub fn unsupported(construct: impl fmt::Display) -> Fault {
        Fault::new(ErrorKind::Unsupported, format!("{construct} is not supported"))
    }

    pub fn chip(message: String) -> Fault {
        Fault::new(ErrorKind::Chip, message)
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    pub fn invalid(message: impl Into<String>) -> Fault {
        Fault::new(ErrorKind::Invalid, message.into())
    }

    pub fn limit(message: impl Into<String>) -> Fault {
        Fault::new(ErrorKind::Limit, message.into())
    }

    pub fn internal(message: String) -> Fault {
        Fault::new(ErrorKind::Internal, format!("internal error: {message}"))
    }

    pub fn at(mut self, instruction: String) -> Fault {
        self.0.0.instruction = Some(instruction);
        self
    }

    pub fn in_global(mut self, module: &Module, global: GlobalId) -> Error {
        self.0.0.global = Some(bcforge_ir::text::Formatter::new(module).global(global));
        self.0
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        fault.0
    }
}

impl Error {
    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The function or variable that it is in, such as `@main`.
    pub fn global(&self) -> Option<&str> {
        self.0.global.as_deref()
    }

    /// The instruction, as text.
    pub fn instruction(&self) -> Option<&str> {
        self.0.instruction.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(global) = &self.0.global {
            write!(f, "in {global}: ")?;
        }
        f.write_str(&self.0.message)?;
        self.0.instruction.iter().try_for_each(|instruction| write!(f, "\n  {}", instruction.trim_start()))
    }
}

impl std::error::Error for Error {}
