//! The optional flags of instructions.

use std::fmt;
use std::ops::BitOr;

use bcforge_ir::Flags as Raw;

/// A set of an instruction's optional flags. Join them with `|`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(super) Raw);

macro_rules! flags {
    ($($name:ident $keyword:literal,)*) => {
        impl Flags {
            $(#[doc = concat!("`", $keyword, "`")] pub const $name: Flags = Flags(Raw::$name);)*
        }
    };
}

flags! {
    NUW "nuw", NSW "nsw", EXACT "exact", DISJOINT "disjoint", NNEG "nneg", SAMESIGN "samesign",
    INBOUNDS "inbounds", NUSW "nusw",
    REASSOC "reassoc", NNAN "nnan", NINF "ninf", NSZ "nsz", ARCP "arcp", CONTRACT "contract", AFN "afn", FAST "fast",
}

impl Flags {
    /// No flags.
    pub const NONE: Flags = Flags(Raw::NONE);

    /// Whether all of `other` are set. On an instruction, `inbounds` always comes with `nusw`.
    pub fn contains(self, other: Flags) -> bool {
        self.0.contains(other.0)
    }

    /// These flags less `other`.
    #[must_use]
    pub fn without(self, other: Flags) -> Flags {
        Flags(self.0.without(other.0))
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = Raw::KEYWORDS.iter().filter(|(flag, _)| self.0.contains(*flag));
        write!(f, "Flags({})", set.map(|&(_, keyword)| keyword).collect::<Vec<_>>().join(" "))
    }
}
