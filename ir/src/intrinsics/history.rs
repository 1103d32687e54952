//! The forms that an intrinsic had in earlier versions of LLVM.

use super::pattern::Pattern;
use super::{Intrinsic, MangledName, table};
use crate::{Context, LlvmVersion, TypeId, Types};

impl Intrinsic {
    /// The intrinsic with the operands that it has in `version`, if it exists there.
    pub(crate) fn form_in(self, version: LlvmVersion) -> Option<Intrinsic> {
        if self.history.is_empty() {
            return Some(self);
        }
        let mut forms =
            self.history.rsplit(';').map(|form| form.split_once('=').unwrap_or((form, self.operands)));
        let (_, operands) = forms.find(|(since, _)| version.has(table::number(since)))?;
        (!operands.is_empty()).then_some(Intrinsic { operands, ..self })
    }

    /// The same operands under an earlier name.
    pub(crate) fn renamed(self, name: &'static str) -> Intrinsic {
        Intrinsic { name, ..self }
    }

    /// The first version after `version` whose form of the intrinsic satisfies `fits`, or else the latest.
    pub(crate) fn first_fitting(self, version: LlvmVersion, fits: impl Fn(Intrinsic) -> bool) -> u8 {
        let mut later = LlvmVersion::all().filter(|&later| later > version);
        later.find(|&later| self.form_in(later).is_some_and(&fits)).unwrap_or(LlvmVersion::LATEST).number()
    }

    /// The name of an instance with typed pointers.
    pub(crate) fn mangled_with_pointees(self, ctx: &Context, overloads: &[TypeId]) -> MangledName {
        MangledName::new(ctx, self.name, overloads, true)
    }

    /// What the result and each parameter point to in a form for typed pointers, where that is not `i8`.
    pub(crate) fn pointees(self, types: &mut Types, overloads: &[TypeId]) -> Vec<Option<TypeId>> {
        let pointee = |operand: table::Operand| {
            let pattern = Pattern::parse(operand.attribute("to")?, &mut Vec::new());
            Some(pattern.resolve(types, overloads)?.intern(types))
        };
        table::operands(self.operands).map(pointee).collect()
    }
}
