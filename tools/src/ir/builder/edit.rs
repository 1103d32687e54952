//! Changes to instructions that are there already.

use bcforge_ir::{Flags as RawFlags, Op, TypeId, Value};

use super::Builder;
use super::draft::last_replacement;
use crate::ir::instruction::is_value;
use crate::ir::{Flags, ValueId};

/// Changing instructions, new or old.
impl Builder<'_> {
    /// Names an instruction's result, a parameter or a block, and gives it back. A name that is taken gets a suffix.
    #[track_caller]
    pub fn name<T: Into<ValueId> + Copy>(&self, name: &str, local: T) -> T {
        let id = local.into();
        self.attempt(|draft| match draft.any(id)? {
            (value, ty) if value.as_const().is_none() && ![TypeId::VOID, TypeId::METADATA].contains(&ty) => {
                draft.name(value, name)
            }
            _ => Err("only a result, a parameter or a block can be named".to_owned()),
        });
        local
    }

    /// Replaces the optional flags of an instruction, such as `nsw` or `contract`, and gives it back.
    #[track_caller]
    pub fn with_flags(&self, flags: Flags, instruction: ValueId) -> ValueId {
        let implied = if flags.contains(Flags::INBOUNDS) { Flags::NUSW } else { Flags::NONE };
        let Flags(flags) = flags | implied;
        self.value(|draft| {
            let id = draft.instruction(instruction)?;
            let inst = draft.body[id];
            let depends_on_type = matches!(inst.op, Op::Phi | Op::Select | Op::Call(_));
            let takes_any = !depends_on_type || draft.types().takes_fast_math(inst.ty);
            let allowed = if takes_any { inst.op.allowed_flags() } else { RawFlags::NONE };
            if !allowed.contains(flags) {
                return Err(format!("this `{}` cannot have these flags", inst.op.keyword()));
            }
            draft.body[id].flags = flags;
            Ok(id)
        })
    }

    /// Replaces one of [an instruction's operands](crate::ir::Instruction::operands) by another of the same type.
    #[track_caller]
    pub fn set_operand(&self, instruction: ValueId, index: usize, new: impl Into<ValueId>) {
        let new = new.into();
        self.attempt(|draft| {
            let inst = draft.instruction(instruction)?;
            draft.add_noted_entries(inst);
            let mut operands =
                draft.body.operands(inst).iter().copied().enumerate().filter(|it| is_value(it.1));
            let (slot, old) = operands.nth(index).ok_or_else(|| format!("there is no operand {index}"))?;
            let new = draft.typed(new, draft.body.type_of(&draft.model.ctx, old))?;
            if needs_constant(draft.body[inst].op, slot)
                && old.as_const().is_some()
                && new.as_const().is_none()
            {
                return Err(format!("operand {index} must be a constant"));
            }
            draft.body.operands_mut(inst)[slot] = new;
            Ok(())
        });
    }

    /// Replaces a result or a parameter by `new` wherever the function uses it, also in what is built later.
    #[track_caller]
    pub fn replace_uses(&self, old: ValueId, new: ValueId) {
        self.attempt(|draft| {
            let (old, ty) = draft.operand(old)?;
            let new: Value = draft.typed(new, ty)?;
            if old.as_const().is_some() || draft.replaced.contains_key(&old) {
                return Err("only a result or a parameter can be replaced, and only once".to_owned());
            }
            let new = last_replacement(&mut draft.replaced, new);
            draft.replaced.extend((new != old).then_some((old, new)));
            Ok(())
        });
    }

    /// Removes an instruction. By the end of the build, nothing but debug info may use its result.
    #[track_caller]
    pub fn remove(&self, instruction: ValueId) {
        self.attempt(|draft| draft.instruction(instruction).map(|inst| draft.removed.insert(inst)));
    }
}

/// Whether the form of an instruction has room only for a constant, or a block, in this slot.
fn needs_constant(op: Op, slot: usize) -> bool {
    matches!((op, slot), (Op::ShuffleVector, 2) | (Op::Switch, 1..) | (Op::LandingPad { .. }, _))
}
