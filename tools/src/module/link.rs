//! Linking modules.

use bcforge_ir::GlobalId;
use bcforge_passes::link::{self, Library};

use crate::escape::safe;
use crate::ir::Ledger;
use crate::{Error, ErrorKind, File, Module, Result};

/// Adds other modules to a first one.
///
/// Each step consumes the linker, since a module that has failed to link is of no further use.
///
/// ```
/// use bcforge::{File, Linker, Module};
///
/// let user = Module::parse("user", "@p = global ptr @one  declare i32 @one()")?;
/// let library = File::new("numbers", "define i32 @one() { ret i32 1 }  define i32 @two() { ret i32 2 }");
/// let linked = Linker::new(user)?.internalizing().add_needed(&[library])?.finish()?;
/// assert!(!linked.function("one").unwrap().is_declaration() && linked.function("two").is_none());
/// # Ok::<(), bcforge::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Linker {
    module: Module,
    /// The globals that were defined since [`Linker::internalizing`] was called, if it was.
    to_hide: Option<Vec<GlobalId>>,
}

impl Linker {
    /// Verifies the first module, and starts from it.
    pub fn new(first: Module) -> Result<Linker> {
        first.verify()?;
        Ok(Linker { module: first, to_hide: None })
    }

    /// Verifies a module, and adds all of it. A difference of triples or data layouts is a warning of the result.
    pub fn add_all(mut self, other: &Module) -> Result<Linker> {
        other.verify()?;
        let defined = link::link(self.module.change(), &other.model).map_err(refusal)?;
        Ok(self.noting(defined))
    }

    /// Defines what is still only declared, and what that needs in turn, each from the first library that has it.
    ///
    /// The libraries may be containers, and may need one another in any order. Only the functions that are taken
    /// are read, so this is much faster than [`Linker::add_all`] for a library such as `ocml.bc`.
    pub fn add_needed(mut self, libraries: &[File]) -> Result<Linker> {
        let defined = self.module.link_needed(libraries)?;
        Ok(self.noting(defined))
    }

    /// What is added from now on gets internal linkage in the end, so that it can be inlined and dropped.
    pub fn internalizing(mut self) -> Linker {
        self.to_hide.get_or_insert_default();
        self
    }

    /// Verifies the result. It does not accept the handles of the first module.
    pub fn finish(mut self) -> Result<Module> {
        link::internalize(self.module.change(), &self.to_hide.unwrap_or_default());
        self.module.ledger = Ledger::new();
        self.module.verify_linked()?;
        Ok(self.module)
    }

    fn noting(mut self, defined: Vec<GlobalId>) -> Linker {
        if let Some(to_hide) = &mut self.to_hide {
            to_hide.extend(defined);
        }
        self
    }
}

impl Module {
    /// Gives the globals that were defined. What is taken is not verified.
    pub(super) fn link_needed(&mut self, files: &[File]) -> Result<Vec<GlobalId>> {
        let members = files.iter().map(File::members).collect::<Result<Vec<_>>>()?;
        let libraries = members.iter().flatten().map(|member| {
            Library::open(member.bytes(), &member.to_string()).map_err(|error| member.unreadable(&error))
        });
        let libraries = libraries.collect::<Result<_>>()?;
        link::link_needed(self.change(), libraries).map_err(refusal)
    }

    pub(super) fn verify_linked(&self) -> Result<()> {
        self.verify_as(ErrorKind::Invalid, &format!("{} after linking", self.label))
    }
}

fn refusal(error: link::Error) -> Error {
    Error::in_file(ErrorKind::Link, &safe(error.module().as_bytes()), error.cause())
}
