//! Every bound that the readers put on a module. Below them, time and memory grow linearly.

/// The deepest nesting of types, of constants, and of metadata written inline in text.
pub const MAX_NESTING: u32 = 256;

/// The most parts that one type or constant may have once its shared parts are written out.
/// Sharing lets a few records describe more text than any disk holds.
pub const MAX_EXPANSION: u32 = 1 << 24;

/// The widest integer type, as in LLVM.
pub const MAX_INTEGER_BITS: u32 = 1 << 23;

/// The highest address space, as in LLVM.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// The base-2 logarithm of the largest alignment, as in LLVM.
pub const MAX_ALIGNMENT_LOG2: u8 = 32;

/// The largest index of `extractvalue` and `insertvalue`, and the most instructions, blocks or
/// constants: what an operand has room for.
pub const MAX_INDEX: u32 = (1 << 29) - 1;

/// The largest input. Positions in it are 32 bits wide.
pub const MAX_INPUT_BYTES: usize = u32::MAX as usize - 1;

/// The most synchronisation scopes in a module, as in LLVM.
pub const MAX_SYNC_SCOPES: usize = 256;
