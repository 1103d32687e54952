//! Turning a module into text as `llvm-dis` does, in little memory where the module and the output allow it.

use std::io::{self, Seek, Write};

use bcforge_ir::bitcode::LazyModule;

use super::{Job, Output, Result};
use crate::file::replace::{Draft, buffered};
use crate::{Member, Module};

/// Disassembly.
impl Job {
    /// Writes the text of a module without any broken debug info, and prints its warnings. Gives what is still in
    /// memory, which may lack the bodies, for [`abandon`](super::abandon).
    pub fn disassemble(&self, member: &Member<'_>, output: &Output) -> Result<Module> {
        let (Output::File(path), true) = (output, member.is_bitcode()) else {
            return self.print_whole(self.read(member)?, output);
        };
        self.step("reading");
        let lazy = member.open_lazily()?;
        let labelled = |model| Module::with_origin(model, member.to_string(), None);
        let Some(Ok(Some(draft))) = lazy.suits_batches().then(|| Draft::of(path)) else {
            let model = lazy.finish().map_err(|error| member.unreadable(&error))?;
            return self.print_whole(labelled(model), output);
        };
        self.step("writing");
        // Only the whole way reports a failure, so that it comes after the input's warnings and faults.
        let Ok(Some(rest)) = print_in_batches(lazy, draft) else {
            return self.print_whole(self.read(member)?, output);
        };
        let mut rest = labelled(rest);
        self.tell(&rest.take_diagnostics());
        Ok(rest)
    }

    fn print_whole(&self, mut module: Module, output: &Output) -> Result<Module> {
        module.strip_broken_debug_info();
        self.tell(&module.take_diagnostics());
        self.write_with(output, |out| module.print(out)).map(|()| module)
    }
}

/// The module without its bodies; or `None` if it must be read whole, and then the draft is gone.
fn print_in_batches(lazy: LazyModule<'_>, draft: Draft) -> io::Result<Option<bcforge_ir::Module>> {
    let mut file = draft.file();
    let Some(printed) = buffered(file, |out| lazy.print_in_batches(out))? else { return Ok(None) };
    file.rewind()?;
    file.write_all(&printed.start)?;
    draft.keep().map(|()| Some(printed.rest))
}
