//! The module's own records: its target, comdats and globals.

use bcforge_bitstream::codes::module::*;
use hashbrown::HashMap;

use super::ModuleWriter;
use crate::{Align, AttrSetId, ComdatId, ConstId, Function, Global, GlobalKind, Name, Variable};

/// An alignment as one more than its logarithm, or 0 for none.
pub(super) fn alignment(align: Option<Align>) -> u64 {
    align.map_or(0, |align| u64::from(align.log2()) + 1)
}

/// The things that globals refer to by a number from 1.
#[derive(Default)]
struct Indexes {
    sections: HashMap<Name, u64>,
    collectors: HashMap<Name, u64>,
    comdats: HashMap<ComdatId, u64>,
    /// The last attribute list that was given out.
    attribute_list: u64,
}

/// Gives `key` the next number, and returns whether it had none.
fn enrol<K: std::hash::Hash + Eq>(index: &mut HashMap<K, u64>, key: K) -> bool {
    let next = index.len() as u64 + 1;
    *index.entry(key).or_insert(next) == next
}

impl ModuleWriter<'_> {
    pub(super) fn globals(&mut self) {
        let module = self.module;
        let strings = [
            (MODULE_CODE_TRIPLE, module.triple.as_slice()),
            (MODULE_CODE_DATALAYOUT, module.data_layout.as_str().as_bytes()),
            (MODULE_CODE_ASM, &module.asm),
        ];
        strings
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .for_each(|(code, text)| self.out.record(code, text));
        self.out.record(MODULE_CODE_SOURCE_FILENAME, &module.source_filename);
        let mut indexes = self.indexes();
        for &id in &self.numbers.globals {
            let global = &module.globals[id];
            self.push_name(module.name_of(id));
            self.fields.push(self.numbers.ty(global.ty));
            match &global.kind {
                GlobalKind::Variable(variable) => self.variable(global, variable, &mut indexes),
                GlobalKind::Function(function) => {
                    self.function(global, function, module.is_declaration(id), &indexes)
                }
                GlobalKind::Alias(target) => self.indirect_symbol(MODULE_CODE_ALIAS, global, *target),
                GlobalKind::IFunc(target) => self.indirect_symbol(MODULE_CODE_IFUNC, global, *target),
            }
        }
    }

    /// Writes the sections, garbage collectors and comdats that are in use.
    fn indexes(&mut self) -> Indexes {
        let (module, names) = (self.module, &self.module.ctx.names);
        let mut indexes =
            Indexes { attribute_list: self.numbers.attribute_lists.len() as u64, ..Indexes::default() };
        for global in self.numbers.globals.iter().map(|&id| &module.globals[id]) {
            if !global.section.is_empty() && enrol(&mut indexes.sections, global.section) {
                self.out.record(MODULE_CODE_SECTIONNAME, &names[global.section]);
            }
            let gc = global.as_function().map_or(Name::EMPTY, |function| function.gc);
            if !gc.is_empty() && enrol(&mut indexes.collectors, gc) {
                self.out.record(MODULE_CODE_GCNAME, &names[gc]);
            }
            if let Some(id) = global.comdat.filter(|&id| enrol(&mut indexes.comdats, id)) {
                self.push_name(&names[module.comdats[id].name]);
                self.fields.push(module.comdats[id].selection.code());
                self.emit(MODULE_CODE_COMDAT);
            }
        }
        indexes
    }

    /// One more than the number of a constant, or 0 for none.
    fn optional_value(&self, constant: Option<ConstId>) -> u64 {
        constant.map_or(0, |constant| self.numbers.value(constant) + 1)
    }

    fn variable(&mut self, global: &Global, variable: &Variable, indexes: &mut Indexes) {
        const EXPLICIT_TYPE: u64 = 2;
        let has_attributes = variable.attributes != AttrSetId::EMPTY;
        indexes.attribute_list += u64::from(has_attributes);
        self.fields.extend([
            u64::from(global.address_space(&self.module.ctx)) << 2
                | EXPLICIT_TYPE
                | u64::from(variable.is_constant),
            self.optional_value(variable.initializer),
            global.linkage.code(),
            alignment(global.align),
            indexes.sections.get(&global.section).copied().unwrap_or(0),
            global.visibility.code(),
            global.thread_local.code(),
            global.unnamed_addr.code(),
            variable.externally_initialized.into(),
            global.dll_storage.code(),
            global.comdat.map_or(0, |id| indexes.comdats[&id]),
            if has_attributes { indexes.attribute_list } else { 0 },
            global.dso_local.into(),
        ]);
        self.push_name(&self.module.ctx.names[global.partition]);
        self.fields.extend([variable.sanitizer.into(), variable.code_model.map_or(0, |model| model.code())]);
        self.emit(MODULE_CODE_GLOBALVAR);
    }

    fn function(&mut self, global: &Global, function: &Function, is_declaration: bool, indexes: &Indexes) {
        self.fields.extend([
            function.convention.0.into(),
            is_declaration.into(),
            global.linkage.code(),
            self.numbers.attribute_list(function.attributes),
            alignment(global.align),
            indexes.sections.get(&global.section).copied().unwrap_or(0),
            global.visibility.code(),
            indexes.collectors.get(&function.gc).copied().unwrap_or(0),
            global.unnamed_addr.code(),
            self.optional_value(function.prologue),
            global.dll_storage.code(),
            global.comdat.map_or(0, |id| indexes.comdats[&id]),
            self.optional_value(function.prefix),
            self.optional_value(function.personality),
            global.dso_local.into(),
            global.address_space(&self.module.ctx).into(),
        ]);
        self.push_name(&self.module.ctx.names[global.partition]);
        self.emit(MODULE_CODE_FUNCTION);
    }

    fn indirect_symbol(&mut self, code: u32, global: &Global, target: ConstId) {
        let space = global.address_space(&self.module.ctx).into();
        self.fields.extend([
            space,
            self.numbers.value(target),
            global.linkage.code(),
            global.visibility.code(),
        ]);
        if code == MODULE_CODE_ALIAS {
            self.fields.extend([
                global.dll_storage.code(),
                global.thread_local.code(),
                global.unnamed_addr.code(),
            ]);
        }
        self.fields.push(global.dso_local.into());
        self.push_name(&self.module.ctx.names[global.partition]);
        self.emit(code);
    }
}
