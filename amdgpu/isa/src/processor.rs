//! The chips, one row each.

use bitflags::bitflags;

/// A major version of the instruction set. Later generations compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Generation {
    /// Southern Islands.
    Gfx6,
    /// Sea Islands.
    Gfx7,
    /// Volcanic Islands.
    Gfx8,
    /// Vega and all of CDNA.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
}

bitflags! {
    /// What sets chips of one generation apart. Whether a chip has an instruction is not a feature:
    /// ask [`Target::has`](crate::Target::has).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        /// The target ID may carry `:xnack+` or `:xnack-`.
        const XNACK = 1 << 0;
        /// The target ID may carry `:sramecc+` or `:sramecc-`.
        const SRAMECC = 1 << 1;
        /// Accumulation registers and MFMA: gfx908 and later CDNA.
        const AGPRS = 1 << 2;
        /// gfx90a and later CDNA: VGPRs and AGPRs share one file, their tuples start at even
        /// numbers, memory instructions take AGPRs, and kernel arguments can be preloaded.
        const CDNA2 = 1 << 3;
        /// gfx942 and later CDNA: cache policy is `sc0`, `sc1` and `nt`.
        const CDNA3 = 1 << 4;
        /// gfx950.
        const CDNA4 = 1 << 5;
        /// gfx1030 and all later RDNA.
        const RDNA2 = 1 << 6;
        /// The three work-item IDs arrive in `v0`, ten bits each.
        const PACKED_WORKITEM_IDS = 1 << 7;
        /// Hardware sets up scratch: there is no resource, `flat_scratch` or wave offset to initialise.
        const ARCHITECTED_SCRATCH = 1 << 8;
        /// Work-group IDs arrive in `ttmp9` (x) and `ttmp7` (y and z).
        const ARCHITECTED_SGPRS = 1 << 9;
        /// Each 16-bit component of a `d16` access takes a whole register.
        const UNPACKED_D16 = 1 << 10;
        /// Erratum: a kernel must declare exactly 96 SGPRs.
        const SGPR_INIT_BUG = 1 << 11;
        /// Erratum: a wave32 kernel must have at least 16 user and system SGPRs initialised.
        const USER_SGPR_INIT16_BUG = 1 << 12;
        /// `v_fma_f32` runs at full rate.
        const FAST_FMA_F32 = 1 << 13;
        /// Half as many VGPRs again in each SIMD.
        const LARGE_VGPR_FILE = 1 << 14;
    }
}

/// A value of `-mcpu`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Processor {
    /// The canonical name, such as `gfx803` or `gfx11-generic`.
    pub name: &'static str,
    /// Other names that `-mcpu` takes, such as `fiji`.
    pub aliases: &'static [&'static str],
    /// Which instruction set it has.
    pub generation: Generation,
    /// The `EF_AMDGPU_MACH` bits of an ELF header's flags.
    pub elf_mach: u8,
    /// What sets it apart within its generation.
    pub features: Features,
}

impl Processor {
    /// Every supported chip, oldest first, then the generic targets.
    pub fn all() -> &'static [Processor] {
        &PROCESSORS
    }

    /// Finds a chip by its canonical name or an alias.
    pub fn from_name(name: &str) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|chip| chip.name == name || chip.aliases.contains(&name))
    }

    /// Finds a chip by the `EF_AMDGPU_MACH` bits of an ELF header.
    pub(crate) fn from_elf_mach(mach: u8) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|chip| chip.elf_mach == mach)
    }

    /// The major version, minor version and stepping: 9, 0 and 10 for gfx90a.
    pub fn version(&self) -> [u8; 3] {
        let digit = |text: &str| u8::from_str_radix(text, 16).unwrap_or(0);
        let major = self.generation as u8 + 6;
        let rest = &self.name["gfx".len() + 1 + usize::from(major >= 10)..];
        match rest.strip_suffix("-generic") {
            Some(minor) => [major, digit(minor.trim_start_matches('-')), 0],
            None => [major, digit(&rest[..1]), digit(&rest[1..])],
        }
    }

    /// Whether this stands for a family of chips. Such a target needs code object version 6.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }
}

const fn chip(
    name: &'static str,
    aliases: &'static [&'static str],
    generation: Generation,
    elf_mach: u8,
    features: Features,
) -> Processor {
    Processor { name, aliases, generation, elf_mach, features }
}

const NONE: Features = Features::empty();
const FAST_FMA: Features = Features::FAST_FMA_F32;
const VOLCANIC: Features = Features::UNPACKED_D16;
const TONGA: Features = VOLCANIC.union(Features::SGPR_INIT_BUG);
const VEGA: Features = FAST_FMA.union(Features::XNACK);
const VEGA20: Features = VEGA.union(Features::SRAMECC);
const CDNA1: Features = VEGA20.union(Features::AGPRS);
const CDNA2: Features = CDNA1.union(Features::CDNA2).union(Features::PACKED_WORKITEM_IDS);
const CDNA3: Features = CDNA2.union(Features::CDNA3).union(Features::ARCHITECTED_SCRATCH);
const RDNA1: Features = FAST_FMA.union(Features::XNACK);
const RDNA2: Features = FAST_FMA.union(Features::RDNA2);
const RDNA3: Features = RDNA2.union(Features::PACKED_WORKITEM_IDS).union(Features::ARCHITECTED_SCRATCH);
const RDNA4: Features = RDNA3.union(Features::ARCHITECTED_SGPRS);
const LARGE: Features = Features::LARGE_VGPR_FILE;
const INIT16: Features = Features::USER_SGPR_INIT16_BUG;

use Generation::{Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};

static PROCESSORS: [Processor; 51] = [
    // `generic` and `generic-hsa` are what llc calls the chip when none is named.
    chip("gfx600", &["tahiti", "generic"], Gfx6, 0x20, FAST_FMA),
    chip("gfx601", &["pitcairn", "verde"], Gfx6, 0x21, NONE),
    chip("gfx602", &["hainan", "oland"], Gfx6, 0x3a, NONE),
    chip("gfx700", &["kaveri", "generic-hsa"], Gfx7, 0x22, NONE),
    chip("gfx701", &["hawaii"], Gfx7, 0x23, FAST_FMA),
    chip("gfx702", &[], Gfx7, 0x24, FAST_FMA),
    chip("gfx703", &["kabini", "mullins"], Gfx7, 0x25, NONE),
    chip("gfx704", &["bonaire"], Gfx7, 0x26, NONE),
    chip("gfx705", &[], Gfx7, 0x3b, NONE),
    chip("gfx801", &["carrizo"], Gfx8, 0x28, VOLCANIC.union(FAST_FMA).union(Features::XNACK)),
    chip("gfx802", &["iceland", "tonga"], Gfx8, 0x29, TONGA),
    chip("gfx803", &["fiji", "polaris10", "polaris11"], Gfx8, 0x2a, VOLCANIC),
    chip("gfx805", &["tongapro"], Gfx8, 0x3c, TONGA),
    chip("gfx810", &["stoney"], Gfx8, 0x2b, Features::XNACK),
    chip("gfx900", &[], Gfx9, 0x2c, VEGA),
    chip("gfx902", &[], Gfx9, 0x2d, VEGA),
    chip("gfx904", &[], Gfx9, 0x2e, VEGA),
    chip("gfx906", &[], Gfx9, 0x2f, VEGA20),
    chip("gfx908", &[], Gfx9, 0x30, CDNA1),
    chip("gfx909", &[], Gfx9, 0x31, VEGA),
    chip("gfx90a", &[], Gfx9, 0x3f, CDNA2),
    chip("gfx90c", &[], Gfx9, 0x32, VEGA),
    chip("gfx942", &[], Gfx9, 0x4c, CDNA3),
    chip("gfx950", &[], Gfx9, 0x4f, CDNA3.union(Features::CDNA4)),
    chip("gfx1010", &[], Gfx10, 0x33, RDNA1),
    chip("gfx1011", &[], Gfx10, 0x34, RDNA1),
    chip("gfx1012", &[], Gfx10, 0x35, RDNA1),
    chip("gfx1013", &[], Gfx10, 0x42, RDNA1),
    chip("gfx1030", &[], Gfx10, 0x36, RDNA2),
    chip("gfx1031", &[], Gfx10, 0x37, RDNA2),
    chip("gfx1032", &[], Gfx10, 0x38, RDNA2),
    chip("gfx1033", &[], Gfx10, 0x39, RDNA2),
    chip("gfx1034", &[], Gfx10, 0x3e, RDNA2),
    chip("gfx1035", &[], Gfx10, 0x3d, RDNA2),
    chip("gfx1036", &[], Gfx10, 0x45, RDNA2),
    chip("gfx1100", &[], Gfx11, 0x41, RDNA3.union(LARGE).union(INIT16)),
    chip("gfx1101", &[], Gfx11, 0x46, RDNA3.union(LARGE)),
    chip("gfx1102", &[], Gfx11, 0x47, RDNA3.union(INIT16)),
    chip("gfx1103", &[], Gfx11, 0x44, RDNA3),
    chip("gfx1150", &[], Gfx11, 0x43, RDNA3),
    chip("gfx1151", &[], Gfx11, 0x4a, RDNA3.union(LARGE)),
    chip("gfx1152", &[], Gfx11, 0x55, RDNA3),
    chip("gfx1153", &[], Gfx11, 0x58, RDNA3),
    chip("gfx1200", &[], Gfx12, 0x48, RDNA4.union(LARGE)),
    chip("gfx1201", &[], Gfx12, 0x4e, RDNA4.union(LARGE)),
    chip("gfx9-generic", &[], Gfx9, 0x51, VEGA),
    chip("gfx9-4-generic", &[], Gfx9, 0x5f, CDNA3),
    chip("gfx10-1-generic", &[], Gfx10, 0x52, RDNA1),
    chip("gfx10-3-generic", &[], Gfx10, 0x53, RDNA2),
    chip("gfx11-generic", &[], Gfx11, 0x54, RDNA3.union(INIT16)),
    chip("gfx12-generic", &[], Gfx12, 0x59, RDNA4.union(LARGE)),
];
