//! Tidies what only shows once copies have vanished: chains of branches and pairs of moves.

use bcforge_isa::{Class, Encoding, Inst, Op, Operand, Reg, Type, op};
use hashbrown::HashMap;

use super::Item;
use crate::mir::BlockId;
use crate::subtarget::Subtarget;

/// Running this many instructions with no lanes is cheaper than a branch around them.
const LONGEST_UNSKIPPED: usize = 4;

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget) {
    thread_jumps(items);
    // One change to a branch often frees a label, and so allows the next.
    drop_unused(items);
    for _ in 0..2 {
        let count = items.len();
        simplify_branches(items);
        drop_unused(items);
        if items.len() == count {
            break;
        }
    }
    drop_repeated_m0(items);
    items.dedup_by(|second, first| match (first, second) {
        (Item::Inst(first), Item::Inst(second)) => {
            fuse(first, second, subtarget).map(|both| *first = both).is_some()
        }
        _ => false,
    });
    if subtarget.has(op::V_FMAC_F32) {
        items.iter_mut().for_each(accumulate_in_place);
    }
}

/// A multiply-add that overwrites its addend has a short form, which can also be paired.
fn accumulate_in_place(item: &mut Item) {
    let inst = match item {
        Item::Inst(inst) if inst.op == op::V_FMA_F32 => inst,
        _ => return,
    };
    let is_vector = |operand: Operand| operand.reg().is_some_and(|reg| !reg.is_scalar());
    let [a, b, addend, _] = inst.srcs;
    let factors = if is_vector(b) { [a, b] } else { [b, a] };
    if addend == inst.defs[0]
        && is_vector(factors[1])
        && *inst == Inst::new(inst.op, &[addend], &[a, b, addend])
    {
        *inst = Inst::new(op::V_FMAC_F32, &[addend], &factors);
    }
}

pub(super) fn inverse(branch: Op) -> Option<Op> {
    let pairs = [(op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1), (op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == branch).map(|pair| pair.1)
}

/// Sends a branch to an unconditional branch straight on.
fn thread_jumps(items: &mut [Item]) {
    let mut forwards: HashMap<BlockId, BlockId> = HashMap::new();
    let mut next_jump = None;
    for item in items.iter().rev() {
        match *item {
            Item::Label(label) => forwards.extend(next_jump.map(|target| (label, target))),
            Item::Branch(op::S_BRANCH, target) => next_jump = Some(*forwards.get(&target).unwrap_or(&target)),
            _ => next_jump = None,
        }
    }
    for item in items {
        if let Item::Branch(_, target) = item {
            *target = *forwards.get(target).unwrap_or(target);
        }
    }
}

/// Drops the labels that nothing names, and the code that nothing reaches.
fn drop_unused(items: &mut Vec<Item>) {
    let targets =
        items.iter().filter_map(|item| if let Item::Branch(_, to) = item { Some(*to) } else { None });
    let mut is_named = Vec::new();
    for target in targets.map(|target| target as usize) {
        is_named.resize(is_named.len().max(target + 1), false);
        is_named[target] = true;
    }
    let mut is_reached = true;
    items.retain(|item| {
        let keep = if let Item::Label(label) = *item {
            is_named.get(label as usize) == Some(&true)
        } else {
            is_reached
        };
        if keep {
            is_reached = !item.is_barrier();
        }
        keep
    });
}

/// Drops a move of the constant that `m0` already holds. If it only ever gets one, in a function's first
/// block, that holds everywhere.
fn drop_repeated_m0(items: &mut Vec<Item>) {
    // What `m0` holds after an item that changes it.
    let change = |item: &Item| {
        let changes = |inst: &Inst| inst.op == op::S_SWAPPC_B64 || inst.defs.contains(&Reg::M0.into());
        match item {
            Item::Inst(inst)
                if let (op::S_MOV_B32, Operand::Const(bits)) = (inst.op, inst.srcs[0])
                    && changes(inst) =>
            {
                Some(Some(bits))
            }
            Item::Asm(asm) if asm.regs.contains(&Reg::M0) => Some(None),
            _ => item.insts().iter().any(changes).then_some(None),
        }
    };
    let Some(bits) = items.iter().find_map(|item| change(item).flatten()) else { return };
    let mut first_block = items.iter().take_while(|item| !matches!(item, Item::Label(_) | Item::Branch(..)));
    let is_constant = first_block.any(|item| change(item).is_some())
        && items.iter().filter_map(change).all(|to| to == Some(bits));
    let mut known = None;
    items.retain(|item| match change(item) {
        Some(new) => {
            let is_repeated = new.is_some() && new == known;
            known = new;
            !is_repeated
        }
        None => {
            known = known.filter(|_| is_constant || !matches!(item, Item::Label(_)));
            true
        }
    });
}

fn starts_with_label(items: &[Item], label: BlockId) -> bool {
    items.iter().take_while(|item| matches!(item, Item::Label(_))).any(|item| *item == Item::Label(label))
}

/// Whether `label` follows after a few instructions that do no harm when no lane is active.
fn is_short_skip(items: &[Item], label: BlockId) -> bool {
    let is_harmless = |item: &&Item| match item {
        Item::Inst(inst) => {
            let changes_state = |reg: Reg| reg == crate::abi::STACK_POINTER || reg.overlaps(Reg::EXEC);
            let crosses_lanes =
                matches!(inst.op, op::V_READFIRSTLANE_B32 | op::V_READLANE_B32 | op::V_WRITELANE_B32);
            let is_scalar_result = inst.op.class() == Class::Salu && !inst.defs[0].is_none();
            (inst.op.class() == Class::Valu || is_scalar_result)
                && !crosses_lanes
                && !super::writes(inst).any(changes_state)
        }
        _ => false,
    };
    starts_with_label(&items[items.iter().take(LONGEST_UNSKIPPED).take_while(is_harmless).count()..], label)
}

fn simplify_branches(items: &mut Vec<Item>) {
    let mut keep = vec![true; items.len()];
    for index in 0..items.len() {
        let Item::Branch(op, target) = items[index] else { continue };
        let rest = &items[index + 1..];
        if starts_with_label(rest, target) || (op == op::S_CBRANCH_EXECZ && is_short_skip(rest, target)) {
            keep[index] = false;
        } else if let (Some(inverse), [Item::Branch(op::S_BRANCH, other), rest @ ..]) = (inverse(op), rest)
            && starts_with_label(rest, target)
        {
            items[index + 1] = Item::Branch(inverse, *other);
            keep[index] = false;
        }
    }
    let mut keep = keep.into_iter();
    items.retain(|_| keep.next() == Some(true));
}

/// One instruction that does the work of two neighbours.
fn fuse(first: &Inst, second: &Inst, subtarget: &Subtarget) -> Option<Inst> {
    let exec = Operand::Reg(subtarget.exec());
    let move_mask = subtarget.by_wave(op::S_MOV_B32, op::S_MOV_B64);
    if first.op == move_mask && first.defs[0] == exec {
        let overwrites = second.op == move_mask && second.defs[0] == exec;
        return (overwrites || second.op == op::S_ENDPGM).then(|| second.clone());
    }
    if first.op == move_mask
        && second.op == subtarget.by_wave(op::S_AND_B32, op::S_AND_B64)
        && [first.srcs[0], second.defs[0], second.srcs[0]] == [exec; 3]
        && second.srcs[1] != first.defs[0]
    {
        let op = subtarget.by_wave(op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64);
        return Some(Inst::new(op, &first.defs[..1], &second.srcs[1..2]));
    }
    let wide = match (first.op, second.op) {
        (op::S_MOV_B32, op::S_MOV_B32) => op::S_MOV_B64,
        (op::V_MOV_B32, op::V_MOV_B32) if subtarget.has(op::V_MOV_B64) => op::V_MOV_B64,
        _ => return None,
    };
    if second.srcs[0] == first.defs[0]
        || [first, second].iter().any(|inst| inst.encoding != Encoding::Shortest)
    {
        return None;
    }
    let (low, high) =
        if first.defs[0].reg() < second.defs[0].reg() { (first, second) } else { (second, first) };
    let pair = |low: Operand, high: Operand| match (low, high) {
        (Operand::Reg(low), Operand::Reg(high)) => {
            let is_pair = low.index() % 2 == 0 && high.index() == low.index() + 1 && low != Reg::M0;
            (is_pair && !low.is_sizeless()).then_some(Operand::Reg(low.with_count(2)))
        }
        (Operand::Const(low), Operand::Const(high)) => {
            Some(high << 32 | low).filter(|&value| Type::B64.is_inline(value, subtarget)).map(Operand::Const)
        }
        _ => None,
    };
    Some(Inst::new(wide, &[pair(low.defs[0], high.defs[0])?], &[pair(low.srcs[0], high.srcs[0])?]))
}
