//! Code and data with symbols and relocations, before it is given a file format.

use object::elf;
use object::write::elf::{FileHeader, SectionIndex, Sym};

use super::{Metadata, Node};

pub(super) const NOTE_NAME: &[u8] = b"AMDGPU";
pub(super) const NT_AMDGPU_METADATA: u32 = 32;
const NT_AMD_HSA_ISA_NAME: u32 = 11;
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const SHN_AMDGPU_LDS: u16 = 0xff00;

/// The contents of a code object.
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// The target and the code object version.
    pub header: Header,
    /// Indexed by [`SectionKind`].
    pub sections: [Section; SectionKind::ALL.len()],
    /// Those that it defines, and those that it uses.
    pub symbols: Vec<Symbol>,
    /// Under HSA: how to launch each kernel.
    pub metadata: Option<Metadata>,
    /// Outside HSA: the triple and target ID.
    pub isa_name: Option<String>,
    /// Under PAL: the description of the pipeline.
    pub pal_metadata: Option<Node>,
    /// `.AMDGPU.config`: pairs of a hardware register and its value. Only a relocatable file has it.
    pub config: Vec<[u32; 2]>,
}

/// The fields of the ELF header that name the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// `EI_OSABI`: 64 for HSA, 65 for PAL and 66 for Mesa.
    pub os_abi: u8,
    /// `EI_ABIVERSION`: under HSA, the code object version less two.
    pub abi_version: u8,
    /// The processor and its features.
    pub flags: u32,
}

/// The sections that hold code and data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// `.rodata`
    ReadOnly,
    /// `.text`
    Text,
    /// `.data`
    Data,
    /// Takes no room in the file.
    Zeroed,
}

/// The contents of one section.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The start of the section; the rest is zero. Empty for [`SectionKind::Zeroed`].
    pub bytes: Vec<u8>,
    /// The size in memory of [`SectionKind::Zeroed`].
    pub zeroed: u64,
    /// A power of two, or zero for none.
    pub align: u64,
    /// The places in `bytes` that refer to symbols.
    pub relocations: Vec<Relocation>,
}

/// A named function or variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Any bytes but zero.
    pub name: Vec<u8>,
    /// What it names.
    pub kind: SymbolKind,
    /// How a linker resolves it.
    pub binding: Binding,
    /// Whether other code objects can see it.
    pub visibility: Visibility,
    /// `None` if another object defines the symbol.
    pub definition: Option<Definition>,
}

/// The bytes that a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    /// The section that holds them.
    pub section: SectionKind,
    /// Where they start in it.
    pub offset: u64,
    /// How many there are.
    pub size: u64,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Code.
    Function,
    /// A variable or a kernel descriptor.
    Data,
    /// A kernel that starts with its [`KernelCode`](super::KernelCode).
    MesaKernel,
    /// An LDS variable that the driver gives an address.
    Lds {
        /// Its size in bytes.
        size: u64,
        /// The alignment that it needs.
        align: u64,
    },
}

/// ELF's `STB_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Other objects cannot refer to it.
    Local,
    /// One object defines it for all.
    Global,
    /// It yields to a global definition, and may stay undefined.
    Weak,
}

/// ELF's `STV_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// It is exported, and another code object may replace it.
    Default = 0,
    /// It is not exported.
    Hidden = 2,
    /// It is exported, and nothing replaces it.
    Protected = 3,
}

/// A place that depends on a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where in its section the value goes.
    pub offset: u64,
    /// What is stored there.
    pub kind: RelocationKind,
    /// An index into [`Object::symbols`].
    pub symbol: usize,
    /// What is added to the address.
    pub addend: i64,
}

/// The discriminants are the ELF types `R_AMDGPU_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RelocationKind {
    /// The low half of the address.
    Abs32Lo = 1,
    /// The high half of the address.
    Abs32Hi = 2,
    /// The address.
    Abs64 = 3,
    /// The distance from the place to the address.
    Rel64 = 5,
    /// An address that fits 32 bits.
    Abs32 = 6,
    /// The low half of the distance to the symbol's slot in the global offset table.
    GotPcRel32Lo = 8,
    /// The high half of that distance.
    GotPcRel32Hi = 9,
    /// The low half of the distance to the address.
    Rel32Lo = 10,
    /// The high half of that distance.
    Rel32Hi = 11,
    /// The address at which the code object is loaded, plus the addend.
    Relative64 = 13,
}

impl RelocationKind {
    /// The kind of an ELF relocation type.
    pub fn from_elf(number: u32) -> Option<Self> {
        use RelocationKind::*;
        [Abs32Lo, Abs32Hi, Abs64, Rel64, Abs32, GotPcRel32Lo, GotPcRel32Hi, Rel32Lo, Rel32Hi, Relative64]
            .into_iter()
            .find(|kind| *kind as u32 == number)
    }

    /// Writes this kind's part of `value` at the start of `place`, if there is room.
    pub(super) fn store(self, place: &mut [u8], value: u64) -> Option<()> {
        let bytes = value.to_le_bytes();
        let part = match self {
            Self::Abs64 | Self::Rel64 | Self::Relative64 => &bytes[..],
            Self::Abs32Hi | Self::GotPcRel32Hi | Self::Rel32Hi => &bytes[4..],
            Self::Abs32 | Self::Abs32Lo | Self::GotPcRel32Lo | Self::Rel32Lo => &bytes[..4],
        };
        place.get_mut(..part.len())?.copy_from_slice(part);
        Some(())
    }
}

impl SectionKind {
    /// In the order of their addresses.
    pub const ALL: [SectionKind; 4] = [Self::ReadOnly, Self::Text, Self::Data, Self::Zeroed];

    /// The name in an ELF file.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => ".rodata",
            Self::Text => ".text",
            Self::Data => ".data",
            Self::Zeroed => ".bss",
        }
    }

    pub(super) fn elf_type(self) -> u32 {
        if self == Self::Zeroed { elf::SHT_NOBITS } else { elf::SHT_PROGBITS }
    }

    pub(super) fn elf_flags(self) -> u32 {
        match self {
            Self::ReadOnly => elf::SHF_ALLOC,
            Self::Text => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Self::Data | Self::Zeroed => elf::SHF_ALLOC | elf::SHF_WRITE,
        }
    }
}

impl Section {
    /// The size in memory.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeroed
    }
}

impl Object {
    /// The section of this kind.
    pub fn section(&self, kind: SectionKind) -> &Section {
        &self.sections[kind as usize]
    }

    /// The same, to change it.
    pub fn section_mut(&mut self, kind: SectionKind) -> &mut Section {
        &mut self.sections[kind as usize]
    }

    pub(super) fn file_header(&self, e_type: u16) -> FileHeader {
        let Header { os_abi, abi_version, flags } = self.header;
        FileHeader { os_abi, abi_version, e_type, e_machine: elf::EM_AMDGPU, e_entry: 0, e_flags: flags }
    }

    /// The contents of the `.note` section.
    pub(super) fn note(&self) -> Vec<u8> {
        let documents = self.metadata.iter().map(Metadata::to_node).chain(self.pal_metadata.clone());
        let documents = documents.map(|document| (NOTE_NAME, NT_AMDGPU_METADATA, document.to_msgpack()));
        let name =
            self.isa_name.iter().map(|name| (&b"AMD"[..], NT_AMD_HSA_ISA_NAME, name.clone().into_bytes()));
        let mut note = Vec::new();
        for (owner, kind, contents) in name.chain(documents) {
            note.extend(
                [owner.len() as u32 + 1, contents.len() as u32, kind].into_iter().flat_map(u32::to_le_bytes),
            );
            for part in [[owner, b"\0"].concat(), contents] {
                note.extend(part);
                note.resize(note.len().next_multiple_of(4), 0);
            }
        }
        note
    }
}

impl Symbol {
    /// The ELF entry, less its name. `place` gives a section's index and address.
    pub(crate) fn to_elf(&self, place: impl Fn(SectionKind) -> (SectionIndex, u64)) -> Sym {
        let binding = match self.binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match (self.definition, self.kind) {
            (_, SymbolKind::Lds { .. }) => elf::STT_OBJECT,
            (None, _) => elf::STT_NOTYPE,
            (_, SymbolKind::MesaKernel) => STT_AMDGPU_HSA_KERNEL,
            (_, SymbolKind::Function) => elf::STT_FUNC,
            (_, SymbolKind::Data) => elf::STT_OBJECT,
        };
        let (st_shndx, st_value, st_size) = match (self.kind, self.definition) {
            (SymbolKind::Lds { size, align }, _) => (SHN_AMDGPU_LDS, align, size),
            (_, Some(at)) => (elf::SHN_UNDEF, place(at.section).1 + at.offset, at.size),
            (_, None) => (elf::SHN_UNDEF, 0, 0),
        };
        Sym {
            name: None,
            section: self.definition.map(|at| place(at.section).0),
            st_info: (binding << 4) | kind,
            st_other: self.visibility as u8,
            st_shndx,
            st_value,
            st_size,
        }
    }
}
