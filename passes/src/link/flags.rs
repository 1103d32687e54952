//! Merges named metadata, and module flags by the behaviours of LangRef's "Module Flags Metadata".

use bcforge_ir::{Context, Md, NodeId};
use hashbrown::{HashMap, HashSet};

use super::import::Importer;

const FLAGS: &[u8] = b"llvm.module.flags";

const WARNING: u64 = 2;
const REQUIRE: u64 = 3;
const OVERRIDE: u64 = 4;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

#[derive(Clone, Copy)]
struct Flag {
    node: NodeId,
    behaviour: u64,
    key: Md,
    value: Md,
}

/// `None` for a node that is no flag, or that only states a requirement, which the verifier checks.
fn flag(ctx: &Context, node: NodeId) -> Option<Flag> {
    let &[behaviour, key, value] = ctx.metadata.node(node).refs else { return None };
    Some(Flag { node, behaviour: ctx.md_u64(behaviour).filter(|&code| code != REQUIRE)?, key, value })
}

/// The flag that stands for two with one key. `None` if they contradict each other.
fn merge(ctx: &mut Context, ours: Flag, theirs: Flag) -> Option<NodeId> {
    let by_value = |flag: &Flag| ctx.md_u64(flag.value);
    match (ours.behaviour, theirs.behaviour) {
        _ if ours.node == theirs.node => Some(ours.node),
        (OVERRIDE, OVERRIDE) => None,
        (OVERRIDE, _) | (WARNING, WARNING) => Some(ours.node),
        (_, OVERRIDE) => Some(theirs.node),
        (MAX, MAX | WARNING) | (WARNING, MAX) => Some(std::cmp::max_by_key(theirs, ours, by_value).node),
        (MIN, MIN | WARNING) | (WARNING, MIN) => Some(std::cmp::min_by_key(ours, theirs, by_value).node),
        (APPEND, APPEND) | (APPEND_UNIQUE, APPEND_UNIQUE) => {
            let lists =
                [ours.value.as_node()?, theirs.value.as_node()?].map(|list| ctx.metadata.node(list).refs);
            let (mut all, mut seen) = (lists.concat(), HashSet::new());
            all.retain(|&item| ours.behaviour == APPEND || seen.insert(item));
            let refs = [ctx.metadata.node(ours.node).refs[0], ours.key, ctx.metadata.tuple(&all).into()];
            Some(ctx.metadata.tuple(&refs))
        }
        _ => (ours.value == theirs.value).then_some(ours.node),
    }
}

impl Importer<'_> {
    pub fn add_named_metadata(&mut self) {
        for named in &self.from.named_metadata {
            let (name, theirs) =
                (self.name(named.name), named.nodes.iter().map(|&node| self.node(node)).collect());
            let place =
                self.to.named_metadata.iter().position(|ours| ours.name == name).unwrap_or_else(|| {
                    self.to.named_metadata.push(bcforge_ir::NamedMetadata { name, nodes: Vec::new() });
                    self.to.named_metadata.len() - 1
                });
            let mut nodes = std::mem::take(&mut self.to.named_metadata[place].nodes);
            if &self.from.ctx.names[named.name] == FLAGS {
                self.add_flags(&mut nodes, theirs);
            } else {
                nodes.extend(theirs);
            }
            self.to.named_metadata[place].nodes = nodes;
        }
    }

    fn add_flags(&mut self, nodes: &mut Vec<NodeId>, added: Vec<NodeId>) {
        let known =
            nodes.iter().enumerate().filter_map(|(place, &node)| Some((place, flag(&self.to.ctx, node)?)));
        let known: HashMap<Md, (usize, Flag)> =
            known.map(|(place, flag)| (flag.key, (place, flag))).collect();
        for node in added {
            let theirs = flag(&self.to.ctx, node);
            let Some((theirs, &(place, ours))) =
                theirs.and_then(|theirs| Some((theirs, known.get(&theirs.key)?)))
            else {
                nodes.push(node);
                continue;
            };
            let key = String::from_utf8_lossy(self.to.ctx.md_str(ours.key).unwrap_or_default());
            let difference = format!("the module flag {key:?} differs between the modules");
            match merge(&mut self.to.ctx, ours, theirs) {
                Some(merged) => nodes[place] = merged,
                None => self.fail(difference.clone()),
            }
            if [ours.behaviour, theirs.behaviour].contains(&WARNING) && ours.value != theirs.value {
                self.to.warnings.push(difference);
            }
        }
    }
}
