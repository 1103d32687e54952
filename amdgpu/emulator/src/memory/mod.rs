//! The three kinds of memory, and the map of the 64-bit address space.

mod global;
mod local;

pub use global::Global;
pub use local::Local;

/// Flat addresses with these high halves mean LDS and scratch.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// Where the scratch resource points. Each wave's own part starts [`scratch_wave_offset`] further on.
pub const SCRATCH_BASE: u64 = 0xf000_0000_0000;
/// What the flat-scratch initialiser of gfx7 and gfx8 holds: an offset, not an address.
pub const SCRATCH_QUEUE_OFFSET: u64 = 0x100_0000;

/// Never zero, so that code which forgets to add it goes wrong in every wave.
pub const fn scratch_wave_offset(wave: u32) -> u64 {
    (wave as u64 + 1) << 26
}

/// A place in memory, for one lane.
#[derive(Clone, Copy)]
pub enum Place {
    Global(u64),
    Lds(u32),
    Scratch(u32),
    /// Beyond a buffer resource's range: loads give zero and stores are dropped.
    Nowhere,
}

/// The mask of `length` bytes, from 1 to 4.
const fn byte_mask(length: u32) -> u32 {
    u32::MAX >> (32 - 8 * length)
}
