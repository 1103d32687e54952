//! The one error type of the crate.

use std::fmt;

use crate::limits::{MAX_ABBREV_OPERANDS, MAX_BLOCK_DEPTH};

/// The result of reading or writing a stream.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault and the bit where it was met. Boxed, so that results stay small on hot paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, u64)>);

/// What is wrong with a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data ends in the middle of something.
    Truncated,
    /// A variable-width field does not fit in 64 bits.
    VbrOverflow,
    /// A record code or block ID does not fit in 32 bits.
    CodeTooLarge(u64),
    /// A record uses an abbreviation that is not defined in its block.
    UnknownAbbrev(u32),
    /// An abbreviation is malformed, for the reason given.
    BadAbbrev(&'static str),
    /// An abbreviation has more than [`MAX_ABBREV_OPERANDS`] operands.
    AbbrevTooLong(u64),
    /// A block's abbreviation IDs have an unusable width.
    BadAbbrevWidth(u64),
    /// Blocks nest deeper than [`MAX_BLOCK_DEPTH`].
    TooDeep,
    /// BLOCKINFO describes a block without first saying which.
    NoBlockSelected,
    /// A record with a blob does not match its abbreviation, and no other form can hold a blob.
    BlobNeedsAbbrev,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, bit: u64) -> Self {
        Self(Box::new((kind, bit)))
    }

    /// What is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Where the faulty item starts, in bits from the stream's magic.
    pub fn bit_offset(&self) -> u64 {
        self.0.1
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "the file is cut short"),
            Self::VbrOverflow => write!(f, "a variable-width number is longer than 64 bits"),
            Self::CodeTooLarge(code) => write!(f, "the code {code} does not fit in 32 bits"),
            Self::UnknownAbbrev(id) => write!(f, "abbreviation {id} is not defined in this block"),
            Self::BadAbbrev(why) => write!(f, "malformed abbreviation: {why}"),
            Self::AbbrevTooLong(count) => {
                write!(f, "an abbreviation has {count} operands, and the limit is {MAX_ABBREV_OPERANDS}")
            }
            Self::BadAbbrevWidth(width) => {
                write!(f, "a block's abbreviation IDs cannot be {width} bits wide")
            }
            Self::TooDeep => write!(f, "blocks nest more than {MAX_BLOCK_DEPTH} deep"),
            Self::NoBlockSelected => write!(f, "BLOCKINFO describes a block without naming it in SETBID"),
            Self::BlobNeedsAbbrev => write!(f, "a record with a blob does not match its abbreviation"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at bit {})", self.kind(), self.bit_offset())
    }
}

impl std::error::Error for Error {}
