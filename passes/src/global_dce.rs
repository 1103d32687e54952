//! Removes the globals that nothing can reach.

use bcforge_ir::{Body, ComdatId, ConstId, Constant, Global, GlobalId, Linkage, MdOperand, Module, NodeId};
use cranelift_entity::{EntitySet, SecondaryMap};

/// Whether the language lets a definition go when its own module does not use it.
pub(crate) fn is_discardable(global: &Global) -> bool {
    use Linkage::*;
    matches!(global.linkage, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally)
}

/// Removes unused declarations, and the unused definitions that `may_go`.
pub(crate) fn run(module: &mut Module, may_go: impl Fn(&Global) -> bool) -> bool {
    let mut reach = Reach::new(module);
    for id in module.globals.ids().filter(|&id| !module.is_declaration(id) && !may_go(&module.globals[id])) {
        reach.add(id);
    }
    // Metadata may name a global too, and cannot be left dangling.
    let metadata = &module.ctx.metadata;
    for node in (0..metadata.count() as u32).map(NodeId::from_u32) {
        metadata
            .node(node)
            .refs
            .iter()
            .filter_map(|md| md.as_const())
            .for_each(|id| reach.add_constant(module, id));
    }
    while let Some(id) = reach.next() {
        reach.follow(module, id);
    }
    let dead: Vec<GlobalId> = module.globals.ids().filter(|&id| !reach.contains(id)).collect();
    dead.iter().for_each(|&id| module.bodies.remove(id));
    module.globals.retain(|id, _| reach.contains(id));
    !dead.is_empty()
}

/// The globals reached so far, some of which are still to be followed.
pub(crate) struct Reach {
    globals: EntitySet<GlobalId>,
    constants: EntitySet<ConstId>,
    work: Vec<GlobalId>,
    /// The members of the comdats that have not been reached. They stay or go together.
    groups: SecondaryMap<ComdatId, Vec<GlobalId>>,
}

impl Reach {
    pub fn new(module: &Module) -> Reach {
        let mut groups: SecondaryMap<ComdatId, Vec<GlobalId>> = SecondaryMap::new();
        for id in module.globals.ids() {
            module.globals[id].comdat.into_iter().for_each(|comdat| groups[comdat].push(id));
        }
        Reach { globals: EntitySet::new(), constants: EntitySet::new(), work: Vec::new(), groups }
    }

    pub fn contains(&self, id: GlobalId) -> bool {
        self.globals.contains(id)
    }

    pub fn add(&mut self, id: GlobalId) {
        if self.globals.insert(id) {
            self.work.push(id);
        }
    }

    /// A global that has been reached but not yet handed out.
    pub fn next(&mut self) -> Option<GlobalId> {
        self.work.pop()
    }

    /// Adds all that the definition of a global refers to.
    pub fn follow(&mut self, module: &Module, id: GlobalId) {
        let global = &module.globals[id];
        global.operands().for_each(|operand| self.add_constant(module, operand));
        if let Some(comdat) = global.comdat {
            std::mem::take(&mut self.groups[comdat]).into_iter().for_each(|member| self.add(member));
        }
        if let Some(body) = module.bodies.get(id) {
            self.follow_body(module, body);
        }
    }

    fn follow_body(&mut self, module: &Module, body: &Body) {
        for inst in body.all_insts() {
            for operand in body.operands(inst) {
                operand.as_const().into_iter().for_each(|id| self.add_constant(module, id));
                operand
                    .as_metadata()
                    .into_iter()
                    .for_each(|id| self.add_md_operand(module, body.md_operand(id)));
            }
            for record in body.records(inst) {
                self.add_md_operand(module, &record.value);
                record.assign.iter().for_each(|assign| self.add_md_operand(module, &assign.address));
            }
        }
    }

    fn add_md_operand(&mut self, module: &Module, operand: &MdOperand) {
        match operand {
            MdOperand::Md(md) => md.as_const().into_iter().for_each(|id| self.add_constant(module, id)),
            MdOperand::ArgList(values) => values
                .iter()
                .filter_map(|value| value.as_const())
                .for_each(|id| self.add_constant(module, id)),
            _ => {}
        }
    }

    fn add_constant(&mut self, module: &Module, id: ConstId) {
        if self.constants.insert(id) {
            match &module.ctx.constants[id] {
                Constant::Global(global) | Constant::BlockAddress(global, _) => self.add(*global),
                other => other.operands().iter().for_each(|&operand| self.add_constant(module, operand)),
            }
        }
    }
}
