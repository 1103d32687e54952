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
pub(crate) mod start;
pub(crate) mod waits;

use bcforge_isa::code_object::RelocationKind;
use bcforge_isa::{Effects, Inst, Op, Operand, Reg, op};
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::mir::{BlockId, Drain};
use crate::module::Symbol;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Inst(Inst),
    Label(BlockId),
    Branch(Op, BlockId),
    /// Its literal is the symbol's value, or its distance from the end of the latest `s_getpc_b64`.
    Relocated(Inst, Symbol, RelocationKind),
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

impl Item {
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Item {
        Item::Inst(Inst::new(op, defs, srcs))
    }

    /// Its instructions, unless it is a branch.
    pub fn insts(&self) -> &[Inst] {
        match self {
            Item::Inst(inst) | Item::Relocated(inst, ..) => std::slice::from_ref(inst),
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

/// The registers that an instruction writes, SCC aside.
fn writes(inst: &Inst) -> impl Iterator<Item = Reg> + '_ {
    let exec = inst.op.effects().contains(Effects::WRITES_EXEC).then_some(Reg::EXEC);
    let defs = [inst.defs[0], inst.defs[1], inst.dual.map_or(Operand::None, |dual| dual.def)];
    defs.into_iter().filter_map(|def| def.reg()).filter(|reg| !reg.is_sizeless()).chain(exec)
}

/// The registers that an instruction reads, SCC and `exec` aside.
fn reads(inst: &Inst) -> impl Iterator<Item = Reg> + use<> {
    let mut regs: SmallVec<[Reg; 12]> = SmallVec::new();
    let mut add = |op: Op, def: Operand, srcs: &[Operand]| {
        regs.extend(srcs.iter().filter_map(|src| src.reg()));
        if let (Operand::Reg(reg), true) = (def, op.effects().contains(Effects::READS_DEF)) {
            regs.push(reg);
        }
    };
    add(inst.op, inst.defs[0], &inst.srcs);
    if let Some(dual) = &inst.dual {
        add(dual.op, dual.def, &dual.srcs);
    }
    let effects = inst.op.effects();
    if effects.contains(Effects::READS_VCC) {
        regs.push(Reg::VCC);
    }
    if effects.contains(Effects::READS_M0) || inst.mods.gds || inst.mods.lds || inst.mods.row_en {
        regs.push(Reg::M0);
    }
    regs.into_iter()
}

/// Puts each instruction in front of the item at its position. The positions ascend.
fn insert(items: &mut Vec<Item>, insertions: Vec<(usize, Inst)>) {
    let mut end = items.len();
    items.resize(end + insertions.len(), Item::Label(0));
    for (earlier, (at, inst)) in insertions.into_iter().enumerate().rev() {
        for index in (at..end).rev() {
            items[index + earlier + 1] = std::mem::replace(&mut items[index], Item::Label(0));
        }
        items[at + earlier] = Item::Inst(inst);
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
    let mut reach = |label: BlockId, state: &F| {
        let known = at_labels.entry(label).or_insert_with(|| state.clone());
        let old = known.clone();
        known.join(state);
        (known.clone(), *known != old)
    };
    let mut insertions: Vec<(usize, Inst)> = Vec::new();
    let mut before = Vec::new();
    let mut again = true;
    while std::mem::take(&mut again) {
        insertions.clear();
        let mut state = start.clone();
        let mut passed = hashbrown::HashSet::new();
        for (index, item) in items.iter().enumerate() {
            state.step(context, item, &mut before);
            if !before.is_empty() {
                insertions.extend(before.drain(..).map(|inst| (index, inst)));
            }
            match *item {
                Item::Label(label) => {
                    passed.insert(label);
                    state = reach(label, &state).0;
                }
                Item::Branch(_, label) => again |= reach(label, &state).1 && passed.contains(&label),
                _ => {}
            }
            if item.is_barrier() {
                state = start.clone();
            }
        }
    }
    insert(items, insertions);
}
