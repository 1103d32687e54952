//! The registers of one wave, and which of their bits are undefined.
//!
//! Scalar registers track undefinedness bit by bit, because lane masks are built up from undefined
//! beginnings. A vector register tracks it by lane, and a lane that is written in part counts as
//! defined. So the tracking errs only towards silence.

use bcforge_isa::{Operand, Reg, Target};

use crate::alu::Mode;
use crate::checks::{History, Waits};
use crate::memory::{Local, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::shader::Export;

pub const MAX_LANES: usize = 64;
pub type Lanes = [u32; MAX_LANES];

/// What an undefined register or byte holds.
pub const POISON: u32 = 0xbad0_bad0;

const SCALARS: usize = Reg::vgpr(0, 1).index() as usize;
const VECTORS: usize = Reg::INDEX_LIMIT - SCALARS;

/// Up to 64 bits of scalar state.
#[derive(Clone, Copy, Default)]
pub struct Scalar {
    pub bits: u64,
    /// The mask of the bits that are undefined.
    pub undefined: u64,
}

impl Scalar {
    pub const fn known(bits: u64) -> Scalar {
        Scalar { bits, undefined: 0 }
    }

    pub const fn new(bits: u64, is_undefined: bool) -> Scalar {
        Scalar { bits, undefined: if is_undefined { u64::MAX } else { 0 } }
    }

    /// Whether any bit is set, as a one-bit value. One defined bit that is set settles it.
    pub const fn any(self) -> Scalar {
        let is_open = self.bits & !self.undefined == 0 && self.undefined != 0;
        Scalar { bits: (self.bits != 0) as u64, undefined: is_open as u64 }
    }

    pub const fn masked(self, mask: u64) -> Scalar {
        Scalar { bits: self.bits & mask, undefined: self.undefined & mask }
    }
}

/// The mask of the lowest `count` bits, from 1 to 64.
pub const fn low_bits(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

/// The positions of the set bits, lowest first.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// How many registers of each file a kernel has declared.
#[derive(Clone, Copy)]
pub struct Declared {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

pub struct Wave<'p> {
    scalars: [u32; SCALARS],
    undefined_bits: [u32; SCALARS],
    vectors: Vec<Lanes>,
    undefined_lanes: [u64; VECTORS],
    /// The mask of all lanes.
    pub all: u64,
    pub scc: Scalar,
    pub mode: Mode,
    pub pc: u64,
    pub number: u32,
    pub steps: u64,
    pub scratch: Local,
    /// How often the wave has signalled the barrier, and how often it has waited there.
    pub signals: u64,
    pub barrier_waits: u64,
    pub has_ended: bool,
    /// Set between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`.
    pub is_indexing: bool,
    pub waits: Waits,
    pub history: History<'p>,
    pub exports: Vec<Export>,
}

impl Wave<'_> {
    pub fn new(target: &Target) -> Self {
        Wave {
            scalars: [0; SCALARS],
            undefined_bits: [0; SCALARS],
            vectors: vec![[0; MAX_LANES]; VECTORS],
            undefined_lanes: [0; VECTORS],
            all: low_bits(target.wave_size()),
            scc: Scalar::default(),
            mode: Mode::default(),
            pc: 0,
            number: 0,
            steps: 0,
            scratch: Local::new("scratch", target.wave_size()),
            signals: 0,
            barrier_waits: 0,
            has_ended: false,
            is_indexing: false,
            waits: Waits::new(target),
            history: History::default(),
            exports: Vec::new(),
        }
    }

    /// Makes every register undefined, ready to start again at `pc`.
    pub fn restart(&mut self, pc: u64, declared: Declared, scratch_bytes: u32) {
        self.scalars.fill(POISON);
        self.undefined_bits.fill(u32::MAX);
        self.vectors[..declared.vgprs.into()].fill([POISON; MAX_LANES]);
        self.vectors[VECTORS / 2..][..declared.agprs.into()].fill([POISON; MAX_LANES]);
        self.undefined_lanes.fill(u64::MAX);
        self.scratch.restart(scratch_bytes);
        self.waits.restart();
        self.history = History::default();
        (self.pc, self.scc) = (pc, Scalar { bits: 0, undefined: 1 });
        (self.steps, self.signals, self.barrier_waits) = (0, 0, 0);
        (self.has_ended, self.is_indexing) = (false, false);
    }

    pub fn exec(&self) -> u64 {
        self.stored(Reg::EXEC).bits & self.all
    }

    fn stored(&self, reg: Reg) -> Scalar {
        let at = usize::from(reg.index());
        let join = |dwords: &[u32]| {
            u64::from(dwords[at]) | if reg.count() > 1 { u64::from(dwords[at + 1]) << 32 } else { 0 }
        };
        Scalar { bits: join(&self.scalars), undefined: join(&self.undefined_bits) }
    }

    /// The value of one or two scalar registers.
    pub fn scalar(&self, reg: Reg) -> Scalar {
        if !reg.is_sizeless() {
            return self.stored(reg);
        }
        let is_zero = |reg| {
            let any = self.stored(reg).masked(self.all).any();
            Scalar { bits: any.bits ^ 1, ..any }
        };
        match reg {
            Reg::SCC => self.scc,
            Reg::VCCZ => is_zero(Reg::VCC),
            Reg::EXECZ => is_zero(Reg::EXEC),
            Reg::SHARED_BASE => Scalar::known(SHARED_APERTURE),
            Reg::SHARED_LIMIT => Scalar::known(SHARED_APERTURE | u64::from(u32::MAX)),
            Reg::PRIVATE_BASE => Scalar::known(PRIVATE_APERTURE),
            Reg::PRIVATE_LIMIT => Scalar::known(PRIVATE_APERTURE | u64::from(u32::MAX)),
            _ => Scalar::known(0),
        }
    }

    /// The value of a scalar register or a constant. An absent operand is zero.
    pub fn uniform(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::None => Scalar::known(0),
            Operand::Reg(reg) => self.scalar(reg),
            Operand::Const(bits) => Scalar::known(bits),
            Operand::Literal(dword) => Scalar::known(dword.into()),
        }
    }

    pub fn set_scalar(&mut self, reg: Reg, value: Scalar) {
        for (at, shift) in reg.indices().zip([0, 32]) {
            self.scalars[at] = (value.bits >> shift) as u32;
            self.undefined_bits[at] = (value.undefined >> shift) as u32;
        }
    }

    /// The lanes of a register's `dword`, and the mask of the undefined ones.
    pub fn vector(&self, reg: Reg, dword: u8) -> (&Lanes, u64) {
        let at = usize::from(reg.index()) + usize::from(dword) - SCALARS;
        (&self.vectors[at], self.undefined_lanes[at])
    }

    pub fn vector_mut(&mut self, reg: Reg, dword: u8) -> (&mut Lanes, &mut u64) {
        let at = usize::from(reg.index()) + usize::from(dword) - SCALARS;
        (&mut self.vectors[at], &mut self.undefined_lanes[at])
    }

    /// One lane of a register's `dword`, and whether it is undefined.
    pub fn lane(&self, reg: Reg, dword: u8, lane: usize) -> (u32, bool) {
        let (lanes, undefined) = self.vector(reg, dword);
        (lanes[lane], undefined >> lane & 1 != 0)
    }

    pub fn set_lane(&mut self, reg: Reg, dword: u8, lane: usize, (value, is_undefined): (u32, bool)) {
        let (lanes, undefined) = self.vector_mut(reg, dword);
        lanes[lane] = value;
        *undefined = *undefined & !(1 << lane) | u64::from(is_undefined) << lane;
    }
}
