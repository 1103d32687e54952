//! How records encode small things. Each encoding stands beside its decoding.

use crate::{BinaryOp, CastOp, Flags, LlvmVersion, Op, TailKind};

/// The index under which an attribute group applies to the function as a whole.
pub(super) const FUNCTION_INDEX: u64 = 0xFFFF_FFFF;

/// The numbers that say what shape of attribute follows in a group's record.
pub(super) mod shape {
    pub const FLAG: u64 = 0;
    pub const INT: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_VALUE: u64 = 4;
    pub const TYPE_OMITTED: u64 = 5;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGE_LIST: u64 = 8;
}

/// The payload of `memory` has a version in its top byte. Version 0 knew three locations.
pub(super) const MEMORY_VERSION_SHIFT: u32 = 56;

/// The bits of the field of a call that holds its convention.
pub(super) mod call_bits {
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    pub const FAST_MATH: u64 = 1 << 17;
    /// In an `invoke`, whose convention is not shifted.
    pub const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
}

/// The bits of the field of an `alloca` that holds its alignment, in two parts.
pub(super) mod alloca_bits {
    pub const LOW_ALIGN_BITS: u32 = 5;
    pub const IN_ALLOCA: u64 = 1 << 5;
    pub const EXPLICIT_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
    pub const HIGH_ALIGN_SHIFT: u32 = 8;
}

/// The version of summaries that LLVM 22 writes.
pub(super) const SUMMARY_VERSION: u64 = 12;

/// The version of summaries that a version of LLVM writes, and the newest that it reads.
pub(super) fn summary_version(version: LlvmVersion) -> u64 {
    match version.number() {
        ..19 => 9,
        19 => 10,
        _ => SUMMARY_VERSION,
    }
}

/// The bit that marks a tail call in a summary, above the call's hotness or its relative frequency.
pub(super) mod edge_bits {
    pub const TAIL_WITH_HOTNESS: u64 = 1 << 3;
    pub const TAIL_WITH_FREQUENCY: u64 = 1 << 28;
}

/// The ID of metadata that a debug record lacks.
pub(super) const NO_METADATA: u64 = 0xFFFF_FFFF;

/// The width of the chunks of a metadata string's length.
pub(super) const LENGTH_CHUNK_BITS: u32 = 6;

/// Stands before an input of an operand bundle that is metadata.
pub(super) const BUNDLE_METADATA: u64 = 0x8000_0000;

/// A signed number with its sign in the lowest bit.
pub(super) fn encode_signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

pub(super) fn decode_signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

/// The flag that each bit of an operation's flags field stands for, other than fast-math flags.
#[inline(always)]
fn flag_bits(op: Op) -> &'static [Flags] {
    use BinaryOp::*;
    match op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => &[Flags::NUW, Flags::NSW],
        Op::Binary(UDiv | SDiv | LShr | AShr) => &[Flags::EXACT],
        Op::Binary(Or) => &[Flags::DISJOINT],
        Op::Cast(CastOp::ZExt | CastOp::UiToFp) => &[Flags::NNEG],
        Op::ICmp(_) => &[Flags::SAMESIGN],
        Op::Gep(_) => &[Flags::INBOUNDS, Flags::NUSW, Flags::NUW],
        _ => &[],
    }
}

#[inline]
pub(super) fn encode_flags(op: Op, flags: Flags) -> u64 {
    let bits = (0..).zip(flag_bits(op)).map(|(bit, &flag)| u64::from(flags.contains(flag)) << bit);
    flags.fast_math_bits() | bits.sum::<u64>()
}

#[inline(always)]
pub(super) fn decode_flags(op: Op, field: u64) -> Flags {
    if field == 0 { Flags::NONE } else { decode_some_flags(op, field) }
}

#[inline(always)]
fn decode_some_flags(op: Op, field: u64) -> Flags {
    let mut flags = Flags::from_fast_math_bits(field) & op.allowed_flags();
    for (bit, &flag) in flag_bits(op).iter().enumerate() {
        flags |= if field >> bit & 1 != 0 { flag } else { Flags::NONE };
    }
    if flags.contains(Flags::INBOUNDS) { flags | Flags::NUSW } else { flags }
}

/// The marker in the field of a `call` that holds its convention.
#[inline]
pub(super) fn decode_tail(bits: u64) -> TailKind {
    let has = |kind: TailKind| bits & kind.code() & !TailKind::Tail.code() != 0;
    if has(TailKind::NoTail) {
        TailKind::NoTail
    } else if has(TailKind::MustTail) {
        TailKind::MustTail
    } else if bits & TailKind::Tail.code() != 0 {
        TailKind::Tail
    } else {
        TailKind::None
    }
}

/// The operations by their code: on integers, then on floating-point numbers.
const BINARY_OPS: [[Option<BinaryOp>; 2]; 16] = {
    let (mut table, mut index) = ([[None; 2]; 16], 0);
    while index < BinaryOp::ALL.len() {
        let op = BinaryOp::ALL[index];
        table[op.code() as usize][op.is_float() as usize] = Some(op);
        index += 1;
    }
    table
};

/// The operation with this code, on floating-point operands or on integers.
#[inline]
pub(super) fn decode_binary(code: u64, is_float: bool) -> Option<BinaryOp> {
    BINARY_OPS.get(usize::try_from(code).ok()?)?[usize::from(is_float)]
}
