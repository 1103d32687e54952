//! Physical registers, numbered alike on every generation.

use std::fmt;
use std::ops::Range;

/// A run of 32-bit registers, such as `v3`, `s[4:7]` or `vcc`.
///
/// All registers share one numbering, [`Reg::index`], below [`Reg::INDEX_LIMIT`]: SGPRs from 0, the
/// named scalar registers up to 255, VGPRs from 256 and AGPRs from 512. The encoder translates it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg {
    index: u16,
    count: u8,
}

/// The kind of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegFile {
    /// SGPRs and the named registers.
    Scalar,
    /// VGPRs.
    Vector,
    /// AGPRs.
    Accumulator,
}

const FIRST_TTMP: u16 = 108;
const FIRST_VGPR: u16 = 256;
const FIRST_AGPR: u16 = 512;

impl Reg {
    /// One more than the greatest [`Reg::index`].
    pub const INDEX_LIMIT: usize = 768;

    /// The implicit lane mask of comparisons and carries.
    pub const VCC: Reg = Reg::new(106, 2);
    /// Its low half, which is all of it in a wave of 32.
    pub const VCC_LO: Reg = Reg::new(106, 1);
    /// Its high half.
    pub const VCC_HI: Reg = Reg::new(107, 1);
    /// The implicit source of LDS limits, messages and relative indices.
    pub const M0: Reg = Reg::new(124, 1);
    /// Reads as zero and drops what is written, at any width. From gfx10 on.
    pub const NULL: Reg = Reg::new(125, 1);
    /// The active lanes.
    pub const EXEC: Reg = Reg::new(126, 2);
    /// Its low half, which is all of it in a wave of 32.
    pub const EXEC_LO: Reg = Reg::new(126, 1);
    /// Its high half.
    pub const EXEC_HI: Reg = Reg::new(127, 1);
    /// An operand on gfx7 to gfx9.
    pub const FLAT_SCRATCH: Reg = Reg::new(128, 2);
    /// Its low half.
    pub const FLAT_SCRATCH_LO: Reg = Reg::new(128, 1);
    /// Its high half.
    pub const FLAT_SCRATCH_HI: Reg = Reg::new(129, 1);
    pub(crate) const XNACK_MASK: Reg = Reg::new(130, 2);
    pub(crate) const TBA: Reg = Reg::new(132, 2);
    pub(crate) const TMA: Reg = Reg::new(134, 2);
    /// This and the following sources count as one register, even where they give 64 bits.
    pub const SHARED_BASE: Reg = Reg::new(235, 1);
    /// The end of the flat addresses that mean LDS.
    pub const SHARED_LIMIT: Reg = Reg::new(236, 1);
    /// The start of the flat addresses that mean private memory.
    pub const PRIVATE_BASE: Reg = Reg::new(237, 1);
    /// The end of those.
    pub const PRIVATE_LIMIT: Reg = Reg::new(238, 1);
    /// The wave that is leaving an ordered section of a pixel shader.
    pub const POPS_EXITING_WAVE_ID: Reg = Reg::new(239, 1);
    /// Whether `vcc` is zero.
    pub const VCCZ: Reg = Reg::new(251, 1);
    /// Whether `exec` is zero.
    pub const EXECZ: Reg = Reg::new(252, 1);
    /// The scalar condition.
    pub const SCC: Reg = Reg::new(253, 1);
    /// The dword of LDS that `m0` points to.
    pub const LDS_DIRECT: Reg = Reg::new(254, 1);

    /// `count` registers from `index` in the shared numbering.
    pub const fn new(index: u16, count: u8) -> Reg {
        Reg { index, count }
    }

    /// `count` SGPRs from `s{number}` on.
    pub const fn sgpr(number: u16, count: u8) -> Reg {
        Reg::new(number, count)
    }

    /// `count` of the trap handler's registers from `ttmp{number}` on.
    pub const fn ttmp(number: u16, count: u8) -> Reg {
        Reg::new(FIRST_TTMP + number, count)
    }

    /// `count` VGPRs from `v{number}` on.
    pub const fn vgpr(number: u16, count: u8) -> Reg {
        Reg::new(FIRST_VGPR + number, count)
    }

    /// `count` AGPRs from `a{number}` on.
    pub const fn agpr(number: u16, count: u8) -> Reg {
        Reg::new(FIRST_AGPR + number, count)
    }

    /// The first register's place in the shared numbering.
    pub const fn index(self) -> u16 {
        self.index
    }

    /// The first register's number within its file: 3 for `v[3:4]`.
    pub const fn number(self) -> u16 {
        self.index % FIRST_VGPR
    }

    /// The length of the run.
    pub const fn count(self) -> u8 {
        self.count
    }

    /// The places of all its registers in the shared numbering.
    pub const fn indices(self) -> Range<usize> {
        self.index as usize..self.index as usize + self.count as usize
    }

    /// The kind of register that it is.
    pub const fn file(self) -> RegFile {
        match self.index {
            ..FIRST_VGPR => RegFile::Scalar,
            FIRST_VGPR..FIRST_AGPR => RegFile::Vector,
            _ => RegFile::Accumulator,
        }
    }

    /// Whether it is neither a VGPR nor an AGPR.
    pub const fn is_scalar(self) -> bool {
        self.index < FIRST_VGPR
    }

    /// Whether this is one of `s0`, `s1`... and not a named register.
    pub const fn is_sgpr(self) -> bool {
        self.index < Reg::VCC.index
    }

    pub(crate) const fn is_ttmp(self) -> bool {
        self.index >= FIRST_TTMP && self.index < Reg::M0.index
    }

    /// Whether this is `null` or a read-only source, which stand for an operand of any width.
    pub const fn is_sizeless(self) -> bool {
        self.index == Reg::NULL.index || (self.index >= Reg::SHARED_BASE.index && self.is_scalar())
    }

    /// `count` registers from the same first one.
    pub const fn with_count(self, count: u8) -> Reg {
        Reg::new(self.index, count)
    }

    /// `count` registers of the run, from its `first`.
    pub const fn part(self, first: u8, count: u8) -> Reg {
        Reg::new(self.index + first as u16, count)
    }

    /// Whether the two share a register.
    pub const fn overlaps(self, other: Reg) -> bool {
        self.index < other.index + other.count as u16 && other.index < self.index + self.count as u16
    }
}

/// The registers with names of their own. Those of two dwords also have `_lo` and `_hi`.
pub(crate) const NAMED: [(&str, Reg); 17] = [
    ("vcc", Reg::VCC),
    ("exec", Reg::EXEC),
    ("m0", Reg::M0),
    ("null", Reg::NULL),
    ("flat_scratch", Reg::FLAT_SCRATCH),
    ("xnack_mask", Reg::XNACK_MASK),
    ("tba", Reg::TBA),
    ("tma", Reg::TMA),
    ("src_shared_base", Reg::SHARED_BASE),
    ("src_shared_limit", Reg::SHARED_LIMIT),
    ("src_private_base", Reg::PRIVATE_BASE),
    ("src_private_limit", Reg::PRIVATE_LIMIT),
    ("src_pops_exiting_wave_id", Reg::POPS_EXITING_WAVE_ID),
    ("src_vccz", Reg::VCCZ),
    ("src_execz", Reg::EXECZ),
    ("src_scc", Reg::SCC),
    ("src_lds_direct", Reg::LDS_DIRECT),
];

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, first) = match self.file() {
            RegFile::Vector => ("v", self.number()),
            RegFile::Accumulator => ("a", self.number()),
            RegFile::Scalar if self.is_sgpr() => ("s", self.index),
            RegFile::Scalar if self.is_ttmp() => ("ttmp", self.index - FIRST_TTMP),
            RegFile::Scalar => match NAMED.iter().find(|(_, reg)| reg.overlaps(self.with_count(1))) {
                Some((name, reg)) if reg.count <= self.count => return f.write_str(name),
                Some((name, reg)) if reg.index == self.index => return write!(f, "{name}_lo"),
                Some((name, _)) => return write!(f, "{name}_hi"),
                None => ("reserved", self.index),
            },
        };
        match self.count {
            0 | 1 => write!(f, "{prefix}{first}"),
            count => write!(f, "{prefix}[{first}:{}]", first + u16::from(count) - 1),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
