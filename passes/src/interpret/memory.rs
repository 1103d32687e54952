//! Memory: separate objects in one range of addresses, which all address spaces share.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use bcforge_ir::Align;

use super::stop::{Result, Stop, StopKind};

/// A byte of memory, or `None` for poison.
pub type Byte = Option<u8>;

/// The distance between objects, so that an access just outside one does not reach another.
const GAP: u64 = 0x1000;
/// Addresses are never reused, and must fit the narrowest pointers of a GPU.
const END: u64 = 1 << 31;

#[derive(Clone)]
struct Object {
    bytes: Vec<Byte>,
    is_constant: bool,
}

#[derive(Clone, Default)]
pub(super) struct Memory {
    objects: BTreeMap<u64, Object>,
    used: u64,
}

impl Memory {
    pub fn allocate(&mut self, size: u64, align: Align, fill: u8) -> Result<u64> {
        let address = (self.used + GAP).next_multiple_of(align.bytes());
        if address.saturating_add(size) > END {
            return Err(Stop::new(StopKind::Limit, "the interpreter is out of addresses"));
        }
        self.used = address + size;
        self.objects.insert(address, Object { bytes: vec![Some(fill); size as usize], is_constant: false });
        Ok(address)
    }

    pub fn free(&mut self, address: u64) {
        self.objects.remove(&address);
    }

    pub fn protect(&mut self, address: u64) {
        self.objects.entry(address).and_modify(|object| object.is_constant = true);
    }

    /// Gives every byte of the object at `address` one value.
    pub fn refill(&mut self, address: u64, fill: u8) {
        self.objects.entry(address).and_modify(|object| object.bytes.fill(Some(fill)));
    }

    /// The addresses in and just past the object that `address` is in or just past.
    pub fn bounds(&self, address: u64) -> Option<RangeInclusive<u64>> {
        let (&start, object) = self.objects.range(..=address).next_back()?;
        Some(start..=start + object.bytes.len() as u64).filter(|bounds| bounds.contains(&address))
    }

    pub fn read(&self, address: u64, size: u64) -> Result<&[Byte]> {
        let found = self.objects.range(..=address).next_back();
        let bytes = found.and_then(|(start, object)| object.bytes.get((address - start) as usize..));
        bytes
            .and_then(|bytes| bytes.get(..size as usize))
            .ok_or_else(|| Stop::undefined("a read is out of bounds"))
    }

    pub fn write(&mut self, address: u64, size: u64) -> Result<&mut [Byte]> {
        let found = self.objects.range_mut(..=address).next_back().filter(|(_, object)| !object.is_constant);
        let bytes = found.and_then(|(start, object)| object.bytes.get_mut((address - start) as usize..));
        bytes
            .and_then(|bytes| bytes.get_mut(..size as usize))
            .ok_or_else(|| Stop::undefined("a write is out of bounds, or to a constant"))
    }
}
