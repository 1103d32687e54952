//! Folds instructions: `instsimplify` and `instcombine`.
//!
//! One sweep visits the instructions with definitions first. It tries the rules of each one's operation,
//! and otherwise records the [`Facts`] of its result. A rule gives a value that *refines* the instruction:
//! the same wherever the instruction is not poison. It never changes an existing instruction, so the counts
//! of uses only decide what is worth doing, never what is right.

mod arithmetic;
mod bit_test;
mod build;
mod casts;
mod compare;
mod constants;
mod demanded;
mod facts;
mod floats;
pub(crate) mod int;
mod logic;
mod matching;
mod pointers;
mod rules;
mod select;
mod shifts;
mod transfer;
mod vectors;

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{BinaryOp, Flags, InstId, MdKind, Op, TypeId, Value};
use cranelift_entity::SecondaryMap;

use self::facts::Facts;
pub(crate) use self::floats::denormal_modes;
pub use self::rules::fold_names;
use crate::edit::{Editor, Replacements};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// Only rules that give a constant or an existing value.
    Simplify,
    Combine,
}

/// The instruction that a rule is tried on.
#[derive(Clone, Copy)]
struct Site {
    inst: InstId,
    op: Op,
    ty: TypeId,
    flags: Flags,
    /// The width of an integer result or of its lanes; otherwise 0.
    bits: u32,
    /// The first three operands. Those that are missing are no values.
    a: Value,
    b: Value,
    c: Value,
}

struct Folder<'e, 'm> {
    editor: &'e mut Editor<'m>,
    mode: Mode,
    uses: SecondaryMap<InstId, u32>,
    facts: SecondaryMap<InstId, Option<Facts>>,
    replacements: Replacements,
    /// How many folds are under way, each building an instruction for the one before.
    depth: u32,
}

/// Makes one sweep, removes dead code, and says whether anything was folded.
pub(crate) fn run(editor: &mut Editor<'_>, mode: Mode) -> bool {
    let mut uses = SecondaryMap::new();
    uses.resize(editor.body.inst_count());
    for inst in editor.body.all_insts() {
        editor
            .body
            .operands(inst)
            .iter()
            .filter_map(|operand| operand.as_inst())
            .for_each(|used| uses[used] += 1);
    }
    let facts = SecondaryMap::with_capacity(editor.body.inst_count());
    let mut folder = Folder { editor, mode, uses, facts, replacements: Replacements::default(), depth: 0 };
    for block in Cfg::new(&folder.editor.body).reverse_postorder() {
        for index in 0..folder.editor.body.insts(block).len() {
            folder.visit(folder.editor.body.insts(block)[index]);
        }
        folder.editor.finish_block(block);
    }
    let changed = folder.replacements.apply(&mut editor.body);
    crate::dce::run(editor);
    changed
}

impl Folder<'_, '_> {
    fn visit(&mut self, inst: InstId) {
        self.replacements.update(&mut self.editor.body, inst);
        self.editor.location = self.editor.body.location(inst);
        let first_new = self.editor.body.inst_count();
        let Some(value) = self.fold(inst) else { return self.editor.keep(inst) };
        if let Some(heir) = value.as_inst() {
            self.uses[heir] = self.uses[heir].saturating_add(self.uses[inst]);
            let name = self.editor.body.name(inst.into());
            if heir.as_u32() as usize >= first_new && !name.is_empty() {
                let name = name.to_vec();
                self.editor.body.set_name(value, &name);
            }
        }
        self.release_operands(inst);
        self.replacements.set(inst, value);
        self.editor.discard(inst);
    }

    /// What an instruction folds to. If it stays, its facts are recorded.
    fn fold(&mut self, inst: InstId) -> Option<Value> {
        self.put_in_order(inst);
        let site = self.site(inst);
        for rule in rules::for_site(&site) {
            if (self.mode == Mode::Combine || !rule.creates)
                && let Some(value) = (rule.apply)(self, &site)
            {
                debug_assert_eq!(self.editor.type_of(value), site.ty, "{}", rule.name);
                return Some(self.count(rule.name, value));
            }
        }
        let facts = self.transfer(&site)?;
        self.facts[inst] = Some(facts);
        let known = facts.constant().filter(|_| !matches!(site.op, Op::Call(_) | Op::Load(_)))?;
        let value = self.constant(site.ty, known.into());
        Some(self.count(rules::KNOWN_VALUE, value))
    }

    fn count(&mut self, rule: &'static str, value: Value) -> Value {
        *self.editor.session.folds.entry(rule).or_default() += 1;
        value
    }

    fn site(&self, inst: InstId) -> Site {
        let (found, operands) = (self.editor.body[inst], self.editor.body.operands(inst));
        // The operands of a call are its arguments.
        let skipped = usize::from(matches!(found.op, Op::Call(_)));
        let [a, b, c] =
            [0, 1, 2].map(|index| operands.get(skipped + index).copied().unwrap_or(Value::index(0)));
        Site {
            inst,
            op: found.op,
            ty: found.ty,
            flags: found.flags,
            bits: self.bits_of_type(found.ty),
            a,
            b,
            c,
        }
    }

    /// Puts a constant on the right where the order is free, and takes a `not` off a branch.
    fn put_in_order(&mut self, inst: InstId) {
        use BinaryOp::*;
        let op = self.editor.body[inst].op;
        if let (Op::Br, &[condition, if_true, if_false]) = (op, self.editor.body.operands(inst))
            && let Some(inverse) = self.not_of(condition)
            && self.editor.body.attachment(inst, MdKind::PROF).is_none()
        {
            self.acquire(inverse);
            self.editor.body.set_operands(inst, &[inverse, if_false, if_true]);
        }
        let body = &mut self.editor.body;
        if !matches!(body.operands(inst), [left, right] if left.as_const().is_some() && right.as_const().is_none())
        {
            return;
        }
        match op {
            Op::Binary(Add | Mul | And | Or | Xor) => {}
            Op::ICmp(predicate) => body[inst].op = Op::ICmp(int::swapped(predicate)),
            _ => return,
        }
        body.operands_mut(inst).swap(0, 1);
    }

    fn acquire(&mut self, value: Value) {
        value.as_inst().into_iter().for_each(|inst| self.uses[inst] = self.uses[inst].saturating_add(1));
    }

    /// Takes back the uses that a removed instruction made, and those of what it alone kept alive.
    fn release_operands(&mut self, inst: InstId) {
        let mut work = smallvec::SmallVec::<[InstId; 8]>::from_slice(&[inst]);
        while let Some(dead) = work.pop() {
            for used in self.editor.body.operands(dead).iter().filter_map(|operand| operand.as_inst()) {
                if self.uses[used] == 1
                    && self.editor.body[used].op != Op::Phi
                    && self.editor.is_removable(used)
                {
                    work.push(used);
                }
                self.uses[used] = self.uses[used].saturating_sub(1);
            }
        }
    }
}
