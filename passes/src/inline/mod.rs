//! Replaces calls by the bodies of their callees.
//!
//! The caller visits functions bottom-up, so a callee is final by the time that it is copied, and the
//! calls in a copy are not looked at again.

mod locations;
mod rules;
mod splice;

use bcforge_ir::{AttrKind, BlockId, GlobalId, InstId, Module, Op};
use cranelift_entity::SecondaryMap;

use self::rules::Summary;
use crate::edit::{Editor, Replacements, size_of_blocks};
use crate::limits::{COPY_FACTOR, INLINE_BONUS, INLINE_GROWTH, INLINE_STACK_BYTES, MAX_COPIED};

/// Which calls are inlined, of those that can be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Policy {
    /// Those marked `alwaysinline`.
    Marked,
    /// Also the only call of a local function, and calls of functions of up to so many instructions.
    Small(usize),
    /// All, even against `noinline`.
    Everything,
}

pub(crate) struct Inliner {
    policy: Policy,
    /// How many operands in the module's bodies name each function.
    references: SecondaryMap<GlobalId, usize>,
    /// What is known of each function that is final and can be inlined.
    summaries: SecondaryMap<GlobalId, Option<Summary>>,
    /// The instructions that may still be copied in all, and by choice. Inlining a chain of calls copies its
    /// end once for each link.
    budget: usize,
    optional_budget: usize,
}

/// What inlining by size may still add to one caller.
struct Room {
    insts: usize,
    stack_bytes: u64,
}

impl Inliner {
    pub fn new(module: &Module, policy: Policy) -> Inliner {
        let (mut references, mut size) = (SecondaryMap::new(), 0);
        for (_, body) in module.definitions() {
            size += size_of_blocks(body, &body.layout);
            let calls = body.all_insts().filter(|&inst| body[inst].op.as_call().is_some());
            let named =
                calls.flat_map(|call| body.operands(call)).filter_map(|&operand| module.as_global(operand));
            named.for_each(|id| references[id] += 1);
        }
        let (budget, optional_budget) = (MAX_COPIED + COPY_FACTOR * size, INLINE_GROWTH + COPY_FACTOR * size);
        Inliner { policy, references, summaries: SecondaryMap::new(), budget, optional_budget }
    }

    /// Makes a function available to its callers. It must not change afterwards.
    pub fn offer(&mut self, editor: &Editor<'_>) {
        if self.references[editor.id] > 0 {
            self.summaries[editor.id] = rules::summarise(editor);
        }
    }

    pub fn run(&mut self, editor: &mut Editor<'_>) -> bool {
        let is_offered = |inst: InstId| editor.callee(inst).is_some_and(|id| self.summaries[id].is_some());
        if !editor.body.all_insts().any(is_offered) {
            return false;
        }
        editor.prune();
        let mut room = Room { insts: INLINE_GROWTH + editor.size(), stack_bytes: INLINE_STACK_BYTES };
        let (mut replacements, mut allocas, mut changed) = (Replacements::default(), Vec::new(), false);
        // The block that has the end of each original block now.
        let mut tails: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
        let mut old_phis = Vec::new();
        for block in std::mem::take(&mut editor.body.layout) {
            old_phis.extend(editor.phis(block));
            editor.body.layout.push(block);
            let mut current = block;
            for inst in editor.body.insts(block).to_vec() {
                let Some(callee) = self.choose(editor, inst, &mut room) else {
                    editor.keep(inst);
                    continue;
                };
                editor.discard(inst);
                rules::weaken_caller(editor, callee);
                let result = splice::splice(editor, inst, callee, &mut current, &mut allocas);
                result.into_iter().for_each(|result| replacements.set(inst, result));
                changed = true;
            }
            editor.finish_block(current);
            tails[block] = Some(current);
        }
        for phi in old_phis {
            for operand in editor.body.operands_mut(phi) {
                *operand = operand.as_block().and_then(|from| tails[from]).map_or(*operand, Into::into);
            }
        }
        editor.prepend_to_entry(allocas);
        replacements.apply(&mut editor.body);
        changed
    }

    /// The callee, if this is a call to inline.
    fn choose(&mut self, editor: &Editor<'_>, inst: InstId, room: &mut Room) -> Option<GlobalId> {
        let callee = editor.callee(inst).filter(|_| matches!(editor.body[inst].op, Op::Call(_)))?;
        let summary = self.summaries[callee].filter(|_| rules::can_inline(editor, inst, callee))?;
        let is_marked = editor.call_has(inst, AttrKind::AlwaysInline);
        match self.policy {
            Policy::Everything => {}
            _ if editor.call_has(inst, AttrKind::NoInline) => return None,
            _ if is_marked => {}
            Policy::Marked => return None,
            Policy::Small(_) if editor.attributes().has(AttrKind::OptimizeNone) => return None,
            Policy::Small(usual) => {
                let optional_budget = self.optional_budget.checked_sub(summary.size)?;
                let stack_bytes = room.stack_bytes.checked_sub(summary.stack_bytes)?;
                if self.references[callee] > 1 || !editor.module.globals[callee].linkage.is_local() {
                    let insts = room.insts.checked_sub(summary.size);
                    room.insts = insts.filter(|_| summary.size <= usual * weight(editor, inst))?;
                }
                (room.stack_bytes, self.optional_budget) = (stack_bytes, optional_budget);
            }
        }
        self.budget = self.budget.checked_sub(summary.size)?;
        Some(callee)
    }
}

/// The factor on the size of a callee that is worth inlining at this call.
fn weight(editor: &Editor<'_>, call: InstId) -> usize {
    let is_rare = [AttrKind::Cold, AttrKind::NoReturn].iter().any(|&kind| editor.call_has(call, kind));
    if is_rare || editor.prefers_small_code() {
        return 0;
    }
    let passes_alloca =
        editor.body.operands(call).iter().any(|&operand| editor.is_alloca(editor.object_of(operand)));
    if passes_alloca || editor.call_has(call, AttrKind::InlineHint) { INLINE_BONUS } else { 1 }
}
