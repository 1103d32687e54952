//! Instruction formats: which bits hold which field.
//!
//! This layer knows nothing of operations. It packs numbers into dwords and takes them out again.

mod layouts;
mod placement;

use crate::{Features, Generation, Modifier, Target};
use placement::{FAMILIES, Family, Placement};

/// A machine encoding. Where two share their fixed bits, the opcode tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Scalar, with just an immediate: branches, waits and messages.
    Sopp,
    /// A scalar comparison.
    Sopc,
    /// Scalar, with one source.
    Sop1,
    /// Scalar, with a register and a 16-bit immediate.
    Sopk,
    /// Scalar, with two sources.
    Sop2,
    /// Scalar memory.
    Smem,
    /// Vector, with one source.
    Vop1,
    /// A vector comparison.
    Vopc,
    /// Vector, with two sources.
    Vop2,
    /// Interpolation, before gfx11.
    Vintrp,
    /// Packed vector arithmetic.
    Vop3p,
    /// VOP3P as MFMA uses it.
    Mai,
    /// Vector, with modifiers and up to three sources.
    Vop3,
    /// VOP3 with a carry-out.
    Vop3b,
    /// VOP3 with an attribute in place of the first source.
    Vop3Interp,
    /// Interpolation, from gfx11 on.
    Vinterp,
    /// Two vector operations at once.
    Vopd,
    /// Parameter and direct loads from LDS.
    LdsDirect,
    /// LDS and GDS.
    Ds,
    /// A buffer access that names its data format.
    Mtbuf,
    /// Any other buffer access.
    Mubuf,
    /// An access through a flat address.
    Flat,
    /// An access to global memory.
    Global,
    /// An access to private memory.
    Scratch,
    /// An image access.
    Mimg,
    /// gfx12's image instructions with a sampler.
    Vsample,
    /// An export from a shader.
    Export,
}

/// A named number within an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// Which operation of the format it is.
    Opcode,
    /// The vector result.
    Vdst,
    /// The scalar result.
    Sdst,
    /// The first source.
    Src0,
    /// The second source.
    Src1,
    /// The third source.
    Src2,
    /// The fourth source.
    Src3,
    /// The 16-bit immediate of SOPP and SOPK.
    Imm,
    /// The VGPRs of an address.
    Addr,
    /// The data of a store or an atomic.
    Data,
    /// The second data operand of an LDS instruction.
    Data1,
    /// The SGPRs of a base address or a resource.
    Base,
    /// The SGPR that is added to an address.
    Soffset,
    /// The SGPRs of a sampler.
    Sampler,
    /// An operand that is always the trailing literal, and has no bits of its own.
    Literal,
    /// An operand that is always `vcc`, and has no bits of its own.
    Vcc,
    /// The data registers, or MFMA's result and addend, are AGPRs.
    Acc,
    /// MFMA: mask of the factors that are AGPRs.
    AccSrcs,
    /// Scalar memory: the offset field is a number, not an SGPR.
    OffsetIsImm,
    /// Scalar memory on gfx9: there is an SGPR offset too.
    HasSoffset,
    /// Scratch: there is a VGPR address.
    HasAddr,
    /// Image: the number of trailing dwords of addresses.
    NsaDwords,
    /// Image on gfx12: the second to fifth address, a byte each.
    MoreAddrs,
    /// Export: mask of the components written.
    Enabled,
    /// The first source's register, in the extra dword of SDWA and DPP.
    ExtendedSrc0,
    /// SDWA: mask of the sources that are not VGPRs.
    ScalarSrcs,
    /// SDWA compare: the result is not `vcc`.
    HasSdst,
    /// The first half of a VOPD pair. The second half has the plain fields.
    OpcodeX,
    /// The first half's result.
    VdstX,
    /// The first half's first source.
    Src0X,
    /// The first half's second source.
    Src1X,
    /// A modifier, stored as it is.
    Mod(Modifier),
}

const PLAIN_FIELDS: usize = 31;
const MODIFIER_FIELDS: usize = Modifier::ALL.len();
const FIELD_COUNT: usize = MODIFIER_FIELDS + PLAIN_FIELDS;

impl Field {
    /// The modifiers come first, as they do in the enum's own representation, so that this costs nothing.
    const fn index(self) -> usize {
        use Field::*;
        let plain = match self {
            Opcode => 0,
            Vdst => 1,
            Sdst => 2,
            Src0 => 3,
            Src1 => 4,
            Src2 => 5,
            Src3 => 6,
            Imm => 7,
            Addr => 8,
            Data => 9,
            Data1 => 10,
            Base => 11,
            Soffset => 12,
            Sampler => 13,
            Literal => 14,
            Vcc => 15,
            Acc => 16,
            AccSrcs => 17,
            OffsetIsImm => 18,
            HasSoffset => 19,
            HasAddr => 20,
            NsaDwords => 21,
            MoreAddrs => 22,
            Enabled => 23,
            ExtendedSrc0 => 24,
            ScalarSrcs => 25,
            HasSdst => 26,
            OpcodeX => 27,
            VdstX => 28,
            Src0X => 29,
            Src1X => 30,
            Mod(modifier) => return modifier as usize,
        };
        MODIFIER_FIELDS + plain
    }
}

/// A number for every field, zero at first.
#[derive(Clone)]
pub struct Fields([u32; FIELD_COUNT]);

impl Default for Fields {
    fn default() -> Fields {
        Fields([0; FIELD_COUNT])
    }
}

impl Fields {
    pub(crate) fn set_modifiers(&mut self, values: &[u32; Modifier::ALL.len()]) {
        self.0[..MODIFIER_FIELDS].copy_from_slice(values);
    }
}

impl std::ops::Index<Field> for Fields {
    type Output = u32;
    fn index(&self, field: Field) -> &u32 {
        &self.0[field.index()]
    }
}

impl std::ops::IndexMut<Field> for Fields {
    fn index_mut(&mut self, field: Field) -> &mut u32 {
        &mut self.0[field.index()]
    }
}

/// The extra dword that a vector instruction may carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    None,
    Sdwa,
    Dpp,
    Dpp8,
}

/// A format with its extension, on one target.
#[derive(Clone, Copy)]
pub struct Frame {
    family: &'static Family,
    base: &'static Placement,
    extension: &'static Placement,
}

impl Format {
    /// In the order in which a decoder must try them: longer prefixes first.
    pub const ALL: [Format; 27] = {
        use Format::*;
        [
            Sopp, Sopc, Sop1, Sopk, Sop2, Smem, Vop1, Vopc, Vop2, Vintrp, Vop3p, Mai, Vop3, Vop3b,
            Vop3Interp, Vinterp, Vopd, LdsDirect, Ds, Mtbuf, Mubuf, Flat, Global, Scratch, Mimg, Vsample,
            Export,
        ]
    };

    /// None if the target lacks the format.
    pub fn frame(self, target: &Target) -> Option<Frame> {
        let family = &FAMILIES[family(target).trailing_zeros() as usize];
        let base = &family.formats[self as usize];
        let extension = &family.extensions[layouts::extension(self, Extension::None)];
        (base.dwords != 0).then_some(Frame { family, base, extension })
    }

    /// Whether it is a 32-bit vector encoding.
    pub fn is_e32(self) -> bool {
        matches!(self, Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vintrp)
    }

    /// Whether it is a variant of VOP3.
    pub fn is_e64(self) -> bool {
        matches!(self, Format::Vop3 | Format::Vop3b | Format::Vop3Interp | Format::Vop3p)
    }

    /// Whether it is flat, global or scratch.
    pub fn is_flat(self) -> bool {
        matches!(self, Format::Flat | Format::Global | Format::Scratch)
    }

    /// Whether it is a buffer access, typed or not.
    pub fn is_buffer(self) -> bool {
        matches!(self, Format::Mubuf | Format::Mtbuf)
    }

    /// Whether it is an image access.
    pub fn is_image(self) -> bool {
        matches!(self, Format::Mimg | Format::Vsample)
    }
}

impl Frame {
    pub(crate) fn extended(self, format: Format, extension: Extension) -> Frame {
        Frame { extension: &self.family.extensions[layouts::extension(format, extension)], ..self }
    }

    /// The length, without a literal or further image addresses.
    pub fn dwords(&self) -> usize {
        (self.base.dwords + self.extension.dwords) as usize
    }

    /// Whether an instruction that starts with `dword` has this format's fixed bits.
    pub fn matches(&self, dword: u32) -> bool {
        dword & self.base.prefix_mask == self.base.prefix
    }

    /// The bits of a field's value that have a place.
    pub fn capacity(&self, field: Field) -> u32 {
        self.base.capacity[field] | self.extension.capacity[field]
    }

    /// The capacity of each modifier, in the order of [`Modifier::ALL`].
    pub(crate) fn modifier_capacities(&self) -> impl Iterator<Item = u32> {
        let [base, extension] = [self.base, self.extension].map(|part| &part.capacity.0[..MODIFIER_FIELDS]);
        base.iter().zip(extension).map(|(base, extension)| base | extension)
    }

    /// Packs the fields, dropping whatever has no place.
    pub fn pack(&self, fields: &Fields) -> u128 {
        match self.extension.dwords {
            0 => self.base.pack(fields),
            _ => self.base.pack(fields) | self.extension.pack(fields) << (32 * self.base.dwords),
        }
    }

    /// The fields of an instruction's dwords, the first lowest.
    pub fn unpack(&self, word: u128) -> Fields {
        let mut fields = Fields::default();
        self.base.unpack(word, &mut fields);
        self.extension.unpack(word >> (32 * self.base.dwords), &mut fields);
        fields
    }
}

/// The first 16 bytes as one number, padded with zeros.
pub fn leading_word(bytes: &[u8]) -> u128 {
    let mut padded = [0; 16];
    let length = bytes.len().min(padded.len());
    padded[..length].copy_from_slice(&bytes[..length]);
    u128::from_le_bytes(padded)
}

/// The target's bit in the layouts' sets of families.
fn family(target: &Target) -> u16 {
    match target.generation() {
        Generation::Gfx6 => layouts::G6,
        Generation::Gfx7 => layouts::G7,
        Generation::Gfx8 => layouts::G8,
        Generation::Gfx9 if target.has_feature(Features::CDNA3) => layouts::CDNA3,
        Generation::Gfx9 if target.has_feature(Features::CDNA2) => layouts::CDNA2,
        Generation::Gfx9 => layouts::VEGA,
        Generation::Gfx10 => layouts::G10,
        Generation::Gfx11 => layouts::G11,
        Generation::Gfx12 => layouts::G12,
    }
}
