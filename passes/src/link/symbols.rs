//! Matches the globals of two modules by name, and decides whose definition stays.

use bcforge_ir::text::spell_name;
use bcforge_ir::{
    Comdat, ComdatId, ConstId, Function, GlobalId, GlobalKind, Linkage, Module, Name, SelectionKind,
    UnnamedAddr, Variable, Visibility,
};
use hashbrown::HashMap;

use super::import::Importer;

/// Of two globals with one name the stronger stays, and the earlier if they are equally strong.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Declared,
    Copy,
    LinkOnce,
    Weak,
    /// With its size.
    Common(u64),
    Strong,
}

fn strength(module: &Module, id: GlobalId) -> Strength {
    match module.globals[id].linkage {
        _ if module.is_declaration(id) => Strength::Declared,
        Linkage::AvailableExternally => Strength::Copy,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Strength::LinkOnce,
        Linkage::Weak | Linkage::WeakOdr => Strength::Weak,
        Linkage::Common => {
            Strength::Common(module.data_layout.alloc_size(&module.ctx.types, module.globals[id].ty))
        }
        _ => Strength::Strong,
    }
}

fn elements(module: &mut Module, array: Option<ConstId>) -> Vec<ConstId> {
    let ctx = &mut module.ctx;
    let count = array.and_then(|array| ctx.types.element_count(ctx.constants.ty(array))).unwrap_or(0);
    (0..count).map_while(|index| ctx.element(array?, index)).collect()
}

impl Importer<'_> {
    /// Adds some globals, and gives those whose definitions were taken.
    pub fn add_globals(&mut self, part: &[GlobalId]) -> Vec<GlobalId> {
        let used = self.to.globals.ids().filter_map(|id| self.to.globals[id].comdat);
        let mut comdats: HashMap<Name, ComdatId> = used.map(|id| (self.to.comdats[id].name, id)).collect();
        let mut pairs = Vec::new();
        for &old in part {
            let new = self.global(old);
            // From now on, so that no other global of the source is matched with it by name.
            if self.from.globals[old].linkage.is_local() {
                self.to.globals[new].linkage = Linkage::Internal;
            }
            pairs.push((old, new));
        }
        let winners: Vec<_> = pairs.into_iter().filter(|&(old, new)| self.wins(old, new, &comdats)).collect();
        for &(old, new) in &winners {
            self.define(old, new);
            self.to.globals[new].comdat = self.from.globals[old].comdat.map(|id| {
                let Comdat { name, selection } = self.from.comdats[id];
                let name = self.name(name);
                *comdats.entry(name).or_insert_with(|| self.to.comdats.push(Comdat { name, selection }))
            });
        }
        winners.into_iter().map(|(_, new)| new).collect()
    }

    fn fail_on(&mut self, old: GlobalId, cause: &str) {
        self.fail(format!("{} {cause}", spell_name(b'@', self.from.name_of(old))));
    }

    /// The global that stands for one of the source. If there is none yet, it is declared.
    pub fn global(&mut self, old: GlobalId) -> GlobalId {
        if let Some(known) = self.globals[old] {
            return known;
        }
        let (source, name) = (&self.from.globals[old], self.from.name_of(old));
        let space = source.address_space(&self.from.ctx);
        let new = match self.to.global_named(name).filter(|_| !source.linkage.is_local()) {
            Some(namesake) if !self.to.globals[namesake].linkage.is_local() => {
                if self.to.globals[namesake].address_space(&self.to.ctx) != space {
                    self.fail_on(old, "is in another address space than before");
                }
                self.reconcile(old, namesake);
                namesake
            }
            local => {
                // A local global gives its name up, and takes it again with a suffix.
                local.into_iter().for_each(|id| self.to.globals.rename(&mut self.to.ctx, id, b""));
                let new = self.declare(old, space);
                local.into_iter().for_each(|id| self.to.globals.rename(&mut self.to.ctx, id, name));
                new
            }
        };
        self.globals[old] = Some(new);
        new
    }

    /// Leaves a global only what both modules promise of it.
    fn reconcile(&mut self, old: GlobalId, new: GlobalId) {
        let (source, global) = (&self.from.globals[old], &mut self.to.globals[new]);
        if global.visibility != Visibility::Hidden && source.visibility != Visibility::Default {
            global.visibility = source.visibility;
        }
        if global.unnamed_addr != source.unnamed_addr {
            let is_significant = [global.unnamed_addr, source.unnamed_addr].contains(&UnnamedAddr::None);
            global.unnamed_addr = if is_significant { UnnamedAddr::None } else { UnnamedAddr::Local };
        }
        if global.linkage == Linkage::ExternWeak && source.linkage != Linkage::ExternWeak {
            global.linkage = Linkage::External;
        }
        global.normalise_linkage();
    }

    fn declare(&mut self, old: GlobalId, space: u32) -> GlobalId {
        let source = &self.from.globals[old];
        let mut function = Function::default();
        if let Some(given) = source.as_function() {
            (function.convention, function.attributes) =
                (given.convention, self.attribute_list(given.attributes));
        }
        let mut variable = Variable::default();
        variable.is_constant = source.as_variable().is_some_and(|given| given.is_constant);
        let is_function = self.from.ctx.types.as_function(source.ty).is_some();
        let kind = if is_function { GlobalKind::Function(function) } else { GlobalKind::Variable(variable) };
        let ty = self.ty(source.ty);
        let new = self.to.globals.add(&mut self.to.ctx, self.from.name_of(old), ty, space, kind);
        self.copy_properties(old, new);
        let global = &mut self.to.globals[new];
        (global.visibility, global.unnamed_addr) = (source.visibility, source.unnamed_addr);
        if source.linkage == Linkage::ExternWeak {
            global.linkage = source.linkage;
        }
        new
    }

    fn copy_properties(&mut self, old: GlobalId, new: GlobalId) {
        let source = &self.from.globals[old];
        let (section, partition) = (self.name(source.section), self.name(source.partition));
        let global = &mut self.to.globals[new];
        (global.section, global.partition, global.align) = (section, partition, source.align);
        (global.dll_storage, global.thread_local) = (source.dll_storage, source.thread_local);
        global.dso_local = source.dso_local;
    }

    /// Whether the source's definition is to be taken.
    fn wins(&mut self, old: GlobalId, new: GlobalId, comdats: &HashMap<Name, ComdatId>) -> bool {
        let (theirs, ours) = (strength(self.from, old), strength(self.to, new));
        if let Some(Comdat { name, selection }) =
            self.from.globals[old].comdat.map(|id| self.from.comdats[id])
            && let Some(&earlier) = comdats.get(&self.name(name))
        {
            match (selection, self.to.comdats[earlier].selection) {
                (SelectionKind::Any, SelectionKind::Any) if ours != Strength::Declared => return false,
                (SelectionKind::Any, SelectionKind::Any)
                | (SelectionKind::NoDeduplicate, SelectionKind::NoDeduplicate) => {}
                _ => self.fail_on(
                    old,
                    "is in a comdat of both modules, and only `any` and `nodeduplicate` can be linked",
                ),
            }
        }
        let appends = [&self.from.globals[old], &self.to.globals[new]]
            .map(|global| global.linkage == Linkage::Appending);
        if (theirs, ours) == (Strength::Strong, Strength::Strong) && appends != [true, true] {
            self.fail_on(old, "is defined already");
        }
        theirs > ours || appends == [true, true]
    }

    fn define(&mut self, old: GlobalId, new: GlobalId) {
        let source = &self.from.globals[old];
        let (mut kind, mut ty) = (source.kind.clone(), self.ty(source.ty));
        match &mut kind {
            GlobalKind::Variable(variable) => variable.attributes = self.attribute_set(variable.attributes),
            GlobalKind::Function(function) => {
                (function.attributes, function.gc) =
                    (self.attribute_list(function.attributes), self.name(function.gc));
            }
            _ => {}
        }
        let mut imported = source.clone();
        imported.kind = kind;
        imported.map_operands(|operand| self.constant(operand));
        if self.to.globals[new].linkage == Linkage::Appending
            && let Some(variable) = imported.as_variable_mut()
        {
            variable.initializer = self.append(old, new, variable.initializer);
            ty = variable.initializer.map_or(ty, |all| self.to.ctx.constants.ty(all));
        }
        let attachments: Vec<_> =
            source.attachments.iter().map(|attachment| self.attachment(attachment)).collect();
        let earlier_align = self.to.globals[new].align.filter(|_| source.linkage == Linkage::Common);
        self.copy_properties(old, new);
        let global = &mut self.to.globals[new];
        (global.kind, global.ty, global.linkage, global.position) = (imported.kind, ty, source.linkage, None);
        global.align = global.align.max(earlier_align);
        global.attachments.clear();
        attachments.into_iter().for_each(|attachment| global.attach(attachment.kind, attachment.node));
        global.normalise_linkage();
        match self.from.bodies.get(old).map(|body| self.body(body)) {
            Some(body) => self.to.bodies.insert(new, body),
            None => self.to.bodies.remove(new),
        }
    }

    /// The array of an appending variable, followed by `more`.
    fn append(&mut self, old: GlobalId, new: GlobalId, more: Option<ConstId>) -> Option<ConstId> {
        let earlier = self.to.globals[new].as_variable()?.initializer;
        let ctx = &self.to.ctx;
        let [first, second] = [earlier, more].map(|array| ctx.types.element(ctx.constants.ty(array?), 0));
        let Some(element) = first.filter(|_| first == second) else {
            self.fail_on(old, "has elements of another type than before");
            return earlier;
        };
        let all = [elements(self.to, earlier), elements(self.to, more)].concat();
        let ty = self.to.ctx.types.array(element, all.len() as u64);
        Some(self.to.ctx.aggregate(ty, &all))
    }
}
