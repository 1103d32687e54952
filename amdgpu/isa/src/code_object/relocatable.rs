//! Writes an [`Object`] as an ELF file for a linker.

use object::write::StringId;
use object::write::elf::{Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::{Binding, Error, Object, RelocationKind, Section, SectionKind};

const RELOCATION_SECTIONS: [&str; 4] = [".rela.rodata", ".rela.text", ".rela.data", ".rela.bss"];
const SECTIONS_WITHOUT_ADDENDS: [&str; 4] = [".rel.rodata", ".rel.text", ".rel.data", ".rel.bss"];

/// A section header with no address and no links.
pub(crate) fn section_header(name: StringId, kind: u32, flags: u32, at: usize, size: u64) -> SectionHeader {
    SectionHeader {
        name: Some(name),
        sh_type: kind,
        sh_flags: flags.into(),
        sh_addr: 0,
        sh_offset: at as u64,
        sh_size: size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 4,
        sh_entsize: 0,
    }
}

/// Reserves what ends a file: symbols, strings and section headers. Returns the symbol table's index.
pub(crate) fn reserve_tables(writer: &mut Writer<'_>) -> SectionIndex {
    let symtab = writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();
    symtab
}

fn with_addends(section: &Section) -> Vec<u8> {
    let mut bytes = section.bytes.clone();
    for relocation in &section.relocations {
        let is_wide = matches!(relocation.kind, RelocationKind::Abs64 | RelocationKind::Rel64);
        let whole = if is_wide { RelocationKind::Abs64 } else { RelocationKind::Abs32 };
        if let Some(place) = bytes.get_mut(relocation.offset as usize..) {
            whole.store(place, relocation.addend as u64);
        }
    }
    bytes
}

impl Object {
    /// Indices of the symbols with the local ones first, as ELF wants, and how many of those there are.
    pub(super) fn symbol_order(&self) -> (Vec<usize>, u32) {
        let (mut order, global): (Vec<usize>, Vec<usize>) =
            (0..self.symbols.len()).partition(|&index| self.symbols[index].binding == Binding::Local);
        let locals = order.len() as u32;
        order.extend(global);
        (order, locals)
    }

    /// Writes a relocatable ELF file, as `-filetype=obj` gives.
    pub fn to_relocatable(&self) -> Result<Vec<u8>, Error> {
        let note = self.note();
        // The drivers that read an ISA name expect each addend in the place to relocate.
        let is_rela = self.isa_name.is_none();
        let relocation_sections = if is_rela { RELOCATION_SECTIONS } else { SECTIONS_WITHOUT_ADDENDS };
        let (order, locals) = self.symbol_order();
        let mut out = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut out);

        writer.reserve_file_header();
        writer.reserve_null_section_index();
        let places = SectionKind::ALL.map(|kind| {
            let section = self.section(kind);
            let name = writer.add_section_name(kind.name().as_bytes());
            let at = writer.reserve(section.bytes.len(), section.align.max(1) as usize);
            let header = section_header(name, kind.elf_type(), kind.elf_flags(), at, section.size());
            (writer.reserve_section_index(), SectionHeader { sh_addralign: section.align.max(1), ..header })
        });
        writer.reserve_section_index();
        let (name, at) = (writer.add_section_name(b".note"), writer.reserve(note.len(), 4));
        let note_header = section_header(name, elf::SHT_NOTE, elf::SHF_ALLOC, at, note.len() as u64);
        let config: Vec<u8> = self.config.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let config_header = (!config.is_empty()).then(|| {
            writer.reserve_section_index();
            let (name, at) = (writer.add_section_name(b".AMDGPU.config"), writer.reserve(config.len(), 4));
            section_header(name, elf::SHT_PROGBITS, 0, at, config.len() as u64)
        });

        writer.reserve_null_symbol_index();
        let mut elf_index = vec![0; order.len()];
        let mut symbols = Vec::new();
        for &index in &order {
            let symbol = self.symbols[index].to_elf(|kind| (places[kind as usize].0, 0));
            elf_index[index] = writer.reserve_symbol_index(symbol.section).0;
            symbols.push(Sym { name: Some(writer.add_string(&self.symbols[index].name)), ..symbol });
        }
        let mut relocated = Vec::new();
        for (index, section) in self.sections.iter().enumerate().filter(|(_, s)| !s.relocations.is_empty()) {
            writer.reserve_section_index();
            let name = writer.add_section_name(relocation_sections[index].as_bytes());
            relocated.push((index, name, writer.reserve_relocations(section.relocations.len(), is_rela)));
        }
        let symtab = reserve_tables(&mut writer);

        writer.write_file_header(&self.file_header(elf::ET_REL)).map_err(|e| Error::new(e.to_string()))?;
        for (section, (_, header)) in self.sections.iter().zip(&places) {
            writer.pad_until(header.sh_offset as usize);
            if is_rela { writer.write(&section.bytes) } else { writer.write(&with_addends(section)) }
        }
        writer.pad_until(note_header.sh_offset as usize);
        writer.write(&note);
        writer.write(&config);
        for &(index, ..) in &relocated {
            writer.write_align_relocation();
            for r in &self.sections[index].relocations {
                let (r_sym, r_type) = (elf_index[r.symbol], r.kind as u32);
                writer.write_relocation(
                    is_rela,
                    &Rel { r_offset: r.offset, r_sym, r_type, r_addend: r.addend },
                );
            }
        }
        writer.write_null_symbol();
        symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        places.iter().for_each(|(_, header)| writer.write_section_header(header));
        writer.write_section_header(&note_header);
        config_header.iter().for_each(|header| writer.write_section_header(header));
        for (index, name, at) in relocated {
            let count = self.sections[index].relocations.len();
            writer.write_relocation_section_header(name, places[index].0, symtab, at, count, is_rela);
        }
        writer.write_symtab_section_header(locals + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(out)
    }
}
