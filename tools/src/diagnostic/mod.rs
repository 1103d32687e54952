//! What the library has to say of a module: errors, warnings and notes, each with its place.

mod error;
mod excerpts;
mod faults;

use std::fmt;

pub use self::error::{Error, ErrorKind, Result};
pub(crate) use self::faults::FaultWriter;
use crate::escape::safe;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The work was not done.
    Error,
    /// The work was done, but something in the input was passed over or is in doubt.
    Warning,
    /// Something was repaired or dropped in a way that keeps the module's meaning.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        })
    }
}

/// Where something is. Each field is set if it applies and is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file, with the member in brackets if it is a container.
    pub file: Option<String>,
    /// The line in text, from 1.
    pub line: Option<usize>,
    /// The column in that line, in bytes from 1.
    pub column: Option<usize>,
    /// The position in bitcode, in bits from the stream's magic.
    pub bit: Option<u64>,
    /// The function or other global, such as `@main`.
    pub global: Option<String>,
    /// The block, such as `%entry`.
    pub block: Option<String>,
    /// The instruction, as text.
    pub instruction: Option<String>,
    /// The definition of the metadata node, as text.
    pub node: Option<String>,
}

impl Place {
    pub(crate) fn in_file(file: &str) -> Place {
        Place { file: Some(file.to_owned()), ..Place::default() }
    }
}

/// One error, warning or note.
///
/// It displays as the commands print it, often on several lines, and with nothing that a terminal would obey.
/// The wording may change between releases; [`Diagnostic::code`] does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    code: Option<&'static str>,
    message: String,
    place: Place,
    /// The message with all of the place that is not the file, line and column.
    wording: String,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, place: Place, message: impl fmt::Display) -> Diagnostic {
        let message = message.to_string();
        Diagnostic { severity, code: None, wording: message.clone(), message, place }
    }

    pub(crate) fn with_code(self, code: &'static str) -> Diagnostic {
        Diagnostic { code: Some(code), ..self }
    }

    pub(crate) fn worded(self, wording: impl fmt::Display) -> Diagnostic {
        Diagnostic { wording: wording.to_string(), ..self }
    }

    fn add_line(&mut self, line: &str) {
        self.wording.push('\n');
        self.wording.push_str(line);
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The lasting name of the rule that a module breaks, such as `dominance`.
    pub fn code(&self) -> Option<&'static str> {
        self.code
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The place.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Everything but the severity and the code.
    fn write_unlabelled(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.place.file, self.place.line.zip(self.place.column)) {
            (Some(file), Some((line, column))) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        let lines: Vec<String> = self.wording.lines().map(|line| safe(line.as_bytes())).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(f, "{}[{code}]: ", self.severity)?,
            None => write!(f, "{}: ", self.severity)?,
        }
        self.write_unlabelled(f)
    }
}
