//! What a kernel finds in memory: its buffers, its parameters, its own code and LDS.

use bcforge_isa::evergreen::{CONSTANT_BUFFER_BYTES, LDS_BYTES, resource};

use super::arithmetic::Word;
use crate::error::{Error, FaultKind, Outcome};
use crate::launch::{Arg, Grid};
use crate::memory::Local;

/// The least distance between buffers, and from zero to the first.
const GAP: u64 = 1 << 20;
/// A fetch may reach past the end to the next multiple of this, since compilers widen aligned loads.
const PADDING: usize = 16;
const LDS_ARGUMENT_ALIGN: u64 = 128;

struct Buffer {
    argument: usize,
    start: u32,
    bytes: Vec<u8>,
}

pub struct Memory<'a> {
    /// By ascending address.
    buffers: Vec<Buffer>,
    parameters: Vec<u8>,
    code: &'a [u8],
    pub lds: Local,
    lds_bytes: u32,
}

fn outside(length: usize, offset: usize, size: usize, name: &str) -> Box<crate::Fault> {
    FaultKind::BadAccess
        .because(format!("{length} bytes at offset {offset} lie outside the {size} of {name}"))
}

/// Up to four bytes, of which those in the padding are undefined.
fn read(bytes: &[u8], offset: usize, length: usize, name: impl FnOnce() -> String) -> Outcome<Word> {
    if offset + length > bytes.len().next_multiple_of(PADDING) {
        return Err(outside(length, offset, bytes.len(), &name()));
    }
    let mut word = Word::defined(0);
    for index in 0..length {
        match bytes.get(offset + index) {
            Some(&byte) => word.bits |= u32::from(byte) << (8 * index),
            None => word.known &= !(0xff << (8 * index)),
        }
    }
    Ok(word)
}

impl<'a> Memory<'a> {
    pub fn new(code: &'a [u8], static_lds: u32, grid: &Grid, args: &[Arg]) -> Result<Memory<'a>, Error> {
        let (mut buffers, mut arguments) = (Vec::new(), Vec::new());
        let (mut global_end, mut lds_end) = (0, u64::from(static_lds) + u64::from(grid.dynamic_lds));
        for (argument, arg) in args.iter().enumerate() {
            let bytes = match arg {
                Arg::Value(bytes) => bytes.clone(),
                Arg::Buffer(bytes) => {
                    let start = (global_end + GAP).next_multiple_of(GAP);
                    global_end = start + bytes.len() as u64;
                    buffers.push(Buffer { argument, start: start as u32, bytes: bytes.clone() });
                    (start as u32).to_le_bytes().to_vec()
                }
                Arg::Local(size) => {
                    let start = lds_end.next_multiple_of(LDS_ARGUMENT_ALIGN);
                    lds_end = start + u64::from(*size);
                    (start as u32).to_le_bytes().to_vec()
                }
            };
            arguments.resize(arguments.len().next_multiple_of(1 << bytes.len().max(1).trailing_zeros()), 0);
            arguments.extend(bytes);
        }
        arguments.resize(arguments.len().next_multiple_of(4), 0);
        // The sizes come before the arguments. The number of dimensions and the global offset follow them.
        let sizes = [grid.groups(), grid.global, grid.local].into_iter().flatten();
        let hidden = [grid.dimensions().into()].into_iter().chain(grid.offset.map(|offset| offset as u32));
        let parameters: Vec<u8> = sizes
            .flat_map(u32::to_le_bytes)
            .chain(arguments)
            .chain(hidden.flat_map(u32::to_le_bytes))
            .collect();
        let limits = [
            (global_end, u32::MAX, "buffers"),
            (lds_end, LDS_BYTES, "LDS"),
            (parameters.len() as u64, CONSTANT_BUFFER_BYTES, "arguments"),
        ];
        if let Some((size, limit, name)) = limits.into_iter().find(|row| row.0 > row.1.into()) {
            return Err(Error::launch(format!("{size} bytes of {name} exceed the limit of {limit}")));
        }
        Ok(Memory { buffers, parameters, code, lds: Local::new("LDS", 1), lds_bytes: lds_end as u32 })
    }

    pub fn start_group(&mut self) {
        self.lds.restart(self.lds_bytes);
    }

    pub fn return_buffers(self, args: &mut [Arg]) {
        self.buffers.into_iter().for_each(|buffer| args[buffer.argument] = Arg::Buffer(buffer.bytes));
    }

    /// The position of the last buffer that starts at or below an address, and the offset in it.
    fn locate(&self, address: u64) -> Outcome<(usize, usize)> {
        let position =
            self.buffers.partition_point(|buffer| u64::from(buffer.start) <= address).checked_sub(1);
        let position = position
            .ok_or_else(|| FaultKind::BadAccess.because(format!("nothing is mapped at {address:#x}")))?;
        Ok((position, (address - u64::from(self.buffers[position].start)) as usize))
    }

    /// One dword of a constant buffer.
    pub fn constant(&self, buffer: u8, dword: u32) -> Outcome<Word> {
        match buffer {
            0 => self.fetch(resource::PARAMETERS, 4 * dword, 4),
            _ => Err(FaultKind::BadAccess.because(format!("nothing is bound to constant buffer {buffer}"))),
        }
    }

    /// Reads one, two or four bytes.
    pub fn fetch(&self, resource: u8, address: u32, length: usize) -> Outcome<Word> {
        if !(address as usize).is_multiple_of(length) {
            return Err(FaultKind::BadAccess
                .because(format!("a fetch of {length} bytes at {address:#x} is misaligned")));
        }
        match resource {
            resource::GLOBAL => {
                let (position, offset) = self.locate(address.into())?;
                let buffer = &self.buffers[position];
                read(&buffer.bytes, offset, length, || format!("argument {}", buffer.argument))
            }
            resource::CODE => read(self.code, address as usize, length, || ".text".to_owned()),
            resource::PARAMETERS => {
                read(&self.parameters, address as usize, length, || "the parameters".to_owned())
            }
            _ => Err(FaultKind::BadAccess.because(format!("nothing is bound to resource {resource}"))),
        }
    }

    /// Changes the dword of global memory at `index`. Only the bytes that `mask` touches need exist.
    pub fn update(&mut self, index: u64, mask: u32, change: impl FnOnce(u32) -> u32) -> Outcome {
        let (position, offset) = self.locate(4 * index)?;
        let (buffer, length) =
            (&mut self.buffers[position], (32 - mask.leading_zeros()).div_ceil(8) as usize);
        let size = buffer.bytes.len();
        let Some(place) = buffer.bytes.get_mut(offset..offset + length) else {
            return Err(outside(length, offset, size, &format!("argument {}", buffer.argument)));
        };
        let old = place.iter().rev().fold(0, |bits, byte| bits << 8 | u32::from(*byte));
        place.copy_from_slice(&change(old).to_le_bytes()[..length]);
        Ok(())
    }
}
