//! Finds a sample line for every instruction of a generation.
//!
//! Each operand field is given a register number of its own, so the text shows which field an
//! operand came from. A field that an instruction lacks must usually be zero, so each opcode is
//! tried with several sets of fields, the fullest first.

use std::collections::HashSet;

use bcforge_isa::format::Field::{self, *};
use bcforge_isa::format::{Fields, Format};
use bcforge_isa::{Generation, Modifier, Processor, Target};

use super::{Result, mc};

type Pattern = Vec<(Field, u32)>;

const VGPR: u32 = 256;
const M0_BEFORE_GFX11: u32 = 124;
const NULL_FROM_GFX11: u32 = 124;
const M0_FROM_GFX11: u32 = 125;
pub const LITERAL: u32 = 0x1234;
/// The first half of every VOPD sample.
pub const DUAL_PREFIX: &str = "v_dual_mov_b32 v1, v1 :: ";

const VDST: (Field, u32) = (Vdst, 32);
const SDST: (Field, u32) = (Sdst, 48);
const V0: (Field, u32) = (Src0, VGPR + 64);
const V1: (Field, u32) = (Src1, VGPR + 96);
const V2: (Field, u32) = (Src2, VGPR + 128);
const V3: (Field, u32) = (Src3, 12);
pub const S0: (Field, u32) = (Src0, 20);
const S1: (Field, u32) = (Src1, 24);
const S2: (Field, u32) = (Src2, 28);
const ADDR: (Field, u32) = (Addr, 160);
const DATA: (Field, u32) = (Data, 80);
const DATA1: (Field, u32) = (Data1, 224);
const BASE: (Field, u32) = (Base, 8);
const SOFFSET: (Field, u32) = (Soffset, 4);
const SAMPLER: (Field, u32) = (Sampler, 16);

/// The field in which a sample's register of this number stands.
pub fn field_of(number: u32) -> Option<Field> {
    [VDST, SDST, V0, V1, V2, V3, S0, S1, S2, ADDR, DATA, DATA1, BASE, SOFFSET, SAMPLER]
        .into_iter()
        .find_map(|(field, value)| (value % VGPR == number).then_some(field))
}

/// The chips that between them have every instruction of a generation. llvm-mc cannot disassemble
/// gfx6 and gfx7, which borrow the samples of the two generations that resemble them.
fn surveyed_chips(generation: Generation) -> &'static [&'static str] {
    match generation {
        Generation::Gfx6 | Generation::Gfx7 => &["gfx803", "gfx1010"],
        Generation::Gfx8 => &["gfx803", "gfx810"],
        Generation::Gfx9 => &["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"],
        Generation::Gfx10 => &["gfx1011", "gfx1013", "gfx1030"],
        Generation::Gfx11 => &["gfx1100", "gfx1150"],
        _ => &["gfx1200"],
    }
}

/// Instructions that only gfx6 and gfx7 have, each after one with the same operands.
const OLD_LOOKALIKES: &[(&str, &str)] = &[
    ("v_add_u32_", "v_add_i32_ v_sub_i32_ v_subrev_i32_"),
    ("v_lshlrev_b32_", "v_lshl_b32_ v_lshr_b32_ v_ashr_i32_"),
    ("v_min_f32_", "v_min_legacy_f32_ v_max_legacy_f32_"),
    ("v_rcp_f32_", "v_log_clamp_f32_ v_rcp_clamp_f32_ v_rcp_legacy_f32_ v_rsq_clamp_f32_ v_rsq_legacy_f32_"),
    ("v_rcp_f64_", "v_rcp_clamp_f64_ v_rsq_clamp_f64_"),
    ("v_ldexp_f64", "v_lshl_b64 v_lshr_b64 v_ashr_i64"),
    ("v_mul_lo_u32", "v_mul_lo_i32"),
    ("v_cmp_", "v_cmps_ v_cmpsx_"),
    ("buffer_wbinvl1_vol", "buffer_wbinvl1_sc"),
];

/// Candidate lines for the target's generation and wave size, the preferred ones first.
pub fn lines(target: &Target) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for name in surveyed_chips(target.generation()) {
        let mut chip = Target::new(Processor::from_name(name).ok_or("unknown chip")?);
        chip.wave64 = target.wave64;
        lines.extend(mc::disassemble(&chip, &encodings(&chip))?);
    }
    if target.generation() <= Generation::Gfx7 {
        lines = lines.iter().flat_map(|line| old_variants(line)).collect();
    }
    // The disassembler prints this one just like its 32-bit form.
    lines.push("v_nop_e64".to_owned());
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    Ok(lines)
}

/// The line without gfx10's `dim`, its lookalikes, and its VOP3 form in case gfx6 has the operation in VOP2 as well.
fn old_variants(line: &str) -> Vec<String> {
    let mut variants = vec![line.replace(" dim:SQ_RSRC_IMG_1D", "")];
    for (model, lookalikes) in OLD_LOOKALIKES {
        if let Some(rest) = line.strip_prefix(model) {
            variants.extend(lookalikes.split(' ').map(|name| format!("{name}{rest}")));
        }
    }
    if line.starts_with("v_") && !line.contains("_e32 ") && !line.contains("_e64 ") {
        variants.push(line.replacen(' ', "_e64 ", 1));
    }
    variants
}

fn encodings(target: &Target) -> Vec<Vec<u8>> {
    let (mut plain, mut with_literal) = (Vec::new(), Vec::new());
    for format in Format::ALL {
        let Some(frame) = format.frame(target) else { continue };
        for pattern in patterns(format, target) {
            let mut fields = Fields::default();
            for &(field, value) in &pattern {
                fields[field] = value;
            }
            for opcode in 0..=frame.capacity(Opcode) {
                fields[Opcode] = opcode;
                let bytes = &frame.pack(&fields).to_le_bytes()[..4 * frame.dwords()];
                plain.push(bytes.to_vec());
                if matches!(format, Format::Sopk | Format::Sop2 | Format::Vop2 | Format::Vopd) {
                    with_literal.push([bytes, &LITERAL.to_le_bytes()].concat());
                }
            }
        }
    }
    plain.extend(with_literal);
    plain
}

/// Every subset of `optional`, the largest first, joined to `always`.
fn subsets(always: &[(Field, u32)], optional: &[(Field, u32)]) -> Vec<Pattern> {
    let mut masks: Vec<u32> = (0..1 << optional.len()).collect();
    masks.sort_by_key(|mask| mask.count_zeros());
    let chosen = |mask: u32| optional.iter().enumerate().filter(move |(bit, _)| mask >> bit & 1 != 0);
    masks
        .into_iter()
        .map(|mask| chosen(mask).map(|(_, item)| item).chain(always).copied().collect())
        .collect()
}

fn joined(always: &[(Field, u32)], choices: &[&[(Field, u32)]]) -> Vec<Pattern> {
    choices.iter().map(|choice| [always, choice].concat()).collect()
}

fn patterns(format: Format, target: &Target) -> Vec<Pattern> {
    let on = |modifier| (Mod(modifier), 1);
    match format {
        Format::Sopp => vec![Vec::new()],
        Format::Sopk => joined(&[], &[&[SDST], &[(Sdst, NULL_FROM_GFX11)], &[]]),
        Format::Sopc | Format::Sop2 => subsets(&[], &[SDST, S0, S1]),
        Format::Sop1 => [subsets(&[], &[SDST, S0]), subsets(&[(Src0, M0_FROM_GFX11)], &[SDST])].concat(),
        Format::Smem => {
            let in_offset = (Mod(Modifier::Offset), SOFFSET.1);
            let offset = if target.generation() < Generation::Gfx10 { in_offset } else { SOFFSET };
            subsets(&[], &[DATA, BASE, offset])
        }
        Format::Vop1 | Format::Vopc | Format::Vop2 => joined(&[], &[&[VDST, V0, V1], &[]]),
        Format::Vintrp | Format::LdsDirect => subsets(&[VDST], &[V1]),
        Format::Vop3 => joined(
            &[VDST],
            &[
                &[V0, V1, V2],
                &[V0, V1, S2],
                &[V0, S1, S2],
                &[V0, V1],
                &[V0, S1],
                &[S0, S1],
                &[S0, (Src1, M0_BEFORE_GFX11)],
                &[V0],
                &[S0],
            ],
        ),
        Format::Vop3b => joined(&[VDST, SDST], &[&[V0, V1, V2], &[V0, V1, S2], &[V0, V1]]),
        Format::Vop3Interp if (Generation::Gfx8..=Generation::Gfx10).contains(&target.generation()) => {
            joined(&[VDST], &[&[V1, V2], &[V1], &[]])
        }
        Format::Vop3p => joined(&[VDST, (Mod(Modifier::OpSelHi), 7)], &[&[V0, V1, V2], &[V0, V1], &[V0]]),
        Format::Mai | Format::Vinterp => vec![vec![VDST, V0, V1, V2]],
        Format::Vopd => subsets(&[(OpcodeX, 8), (VdstX, 1), (Src0X, VGPR + 1), VDST, V0], &[V1]),
        Format::Ds => {
            let shapes: [&[_]; 8] = [
                &[VDST, ADDR, DATA, DATA1],
                &[VDST, ADDR, DATA],
                &[ADDR, DATA, DATA1],
                &[VDST, ADDR],
                &[ADDR, DATA],
                &[VDST, DATA],
                &[ADDR],
                &[DATA],
            ];
            let shapes = [&shapes[..], &[&[VDST], &[]]].concat();
            joined(&[], &shapes).into_iter().flat_map(|shape| subsets(&shape, &[on(Modifier::Gds)])).collect()
        }
        Format::Mubuf | Format::Mtbuf => joined(
            &[on(Modifier::Format)],
            &[
                &[ADDR, DATA, BASE, SOFFSET, on(Modifier::Offen)],
                &[ADDR, DATA, BASE, SOFFSET, on(Modifier::Offen), on(Modifier::Glc), on(Modifier::Th)],
                &[BASE, SOFFSET, on(Modifier::Lds)],
                &[],
            ],
        ),
        Format::Flat | Format::Global | Format::Scratch => segment_patterns(format, target),
        Format::Mimg | Format::Vsample => image_patterns(),
        Format::Export => vec![vec![(Enabled, 15), V0, V1, V2, V3]],
        _ => Vec::new(),
    }
}

/// Atomics are sampled in their returning form, where there is one.
fn segment_patterns(format: Format, target: &Target) -> Vec<Pattern> {
    let no_base = match target.generation() {
        Generation::Gfx10 => 125,
        Generation::Gfx11 | Generation::Gfx12 => 124,
        _ => 0,
    };
    let base = if format == Format::Flat { (Base, no_base) } else { BASE };
    let returning = [(Mod(Modifier::Glc), 1), (Mod(Modifier::Th), 1)];
    let mut patterns = subsets(&[base, returning[0], returning[1]], &[VDST, ADDR, DATA]);
    patterns.extend(subsets(&[base], &[VDST, ADDR, DATA]));
    patterns.push(vec![(Base, no_base)]);
    patterns
}

fn image_patterns() -> Vec<Pattern> {
    const TWO_D_MSAA: u32 = 6;
    let dmask = |mask| (Mod(Modifier::Dmask), mask);
    let modes: [&[_]; 5] = [
        &[dmask(1)],
        &[dmask(3)],
        &[dmask(1), (Mod(Modifier::Dim), TWO_D_MSAA)],
        &[dmask(15), (Mod(Modifier::Unorm), 1), (Mod(Modifier::R128), 1)],
        &[dmask(15), (Mod(Modifier::R128), 1)],
    ];
    joined(&[ADDR, DATA, BASE], &modes).into_iter().flat_map(|mode| subsets(&mode, &[SAMPLER])).collect()
}
