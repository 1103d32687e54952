//! Value numbering, with forwarding of stored and loaded values to later loads.
//!
//! Blocks are visited in the preorder of the dominator tree. So an entry of the table that does not
//! dominate the current block will never dominate a later one, and is simply overwritten.
//!
//! What is known of memory passes from a block to those that it dominates, less whatever may be written
//! on the way.

use std::hash::BuildHasher;

use bcforge_ir::analysis::{Cfg, Dominators};
use bcforge_ir::{BlockId, InstId, MdKind, Op, TypeId, Value};
use cranelift_entity::SecondaryMap;
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use crate::analysis::alias::{Place, Writes};
use crate::edit::{Editor, Replacements};
use crate::limits::{MAX_JOINED_BLOCKS, MAX_REMEMBERED};

/// The attachments that make a result poison or less exact. One that two equal instructions do not share
/// must go.
const WEAKENING: [MdKind; 4] = [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN, MdKind::FPMATH];

/// A value that memory holds.
#[derive(Clone, Copy)]
struct Content {
    place: Place,
    ty: TypeId,
    value: Value,
    /// Whether `value` is a load from this place, rather than something stored there.
    is_loaded: bool,
}

struct Numbering<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    hasher: DefaultHashBuilder,
    /// Each instruction that stays, with its hash and its block.
    table: HashTable<(u64, InstId, BlockId)>,
    replacements: Replacements,
    /// What memory holds at the current instruction, oldest first.
    contents: Vec<Content>,
    block_writes: SecondaryMap<BlockId, Option<Writes>>,
}

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    let cfg = Cfg::new(&editor.body);
    let dominators = Dominators::new(&cfg);
    let mut numbering = Numbering {
        cfg: &cfg,
        dominators: &dominators,
        hasher: DefaultHashBuilder::default(),
        table: HashTable::with_capacity(editor.size()),
        replacements: Replacements::default(),
        contents: Vec::new(),
        block_writes: SecondaryMap::new(),
    };
    // The dominators of the current block, each with what memory holds at its end.
    let mut path: Vec<(BlockId, Vec<Content>)> = Vec::new();
    for &block in dominators.preorder() {
        while path.pop_if(|(above, _)| !dominators.dominates(*above, block)).is_some() {}
        if let Some((parent, contents)) = path.last().filter(|(_, contents)| !contents.is_empty()) {
            let writes = numbering.writes_between(editor, *parent, block);
            numbering.contents.extend(contents.iter().filter(|content| !writes.may_change(&content.place)));
        }
        editor.rewrite_block(block, |editor, inst| numbering.visit(editor, block, inst));
        path.push((block, std::mem::take(&mut numbering.contents)));
    }
    numbering.replacements.apply(&mut editor.body)
}

impl Numbering<'_> {
    /// What may be written after the end of `parent` and before the start of `block`, which it dominates.
    fn writes_between(&mut self, editor: &Editor<'_>, parent: BlockId, block: BlockId) -> Writes {
        let mut between: SmallVec<[BlockId; MAX_JOINED_BLOCKS]> = SmallVec::new();
        let (mut next, mut done) = (Some(block), 0);
        while let Some(to) = next {
            for &from in self.cfg.predecessors(to) {
                if from == parent || between.contains(&from) {
                    continue;
                } else if between.len() == MAX_JOINED_BLOCKS {
                    return Writes::everything();
                }
                between.push(from);
            }
            next = between.get(done).copied();
            done += 1;
        }
        let mut writes = Writes::default();
        for block in between {
            writes.add(
                self.block_writes[block].get_or_insert_with(|| editor.writes_of(editor.body.insts(block))),
            );
        }
        writes
    }

    /// Says whether the instruction stays.
    fn visit(&mut self, editor: &mut Editor<'_>, block: BlockId, inst: InstId) -> bool {
        self.replacements.update(&mut editor.body, inst);
        let earlier = match (editor.body[inst].op, editor.simple_access(inst)) {
            (Op::Load(_), Some((pointer, ty))) => self.load(editor, block, inst, editor.place(pointer, ty)),
            (_, Some((pointer, ty))) => {
                let place = editor.place(pointer, ty);
                self.contents.retain(|content| !content.place.may_overlap(&place));
                self.remember(Content { place, ty, value: editor.body.operands(inst)[0], is_loaded: false });
                None
            }
            _ if editor.is_pure(inst) => self.look_up(editor, block, inst),
            _ => {
                if !self.contents.is_empty() && !editor.writes(inst).is_empty() {
                    self.contents.clear();
                }
                None
            }
        };
        earlier.inspect(|&value| self.replacements.set(inst, value)).is_none()
    }

    fn load(&mut self, editor: &mut Editor<'_>, block: BlockId, inst: InstId, place: Place) -> Option<Value> {
        if editor.is_invariant_load(inst, &place) {
            return self.look_up(editor, block, inst);
        }
        let ty = editor.body[inst].ty;
        let Some(content) = self.contents.iter().find(|content| content.place == place && content.ty == ty)
        else {
            self.remember(Content { place, ty, value: inst.into(), is_loaded: true });
            return None;
        };
        if let Some(earlier) = content.value.as_inst().filter(|_| content.is_loaded) {
            merge(editor, earlier, inst);
        }
        Some(content.value)
    }

    fn remember(&mut self, content: Content) {
        if self.contents.len() == MAX_REMEMBERED {
            self.contents.remove(0);
        }
        self.contents.push(content);
    }

    /// An equal instruction that dominates this one. If there is none, this one is entered.
    fn look_up(&mut self, editor: &mut Editor<'_>, block: BlockId, inst: InstId) -> Option<Value> {
        let body = &editor.body;
        let key = |inst: InstId| (body[inst].op, body[inst].ty, body.operands(inst));
        let hash = self.hasher.hash_one(key(inst));
        match self.table.entry(hash, |entry| key(entry.1) == key(inst), |entry| entry.0) {
            Entry::Occupied(entry) if self.dominators.dominates(entry.get().2, block) => {
                merge(editor, entry.get().1, inst);
                Some(entry.get().1.into())
            }
            entry => {
                entry.insert((hash, inst, block));
                None
            }
        }
    }
}

/// Leaves `kept` with only the promises that `removed` made too.
fn merge(editor: &mut Editor<'_>, kept: InstId, removed: InstId) {
    let body = &mut editor.body;
    body[kept].flags = body[kept].flags & body[removed].flags;
    for kind in WEAKENING {
        if body.attachment(kept, kind) != body.attachment(removed, kind) {
            body.set_attachment(kept, kind, None);
        }
    }
}
