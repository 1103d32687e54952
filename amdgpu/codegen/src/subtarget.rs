//! The questions that code generation asks about a chip.

use bcforge_isa::{Features, Generation, Op, Setting, Target};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Subtarget {
    pub target: Target,
}

impl std::ops::Deref for Subtarget {
    type Target = Target;

    fn deref(&self) -> &Target {
        &self.target
    }
}

impl Subtarget {
    /// Whether every rule of the chip that bears on correctness is implemented: its addressing,
    /// counters, hazards and caches.
    pub fn is_supported(&self) -> bool {
        match self.generation() {
            Generation::Gfx9 => !self.has_feature(Features::AGPRS),
            Generation::Gfx10 => self.has_feature(Features::RDNA2),
            Generation::Gfx11 => true,
            _ => false,
        }
    }

    pub fn is_rdna(&self) -> bool {
        self.generation() >= Generation::Gfx10
    }

    /// The form of a scalar operation that works on a lane mask.
    pub fn by_wave(&self, wave32: Op, wave64: Op) -> Op {
        if self.wave64 { wave64 } else { wave32 }
    }

    /// Private memory is reached by `scratch_` instructions, and not through a buffer in `s[0:3]`.
    pub fn has_flat_scratch(&self) -> bool {
        self.has_feature(Features::ARCHITECTED_SCRATCH)
    }

    /// With a scratch buffer, the stack pointer counts the bytes of all lanes together.
    pub fn stack_pointer_shift(&self) -> u32 {
        if self.has_flat_scratch() { 0 } else { self.wave_size().ilog2() }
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

    /// A memory instruction may be run again after a page fault, so its inputs must survive it.
    pub fn may_replay(&self) -> bool {
        matches!(self.xnack, Setting::Any | Setting::On)
    }

    /// The waves of a work-group may sit on two compute units, which have separate caches.
    pub fn spans_compute_units(&self) -> bool {
        !self.cu_mode
    }

    /// The immediate offsets of `global_` and `scratch_` instructions.
    pub fn global_offsets(&self) -> std::ops::Range<i64> {
        if self.generation() == Generation::Gfx10 { -2048..2048 } else { -4096..4096 }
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
