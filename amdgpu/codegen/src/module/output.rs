//! Gathers code, descriptors and data, and writes them as an object.

use bcforge_ir::{self as ir, GlobalId, GlobalKind, Linkage};
use bcforge_isa::code_object::{
    Binding, Definition, Header, KernelCode, KernelDescriptor, Object, Relocation, RelocationKind,
    SectionKind, Symbol, SymbolKind, Visibility,
};
use bcforge_isa::{Features, Generation};

use super::Program;
use super::config::{Described, Pipeline};
use super::data::{Address, Data, Room};
use super::descriptor::{self, Descriptor};
use crate::FileType;
use crate::abi::space;
use crate::error::{Error, Fault, Result};
use crate::finish::encode::{Code, Reference};
use crate::limits::MAX_FRAME_BYTES;
use crate::pipeline::Compiled;
use crate::subtarget::Os;

const KERNEL_ALIGN: u64 = 256;
const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;

/// Instruction prefetch reads past the end of the code, so whole cache lines of `filler` follow it.
#[derive(Clone, Copy)]
pub(super) struct Padding {
    pub line_bytes: u64,
    pub lines: u64,
    pub filler: u32,
}

/// A global that this module defines.
pub(super) struct Unit {
    pub id: GlobalId,
    pub align: u64,
    pub contents: Contents,
}

pub(super) enum Contents {
    Function(Code, Option<Launch>),
    Data(SectionKind, Data),
    Zeros(u64),
    Alias(Address),
}

/// What a kernel is launched from.
pub(super) enum Launch {
    Descriptor(Descriptor),
    /// It stands in front of the code.
    Header(Box<KernelCode>),
}

pub(crate) fn write(program: &Program<'_>, functions: Vec<Compiled>) -> std::result::Result<Vec<u8>, Error> {
    let (module, os) = (program.module, program.subtarget.os);
    let resources = descriptor::resources(program, &functions);
    let (mut units, mut kernels, mut pipeline) = (Vec::new(), Vec::new(), Pipeline::default());
    let mut room = Room::default();
    // An object with no code yet, but with all that describes it.
    let mut object = Object { header: program.elf_header(), ..Object::default() };
    for (routine, compiled) in program.routines.iter().zip(functions) {
        let (id, needs) = (routine.id, resources[routine.id]);
        if u64::from(needs.stack_bytes) >= MAX_FRAME_BYTES * 32 / u64::from(routine.subtarget.wave_size()) {
            let message = format!("{} bytes of stack are more than a lane can have", needs.stack_bytes);
            return Err(Fault::limit(message).in_global(module, id));
        }
        let describe = || Descriptor::new(program, routine, needs, compiled.code.bytes.len());
        let launch = if os == Os::Hsa {
            kernels.extend(
                routine.kernel().map(|kernel| program.kernel_metadata(routine, kernel, needs, &compiled)),
            );
            routine.kernel().map(|_| Launch::Descriptor(describe()))
        } else {
            let described =
                Described { program, routine, compiled: &compiled, needs, descriptor: &describe().binary };
            if os == Os::Pal {
                pipeline.add(&described)
            } else {
                object.config.extend(described.config())
            }
            described.kernel_code().map(|header| Launch::Header(Box::new(header)))
        };
        let align = module.globals[id].align.map_or(1, ir::Align::bytes);
        let align = align.max(if routine.starts_wave() { KERNEL_ALIGN } else { 4 });
        room.take(0, align).map_err(|fault| fault.in_global(module, id))?;
        units.push(Unit { id, align, contents: Contents::Function(compiled.code, launch) });
    }
    let others = module.globals.variables().chain(module.globals.aliases()).chain(module.globals.ifuncs());
    for id in others.filter(|&id| program.defines(id)) {
        units.extend(program.unit(id, &mut room).map_err(|fault| fault.in_global(module, id))?);
    }
    object.metadata = (os == Os::Hsa).then(|| program.metadata(kernels));
    object.isa_name = (os != Os::Hsa).then(|| program.target_name());
    object.pal_metadata = (os == Os::Pal).then(|| pipeline.into_document());
    let file = match program.options.file_type {
        FileType::Assembly => return Ok(super::assembly::write(program, &units, &object).into_bytes()),
        FileType::Object => build_object(program, units, object)?.to_relocatable(),
        FileType::Loadable if os == Os::Hsa => build_object(program, units, object)?.to_loadable(),
        FileType::Loadable => return Err(Fault::unsupported("a loadable code object outside HSA").into()),
    };
    Ok(file.map_err(|error| Fault::invalid(error.to_string()))?)
}

impl Program<'_> {
    fn elf_header(&self) -> Header {
        let (os_abi, abi_version) = match self.subtarget.os {
            Os::Hsa => (64, self.code_object_version as u8 - 2),
            Os::Pal => (65, 0),
            Os::Mesa => (66, 0),
            Os::None => (0, 0),
        };
        // Outside HSA a setting has one bit, which says that it may be on.
        let bit = |setting, bit: u32| {
            if matches!(setting, bcforge_isa::Setting::Any | bcforge_isa::Setting::On) { bit } else { 0 }
        };
        let target = &self.subtarget;
        let flags = match target.os {
            Os::Hsa => target.elf_flags(),
            _ => u32::from(target.processor.elf_mach) | bit(target.xnack, 0x100) | bit(target.sramecc, 0x200),
        };
        Header { os_abi, abi_version, flags }
    }

    /// A variable or alias, unless it takes no room in the file.
    fn unit(&self, id: GlobalId, room: &mut Room) -> Result<Option<Unit>> {
        let (ctx, global) = (&self.module.ctx, &self.module.globals[id]);
        let is_bookkeeping = matches!(self.module.name_of(id), b"llvm.used" | b"llvm.compiler.used")
            || &ctx.names[global.section] == b"llvm.metadata";
        if is_bookkeeping || matches!(global.address_space(ctx), space::LOCAL | space::REGION) {
            return Ok(None);
        }
        let variable = match global.kind {
            GlobalKind::Variable(ref variable) if global.linkage != Linkage::Appending => variable,
            GlobalKind::Alias(aliasee) => {
                return Ok(Some(Unit { id, align: 1, contents: Contents::Alias(self.resolve(aliasee)?) }));
            }
            _ => return Err(Fault::unsupported("an ifunc, or a list of constructors,")),
        };
        let (size, value) = (self.layout.alloc_size(&ctx.types, global.ty), variable.initializer);
        let align =
            global.align.unwrap_or_else(|| self.layout.preferred_align(&ctx.types, global.ty)).bytes();
        let contents = match value.filter(|&value| {
            variable.is_constant || !(ctx.constants.is_zero(value) || ctx.constants.is_undefined(value))
        }) {
            None if size < u64::from(u32::MAX) << 8 => room.take(0, align).map(|()| Contents::Zeros(size))?,
            Some(value) => {
                room.take(size, align)?;
                let data = self.data(value, size as usize)?;
                // The loader must be able to write pointers.
                Contents::Data(
                    if variable.is_constant && data.pointers.is_empty() {
                        SectionKind::ReadOnly
                    } else {
                        SectionKind::Data
                    },
                    data,
                )
            }
            None => return Err(Fault::limit(format!("{size} bytes are too many for a variable"))),
        };
        Ok(Some(Unit { id, align, contents }))
    }

    /// The variable or function that an alias points into.
    fn resolve(&self, mut aliasee: ir::ConstId) -> Result<Address> {
        let mut addend = 0i64;
        loop {
            let (symbol, offset) = self.evaluate(aliasee)?;
            let symbol = symbol.ok_or_else(|| Fault::unsupported("an alias of a number"))?;
            addend = addend.wrapping_add(offset);
            match self.module.globals[symbol].kind {
                GlobalKind::Alias(next) => aliasee = next,
                _ => return Ok(Address { symbol, addend }),
            }
        }
    }

    /// A global's symbol, with no definition.
    pub(super) fn symbol(&self, id: GlobalId) -> Symbol {
        let global = &self.module.globals[id];
        let binding = match global.linkage {
            Linkage::External | Linkage::AvailableExternally => Binding::Global,
            linkage if linkage.is_local() => Binding::Local,
            _ => Binding::Weak,
        };
        let visibility = match global.visibility {
            ir::Visibility::Default => Visibility::Default,
            ir::Visibility::Hidden => Visibility::Hidden,
            ir::Visibility::Protected => Visibility::Protected,
        };
        let (types, layout) = (&self.module.ctx.types, &self.layout);
        let kind = match types.as_function(global.ty) {
            Some(_) if self.subtarget.os == Os::Mesa && super::routine::is_kernel(self.module, id) => {
                SymbolKind::MesaKernel
            }
            Some(_) => SymbolKind::Function,
            None if self.is_placed_by_driver(id) => SymbolKind::Lds {
                size: layout.alloc_size(types, global.ty),
                align: global.align.map_or(4, ir::Align::bytes),
            },
            None => SymbolKind::Data,
        };
        Symbol { name: self.symbol_name(id), kind, binding, visibility, definition: None }
    }

    pub(super) fn padding(&self) -> Option<Padding> {
        let (line_bytes, lines, filler) = match self.subtarget.generation() {
            _ if !matches!(self.subtarget.os, Os::Hsa | Os::Pal) => return None,
            _ if self.subtarget.has_feature(Features::CDNA2) => (64, 16, S_NOP),
            Generation::Gfx10 => (64, 3, S_CODE_END),
            Generation::Gfx11 | Generation::Gfx12 => (128, 3, S_CODE_END),
            _ => return None,
        };
        Some(Padding { line_bytes, lines, filler })
    }
}

struct ObjectBuilder<'a> {
    program: &'a Program<'a>,
    object: Object,
    indices: hashbrown::HashMap<super::Symbol, usize>,
}

fn build_object(program: &Program<'_>, units: Vec<Unit>, object: Object) -> Result<Object> {
    let mut builder = ObjectBuilder { program, object, indices: hashbrown::HashMap::new() };
    units.into_iter().for_each(|unit| builder.add(unit));
    if let Some(Padding { line_bytes, lines, filler }) = program.padding() {
        let text = builder.object.section_mut(SectionKind::Text);
        let end = text.size().next_multiple_of(line_bytes) + lines * line_bytes;
        pad(&mut text.bytes, end, filler);
        text.align = text.align.max(line_bytes);
    }
    match builder.object.symbols.iter().find(|symbol| symbol.name.contains(&0)) {
        Some(symbol) => {
            Err(Fault::invalid(format!("the name \"{}\" has a zero byte", symbol.name.escape_ascii())))
        }
        None => Ok(builder.object),
    }
}

fn pad(bytes: &mut Vec<u8>, end: u64, filler: u32) {
    bytes.extend((bytes.len()..end as usize).map(|at| filler.to_le_bytes()[at % 4]));
}

impl ObjectBuilder<'_> {
    fn symbol(&mut self, id: GlobalId) -> usize {
        self.index_of(super::Symbol::Global(id))
    }

    fn index_of(&mut self, symbol: super::Symbol) -> usize {
        *self.indices.entry(symbol).or_insert_with_key(|symbol| {
            self.object.symbols.push(match symbol {
                super::Symbol::Global(id) => self.program.symbol(*id),
                super::Symbol::Named(name) => Symbol {
                    name: name.to_vec(),
                    kind: SymbolKind::Data,
                    binding: Binding::Global,
                    visibility: Visibility::Default,
                    definition: None,
                },
            });
            self.object.symbols.len() - 1
        })
    }

    fn add_function(&mut self, id: GlobalId, align: u64, code: Code, launch: Option<Launch>) -> Definition {
        let header: &[u8] = if let Some(Launch::Header(header)) = &launch { &header.bytes } else { &[] };
        let place = self.append(SectionKind::Text, align, &[header, &code.bytes].concat());
        for Reference { offset, kind, symbol, addend } in code.references {
            let (offset, symbol) = (place.offset + (header.len() + offset) as u64, self.index_of(symbol));
            self.object.section_mut(SectionKind::Text).relocations.push(Relocation {
                offset,
                kind,
                symbol,
                addend,
            });
        }
        if let Some(Launch::Descriptor(descriptor)) = launch {
            self.add_descriptor(id, &descriptor.binary);
        }
        place
    }

    fn append(&mut self, kind: SectionKind, align: u64, bytes: &[u8]) -> Definition {
        let section = self.object.section_mut(kind);
        let offset = section.size().next_multiple_of(align);
        section.align = section.align.max(align);
        if kind != SectionKind::Zeroed {
            pad(&mut section.bytes, offset, if kind == SectionKind::Text { S_NOP } else { 0 });
            section.bytes.extend(bytes);
        }
        Definition { section: kind, offset, size: bytes.len() as u64 }
    }

    fn relocate(
        &mut self,
        within: Definition,
        offset: usize,
        kind: RelocationKind,
        Address { symbol, addend }: Address,
    ) {
        let relocation =
            Relocation { offset: within.offset + offset as u64, kind, symbol: self.symbol(symbol), addend };
        self.object.section_mut(within.section).relocations.push(relocation);
    }

    fn add(&mut self, Unit { id, align, contents }: Unit) {
        let index = self.symbol(id);
        self.object.symbols[index].definition = match contents {
            Contents::Function(code, launch) => Some(self.add_function(id, align, code, launch)),
            Contents::Data(section, data) => {
                let place = self.append(section, align, &data.bytes);
                data.pointers.iter().for_each(|&(offset, address)| {
                    self.relocate(place, offset, RelocationKind::Abs64, address)
                });
                Some(place)
            }
            Contents::Zeros(size) => {
                let place = self.append(SectionKind::Zeroed, align, &[]);
                self.object.section_mut(SectionKind::Zeroed).zeroed = place.offset + size;
                Some(Definition { size, ..place })
            }
            Contents::Alias(Address { symbol, addend }) => {
                let target = self.symbol(symbol);
                self.object.symbols[target]
                    .definition
                    .map(|at| Definition { offset: at.offset.wrapping_add_signed(addend), ..at })
            }
        };
    }

    fn add_descriptor(&mut self, kernel: GlobalId, descriptor: &KernelDescriptor) {
        let place = self.append(SectionKind::ReadOnly, KernelDescriptor::SIZE as u64, &descriptor.encode());
        let at = KernelDescriptor::ENTRY_OFFSET_AT;
        self.relocate(place, at, RelocationKind::Rel64, Address { symbol: kernel, addend: at as i64 });
        let code = self.symbol(kernel);
        let code = &mut self.object.symbols[code];
        let own = Symbol {
            name: [&code.name[..], b".kd"].concat(),
            kind: SymbolKind::Data,
            definition: Some(place),
            ..*code
        };
        // The descriptor holds a distance to the code, so nothing may replace that.
        if code.visibility == Visibility::Default {
            code.visibility = Visibility::Protected;
        }
        self.object.symbols.push(own);
    }
}
