//! What verifying gives.

use bcforge_ir::{BlockId, GlobalId, InstId, Module, NodeId};
use hashbrown::HashMap;

use crate::Code;

/// Where a fault is. With nothing set, it is in the module as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The function, variable, alias or ifunc.
    pub global: Option<GlobalId>,
    /// The block of that function.
    pub block: Option<BlockId>,
    /// The instruction in that block.
    pub inst: Option<InstId>,
    /// The metadata node, which may be attached to the above.
    pub node: Option<NodeId>,
}

impl Place {
    pub(crate) fn global(global: GlobalId) -> Self {
        Self { global: Some(global), ..Self::default() }
    }

    pub(crate) fn node(node: NodeId) -> Self {
        Self::default().with_node(node)
    }

    pub(crate) fn with_node(self, node: NodeId) -> Self {
        Self { node: Some(node), ..self }
    }

    /// The byte offset of the place in the text that the module was parsed from.
    pub fn position(&self, module: &Module) -> Option<usize> {
        let Some(global) = self.global else { return module.ctx.metadata.position(self.node?) };
        let body = module.bodies.get(global);
        let inst = self.inst.or_else(|| body?.insts(self.block?).first().copied());
        inst.and_then(|inst| body?.position(inst))
            .or(module.globals[global].position.map(|offset| offset as usize))
    }
}

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Its kind.
    pub code: Code,
    /// What is wrong and what was expected, on one line.
    pub message: String,
    /// Where it is.
    pub place: Place,
}

/// Every fault of a module, in the order of the text if it came from text.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Report {
    faults: Vec<Fault>,
}

impl Report {
    pub(crate) fn new(module: &Module, mut faults: Vec<Fault>) -> Self {
        faults.dedup();
        faults.sort_by_cached_key(|fault| fault.place.position(module).unwrap_or(usize::MAX));
        Self { faults }
    }

    /// The faults.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Whether there are none.
    pub fn is_valid(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether any is in the debug info. LLVM's readers then strip all of that, with a warning.
    pub fn has_broken_debug_info(&self) -> bool {
        self.faults.iter().any(|fault| fault.code.is_debug_info())
    }

    /// The faults that have one code and message, together, in order of first appearance.
    pub fn groups(&self) -> Vec<Vec<&Fault>> {
        let mut groups: Vec<Vec<&Fault>> = Vec::new();
        let mut indices = HashMap::new();
        for fault in &self.faults {
            let index = *indices.entry((fault.code, fault.message.as_str())).or_insert(groups.len());
            match groups.get_mut(index) {
                Some(group) => group.push(fault),
                None => groups.push(vec![fault]),
            }
        }
        groups
    }
}
