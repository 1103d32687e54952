//! A whole program: its control instructions, then its fetch clauses, then its ALU clauses.

use super::alu::LAST_IN_GROUP;
use super::control::Extent;
use super::{Alu, Control, Fetch, Group, Literal, Source};
use crate::Error;

const SLOT_BYTES: usize = 8;
/// A fetch takes two slots, and is aligned to them.
const FETCH_SLOTS: usize = 2;

/// The code of one kernel. Its last control instruction is [`Control::End`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// It starts at the first.
    pub controls: Vec<Control>,
}

/// A [`Program`] as machine code.
#[derive(Clone, Debug, Default)]
pub struct Encoded {
    /// The control instructions, and then their clauses.
    pub bytes: Vec<u8>,
    /// The offset of each literal that has a symbol, and that symbol.
    pub references: Vec<(u32, u32)>,
}

impl Program {
    /// The most bytes that the address of an ALU clause can reach.
    pub const MAX_BYTES: usize = SLOT_BYTES << 22;

    /// Where the clause of each control instruction lies.
    pub(super) fn extents(&self) -> Vec<Extent> {
        let mut extents = vec![Extent::default(); self.controls.len()];
        let mut end = self.controls.len().next_multiple_of(FETCH_SLOTS);
        for (position, control) in self.clauses() {
            let (count, size) = match control {
                Control::Alu(clause) => (clause.slots(), 1),
                Control::Fetch(fetches) => (fetches.len(), FETCH_SLOTS),
                _ => (0, 0),
            };
            extents[position] = Extent { start: end as u32, count: count as u32 };
            end += count * size;
        }
        extents
    }

    /// The instructions that start clauses, with their positions, in the order of the clauses.
    pub(super) fn clauses(&self) -> impl Iterator<Item = (usize, &Control)> {
        let all = || self.controls.iter().enumerate();
        let fetches = all().filter(|(_, control)| matches!(control, Control::Fetch(_)));
        fetches.chain(all().filter(|(_, control)| matches!(control, Control::Alu(_))))
    }

    /// Every field must be within its range, and the whole within [`Self::MAX_BYTES`].
    pub fn encode(&self) -> Encoded {
        let mut words: Vec<u64> = self
            .controls
            .iter()
            .zip(self.extents())
            .map(|(control, extent)| control.encode(extent))
            .collect();
        words.resize(words.len().next_multiple_of(FETCH_SLOTS), 0);
        let mut references = Vec::new();
        for (_, control) in self.clauses() {
            match control {
                Control::Fetch(fetches) => words.extend(fetches.iter().flat_map(Fetch::encode)),
                Control::Alu(clause) => {
                    clause.groups.iter().for_each(|group| encode_group(group, &mut words, &mut references))
                }
                _ => {}
            }
        }
        Encoded { bytes: words.into_iter().flat_map(u64::to_le_bytes).collect(), references }
    }

    /// Decodes the program that `bytes` start with.
    pub fn decode(bytes: &[u8]) -> Result<Program, Error> {
        let words = Words(bytes.as_chunks().0);
        let (mut controls, mut clause_slots) = (Vec::new(), 0);
        while controls.last() != Some(&Control::End) {
            let (mut control, Extent { start, count }) =
                words.decode(controls.len(), "control", Control::decode)?;
            let (start, count) = (start as usize, count as usize);
            match &mut control {
                Control::Alu(clause) => {
                    clause.groups = words.groups(start, start + count)?;
                    clause_slots += count;
                }
                Control::Fetch(fetches) => {
                    *fetches = (0..count)
                        .map(|number| words.fetch(start + FETCH_SLOTS * number))
                        .collect::<Result<_, _>>()?;
                    clause_slots += FETCH_SLOTS * count;
                }
                _ => {}
            }
            if clause_slots > words.0.len() {
                return Err(refusal(controls.len(), "clauses overlap"));
            }
            controls.push(control);
        }
        Ok(Program { controls })
    }
}

fn encode_group(group: &Group, words: &mut Vec<u64>, references: &mut Vec<(u32, u32)>) {
    let last = |position: usize| if position + 1 == group.insts.len() { LAST_IN_GROUP } else { 0 };
    words.extend(group.insts.iter().enumerate().map(|(position, inst)| inst.encode() | last(position)));
    let offsets = ((SLOT_BYTES * words.len()) as u32..).step_by(4);
    references
        .extend(offsets.zip(&group.literals).filter_map(|(offset, literal)| Some((offset, literal.symbol?))));
    for pair in group.literals.chunks(2) {
        words.push(pair.iter().rev().fold(0, |word, literal| word << 32 | u64::from(literal.bits)));
    }
}

fn refusal(slot: usize, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("at {:#x}: {cause}", SLOT_BYTES * slot))
}

struct Words<'a>(&'a [[u8; SLOT_BYTES]]);

impl Words<'_> {
    fn get(&self, slot: usize) -> Result<u64, Error> {
        self.0
            .get(slot)
            .map(|bytes| u64::from_le_bytes(*bytes))
            .ok_or_else(|| refusal(slot, "the code is cut short"))
    }

    fn decode<T>(&self, slot: usize, kind: &str, decode: impl FnOnce(u64) -> Option<T>) -> Result<T, Error> {
        let word = self.get(slot)?;
        decode(word)
            .ok_or_else(|| refusal(slot, format!("the {kind} instruction {word:#018x} is not supported")))
    }

    fn fetch(&self, slot: usize) -> Result<Fetch, Error> {
        if !slot.is_multiple_of(FETCH_SLOTS) {
            return Err(refusal(slot, "a fetch clause must be aligned to 16 bytes"));
        }
        let second = self.get(slot + 1)?;
        self.decode(slot, "fetch", |first| Fetch::decode([first, second]))
    }

    fn groups(&self, mut slot: usize, end: usize) -> Result<Vec<Group>, Error> {
        let mut groups = Vec::new();
        while slot < end {
            let group = self.group(slot)?;
            if slot + group.slots() > end {
                return Err(refusal(slot, "a group runs past the end of its clause"));
            }
            slot += group.slots();
            groups.push(group);
        }
        Ok(groups)
    }

    fn group(&self, start: usize) -> Result<Group, Error> {
        let (mut insts, mut slot) = (Vec::new(), start);
        while insts.is_empty() || self.get(slot - 1)? & LAST_IN_GROUP == 0 {
            insts.push(self.decode(slot, "ALU", Alu::decode)?);
            slot += 1;
        }
        let needed = insts.iter().flat_map(|inst| &inst.operands).map(|operand| match operand.source {
            Source::Literal(index) => usize::from(index) + 1,
            _ => 0,
        });
        let literal = |index: usize| {
            Ok(Literal { bits: (self.get(slot + index / 2)? >> (32 * (index % 2))) as u32, symbol: None })
        };
        let literals = (0..needed.max().unwrap_or(0)).map(literal).collect::<Result<_, Error>>()?;
        Ok(Group { insts, literals })
    }
}
