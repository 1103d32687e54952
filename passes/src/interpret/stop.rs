//! Why a run ended early.

use std::fmt;

/// Why a run gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopKind {
    /// The program's behaviour is undefined, so any compilation of it is right.
    Undefined,
    /// The program called `llvm.trap`.
    Trap,
    /// The interpreter lacks something that the program uses.
    Unsupported,
    /// The program used up its steps or its memory.
    Limit,
}

/// A run that gave no result, with the cause and the instruction.
#[derive(Clone, Debug)]
pub struct Stop {
    kind: StopKind,
    message: String,
}

pub(super) type Result<T> = std::result::Result<T, Stop>;

impl Stop {
    /// The class of the cause.
    pub fn kind(&self) -> StopKind {
        self.kind
    }

    pub(super) fn new(kind: StopKind, message: impl Into<String>) -> Stop {
        Stop { kind, message: message.into() }
    }

    pub(super) fn undefined(cause: &str) -> Stop {
        Stop::new(StopKind::Undefined, cause)
    }

    pub(super) fn unsupported(what: impl fmt::Display) -> Stop {
        Stop::new(StopKind::Unsupported, format!("{what} cannot be interpreted"))
    }

    pub(super) fn at(self, place: impl fmt::Display) -> Stop {
        Stop { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Stop {}
