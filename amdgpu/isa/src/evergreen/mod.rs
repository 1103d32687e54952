//! The VLIW5 instruction set of the Evergreen family, which LLVM calls R600.
//!
//! A [`Program`] is a list of [`Control`] instructions, some of which start a clause of [`Fetch`]es or
//! of ALU [`Group`]s. Only what compute kernels use is modelled. Decoding refuses any other bit, so
//! whatever decodes also encodes to the same bytes.
//!
//! ```
//! use bcforge_isa::evergreen::{Control, Program};
//!
//! let program = Program { controls: vec![Control::End] };
//! assert_eq!(Program::decode(&program.encode().bytes)?, program);
//! # Ok::<(), bcforge_isa::Error>(())
//! ```

mod alu;
mod chip;
mod control;
mod object;
mod ops;
mod print;
mod program;

pub use self::alu::{Alu, Group, INLINE_CONSTANTS, Literal, Operand, Register, Source};
pub use self::chip::Chip;
pub use self::control::{AluClause, Control, Fetch, Flow, Lock, Stack, Write};
pub use self::object::{Config, Object, Relocation};
pub use self::ops::{AluOp, Format, Units, WriteOp};
pub use self::program::{Encoded, Program};

/// The components of a register, and the vector units: X, Y, Z and W.
pub const CHANNELS: usize = 4;
/// How many registers an instruction can name.
pub const REGISTERS: usize = 128;
/// The 64-bit slots of one ALU clause, each an instruction or two literals.
pub const MAX_CLAUSE_SLOTS: usize = 128;
/// The most fetches in one clause.
pub const MAX_CLAUSE_FETCHES: usize = 16;
/// The most literals in one group.
pub const MAX_GROUP_LITERALS: usize = 4;
/// The most LDS for one work-group.
pub const LDS_BYTES: u32 = 32 << 10;
/// The most work-items in one work-group.
pub const MAX_GROUP_SIZE: u32 = 256;
/// The size of a constant buffer. The first holds the kernel's parameters.
pub const CONSTANT_BUFFER_BYTES: u32 = 64 << 10;

/// What a driver binds to each fetch resource.
pub mod resource {
    /// Global memory.
    pub const GLOBAL: u8 = 1;
    /// The `.text` section, where constant variables lie.
    pub const CODE: u8 = 2;
    /// The same bytes as constant buffer 0.
    pub const PARAMETERS: u8 = 3;
}

/// Byte offsets among the parameters. Each size is three dwords, and the arguments follow them.
pub mod parameter {
    /// The number of work-groups.
    pub const GROUP_COUNT: u32 = 0;
    /// The number of work-items in the grid.
    pub const GLOBAL_SIZE: u32 = 12;
    /// The number of work-items in a work-group.
    pub const LOCAL_SIZE: u32 = 24;
}

/// The registers whose first three channels hold the IDs of the work-item and of its group.
pub const ITEM_ID_REGISTER: u8 = 0;
/// See [`ITEM_ID_REGISTER`].
pub const GROUP_ID_REGISTER: u8 = 1;

/// The `count` bits of `word` from `start` up.
fn bits(word: u64, start: u32, count: u32) -> u32 {
    (word >> start & ((1 << count) - 1)) as u32
}

/// Joins values, each at its lowest bit.
fn join<const N: usize>(fields: [(u32, u32); N]) -> u64 {
    fields.into_iter().fold(0, |word, (start, value)| word | u64::from(value) << start)
}
