//! Changing the attributes of functions and calls.

use bcforge_ir::{AttrSetId, Context, GlobalId, InstId, TypeId};

use crate::ir::{Attribute, Position, Value, ValueId};
use crate::{Module, Result};

/// What carries a list of attributes.
#[derive(Clone, Copy)]
enum Holder {
    Function(GlobalId),
    Call(GlobalId, InstId),
}

/// Editing attributes. An edit that is refused changes nothing.
impl Module {
    /// Adds an attribute to a function or a call, in place of any with the same name.
    ///
    /// It is refused if it cannot stand in that position, or on that type. Conflicts between attributes are left
    /// to [`Module::verify`].
    pub fn add_attribute(
        &mut self,
        to: impl Into<ValueId>,
        position: Position,
        attribute: &Attribute,
    ) -> Result<()> {
        let holder = self.resolve_holder(to.into())?;
        let ty = self.type_at(holder, position)?;
        let added = attribute.import_for(&mut self.model.ctx, self.ledger.stamp, position, ty);
        let added = added.map_err(|cause| self.misuse(cause))?;
        if matches!(holder, Holder::Function(_)) {
            self.change_meaning();
        }
        self.edit_set(holder, position, |ctx, set| ctx.attributes.with(&ctx.names, set, &[added]));
        Ok(())
    }

    /// Removes the attribute with this name, such as `noinline` or `target-cpu`, from a function or a call.
    pub fn remove_attribute(
        &mut self,
        from: impl Into<ValueId>,
        position: Position,
        name: &str,
    ) -> Result<()> {
        let holder = self.resolve_holder(from.into())?;
        self.type_at(holder, position)?;
        self.change_meaning();
        self.edit_set(holder, position, |ctx, set| {
            ctx.attributes.without(&ctx.names, set, |it| Attribute::is_named(&ctx.names, it, name))
        });
        Ok(())
    }

    fn resolve_holder(&self, id: ValueId) -> Result<Holder> {
        let value = Value::find(self, id).map_err(|cause| self.misuse(cause))?;
        let is_call = value.as_instruction().is_some_and(|instruction| instruction.as_call().is_some());
        match id.function.zip(id.raw.as_inst()) {
            Some((function, call)) if is_call => Ok(Holder::Call(function, call)),
            _ if value.as_function().is_some() => self.resolve_global(id).map(Holder::Function),
            _ => Err(self.misuse("only functions and calls have attributes")),
        }
    }

    /// The type of the result or the parameter; `void` for the holder as a whole.
    fn type_at(&self, holder: Holder, position: Position) -> Result<TypeId> {
        let model = &self.model;
        let signature = |id: GlobalId| model.ctx.types.as_function(model.globals[id].ty);
        let ty = match (holder, position) {
            (_, Position::Function) => Some(TypeId::VOID),
            (Holder::Function(id), Position::Result) => signature(id).map(|it| it.result),
            (Holder::Function(id), Position::Parameter(index)) => {
                signature(id).and_then(|it| it.params.get(index).copied())
            }
            (Holder::Call(id, call), Position::Result) => model.bodies.get(id).map(|body| body[call].ty),
            (Holder::Call(id, call), Position::Parameter(index)) => model.bodies.get(id).and_then(|body| {
                body.call_operands(call).args.get(index).map(|&argument| body.type_of(&model.ctx, argument))
            }),
        };
        ty.ok_or_else(|| self.misuse(format_args!("there is no {position}")))
    }

    fn edit_set(
        &mut self,
        holder: Holder,
        position: Position,
        edit: impl FnOnce(&mut Context, AttrSetId) -> AttrSetId,
    ) {
        let bcforge_ir::Module { ctx, globals, bodies, .. } = self.change();
        let slot = match holder {
            Holder::Function(id) => globals[id].as_function_mut().map(|function| &mut function.attributes),
            Holder::Call(id, call) => bodies
                .get_mut(id)
                .and_then(|body| body[call].op.as_call_mut())
                .map(|call| &mut call.attributes),
        };
        let slot = slot.expect("a holder is a function or a call");
        let mut list = ctx.attributes[*slot].clone();
        let set = match position {
            Position::Function => &mut list.function,
            Position::Result => &mut list.result,
            Position::Parameter(index) => list.param_mut(index),
        };
        *set = edit(ctx, *set);
        *slot = ctx.attributes.list(list);
    }
}
