//! ALU instructions, and the groups of them that run together.

use super::{AluOp, Format, Units, bits, join};

/// The constants that cost no literal, from selector 248 on: 0, 1.0, 1, -1 and 0.5.
pub const INLINE_CONSTANTS: [u32; 5] = [0, 0x3f80_0000, 1, u32::MAX, 0x3f00_0000];

const FIRST_CONSTANT: u32 = 128;
const CONSTANTS_PER_LOCK: u32 = 32;
const QUEUE: u32 = 221;
const FIRST_INLINE: u32 = 248;
const LITERAL: u32 = 253;
const PREVIOUS_VECTOR: u32 = 254;
const PREVIOUS_TRANS: u32 = 255;
/// The opcode, among those of three sources, that stands for every LDS operation.
const LDS_OPCODE: u32 = 0x11;
/// Where each source starts in the instruction.
const SOURCE_BITS: [u32; 3] = [0, 13, 32];
pub(super) const LAST_IN_GROUP: u64 = 1 << 31;

/// One channel of a register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Register {
    /// Below [`REGISTERS`](super::REGISTERS).
    pub index: u8,
    /// 0 to 3 for X to W.
    pub channel: u8,
    /// The address register is added to the index.
    pub is_relative: bool,
}

impl Register {
    /// A channel of a register that is named directly.
    pub fn new(index: u8, channel: u8) -> Register {
        Register { index, channel, is_relative: false }
    }
}

/// Where an operand's bits come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A channel of a register.
    Register(Register),
    /// A vector among the 32 of one of the clause's two locks.
    Constant {
        /// Which of the locks.
        lock: u8,
        /// Which of its vectors.
        index: u8,
        /// Which channel of that.
        channel: u8,
    },
    /// An index into [`INLINE_CONSTANTS`].
    Inline(u8),
    /// One of the group's literals.
    Literal(u8),
    /// What the vector unit of this channel computed in the group before.
    PreviousVector(u8),
    /// What the transcendental unit computed in the group before.
    PreviousTrans,
    /// Takes the oldest result from the LDS queue.
    Queue,
}

/// A source with its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Where its bits come from.
    pub source: Source,
    /// Applies after `abs`.
    pub neg: bool,
    /// The absolute value is taken.
    pub abs: bool,
}

impl From<Source> for Operand {
    fn from(source: Source) -> Operand {
        Operand { source, neg: false, abs: false }
    }
}

impl Operand {
    fn encode(self) -> u32 {
        let (selector, channel) = match self.source {
            Source::Register(register) => (register.index.into(), register.channel),
            Source::Constant { lock, index, channel } => {
                (FIRST_CONSTANT + CONSTANTS_PER_LOCK * u32::from(lock) + u32::from(index), channel)
            }
            Source::Inline(index) => (FIRST_INLINE + u32::from(index), 0),
            Source::Literal(index) => (LITERAL, index),
            Source::PreviousVector(channel) => (PREVIOUS_VECTOR, channel),
            Source::PreviousTrans => (PREVIOUS_TRANS, 0),
            Source::Queue => (QUEUE, 0),
        };
        let is_relative = matches!(self.source, Source::Register(register) if register.is_relative);
        join([(0, selector), (9, is_relative.into()), (10, channel.into()), (12, self.neg.into())]) as u32
    }

    fn decode(field: u64, abs: bool) -> Option<Operand> {
        let channel = bits(field, 10, 2) as u8;
        let source = match bits(field, 0, 9) {
            index @ ..FIRST_CONSTANT => Source::Register(Register {
                index: index as u8,
                channel,
                is_relative: bits(field, 9, 1) != 0,
            }),
            FIRST_CONSTANT..192 => {
                Source::Constant { lock: bits(field, 5, 1) as u8, index: bits(field, 0, 5) as u8, channel }
            }
            QUEUE => Source::Queue,
            selector @ FIRST_INLINE..LITERAL => Source::Inline((selector - FIRST_INLINE) as u8),
            LITERAL => Source::Literal(channel),
            PREVIOUS_VECTOR => Source::PreviousVector(channel),
            PREVIOUS_TRANS => Source::PreviousTrans,
            _ => return None,
        };
        Some(Operand { source, neg: bits(field, 12, 1) != 0, abs })
    }
}

/// One instruction of a [`Group`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alu {
    /// What it computes.
    pub op: AluOp,
    /// Its channel chooses the unit, even if nothing is written.
    pub result: Register,
    /// Whether `result` is written.
    pub writes: bool,
    /// As many as the operation takes.
    pub operands: Vec<Operand>,
    /// Chooses the cycle in which each source is read.
    pub bank_swizzle: u8,
    /// Runs only in the lanes whose predicate is this.
    pub predicate: Option<bool>,
    /// The result becomes each lane's predicate.
    pub sets_predicate: bool,
    /// The lanes where the result is false stop at the end of the clause.
    pub sets_exec: bool,
}

impl Alu {
    /// An instruction that runs in every active lane, and writes `result` if there is one.
    pub fn new(op: AluOp, result: Option<Register>, operands: Vec<Operand>) -> Alu {
        Alu {
            op,
            result: result.unwrap_or_default(),
            writes: result.is_some(),
            operands,
            bank_swizzle: 0,
            predicate: None,
            sets_predicate: false,
            sets_exec: false,
        }
    }

    /// All but the bit that ends a group.
    pub(super) fn encode(&self) -> u64 {
        let Register { index, channel, is_relative } = self.result;
        let sources =
            self.operands.iter().zip(SOURCE_BITS).map(|(operand, at)| join([(at, operand.encode())]));
        let predicate = self.predicate.map_or(0, |value| 2 + u32::from(value));
        let common = join([(29, predicate), (50, self.bank_swizzle.into()), (61, channel.into())]);
        let result = join([(53, index.into()), (60, is_relative.into())]);
        let abs = |position: usize| self.operands.get(position).is_some_and(|operand| operand.abs).into();
        let own = match self.op.format() {
            Format::Two => {
                let updates = join([(34, self.sets_exec.into()), (35, self.sets_predicate.into())]);
                result
                    | updates
                    | join([(32, abs(0)), (33, abs(1)), (36, self.writes.into()), (39, self.op.opcode())])
            }
            Format::Three => result | join([(45, self.op.opcode())]),
            Format::Lds => join([(45, LDS_OPCODE), (53, self.op.opcode())]),
        };
        sources.fold(common | own, |word, source| word | source)
    }

    pub(super) fn decode(word: u64) -> Option<Alu> {
        let op = match bits(word, 45, 5) {
            ..4 => AluOp::find(Format::Two, bits(word, 39, 11)),
            LDS_OPCODE => AluOp::find(Format::Lds, bits(word, 53, 6)),
            opcode => AluOp::find(Format::Three, opcode),
        }?;
        let flag = |at: u32| op.format() == Format::Two && bits(word, at, 1) != 0;
        let operand =
            |position: usize| Operand::decode(word >> SOURCE_BITS[position], flag(32 + position as u32));
        let mut result = Register::new(0, bits(word, 61, 2) as u8);
        if op.format() != Format::Lds {
            (result.index, result.is_relative) = (bits(word, 53, 7) as u8, bits(word, 60, 1) != 0);
        }
        let inst = Alu {
            op,
            result,
            writes: op.format() == Format::Three || flag(36),
            operands: (0..op.arity()).map(operand).collect::<Option<_>>()?,
            bank_swizzle: bits(word, 50, 3) as u8,
            predicate: (bits(word, 30, 1) != 0).then_some(bits(word, 29, 1) != 0),
            sets_predicate: flag(35),
            sets_exec: flag(34),
        };
        (inst.encode() == word & !LAST_IN_GROUP).then_some(inst)
    }
}

/// A constant that follows its group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Literal {
    /// Its value.
    pub bits: u32,
    /// The address of this symbol is added. The numbering is the producer's.
    pub symbol: Option<u32>,
}

/// Up to five instructions, which all read their sources before any writes its result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// One for each unit in use.
    pub insts: Vec<Alu>,
    /// At most [`MAX_GROUP_LITERALS`](super::MAX_GROUP_LITERALS).
    pub literals: Vec<Literal>,
}

impl Group {
    /// The number of the transcendental unit. The vector units have those of their channels.
    pub const TRANS: usize = 4;

    /// How much of a clause it takes.
    pub fn slots(&self) -> usize {
        self.insts.len() + self.literals.len().div_ceil(2)
    }

    /// The unit that the hardware gives each instruction: that of its channel, if that is free and able.
    pub fn units(&self) -> impl Iterator<Item = usize> {
        let mut is_taken = [false; Group::TRANS + 1];
        self.insts.iter().map(move |inst| {
            let channel = usize::from(inst.result.channel);
            let unit = match inst.op.units() {
                Units::Trans => Group::TRANS,
                Units::Any if is_taken[channel] => Group::TRANS,
                Units::Any | Units::Vector => channel,
            };
            is_taken[unit] = true;
            unit
        })
    }
}
