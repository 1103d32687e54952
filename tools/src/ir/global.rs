//! What variables, functions, aliases and ifuncs have in common.

use bcforge_ir::{ConstId, Context, GlobalId, GlobalKind, TypeId};

use super::{Function, Linkage, Name, Type, Value, ValueId};
use crate::Module;

/// A variable, function, alias or ifunc.
#[derive(Clone, Copy, Debug)]
pub struct Global<'m> {
    module: &'m Module,
    id: GlobalId,
}

impl<'m> Global<'m> {
    pub(crate) fn new(module: &'m Module, id: GlobalId) -> Global<'m> {
        Global { module, id }
    }

    fn header(self) -> &'m bcforge_ir::Global {
        &self.module.model.globals[self.id]
    }

    fn constant(self, constant: ConstId) -> Value<'m> {
        Value::new(self.module, self.id, constant.into())
    }

    /// The handle of its address.
    pub fn id(self) -> ValueId {
        self.constant(self.header().address()).id()
    }

    /// The name, without its `@`.
    pub fn name(self) -> Name<'m> {
        Name::new(self.module.model.name_of(self.id))
    }

    /// The type of what is at its address.
    pub fn ty(self) -> Type {
        Type::of(self.module, self.header().ty)
    }

    /// The linkage.
    pub fn linkage(self) -> Linkage {
        Linkage::of(self.header().linkage)
    }

    /// Whether it is a variable without an initialiser or a function without a body.
    pub fn is_declaration(self) -> bool {
        self.module.model.is_declaration(self.id)
    }

    /// The function, if it is one.
    pub fn as_function(self) -> Option<Function<'m>> {
        Function::new(self.module, self.id)
    }

    /// The initial value of a variable.
    pub fn initializer(self) -> Option<Value<'m>> {
        Some(self.constant(self.header().as_variable()?.initializer?))
    }

    /// What an alias stands for.
    pub fn aliasee(self) -> Option<Value<'m>> {
        let GlobalKind::Alias(target) = self.header().kind else { return None };
        Some(self.constant(target))
    }
}

/// The initial value of a new variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Initializer<'a> {
    /// None: the variable is defined elsewhere.
    External,
    /// `zeroinitializer`
    Zero,
    /// `poison`, which is what a variable in a GPU's local memory has.
    Poison,
    /// The little-endian elements of an array or vector of `i8`, `i16`, `i32`, `i64` or floats up to `double`.
    Bytes(&'a [u8]),
}

impl Initializer<'_> {
    pub(crate) fn import(self, ctx: &mut Context, ty: TypeId) -> Result<Option<ConstId>, String> {
        Ok(match self {
            Initializer::External => None,
            Initializer::Zero => Some(ctx.zero(ty)),
            Initializer::Poison => Some(ctx.poison(ty)),
            Initializer::Bytes(bytes) => {
                let shape = ctx.data_element_bytes(ty).zip(ctx.types.element_count(ty));
                let (width, count) =
                    shape.ok_or("only an array or vector of numbers can be given as bytes")?;
                if count.checked_mul(width as u64) != Some(bytes.len() as u64) {
                    return Err(format!("{} bytes are not {count} elements of {width} bytes", bytes.len()));
                }
                Some(ctx.data(ty, bytes.to_vec()))
            }
        })
    }
}
