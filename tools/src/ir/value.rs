//! Operands.

use bcforge_ir::{Constant, GlobalId};

use super::function::Definition;
use super::{Block, Function, Global, Instruction, Name, Type, ValueId};
use crate::Module;

/// An operand: an instruction's result, a parameter, a block, a constant, a global's address or metadata.
#[derive(Clone, Copy, Debug)]
pub struct Value<'m> {
    module: &'m Module,
    id: ValueId,
}

impl<'m> Value<'m> {
    /// `raw` is a constant, or local to `function`.
    pub(super) fn new(module: &'m Module, function: GlobalId, raw: bcforge_ir::Value) -> Value<'m> {
        Value { module, id: ValueId::new(module.ledger.stamp, function, raw) }
    }

    pub(crate) fn find(module: &'m Module, id: ValueId) -> Result<Value<'m>, &'static str> {
        module.ledger.check(id, None).map(|()| Value { module, id })
    }

    fn owner(self) -> Option<Definition<'m>> {
        Definition::of(self.module, self.id.function?)
    }

    fn constant(self) -> Option<&'m Constant> {
        Some(&self.module.model.ctx.constants[self.id.raw.as_const()?])
    }

    /// Its handle. Two values are the same exactly when their handles are.
    pub fn id(self) -> ValueId {
        self.id
    }

    /// Its type.
    pub fn ty(self) -> Type {
        let (ctx, raw) = (&self.module.model.ctx, self.id.raw);
        let local = self.owner().map(|owner| owner.body.type_of(ctx, raw));
        let ty = local.or_else(|| raw.as_const().map(|constant| ctx.constants.ty(constant)));
        Type::of(self.module, ty.expect("a value is local or constant"))
    }

    /// Its name, without the `%` or `@`. It is empty for a constant, and if the text shows a number.
    pub fn name(self) -> Name<'m> {
        let local = self.owner().map(|owner| Name::new(owner.body.name(self.id.raw)));
        local.or_else(|| self.as_global().map(Global::name)).unwrap_or_default()
    }

    /// The instruction, if this is the result of one.
    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        Some(Instruction { owner: self.owner()?, id: self.id.raw.as_inst()? })
    }

    /// The number of the parameter from 0, if this is one.
    pub fn as_parameter(self) -> Option<usize> {
        self.id.raw.as_arg().map(|number| number as usize)
    }

    /// The block, if this is one.
    pub fn as_block(self) -> Option<Block<'m>> {
        Some(Block { owner: self.owner()?, id: self.id.raw.as_block()? })
    }

    /// The global, if this is the address of one.
    pub fn as_global(self) -> Option<Global<'m>> {
        Some(Global::new(self.module, self.module.model.as_global(self.id.raw)?))
    }

    /// The function, if this is the address of one.
    pub fn as_function(self) -> Option<Function<'m>> {
        self.as_global()?.as_function()
    }

    /// Whether it is a constant, a global's address or inline assembly.
    pub fn is_constant(self) -> bool {
        self.constant().is_some()
    }

    /// Whether it is inline assembly, as a callee may be.
    pub fn is_inline_assembly(self) -> bool {
        matches!(self.constant(), Some(Constant::InlineAsm(_)))
    }

    /// The zero-extended value of an integer constant, if it fits.
    pub fn as_u64(self) -> Option<u64> {
        self.module.model.ctx.constants.as_u64(self.id.raw.as_const()?)
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    pub fn as_i64(self) -> Option<i64> {
        self.module.model.ctx.as_i64(self.id.raw.as_const()?)
    }

    /// The little-endian elements of a constant array or vector of numbers, such as a string, unless all are zero.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        if let Constant::Data(bytes) = self.constant()? { Some(bytes) } else { None }
    }
}
