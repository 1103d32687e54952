//! A module, with what messages about it need. The files of this folder each add one group of methods.

mod attributes;
#[cfg(feature = "compiler")]
mod compile;
mod edit;
#[cfg(feature = "passes")]
mod link;
#[cfg(feature = "passes")]
mod optimize;
mod verify;
mod walk;
mod write;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

#[cfg(feature = "compiler")]
pub use self::compile::{CompileOptions, FileType};
#[cfg(feature = "passes")]
pub use self::link::Linker;
#[cfg(feature = "passes")]
pub use self::optimize::{Level, Pass, PassReport};
pub use self::write::Artifact;
use crate::escape::safe;
use crate::ir::Ledger;
use crate::{Diagnostic, Error, ErrorKind, File, Place, Result, Severity};

/// A module of LLVM IR.
///
/// A module may be invalid, and can then still be walked, edited and printed. Whatever needs a valid one verifies
/// it first. That costs nothing if it has been verified since its last change.
///
/// It displays as `llvm-dis` prints it.
pub struct Module {
    pub(crate) model: bcforge_ir::Module,
    pub(crate) ledger: Ledger,
    /// The file and member, as messages name them.
    label: String,
    /// The text that the model's positions point into, for as long as it describes the module.
    text: Option<File>,
    /// Set once the verifier has accepted the module as it now is.
    is_valid: OnceLock<()>,
    /// Those that came before the ones still in the model.
    warnings: Vec<Diagnostic>,
}

impl Module {
    /// An empty module, with no triple or data layout. The name is its identifier and its source file.
    pub fn new(name: &str) -> Module {
        let mut model = bcforge_ir::Module::default();
        (model.identifier, model.source_filename) = (name.into(), name.into());
        Module::with_origin(model, safe(name.as_bytes()), None)
    }

    /// Reads the one module of a file: short for [`File::open`] and [`File::read`].
    pub fn open(path: impl AsRef<Path>) -> Result<Module> {
        File::open(path)?.read()
    }

    /// Reads text or bitcode from a copy of `bytes`: short for [`File::new`] and [`File::read`].
    pub fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Result<Module> {
        File::new(name, bytes.as_ref().to_vec()).read()
    }

    pub(crate) fn with_origin(model: bcforge_ir::Module, label: String, text: Option<File>) -> Module {
        Module { model, ledger: Ledger::new(), label, text, is_valid: OnceLock::new(), warnings: Vec::new() }
    }

    /// The warnings, and then the notes, that have come up since the module was read or this was last called.
    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        self.collect_warnings();
        let notes = std::mem::take(&mut self.model.notes);
        let mut said = HashSet::new();
        let mut all = std::mem::take(&mut self.warnings);
        all.extend(
            notes.iter().filter(|&note| said.insert(note)).map(|note| self.remark(Severity::Note, note)),
        );
        all
    }

    fn collect_warnings(&mut self) {
        for warning in std::mem::take(&mut self.model.warnings) {
            self.warnings.push(self.remark(Severity::Warning, warning));
        }
    }

    fn remark(&self, severity: Severity, message: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(severity, Place::in_file(&self.label), message)
    }

    fn text(&self) -> Option<&[u8]> {
        self.text.as_ref().map(File::bytes)
    }

    /// The model, for a change after which neither the verifier's verdict nor the source text holds.
    fn change(&mut self) -> &mut bcforge_ir::Module {
        (self.text, self.is_valid) = (None, OnceLock::new());
        &mut self.model
    }

    fn misuse(&self, cause: impl fmt::Display) -> Error {
        Error::in_file(ErrorKind::Usage, &self.label, cause)
    }
}

/// The copy has handles of its own, and does not accept those of the original.
impl Clone for Module {
    fn clone(&self) -> Module {
        let copy = Module::with_origin(self.model.clone(), self.label.clone(), self.text.clone());
        Module { is_valid: self.is_valid.clone(), warnings: self.warnings.clone(), ..copy }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module({})", self.label)
    }
}
