//! Drops the work on bits that nothing reads, such as the masks around 8-bit and 16-bit arithmetic.
//!
//! Afterwards a value is right only in its [`demanded`](super::ValueInfo::demanded) bits. What else is
//! known of it describes the value as it was, so no later fold may build on it.

use super::{Function, Inst, InstId, IntOp, Op, Value, WideOp, low_bits};
use crate::subtarget::Subtarget;

const ALL: u32 = u32::MAX;

/// Each block must come after the blocks that dominate it.
pub(crate) fn run(function: &mut Function, subtarget: &Subtarget) {
    let use_counts = function.use_counts();
    let mut replacement: Vec<(Value, Value)> = Vec::new();
    function.values.iter_mut().for_each(|info| info.demanded = 0);
    for block in (0..function.blocks.len()).rev() {
        let terminator = &function.blocks[block].terminator;
        let on_edges = terminator.edges().iter().flat_map(|edge| &edge.args).copied();
        on_edges
            .chain(terminator.condition())
            .for_each(|value| function.values[value.index()].demanded = ALL);
        for position in (0..function.blocks[block].insts.len()).rev() {
            let id = function.blocks[block].insts[position];
            let inst = function.inst(id);
            let demanded = inst.results().fold(0, |bits, result| bits | function[result].demanded);
            if demanded == 0 && !inst.op.has_effects() {
                continue;
            }
            match operand_that_serves(function, inst, demanded)
                .or_else(|| signed_load(function, id, &use_counts))
            {
                Some(operand) => {
                    function.values[operand.index()].demanded |= demanded;
                    replacement.push((function.inst(id).result(0), operand));
                }
                None => {
                    drop_high_half(function, id);
                    demand_operands(function, id, demanded, subtarget);
                }
            }
        }
    }
    // Reversed, each operand's own replacement is settled first.
    replacement.reverse();
    function.replace(&replacement);
    super::cleanup::remove_dead_code(function);
}

/// An operand that equals the result in the demanded bits.
fn operand_that_serves(function: &Function, inst: &Inst, demanded: u32) -> Option<Value> {
    let (&Op::Int(op), &[a, b]) = (&inst.op, &inst.args[..]) else { return None };
    let is_zero = |value: Value| function[value].possible & demanded == 0;
    let serves = match (op, function.as_const(b)) {
        _ if function[a].is_bool => false,
        (IntOp::And, Some(mask)) => demanded & !mask == 0,
        (IntOp::SignExtend, Some(width)) => demanded >> width == 0,
        (IntOp::Or | IntOp::Xor, _) if is_zero(a) => return Some(b),
        (IntOp::Or | IntOp::Xor, _) => is_zero(b),
        _ => false,
    };
    serves.then_some(a)
}

/// If the instruction only sign-extends what a load gave, has the load do that, and gives its result.
fn signed_load(function: &mut Function, id: InstId, use_counts: &[u32]) -> Option<Value> {
    let extended = function.inst(id).results().next()?;
    let (loaded, width) = function.with_constant(extended, IntOp::SignExtend)?;
    let super::Def::Inst(load) = function[loaded].def else { return None };
    let Op::Load(access) = &mut function.insts[load as usize].op else { return None };
    if use_counts[loaded.index()] > 1 || 8 * u32::from(access.bytes) != width {
        return None;
    }
    access.is_signed = true;
    let sign_bits = function[extended].sign_bits;
    let info = &mut function.values[loaded.index()];
    (info.possible, info.sign_bits) = (ALL, sign_bits);
    Some(loaded)
}

/// Makes a 64-bit sum or difference whose high word is unused a 32-bit one.
fn drop_high_half(function: &mut Function, id: InstId) {
    let inst = function.inst(id);
    let op = match inst.op {
        Op::Wide(WideOp::Add) => IntOp::Add,
        Op::Wide(WideOp::Sub) => IntOp::Sub,
        _ => return,
    };
    if function[inst.result(1)].demanded == 0 {
        let inst = &mut function.insts[id as usize];
        (inst.op, inst.result_count) = (Op::Int(op), 1);
        inst.args = smallvec::smallvec![inst.args[0], inst.args[2]];
    }
}

fn demand_operands(function: &mut Function, id: InstId, demanded: u32, subtarget: &Subtarget) {
    let inst = &function.insts[id as usize];
    let halves = half_sources(function, inst, subtarget);
    for (index, &arg) in inst.args.iter().enumerate() {
        let is_half = index < u8::BITS as usize && halves >> index & 1 != 0;
        let bits = if is_half { low_bits(16) } else { bits_read(function, inst, index, demanded) };
        // Zero would mean that the value has no use.
        function.values[arg.index()].demanded |= bits.max(1);
    }
}

/// One bit for each operand of a vector operation of which it reads just the low half.
fn half_sources(function: &Function, inst: &Inst, subtarget: &Subtarget) -> u8 {
    let is_integer =
        |&arg: &Value| function.producer(arg).is_some_and(|inst| matches!(inst.op, Op::Int(_) | Op::Select));
    let signature = match inst.op {
        Op::Valu(op) | Op::Saturating(op) if inst.args.iter().any(is_integer) => op.signature(subtarget),
        _ => None,
    };
    let sources = signature.into_iter().flat_map(|signature| signature.srcs).flatten();
    let single_words = sources.take_while(|info| info.dwords == 1).enumerate();
    single_words.map(|(index, info)| u8::from(info.ty.bits() == 16) << index).sum()
}

/// The bits of operand `index` on which the demanded bits of the results depend.
fn bits_read(function: &Function, inst: &Inst, index: usize, demanded: u32) -> u32 {
    const SIGN: u32 = 1 << 31;
    let and_below = low_bits(32 - demanded.leading_zeros());
    let constant = inst.args.get(1).and_then(|&arg| function.as_const(arg));
    match (&inst.op, index, constant) {
        _ if function[inst.args[index]].is_bool => ALL,
        (Op::Int(IntOp::And), 0, Some(mask)) => demanded & mask,
        (Op::Int(IntOp::And | IntOp::Or | IntOp::Xor) | Op::Select, ..) => demanded,
        (Op::Int(IntOp::Shl), 0, Some(amount)) => demanded.wrapping_shr(amount),
        (Op::Int(IntOp::LShr), 0, Some(amount)) => demanded.wrapping_shl(amount),
        (Op::Int(IntOp::AShr), 0, Some(amount)) => demanded.wrapping_shl(amount) | SIGN,
        (Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul), ..) | (Op::Int(IntOp::Shl), 0, _) => and_below,
        (Op::Int(IntOp::Shl | IntOp::LShr | IntOp::AShr) | Op::HalfShift(_), 1, _) => 31,
        (Op::Int(IntOp::SignExtend), 0, Some(width)) => low_bits(width),
        (Op::HalfShift(_), 0, _) => low_bits(16),
        (Op::Wide(WideOp::Shl | WideOp::LShr | WideOp::AShr), 2, _) => 63,
        (Op::Store(access), ..) if index >= access.space.address_words() => {
            low_bits(8 * u32::from(access.bytes))
        }
        _ => ALL,
    }
}
