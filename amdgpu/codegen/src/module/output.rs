//! Gathers code, descriptors and data, and writes them as an object.

use bcforge_ir::{self as ir, GlobalId, GlobalKind, Linkage};
use bcforge_isa::Generation;
use bcforge_isa::code_object::{
    Binding, Definition, Header, KernelDescriptor, Metadata, Object, Relocation, RelocationKind, SectionKind,
    Symbol, SymbolKind, Visibility,
};
use cranelift_entity::SecondaryMap;

use super::Program;
use super::data::{Address, Data};
use super::descriptor::{self, Descriptor};
use crate::FileType;
use crate::abi::space;
use crate::error::{Error, Fault, Result};
use crate::finish::encode::Code;
use crate::limits::{MAX_DATA_BYTES, MAX_FRAME_BYTES};
use crate::pipeline::Compiled;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const KERNEL_ALIGN: u64 = 256;
const S_NOP: u32 = 0xbf80_0000;
pub(super) const S_CODE_END: u32 = 0xbf9f_0000;
/// Instruction prefetch reads up to this many cache lines past the end of the code.
pub(super) const PREFETCHED_LINES: u64 = 3;

/// A global that this module defines.
pub(super) struct Unit {
    pub id: GlobalId,
    pub align: u64,
    pub contents: Contents,
}

pub(super) enum Contents {
    Function(Code, Option<Descriptor>),
    Data(SectionKind, Data),
    Zeros(u64),
    Alias(Address),
}

pub(crate) fn write(program: &Program<'_>, functions: Vec<Compiled>) -> std::result::Result<Vec<u8>, Error> {
    let module = program.module;
    let resources = descriptor::resources(program, &functions);
    let (mut units, mut kernels) = (Vec::new(), Vec::new());
    for (routine, compiled) in program.routines.iter().zip(functions) {
        let (id, needs) = (routine.id, resources[routine.id]);
        let most = MAX_FRAME_BYTES * 32 / u64::from(routine.subtarget.wave_size());
        if u64::from(needs.stack_bytes) >= most {
            return Err(Fault::limit(format!(
                "{} bytes of stack are more than a lane can have",
                needs.stack_bytes
            ))
            .in_global(module, id));
        }
        kernels.extend(
            routine.kernel.as_ref().map(|kernel| program.kernel_metadata(routine, kernel, needs, &compiled)),
        );
        let descriptor = routine
            .kernel
            .as_ref()
            .map(|kernel| Descriptor::new(program, routine, kernel, needs, compiled.code.bytes.len()));
        let align = program.stated_align(id).map_err(|fault| fault.in_global(module, id))?;
        let align = align.max(Some(if descriptor.is_some() { KERNEL_ALIGN } else { 4 })).unwrap_or(1);
        units.push(Unit { id, align, contents: Contents::Function(compiled.code, descriptor) });
    }
    let others = module.globals.variables().chain(module.globals.aliases()).chain(module.globals.ifuncs());
    for id in others.filter(|&id| program.defines(id)) {
        units.extend(program.unit(id).map_err(|fault| fault.in_global(module, id))?);
    }
    let metadata = program.metadata(kernels);
    let file = match program.options.file_type {
        FileType::Assembly => return Ok(super::assembly::write(program, &units, &metadata).into_bytes()),
        FileType::Object => build_object(program, units, metadata)?.to_relocatable(),
        FileType::Loadable => build_object(program, units, metadata)?.to_loadable(),
    };
    Ok(file.map_err(|error| Fault::invalid(error.to_string()))?)
}

impl Program<'_> {
    fn stated_align(&self, id: GlobalId) -> Result<Option<u64>> {
        match self.module.globals[id].align.map(ir::Align::bytes) {
            Some(align) if align > MAX_DATA_BYTES => {
                Err(Fault::limit(format!("the alignment is above {MAX_DATA_BYTES}")))
            }
            align => Ok(align),
        }
    }

    /// A variable or alias, unless it takes no room in the file.
    fn unit(&self, id: GlobalId) -> Result<Option<Unit>> {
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
        let align = self
            .stated_align(id)?
            .unwrap_or_else(|| self.layout.preferred_align(&ctx.types, global.ty).bytes());
        let contents = match value.filter(|&value| {
            variable.is_constant || !(ctx.constants.is_zero(value) || ctx.constants.is_undefined(value))
        }) {
            None if size < u64::from(u32::MAX) << 8 => Contents::Zeros(size),
            Some(value) if size <= MAX_DATA_BYTES => {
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
            _ => return Err(Fault::limit(format!("{size} bytes are too many for a variable"))),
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
        let kind = if self.module.ctx.types.as_function(global.ty).is_some() {
            SymbolKind::Function
        } else {
            SymbolKind::Data
        };
        Symbol { name: self.symbol_name(id), kind, binding, visibility, definition: None }
    }

    /// The size of an instruction cache line, on the chips whose code must be padded.
    pub(super) fn padded_line(&self) -> Option<u64> {
        self.subtarget
            .is_rdna()
            .then(|| if self.subtarget.generation() >= Generation::Gfx11 { 128 } else { 64 })
    }
}

struct ObjectBuilder<'a> {
    program: &'a Program<'a>,
    object: Object,
    indices: SecondaryMap<GlobalId, Option<usize>>,
}

fn build_object(program: &Program<'_>, units: Vec<Unit>, metadata: Metadata) -> Result<Object> {
    let abi_version = program.code_object_version as u8 - 2;
    let header = Header { os_abi: ELFOSABI_AMDGPU_HSA, abi_version, flags: program.subtarget.elf_flags() };
    let object = Object { header, metadata: Some(metadata), ..Object::default() };
    let mut builder = ObjectBuilder { program, object, indices: SecondaryMap::new() };
    units.into_iter().for_each(|unit| builder.add(unit));
    if let Some(line) = program.padded_line() {
        let text = builder.object.section_mut(SectionKind::Text);
        let end = text.size().next_multiple_of(line) + PREFETCHED_LINES * line;
        pad(&mut text.bytes, end, S_CODE_END);
        text.align = text.align.max(line);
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
        *self.indices[id].get_or_insert_with(|| {
            self.object.symbols.push(self.program.symbol(id));
            self.object.symbols.len() - 1
        })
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
            Contents::Function(code, descriptor) => {
                let place = self.append(SectionKind::Text, align, &code.bytes);
                code.references.iter().for_each(|r| {
                    self.relocate(place, r.offset, r.kind, Address { symbol: r.symbol, addend: r.addend })
                });
                descriptor.into_iter().for_each(|descriptor| self.add_descriptor(id, &descriptor.binary));
                Some(place)
            }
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
