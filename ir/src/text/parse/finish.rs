//! What is left to do once the whole text is read.

use super::Parser;
use super::symbols::Symbol;
use crate::error::{Error, Result};
use crate::intrinsics::{self, Intrinsic};
use crate::model::uniquing::Merges;
use crate::text::spell_name;
use crate::{Constant, Function, GlobalId, GlobalKind, InstId, Module, TypeId, Value, upgrade};

impl Parser<'_> {
    pub(super) fn finish(mut self) -> Result<Module> {
        self.check_structures()?;
        self.apply_groups();
        let undeclared = self.take_undeclared_intrinsics();
        self.check_defined()?;
        if let Some(start) = self.debug_call.filter(|_| self.has_records) {
            return Err(Error::at(
                start,
                "a module cannot have both debug records and calls to debug intrinsics",
            ));
        }
        let mut merges = Merges::default();
        self.module.ctx.metadata.settle(&mut merges);
        if !merges.is_empty() {
            self.module.map_metadata_roots(|md| merges.apply(md));
        }
        if self.has_typed_pointers {
            self.module.notes.push("typed pointers are read as `ptr`".to_owned());
        }
        self.declare_intrinsics(&undeclared)?;
        self.finish_summary()?;
        upgrade::upgrade(&mut self.module, upgrade::Source::Text)?;
        Ok(self.module)
    }

    /// Reports the first use of anything that was never defined.
    fn check_defined(&self) -> Result<()> {
        let (undefined, ctx) = (&self.undefined, &self.module.ctx);
        let types = undefined
            .types
            .values()
            .map(|(symbol, start)| (*start, format!("the type {}", symbol.spell(b'%'))));
        let globals = undefined.globals.values().map(|(symbol, start)| (*start, symbol.spell(b'@')));
        let comdats = undefined
            .comdats
            .iter()
            .map(|(&id, &start)| (start, spell_name(b'$', &ctx.names[self.module.comdats[id].name])));
        let nodes = undefined.nodes.iter().filter(|(id, ..)| ctx.metadata.is_reserved(*id));
        let nodes = nodes.map(|&(_, number, start)| (start as usize, format!("!{number}")));
        let blocks = undefined
            .blocks
            .values()
            .flatten()
            .map(|(symbol, (_, start))| (*start, format!("the block {}", symbol.spell(b'%'))));
        match types.chain(globals).chain(comdats).chain(nodes).chain(blocks).min() {
            Some((start, what)) => Err(Error::at(start, format!("{what} is not defined"))),
            None => Ok(()),
        }
    }

    /// The intrinsics that were called without a declaration, sorted by name.
    fn take_undeclared_intrinsics(&mut self) -> Vec<(Vec<u8>, GlobalId, usize)> {
        let taken =
            self.undefined.globals.extract_if(|_, (symbol, _)| symbol.name().starts_with(intrinsics::PREFIX));
        let entry =
            |(id, (symbol, start)): (GlobalId, (Symbol<'_>, usize))| (symbol.name().to_vec(), id, start);
        let mut undeclared: Vec<_> = taken.map(entry).collect();
        undeclared.sort();
        undeclared
    }

    /// Gives each call of an undeclared intrinsic the declaration that fits the call's type.
    fn declare_intrinsics(&mut self, undeclared: &[(Vec<u8>, GlobalId, usize)]) -> Result<()> {
        if undeclared.is_empty() {
            return Ok(());
        }
        let mut calls: Vec<Vec<(GlobalId, InstId)>> = vec![Vec::new(); self.module.globals.count()];
        let mut other_uses = vec![false; self.module.globals.count()];
        let module = &self.module;
        let mut note_use = |value: Value| {
            module.as_global(value).into_iter().for_each(|id| other_uses[id.0 as usize] = true)
        };
        for (function, body) in module.definitions() {
            for inst in body.all_insts() {
                let (callee, rest) = body.operands(inst).split_at(body[inst].op.as_call().is_some().into());
                if let Some(callee) = callee.first().and_then(|&callee| module.as_global(callee)) {
                    calls[callee.0 as usize].push((function, inst));
                }
                rest.iter().copied().for_each(&mut note_use);
            }
        }
        let in_constants =
            module.ctx.constants.ids().flat_map(|id| module.ctx.constants[id].operands().iter().copied());
        let in_globals = module.globals.ids().flat_map(|id| module.globals[id].operands());
        let in_nodes = module.ctx.metadata.constants();
        in_constants.chain(in_globals).chain(in_nodes).for_each(|constant| note_use(constant.into()));
        for (name, placeholder, start) in undeclared {
            if other_uses[placeholder.0 as usize] || calls[placeholder.0 as usize].is_empty() {
                return Err(Error::at(*start, "an intrinsic that is not declared can only be called"));
            }
            // LLVM declares them in the order of its use list: the last call first.
            let mut callee = None;
            for &(function, inst) in calls[placeholder.0 as usize].iter().rev() {
                callee = self.declare_for_call(name, function, inst)?;
            }
            let declared = spell_name(b'@', callee.map_or(name, |callee| self.module.name_of(callee)));
            let written = spell_name(b'@', name);
            self.module.notes.push(format!("{written} is not declared, and is taken to be {declared}"));
        }
        Ok(())
    }

    fn declare_for_call(
        &mut self,
        name: &[u8],
        function: GlobalId,
        inst: InstId,
    ) -> Result<Option<GlobalId>> {
        let Some(body) = self.module.bodies.get(function) else { return Ok(None) };
        let (start, ty) =
            (body.position(inst).unwrap_or(0), body[inst].op.as_call().map_or(TypeId::VOID, |call| call.ty));
        let intrinsic = Intrinsic::lookup(name);
        let overloads = intrinsic.and_then(|it| it.signature().match_type(&self.module.ctx.types, ty).ok());
        let declared =
            intrinsic.zip(overloads).and_then(|(it, overloads)| it.declare(&mut self.module, &overloads));
        let callee = match (declared, intrinsic) {
            (Some(callee), _) => callee,
            _ if upgrade::is_retired_intrinsic(&self.module.ctx, name, ty) => {
                self.declare_as_written(name, ty)
            }
            (None, None) => {
                return Err(Error::at(start, format!("there is no intrinsic {}", spell_name(b'@', name))));
            }
            (None, Some(it)) => {
                let message = format!(
                    "{} has the type {}, but is called as {}",
                    it.name(),
                    it.signature(),
                    self.show(ty)
                );
                return Err(Error::at(start, message));
            }
        };
        let address = self.module.globals[callee].address();
        debug_assert!(matches!(self.module.ctx.constants[address], Constant::Global(_)));
        if let Some(body) = self.module.bodies.get_mut(function) {
            body.operands_mut(inst)[0] = address.into();
        }
        Ok(Some(callee))
    }

    /// Declares an intrinsic in an old form, for the upgrade to replace.
    fn declare_as_written(&mut self, name: &[u8], ty: TypeId) -> GlobalId {
        let module = &mut self.module;
        module.global_named(name).filter(|&id| module.globals[id].ty == ty).unwrap_or_else(|| {
            module.globals.add(&mut module.ctx, name, ty, 0, GlobalKind::Function(Function::default()))
        })
    }
}
