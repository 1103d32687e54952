//! Writing bitcode for an older LLVM.
//!
//! ```
//! use bcforge_ir::{LlvmVersion, ReadOptions, downgrade};
//!
//! let text = b"declare void @look(ptr captures(none) dead_on_return)";
//! let module = bcforge_ir::read(text, &ReadOptions::new("look.ll"))?;
//! let old = LlvmVersion::new(15).unwrap();
//! let written = downgrade::write(module, old)?;
//! assert_eq!(written.dropped[0].what, "the attribute `dead_on_return`");
//! assert!(downgrade::obstacles(&written.bitcode, old)?.is_empty());
//! # Ok::<(), bcforge_ir::Error>(())
//! ```
//!
//! The module is rewritten until it holds only what the old version has, and the writer then uses that
//! version's record layouts. The rewritten module is no longer valid IR of today, so nobody else sees it.
//! A hint may be dropped. Anything else gets an equivalent, or is an error.

mod atomics;
mod attachments;
mod attributes;
mod constants;
mod data_layout;
mod debug_info;
mod debug_records;
mod emit;
mod globals;
mod instructions;
mod intrinsics;
mod typed_pointers;

use std::collections::BTreeMap;
use std::fmt::Display;

pub use crate::bitcode::obstacles::{Obstacle, obstacles};
use crate::error::{Error, Result};
use crate::text::spell_name;
use crate::version::since;
use crate::{Body, GlobalId, LlvmVersion, Module, bitcode};

/// Bitcode for an older LLVM.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The file.
    pub bitcode: Vec<u8>,
    /// The hints and debug info that the old version has no place for.
    pub dropped: Vec<Dropped>,
}

/// One kind of thing that was left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// What it is, such as ``the flag `disjoint` ``.
    pub what: String,
    /// The first version of LLVM that has it.
    pub since: u8,
}

/// Writes a module, which must pass the verifier, as bitcode that `version` reads with the same meaning.
///
/// It is an error if the module has something that `version` cannot express. The message names that, its
/// function and the first version that has it.
pub fn write(mut module: Module, version: LlvmVersion) -> Result<Written> {
    let mut target = Target { version, dropped: BTreeMap::new() };
    if version < LlvmVersion::LATEST {
        data_layout::downgrade(&mut module, &target)?;
        debug_info::downgrade(&mut module, &mut target);
        debug_records::downgrade(&mut module, &mut target)?;
        intrinsics::downgrade(&mut module, &mut target)?;
        instructions::downgrade(&mut module, &mut target)?;
        constants::downgrade(&mut module, &mut target)?;
        attributes::downgrade(&mut module, &mut target)?;
        attachments::downgrade(&mut module, &mut target)?;
        globals::downgrade(&mut module, &mut target)?;
    }
    if !version.has(since::OPAQUE_POINTERS) {
        typed_pointers::introduce(&mut module, &target)?;
    }
    let dropped = target.dropped.into_iter().map(|(what, since)| Dropped { what, since }).collect();
    Ok(Written { bitcode: bitcode::write_in_format(&module, version)?, dropped })
}

/// The version being written for, and what it has cost so far.
struct Target {
    version: LlvmVersion,
    dropped: BTreeMap<String, u8>,
}

impl Target {
    fn has(&self, since: u8) -> bool {
        self.version.has(since)
    }

    /// Whether a hint must go, which is then noted.
    fn drops(&mut self, since: u8, what: impl Display) -> bool {
        if !self.has(since) {
            self.dropped.insert(what.to_string(), since);
        }
        !self.has(since)
    }

    /// Refuses something that has no older equivalent, if it is too new.
    fn needs(&self, since: u8, what: impl Display) -> Result<()> {
        if self.has(since) { Ok(()) } else { Err(self.refusal(since, what)) }
    }

    fn refusal(&self, since: u8, what: impl Display) -> Error {
        Error::new(format!(
            "{what} cannot be written for {}: the first version that has it is {since}",
            self.version
        ))
    }
}

/// Adds to an error the global that it concerns.
fn in_global(module: &Module, id: GlobalId, error: Error) -> Error {
    let position = module.globals[id].position.map(|offset| offset as usize);
    error.or_at(position).within(format_args!("in {}", spell_name(b'@', module.name_of(id))))
}

/// Calls `edit` with each body, which is out of the module meanwhile.
fn each_body(
    module: &mut Module,
    mut edit: impl FnMut(&mut Module, GlobalId, &mut Body) -> Result<()>,
) -> Result<()> {
    for id in module.globals.order.clone() {
        let Some(mut body) = module.bodies.take(id) else { continue };
        edit(module, id, &mut body).map_err(|error| in_global(module, id, error))?;
        module.bodies.insert(id, body);
    }
    Ok(())
}

/// Calls `edit` with each global.
fn each_global(module: &mut Module, mut edit: impl FnMut(&mut Module, GlobalId) -> Result<()>) -> Result<()> {
    let ids = module.globals.order.clone();
    ids.into_iter().try_for_each(|id| edit(module, id).map_err(|error| in_global(module, id, error)))
}
