//! The sizes beyond which a module is refused.

/// Multiplying and dividing take code that grows with the square of the width.
pub(crate) const MAX_INTEGER_BITS: u32 = 8192;
/// The 32-bit words of one vector or aggregate.
pub(crate) const MAX_VALUE_WORDS: usize = 1 << 16;
pub(crate) const MAX_LOOP_DEPTH: u32 = 1024;
/// Each takes an entry of the hardware's stack, which has at most 255, and its branches take more.
pub(crate) const MAX_EVERGREEN_LOOP_DEPTH: u32 = 128;
/// Private memory for each lane. Hardware offers between 128 and 256 KiB.
pub(crate) const MAX_FRAME_BYTES: u64 = 1 << 18;
pub(crate) const MAX_KERNARG_BYTES: u64 = 1 << 20;
/// The bytes that all initialised globals, and the padding before each global, take in the output.
pub(crate) const MAX_DATA_BYTES: u64 = 1 << 30;
