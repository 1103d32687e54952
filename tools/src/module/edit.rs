//! Changing a module. An edit that is refused changes nothing.

use bcforge_ir::text::spell_name;
use bcforge_ir::{GlobalId, GlobalKind, TypeId};

use crate::ir::{Builder, CallingConv, FunctionId, Global, Initializer, Linkage, Type, Value, ValueId};
use crate::{Diagnostic, Error, ErrorKind, Module, Place, Result, Severity};

/// Editing. An edit that is refused changes nothing.
///
/// A summary for link-time optimisation is dropped by any edit that could make it untrue. Adding an attribute to
/// a call keeps it.
impl Module {
    /// Sets `target triple`.
    pub fn set_triple(&mut self, triple: &str) {
        // Everything keeps its place in the text.
        self.is_valid.take();
        self.model.triple = triple.into();
    }

    /// Sets `target datalayout`, which gives the alignments of what is built afterwards.
    pub fn set_data_layout(&mut self, layout: &str) -> Result<()> {
        let layout = layout.parse().map_err(|cause: String| self.misuse(cause))?;
        self.change().data_layout = layout;
        Ok(())
    }

    /// Declares an external function of a type from [`Type::function`]. [`Module::build`] gives it a body.
    pub fn add_function(&mut self, name: impl AsRef<[u8]>, ty: &Type) -> Result<FunctionId> {
        if ty.result().is_none() {
            return Err(self.misuse(format_args!("a function needs a function type, not `{ty}`")));
        }
        let (ty, space) = (self.import(ty)?, self.model.data_layout.program_address_space());
        let id = self.add_global(name.as_ref(), ty, space, GlobalKind::Function(Default::default()))?;
        Ok(FunctionId(Global::new(self, id).id()))
    }

    /// Adds an external variable in an address space, and gives its address.
    pub fn add_variable(
        &mut self,
        name: impl AsRef<[u8]>,
        ty: &Type,
        address_space: u32,
        initializer: Initializer<'_>,
    ) -> Result<ValueId> {
        self.import(&Type::pointer(address_space))?;
        let id = self.import(ty)?;
        if !self.model.ctx.types.is_sized(id) {
            return Err(self.misuse(format_args!("a variable cannot have the type `{ty}`")));
        }
        let mut variable = bcforge_ir::Variable::default();
        variable.initializer =
            initializer.import(&mut self.model.ctx, id).map_err(|cause| self.misuse(cause))?;
        let id = self.add_global(name.as_ref(), id, address_space, GlobalKind::Variable(variable))?;
        Ok(Global::new(self, id).id())
    }

    /// Gives a declared function its body, or changes the body that it has. See [`Builder`].
    ///
    /// This takes time linear in the function's size, so make all of a function's changes in one call. After an
    /// error the body is as it was, though intrinsics that were called stay declared.
    pub fn build<T>(&mut self, function: FunctionId, make: impl FnOnce(&Builder<'_>) -> T) -> Result<T> {
        let id = self.resolve_global(function.into())?;
        let builder = Builder::new(&mut self.model, &mut self.ledger, id);
        let made = make(&builder);
        let body = builder.finish().map_err(|cause| {
            let global = spell_name(b'@', self.model.name_of(id));
            let wording = format!("in {global}: {cause}");
            let place = Place { global: Some(global), ..Place::in_file(&self.label) };
            let diagnostic = Diagnostic::new(Severity::Error, place, cause);
            Error::of(ErrorKind::Usage, vec![diagnostic.worded(wording)])
        })?;
        self.change_meaning().bodies.insert(id, body);
        Ok(made)
    }

    /// Renames a function or other global. The name must be free.
    pub fn rename(&mut self, global: impl Into<ValueId>, name: impl AsRef<[u8]>) -> Result<()> {
        let id = self.resolve_global(global.into())?;
        if self.model.name_of(id) != name.as_ref() {
            self.check_name(name.as_ref())?;
            let model = self.change_meaning();
            model.globals.rename(&mut model.ctx, id, name.as_ref());
        }
        Ok(())
    }

    /// Sets the linkage of a function or other global.
    pub fn set_linkage(&mut self, global: impl Into<ValueId>, linkage: Linkage) -> Result<()> {
        let id = self.resolve_global(global.into())?;
        let global = &mut self.change_meaning().globals[id];
        global.linkage = linkage.raw();
        global.normalise_linkage();
        Ok(())
    }

    /// Sets the calling convention of a function. Calls that are built afterwards take it too.
    pub fn set_calling_convention(&mut self, function: FunctionId, convention: CallingConv) -> Result<()> {
        let id = self.resolve_global(function.into())?;
        if let Some(function) = self.change().globals[id].as_function_mut() {
            function.convention = convention.0;
        }
        Ok(())
    }

    /// As [`Module::change`], for a change that a summary would have to reflect.
    pub(super) fn change_meaning(&mut self) -> &mut bcforge_ir::Module {
        self.model.summary = None;
        self.change()
    }

    fn import(&mut self, ty: &Type) -> Result<TypeId> {
        ty.import(&mut self.model.ctx, self.ledger.stamp).map_err(|cause| self.misuse(cause))
    }

    fn check_name(&self, name: &[u8]) -> Result<()> {
        let cause = match self.model.global_named(name) {
            Some(_) => "is taken",
            None if name.contains(&0) => "has a zero byte",
            None => return Ok(()),
        };
        Err(self.misuse(format_args!("the name {} {cause}", spell_name(b'@', name))))
    }

    fn add_global(&mut self, name: &[u8], ty: TypeId, space: u32, kind: GlobalKind) -> Result<GlobalId> {
        self.check_name(name)?;
        let model = self.change_meaning();
        Ok(model.globals.add(&mut model.ctx, name, ty, space, kind))
    }

    pub(super) fn resolve_global(&self, id: ValueId) -> Result<GlobalId> {
        Value::find(self, id).map_err(|cause| self.misuse(cause))?;
        self.model.as_global(id.raw).ok_or_else(|| self.misuse("the value is not a function or other global"))
    }
}
