//! One module of a file, before it is read.

use std::fmt;

use bcforge_ir::{ReadOptions, downgrade};

use crate::container::{Identity, Part};
use crate::escape::safe;
use crate::{Error, ErrorKind, File, LlvmVersion, Module, Obstacle, Result};

/// One module of a [`File`], not yet read. It displays as `file(name)`, or as `file` if it has no name.
#[derive(Clone)]
pub struct Member<'f> {
    file: &'f File,
    part: Part<'f>,
}

impl<'f> Member<'f> {
    pub(super) fn new(file: &'f File, part: Part<'f>) -> Member<'f> {
        Member { file, part }
    }

    /// The names of the archive members, bundle entries and so on that lead to it, joined by `:`. It may be empty.
    pub fn name(&self) -> &str {
        &self.part.name
    }

    /// Its text, or its bitcode in a form that opens by itself.
    pub fn bytes(&self) -> &[u8] {
        &self.part.bytes
    }

    /// Whether it is bitcode and not text.
    pub fn is_bitcode(&self) -> bool {
        bcforge_bitstream::is_bitcode(self.bytes())
    }

    /// The target triple of bitcode, found without reading the module.
    pub fn triple(&self) -> Option<String> {
        stated(&Identity::of(self.bytes()).triple)
    }

    /// The program that wrote the bitcode, such as `LLVM22.1.8`, found without reading the module.
    pub fn producer(&self) -> Option<String> {
        stated(&Identity::of(self.bytes()).producer)
    }

    /// Reads the module and upgrades it to the form of LLVM 22. Reading does not verify.
    ///
    /// As in LLVM, debug info whose version is missing or unknown is dropped. That, and whatever else is passed
    /// over, is in [`Module::take_diagnostics`].
    pub fn read(&self) -> Result<Module> {
        self.read_with(&ReadOptions::new(&self.file.name[..]))
    }

    /// As [`Member::read`], but keeps debug info whatever its version.
    pub fn read_with_all_debug_info(&self) -> Result<Module> {
        let mut options = ReadOptions::new(&self.file.name[..]);
        options.keep_debug_info = true;
        self.read_with(&options)
    }

    /// Reads bitcode but for its bodies.
    #[cfg(feature = "cli")]
    pub(crate) fn open_lazily(&self) -> Result<bcforge_ir::bitcode::LazyModule<'_>> {
        let options = ReadOptions::new(&self.file.name[..]);
        bcforge_ir::bitcode::LazyModule::open(self.bytes(), &options).map_err(|error| self.unreadable(&error))
    }

    fn read_with(&self, options: &ReadOptions) -> Result<Module> {
        let model = bcforge_ir::read(self.bytes(), options).map_err(|error| self.unreadable(&error))?;
        // Containers hold only bitcode, so text is always a whole file.
        let text = (!self.is_bitcode()).then(|| self.file.clone());
        Ok(Module::with_origin(model, self.to_string(), text))
    }

    /// What keeps `version` from reading this bitcode as it is, the newest first. Text is refused.
    pub fn obstacles(&self, version: LlvmVersion) -> Result<Vec<Obstacle>> {
        if !self.is_bitcode() {
            let cause = "only bitcode can be judged, since text changes with each version; assemble it first";
            return Err(Error::in_file(ErrorKind::Usage, &self.to_string(), cause));
        }
        let found = downgrade::obstacles(self.bytes(), version.0).map_err(|error| self.unreadable(&error))?;
        Ok(found.into_iter().map(Obstacle).collect())
    }

    pub(crate) fn unreadable(&self, error: &bcforge_ir::Error) -> Error {
        let text = (!self.is_bitcode()).then(|| self.bytes());
        Error::from_ir(ErrorKind::Unreadable, &self.to_string(), text, error)
    }
}

fn stated(bytes: &[u8]) -> Option<String> {
    (!bytes.is_empty()).then(|| safe(bytes))
}

impl fmt::Display for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            "" => write!(f, "{}", self.file),
            name => write!(f, "{}({})", self.file, safe(name.as_bytes())),
        }
    }
}

impl fmt::Debug for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Member({self}, {} bytes)", self.bytes().len())
    }
}
