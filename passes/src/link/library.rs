//! Takes from libraries only what a module needs, without reading the other functions' bodies.

use bcforge_bitstream::is_bitcode;
use bcforge_ir::bitcode::LazyModule;
use bcforge_ir::{GlobalId, Linkage, Module, ReadOptions};
use hashbrown::HashSet;

use super::{Error, link_part};
use crate::global_dce::Reach;

/// What runs at start and exit, and so is needed of any library that is needed at all.
const STRUCTORS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// A module to take definitions from.
pub struct Library<'a> {
    content: Content<'a>,
    reach: Reach,
    /// The definitions to take.
    needed: Vec<GlobalId>,
}

enum Content<'a> {
    Lazy(Box<LazyModule<'a>>),
    Whole(Box<Module>),
}

impl Content<'_> {
    fn module(&self) -> &Module {
        match self {
            Content::Lazy(lazy) => lazy.module(),
            Content::Whole(module) => module,
        }
    }
}

impl<'a> Library<'a> {
    /// Reads text, or all of bitcode but the bodies. `name` is for messages.
    pub fn open(bytes: &'a [u8], name: &str) -> Result<Library<'a>, bcforge_ir::Error> {
        let options = ReadOptions::new(name);
        let content = match is_bitcode(bytes) {
            true => Content::Lazy(Box::new(LazyModule::open(bytes, &options)?)),
            false => Content::Whole(Box::new(bcforge_ir::read(bytes, &options)?)),
        };
        Ok(Library { reach: Reach::new(content.module()), content, needed: Vec::new() })
    }

    fn exported(&self, name: &[u8]) -> Option<GlobalId> {
        let module = self.content.module();
        module
            .global_named(name)
            .filter(|&id| !module.is_declaration(id) && !module.globals[id].linkage.is_local())
    }

    /// Takes a definition with all that it needs from this library. The names of what it needs from
    /// elsewhere go to `wanted`.
    fn take(
        &mut self,
        first: GlobalId,
        defined: &mut HashSet<Vec<u8>>,
        wanted: &mut Vec<Vec<u8>>,
    ) -> Result<(), Error> {
        self.reach.add(first);
        if self.needed.is_empty() {
            let module = self.content.module();
            STRUCTORS
                .iter()
                .filter_map(|name| module.global_named(name.as_bytes()))
                .for_each(|id| self.reach.add(id));
        }
        while let Some(id) = self.reach.next() {
            let module = self.content.module();
            let (name, linkage) = (module.name_of(id).to_vec(), module.globals[id].linkage);
            if module.is_declaration(id) {
                wanted.push(name);
            } else if linkage.is_local() || linkage == Linkage::Appending || defined.insert(name) {
                if let Content::Lazy(lazy) = &mut self.content {
                    lazy.load(&[id]).map_err(|cause| Error::new(lazy.module(), cause))?;
                }
                self.reach.follow(self.content.module(), id);
                self.needed.push(id);
            }
        }
        Ok(())
    }
}

/// Defines what `module` declares, and what that needs in turn, each from the first library that has it.
/// The libraries may need one another in any order. Gives the globals that were defined.
pub fn link_needed(module: &mut Module, mut libraries: Vec<Library<'_>>) -> Result<Vec<GlobalId>, Error> {
    let (mut wanted, mut defined) = (Vec::new(), HashSet::new());
    for id in module.globals.ids().filter(|&id| !module.globals[id].linkage.is_local()) {
        let name = module.name_of(id).to_vec();
        if module.is_declaration(id) { wanted.push(name) } else { _ = defined.insert(name) }
    }
    while let Some(name) = wanted.pop() {
        let found = libraries.iter_mut().find_map(|library| Some((library.exported(&name)?, library)));
        if let Some((id, library)) = found.filter(|_| !defined.contains(&name)) {
            library.take(id, &mut defined, &mut wanted)?;
        }
    }
    let mut added = Vec::new();
    for Library { content, mut needed, .. } in
        libraries.into_iter().filter(|library| !library.needed.is_empty())
    {
        let source = match content {
            Content::Lazy(lazy) => {
                let place = Error::new(lazy.module(), "");
                lazy.finish_as_loaded().map_err(|cause| Error { cause: cause.to_string(), ..place })?
            }
            Content::Whole(module) => *module,
        };
        needed.sort_unstable();
        added.extend(link_part(module, &source, &needed)?);
    }
    Ok(added)
}
