//! The text of the operands in one function, made once for all their uses.

use std::sync::OnceLock;

use hashbrown::HashMap;

use crate::text::output::Output;
use crate::text::piece::{Numeral, Piece};
use crate::{Body, ConstId, InstId, Op, TypeId, Value, ValueMap};

/// The index of [`Piece::ABSENT`].
const ABSENT: u32 = 0;

#[derive(Clone, Copy)]
struct Entry {
    piece: u32,
    ty: TypeId,
}

pub(super) struct Operands {
    entries: ValueMap<Entry>,
    pieces: Vec<Piece>,
    /// The pieces for `%0`, `%1` and so on, which all functions share.
    numbered: Vec<u32>,
    /// The pieces that each function overwrites with its names.
    named: Vec<u32>,
    /// Holds each name while it is spelt.
    buffer: Output,
    /// For [`Operands::unwinder`], which few functions need.
    unwinders: OnceLock<HashMap<InstId, InstId>>,
}

/// How many of a function's values had a number so far, and how many a name.
#[derive(Default)]
struct Counts {
    numbered: usize,
    named: usize,
}

impl Operands {
    pub(super) fn new() -> Self {
        Operands {
            entries: ValueMap::new(Entry { piece: ABSENT, ty: TypeId::VOID }, std::iter::empty()),
            pieces: vec![Piece::ABSENT],
            numbered: Vec::new(),
            named: Vec::new(),
            buffer: Output::default(),
            unwinders: OnceLock::new(),
        }
    }

    /// Makes room for so many constants in all, and forgets the last body.
    pub(super) fn admit_constants(&mut self, count: usize) {
        self.entries.admit_constants(count);
    }

    /// Numbers the unnamed values of a body, and forgets those of the last.
    pub(super) fn enter(&mut self, body: &Body) {
        self.unwinders.take();
        self.entries.enter(body);
        let mut counts = Counts::default();
        for (number, &ty) in (0..).zip(body.params()) {
            self.add(body, Value::arg(number), ty, &mut counts);
        }
        for &block in &body.layout {
            self.add(body, block.into(), TypeId::LABEL, &mut counts);
            let mut rest = body.insts(block);
            while let [inst, later @ ..] = self.add_unnamed(body, rest, &mut counts) {
                if body[*inst].ty != TypeId::VOID {
                    self.add(body, (*inst).into(), body[*inst].ty, &mut counts);
                }
                rest = later;
            }
        }
    }

    /// Adds the first few of `insts`, for as long as they have no name and their numbers are spelt. Gives the rest.
    #[inline(always)]
    fn add_unnamed<'i>(&mut self, body: &Body, insts: &'i [InstId], counts: &mut Counts) -> &'i [InstId] {
        let (entries, mut rest) = (self.entries.insts_mut(), insts);
        while let [inst, later @ ..] = rest
            && let Some(&piece) = self.numbered.get(counts.numbered)
            && !body.is_named(*inst)
        {
            let ty = body[*inst].ty;
            entries[inst.0 as usize] = Entry { piece: if ty == TypeId::VOID { ABSENT } else { piece }, ty };
            counts.numbered += usize::from(ty != TypeId::VOID);
            rest = later;
        }
        rest
    }

    #[inline(always)]
    fn add(&mut self, body: &Body, value: Value, ty: TypeId, counts: &mut Counts) {
        let piece = if body.has_names() && !body.name(value).is_empty() {
            counts.named += 1;
            self.name(counts.named - 1, body.name(value))
        } else {
            counts.numbered += 1;
            self.numbered.get(counts.numbered - 1).copied().unwrap_or_else(|| self.next_number())
        };
        self.entries.set(value, Entry { piece, ty });
    }

    fn push(&mut self, piece: Piece) -> u32 {
        self.pieces.push(piece);
        self.pieces.len() as u32 - 1
    }

    #[inline(never)]
    fn next_number(&mut self) -> u32 {
        self.buffer.clear();
        self.buffer.numeral(b'%', Numeral::new(self.numbered.len() as u32));
        let piece = self.push(Piece::new(self.buffer.text()));
        self.numbered.push(piece);
        piece
    }

    #[inline(never)]
    fn name(&mut self, index: usize, name: &[u8]) -> u32 {
        if index == self.named.len() {
            let piece = self.push(Piece::ABSENT);
            self.named.push(piece);
        }
        self.buffer.clear();
        self.buffer.char(b'%').name(name);
        self.pieces[self.named[index] as usize] = Piece::new(self.buffer.text());
        self.named[index]
    }

    /// Gives a constant its text, if that is short.
    pub(super) fn add_constant(&mut self, id: ConstId, ty: TypeId, piece: Piece) {
        let piece = self.push(piece);
        self.entries.set(id.into(), Entry { piece, ty });
    }

    /// The text of an operand and, unless that is absent, its type. It is absent if it is long, and for a constant
    /// that was not added.
    #[inline(always)]
    pub(super) fn get(&self, value: Value) -> (&Piece, TypeId) {
        let Entry { piece, ty } = self.entries.get(value);
        (&self.pieces[piece as usize], ty)
    }

    /// The first `invoke` that unwinds to the block of `pad`.
    pub(super) fn unwinder(&self, body: &Body, pad: InstId) -> Option<InstId> {
        let find = || {
            let mut unwinders = HashMap::new();
            let terminators = body.layout.iter().filter_map(|&block| body.terminator(block));
            for invoke in terminators.filter(|&inst| matches!(body[inst].op, Op::Invoke(_))) {
                let insts = body.call_operands(invoke).targets[1]
                    .as_block()
                    .map_or(&[][..], |block| body.insts(block));
                if insts.first().is_some_and(|first| !unwinders.contains_key(first)) {
                    unwinders.extend(insts.iter().map(|&inst| (inst, invoke)));
                }
            }
            unwinders
        };
        self.unwinders.get_or_init(find).get(&pad).copied()
    }
}
