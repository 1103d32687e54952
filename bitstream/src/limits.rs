//! Every bound on a stream's shape. Within them, reading takes time and memory linear in its size.

/// How deeply blocks may nest. LLVM IR uses three levels.
pub const MAX_BLOCK_DEPTH: usize = 64;

/// How many operands one abbreviation may have. LLVM's longest has about twenty.
///
/// A literal operand takes no room in a record, so this bounds how much a record can expand.
pub const MAX_ABBREV_OPERANDS: usize = 128;

/// The widest fixed field, chunk of a variable-width field, or abbreviation ID, as in LLVM.
pub const MAX_FIELD_WIDTH: u32 = 32;
