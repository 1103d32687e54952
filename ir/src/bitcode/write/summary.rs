//! The blocks of a summary for link-time optimisation.
//!
//! A module's own hash is not written: it stands for the bytes of the file that it was made from.

use bcforge_bitstream::codes::block::{
    FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID, GLOBALVAL_SUMMARY_BLOCK_ID, MODULE_STRTAB_BLOCK_ID,
};
use bcforge_bitstream::codes::module_strtab::{MST_CODE_ENTRY, MST_CODE_HASH};
use bcforge_bitstream::codes::summary::*;
use hashbrown::HashMap;

use super::{ModuleWriter, NARROW};
use crate::bitcode::encoding::{SUMMARY_VERSION, edge_bits, encode_signed, summary_version};
use crate::model::summary::*;

struct SummaryWriter<'w, 'a> {
    file: &'w mut ModuleWriter<'a>,
    summary: &'a Summary,
    /// Whether this is the summary of a whole program, in a file of its own.
    is_combined: bool,
    numbers: HashMap<Guid, u64>,
    stack_indices: HashMap<u64, u64>,
    /// Where the next allocation's stack is among all of them.
    stack_position: u64,
}

impl ModuleWriter<'_> {
    /// As with `llvm-as`, a summary beside no function or variable is that of a whole program.
    pub(super) fn is_summary_only(&self) -> bool {
        let globals = &self.module.globals;
        self.module.summary.is_some() && globals.variables().chain(globals.functions()).next().is_none()
    }

    pub(super) fn summary(&mut self) {
        let module = self.module;
        let Some(summary) = &module.summary else { return };
        let is_combined = self.is_summary_only();
        let is_full =
            !is_combined && module.flag("ThinLTO").and_then(|flag| module.ctx.md_u64(flag)) == Some(0);
        if is_combined {
            self.module_paths(summary);
        }
        self.out.enter(
            if is_full { FULL_LTO_GLOBALVAL_SUMMARY_BLOCK_ID } else { GLOBALVAL_SUMMARY_BLOCK_ID },
            NARROW,
        );
        let (numbers, stack_indices) = Default::default();
        SummaryWriter { file: self, summary, is_combined, numbers, stack_indices, stack_position: 0 }
            .contents();
        self.out.leave();
    }

    fn module_paths(&mut self, summary: &Summary) {
        self.out.enter(MODULE_STRTAB_BLOCK_ID, NARROW);
        for (number, module) in (0..).zip(&summary.modules) {
            self.fields.extend([number].into_iter().chain(module.path.iter().map(|&byte| u64::from(byte))));
            self.emit(MST_CODE_ENTRY);
            self.out.record(MST_CODE_HASH, &module.hash);
        }
        self.out.leave();
    }
}

impl<'a> SummaryWriter<'_, 'a> {
    fn contents(&mut self) {
        let summary = self.summary;
        self.file.out.record(FS_VERSION, &[summary_version(self.file.numbers.version)]);
        self.file.out.record(FS_FLAGS, &[summary.flags]);
        let definitions = self.number_values();
        self.call_stacks(&definitions);
        definitions.iter().for_each(|&(guid, definition)| self.definition(guid, definition));
        for (code, names) in
            (FS_CFI_FUNCTION_DEFS..).zip(&summary.cfi_functions).filter(|(_, names)| !names.is_empty())
        {
            names.iter().for_each(|name| self.file.push_name(name));
            self.file.emit(code);
        }
        summary.type_ids.iter().for_each(|((_, name), resolution)| self.type_resolution(name, resolution));
        for (name, tables) in &summary.compatible_tables {
            self.file.push_name(name);
            self.file.fields.extend(tables.iter().flat_map(|(offset, table)| [*offset, self.numbers[table]]));
            self.file.emit(FS_TYPE_ID_METADATA);
        }
        if summary.block_count != 0 {
            self.file.out.record(FS_BLOCK_COUNT, &[summary.block_count]);
        }
    }

    /// Numbers the module's globals as the module does, and other values after them. Returns the
    /// definitions to write, with aliases last, since they refer to others.
    fn number_values(&mut self) -> Vec<(Guid, &'a Definition)> {
        let (module, numbers) = (self.file.module, self.file.numbers);
        let own = if self.is_combined { &[][..] } else { &numbers.globals };
        self.numbers.extend(own.iter().map(|&id| guid_of(module, id)).zip(0..));
        let mut definitions = Vec::new();
        for (number, (&guid, entry)) in (u64::from(numbers.value_count()) + 1..).zip(&self.summary.values) {
            let is_own = self.numbers.contains_key(&guid);
            if !is_own {
                self.numbers.insert(guid, number);
                let is_split = summary_version(numbers.version) == SUMMARY_VERSION;
                let fields: &[u64] =
                    if is_split { &[number, guid >> 32, guid & 0xFFFF_FFFF] } else { &[number, guid] };
                self.file.out.record(FS_VALUE_GUID, fields);
            }
            let count = if self.is_combined { usize::MAX } else { is_own.into() };
            definitions.extend(entry.definitions.iter().take(count).map(|definition| (guid, definition)));
        }
        definitions.sort_by_key(|(_, definition)| matches!(definition.kind, DefinitionKind::Alias(_)));
        definitions
    }

    /// Writes the IDs of all frames, and the stacks of all allocations one after another.
    fn call_stacks(&mut self, definitions: &[(Guid, &Definition)]) {
        let functions = definitions.iter().filter_map(|(_, it)| {
            if let DefinitionKind::Function(facts) = &it.kind { Some(facts) } else { None }
        });
        let allocations = functions
            .clone()
            .flat_map(|facts| &facts.allocations)
            .flat_map(|it| &it.contexts)
            .map(|(_, stack)| stack);
        for &id in functions
            .flat_map(|facts| &facts.call_sites)
            .map(|site| &site.stack)
            .chain(allocations.clone())
            .flatten()
        {
            let next = self.stack_indices.len() as u64;
            if *self.stack_indices.entry(id).or_insert(next) == next {
                self.file.fields.extend([id >> 32, id & 0xFFFF_FFFF]);
            }
        }
        self.emit_if_any(FS_STACK_IDS);
        for stack in allocations.filter(|_| !self.is_combined) {
            self.file.fields.extend(
                [stack.len() as u64].into_iter().chain(stack.iter().map(|id| self.stack_indices[id])),
            );
        }
        self.emit_if_any(FS_CONTEXT_RADIX_TREE_ARRAY);
    }

    fn emit_if_any(&mut self, code: u32) {
        if !self.file.fields.is_empty() {
            self.file.emit(code);
        }
    }

    fn pick(&self, own: u32, combined: u32) -> u32 {
        if self.is_combined { combined } else { own }
    }

    fn definition(&mut self, guid: Guid, definition: &Definition) {
        if let DefinitionKind::Function(facts) = &definition.kind {
            self.type_details(facts);
            self.profile_details(facts);
        }
        let mut refs: Vec<u64> = definition.refs.iter().map(|(guid, _)| self.numbers[guid]).collect();
        let (fields, numbers) = (&mut self.file.fields, &self.numbers);
        fields.extend(
            [numbers[&guid]]
                .into_iter()
                .chain(self.is_combined.then_some(definition.module as u64))
                .chain([definition.flags]),
        );
        let code = match &definition.kind {
            DefinitionKind::Alias(aliasee) => {
                fields.push(aliasee.map_or(0, |aliasee| numbers[&aliasee]));
                self.pick(FS_ALIAS, FS_COMBINED_ALIAS)
            }
            DefinitionKind::Variable(flags, _) if self.is_combined => {
                fields.extend([*flags].into_iter().chain(refs));
                FS_COMBINED_GLOBALVAR_INIT_REFS
            }
            DefinitionKind::Variable(flags, functions) => {
                refs.sort_unstable();
                fields.extend(
                    [*flags]
                        .into_iter()
                        .chain((!functions.is_empty()).then_some(refs.len() as u64))
                        .chain(refs),
                );
                fields.extend(functions.iter().flat_map(|(function, offset)| [numbers[function], *offset]));
                if functions.is_empty() {
                    FS_PERMODULE_GLOBALVAR_INIT_REFS
                } else {
                    FS_PERMODULE_VTABLE_GLOBALVAR_INIT_REFS
                }
            }
            DefinitionKind::Function(facts) => {
                let count =
                    |access: RefAccess| definition.refs.iter().filter(|it| it.1 == access).count() as u64;
                fields.extend(
                    [facts.instructions, facts.flags].into_iter().chain(self.is_combined.then_some(0)),
                );
                fields.extend(
                    [refs.len() as u64, count(RefAccess::ReadOnly), count(RefAccess::WriteOnly)]
                        .into_iter()
                        .chain(refs),
                );
                let bits =
                    |edge: &Edge| edge.hotness | (u64::from(edge.is_tail) * edge_bits::TAIL_WITH_HOTNESS);
                fields.extend(facts.calls.iter().flat_map(|edge| [numbers[&edge.callee], bits(edge)]));
                self.pick(FS_PERMODULE_PROFILE, FS_COMBINED_PROFILE)
            }
        };
        self.file.emit(code);
        self.file.fields.extend(definition.original_name.filter(|_| self.is_combined));
        self.emit_if_any(FS_COMBINED_ORIGINAL_NAME);
    }

    fn type_details(&mut self, facts: &FunctionFacts) {
        self.file.fields.extend(&facts.type_tests);
        self.emit_if_any(FS_TYPE_TESTS);
        for (code, calls) in (FS_TYPE_TEST_ASSUME_VCALLS..).zip(&facts.virtual_calls) {
            for call in calls {
                self.file.fields.extend([call.ty, call.offset]);
                if code >= FS_TYPE_TEST_ASSUME_CONST_VCALL {
                    self.file.fields.extend(&call.args);
                    self.file.emit(code);
                }
            }
            self.emit_if_any(code);
        }
        for access in &facts.params {
            let fields = &mut self.file.fields;
            fields.extend(
                [access.param]
                    .into_iter()
                    .chain(access.range.map(encode_signed))
                    .chain([access.calls.len() as u64]),
            );
            for (callee, param, range) in &access.calls {
                fields.extend([*param, self.numbers[callee]].into_iter().chain(range.map(encode_signed)));
            }
        }
        self.emit_if_any(FS_PARAM_ACCESS);
    }

    /// As with LLVM, a whole program's summary leaves out the stacks of its allocations.
    fn profile_details(&mut self, facts: &FunctionFacts) {
        for site in &facts.call_sites {
            let fields = &mut self.file.fields;
            fields.push(site.callee.map_or(0, |callee| self.numbers[&callee]));
            fields.extend(
                [site.stack.len() as u64, site.clones.len() as u64].into_iter().filter(|_| self.is_combined),
            );
            fields.extend(site.stack.iter().map(|id| self.stack_indices[id]));
            fields.extend(site.clones.iter().filter(|_| self.is_combined));
            self.file.emit(self.pick(FS_PERMODULE_CALLSITE_INFO, FS_COMBINED_CALLSITE_INFO));
        }
        for allocation in &facts.allocations {
            let fields = &mut self.file.fields;
            fields.extend(
                [allocation.contexts.len() as u64]
                    .into_iter()
                    .chain(self.is_combined.then_some(allocation.versions.len() as u64)),
            );
            for (ty, stack) in &allocation.contexts {
                fields.extend([*ty].into_iter().chain((!self.is_combined).then_some(self.stack_position)));
                self.stack_position += 1 + stack.len() as u64;
            }
            fields.extend(allocation.versions.iter().filter(|_| self.is_combined));
            self.file.emit(self.pick(FS_PERMODULE_ALLOC_INFO, FS_COMBINED_ALLOC_INFO_NO_CONTEXT));
        }
    }

    fn type_resolution(&mut self, name: &[u8], resolution: &TypeResolution) {
        self.file.push_name(name);
        self.file.fields.extend(resolution.test);
        for (&offset, result) in &resolution.by_offset {
            self.file.fields.extend([offset, result.kind]);
            self.file.push_name(&result.implementation);
            self.file.fields.push(result.by_arguments.len() as u64);
            for (args, values) in &result.by_arguments {
                self.file.fields.extend([args.len() as u64].iter().chain(args).chain(values));
            }
        }
        self.file.emit(FS_TYPE_ID);
    }
}
