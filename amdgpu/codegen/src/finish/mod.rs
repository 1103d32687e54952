//! From machine IR to bytes: registers, the frame, waits, hazards and encoding.
//!
//! After [`lower`] a function is a flat list of [`Item`]s with physical registers.

pub(crate) mod delays;
pub(crate) mod encode;
pub(crate) mod frame;
pub(crate) mod hazards;
pub(crate) mod lower;
pub(crate) mod pairs;
pub(crate) mod peephole;
mod registers;
pub(crate) mod start;
pub(crate) mod waits;

use bcforge_isa::code_object::RelocationKind;
use bcforge_isa::{Inst, Op, Operand, Reg, op};
use hashbrown::HashMap;

use self::registers::{reads, writes};
use crate::mir::{BlockId, Drain};
use crate::module::Symbol;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Inst(Inst),
    Label(BlockId),
    Branch(Op, BlockId),
    /// Its literal is the symbol's value, or its distance from the end of the latest `s_getpc_b64`.
    Relocated(Box<Inst>, Symbol, RelocationKind),
    /// Becomes a wait, or nothing.
    Drain(Drain),
    Asm(Box<Asm>),
}

/// Inline assembly with its operands filled in.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Asm {
    pub text: String,
    pub bytes: Vec<u8>,
    pub insts: Vec<Inst>,
    /// The registers of its operands and clobbers.
    pub regs: Vec<Reg>,
}

impl From<Inst> for Item {
    fn from(inst: Inst) -> Item {
        Item::Inst(inst)
    }
}

impl Item {
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Item {
        Inst::new(op, defs, srcs).into()
    }

    /// Its instructions, unless it is a branch.
    pub fn insts(&self) -> &[Inst] {
        match self {
            Item::Inst(inst) => std::slice::from_ref(inst),
            Item::Relocated(inst, ..) => std::slice::from_ref(inst),
            Item::Asm(asm) => &asm.insts,
            _ => &[],
        }
    }

    /// Whether control never goes on to the next item.
    pub fn is_barrier(&self) -> bool {
        match self {
            Item::Branch(op, _) => *op == op::S_BRANCH,
            Item::Inst(inst) => matches!(inst.op, op::S_ENDPGM | op::S_SETPC_B64),
            _ => false,
        }
    }
}

/// Puts each new item in front of the one at its position. The positions ascend.
fn insert(items: &mut Vec<Item>, insertions: Vec<(usize, Item)>) {
    let mut end = items.len();
    items.resize_with(end + insertions.len(), || Item::Label(0));
    for (earlier, (at, item)) in insertions.into_iter().enumerate().rev() {
        (at..end).rev().for_each(|index| items.swap(index, index + earlier + 1));
        items[at + earlier] = item;
        end = at;
    }
}

/// A forward analysis that inserts instructions.
trait Flow: Clone + PartialEq {
    type Context;

    /// Adds what may be true on another path. The result must only ever grow.
    fn join(&mut self, other: &Self);

    /// Steps over `item`, and appends to `before` what must stand in front of it.
    fn step(&mut self, context: &Self::Context, item: &Item, before: &mut Vec<Inst>);
}

/// Runs an analysis to its fixed point, and makes its insertions.
fn insert_by_flow<F: Flow>(items: &mut Vec<Item>, context: &F::Context, start: F) {
    let mut at_labels: HashMap<BlockId, F> = HashMap::new();
    let mut insertions: Vec<(usize, Item)> = Vec::new();
    let mut before = Vec::new();
    let mut again = true;
    while std::mem::take(&mut again) {
        insertions.clear();
        let mut state = start.clone();
        let mut passed = hashbrown::HashSet::new();
        for (index, item) in items.iter().enumerate() {
            state.step(context, item, &mut before);
            if !before.is_empty() {
                insertions.extend(before.drain(..).map(|inst| (index, inst.into())));
            }
            match *item {
                Item::Label(label) => {
                    passed.insert(label);
                    let known = at_labels.entry(label).and_modify(|known| known.join(&state));
                    state = known.or_insert(state).clone();
                }
                Item::Branch(_, label) if let Some(known) = at_labels.get_mut(&label) => {
                    let old = passed.contains(&label).then(|| known.clone());
                    known.join(&state);
                    again |= old.is_some_and(|old| *known != old);
                }
                Item::Branch(_, label) => drop(at_labels.insert(label, state.clone())),
                _ => {}
            }
            if item.is_barrier() {
                state = start.clone();
            }
        }
    }
    insert(items, insertions);
}
