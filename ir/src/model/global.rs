//! Global variables, functions, aliases and ifuncs.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use hashbrown::HashMap;

use crate::{
    Align, Attachment, AttrListId, AttrSetId, CallingConv, CodeModel, ConstId, Constant, Context, DllStorage,
    Linkage, MdKind, Name, NodeId, SelectionKind, ThreadLocal, TypeId, UnnamedAddr, Visibility,
};

handle! {
    /// A [`Global`].
    GlobalId, "global"
}

handle! {
    /// A [`Comdat`].
    ComdatId, "comdat"
}

/// A group of globals that the linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comdat {
    /// Its name.
    pub name: Name,
    /// How the linker chooses.
    pub selection: SelectionKind,
}

/// A global variable, function, alias or ifunc.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    name: Name,
    address: ConstId,
    /// What only this kind of global has.
    pub kind: GlobalKind,
    /// The type of what is at the address: for a function, its function type.
    pub ty: TypeId,
    /// The linkage.
    pub linkage: Linkage,
    /// The visibility.
    pub visibility: Visibility,
    /// The DLL storage class.
    pub dll_storage: DllStorage,
    /// The thread-local storage model.
    pub thread_local: ThreadLocal,
    /// Whether the address is significant.
    pub unnamed_addr: UnnamedAddr,
    /// Whether it resolves within the linked object. Set wherever [`Global::implies_dso_local`].
    pub dso_local: bool,
    /// The alignment of a variable or function.
    pub align: Option<Align>,
    /// The section of a variable or function, or the empty name.
    pub section: Name,
    /// The partition, or the empty name.
    pub partition: Name,
    /// The comdat of a variable or function.
    pub comdat: Option<ComdatId>,
    /// The attachments, `!dbg` included, sorted by kind. A kind may be repeated.
    pub attachments: Vec<Attachment>,
    /// The byte offset of the global in the text that it was parsed from.
    pub position: Option<u32>,
}

/// What only one kind of global has.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum GlobalKind {
    /// A variable.
    Variable(Variable),
    /// A function. Its body is in [`Module::bodies`](crate::Module::bodies).
    Function(Function),
    /// An alias, with its aliasee.
    Alias(ConstId),
    /// An ifunc, with its resolver.
    IFunc(ConstId),
}

/// What only a global variable has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Variable {
    /// The initial value. A variable without one is a declaration.
    pub initializer: Option<ConstId>,
    /// `constant` rather than `global`.
    pub is_constant: bool,
    /// `externally_initialized`
    pub externally_initialized: bool,
    /// The attributes.
    pub attributes: AttrSetId,
    /// The code model.
    pub code_model: Option<CodeModel>,
    /// Bit `n` stands for `Variable::SANITIZER_KEYWORDS[n]`.
    pub sanitizer: u8,
}

impl Variable {
    /// The keywords of the bits of [`Variable::sanitizer`], from the lowest.
    pub(crate) const SANITIZER_KEYWORDS: &[&str] =
        &["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];
}

/// What only a function has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Function {
    /// The calling convention.
    pub convention: CallingConv,
    /// The attributes.
    pub attributes: AttrListId,
    /// The garbage collector, or the empty name.
    pub gc: Name,
    /// The prefix data.
    pub prefix: Option<ConstId>,
    /// The prologue data.
    pub prologue: Option<ConstId>,
    /// The personality function.
    pub personality: Option<ConstId>,
}

impl Global {
    /// The name; empty for an unnamed global.
    #[inline]
    pub fn name(&self) -> Name {
        self.name
    }

    /// The address, as a constant whose type has the global's address space.
    #[inline]
    pub fn address(&self) -> ConstId {
        self.address
    }

    /// For typed pointers, where the type of the address follows from that of the global.
    pub(crate) fn set_address(&mut self, address: ConstId) {
        self.address = address;
    }

    /// The address space.
    pub fn address_space(&self, ctx: &Context) -> u32 {
        ctx.types.address_space(ctx.constants.ty(self.address)).unwrap_or(0)
    }

    /// The details of a function.
    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The details of a function, for changing them.
    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        match &mut self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The details of a variable.
    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The details of a variable, for changing them.
    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        match &mut self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The initialiser, aliasee or resolver; or the personality, prefix and prologue.
    pub fn operands(&self) -> impl Iterator<Item = ConstId> + use<> {
        let operands = match &self.kind {
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Function(function) => [function.personality, function.prefix, function.prologue],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        operands.into_iter().flatten()
    }

    /// Replaces each of [`Global::operands`].
    pub fn map_operands(&mut self, mut replace: impl FnMut(ConstId) -> ConstId) {
        match &mut self.kind {
            GlobalKind::Variable(variable) => variable.initializer = variable.initializer.map(replace),
            GlobalKind::Function(function) => {
                for operand in [&mut function.personality, &mut function.prefix, &mut function.prologue] {
                    *operand = operand.map(&mut replace);
                }
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => *target = replace(*target),
        }
    }

    /// Whether the linkage or visibility leaves no choice but `dso_local`.
    pub fn implies_dso_local(&self) -> bool {
        self.linkage.is_local()
            || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// Drops the visibility and DLL storage of a local symbol, and sets `dso_local` where it is implied.
    pub fn normalise_linkage(&mut self) {
        if self.linkage.is_local() {
            (self.visibility, self.dll_storage) = (Visibility::Default, DllStorage::Default);
        }
        self.dso_local |= self.implies_dso_local();
    }

    /// The first attachment of one kind.
    pub fn attachment(&self, kind: MdKind) -> Option<NodeId> {
        self.attachments.iter().find(|attachment| attachment.kind == kind).map(|found| found.node)
    }

    /// Adds an attachment after those of its kind.
    pub fn attach(&mut self, kind: MdKind, node: NodeId) {
        let place = self.attachments.partition_point(|attachment| attachment.kind <= kind);
        self.attachments.insert(place, Attachment { kind, node });
    }
}

/// The globals of a module, with its symbol table. Index it with a [`GlobalId`].
#[derive(Clone, Debug, Default)]
pub struct Globals {
    pub(crate) arena: PrimaryMap<GlobalId, Global>,
    /// The globals that are part of the module. Only the order among those of one kind matters.
    pub(crate) order: Vec<GlobalId>,
    by_name: HashMap<Name, GlobalId>,
}

impl Globals {
    /// Adds an external global after the others. A name that is taken gets a numeric suffix.
    pub fn add(
        &mut self,
        ctx: &mut Context,
        name: &[u8],
        ty: TypeId,
        space: u32,
        kind: GlobalKind,
    ) -> GlobalId {
        let id = self.create(ctx, ty, space, kind);
        if !name.is_empty() {
            self.rename(ctx, id, name);
        }
        self.order.push(id);
        id
    }

    /// Creates a global that has no name and is not part of the module yet.
    pub(crate) fn create(&mut self, ctx: &mut Context, ty: TypeId, space: u32, kind: GlobalKind) -> GlobalId {
        let pointer = ctx.types.ptr(space);
        self.arena.push(Global {
            name: Name::EMPTY,
            address: ctx.constants.intern(pointer, Constant::Global(self.arena.next_key())),
            kind,
            ty,
            linkage: Linkage::default(),
            visibility: Visibility::default(),
            dll_storage: DllStorage::default(),
            thread_local: ThreadLocal::default(),
            unnamed_addr: UnnamedAddr::default(),
            dso_local: false,
            align: None,
            section: Name::EMPTY,
            partition: Name::EMPTY,
            comdat: None,
            attachments: Vec::new(),
            position: None,
        })
    }

    /// Renames a global. A name that is taken gets a numeric suffix.
    pub fn rename(&mut self, ctx: &mut Context, id: GlobalId, name: &[u8]) {
        self.by_name.remove(&self.arena[id].name);
        let mut unique = ctx.names.intern(name);
        while self.by_name.contains_key(&unique) {
            ctx.last_suffix += 1;
            unique = ctx.names.intern(&[name, format!(".{}", ctx.last_suffix).as_bytes()].concat());
        }
        self.arena[id].name = unique;
        if !unique.is_empty() {
            self.by_name.insert(unique, id);
        }
    }

    /// Takes out of the module every global that `keep` rejects. Nothing may still refer to those.
    pub fn retain(&mut self, mut keep: impl FnMut(GlobalId, &Global) -> bool) {
        self.order.retain(|&id| {
            let kept = keep(id, &self.arena[id]);
            if !kept {
                self.by_name.remove(&std::mem::take(&mut self.arena[id].name));
            }
            kept
        });
    }

    /// The global with this name.
    pub fn named(&self, name: Name) -> Option<GlobalId> {
        self.by_name.get(&name).copied()
    }

    /// One more than the highest [`GlobalId`], for sizing side tables.
    pub fn count(&self) -> usize {
        self.arena.len()
    }

    /// Every global of the module.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = GlobalId> + '_ {
        self.order.iter().copied()
    }

    /// The variables, in order.
    pub fn variables(&self) -> impl DoubleEndedIterator<Item = GlobalId> + '_ {
        self.ids().filter(|&id| matches!(self[id].kind, GlobalKind::Variable(_)))
    }

    /// The functions, in order.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = GlobalId> + '_ {
        self.ids().filter(|&id| matches!(self[id].kind, GlobalKind::Function(_)))
    }

    /// The aliases, in order.
    pub fn aliases(&self) -> impl DoubleEndedIterator<Item = GlobalId> + '_ {
        self.ids().filter(|&id| matches!(self[id].kind, GlobalKind::Alias(_)))
    }

    /// The ifuncs, in order.
    pub fn ifuncs(&self) -> impl DoubleEndedIterator<Item = GlobalId> + '_ {
        self.ids().filter(|&id| matches!(self[id].kind, GlobalKind::IFunc(_)))
    }
}

impl Index<GlobalId> for Globals {
    type Output = Global;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global {
        &self.arena[id]
    }
}

impl IndexMut<GlobalId> for Globals {
    fn index_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.arena[id]
    }
}
