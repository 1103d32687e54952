//! Places in the source, from debug info.
//!
//! The module may be invalid, so no node is assumed to be of the right kind, and no chain to have an end.

use std::{fmt, iter};

use bcforge_ir::debug_info::{Field, file, lexical_block, lexical_block_file, location, subprogram};
use bcforge_ir::{Md, Node, NodeId, NodeKind};

use super::Name;
use crate::Module;

/// A place in the source. It displays as `file:line:column`, without a column that is 0.
#[derive(Clone, Copy, Debug)]
pub struct Location<'m> {
    module: &'m Module,
    /// A `DILocation` or a `DISubprogram`.
    id: NodeId,
}

impl<'m> Location<'m> {
    pub(super) fn new(module: &'m Module, id: NodeId) -> Option<Location<'m>> {
        let is_place =
            matches!(module.model.ctx.metadata.kind(id), NodeKind::Location | NodeKind::Subprogram);
        is_place.then_some(Location { module, id })
    }

    fn node(self, md: Md) -> Option<Node<'m>> {
        Some(self.module.model.ctx.metadata.node(md.as_node()?))
    }

    fn as_kind(self, kind: NodeKind) -> Option<Node<'m>> {
        self.module.model.ctx.metadata.node_of_kind(self.id.into(), kind)
    }

    fn string(self, node: Option<Node<'m>>, field: Field) -> Name<'m> {
        Name::new(node.and_then(|node| self.module.model.ctx.md_str(node.get(field))).unwrap_or_default())
    }

    /// The scopes around the place, from the innermost out to the subprogram.
    fn scopes(self) -> impl Iterator<Item = Node<'m>> {
        let innermost =
            self.as_kind(NodeKind::Location).map_or(self.id.into(), |node| node.get(location::SCOPE));
        let outer = move |scope: &Node<'m>| match scope.kind {
            NodeKind::LexicalBlock => self.node(scope.get(lexical_block::SCOPE)),
            NodeKind::LexicalBlockFile => self.node(scope.get(lexical_block_file::SCOPE)),
            _ => None,
        };
        iter::successors(self.node(innermost), outer).take(self.module.model.ctx.metadata.count())
    }

    fn file_node(self) -> Option<Node<'m>> {
        let scope = self.scopes().next()?;
        let field = match scope.kind {
            NodeKind::Subprogram => subprogram::FILE,
            NodeKind::LexicalBlock => lexical_block::FILE,
            NodeKind::LexicalBlockFile => lexical_block_file::FILE,
            _ => return None,
        };
        self.module.model.ctx.metadata.node_of_kind(scope.get(field), NodeKind::File)
    }

    /// The file as the compiler was given it, which may be relative to [`Location::directory`].
    pub fn file(self) -> Name<'m> {
        self.string(self.file_node(), file::FILENAME)
    }

    /// The directory that the compiler ran in.
    pub fn directory(self) -> Name<'m> {
        self.string(self.file_node(), file::DIRECTORY)
    }

    /// The line from 1, or 0 for code that has no one line.
    pub fn line(self) -> u32 {
        let node = self.module.model.ctx.metadata.node(self.id);
        node.int(if node.kind == NodeKind::Location { location::LINE } else { subprogram::LINE }) as u32
    }

    /// The column from 1, or 0 if it is not known.
    pub fn column(self) -> u32 {
        self.as_kind(NodeKind::Location).map_or(0, |node| node.int(location::COLUMN) as u32)
    }

    /// The source's own name for the function that the place is in, which is not mangled.
    pub fn function_name(self) -> Name<'m> {
        self.string(self.scopes().find(|scope| scope.kind == NodeKind::Subprogram), subprogram::NAME)
    }

    /// The calls through which this code was inlined, from the innermost out to the function that it is now in.
    pub fn inlined_at(self) -> impl Iterator<Item = Location<'m>> + use<'m> {
        let caller = |inner: &Location<'m>| {
            Location::new(
                inner.module,
                inner.as_kind(NodeKind::Location)?.get(location::INLINED_AT).as_node()?,
            )
        };
        iter::successors(caller(&self), caller).take(self.module.model.ctx.metadata.count())
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column() {
            0 => write!(f, "{}:{}", self.file(), self.line()),
            column => write!(f, "{}:{}:{column}", self.file(), self.line()),
        }
    }
}
