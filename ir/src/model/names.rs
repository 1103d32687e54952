//! Interned byte strings.

use std::ops::Index;

use super::interner::{HashIndex, Span};

handle! {
    /// An interned string. LLVM's names are bytes, not UTF-8.
    Name, "name"
}

impl Name {
    /// The empty string, which also stands for "no name".
    pub const EMPTY: Name = Name(0);

    /// Whether this is the empty string.
    pub fn is_empty(self) -> bool {
        self == Name::EMPTY
    }
}

impl Default for Name {
    fn default() -> Name {
        Name::EMPTY
    }
}

/// The strings of a module. Index it with a [`Name`] to get the bytes.
#[derive(Clone, Debug)]
pub struct Names {
    bytes: Vec<u8>,
    spans: Vec<Span>,
    index: HashIndex<Name>,
}

impl Default for Names {
    fn default() -> Names {
        let mut names = Names { bytes: Vec::new(), spans: Vec::new(), index: HashIndex::default() };
        names.intern(b"");
        names
    }
}

impl Names {
    /// Returns the one handle for `text`.
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let hash = self.index.hash(text);
        if let Some(name) = self.index.find(hash, |name| &self[name] == text) {
            return name;
        }
        let name = Name(self.spans.len() as u32);
        self.spans.push(Span::push(&mut self.bytes, text));
        self.index.insert(hash, name);
        name
    }

    /// The handle for `text`, if anything in the module has used that string.
    pub fn find(&self, text: &[u8]) -> Option<Name> {
        self.index.find(self.index.hash(text), |name| &self[name] == text)
    }

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// The number of strings, and of their bytes.
    pub(crate) fn lengths(&self) -> [usize; 2] {
        [self.spans.len(), self.bytes.len()]
    }

    /// Makes room for so much more of each of [`Names::lengths`], and for no more.
    pub(crate) fn make_room(&mut self, [count, bytes]: [usize; 2]) {
        self.spans.reserve_exact(count);
        self.index.reserve(count);
        self.bytes.reserve_exact(bytes);
    }

    pub(crate) fn reserve(&mut self, count: usize, bytes: usize) {
        self.spans.reserve(count);
        self.index.reserve(count);
        self.bytes.reserve(bytes);
    }
}

impl Index<Name> for Names {
    type Output = [u8];

    #[inline]
    fn index(&self, name: Name) -> &[u8] {
        &self.bytes[self.spans[name.0 as usize].range()]
    }
}
