//! Dropping debug info.

use hashbrown::HashMap;

use crate::limits::MAX_NESTING;
use crate::{Context, Md, MdKind, Metadata, Module, NodeBuilder, NodeId, NodeKind};

/// The only version of debug info that LLVM 22 understands.
const DEBUG_INFO_VERSION: u64 = 3;

/// Strips debug info whose version is not today's, with a warning.
pub(crate) fn drop_outdated_debug_info(module: &mut Module) {
    let version = module.flag("Debug Info Version").and_then(|flag| module.ctx.md_u64(flag));
    if version != Some(DEBUG_INFO_VERSION) && strip_debug_info(module) {
        let cause = version
            .map_or("is missing".to_owned(), |version| format!("is {version}, not {DEBUG_INFO_VERSION}"));
        module
            .warnings
            .push(format!("the debug info was dropped: the module flag \"Debug Info Version\" {cause}"));
    }
}

/// The kinds of attachment other than `!dbg` that are debug info.
pub(crate) fn debug_attachments(ctx: &Context) -> Vec<MdKind> {
    ctx.find_md_kind(b"heapallocsite").into_iter().chain([MdKind::DI_ASSIGN_ID]).collect()
}

/// Removes all debug info from a module. Returns whether there was any.
pub fn strip_debug_info(module: &mut Module) -> bool {
    let names = &module.ctx.names;
    let is_debug = |name: &[u8]| name.starts_with(b"llvm.dbg.") || name == b"llvm.gcov";
    let mut found = module.named_metadata.extract_if(.., |named| is_debug(&names[named.name])).count() > 0;
    for global in module
        .globals
        .arena
        .values_mut()
        .filter(|it| it.as_function().is_some() || it.as_variable().is_some())
    {
        found |= global.attachments.extract_if(.., |attachment| attachment.kind == MdKind::DBG).count() > 0;
    }
    let kinds = debug_attachments(&module.ctx);
    let mut loops = LoopStripper { metadata: &mut module.ctx.metadata, done: HashMap::new() };
    for (_, body) in module.bodies.iter_mut() {
        found |= body.locations.iter().any(|location| location.is_some());
        body.locations.clear();
        body.records.clear();
        body.record_spans.clear();
        if !body.may_have_attachments(&[MdKind::LOOP]) && !body.may_have_attachments(&kinds) {
            continue;
        }
        for inst in body.insts.keys() {
            let hints = body.attachment(inst, MdKind::LOOP).and_then(|node| loops.strip(node, 0));
            body.set_attachment(inst, MdKind::LOOP, hints);
            kinds.iter().for_each(|&kind| body.set_attachment(inst, kind, None));
        }
    }
    found
}

/// Takes the locations out of the nodes that describe loops.
struct LoopStripper<'a> {
    metadata: &'a mut Metadata,
    done: HashMap<NodeId, Option<NodeId>>,
}

impl LoopStripper<'_> {
    /// The node without its locations; `None` if it held nothing else.
    fn strip(&mut self, id: NodeId, depth: u32) -> Option<NodeId> {
        match self.metadata.kind(id) {
            NodeKind::Location => return None,
            NodeKind::Tuple if depth < MAX_NESTING => {}
            _ => return Some(id),
        }
        // A node that is met again on a cycle stays as it is there.
        if let Some(&result) = self.done.get(&id) {
            return result;
        }
        self.done.insert(id, Some(id));
        let mut node = NodeBuilder::from(self.metadata.node(id));
        let strip =
            |md: Md| md.as_node().map_or(Some(md), |operand| self.strip(operand, depth + 1).map(Md::from));
        node.refs = node.refs.into_iter().filter_map(strip).collect();
        let result = match node.refs.as_slice() {
            same if same == self.metadata.node(id).refs => Some(id),
            rest if rest.iter().all(|&md| md == id.into()) => None,
            _ => Some(self.rebuild(id, node)),
        };
        self.done.insert(id, result);
        result
    }

    fn rebuild(&mut self, old: NodeId, mut node: NodeBuilder) -> NodeId {
        let new = self.metadata.add(node.node());
        if node.distinct && node.refs[0] == old.into() {
            node.refs[0] = new.into();
            self.metadata.update(new, node.node());
        }
        new
    }
}
