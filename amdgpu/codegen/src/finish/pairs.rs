//! From gfx11 on, lets a wave of 32 lanes issue two simple vector operations as one.
//!
//! An operation looks a little way ahead for a partner that depends on nothing in between. Whether the
//! registers of the two suit each other is left to chance, since allocation does not plan for pairs.

use bcforge_isa::{Class, Dual, Effects, Encoding, Generation, Inst, Operand, Reg, op};

use super::{Item, reads, writes};
use crate::subtarget::Subtarget;

const LOOKAHEAD: usize = 12;

pub(crate) fn run(items: &mut Vec<Item>, subtarget: &Subtarget) {
    if subtarget.is_before(Generation::Gfx11) || subtarget.wave64 {
        return;
    }
    let mut is_free: Vec<bool> =
        items.iter().map(|item| matches!(item, Item::Inst(inst) if may_pair(inst))).collect();
    let mut is_taken = vec![false; items.len()];
    for first in 0..items.len() {
        if is_free[first]
            && let Some((second, pair)) = find_partner(items, first, &is_free, &is_taken, subtarget)
        {
            items[first] = pair.into();
            (is_free[second], is_taken[second]) = (false, true);
        }
    }
    let mut is_taken = is_taken.into_iter();
    items.retain(|_| is_taken.next() == Some(false));
}

fn vgpr(operand: Operand) -> Option<Reg> {
    operand.reg().filter(|reg| !reg.is_scalar())
}

fn may_pair(inst: &Inst) -> bool {
    use op::*;
    let has_pair_form = match inst.op {
        V_MOV_B32 => true,
        V_CNDMASK_B32 => inst.srcs[2] == Reg::VCC.with_count(1).into() && vgpr(inst.srcs[1]).is_some(),
        V_FMAC_F32 | V_MUL_F32 | V_ADD_F32 | V_SUB_F32 | V_SUBREV_F32 | V_MAX_F32 | V_MIN_F32
        | V_ADD_NC_U32 | V_LSHLREV_B32 | V_AND_B32 => vgpr(inst.srcs[1]).is_some(),
        _ => false,
    };
    has_pair_form && inst.encoding == Encoding::Shortest && inst.mods.are_default()
}

fn find_partner(
    items: &[Item],
    first: usize,
    is_free: &[bool],
    is_taken: &[bool],
    subtarget: &Subtarget,
) -> Option<(usize, Inst)> {
    let end = items.len().min(first + LOOKAHEAD);
    let last = (first + 1..end).rfind(|&at| is_free[at])?;
    let leader = &items[first].insts()[0];
    for at in (first..=last).filter(|&at| !is_taken[at]) {
        let Item::Inst(inst) = &items[at] else { return None };
        let passed = (first..at).rev().filter(|&at| !is_taken[at]).map(|at| &items[at].insts()[0]);
        if is_free[at]
            && results_differ_in_parity(leader, inst)
            && are_independent(inst, passed)
            && let Some(pair) = join(leader, inst, subtarget)
        {
            return Some((at, pair));
        }
        // Anything else may change the lanes or the rounding mode, or be worth issuing first.
        let is_plain = matches!(inst.op.class(), Class::Valu | Class::Trans | Class::Salu)
            && !inst.defs[0].is_none()
            && !inst.op.effects().contains(Effects::READS_M0)
            && !writes(inst).overlaps(Reg::EXEC);
        if !is_plain {
            return None;
        }
    }
    None
}

fn results_differ_in_parity(a: &Inst, b: &Inst) -> bool {
    vgpr(a.defs[0]).zip(vgpr(b.defs[0])).is_some_and(|(a, b)| a.number() % 2 != b.number() % 2)
}

/// Whether `inst` may move in front of all of `others`.
fn are_independent<'a>(inst: &Inst, mut others: impl Iterator<Item = &'a Inst>) -> bool {
    let (read, written) = (reads(inst), writes(inst));
    !others.any(|other| {
        writes(other).any(|reg| read.overlaps(reg) || written.overlaps(reg))
            || reads(other).any(|reg| written.overlaps(reg))
    })
}

/// The instruction with its first two sources exchanged, if that still has a pair form.
fn commuted(inst: &Inst) -> Option<Inst> {
    let op = inst.op.swapped().filter(|_| vgpr(inst.srcs[0]).is_some())?;
    Some(Inst { op, srcs: [inst.srcs[1], inst.srcs[0], inst.srcs[2], inst.srcs[3]], ..inst.clone() })
        .filter(may_pair)
}

fn join(first: &Inst, second: &Inst, subtarget: &Subtarget) -> Option<Inst> {
    const BANKS: u16 = 4;
    let number = |operand: Operand| vgpr(operand).map(Reg::number);
    let shares_bank = |other: &Inst, port: usize| {
        number(first.srcs[port]).zip(number(other.srcs[port])).is_some_and(|(a, b)| a % BANKS == b % BANKS)
    };
    let suits = |other: &Inst| !shares_bank(other, 0) && !shares_bank(other, 1);
    let second = if suits(second) { second.clone() } else { commuted(second).filter(suits)? };
    let only_follows = matches!(first.op, op::V_ADD_NC_U32 | op::V_LSHLREV_B32 | op::V_AND_B32);
    let (x, y) = if only_follows { (&second, first) } else { (first, &second) };
    let dual = Dual { op: y.op, def: y.defs[0], srcs: [y.srcs[0], y.srcs[1], y.srcs[2]] };
    Some(Inst { dual: Some(Box::new(dual)), ..x.clone() }).filter(|pair| pair.is_encodable(subtarget))
}
