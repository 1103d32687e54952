//! Calling conventions.

use std::fmt;
use std::str::FromStr;

use bcforge_ir::CallingConv as Raw;

use crate::{Error, Result};

/// A calling convention. Any of LLVM's is parsed from, and displays as, its spelling in text.
///
/// ```
/// use bcforge::ir::CallingConv;
///
/// assert_eq!("amdgpu_kernel".parse::<CallingConv>()?, CallingConv::AMDGPU_KERNEL);
/// assert_eq!("cc 89".parse::<CallingConv>()?.to_string(), "amdgpu_ps");
/// # Ok::<(), bcforge::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CallingConv(pub(crate) Raw);

impl CallingConv {
    /// `ccc`, the default.
    pub const C: CallingConv = CallingConv(Raw::C);
    /// `fastcc`
    pub const FAST: CallingConv = CallingConv(Raw::FAST);
    /// `amdgpu_kernel`
    pub const AMDGPU_KERNEL: CallingConv = CallingConv(Raw::AMDGPU_KERNEL);

    /// LLVM's number for it.
    pub fn number(self) -> u32 {
        self.0.0.into()
    }
}

impl FromStr for CallingConv {
    type Err = Error;

    fn from_str(text: &str) -> Result<CallingConv> {
        let numbered =
            || text.strip_prefix("cc")?.trim_start().parse().ok().filter(|&number| number <= Raw::MAX);
        let raw = Raw::from_keyword(text.as_bytes()).or_else(|| numbered().map(Raw));
        raw.map(CallingConv)
            .ok_or_else(|| Error::usage(format_args!("there is no calling convention {text:?}")))
    }
}

impl fmt::Display for CallingConv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for CallingConv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CallingConv({self})")
    }
}
