//! The ELF files that hold Evergreen kernels.
//!
//! Code and constant variables share `.text`. `.AMDGPU.config` has the same number of register
//! settings for each function, in the order of their addresses.

use object::read::elf::{ElfFile32, FileHeader as _};
use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, Object as _, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, elf};

use super::Chip;
use crate::Error;
use crate::code_object::{
    Binding, Definition, RelocationKind, SectionKind, Symbol, SymbolKind, Visibility, reserve_tables,
    section_header,
};

const CONFIG_SECTION: &str = ".AMDGPU.config";
const SQ_PGM_RESOURCES_LS: u32 = 0x288d4;
const DB_SHADER_CONTROL: u32 = 0x2880c;
const SQ_LDS_ALLOC: u32 = 0x288e8;

/// What a driver must reserve for a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// The registers of each work-item.
    pub registers: u8,
    /// A loop takes one entry, and four pushes take one.
    pub stack_entries: u8,
    /// The LDS of each work-group.
    pub lds_dwords: u32,
}

impl Config {
    /// Pairs of a hardware register and its value.
    pub fn words(self) -> [u32; 6] {
        let resources = u32::from(self.stack_entries) << 8 | u32::from(self.registers);
        [SQ_PGM_RESOURCES_LS, resources, DB_SHADER_CONTROL, 0, SQ_LDS_ALLOC, self.lds_dwords]
    }

    fn from_words(words: [u32; 6]) -> Option<Config> {
        let config =
            Config { registers: words[1] as u8, stack_entries: (words[1] >> 8) as u8, lds_dwords: words[5] };
        (config.words() == words).then_some(config)
    }
}

/// Adds the address of a symbol to the dword at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The position in [`Object::text`].
    pub offset: u32,
    /// An index into [`Object::symbols`].
    pub symbol: usize,
}

/// The contents of an ELF file for Evergreen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// The chip that it is for.
    pub chip: Chip,
    /// Code and constant variables.
    pub text: Vec<u8>,
    /// Those that are defined lie in `text`.
    pub symbols: Vec<Symbol>,
    /// The literals that need a symbol's address.
    pub relocations: Vec<Relocation>,
    /// One for each kernel.
    pub configs: Vec<Config>,
}

impl Object {
    /// Where each function starts, and so `.text` too.
    pub const FUNCTION_ALIGN: usize = 256;

    /// Whether a file claims to be for an R600 chip. Those of amdgcn are 64-bit.
    pub fn is_in(file: &[u8]) -> bool {
        elf::FileHeader32::<Endianness>::parse(file)
            .is_ok_and(|header| header.e_machine(Endianness::Little) == elf::EM_AMDGPU)
    }

    /// The functions in the order of their addresses, each with its offset and configuration.
    pub fn kernels(&self) -> Vec<(&Symbol, usize, Config)> {
        let functions = self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        let mut placed: Vec<_> =
            functions.filter_map(|symbol| Some((symbol, symbol.definition?.offset as usize))).collect();
        placed.sort_by_key(|&(_, offset)| offset);
        // An alias shares the configuration of its function.
        let at_each_address = placed.chunk_by(|a, b| a.1 == b.1).zip(&self.configs);
        at_each_address
            .flat_map(|(names, &config)| names.iter().map(move |&(symbol, offset)| (symbol, offset, config)))
            .collect()
    }

    /// The bytes of the file.
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        let config: Vec<u8> =
            self.configs.iter().flat_map(|config| config.words()).flat_map(u32::to_le_bytes).collect();
        let mut out = Vec::new();
        let mut writer = Writer::new(Endianness::Little, false, &mut out);
        writer.reserve_file_header();
        writer.reserve_null_section_index();
        let [text_index, ..] = [(); 3].map(|()| writer.reserve_section_index());
        let [text_name, config_name, relocations_name] =
            [".text", CONFIG_SECTION, ".rel.text"].map(|name| writer.add_section_name(name.as_bytes()));
        let text_at = writer.reserve(self.text.len(), Object::FUNCTION_ALIGN);
        let config_at = writer.reserve(config.len(), 4);
        let relocations_at = writer.reserve_relocations(self.relocations.len(), false);

        let (mut order, global): (Vec<usize>, Vec<usize>) =
            (0..self.symbols.len()).partition(|&index| self.symbols[index].binding == Binding::Local);
        let first_global = order.len() as u32 + 1;
        order.extend(global);
        writer.reserve_null_symbol_index();
        let (mut elf_index, mut symbols) = (vec![0; order.len()], Vec::new());
        for index in order {
            let symbol = self.symbols[index].to_elf(|_| (text_index, 0));
            elf_index[index] = writer.reserve_symbol_index(symbol.section).0;
            symbols.push(Sym { name: Some(writer.add_string(&self.symbols[index].name)), ..symbol });
        }
        let symtab = reserve_tables(&mut writer);

        writer.write_file_header(&self.file_header()).map_err(|error| Error::new(error.to_string()))?;
        for (at, bytes) in [(text_at, &self.text), (config_at, &config)] {
            writer.pad_until(at);
            writer.write(bytes);
        }
        writer.write_align_relocation();
        for &Relocation { offset, symbol } in &self.relocations {
            let r_type = RelocationKind::Abs32 as u32;
            writer.write_relocation(
                false,
                &Rel { r_offset: offset.into(), r_sym: elf_index[symbol], r_type, r_addend: 0 },
            );
        }
        writer.write_null_symbol();
        symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        let text = section_header(text_name, elf::SHT_PROGBITS, flags, text_at, self.text.len() as u64);
        writer.write_section_header(&SectionHeader { sh_addralign: Object::FUNCTION_ALIGN as u64, ..text });
        writer.write_section_header(&section_header(
            config_name,
            elf::SHT_PROGBITS,
            0,
            config_at,
            config.len() as u64,
        ));
        writer.write_relocation_section_header(
            relocations_name,
            text_index,
            symtab,
            relocations_at,
            self.relocations.len(),
            false,
        );
        writer.write_symtab_section_header(first_global);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(out)
    }

    fn file_header(&self) -> FileHeader {
        let (e_type, e_machine, e_flags) = (elf::ET_REL, elf::EM_AMDGPU, self.chip.elf_flags);
        FileHeader { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_type, e_machine, e_entry: 0, e_flags }
    }

    /// A driver loads only `.text`, so a symbol in any other section counts as undefined.
    pub fn read(file: &[u8]) -> Result<Object, Error> {
        let elf = ElfFile32::<Endianness>::parse(file).map_err(damaged)?;
        let flags = elf.elf_header().e_flags(elf.endian());
        let chip = Chip::ALL.into_iter().find(|chip| chip.elf_flags == flags);
        let chip =
            chip.ok_or_else(|| Error::new(format!("the ELF flags {flags:#x} name no Evergreen chip")))?;
        let text = elf.section_by_name(".text").ok_or_else(|| Error::new("there is no .text section"))?;
        let symbols: Vec<Symbol> =
            elf.symbols().map(|symbol| read_symbol(&symbol, text.index())).collect::<Result<_, _>>()?;
        let relocation = |(offset, relocation): (u64, object::Relocation)| {
            let is_absolute =
                relocation.flags() == RelocationFlags::Elf { r_type: RelocationKind::Abs32 as u32 };
            match relocation.target() {
                RelocationTarget::Symbol(index) if is_absolute && (1..=symbols.len()).contains(&index.0) => {
                    Ok(Relocation { offset: offset as u32, symbol: index.0 - 1 })
                }
                _ => Err(Error::new(format!("the relocation at {offset:#x} is not supported"))),
            }
        };
        let relocations = text.relocations().map(relocation).collect::<Result<_, _>>()?;
        let config = elf
            .section_by_name(CONFIG_SECTION)
            .map_or(Ok(&[][..]), |section| section.data())
            .map_err(damaged)?;
        let words: Vec<u32> = config.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect();
        let configs =
            words.as_chunks().0.iter().map(|words| Config::from_words(*words)).collect::<Option<_>>();
        let configs =
            configs.ok_or_else(|| Error::new(format!("{CONFIG_SECTION} is not that of compute kernels")))?;
        Ok(Object { chip, text: text.data().map_err(damaged)?.to_vec(), symbols, relocations, configs })
    }
}

fn damaged(error: object::Error) -> Error {
    Error::new(format!("the ELF file is damaged: {error}"))
}

fn read_symbol<'a>(symbol: &impl ObjectSymbol<'a>, text: object::SectionIndex) -> Result<Symbol, Error> {
    let definition = Definition { section: SectionKind::Text, offset: symbol.address(), size: symbol.size() };
    let binding = match (symbol.is_local(), symbol.is_weak()) {
        (true, _) => Binding::Local,
        (false, true) => Binding::Weak,
        (false, false) => Binding::Global,
    };
    Ok(Symbol {
        name: symbol.name_bytes().map_err(damaged)?.to_vec(),
        kind: if symbol.kind() == object::SymbolKind::Text { SymbolKind::Function } else { SymbolKind::Data },
        binding,
        visibility: Visibility::Default,
        definition: (symbol.section_index() == Some(text)).then_some(definition),
    })
}
