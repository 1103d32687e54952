//! Where the chains through debug info end, found for all nodes at once so that each link is followed once.

use std::hint::select_unpredictable;

use bcforge_ir::debug_info::{derived_type, lexical_block, lexical_block_file, location};
use bcforge_ir::{Context, Md, Node, NodeId, NodeKind};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

/// For each node, the last of its chain; none if the chain is broken or is a cycle.
///
/// A lexical block leads to its scope; a location to where it was inlined or else to its scope; and a
/// derived type without a size to its base type.
pub struct Chains(Vec<PackedOption<NodeId>>);

/// The next link, or `None` if the chain ends here.
#[inline(always)]
fn next(ctx: &Context, id: NodeId) -> Option<Md> {
    let node = || ctx.metadata.node(id);
    match ctx.metadata.kind(id) {
        NodeKind::LexicalBlock => Some(node().get(lexical_block::SCOPE)),
        NodeKind::LexicalBlockFile => Some(node().get(lexical_block_file::SCOPE)),
        NodeKind::Location => {
            let node = Node {
                kind: NodeKind::Location,
                distinct: false,
                refs: ctx.metadata.outline(id).1,
                ints: &[],
            };
            let caller = node.get(location::INLINED_AT);
            Some(if caller.is_null() { node.get(location::SCOPE) } else { caller })
        }
        NodeKind::DerivedType => (ctx.md_u64(node().get(derived_type::SIZE)).unwrap_or(0) == 0)
            .then(|| node().get(derived_type::BASE_TYPE)),
        _ => None,
    }
}

impl Chains {
    pub fn new(ctx: &Context) -> Self {
        let mut ends = vec![PackedOption::default(); ctx.metadata.count()];
        let mut seen = vec![false; ends.len()];
        let mut path = Vec::new();
        for start in (0..ends.len()).map(NodeId::new) {
            if seen[start.index()] {
                continue;
            }
            // Most nodes are locations that lead to an earlier node.
            if let Some([scope, caller]) = ctx.metadata.plain_location(start).map(|it| it.refs)
                && let Some(link) = select_unpredictable(caller.is_null(), scope, caller).as_node()
                && link < start
            {
                (seen[start.index()], ends[start.index()]) = (true, ends[link.index()]);
                continue;
            }
            let mut id = start;
            let end = loop {
                seen[id.index()] = true;
                match next(ctx, id).map(Md::as_node) {
                    None => break id.into(),
                    Some(None) => break PackedOption::default(),
                    // In a cycle this is still unset.
                    Some(Some(link)) if seen[link.index()] => break ends[link.index()],
                    Some(Some(link)) => path.push(std::mem::replace(&mut id, link)),
                }
            };
            ends[id.index()] = end;
            while let Some(id) = path.pop() {
                ends[id.index()] = end;
            }
        }
        Self(ends)
    }

    #[inline]
    pub fn end(&self, start: Md) -> Option<NodeId> {
        self.0[start.as_node()?.index()].expand()
    }

    /// The subprogram that a local scope is in; for a location, the one that it was finally inlined into.
    #[inline]
    pub fn subprogram(&self, ctx: &Context, start: Md) -> Option<NodeId> {
        self.end(start).filter(|&end| ctx.metadata.kind(end) == NodeKind::Subprogram)
    }
}
