//! Maps a loadable code object into memory, as a GPU runtime's loader does.

use hashbrown::HashMap;
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex, elf};

use super::object::{NOTE_NAME, NT_AMDGPU_METADATA};
use super::{Error, Header, KernelDescriptor, Metadata, Node, RelocationKind};

type Elf = elf::FileHeader64<LE>;

/// The most memory that the segments of one code object may ask for.
const MAX_IMAGE_BYTES: u64 = 1 << 31;

/// A code object at an address, with its relocations applied.
#[derive(Clone, Debug)]
pub struct Image {
    /// The target and the code object version.
    pub header: Header,
    /// The memory that is mapped.
    pub segments: Vec<Segment>,
    /// The kernels of all its metadata notes.
    pub metadata: Metadata,
    symbols: HashMap<Vec<u8>, u64>,
}

/// One `PT_LOAD` segment.
#[derive(Clone, Debug)]
pub struct Segment {
    /// Where it starts, with the image's base added.
    pub address: u64,
    /// Its contents, filled with zeros to its size in memory.
    pub bytes: Vec<u8>,
    /// Whether a kernel may store to it.
    pub writable: bool,
    /// Whether it holds code.
    pub executable: bool,
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Error::new(format!("not a valid code object: {error}"))
    }
}

impl Image {
    /// Maps `file` with its address 0 at `base`.
    pub fn load(file: &[u8], base: u64) -> Result<Self, Error> {
        let elf = Elf::parse(file)?;
        if elf.e_machine(LE) != elf::EM_AMDGPU {
            return Err(Error::new("this ELF file is not for an AMD GPU"));
        }
        if elf.e_type(LE) != elf::ET_DYN {
            return Err(Error::new(
                "this ELF file is not loadable: link it, or compile with -filetype=hsaco",
            ));
        }
        let ident = elf.e_ident();
        let mut image = Image {
            header: Header { os_abi: ident.os_abi, abi_version: ident.abi_version, flags: elf.e_flags(LE) },
            segments: map_segments(elf, file, base)?,
            metadata: read_metadata(elf, file)?,
            symbols: HashMap::new(),
        };
        image.bind(elf, file, base)?;
        Ok(image)
    }

    /// The address of a symbol.
    pub fn symbol(&self, name: &[u8]) -> Option<u64> {
        self.symbols.get(name).copied()
    }

    /// The memory from `address` to the end of its segment.
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let (index, offset) = self.locate(address)?;
        Some(&self.segments[index].bytes[offset..])
    }

    /// The descriptor named `symbol`, and its address.
    pub fn descriptor(&self, symbol: &str) -> Result<(KernelDescriptor, u64), Error> {
        let missing = || Error::new(format!("the code object has no descriptor {}", symbol.escape_debug()));
        let address = self.symbol(symbol.as_bytes()).ok_or_else(missing)?;
        Ok((KernelDescriptor::decode(self.bytes_at(address).ok_or_else(missing)?)?, address))
    }

    fn locate(&self, address: u64) -> Option<(usize, usize)> {
        self.segments.iter().enumerate().find_map(|(index, segment)| {
            let offset = address.checked_sub(segment.address)?;
            (offset < segment.bytes.len() as u64).then_some((index, offset as usize))
        })
    }

    /// Records the symbols and applies the dynamic relocations.
    fn bind(&mut self, elf: &Elf, file: &[u8], base: u64) -> Result<(), Error> {
        let sections = elf.sections(LE, file)?;
        let dynamic = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
        for table in [&sections.symbols(LE, file, elf::SHT_SYMTAB)?, &dynamic] {
            for symbol in table.iter().filter(|symbol| symbol.is_definition(LE)) {
                let name = table.symbol_name(LE, symbol)?.to_vec();
                self.symbols.insert(name, base.wrapping_add(symbol.st_value(LE)));
            }
        }
        for section in sections.iter() {
            for relocation in section.rela(LE, file)?.map_or(&[][..], |(list, _)| list) {
                let target = match relocation.r_sym(LE, false) {
                    0 => base,
                    index => {
                        let symbol = dynamic.symbol(SymbolIndex(index as usize))?;
                        let name = dynamic.symbol_name(LE, symbol)?;
                        self.symbol(name).or(symbol.is_weak().then_some(0)).ok_or_else(|| {
                            Error::new(format!(
                                "the code object needs @{} from elsewhere",
                                name.escape_ascii()
                            ))
                        })?
                    }
                };
                let place = base.wrapping_add(relocation.r_offset(LE));
                self.relocate(
                    relocation.r_type(LE, false),
                    place,
                    target.wrapping_add_signed(relocation.r_addend(LE)),
                )?;
            }
        }
        Ok(())
    }

    fn relocate(&mut self, number: u32, place: u64, value: u64) -> Result<(), Error> {
        use RelocationKind::*;
        let kind = match RelocationKind::from_elf(number) {
            Some(kind @ (Abs32 | Abs32Lo | Abs32Hi | Abs64 | Relative64)) => kind,
            _ if number == 0 => return Ok(()),
            _ => return Err(Error::new(format!("a loader cannot apply relocation type {number}"))),
        };
        self.locate(place)
            .and_then(|(index, offset)| kind.store(&mut self.segments[index].bytes[offset..], value))
            .ok_or_else(|| Error::new(format!("the relocation at {place:#x} lies outside the code object")))
    }
}

fn map_segments(elf: &Elf, file: &[u8], base: u64) -> Result<Vec<Segment>, Error> {
    let mut segments = Vec::new();
    let mut total = 0u64;
    for header in elf.program_headers(LE, file)?.iter().filter(|header| header.p_type(LE) == elf::PT_LOAD) {
        total = total.saturating_add(header.p_memsz(LE));
        if total.max(header.p_vaddr(LE)) > MAX_IMAGE_BYTES {
            return Err(Error::new(format!("the code object asks for more than {MAX_IMAGE_BYTES} bytes")));
        }
        let mut bytes =
            header.data(LE, file).map_err(|()| Error::new("a segment lies outside the file"))?.to_vec();
        bytes.resize(header.p_memsz(LE) as usize, 0);
        segments.push(Segment {
            address: base.wrapping_add(header.p_vaddr(LE)),
            bytes,
            writable: header.p_flags(LE) & elf::PF_W != 0,
            executable: header.p_flags(LE) & elf::PF_X != 0,
        });
    }
    Ok(segments)
}

/// Joins the kernels of all metadata notes: a linker keeps one note for each input.
fn read_metadata(elf: &Elf, file: &[u8]) -> Result<Metadata, Error> {
    let mut found: Option<Metadata> = None;
    for header in elf.program_headers(LE, file)? {
        let Some(mut notes) = header.notes(LE, file)? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == NOTE_NAME && note.n_type(LE) == NT_AMDGPU_METADATA {
                let metadata = Metadata::from_node(Node::from_msgpack(note.desc())?)?;
                match &mut found {
                    Some(first) => first.kernels.extend(metadata.kernels),
                    None => found = Some(metadata),
                }
            }
        }
    }
    found.ok_or_else(|| Error::new("the code object has no metadata note"))
}
