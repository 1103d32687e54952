//! A module, and the interned things that its parts share.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use hashbrown::HashMap;

use super::attachment::FIXED_KINDS;
use crate::limits::MAX_SYNC_SCOPES;
use crate::{
    Attributes, Body, Comdat, ComdatId, Constants, DataLayout, GlobalId, GlobalKind, Globals, Md, MdKind,
    Metadata, Name, Names, NodeId, SyncScope, Types, Value,
};

/// Everything that a module interns.
#[derive(Clone, Debug)]
pub struct Context {
    /// Strings.
    pub names: Names,
    /// Types.
    pub types: Types,
    /// Constants. Their constructors are methods of the context.
    pub constants: Constants,
    /// Attribute sets and lists.
    pub attributes: Attributes,
    /// Metadata nodes.
    pub metadata: Metadata,
    pub(crate) md_kinds: Vec<Name>,
    md_kind_by_name: HashMap<Name, MdKind>,
    pub(crate) sync_scopes: Vec<Name>,
    /// The number last appended to a global's name to make it unique.
    pub(crate) last_suffix: u32,
}

impl Default for Context {
    fn default() -> Context {
        let mut names = Names::default();
        let sync_scopes = vec![names.intern(b"singlethread"), Name::EMPTY];
        let mut ctx = Context {
            names,
            types: Types::default(),
            constants: Constants::default(),
            attributes: Attributes::default(),
            metadata: Metadata::default(),
            md_kinds: Vec::new(),
            md_kind_by_name: HashMap::new(),
            sync_scopes,
            last_suffix: 0,
        };
        for name in FIXED_KINDS {
            ctx.md_kind(name.as_bytes());
        }
        ctx
    }
}

impl Context {
    /// The kind of attachment with this name, which is registered if it is new.
    pub fn md_kind(&mut self, name: &[u8]) -> MdKind {
        let name = self.names.intern(name);
        *self.md_kind_by_name.entry(name).or_insert_with(|| {
            self.md_kinds.push(name);
            MdKind(self.md_kinds.len() as u32 - 1)
        })
    }

    /// The kind of attachment with this name, if it is registered.
    pub fn find_md_kind(&self, name: &[u8]) -> Option<MdKind> {
        self.md_kind_by_name.get(&self.names.find(name)?).copied()
    }

    /// The name of a kind of attachment.
    pub fn md_kind_name(&self, kind: MdKind) -> &[u8] {
        &self.names[self.md_kinds[kind.0 as usize]]
    }

    /// The synchronisation scope with this name; `None` if there is no room for another.
    pub fn sync_scope(&mut self, name: &[u8]) -> Option<SyncScope> {
        let name = self.names.intern(name);
        if !self.sync_scopes.contains(&name) && self.sync_scopes.len() < MAX_SYNC_SCOPES {
            self.sync_scopes.push(name);
        }
        self.sync_scopes.iter().position(|&scope| scope == name).map(|index| SyncScope(index as u8))
    }

    /// The name of a synchronisation scope; empty for the system scope.
    pub fn sync_scope_name(&self, scope: SyncScope) -> &[u8] {
        &self.names[self.sync_scopes[usize::from(scope.0)]]
    }

    /// A metadata string.
    pub fn md_string(&mut self, text: &[u8]) -> Md {
        self.names.intern(text).into()
    }

    /// The bytes of `md`, if it is a string.
    #[inline]
    pub fn md_str(&self, md: Md) -> Option<&[u8]> {
        md.as_string().map(|name| &self.names[name])
    }

    /// The zero-extended value of `md`, if it is an integer constant that fits.
    #[inline]
    pub fn md_u64(&self, md: Md) -> Option<u64> {
        self.constants.as_u64(md.as_const()?)
    }
}

#[derive(Clone, Debug, Default)]
enum Slot {
    #[default]
    Declared,
    /// Not read yet, or taken out for a while.
    Absent,
    Present(Box<Body>),
}

/// The bodies of a module's functions.
#[derive(Clone, Debug, Default)]
pub struct Bodies(SecondaryMap<GlobalId, Slot>);

impl Bodies {
    /// The body of a function, unless it is a declaration, not read yet, or taken out.
    #[inline]
    pub fn get(&self, function: GlobalId) -> Option<&Body> {
        match &self.0[function] {
            Slot::Present(body) => Some(body),
            _ => None,
        }
    }

    /// The body of a function, for changing it.
    pub fn get_mut(&mut self, function: GlobalId) -> Option<&mut Body> {
        match &mut self.0[function] {
            Slot::Present(body) => Some(body),
            _ => None,
        }
    }

    /// Whether the function is a definition, even if its body is not here now.
    #[inline]
    pub fn is_defined(&self, function: GlobalId) -> bool {
        !matches!(self.0[function], Slot::Declared)
    }

    /// Gives a function its body.
    pub fn insert(&mut self, function: GlobalId, body: Body) {
        self.insert_boxed(function, Box::new(body));
    }

    pub(crate) fn insert_boxed(&mut self, function: GlobalId, body: Box<Body>) {
        self.0[function] = Slot::Present(body);
    }

    /// Takes a body out, to be changed beside the rest of the module and inserted again.
    pub fn take(&mut self, function: GlobalId) -> Option<Body> {
        self.get(function)?;
        match std::mem::replace(&mut self.0[function], Slot::Absent) {
            Slot::Present(body) => Some(*body),
            _ => None,
        }
    }

    /// Makes a function a declaration.
    pub fn remove(&mut self, function: GlobalId) {
        self.0[function] = Slot::Declared;
    }

    /// Marks a function as a definition whose body comes later.
    pub(crate) fn promise(&mut self, function: GlobalId) {
        self.0[function] = Slot::Absent;
    }

    /// Every body that is here, for changing it.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (GlobalId, &mut Body)> {
        self.0.iter_mut().filter_map(|(id, slot)| match slot {
            Slot::Present(body) => Some((id, &mut **body)),
            _ => None,
        })
    }
}

/// `!name = !{...}`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedMetadata {
    /// The name.
    pub name: Name,
    /// The nodes.
    pub nodes: Vec<NodeId>,
}

/// A module. Its parts are separate fields, so that one can be changed while others are borrowed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// Types, constants, attributes, metadata and strings.
    pub ctx: Context,
    /// Variables, functions, aliases and ifuncs.
    pub globals: Globals,
    /// The bodies of the functions.
    pub bodies: Bodies,
    /// The comdats. Only those that a global names are written.
    pub comdats: PrimaryMap<ComdatId, Comdat>,
    /// The named metadata, in order.
    pub named_metadata: Vec<NamedMetadata>,
    /// What `; ModuleID` shows: the name of the file that the module came from.
    pub identifier: Vec<u8>,
    /// `source_filename`
    pub source_filename: Vec<u8>,
    /// `target triple`
    pub triple: Vec<u8>,
    /// `target datalayout`
    pub data_layout: DataLayout,
    /// `module asm`, each line ending in a newline.
    pub asm: Vec<u8>,
    /// The summary for link-time optimisation, if the file had one.
    pub summary: Option<Box<crate::Summary>>,
    /// What the reader passed over or dropped, for the user to hear of.
    pub warnings: Vec<String>,
    /// The loose or outdated spellings that the reader accepted, for a user who asks.
    pub notes: Vec<String>,
}

impl Module {
    /// The global with this name.
    pub fn global_named(&self, name: &[u8]) -> Option<GlobalId> {
        self.globals.named(self.ctx.names.find(name)?)
    }

    /// The name of a global.
    #[inline]
    pub fn name_of(&self, global: GlobalId) -> &[u8] {
        &self.ctx.names[self.globals[global].name()]
    }

    /// The global whose address `value` is.
    #[inline]
    pub fn as_global(&self, value: Value) -> Option<GlobalId> {
        self.ctx.constants.as_global(value.as_const()?)
    }

    /// Whether a global is a variable without an initialiser or a function without a body.
    pub fn is_declaration(&self, global: GlobalId) -> bool {
        match &self.globals[global].kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(_) => !self.bodies.is_defined(global),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Makes a function an external declaration, dropping its body and what only a definition can have.
    pub(crate) fn make_declaration(&mut self, function: GlobalId) {
        self.bodies.remove(function);
        let global = &mut self.globals[function];
        (global.linkage, global.comdat) = (crate::Linkage::External, None);
        global.attachments.clear();
        if let Some(function) = global.as_function_mut() {
            (function.personality, function.prefix, function.prologue) = (None, None, None);
        }
    }

    /// Each function whose body is here, in order.
    pub fn definitions(&self) -> impl Iterator<Item = (GlobalId, &Body)> {
        self.globals.ids().filter_map(|id| Some((id, self.bodies.get(id)?)))
    }

    /// The nodes of `!name`; none if there is no such metadata.
    pub fn named_nodes(&self, name: &str) -> &[NodeId] {
        let found = self.named_metadata.iter().find(|named| &self.ctx.names[named.name] == name.as_bytes());
        found.map_or(&[], |named| &named.nodes)
    }

    /// The nodes of `!name`, which is created if need be.
    pub fn named_nodes_mut(&mut self, name: &str) -> &mut Vec<NodeId> {
        let name = self.ctx.names.intern(name.as_bytes());
        let index = self.named_metadata.iter().position(|named| named.name == name).unwrap_or_else(|| {
            self.named_metadata.push(NamedMetadata { name, nodes: Vec::new() });
            self.named_metadata.len() - 1
        });
        &mut self.named_metadata[index].nodes
    }

    /// The value of the module flag `key`.
    pub fn flag(&self, key: &str) -> Option<Md> {
        self.named_nodes("llvm.module.flags").iter().find_map(|&node| {
            match self.ctx.metadata.node(node).refs {
                [_, name, value, ..] if self.ctx.md_str(*name) == Some(key.as_bytes()) => Some(*value),
                _ => None,
            }
        })
    }

    /// Calls `visit` with every constant that a body, a global, a node or another constant holds
    /// directly, some more than once. Nodes and constants that are no longer used count too.
    pub(crate) fn for_each_used_constant(&self, mut visit: impl FnMut(crate::ConstId)) {
        let constants = &self.ctx.constants;
        constants.ids().flat_map(|id| constants[id].operands()).copied().for_each(&mut visit);
        self.globals.ids().flat_map(|id| self.globals[id].operands()).for_each(&mut visit);
        self.ctx.metadata.constants().for_each(&mut visit);
        for (_, body) in self.definitions() {
            body.all_insts()
                .flat_map(|inst| body.operands(inst))
                .filter_map(|it| it.as_const())
                .for_each(&mut visit);
            let in_records =
                body.records.iter().flat_map(|it| it.assign.iter().map(|it| &it.address).chain([&it.value]));
            for operand in body.md_operands.values().chain(in_records) {
                match operand {
                    crate::MdOperand::Md(md) => md.as_const().into_iter().for_each(&mut visit),
                    crate::MdOperand::ArgList(values) => {
                        values.iter().filter_map(|it| it.as_const()).for_each(&mut visit)
                    }
                    crate::MdOperand::Local(_) => {}
                }
            }
        }
    }

    /// Replaces every reference to metadata from outside the nodes. A node must be replaced by a node.
    pub(crate) fn map_metadata_roots(&mut self, replace: impl Fn(Md) -> Md) {
        let named = self.named_metadata.iter_mut().flat_map(|named| &mut named.nodes);
        let attached = self.globals.arena.values_mut().flat_map(|global| &mut global.attachments);
        for node in named.chain(attached.map(|attachment| &mut attachment.node)) {
            *node = replace((*node).into()).as_node().unwrap_or(*node);
        }
        for (_, body) in self.bodies.iter_mut() {
            body.map_metadata(&replace);
        }
    }
}
