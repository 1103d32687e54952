//! Printing a module while it is read, so that only one batch of its bodies is in memory at a time.
//!
//! That needs a module in which no body changes the text of anything before it. Most causes show in the declarations.
//! For one that shows only in a body, the text so far is given up, and the caller reads the module whole.

use std::io::{self, Write};

use super::LazyModule;
use super::body::weight;
use crate::text::Instalments;
use crate::upgrade::{self, LateBodies};
use crate::{Body, ConstId, Constant, Context, GlobalId, MdKind, Module, Name, NodeId, NodeKind, parallel};

/// What is left once a module is printed in batches.
#[derive(Debug)]
pub struct Printed {
    /// The module without its bodies.
    pub rest: Module,
    /// What must replace as many bytes at the start of the text. The order of the structures depends on the bodies.
    pub start: Vec<u8>,
}

/// How many constants and nodes a context had at some time.
#[derive(Clone, Copy, Default)]
struct Counts {
    constants: u32,
    nodes: u32,
}

impl Counts {
    fn of(ctx: &Context) -> Counts {
        Counts { constants: ctx.constants.ids().len() as u32, nodes: ctx.metadata.count() as u32 }
    }

    /// Whether the context has since gained the address of a block, or debug info, which is kept only if all is sound.
    fn has_obstacle_since(self, ctx: &Context) -> bool {
        let now = Counts::of(ctx);
        let is_address = |id: u32| matches!(ctx.constants[ConstId(id)], Constant::BlockAddress(..));
        (self.nodes..now.nodes).any(|id| ctx.metadata.kind(NodeId(id)) != NodeKind::Tuple)
            || (self.constants..now.constants).any(is_address)
    }
}

/// Whether stripping debug info may change any of these functions, though no node is debug info.
fn have_debug_annotations(module: &Module, functions: &[GlobalId]) -> bool {
    let kinds = upgrade::debug_attachments(&module.ctx);
    let is_annotated = |body: &Body| {
        !body.locations.is_empty() || body.may_have_records() || body.may_have_attachments(&kinds)
    };
    functions.iter().any(|&id| {
        module.globals[id].attachment(MdKind::DBG).is_some()
            || module.bodies.get(id).is_some_and(is_annotated)
    })
}

impl LazyModule<'_> {
    /// Whether the declarations allow [`LazyModule::print_in_batches`].
    pub fn suits_batches(&self) -> bool {
        let (module, ctx) = (&self.module, &self.module.ctx);
        let is_unnamed = |ty| ctx.types.as_struct(ty).is_some_and(|it| it.name == Some(Name::EMPTY));
        !self.keep_debug_info
            && self.unread.len() == self.definitions.len()
            && module.flag("Debug Info Version").is_none()
            && self.tables.is_modern()
            && !Counts::default().has_obstacle_since(ctx)
            && !ctx.types.ids().any(is_unnamed)
            && LateBodies::are_possible(module)
    }

    /// Writes the text of the module that [`LazyModule::finish`] would give. It must [suit](Self::suits_batches).
    ///
    /// `None` means that what was written is worthless. It is also the answer for a damaged body.
    pub fn print_in_batches(mut self, sink: &mut dyn Write) -> io::Result<Option<Printed>> {
        debug_assert!(self.suits_batches());
        // The other steps of `finish_as_loaded` concern only the addresses of blocks, and debug info.
        if upgrade::upgrade(&mut self.module, upgrade::Source::Bitcode).is_err() {
            return Ok(None);
        }
        upgrade::drop_outdated_debug_info(&mut self.module);
        let mut upgrades = LateBodies::new(&self.module);
        let mut text = Instalments::start(&self.module, sink)?;

        let functions = Vec::from_iter(self.module.globals.functions());
        let runs = parallel::runs(
            functions.iter().map(|id| self.unread.get(id).map_or(1, |it| weight(it, it.block.body))),
        );
        // Handles depend on the size of a batch, but the text does not depend on handles.
        let (batches, count) = parallel::batches(&runs);
        for batch in batches.into_iter().map(|batch| &functions[batch]) {
            if !self.read_plain_batch(batch, count) {
                return Ok(None);
            }
            upgrades.upgrade(&mut self.module, batch);
            text.add(&self.module, batch, count, sink)?;
            batch.iter().for_each(|&id| drop(self.module.bodies.take(id)));
        }
        Ok(text.finish(&self.module, sink)?.map(|start| Printed { rest: self.module, start }))
    }

    /// Reads the bodies of these functions, and says whether they are sound and concern nothing outside them.
    fn read_plain_batch(&mut self, functions: &[GlobalId], batches: usize) -> bool {
        let outside = |file: &Self| (file.metadata.blocks_with_roots, file.module.warnings.len());
        let (before, counts) = (outside(self), Counts::of(&self.module.ctx));
        let wanted = Vec::from_iter(functions.iter().filter_map(|id| self.unread.remove_entry(id)));
        self.read_batch(&wanted, batches).is_ok()
            && outside(self) == before
            && !counts.has_obstacle_since(&self.module.ctx)
            && !have_debug_annotations(&self.module, functions)
    }
}
