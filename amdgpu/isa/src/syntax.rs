//! How LLVM's assembly spells modifiers. The printer and the assembler share this.

use crate::format::{Extension, Format};
use crate::table::{Forms, Row};
use crate::{Effects, Features, Generation, Modifier, Target, op};

/// How a modifier's value is written after its name.
#[derive(Clone, Copy)]
pub enum Style {
    /// The name alone.
    Flag,
    Decimal,
    Hex,
    /// One of these names, by position.
    Named(&'static [&'static str]),
    /// A list of 0 and 1, one for each of these bits.
    Bits(&'static [u8]),
    /// A number whose bits are these bits of the modifier.
    Scattered(&'static [u8]),
    /// `mul:2`, `mul:4` or `div:2`.
    Omod,
    DppCtrl,
    Dpp8,
}

/// The modifiers that follow the operands, in the order of printing.
pub const ORDER: &[Modifier] = {
    use Modifier::*;
    &[
        Bitop3, OpSel, OpSelHi, Neg, NegHi, High, Clamp, Omod, WaitExp, WaitVdst, WaitVsrc, DstSel,
        DstUnused, Src0Sel, Src1Sel, DppCtrl, RowMask, BankMask, BoundCtrl, Fi, Cbsz, Abid, Blgp, Format,
        Idxen, Offen, Addr64, Offset, Offset1, Gds, Dmask, Dim, Unorm, Glc, Slc, Dlc, Scc, Th, Scope, Lds,
        R128, A16, Tfe, Lwe, Da, D16, Done, Compr, Vm, RowEn,
    ]
};

const SELECTS: &[&str] = &["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: &[&str] = &["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const SCOPES: &[&str] = &["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
const DIMS: &[&str] = &[
    "SQ_RSRC_IMG_1D",
    "SQ_RSRC_IMG_2D",
    "SQ_RSRC_IMG_3D",
    "SQ_RSRC_IMG_CUBE",
    "SQ_RSRC_IMG_1D_ARRAY",
    "SQ_RSRC_IMG_2D_ARRAY",
    "SQ_RSRC_IMG_2D_MSAA",
    "SQ_RSRC_IMG_2D_MSAA_ARRAY",
];

/// The temporal hints. Hint 3 bypasses every cache at system scope, and is named so there.
fn hints(row: &Row, is_system_scope: bool) -> &'static [&'static str] {
    macro_rules! names {
        ($kind:literal: $($hint:literal)*) => { &[$(concat!("TH_", $kind, "_", $hint)),*] };
    }
    match (row.op.effects().contains(Effects::STORES), is_system_scope) {
        _ if row.is_atomic() => {
            names!("ATOMIC": "RT" "RETURN" "NT" "NT_RETURN" "CASCADE_RT" "CASCADE_RETURN" "CASCADE_NT")
        }
        (true, false) => names!("STORE": "RT" "NT" "HT" "WB" "NT_RT" "RT_NT" "NT_HT" "NT_WB"),
        (true, true) => names!("STORE": "RT" "NT" "HT" "BYPASS" "NT_RT" "RT_NT" "NT_HT" "NT_WB"),
        (false, false) => names!("LOAD": "RT" "NT" "HT" "LU" "NT_RT" "RT_NT" "NT_HT"),
        (false, true) => names!("LOAD": "RT" "NT" "HT" "BYPASS" "NT_RT" "RT_NT" "NT_HT"),
    }
}

/// The name and style of a modifier on this row. None if it is not written after the operands.
pub fn spelling(
    modifier: Modifier,
    row: &Row,
    extension: Extension,
    is_system_scope: bool,
    target: &Target,
) -> Option<(&'static str, Style)> {
    use Modifier as M;
    let sources = &[0, 1, 2][..row.source_count().min(3)];
    let is_cdna3 = target.has_feature(Features::CDNA3) && row.format != Format::Smem;
    let style = match modifier {
        M::OpSel => return Some(op_sel_spelling(row)),
        M::Neg => return row.forms.contains(Forms::NEG_LO).then_some(("neg_lo", Style::Bits(sources))),
        M::Blgp if row.forms.contains(Forms::BLGP_IS_NEG) => return Some(("neg", Style::Bits(sources))),
        M::Offset if row.forms.contains(Forms::TWO_OFFSETS) => return Some(("offset0", Style::Decimal)),
        M::Glc if is_cdna3 => return Some(("sc0", Style::Flag)),
        M::Slc if is_cdna3 => return Some(("nt", Style::Flag)),
        M::Scc if is_cdna3 => return Some(("sc1", Style::Flag)),
        M::WaitVdst if target.generation() >= Generation::Gfx12 => {
            return Some(("wait_va_vdst", Style::Decimal));
        }
        M::WaitVsrc => return Some(("wait_vm_vsrc", Style::Decimal)),
        M::DppCtrl if extension == Extension::Dpp8 => return Some(("dpp8", Style::Dpp8)),
        M::DppCtrl => Style::DppCtrl,
        M::Omod => Style::Omod,
        M::OpSelHi | M::NegHi => Style::Bits(sources),
        M::DstSel | M::Src0Sel | M::Src1Sel => Style::Named(SELECTS),
        M::DstUnused => Style::Named(UNUSED),
        M::Scope => Style::Named(SCOPES),
        M::Dim => Style::Named(DIMS),
        M::Th => Style::Named(hints(row, is_system_scope)),
        M::Offset if row.format == Format::Smem => Style::Hex,
        M::Bitop3 | M::RowMask | M::BankMask | M::Dmask => Style::Hex,
        M::WaitExp | M::WaitVdst | M::BoundCtrl | M::Fi | M::Cbsz | M::Abid | M::Blgp => Style::Decimal,
        M::Format | M::Offset | M::Offset1 => Style::Decimal,
        _ => Style::Flag,
    };
    Some((modifier.name(), style))
}

/// The bits of `op_sel` that mean something on this row.
pub fn op_sel_mask(row: &Row) -> u8 {
    match op_sel_spelling(row).1 {
        Style::Bits(bits) | Style::Scattered(bits) => bits.iter().fold(0, |mask, bit| mask | 1 << bit),
        _ => 0,
    }
}

fn op_sel_spelling(row: &Row) -> (&'static str, Style) {
    let sources = row.source_count();
    let bits: &[u8] = match row.op {
        _ if row.forms.contains(Forms::INDEX_KEY) => return ("index_key", Style::Scattered(&[0, 1])),
        _ if row.forms.contains(Forms::BYTE_SEL) => {
            return ("byte_sel", Style::Scattered(if sources == 1 { &[1, 0] } else { &[2, 3] }));
        }
        _ if row.op.name().starts_with("v_permlane") => &[0, 1],
        _ if row.format == Format::Vop3p => &[0, 1, 2][..sources],
        // An accumulator counts as the third source.
        op::V_FMAC_F16 if row.forms.contains(Forms::TRUE16) => &[0, 1, 3, 3],
        op::V_FMAC_F16 | op::V_INTERP_P2_F16 | op::V_CVT_SR_FP8_F32 | op::V_CVT_SR_BF8_F32 => &[0, 1, 2, 3],
        _ if row.op.name().starts_with("v_cmp") => &[0, 1],
        _ if sources == 1 => &[0, 3],
        _ if sources == 2 => &[0, 1, 3],
        _ => &[0, 1, 2, 3],
    };
    ("op_sel", Style::Bits(bits))
}

/// DPP16's controls after `quad_perm`: the name, the first code, and the range of the number written.
/// The code rises with the number. A range of `0..=0` means that no number is written.
pub fn dpp_controls(
    target: &Target,
) -> impl Iterator<Item = (&'static str, u32, std::ops::RangeInclusive<u32>)> {
    let (is_gcn, is_cdna) = (target.generation() < Generation::Gfx10, target.has_feature(Features::CDNA2));
    let controls = [
        ("row_shl", 0x101, 1..=15, true),
        ("row_shr", 0x111, 1..=15, true),
        ("row_ror", 0x121, 1..=15, true),
        ("wave_shl", 0x130, 1..=1, is_gcn),
        ("wave_rol", 0x134, 1..=1, is_gcn),
        ("wave_shr", 0x138, 1..=1, is_gcn),
        ("wave_ror", 0x13c, 1..=1, is_gcn),
        ("row_mirror", 0x140, 0..=0, true),
        ("row_half_mirror", 0x141, 0..=0, true),
        ("row_bcast", 0x142, 15..=15, is_gcn),
        ("row_bcast", 0x143, 31..=31, is_gcn),
        ("row_newbcast", 0x150, 0..=15, is_cdna),
        ("row_share", 0x150, 0..=15, !is_gcn),
        ("row_xmask", 0x160, 0..=15, !is_gcn),
    ];
    controls.into_iter().filter(|control| control.3).map(|(name, code, numbers, _)| (name, code, numbers))
}

/// The export targets: a name, the first code, and how many there are. A single one has no number.
pub const EXPORT_TARGETS: [(&str, u8, u8); 7] = [
    ("mrt", 0, 8),
    ("mrtz", 8, 1),
    ("null", 9, 1),
    ("pos", 12, 5),
    ("prim", 20, 1),
    ("dual_src_blend", 21, 2),
    ("param", 32, 32),
];

pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];

/// The parameters of `v_interp_mov_f32`.
pub const INTERPOLATION_SLOTS: [&str; 3] = ["p10", "p20", "p0"];

/// The values of `instid0` and `instid1` in `s_delay_alu`.
const DELAYS: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];

/// The fields of `s_delay_alu`: name, shift, width and values.
pub const DELAY_FIELDS: [(&str, u8, u8, &[&str]); 3] = [
    ("instid0", 0, 4, DELAYS),
    ("instskip", 4, 3, &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"]),
    ("instid1", 7, 4, DELAYS),
];
