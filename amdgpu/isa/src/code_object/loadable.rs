//! Links an [`Object`] with nothing else, into the shared object that a GPU runtime loads.
//!
//! Every address equals its file offset. There are three segments, each starting on a page: the
//! tables and read-only data, the code, and the writable data. Each symbol binds to its own
//! definition, so the loader only has to add its base to stored pointers.

use hashbrown::HashMap;
use object::write::elf::{ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::relocatable::{reserve_tables, section_header};
use super::{Binding, Error, Object, Relocation, RelocationKind, SectionKind, Visibility};

const PAGE: usize = 4096;
const PROGRAM_HEADERS: u32 = 5;
const DYNAMIC_ENTRIES: usize = 9;
const RELA_SIZE: u64 = 24;
const SYMBOL_SIZE: u64 = 24;

/// Resolves relocations once the sections have addresses.
struct Linker<'a> {
    object: &'a Object,
    addresses: [u64; 4],
    /// The address of the table slot of each symbol that is reached through the table.
    slots: HashMap<usize, u64>,
    /// What is left for the loader.
    dynamic: Vec<Rel>,
}

impl Linker<'_> {
    /// The address of a symbol, or `None` for a weak one with no definition.
    fn address(&self, symbol: usize) -> Result<Option<u64>, Error> {
        let symbol = &self.object.symbols[symbol];
        match symbol.definition {
            Some(at) => Ok(Some(self.addresses[at.section as usize] + at.offset)),
            None if symbol.binding == Binding::Weak => Ok(None),
            None => Err(Error::new(format!(
                "@{} is used but not defined, and a loadable code object must be complete",
                symbol.name.escape_ascii()
            ))),
        }
    }

    fn store_pointer(&mut self, place: u64, symbol: usize, addend: i64) -> Result<(), Error> {
        let address = self.address(symbol)?;
        let (r_type, r_addend) = match address {
            Some(address) => (RelocationKind::Relative64 as u32, addend.wrapping_add(address as i64)),
            None => (0, 0),
        };
        self.dynamic.push(Rel { r_offset: place, r_sym: 0, r_type, r_addend });
        Ok(())
    }

    fn link(&mut self, kind: SectionKind) -> Result<Vec<u8>, Error> {
        use RelocationKind::*;
        let section = self.object.section(kind);
        let mut bytes = section.bytes.clone();
        for &Relocation { offset, kind: relocation, symbol, addend } in &section.relocations {
            let place = self.addresses[kind as usize] + offset;
            let name = self.object.symbols[symbol].name.escape_ascii();
            let target = match relocation {
                Abs64 => {
                    self.store_pointer(place, symbol, addend)?;
                    continue;
                }
                GotPcRel32Lo | GotPcRel32Hi => Some(self.slots[&symbol]),
                Rel32Lo | Rel32Hi | Rel64 => self.address(symbol)?,
                Abs32 | Abs32Lo | Abs32Hi | Relative64 => None,
            };
            target
                .map(|target| target.wrapping_add_signed(addend).wrapping_sub(place))
                .and_then(|value| relocation.store(bytes.get_mut(offset as usize..)?, value))
                .ok_or_else(|| {
                    Error::new(format!("the {relocation:?} reference to @{name} cannot be linked"))
                })?;
        }
        Ok(bytes)
    }
}

fn segment(p_type: u32, p_flags: u32, start: u64, file_end: u64, end: u64, p_align: u64) -> ProgramHeader {
    let (p_filesz, p_memsz) = (file_end - start, end - start);
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: start,
        p_vaddr: start,
        p_paddr: start,
        p_filesz,
        p_memsz,
        p_align,
    }
}

/// Reserves room for a loaded section, and describes it.
fn reserve(
    writer: &mut Writer<'_>,
    name: &'static str,
    (kind, flags): (u32, u32),
    size: usize,
    align: usize,
) -> (SectionIndex, SectionHeader) {
    let name = writer.add_section_name(name.as_bytes());
    let at = writer.reserve(size, align);
    let header = section_header(name, kind, flags, at, size as u64);
    (
        writer.reserve_section_index(),
        SectionHeader { sh_addr: at as u64, sh_addralign: align as u64, ..header },
    )
}

/// Where everything lies in the file.
struct Layout {
    note: SectionHeader,
    dynsym: u64,
    dynstr: u64,
    hash: u64,
    rela: SectionHeader,
    dynamic: u64,
    table: SectionHeader,
    sections: [(SectionIndex, SectionHeader); 4],
}

impl Layout {
    fn section(&self, kind: SectionKind) -> &SectionHeader {
        &self.sections[kind as usize].1
    }

    fn segments(&self) -> [ProgramHeader; PROGRAM_HEADERS as usize] {
        let end = |header: &SectionHeader| header.sh_addr + header.sh_size;
        let [rodata, text, data, bss] = SectionKind::ALL.map(|kind| self.section(kind));
        let align = |header: &SectionHeader| header.sh_addralign.max(PAGE as u64);
        let (read, write) = (elf::PF_R, elf::PF_R | elf::PF_W);
        let dynamic_end = self.dynamic + 16 * DYNAMIC_ENTRIES as u64;
        [
            segment(elf::PT_LOAD, read, 0, end(rodata), end(rodata), align(rodata)),
            segment(elf::PT_LOAD, read | elf::PF_X, text.sh_addr, end(text), end(text), align(text)),
            segment(elf::PT_LOAD, write, self.dynamic, end(data), end(bss), align(data).max(align(bss))),
            segment(elf::PT_DYNAMIC, write, self.dynamic, dynamic_end, dynamic_end, 8),
            segment(elf::PT_NOTE, read, self.note.sh_addr, end(&self.note), end(&self.note), 4),
        ]
    }

    fn write_dynamic(&self, writer: &mut Writer<'_>) {
        let entries: [(u32, u64); DYNAMIC_ENTRIES] = [
            (elf::DT_RELA, self.rela.sh_addr),
            (elf::DT_RELASZ, self.rela.sh_size),
            (elf::DT_RELAENT, RELA_SIZE),
            (elf::DT_SYMTAB, self.dynsym),
            (elf::DT_SYMENT, SYMBOL_SIZE),
            (elf::DT_STRTAB, self.dynstr),
            (elf::DT_STRSZ, writer.dynstr_len() as u64),
            (elf::DT_HASH, self.hash),
            (elf::DT_NULL, 0),
        ];
        writer.pad_until(self.dynamic as usize);
        entries.into_iter().for_each(|(tag, value)| writer.write_dynamic(tag, value));
    }

    /// In the order in which [`Object::lay_out`] reserved them.
    fn write_section_headers(&self, writer: &mut Writer<'_>, locals: u32) {
        writer.write_null_section_header();
        writer.write_section_header(&self.note);
        writer.write_dynsym_section_header(self.dynsym, 1);
        writer.write_dynstr_section_header(self.dynstr);
        writer.write_hash_section_header(self.hash);
        writer.write_section_header(&self.rela);
        writer.write_section_header(self.section(SectionKind::ReadOnly));
        writer.write_section_header(self.section(SectionKind::Text));
        writer.write_dynamic_section_header(self.dynamic);
        writer.write_section_header(&self.table);
        writer.write_section_header(self.section(SectionKind::Data));
        writer.write_section_header(self.section(SectionKind::Zeroed));
        writer.write_symtab_section_header(locals + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

impl Object {
    fn relocations(&self) -> impl Iterator<Item = &Relocation> {
        self.sections.iter().flat_map(|section| &section.relocations)
    }

    /// The symbols that are reached through the global offset table, each once.
    fn table_symbols(&self) -> Vec<usize> {
        let uses_table =
            |r: &&Relocation| matches!(r.kind, RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel32Hi);
        let mut symbols: Vec<usize> = self.relocations().filter(uses_table).map(|r| r.symbol).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// Symbols and their names must have been reserved.
    fn lay_out(&self, writer: &mut Writer<'_>, note_size: usize, exported: u32, slots: usize) -> Layout {
        let place = |writer: &mut Writer<'_>, kind: SectionKind, least_align: usize| {
            let section = self.section(kind);
            let align = least_align.max(section.align as usize);
            let (index, header) =
                reserve(writer, kind.name(), (kind.elf_type(), kind.elf_flags()), section.bytes.len(), align);
            (index, SectionHeader { sh_size: section.size(), ..header })
        };
        writer.reserve_file_header();
        writer.reserve_program_headers(PROGRAM_HEADERS);
        writer.reserve_null_section_index();
        let note = reserve(writer, ".note", (elf::SHT_NOTE, elf::SHF_ALLOC), note_size, 4).1;
        let sh_link = writer.reserve_dynsym_section_index().0;
        let dynsym = writer.reserve_dynsym() as u64;
        writer.reserve_dynstr_section_index();
        let dynstr = writer.reserve_dynstr() as u64;
        writer.reserve_hash_section_index();
        let hash = writer.reserve_hash(exported + 1, exported + 1) as u64;
        let pointers = slots + self.relocations().filter(|r| r.kind == RelocationKind::Abs64).count();
        let rela =
            reserve(writer, ".rela.dyn", (elf::SHT_RELA, elf::SHF_ALLOC), pointers * RELA_SIZE as usize, 8).1;
        let rodata = place(writer, SectionKind::ReadOnly, 1);
        let text = place(writer, SectionKind::Text, PAGE);
        writer.reserve(0, PAGE);
        writer.reserve_dynamic_section_index();
        let dynamic = writer.reserve_dynamic(DYNAMIC_ENTRIES) as u64;
        let table =
            reserve(writer, ".got", (elf::SHT_PROGBITS, SectionKind::Data.elf_flags()), 8 * slots, 8).1;
        let sections =
            [rodata, text, place(writer, SectionKind::Data, 1), place(writer, SectionKind::Zeroed, 1)];
        reserve_tables(writer);
        // Some readers reject a relocation section with no entries.
        let sh_type = if pointers == 0 { elf::SHT_PROGBITS } else { elf::SHT_RELA };
        let rela = SectionHeader { sh_type, sh_link, sh_entsize: RELA_SIZE, ..rela };
        Layout { note, dynsym, dynstr, hash, rela, dynamic, table, sections }
    }

    /// Writes a loadable code object, as `-filetype=hsaco` gives. Fails if a symbol is undefined.
    pub fn to_loadable(&self) -> Result<Vec<u8>, Error> {
        let (note, table) = (self.note(), self.table_symbols());
        let (order, locals) = self.symbol_order();
        let mut out = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut out);

        writer.reserve_null_symbol_index();
        writer.reserve_null_dynamic_symbol_index();
        writer.require_dynstr();
        let (mut all, mut exported) = (Vec::new(), Vec::new());
        for symbol in order.iter().map(|&index| &self.symbols[index]).filter(|s| s.definition.is_some()) {
            writer.reserve_symbol_index(None);
            all.push((symbol, writer.add_string(&symbol.name)));
            if symbol.binding != Binding::Local && symbol.visibility != Visibility::Hidden {
                writer.reserve_dynamic_symbol_index();
                exported.push((symbol, writer.add_dynamic_string(&symbol.name)));
            }
        }
        let layout = self.lay_out(&mut writer, note.len(), exported.len() as u32, table.len());
        let place = |kind: SectionKind| (layout.sections[kind as usize].0, layout.section(kind).sh_addr);

        let slots: HashMap<usize, u64> =
            table.iter().copied().zip((layout.table.sh_addr..).step_by(8)).collect();
        let addresses = SectionKind::ALL.map(|kind| place(kind).1);
        let mut linker = Linker { object: self, addresses, slots, dynamic: Vec::new() };
        for &symbol in &table {
            linker.store_pointer(linker.slots[&symbol], symbol, 0)?;
        }
        let contents: Vec<Vec<u8>> =
            SectionKind::ALL.iter().map(|&kind| linker.link(kind)).collect::<Result<_, _>>()?;
        let write_section = |writer: &mut Writer<'_>, kind: SectionKind| {
            writer.pad_until(place(kind).1 as usize);
            writer.write(&contents[kind as usize]);
        };

        writer.write_file_header(&self.file_header(elf::ET_DYN)).map_err(|e| Error::new(e.to_string()))?;
        writer.write_align_program_headers();
        layout.segments().iter().for_each(|header| writer.write_program_header(header));
        writer.write(&note);
        writer.write_null_dynamic_symbol();
        for &(symbol, name) in &exported {
            writer.write_dynamic_symbol(&Sym { name: Some(name), ..symbol.to_elf(place) });
        }
        writer.write_dynstr();
        let count = exported.len() as u32 + 1;
        writer.write_hash(count, count, |index| {
            Some(elf::hash(&exported[index.checked_sub(1)? as usize].0.name))
        });
        writer.pad_until(layout.rela.sh_addr as usize);
        linker.dynamic.iter().for_each(|relocation| writer.write_relocation(true, relocation));
        write_section(&mut writer, SectionKind::ReadOnly);
        write_section(&mut writer, SectionKind::Text);
        layout.write_dynamic(&mut writer);
        write_section(&mut writer, SectionKind::Data);
        write_section(&mut writer, SectionKind::Zeroed);
        writer.write_null_symbol();
        for &(symbol, name) in &all {
            writer.write_symbol(&Sym { name: Some(name), ..symbol.to_elf(place) });
        }
        writer.write_strtab();
        writer.write_shstrtab();
        layout.write_section_headers(&mut writer, locals);
        Ok(out)
    }
}
