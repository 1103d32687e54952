//! The bitcode writer.
//!
//! One walk numbers what the module uses. Then each function is written on its own, in parallel, and
//! the blocks are joined in order. All metadata nodes stand at module level. There is no symbol table
//! for linkers: they make their own when a file has none.

mod abbreviations;
mod attributes;
mod constants;
mod function;
mod globals;
mod instructions;
mod metadata;
mod numbers;
mod summary;
mod types;

use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::{identification, module, operand_bundle_tags, strtab, sync_scope_names};
use bcforge_bitstream::{IR_MAGIC, Op, Writer};

use self::abbreviations::Abbreviations;
use self::function::FunctionWriter;
use self::numbers::Numbers;
use crate::error::{Error, Result};
use crate::text::spell_name;
use crate::{LlvmVersion, Module, Name, parallel};

/// What the identification block says. LLVM quotes it in its messages.
const PRODUCER: &str = concat!("bcforge", env!("CARGO_PKG_VERSION"));
/// Value numbers are relative, and names are in the string table.
const MODULE_VERSION: u64 = 2;
/// The width of abbreviation IDs in the blocks that have few abbreviations.
const NARROW: u32 = 3;

struct ModuleWriter<'a> {
    module: &'a Module,
    numbers: &'a Numbers,
    out: Writer,
    abbreviations: Abbreviations,
    strtab: Vec<u8>,
    /// The record being put together.
    fields: Vec<u64>,
}

/// Writes a module as LLVM 22 bitcode. The result depends on the module alone.
///
/// The module need not be valid, but it is an error if it has what bitcode cannot express, such as a
/// block used as a plain value or a body that was not read.
pub fn write(module: &Module) -> Result<Vec<u8>> {
    write_in_format(module, LlvmVersion::LATEST)
}

/// Writes records as `version` lays them out. The module must already hold only what that version has.
pub(crate) fn write_in_format(module: &Module, version: LlvmVersion) -> Result<Vec<u8>> {
    let numbers = Numbers::new(module, version)?;
    let mut out = Writer::new(IR_MAGIC);
    out.reserve(likely_size(module, &numbers));
    out.enter(IDENTIFICATION_BLOCK_ID, NARROW);
    out.record(identification::IDENTIFICATION_CODE_STRING, PRODUCER.as_bytes());
    out.record(identification::IDENTIFICATION_CODE_EPOCH, &[0u8]);
    out.leave();
    out.enter(MODULE_BLOCK_ID, NARROW);
    out.record(module::MODULE_CODE_VERSION, &[MODULE_VERSION]);
    let abbreviations = Abbreviations::define(&mut out, numbers.types.len());
    let mut writer = ModuleWriter {
        module,
        numbers: &numbers,
        out,
        abbreviations,
        strtab: Vec::new(),
        fields: Vec::new(),
    };
    if !writer.is_summary_only() {
        writer.module_contents()?;
    }
    writer.summary();
    writer.out.leave();
    writer.string_table();
    Ok(writer.out.finish())
}

/// A guess at the size of the file, which saves copying it as it grows.
fn likely_size(module: &Module, numbers: &Numbers) -> usize {
    const BYTES_PER_RECORD: usize = 11;
    // Most instructions that have a location have a record for it.
    let in_bodies: usize =
        module.definitions().map(|(_, body)| body.inst_count() + body.locations.len()).sum();
    let strings: usize = numbers.strings.iter().map(|&name| module.ctx.names[name].len()).sum();
    let names: usize = numbers.globals.iter().map(|&id| module.name_of(id).len()).sum();
    BYTES_PER_RECORD * (in_bodies + numbers.md_count() as usize) + strings + names
}

impl ModuleWriter<'_> {
    fn module_contents(&mut self) -> Result<()> {
        self.types();
        self.attributes();
        self.globals();
        let numbers = self.numbers;
        let value_of = |constant| numbers.value(constant);
        constants::write_block(
            &mut self.out,
            &self.abbreviations,
            self.module,
            numbers,
            &numbers.constants,
            &value_of,
        );
        self.metadata();
        self.names(
            OPERAND_BUNDLE_TAGS_BLOCK_ID,
            operand_bundle_tags::OPERAND_BUNDLE_TAG,
            &numbers.bundle_tags,
        );
        self.names(
            SYNC_SCOPE_NAMES_BLOCK_ID,
            sync_scope_names::SYNC_SCOPE_NAME,
            &self.module.ctx.sync_scopes,
        );
        self.bodies()
    }

    /// Writes the fields gathered so far as one record.
    fn emit(&mut self, code: u32) {
        self.out.record(code, &self.fields);
        self.fields.clear();
    }

    fn names(&mut self, block: u32, code: u32, names: &[Name]) {
        if !names.is_empty() {
            self.out.enter(block, NARROW);
            names.iter().for_each(|&name| self.out.record(code, &self.module.ctx.names[name]));
            self.out.leave();
        }
    }

    fn bodies(&mut self) -> Result<()> {
        let (module, numbers, abbreviations) = (self.module, self.numbers, &self.abbreviations);
        let definitions: Vec<_> = module.definitions().collect();
        let runs = parallel::runs(definitions.iter().map(|(_, body)| 4 + body.inst_count()));
        let blank = self.out.detached(FUNCTION_BLOCK_ID, abbreviations::WIDE);
        let writers = parallel::Spares::default();
        let write_run = |run: std::ops::Range<usize>| {
            let mut writer =
                writers.take().unwrap_or_else(|| FunctionWriter::new(module, numbers, abbreviations, &blank));
            let in_function =
                |id, cause: &str| Error::new(format!("in {}, {cause}", spell_name(b'@', module.name_of(id))));
            let write = |&(id, body): &_| writer.write(id, body).map_err(|cause| in_function(id, cause));
            let blocks = definitions[run].iter().map(write).collect::<Result<Vec<_>>>()?;
            writers.give(writer);
            Ok(blocks)
        };
        parallel::stream(&runs, write_run, |blocks: Result<Vec<_>>| {
            for block in blocks? {
                self.out.splice(&block);
            }
            Ok(())
        })
    }

    /// Adds a name to the string table, and its offset and size to the record.
    fn push_name(&mut self, name: &[u8]) {
        self.fields.extend([if name.is_empty() { 0 } else { self.strtab.len() as u64 }, name.len() as u64]);
        self.strtab.extend_from_slice(name);
    }

    fn string_table(&mut self) {
        self.out.enter(STRTAB_BLOCK_ID, NARROW);
        let blob = self.out.define(&[Op::Literal(strtab::STRTAB_BLOB.into()), Op::Blob]);
        self.out.blob(blob, strtab::STRTAB_BLOB, &[], &self.strtab);
        self.out.leave();
    }
}
