//! The choices that an item's bits make beyond its meaning: over-long numbers and the contents of padding.
//!
//! They are found by running the encoder alongside the original bits, and put back by running it with them
//! as hints. No hint can change what an item means, so they stay harmless after any edit.

use crate::encode::Sink;
use crate::{BitReader, BitWriter};

/// The irregular fields of one item, by their place among its numbers and paddings. Nearly always empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Spelling(Vec<(usize, Quirk)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Quirk {
    Chunks(u32),
    Padding(u64),
}

fn fewest_chunks(value: u64, width: u32) -> u32 {
    (u64::BITS - value.leading_zeros()).div_ceil(width - 1).max(1)
}

fn padding_width(position: u64) -> u32 {
    (position.next_multiple_of(32) - position) as u32
}

/// Notes where the original bits depart from the plainest spelling.
pub(super) struct Recorder<'a> {
    original: BitReader<'a>,
    place: usize,
    spelling: Spelling,
}

impl<'a> Recorder<'a> {
    /// The spelling of the item at bit `start`, whose fields `encode` lists.
    pub fn capture(bytes: &'a [u8], start: u64, encode: impl FnOnce(&mut Self)) -> Spelling {
        let mut recorder = Self { original: BitReader::new(bytes), place: 0, spelling: Spelling::default() };
        recorder.original.seek(start);
        encode(&mut recorder);
        recorder.spelling
    }

    fn note(&mut self, quirk: Option<Quirk>) {
        self.spelling.0.extend(quirk.map(|quirk| (self.place, quirk)));
        self.place += 1;
    }
}

impl Sink for Recorder<'_> {
    fn fixed(&mut self, _: u64, width: u32) {
        self.original.fixed(width);
    }

    fn vbr(&mut self, value: u64, width: u32) {
        let start = self.original.position();
        self.original.vbr(width);
        let chunks = (self.original.position() - start) as u32 / width;
        self.note((chunks > fewest_chunks(value, width)).then_some(Quirk::Chunks(chunks)));
    }

    fn align(&mut self) {
        let padding = self.original.fixed(padding_width(self.original.position()));
        self.note((padding != 0).then_some(Quirk::Padding(padding)));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.original.seek(self.original.position() + bytes.len() as u64 * 8);
    }
}

/// Writes an item with its irregularities.
pub(super) struct Replayer<'a> {
    out: &'a mut BitWriter,
    place: usize,
    quirks: &'a [(usize, Quirk)],
}

impl<'a> Replayer<'a> {
    pub fn new(out: &'a mut BitWriter, spelling: &'a Spelling) -> Self {
        Self { out, place: 0, quirks: &spelling.0 }
    }

    fn next_quirk(&mut self) -> Option<Quirk> {
        let here = self.place;
        self.place += 1;
        let (&(_, quirk), rest) = self.quirks.split_first().filter(|((place, _), _)| *place == here)?;
        self.quirks = rest;
        Some(quirk)
    }
}

impl Sink for Replayer<'_> {
    fn fixed(&mut self, value: u64, width: u32) {
        self.out.fixed(value, width);
    }

    fn vbr(&mut self, mut value: u64, width: u32) {
        if let Some(Quirk::Chunks(chunks)) = self.next_quirk() {
            let more = 1 << (width - 1);
            for _ in 1..chunks.min(fewest_chunks(u64::MAX, width)) {
                self.out.fixed(value & (more - 1) | more, width);
                value >>= width - 1;
            }
        }
        self.out.vbr(value, width);
    }

    fn align(&mut self) {
        if let Some(Quirk::Padding(padding)) = self.next_quirk() {
            let width = padding_width(self.out.position());
            self.out.fixed(padding & ((1 << width) - 1), width);
        }
        self.out.align();
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.out.bytes(bytes);
    }
}
