//! Imports metadata, which may form cycles and chains of any length.

use bcforge_ir::{Attachment, Md, NodeBuilder, NodeId};
use hashbrown::HashSet;

use super::import::Importer;

impl Importer<'_> {
    pub fn md(&mut self, md: Md) -> Md {
        match (md.as_string(), md.as_const(), md.as_node()) {
            (Some(name), ..) => self.name(name).into(),
            (_, Some(constant), _) => self.constant(constant).into(),
            (.., Some(node)) => self.node(node).into(),
            _ => md,
        }
    }

    pub fn attachment(&mut self, attachment: &Attachment) -> Attachment {
        let kind = self.to.ctx.md_kind(self.from.ctx.md_kind_name(attachment.kind));
        Attachment { kind, node: self.node(attachment.node) }
    }

    /// A distinct node gets its handle when it is first met, and its operands at the end. A uniqued one can
    /// only be made after its operands; if it is among them itself, it becomes distinct.
    pub fn node(&mut self, root: NodeId) -> NodeId {
        if let Some(known) = self.nodes[root] {
            return known;
        }
        let from = &self.from.ctx.metadata;
        let (mut work, mut unfilled, mut open) = (vec![(root, false)], Vec::new(), HashSet::new());
        let children =
            |id: NodeId| from.node(id).refs.iter().filter_map(|md| md.as_node()).map(|child| (child, false));
        let mut expanded = 0;
        loop {
            while let Some((id, has_children)) = work.pop() {
                if self.nodes[id].is_some() {
                    continue;
                } else if has_children {
                    let copy = self.copy_node(id);
                    self.nodes[id] = Some(self.to.ctx.metadata.add(copy.node()));
                } else if from.node(id).distinct || !open.insert(id) {
                    let blank = NodeBuilder { distinct: true, ..NodeBuilder::new(from.kind(id)) };
                    self.nodes[id] = Some(self.to.ctx.metadata.add(blank.node()));
                    unfilled.push(id);
                } else {
                    work.push((id, true));
                    work.extend(children(id));
                }
            }
            let Some(&next) = unfilled.get(expanded) else { break };
            work.extend(children(next));
            expanded += 1;
        }
        for id in unfilled {
            let (handle, copy) = (self.node(id), self.copy_node(id));
            self.to.ctx.metadata.update(handle, copy.node());
        }
        self.node(root)
    }

    /// The content of a node whose operands have been imported.
    fn copy_node(&mut self, id: NodeId) -> NodeBuilder {
        let mut copy = NodeBuilder::from(self.from.ctx.metadata.node(id));
        copy.refs.iter_mut().for_each(|md| *md = self.md(*md));
        copy
    }
}
