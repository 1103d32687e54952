//! Works out how a vector instruction's operands and modifiers feed its arithmetic.
//!
//! An instruction becomes one pass, or two for a packed operation or a VOPD pair. A pass names where
//! each source's bits come from, the kernel, and where the result goes.

use bcforge_isa::{Class, Effects, Encoding, Generation, Inst, Operand, Reg, Target, Type, op};
use smallvec::{SmallVec, smallvec};

use crate::alu::{self, HALF, Kernel, Kind};

/// Some bits of a dword.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub shift: u32,
    pub width: u32,
}

impl Part {
    pub const WHOLE: Part = Part { shift: 0, width: 32 };

    const fn half(is_high: bool) -> Part {
        Part { shift: if is_high { 16 } else { 0 }, width: 16 }
    }

    const fn from_sdwa(select: u8) -> Part {
        match select {
            0..4 => Part { shift: 8 * select as u32, width: 8 },
            4 | 5 => Part::half(select == 5),
            _ => Part::WHOLE,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub kind: Kind,
    pub part: Part,
    pub sign_extends: bool,
    /// The part is a half, which the kernel takes as a single.
    pub widens: bool,
    pub abs: bool,
    pub neg: bool,
}

/// What happens to the rest of a register that is written in part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Zero,
    SignExtend,
    Preserve,
}

pub struct Pass {
    pub kernel: Kernel,
    pub sources: SmallVec<[Source; 4]>,
    pub result: Operand,
    pub part: Part,
    pub rest: Rest,
    /// The kernel gives a single, which is written as a half.
    pub narrows: bool,
    /// Where the carries or comparisons go.
    pub flags: Operand,
}

pub struct Plan {
    pub inst: Inst,
    pub passes: SmallVec<[Pass; 1]>,
    /// One lane is computed, whatever `exec` is, and the result is scalar.
    pub is_scalar: bool,
    pub effects: Effects,
}

const HIGH_RESULT: u8 = 1 << 3;

impl Plan {
    pub fn new(inst: &Inst, target: &Target) -> Option<Plan> {
        let name = &inst.op.name()[2..];
        let is_scalar = inst.op.class() == Class::Salu || name.starts_with("s_");
        let passes = match (&inst.dual, name.strip_prefix("pk_")) {
            (Some(dual), _) => {
                let second = Inst::new(dual.op, &[dual.def], &dual.srcs);
                smallvec![single(inst, name, target)?, single(&second, &dual.op.name()[2..], target)?]
            }
            (_, Some(name)) => {
                smallvec![packed(inst, name, false, target)?, packed(inst, name, true, target)?]
            }
            _ if name.contains("_mix") => smallvec![mixed(inst, name, target)?],
            _ if inst.op == op::S_CVT_HI_F32_F16 => {
                let mut pass = single(inst, "cvt_f32_f16", target)?;
                pass.sources[0].part = Part::half(true);
                smallvec![pass]
            }
            _ => smallvec![single(inst, name.trim_start_matches("s_"), target)?],
        };
        Some(Plan { inst: inst.clone(), passes, is_scalar, effects: inst.op.effects() })
    }
}

fn single(inst: &Inst, name: &str, target: &Target) -> Option<Pass> {
    let (mods, effects) = (&inst.mods, inst.op.effects());
    let kernel = alu::find(name, mods, target)?;
    let implicit = [(Effects::READS_DEF, inst.defs[0]), (Effects::READS_VCC, target.vcc().into())];
    let implicit =
        implicit.into_iter().filter(|(effect, _)| effects.contains(*effect)).map(|(_, operand)| operand);
    let operands = inst.srcs.into_iter().take_while(|source| !source.is_none()).chain(implicit);
    // Dot products apply their own selects and signs, half by half.
    let is_plain = effects.contains(Effects::PACKED);
    let source = |(index, (operand, kind)): (usize, (Operand, Kind))| {
        let is_accumulator = inst.srcs[index].is_none();
        let has = |mask: u8| mask >> index & 1 != 0 && !is_plain;
        let part = match (inst.encoding, index, kind.as_bits()) {
            (Encoding::Sdwa, 0 | 1, _) => Part::from_sdwa([mods.src0_sel, mods.src1_sel][index]),
            (.., Kind::B16) if is_accumulator => Part::half(mods.op_sel & HIGH_RESULT != 0),
            (.., Kind::B16) => Part::half(has(mods.op_sel)),
            _ => Part::WHOLE,
        };
        let operand = match (operand, kind) {
            (Operand::Literal(dword), Kind::F64) => Operand::Const(Type::F64.literal_value(dword)),
            (Operand::Literal(dword), Kind::B64) if name.contains("i64") => {
                Operand::Const(Type::I64.literal_value(dword))
            }
            _ => operand,
        };
        Source {
            operand,
            kind,
            part,
            sign_extends: has(mods.sext),
            widens: false,
            abs: has(mods.abs),
            neg: has(mods.neg),
        }
    };
    let sources = operands
        .zip(kernel.sources)
        .enumerate()
        .filter(|(_, (_, kind))| *kind != Kind::None)
        .map(source)
        .collect();
    let (result, flags) = if kernel.result == Kind::None {
        (Operand::None, inst.defs[0])
    } else {
        (inst.defs[0], inst.defs[1])
    };
    let (part, rest) = match kernel.result.as_bits() {
        _ if inst.encoding == Encoding::Sdwa => (
            Part::from_sdwa(mods.dst_sel),
            *[Rest::Zero, Rest::SignExtend, Rest::Preserve].get(usize::from(mods.dst_unused))?,
        ),
        Kind::B16 if keeps_other_half(inst, target) => {
            (Part::half(mods.op_sel & HIGH_RESULT != 0), Rest::Preserve)
        }
        _ => (Part::WHOLE, Rest::Zero),
    };
    Some(Pass { kernel, sources, result, part, rest, narrows: false, flags })
}

/// gfx8 zeroes the high half under a 16-bit result, and gfx10 keeps it. gfx9 keeps it only under
/// the multiply-adds and the operations that have `op_sel`.
fn keeps_other_half(inst: &Inst, target: &Target) -> bool {
    match target.generation() {
        _ if inst.defs[0].reg().is_some_and(Reg::is_scalar) => false,
        Generation::Gfx9 => {
            matches!(inst.op, op::V_MAC_F16 | op::V_MADAK_F16 | op::V_MADMK_F16)
                || inst.op.signature(target).is_some_and(|signature| signature.has_op_sel)
        }
        generation => generation > Generation::Gfx9,
    }
}

/// One half of a packed operation: a half of each register, or one register of each pair.
fn packed(inst: &Inst, name: &str, is_high: bool, target: &Target) -> Option<Pass> {
    let mods = &inst.mods;
    let name = match name.split_once('_')? {
        (stem @ ("add" | "sub"), ty) if !ty.starts_with('f') => format!("{stem}_nc_{ty}"),
        _ => name.to_owned(),
    };
    let mut pass = single(inst, &name, target)?;
    let high_selects = if inst.op == op::V_PK_FMAC_F16 { 0b111 } else { mods.op_sel_hi };
    let (mut selects, negated) = if is_high { (high_selects, mods.neg_hi) } else { (mods.op_sel, mods.neg) };
    if inst.op == op::V_PK_MOV_B32 && is_high {
        (pass.sources[0].operand, selects) = (inst.srcs[1], mods.op_sel >> 1);
    }
    let dword = |operand: Operand, is_high: bool| match operand {
        Operand::Reg(reg) if !reg.is_sizeless() => reg.part(is_high.into(), 1).into(),
        Operand::Const(_) if is_high => Operand::Const(0),
        other => other,
    };
    let is_wide = pass.kernel.result.as_bits() == Kind::B32;
    for (index, source) in pass.sources.iter_mut().enumerate() {
        let takes_high = selects >> index & 1 != 0;
        source.neg = negated >> index & 1 != 0;
        (source.operand, source.part) = if is_wide {
            (dword(source.operand, takes_high), Part::WHOLE)
        } else {
            (source.operand, Part::half(takes_high))
        };
    }
    Some(match is_wide {
        true => Pass { result: dword(pass.result, is_high), ..pass },
        false => Pass { part: Part::half(is_high), rest: Rest::Preserve, ..pass },
    })
}

/// A single-precision multiply-add, of which any source and the result may be halves.
fn mixed(inst: &Inst, name: &str, target: &Target) -> Option<Pass> {
    let mut pass = single(inst, if name.starts_with("fma") { "fma_f32" } else { "mad_f32" }, target)?;
    for (index, source) in pass.sources.iter_mut().enumerate() {
        source.widens = inst.mods.op_sel_hi >> index & 1 != 0;
        match source.operand {
            _ if source.widens => source.part = Part::half(inst.mods.op_sel >> index & 1 != 0),
            Operand::Const(bits) if Type::F16.is_inline(bits, target) => {
                source.operand = Operand::Const(inline_single(bits as u16))
            }
            _ => {}
        }
    }
    Some(match name.ends_with("f16") {
        true => {
            Pass { part: Part::half(name.contains("mixhi")), rest: Rest::Preserve, narrows: true, ..pass }
        }
        false => pass,
    })
}

/// What the inline constant that gives this half gives as 32 bits.
fn inline_single(half: u16) -> u64 {
    const HALF_INVERSE_TWO_PI: i16 = 0x3118;
    u64::from(match half as i16 {
        integer @ -16..=64 => i32::from(integer) as u32,
        HALF_INVERSE_TWO_PI => (0.5 * std::f32::consts::FRAC_1_PI).to_bits(),
        _ => (HALF.widen(half.into()) as f32).to_bits(),
    })
}
