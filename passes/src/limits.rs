//! The thresholds of the passes. Past one, a pass leaves code as it is: none of them is an error.
//! Together they keep time and memory linear in the size of a module.

/// How often a pass that runs until nothing changes sweeps a function.
pub const MAX_ROUNDS: usize = 4;
/// How deeply the instructions that one fold creates are folded in turn.
pub const MAX_FOLD_DEPTH: u32 = 6;
/// How far a fold looks into a tree of operands.
pub const MAX_TREE_DEPTH: u32 = 4;
/// The longest vector or aggregate that is folded element by element, and the longest chain of insertions
/// that is searched.
pub const MAX_ELEMENTS: usize = 64;

/// How many `getelementptr`s and casts lead from an address to its object.
pub const MAX_POINTER_CHAIN: usize = 12;
/// How many values in memory are remembered for later loads.
pub const MAX_REMEMBERED: usize = 32;
/// How many writes of a block or loop are told apart. More count as a write to everything.
pub const MAX_WRITES: usize = 16;
/// How many blocks between a join and its dominator are searched for writes.
pub const MAX_JOINED_BLOCKS: usize = 16;

/// The instructions of a callee that is inlined at `-O2` wherever it is called.
pub const INLINE_SIZE: usize = 60;
/// The same at `-O3`.
pub const EAGER_INLINE_SIZE: usize = 200;
/// The factor on those for `inlinehint`, or for a call that passes an alloca, which inlining may free.
pub const INLINE_BONUS: usize = 4;
/// The instructions that inlining by size may add to a caller, besides doubling it.
pub const INLINE_GROWTH: usize = 2_000;
/// The bytes of allocas that inlining by size may move into one caller.
pub const INLINE_STACK_BYTES: u64 = 1024;
/// The instructions that inlining may add to a module where it is asked for, besides [`COPY_FACTOR`].
pub const MAX_COPIED: usize = 2_000_000;
/// How many times its own size inlining may add to a module.
pub const COPY_FACTOR: usize = 8;

/// The most iterations of a loop that is unrolled.
pub const MAX_TRIPS: usize = 128;
/// The phis of a loop that are followed to count its iterations.
pub const MAX_INDUCTIONS: usize = 16;
/// The instructions of an unrolled loop.
pub const UNROLL_SIZE: usize = 96;
/// The same at `-O3`.
pub const EAGER_UNROLL_SIZE: usize = 400;
/// The same if the loop indexes an alloca, which unrolling may free, or asks to be unrolled.
pub const WANTED_UNROLL_SIZE: usize = 2_500;
/// The instructions that unrolling may add to a function, besides doubling it.
pub const UNROLL_GROWTH: usize = 20_000;
/// How many loops an instruction is hoisted out of.
pub const MAX_HOIST_DEPTH: usize = 8;
/// The 32-bit registers that hoisting may keep busy throughout one loop.
pub const HOISTED_WORDS: u64 = 16;
/// The instructions of the arms of a branch that become unconditional when it turns into selects.
pub const MAX_SPECULATED: usize = 3;

/// The scalars that one alloca is split into.
pub const MAX_CELLS: usize = 1024;
/// The bytes of one access or copy that is split. All of them may be in registers at once.
pub const MAX_SPLIT_BYTES: u64 = 512;
/// The elements of an array with variable indices that becomes a vector.
pub const MAX_VECTOR_ELEMENTS: u64 = 16;
/// The phi operands and dominance-frontier entries that promotion may make, for each instruction.
pub const PHI_WORK_FACTOR: usize = 64;
