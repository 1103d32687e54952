//! Verifying a module.

use bcforge_ir::upgrade;
use bcforge_verifier::Report;

use crate::diagnostic::FaultWriter;
use crate::{Diagnostic, Error, ErrorKind, Module, Result, Severity};

/// Verifying.
impl Module {
    /// Checks that the module is well formed, and reaches LLVM 22's verdict.
    ///
    /// The error's [diagnostics](Error::diagnostics) are a summary of bounded length, in which repeats are counted.
    ///
    /// ```
    /// let module = bcforge::Module::parse("f.ll", "declare void @f(i32 nonnull)")?;
    /// let error = module.verify().unwrap_err();
    /// assert_eq!((error.diagnostics()[0].code(), error.place().line), (Some("attr-type"), Some(1)));
    /// # Ok::<(), bcforge::Error>(())
    /// ```
    pub fn verify(&self) -> Result<()> {
        self.verify_as(ErrorKind::Invalid, &self.label)
    }

    /// Every fault that [`Module::verify`] finds, one by one.
    pub fn faults(&self) -> Vec<Diagnostic> {
        let each = |report: Report| self.fault_writer(&self.label, Severity::Error).each(report.faults());
        self.report().map(each).unwrap_or_default()
    }

    /// Removes all debug info, and says whether there was any.
    pub fn strip_debug_info(&mut self) -> bool {
        // What is left keeps its place in the text.
        self.is_valid.take();
        upgrade::strip_debug_info(&mut self.model)
    }

    /// Removes all debug info if any of it is broken, as `llvm-dis` does. Its faults become warnings.
    pub fn strip_broken_debug_info(&mut self) {
        if self.is_valid.get().is_none() && self.model.flag("Debug Info Version").is_some() {
            self.strip_if_broken(&bcforge_verifier::verify_debug_info(&self.model));
        }
    }

    /// Verifies as `llvm-as` and `llc` do: broken debug info is stripped with warnings, and any other fault is an error.
    pub fn verify_leniently(&mut self) -> Result<()> {
        let Some(report) = self.report() else { return Ok(()) };
        if self.strip_if_broken(&report) {
            self.verify()
        } else {
            Err(self.rejection(ErrorKind::Invalid, &self.label, &report))
        }
    }

    fn strip_if_broken(&mut self, report: &Report) -> bool {
        if !report.has_broken_debug_info() {
            return false;
        }
        let faults =
            self.fault_writer(&self.label, Severity::Warning).summary(report, |code| code.is_debug_info());
        self.collect_warnings();
        self.warnings.extend(faults);
        self.warnings.push(self.remark(Severity::Warning, "ignoring invalid debug info"));
        self.strip_debug_info();
        true
    }

    /// Verifies, with this kind of error and this name for the module.
    pub(super) fn verify_as(&self, kind: ErrorKind, label: &str) -> Result<()> {
        self.report().map_or(Ok(()), |report| Err(self.rejection(kind, label, &report)))
    }

    fn rejection(&self, kind: ErrorKind, label: &str, report: &Report) -> Error {
        Error::of(kind, self.fault_writer(label, Severity::Error).summary(report, |_| true))
    }

    /// The faults, if there are any.
    fn report(&self) -> Option<Report> {
        if self.is_valid.get().is_some() {
            return None;
        }
        let report = bcforge_verifier::verify(&self.model);
        if report.is_valid() {
            self.is_valid.get_or_init(|| ());
            return None;
        }
        Some(report)
    }

    fn fault_writer<'a>(&'a self, label: &'a str, severity: Severity) -> FaultWriter<'a> {
        FaultWriter::new(label, &self.model, self.text(), severity)
    }
}
