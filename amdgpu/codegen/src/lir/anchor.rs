//! Lets global accesses at large constant offsets share the additions that bring them into reach.
//!
//! `base + c` becomes `(base + anchor) + rest`, where the anchor is a multiple of the span of the
//! instruction's offset field. The last addition, which selection folds, is placed just before the access,
//! so that the scheduler does not take it for a long-lived value.

use std::ops::Range;

use super::builder::Builder;
use super::{Def, Function, InstId, Op, Space, WideOp};
use crate::subtarget::Subtarget;

/// An addition among this many instructions before its access stays where it is.
const NEAR: usize = 8;

pub(crate) fn run(function: &mut Function, subtarget: &Subtarget) {
    let reach = subtarget.global_offsets();
    if reach.is_empty() {
        return;
    }
    let mut b = Builder::resume(std::mem::take(function));
    for block in 0..b.function.blocks.len() {
        b.switch_to(block);
        let insts = std::mem::take(&mut b.function.blocks[block].insts);
        b.function.blocks[block].insts.reserve(insts.len());
        for (at, &id) in insts.iter().enumerate() {
            readdress(&mut b, id, &insts[at.saturating_sub(NEAR)..at], &reach);
            b.function.blocks[block].insts.push(id);
        }
    }
    *function = b.function;
}

fn readdress(b: &mut Builder, id: InstId, recent: &[InstId], reach: &Range<i64>) {
    let inst = b.function.inst(id);
    let (Op::Load(access) | Op::Store(access) | Op::Atomic(access, _)) = inst.op else { return };
    if access.space != Space::Global {
        return;
    }
    let (base, offset) = b.function.split_constant(&inst.args[..2]);
    let is_recent = matches!(b.function[inst.args[0]].def, Def::Inst(sum) if recent.contains(&sum));
    if offset == 0 || i32::try_from(offset).is_err() || (is_recent && reach.contains(&offset)) {
        return;
    }
    let rest = reach.start + (offset - reach.start).rem_euclid(reach.end - reach.start);
    let mut address = if rest == offset { base } else { b.add_constant(&base, offset - rest) };
    if rest != 0 {
        address.extend(b.constant64(rest as u64));
        address = b.append(Op::Wide(WideOp::Add), &address, [false; 2]);
    }
    b.function.insts[id as usize].args[..2].copy_from_slice(&address);
}
