//! Constants in a form that an older version reads.

use hashbrown::HashMap;

use super::instructions::older_flags;
use super::{Target, each_body, each_global};
use crate::error::Result;
use crate::version::since;
use crate::{Body, CastOp, ConstId, Constant, Context, Md, MdOperand, Module, Op, TypeId};

/// Before this, a splat of a scalable vector was only an expression.
const SPLATS: u8 = 22;

struct Mapper<'a> {
    target: &'a mut Target,
    done: HashMap<ConstId, ConstId>,
}

pub(super) fn downgrade(module: &mut Module, target: &mut Target) -> Result<()> {
    let mut mapper = Mapper { target, done: HashMap::new() };
    each_global(module, |module, id| {
        let mut new: Vec<ConstId> = Vec::new();
        for operand in module.globals[id].operands() {
            new.insert(0, mapper.map(&mut module.ctx, operand)?);
        }
        module.globals[id].map_operands(|old| new.pop().unwrap_or(old));
        Ok(())
    })?;
    each_body(module, |module, _, body| {
        for inst in body.all_insts().collect::<Vec<_>>() {
            for index in 0..body.operands(inst).len() {
                if let Some(constant) = body.operands(inst)[index].as_const() {
                    let new = mapper
                        .map(&mut module.ctx, constant)
                        .map_err(|error| error.or_at(body.position(inst)))?;
                    body.operands_mut(inst)[index] = new.into();
                }
            }
        }
        in_local_metadata(body, |constant| mapper.map(&mut module.ctx, constant))
    })?;
    in_nodes(&mut module.ctx, |ctx, constant| mapper.map(ctx, constant))
}

/// Replaces the constants that a body wraps as metadata.
pub(super) fn in_local_metadata(
    body: &mut Body,
    mut replace: impl FnMut(ConstId) -> Result<ConstId>,
) -> Result<()> {
    let mut outcome = Ok(());
    let mut replace = |old: ConstId| replace(old).map_err(|error| outcome = Err(error)).unwrap_or(old);
    body.for_each_md_operand(|operand| match operand {
        MdOperand::Md(md) => *md = md.as_const().map_or(*md, |old| replace(old).into()),
        MdOperand::ArgList(values) => values
            .iter_mut()
            .for_each(|value| *value = value.as_const().map_or(*value, |old| replace(old).into())),
        MdOperand::Local(_) => {}
    });
    outcome
}

/// Replaces the constants among the operands of all nodes.
pub(super) fn in_nodes(
    ctx: &mut Context,
    mut replace: impl FnMut(&mut Context, ConstId) -> Result<ConstId>,
) -> Result<()> {
    for id in ctx.metadata.nodes.heads.keys() {
        for index in 0..ctx.metadata.outline(id).1.len() {
            if let Some(old) = ctx.metadata.outline(id).1[index].as_const() {
                let new = replace(ctx, old).map_err(|error| error.within("in metadata"))?;
                ctx.metadata.nodes.refs_mut(id)[index] = Md::from(new);
            }
        }
    }
    Ok(())
}

impl Mapper<'_> {
    /// The result is interned as it is, since the constructors would restore today's form.
    fn map(&mut self, ctx: &mut Context, id: ConstId) -> Result<ConstId> {
        if ctx.constants[id].operands().is_empty() {
            return Ok(id);
        }
        if let Some(&known) = self.done.get(&id) {
            return Ok(known);
        }
        let (ty, mut constant) = (ctx.constants.ty(id), ctx.constants[id].clone());
        for operand in constant.operands_mut() {
            *operand = self.map(ctx, *operand)?;
        }
        match &mut constant {
            Constant::Splat(element) if !self.target.has(SPLATS) => {
                constant = splat_expression(ctx, ty, *element)
            }
            Constant::Cast(op @ CastOp::PtrToAddr, _) if !self.target.has(op.since()) => {
                *op = CastOp::PtrToInt
            }
            Constant::Gep(gep) => {
                gep.flags = older_flags(Op::Gep(gep.source), gep.flags, since::GEP_FLAGS, self.target);
                gep.in_range.take_if(|_| self.target.drops(since::GEP_FLAGS, "`inrange` with bounds"));
            }
            Constant::PtrAuth([.., symbol]) if ctx.constants.is_zero(*symbol) => {
                self.target.needs(since::SIGNED_POINTERS, "a `ptrauth` constant")?
            }
            Constant::PtrAuth(_) => {
                self.target.needs(since::DEACTIVATION_SYMBOLS, "a deactivation symbol")?
            }
            _ => {}
        }
        let new = ctx.constants.intern(ty, constant);
        self.done.insert(id, new);
        Ok(new)
    }
}

fn splat_expression(ctx: &mut Context, ty: TypeId, element: ConstId) -> Constant {
    let mask_type = ctx.types.shaped_like(ty, TypeId::I32);
    let (poison, index, mask) = (ctx.poison(ty), ctx.int(TypeId::I32, 0), ctx.zero(mask_type));
    let first_lane = ctx.constants.intern(ty, Constant::InsertElement([poison, element, index]));
    Constant::ShuffleVector([first_lane, poison, mask])
}
