//! Text that is slow to make and often repeated, and so is kept.

use std::sync::OnceLock;

use super::Printer;
use crate::Flags;
use crate::debug_info::dwarf::Vocabulary;
use crate::text::output::Output;
use crate::text::piece::Piece;

/// Text that the first printer to need it leaves for the others.
pub(super) type KeptText = OnceLock<Text>;

#[derive(Clone)]
pub(super) enum Text {
    Short(Piece),
    Long(Box<[u8]>),
}

impl Text {
    fn new(text: &[u8]) -> Text {
        Piece::new(text).present().map_or_else(|| Text::Long(text.into()), |&piece| Text::Short(piece))
    }

    #[inline(always)]
    pub(super) fn piece(&self) -> Option<&Piece> {
        if let Text::Short(piece) = self { Some(piece) } else { None }
    }

    #[inline(always)]
    fn append_to(&self, out: &mut Output) {
        match self {
            Text::Short(piece) => out.piece(piece),
            Text::Long(text) => out.bytes(text),
        };
    }
}

/// The text of the sets of flags that were printed lately, by hash.
pub(super) struct FlagTexts([(Flags, Piece); FlagTexts::COUNT]);

impl FlagTexts {
    const COUNT: usize = 64;

    pub(super) fn new() -> Self {
        FlagTexts([(Flags::NONE, Piece::new(b"")); FlagTexts::COUNT])
    }

    /// The empty set has a place to itself.
    #[inline(always)]
    fn place(flags: Flags) -> usize {
        usize::from(flags.bits().wrapping_mul(0x9E37) >> (u16::BITS - FlagTexts::COUNT.ilog2()))
            | usize::from(!flags.is_empty())
    }

    #[inline(always)]
    pub(super) fn get(&self, flags: Flags) -> &Piece {
        let (known, text) = &self.0[FlagTexts::place(flags)];
        if *known == flags { text } else { &Piece::ABSENT }
    }

    pub(super) fn set(&mut self, flags: Flags, text: &[u8]) {
        self.0[FlagTexts::place(flags)] = (flags, Piece::new(text));
    }
}

/// Longer text is made afresh each time, so that what is kept stays in proportion to the module.
const LONGEST_KEPT_TEXT: usize = 1024;

impl Printer<'_> {
    /// Appends the text that `print` makes, which must be the same wherever it stands.
    #[inline(always)]
    pub(super) fn kept(&mut self, kept: &KeptText, print: impl FnOnce(&mut Self)) {
        match kept.get() {
            Some(text) => text.append_to(&mut self.out),
            None => self.keep(kept, print),
        }
    }

    #[inline(never)]
    fn keep(&mut self, kept: &KeptText, print: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        print(self);
        if self.out.len() - start <= LONGEST_KEPT_TEXT {
            kept.get_or_init(|| Text::new(&self.out.text()[start..]));
        }
    }

    /// Appends the text that `print` makes for a set of bits.
    #[inline(never)]
    pub(super) fn kept_bits(&mut self, key: (Vocabulary, u64), print: impl FnOnce(&mut Self)) {
        if let Some(text) = self.scratch.bit_texts.get(&key) {
            return text.append_to(&mut self.out);
        }
        let start = self.out.len();
        print(self);
        self.scratch.bit_texts.insert(key, Text::new(&self.out.text()[start..]));
    }
}
