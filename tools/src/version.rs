//! The versions of LLVM that bitcode can be written for.

use std::fmt;
use std::str::FromStr;

use bcforge_ir::{LlvmVersion as Raw, downgrade};

use crate::{Error, Result};

/// A major version of LLVM that bitcode can be written for. It is parsed from its number, and displays as `LLVM 15`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LlvmVersion(pub(crate) Raw);

impl LlvmVersion {
    /// LLVM 14, the last with typed pointers.
    pub const OLDEST: LlvmVersion = LlvmVersion(Raw::OLDEST);
    /// LLVM 22. A later release may raise it.
    pub const LATEST: LlvmVersion = LlvmVersion(Raw::LATEST);

    /// The version with this number, from [`LlvmVersion::OLDEST`] to [`LlvmVersion::LATEST`].
    pub fn new(number: u32) -> Result<LlvmVersion> {
        u8::try_from(number).ok().and_then(Raw::new).map(LlvmVersion).ok_or_else(unknown)
    }

    /// The major number.
    pub fn number(self) -> u32 {
        self.0.number().into()
    }
}

fn unknown() -> Error {
    let [oldest, latest] = [LlvmVersion::OLDEST, LlvmVersion::LATEST].map(LlvmVersion::number);
    Error::usage(format_args!("the version is a number from {oldest} to {latest}"))
}

impl FromStr for LlvmVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<LlvmVersion> {
        LlvmVersion::new(text.parse().map_err(|_| unknown())?)
    }
}

impl fmt::Display for LlvmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Something in bitcode that an older LLVM refuses or misreads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle(pub(crate) downgrade::Obstacle);

impl Obstacle {
    /// What it is, such as ``the attribute `captures` (kind 102)``.
    pub fn what(&self) -> &str {
        &self.0.what
    }

    /// The first version of LLVM that has it. For what is newer than [`LlvmVersion::LATEST`], the one after that.
    pub fn since(&self) -> u32 {
        self.0.since.into()
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
