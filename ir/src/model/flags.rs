//! The flags of instructions.

use std::ops::{BitAnd, BitOr, BitOrAssign};

/// The optional flags of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

macro_rules! flags {
    ($($name:ident = $bit:literal $keyword:literal,)*) => {
        impl Flags {
            $(#[doc = concat!("`", $keyword, "`")] pub const $name: Flags = Flags(1 << $bit);)*

            /// The flag that is spelt `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Flags> {
                $(if word == $keyword.as_bytes() { return Some(Flags::$name); })*
                None
            }

            /// Each flag with its keyword, in printing order.
            pub const KEYWORDS: &[(Flags, &str)] = &[$((Flags::$name, $keyword)),*];
        }
    };
}

flags! {
    REASSOC = 7 "reassoc",
    NNAN = 1 "nnan",
    NINF = 2 "ninf",
    NSZ = 3 "nsz",
    ARCP = 4 "arcp",
    CONTRACT = 5 "contract",
    AFN = 6 "afn",
    INBOUNDS = 8 "inbounds",
    NUSW = 9 "nusw",
    NUW = 10 "nuw",
    NSW = 11 "nsw",
    EXACT = 12 "exact",
    DISJOINT = 13 "disjoint",
    NNEG = 14 "nneg",
    SAMESIGN = 15 "samesign",
}

impl Flags {
    /// A number that only these flags give.
    #[inline]
    pub(crate) fn bits(self) -> u16 {
        self.0
    }

    /// No flags.
    pub const NONE: Flags = Flags(0);
    /// All fast-math flags. They have the bits that bitcode gives them.
    pub const FAST: Flags = Flags(0xFE);

    /// Whether all of `other` are set. `inbounds` always comes with `nusw`.
    #[inline]
    pub fn contains(self, other: Flags) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether none is set.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// These flags less `other`.
    #[must_use]
    pub fn without(self, other: Flags) -> Flags {
        Flags(self.0 & !other.0)
    }

    /// The fast-math flags in a record, where the lowest bit is an old spelling of all of them.
    pub(crate) fn from_fast_math_bits(bits: u64) -> Flags {
        if bits & 1 != 0 { Flags::FAST } else { Flags(bits as u16) & Flags::FAST }
    }

    pub(crate) fn fast_math_bits(self) -> u64 {
        (self & Flags::FAST).0.into()
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

impl BitAnd for Flags {
    type Output = Flags;

    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}
