//! Writes a module as text for an assembler.

use std::fmt::{self, Write};

use bcforge_ir::GlobalId;
use bcforge_isa::code_object::{Binding, KernelCode, Object, SectionKind, SymbolKind, Visibility};

use super::Program;
use super::data::Data;
use super::descriptor::Descriptor;
use super::output::{Contents, Launch, Padding, Unit};
use crate::subtarget::Os;

const BYTES_PER_LINE: usize = 16;

/// A symbol's name as an assembler reads it. What a quoted name cannot hold is spelt as `$` and hex digits.
pub(super) fn quote(name: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    if name.iter().all(is_plain)
        && name.first().is_some_and(|&first| !first.is_ascii_digit() && first != b'$')
    {
        return name.escape_ascii().to_string();
    }
    let mut out = String::from('"');
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            let _ = match c {
                '"' | '\\' => write!(out, "\\{c}"),
                _ if c.is_control() => write!(out, "${:02x}", u32::from(c)),
                _ => write!(out, "{c}"),
            };
        }
        out.extend(chunk.invalid().iter().map(|byte| format!("${byte:02x}")));
    }
    out + "\""
}

struct Writer<'a> {
    program: &'a Program<'a>,
    out: String,
}

/// `records` is an object with nothing but what describes the code.
pub(super) fn write(program: &Program<'_>, units: &[Unit], records: &Object) -> String {
    let mut writer = Writer { program, out: String::new() };
    writer.module(units, records).expect("writing to a string succeeds");
    writer.out
}

impl Writer<'_> {
    fn module(&mut self, units: &[Unit], records: &Object) -> fmt::Result {
        let program = self.program;
        if program.subtarget.os == Os::Hsa {
            writeln!(self.out, "\t.amdgcn_target \"{}\"", program.target_name())?;
            writeln!(self.out, "\t.amdhsa_code_object_version {}", program.code_object_version)?;
        }
        units.iter().try_for_each(|unit| self.unit(unit))?;
        if let Some(Padding { line_bytes, lines, filler }) = program.padding() {
            writeln!(self.out, "\n\t.text\n\t.p2alignl {}, {filler:#x}", line_bytes.ilog2())?;
            writeln!(self.out, "\t.fill {}, 4, {filler:#x}", lines * line_bytes / 4)?;
        }
        for id in program.module.globals.variables() {
            if let SymbolKind::Lds { size, align } = program.symbol(id).kind {
                let name = program.assembly_name(id);
                writeln!(self.out, "\t.globl\t{name}\n\t.amdgpu_lds {name}, {size}, {align}")?;
            }
        }
        for id in program.module.globals.ids().filter(|&id| !program.defines(id)) {
            let symbol = program.symbol(id);
            if symbol.binding == Binding::Weak || symbol.visibility != Visibility::Default {
                self.declare(id)?;
            }
        }
        self.records(records)
    }

    fn records(&mut self, records: &Object) -> fmt::Result {
        if !records.config.is_empty() {
            writeln!(self.out, "\n\t.section\t.AMDGPU.config,\"\",@progbits")?;
        }
        records
            .config
            .iter()
            .try_for_each(|[register, value]| writeln!(self.out, "\t.long\t{register:#x}, {value:#x}"))?;
        let documents = [
            ("metadata", records.metadata.as_ref().map(|hsa| hsa.to_node())),
            ("pal_metadata", records.pal_metadata.clone()),
        ];
        for (name, document) in documents.into_iter().filter_map(|(name, document)| Some((name, document?))) {
            writeln!(self.out, "\n\t.amdgpu_{name}\n{}\t.end_amdgpu_{name}", document.to_yaml())?;
        }
        Ok(())
    }

    fn header(&mut self, header: &KernelCode) -> fmt::Result {
        writeln!(self.out, "\t.amd_kernel_code_t")?;
        for (name, value) in header.changes(&self.program.subtarget) {
            writeln!(self.out, "\t\t{name} = {value}")?;
        }
        writeln!(self.out, "\t.end_amd_kernel_code_t")
    }

    fn section(&mut self, section: SectionKind, align: u64) -> fmt::Result {
        match section {
            SectionKind::ReadOnly => writeln!(self.out, "\n\t.section\t.rodata,\"a\",@progbits")?,
            SectionKind::Zeroed => writeln!(self.out, "\n\t.section\t.bss,\"aw\",@nobits")?,
            _ => writeln!(self.out, "\n\t{}", section.name())?,
        }
        writeln!(self.out, "\t.p2align\t{}", align.ilog2())
    }

    fn declare(&mut self, id: GlobalId) -> fmt::Result {
        let symbol = self.program.symbol(id);
        let name = quote(&symbol.name);
        let directives = [
            (symbol.binding == Binding::Global, "globl"),
            (symbol.binding == Binding::Weak, "weak"),
            (symbol.visibility == Visibility::Hidden, "hidden"),
            (symbol.visibility == Visibility::Protected, "protected"),
        ];
        directives
            .iter()
            .filter(|row| row.0)
            .try_for_each(|row| writeln!(self.out, "\t.{}\t{name}", row.1))?;
        if symbol.kind == SymbolKind::MesaKernel {
            writeln!(self.out, "\t.amdgpu_hsa_kernel {name}")?;
        } else if self.program.defines(id) {
            writeln!(
                self.out,
                "\t.type\t{name},@{}",
                if symbol.kind == SymbolKind::Function { "function" } else { "object" }
            )?;
        }
        Ok(())
    }

    fn unit(&mut self, unit: &Unit) -> fmt::Result {
        let name = self.program.assembly_name(unit.id);
        let section = match unit.contents {
            Contents::Function(..) => SectionKind::Text,
            Contents::Data(section, _) => section,
            Contents::Zeros(_) => SectionKind::Zeroed,
            Contents::Alias(target) => {
                self.declare(unit.id)?;
                return writeln!(
                    self.out,
                    "\t.set\t{name}, {}{:+}",
                    self.program.assembly_name(target.symbol),
                    target.addend
                );
            }
        };
        self.section(section, unit.align)?;
        self.declare(unit.id)?;
        writeln!(self.out, "{name}:")?;
        match &unit.contents {
            Contents::Function(code, launch) => {
                if let Some(Launch::Header(header)) = launch {
                    self.header(header)?;
                }
                self.out.push_str(&code.text);
            }
            Contents::Data(_, data) => self.data(data)?,
            Contents::Zeros(size) => writeln!(self.out, "\t.zero\t{size}")?,
            Contents::Alias(_) => {}
        }
        writeln!(self.out, "\t.size\t{name}, .-{name}")?;
        match &unit.contents {
            Contents::Function(_, Some(Launch::Descriptor(descriptor))) => self.descriptor(&name, descriptor),
            _ => Ok(()),
        }
    }

    fn descriptor(&mut self, name: &str, descriptor: &Descriptor) -> fmt::Result {
        self.section(SectionKind::ReadOnly, bcforge_isa::code_object::KernelDescriptor::SIZE as u64)?;
        writeln!(self.out, "\t.amdhsa_kernel {name}")?;
        descriptor
            .directives
            .iter()
            .try_for_each(|(key, value)| writeln!(self.out, "\t\t.amdhsa_{key} {value}"))?;
        writeln!(self.out, "\t.end_amdhsa_kernel")
    }

    fn data(&mut self, data: &Data) -> fmt::Result {
        let mut done = 0;
        for &(offset, address) in &data.pointers {
            self.bytes(&data.bytes[done..offset])?;
            writeln!(
                self.out,
                "\t.quad\t{}{:+}",
                self.program.assembly_name(address.symbol),
                address.addend
            )?;
            done = offset + 8;
        }
        self.bytes(&data.bytes[done..])
    }

    fn bytes(&mut self, bytes: &[u8]) -> fmt::Result {
        let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        for line in bytes[..end].chunks(BYTES_PER_LINE) {
            write!(self.out, "\t.byte\t{}", line[0])?;
            line[1..].iter().try_for_each(|byte| write!(self.out, ",{byte}"))?;
            writeln!(self.out)?;
        }
        if end < bytes.len() { writeln!(self.out, "\t.zero\t{}", bytes.len() - end) } else { Ok(()) }
    }
}
