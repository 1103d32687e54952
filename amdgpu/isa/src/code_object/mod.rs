//! AMDGPU code objects: kernel descriptors, metadata and the ELF files that hold them.
//!
//! An [`Object`] is code and data with symbols and relocations. It is written either for a linker
//! ([`Object::to_relocatable`]) or ready to load ([`Object::to_loadable`]). An [`Image`] is a
//! loadable code object mapped at an address.

mod descriptor;
mod document;
mod image;
mod kernel_code;
mod loadable;
mod metadata;
mod object;
mod relocatable;

pub use self::descriptor::{Field, KernelDescriptor};
pub use self::document::Node;
pub use self::image::{Image, Segment};
pub use self::kernel_code::KernelCode;
pub use self::metadata::{KernelArg, KernelMetadata, Metadata};
pub use self::object::{
    Binding, Definition, Header, Object, Relocation, RelocationKind, Section, SectionKind, Symbol,
    SymbolKind, Visibility,
};

pub(crate) use self::relocatable::{reserve_tables, section_header};

/// Why a code object could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests;
