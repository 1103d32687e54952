//! Writes Evergreen kernels, and the constants that they name, as text or as an object.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use bcforge_ir::GlobalId;
use bcforge_isa::code_object::{Binding, Definition, SectionKind, SymbolKind};
use bcforge_isa::evergreen::{self as isa, Chip, Encoded, Object, Relocation};
use cranelift_entity::EntityRef;

use super::Program;
use super::data::Room;
use crate::FileType;
use crate::error::{Error, Fault, Result};
use crate::r600::Kernel;

/// A constant variable. It lies in the code, after the kernels.
struct Table {
    id: GlobalId,
    align: u64,
    bytes: Vec<u8>,
}

impl Program<'_> {
    pub(crate) fn write_evergreen(
        &self,
        chip: Chip,
        kernels: &[Kernel<'_>],
    ) -> std::result::Result<Vec<u8>, Error> {
        let codes: Vec<Encoded> = kernels.iter().map(|kernel| kernel.code.encode()).collect();
        if let Some((kernel, _)) =
            kernels.iter().zip(&codes).find(|(_, code)| code.bytes.len() > isa::Program::MAX_BYTES)
        {
            let fault = Fault::limit(format!("the code takes more than {} bytes", isa::Program::MAX_BYTES));
            return Err(fault.in_global(self.module, kernel.routine.id));
        }
        let named: BTreeSet<GlobalId> =
            codes.iter().flat_map(|code| &code.references).map(|&(_, symbol)| global(symbol)).collect();
        let mut room = Room::default();
        let table =
            |id: GlobalId| self.table(id, &mut room).map_err(|fault| fault.in_global(self.module, id));
        let tables: Vec<Table> = named
            .iter()
            .copied()
            .filter(|&id| self.defines(id))
            .map(table)
            .collect::<std::result::Result<_, _>>()?;
        if self.options.file_type == FileType::Assembly {
            let mut text = String::new();
            self.evergreen_text(kernels, &tables, &mut text).expect("writing to a string succeeds");
            return Ok(text.into_bytes());
        }
        let object = self.evergreen_object(chip, kernels, &codes, &tables, &Vec::from_iter(named));
        if let Some(symbol) = object.symbols.iter().find(|symbol| symbol.name.contains(&0)) {
            return Err(Fault::invalid(format!(
                "the name \"{}\" has a zero byte",
                symbol.name.escape_ascii()
            ))
            .into());
        }
        Ok(object.write().map_err(|error| Fault::invalid(error.to_string()))?)
    }

    fn table(&self, id: GlobalId, room: &mut Room) -> Result<Table> {
        let (types, variable) = (&self.module.ctx.types, &self.module.globals[id]);
        let size = self.layout.alloc_size(types, variable.ty);
        let align = variable.align.unwrap_or_else(|| self.layout.preferred_align(types, variable.ty)).bytes();
        let value = variable.as_variable().and_then(|variable| variable.initializer);
        let value = value.ok_or_else(|| Fault::unsupported("the address of anything but a variable"))?;
        room.take(size, align)?;
        Ok(Table { id, align, bytes: self.data(value, size as usize)?.bytes })
    }

    /// The symbols are those of `named`, which is sorted, and then those of the kernels.
    fn evergreen_object(
        &self,
        chip: Chip,
        kernels: &[Kernel<'_>],
        codes: &[Encoded],
        tables: &[Table],
        named: &[GlobalId],
    ) -> Object {
        let symbols = named
            .iter()
            .copied()
            .chain(kernels.iter().map(|kernel| kernel.routine.id))
            .map(|id| self.symbol(id))
            .collect();
        let configs = kernels.iter().map(|kernel| kernel.config).collect();
        let mut object = Object { chip, text: Vec::new(), symbols, relocations: Vec::new(), configs };
        let symbol_of = |id: GlobalId| named.partition_point(|&other| other < id);
        for (symbol, code) in (named.len()..).zip(codes) {
            let start = define(&mut object, symbol, Object::FUNCTION_ALIGN, &code.bytes);
            let relocation = |&(offset, symbol): &(u32, u32)| Relocation {
                offset: start as u32 + offset,
                symbol: symbol_of(global(symbol)),
            };
            object.relocations.extend(code.references.iter().map(relocation));
        }
        for table in tables {
            define(&mut object, symbol_of(table.id), table.align as usize, &table.bytes);
        }
        object
    }

    fn evergreen_text(&self, kernels: &[Kernel<'_>], tables: &[Table], out: &mut String) -> fmt::Result {
        const BYTES_PER_LINE: usize = 16;
        for Kernel { routine, code, config } in kernels {
            writeln!(out, "\t.section\t.AMDGPU.config,\"\",@progbits")?;
            config.words().iter().try_for_each(|word| writeln!(out, "\t.long\t{word}"))?;
            let text = code.text(&|symbol| self.assembly_name(global(symbol)));
            self.evergreen_definition(routine.id, Object::FUNCTION_ALIGN as u64, &text, out)?;
            writeln!(out, "\t;SQ_PGM_RESOURCES:STACK_SIZE = {}", config.stack_entries)?;
        }
        for Table { id, align, bytes } in tables {
            let line = |bytes: &[u8]| {
                format!("\t.byte\t{}\n", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(","))
            };
            self.evergreen_definition(
                *id,
                *align,
                &bytes.chunks(BYTES_PER_LINE).map(line).collect::<String>(),
                out,
            )?;
        }
        Ok(())
    }

    fn evergreen_definition(
        &self,
        id: GlobalId,
        align: u64,
        contents: &str,
        out: &mut String,
    ) -> fmt::Result {
        let (name, symbol) = (self.assembly_name(id), self.symbol(id));
        writeln!(out, "\t.text")?;
        match symbol.binding {
            Binding::Global => writeln!(out, "\t.globl\t{name}")?,
            Binding::Weak => writeln!(out, "\t.weak\t{name}")?,
            Binding::Local => {}
        }
        let kind = if symbol.kind == SymbolKind::Function { "function" } else { "object" };
        writeln!(
            out,
            "\t.p2align\t{}\n\t.type\t{name},@{kind}\n{name}:\n{contents}\t.size\t{name}, .-{name}",
            align.ilog2()
        )
    }
}

fn global(symbol: u32) -> GlobalId {
    GlobalId::new(symbol as usize)
}

/// Appends the contents of a symbol, and returns where they start.
fn define(object: &mut Object, symbol: usize, align: usize, bytes: &[u8]) -> usize {
    let start = object.text.len().next_multiple_of(align);
    object.text.resize(start, 0);
    object.text.extend(bytes);
    object.symbols[symbol].definition =
        Some(Definition { section: SectionKind::Text, offset: start as u64, size: bytes.len() as u64 });
    start
}
