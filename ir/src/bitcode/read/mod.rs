//! The bitcode reader.
//!
//! Opening a module reads all but the bodies of its functions. A body is then read in three steps.
//! Its constants and metadata are interned, one function after another. Its instructions are decoded
//! against the module as it then stands, many functions at once. Last, its debug locations are interned.
//! So no lock is needed, and handles do not depend on the number of threads.

mod attributes;
mod batches;
mod body;
mod constants;
mod globals;
mod metadata;
mod nodes;
mod old_debug_info;
mod records;
mod summary;
mod tables;
mod types;

use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::{identification, module, strtab};
use bcforge_bitstream::{BlockHeader, BlockInfo, Entry, Reader, wrapper};
use hashbrown::HashMap;

pub use self::batches::Printed;
use self::globals::GlobalState;
use self::metadata::MetadataState;
use self::records::{Fields, each_record, locate, require, unknown};
use self::summary::SummaryState;
use self::tables::{FileType, Tables};
use crate::error::{Error, Result};
use crate::limits::{Budget, MAX_INPUT_BYTES};
use crate::parallel::Spares;
use crate::text::escaped;
use crate::{AttrSetId, Constant, GlobalId, Module, ReadOptions, upgrade};

/// The latest version of the module block: relative value numbers, and names in a string table.
const LATEST_VERSION: u64 = 2;

/// A module of which the functions' bodies are read only when asked for.
pub struct LazyModule<'a> {
    module: Module,
    keep_debug_info: bool,
    bytes: &'a [u8],
    strtab: &'a [u8],
    producer: Option<String>,
    budget: Budget,
    tables: Tables,
    /// The position that each attribute group applies to, and its attributes.
    groups: HashMap<u64, (u64, AttrSetId)>,
    globals: GlobalState,
    metadata: MetadataState,
    summary: SummaryState<'a>,
    /// The functions that have a body, in the order of their blocks, with their types.
    definitions: Vec<(GlobalId, FileType)>,
    unread: HashMap<GlobalId, Unread>,
    scratch: Spares<body::Scratch>,
}

/// Where a body is.
#[derive(Clone)]
struct Unread {
    block: BlockHeader,
    info: BlockInfo,
    ty: FileType,
}

impl<'a> LazyModule<'a> {
    /// Reads everything but the bodies, from bitcode with or without a wrapper header. Of several
    /// modules in one file, this is the first.
    pub fn open(bytes: &'a [u8], options: &ReadOptions) -> Result<LazyModule<'a>> {
        require(bcforge_bitstream::is_bitcode(bytes), "this is not LLVM bitcode")?;
        require(bytes.len() <= MAX_INPUT_BYTES, "the input is larger than the limit of 4 GiB")?;
        let identifier = options.identifier.clone();
        let mut reader = LazyModule {
            module: Module { source_filename: identifier.clone(), identifier, ..Module::default() },
            keep_debug_info: options.keep_debug_info,
            bytes: wrapper::unwrap(bytes)?,
            strtab: &[],
            producer: None,
            budget: Budget::for_input(bytes.len()),
            tables: Tables::default(),
            groups: HashMap::new(),
            globals: GlobalState::default(),
            metadata: MetadataState::default(),
            summary: SummaryState::default(),
            definitions: Vec::new(),
            unread: HashMap::new(),
            scratch: Spares::default(),
        };
        reader.top_level().map_err(|error| reader.with_producer(error))?;
        Ok(reader)
    }

    /// The module so far. Old intrinsics and attributes are still as the file has them.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Reads the bodies of these functions, passing over those that have none or are read already.
    pub fn load(&mut self, functions: &[GlobalId]) -> Result<()> {
        let wanted: Vec<_> = functions.iter().filter_map(|id| self.unread.remove_entry(id)).collect();
        self.read_bodies(&wanted).map_err(|error| self.with_producer(error))
    }

    /// Reads the remaining bodies, and upgrades the module.
    pub fn finish(mut self) -> Result<Module> {
        self.load(&self.definitions.iter().map(|&(id, _)| id).collect::<Vec<_>>())?;
        self.finish_as_loaded()
    }

    /// Makes declarations of the functions that were not read, and upgrades the module.
    pub fn finish_as_loaded(mut self) -> Result<Module> {
        self.scratch = Spares::default();
        for &id in self.unread.keys() {
            self.module.make_declaration(id);
        }
        // `print_in_batches` must do each of these steps too, or refuse the modules that need it.
        self.check_block_addresses().map_err(|error| self.with_producer(error))?;
        self.upgrade_debug_info();
        upgrade::upgrade(&mut self.module, upgrade::Source::Bitcode)?;
        self.metadata.old.upgrade_declares(&mut self.module);
        if !self.keep_debug_info {
            upgrade::drop_outdated_debug_info(&mut self.module);
        }
        Ok(self.module)
    }

    fn with_producer(&self, error: Error) -> Error {
        error.in_bitcode(0, |location| location.producer.clone_from(&self.producer))
    }

    fn warn_of_block(&mut self, block: &BlockHeader) {
        self.module
            .warnings
            .push(format!("skipped a block of unknown kind {} at bit {}", block.id, block.start));
    }

    /// Finds the module and the string table after it, which reading the module needs.
    fn top_level(&mut self) -> Result<()> {
        let mut reader = Reader::new(self.bytes)?;
        let mut found: Option<(Reader<'a>, BlockHeader)> = None;
        while let Entry::Block(block) = reader.next(&mut Vec::new())? {
            match block.id {
                IDENTIFICATION_BLOCK_ID if found.is_none() => self.identification(&mut reader, &block)?,
                STRTAB_BLOCK_ID if found.is_some() && self.strtab.is_empty() => {
                    self.string_table(&mut reader, &block)?
                }
                MODULE_BLOCK_ID => {
                    found.get_or_insert_with(|| (reader.clone(), block));
                    reader.skip(&block).map_err(|error| locate(error.into(), block.start, block.id, None))?;
                }
                IDENTIFICATION_BLOCK_ID | STRTAB_BLOCK_ID | SYMTAB_BLOCK_ID => reader.skip(&block)?,
                _ => {
                    reader.skip(&block)?;
                    self.warn_of_block(&block);
                }
            }
        }
        let no_module = || {
            Error::new("the file is cut short: it ends before any module")
                .in_bitcode(reader.position(), |_| {})
        };
        let (mut reader, block) = found.ok_or_else(no_module)?;
        self.module_block(&mut reader, &block)
            .map_err(|error| locate(error, reader.item_start(), block.id, None))
    }

    fn identification(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        each_record(reader, block, |code, mut fields, _| {
            match code {
                identification::IDENTIFICATION_CODE_STRING => self.producer = Some(escaped(&fields.bytes())),
                identification::IDENTIFICATION_CODE_EPOCH => {
                    fields.decode("the epoch", |epoch| (epoch == 0).then_some(()))?
                }
                _ => {}
            }
            Ok(())
        })
    }

    fn string_table(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        each_record(reader, block, |code, _, blob| {
            if code == strtab::STRTAB_BLOB {
                self.strtab = blob.unwrap_or_default();
            }
            Ok(())
        })
    }

    /// The bytes of the string table that the next two fields pick.
    fn strtab_slice(&self, fields: &mut Fields<'_>) -> Result<&'a [u8]> {
        let (offset, size) = (fields.next()?, fields.next()?);
        let slice = self.strtab.get(offset as usize..offset.saturating_add(size) as usize);
        slice.ok_or_else(|| match self.strtab {
            [] => Error::new("the file is cut short: the string table after the module is missing"),
            _ => Error::new("a name lies outside the string table"),
        })
    }

    fn module_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        reader.enter(block)?;
        let mut fields = Vec::new();
        loop {
            match reader.next(&mut fields)? {
                Entry::Record(record) => self
                    .module_record(record.code, Fields(&fields))
                    .map_err(|error| locate(error, reader.item_start(), block.id, Some(record.code)))?,
                Entry::Block(inner) => {
                    self.inner_block(reader, &inner)
                        .map_err(|error| locate(error, inner.start, inner.id, None))?;
                }
                Entry::End => break,
            }
        }
        require(self.unread.len() == self.definitions.len(), "a function that is defined has no body")?;
        self.finish_globals()?;
        self.module.ctx.types.check_all(&self.budget).map_err(|(_, cause)| Error::new(cause))?;
        self.finish_summary()
    }

    fn inner_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        match block.id {
            TYPE_BLOCK_ID_NEW => self.type_block(reader, block),
            PARAMATTR_GROUP_BLOCK_ID => {
                each_record(reader, block, |code, fields, _| self.attribute_group(code, fields))
            }
            PARAMATTR_BLOCK_ID => {
                each_record(reader, block, |code, fields, _| self.attribute_list(code, fields))
            }
            CONSTANTS_BLOCK_ID => self.constants_block(reader, block),
            METADATA_BLOCK_ID | METADATA_KIND_BLOCK_ID => self.metadata_block(reader, block),
            VALUE_SYMTAB_BLOCK_ID if self.tables.version < LATEST_VERSION => {
                self.old_symbol_table(reader, block)
            }
            GLOBALVAL_SUMMARY_BLOCK_ID | FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID | MODULE_STRTAB_BLOCK_ID => {
                self.summary_block(reader, block)
            }
            OPERAND_BUNDLE_TAGS_BLOCK_ID => each_record(reader, block, |_, fields, _| {
                self.tables.bundle_tags.push(self.module.ctx.names.intern(&fields.bytes()));
                Ok(())
            }),
            SYNC_SCOPE_NAMES_BLOCK_ID => each_record(reader, block, |_, fields, _| {
                let scope = self.module.ctx.sync_scope(&fields.bytes());
                self.tables
                    .sync_scopes
                    .push(scope.ok_or_else(|| Error::new("there are too many synchronisation scopes"))?);
                Ok(())
            }),
            FUNCTION_BLOCK_ID => {
                let next = self.definitions.get(self.unread.len());
                let &(id, ty) = next.ok_or_else(|| Error::new("there are more bodies than functions"))?;
                self.unread.insert(id, Unread { block: *block, info: reader.block_info().clone(), ty });
                Ok(reader.skip(block)?)
            }
            VALUE_SYMTAB_BLOCK_ID | USELIST_BLOCK_ID => Ok(reader.skip(block)?),
            _ => {
                self.warn_of_block(block);
                Ok(reader.skip(block)?)
            }
        }
    }

    fn module_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        match code {
            module::MODULE_CODE_VERSION => {
                self.tables.version =
                    fields.decode("the version", |version| (version <= LATEST_VERSION).then_some(version))?;
            }
            module::MODULE_CODE_TRIPLE => self.module.triple = fields.bytes(),
            module::MODULE_CODE_SOURCE_FILENAME => self.module.source_filename = fields.bytes(),
            module::MODULE_CODE_DATALAYOUT => {
                self.globals.layout = String::from_utf8_lossy(&fields.bytes()).into()
            }
            module::MODULE_CODE_ASM => {
                self.module.asm = fields.bytes();
                if self.module.asm.last().is_some_and(|&last| last != b'\n') {
                    self.module.asm.push(b'\n');
                }
            }
            module::MODULE_CODE_HASH => self.module_hash(fields)?,
            module::MODULE_CODE_DEPLIB
            | module::MODULE_CODE_VSTOFFSET
            | module::MODULE_CODE_METADATA_VALUES_UNUSED => {}
            _ => return self.global_record(code, fields)?.ok_or_else(|| unknown("the record", code)),
        }
        Ok(())
    }

    fn check_block_addresses(&self) -> Result<()> {
        let module = &self.module;
        module.ctx.constants.ids().try_for_each(|id| match module.ctx.constants[id] {
            Constant::BlockAddress(function, block) if !self.unread.contains_key(&function) => {
                let exists =
                    module.bodies.get(function).is_some_and(|body| (block.0 as usize) < body.block_count());
                require(exists, "a blockaddress names a block that its function does not have")
            }
            _ => Ok(()),
        })
    }
}
