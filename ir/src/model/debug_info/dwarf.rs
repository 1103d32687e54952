//! The names of the numbers in debug-info fields.

use std::borrow::Cow;

#[rustfmt::skip]
#[path = "dwarf_tables.rs"]
mod tables;

/// A family of named numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Vocabulary {
    /// `DW_TAG_*`
    Tag,
    /// `DW_ATE_*`
    Encoding,
    /// `DW_LANG_*`
    Language,
    /// `DW_LNAME_*`
    LanguageName,
    /// `DW_CC_*`
    CallingConvention,
    /// `DW_VIRTUALITY_*`
    Virtuality,
    /// `DW_APPLE_ENUM_KIND_*`
    EnumKind,
    /// `DW_MACINFO_*`
    MacroKind,
    /// `DW_OP_*`
    Operation,
    /// `DIFlag*`
    Flag,
    /// `DISPFlag*`
    SubprogramFlag,
    /// `CSK_*`
    ChecksumKind,
    /// How much debug info a compile unit asks for.
    EmissionKind,
    /// Which name table a compile unit asks for.
    NameTableKind,
    /// How a fixed-point type is scaled.
    FixedPointKind,
}

type Table = &'static [(u64, &'static str)];

const MACRO_KINDS: Table =
    &[(1, "define"), (2, "undef"), (3, "start_file"), (4, "end_file"), (255, "vendor_ext")];
const CHECKSUM_KINDS: Table = &[(1, "MD5"), (2, "SHA1"), (3, "SHA256")];
const EMISSION_KINDS: Table =
    &[(0, "NoDebug"), (1, "FullDebug"), (2, "LineTablesOnly"), (3, "DebugDirectivesOnly")];
const NAME_TABLE_KINDS: Table = &[(0, "Default"), (1, "GNU"), (2, "None"), (3, "Apple")];
const FIXED_POINT_KINDS: Table = &[(0, "Binary"), (1, "Decimal"), (2, "Rational")];

impl Vocabulary {
    /// What all names start with, the rest of each name sorted by number, and the largest number
    /// that text may give.
    fn describe(self) -> (&'static str, Table, u64) {
        match self {
            Vocabulary::Tag => ("DW_TAG_", tables::TAG, 0xFFFF),
            Vocabulary::Encoding => ("DW_ATE_", tables::ATE, 0xFF),
            Vocabulary::Language => ("DW_LANG_", tables::LANG, 0xFFFF),
            Vocabulary::LanguageName => ("DW_LNAME_", tables::LNAME, 0xFFFF_FFFF),
            Vocabulary::CallingConvention => ("DW_CC_", tables::CC, 0xFF),
            Vocabulary::Virtuality => ("DW_VIRTUALITY_", tables::VIRTUALITY, 2),
            Vocabulary::EnumKind => ("DW_APPLE_ENUM_KIND_", tables::APPLE_ENUM_KIND, 1),
            Vocabulary::MacroKind => ("DW_MACINFO_", MACRO_KINDS, 0xFF),
            Vocabulary::Operation => ("DW_OP_", tables::OP, u64::MAX),
            Vocabulary::Flag => ("DIFlag", tables::DI_FLAG, 0xFFFF_FFFF),
            Vocabulary::SubprogramFlag => ("DISPFlag", tables::DISP_FLAG, 0xFFFF_FFFF),
            Vocabulary::ChecksumKind => ("CSK_", CHECKSUM_KINDS, 3),
            Vocabulary::EmissionKind => ("", EMISSION_KINDS, 3),
            Vocabulary::NameTableKind => ("", NAME_TABLE_KINDS, 3),
            Vocabulary::FixedPointKind => ("", FIXED_POINT_KINDS, 2),
        }
    }

    /// What all the names start with.
    pub fn prefix(self) -> &'static str {
        self.describe().0
    }

    /// Each number with its name less the prefix, sorted by number.
    pub fn entries(self) -> &'static [(u64, &'static str)] {
        self.describe().1
    }

    /// The largest number that text may give.
    pub fn max(self) -> u64 {
        self.describe().2
    }

    /// The name of `number`, less the prefix.
    pub(crate) fn short_name(self, number: u64) -> Option<&'static str> {
        let entries = self.entries();
        entries.binary_search_by_key(&number, |entry| entry.0).ok().map(|index| entries[index].1)
    }

    /// `number` as text would give it: by its whole name, or else in decimal.
    pub fn spell(self, number: u64) -> Cow<'static, str> {
        match self.short_name(number) {
            Some(name) => Cow::Borrowed(self.prefix()) + name,
            None => number.to_string().into(),
        }
    }

    /// The number with this whole name.
    pub fn number(self, name: &[u8]) -> Option<u64> {
        let rest = name.strip_prefix(self.prefix().as_bytes())?;
        self.entries().iter().find(|entry| entry.1.as_bytes() == rest).map(|entry| entry.0)
    }
}
