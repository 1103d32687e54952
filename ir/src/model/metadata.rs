//! Metadata.

use std::fmt;
use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;

use super::debug_info::{Field, NodeKind};
use super::interner::HashIndex;
use super::node_store::{NodeStore, PlainLocation, State};
use crate::{ConstId, Name};

handle! {
    /// A metadata node.
    NodeId, "node"
}

/// An operand of a node: null, a string, a constant or another node, packed into 32 bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Md(pub(super) u32);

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
    /// The numbers of a debug-info node, which [`Node::int`] picks from; or those of a `DIExpression`. Two fields
    /// may share a word, and zeros at the end may be left out.
    pub ints: &'a [u64],
}

impl Hash for Node<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self.refs, self.ints) {
            (&[scope, inlined_at], &[place]) => (scope, inlined_at, place).hash(state),
            (refs, ints) => (self.kind, refs, ints).hash(state),
        }
    }
}

impl Node<'_> {
    /// The form in which a node is stored. Most nodes are locations, so these drop the zeros after their column.
    #[inline(always)]
    pub(super) fn trimmed(self) -> Self {
        match (self.kind, self.ints) {
            (NodeKind::Location, [_, 0, 0, 0]) => Node { ints: &self.ints[..1], ..self },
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
        field.number_in(self.ints.get(field.slot()).copied().unwrap_or_default())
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
    #[inline(always)]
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
        self.ints[field.slot()] = field.with_number(self.ints[field.slot()], value);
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

/// How many handles lead to one part of the index.
const NODES_PER_SHARD: usize = 2048;

/// The nodes of a module. They can form cycles and chains of any length: do not recurse over them.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub(crate) nodes: NodeStore,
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
        self.nodes.node(id)
    }

    /// The content of a node that is a plain location.
    #[inline(always)]
    pub fn plain_location(&self, id: NodeId) -> Option<&PlainLocation> {
        self.nodes.plain_location(id)
    }

    /// Whether a node has an identity of its own.
    #[inline]
    pub fn is_distinct(&self, id: NodeId) -> bool {
        self.nodes.heads[id].distinct
    }

    /// The kind of a node.
    #[inline]
    pub fn kind(&self, id: NodeId) -> NodeKind {
        self.nodes.heads[id].kind
    }

    /// Whether `md` is a node of this kind. Nothing branches on what it is.
    #[inline(always)]
    pub fn is_kind(&self, md: Md, kind: NodeKind) -> bool {
        let head = self.nodes.heads.get(NodeId(md.0 >> TAG_BITS));
        md.as_node().is_some() & head.is_some_and(|head| head.kind == kind)
    }

    /// The kind and the operands of a node.
    #[inline(always)]
    pub fn outline(&self, id: NodeId) -> (NodeKind, &[Md]) {
        (self.kind(id), self.nodes.refs(id))
    }

    /// The constants among the operands of all nodes, with repeats.
    pub(crate) fn constants(&self) -> impl Iterator<Item = ConstId> + '_ {
        self.nodes.heads.keys().flat_map(|id| self.outline(id).1).filter_map(|md| md.as_const())
    }

    /// The content of `md`, if it is a node of this kind.
    #[inline]
    pub fn node_of_kind(&self, md: Md, kind: NodeKind) -> Option<Node<'_>> {
        md.as_node().filter(|&id| self.kind(id) == kind).map(|id| self.node(id))
    }

    /// One more than the highest [`NodeId`], for sizing side tables. Not every node is in use.
    pub fn count(&self) -> usize {
        self.nodes.heads.len()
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
            return self.nodes.push(node, State::Settled);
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
        let id = self.nodes.push(node, State::Settled);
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

    /// Makes room for so many nodes that are used before they are defined.
    pub(crate) fn make_room_for_text(&mut self, nodes: usize) {
        self.nodes.make_room([nodes, 0, 0]);
        self.pending.reserve_exact(nodes);
        self.positions.resize(nodes);
    }

    /// Gives back the room that a reader took while it did not know how many nodes there are.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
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
        self.nodes.replace(id, Node { distinct: true, ..node }, self.nodes.heads[id].state);
    }

    /// Replaces the content of any node, which may then equal another. A reader merges the two again.
    pub(crate) fn overwrite(&mut self, id: NodeId, node: Node<'_>) {
        self.nodes.replace(id, node, State::Settled);
    }

    /// The byte offset of a node in the text that it was parsed from.
    pub fn position(&self, id: NodeId) -> Option<usize> {
        (self.positions[id] as usize).checked_sub(1)
    }

    /// Of equal nodes, the first gives the place.
    #[inline]
    pub(crate) fn set_position(&mut self, id: NodeId, offset: usize) {
        if self.positions.values().len() <= id.0 as usize {
            self.positions.resize(self.count());
        }
        if self.positions[id] == 0 {
            self.positions[id] = offset as u32 + 1;
        }
    }
}
