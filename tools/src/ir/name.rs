//! Strings of a module.

use std::fmt;

use crate::escape::safe;

/// A name or other string of a module. LLVM's strings are bytes, and need not be UTF-8.
///
/// It displays with `\XX` for each byte that is not UTF-8 or would steer a terminal, and compares with `str`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name<'m>(&'m [u8]);

impl<'m> Name<'m> {
    pub(crate) fn new(bytes: &'m [u8]) -> Name<'m> {
        Name(bytes)
    }

    /// The bytes.
    pub fn as_bytes(self) -> &'m [u8] {
        self.0
    }

    /// The string, if it is UTF-8.
    pub fn to_str(self) -> Option<&'m str> {
        str::from_utf8(self.0).ok()
    }

    /// Whether it is empty, as the name of an unnamed thing is.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl AsRef<[u8]> for Name<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl PartialEq<str> for Name<'_> {
    fn eq(&self, other: &str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl PartialEq<&str> for Name<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&safe(self.0))
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}
