//! A table over all the operands of one function.

use super::interner::Span;
use crate::{Body, ConstId, Value};

/// An entry for each constant of a module, and for each argument, block and instruction of one of its bodies.
///
/// The kinds of operands are too irregular to predict, so a lookup has no branch on them.
#[derive(Clone, Debug)]
pub struct ValueMap<T> {
    /// The entry for whatever has none, then those of the constants, then the body's.
    entries: Vec<T>,
    /// Where the entries of each kind of value are.
    kinds: [Span; Value::KINDS],
}

impl<T: Copy> ValueMap<T> {
    /// A table with the entries of the constants, in the order of their handles.
    pub fn new(absent: T, constants: impl Iterator<Item = T>) -> Self {
        let entries: Vec<T> = [absent].into_iter().chain(constants).collect();
        let mut kinds = [Span::default(); Value::KINDS];
        kinds[Value::from(ConstId(0)).split().0] = Span::tail(&entries, 1);
        ValueMap { entries, kinds }
    }

    /// Forgets the last body, and makes room for so many constants in all. New ones start as absent.
    pub(crate) fn admit_constants(&mut self, count: usize) {
        let kind = Value::from(ConstId(0)).split().0;
        self.entries.truncate(self.kinds[kind].range().end);
        self.entries.resize(1 + count, self.entries[0]);
        self.kinds = [Span::default(); Value::KINDS];
        self.kinds[kind] = Span::tail(&self.entries, 1);
    }

    /// Forgets the last body, and makes room for this one's values, which start as absent.
    pub fn enter(&mut self, body: &Body) {
        self.entries.truncate(self.kinds[Value::from(ConstId(0)).split().0].range().end);
        let counts = [
            (Value::arg(0), body.params().len()),
            (crate::BlockId(0).into(), body.block_count()),
            (crate::InstId(0).into(), body.inst_count()),
        ];
        for (first, count) in counts {
            let start = self.entries.len();
            self.entries.resize(start + count, self.entries[0]);
            self.kinds[first.split().0] = Span::tail(&self.entries, start);
        }
    }

    #[inline(always)]
    fn place(&self, value: Value) -> usize {
        let (kind, index) = value.split();
        let span = self.kinds[kind];
        std::hint::select_unpredictable(index < span.len, span.start as usize + index as usize, 0)
    }

    /// The entry of a value, or else the absent one.
    #[inline(always)]
    pub fn get(&self, value: Value) -> T {
        self.entries[self.place(value)]
    }

    /// The entries of the body's instructions.
    #[inline]
    pub(crate) fn insts_mut(&mut self) -> &mut [T] {
        &mut self.entries[self.kinds[Value::from(crate::InstId(0)).split().0].range()]
    }

    /// Changes the entry of a value.
    ///
    /// # Panics
    /// If the table has no room for the value.
    #[inline(always)]
    pub fn set(&mut self, value: Value, entry: T) {
        let (kind, index) = value.split();
        let span = self.kinds[kind];
        assert!(index < span.len, "a value of another body");
        self.entries[span.start as usize + index as usize] = entry;
    }
}
