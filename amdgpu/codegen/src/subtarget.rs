//! The questions that code generation asks about a chip and the system that runs it.

use bcforge_isa::{Features, Generation, Op, Setting, Target, op};

use crate::error::{Fault, Result};

/// The operating system of the triple, which decides how entry points are started and described.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Os {
    Hsa,
    Mesa,
    Pal,
    None,
}

/// The instructions that reach global memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GlobalAccess {
    /// Buffer instructions with 64-bit addresses.
    Buffer,
    Flat,
    Global,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Subtarget {
    pub target: Target,
    pub os: Os,
    /// The driver lets global accesses have any alignment.
    pub unaligned_access: bool,
}

impl std::ops::Deref for Subtarget {
    type Target = Target;

    fn deref(&self) -> &Target {
        &self.target
    }
}

impl Subtarget {
    pub fn new(target: Target, os: Os) -> Subtarget {
        Subtarget { target, os, unaligned_access: os == Os::Hsa }
    }

    pub fn is_rdna(&self) -> bool {
        self.generation() >= Generation::Gfx10
    }

    /// gfx1010 to gfx1013, which have errata of their own.
    pub fn is_rdna1(&self) -> bool {
        self.is_rdna() && !self.has_feature(Features::RDNA2)
    }

    pub fn is_before(&self, generation: Generation) -> bool {
        self.generation() < generation
    }

    pub fn is_gfx12(&self) -> bool {
        self.generation() >= Generation::Gfx12
    }

    /// The refusal of something that this chip does not have.
    pub fn lacks(&self, what: impl std::fmt::Display) -> Fault {
        Fault::chip(format!("{what} is not available on {}", self.processor.name))
    }

    pub fn signature(&self, op: Op) -> Result<bcforge_isa::Signature> {
        op.signature(self).ok_or_else(|| self.lacks(op.name()))
    }

    /// The form of a scalar operation that works on a lane mask.
    pub fn by_wave(&self, wave32: Op, wave64: Op) -> Op {
        if self.wave64 { wave64 } else { wave32 }
    }

    pub fn global_access(&self) -> GlobalAccess {
        match self.generation() {
            Generation::Gfx6 => GlobalAccess::Buffer,
            Generation::Gfx7 if self.os != Os::Hsa => GlobalAccess::Buffer,
            Generation::Gfx7 | Generation::Gfx8 => GlobalAccess::Flat,
            _ => GlobalAccess::Global,
        }
    }

    /// Private memory is reached by `scratch_` instructions, and not through a buffer.
    pub fn has_flat_scratch(&self) -> bool {
        self.has_feature(Features::ARCHITECTED_SCRATCH)
    }

    /// With a scratch buffer, the stack pointer counts the bytes of all lanes together.
    pub fn stack_pointer_shift(&self) -> u32 {
        if self.has_flat_scratch() { 0 } else { self.wave_size().ilog2() }
    }

    /// Registers say where LDS and private memory lie among the flat addresses.
    pub fn has_aperture_registers(&self) -> bool {
        self.generation() >= Generation::Gfx9
    }

    /// Vector stores have a counter of their own.
    pub fn has_store_counter(&self) -> bool {
        self.is_rdna()
    }

    pub fn has_vop3_literals(&self) -> bool {
        self.is_rdna()
    }

    pub fn has_aligned_vgprs(&self) -> bool {
        self.has_feature(Features::CDNA2)
    }

    /// On gfx90a a 64-bit shift goes wrong if its amount is in the last VGPR that the wave has.
    pub fn misreads_shift_amount(&self, op: Op) -> bool {
        matches!(op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64)
            && self.has_feature(Features::CDNA2)
            && !self.has_feature(Features::CDNA3)
    }

    /// A memory instruction may be run again after a page fault, so its inputs must survive it.
    pub fn may_replay(&self) -> bool {
        matches!(self.xnack, Setting::Any | Setting::On)
    }

    /// The waves of a work-group may sit on two compute units, which have separate caches.
    pub fn spans_compute_units(&self) -> bool {
        !self.cu_mode
    }

    /// The immediate offsets of the vector instructions that reach global memory.
    pub fn global_offsets(&self) -> std::ops::Range<i64> {
        match self.generation() {
            _ if self.global_access() == GlobalAccess::Flat => 0..0,
            _ if self.global_access() == GlobalAccess::Buffer => 0..4096,
            Generation::Gfx10 => -2048..2048,
            Generation::Gfx12 => -(1 << 23)..1 << 23,
            _ => -4096..4096,
        }
    }

    /// The immediate offsets of scalar loads.
    pub fn scalar_offsets(&self) -> std::ops::Range<i64> {
        if self.is_before(Generation::Gfx7) { 0..1 << 10 } else { 0..1 << 20 }
    }

    /// The SGPRs that stand behind `vcc` and its kin, and count towards a wave's total.
    pub fn extra_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        match self.generation() {
            // Assembly cannot say that gfx6 has no flat scratch, so objects count it too.
            Generation::Gfx6 => 4,
            Generation::Gfx7 if uses_flat_scratch => 4,
            Generation::Gfx8 | Generation::Gfx9 if uses_flat_scratch || self.has_flat_scratch() => 6,
            Generation::Gfx8 | Generation::Gfx9 if self.may_replay() => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    /// The total of SGPRs that every wave must declare, on chips with that erratum.
    pub fn fixed_sgpr_count(&self) -> Option<u32> {
        self.has_feature(Features::SGPR_INIT_BUG).then_some(96)
    }

    /// How many of `s0`, `s1`... leave room for the extra ones.
    pub fn usable_sgprs(&self) -> u32 {
        match self.fixed_sgpr_count() {
            Some(total) => total - self.extra_sgprs(true, true),
            None if self.is_before(Generation::Gfx8) => {
                self.addressable_sgprs() - self.extra_sgprs(true, true)
            }
            None => self.addressable_sgprs(),
        }
    }

    /// The most VGPRs that a wave may have if a work-group of `group_size` is to fit.
    pub fn vgpr_budget(&self, group_size: u32, least_waves: u32) -> u32 {
        const ADDRESSABLE_VGPRS: u32 = 256;
        let simds = if self.is_rdna() && self.cu_mode { 2 } else { 4 };
        let waves = group_size.div_ceil(self.wave_size()).div_ceil(simds);
        let waves = waves.max(least_waves).clamp(1, self.max_waves_per_simd());
        let granule = self.vgpr_allocation_granule();
        (self.total_vgprs() / waves / granule * granule).min(ADDRESSABLE_VGPRS)
    }
}
