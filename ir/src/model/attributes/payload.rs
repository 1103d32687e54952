//! The meaning of the numbers that some attributes carry.

use crate::model::keywords::keyword_enum;

keyword_enum! {
    /// What a function may do to some memory.
    ModRef { None = 0 "none", Read = 1 "read", Write = 2 "write", ReadWrite = 3 "readwrite", }
}

keyword_enum! {
    /// A class of memory in `memory(...)`. The code is its place among the payload's bit pairs.
    #[non_exhaustive]
    MemoryLocation {
        Argument = 0 "argmem", Inaccessible = 1 "inaccessiblemem",
        Errno = 2 "errnomem" since 21, Other = 3 "",
        Target0 = 4 "target_mem0" since 22, Target1 = 5 "target_mem1" since 22,
    }
}

/// The payload of `memory(...)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryEffects(pub u64);

impl MemoryEffects {
    /// `memory(none)`.
    pub const NONE: MemoryEffects = MemoryEffects(0);
    /// `memory(readwrite)`, which is what no attribute at all means.
    pub const ANY: MemoryEffects = MemoryEffects(0xFFF);

    /// The same access to every location.
    pub fn everywhere(access: ModRef) -> MemoryEffects {
        MemoryLocation::ALL.iter().fold(MemoryEffects::NONE, |all, &location| all.with(location, access))
    }

    /// The access to one location.
    pub fn at(self, location: MemoryLocation) -> ModRef {
        ModRef::ALL[(self.0 >> (2 * location.code()) & 3) as usize]
    }

    /// These effects with the access to one location replaced.
    #[must_use]
    pub fn with(self, location: MemoryLocation, access: ModRef) -> MemoryEffects {
        let shift = 2 * location.code();
        MemoryEffects(self.0 & !(3 << shift) | access.code() << shift)
    }

    /// What both allow.
    #[must_use]
    pub fn intersect(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 & other.0)
    }

    /// Whether any location may be read.
    pub fn may_read(self) -> bool {
        self.intersect(MemoryEffects::everywhere(ModRef::Read)) != MemoryEffects::NONE
    }

    /// Whether any location may be written.
    pub fn may_write(self) -> bool {
        self.intersect(MemoryEffects::everywhere(ModRef::Write)) != MemoryEffects::NONE
    }

    /// The effects that a function attribute from before LLVM 16 stands for.
    pub(crate) fn from_retired(keyword: &[u8]) -> Option<MemoryEffects> {
        let only = |location| MemoryEffects::NONE.with(location, ModRef::ReadWrite);
        Some(match keyword {
            b"readnone" => MemoryEffects::NONE,
            b"readonly" => MemoryEffects::everywhere(ModRef::Read),
            b"writeonly" => MemoryEffects::everywhere(ModRef::Write),
            b"argmemonly" => only(MemoryLocation::Argument),
            b"inaccessiblememonly" => only(MemoryLocation::Inaccessible),
            b"inaccessiblemem_or_argmemonly" => {
                only(MemoryLocation::Argument).with(MemoryLocation::Inaccessible, ModRef::ReadWrite)
            }
            _ => return None,
        })
    }
}

/// The components of `captures(...)`, each before those that it includes. The payload holds the
/// components for the result in its low four bits, and those for all other ways in the next four.
pub(crate) const CAPTURE_COMPONENTS: &[(&str, u64)] =
    &[("address", 3), ("address_is_null", 1), ("provenance", 12), ("read_provenance", 4)];

/// The classes of `nofpclass(...)`, each before those that it includes.
pub(crate) const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3FF),
    ("nan", 0x003),
    ("snan", 0x001),
    ("qnan", 0x002),
    ("inf", 0x204),
    ("ninf", 0x004),
    ("pinf", 0x200),
    ("zero", 0x060),
    ("nzero", 0x020),
    ("pzero", 0x040),
    ("sub", 0x090),
    ("nsub", 0x010),
    ("psub", 0x080),
    ("norm", 0x108),
    ("nnorm", 0x008),
    ("pnorm", 0x100),
];

/// The bits of `allockind("...")`.
pub(crate) const ALLOC_KINDS: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];

/// The low half of an `allocsize` payload that has no second argument.
pub(crate) const NO_ELEMENT_COUNT: u64 = 0xFFFF_FFFF;

/// The payload of `uwtable(sync)`.
pub(crate) const UWTABLE_SYNC: u64 = 1;
/// The payload of a plain `uwtable`.
pub(crate) const UWTABLE_ASYNC: u64 = 2;
