//! What an instruction may do besides giving its result.

use bcforge_ir::{
    Access, AttrKind, AttrListId, BinaryOp, Constant, InstId, MdKind, MemoryEffects, Op, Ordering, TypeId,
    Value,
};

use crate::edit::Editor;

impl Editor<'_> {
    /// The attributes of a call site, and those of its callee.
    pub fn call_attributes(&self, inst: InstId) -> [AttrListId; 2] {
        let own = self.body[inst].op.as_call().map(|call| call.attributes);
        let callee = self.callee(inst).and_then(|id| self.module.globals[id].as_function());
        [own, callee.map(|function| function.attributes)].map(Option::unwrap_or_default)
    }

    /// Whether a call, or its callee, has a function attribute.
    pub fn call_has(&self, inst: InstId, kind: AttrKind) -> bool {
        self.call_attributes(inst).iter().any(|&list| self.ctx().attributes.of_function(list).has(kind))
    }

    pub fn has_bundles(&self, call: InstId) -> bool {
        self.body.operands(call).iter().any(|operand| operand.as_bundle().is_some())
    }

    pub fn is_inline_asm(&self, call: InstId) -> bool {
        matches!(self.constant(self.body.operands(call)[0]), Some(Constant::InlineAsm(_)))
    }

    /// The memory that a call may touch. Bundles and `sideeffect` count as touching all of it.
    pub fn call_effects(&self, inst: InstId) -> MemoryEffects {
        let callee = self.constant(self.body.operands(inst)[0]);
        if self.has_bundles(inst) || matches!(callee, Some(Constant::InlineAsm(asm)) if asm.side_effect) {
            return MemoryEffects::ANY;
        }
        let lists = self.call_attributes(inst);
        let stated =
            lists.iter().filter_map(|&list| self.ctx().attributes.of_function(list).int(AttrKind::Memory));
        stated.map(MemoryEffects).fold(MemoryEffects::ANY, MemoryEffects::intersect)
    }

    /// Whether control always passes from an instruction to the next.
    pub fn always_continues(&self, inst: InstId) -> bool {
        match self.body[inst].op {
            Op::Call(_) => {
                self.call_has(inst, AttrKind::WillReturn) && self.call_has(inst, AttrKind::NoUnwind)
            }
            Op::Store(access) => !access.volatile,
            op => !op.is_terminator(),
        }
    }

    /// Whether an instruction can go if nothing uses its result.
    pub fn is_removable(&self, inst: InstId) -> bool {
        match self.body[inst].op {
            Op::Load(access) => is_simple(access),
            Op::Alloca { in_alloca, .. } => !in_alloca,
            Op::Call(_) => !self.call_effects(inst).may_write() && self.always_continues(inst),
            op => op == Op::Phi || is_computation(op),
        }
    }

    /// Whether the result depends on the operands alone. That of a convergent call also depends on which
    /// threads run it.
    pub fn is_pure(&self, inst: InstId) -> bool {
        match self.body[inst].op {
            Op::Call(_) => {
                let barred = [AttrKind::Convergent, AttrKind::StrictFP, AttrKind::NoMerge];
                let copies_memory = || {
                    let attributes = &self.ctx().attributes;
                    let mut sets =
                        self.call_attributes(inst).into_iter().flat_map(|list| attributes[list].sets());
                    sets.any(|set| attributes[set].has(AttrKind::ByVal))
                };
                self.call_effects(inst) == MemoryEffects::NONE
                    && !matches!(self.body[inst].ty, TypeId::VOID | TypeId::TOKEN)
                    && !barred.iter().any(|&kind| self.call_has(inst, kind))
                    && !self.is_inline_asm(inst)
                    && !copies_memory()
            }
            op => is_computation(op),
        }
    }

    /// Whether an instruction may run where it did not before, after [`Editor::drop_guarantees`].
    pub fn is_speculatable(&self, inst: InstId) -> bool {
        let divisor = |value: Value| self.ctx().as_i64(value.as_const()?);
        match (self.body[inst].op, self.body.operands(inst)) {
            (Op::Binary(BinaryOp::UDiv | BinaryOp::URem), &[_, by]) => divisor(by).is_some_and(|by| by != 0),
            (Op::Binary(BinaryOp::SDiv | BinaryOp::SRem), &[_, by]) => {
                !matches!(divisor(by), None | Some(0 | -1))
            }
            (Op::Call(_), _) => self.call_has(inst, AttrKind::Speculatable) && self.is_pure(inst),
            (op, _) => is_computation(op),
        }
    }

    /// Drops what makes a wrong value undefined behaviour instead of poison. It may have held only under
    /// the conditions that an instruction is being moved out of.
    pub fn drop_guarantees(&mut self, inst: InstId) {
        for kind in [MdKind::NOUNDEF, MdKind::DEREFERENCEABLE, MdKind::DEREFERENCEABLE_OR_NULL] {
            self.body.set_attachment(inst, kind, None);
        }
        let Some(call) = self.body[inst].op.as_call_mut() else { return };
        let ctx = &mut self.module.ctx;
        let mut list = ctx.attributes[call.attributes].clone();
        for set in list.params.iter_mut().chain([&mut list.result]) {
            *set = ctx.attributes.without(&ctx.names, *set, |attribute| {
                use AttrKind::*;
                matches!(attribute.kind(), Some(NoUndef | Dereferenceable | DereferenceableOrNull))
            });
        }
        call.attributes = ctx.attributes.list(list);
    }

    /// The address and the type of a load or store that is neither volatile nor atomic.
    pub fn simple_access(&self, inst: InstId) -> Option<(Value, TypeId)> {
        match (self.body[inst].op, self.body.operands(inst)) {
            (Op::Load(access), &[pointer]) if is_simple(access) => Some((pointer, self.body[inst].ty)),
            (Op::Store(access), &[value, pointer]) if is_simple(access) => {
                Some((pointer, self.type_of(value)))
            }
            _ => None,
        }
    }
}

fn is_simple(access: Access) -> bool {
    !access.volatile && access.ordering == Ordering::NotAtomic
}

/// Whether an operation only computes from its operands.
fn is_computation(op: Op) -> bool {
    use Op::*;
    matches!(op, FNeg | Binary(_) | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze | Gep(_))
        || matches!(op, ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue)
}
