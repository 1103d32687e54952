//! Views of a function and of an instruction, with what the rules ask of them.

use std::cell::OnceCell;

use bcforge_ir::{
    AttrKind, AttrSet, BlockId, Body, CastOp, ConstId, Flags, Function, FunctionType, GlobalId, InstId,
    NodeId, Op, TypeId, Types, Value, ValueKind,
};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use hashbrown::HashMap;

use super::flow::Flow;
use crate::Place;
use crate::constants::strip_pointer_casts;
use crate::describe::LocalNames;
use crate::facts::Facts;

/// How many casts and offsets are looked through. Unreachable code can hold a cycle of them.
const MAX_STRIPPED: usize = 4096;

/// Where an instruction stands: its block, if it is in one, and its index there.
pub type Slot = (PackedOption<BlockId>, u32);

/// A function whose body has a sound shape.
pub struct Func<'a> {
    pub facts: &'a Facts<'a>,
    pub id: GlobalId,
    pub header: &'a Function,
    pub signature: &'a FunctionType,
    pub body: &'a Body,
    pub subprogram: Option<NodeId>,
    /// By instruction.
    pub(super) slots: Vec<Slot>,
    pub(super) placed_blocks: Vec<bool>,
    pub(super) handles_exceptions: bool,
    /// Whether it is `naked` or has `swifterror` values, either of which limits how values are used.
    pub(super) limits_uses: bool,
    pub(super) flow: OnceCell<Flow>,
    pub(super) token_users: OnceCell<HashMap<InstId, Vec<InstId>>>,
    pub(super) local_names: OnceCell<LocalNames>,
    pub(super) funclet_blocks: OnceCell<Vec<bool>>,
}

impl<'a> Func<'a> {
    /// The view of an instruction that is in a block.
    #[inline]
    pub fn site(&'a self, id: InstId) -> Site<'a> {
        let (block, index) = self.slot(id).expect("the shape check lets only placed instructions be named");
        let (facts, inst) = (self.facts, &self.body[id]);
        Site {
            facts,
            types: facts.types,
            func: self,
            id,
            block,
            index,
            op: inst.op,
            ty: inst.ty,
            operands: self.body.operands(id),
        }
    }

    #[inline]
    pub fn slot(&self, id: InstId) -> Option<(BlockId, u32)> {
        let (block, index) = self.slots[id.index()];
        Some((block.expand()?, index))
    }

    /// The instruction that gives a value, if one does.
    pub fn definition(&'a self, value: Value) -> Option<Site<'a>> {
        value.as_inst().map(|id| self.site(id))
    }

    pub fn sites(&'a self) -> impl Iterator<Item = Site<'a>> {
        self.body.all_insts().map(|id| self.site(id))
    }

    pub fn entry(&self) -> BlockId {
        self.body.layout[0]
    }

    /// The first instruction of a block after its phis.
    pub fn first_real(&'a self, block: BlockId) -> Site<'a> {
        let insts = self.body.insts(block);
        // Phis come first or are reported, and the terminator is none.
        self.site(insts[insts.partition_point(|&id| self.body[id].op == Op::Phi).min(insts.len() - 1)])
    }

    pub fn terminator(&'a self, block: BlockId) -> Site<'a> {
        let insts = self.body.insts(block);
        self.site(insts[insts.len() - 1])
    }

    #[inline]
    pub fn flow(&self) -> &Flow {
        self.flow.get_or_init(|| Flow::new(self.body))
    }

    pub fn local_names(&self) -> &LocalNames {
        self.local_names.get_or_init(|| LocalNames::new(self.body))
    }

    /// The instructions that use a token, once for each use.
    pub fn token_users(&'a self, token: InstId) -> impl Iterator<Item = Site<'a>> {
        let users = self.token_users.get_or_init(|| {
            let mut users = HashMap::<InstId, Vec<InstId>>::new();
            for user in self.body.all_insts() {
                let used = self.body.operands(user).iter().filter_map(|operand| operand.as_inst());
                used.filter(|&id| self.body[id].ty == TypeId::TOKEN)
                    .for_each(|id| users.entry(id).or_default().push(user));
            }
            users
        });
        users.get(&token).into_iter().flatten().map(|&user| self.site(user))
    }

    /// Whether a block can run inside a `catchpad` or `cleanuppad`.
    pub fn is_in_funclet(&'a self, block: BlockId) -> bool {
        self.funclet_blocks.get_or_init(|| super::funclets::blocks_in_funclets(self))[block.index()]
    }

    pub fn attributes(&self) -> &'a AttrSet {
        self.facts.attributes.of_function(self.header.attributes)
    }

    /// Whether `value` is an argument of the function, and has an attribute of this kind.
    pub fn is_argument_with(&self, value: Value, kind: AttrKind) -> bool {
        value.as_arg().is_some_and(|index| {
            self.facts.attributes.of_param(self.header.attributes, index as usize).has(kind)
        })
    }

    /// What a pointer comes from, through casts and offsets of zero.
    pub fn strip_casts(&self, value: Value) -> Value {
        self.strip(value, false)
    }

    /// What a pointer comes from, through casts and offsets that stay in bounds.
    pub fn strip_offsets(&self, value: Value) -> Value {
        self.strip(value, true)
    }

    fn strip(&self, mut value: Value, offsets: bool) -> Value {
        let is_zero =
            |index: &Value| index.as_const().is_some_and(|index| self.facts.ctx.constants.is_zero(index));
        for _ in 0..MAX_STRIPPED {
            let id = match value.kind() {
                ValueKind::Inst(id) => id,
                ValueKind::Const(constant) => return strip_pointer_casts(self.facts, constant).into(),
                _ => break,
            };
            let (inst, operands) = (&self.body[id], self.body.operands(id));
            value = match inst.op {
                Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => operands[0],
                Op::Gep(_) if offsets && inst.flags.contains(Flags::INBOUNDS) => operands[0],
                Op::Gep(_) if !offsets && operands[1..].iter().all(is_zero) => operands[0],
                _ => break,
            };
        }
        value
    }
}

/// An instruction in its function.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub facts: &'a Facts<'a>,
    pub types: &'a Types,
    pub func: &'a Func<'a>,
    pub id: InstId,
    pub block: BlockId,
    /// Its index in the block.
    pub index: u32,
    pub op: Op,
    /// The type of its result.
    pub ty: TypeId,
    pub operands: &'a [Value],
}

impl<'a> Site<'a> {
    #[inline]
    pub fn place(&self) -> Place {
        Place { global: Some(self.func.id), block: Some(self.block), inst: Some(self.id), node: None }
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.func.body.type_of(self.facts.ctx, value)
    }

    #[inline]
    pub fn operand_type(&self, index: usize) -> TypeId {
        self.type_of(self.operands[index])
    }

    /// The constant that `value` is, if it is an integer.
    pub fn int_constant(&self, value: Value) -> Option<ConstId> {
        value.as_const().filter(|&constant| self.facts.ctx.constants.words(constant).is_some())
    }

    /// The next instruction of the block.
    pub fn next(&self) -> Option<Site<'a>> {
        self.func.body.insts(self.block).get(self.index as usize + 1).map(|&id| self.func.site(id))
    }

    /// The previous instruction of the block.
    pub fn previous(&self) -> Option<Site<'a>> {
        Some(self.func.site(self.func.body.insts(self.block)[self.index.checked_sub(1)? as usize]))
    }

    /// Whether only phis come before it in its block.
    pub fn follows_only_phis(&self) -> bool {
        self.previous().is_none_or(|previous| previous.op == Op::Phi)
    }
}
