//! The blocks of a summary for link-time optimisation.

use bcforge_bitstream::codes::block::MODULE_STRTAB_BLOCK_ID;
use bcforge_bitstream::codes::module_strtab::MST_CODE_HASH;
use bcforge_bitstream::codes::summary::*;
use bcforge_bitstream::{BlockHeader, Reader};
use hashbrown::HashMap;

use super::LazyModule;
use super::records::{Fields, each_record, entry, missing, require, unknown};
use crate::bitcode::encoding::{SUMMARY_VERSION, decode_signed, edge_bits};
use crate::error::{Error, Result};
use crate::model::summary::*;

#[derive(Default)]
pub(super) struct SummaryState<'a> {
    /// The blocks wait until the globals have their names.
    blocks: Vec<(Reader<'a>, BlockHeader)>,
    hash: [u32; 5],
    /// The GUID of each value number, where the symbol table gives it.
    pub(super) old_guids: Vec<(u64, Guid)>,
}

struct SummaryReader<'r, 'a> {
    file: &'r mut LazyModule<'a>,
    summary: Summary,
    version: u64,
    guids: HashMap<u64, Guid>,
    modules: HashMap<u64, usize>,
    /// What the records before a function's own say of it.
    next: FunctionFacts,
    last: Option<Guid>,
    stack_ids: Vec<u64>,
    /// Call stacks that share their tails.
    stacks: Vec<u64>,
}

fn hash(fields: Fields<'_>) -> Result<[u32; 5]> {
    <[u64; 5]>::try_from(fields.0)
        .map(|words| words.map(|word| word as u32))
        .map_err(|_| Error::new("a hash is five words"))
}

/// Converts fields until there are none left.
fn repeated<'f, T>(
    mut fields: Fields<'f>,
    mut convert: impl FnMut(&mut Fields<'f>) -> Result<T>,
) -> Result<Vec<T>> {
    std::iter::from_fn(|| (!fields.is_empty()).then(|| convert(&mut fields))).collect()
}

fn array<const N: usize>(fields: &mut Fields<'_>) -> Result<[u64; N]> {
    fields.take(N as u64).map(|taken| std::array::from_fn(|index| taken.0[index]))
}

impl<'a> LazyModule<'a> {
    pub(super) fn summary_block(&mut self, reader: &mut Reader<'a>, block: &BlockHeader) -> Result<()> {
        self.summary.blocks.push((reader.clone(), *block));
        Ok(reader.skip(block)?)
    }

    pub(super) fn module_hash(&mut self, fields: Fields<'_>) -> Result<()> {
        hash(fields).map(|hash| self.summary.hash = hash)
    }

    pub(super) fn finish_summary(&mut self) -> Result<()> {
        let blocks = std::mem::take(&mut self.summary.blocks);
        if blocks.is_empty() {
            return Ok(());
        }
        let mut reader = SummaryReader {
            file: self,
            summary: Summary::default(),
            version: SUMMARY_VERSION,
            guids: HashMap::new(),
            modules: HashMap::new(),
            next: FunctionFacts::default(),
            last: None,
            stack_ids: Vec::new(),
            stacks: Vec::new(),
        };
        reader.add_own_module()?;
        for (number, guid) in std::mem::take(&mut reader.file.summary.old_guids) {
            reader.add_guid(number, guid);
        }
        for (mut stream, block) in blocks {
            each_record(&mut stream, &block, |code, fields, _| match block.id {
                MODULE_STRTAB_BLOCK_ID => reader.module_record(code, fields),
                _ => reader.record(code, fields),
            })?;
        }
        self.module.summary = Some(Box::new(reader.summary));
        Ok(())
    }
}

impl SummaryReader<'_, '_> {
    /// A file with globals summarises itself; one without holds the summary of a whole program.
    fn add_own_module(&mut self) -> Result<()> {
        let module = &self.file.module;
        for (number, id) in (0..).zip(module.globals.ids()) {
            self.file.budget.spend(module.source_filename.len() as u64).map_err(Error::new)?;
            let guid = guid_of(module, id);
            self.guids.insert(number, guid);
            self.summary.values.entry(guid).or_default().name = module.name_of(id).to_vec();
        }
        if !self.guids.is_empty() || self.file.summary.hash != [0; 5] {
            self.summary
                .modules
                .push(ModuleEntry { path: module.identifier.clone(), hash: self.file.summary.hash });
        }
        Ok(())
    }

    fn add_guid(&mut self, number: u64, guid: Guid) {
        self.guids.insert(number, guid);
        self.summary.values.entry(guid).or_default();
    }

    fn module_record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        if code == MST_CODE_HASH {
            self.summary
                .modules
                .last_mut()
                .ok_or_else(|| Error::new("a hash stands before any module"))?
                .hash = hash(fields)?;
        } else {
            self.modules.insert(fields.next()?, self.summary.modules.len());
            self.summary.modules.push(ModuleEntry { path: fields.bytes(), hash: [0; 5] });
        }
        Ok(())
    }

    fn value(&self, fields: &mut Fields<'_>) -> Result<Guid> {
        let number = fields.next()?;
        self.guids.get(&number).copied().ok_or_else(|| missing("summarised value", number))
    }

    fn name(&mut self, fields: &mut Fields<'_>) -> Result<Vec<u8>> {
        let name = self.file.strtab_slice(fields)?;
        self.file.budget.spend(name.len() as u64).map_err(Error::new).map(|()| name.to_vec())
    }

    fn record(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        match code {
            FS_VERSION => {
                self.version =
                    fields.decode("the version", |it| (1..=SUMMARY_VERSION).contains(&it).then_some(it))?
            }
            FS_FLAGS => self.summary.flags = fields.next()?,
            FS_BLOCK_COUNT => self.summary.block_count = fields.next()?,
            FS_VALUE_GUID => {
                let (number, first) = (fields.next()?, fields.next()?);
                self.add_guid(number, fields.optional().map_or(first, |low| first << 32 | low));
            }
            FS_PERMODULE..=FS_COMBINED_ALIAS
            | FS_PERMODULE_RELBF
            | FS_PERMODULE_VTABLE_GLOBALVAR_INIT_REFS => self.definition(code, fields)?,
            FS_COMBINED_ORIGINAL_NAME => {
                let last =
                    self.last.and_then(|guid| self.summary.values.get_mut(&guid)?.definitions.last_mut());
                last.ok_or_else(|| Error::new("an original name follows no value"))?.original_name =
                    Some(fields.next()?);
            }
            FS_CFI_FUNCTION_DEFS | FS_CFI_FUNCTION_DECLS => {
                self.summary.cfi_functions[(code - FS_CFI_FUNCTION_DEFS) as usize] =
                    repeated(fields, |fields| self.name(fields))?;
            }
            FS_TYPE_ID => self.type_resolution(fields)?,
            FS_TYPE_ID_METADATA => {
                let name = self.name(&mut fields)?;
                let tables = repeated(fields, |fields| Ok((fields.next()?, self.value(fields)?)))?;
                self.summary.compatible_tables.entry(name).or_default().extend(tables);
            }
            FS_STACK_IDS if self.version <= 11 => self.stack_ids = fields.0.to_vec(),
            FS_STACK_IDS => {
                self.stack_ids = repeated(fields, |fields| Ok(fields.next()? << 32 | fields.next()?))?
            }
            FS_CONTEXT_RADIX_TREE_ARRAY => self.stacks = fields.0.to_vec(),
            FS_ALLOC_CONTEXT_IDS => {}
            _ => self.function_detail(code, fields)?,
        }
        Ok(())
    }

    fn definition(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        /// Before version 3 there were no bits for "not eligible to import" and "live"; both held.
        const ONCE_IMPLIED: u64 = 0x30;
        let is_combined = matches!(
            code,
            FS_COMBINED | FS_COMBINED_PROFILE | FS_COMBINED_GLOBALVAR_INIT_REFS | FS_COMBINED_ALIAS
        );
        let guid = self.value(&mut fields)?;
        let module = if is_combined {
            self.modules.get(&fields.next()?).copied()
        } else {
            (!self.summary.modules.is_empty()).then_some(0)
        };
        let module = module.ok_or_else(|| Error::new("a summary belongs to no module"))?;
        let flags = fields.next()? | if self.version < 3 { ONCE_IMPLIED } else { 0 };
        let (kind, refs) = match code {
            FS_ALIAS | FS_COMBINED_ALIAS => (DefinitionKind::Alias(self.value(&mut fields).ok()), Vec::new()),
            FS_PERMODULE_GLOBALVAR_INIT_REFS
            | FS_COMBINED_GLOBALVAR_INIT_REFS
            | FS_PERMODULE_VTABLE_GLOBALVAR_INIT_REFS => {
                let own_flags = if self.version >= 5 { fields.next()? } else { 0 };
                let count = if code == FS_PERMODULE_VTABLE_GLOBALVAR_INIT_REFS {
                    fields.next()?
                } else {
                    fields.len() as u64
                };
                let refs = self.refs(fields.take(count)?, 0, 0)?;
                (
                    DefinitionKind::Variable(
                        own_flags,
                        repeated(fields, |fields| Ok((self.value(fields)?, fields.next()?)))?,
                    ),
                    refs,
                )
            }
            _ => self.function(code, is_combined, fields)?,
        };
        self.last = Some(guid);
        let definitions = &mut self.summary.values.entry(guid).or_default().definitions;
        // Nearly every value has just one.
        definitions.reserve_exact(usize::from(definitions.is_empty()));
        definitions.push(Definition { refs, ..Definition::new(module, flags, kind) });
        Ok(())
    }

    fn refs(&self, fields: Fields<'_>, read_only: u64, write_only: u64) -> Result<Vec<(Guid, RefAccess)>> {
        let access = |from_end: u64| match from_end.checked_sub(write_only) {
            None => RefAccess::WriteOnly,
            Some(rest) if rest < read_only => RefAccess::ReadOnly,
            Some(_) => RefAccess::Any,
        };
        repeated(fields, |fields| Ok((self.value(fields)?, access(fields.len() as u64))))
    }

    fn function(
        &mut self,
        code: u32,
        is_combined: bool,
        mut fields: Fields<'_>,
    ) -> Result<(DefinitionKind, Vec<(Guid, RefAccess)>)> {
        let mut facts = std::mem::take(&mut self.next);
        let mut since = |version: u64| if self.version >= version { fields.next() } else { Ok(0) };
        (facts.instructions, facts.flags) = (since(1)?, since(4)?);
        if is_combined {
            since(6)?;
        }
        let (count, read_only, write_only) = (since(1)?, since(5)?, since(7)?);
        let refs = self.refs(fields.take(count)?, read_only, write_only)?;
        let has_profile = code == FS_PERMODULE_PROFILE || code == FS_COMBINED_PROFILE;
        facts.calls = repeated(fields, |fields| {
            let mut edge = Edge { callee: self.value(fields)?, ..Edge::default() };
            if self.version == 1 {
                fields.take(1 + u64::from(has_profile))?;
            } else if has_profile {
                let bits = fields.next()?;
                (edge.hotness, edge.is_tail) =
                    (bits & (edge_bits::TAIL_WITH_HOTNESS - 1), bits & edge_bits::TAIL_WITH_HOTNESS != 0);
                entry(HOTNESS, edge.hotness, "hotness")?;
            } else if code == FS_PERMODULE_RELBF {
                let bits = fields.next()?;
                (edge.frequency, edge.is_tail) =
                    (bits & (edge_bits::TAIL_WITH_FREQUENCY - 1), bits & edge_bits::TAIL_WITH_FREQUENCY != 0);
            }
            Ok(edge)
        })?;
        Ok((DefinitionKind::Function(Box::new(facts)), refs))
    }

    /// A record that says more of the function whose record comes next.
    fn function_detail(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        match code {
            FS_TYPE_TESTS => self.next.type_tests = fields.0.to_vec(),
            FS_TYPE_TEST_ASSUME_VCALLS..=FS_TYPE_CHECKED_LOAD_CONST_VCALL => {
                let has_args = code >= FS_TYPE_TEST_ASSUME_CONST_VCALL;
                let calls = repeated(fields, |fields| {
                    let [ty, offset] = array(fields)?;
                    Ok(VirtualCall {
                        ty,
                        offset,
                        args: if has_args { std::mem::take(&mut fields.0).to_vec() } else { Vec::new() },
                    })
                })?;
                self.next.virtual_calls[(code - FS_TYPE_TEST_ASSUME_VCALLS) as usize].extend(calls);
            }
            FS_PARAM_ACCESS => self.next.params = repeated(fields, |fields| self.param_access(fields))?,
            FS_PERMODULE_CALLSITE_INFO | FS_COMBINED_CALLSITE_INFO => {
                let callee = self.value(&mut fields).ok();
                let depth = if code == FS_COMBINED_CALLSITE_INFO {
                    array::<2>(&mut fields)?[0]
                } else {
                    fields.len() as u64
                };
                let stack = self.stack(fields.take(depth)?.0)?;
                let clones = if code == FS_COMBINED_CALLSITE_INFO { fields.0.to_vec() } else { vec![0] };
                self.next.call_sites.push(CallSite { callee, clones, stack });
            }
            FS_PERMODULE_ALLOC_INFO | FS_COMBINED_ALLOC_INFO | FS_COMBINED_ALLOC_INFO_NO_CONTEXT => {
                self.allocation(code, fields)?
            }
            _ => return Err(unknown("the record", code)),
        }
        Ok(())
    }

    fn param_access(&self, fields: &mut Fields<'_>) -> Result<ParamAccess> {
        let range = |fields: &mut Fields<'_>| array(fields).map(|bounds: [u64; 2]| bounds.map(decode_signed));
        let (param, own_range, count) = (fields.next()?, range(fields)?, fields.next()?);
        let call = |_| fields.next().and_then(|param| Ok((self.value(fields)?, param, range(fields)?)));
        Ok(ParamAccess { param, range: own_range, calls: (0..count).map(call).collect::<Result<_>>()? })
    }

    fn stack(&self, indices: &[u64]) -> Result<Vec<u64>> {
        indices.iter().map(|&index| entry(&self.stack_ids, index, "stack ID")).collect()
    }

    /// A stack is its length and then its frames. A negative number jumps ahead to a shared tail.
    fn shared_stack(&mut self, mut position: u64) -> Result<Vec<u64>> {
        let length = entry(&self.stacks, position, "call stack")?;
        self.file.budget.spend(length).map_err(Error::new)?;
        let frame = |_| {
            position += 1;
            position += u64::from((entry(&self.stacks, position, "frame")? as i32).min(0).unsigned_abs());
            entry(&self.stacks, position, "frame")
        };
        self.stack(&(0..length).map(frame).collect::<Result<Vec<u64>>>()?)
    }

    fn allocation(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        let is_own = code == FS_PERMODULE_ALLOC_INFO;
        let count = if is_own && self.version < 10 { u64::MAX } else { fields.next()? };
        let version_count = if is_own { None } else { Some(fields.next()?) };
        let mut contexts = Vec::new();
        while (contexts.len() as u64) < count && !fields.is_empty() {
            let ty = fields.next()?;
            let stack = match code {
                FS_COMBINED_ALLOC_INFO_NO_CONTEXT => Vec::new(),
                _ if self.stacks.is_empty() => self.stack(fields.counted()?.0)?,
                _ => self.shared_stack(fields.next()?)?,
            };
            contexts.push((ty, stack));
        }
        let versions = version_count
            .map_or(Ok(vec![0]), |count| fields.take(count).map(|versions| versions.0.to_vec()))?;
        self.next.allocations.push(Allocation { versions, contexts });
        Ok(())
    }

    fn type_resolution(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (name, test) = (self.name(&mut fields)?, array(&mut fields)?);
        let by_offset = repeated(fields, |fields| {
            let ([offset, kind], implementation, count) =
                (array(fields)?, self.name(fields)?, fields.next()?);
            let by_arguments = (0..count)
                .map(|_| Ok((fields.counted()?.0.to_vec(), array(fields)?)))
                .collect::<Result<_>>()?;
            Ok((offset, Devirtualisation { kind, implementation, by_arguments }))
        })?;
        let resolution = TypeResolution { test, by_offset: by_offset.into_iter().collect() };
        require(
            self.summary.type_ids.insert((guid_of_name(&name), name), resolution).is_none(),
            "a type is resolved twice",
        )
    }
}
