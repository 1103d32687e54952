//! Where the contents of nodes are kept.
//!
//! Most nodes of a large module are locations, so one of those takes 20 bytes in all. The heads lie apart from the
//! rest, since many checks ask only for the kind of an operand.

use cranelift_entity::PrimaryMap;

use super::debug_info::{NodeKind, location};
use super::interner::Span;
use super::metadata::{Md, Node, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// Referred to, but not defined yet.
    Reserved,
    /// Defined, but not yet compared with the other nodes.
    Pending,
    /// Being compared.
    Open,
    Settled,
}

/// A `DILocation` whose only numbers are its line and its column, as most nodes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlainLocation {
    /// The scope, and where it was inlined.
    pub refs: [Md; 2],
    ints: [u64; 1],
}

impl PlainLocation {
    #[inline(always)]
    pub(crate) fn new(refs: [Md; 2], line: u64, column: u64) -> PlainLocation {
        PlainLocation {
            refs,
            ints: [location::COLUMN.with_number(location::LINE.with_number(0, line), column)],
        }
    }

    #[inline(always)]
    pub(crate) fn line_and_column(&self) -> [u64; 2] {
        [location::LINE.number_in(self.ints[0]), location::COLUMN.number_in(self.ints[0])]
    }

    #[inline(always)]
    pub(crate) fn node(&self, distinct: bool) -> Node<'_> {
        Node { kind: NodeKind::Location, distinct, refs: &self.refs, ints: &self.ints }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub(crate) struct Head {
    pub(crate) kind: NodeKind,
    pub(crate) distinct: bool,
    pub(crate) state: State,
    is_plain_location: bool,
}

/// A plain location; or else, in the same bits, where the operands and the numbers of a node are.
#[derive(Clone, Copy, Debug)]
struct Content(PlainLocation);

impl Content {
    #[inline(always)]
    fn pooled(refs: Span, ints: Span) -> Content {
        let ints = [u64::from(ints.start) | u64::from(ints.len) << 32];
        Content(PlainLocation { refs: [Md(refs.start), Md(refs.len)], ints })
    }

    #[inline(always)]
    fn refs(&self) -> Span {
        Span { start: self.0.refs[0].0, len: self.0.refs[1].0 }
    }

    #[inline(always)]
    fn ints(&self) -> Span {
        Span { start: self.0.ints[0] as u32, len: (self.0.ints[0] >> 32) as u32 }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeStore {
    pub(crate) heads: PrimaryMap<NodeId, Head>,
    contents: PrimaryMap<NodeId, Content>,
    refs: Vec<Md>,
    ints: Vec<u64>,
}

impl NodeStore {
    #[inline(always)]
    pub(crate) fn node(&self, id: NodeId) -> Node<'_> {
        let (head, content) = (self.heads[id], &self.contents[id]);
        let (refs, ints): (&[Md], &[u64]) = if head.is_plain_location {
            (&content.0.refs, &content.0.ints)
        } else {
            (&self.refs[content.refs().range()], &self.ints[content.ints().range()])
        };
        Node { kind: head.kind, distinct: head.distinct, refs, ints }
    }

    #[inline(always)]
    pub(crate) fn plain_location(&self, id: NodeId) -> Option<&PlainLocation> {
        self.heads[id].is_plain_location.then(|| &self.contents[id].0)
    }

    #[inline(always)]
    pub(crate) fn refs(&self, id: NodeId) -> &[Md] {
        let content = &self.contents[id];
        if self.heads[id].is_plain_location { &content.0.refs } else { &self.refs[content.refs().range()] }
    }

    #[inline]
    pub(crate) fn refs_mut(&mut self, id: NodeId) -> &mut [Md] {
        let content = &mut self.contents[id];
        if self.heads[id].is_plain_location {
            &mut content.0.refs
        } else {
            &mut self.refs[content.refs().range()]
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, node: Node<'_>, state: State) -> NodeId {
        let (head, content) = self.pack(node, state);
        self.heads.push(head);
        self.contents.push(content)
    }

    #[inline(always)]
    pub(crate) fn replace(&mut self, id: NodeId, node: Node<'_>, state: State) {
        (self.heads[id], self.contents[id]) = self.pack(node, state);
    }

    #[inline(always)]
    fn pack(&mut self, node: Node<'_>, state: State) -> (Head, Content) {
        let Node { kind, distinct, refs, ints } = node.trimmed();
        let head = |is_plain_location| Head { kind, distinct, state, is_plain_location };
        if let (NodeKind::Location, &[scope, inlined_at], &[place]) = (kind, refs, ints) {
            return (head(true), Content(PlainLocation { refs: [scope, inlined_at], ints: [place] }));
        }
        (head(false), Content::pooled(Span::push(&mut self.refs, refs), Span::push(&mut self.ints, ints)))
    }

    /// The numbers of nodes, of operands and of numbers.
    pub(crate) fn lengths(&self) -> [usize; 3] {
        [self.heads.len(), self.refs.len(), self.ints.len()]
    }

    /// Makes room for so much more of each of [`NodeStore::lengths`], and for no more.
    pub(crate) fn make_room(&mut self, [nodes, refs, ints]: [usize; 3]) {
        self.heads.reserve_exact(nodes);
        self.contents.reserve_exact(nodes);
        self.refs.reserve_exact(refs);
        self.ints.reserve_exact(ints);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.heads.shrink_to_fit();
        self.contents.shrink_to_fit();
        self.refs.shrink_to_fit();
        self.ints.shrink_to_fit();
    }
}
