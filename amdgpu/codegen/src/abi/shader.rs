//! How graphics hardware starts a shader, and where the shader leaves its results.

use bcforge_ir::CallingConv;
use bcforge_isa::{Generation, Reg};

use super::{ScratchSource, Start};
use crate::subtarget::{Os, Subtarget};

/// The SGPRs and the VGPRs that hold a shader's inputs, or its results, are below these.
pub(crate) const SGPR_LIMIT: u16 = 44;
pub(crate) const VGPR_LIMIT: u16 = 136;
/// A chained shader's arguments start after this many VGPRs, which it need never preserve.
pub(crate) const CHAIN_FREE_VGPRS: u16 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Pixel,
    Vertex,
    Geometry,
    Export,
    Hull,
    Local,
    Compute,
    /// A compute shader that another one jumps to.
    Chain,
}

impl Stage {
    pub fn of(convention: CallingConv) -> Option<Stage> {
        Some(match convention {
            CallingConv::AMDGPU_PS => Stage::Pixel,
            CallingConv::AMDGPU_VS => Stage::Vertex,
            CallingConv::AMDGPU_GS => Stage::Geometry,
            CallingConv::AMDGPU_ES => Stage::Export,
            CallingConv::AMDGPU_HS => Stage::Hull,
            CallingConv::AMDGPU_LS => Stage::Local,
            CallingConv::AMDGPU_CS => Stage::Compute,
            CallingConv::AMDGPU_CS_CHAIN | CallingConv::AMDGPU_CS_CHAIN_PRESERVE => Stage::Chain,
            _ => return None,
        })
    }

    /// The first SGPR and the first VGPR that hold an argument.
    pub fn first_inputs(self, subtarget: &Subtarget) -> (u16, u16) {
        match self {
            Stage::Chain => (0, CHAIN_FREE_VGPRS),
            // Mesa passes the address of its scratch first.
            _ => (if subtarget.os == Os::Mesa { 2 } else { 0 }, 0),
        }
    }

    /// How a shader starts whose arguments end before the SGPR `end`.
    pub fn start(self, subtarget: &Subtarget, end: u16, table_high: Option<u32>) -> Start {
        // From gfx9 on two stages run as one, and hardware fills the first eight SGPRs itself.
        let is_merged =
            matches!(self, Stage::Geometry | Stage::Hull) && !subtarget.is_before(Generation::Gfx9);
        let (wave_offset, table) = if is_merged { (5, 8) } else { (end, 0) };
        let scratch = match (self, subtarget.os) {
            (Stage::Chain, _) => ScratchSource::Chained,
            (Stage::Compute, Os::Mesa) => ScratchSource::Passed,
            (_, Os::Mesa) => ScratchSource::PointedTo,
            (_, Os::Pal) => {
                let offset = if self == Stage::Compute { 16 } else { 0 };
                ScratchSource::Table { low: Reg::sgpr(table, 1), high: table_high, offset }
            }
            _ => ScratchSource::Relocated,
        };
        let first_free_sgpr = end.max(wave_offset.max(table) + 1);
        Start {
            scratch,
            wave_offset: Reg::sgpr(wave_offset, 1),
            flat_scratch_init: None,
            first_free_sgpr,
            exec: None,
        }
    }
}

/// Which of a pixel shader's first sixteen VGPR arguments hardware provides, one bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PixelInputs {
    /// `SPI_PS_INPUT_ADDR`: those that have registers.
    pub addressed: u32,
    /// `SPI_PS_INPUT_ENA`: those whose registers are filled.
    pub enabled: u32,
    /// The VGPRs in front that an unwanted input takes.
    pub skipped_vgprs: u16,
}

impl PixelInputs {
    pub const COUNT: usize = 16;

    /// Hardware hangs unless some interpolation is on, and a perspective one if `pos.w` is.
    fn hangs(inputs: u32) -> bool {
        const PERSPECTIVE: u32 = 0xf;
        const INTERPOLATED: u32 = 0x7f;
        const POSITION_W: u32 = 1 << 11;
        inputs & INTERPOLATED == 0 || (inputs & PERSPECTIVE == 0 && inputs & POSITION_W != 0)
    }

    /// `reserved` inputs get their registers even if they are not `used`.
    pub fn new(used: u32, reserved: u32, os: Os) -> PixelInputs {
        let mut inputs = PixelInputs { addressed: used | reserved, enabled: used, skipped_vgprs: 0 };
        if PixelInputs::hangs(inputs.addressed) {
            inputs = PixelInputs { addressed: inputs.addressed | 1, enabled: used | 1, skipped_vgprs: 2 };
        }
        // Mesa mends the enabled inputs itself.
        if os == Os::Pal && PixelInputs::hangs(inputs.enabled) {
            inputs.enabled |= 1 << inputs.addressed.trailing_zeros();
        }
        inputs
    }
}
