//! Calls.

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::{AttrListId, Call, CallingConv, GlobalId, InstId, Op, TailKind, TypeId, Value};

use super::Builder;
use super::draft::{Draft, Outcome};
use crate::ir::{FunctionId, Type, ValueId};

/// Calls. [`Module::add_attribute`](crate::Module::add_attribute) gives one its attributes afterwards.
impl Builder<'_> {
    /// Calls a function of the module, with its calling convention.
    #[track_caller]
    pub fn call(&self, callee: FunctionId, arguments: &[ValueId]) -> ValueId {
        self.value(|draft| {
            let function =
                draft.model.as_global(draft.any(callee.into())?.0).ok_or("the callee is not a function")?;
            draft.call_function(function, arguments)
        })
    }

    /// Calls through a pointer to a function of type `ty`, with the C convention.
    #[track_caller]
    pub fn call_indirect(&self, ty: &Type, callee: ValueId, arguments: &[ValueId]) -> ValueId {
        self.value(|draft| {
            let (callee, _) =
                draft.such_as(callee, "a pointer", |types, ty| types.address_space(ty).is_some())?;
            let ty = draft.ty(ty)?;
            draft.call(ty, CallingConv::C, callee, arguments)
        })
    }

    /// Calls an intrinsic, which is declared with its attributes if need be.
    ///
    /// The name has no suffixes. `overloads` are the types that they would name: `llvm.fma.f32` is `llvm.fma`
    /// with `[Type::F32]`.
    #[track_caller]
    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[ValueId]) -> ValueId {
        self.value(|draft| {
            let intrinsic =
                Intrinsic::named(name).ok_or_else(|| match Intrinsic::lookup(name.as_bytes()) {
                    Some(bare) => format!("name {name:?} as {:?}, and give its types apart", bare.name()),
                    None => format!("there is no intrinsic {name:?}"),
                })?;
            let overloads = overloads.iter().map(|ty| draft.ty(ty)).collect::<Outcome<Vec<_>>>()?;
            let declared = intrinsic.declare(draft.model, &overloads).ok_or_else(|| {
                format!(
                    "{name} cannot be declared with these overloads: its type is {}",
                    intrinsic.signature()
                )
            })?;
            draft.call_function(declared, arguments)
        })
    }
}

impl Draft<'_> {
    fn call_function(&mut self, function: GlobalId, arguments: &[ValueId]) -> Outcome<InstId> {
        let global = &self.model.globals[function];
        let convention = global.as_function().map(|it| it.convention).unwrap_or_default();
        self.call(global.ty, convention, global.address().into(), arguments)
    }

    fn call(
        &mut self,
        ty: TypeId,
        convention: CallingConv,
        callee: Value,
        arguments: &[ValueId],
    ) -> Outcome<InstId> {
        let signature =
            self.types().as_function(ty).ok_or_else(|| format!("{} is no function type", self.spell(ty)))?;
        let (fixed, given) = (signature.params.len(), arguments.len());
        if given < fixed || (given > fixed && !signature.variadic) {
            return Err(format!("{} takes {fixed} arguments, not {given}", self.spell(ty)));
        }
        let mut operands = vec![callee];
        for (index, &argument) in arguments.iter().enumerate() {
            let operand = match signature.params.get(index) {
                Some(&wanted) => self.typed(argument, wanted),
                None => self.operand(argument).map(|(value, _)| value),
            };
            operands.push(operand.map_err(|cause| format!("for argument {index}, {cause}"))?);
        }
        let call = Call { ty, attributes: AttrListId::EMPTY, convention, tail: TailKind::None };
        self.add(Op::Call(call), signature.result, &operands)
    }
}
