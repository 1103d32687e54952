//! What the rules need to know of the module as a whole, worked out once and shared between threads.

use std::sync::OnceLock;

use bcforge_ir::{
    AttrKind, AttrListId, AttrSet, Attributes, Body, ConstId, Context, Function, GlobalId, Linkage, Md,
    MdKind, Module, NodeId, NodeKind, TypeId, Types, intrinsics::PREFIX,
};
use cranelift_entity::{EntityRef, EntitySet};

use crate::debug_info::Chains;
use crate::describe::LazyFormatter;
use crate::intrinsics::{self, Declaration};
use crate::long_lists::LongLists;
use crate::problem::Passed;
use crate::type_facts::{TypeFacts, TypeTable};

/// The attributes that put demands on the value that is passed.
const ARGUMENT_RULES: [AttrKind; 4] =
    [AttrKind::ImmArg, AttrKind::SwiftError, AttrKind::Preallocated, AttrKind::InAlloca];

pub struct Facts<'m> {
    pub module: &'m Module,
    pub ctx: &'m Context,
    pub types: &'m Types,
    pub attributes: &'m Attributes,
    pub chains: Chains,
    /// The constants that no instruction or initialiser may use.
    pub flawed_constants: EntitySet<ConstId>,
    /// By attribute list; the key is the function type and the kind of callee.
    pub passed_lists: Passed,
    /// By attribute set, as the attributes of a whole function or call.
    pub passed_function_sets: Passed,
    /// By node; the key is the kind of attachment.
    pub passed_attachments: Passed,
    pub long_lists: LongLists,
    pub is_amdgpu: bool,
    pub formatter: &'m dyn LazyFormatter,
    semantic_interposition: bool,
    type_table: TypeTable,
    /// For each function whose name starts with `llvm.`, whether or not LLVM knows it.
    intrinsics: Vec<Option<Box<OnceLock<Declaration>>>>,
    lists_with_argument_rules: EntitySet<AttrListId>,
    escape_counts: Vec<OnceLock<usize>>,
}

impl<'m> Facts<'m> {
    pub fn new(module: &'m Module, formatter: &'m dyn LazyFormatter) -> Self {
        let (ctx, attributes) = (&module.ctx, &module.ctx.attributes);
        let mut intrinsics = vec![None; module.globals.count()];
        for id in module.globals.functions().filter(|&id| module.name_of(id).starts_with(PREFIX)) {
            intrinsics[id.index()] = Some(Box::default());
        }
        let has_rules = |&list: &AttrListId| {
            attributes[list]
                .params
                .iter()
                .any(|&set| ARGUMENT_RULES.iter().any(|&kind| attributes[set].has(kind)))
        };
        let architecture = module.triple.split(|&byte| byte == b'-').next().unwrap_or_default();
        let mut facts = Self {
            module,
            ctx,
            types: &ctx.types,
            attributes,
            chains: Chains::new(ctx),
            flawed_constants: EntitySet::new(),
            passed_lists: Passed::new(attributes.lists().len()),
            passed_function_sets: Passed::new(attributes.sets().len()),
            passed_attachments: Passed::new(ctx.metadata.count()),
            long_lists: LongLists::default(),
            is_amdgpu: matches!(architecture, b"amdgcn" | b"r600") || architecture.starts_with(b"amdgpu"),
            formatter,
            semantic_interposition: module.flag("SemanticInterposition").and_then(|md| ctx.md_u64(md))
                > Some(0),
            type_table: TypeTable::new(&ctx.types),
            intrinsics,
            lists_with_argument_rules: EntitySet::new(),
            escape_counts: vec![OnceLock::new(); module.globals.count()],
        };
        facts.lists_with_argument_rules.extend(attributes.lists().filter(has_rules));
        facts.flawed_constants = crate::constants::find_flawed(&facts);
        facts
    }

    #[inline]
    pub fn of_type(&self, ty: TypeId) -> TypeFacts {
        self.type_table.get(self.types, ty)
    }

    /// Whether this is a function whose name is reserved for intrinsics.
    #[inline]
    pub fn is_intrinsic(&self, global: GlobalId) -> bool {
        self.intrinsics[global.index()].is_some()
    }

    #[inline]
    pub fn intrinsic(&self, global: GlobalId) -> Option<&Declaration> {
        Some(self.intrinsics[global.index()].as_ref()?.get_or_init(|| Declaration::new(self, global)))
    }

    /// Whether any parameter in the list has an attribute that constrains its argument.
    #[inline]
    pub fn has_argument_rules(&self, list: AttrListId) -> bool {
        self.lists_with_argument_rules.contains(list)
    }

    /// How many values a function passes to `llvm.localescape`.
    pub fn escape_count(&self, function: GlobalId, body: &Body) -> usize {
        *self.escape_counts[function.index()].get_or_init(|| intrinsics::count_escapes(self, body))
    }

    #[inline]
    pub fn function(&self, global: GlobalId) -> Option<&'m Function> {
        self.module.globals[global].as_function()
    }

    /// The attributes of a function as a whole; none for any other global.
    pub fn function_attributes(&self, global: GlobalId) -> &'m AttrSet {
        self.attributes
            .of_function(self.function(global).map_or(AttrListId::EMPTY, |function| function.attributes))
    }

    /// The subprogram that is attached to a function.
    #[inline]
    pub fn subprogram(&self, global: GlobalId) -> Option<NodeId> {
        let attached = self.module.globals[global].attachment(MdKind::DBG);
        attached.filter(|&node| self.ctx.metadata.kind(node) == NodeKind::Subprogram)
    }

    /// Whether another module has the definition that counts.
    pub fn is_declaration_for_linker(&self, global: GlobalId) -> bool {
        self.module.is_declaration(global)
            || self.module.globals[global].linkage == Linkage::AvailableExternally
    }

    /// Whether linking or loading may put another definition in this one's place.
    pub fn is_interposable(&self, global: GlobalId) -> bool {
        let global = &self.module.globals[global];
        global.linkage.is_interposable() || (self.semantic_interposition && !global.dso_local)
    }

    /// The operands of `md`, if it is a node of any kind.
    #[inline]
    pub fn operands_of(&self, md: Md) -> Option<&'m [Md]> {
        Some(self.ctx.metadata.node(md.as_node()?).refs)
    }

    /// The operands of `md`, if it is a plain `!{...}`.
    pub fn tuple(&self, md: Md) -> Option<&'m [Md]> {
        Some(self.ctx.metadata.node_of_kind(md, NodeKind::Tuple)?.refs)
    }

    /// The constant that `md` is, if it is an integer.
    pub fn md_int(&self, md: Md) -> Option<ConstId> {
        md.as_const().filter(|&constant| self.ctx.constants.words(constant).is_some())
    }

    /// The value of `md`, if it is an integer constant of type `ty`, which is at most 64 bits wide.
    pub fn md_int_of(&self, md: Md, ty: TypeId) -> Option<u64> {
        self.ctx.constants.as_u64(md.as_const().filter(|&constant| self.ctx.constants.ty(constant) == ty)?)
    }
}
