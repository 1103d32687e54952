//! The one error of this crate.

use std::fmt;

/// Why a module could not be read or written.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    location: Location,
}

/// Where in the input an [`Error`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// Nowhere in particular.
    None,
    /// In text.
    Text {
        /// The byte offset in the input.
        offset: usize,
    },
    /// In bitcode.
    Bitcode(BitcodeLocation),
}

/// A place in bitcode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BitcodeLocation {
    /// The offset in bits from the stream's magic.
    pub bit: u64,
    /// The innermost block.
    pub block: Option<u32>,
    /// The code of the record.
    pub record: Option<u32>,
    /// The function, as text would name it.
    pub function: Option<String>,
    /// What wrote the file, if the file says.
    pub producer: Option<String>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error(Box::new(Details { message: message.into(), location: Location::None }))
    }

    #[cold]
    pub(crate) fn at(offset: usize, message: impl Into<String>) -> Error {
        Error(Box::new(Details { message: message.into(), location: Location::Text { offset } }))
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// Points the error at a place in text, unless it has a place.
    #[cold]
    pub(crate) fn or_at(mut self, offset: Option<usize>) -> Error {
        if let (Location::None, Some(offset)) = (&self.0.location, offset) {
            self.0.location = Location::Text { offset };
        }
        self
    }

    /// Starts the message with the part of the module that it concerns.
    #[cold]
    pub(crate) fn within(mut self, part: impl fmt::Display) -> Error {
        self.0.message = format!("{part}, {}", self.0.message);
        self
    }

    /// Fills in the place in bitcode, as the error passes out through those who know parts of it.
    #[cold]
    pub(crate) fn in_bitcode(mut self, bit: u64, fill: impl FnOnce(&mut BitcodeLocation)) -> Error {
        if self.0.location == Location::None {
            self.0.location = Location::Bitcode(BitcodeLocation { bit, ..BitcodeLocation::default() });
        }
        if let Location::Bitcode(location) = &mut self.0.location {
            fill(location);
        }
        self
    }
}

impl From<bcforge_bitstream::Error> for Error {
    #[cold]
    fn from(error: bcforge_bitstream::Error) -> Error {
        Error::new(error.kind().to_string()).in_bitcode(error.bit_offset(), |_| {})
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Location::None => f.write_str(self.message()),
            Location::Text { offset } => write!(f, "{} (at byte {offset})", self.message()),
            Location::Bitcode(location) => write!(f, "{} ({location})", self.message()),
        }
    }
}

impl fmt::Display for BitcodeLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use bcforge_bitstream::codes::{block_name, record_name};
        let named = |name: Option<&str>, number: u32| name.map_or_else(|| number.to_string(), str::to_owned);
        write!(f, "at bit {}", self.bit)?;
        if let Some(block) = self.block {
            write!(f, ", block {}", named(block_name(block), block))?;
            if let Some(record) = self.record {
                write!(f, ", record {}", named(record_name(block, record), record))?;
            }
        }
        if let Some(function) = &self.function {
            write!(f, ", function {function}")?;
        }
        match &self.producer {
            Some(producer) => write!(f, "; written by {producer}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
