//! Instructions.

use super::Printer;
use crate::{
    Access, AttrSetId, Body, Call, GlobalId, InstId, Module, Op, Ordering, SyncScope, TailKind, Type, TypeId,
    Value,
};

/// What starts each further line of an instruction that takes several.
const CONTINUATION: &str = "\n          ";

pub(super) fn is_relocation(module: &Module, callee: GlobalId) -> bool {
    module.name_of(callee).starts_with(b"llvm.experimental.gc.relocate")
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, body: &Body, id: InstId) {
        let inst = &body[id];
        if inst.ty != TypeId::VOID {
            self.value(id.into());
            self.word(" = ");
        }
        match inst.op {
            Op::Call(Call { tail: TailKind::None, .. }) => self.out.str("call"),
            Op::Call(Call { tail: TailKind::Tail, .. }) => self.out.str("tail call"),
            Op::Call(Call { tail, .. }) => self.out.word(tail.keyword()).str("call"),
            op => self.out.str(op.keyword()),
        };
        self.flags(inst.flags);
        match inst.op.as_call() {
            Some(call) => self.call(body, id, call),
            None => self.operation(body, id),
        }
        if let Some(location) = body.location(id) {
            self.word(", !dbg ");
            self.md(location.into());
        }
        self.attachments(", ", body.attachments(id));
    }

    /// After a `gc.relocate`, names the base pointer and the derived pointer that its indices pick.
    pub(super) fn relocation_comment(&mut self, body: &Body, id: InstId) {
        let (Op::Call(_), &[callee, token, base, derived]) = (body[id].op, body.operands(id)) else { return };
        if !self.module.as_global(callee).is_some_and(|id| is_relocation(self.module, id)) {
            return;
        }
        let live = self.live_pointers(body, token);
        for (lead, index) in [(" ; (", base), (", ", derived)] {
            self.word(lead);
            match index.as_const().and_then(|index| live.get(self.ctx.constants.as_u64(index)? as usize)) {
                Some(&pointer) => self.value(pointer),
                None => self.word("undef"),
            }
        }
        self.word(")");
    }

    /// The pointers of the statepoint that gave `token`, or that unwound to it.
    fn live_pointers<'b>(&self, body: &'b Body, token: Value) -> &'b [Value] {
        let statepoint = token.as_inst().and_then(|inst| match body[inst].op.as_call() {
            Some(_) => Some(inst),
            None => self.scratch.operands.unwinder(body, inst),
        });
        statepoint.map(|inst| body.call_operands(inst)).map_or(&[], |operands| {
            operands
                .bundles()
                .find(|(tag, _)| &self.ctx.names[*tag] == b"gc-live")
                .map_or(operands.args, |(_, inputs)| inputs)
        })
    }

    #[inline(never)]
    fn operation(&mut self, body: &Body, id: InstId) {
        let (op, ty, operands) = (body[id].op, body[id].ty, body.operands(id));
        match (op, operands) {
            (Op::Binary(_), &[left, right]) => self.same_type_pair(left, right),
            (Op::ICmp(predicate), &[left, right]) => self.comparison(predicate.keyword(), left, right),
            (Op::FCmp(predicate), &[left, right]) => self.comparison(predicate.keyword(), left, right),
            (Op::Cast(_) | Op::VaArg, _) => {
                self.typed_values(" ", operands);
                self.word(if op == Op::VaArg { ", " } else { " to " });
                self.ty(ty);
            }
            (Op::Gep(source), _) => self.type_then_values(source, operands),
            (Op::Phi, _) => self.phi(ty, operands),
            (Op::Ret, []) => self.word(" void"),
            (Op::Switch, [condition, default, cases @ ..]) => self.switch(&[*condition, *default], cases),
            (Op::IndirectBr, [address, targets @ ..]) => {
                self.typed_values(" ", &[*address]);
                self.bracketed(", [", targets);
            }
            (Op::ShuffleVector, [vectors @ .., mask]) => {
                self.typed_values(" ", vectors);
                self.word(", ");
                match mask.as_const() {
                    Some(mask) => self.shuffle_mask(mask),
                    None => self.typed_value(*mask),
                }
            }
            (Op::ExtractValue | Op::InsertValue, _) => {
                let (values, indices) =
                    operands.split_at(operands.partition_point(|value| value.as_index().is_none()));
                self.typed_values(" ", values);
                for &index in indices {
                    self.word(", ");
                    self.value(index);
                }
            }
            (Op::Alloca { .. } | Op::Load(_) | Op::Store(_), _) => self.memory_operation(op, ty, operands),
            (Op::Fence(..) | Op::CmpXchg { .. } | Op::AtomicRmw(..), _) => {
                self.atomic_operation(op, operands)
            }
            (Op::LandingPad { cleanup }, _) => self.landing_pad(body, ty, cleanup, operands),
            (
                Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet,
                [pad, rest @ ..],
            ) => {
                self.funclet_operation(op, *pad, rest);
            }
            _ => self.typed_values(" ", operands),
        }
    }

    /// Prints `lead` and the operands with their types, or nothing if there are none.
    #[inline(always)]
    fn typed_values(&mut self, lead: &str, values: &[Value]) {
        if let [first, rest @ ..] = values {
            self.word(lead);
            self.typed_value(*first);
            for &value in rest {
                self.word(", ");
                self.typed_value(value);
            }
        }
    }

    fn bracketed(&mut self, open: &str, values: &[Value]) {
        self.word(open);
        self.typed_values("", values);
        self.word("]");
    }

    fn type_then_values(&mut self, ty: TypeId, values: &[Value]) {
        self.word(" ");
        self.ty(ty);
        self.typed_values(", ", values);
    }

    fn same_type_pair(&mut self, left: Value, right: Value) {
        self.typed_values(" ", &[left]);
        self.word(", ");
        self.value(right);
    }

    fn comparison(&mut self, predicate: &str, left: Value, right: Value) {
        self.out.char(b' ').str(predicate);
        self.same_type_pair(left, right);
    }

    fn phi(&mut self, ty: TypeId, operands: &[Value]) {
        self.word(" ");
        self.ty(ty);
        self.word(" ");
        for (index, pair) in operands.chunks_exact(2).enumerate() {
            self.out.comma(index).str("[ ");
            self.value(pair[0]);
            self.word(", ");
            self.value(pair[1]);
            self.word(" ]");
        }
    }

    fn switch(&mut self, head: &[Value], cases: &[Value]) {
        self.typed_values(" ", head);
        self.word(" [");
        for case in cases.chunks(2) {
            self.typed_values("\n    ", case);
        }
        self.word("\n  ]");
    }

    #[inline(never)]
    fn call(&mut self, body: &Body, id: InstId, call: Call) {
        let operands = body.call_operands(id);
        let attributes = &self.ctx.attributes[call.attributes];
        let is_variadic =
            |ty: TypeId| self.ctx.types.as_function(ty).is_some_and(|function| function.variadic);
        let shown_type = if is_variadic(call.ty) { call.ty } else { body[id].ty };
        let in_variadic =
            || self.function.is_some_and(|(function, _)| is_variadic(self.module.globals[function].ty));
        let forwards_arguments = call.tail == TailKind::MustTail && in_variadic();
        let commented = Some(&self.shared.commented).filter(|all| !all.is_empty());
        let commented = commented.and_then(|all| all.get(&self.module.as_global(operands.callee)?));
        self.convention(call.convention);
        self.attributes_after(attributes.result);
        if !matches!(body[id].op, Op::CallBr(_)) {
            self.code_address_space(
                self.ctx.types.address_space(body.type_of(self.ctx, operands.callee)).unwrap_or(0),
            );
        }
        self.word(" ");
        self.ty(shown_type);
        self.word(" ");
        self.value(operands.callee);
        self.word("(");
        for (index, &arg) in operands.args.iter().enumerate() {
            self.out.comma(index);
            if let Some(intrinsic) = commented
                && let Some(value) = arg.as_const().and_then(|constant| self.ctx.constants.as_u64(constant))
                && let Some(comment) = intrinsic.argument_comment(index, value)
            {
                self.out.str("/* ").str(&comment).str(" */ ");
            }
            if attributes.param(index) == AttrSetId::EMPTY {
                self.typed_value(arg);
                continue;
            }
            self.ty(body.type_of(self.ctx, arg));
            self.attributes_after(attributes.param(index));
            self.word(" ");
            self.value(arg);
        }
        if forwards_arguments {
            self.out.comma(operands.args.len()).str("...");
        }
        self.word(")");
        self.group_reference(attributes.function);
        self.bundles(operands.bundles());
        if let [normal, others @ ..] = operands.targets {
            self.word(CONTINUATION);
            self.typed_values("to ", &[*normal]);
            match body[id].op {
                Op::Invoke(_) => self.typed_values(" unwind ", others),
                _ => self.bracketed(" [", others),
            }
        }
    }

    fn bundles<'v>(&mut self, bundles: impl Iterator<Item = (crate::Name, &'v [Value])>) {
        let mut lead = " [ ";
        for (tag, inputs) in bundles {
            self.out.str(lead).quoted(&self.ctx.names[tag]).char(b'(');
            self.typed_values("", inputs);
            self.word(")");
            lead = ", ";
        }
        if lead == ", " {
            self.word(" ]");
        }
    }

    fn memory_operation(&mut self, op: Op, result: TypeId, operands: &[Value]) {
        match op {
            Op::Alloca { ty, align, in_alloca, swift_error } => {
                self.word(if in_alloca { " inalloca" } else { "" });
                self.word(if swift_error { " swifterror" } else { "" });
                let constants = &self.ctx.constants;
                let count = operands.first().and_then(|count| count.as_const());
                let is_single = count
                    .is_some_and(|id| constants.ty(id) == TypeId::I32 && constants.as_u64(id) == Some(1));
                self.type_then_values(ty, if is_single { &[] } else { operands });
                self.out.str(", align ").number(align.bytes());
                if let Some(space @ 1..) = self.ctx.types.address_space(result) {
                    self.out.str(", addrspace(").number(space).char(b')');
                }
            }
            Op::Load(access) | Op::Store(access) => {
                if access.ordering != Ordering::NotAtomic {
                    self.word(" atomic");
                }
                self.volatility(access);
                match op {
                    Op::Load(_) => self.type_then_values(result, operands),
                    _ => self.typed_values(" ", operands),
                }
                self.access(access, Ordering::NotAtomic);
            }
            _ => {}
        }
    }

    fn atomic_operation(&mut self, op: Op, operands: &[Value]) {
        match op {
            Op::Fence(ordering, scope) => self.synchronisation(scope, ordering),
            Op::CmpXchg { access, failure, weak } => {
                self.word(if weak { " weak" } else { "" });
                self.volatility(access);
                self.typed_values(" ", operands);
                self.access(access, failure);
            }
            Op::AtomicRmw(operation, access) => {
                self.volatility(access);
                self.out.char(b' ').str(operation.keyword());
                self.typed_values(" ", operands);
                self.access(access, Ordering::NotAtomic);
            }
            _ => {}
        }
    }

    fn volatility(&mut self, access: Access) {
        if access.volatile {
            self.word(" volatile");
        }
    }

    fn access(&mut self, access: Access, failure: Ordering) {
        self.synchronisation(access.scope, access.ordering);
        self.synchronisation(SyncScope::SYSTEM, failure);
        self.out.str(", align ").number(access.align.bytes());
    }

    #[inline]
    fn synchronisation(&mut self, scope: SyncScope, ordering: Ordering) {
        if ordering == Ordering::NotAtomic {
            return;
        }
        if scope != SyncScope::SYSTEM {
            self.out.str(" syncscope(").quoted(self.ctx.sync_scope_name(scope)).char(b')');
        }
        self.out.char(b' ').str(ordering.keyword());
    }

    fn landing_pad(&mut self, body: &Body, ty: TypeId, cleanup: bool, clauses: &[Value]) {
        self.type_then_values(ty, &[]);
        if cleanup {
            self.out.str(CONTINUATION).str("cleanup");
        }
        for &clause in clauses {
            let is_filter = matches!(self.ctx.types[body.type_of(self.ctx, clause)], Type::Array { .. });
            self.word(CONTINUATION);
            self.typed_values(if is_filter { "filter " } else { "catch " }, &[clause]);
        }
    }

    fn funclet_operation(&mut self, op: Op, pad: Value, rest: &[Value]) {
        self.word(if op.is_exception_pad() { " within " } else { " from " });
        self.value(pad);
        let unwind = match op {
            Op::CatchSwitch { has_unwind } => {
                let (handlers, unwind) = rest.split_at(rest.len().saturating_sub(has_unwind.into()));
                self.bracketed(" [", handlers);
                unwind
            }
            Op::CleanupRet => rest,
            Op::CatchRet => return self.typed_values(" to ", rest),
            _ => return self.bracketed(" [", rest),
        };
        self.word(if unwind.is_empty() { " unwind to caller" } else { " unwind " });
        self.typed_values("", unwind);
    }
}
