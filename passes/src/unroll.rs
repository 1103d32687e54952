//! Unrolls innermost loops completely, where the number of iterations is small and known.
//!
//! The count is found by running the exit test on constants. All iterations but the last are copies,
//! placed before the loop, and the last is the loop itself. So uses after the loop stay as they are.
//! Every thread makes the same number of iterations, which is why convergent calls may be copied.

use bcforge_ir::analysis::{Cfg, Dominators};
use bcforge_ir::{AttrKind, BlockId, Context, InstId, MdKind, NodeId, Op, TypeId, Value};
use cranelift_entity::SecondaryMap;

use crate::analysis::loops::Loops;
use crate::edit::{Copies, Editor, map_record, size_of_blocks};
use crate::fold::int;
use crate::limits::{MAX_INDUCTIONS, MAX_TREE_DEPTH, MAX_TRIPS, UNROLL_GROWTH, WANTED_UNROLL_SIZE};

/// A loop with one way in, one way round and one way out.
struct Shape<'a> {
    /// The header first.
    blocks: &'a [BlockId],
    entry: BlockId,
    latch: BlockId,
    /// The branch that leaves the loop. It runs in every iteration.
    test: InstId,
    /// The value of its condition that leaves, and its targets.
    leaves_if: bool,
    exit: BlockId,
    stay: BlockId,
}

/// Unrolls loops that come to at most `size` instructions, or more where that is worth more.
pub(crate) fn run(editor: &mut Editor<'_>, size: usize) -> bool {
    if editor.body.layout.len() == 1 {
        return false;
    }
    let cfg = editor.prune();
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut budget = UNROLL_GROWTH + editor.size();
    let (mut added, mut changed) = (SecondaryMap::new(), false);
    for index in (0..loops.all.len()).filter(|&index| loops.all[index].is_innermost) {
        let Some(shape) = shape(editor, &cfg, &dominators, &loops, index) else { continue };
        let body_size = size_of_blocks(&editor.body, shape.blocks);
        let most = allowed_size(editor, &shape, size).min(budget) / body_size;
        let Some(count) = back_edges_taken(editor, &shape, most.min(MAX_TRIPS)) else { continue };
        budget -= count * body_size;
        added[shape.blocks[0]] = unroll(editor, &shape, count);
        changed = true;
    }
    if changed {
        editor.insert_blocks(&added);
        editor.prune();
    }
    changed
}

fn shape<'a>(
    editor: &Editor<'_>,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &'a Loops,
    index: usize,
) -> Option<Shape<'a>> {
    let blocks = &loops.all[index].blocks[..];
    let is_inside = |block: BlockId| loops.of[block] == Some(index);
    let (entry, latch) = match *cfg.predecessors(blocks[0]) {
        [one, other] if is_inside(one) != is_inside(other) => {
            if is_inside(one) {
                (other, one)
            } else {
                (one, other)
            }
        }
        _ => return None,
    };
    let mut exiting =
        blocks.iter().copied().filter(|&block| !cfg.successors(block).iter().all(|&to| is_inside(to)));
    let only =
        exiting.next().filter(|&block| exiting.next().is_none() && dominators.dominates(block, latch))?;
    let test = editor.terminator(only);
    // The graph is out of date if the exit leads into a loop that has just been unrolled.
    let (Op::Br, &[_, if_true, if_false]) = editor.definition(test.into())? else { return None };
    let (if_true, if_false) = (if_true.as_block()?, if_false.as_block()?);
    let leaves_if = is_inside(if_false);
    let (exit, stay) = if leaves_if { (if_true, if_false) } else { (if_false, if_true) };
    let can_copy =
        blocks.iter().flat_map(|&block| editor.body.insts(block)).all(|&inst| can_copy(editor, inst));
    can_copy.then_some(Shape { blocks, entry, latch, test, leaves_if, exit, stay })
}

fn can_copy(editor: &Editor<'_>, inst: InstId) -> bool {
    match editor.body[inst].op {
        Op::Call(_) => {
            editor.body[inst].ty != TypeId::TOKEN
                && !editor.is_inline_asm(inst)
                && !editor.call_has(inst, AttrKind::NoDuplicate)
                && editor.body.operands(inst).iter().all(|operand| operand.as_metadata().is_none())
        }
        op => !op.is_exception_pad() && !matches!(op, Op::Invoke(_) | Op::Alloca { .. }),
    }
}

fn hinted_size(ctx: &Context, node: NodeId) -> Option<usize> {
    let hints = ctx.metadata.node(node).refs.iter().filter_map(|hint| hint.as_node());
    let mut names = hints.filter_map(|hint| ctx.md_str(*ctx.metadata.node(hint).refs.first()?));
    names.find_map(|name| match name {
        b"llvm.loop.unroll.disable" | b"llvm.loop.unroll.count" | b"llvm.loop.disable_nonforced" => Some(0),
        b"llvm.loop.unroll.full" | b"llvm.loop.unroll.enable" => Some(WANTED_UNROLL_SIZE),
        _ => None,
    })
}

fn allowed_size(editor: &Editor<'_>, shape: &Shape<'_>, usual: usize) -> usize {
    if let Some(node) = editor.body.attachment(editor.terminator(shape.latch), MdKind::LOOP)
        && let Some(size) = editor.session.unroll_sizes.recall(node, || hinted_size(editor.ctx(), node))
    {
        return size;
    }
    let indexes_alloca = |&inst: &InstId| {
        matches!(editor.body[inst].op, Op::Gep(_))
            && editor.is_alloca(editor.object_of(inst.into()))
            && editor.constant_step(inst.into()).is_none()
    };
    if editor.prefers_small_code() {
        0
    } else if shape.blocks.iter().flat_map(|&block| editor.body.insts(block)).any(indexes_alloca) {
        WANTED_UNROLL_SIZE
    } else {
        usual
    }
}

/// The values of the header's phis in one iteration, where they are known.
type Inductions = Vec<(InstId, u128)>;

fn back_edges_taken(editor: &Editor<'_>, shape: &Shape<'_>, most: usize) -> Option<usize> {
    if most == 0 {
        return None;
    }
    let phis = editor.phis(shape.blocks[0]);
    let step = |from: BlockId, known: &Inductions| -> Inductions {
        let next = |&phi: &InstId| Some((phi, evaluate(editor, editor.incoming_from(phi, from)?, known, 0)?));
        phis.iter().filter_map(next).take(MAX_INDUCTIONS).collect()
    };
    let mut known = step(shape.entry, &Inductions::new());
    for count in 0..=most {
        if evaluate(editor, editor.body.operands(shape.test)[0], &known, 0)? == u128::from(shape.leaves_if) {
            return Some(count);
        }
        known = step(shape.latch, &known);
    }
    None
}

/// The value of a scalar integer. Where its flags make it poison, any value is right.
fn evaluate(editor: &Editor<'_>, value: Value, known: &Inductions, depth: u32) -> Option<u128> {
    let width =
        |value: Value| editor.types().int_bits(editor.type_of(value)).filter(|&bits| bits <= int::MAX_BITS);
    let bits = width(value).filter(|_| depth <= MAX_TREE_DEPTH)?;
    let Some((op, operands)) = editor.definition(value) else { return editor.as_u64(value).map(u128::from) };
    let operand = |index: usize| evaluate(editor, operands[index], known, depth + 1);
    match op {
        Op::Phi => known.iter().find(|(phi, _)| value == (*phi).into()).map(|&(_, value)| value),
        Op::Binary(op) => int::binary(op, bits, operand(0)?, operand(1)?),
        Op::ICmp(predicate) => {
            Some(int::compare(predicate, width(operands[0])?, operand(0)?, operand(1)?).into())
        }
        Op::Cast(op) => int::cast(op, width(operands[0])?, bits, operand(0)?),
        _ => None,
    }
}

/// Gives the blocks of the `count` copies.
fn unroll(editor: &mut Editor<'_>, shape: &Shape<'_>, count: usize) -> Vec<BlockId> {
    let (header, phis) = (shape.blocks[0], editor.phis(shape.blocks[0]));
    let incoming = |editor: &Editor<'_>, from: BlockId| -> Vec<Value> {
        phis.iter().filter_map(|&phi| editor.incoming_from(phi, from)).collect()
    };
    let (mut values, carried) = (incoming(editor, shape.entry), incoming(editor, shape.latch));
    editor.body.set_attachment(editor.terminator(shape.latch), MdKind::LOOP, None);
    editor.make_jump(shape.test, shape.stay);
    let (mut blocks, copies) = (Vec::new(), &mut Copies::default());
    // The block that leads into the next iteration, and what it calls the header until then.
    let mut previous = (shape.entry, header);
    for _ in 0..count {
        copies.insts.extend(phis.iter().copied().zip(values));
        copy_iteration(editor, shape.blocks, copies);
        blocks.extend(shape.blocks.iter().map(|&block| copies.block(block)));
        editor.replace_block(editor.terminator(previous.0), previous.1, copies.block(header));
        previous = (copies.block(shape.latch), copies.block(header));
        values = carried.iter().map(|&value| copies.value(value)).collect();
    }
    editor.replace_block(editor.terminator(previous.0), previous.1, header);
    for (&phi, value) in phis.iter().zip(values) {
        editor.body.set_operands(phi, &[value, previous.0.into()]);
    }
    editor.make_jump(shape.test, shape.exit);
    blocks
}

/// Copies the blocks of a loop, without the phis of its header.
fn copy_iteration(editor: &mut Editor<'_>, blocks: &[BlockId], copies: &mut Copies) {
    let mut pairs = Vec::new();
    for &block in blocks {
        let new_block = editor.body.new_block();
        copies.blocks.insert(block, new_block);
        for inst in editor.body.insts(block).to_vec() {
            let old = editor.body[inst];
            if old.op != Op::Phi || block != blocks[0] {
                editor.location = editor.body.location(inst);
                let copy = editor.create(old.op, old.ty, old.flags, &editor.operands(inst));
                editor.body.insts_mut(new_block).push(copy);
                copies.insts.insert(inst, copy.into());
                pairs.push((inst, copy));
            }
        }
    }
    let body = &mut editor.body;
    for (inst, copy) in pairs {
        body.operands_mut(copy).iter_mut().for_each(|operand| *operand = copies.value(*operand));
        for attachment in body.attachments(inst).to_vec() {
            body.set_attachment(copy, attachment.kind, Some(attachment.node));
        }
        for record in body.records(inst).to_vec() {
            body.push_record(
                copy,
                map_record(&record, copies, |copies, it| copies.md_operand(it), |_, md| md),
            );
        }
    }
}
