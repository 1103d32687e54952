//! The MODE register.

use bcforge_isa::{Generation, Target};
use rustc_apfloat::Round;

use super::Kind;

/// From bit 0: rounding for f32, then for f16 and f64; denormals likewise; DX10 clamp; IEEE mode.
#[derive(Clone, Copy)]
pub struct Mode(pub u32);

const DENORMALS_SHIFT: u32 = 4;
const DX10_CLAMP: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
const FP16_OVERFLOW: u32 = 1 << 23;

impl Default for Mode {
    fn default() -> Mode {
        Mode(0xf << DENORMALS_SHIFT | DX10_CLAMP | IEEE)
    }
}

impl Mode {
    /// gfx12 has dropped the DX10 clamp bit, and always behaves as if it were set.
    pub fn on(self, target: &Target) -> Mode {
        if target.generation() >= Generation::Gfx12 { Mode(self.0 | DX10_CLAMP) } else { self }
    }

    /// Replaces `size` bits from `offset`.
    pub fn with_field(self, offset: u32, size: u32, value: u32) -> Mode {
        let mask = (((1u64 << size) - 1) << offset) as u32;
        Mode(self.0 & !mask | value << offset & mask)
    }

    pub fn with_rounding(self, modes: u32) -> Mode {
        self.with_field(0, 4, modes)
    }

    pub fn with_denormals(self, modes: u32) -> Mode {
        self.with_field(DENORMALS_SHIFT, 4, modes)
    }

    #[inline(always)]
    fn pair(self, shift: u32, kind: Kind) -> u32 {
        self.0 >> (shift + if kind == Kind::F32 { 0 } else { 2 }) & 3
    }

    #[inline(always)]
    pub fn is_nearest(self, kind: Kind) -> bool {
        self.pair(0, kind) == 0
    }

    pub fn rounding(self, kind: Kind) -> Round {
        [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero]
            [self.pair(0, kind) as usize]
    }

    pub fn flushes_sources(self, kind: Kind) -> bool {
        self.pair(DENORMALS_SHIFT, kind) & 1 == 0
    }

    pub fn flushes_results(self, kind: Kind) -> bool {
        self.pair(DENORMALS_SHIFT, kind) & 2 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & DX10_CLAMP != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & IEEE != 0
    }

    /// Whether a half that overflows becomes the greatest finite one.
    pub fn saturates_halves(self) -> bool {
        self.0 & FP16_OVERFLOW != 0
    }
}
