//! Changing one function: the tools that every pass shares.
//!
//! There are no use lists. A pass walks the blocks in an order in which definitions come first, builds
//! each block's new list of instructions, and notes in [`Replacements`] what stands for the removed ones.

mod blocks;
mod copy;
mod replacements;

use std::collections::BTreeMap;

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{
    Access, Align, AttrKind, AttrListId, AttrSet, BinaryOp, BlockId, Body, Call, CallingConv, CastOp,
    Constant, Context, DebugRecord, Flags, GlobalId, InstId, Memo, Module, NodeId, Op, TailKind, TypeId,
    Types, Value,
};
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

pub(crate) use self::copy::{Copies, map_record};
pub(crate) use self::replacements::Replacements;

/// A copy of an instruction's operands.
pub(crate) type Operands = SmallVec<[Value; 4]>;

/// What the passes over one module have in common.
pub(crate) struct Session {
    /// The name of each intrinsic without its suffixes; empty for any other global.
    intrinsics: SecondaryMap<GlobalId, &'static str>,
    /// The functions that a `blockaddress` names.
    labelled: EntitySet<GlobalId>,
    /// How often each fold was made.
    pub folds: BTreeMap<&'static str, usize>,
    /// The size to which each `!llvm.loop` node allows unrolling, if it says. Many loops may share a long one.
    pub unroll_sizes: Memo<NodeId, Option<usize>>,
}

impl Session {
    pub fn new(module: &Module) -> Session {
        let mut intrinsics = SecondaryMap::new();
        for id in module.globals.functions() {
            intrinsics[id] = Intrinsic::of(module, id).map_or("", Intrinsic::name);
        }
        let mut labelled = EntitySet::new();
        for id in module.ctx.constants.ids() {
            if let Constant::BlockAddress(function, _) = module.ctx.constants[id] {
                labelled.insert(function);
            }
        }
        Session { intrinsics, labelled, folds: BTreeMap::new(), unroll_sizes: Memo::default() }
    }

    /// Whether blocks can be moved, copied and added to freely. With funclets or the address of a label
    /// they cannot, and no pass touches such a function.
    pub fn has_plain_control(&self, function: GlobalId, body: &Body) -> bool {
        let is_plain = |inst: InstId| {
            use Op::*;
            matches!(body[inst].op, Ret | Br | Switch | Unreachable | Invoke(_) | Resume)
        };
        !self.labelled.contains(function)
            && body.layout.iter().all(|&block| {
                let has_pad = || body.insts(block).iter().any(|&inst| body[inst].op == Op::CleanupPad);
                body.terminator(block).is_some_and(is_plain) && !has_pad()
            })
    }
}

/// One function, with its body taken out of the module so that both can be changed.
pub(crate) struct Editor<'m> {
    pub module: &'m mut Module,
    pub session: &'m mut Session,
    pub id: GlobalId,
    pub body: Body,
    /// The location that new instructions get.
    pub location: Option<NodeId>,
    /// The instructions so far of the block that is being rebuilt.
    pending: Vec<InstId>,
    /// The debug records of discarded instructions, which go before the next one that stays.
    carried: Vec<DebugRecord>,
}

/// Opening and closing.
impl Editor<'_> {
    /// Calls `edit` on a function, unless it has no body or must stay as it is.
    pub fn with<T>(
        module: &mut Module,
        session: &mut Session,
        id: GlobalId,
        edit: impl FnOnce(&mut Editor<'_>) -> T,
    ) -> Option<T> {
        let attributes = module.ctx.attributes.of_function(module.globals[id].as_function()?.attributes);
        let is_fixed = attributes.has(AttrKind::Naked) || attributes.has(AttrKind::PresplitCoroutine);
        if is_fixed || !session.has_plain_control(id, module.bodies.get(id)?) {
            return None;
        }
        let body = module.bodies.take(id)?;
        let (pending, carried) = (Vec::new(), Vec::new());
        let mut editor = Editor { module, session, id, body, location: None, pending, carried };
        let result = edit(&mut editor);
        editor.forget_removed_values();
        editor.body.use_list_orders.clear();
        editor.module.bodies.insert(id, editor.body);
        Some(result)
    }

    /// Debug records and metadata operands do not keep a value alive, so they may name a removed one.
    fn forget_removed_values(&mut self) {
        let body = &mut self.body;
        let mentions_values = |inst: InstId| {
            let has_metadata = || body.operands(inst).iter().any(|operand| operand.as_metadata().is_some());
            !body.records(inst).is_empty() || (body[inst].op.as_call().is_some() && has_metadata())
        };
        if !body.all_insts().any(mentions_values) {
            return;
        }
        let mut removed: Vec<Option<TypeId>> =
            (0..body.inst_count()).map(|index| Some(body[InstId::from_u32(index as u32)].ty)).collect();
        body.all_insts().for_each(|inst| removed[inst.as_u32() as usize] = None);
        let ctx = &mut self.module.ctx;
        body.map_values(|value| match value.as_inst().and_then(|inst| removed[inst.as_u32() as usize]) {
            Some(ty) if ty != TypeId::TOKEN => ctx.poison(ty).into(),
            _ => value,
        });
    }
}

/// Looking at values.
impl Editor<'_> {
    pub fn ctx(&self) -> &Context {
        &self.module.ctx
    }

    pub fn types(&self) -> &Types {
        &self.module.ctx.types
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.body.type_of(&self.module.ctx, value)
    }

    pub fn operands(&self, inst: InstId) -> Operands {
        Operands::from_slice(self.body.operands(inst))
    }

    /// The operation that defines a value, with its operands.
    pub fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        value.as_inst().map(|inst| (self.body[inst].op, self.body.operands(inst)))
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        value.as_const().map(|id| &self.module.ctx.constants[id])
    }

    /// The zero-extended value of a scalar integer constant.
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        self.module.ctx.constants.as_u64(value.as_const()?)
    }

    pub fn is_undefined(&self, value: Value) -> bool {
        value.as_const().is_some_and(|id| self.module.ctx.constants.is_undefined(id))
    }

    /// The address space of a scalar pointer.
    pub fn space_of(&self, pointer: Value) -> Option<u32> {
        self.types().address_space(self.type_of(pointer))
    }

    pub fn store_size(&self, ty: TypeId) -> u64 {
        self.module.data_layout.store_size(self.types(), ty)
    }

    pub fn alloc_size(&self, ty: TypeId) -> u64 {
        self.module.data_layout.alloc_size(self.types(), ty)
    }

    /// The attributes of the function itself.
    pub fn attribute_list(&self) -> AttrListId {
        self.module.globals[self.id].as_function().map_or(AttrListId::EMPTY, |function| function.attributes)
    }

    pub fn attributes(&self) -> &AttrSet {
        self.ctx().attributes.of_function(self.attribute_list())
    }

    pub fn prefers_small_code(&self) -> bool {
        self.attributes().has(AttrKind::OptimizeForSize) || self.attributes().has(AttrKind::MinSize)
    }

    /// The function that a call names, if the call has that function's type.
    pub fn callee(&self, inst: InstId) -> Option<GlobalId> {
        let call = self.body[inst].op.as_call()?;
        let id = self.module.as_global(self.body.operands(inst)[0])?;
        let global = &self.module.globals[id];
        (global.ty == call.ty && global.as_function().is_some()).then_some(id)
    }

    /// The name, without suffixes, of the intrinsic that an instruction calls; otherwise empty.
    pub fn intrinsic(&self, inst: InstId) -> &'static str {
        self.callee(inst).map_or("", |callee| self.session.intrinsics[callee])
    }

    /// Whether the module is for an AMD GPU, whose address spaces the passes know.
    pub fn is_amdgpu(&self) -> bool {
        crate::amdgpu::is_amdgpu(self.module)
    }

    /// The number of instructions in the function.
    pub fn size(&self) -> usize {
        size_of_blocks(&self.body, &self.body.layout)
    }
}

pub(crate) fn size_of_blocks(body: &Body, blocks: &[BlockId]) -> usize {
    blocks.iter().map(|&block| body.insts(block).len()).sum()
}

/// Rebuilding a block: `keep`, `discard` and `emit` in the new order, and then `finish_block`.
impl Editor<'_> {
    /// Rebuilds a block from the instructions that `visit` says to keep, and those that it emits.
    pub fn rewrite_block(&mut self, block: BlockId, mut visit: impl FnMut(&mut Self, InstId) -> bool) {
        for index in 0..self.body.insts(block).len() {
            let inst = self.body.insts(block)[index];
            self.location = self.body.location(inst);
            if visit(self, inst) { self.keep(inst) } else { self.discard(inst) }
        }
        self.finish_block(block);
    }

    /// [`Editor::rewrite_block`] on every block.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Self, InstId) -> bool) {
        for index in 0..self.body.layout.len() {
            self.rewrite_block(self.body.layout[index], &mut visit);
        }
    }

    #[inline]
    pub fn keep(&mut self, inst: InstId) {
        if !self.carried.is_empty() {
            self.hand_on_records(inst);
        }
        self.pending.push(inst);
    }

    /// Gives the carried records to an instruction, if it can have any.
    fn hand_on_records(&mut self, inst: InstId) {
        let op = self.body[inst].op;
        if op != Op::Phi && !op.is_exception_pad() {
            let own = self.body.take_records(inst);
            for record in self.carried.drain(..).chain(own) {
                self.body.push_record(inst, record);
            }
        }
    }

    pub fn discard(&mut self, inst: InstId) {
        if !self.body.records(inst).is_empty() {
            self.carried.extend(self.body.take_records(inst));
        }
    }

    /// Makes what was kept and emitted the content of a block.
    pub fn finish_block(&mut self, block: BlockId) {
        let insts = self.body.insts_mut(block);
        insts.clear();
        insts.append(&mut self.pending);
    }

    /// A new instruction that is in no block yet.
    pub fn create(&mut self, op: Op, ty: TypeId, flags: Flags, operands: &[Value]) -> InstId {
        let inst = self.body.new_inst(op, ty, operands);
        self.body[inst].flags = flags;
        self.body.set_location(inst, self.location);
        inst
    }

    pub fn emit(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Value {
        let inst = self.create(op, ty, Flags::NONE, operands);
        self.keep(inst);
        inst.into()
    }

    pub fn emit_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.type_of(left), &[left, right])
    }

    /// Emits nothing if the value has the type already.
    pub fn emit_cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        if self.type_of(value) == ty { value } else { self.emit(Op::Cast(op), ty, &[value]) }
    }

    pub fn emit_load(&mut self, ty: TypeId, pointer: Value, align: Align) -> Value {
        self.emit(Op::Load(Access::plain(align)), ty, &[pointer])
    }

    pub fn emit_store(&mut self, value: Value, pointer: Value, align: Align) {
        self.emit(Op::Store(Access::plain(align)), TypeId::VOID, &[value, pointer]);
    }

    /// A new alloca of one element, for the caller to put in the entry block.
    pub fn create_alloca(&mut self, ty: TypeId, align: Align, pointer_type: TypeId) -> InstId {
        let one = self.int(TypeId::I32, 1);
        let op = Op::Alloca { ty, align, in_alloca: false, swift_error: false };
        self.body.new_inst(op, pointer_type, &[one])
    }

    pub fn prepend_to_entry(&mut self, insts: Vec<InstId>) {
        let entry = self.body.layout[0];
        self.body.insts_mut(entry).splice(0..0, insts);
    }

    pub fn int(&mut self, ty: TypeId, value: u64) -> Value {
        self.module.ctx.int(ty, value).into()
    }

    /// Declares an intrinsic if need be, and gives the operation and callee for a call of it.
    pub fn declare(&mut self, name: &'static str, overloads: &[TypeId]) -> Option<(Op, Value)> {
        let id = Intrinsic::named(name)?.declare(self.module, overloads)?;
        self.session.intrinsics[id] = name;
        let global = &self.module.globals[id];
        let (attributes, convention) = (AttrListId::EMPTY, CallingConv::default());
        let call = Call { ty: global.ty, attributes, convention, tail: TailKind::None };
        Some((Op::Call(call), global.address().into()))
    }
}
