//! Writing a module as text or bitcode.

use std::{fmt, io};

use bcforge_ir::{bitcode, downgrade, text};

use crate::{Diagnostic, Error, ErrorKind, LlvmVersion, Module, Result, Severity};

/// What a module was turned into.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Artifact {
    /// The contents of the file.
    pub bytes: Vec<u8>,
    /// The module's warnings and notes, with those of the step that made this.
    pub diagnostics: Vec<Diagnostic>,
}

/// Writing.
impl Module {
    /// Writes the text that `llvm-dis` 22 gives, valid or not. The writes are large, so `out` needs no buffer.
    pub fn print(&self, mut out: impl io::Write) -> io::Result<()> {
        text::print(&self.model, &mut out)
    }

    /// Verifies the module, and gives its bitcode for [`LlvmVersion::LATEST`].
    pub fn to_bitcode(&self) -> Result<Vec<u8>> {
        self.verify()?;
        self.to_unverified_bitcode()
    }

    /// The bitcode of the module, valid or not, for testing other programs.
    pub fn to_unverified_bitcode(&self) -> Result<Vec<u8>> {
        bitcode::write(&self.model).map_err(|error| self.unwritable(&error))
    }

    /// Verifies the module, and turns it into bitcode that `version` reads with the same meaning.
    ///
    /// Each kind of hint or debug info that the version has no place for is dropped, with a note. Anything else
    /// that it cannot express is an error.
    pub fn into_bitcode_for(mut self, version: LlvmVersion) -> Result<Artifact> {
        let verdict = self.verify();
        let mut diagnostics = self.take_diagnostics();
        let model = std::mem::take(&mut self.model);
        let write = |()| downgrade::write(model, version.0).map_err(|error| self.unwritable(&error));
        let written = match verdict.and_then(write) {
            Ok(written) => written,
            Err(error) => return Err(error.after(diagnostics)),
        };
        diagnostics.extend(written.dropped.iter().map(|dropped| {
            self.remark(
                Severity::Note,
                format_args!("dropped {} (since LLVM {})", dropped.what, dropped.since),
            )
        }));
        Ok(Artifact { bytes: written.bitcode, diagnostics })
    }

    fn unwritable(&self, error: &bcforge_ir::Error) -> Error {
        Error::from_ir(ErrorKind::Unsupported, &self.label, self.text(), error)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.print(&mut text).map_err(|_| fmt::Error)?;
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
