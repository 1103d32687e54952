//! Constants with typed pointers. They are interned as they are, since the constructors would drop the casts.

use hashbrown::HashMap;

use super::super::Target;
use super::pointing_to;
use crate::error::Result;
use crate::{CastOp, ConstId, Constant, Context, GlobalId, GlobalKind, Module, TypeId};

pub(super) struct Constants<'a> {
    pub target: &'a Target,
    /// Each constant as LLVM 14 types it.
    done: HashMap<ConstId, ConstId>,
    /// The type of what is at each global's old address, as calls still give it.
    old_types: HashMap<ConstId, TypeId>,
}

impl<'a> Constants<'a> {
    pub fn new(target: &'a Target) -> Constants<'a> {
        Constants { target, done: HashMap::new(), old_types: HashMap::new() }
    }

    pub fn rename(&mut self, old: ConstId, new: ConstId, old_type: TypeId) {
        self.done.insert(old, new);
        self.old_types.insert(old, old_type);
    }

    pub fn old_type(&self, address: ConstId) -> Option<TypeId> {
        self.old_types.get(&address).copied()
    }

    pub fn retype_operands(&mut self, module: &mut Module, id: GlobalId) -> Result<()> {
        let (ctx, global) = (&mut module.ctx, &mut module.globals[id]);
        let mut new: Vec<ConstId> = Vec::new();
        for operand in global.operands() {
            let (old, address) = (ctx.constants.ty(operand), ctx.constants.ty(global.address()));
            let ty = match global.kind {
                GlobalKind::Variable(_) => global.ty,
                GlobalKind::Alias(_) => address,
                GlobalKind::IFunc(_) => {
                    let resolver = ctx.types.function(address, &[], false);
                    pointing_to(ctx, old, resolver, self.target)?
                }
                GlobalKind::Function(_) => old,
            };
            new.insert(0, self.with_type(ctx, operand, ty)?);
        }
        global.map_operands(|old| new.pop().unwrap_or(old));
        Ok(())
    }

    /// The constant with the type `ty`, which differs from its own at most in pointees.
    pub fn with_type(&mut self, ctx: &mut Context, id: ConstId, ty: TypeId) -> Result<ConstId> {
        let natural = self.natural(ctx, id)?;
        if ctx.constants.ty(natural) == ty {
            return Ok(natural);
        }
        let constant = match ctx.constants[id].clone() {
            uniform @ (Constant::Null | Constant::Undef | Constant::Poison) => uniform,
            Constant::Aggregate(mut elements) if ctx.types.is_aggregate(ty) => {
                for (index, element) in (0..).zip(&mut elements) {
                    *element = self.with_type(ctx, *element, ctx.types.element(ty, index).unwrap_or(ty))?;
                }
                Constant::Aggregate(elements)
            }
            _ => Constant::Cast(CastOp::Bitcast, natural),
        };
        Ok(ctx.constants.intern(ty, constant))
    }

    /// The constant with the type that LLVM 14 derives for it.
    pub fn natural(&mut self, ctx: &mut Context, id: ConstId) -> Result<ConstId> {
        if let Some(&known) = self.done.get(&id) {
            return Ok(known);
        }
        if ctx.constants[id].operands().is_empty() {
            return Ok(id);
        }
        let (mut ty, mut constant) = (ctx.constants.ty(id), ctx.constants[id].clone());
        let mut types: Vec<TypeId> =
            constant.operands().iter().map(|&operand| ctx.constants.ty(operand)).collect();
        match &constant {
            Constant::Gep(gep) => {
                let indices =
                    gep.operands.iter().skip(2).map(|&index| (ctx.constants.ty(index), Some(index)));
                let indexed = ctx.indexed_type(gep.source, indices).unwrap_or(gep.source);
                types[0] = pointing_to(ctx, types[0], gep.source, self.target)?;
                ty = pointing_to(ctx, ty, indexed, self.target)?;
            }
            Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => {
                let address = self.natural(ctx, *global)?;
                ty = ctx.constants.ty(address);
                types[0] = ty;
            }
            _ => {}
        }
        for (operand, ty) in constant.operands_mut().iter_mut().zip(types) {
            *operand = self.with_type(ctx, *operand, ty)?;
        }
        let new = ctx.constants.intern(ty, constant);
        self.done.insert(id, new);
        Ok(new)
    }
}
