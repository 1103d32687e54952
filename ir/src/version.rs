//! The versions of LLVM that bitcode can be written for.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A major version of LLVM, from [`LlvmVersion::OLDEST`] to [`LlvmVersion::LATEST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LlvmVersion(u8);

/// The first version with each thing that is no row of a table, and that more than one module asks about.
pub(crate) mod since {
    pub const OPAQUE_POINTERS: u8 = 15;
    pub const BLOCK_ADDRESS_USERS: u8 = 15;
    pub const ALLOCA_ADDRESS_SPACE: u8 = 15;
    pub const UNWIND_TABLE_KINDS: u8 = 15;
    pub const MIN_MODULE_FLAGS: u8 = 15;
    pub const TARGET_TYPES: u8 = 16;
    pub const GEP_FLAGS: u8 = 19;
    pub const SIGNED_POINTERS: u8 = 19;
    pub const METADATA_IN_BUNDLES: u8 = 20;
    pub const VERSIONED_MEMORY: u8 = 21;
    pub const SIZES_AS_METADATA: u8 = 21;
    pub const DEACTIVATION_SYMBOLS: u8 = 22;
}

impl LlvmVersion {
    /// LLVM 14, the last with typed pointers.
    pub const OLDEST: LlvmVersion = LlvmVersion(14);
    /// LLVM 22, whose IR the model holds. Later releases of this crate may raise it.
    pub const LATEST: LlvmVersion = LlvmVersion(22);

    /// The version with this number, if bitcode can be written for it.
    pub fn new(number: u8) -> Option<LlvmVersion> {
        LlvmVersion::all().find(|version| version.0 == number)
    }

    /// Every version, from the oldest.
    pub fn all() -> impl DoubleEndedIterator<Item = LlvmVersion> {
        (Self::OLDEST.0..=Self::LATEST.0).map(LlvmVersion)
    }

    /// The major number.
    pub fn number(self) -> u8 {
        self.0
    }

    /// Whether this version has what version `since` introduced.
    #[inline]
    pub(crate) fn has(self, since: u8) -> bool {
        self.0 >= since
    }
}

impl Default for LlvmVersion {
    fn default() -> LlvmVersion {
        LlvmVersion::LATEST
    }
}

impl fmt::Display for LlvmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {}", self.0)
    }
}

impl FromStr for LlvmVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<LlvmVersion, Error> {
        let unknown =
            || Error::new(format!("the version is a number from {} to {}", Self::OLDEST.0, Self::LATEST.0));
        text.parse().ok().and_then(LlvmVersion::new).ok_or_else(unknown)
    }
}
