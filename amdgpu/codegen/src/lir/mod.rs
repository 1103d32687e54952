//! Low IR: SSA in which every value is 32 bits or a truth value, and every operation is one that a
//! chip has.
//!
//! Wider types are lists of values, so nothing packs or unpacks registers. Phis are block parameters.
//! Whether an operation runs on the scalar or the vector unit is still open: [`divergence`] and
//! [`banks`] decide that before selection.

mod access;
pub(crate) mod anchor;
pub(crate) mod banks;
pub(crate) mod builder;
pub(crate) mod cleanup;
pub(crate) mod divergence;
mod fields;
mod fold;
pub(crate) mod loops;
pub(crate) mod merge;
pub(crate) mod narrow;
mod ops;
pub(crate) mod schedule;
mod spread;
pub(crate) mod validate;
pub(crate) mod waterfall;

use smallvec::{SmallVec, smallvec};

pub(crate) use self::access::{Access, Cache, Space, Widths};
pub(crate) use self::fold::{low_bits, unsigned};
pub(crate) use self::ops::{IntOp, Op, Predicate, Slot, Template, WideOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The values that make up something wider, lowest first.
pub(crate) type Words = SmallVec<[Value; 4]>;
pub(crate) type BlockId = usize;
pub(crate) type InstId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Def {
    /// A truth value is zero or all ones.
    Const(u32),
    Undef,
    Inst(InstId),
    Param,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueInfo {
    pub def: Def,
    pub is_bool: bool,
    /// The bits that may be set.
    pub possible: u32,
    /// At least this many of the highest bits are equal.
    pub sign_bits: u8,
    /// The bits that matter to some user. All do, until [`narrow`] has looked.
    pub demanded: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub args: Words,
    first_result: u32,
    result_count: u32,
}

impl Inst {
    pub fn results(&self) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        (self.first_result..self.first_result + self.result_count).map(Value)
    }

    fn result_words(&self) -> Words {
        match self.result_count {
            1 => Words::from_slice(&[self.result(0)]),
            _ => self.results().collect(),
        }
    }

    pub fn result(&self, index: usize) -> Value {
        Value(self.first_result + index as u32)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Edge {
    pub target: BlockId,
    pub args: Words,
}

impl Edge {
    pub fn new(target: BlockId, args: &[Value]) -> Edge {
        Edge { target, args: Words::from_slice(args) }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Terminator {
    /// At most one block ends so.
    #[default]
    Exit,
    Jump(Edge),
    /// To the first edge if true. The two targets differ.
    Branch(Value, [Edge; 2]),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Exit => &[],
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Exit => &mut [],
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            Terminator::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub params: Words,
    pub insts: Vec<InstId>,
    pub terminator: Terminator,
}

/// Block 0 is the entry, and nothing jumps to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub blocks: Vec<Block>,
    insts: Vec<Inst>,
    values: Vec<ValueInfo>,
}

impl std::ops::Index<Value> for Function {
    type Output = ValueInfo;

    fn index(&self, value: Value) -> &ValueInfo {
        &self.values[value.index()]
    }
}

impl Function {
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn inst(&self, id: InstId) -> &Inst {
        &self.insts[id as usize]
    }

    pub fn insts(&self, block: BlockId) -> impl DoubleEndedIterator<Item = &Inst> {
        self.blocks[block].insts.iter().map(|&id| self.inst(id))
    }

    pub fn as_const(&self, value: Value) -> Option<u32> {
        match self[value].def {
            Def::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_const64(&self, pair: &[Value]) -> Option<u64> {
        Some(u64::from(self.as_const(pair[1])?) << 32 | u64::from(self.as_const(pair[0])?))
    }

    pub fn producer(&self, value: Value) -> Option<&Inst> {
        match self[value].def {
            Def::Inst(id) => Some(self.inst(id)),
            _ => None,
        }
    }

    /// The operands of `value`, if it is the result of `op`.
    pub fn operands_of(&self, value: Value, op: IntOp) -> Option<&[Value]> {
        self.producer(value)
            .filter(|inst| matches!(inst.op, Op::Int(own) if own == op))
            .map(|inst| &inst.args[..])
    }

    /// The `x` and `c` of a value that is `x op c` for a constant `c`.
    pub fn with_constant(&self, value: Value, op: IntOp) -> Option<(Value, u32)> {
        let args = self.operands_of(value, op)?;
        Some((args[0], self.as_const(args[1])?))
    }

    /// The two 64-bit terms of which `pair` is the sum.
    pub fn terms_of(&self, pair: &[Value]) -> Option<(&[Value], &[Value])> {
        let inst = self.producer(pair[0]).filter(|inst| matches!(inst.op, Op::Wide(WideOp::Add)))?;
        inst.results().eq(pair.iter().copied()).then(|| inst.args.split_at(2))
    }

    /// A 32-bit or 64-bit sum as its variable term, which is empty if there is none, and its constant one.
    pub fn split_constant(&self, sum: &[Value]) -> (Words, i64) {
        let split = match *sum {
            [word] if let Some(bits) = self.as_const(word) => Some((Words::new(), i64::from(bits as i32))),
            [word] => self
                .with_constant(word, IntOp::Add)
                .map(|(base, bits)| (smallvec![base], i64::from(bits as i32))),
            _ => {
                self.terms_of(sum).and_then(|(base, rest)| Some((base.into(), self.as_const64(rest)? as i64)))
            }
        };
        split.unwrap_or_else(|| (sum.into(), 0))
    }

    fn new_value(&mut self, def: Def, is_bool: bool) -> Value {
        self.values.push(ValueInfo { def, is_bool, possible: u32::MAX, sign_bits: 1, demanded: u32::MAX });
        Value(self.values.len() as u32 - 1)
    }

    fn new_constant(&mut self, bits: u32, is_bool: bool) -> Value {
        let value = self.new_value(Def::Const(bits), is_bool);
        let info = &mut self.values[value.index()];
        (info.possible, info.sign_bits) = (bits, bits.leading_zeros().max(bits.leading_ones()) as u8);
        value
    }

    /// Makes an instruction that is in no block yet. Each item of `results` says whether it is a truth value.
    fn new_inst(&mut self, op: Op, args: &[Value], results: impl IntoIterator<Item = bool>) -> InstId {
        let (id, first_result) = (self.insts.len() as InstId, self.values.len() as u32);
        let result_count =
            results.into_iter().map(|is_bool| self.new_value(Def::Inst(id), is_bool)).count() as u32;
        self.insts.push(Inst { op, args: Words::from_slice(args), first_result, result_count });
        id
    }

    /// Every value that a block reads.
    pub fn uses(&self, block: BlockId) -> impl Iterator<Item = Value> + '_ {
        let terminator = &self.blocks[block].terminator;
        let on_edges = terminator.edges().iter().flat_map(|edge| &edge.args);
        self.insts(block).flat_map(|inst| &inst.args).chain(on_edges).copied().chain(terminator.condition())
    }

    /// How often each value is read.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        let mut count = |values: &[Value]| values.iter().for_each(|value| counts[value.index()] += 1);
        for block in &self.blocks {
            block.insts.iter().for_each(|&id| count(&self.inst(id).args));
            block.terminator.edges().iter().for_each(|edge| count(&edge.args));
            count(block.terminator.condition().as_slice());
        }
        counts
    }

    /// Redirects the uses of the first of each pair to the second, or to what an earlier pair puts in its place.
    fn replace(&mut self, pairs: &[(Value, Value)]) {
        if pairs.is_empty() {
            return;
        }
        let mut replacement: Vec<Value> = (0..self.values.len() as u32).map(Value).collect();
        pairs.iter().for_each(|&(old, new)| replacement[old.index()] = replacement[new.index()]);
        (0..self.blocks.len()).for_each(|block| self.map_uses(block, |value| replacement[value.index()]));
    }

    fn map_uses(&mut self, block: BlockId, mut replace: impl FnMut(Value) -> Value) {
        let block = &mut self.blocks[block];
        for &id in &block.insts {
            self.insts[id as usize].args.iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        if let Terminator::Branch(condition, _) = &mut block.terminator {
            *condition = replace(*condition);
        }
        block
            .terminator
            .edges_mut()
            .iter_mut()
            .flat_map(|edge| &mut edge.args)
            .for_each(|arg| *arg = replace(*arg));
    }

    pub fn predecessors(&self) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut preds = vec![SmallVec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            block.terminator.edges().iter().for_each(|edge| preds[edge.target].push(id));
        }
        preds
    }

    /// The block that defines each value, or the entry for a constant.
    fn defining_blocks(&self) -> Vec<BlockId> {
        let mut blocks = vec![0; self.values.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            block.params.iter().for_each(|param| blocks[param.index()] = id);
            self.insts(id).for_each(|inst| inst.results().for_each(|result| blocks[result.index()] = id));
        }
        blocks
    }

    /// Keeps just the blocks of `order`, and numbers them so.
    fn reorder(&mut self, order: &[BlockId]) {
        let mut position = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(new, &old)| position[old] = new);
        self.blocks = order.iter().map(|&old| std::mem::take(&mut self.blocks[old])).collect();
        let edges = self.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut());
        edges.for_each(|edge| edge.target = position[edge.target]);
    }
}
