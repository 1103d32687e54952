//! Appends instructions to a function, sharing those that a block already has.
//!
//! The arithmetic, which simplifies as it goes, is in [`super::fold`].

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{
    Block, BlockId, Def, Edge, Function, InstId, IntOp, Op, Slot, Template, Terminator, Value, Words,
};
use crate::mir::Kind;

const REUSED_CAPACITY: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Builder {
    pub function: Function,
    /// The chip whose gaps are to be filled. Without one, every instruction is taken to exist.
    pub target: Option<bcforge_isa::Target>,
    /// The first instruction that was asked for and that the chip lacks.
    pub missing: Option<bcforge_isa::Op>,
    /// On Evergreen, each operation that it lacks is replaced as it is appended.
    pub evergreen: Option<crate::r600::Expansion>,
    current: BlockId,
    /// By their bits.
    constants: HashMap<u32, Value>,
    /// False and true.
    truths: [Option<Value>; 2],
    undef: Option<Value>,
    /// The pure instructions of the current block, each with the low half of its hash.
    available: HashTable<(u32, InstId)>,
    hasher: DefaultHashBuilder,
}

impl Builder {
    pub fn resume(function: Function) -> Builder {
        Builder { function, ..Builder::default() }
    }

    /// Starts a function, with room for about `size` instructions.
    pub fn for_target(target: bcforge_isa::Target, size: usize) -> Builder {
        let (insts, values) = (Vec::with_capacity(size), Vec::with_capacity(2 * size));
        Builder { target: Some(target), ..Builder::resume(Function { blocks: Vec::new(), insts, values }) }
    }

    pub fn has(&self, op: bcforge_isa::Op) -> bool {
        self.target.is_none_or(|target| target.has(op))
    }

    fn require(&mut self, op: bcforge_isa::Op) {
        if !self.has(op) {
            self.missing.get_or_insert(op);
        }
    }

    pub fn is_before(&self, generation: bcforge_isa::Generation) -> bool {
        self.target.is_some_and(|target| target.generation() < generation)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    pub fn add_param(&mut self, block: BlockId, is_bool: bool) -> Value {
        let param = self.function.new_value(Def::Param, is_bool);
        self.function.blocks[block].params.push(param);
        param
    }

    /// A new block with one parameter for each of `like`.
    pub fn new_block_like(&mut self, like: &[Value]) -> (BlockId, Words) {
        let block = self.new_block();
        (block, like.iter().map(|&value| self.add_param(block, self.is_bool(value))).collect())
    }

    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
        self.forget_available();
    }

    /// Stops sharing earlier instructions, as when the floating-point mode has changed.
    pub fn forget_available(&mut self) {
        // Clearing takes time in proportion to the capacity, which one large block may have left.
        match self.available.capacity() > REUSED_CAPACITY {
            true => self.available = HashTable::new(),
            false => self.available.clear(),
        }
    }

    /// Builds a branch on `condition`. `side` builds each arm, and both must give values of the same kinds.
    pub fn fork(&mut self, condition: Value, mut side: impl FnMut(&mut Self, bool) -> Words) -> Words {
        let arms = [self.new_block(), self.new_block()];
        self.branch(condition, Edge::new(arms[0], &[]), Edge::new(arms[1], &[]));
        let mut join = None;
        for (arm, is_true) in arms.into_iter().zip([true, false]) {
            self.switch_to(arm);
            let values = side(self, is_true);
            let target = join.get_or_insert_with(|| self.new_block_like(&values)).0;
            self.jump(target, &values);
        }
        let (block, results) = join.unwrap_or_default();
        self.switch_to(block);
        results
    }

    pub fn jump(&mut self, target: BlockId, args: &[Value]) {
        self.function.blocks[self.current].terminator = Terminator::Jump(Edge::new(target, args));
    }

    pub fn branch(&mut self, condition: Value, if_true: Edge, if_false: Edge) {
        let terminator = match self.as_const(condition) {
            Some(bits) => Terminator::Jump(if bits != 0 { if_true } else { if_false }),
            None if if_true.target == if_false.target => {
                let args = self.select_each(condition, &if_true.args, &if_false.args);
                Terminator::Jump(Edge { target: if_true.target, args })
            }
            None => match self.function.with_constant(condition, IntOp::Xor) {
                Some((inverse, _)) => Terminator::Branch(inverse, [if_false, if_true]),
                None => Terminator::Branch(condition, [if_true, if_false]),
            },
        };
        self.function.blocks[self.current].terminator = terminator;
    }

    /// Builds a loop that is run at least once. `body` maps the state to the next state and to whether
    /// to go round again. Returns the last state.
    pub fn repeat(
        &mut self,
        start: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Words, Value),
    ) -> Words {
        let (header, state) = self.new_block_like(start);
        self.jump(header, start);
        self.switch_to(header);
        let (next, again) = body(self, &state);
        let after = self.new_block();
        self.branch(again, Edge::new(header, &next), Edge::new(after, &[]));
        self.switch_to(after);
        next
    }

    pub fn constant(&mut self, bits: u32) -> Value {
        *self.constants.entry(bits).or_insert_with(|| self.function.new_constant(bits, false))
    }

    pub fn constant64(&mut self, bits: u64) -> Words {
        [bits as u32, (bits >> 32) as u32].into_iter().map(|half| self.constant(half)).collect()
    }

    pub fn truth(&mut self, value: bool) -> Value {
        let bits = if value { u32::MAX } else { 0 };
        *self.truths[usize::from(value)].get_or_insert_with(|| self.function.new_constant(bits, true))
    }

    /// An undefined truth value is false.
    pub fn undef(&mut self, is_bool: bool) -> Value {
        match is_bool {
            true => self.truth(false),
            false => *self.undef.get_or_insert_with(|| self.function.new_value(Def::Undef, false)),
        }
    }

    pub fn is_undef(&self, value: Value) -> bool {
        self.function[value].def == Def::Undef
    }

    /// The value itself, or zero if it is undefined.
    pub fn defined(&mut self, value: Value) -> Value {
        if self.is_undef(value) { self.constant(0) } else { value }
    }

    pub fn as_const(&self, value: Value) -> Option<u32> {
        self.function.as_const(value)
    }

    pub fn is_bool(&self, value: Value) -> bool {
        self.function[value].is_bool
    }

    /// The bits of a value that may be set.
    pub fn possible(&self, value: Value) -> u32 {
        self.function[value].possible
    }

    /// Records that no bit outside `possible` is ever set.
    pub fn assume(&mut self, value: Value, possible: u32) {
        let info = &mut self.function.values[value.index()];
        info.possible &= possible;
        info.sign_bits = info.sign_bits.max(info.possible.leading_zeros() as u8);
    }

    /// Appends an instruction. Each item of `results` says whether that result is a truth value.
    pub fn append(&mut self, op: Op, args: &[Value], results: impl IntoIterator<Item = bool>) -> Words {
        let results: smallvec::SmallVec<[bool; 16]> = results.into_iter().collect();
        if let Some(words) = self.expand(&op, args, &results) {
            return words;
        }
        let id = self.function.new_inst(op, args, results);
        self.function.blocks[self.current].insts.push(id);
        self.function.inst(id).result_words()
    }

    /// Appends an instruction whose results depend on its operands alone, unless the block has it.
    pub fn pure(&mut self, op: Op, args: &[Value], results: &[bool]) -> Words {
        if let Op::Valu(op) | Op::Saturating(op) = op {
            self.require(op);
        }
        let mut args = Words::from_slice(args);
        args.iter_mut().for_each(|arg| *arg = self.defined(*arg));
        if let Some(words) = self.expand(&op, &args, results) {
            return words;
        }
        let hash = self.hasher.hash_one((&op, &args)) as u32;
        // The table looks at both ends of a hash.
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |&(_, id): &(u32, InstId)| {
            let inst = self.function.inst(id);
            inst.args == args && inst.op == op
        };
        let entry =
            self.available.entry(widen(hash), is_same, |&(hash, _)| widen(hash)).or_insert_with(|| {
                let id = self.function.new_inst(op, &args, results.iter().copied());
                self.function.blocks[self.current].insts.push(id);
                (hash, id)
            });
        self.function.inst(entry.get().1).result_words()
    }

    pub fn valu(&mut self, op: bcforge_isa::Op, args: &[Value]) -> Value {
        self.pure(Op::Valu(op), args, &[false])[0]
    }

    pub fn valu_words(&mut self, op: bcforge_isa::Op, args: &[Value], count: usize) -> Words {
        self.pure(Op::Valu(op), args, &[false; 4][..count])
    }

    pub fn valu_test(&mut self, op: bcforge_isa::Op, args: &[Value]) -> Value {
        self.pure(Op::Valu(op), args, &[true])[0]
    }

    pub fn prefer_scalar(&mut self, value: Value) -> Value {
        self.pure(Op::PreferScalar, &[value], &[false])[0]
    }

    pub fn machine(&mut self, template: Template, args: &[Value]) -> Words {
        if let Kind::Machine { op, .. } = template.kind {
            self.require(op);
        }
        let results: smallvec::SmallVec<[bool; 16]> =
            Template::slot_of_each(&template.defs).map(|slot| slot == Slot::Mask).collect();
        self.append(Op::Machine(Box::new(template)), args, results)
    }

    /// What the first active lane holds.
    pub fn first_lane(&mut self, value: Value) -> Value {
        if matches!(self.function[value].def, Def::Const(_) | Def::Undef) {
            return value;
        }
        self.machine(Template::of_kind(Kind::Copy, &[Slot::Scalar(1)], &[Slot::Scalar(1)]).pure(), &[value])
            [0]
    }
}
