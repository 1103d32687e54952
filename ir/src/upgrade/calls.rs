//! The calls to outdated intrinsics.

use hashbrown::{HashMap, HashSet};

use super::intrinsics::Plan;
use super::retired::Change;
use crate::debug_info::expression_ops::{self, DEREF};
use crate::error::{Error, Result};
use crate::intrinsics::Intrinsic;
use crate::text::spell_name;
use crate::{
    Access, Align, Assignment, AttrKind, AttrList, AttrListId, Attribute, Body, Call, CallingConv, CastOp,
    DebugRecord, Flags, GlobalId, InstId, Md, MdKind, MdOperand, Module, NodeKind, Op, Ordering, RecordKind,
    RmwOp, TailKind, TypeId, Value,
};

const FLAT_SPACE: u32 = 0;
const LOCAL_SPACE: u32 = 3;
const PRIVATE_SPACE: u64 = 5;

struct Rewriter<'a> {
    module: &'a mut Module,
    body: &'a mut Body,
    /// The new instructions of the block.
    insts: Vec<InstId>,
    /// The debug records that wait for the next instruction.
    records: Vec<DebugRecord>,
    /// The old callee and the new one of each call that is still a call.
    callees: Vec<(GlobalId, GlobalId)>,
    /// The instructions whose result is used, once that is asked.
    used: Option<HashSet<InstId>>,
}

/// Returns the old callee and the new one of each call that is still a call.
pub(super) fn rewrite(
    module: &mut Module,
    body: &mut Body,
    plans: &HashMap<GlobalId, Plan>,
) -> Result<Vec<(GlobalId, GlobalId)>> {
    let mut rewriter =
        Rewriter { module, body, insts: Vec::new(), records: Vec::new(), callees: Vec::new(), used: None };
    for block in rewriter.body.layout.clone() {
        for inst in std::mem::take(rewriter.body.insts_mut(block)) {
            let callee = rewriter.body[inst]
                .op
                .as_call()
                .and_then(|_| rewriter.module.as_global(rewriter.body.operands(inst)[0]));
            match callee.and_then(|callee| Some((callee, *plans.get(&callee)?))) {
                Some((callee, plan)) => rewriter.call(inst, callee, plan)?,
                None => rewriter.keep(inst),
            }
        }
        *rewriter.body.insts_mut(block) = std::mem::take(&mut rewriter.insts);
    }
    Ok(rewriter.callees)
}

impl Rewriter<'_> {
    fn keep(&mut self, inst: InstId) {
        if !self.records.is_empty() {
            self.records.append(&mut self.body.take_records(inst));
            self.records.drain(..).for_each(|record| self.body.push_record(inst, record));
        }
        self.insts.push(inst);
    }

    /// Adds an instruction before what `call` becomes.
    fn emit(&mut self, call: InstId, op: Op, ty: TypeId, operands: &[Value]) -> InstId {
        let inst = self.body.new_inst(op, ty, operands);
        self.body.set_location(inst, self.body.location(call));
        self.keep(inst);
        inst
    }

    /// Makes `call` another instruction with the same result, without flags or attachments.
    fn replace(&mut self, call: InstId, op: Op, operands: &[Value]) {
        (self.body[call].op, self.body[call].flags) = (op, Flags::NONE);
        self.body.set_operands(call, operands);
        self.body
            .attachments(call)
            .to_vec()
            .iter()
            .for_each(|it| self.body.set_attachment(call, it.kind, None));
        self.keep(call);
    }

    fn plain_call(&self, callee: GlobalId, args: &[Value], attributes: AttrListId) -> (Op, Vec<Value>) {
        let global = &self.module.globals[callee];
        let call = Call { ty: global.ty, attributes, convention: CallingConv::C, tail: TailKind::None };
        (Op::Call(call), [&[global.address().into()], args].concat())
    }

    fn replace_with_call(&mut self, call: InstId, callee: GlobalId, args: &[Value], attributes: AttrListId) {
        let (op, operands) = self.plain_call(callee, args, attributes);
        self.replace(call, op, &operands);
    }

    fn call(&mut self, inst: InstId, old: GlobalId, plan: Plan) -> Result<()> {
        let has_declared_type =
            self.body[inst].op.as_call().is_some_and(|call| call.ty == self.module.globals[old].ty);
        let is_plain = has_declared_type && matches!(self.body[inst].op, Op::Call(_));
        let args = self.body.call_operands(inst).args.to_vec();
        let outcome = match plan {
            Plan::Redirect(new) => self.redirect(inst, new),
            Plan::Rewrite(Change::Call(_), Some(new))
                if self.module.globals[new].ty == self.module.globals[old].ty =>
            {
                self.redirect(inst, new)
            }
            Plan::Adopt(new) if is_plain => self.adopt(inst, new, &args),
            Plan::Adopt(_) => self.redirect(inst, old),
            // These take the arguments as the call gives them, whatever the declaration says.
            Plan::Rewrite(change @ (Change::Record(_) | Change::Atomic(_)), _)
                if matches!(self.body[inst].op, Op::Call(_)) =>
            {
                self.take_over(inst).and_then(|()| self.change(inst, change, None, args))
            }
            _ if !is_plain => None,
            Plan::Restructure(new) => self.take_over(inst).and_then(|()| self.restructure(inst, new, &args)),
            Plan::Rewrite(change, new) => {
                self.take_over(inst).and_then(|()| self.change(inst, change, new, args))
            }
        };
        let new =
            self.body[inst].op.as_call().and_then(|_| self.module.as_global(self.body.operands(inst)[0]));
        self.callees.extend(new.map(|new| (old, new)));
        outcome.ok_or_else(|| {
            let name = spell_name(b'@', self.module.name_of(old));
            let message = format!("this call to {name} fits neither its old form nor today's");
            self.body
                .position(inst)
                .map_or_else(|| Error::new(&*message), |offset| Error::at(offset, &*message))
        })
    }

    fn redirect(&mut self, inst: InstId, new: GlobalId) -> Option<()> {
        self.body.operands_mut(inst)[0] = self.module.globals[new].address().into();
        self.keep(inst);
        Some(())
    }

    fn adopt(&mut self, inst: InstId, new: GlobalId, args: &[Value]) -> Option<()> {
        let tail = self.body[inst].op.as_call()?.tail;
        self.replace_with_call(inst, new, args, AttrListId::EMPTY);
        self.body[inst].op.as_call_mut().map(|call| call.tail = tail)
    }

    /// Prepares for a call to become something else.
    fn take_over(&mut self, inst: InstId) -> Option<()> {
        self.records.append(&mut self.body.take_records(inst));
        self.body.use_list_orders.retain(|order| order.value.as_block().is_some());
        Some(())
    }

    fn restructure(&mut self, inst: InstId, new: GlobalId, args: &[Value]) -> Option<()> {
        let (op, operands) = self.plain_call(new, args, self.body[inst].op.as_call()?.attributes);
        let (literal, named) =
            (self.module.ctx.types.as_function(self.module.globals[new].ty)?.result, self.body[inst].ty);
        let result = self.emit(inst, op, literal, &operands).into();
        let fields = self.module.ctx.types.as_struct(named)?.fields.clone();
        let mut whole: Value = self.module.ctx.poison(named).into();
        for (index, &field) in (0..).zip(&fields) {
            let element = self.emit(inst, Op::ExtractValue, field, &[result, Value::index(index)]);
            let operands = [whole, element.into(), Value::index(index)];
            if index as usize + 1 == fields.len() {
                self.body.set_name(inst.into(), &[]);
                self.replace(inst, Op::InsertValue, &operands);
                return Some(());
            }
            whole = self.emit(inst, Op::InsertValue, named, &operands).into();
        }
        None
    }

    /// Gives a call another result type, which is fine if nothing uses its result.
    fn retype(&mut self, inst: InstId, ty: TypeId) -> Option<()> {
        if self.body[inst].ty != ty {
            let used = self.used.get_or_insert_with(|| used_results(self.body));
            (!used.contains(&inst)).then_some(())?;
            self.body[inst].ty = ty;
            self.body.set_name(inst.into(), &[]);
        }
        Some(())
    }

    fn change(
        &mut self,
        inst: InstId,
        change: Change,
        new: Option<GlobalId>,
        mut args: Vec<Value>,
    ) -> Option<()> {
        let signature =
            new.and_then(|new| self.module.ctx.types.as_function(self.module.globals[new].ty)).cloned();
        if let Some(signature) = &signature {
            self.retype(inst, signature.result)?;
        }
        let is_void = self.body[inst].ty == TypeId::VOID;
        match change {
            Change::Call(_) => {
                args.extend(
                    signature?
                        .params
                        .get(args.len()..)?
                        .iter()
                        .map(|&ty| Value::from(self.module.ctx.zero(ty))),
                );
                self.replace_with_call(inst, new?, &args, AttrListId::EMPTY);
                Some(())
            }
            Change::MoveAlignment(name, from, to) => self.move_alignment(inst, new?, args, (from, to), name),
            Change::Lifetime(name) => {
                self.retype(inst, TypeId::VOID).and_then(|()| self.lifetime(inst, name, args[1]))
            }
            Change::Splice => self.splice(inst, &args),
            Change::Atomic(op) => self.atomic(inst, op, &args).or_else(|| {
                self.retype(inst, TypeId::VOID)?;
                self.module
                    .warnings
                    .push("dropped a malformed call to an old AMDGPU atomic, as LLVM does".to_owned());
                Some(())
            }),
            Change::Record(kind) if is_void => self.debug_record(inst, kind, args),
            Change::AddressRecord if is_void => {
                self.debug_record(inst, RecordKind::Value, args.get(..3)?.to_vec())?;
                let (record, metadata) = (self.records.last_mut()?, &mut self.module.ctx.metadata);
                let elements =
                    with_deref(metadata.node_of_kind(record.expression, NodeKind::Expression)?.ints);
                record.expression = metadata.expression(&elements).into();
                Some(())
            }
            Change::Drop if is_void => Some(()),
            _ => None,
        }
    }

    fn constant_int(&self, value: Value) -> Option<u64> {
        self.module.ctx.constants.as_u64(value.as_const()?)
    }

    fn move_alignment(
        &mut self,
        inst: InstId,
        new: GlobalId,
        mut args: Vec<Value>,
        (from, to): (usize, usize),
        name: &str,
    ) -> Option<()> {
        let mut bytes = self.constant_int(args.remove(from))?;
        let ctx = &mut self.module.ctx;
        let is_masked = name.starts_with("llvm.masked.");
        let mut list = if is_masked {
            AttrList::default()
        } else {
            ctx.attributes[self.body[inst].op.as_call()?.attributes].clone()
        };
        if from < list.params.len() {
            list.params.remove(from);
        }
        if bytes == 0 && is_masked {
            let vector = if to == 0 { self.body[inst].ty } else { self.body.type_of(ctx, args[0]) };
            bytes = self.module.data_layout.abi_align(&ctx.types, ctx.types.scalar(vector)).bytes();
        }
        let has_source = matches!(name, "llvm.memcpy" | "llvm.memmove");
        for index in to..=to + usize::from(has_source) {
            let set = ctx
                .attributes
                .without(&ctx.names, list.param(index), |it| it.kind() == Some(AttrKind::Alignment));
            let added = if bytes == 0 {
                None
            } else {
                Some(Attribute::Int(AttrKind::Alignment, Align::from_bytes(bytes)?.bytes()))
            };
            *list.param_mut(index) = ctx.attributes.with(&ctx.names, set, added.as_slice());
        }
        let (attributes, attachments) = (ctx.attributes.list(list), self.body.attachments(inst).to_vec());
        let tail =
            self.body[inst].op.as_call().filter(|_| is_masked).map_or(TailKind::None, |call| call.tail);
        self.replace_with_call(inst, new, &args, attributes);
        self.body[inst].op.as_call_mut()?.tail = tail;
        attachments
            .iter()
            .filter(|_| is_masked)
            .for_each(|it| self.body.set_attachment(inst, it.kind, Some(it.node)));
        Some(())
    }

    /// A marker on anything but an `alloca` meant nothing, and is dropped.
    fn lifetime(&mut self, inst: InstId, name: &str, mut pointer: Value) -> Option<()> {
        for _ in 0..crate::limits::MAX_NESTING {
            let Some(source) = pointer.as_inst() else { break };
            let operands = self.body.operands(source);
            match self.body[source].op {
                Op::Alloca { .. } => {
                    let callee = Intrinsic::named(name)?.declare(self.module, &[self.body[source].ty])?;
                    self.replace_with_call(inst, callee, &[pointer], AttrListId::EMPTY);
                    break;
                }
                Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => pointer = operands[0],
                Op::Gep(_) if operands[1..].iter().all(|&index| self.constant_int(index) == Some(0)) => {
                    pointer = operands[0]
                }
                _ => break,
            }
        }
        Some(())
    }

    fn splice(&mut self, inst: InstId, args: &[Value]) -> Option<()> {
        let offset = self.module.ctx.as_i64(args[2].as_const()?)?;
        let name = if offset >= 0 { "llvm.vector.splice.left" } else { "llvm.vector.splice.right" };
        let ty = self.body[inst].ty;
        args[..2].iter().all(|&arg| self.body.type_of(&self.module.ctx, arg) == ty).then_some(())?;
        let callee = Intrinsic::named(name)?.declare(self.module, &[ty])?;
        let distance = self.module.ctx.int(TypeId::I32, offset.unsigned_abs());
        self.body.set_name(inst.into(), &[]);
        self.replace_with_call(inst, callee, &[args[0], args[1], distance.into()], AttrListId::EMPTY);
        Some(())
    }

    /// The arguments are the pointer and the value, and then perhaps an ordering, a scope and a volatile flag.
    fn atomic(&mut self, inst: InstId, op: RmwOp, args: &[Value]) -> Option<()> {
        let (&[pointer, value, ..], ty) = (args, self.body[inst].ty) else { return None };
        let space = self.module.ctx.types.address_space(self.body.type_of(&self.module.ctx, pointer))?;
        (self.body.type_of(&self.module.ctx, value) == ty).then_some(())?;
        let ordering = match args.get(2).and_then(|&ordering| self.constant_int(ordering)) {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let volatile = args.get(4).is_some_and(|&flag| self.constant_int(flag) != Some(0));
        let align = Align::at_least(self.module.data_layout.store_size(&self.module.ctx.types, ty));
        let rmw = Op::AtomicRmw(
            op,
            Access { align, volatile, ordering, scope: self.module.ctx.sync_scope(b"agent")? },
        );
        self.body.set_name(inst.into(), &[]);
        let types = &mut self.module.ctx.types;
        // Vectors of `bfloat` were passed as vectors of `i16`.
        let atomic = if types.vector_shape(ty).is_some() && types.scalar(ty) == TypeId::I16 {
            let floats = types.shaped_like(ty, TypeId::BFLOAT);
            let value = self.emit(inst, Op::Cast(CastOp::Bitcast), floats, &[value]).into();
            let atomic = self.emit(inst, rmw, floats, &[pointer, value]);
            self.replace(inst, Op::Cast(CastOp::Bitcast), &[atomic.into()]);
            atomic
        } else {
            self.replace(inst, rmw, &[pointer, value]);
            inst
        };
        self.note_assumptions(atomic, space, op == RmwOp::FAdd && ty == TypeId::FLOAT);
        Some(())
    }

    /// Attaches what the old atomic intrinsics took for granted.
    fn note_assumptions(&mut self, atomic: InstId, space: u32, is_float_add: bool) {
        let ctx = &mut self.module.ctx;
        let empty = Some(ctx.metadata.tuple(&[]));
        if space != LOCAL_SPACE {
            self.body.set_attachment(atomic, ctx.md_kind(b"amdgpu.no.fine.grained.memory"), empty);
            if is_float_add {
                self.body.set_attachment(atomic, ctx.md_kind(b"amdgpu.ignore.denormal.mode"), empty);
            }
        }
        if space == FLAT_SPACE {
            let range = [PRIVATE_SPACE, PRIVATE_SPACE + 1].map(|bound| Md::from(ctx.int(TypeId::I32, bound)));
            self.body.set_attachment(atomic, MdKind::NOALIAS_ADDRSPACE, Some(ctx.metadata.tuple(&range)));
        }
    }

    /// An operand that is missing, or is no node where one is needed, becomes null, for the verifier to find.
    fn debug_record(&mut self, inst: InstId, kind: RecordKind, mut args: Vec<Value>) -> Option<()> {
        // `llvm.dbg.value` once had an offset. LLVM drops the call unless that is 0.
        if kind == RecordKind::Value && args.len() == 4 && self.constant_int(args.remove(1)) != Some(0) {
            return Some(());
        }
        let operand = |index: usize| match args.get(index).and_then(|arg| arg.as_metadata()) {
            Some(id) => self.body.md_operand(id).clone(),
            None => MdOperand::Md(Md::NULL),
        };
        let node = |index: usize| match operand(index) {
            MdOperand::Md(md) if md.as_node().is_some() => md,
            _ => Md::NULL,
        };
        let location = self.body.location(inst).map_or(Md::NULL, Md::from);
        let mut record = match kind {
            RecordKind::Label => DebugRecord::new(kind, MdOperand::Md(Md::NULL), node(0), Md::NULL, location),
            _ => DebugRecord::new(kind, operand(0), node(1), node(2), location),
        };
        if kind == RecordKind::Assign {
            record.assign =
                Some(Box::new(Assignment { id: node(3), address: operand(4), expression: node(5) }));
        }
        self.records.push(record);
        Some(())
    }
}

fn used_results(body: &mut Body) -> HashSet<InstId> {
    let mut used = HashSet::new();
    body.map_values(|value| {
        used.extend(value.as_inst());
        value
    });
    used
}

/// An expression with a dereference added, before the operations that must come last.
fn with_deref(elements: &[u64]) -> Vec<u64> {
    let is_last = |operation: u64| {
        operation == expression_ops::STACK_VALUE || operation == expression_ops::LLVM_FRAGMENT
    };
    let before = expression_ops::split(elements).take_while(|&(operation, _)| !is_last(operation));
    let (head, tail) = elements.split_at(before.map(|(_, arguments)| 1 + arguments.len()).sum());
    [head, &[DEREF], tail].concat()
}
