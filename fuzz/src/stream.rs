//! Bitstreams of any shape, with the records that a reader should find in them.

use bcforge_bitstream::{AbbrevId, Op, Writer};

use crate::dice::Dice;

/// A record's code, fields and blob.
pub(crate) type Record = (u32, Vec<u64>, Option<Vec<u8>>);

const MAX_DEPTH: u32 = 4;

pub(crate) fn generate(data: &[u8]) -> (Vec<u8>, Vec<Record>) {
    let mut stream = Stream { dice: Dice::new(data), out: Writer::new(*b"FUZZ"), records: Vec::new() };
    stream.block(0);
    (stream.out.finish(), stream.records)
}

struct Stream<'a> {
    dice: Dice<'a>,
    out: Writer,
    records: Vec<Record>,
}

impl Stream<'_> {
    fn block(&mut self, depth: u32) {
        self.out.enter(8 + self.dice.below(300) as u32, 5 + self.dice.below(28) as u32);
        let mut abbreviations: Vec<(AbbrevId, Vec<Op>)> = Vec::new();
        for _ in 0..self.dice.below(24) {
            match self.dice.below(6) {
                1 if depth < MAX_DEPTH => self.block(depth + 1),
                2 => {
                    let layout = self.layout();
                    abbreviations.push((self.out.define(&layout), layout));
                }
                3.. if !abbreviations.is_empty() => {
                    let (id, layout) = self.dice.pick(&abbreviations);
                    self.abbreviated(id, &layout);
                }
                _ => {
                    let (code, count) = (self.dice.number() as u32, self.dice.below(12));
                    let fields: Vec<u64> = (0..count).map(|_| self.dice.number()).collect();
                    self.out.record(code, &fields);
                    self.records.push((code, fields, None));
                }
            }
        }
        self.out.leave();
    }

    fn scalar(&mut self) -> Op {
        let width = 2 + self.dice.below(31) as u8;
        self.dice.pick(&[Op::Fixed(width), Op::Vbr(width), Op::Fixed(1), Op::Vbr(6), Op::Char6])
    }

    fn layout(&mut self) -> Vec<Op> {
        let mut layout = vec![Op::Literal(self.dice.below(100) as u64)];
        for _ in 0..self.dice.below(6) {
            layout.push(if self.dice.one_in(6) { Op::Literal(self.dice.number()) } else { self.scalar() });
        }
        let element = self.scalar();
        layout.extend_from_slice(self.dice.pick(&[&[][..], &[Op::Blob], &[Op::Array, element]]));
        layout
    }

    fn field(&mut self, op: Op) -> u64 {
        match op {
            Op::Literal(value) => value,
            Op::Fixed(width) => self.dice.number() & ((1 << width) - 1),
            Op::Char6 => self.dice.pick(b"az.AZ_09").into(),
            _ => self.dice.number(),
        }
    }

    fn abbreviated(&mut self, id: AbbrevId, layout: &[Op]) {
        let length = self.dice.below(70);
        let (scalars, tail) = match *layout {
            [ref scalars @ .., Op::Array, element] => (scalars, vec![element; length]),
            [ref scalars @ .., Op::Blob] => (scalars, Vec::new()),
            _ => (layout, Vec::new()),
        };
        let mut fields: Vec<u64> = scalars.iter().chain(&tail).map(|&op| self.field(op)).collect();
        let code = fields.remove(0) as u32;
        let blob = layout
            .ends_with(&[Op::Blob])
            .then(|| (0..length).map(|_| self.dice.below(256) as u8).collect::<Vec<u8>>());
        match &blob {
            Some(blob) => self.out.blob(id, code, &fields, blob),
            None => self.out.abbreviated(id, code, &fields),
        }
        self.records.push((code, fields, blob));
    }
}
