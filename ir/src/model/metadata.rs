//! Metadata.

use std::fmt;
use std::hash::{Hash, Hasher};

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::debug_info::{Field, NodeKind};
use super::interner::{HashIndex, Span};
use crate::{ConstId, Name};

handle! {
    /// A metadata node.
    NodeId, "node"
}

/// An operand of a node: null, a string, a constant or another node, packed into 32 bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Md(u32);

const TAG_BITS: u32 = 2;
const STRING: u32 = 1;
const CONST: u32 = 2;
const NODE: u32 = 3;

impl Md {
    /// `null`
    pub const NULL: Md = Md(0);

    #[inline]
    fn unpack(self, tag: u32) -> Option<u32> {
        (self.0 & ((1 << TAG_BITS) - 1) == tag).then_some(self.0 >> TAG_BITS)
    }

    /// Whether this is `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self == Md::NULL
    }

    /// The string, if this is one.
    #[inline]
    pub fn as_string(self) -> Option<Name> {
        self.unpack(STRING).map(Name)
    }

    /// The constant, if this is one.
    #[inline]
    pub fn as_const(self) -> Option<ConstId> {
        self.unpack(CONST).map(ConstId)
    }

    /// The node, if this is one.
    #[inline]
    pub fn as_node(self) -> Option<NodeId> {
        self.unpack(NODE).map(NodeId)
    }
}

macro_rules! md_from {
    ($($handle:ident $tag:ident),*) => {$(
        impl From<$handle> for Md {
            #[inline]
            fn from(id: $handle) -> Md {
                Md(id.0 << TAG_BITS | $tag)
            }
        }
    )*};
}

md_from!(Name STRING, ConstId CONST, NodeId NODE);

impl fmt::Debug for Md {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_string(), self.as_const(), self.as_node()) {
            (Some(name), ..) => name.fmt(f),
            (_, Some(constant), _) => constant.fmt(f),
            (.., Some(node)) => node.fmt(f),
            _ => f.write_str("null"),
        }
    }
}

/// The content of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node<'a> {
    /// A plain tuple, or one of the debug-info kinds.
    pub kind: NodeKind,
    /// Whether the node has an identity of its own. Equal nodes that do not are one node.
    pub distinct: bool,
    /// The operands. For a debug-info node, [`Node::get`] picks one by its field.
    pub refs: &'a [Md],
    /// The numbers of a debug-info node, which [`Node::int`] picks from, perhaps without zeros at the end; or
    /// those of a `DIExpression`.
    pub ints: &'a [u64],
}

impl Hash for Node<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self.refs, self.ints) {
            (&[scope, inlined_at], &[line, column]) => {
                (scope, inlined_at, line ^ column.rotate_left(32)).hash(state)
            }
            (refs, ints) => (self.kind, refs, ints).hash(state),
        }
    }
}

impl Node<'_> {
    /// The form in which a node is stored. Most nodes are locations, so these drop the zeros after their column.
    #[inline(always)]
    fn trimmed(self) -> Self {
        match (self.kind, self.ints) {
            (NodeKind::Location, [_, _, 0, 0, 0]) => Node { ints: &self.ints[..2], ..self },
            _ => self,
        }
    }

    /// The operand in a field of this node's kind.
    #[inline]
    pub fn get(&self, field: Field) -> Md {
        debug_assert!(field.ty.is_ref());
        self.refs.get(field.slot()).copied().unwrap_or_default()
    }

    /// The number in a field of this node's kind.
    #[inline]
    pub fn int(&self, field: Field) -> u64 {
        debug_assert!(!field.ty.is_ref());
        self.ints.get(field.slot()).copied().unwrap_or_default()
    }
}

/// A node being put together or changed.
#[derive(Clone, Debug)]
pub struct NodeBuilder {
    /// See [`Node::kind`].
    pub kind: NodeKind,
    /// See [`Node::distinct`].
    pub distinct: bool,
    /// See [`Node::refs`].
    pub refs: Vec<Md>,
    /// See [`Node::ints`].
    pub ints: Vec<u64>,
}

impl NodeBuilder {
    /// A node whose fields have their defaults.
    pub fn new(kind: NodeKind) -> NodeBuilder {
        let mut builder = NodeBuilder { kind, distinct: false, refs: Vec::new(), ints: Vec::new() };
        builder.reset(kind);
        builder
    }

    /// Starts over, reusing the storage.
    #[inline]
    pub fn reset(&mut self, kind: NodeKind) {
        self.kind = kind;
        self.distinct = false;
        self.refs.clear();
        self.refs.resize(kind.ref_count(), Md::NULL);
        self.ints.clear();
        self.ints.extend_from_slice(kind.default_ints());
    }

    /// Sets the operand in a field of this node's kind.
    #[inline]
    pub fn set(&mut self, field: Field, md: Md) {
        debug_assert!(field.ty.is_ref());
        self.refs[field.slot()] = md;
    }

    /// Sets the number in a field of this node's kind.
    #[inline]
    pub fn set_int(&mut self, field: Field, value: u64) {
        debug_assert!(!field.ty.is_ref());
        self.ints[field.slot()] = value;
    }

    /// The node as it stands.
    #[inline]
    pub fn node(&self) -> Node<'_> {
        Node { kind: self.kind, distinct: self.distinct, refs: &self.refs, ints: &self.ints }
    }
}

impl From<Node<'_>> for NodeBuilder {
    fn from(node: Node<'_>) -> NodeBuilder {
        let mut ints = node.ints.to_vec();
        ints.resize(ints.len().max(node.kind.default_ints().len()), 0);
        NodeBuilder { kind: node.kind, distinct: node.distinct, refs: node.refs.to_vec(), ints }
    }
}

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
    /// The line and the column.
    pub ints: [u64; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    pub(crate) kind: NodeKind,
    pub(crate) distinct: bool,
    pub(crate) state: State,
}

/// With this layout the head has one place in both forms, and is read without a branch.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub(crate) enum Stored {
    Inline(Head, PlainLocation),
    Pooled { head: Head, refs: Span, ints: Span },
}

impl Stored {
    #[inline(always)]
    pub(crate) fn head(&self) -> &Head {
        let (Stored::Inline(head, _) | Stored::Pooled { head, .. }) = self;
        head
    }

    #[inline(always)]
    pub(crate) fn head_mut(&mut self) -> &mut Head {
        let (Stored::Inline(head, _) | Stored::Pooled { head, .. }) = self;
        head
    }
}

/// How many handles lead to one part of the index.
const NODES_PER_SHARD: usize = 2048;

/// The nodes of a module. They can form cycles and chains of any length: do not recurse over them.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub(crate) nodes: PrimaryMap<NodeId, Stored>,
    refs: Vec<Md>,
    ints: Vec<u64>,
    /// The settled nodes that are not distinct, by [`Metadata::shard`].
    index: Vec<HashIndex<NodeId>>,
    /// The nodes that were defined since the last [`Metadata::settle`].
    pub(crate) pending: Vec<NodeId>,
    /// One more than the offset in the source text; 0 if there is none.
    positions: SecondaryMap<NodeId, u32>,
}

impl Metadata {
    /// The content of a node.
    #[inline]
    pub fn node(&self, id: NodeId) -> Node<'_> {
        let stored = &self.nodes[id];
        let (refs, ints): (&[Md], &[u64]) = match stored {
            Stored::Inline(_, location) => (&location.refs, &location.ints),
            Stored::Pooled { refs, ints, .. } => (&self.refs[refs.range()], &self.ints[ints.range()]),
        };
        Node { kind: stored.head().kind, distinct: stored.head().distinct, refs, ints }
    }

    /// The content of a node that is a plain location.
    #[inline(always)]
    pub fn plain_location(&self, id: NodeId) -> Option<&PlainLocation> {
        if let Stored::Inline(_, location) = &self.nodes[id] { Some(location) } else { None }
    }

    /// Whether a node has an identity of its own.
    #[inline]
    pub fn is_distinct(&self, id: NodeId) -> bool {
        self.nodes[id].head().distinct
    }

    /// The kind of a node.
    #[inline]
    pub fn kind(&self, id: NodeId) -> NodeKind {
        self.nodes[id].head().kind
    }

    /// The kind and the operands of a node.
    #[inline(always)]
    pub fn outline(&self, id: NodeId) -> (NodeKind, &[Md]) {
        match &self.nodes[id] {
            Stored::Inline(_, location) => (NodeKind::Location, &location.refs),
            Stored::Pooled { head, refs, .. } => (head.kind, &self.refs[refs.range()]),
        }
    }

    /// The operands of a node, for changing them. The index is not updated.
    #[inline]
    pub(crate) fn refs_mut(&mut self, id: NodeId) -> &mut [Md] {
        match &mut self.nodes[id] {
            Stored::Inline(_, location) => &mut location.refs,
            Stored::Pooled { refs, .. } => &mut self.refs[refs.range()],
        }
    }

    /// The constants among the operands of all nodes, with repeats.
    pub(crate) fn constants(&self) -> impl Iterator<Item = ConstId> + '_ {
        self.nodes.keys().flat_map(|id| self.outline(id).1).filter_map(|md| md.as_const())
    }

    /// The content of `md`, if it is a node of this kind.
    #[inline]
    pub fn node_of_kind(&self, md: Md, kind: NodeKind) -> Option<Node<'_>> {
        md.as_node().filter(|&id| self.kind(id) == kind).map(|id| self.node(id))
    }

    /// One more than the highest [`NodeId`], for sizing side tables. Not every node is in use.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Adds a distinct node, or finds or adds one that is not.
    pub fn add(&mut self, node: Node<'_>) -> NodeId {
        self.add_inline(node)
    }

    /// [`Metadata::add`], for a caller that knows the size of the node.
    #[inline(always)]
    pub(crate) fn add_inline(&mut self, node: Node<'_>) -> NodeId {
        let node = node.trimmed();
        if node.distinct {
            let stored = self.store(node, State::Settled);
            return self.nodes.push(stored);
        }
        let shard = Metadata::shard(node.refs);
        if shard >= self.index.len() {
            self.add_shards(shard);
        }
        let hash = self.index[shard].hash(node);
        // A reference to `node` would hide its size from the compiler.
        let this = &*self;
        if let Some(id) = self.index[shard].find(hash, move |id| this.node(id) == node) {
            return id;
        }
        let stored = self.store(node, State::Settled);
        let id = self.nodes.push(stored);
        self.index[shard].insert(hash, id);
        id
    }

    /// The part of the index that a node with these operands belongs in. It goes by the latest operand, so nodes
    /// that are made together share a part, which stays in the cache.
    #[inline(always)]
    fn shard(refs: &[Md]) -> usize {
        refs.iter().map(|md| md.as_node().map_or(0, |id| id.0)).max().unwrap_or(0) as usize / NODES_PER_SHARD
    }

    #[cold]
    fn add_shards(&mut self, last: usize) {
        for shard in self.index.len()..=last {
            self.index.push(HashIndex::default());
            // A small module has only the first.
            self.index[shard].reserve(if shard == 0 { 0 } else { NODES_PER_SHARD * 3 / 4 });
        }
    }

    /// Enters a node in the index, unless an equal one is there. Then it gives that.
    #[inline(always)]
    pub(crate) fn enter_in_index(&mut self, id: NodeId) -> Option<NodeId> {
        let shard = Metadata::shard(self.outline(id).1);
        if shard >= self.index.len() {
            self.add_shards(shard);
        }
        let node = self.node(id);
        let hash = self.index[shard].hash(node);
        let equal = self.index[shard].find(hash, |other| self.node(other) == node);
        if equal.is_none() {
            self.index[shard].insert(hash, id);
        }
        equal
    }

    pub(crate) fn remove_from_index(&mut self, id: NodeId) {
        let (node, shard) = (self.node(id), Metadata::shard(self.outline(id).1));
        if let Some(hash) = self.index.get(shard).map(|index| index.hash(node)) {
            self.index[shard].remove(hash, |other| other == id);
        }
    }

    /// The lengths of the lists that grow with the nodes.
    pub(crate) fn lengths(&self) -> [usize; 3] {
        [self.nodes.len(), self.refs.len(), self.ints.len()]
    }

    /// Makes room for so many more items in each list of [`Metadata::lengths`], and for no more.
    pub(crate) fn make_room(&mut self, [nodes, refs, ints]: [usize; 3]) {
        self.nodes.reserve_exact(nodes);
        self.refs.reserve_exact(refs);
        self.ints.reserve_exact(ints);
    }

    /// Gives back the room that a reader took while it did not know how many nodes there are.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.refs.shrink_to_fit();
        self.ints.shrink_to_fit();
        self.pending.shrink_to_fit();
    }

    /// `!{...}`
    pub fn tuple(&mut self, refs: &[Md]) -> NodeId {
        self.add(Node { kind: NodeKind::Tuple, distinct: false, refs, ints: &[] })
    }

    /// `!DIExpression(...)`
    pub fn expression(&mut self, ints: &[u64]) -> NodeId {
        self.add(Node { kind: NodeKind::Expression, distinct: false, refs: &[], ints })
    }

    /// Replaces the content of a distinct node, which stays distinct. This is how cycles are made.
    ///
    /// # Panics
    /// If the node is not distinct.
    pub fn update(&mut self, id: NodeId, node: Node<'_>) {
        assert!(self.is_distinct(id), "only a distinct node can be changed");
        self.nodes[id] = self.store(Node { distinct: true, ..node }, self.nodes[id].head().state);
    }

    /// Replaces the content of any node, which may then equal another. A reader merges the two again.
    pub(crate) fn overwrite(&mut self, id: NodeId, node: Node<'_>) {
        self.nodes[id] = self.store(node, State::Settled);
    }

    /// The byte offset of a node in the text that it was parsed from.
    pub fn position(&self, id: NodeId) -> Option<usize> {
        (self.positions[id] as usize).checked_sub(1)
    }

    /// Of equal nodes, the first gives the place.
    #[inline]
    pub(crate) fn set_position(&mut self, id: NodeId, offset: usize) {
        if self.positions.values().len() <= id.0 as usize {
            self.positions.resize(self.nodes.len());
        }
        if self.positions[id] == 0 {
            self.positions[id] = offset as u32 + 1;
        }
    }

    #[inline(always)]
    pub(crate) fn store(&mut self, node: Node<'_>, state: State) -> Stored {
        let node = node.trimmed();
        let head = Head { kind: node.kind, distinct: node.distinct, state };
        if let (NodeKind::Location, Ok(refs), Ok(ints)) =
            (node.kind, node.refs.try_into(), node.ints.try_into())
        {
            return Stored::Inline(head, PlainLocation { refs, ints });
        }
        let (refs, ints) = (Span::push(&mut self.refs, node.refs), Span::push(&mut self.ints, node.ints));
        Stored::Pooled { head, refs, ints }
    }
}
