//! The debug locations of inlined code.

use bcforge_ir::debug_info::location::INLINED_AT;
use bcforge_ir::{Md, Metadata, NodeBuilder, NodeId, NodeKind};
use hashbrown::HashMap;

/// Appends one call site to the `inlinedAt` chains of a callee's locations.
pub(super) struct InlinedLocations {
    /// The location of the call. Without one, the copy gets no debug info.
    pub call: Option<NodeId>,
    /// A distinct copy of `call`, which tells two calls on one line apart.
    site: Option<NodeId>,
    done: HashMap<NodeId, NodeId>,
}

impl InlinedLocations {
    pub fn new(call: Option<NodeId>) -> InlinedLocations {
        InlinedLocations { call, site: None, done: HashMap::new() }
    }

    pub fn map(&mut self, metadata: &mut Metadata, location: NodeId) -> Option<NodeId> {
        let call = self.call?;
        let mut outer = *self.site.get_or_insert_with(|| {
            let site = NodeBuilder { distinct: true, ..metadata.node(call).into() };
            metadata.add(site.node())
        });
        let mut chain = Vec::new();
        let mut next = Some(location);
        while let Some(link) = next {
            if let Some(&mapped) = self.done.get(&link) {
                outer = mapped;
                break;
            }
            // Entering the link now ends a chain that runs in a circle.
            self.done.insert(link, outer);
            chain.push(link);
            next = metadata.node(link).get(INLINED_AT).as_node();
        }
        for link in chain.into_iter().rev() {
            let mut copy = NodeBuilder::from(metadata.node(link));
            copy.set(INLINED_AT, outer.into());
            outer = metadata.add(copy.node());
            self.done.insert(link, outer);
        }
        Some(outer)
    }

    /// A new `!llvm.loop` node, with its locations mapped.
    pub fn map_loop(&mut self, metadata: &mut Metadata, old: NodeId) -> NodeId {
        let mut copy = NodeBuilder { distinct: true, ..metadata.node(old).into() };
        let new = metadata.add(copy.node());
        let map = |md: Md| match md.as_node() {
            Some(node) if node == old => Some(new.into()),
            Some(node) if metadata.kind(node) == NodeKind::Location => self.map(metadata, node).map(Md::from),
            _ => Some(md),
        };
        copy.refs = copy.refs.into_iter().filter_map(map).collect();
        metadata.update(new, copy.node());
        new
    }
}
