//! Rewriting a body one instruction at a time.

use hashbrown::HashMap;

use crate::error::Result;
use crate::intrinsics::Intrinsic;
use crate::{
    BinaryOp, BlockId, Body, Call, CastOp, DebugRecord, FloatPredicate, GlobalId, InstId, IntPredicate,
    Module, NodeId, Op, TypeId, Value,
};

/// What becomes of an instruction, after whatever was emitted before it.
pub(super) enum Outcome {
    Keep,
    Replace(Value),
    /// For one without a result.
    Remove,
}

/// Adds instructions before the one being rewritten, with its location.
pub(super) struct Emitter<'a> {
    pub module: &'a mut Module,
    pub body: &'a mut Body,
    pub block: BlockId,
    location: Option<NodeId>,
}

/// Calls `visit` with each instruction in order. It does not see those that it emits.
pub(super) fn rewrite(
    module: &mut Module,
    body: &mut Body,
    mut visit: impl FnMut(&mut Emitter<'_>, InstId) -> Result<Outcome>,
) -> Result<()> {
    let (count, layout) = (body.inst_count(), std::mem::take(&mut body.layout));
    let mut replacements: HashMap<Value, Value> = HashMap::new();
    let mut continued_in: HashMap<Value, Value> = HashMap::new();
    let mut homeless: Vec<DebugRecord> = Vec::new();
    let mut out = Emitter { module, body, block: layout[0], location: None };
    for &block in &layout {
        out.continue_in(block);
        for inst in std::mem::take(out.body.insts_mut(block)) {
            out.location = out.body.location(inst);
            match visit(&mut out, inst).map_err(|error| error.or_at(out.body.position(inst)))? {
                Outcome::Keep => out.keep(inst, &mut homeless),
                outcome => {
                    homeless.extend(out.body.take_records(inst));
                    if let Outcome::Replace(value) = outcome {
                        replacements.insert(inst.into(), value);
                    }
                }
            }
        }
        if out.block != block {
            continued_in.insert(block.into(), out.block.into());
        }
    }
    if body.inst_count() != count || !replacements.is_empty() {
        body.use_list_orders.clear();
    }
    rename_predecessors(body, count, &continued_in);
    replace_uses(body, replacements);
    Ok(())
}

/// The phis from before the rewrite name blocks that may since have been split.
fn rename_predecessors(body: &mut Body, old_count: usize, continued_in: &HashMap<Value, Value>) {
    if continued_in.is_empty() {
        return;
    }
    let phis = body.all_insts().filter(|&inst| body[inst].op == Op::Phi && (inst.0 as usize) < old_count);
    for phi in phis.collect::<Vec<InstId>>() {
        for operand in body.operands_mut(phi) {
            *operand = continued_in.get(operand).copied().unwrap_or(*operand);
        }
    }
}

/// A replacement may itself be replaced, and in unreachable code even by itself.
fn replace_uses(body: &mut Body, mut replacements: HashMap<Value, Value>) {
    if replacements.is_empty() {
        return;
    }
    body.map_values(|value| {
        let chain = std::iter::successors(Some(value), |it| replacements.get(it).copied());
        let last = chain.take(replacements.len() + 1).last().unwrap_or(value);
        replacements.entry(value).and_modify(|known| *known = last);
        last
    });
}

impl Emitter<'_> {
    fn keep(&mut self, inst: InstId, homeless: &mut Vec<DebugRecord>) {
        if !homeless.is_empty() {
            homeless.extend(self.body.take_records(inst));
            homeless.drain(..).for_each(|record| self.body.push_record(inst, record));
        }
        self.body.insts_mut(self.block).push(inst);
    }

    /// Lays out `block` next, and emits into it from here on.
    pub fn continue_in(&mut self, block: BlockId) {
        self.body.layout.push(block);
        self.block = block;
    }

    pub fn ty(&self, value: Value) -> TypeId {
        self.body.type_of(&self.module.ctx, value)
    }

    pub fn inst(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> InstId {
        let inst = self.body.append(self.block, op, ty, operands);
        self.body.set_location(inst, self.location);
        inst
    }

    /// The integer `value` in every lane of `ty`, sign-extended.
    pub fn int(&mut self, ty: TypeId, value: i128) -> Value {
        let ctx = &mut self.module.ctx;
        let scalar = match i64::try_from(value) {
            Ok(value) => ctx.signed_int(ctx.types.scalar(ty), value),
            Err(_) => ctx.int_from_words(ctx.types.scalar(ty), &[value as u64, (value >> 64) as u64]),
        };
        ctx.splat(ty, scalar).into()
    }

    /// The number with these bits in every lane of `ty`.
    pub fn float(&mut self, ty: TypeId, bits: i128) -> Value {
        let ctx = &mut self.module.ctx;
        let scalar = ctx.float(ctx.types.scalar(ty), bits.cast_unsigned());
        ctx.splat(ty, scalar).into()
    }

    /// The integers of `bits` in the shape of `ty`.
    pub fn ints_like(&mut self, ty: TypeId, bits: u32) -> TypeId {
        let scalar = self.module.ctx.types.int(bits);
        self.module.ctx.types.shaped_like(ty, scalar)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.inst(Op::Binary(op), self.ty(left), &[left, right]).into()
    }

    pub fn with_int(&mut self, op: BinaryOp, left: Value, right: i128) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let ty = self.ints_like(self.ty(left), 1);
        self.inst(Op::ICmp(predicate), ty, &[left, right]).into()
    }

    pub fn icmp_int(&mut self, predicate: IntPredicate, left: Value, right: i128) -> Value {
        let right = self.int(self.ty(left), right);
        self.icmp(predicate, left, right)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        let ty = self.ints_like(self.ty(left), 1);
        self.inst(Op::FCmp(predicate), ty, &[left, right]).into()
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inst(Op::Select, self.ty(if_true), &[condition, if_true, if_false]).into()
    }

    /// Emits nothing if `value` already has the type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        if self.ty(value) == ty { value } else { self.inst(Op::Cast(op), ty, &[value]).into() }
    }

    /// Truncates or sign-extends.
    pub fn resize(&mut self, value: Value, ty: TypeId) -> Value {
        let types = &self.module.ctx.types;
        let is_wider = types.primitive_bits(ty) > types.primitive_bits(self.ty(value));
        self.cast(if is_wider { CastOp::SExt } else { CastOp::Trunc }, value, ty)
    }

    /// A structure of type `ty` with these two fields.
    pub fn pair(&mut self, ty: TypeId, fields: [Value; 2]) -> Value {
        let empty = self.module.ctx.poison(ty).into();
        (0..).zip(fields).fold(empty, |whole, (index, field)| {
            self.inst(Op::InsertValue, ty, &[whole, field, Value::index(index)]).into()
        })
    }

    pub fn call(&mut self, callee: GlobalId, args: &[Value]) -> InstId {
        let (ty, address) = (self.module.globals[callee].ty, self.module.globals[callee].address());
        let result = self.module.ctx.types.as_function(ty).map_or(TypeId::VOID, |function| function.result);
        let call = Call {
            ty,
            attributes: Default::default(),
            convention: Default::default(),
            tail: Default::default(),
        };
        self.inst(Op::Call(call), result, &[&[address.into()], args].concat())
    }

    /// Calls an intrinsic that every version has, and whose one overload is the type of its arguments.
    pub fn intrinsic(&mut self, name: &str, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        let callee = Intrinsic::named(name).and_then(|intrinsic| intrinsic.declare(self.module, &[ty]));
        self.call(callee.expect("in a valid module, an intrinsic's name belongs to nothing else"), args)
            .into()
    }
}
