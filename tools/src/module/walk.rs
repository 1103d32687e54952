//! The ways into a module's parts.

use crate::Module;
use crate::ir::{Function, Global, Name, Type, Value, ValueId};

/// Walking. The views are described in [`ir`](crate::ir).
impl Module {
    /// `target triple`, which may be empty.
    pub fn triple(&self) -> Name<'_> {
        Name::new(&self.model.triple)
    }

    /// `target datalayout`, which may be empty.
    pub fn data_layout(&self) -> &str {
        self.model.data_layout.as_str()
    }

    /// `source_filename`
    pub fn source_filename(&self) -> Name<'_> {
        Name::new(&self.model.source_filename)
    }

    /// Every variable, function, alias and ifunc.
    pub fn globals(&self) -> impl Iterator<Item = Global<'_>> {
        self.model.globals.ids().map(|id| Global::new(self, id))
    }

    /// The variable, function, alias or ifunc with this name, which has no `@`.
    pub fn global(&self, name: impl AsRef<[u8]>) -> Option<Global<'_>> {
        self.model.global_named(name.as_ref()).map(|id| Global::new(self, id))
    }

    /// Every function, declared or defined, in order.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        self.globals().filter_map(Global::as_function)
    }

    /// The function with this name, which has no `@`.
    pub fn function(&self, name: impl AsRef<[u8]>) -> Option<Function<'_>> {
        self.global(name)?.as_function()
    }

    /// What a handle stands for, unless it belongs to another module or has been removed.
    pub fn value(&self, id: impl Into<ValueId>) -> Option<Value<'_>> {
        Value::find(self, id.into()).ok()
    }

    /// The fields of a structure, also of a named one of this module. `None` for an opaque one or another type.
    pub fn fields(&self, ty: &Type) -> Option<Vec<Type>> {
        ty.fields_in(self)
    }
}
