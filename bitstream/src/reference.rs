//! A slow, plain reader that goes bit by bit, to test the fast one against.
//!
//! It follows the format's description directly, and shares only the limits and the check of an
//! abbreviation's shape with [`Reader`].

use std::collections::HashMap;

use bitvec::prelude::{BitSlice, Lsb0};

use crate::limits::{MAX_ABBREV_OPERANDS, MAX_BLOCK_DEPTH, MAX_FIELD_WIDTH};
use crate::{Abbrev, Entry, Item, Op, Reader};

/// One step through a stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The start of a block with this ID.
    Enter(u32),
    /// The end of a block.
    Leave,
    /// The definition of an abbreviation.
    Define(Vec<Op>),
    /// A record: its code, fields and blob.
    Record(u32, Vec<u64>, Option<Vec<u8>>),
    /// The stream cannot be read further. Always the last event.
    Damage,
}

/// The events of an unwrapped stream, as the plain reader sees them.
pub fn events(bytes: &[u8]) -> Vec<Event> {
    let mut reader = PlainReader {
        bits: BitSlice::from_slice(bytes),
        position: 0,
        info: HashMap::new(),
        events: Vec::new(),
    };
    if reader.stream().is_none() {
        reader.events.push(Event::Damage);
    }
    reader.events
}

/// The events of an unwrapped stream, as [`Reader`] sees them. They must equal [`events`] for any bytes.
pub fn fast_events(bytes: &[u8]) -> Vec<Event> {
    let mut events = Vec::new();
    if collect_fast_events(bytes, &mut events).is_err() {
        events.push(Event::Damage);
    }
    events
}

fn collect_fast_events(bytes: &[u8], events: &mut Vec<Event>) -> crate::Result<()> {
    let mut reader = Reader::new(bytes)?;
    let mut fields = Vec::new();
    loop {
        reader.visit_records(|record, fields, _| {
            events.push(Event::Record(record.code, fields.to_vec(), None));
            Ok::<(), crate::Error>(())
        })?;
        let at_top = reader.block_id().is_none();
        events.push(match reader.next_item(&mut fields)? {
            Item::Entry(Entry::End) if at_top => return Ok(()),
            Item::Entry(Entry::End) => Event::Leave,
            Item::Entry(Entry::Block(block)) => reader.enter(&block).map(|()| Event::Enter(block.id))?,
            Item::Entry(Entry::Record(record)) => {
                Event::Record(record.code, fields.clone(), record.blob.map(<[u8]>::to_vec))
            }
            Item::Abbrev(abbrev) => Event::Define(abbrev.ops().collect()),
        });
    }
}

/// Each method gives `None` at damage.
struct PlainReader<'a> {
    bits: &'a BitSlice<u8, Lsb0>,
    position: usize,
    info: HashMap<u32, Vec<Vec<Op>>>,
    events: Vec<Event>,
}

impl PlainReader<'_> {
    fn fixed(&mut self, width: u32) -> Option<u64> {
        let field = self.bits.get(self.position..self.position + width as usize)?;
        self.position += width as usize;
        Some(field.iter_ones().map(|bit| 1 << bit).sum())
    }

    fn vbr(&mut self, width: u32) -> Option<u64> {
        let mut value = 0u128;
        for shift in (0..64).step_by(width as usize - 1) {
            value |= u128::from(self.fixed(width - 1)?) << shift;
            if self.fixed(1)? == 0 {
                return value.try_into().ok();
            }
        }
        None
    }

    fn align(&mut self) -> Option<()> {
        while !self.position.is_multiple_of(32) {
            self.fixed(1)?;
        }
        Some(())
    }

    fn stream(&mut self) -> Option<()> {
        self.fixed(32)?;
        while self.fixed(2) == Some(1) {
            self.block(1)?;
        }
        Some(())
    }

    fn block(&mut self, depth: usize) -> Option<()> {
        let id = u32::try_from(self.vbr(8)?).ok()?;
        let width = u32::try_from(self.vbr(4)?).ok().filter(|width| (1..=MAX_FIELD_WIDTH).contains(width))?;
        self.align()?;
        self.fixed(32)?;
        (depth <= MAX_BLOCK_DEPTH).then(|| self.events.push(Event::Enter(id)))?;

        let is_block_info = id == 0;
        let mut abbrevs = self.info.get(&id).cloned().unwrap_or_default();
        let mut new_info = HashMap::<u32, Vec<Vec<Op>>>::new();
        let mut selected = None;
        loop {
            match self.fixed(width)? {
                0 => break,
                1 => self.block(depth + 1)?,
                2 => {
                    let ops = self.abbrev()?;
                    let list =
                        if is_block_info { new_info.entry(selected?).or_default() } else { &mut abbrevs };
                    list.push(ops.clone());
                    self.events.push(Event::Define(ops));
                }
                abbrev_id => {
                    let unabbreviated = [Op::Vbr(6), Op::Array, Op::Vbr(6)];
                    let ops = if abbrev_id == 3 {
                        &unabbreviated[..]
                    } else {
                        abbrevs.get(abbrev_id as usize - 4)?
                    };
                    let record = self.record(ops)?;
                    if let Event::Record(1, fields, _) = &record {
                        selected = fields.first().and_then(|&id| u32::try_from(id).ok());
                    }
                    self.events.push(record);
                }
            }
        }
        self.align()?;
        if is_block_info {
            self.info = new_info;
        }
        self.events.push(Event::Leave);
        Some(())
    }

    fn abbrev(&mut self) -> Option<Vec<Op>> {
        let count = self.vbr(5).filter(|&count| count <= MAX_ABBREV_OPERANDS as u64)?;
        let ops = (0..count).map(|_| self.op()).collect::<Option<Vec<_>>>()?;
        Abbrev::new(&ops).is_ok().then_some(ops)
    }

    fn op(&mut self) -> Option<Op> {
        if self.fixed(1)? == 1 {
            return Some(Op::Literal(self.vbr(8)?));
        }
        match self.fixed(3)? {
            1 => Some(Op::Fixed(self.vbr(5)?.try_into().ok()?)),
            2 => Some(Op::Vbr(self.vbr(5)?.try_into().ok()?)),
            3 => Some(Op::Array),
            4 => Some(Op::Char6),
            5 => Some(Op::Blob),
            _ => None,
        }
    }

    fn record(&mut self, ops: &[Op]) -> Option<Event> {
        let (mut values, mut blob) = (Vec::new(), None);
        let mut ops = ops.iter();
        while let Some(&op) = ops.next() {
            match op {
                Op::Array => {
                    let element = *ops.next()?;
                    for _ in 0..self.vbr(6)? {
                        values.push(self.scalar(element)?);
                    }
                }
                Op::Blob => {
                    let length = self.vbr(6)?;
                    self.align()?;
                    blob = Some((0..length).map(|_| Some(self.fixed(8)? as u8)).collect::<Option<_>>()?);
                    self.align()?;
                }
                _ => values.push(self.scalar(op)?),
            }
        }
        Some(Event::Record(values.remove(0).try_into().ok()?, values, blob))
    }

    fn scalar(&mut self, op: Op) -> Option<u64> {
        match op {
            Op::Literal(value) => Some(value),
            Op::Fixed(0) | Op::Vbr(0) => Some(0),
            Op::Fixed(width) => self.fixed(width.into()),
            Op::Vbr(width) => self.vbr(width.into()),
            Op::Char6 => {
                let mut alphabet = ('a'..='z').chain('A'..='Z').chain('0'..='9').chain(['.', '_']);
                alphabet.nth(self.fixed(6)? as usize).map(u64::from)
            }
            Op::Array | Op::Blob => None,
        }
    }
}
