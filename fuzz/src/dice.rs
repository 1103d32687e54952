//! Choices that a fuzzer's input makes. Once the input runs out, every choice is the first.

use arbitrary::Unstructured;

pub(crate) struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Dice<'a> {
        Dice(Unstructured::new(data))
    }

    /// A number from 0 to `bound - 1`.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0.choose_index(bound).unwrap_or(0)
    }

    pub(crate) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// `text` one time in three, and otherwise nothing.
    pub(crate) fn maybe<'t>(&mut self, text: &'t str) -> &'t str {
        if self.one_in(3) { text } else { "" }
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0.arbitrary().unwrap_or(0)
    }

    /// A number of any magnitude, with small ones and all ones likely.
    pub(crate) fn number(&mut self) -> u64 {
        match self.below(4) {
            0 => self.below(10) as u64,
            1 => u64::MAX >> self.below(64),
            _ => self.bits() >> self.below(64),
        }
    }
}
