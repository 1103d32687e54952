//! Uniquing of nodes that were read with forward references.
//!
//! A reader reserves a handle for a node that is referred to before its definition, and defines it
//! later. Nodes that depend on one stay pending until `settle`, which visits them operands first and
//! merges each into an equal node if there is one. Inside a cycle some operand is visited too late,
//! so a node is compared again whenever one of its operands is merged away. A node that is its own
//! operand becomes distinct, as in LLVM.

use hashbrown::HashMap;

use super::node_store::State;
use crate::debug_info::NodeKind;
use crate::{Md, Metadata, Node, NodeId};

/// What replaces each node that `settle` merged away.
#[derive(Default)]
pub(crate) struct Merges(HashMap<NodeId, Md>);

impl Merges {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes a reserved node stand for something else.
    pub(crate) fn insert(&mut self, reserved: NodeId, replacement: Md) {
        if self.apply(replacement) != reserved.into() {
            self.0.insert(reserved, replacement);
        }
    }

    #[inline(always)]
    pub(crate) fn apply(&self, md: Md) -> Md {
        if self.is_empty() { md } else { self.follow(md) }
    }

    fn follow(&self, mut md: Md) -> Md {
        while let Some(&next) = md.as_node().and_then(|id| self.0.get(&id)) {
            md = next;
        }
        md
    }
}

impl Metadata {
    /// A handle for a node that will be defined later. Until then it is an empty tuple.
    #[inline]
    pub(crate) fn reserve(&mut self) -> NodeId {
        self.nodes
            .push(Node { kind: NodeKind::Tuple, distinct: false, refs: &[], ints: &[] }, State::Reserved)
    }

    #[inline(always)]
    fn state(&self, id: NodeId) -> State {
        self.nodes.heads[id].state
    }

    pub(crate) fn is_reserved(&self, id: NodeId) -> bool {
        self.state(id) == State::Reserved
    }

    /// Defines a reserved node. A distinct one is never merged, so it counts as settled, and only its operands
    /// may still change.
    #[inline(always)]
    pub(crate) fn define(&mut self, id: NodeId, node: Node<'_>) {
        self.nodes.replace(id, node, if node.distinct { State::Settled } else { State::Pending });
        self.pending.push(id);
    }

    /// Like `add`, for a node whose operands may be reserved or pending.
    #[inline(always)]
    pub(crate) fn add_unsettled(&mut self, node: Node<'_>) -> NodeId {
        for md in node.refs {
            if md.as_node().is_some_and(|id| self.state(id) != State::Settled) {
                let id = self.reserve();
                self.define(id, node);
                return id;
            }
        }
        self.add_inline(node)
    }

    /// Uniques the pending nodes. The caller applies `merges` to the references that it holds.
    pub(crate) fn settle(&mut self, merges: &mut Merges) {
        let mut pending = std::mem::take(&mut self.pending);
        let mut stack: Vec<NodeId> = Vec::new();
        for &root in &pending {
            if self.state(root) == State::Settled {
                continue;
            }
            stack.push(root);
            while let Some(&id) = stack.last() {
                if self.state(id) == State::Pending {
                    self.open(id, merges, &mut stack);
                    continue;
                }
                stack.pop();
                if self.state(id) == State::Open {
                    self.unique(id, merges);
                }
            }
        }
        if !merges.is_empty() {
            self.propagate(&pending, merges);
        }
        pending.clear();
        self.pending = pending;
    }

    /// Puts the pending operands of a node on the stack.
    fn open(&mut self, id: NodeId, merges: &Merges, stack: &mut Vec<NodeId>) {
        self.nodes.heads[id].state = State::Open;
        for &md in self.outline(id).1 {
            stack.extend(merges.apply(md).as_node().filter(|&operand| self.state(operand) == State::Pending));
        }
    }

    /// Brings a node's operands up to date, then indexes it or merges it. Returns whether it merged.
    fn unique(&mut self, id: NodeId, merges: &mut Merges) -> bool {
        let mut holds_itself = false;
        for md in self.nodes.refs_mut(id) {
            *md = merges.apply(*md);
            holds_itself |= *md == id.into();
        }
        let head = &mut self.nodes.heads[id];
        head.state = State::Settled;
        head.distinct |= holds_itself;
        if head.distinct {
            return false;
        }
        let equal = self.enter_in_index(id);
        if let Some(other) = equal {
            merges.insert(id, other.into());
        }
        equal.is_some()
    }

    /// Compares again the nodes that still refer to one that was merged away.
    fn propagate(&mut self, nodes: &[NodeId], merges: &mut Merges) {
        let mut users: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
        let mut stale: Vec<NodeId> = Vec::new();
        for &id in nodes.iter().filter(|&id| !merges.0.contains_key(id)) {
            let refs = self.node(id).refs;
            if refs.iter().any(|&md| merges.apply(md) != md) {
                stale.push(id);
            }
            for operand in refs.iter().filter_map(|&md| merges.apply(md).as_node()) {
                users.entry(operand).or_default().push(id);
            }
        }
        while let Some(id) = stale.pop() {
            if merges.0.contains_key(&id) {
                continue;
            }
            self.remove_from_index(id);
            if self.unique(id, merges) {
                let moved = users.remove(&id).unwrap_or_default();
                stale.extend(&moved);
                if let Some(survivor) = merges.apply(id.into()).as_node() {
                    users.entry(survivor).or_default().extend(moved);
                }
            }
        }
    }
}
