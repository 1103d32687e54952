//! Every bound on containers. Within them, opening one takes time and memory linear in its size.

/// How deeply containers may hold one another. A library of HIP objects needs four levels.
pub const MAX_NESTING: usize = 8;

/// How many times a file's size its parts may add up to, over all levels and after decompression.
///
/// A bundle of one kernel library for dozens of GPUs compresses by a few hundred at most.
pub const MAX_EXPANSION: usize = 4096;
