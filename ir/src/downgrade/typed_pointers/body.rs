//! The instructions of a function with typed pointers.
//!
//! A value with a typed result gets a cast to its old type right after it, so the cast dominates whatever
//! the value does. A use that needs some other pointee gets a cast of its own just before it.

use hashbrown::HashMap;

use super::super::constants::in_local_metadata;
use super::super::emit::{Emitter, Outcome, rewrite};
use super::constants::Constants;
use super::{attributed_pointee, attributed_type, pointing_to};
use crate::error::Result;
use crate::version::since;
use crate::{Body, Call, CastOp, Constant, GlobalId, InstId, Module, Op, TypeId, Value};

struct Retyper<'a, 't> {
    constants: &'a mut Constants<'t>,
    /// The type that each value had, if it has another now.
    old_types: HashMap<Value, TypeId>,
    /// The casts back to those types, which stand in no block until all are known.
    casts: HashMap<Value, InstId>,
}

pub(super) fn retype(
    module: &mut Module,
    id: GlobalId,
    body: &mut Body,
    constants: &mut Constants<'_>,
) -> Result<()> {
    let mut retyper = Retyper { constants, old_types: HashMap::new(), casts: HashMap::new() };
    let params =
        module.ctx.types.as_function(module.globals[id].ty).map_or(Vec::new(), |it| it.params.to_vec());
    let old_params = std::mem::replace(&mut body.params, params);
    retyper.old_types.extend((0..).map(Value::arg).zip(old_params));
    for inst in body.all_insts().collect::<Vec<InstId>>() {
        let ty = retyper.result_type(module, body, inst).map_err(|error| error.or_at(body.position(inst)))?;
        if ty != body[inst].ty {
            retyper.old_types.insert(inst.into(), std::mem::replace(&mut body[inst].ty, ty));
        }
    }
    rewrite(module, body, |out, inst| retyper.operands(out, inst).map(|()| Outcome::Keep))?;
    retyper.place_casts(body);
    in_local_metadata(body, |constant| retyper.constants.natural(&mut module.ctx, constant))
}

impl Retyper<'_, '_> {
    fn result_type(&self, module: &mut Module, body: &Body, inst: InstId) -> Result<TypeId> {
        let (ty, target) = (body[inst].ty, self.constants.target);
        let pointee = match body[inst].op {
            Op::Alloca { ty, .. } => ty,
            Op::Gep(source) => {
                let indices = body
                    .operands(inst)
                    .iter()
                    .skip(2)
                    .map(|&it| (body.type_of(&module.ctx, it), it.as_const()));
                module.ctx.indexed_type(source, indices).unwrap_or(source)
            }
            Op::Call(call) | Op::Invoke(call) => {
                let callee_type = self.callee_type(module, body.operands(inst)[0], call)?;
                let result = module.ctx.types.as_function(callee_type).map_or(ty, |function| function.result);
                if result != ty && body[inst].op.is_terminator() {
                    return Err(target.refusal(since::OPAQUE_POINTERS, "an invoke of this intrinsic"));
                }
                return Ok(result);
            }
            _ => return Ok(ty),
        };
        pointing_to(&mut module.ctx, ty, pointee, target)
    }

    /// A direct call takes the type of its callee, unless its own attributes say otherwise.
    fn callee_type(&self, module: &mut Module, callee: Value, call: Call) -> Result<TypeId> {
        let is_direct = callee.as_const().and_then(|it| self.constants.old_type(it)) == Some(call.ty);
        let ty = module.as_global(callee).filter(|_| is_direct).map_or(call.ty, |id| module.globals[id].ty);
        let is_intrinsic =
            module.as_global(callee).is_some_and(|id| module.name_of(id).starts_with(b"llvm."));
        let own = attributed_type(&mut module.ctx, ty, call.attributes, self.constants.target)?;
        if own != ty && is_intrinsic {
            return Err(self
                .constants
                .target
                .refusal(since::OPAQUE_POINTERS, "an intrinsic call with `elementtype`"));
        }
        Ok(own)
    }

    fn old_type(&self, out: &Emitter<'_>, value: Value) -> TypeId {
        self.old_types.get(&value).copied().unwrap_or_else(|| out.ty(value))
    }

    fn operands(&mut self, out: &mut Emitter<'_>, inst: InstId) -> Result<()> {
        let mut operands = out.body.operands(inst).to_vec();
        let mut types: Vec<TypeId> = operands.iter().map(|&operand| self.old_type(out, operand)).collect();
        let access = match out.body[inst].op {
            Op::Load(_) => Some((0, out.body[inst].ty)),
            Op::Store(_) => Some((1, types[0])),
            Op::CmpXchg { .. } | Op::AtomicRmw(..) => Some((0, types[1])),
            Op::Gep(source) => Some((0, source)),
            op => {
                op.as_call().map(|call| self.call(out, inst, call, &mut types)).transpose()?.map(|ty| (0, ty))
            }
        };
        if let Some((index, pointee)) = access {
            types[index] = pointing_to(&mut out.module.ctx, types[index], pointee, self.constants.target)?;
        }
        for (operand, ty) in operands.iter_mut().zip(types) {
            *operand = self.with_type(out, *operand, ty)?;
        }
        out.body.set_operands(inst, &operands);
        Ok(())
    }

    /// Sets the types of the arguments and of the call, and returns the latter.
    fn call(&self, out: &mut Emitter<'_>, inst: InstId, call: Call, types: &mut [TypeId]) -> Result<TypeId> {
        let ty = self.callee_type(out.module, out.body.operands(inst)[0], call)?;
        out.body[inst].op.as_call_mut().into_iter().for_each(|call| call.ty = ty);
        let (ctx, count) = (&mut out.module.ctx, out.body.call_operands(inst).args.len());
        for (index, arg) in types[1..=count].iter_mut().enumerate() {
            let fixed = ctx.types.as_function(ty).and_then(|function| function.params.get(index).copied());
            *arg = match (fixed, attributed_pointee(ctx, call.attributes, index)) {
                (None, Some(pointee)) => pointing_to(ctx, *arg, pointee, self.constants.target)?,
                _ => fixed.unwrap_or(*arg),
            };
        }
        Ok(ty)
    }

    fn with_type(&mut self, out: &mut Emitter<'_>, value: Value, ty: TypeId) -> Result<Value> {
        let ctx = &mut out.module.ctx;
        if let Some(id) = value.as_const() {
            let Constant::InlineAsm(mut asm) = ctx.constants[id].clone() else {
                return self.constants.with_type(ctx, id, ty).map(Value::from);
            };
            asm.ty = ctx.types[ty].children().next().unwrap_or(asm.ty);
            return Ok(ctx.constants.intern(ty, Constant::InlineAsm(asm)).into());
        }
        if out.ty(value) == ty || self.old_type(out, value) != ty {
            return Ok(out.cast(CastOp::Bitcast, value, ty));
        }
        Ok((*self
            .casts
            .entry(value)
            .or_insert_with(|| out.body.new_inst(Op::Cast(CastOp::Bitcast), ty, &[value])))
        .into())
    }

    /// The casts of allocas wait until after the last of a run, so that the run stays together.
    fn place_casts(&self, body: &mut Body) {
        let arguments = (0..body.params.len() as u32).map(Value::arg);
        let mut waiting: Vec<InstId> = arguments.filter_map(|arg| self.casts.get(&arg).copied()).collect();
        for block in body.layout.clone() {
            for inst in std::mem::take(body.insts_mut(block)) {
                if !matches!(body[inst].op, Op::Alloca { .. }) {
                    body.insts_mut(block).append(&mut waiting);
                }
                body.insts_mut(block).push(inst);
                waiting.extend(self.casts.get(&Value::from(inst)));
            }
        }
        if !self.casts.is_empty() {
            body.use_list_orders.clear();
        }
    }
}
