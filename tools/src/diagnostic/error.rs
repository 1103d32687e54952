//! The one error of the library.

use std::fmt;

use bcforge_ir::Location;

use super::excerpts::Excerpts;
use super::{Diagnostic, Place, Severity};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The system could not read or write a file.
    Io,
    /// The input is not text, bitcode, a container or a code object that can be read.
    Unreadable,
    /// The module breaks a rule of LLVM IR.
    Invalid,
    /// The module is valid, but has something that the compiler, the chip or the chosen LLVM lacks.
    Unsupported,
    /// Modules contradict each other, and cannot be linked.
    Link,
    /// The call itself is wrong: an unknown name, a handle of another module, or a value of the wrong type.
    Usage,
    /// A kernel did something that would be wrong or unpredictable on a GPU.
    Kernel,
    /// A check of bcforge's own work failed. This is a bug in bcforge.
    Internal,
}

/// Why something was not done, and where the cause is.
///
/// `Display` gives the place and the cause of each fault. So does `Debug`, for the sake of `unwrap` and `main`.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    /// At least one is an error.
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// `errors` is not empty.
    pub(crate) fn of(kind: ErrorKind, errors: Vec<Diagnostic>) -> Error {
        debug_assert!(errors.iter().any(|it| it.severity == Severity::Error));
        Error { kind, diagnostics: errors }
    }

    fn new(kind: ErrorKind, place: Place, cause: impl fmt::Display) -> Error {
        Error::of(kind, vec![Diagnostic::new(Severity::Error, place, cause)])
    }

    /// A wrong call that has to do with no file.
    pub(crate) fn usage(cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Usage, Place::default(), cause)
    }

    pub(crate) fn in_file(kind: ErrorKind, file: &str, cause: impl fmt::Display) -> Error {
        Error::new(kind, Place::in_file(file), cause)
    }

    /// An error of the readers or writers. `text` is what its offset, if any, points into.
    pub(crate) fn from_ir(
        kind: ErrorKind,
        file: &str,
        text: Option<&[u8]>,
        error: &bcforge_ir::Error,
    ) -> Error {
        let mut place = Place::in_file(file);
        let wording = match (error.location(), text.map(Excerpts::new)) {
            (&Location::Text { offset }, Some(excerpts)) => {
                (place.line, place.column) = Some(excerpts.line_and_column(offset)).unzip();
                format!("{}\n{}", error.message(), excerpts.quote(offset))
            }
            (Location::Bitcode(location), _) => {
                (place.bit, place.global) = (Some(location.bit), location.function.clone());
                error.to_string()
            }
            _ => error.message().to_owned(),
        };
        Error::of(kind, vec![Diagnostic::new(Severity::Error, place, error.message()).worded(wording)])
    }

    /// Puts in front the warnings and notes of a module that the failure has consumed.
    pub(crate) fn after(mut self, mut earlier: Vec<Diagnostic>) -> Error {
        earlier.append(&mut self.diagnostics);
        Error { diagnostics: earlier, ..self }
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|it| it.severity == Severity::Error)
    }

    fn first(&self) -> &Diagnostic {
        self.errors().next().expect("an error has a cause")
    }

    /// The sort of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The first cause, without its place.
    pub fn cause(&self) -> &str {
        self.first().message()
    }

    /// The place of the first cause.
    pub fn place(&self) -> &Place {
        self.first().place()
    }

    /// Every cause. A call that would have given an [`Artifact`](crate::Artifact) puts its warnings and notes first.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, error) in self.errors().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            error.write_unlabelled(f)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}
