//! The earlier forms of debug-info records.

use hashbrown::HashMap;

use super::LazyModule;
use super::nodes::Words;
use super::records::unknown;
use crate::debug_info::{
    compile_unit, composite_type, enumerator, expression_ops as ops, global_variable_expression,
    imported_entity, lexical_block, subprogram, subprogram_flags as sp_flags, subrange, subroutine_type,
};
use crate::error::Result;
use crate::model::uniquing::Merges;
use crate::{
    GlobalId, Md, MdKind, MdOperand, Metadata, Module, Name, NodeBuilder, NodeId, NodeKind, RecordKind,
    TypeId,
};

/// The bit of `flags` that marked a main subprogram before `spFlags` did.
const OLD_MAIN_FLAG: u64 = 1 << 21;

/// What old records leave to be done later.
#[derive(Default)]
pub(super) struct OldDebugInfo {
    /// A reserved node for each identifier that stands where a type should.
    type_references: HashMap<Name, NodeId>,
    types_by_identifier: HashMap<Name, NodeId>,
    /// Lists of types that may hold identifiers, each with the node reserved for its new form.
    type_lists: Vec<(Md, NodeId)>,
    /// Compile units with the subprograms that they listed.
    units: Vec<(Md, Md)>,
    /// The subprograms that pointed at their function, and the variables that pointed at their global.
    attachments: Vec<(GlobalId, Md)>,
    has_bare_variables: bool,
    has_old_declares: bool,
}

/// The words of an old record in today's order, or `None` if they are in it already.
#[inline]
pub(super) fn rearrange(kind: NodeKind, record: &[u64]) -> Option<Words> {
    /// A word that the old record did not have.
    const NEW: usize = usize::MAX;
    let order: &[usize] = match (kind, record.len(), record[0] >> 1) {
        (NodeKind::Subprogram, _, 0 | 1) => return Some(old_subprogram(record)),
        (NodeKind::Subrange, _, 0) => &[0],
        (NodeKind::Subrange, _, 1) => &[0, 1],
        (NodeKind::StringType, 8, _) => &[0, 1, 2, 3, 4, NEW, 5, 6, 7],
        // The last word was once the annotations and once the pointer authentication; LLVM drops it.
        (NodeKind::DerivedType, 14, _) => return Some(record[..13].into()),
        (NodeKind::Namespace, 5, _) => &[0, 1, 3],
        (NodeKind::Module, ..8, _) => &[0, NEW, 1, 2, 3, 4, 5],
        (NodeKind::TemplateValue, 5, _) => &[0, 1, 2, 3, NEW, 4],
        (NodeKind::GlobalVariable, _, 0 | 1) => &[0, 1, 2, 3, 4, 5, 6, 7, 8, 10, NEW, 11],
        (NodeKind::LocalVariable, 9.., 0) => &[0, 2, 3, 4, 5, 6, 7, 8],
        (NodeKind::ImportedEntity, 6, _) => &[0, 1, 2, 3, NEW, 5],
        _ => return None,
    };
    Some(order.iter().map(|&index| record.get(index).copied().unwrap_or(0)).collect())
}

/// A subprogram from before `spFlags`. Word 15 is its unit, was once its function, and for a while was left out.
fn old_subprogram(record: &[u64]) -> Words {
    let bit = |index: usize, flag: u64| if record[index] == 0 { 0 } else { flag };
    let flags = record[11] & sp_flags::VIRTUALITY
        | bit(7, sp_flags::LOCAL_TO_UNIT)
        | bit(8, sp_flags::DEFINITION)
        | bit(14, sp_flags::OPTIMIZED);
    let unit = if record[0] & 2 == 0 { 0 } else { record[15] };
    let mut words = Words::from_slice(&record[..7]);
    words.extend([record[9], record[10], flags, record[12], record[13], unit]);
    words.extend_from_slice(&record[if record.len() >= 19 { 16 } else { 15 }..]);
    words
}

pub(super) fn move_main_flag(node: &mut NodeBuilder) {
    let (flags, own_flags) = (node.node().int(subprogram::FLAGS), node.node().int(subprogram::SP_FLAGS));
    if flags & OLD_MAIN_FLAG != 0 {
        node.set_int(subprogram::FLAGS, flags & !OLD_MAIN_FLAG);
        node.set_int(subprogram::SP_FLAGS, own_flags | sp_flags::MAIN_SUBPROGRAM);
    }
}

fn variable_expression(metadata: &mut Metadata, variable: Md, expression: Md) -> Md {
    let mut node = NodeBuilder::new(NodeKind::GlobalVariableExpression);
    node.distinct = true;
    node.set(global_variable_expression::VAR, variable);
    node.set(
        global_variable_expression::EXPR,
        if expression.is_null() { metadata.expression(&[]).into() } else { expression },
    );
    metadata.add_unsettled(node.node()).into()
}

/// Sets one field of a distinct node.
fn set_field(metadata: &mut Metadata, id: NodeId, field: crate::debug_info::Field, md: Md) {
    let mut node = NodeBuilder::from(metadata.node(id));
    if node.distinct {
        node.set(field, md);
        metadata.update(id, node.node());
    }
}

fn elements(metadata: &Metadata, tuple: Md) -> Vec<Md> {
    metadata.node_of_kind(tuple, NodeKind::Tuple).map_or(Vec::new(), |node| node.refs.to_vec())
}

impl OldDebugInfo {
    /// `md`, or if it is an identifier, what will become the type that has it.
    #[inline]
    pub(super) fn type_reference(&mut self, metadata: &mut Metadata, md: Md) -> Md {
        md.as_string().map_or(md, |name| {
            (*self.type_references.entry(name).or_insert_with(|| metadata.reserve())).into()
        })
    }

    pub(super) fn apply(&mut self, merges: &Merges) {
        let units = self.units.iter_mut().flat_map(|(unit, list)| [unit, list]);
        units.chain(self.attachments.iter_mut().map(|(_, md)| md)).for_each(|md| *md = merges.apply(*md));
    }

    /// The elements of an expression in the form of version 3.
    pub(super) fn expression(&mut self, version: u64, written: &[u64]) -> Result<Vec<u64>> {
        let mut elements = written.to_vec();
        let fragment = elements.len().checked_sub(3);
        match version {
            3 => return Ok(elements),
            4.. => return Err(unknown("the version of expression", version)),
            _ => {}
        }
        if let Some(index) = fragment.filter(|&index| version == 0 && elements[index] == ops::BIT_PIECE) {
            elements[index] = ops::LLVM_FRAGMENT;
        }
        // A leading dereference used to happen last.
        if version <= 1 && elements.first() == Some(&ops::DEREF) {
            let end =
                fragment.filter(|&index| elements[index] == ops::LLVM_FRAGMENT).unwrap_or(elements.len());
            elements[..end].rotate_left(1);
        }
        self.has_old_declares |= version <= 1;
        // `plus` and `minus` used to take an argument.
        let (mut rest, mut upgraded) = (elements.as_slice(), Vec::new());
        while let Some((&operation, after)) = rest.split_first() {
            let count = match operation {
                ops::CONSTU | ops::MINUS | ops::PLUS => 1,
                ops::LLVM_FRAGMENT => 2,
                _ => 0,
            };
            let arguments;
            (arguments, rest) = after.split_at(count.min(after.len()));
            match operation {
                ops::PLUS => upgraded.extend([&[ops::PLUS_UCONST], arguments].concat()),
                ops::MINUS => upgraded.extend([&[ops::CONSTU], arguments, &[ops::MINUS]].concat()),
                _ => upgraded.extend([&[operation], arguments].concat()),
            }
        }
        Ok(upgraded)
    }

    /// The declaration of an argument used to start with a dereference that is now implied.
    pub(super) fn upgrade_declares(&self, module: &mut Module) {
        let metadata = &mut module.ctx.metadata;
        for (_, body) in module.bodies.iter_mut().filter(|_| self.has_old_declares) {
            for record in body.records.iter_mut().filter(|record| record.kind == RecordKind::Declare) {
                let expression = metadata.node_of_kind(record.expression, NodeKind::Expression);
                if let Some([ops::DEREF, rest @ ..]) = expression.map(|node| node.ints.to_vec()).as_deref()
                    && matches!(record.value, MdOperand::Local(value) if value.as_arg().is_some())
                {
                    record.expression = metadata.expression(rest).into();
                }
            }
        }
    }
}

impl LazyModule<'_> {
    /// The bounds of a subrange and the value of an enumerator, where the record has them as numbers.
    pub(super) fn old_numbers(&mut self, node: &mut NodeBuilder, record: &[u64]) {
        let mut int = |value: u64| Md::from(self.module.ctx.int(TypeId::I64, value));
        let unrotated = |word: u64| if word & 1 == 0 { word >> 1 } else { !(word >> 1) };
        match (node.kind, record[0] >> 1) {
            (NodeKind::Enumerator, _) => node.set(enumerator::VALUE, int(unrotated(record[1]))),
            (_, version @ (0 | 1)) => {
                node.set(subrange::LOWER_BOUND, int(unrotated(record[2])));
                if version == 0 {
                    node.set(subrange::COUNT, int(record[1]));
                }
            }
            _ => {}
        }
    }

    /// Defines a node, and notes what its record held that the node no longer does.
    #[inline]
    pub(super) fn define_debug_node(&mut self, node: &mut NodeBuilder, record: &[u64]) -> Result<()> {
        let is_first_version = record[0] >> 1 == 0;
        match node.kind {
            NodeKind::GlobalVariable if is_first_version => return self.define_old_variable(node, record),
            NodeKind::SubroutineType if is_first_version && record[2] != 0 => {
                let upgraded = self.module.ctx.metadata.reserve();
                self.metadata.old.type_lists.push((node.node().get(subroutine_type::TYPES), upgraded));
                node.set(subroutine_type::TYPES, upgraded.into());
            }
            _ => {}
        }
        let id = self.define_node(node)?;
        match node.kind {
            NodeKind::CompositeType if is_first_version => {
                if let Some(identifier) = node.node().get(composite_type::IDENTIFIER).as_string() {
                    let is_declaration = node.node().int(composite_type::FLAGS) & 1 << 2 != 0;
                    let known = self.metadata.old.types_by_identifier.entry(identifier).or_insert(id);
                    *known = if is_declaration { *known } else { id };
                }
            }
            NodeKind::CompileUnit if record[11] != 0 => {
                let subprograms = self.md_or_null(record[11])?;
                self.metadata.old.units.push((id.into(), subprograms));
            }
            NodeKind::Subprogram if is_first_version && record.len() >= 19 => {
                let function = self
                    .md_or_null(record[15])?
                    .as_const()
                    .and_then(|it| self.module.ctx.constants.as_global(it));
                let defined = function.filter(|&function| self.module.bodies.is_defined(function));
                self.metadata.old.attachments.extend(defined.map(|function| (function, id.into())));
            }
            _ => {}
        }
        Ok(())
    }

    /// A variable that pointed at its global, its constant value or its expression.
    fn define_old_variable(&mut self, node: &NodeBuilder, record: &[u64]) -> Result<()> {
        self.metadata.old.has_bare_variables = true;
        let target = self.md_or_null(record[9])?;
        let ctx = &mut self.module.ctx;
        let value =
            ctx.md_u64(target).map(|value| ctx.metadata.expression(&[ops::CONSTU, value, ops::STACK_VALUE]));
        if let Some(expression) = value.or(target.as_node()) {
            let variable = ctx.metadata.add_unsettled(node.node());
            let pair = variable_expression(&mut ctx.metadata, variable.into(), expression.into());
            return self.define_md(pair);
        }
        let global = target.as_const().and_then(|constant| ctx.constants.as_global(constant));
        let variable = self.define_node(node)?;
        self.metadata.old.attachments.extend(global.map(|global| (global, variable.into())));
        Ok(())
    }

    /// At the end of a block, says what the reserved nodes stand for.
    pub(super) fn resolve_old_type_references(&mut self) {
        let (old, merges, metadata) =
            (&mut self.metadata.old, &mut self.metadata.merges, &mut self.module.ctx.metadata);
        for (list, reserved) in std::mem::take(&mut old.type_lists) {
            match metadata
                .node_of_kind(list, NodeKind::Tuple)
                .filter(|node| !node.distinct)
                .map(NodeBuilder::from)
            {
                Some(mut tuple) => {
                    tuple.refs.iter_mut().for_each(|md| *md = old.type_reference(metadata, *md));
                    metadata.define(reserved, tuple.node());
                }
                None => merges.insert(reserved, list),
            }
        }
        for (identifier, reserved) in old.type_references.drain() {
            merges.insert(
                reserved,
                old.types_by_identifier.get(&identifier).map_or(identifier.into(), |&ty| ty.into()),
            );
        }
    }

    /// Turns round the links that old files had from units and subprograms.
    pub(super) fn upgrade_debug_info(&mut self) {
        let (old, module) = (&mut self.metadata.old, &mut self.module);
        let metadata = &mut module.ctx.metadata;
        for (unit, list) in old.units.drain(..) {
            for listed in elements(metadata, list).into_iter().filter_map(Md::as_node) {
                if metadata.kind(listed) == NodeKind::Subprogram {
                    set_field(metadata, listed, subprogram::UNIT, unit);
                }
            }
        }
        for (global, node) in
            old.attachments.drain(..).filter_map(|(global, md)| Some((global, md.as_node()?)))
        {
            module.globals[global].attach(MdKind::DBG, node);
        }
        let units = module.named_nodes("llvm.dbg.cu").iter().copied();
        let units: Vec<NodeId> =
            units.filter(|&unit| module.ctx.metadata.kind(unit) == NodeKind::CompileUnit).collect();
        if old.has_bare_variables {
            wrap_variables(module, &units);
        }
        units.iter().for_each(|&unit| move_local_imports(&mut module.ctx.metadata, unit));
    }
}

/// Puts each global variable's node inside a `DIGlobalVariableExpression`.
fn wrap_variables(module: &mut Module, units: &[NodeId]) {
    let metadata = &mut module.ctx.metadata;
    let wrap = |metadata: &mut Metadata, md: Md| match metadata.node_of_kind(md, NodeKind::GlobalVariable) {
        Some(_) => variable_expression(metadata, md, Md::NULL),
        None => md,
    };
    for &unit in units {
        let old = elements(metadata, metadata.node(unit).get(compile_unit::GLOBALS));
        let new: Vec<Md> = old.iter().map(|&md| wrap(metadata, md)).collect();
        if new != old {
            let list = metadata.tuple(&new);
            set_field(metadata, unit, compile_unit::GLOBALS, list.into());
        }
    }
    for attachment in module.globals.arena.values_mut().flat_map(|global| &mut global.attachments) {
        if attachment.kind == MdKind::DBG {
            attachment.node = wrap(metadata, attachment.node.into()).as_node().unwrap_or(attachment.node);
        }
    }
}

/// The subprogram that an imported entity is local to.
fn enclosing_subprogram(metadata: &Metadata, import: Md) -> Option<NodeId> {
    let mut scope =
        metadata.node_of_kind(import, NodeKind::ImportedEntity)?.get(imported_entity::SCOPE).as_node()?;
    for _ in 0..crate::limits::MAX_NESTING {
        match metadata.kind(scope) {
            NodeKind::Subprogram => return Some(scope),
            NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => {
                scope = metadata.node(scope).get(lexical_block::SCOPE).as_node()?
            }
            _ => break,
        }
    }
    None
}

/// Imports within a function were once listed by the unit, and now are by the subprogram.
fn move_local_imports(metadata: &mut Metadata, unit: NodeId) {
    let imports = elements(metadata, metadata.node(unit).get(compile_unit::IMPORTS));
    let (mut kept, mut moved) = (Vec::new(), std::collections::BTreeMap::<NodeId, Vec<Md>>::new());
    for import in imports {
        match enclosing_subprogram(metadata, import) {
            Some(owner) => moved.entry(owner).or_default().push(import),
            None => kept.push(import),
        }
    }
    if !moved.is_empty() {
        let list = metadata.tuple(&kept);
        set_field(metadata, unit, compile_unit::IMPORTS, list.into());
    }
    for (owner, imports) in moved {
        let retained =
            [elements(metadata, metadata.node(owner).get(subprogram::RETAINED_NODES)), imports].concat();
        let list = metadata.tuple(&retained);
        set_field(metadata, owner, subprogram::RETAINED_NODES, list.into());
    }
}
