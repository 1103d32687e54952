//! Links a lone relocatable code object, so that a compiler's `.o` runs as it is.

use bcforge_isa::code_object::{
    Binding, Definition, Header, Metadata, Node, Object, Relocation, RelocationKind, SectionKind, Symbol,
    SymbolKind, Visibility,
};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, elf};

use crate::error::Error;

type Elf = elf::FileHeader64<LE>;

const NT_AMDGPU_METADATA: u32 = 32;
/// The most bytes, and the greatest alignment, of one section.
const MAX_SECTION_BYTES: u64 = 1 << 30;

/// Where an input section has gone: its kind, and its offset among those of that kind.
type Placement = Option<(SectionKind, u64)>;

fn invalid(error: object::Error) -> Error {
    Error::launch(format!("not a valid code object: {error}"))
}

/// None if the file is anything but a relocatable AMDGPU object.
pub fn link_if_relocatable(file: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    let is_relocatable = |elf: &&Elf| elf.e_type(LE) == elf::ET_REL && elf.e_machine(LE) == elf::EM_AMDGPU;
    let Some(elf) = Elf::parse(file).ok().filter(is_relocatable) else { return Ok(None) };
    let (ident, sections) = (elf.e_ident(), elf.sections(LE, file).map_err(invalid)?);
    let header = Header { os_abi: ident.os_abi, abi_version: ident.abi_version, flags: elf.e_flags(LE) };
    let mut object = Object { header, metadata: metadata(&sections, file)?, ..Object::default() };
    let placements =
        sections.iter().map(|section| place(&mut object, section, file)).collect::<Result<Vec<_>, _>>()?;
    object.symbols = symbols(&sections, &placements, file)?;
    for section in sections.iter() {
        let Some(&Some((kind, start))) = placements.get(section.sh_info(LE) as usize) else { continue };
        for entry in section.rela(LE, file).map_err(invalid)?.map_or(&[][..], |(entries, _)| entries) {
            let relocation = relocation(entry, start, object.symbols.len())?;
            object.section_mut(kind).relocations.push(relocation);
        }
    }
    object.to_loadable().map(Some).map_err(Error::launch)
}

fn metadata(sections: &SectionTable<Elf>, file: &[u8]) -> Result<Option<Metadata>, Error> {
    for section in sections.iter() {
        let Some(mut notes) = section.notes(LE, file).map_err(invalid)? else { continue };
        while let Some(note) = notes.next().map_err(invalid)? {
            if note.n_type(LE) == NT_AMDGPU_METADATA {
                return Node::from_msgpack(note.desc())
                    .and_then(Metadata::from_node)
                    .map(Some)
                    .map_err(Error::launch);
            }
        }
    }
    Ok(None)
}

fn place(object: &mut Object, section: &elf::SectionHeader64<LE>, file: &[u8]) -> Result<Placement, Error> {
    let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
    let kind = match section.sh_type(LE) {
        _ if !has(elf::SHF_ALLOC) => return Ok(None),
        elf::SHT_NOTE => return Ok(None),
        elf::SHT_NOBITS => SectionKind::Zeroed,
        _ if has(elf::SHF_EXECINSTR) => SectionKind::Text,
        _ if has(elf::SHF_WRITE) => SectionKind::Data,
        _ => SectionKind::ReadOnly,
    };
    let (alignment, size, merged) =
        (section.sh_addralign(LE).max(1), section.sh_size(LE), object.section_mut(kind));
    if !alignment.is_power_of_two() || alignment.max(size).max(merged.size()) > MAX_SECTION_BYTES {
        return Err(Error::launch(format!(
            "a section's size or alignment is not within {MAX_SECTION_BYTES} bytes"
        )));
    }
    let start = merged.size().next_multiple_of(alignment);
    merged.align = merged.align.max(alignment);
    if kind == SectionKind::Zeroed {
        merged.zeroed = start + size;
    } else {
        merged.bytes.resize(start as usize, 0);
        merged.bytes.extend(section.data(LE, file).map_err(invalid)?);
    }
    Ok(Some((kind, start)))
}

/// One for each entry of the symbol table but the first, which is null.
fn symbols(
    sections: &SectionTable<Elf>,
    placements: &[Placement],
    file: &[u8],
) -> Result<Vec<Symbol>, Error> {
    let table = sections.symbols(LE, file, elf::SHT_SYMTAB).map_err(invalid)?;
    let convert = |symbol: &elf::Sym64<LE>| {
        let placement = placements.get(usize::from(symbol.st_shndx(LE))).copied().flatten();
        let definition = placement.map(|(section, start)| Definition {
            section,
            offset: start.wrapping_add(symbol.st_value(LE)),
            size: symbol.st_size(LE),
        });
        Ok(Symbol {
            name: table.symbol_name(LE, symbol).map_err(invalid)?.to_vec(),
            kind: if symbol.st_type() == elf::STT_FUNC { SymbolKind::Function } else { SymbolKind::Data },
            binding: match symbol.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            },
            visibility: if definition.is_some() { Visibility::Protected } else { Visibility::Default },
            definition,
        })
    };
    table.iter().skip(1).map(convert).collect()
}

fn relocation(entry: &elf::Rela64<LE>, start: u64, symbols: usize) -> Result<Relocation, Error> {
    let number = entry.r_type(LE, false);
    let kind = RelocationKind::from_elf(number)
        .ok_or_else(|| Error::launch(format!("relocation type {number} is not supported")))?;
    let symbol = (entry.r_sym(LE, false) as usize).checked_sub(1).filter(|index| *index < symbols);
    let symbol = symbol.ok_or_else(|| Error::launch("a relocation names no symbol"))?;
    Ok(Relocation {
        offset: start.wrapping_add(entry.r_offset(LE)),
        kind,
        symbol,
        addend: entry.r_addend(LE),
    })
}
