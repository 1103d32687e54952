//! The operations of low IR that only Evergreen has, and the places where its memory lies.

use bcforge_ir::GlobalId;
use bcforge_isa::evergreen::{AluOp, GROUP_ID_REGISTER, WriteOp, resource};

use crate::error::{Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Alu(AluOp),
    /// What a register holds when the kernel starts.
    Input {
        register: u8,
        channel: u8,
    },
    /// This dword of the parameters.
    Parameter(u32),
    /// The offset of a constant variable in the code.
    Address(GlobalId),
    /// `[address]`
    Fetch {
        resource: Resource,
        bytes: u8,
        is_volatile: bool,
    },
    /// `[dword index, data...]`
    Write {
        op: WriteOp,
        is_volatile: bool,
    },
    /// `[address, data...]`
    Lds {
        op: AluOp,
        is_volatile: bool,
    },
    /// `[row]`
    ReadFrame {
        channel: u8,
    },
    /// `[row, value]`
    WriteFrame {
        channel: u8,
    },
    /// No access moves across it.
    Fence,
    Barrier,
}

impl Op {
    pub fn has_effects(self) -> bool {
        match self {
            Op::Alu(_) | Op::Input { .. } | Op::Parameter(_) | Op::Address(_) | Op::ReadFrame { .. } => false,
            Op::Fetch { is_volatile, .. } => is_volatile,
            Op::Lds { op, is_volatile } => is_volatile || op.arity() > 1,
            Op::Write { .. } | Op::WriteFrame { .. } | Op::Fence | Op::Barrier => true,
        }
    }
}

/// What a global or constant pointer is an offset into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    #[default]
    Global = resource::GLOBAL as isize,
    Code = resource::CODE as isize,
    Parameters = resource::PARAMETERS as isize,
}

/// Private memory, which lies in registers.
///
/// The address register chooses a row, but nothing chooses a channel. So a frame takes as few channels
/// as will do, and an access that may be to any of several touches them all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub rows: u32,
    pub channels: u32,
}

impl Frame {
    pub const FIRST_REGISTER: u8 = GROUP_ID_REGISTER + 1;
    /// The most rows for each number of channels. The rest of the registers are for values.
    const SHAPES: [(u32, u32); 3] = [(1, 64), (2, 64), (4, 96)];

    pub fn new(bytes: u64) -> Result<Frame> {
        let mut most = 0;
        for (channels, rows) in Frame::SHAPES {
            most = 4 * channels * rows;
            if bytes <= most.into() {
                return Ok(Frame { rows: (bytes as u32).div_ceil(4 * channels), channels });
            }
        }
        Err(Fault::limit(format!(
            "private memory lies in registers, and {bytes} bytes are more than the {most} that fit"
        )))
    }
}
