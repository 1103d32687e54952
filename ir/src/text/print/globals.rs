//! What stands at the top level of a module, other than functions and nodes.

use super::Printer;
use crate::{
    ConstId, Constant, Global, GlobalId, GlobalKind, Linkage, Name, ThreadLocal, Variable, Visibility,
};

impl Printer<'_> {
    /// Prints all that comes before the global variables.
    pub(super) fn header(&mut self) {
        let module = self.module;
        // A control character could end the comment, or drive a terminal.
        if let Ok(identifier @ [_, ..]) = str::from_utf8(&module.identifier).map(str::as_bytes)
            && !String::from_utf8_lossy(identifier).contains(char::is_control)
        {
            self.out.str("; ModuleID = '").bytes(identifier).str("'\n");
        }
        let settings = [
            ("source_filename = ", module.source_filename.as_slice()),
            ("target datalayout = ", module.data_layout.as_str().as_bytes()),
            ("target triple = ", &module.triple),
        ];
        for (key, value) in settings.into_iter().filter(|setting| !setting.1.is_empty()) {
            self.out.str(key).quoted(value).char(b'\n');
        }
        if !module.asm.is_empty() {
            self.word("\n");
            for line in module.asm.strip_suffix(b"\n").unwrap_or(&module.asm).split(|&byte| byte == b'\n') {
                self.out.str("module asm ").quoted(line).char(b'\n');
            }
        }
        self.type_definitions();
        self.comdat_definitions();
    }

    fn type_definitions(&mut self) {
        let types = &self.shared.types;
        if !types.defined.is_empty() {
            self.word("\n");
        }
        for &ty in &types.defined {
            self.ty(ty);
            if let Some(structure) = self.ctx.types.as_struct(ty) {
                types.printer(self.ctx).struct_body(self.out.str(" = type "), structure).char(b'\n');
            }
        }
    }

    fn comdat_definitions(&mut self) {
        let globals = &self.module.globals;
        let mut seen = vec![false; self.module.comdats.len()];
        for id in globals.functions().chain(globals.variables()).filter_map(|id| globals[id].comdat) {
            if !std::mem::replace(&mut seen[id.0 as usize], true) {
                let comdat = self.module.comdats[id];
                self.out.str("\n$").name(&self.ctx.names[comdat.name]);
                self.out.str(" = comdat ").str(comdat.selection.keyword()).char(b'\n');
            }
        }
    }

    /// Prints all that comes between the functions and the nodes.
    pub(super) fn trailer(&mut self) {
        let numbering = &self.shared.numbering;
        if !numbering.groups.is_empty() {
            self.word("\n");
        }
        numbering.groups.iter().for_each(|&set| self.group_definition(set));
        if !self.module.named_metadata.is_empty() {
            self.word("\n");
        }
        for named in &self.module.named_metadata {
            self.out.char(b'!').metadata_name(&self.ctx.names[named.name]).str(" = !{");
            for (index, &node) in named.nodes.iter().enumerate() {
                self.out.comma(index);
                self.md(node.into());
            }
            self.word("}\n");
        }
        if !numbering.nodes.is_empty() {
            self.word("\n");
        }
    }

    /// Prints a variable, an alias or an ifunc.
    pub(super) fn global(&mut self, id: GlobalId) {
        let global = &self.module.globals[id];
        self.global_name(id);
        self.word(" = ");
        if global.linkage == Linkage::External && self.module.is_declaration(id) {
            self.word("external ");
        }
        self.linkage_and_visibility(global);
        if !matches!(global.kind, GlobalKind::IFunc(_)) {
            self.out.word(global.dll_storage.keyword());
            match global.thread_local {
                ThreadLocal::No | ThreadLocal::GeneralDynamic => self.out.word(global.thread_local.keyword()),
                model => self.out.str("thread_local(").str(model.keyword()).str(") "),
            };
            self.out.word(global.unnamed_addr.keyword());
        }
        match &global.kind {
            GlobalKind::Variable(variable) => self.variable(global, variable),
            GlobalKind::Alias(target) => self.indirect_symbol("alias ", global, *target),
            GlobalKind::IFunc(target) => self.indirect_symbol("ifunc ", global, *target),
            GlobalKind::Function(_) => {}
        }
        self.word("\n");
    }

    pub(super) fn linkage_and_visibility(&mut self, global: &Global) {
        if global.linkage != Linkage::External {
            self.out.word(global.linkage.keyword());
        }
        if global.dso_local && !global.implies_dso_local() {
            self.word("dso_local ");
        }
        if global.visibility != Visibility::Default {
            self.out.word(global.visibility.keyword());
        }
    }

    fn variable(&mut self, global: &Global, variable: &Variable) {
        if let space @ 1.. = global.address_space(self.ctx) {
            self.out.str("addrspace(").number(space).str(") ");
        }
        if variable.externally_initialized {
            self.word("externally_initialized ");
        }
        self.word(if variable.is_constant { "constant " } else { "global " });
        self.ty(global.ty);
        if let Some(initializer) = variable.initializer {
            self.word(" ");
            self.constant(initializer);
        }
        self.optional_string(", section ", global.section);
        self.optional_string(", partition ", global.partition);
        if let Some(model) = variable.code_model {
            self.out.str(", code_model \"").str(model.keyword()).char(b'"');
        }
        for (bit, keyword) in Variable::SANITIZER_KEYWORDS.iter().enumerate() {
            if variable.sanitizer >> bit & 1 != 0 {
                self.out.str(", ").str(keyword);
            }
        }
        self.comdat_and_alignment(", ", global);
        self.attachments(", ", &global.attachments);
        self.group_reference(variable.attributes);
    }

    fn indirect_symbol(&mut self, keyword: &str, global: &Global, target: ConstId) {
        self.word(keyword);
        self.ty(global.ty);
        self.word(", ");
        match self.ctx.constants[target] {
            Constant::Cast(..) | Constant::Gep(_) | Constant::ExtractElement(_) => self.constant(target),
            _ => self.typed_constant(target),
        }
        self.optional_string(", partition ", global.partition);
        if matches!(global.kind, GlobalKind::IFunc(_)) {
            self.attachments(", ", &global.attachments);
        }
    }

    pub(super) fn optional_string(&mut self, key: &str, value: Name) {
        if !value.is_empty() {
            self.out.str(key).quoted(&self.ctx.names[value]);
        }
    }

    pub(super) fn comdat_and_alignment(&mut self, separator: &str, global: &Global) {
        if let Some(comdat) = global.comdat {
            self.out.str(separator).str("comdat");
            let name = self.module.comdats[comdat].name;
            if name != global.name() {
                self.out.str("($").name(&self.ctx.names[name]).char(b')');
            }
        }
        if let Some(align) = global.align {
            self.out.str(separator).str("align ").number(align.bytes());
        }
    }
}
