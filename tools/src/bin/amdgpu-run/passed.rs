//! What the kernel is given for each `--arg`.

use bcforge::cli::{self, Job};
use bcforge::emulator;

use crate::argument::Argument;

/// Kernels that work on hardware, some of piglit's among them, overrun their buffers within this.
const ALLOCATION_GRANULE: usize = 256;
const PADDING_BYTE: u8 = 0xba;

pub enum Passed {
    Value(Vec<u8>),
    /// Whatever follows the first `length` bytes is padding.
    Buffer {
        bytes: Vec<u8>,
        length: usize,
    },
    Local(u32),
}

impl Passed {
    /// With `pads`, a file is rounded up as a GPU's allocator would.
    pub fn new(job: &Job, given: &Argument, takes_buffer: bool, pads: bool) -> cli::Result<Passed> {
        Ok(match given {
            Argument::File(path) => {
                let mut bytes = job.open(path)?.bytes().to_vec();
                let length = bytes.len();
                if pads {
                    bytes.resize(length.next_multiple_of(ALLOCATION_GRANULE), PADDING_BYTE);
                }
                Passed::Buffer { bytes, length }
            }
            Argument::Local(size) => Passed::Local(*size),
            Argument::Typed { bytes, is_buffer, .. } if *is_buffer || takes_buffer => {
                Passed::Buffer { bytes: bytes.clone(), length: bytes.len() }
            }
            Argument::Typed { bytes, .. } | Argument::Hex(bytes) => Passed::Value(bytes.clone()),
        })
    }

    pub fn as_argument(&mut self) -> emulator::Argument<'_> {
        match self {
            Passed::Value(bytes) => emulator::Argument::values(bytes),
            Passed::Buffer { bytes, .. } => emulator::Argument::buffer(bytes),
            Passed::Local(size) => emulator::Argument::local(*size),
        }
    }

    /// The contents of a buffer, without its padding.
    pub fn buffer(&self) -> Option<&[u8]> {
        if let Passed::Buffer { bytes, length } = self { Some(&bytes[..*length]) } else { None }
    }

    /// Whether the kernel changed the padding.
    pub fn was_overrun(&self) -> bool {
        matches!(self, Passed::Buffer { bytes, length } if bytes[*length..].iter().any(|&byte| byte != PADDING_BYTE))
    }
}
