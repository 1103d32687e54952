//! Global memory: separate regions, far apart, that all work-groups share.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::byte_mask;
use crate::error::{Error, FaultKind, Outcome};
use crate::options::MAX_BUFFER_BYTES;

/// Each buffer has an aligned slot of this many address bits to itself.
const SLOT_BITS: u32 = 36;
const MAX_BUFFERS: usize = 2000;
/// A buffer starts just below a multiple of 2³², so that a dropped carry takes an address out of bounds.
const BUFFER_START: u64 = (1 << 32) - 256;

/// A load may reach past a region's end to the next multiple of this, which no GPU can fault on.
/// Compilers widen aligned loads on that assumption.
const PADDING: u64 = 16;

struct Region {
    name: String,
    start: u64,
    length: u64,
    /// Covers the region from `start` rounded down to a dword.
    dwords: Box<[AtomicU32]>,
    is_writable: bool,
}

#[derive(Default)]
pub struct Global {
    /// Buffer N lies in slot N + 2.
    buffers: Vec<Region>,
    /// The segments of the code object, in slot 1.
    image: Vec<Region>,
    /// Held during an atomic instruction, which may span two dwords.
    atomics: Mutex<()>,
}

impl Region {
    fn new(name: String, start: u64, bytes: &[u8], is_writable: bool) -> Region {
        let padded = [&[0; 3][..(start % 4) as usize], bytes, &[0; PADDING as usize]].concat();
        let dwords =
            padded.as_chunks().0.iter().map(|chunk| AtomicU32::new(u32::from_le_bytes(*chunk))).collect();
        Region { name, start, length: bytes.len() as u64, dwords, is_writable }
    }

    fn holds(&self, address: u64, length: u32, granule: u64) -> bool {
        address >= self.start
            && address + u64::from(length) <= (self.start + self.length + granule - 1) & !(granule - 1)
    }

    fn dword(&self, address: u64) -> &AtomicU32 {
        &self.dwords[(address / 4 - self.start / 4) as usize]
    }

    fn byte(&self, address: u64) -> u8 {
        (self.dword(address).load(Relaxed) >> (8 * (address % 4))) as u8
    }
}

impl Global {
    /// Where the code object's address 0 is mapped.
    pub const IMAGE_BASE: u64 = 1 << SLOT_BITS;

    pub fn buffer_address(index: usize) -> u64 {
        ((index as u64 + 2) << SLOT_BITS) + BUFFER_START
    }

    pub fn add_buffer(&mut self, name: String, bytes: &[u8], is_writable: bool) -> Result<u64, Error> {
        if bytes.len() > MAX_BUFFER_BYTES || self.buffers.len() >= MAX_BUFFERS {
            return Err(Error::launch(format!(
                "{name} exceeds the limit of {MAX_BUFFERS} buffers of {MAX_BUFFER_BYTES} bytes"
            )));
        }
        let start = Global::buffer_address(self.buffers.len());
        self.buffers.push(Region::new(name, start, bytes, is_writable));
        Ok(start)
    }

    /// Maps a segment of the code object, and gives its address.
    pub fn add_image(&mut self, name: &str, offset: u64, bytes: &[u8], is_writable: bool) -> u64 {
        self.image.push(Region::new(name.to_owned(), Global::IMAGE_BASE + offset, bytes, is_writable));
        Global::IMAGE_BASE + offset
    }

    /// The bytes of the region that starts at `address`.
    pub fn contents(&self, address: u64) -> Vec<u8> {
        let Some(region) = self.nearest(address) else { return Vec::new() };
        let bytes = region.dwords.iter().flat_map(|dword| dword.load(Relaxed).to_le_bytes());
        bytes.skip((region.start % 4) as usize).take(region.length as usize).collect()
    }

    fn nearest(&self, address: u64) -> Option<&Region> {
        match address >> SLOT_BITS {
            0 => None,
            1 => self.image.iter().filter(|region| region.start <= address).max_by_key(|region| region.start),
            slot => self.buffers.get(slot as usize - 2),
        }
    }

    /// The region that holds the bytes, if its end is rounded up to a multiple of `granule`.
    fn region(&self, address: u64, length: u32, granule: u64) -> Outcome<&Region> {
        match self.nearest(address) {
            Some(region) if region.holds(address, length, granule) => Ok(region),
            Some(Region { name, start, length: size, .. }) => {
                let offset = address.wrapping_sub(*start) as i64;
                Err(FaultKind::BadAccess
                    .because(format!("{length} bytes at offset {offset} lie outside the {size} of {name}")))
            }
            None => Err(FaultKind::BadAccess.because(format!("nothing is mapped at {address:#x}"))),
        }
    }

    /// Reads one to four bytes, and tells whether they lie in the padding, which is undefined.
    pub fn read(&self, address: u64, length: u32) -> Outcome<(u32, bool)> {
        let region = self.region(address, length, PADDING)?;
        let within = (address % 4) as u32;
        let value = match within + length {
            ..=4 => region.dword(address).load(Relaxed) >> (8 * within) & byte_mask(length),
            _ => (0..length)
                .map(|index| u32::from(region.byte(address + u64::from(index))) << (8 * index))
                .sum(),
        };
        Ok((value, address >= region.start + region.length))
    }

    /// Writes one to four bytes.
    pub fn write(&self, address: u64, length: u32, value: u32) -> Outcome {
        let region = self.region(address, length, 1)?;
        if !region.is_writable {
            return Err(FaultKind::BadAccess.because(format!("{} is read-only", region.name)));
        }
        let within = (address % 4) as u32;
        if within + length > 4 {
            return (0..length)
                .try_for_each(|index| self.write(address + u64::from(index), 1, value >> (8 * index)));
        }
        let (dword, mask) = (region.dword(address), byte_mask(length) << (8 * within));
        if length == 4 {
            dword.store(value, Relaxed);
        } else {
            // Another work-group may be writing the other bytes.
            dword.update(Relaxed, Relaxed, |old| old & !mask | value << (8 * within) & mask);
        }
        Ok(())
    }

    pub fn lock_for_atomics(&self) -> MutexGuard<'_, ()> {
        self.atomics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
