//! Links modules, whole or only as far as they are needed.
//!
//! ```
//! use bcforge_ir::{ReadOptions, read};
//! use bcforge_passes::link::{Library, internalize, link_needed};
//!
//! let mut module = read(b"define i32 @f() { %r = call i32 @one() ret i32 %r } declare i32 @one()", &ReadOptions::new("f"))?;
//! let library = Library::open(b"define i32 @one() { ret i32 1 } define i32 @two() { ret i32 2 }", "numbers")?;
//! let added = link_needed(&mut module, vec![library])?;
//! internalize(&mut module, &added);
//! assert_eq!((added.len(), module.global_named(b"two")), (1, None));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here verifies. Linking valid modules gives a valid one, and after an error the destination is of
//! no further use.

mod bodies;
mod flags;
mod import;
mod library;
mod nodes;
mod symbols;

use std::fmt;

use bcforge_ir::{GlobalId, Linkage, Module};

use self::import::Importer;
pub use self::library::{Library, link_needed};

/// Why modules cannot be linked.
#[derive(Debug)]
pub struct Error {
    module: String,
    cause: String,
}

impl Error {
    fn new(source: &Module, cause: impl fmt::Display) -> Error {
        Error { module: String::from_utf8_lossy(&source.identifier).into_owned(), cause: cause.to_string() }
    }

    /// The identifier of the module that could not be added.
    pub fn module(&self) -> &str {
        &self.module
    }

    /// Why not.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.module, self.cause)
    }
}

impl std::error::Error for Error {}

/// Adds all of `source` to `module`, and gives the globals that got their definitions from it.
/// A difference of triples or data layouts is added to [`Module::warnings`].
pub fn link(module: &mut Module, source: &Module) -> Result<Vec<GlobalId>, Error> {
    link_part(module, source, &source.globals.ids().collect::<Vec<_>>())
}

/// Adds the definitions of some globals. Whatever else they refer to is declared.
fn link_part(module: &mut Module, source: &Module, part: &[GlobalId]) -> Result<Vec<GlobalId>, Error> {
    merge_targets(module, source);
    module.asm.extend_from_slice(&source.asm);
    module.summary = None;
    let mut importer = Importer::new(source, module);
    let defined = importer.add_globals(part);
    importer.add_named_metadata();
    importer.failure.map_or(Ok(defined), |cause| Err(Error::new(source, cause)))
}

fn merge_targets(module: &mut Module, source: &Module) {
    if module.triple.is_empty() {
        module.triple.clone_from(&source.triple);
    }
    if module.data_layout.as_str().is_empty() {
        module.data_layout = source.data_layout.clone();
    }
    let [ours, theirs] =
        [&module.triple, &source.triple].map(|triple| String::from_utf8_lossy(triple).into_owned());
    let pairs = [
        ("triple", &ours[..], &theirs[..]),
        ("data layout", module.data_layout.as_str(), source.data_layout.as_str()),
    ];
    for (what, ours, theirs) in
        pairs.into_iter().filter(|(_, ours, theirs)| !theirs.is_empty() && ours != theirs)
    {
        let name = String::from_utf8_lossy(&source.identifier);
        module.warnings.push(format!("{name} has the {what} {theirs:?}, but {ours:?} is kept"));
    }
}

/// Hides definitions from other modules, so that they can be inlined and dropped.
pub fn internalize(module: &mut Module, globals: &[GlobalId]) {
    for &id in globals {
        let global = &mut module.globals[id];
        if !global.linkage.is_local() && global.linkage != Linkage::Appending {
            (global.linkage, global.comdat) = (Linkage::Internal, None);
            global.normalise_linkage();
        }
    }
}
