//! The bit fields of every format, each with the families of chips that have it there.

use super::Field::{self, *};
use super::{Extension, Format};
use crate::Modifier::{self, *};

pub const G6: u16 = 1 << 0;
pub const G7: u16 = 1 << 1;
pub const G8: u16 = 1 << 2;
/// gfx900 to gfx90c, and gfx908.
pub const VEGA: u16 = 1 << 3;
pub const CDNA2: u16 = 1 << 4;
pub const CDNA3: u16 = 1 << 5;
pub const G10: u16 = 1 << 6;
pub const G11: u16 = 1 << 7;
pub const G12: u16 = 1 << 8;
pub const FAMILY_COUNT: usize = ALL.count_ones() as usize;

const CDNA: u16 = CDNA2 | CDNA3;
const G9: u16 = VEGA | CDNA;
const G6_7: u16 = G6 | G7;
const G8_9: u16 = G8 | G9;
const G6_9: u16 = G6_7 | G8_9;
const G6_10: u16 = G6_9 | G10;
const G6_11: u16 = G6_10 | G11;
const G11_UP: u16 = G11 | G12;
const G10_UP: u16 = G10 | G11_UP;
const G9_UP: u16 = G9 | G10_UP;
const G8_UP: u16 = G8 | G9_UP;
const ALL: u16 = G6_7 | G8_UP;

/// The fixed bits of a format's first dword, and its length.
pub struct Prefix {
    pub mask: u32,
    pub bits: u32,
    pub dwords: u32,
    pub families: u16,
}

/// A run of bits that holds a field's value from its bit `from` upwards.
pub struct Bits {
    pub field: Field,
    pub position: u32,
    pub width: u32,
    pub from: u32,
    pub families: u16,
}

pub struct Layout {
    pub prefixes: &'static [Prefix],
    pub fields: &'static [&'static [Bits]],
}

/// A format whose top `width` bits are `value`.
const fn top(value: u32, width: u32, dwords: u32, families: u16) -> Prefix {
    Prefix { mask: !0 << (32 - width), bits: value << (32 - width), dwords, families }
}

impl Prefix {
    const fn and(self, value: u32, position: u32, width: u32) -> Prefix {
        Prefix {
            mask: self.mask | ((1 << width) - 1) << position,
            bits: self.bits | value << position,
            ..self
        }
    }
}

const fn at(field: Field, position: u32, width: u32, families: u16) -> Bits {
    Bits { field, position, width, from: 0, families }
}

const fn modifier(modifier: Modifier, position: u32, width: u32, families: u16) -> Bits {
    at(Mod(modifier), position, width, families)
}

const fn flag(modifier: Modifier, position: u32, families: u16) -> Bits {
    at(Mod(modifier), position, 1, families)
}

impl Bits {
    const fn from(self, from: u32) -> Bits {
        Bits { from, ..self }
    }

    pub const fn mask(&self) -> u32 {
        u32::MAX >> (32 - self.width)
    }
}

pub const fn of(format: Format) -> &'static Layout {
    match format {
        Format::Sopp => &SOPP,
        Format::Sopc => &SOPC,
        Format::Sop1 => &SOP1,
        Format::Sopk => &SOPK,
        Format::Sop2 => &SOP2,
        Format::Smem => &SMEM,
        Format::Vop1 => &VOP1,
        Format::Vopc => &VOPC,
        Format::Vop2 => &VOP2,
        Format::Vintrp => &VINTRP,
        Format::Vop3p => &VOP3P,
        Format::Mai => &MAI,
        Format::Vop3 => &VOP3,
        Format::Vop3b => &VOP3B,
        Format::Vop3Interp => &VOP3_INTERP,
        Format::Vinterp => &VINTERP,
        Format::Vopd => &VOPD,
        Format::LdsDirect => &LDS_DIRECT,
        Format::Ds => &DS,
        Format::Mtbuf => &MTBUF,
        Format::Mubuf => &MUBUF,
        Format::Flat => &FLAT,
        Format::Global => &GLOBAL,
        Format::Scratch => &SCRATCH,
        Format::Mimg => &MIMG,
        Format::Vsample => &VSAMPLE,
        Format::Export => &EXPORT,
    }
}

/// In the order that [`extension`] gives. Positions count from the start of the extra dword.
pub const EXTENSIONS: [&[Bits]; 6] = [
    &[],
    SDWA.split_at(SDWA_RESULT_FIELDS_AT).0,
    SDWA.split_at(SDWA_COMPARE_FIELDS).1,
    DPP.split_at(DPP_SOURCE_MODIFIERS_AT).0,
    &DPP,
    &DPP8,
];

/// A position in [`EXTENSIONS`].
pub fn extension(format: Format, extension: Extension) -> usize {
    match extension {
        Extension::None => 0,
        Extension::Sdwa if format == Format::Vopc => 1,
        Extension::Sdwa => 2,
        Extension::Dpp if format.is_e64() => 3,
        Extension::Dpp => 4,
        Extension::Dpp8 => 5,
    }
}

static SOPP: Layout = Layout {
    prefixes: &[top(0b1_0111_1111, 9, 1, ALL)],
    fields: &[&[at(Imm, 0, 16, ALL), at(Opcode, 16, 7, ALL)]],
};

static SOPC: Layout = Layout {
    prefixes: &[top(0b1_0111_1110, 9, 1, ALL)],
    fields: &[&[at(Src0, 0, 8, ALL), at(Src1, 8, 8, ALL), at(Opcode, 16, 7, ALL)]],
};

static SOP1: Layout = Layout {
    prefixes: &[top(0b1_0111_1101, 9, 1, ALL)],
    fields: &[&[at(Src0, 0, 8, ALL), at(Opcode, 8, 8, ALL), at(Sdst, 16, 7, ALL)]],
};

static SOPK: Layout = Layout {
    prefixes: &[top(0b1011, 4, 1, ALL)],
    fields: &[&[at(Imm, 0, 16, ALL), at(Sdst, 16, 7, ALL), at(Opcode, 23, 5, ALL)]],
};

static SOP2: Layout = Layout {
    prefixes: &[top(0b10, 2, 1, ALL)],
    fields: &[&[at(Src0, 0, 8, ALL), at(Src1, 8, 8, ALL), at(Sdst, 16, 7, ALL), at(Opcode, 23, 7, ALL)]],
};

static SMEM: Layout = Layout {
    prefixes: &[top(0b11000, 5, 1, G6_7), top(0b110000, 6, 2, G8_9), top(0b111101, 6, 2, G10_UP)],
    fields: &[&[
        modifier(Offset, 0, 8, G6_7),
        at(OffsetIsImm, 8, 1, G6_7),
        at(Base, 9, 6, G6_7).from(1),
        at(Data, 15, 7, G6_7),
        at(Opcode, 22, 5, G6_7),
        at(Base, 0, 6, G8_UP).from(1),
        at(Data, 6, 7, G8_UP),
        at(HasSoffset, 14, 1, G9),
        flag(Dlc, 14, G10),
        flag(Glc, 16, G8_9 | G10),
        flag(Dlc, 13, G11),
        flag(Glc, 14, G11),
        at(OffsetIsImm, 17, 1, G8_9),
        at(Opcode, 18, 8, G8_9 | G10 | G11),
        at(Opcode, 13, 6, G12),
        modifier(Scope, 21, 2, G12),
        modifier(Th, 23, 2, G12),
        modifier(Offset, 32, 20, G8),
        modifier(Offset, 32, 21, G9 | G10 | G11),
        modifier(Offset, 32, 24, G12),
        at(Soffset, 57, 7, G9_UP),
    ]],
};

static VOP1: Layout = Layout {
    prefixes: &[top(0b011_1111, 7, 1, ALL)],
    fields: &[&[at(Src0, 0, 9, ALL), at(Opcode, 9, 8, ALL), at(Vdst, 17, 8, ALL)]],
};

static VOPC: Layout = Layout {
    prefixes: &[top(0b011_1110, 7, 1, ALL)],
    fields: &[&[at(Src0, 0, 9, ALL), at(Src1, 9, 8, ALL), at(Opcode, 17, 8, ALL)]],
};

static VOP2: Layout = Layout {
    prefixes: &[top(0, 1, 1, ALL)],
    fields: &[&[at(Src0, 0, 9, ALL), at(Src1, 9, 8, ALL), at(Vdst, 17, 8, ALL), at(Opcode, 25, 6, ALL)]],
};

static VINTRP: Layout = Layout {
    prefixes: &[top(0b110010, 6, 1, G6_7 | G10), top(0b110101, 6, 1, G8_9)],
    fields: &[&[
        at(Src1, 0, 8, ALL),
        modifier(AttrChan, 8, 2, ALL),
        modifier(Attr, 10, 6, ALL),
        at(Opcode, 16, 2, ALL),
        at(Vdst, 18, 8, ALL),
    ]],
};

const THREE_SOURCES: &[Bits] =
    &[at(Vdst, 0, 8, ALL), at(Src0, 32, 9, ALL), at(Src1, 41, 9, ALL), at(Src2, 50, 9, ALL)];

const VOP3_PREFIXES: &[Prefix] = &[top(0b110100, 6, 2, G6_9), top(0b110101, 6, 2, G10_UP)];

const VOP3_COMMON: &[Bits] = &[
    at(Opcode, 17, 9, G6_7),
    at(Opcode, 16, 10, G8_UP),
    flag(Clamp, 15, G8_UP),
    modifier(Omod, 59, 2, ALL),
    modifier(Neg, 61, 3, ALL),
];

const VOP3A: &[Bits] = &[modifier(Abs, 8, 3, ALL), flag(Clamp, 11, G6_7), modifier(OpSel, 11, 4, G9_UP)];

static VOP3: Layout = Layout { prefixes: VOP3_PREFIXES, fields: &[THREE_SOURCES, VOP3_COMMON, VOP3A] };

static VOP3B: Layout =
    Layout { prefixes: VOP3_PREFIXES, fields: &[THREE_SOURCES, VOP3_COMMON, &[at(Sdst, 8, 7, ALL)]] };

// The first source in assembly is the second in the encoding, so the masks start a bit higher.
static VOP3_INTERP: Layout = Layout {
    prefixes: VOP3_PREFIXES,
    fields: &[&[
        at(Vdst, 0, 8, ALL),
        modifier(Abs, 9, 2, ALL),
        modifier(OpSel, 14, 1, G9_UP).from(3),
        flag(Clamp, 15, ALL),
        at(Opcode, 16, 10, ALL),
        modifier(Attr, 32, 6, ALL),
        modifier(AttrChan, 38, 2, ALL),
        flag(High, 40, ALL),
        at(Src1, 41, 9, ALL),
        at(Src2, 50, 9, ALL),
        modifier(Omod, 59, 2, ALL),
        modifier(Neg, 62, 2, ALL),
    ]],
};

static VOP3P: Layout = Layout {
    prefixes: &[top(0b1_1010_0111, 9, 2, G9), top(0b1100_1100, 8, 2, G10_UP)],
    fields: &[
        THREE_SOURCES,
        &[
            modifier(NegHi, 8, 3, ALL),
            modifier(OpSel, 11, 3, ALL),
            modifier(OpSelHi, 14, 1, ALL).from(2),
            flag(Clamp, 15, ALL),
            at(Opcode, 16, 7, ALL),
            modifier(OpSelHi, 59, 2, ALL),
            modifier(Neg, 61, 3, ALL),
        ],
    ],
};

static MAI: Layout = Layout {
    prefixes: &[top(0b1_1010_0111, 9, 2, G9)],
    fields: &[
        THREE_SOURCES,
        &[
            modifier(Cbsz, 8, 3, ALL),
            modifier(Abid, 11, 4, ALL),
            at(Acc, 15, 1, CDNA),
            at(Opcode, 16, 7, ALL),
            at(AccSrcs, 59, 2, ALL),
            modifier(Blgp, 61, 3, ALL),
        ],
    ],
};

static VINTERP: Layout = Layout {
    prefixes: &[top(0b1100_1101, 8, 2, G11_UP)],
    fields: &[
        THREE_SOURCES,
        &[
            modifier(WaitExp, 8, 3, ALL),
            modifier(OpSel, 11, 4, ALL),
            flag(Clamp, 15, ALL),
            at(Opcode, 16, 7, ALL),
            modifier(Neg, 61, 3, ALL),
        ],
    ],
};

static VOPD: Layout = Layout {
    prefixes: &[top(0b110010, 6, 2, G11_UP)],
    fields: &[&[
        at(Src0X, 0, 9, ALL),
        at(Src1X, 9, 8, ALL),
        at(Opcode, 17, 5, ALL),
        at(OpcodeX, 22, 4, ALL),
        at(Src0, 32, 9, ALL),
        at(Src1, 41, 8, ALL),
        at(Vdst, 49, 7, ALL).from(1),
        at(VdstX, 56, 8, ALL),
    ]],
};

static LDS_DIRECT: Layout = Layout {
    prefixes: &[top(0b1100_1110, 8, 1, G11_UP)],
    fields: &[&[
        at(Vdst, 0, 8, ALL),
        modifier(AttrChan, 8, 2, ALL),
        modifier(Attr, 10, 6, ALL),
        modifier(WaitVdst, 16, 4, ALL),
        at(Opcode, 20, 2, ALL),
        flag(WaitVsrc, 23, G12),
    ]],
};

static DS: Layout = Layout {
    prefixes: &[top(0b110110, 6, 2, ALL)],
    fields: &[&[
        modifier(Offset, 0, 16, ALL),
        flag(Gds, 16, G8_9),
        at(Opcode, 17, 8, G8_9),
        at(Acc, 25, 1, CDNA),
        flag(Gds, 17, G6_7 | G10 | G11),
        at(Opcode, 18, 8, G6_7 | G10_UP),
        at(Addr, 32, 8, ALL),
        at(Data, 40, 8, ALL),
        at(Data1, 48, 8, ALL),
        at(Vdst, 56, 8, ALL),
    ]],
};

const POLICY_GFX12: &[Bits] = &[modifier(Scope, 50, 2, G12), modifier(Th, 52, 3, G12)];

const BUFFER: &[Bits] = &[
    modifier(Offset, 0, 12, G6_11),
    flag(Offen, 12, G6_10),
    flag(Idxen, 13, G6_10),
    flag(Slc, 12, G11),
    flag(Dlc, 13, G11),
    flag(Glc, 14, G6_11),
    flag(Addr64, 15, G6_7),
    flag(Dlc, 15, G10),
    at(Addr, 32, 8, G6_11),
    at(Data, 40, 8, G6_11),
    at(Base, 48, 5, G6_11).from(2),
    flag(Tfe, 55, G6_10 & !CDNA),
    at(Acc, 55, 1, CDNA),
    flag(Tfe, 53, G11),
    flag(Offen, 54, G11),
    flag(Idxen, 55, G11),
    at(Soffset, 56, 8, G6_11),
    at(Soffset, 0, 7, G12),
    at(Opcode, 14, 7, G12),
    flag(Tfe, 22, G12),
    at(Data, 32, 8, G12),
    at(Base, 43, 7, G12).from(2),
    modifier(Modifier::Format, 55, 7, G12),
    flag(Offen, 62, G12),
    flag(Idxen, 63, G12),
    at(Addr, 64, 8, G12),
    modifier(Offset, 72, 24, G12),
];

static MUBUF: Layout = Layout {
    prefixes: &[top(0b111000, 6, 2, G6_11), top(0b110001, 6, 3, G12).and(0, 21, 1)],
    fields: &[
        BUFFER,
        POLICY_GFX12,
        &[
            flag(Scc, 15, CDNA),
            flag(Lds, 16, G6_10),
            flag(Slc, 17, G8_9),
            at(Opcode, 18, 7, G6_9),
            at(Opcode, 18, 8, G10 | G11),
            flag(Slc, 54, G6_7 | G10),
        ],
    ],
};

static MTBUF: Layout = Layout {
    prefixes: &[top(0b111010, 6, 2, G6_11), top(0b110001, 6, 3, G12).and(1, 21, 1)],
    fields: &[
        BUFFER,
        POLICY_GFX12,
        &[
            at(Opcode, 16, 3, G6_7 | G10),
            at(Opcode, 15, 4, G8_9 | G11),
            modifier(Modifier::Format, 19, 7, G6_11),
            at(Opcode, 53, 1, G10).from(3),
            flag(Scc, 53, CDNA),
            flag(Slc, 54, G6_10),
        ],
    ],
};

const SEGMENT: &[Bits] = &[
    modifier(Offset, 0, 13, G9 | G11),
    modifier(Offset, 0, 12, G10),
    flag(Dlc, 12, G10),
    flag(Lds, 13, VEGA | CDNA2 | G10),
    flag(Glc, 16, G6_10),
    flag(Slc, 17, G6_10),
    flag(Dlc, 13, G11),
    flag(Glc, 14, G11),
    flag(Slc, 15, G11),
    at(Opcode, 18, 7, G6_11),
    flag(Scc, 25, CDNA),
    at(Addr, 32, 8, G6_11),
    at(Data, 40, 8, G6_11),
    at(Base, 48, 7, G9 | G10 | G11),
    at(Acc, 55, 1, CDNA),
    at(Vdst, 56, 8, G6_11),
    at(Base, 0, 7, G12),
    at(Opcode, 14, 8, G12),
    at(Vdst, 32, 8, G12),
    at(Data, 55, 8, G12),
    at(Addr, 64, 8, G12),
    modifier(Offset, 72, 24, G12),
];

const fn segment_prefixes(segment: u32) -> [Prefix; 3] {
    [
        top(0b110111, 6, 2, if segment == 0 { G7 | G8_9 | G10 } else { G9 | G10 }).and(segment, 14, 2),
        top(0b110111, 6, 2, G11).and(segment, 16, 2),
        top(0b111011, 6, 3, G12).and(segment, 24, 2),
    ]
}

static FLAT: Layout = Layout { prefixes: &segment_prefixes(0), fields: &[SEGMENT, POLICY_GFX12] };

static GLOBAL: Layout = Layout { prefixes: &segment_prefixes(2), fields: &[SEGMENT, POLICY_GFX12] };

static SCRATCH: Layout = Layout {
    prefixes: &segment_prefixes(1),
    fields: &[
        SEGMENT,
        POLICY_GFX12,
        &[at(HasAddr, 13, 1, CDNA3), at(HasAddr, 55, 1, G11), at(HasAddr, 49, 1, G12)],
    ],
};

const IMAGE_GFX12: &[Bits] = &[
    modifier(Dim, 0, 3, G12),
    flag(R128, 4, G12),
    flag(D16, 5, G12),
    flag(A16, 6, G12),
    at(Opcode, 14, 8, G12),
    modifier(Dmask, 22, 4, G12),
    at(Data, 32, 8, G12),
    at(Base, 43, 7, G12).from(2),
    at(Addr, 64, 8, G12),
    at(MoreAddrs, 72, 24, G12),
];

static MIMG: Layout = Layout {
    prefixes: &[top(0b111100, 6, 2, G6_11), top(0b110100, 6, 3, G12)],
    fields: &[
        IMAGE_GFX12,
        POLICY_GFX12,
        &[
            at(Opcode, 0, 1, G6_10).from(7),
            at(NsaDwords, 1, 2, G10),
            modifier(Dim, 3, 3, G10),
            flag(Scc, 7, CDNA),
            flag(Dlc, 7, G10),
            modifier(Dmask, 8, 4, G6_11),
            flag(Unorm, 12, G6_10),
            flag(Glc, 13, G6_10),
            flag(Da, 14, G6_9),
            flag(R128, 15, G6_11 & !G9),
            flag(A16, 15, G9),
            flag(Tfe, 16, G6_10 & !CDNA),
            at(Acc, 16, 1, CDNA),
            flag(Lwe, 17, G6_10),
            at(Opcode, 18, 7, G6_10),
            flag(Slc, 25, G6_10),
            at(Addr, 32, 8, G6_11),
            at(Data, 40, 8, G6_11),
            at(Base, 48, 5, G6_11).from(2),
            at(Sampler, 53, 5, G6_10).from(2),
            flag(A16, 62, G10),
            flag(D16, 63, G8_9 | G10),
            at(NsaDwords, 0, 1, G11),
            modifier(Dim, 2, 3, G11),
            flag(Unorm, 7, G11),
            flag(Slc, 12, G11),
            flag(Dlc, 13, G11),
            flag(Glc, 14, G11),
            flag(A16, 16, G11),
            flag(D16, 17, G11),
            at(Opcode, 18, 8, G11),
            flag(Tfe, 53, G11),
            flag(Lwe, 54, G11),
            at(Sampler, 58, 5, G11).from(2),
            flag(Tfe, 55, G12),
            at(MoreAddrs, 56, 8, G12).from(24),
        ],
    ],
};

static VSAMPLE: Layout = Layout {
    prefixes: &[top(0b111001, 6, 3, G12)],
    fields: &[
        IMAGE_GFX12,
        POLICY_GFX12,
        &[flag(Tfe, 3, G12), flag(Unorm, 13, G12), flag(Lwe, 40, G12), at(Sampler, 57, 7, G12).from(2)],
    ],
};

static EXPORT: Layout = Layout {
    prefixes: &[top(0b111110, 6, 2, G6_7 | G10_UP), top(0b110001, 6, 2, G8_9)],
    fields: &[&[
        at(Enabled, 0, 4, ALL),
        modifier(ExportTarget, 4, 6, ALL),
        flag(Compr, 10, G6_10),
        flag(Done, 11, ALL),
        flag(Vm, 12, G6_10),
        flag(RowEn, 13, G11_UP),
        at(Src0, 32, 8, ALL),
        at(Src1, 40, 8, ALL),
        at(Src2, 48, 8, ALL),
        at(Src3, 56, 8, ALL),
    ]],
};

/// SDWA's list starts with the fields that only compares have, and ends with those they lack.
const SDWA_COMPARE_FIELDS: usize = 2;
const SDWA_RESULT_FIELDS_AT: usize = 14;

static SDWA: [Bits; 18] = [
    at(Sdst, 8, 7, G9_UP),
    at(HasSdst, 15, 1, G9_UP),
    at(ExtendedSrc0, 0, 8, ALL),
    flag(Clamp, 13, G8),
    modifier(Src0Sel, 16, 3, ALL),
    flag(Sext, 19, ALL),
    flag(Neg, 20, ALL),
    flag(Abs, 21, ALL),
    at(ScalarSrcs, 23, 1, G9_UP),
    modifier(Src1Sel, 24, 3, ALL),
    flag(Sext, 27, ALL).from(1),
    flag(Neg, 28, ALL).from(1),
    flag(Abs, 29, ALL).from(1),
    at(ScalarSrcs, 31, 1, G9_UP).from(1),
    modifier(DstSel, 8, 3, ALL),
    modifier(DstUnused, 11, 2, ALL),
    flag(Clamp, 13, G9_UP),
    modifier(Omod, 14, 2, G9_UP),
];

/// With VOP3, `abs` and `neg` stay in VOP3's own fields.
const DPP_SOURCE_MODIFIERS_AT: usize = 6;

static DPP: [Bits; 10] = [
    at(ExtendedSrc0, 0, 8, ALL),
    modifier(DppCtrl, 8, 9, ALL),
    flag(Fi, 18, G10_UP),
    flag(BoundCtrl, 19, ALL),
    modifier(BankMask, 24, 4, ALL),
    modifier(RowMask, 28, 4, ALL),
    flag(Neg, 20, ALL),
    flag(Abs, 21, ALL),
    flag(Neg, 22, ALL).from(1),
    flag(Abs, 23, ALL).from(1),
];

static DPP8: [Bits; 2] = [at(ExtendedSrc0, 0, 8, ALL), modifier(DppCtrl, 8, 24, ALL)];
