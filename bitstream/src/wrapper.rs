//! The header that Apple's targets put before a stream.

use nom::bytes::complete::tag;
use nom::number::complete::le_u32;
use nom::{IResult, Parser};

use crate::{Error, ErrorKind, Result};

/// The first bytes of a wrapped file.
pub const MAGIC: [u8; 4] = 0x0B17_C0DE_u32.to_le_bytes();

/// The size of the header, magic included.
pub const HEADER_SIZE: usize = 20;

/// A wrapped file is padded to a multiple of this many bytes.
const FILE_ALIGNMENT: usize = 16;

/// The fields of the wrapper header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Zero in every known file.
    pub version: u32,
    /// Where the stream starts, in bytes from the start of the header.
    pub offset: u32,
    /// The size of the stream in bytes.
    pub size: u32,
    /// The Mach-O CPU type.
    pub cpu_type: u32,
}

impl Header {
    /// Reads the header, or gives `None` if the file is not wrapped.
    pub fn parse(file: &[u8]) -> Result<Option<Self>> {
        if !file.starts_with(&MAGIC) {
            return Ok(None);
        }
        let parsed: IResult<_, _, ()> = (tag(&MAGIC[..]), le_u32, le_u32, le_u32, le_u32).parse(file);
        let (_, (_, version, offset, size, cpu_type)) = parsed.map_err(|_| cut_short())?;
        Ok(Some(Self { version, offset, size, cpu_type }))
    }

    /// The part of `file` that the header points at.
    pub fn stream<'a>(&self, file: &'a [u8]) -> Result<&'a [u8]> {
        file.get(self.offset as usize..).and_then(|rest| rest.get(..self.size as usize)).ok_or_else(cut_short)
    }

    /// The header as it stands in a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let fields = [self.version, self.offset, self.size, self.cpu_type];
        MAGIC.into_iter().chain(fields.into_iter().flat_map(u32::to_le_bytes)).collect()
    }
}

fn cut_short() -> Error {
    Error::new(ErrorKind::Truncated, 0)
}

/// The stream inside a wrapped file, or the whole of any other.
pub fn unwrap(file: &[u8]) -> Result<&[u8]> {
    Header::parse(file)?.map_or(Ok(file), |header| header.stream(file))
}

/// Puts the header and padding around a stream.
///
/// # Panics
/// If the stream is 4 GiB or more, which the header cannot describe.
pub fn wrap(stream: &[u8], cpu_type: u32) -> Vec<u8> {
    let size = u32::try_from(stream.len()).expect("a stream under 4 GiB");
    let mut file = Header { version: 0, offset: HEADER_SIZE as u32, size, cpu_type }.to_bytes();
    file.extend_from_slice(stream);
    file.resize(file.len().next_multiple_of(FILE_ALIGNMENT), 0);
    file
}
