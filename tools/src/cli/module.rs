//! From a member of an input to a module that is fit to use.

use bcforge_ir::{Error, Location, Module, ReadOptions, upgrade};
use bcforge_verifier::verify;

use super::faults::{Severity, TextReport};
use super::{Excerpts, Failure, Input, Result, say, warn};
use crate::container::Member;

/// One module of an input, not yet read.
pub struct Source<'a> {
    input: &'a Input,
    member: &'a Member<'a>,
}

impl<'a> Source<'a> {
    /// `member` is one of those in `input`.
    pub fn new(input: &'a Input, member: &'a Member<'a>) -> Self {
        Self { input, member }
    }

    /// The name to use in messages.
    pub fn name(&self) -> String {
        self.input.name_of(self.member)
    }

    /// The text or bitcode.
    pub fn bytes(&self) -> &'a [u8] {
        &self.member.bytes
    }

    /// The lines of the module, unless it is bitcode.
    pub fn excerpts(&self) -> Option<Excerpts<'a>> {
        let bytes = &self.member.bytes[..];
        (!bcforge_bitstream::is_bitcode(bytes)).then(|| Excerpts::new(bytes))
    }

    /// Reads the module and prints the reader's warnings. Debug info of an unknown version stays only with
    /// `keep_debug_info`.
    pub fn read(&self, keep_debug_info: bool) -> Result<Module, Error> {
        let mut options = ReadOptions::new(self.input.raw_name());
        options.keep_debug_info = keep_debug_info;
        let module = bcforge_ir::read(&self.member.bytes, &options)?;
        for warning in &module.warnings {
            warn(self.name(), warning);
        }
        Ok(module)
    }

    /// The refusal for an error of [`Source::read`]: in text with the line, the column and the line itself.
    pub fn refuse(&self, error: &Error) -> Failure {
        let (&Location::Text { offset }, Some(excerpts)) = (error.location(), self.excerpts()) else {
            return Failure::about(self.name(), error);
        };
        let (line, column) = excerpts.line_and_column(offset);
        let place = format!("{}:{line}:{column}", self.name());
        Failure::about(place, format_args!("{}\n{}", error.message(), excerpts.quote(offset)))
    }

    /// Reads the module just as it is written, valid or not.
    pub fn unchecked(&self) -> Result<Module> {
        self.read(true).map_err(|error| self.refuse(&error))
    }

    /// Reads the module, valid or not, and strips broken debug info with a warning.
    pub fn repaired(&self) -> Result<Module> {
        let mut module = self.read(false).map_err(|error| self.refuse(&error))?;
        if module.flag("Debug Info Version").is_some() {
            self.strip_broken_debug_info(&mut module);
        }
        Ok(module)
    }

    /// Reads the module and strips broken debug info with a warning. Any other fault is printed, and fails.
    pub fn valid(&self) -> Result<Module> {
        self.valid_after(|_| {})
    }

    /// As [`Source::valid`], but the module is verified only after `repair` has changed it.
    pub fn valid_after(&self, repair: impl FnOnce(&mut Module)) -> Result<Module> {
        let mut module = self.read(false).map_err(|error| self.refuse(&error))?;
        repair(&mut module);
        let report = self.strip_broken_debug_info(&mut module).unwrap_or_else(|| verify(&module));
        if !report.is_valid() {
            say(&TextReport::new(self, &module, Severity::Error).grouped(&report, |_| true));
            return Err(Failure::Reported);
        }
        Ok(module)
    }

    /// Verifies the module. The report is given back unless stripping has made it stale.
    fn strip_broken_debug_info(&self, module: &mut Module) -> Option<bcforge_verifier::Report> {
        let report = verify(module);
        if !report.has_broken_debug_info() {
            return Some(report);
        }
        say(&TextReport::new(self, module, Severity::Warning).grouped(&report, |code| code.is_debug_info()));
        warn(self.name(), "ignoring invalid debug info");
        upgrade::strip_debug_info(module);
        None
    }
}
