//! What each ALU operation computes in one lane, and which bits of the result are defined.

use std::f64::consts::TAU;

use bcforge_isa::evergreen::{AluOp, WriteOp};

use crate::alu::HALF;
use crate::wave::POISON;

const QUIET_NAN: u32 = 0x7fc0_0000;

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub bits: u32,
    /// The mask of the bits that are defined.
    pub known: u32,
}

impl Word {
    pub const UNDEFINED: Word = Word { bits: POISON, known: 0 };

    pub const fn defined(bits: u32) -> Word {
        Word { bits, known: u32::MAX }
    }

    pub fn is_defined(self) -> bool {
        self.known == u32::MAX
    }
}

/// A subnormal counts as zero, both as a source and as a result.
fn float(bits: u32) -> f32 {
    let value = f32::from_bits(bits);
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

fn float_bits(value: f32) -> u32 {
    if value.is_nan() { QUIET_NAN } else { float(value.to_bits()).to_bits() }
}

fn mask(holds: bool) -> u32 {
    if holds { u32::MAX } else { 0 }
}

/// The multiplication of Direct3D 9, in which zero times anything is zero.
fn legacy_product(x: f32, y: f32) -> f32 {
    if x == 0.0 || y == 0.0 { 0.0 } else { x * y }
}

fn rounded(value: f32) -> f32 {
    float(value.to_bits())
}

fn float_result(op: AluOp, [x, y, z]: [f32; 3]) -> Option<f32> {
    use AluOp::*;
    let (wide, one_if) = (f64::from(x), |holds: bool| f32::from(u8::from(holds)));
    Some(match op {
        ADD => x + y,
        MUL | DOT4 => legacy_product(x, y),
        MUL_IEEE => x * y,
        MULADD => rounded(legacy_product(x, y)) + z,
        MULADD_IEEE => rounded(x * y) + z,
        FMA => x.mul_add(y, z),
        MAX_DX10 | MIN_DX10 if y.is_nan() => x,
        MAX | MAX_DX10 if x >= y => x,
        MIN | MIN_DX10 if x < y => x,
        MAX | MAX_DX10 | MIN | MIN_DX10 => y,
        SETE => one_if(x == y),
        SETGT => one_if(x > y),
        SETGE => one_if(x >= y),
        SETNE => one_if(x != y),
        FRACT => x - x.floor(),
        TRUNC => x.trunc(),
        CEIL => x.ceil(),
        RNDNE => x.round_ties_even(),
        FLOOR => x.floor(),
        EXP_IEEE => wide.exp2() as f32,
        LOG_IEEE => wide.log2() as f32,
        RECIP_IEEE => x.recip(),
        RECIPSQRT_IEEE => wide.sqrt().recip() as f32,
        RECIPSQRT_CLAMPED => (wide.sqrt().recip() as f32).clamp(f32::MIN, f32::MAX),
        SQRT_IEEE => x.sqrt(),
        SIN => (wide * TAU).sin() as f32,
        COS => (wide * TAU).cos() as f32,
        _ => return None,
    })
}

/// `width` bits from `offset` on, of which each counts by its low five bits.
fn bit_field(value: u32, offset: u32, width: u32, is_signed: bool) -> u32 {
    let (offset, width) = (offset % 32, width % 32);
    let top_aligned = value << 32u32.saturating_sub(offset + width).min(31);
    match (width, is_signed) {
        (0, _) => 0,
        (_, true) => (top_aligned as i32 >> (32 - width).max(offset)) as u32,
        (_, false) => top_aligned >> (32 - width).max(offset),
    }
}

/// Which source a conditional move takes.
fn chosen_source(op: AluOp, condition: u32) -> Option<usize> {
    let holds = match op {
        AluOp::CNDE => float(condition) == 0.0,
        AluOp::CNDGT => float(condition) > 0.0,
        AluOp::CNDGE => float(condition) >= 0.0,
        AluOp::CNDE_INT => condition == 0,
        AluOp::CNDGT_INT => condition as i32 > 0,
        AluOp::CNDGE_INT => condition as i32 >= 0,
        _ => return None,
    };
    Some(if holds { 1 } else { 2 })
}

/// `None` if nothing may be expected of the result. That of a predicate is whether it holds.
fn result_bits(op: AluOp, sources: [u32; 3]) -> Option<u32> {
    use AluOp::*;
    const LOW_24: u32 = (1 << 24) - 1;
    let ([a, b, c], [x, y, _]) = (sources, sources.map(float));
    let product_24 = u64::from(a & LOW_24) * u64::from(b & LOW_24);
    Some(match op {
        MOV | MOVA_INT => a,
        ASHR => (a as i32).wrapping_shr(b) as u32,
        LSHR => a.wrapping_shr(b),
        LSHL => a.wrapping_shl(b),
        AND_INT => a & b,
        OR_INT => a | b,
        XOR_INT => a ^ b,
        NOT_INT => !a,
        ADD_INT => a.wrapping_add(b),
        SUB_INT => a.wrapping_sub(b),
        ADDC_UINT => a.overflowing_add(b).1.into(),
        SUBB_UINT => (a < b).into(),
        MAX_INT => (a as i32).max(b as i32) as u32,
        MIN_INT => (a as i32).min(b as i32) as u32,
        MAX_UINT => a.max(b),
        MIN_UINT => a.min(b),
        SETE_INT | PRED_SETE_INT => mask(a == b),
        SETNE_INT | PRED_SETNE_INT => mask(a != b),
        SETGT_INT => mask(a as i32 > b as i32),
        SETGE_INT => mask(a as i32 >= b as i32),
        SETGT_UINT => mask(a > b),
        SETGE_UINT => mask(a >= b),
        SETE_DX10 | PRED_SETE => mask(x == y),
        SETNE_DX10 | PRED_SETNE => mask(x != y),
        SETGT_DX10 => mask(x > y),
        SETGE_DX10 => mask(x >= y),
        MULLO_INT | MULLO_UINT => a.wrapping_mul(b),
        MULHI_INT => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
        MULHI => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        MUL_UINT24 => product_24 as u32,
        MULHI_UINT24 => (product_24 >> 32) as u32,
        MULADD_UINT24 => (product_24 as u32).wrapping_add(c),
        RECIP_UINT => u32::MAX.checked_div(a).unwrap_or(u32::MAX),
        BFREV_INT => a.reverse_bits(),
        BCNT_INT => a.count_ones(),
        FFBH_UINT => a.leading_zeros() | mask(a == 0),
        FFBL_INT => a.trailing_zeros() | mask(a == 0),
        BFM_INT => (1u32.wrapping_shl(a) - 1).wrapping_shl(b),
        BFE_UINT | BFE_INT => bit_field(a, b, c, op == BFE_INT),
        BFI_INT => a & b | !a & c,
        BIT_ALIGN_INT => ((u64::from(a) << 32 | u64::from(b)) >> (c % 32)) as u32,
        // How these round, and what they give out of range, is not to be relied on.
        FLT_TO_INT => Some(x as i32).filter(|&whole| f64::from(whole) == f64::from(x))? as u32,
        FLT_TO_UINT => Some(x as u32).filter(|&whole| f64::from(whole) == f64::from(x))?,
        INT_TO_FLT => (a as i32 as f32).to_bits(),
        UINT_TO_FLT => (a as f32).to_bits(),
        FLT32_TO_FLT16 => HALF.nearest(x.into()),
        FLT16_TO_FLT32 => float_bits(HALF.widen(a) as f32),
        _ => float_bits(float_result(op, sources.map(float))?),
    })
}

/// The bits of a result that do not depend on the undefined bits of its sources.
fn known_bits(op: AluOp, [a, b, c]: [Word; 3]) -> u32 {
    use AluOp::*;
    let both = a.known & b.known;
    // An operation that only moves bits moves the undefined ones in the same way.
    let moved = |sources: [u32; 3]| !result_bits(op, sources).unwrap_or(u32::MAX);
    let is_amount = |amount: Word| amount.known & 31 == 31;
    match op {
        MOV | NOT_INT | XOR_INT => both,
        AND_INT => both | a.known & !a.bits | b.known & !b.bits,
        OR_INT => both | a.known & a.bits | b.known & b.bits,
        BFI_INT => a.known & (a.bits & b.known | !a.bits & c.known),
        ADD_INT | SUB_INT | MULLO_INT | MULLO_UINT => both & !both.wrapping_add(1),
        ASHR | LSHR | LSHL | BFE_UINT | BFE_INT | BFREV_INT if is_amount(b) && is_amount(c) => {
            moved([!a.known, b.bits, c.bits])
        }
        BIT_ALIGN_INT if is_amount(c) => moved([!a.known, !b.known, c.bits]),
        FLT16_TO_FLT32 => mask(a.known as u16 == u16::MAX),
        _ => mask(both & c.known == u32::MAX),
    }
}

/// The sources that an operation lacks must be defined.
pub fn evaluate(op: AluOp, sources: [Word; 3]) -> Word {
    if let Some(position) = chosen_source(op, sources[0].bits) {
        let Word { bits, known } = sources[position];
        return Word { bits, known: known & mask(sources[0].is_defined()) };
    }
    Word {
        bits: result_bits(op, sources.map(|word| word.bits)).unwrap_or(POISON),
        known: known_bits(op, sources),
    }
}

/// The update of global memory that does what an atomic LDS operation does.
pub fn lds_update(op: AluOp) -> Option<WriteOp> {
    Some(match op.without_result()? {
        AluOp::LDS_ADD => WriteOp::Add,
        AluOp::LDS_SUB => WriteOp::Sub,
        AluOp::LDS_INC => WriteOp::Increment,
        AluOp::LDS_DEC => WriteOp::Decrement,
        AluOp::LDS_MIN_INT => WriteOp::MinInt,
        AluOp::LDS_MAX_INT => WriteOp::MaxInt,
        AluOp::LDS_MIN_UINT => WriteOp::MinUint,
        AluOp::LDS_MAX_UINT => WriteOp::MaxUint,
        AluOp::LDS_AND => WriteOp::And,
        AluOp::LDS_OR => WriteOp::Or,
        AluOp::LDS_XOR => WriteOp::Xor,
        AluOp::LDS_CMPST => WriteOp::CompareExchange,
        _ => WriteOp::Store,
    })
}

/// What memory holds after an update. `other` is the value to compare with, or the mask.
pub fn updated(op: WriteOp, old: u32, data: u32, other: u32) -> u32 {
    match op {
        WriteOp::CompareExchange if old != other => old,
        WriteOp::Add => old.wrapping_add(data),
        WriteOp::Sub => old.wrapping_sub(data),
        WriteOp::MinInt => (old as i32).min(data as i32) as u32,
        WriteOp::MaxInt => (old as i32).max(data as i32) as u32,
        WriteOp::MinUint => old.min(data),
        WriteOp::MaxUint => old.max(data),
        WriteOp::And => old & data,
        WriteOp::Or => old | data,
        WriteOp::Xor => old ^ data,
        WriteOp::MaskOr => old & !other | data,
        WriteOp::Increment => old.wrapping_add(1) & mask(old < data),
        WriteOp::Decrement => old.wrapping_sub(1).min(data),
        _ => data,
    }
}
