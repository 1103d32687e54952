//! Terminators and `phi`.

use bcforge_ir::{Op, TypeId, Value};

use super::Builder;
use super::draft::{Draft, Outcome};
use crate::ir::{BlockId, Type, ValueId};

/// Control flow. Each block must end in exactly one terminator.
impl Builder<'_> {
    /// `br label`
    #[track_caller]
    pub fn jump(&self, target: BlockId) -> ValueId {
        self.value(|draft| draft.add(Op::Br, TypeId::VOID, &[draft.block(target)?.into()]))
    }

    /// `br i1`
    #[track_caller]
    pub fn branch(&self, condition: ValueId, if_true: BlockId, if_false: BlockId) -> ValueId {
        self.value(|draft| {
            let condition = draft.typed(condition, TypeId::I1)?;
            draft.add(
                Op::Br,
                TypeId::VOID,
                &[condition, draft.block(if_true)?.into(), draft.block(if_false)?.into()],
            )
        })
    }

    /// `switch`. Each case is truncated or sign-extended to the type of `value`.
    #[track_caller]
    pub fn switch(&self, value: ValueId, default: BlockId, cases: &[(i64, BlockId)]) -> ValueId {
        self.value(|draft| {
            let (value, ty) = draft.such_as(value, "an integer", |types, ty| types.int_bits(ty).is_some())?;
            let mut operands = vec![value, draft.block(default)?.into()];
            for &(case, target) in cases {
                operands.extend([Value::from(draft.ctx().signed_int(ty, case)), draft.block(target)?.into()]);
            }
            draft.add(Op::Switch, TypeId::VOID, &operands)
        })
    }

    /// `ret` with a value.
    #[track_caller]
    pub fn ret(&self, value: ValueId) -> ValueId {
        self.value(|draft| {
            draft.operand(value)?;
            draft.add(Op::Ret, TypeId::VOID, &[draft.typed(value, draft.result_type()?)?])
        })
    }

    /// `ret void`
    #[track_caller]
    pub fn ret_void(&self) -> ValueId {
        self.value(|draft| match draft.result_type()? {
            TypeId::VOID => draft.add(Op::Ret, TypeId::VOID, &[]),
            other => Err(format!("the function must return {}", draft.spell(other))),
        })
    }

    /// `unreachable`
    #[track_caller]
    pub fn unreachable(&self) -> ValueId {
        self.value(|draft| draft.add(Op::Unreachable, TypeId::VOID, &[]))
    }

    /// A `phi` without entries. Build it before the other instructions of its block.
    #[track_caller]
    pub fn phi(&self, ty: &Type) -> ValueId {
        self.value(|draft| draft.sized(ty).and_then(|ty| draft.add(Op::Phi, ty, &[])))
    }

    /// Adds entries to a `phi`: for each predecessor, the value that comes from it.
    #[track_caller]
    pub fn add_incoming(&self, phi: ValueId, entries: &[(ValueId, BlockId)]) {
        self.attempt(|draft| {
            let phi = draft.instruction(phi)?;
            if draft.body[phi].op != Op::Phi {
                return Err("only a `phi` has entries".to_owned());
            }
            for &(value, from) in entries {
                let entry = [draft.typed(value, draft.body[phi].ty)?, draft.block(from)?.into()];
                draft.incoming.entry(phi).or_default().extend(entry);
            }
            Ok(())
        });
    }
}

impl Draft<'_> {
    fn result_type(&self) -> Outcome<TypeId> {
        Ok(self
            .types()
            .as_function(self.model.globals[self.function].ty)
            .ok_or("this is not a function")?
            .result)
    }
}
