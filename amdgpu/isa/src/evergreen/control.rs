//! Control-flow instructions, and the fetches and writes that reach global memory.

use super::ops::RETURNS;
use super::{CHANNELS, Group, Register, WriteOp, bits, join};

/// Makes an instruction wait for those before it. Every one has it.
const BARRIER: u64 = 1 << 63;
const END_OF_PROGRAM: u32 = 53;
/// Where the opcode lies in all but ALU instructions.
const OPCODE: u32 = 54;
const NOP: u32 = 0;
const TEXTURE_CACHE: u32 = 1;
const MEM_RAT: u32 = 0x56;
const MEM_RAT_CACHELESS: u32 = 0x57;
/// The lock mode that takes two lines of the constant cache.
const LOCK_TWO_LINES: u32 = 2;
/// The selector that leaves a channel as it is.
const MASKED: u32 = 7;
/// The data format for each size of fetch.
const FORMATS: [(u8, u32); 5] = [(1, 0x01), (2, 0x05), (4, 0x0d), (8, 0x1d), (16, 0x22)];

/// A control instruction, with the clause that it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Arithmetic.
    Alu(AluClause),
    /// Loads.
    Fetch(Vec<Fetch>),
    /// A store or an atomic.
    Write(Write),
    /// `target` is the position of a control instruction.
    Flow {
        /// What it does.
        op: Flow,
        /// Where it may go.
        target: u32,
        /// How many pushes it undoes.
        pops: u8,
    },
    /// The end of the program.
    End,
}

/// The discriminants are the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Goes to the target if any lane is still in the loop.
    LoopEnd = 5,
    /// Goes to the target, past the loop, if no lane is active.
    LoopStart = 6,
    /// The active lanes leave the loop. The target is its end.
    Break = 9,
    /// Pops and goes to the target if no lane is active.
    Jump = 10,
    /// Saves the active lanes.
    Push = 11,
    /// Swaps the active lanes for the others of the last push, and then acts as `Jump`.
    Else = 13,
    /// Restores the active lanes.
    Pop = 14,
}

/// What an ALU clause does to the stack of active lanes. The discriminants are the opcodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stack {
    /// Nothing.
    #[default]
    Keep = 8,
    /// It pushes before it runs.
    PushBefore = 9,
    /// It pops after it has run.
    PopAfter = 10,
}

/// 32 vectors of a constant buffer, which a clause keeps in the constant cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock {
    /// The constant buffer's number.
    pub buffer: u8,
    /// The first of two lines.
    pub line: u8,
}

impl Lock {
    /// The unit of [`Lock::line`].
    pub const VECTORS_PER_LINE: u32 = 16;

    /// The position in the buffer of the first vector.
    pub fn first_vector(self) -> u32 {
        u32::from(self.line) * Lock::VECTORS_PER_LINE
    }
}

/// Groups that run one after another.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AluClause {
    /// What it does to the stack.
    pub stack: Stack,
    /// The constants that its instructions can read.
    pub locks: [Option<Lock>; 2],
    /// In the order in which they run.
    pub groups: Vec<Group>,
}

impl AluClause {
    /// The 64-bit slots that its instructions and literals take.
    pub fn slots(&self) -> usize {
        self.groups.iter().map(Group::slots).sum()
    }
}

/// Loads 1, 2, 4, 8 or 16 bytes. A byte or a short is zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fetch {
    /// One of [`resource`](super::resource).
    pub resource: u8,
    /// How many bytes it loads.
    pub bytes: u8,
    /// In bytes.
    pub address: Register,
    /// Is added to the address.
    pub offset: u16,
    /// The register that it writes.
    pub result: u8,
    /// The dword that each channel of the result gets.
    pub dwords: [Option<u8>; CHANNELS],
}

impl Fetch {
    pub(super) fn encode(&self) -> [u64; 2] {
        const NO_INDEX_OFFSET: u32 = 2;
        const AS_INTEGERS: u32 = 1;
        const MEGA_FETCH: u32 = 1;
        let format = FORMATS.iter().find(|row| row.0 == self.bytes).map_or(0, |row| row.1);
        let [x, y, z, w] = self.dwords.map(|dword| dword.map_or(MASKED, u32::from));
        let source = join([
            (5, NO_INDEX_OFFSET),
            (8, self.resource.into()),
            (16, self.address.index.into()),
            (24, self.address.channel.into()),
            (26, self.bytes.into()),
        ]);
        let result = join([
            (32, self.result.into()),
            (41, x),
            (44, y),
            (47, z),
            (50, w),
            (54, format),
            (60, AS_INTEGERS),
        ]);
        [source | result, join([(0, self.offset.into()), (19, MEGA_FETCH)])]
    }

    pub(super) fn decode(words: [u64; 2]) -> Option<Fetch> {
        let field = |start: u32, count: u32| bits(words[0], start, count) as u8;
        let bytes = FORMATS.iter().find(|row| row.1 == bits(words[0], 54, 6))?.0;
        let fetch = Fetch {
            resource: field(8, 8),
            bytes,
            address: Register::new(field(16, 7), field(24, 2)),
            offset: words[1] as u16,
            result: field(32, 7),
            dwords: [41, 44, 47, 50].map(|at| Some(field(at, 3)).filter(|&dword| dword < bytes.div_ceil(4))),
        };
        (fetch.encode() == words).then_some(fetch)
    }
}

/// Changes global memory, through the first of the targets that hardware calls RATs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    /// What it does.
    pub op: WriteOp,
    /// The old value goes to a buffer that the driver would have to set up.
    pub returns: bool,
    /// The register that holds the data.
    pub data: u8,
    /// The channels of `data` that a store writes. Other operations have all four.
    pub mask: u8,
    /// The register whose X holds the address, in dwords.
    pub index: u8,
    /// The program ends with it.
    pub ends_program: bool,
}

impl Write {
    /// Whether it is a plain store, and no atomic.
    pub fn is_store(&self) -> bool {
        self.op == WriteOp::Store && !self.returns
    }

    fn encode(&self) -> u64 {
        const INDEXED: u32 = 1;
        let op = self.op as u32 | if self.returns { RETURNS.into() } else { 0 };
        let opcode = if self.is_store() { MEM_RAT_CACHELESS } else { MEM_RAT };
        join([
            (4, op),
            (13, INDEXED),
            (15, self.data.into()),
            (23, self.index.into()),
            (44, self.mask.into()),
        ]) | join([(END_OF_PROGRAM, self.ends_program.into()), (OPCODE, opcode)])
    }

    fn decode(word: u64) -> Option<Write> {
        Some(Write {
            op: WriteOp::find(bits(word, 4, 5))?,
            returns: bits(word, 9, 1) != 0,
            data: bits(word, 15, 7) as u8,
            mask: bits(word, 44, 4) as u8,
            index: bits(word, 23, 7) as u8,
            ends_program: bits(word, END_OF_PROGRAM, 1) != 0,
        })
    }
}

/// Where a clause lies, in 64-bit slots from the start of the program.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub start: u32,
    /// Slots for an ALU clause, and fetches for a fetch clause.
    pub count: u32,
}

impl Control {
    pub(super) fn encode(&self, clause: Extent) -> u64 {
        let last = clause.count.saturating_sub(1);
        BARRIER
            | match self {
                Control::Alu(AluClause { stack, locks, .. }) => {
                    let lock = |lock: Option<Lock>, [buffer, mode, line]: [u32; 3]| {
                        lock.map_or(0, |lock| {
                            join([
                                (buffer, lock.buffer.into()),
                                (mode, LOCK_TWO_LINES),
                                (line, lock.line.into()),
                            ])
                        })
                    };
                    let locks = lock(locks[0], LOCK_BITS[0]) | lock(locks[1], LOCK_BITS[1]);
                    locks | join([(0, clause.start), (50, last), (58, *stack as u32)])
                }
                Control::Fetch(_) => join([(0, clause.start), (42, last), (OPCODE, TEXTURE_CACHE)]),
                Control::Write(write) => write.encode(),
                Control::Flow { op, target, pops } => {
                    join([(0, *target), (32, (*pops).into()), (OPCODE, *op as u32)])
                }
                Control::End => join([(END_OF_PROGRAM, 1), (OPCODE, NOP)]),
            }
    }

    /// A clause comes back empty, with the place of its contents.
    pub(super) fn decode(word: u64) -> Option<(Control, Extent)> {
        use Flow::*;
        let stack = [Stack::Keep, Stack::PushBefore, Stack::PopAfter]
            .into_iter()
            .find(|stack| *stack as u32 == bits(word, 58, 4));
        let mut clause = Extent { start: bits(word, 0, 22), count: bits(word, 42, 6) + 1 };
        let control = match (stack, bits(word, OPCODE, 8)) {
            (Some(stack), _) => {
                let locks = LOCK_BITS.map(|[buffer, mode, line]| {
                    let lock = Lock { buffer: bits(word, buffer, 4) as u8, line: bits(word, line, 8) as u8 };
                    (bits(word, mode, 2) != 0).then_some(lock)
                });
                clause.count = bits(word, 50, 7) + 1;
                Control::Alu(AluClause { stack, locks, groups: Vec::new() })
            }
            (None, NOP) => Control::End,
            (None, TEXTURE_CACHE) => Control::Fetch(Vec::new()),
            (None, MEM_RAT | MEM_RAT_CACHELESS) => Control::Write(Write::decode(word)?),
            (None, opcode) => Control::Flow {
                op: [LoopEnd, LoopStart, Break, Jump, Push, Else, Pop]
                    .into_iter()
                    .find(|op| *op as u32 == opcode)?,
                target: bits(word, 0, 24),
                pops: bits(word, 32, 3) as u8,
            },
        };
        (control.encode(clause) == word).then_some((control, clause))
    }
}

/// Where each lock has its buffer, its mode and its line.
const LOCK_BITS: [[u32; 3]; 2] = [[22, 30, 34], [26, 32, 42]];
