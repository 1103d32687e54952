//! Simplifies control flow: folds constant branches, joins and skips blocks, and turns small branches
//! into selects.
//!
//! Nothing here copies a block or gives it a new condition, so convergent calls keep their threads.
//! A branch on `undef` or `poison`, and code that leads to `unreachable`, stay as they are.

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{BinaryOp, BlockId, Flags, InstId, MdKind, Op, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashSet;

use crate::edit::{Editor, Replacements};
use crate::limits::{MAX_ROUNDS, MAX_SPECULATED};

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        let blocks = editor.body.layout.len();
        if blocks == 1 {
            break;
        }
        let mut progress = fold_branches(editor);
        let mut cfg = editor.prune();
        for step in [merge_chains, make_selects, skip_empty_blocks] {
            if step(editor, &cfg) {
                cfg = editor.prune();
                progress = true;
            }
        }
        if !progress && blocks == editor.body.layout.len() {
            break;
        }
        changed = true;
    }
    changed
}

fn fold_branches(editor: &mut Editor<'_>) -> bool {
    let mut changed = false;
    for index in 0..editor.body.layout.len() {
        let terminator = editor.terminator(editor.body.layout[index]);
        if let Some(target) = only_target(editor, terminator) {
            editor.make_jump(terminator, target);
            changed = true;
        }
    }
    changed
}

/// The one place that a conditional branch or a switch can go.
fn only_target(editor: &Editor<'_>, terminator: InstId) -> Option<BlockId> {
    let target = match editor.definition(terminator.into())? {
        (Op::Br, &[_, if_true, if_false]) if if_true == if_false => if_true,
        (Op::Br, &[condition, if_true, if_false]) => [if_false, if_true][editor.as_u64(condition)? as usize],
        (Op::Switch, [condition, default, cases @ ..]) => {
            let mut cases = cases.chunks_exact(2);
            if !cases.clone().all(|case| case[1] == *default) {
                editor.ctx().constants.words(condition.as_const()?)?;
            }
            cases.find(|case| case[0] == *condition).map_or(*default, |case| case[1])
        }
        _ => return None,
    };
    target.as_block()
}

/// Appends a block to its only predecessor, where that goes nowhere else.
fn merge_chains(editor: &mut Editor<'_>, cfg: &Cfg) -> bool {
    let mut heads: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    let mut replacements = Replacements::default();
    let blocks = editor.body.layout.len();
    for head in cfg.reverse_postorder() {
        let follower = |editor: &Editor<'_>, block: BlockId| {
            editor.jump_target(block).filter(|&next| cfg.predecessors(next).len() == 1)
        };
        if heads[head].is_some() || follower(editor, head).is_none() {
            continue;
        }
        let mut link = Some(head);
        while let Some(block) = link {
            link = follower(editor, block);
            heads[block] = (block != head).then_some(head);
            for inst in std::mem::take(editor.body.insts_mut(block)) {
                match editor.body[inst].op {
                    Op::Phi if block != head => replacements.set(inst, editor.body.operands(inst)[0]),
                    Op::Br if link.is_some() => editor.discard(inst),
                    _ => editor.keep(inst),
                }
            }
        }
        editor.finish_block(head);
    }
    editor.body.layout.retain(|&block| heads[block].is_none());
    replacements.apply(&mut editor.body);
    let changed = editor.body.layout.len() < blocks;
    if changed {
        editor.relabel_phis(|block| heads[block].unwrap_or(block));
    }
    changed
}

/// Sends the edges into a block that only jumps straight to its target.
fn skip_empty_blocks(editor: &mut Editor<'_>, cfg: &Cfg) -> bool {
    let mut edges: HashSet<(BlockId, BlockId)> = HashSet::new();
    let mut targets: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    let mut sources: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    let mut is_target = EntitySet::new();
    for &block in &editor.body.layout[1..] {
        let &[jump] = editor.body.insts(block) else { continue };
        let Some(target) = editor.jump_target(block) else { continue };
        // One link of a chain goes in each round, so that cycles need no care.
        let is_in_chain = target == block || targets[target].is_some() || is_target.contains(block);
        if is_in_chain || editor.body.attachment(jump, MdKind::LOOP).is_some() {
            continue;
        }
        if editor.body[editor.body.insts(target)[0]].op == Op::Phi {
            // The phis must still be able to tell this edge from the others.
            let &[from] = cfg.predecessors(block) else { continue };
            let is_branch = editor.body[editor.terminator(from)].op == Op::Br;
            if !is_branch || cfg.successors(from).contains(&target) || !edges.insert((from, target)) {
                continue;
            }
            sources[block] = Some(from);
        }
        targets[block] = Some(target);
        is_target.insert(target);
    }
    if is_target.is_empty() {
        return false;
    }
    for index in 0..editor.body.layout.len() {
        let terminator = editor.terminator(editor.body.layout[index]);
        for operand in editor.body.operands_mut(terminator) {
            *operand = operand.as_block().and_then(|block| targets[block]).map_or(*operand, Value::from);
        }
    }
    editor.relabel_phis(|block| sources[block].unwrap_or(block));
    true
}

/// A branch whose two ways meet again at once.
struct Diamond {
    top: BlockId,
    condition: Value,
    /// The block from which each way, the true one first, enters `join`. One of them may be `top`.
    arms: [BlockId; 2],
    join: BlockId,
}

fn make_selects(editor: &mut Editor<'_>, cfg: &Cfg) -> bool {
    let found = editor.body.layout.iter().filter_map(|&top| find_diamond(editor, cfg, top));
    let diamonds: Vec<Diamond> = found.filter(|diamond| is_cheap(editor, diamond)).collect();
    for diamond in &diamonds {
        flatten(editor, diamond);
    }
    !diamonds.is_empty()
}

fn find_diamond(editor: &Editor<'_>, cfg: &Cfg, top: BlockId) -> Option<Diamond> {
    let (Op::Br, &[condition, if_true, if_false]) = editor.definition(editor.terminator(top).into())? else {
        return None;
    };
    let ways = [if_true.as_block()?, if_false.as_block()?];
    let ends = ways.map(|way| editor.jump_target(way).filter(|_| cfg.predecessors(way).len() == 1));
    let (arms, join) = match ends {
        [Some(one), Some(other)] if one == other => (ways, one),
        [Some(join), _] if join == ways[1] => ([ways[0], top], join),
        [_, Some(join)] if join == ways[0] => ([top, ways[1]], join),
        _ => return None,
    };
    (cfg.predecessors(join).len() == 2 && !editor.is_undefined(condition)).then_some(Diamond {
        top,
        condition,
        arms,
        join,
    })
}

/// The instructions of a diamond's arms, without their jumps.
fn speculated<'a>(editor: &'a Editor<'_>, diamond: &'a Diamond) -> impl Iterator<Item = InstId> + 'a {
    let arms = diamond.arms.iter().filter(|&&arm| arm != diamond.top);
    arms.flat_map(|&arm| editor.body.insts(arm)).copied().filter(|&inst| editor.body[inst].op != Op::Br)
}

fn is_cheap(editor: &Editor<'_>, diamond: &Diamond) -> bool {
    // A select of narrow lanes costs more than the branch, since they must be unpacked for it.
    let is_small = |inst: InstId| {
        let ty = editor.body[inst].ty;
        editor.types().element_count(ty).is_none() && editor.store_size(ty) <= u64::from(u64::BITS / 8)
    };
    let is_quick = |inst: InstId| match editor.body[inst].op {
        Op::Binary(op) => {
            use BinaryOp::*;
            !matches!(op, UDiv | SDiv | URem | SRem | FDiv | FRem)
        }
        Op::Call(_) => !editor.intrinsic(inst).is_empty(),
        _ => true,
    };
    let phis = editor.phis(diamond.join);
    speculated(editor, diamond).count() <= MAX_SPECULATED
        && speculated(editor, diamond)
            .all(|inst| editor.is_speculatable(inst) && is_quick(inst) && is_small(inst))
        && phis.len() <= MAX_SPECULATED
        && phis.into_iter().all(is_small)
}

fn flatten(editor: &mut Editor<'_>, diamond: &Diamond) {
    let Diamond { top, condition, arms, join } = *diamond;
    let branch = editor.terminator(top);
    let mut moved: Vec<InstId> = speculated(editor, diamond).collect();
    for &inst in &moved {
        editor.drop_guarantees(inst);
        editor.body.take_records(inst);
    }
    editor.location = editor.body.location(branch);
    for phi in editor.phis(join) {
        let [if_true, if_false] =
            arms.map(|arm| editor.incoming_from(phi, arm).expect("a phi lists each edge"));
        let select =
            editor.create(Op::Select, editor.body[phi].ty, Flags::NONE, &[condition, if_true, if_false]);
        editor.body.set_operands(phi, &[select.into(), top.into()]);
        moved.push(select);
    }
    let insts = editor.body.insts_mut(top);
    insts.splice(insts.len() - 1..insts.len() - 1, moved);
    editor.make_jump(branch, join);
}
