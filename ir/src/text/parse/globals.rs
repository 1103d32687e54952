//! Global variables, aliases, ifuncs and comdats, and what they share with functions.

use super::Parser;
use super::lexer::{Kind, Token};
use super::symbols::Symbol;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::text::spell_name;
use crate::{
    CodeModel, Comdat, ComdatId, ConstId, DllStorage, GlobalId, GlobalKind, Linkage, Name, SelectionKind,
    ThreadLocal, TypeId, UnnamedAddr, Variable, Visibility,
};

/// The words with which any global starts.
pub(super) struct Prefix {
    pub(super) linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Visibility,
    dll_storage: DllStorage,
}

impl<'a> Parser<'a> {
    /// `@name`, where a value of type `ty` is wanted. That type is the global's if it is still undefined.
    pub(super) fn global_reference(&mut self, ty: TypeId) -> Result<ConstId> {
        if !matches!(self.token.kind, Kind::Global | Kind::GlobalNumber) {
            return Err(self.expected("the name of a global"));
        }
        let token = self.advance();
        let symbol = Symbol::of(&token);
        if let Some(id) = self.globals.get(&symbol) {
            return Ok(self.module.globals[id].address());
        }
        let Some(space) = self.module.ctx.types.address_space(ty) else {
            let message =
                format!("a global is a pointer, but a value of type {} is needed here", self.show(ty));
            return Err(Error::at(token.start, message));
        };
        let id = self.new_global(space);
        self.globals.insert(symbol.clone(), id);
        self.undefined.globals.insert(id, (symbol, token.start));
        Ok(self.module.globals[id].address())
    }

    fn new_global(&mut self, space: u32) -> GlobalId {
        self.module.globals.create(
            &mut self.module.ctx,
            TypeId::I8,
            space,
            GlobalKind::Variable(Variable::default()),
        )
    }

    /// Makes `name` a global of the module. The caller fills in its kind.
    pub(super) fn define_global(
        &mut self,
        name: &Token<'a>,
        prefix: &Prefix,
        ty: TypeId,
        space: u32,
    ) -> Result<GlobalId> {
        let symbol = self.global_numbers.symbol(Some(name)).map_err(|cause| Error::at(name.start, cause))?;
        let id = match self.globals.get(&symbol) {
            None => self.new_global(space),
            Some(id) => {
                let twice = || Error::at(name.start, format!("{} is defined twice", symbol.spell(b'@')));
                let (_, first_use) = self.undefined.globals.remove(&id).ok_or_else(twice)?;
                let defined = self.module.ctx.types.ptr(space);
                self.check_type(
                    first_use,
                    defined,
                    self.module.ctx.constants.ty(self.module.globals[id].address()),
                )?;
                id
            }
        };
        let globals = &mut self.module.globals;
        globals.rename(&mut self.module.ctx, id, symbol.name());
        globals.order.push(id);
        self.globals.insert(symbol, id);
        let global = &mut globals[id];
        global.ty = ty;
        global.position = Some(name.start as u32);
        global.linkage = prefix.linkage.unwrap_or_default();
        global.visibility = prefix.visibility;
        global.dll_storage = prefix.dll_storage;
        global.dso_local = prefix.dso_local || global.implies_dso_local();
        Ok(id)
    }

    pub(super) fn prefix(&mut self) -> Result<Prefix> {
        let start = self.here();
        let linkage = self.keyword(Linkage::from_keyword);
        let dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        let visibility = self.keyword(Visibility::from_keyword).unwrap_or_default();
        let dll_storage = self.keyword(DllStorage::from_keyword).unwrap_or_default();
        require(
            !dso_local || dll_storage != DllStorage::Import,
            start,
            "what is dllimport cannot be dso_local",
        )?;
        if linkage.is_some_and(Linkage::is_local) {
            require(visibility == Visibility::Default, start, "a local symbol must have default visibility")?;
            require(
                dll_storage == DllStorage::Default,
                start,
                "a local symbol cannot have a DLL storage class",
            )?;
        }
        Ok(Prefix { linkage, dso_local, visibility, dll_storage })
    }

    /// `@name = ...`
    pub(super) fn global_definition(&mut self) -> Result<()> {
        let name = self.advance();
        self.expect(b'=')?;
        let prefix = self.prefix()?;
        let mut thread_local = self.keyword(ThreadLocal::from_keyword).unwrap_or_default();
        if thread_local == ThreadLocal::GeneralDynamic && self.at(b'(') {
            let model = |word: &[u8]| {
                ThreadLocal::from_keyword(word).filter(|&model| model > ThreadLocal::GeneralDynamic)
            };
            thread_local =
                self.parenthesised(|parser| parser.expect_keyword("a thread-local model", model))?;
        }
        let unnamed_addr = self.keyword(UnnamedAddr::from_keyword).unwrap_or_default();
        let id = match self.word() {
            b"alias" | b"ifunc" => self.indirect_symbol(&name, &prefix)?,
            _ => self.variable(&name, &prefix)?,
        };
        self.module.globals[id].thread_local = thread_local;
        self.module.globals[id].unnamed_addr = unnamed_addr;
        Ok(())
    }

    fn indirect_symbol(&mut self, name: &Token<'a>, prefix: &Prefix) -> Result<GlobalId> {
        let is_alias = self.advance().text == b"alias";
        let ty = self.ty()?;
        self.expect(b',')?;
        let start = self.here();
        let target = match self.word() {
            b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => self.expression()?,
            _ => self.typed_constant()?,
        };
        let space = self.module.ctx.types.address_space(self.module.ctx.constants.ty(target));
        let space = space.ok_or_else(|| Error::at(start, "an alias or ifunc must refer to a pointer"))?;
        let id = self.define_global(name, prefix, ty, space)?;
        self.module.globals[id].kind =
            if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };
        while self.eat(b',') {
            if self.eat_word("partition") {
                self.module.globals[id].partition = self.interned_string()?;
            } else if self.token.kind == Kind::MdName && !is_alias {
                self.global_attachment(id)?;
            } else {
                return Err(self.expected("`partition`"));
            }
        }
        Ok(id)
    }

    fn variable(&mut self, name: &Token<'a>, prefix: &Prefix) -> Result<GlobalId> {
        let space = self.address_space()?.unwrap_or(0);
        let mut variable = Variable {
            externally_initialized: self.eat_word("externally_initialized"),
            ..Variable::default()
        };
        variable.is_constant = self.eat_word("constant");
        if !variable.is_constant && !self.eat_word("global") {
            return Err(self.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        let (start, ty) = (self.here(), self.ty()?);
        self.module.ctx.types.check_variable(ty).map_err(|cause| Error::at(start, cause))?;
        let id = self.define_global(name, prefix, ty, space)?;
        if !matches!(prefix.linkage, Some(Linkage::External | Linkage::ExternWeak)) {
            variable.initializer = Some(self.constant(ty)?);
        }
        while self.eat(b',') {
            self.variable_option(id, &mut variable)?;
        }
        variable.attributes = self.function_attributes()?;
        self.groups.assign(id, None);
        self.module.globals[id].kind = GlobalKind::Variable(variable);
        Ok(id)
    }

    fn variable_option(&mut self, id: GlobalId, variable: &mut Variable) -> Result<()> {
        let sanitizer_bit =
            |word: &[u8]| Variable::SANITIZER_KEYWORDS.iter().position(|it| it.as_bytes() == word);
        if self.token.kind == Kind::MdName {
            self.global_attachment(id)?;
        } else if let Some(bit) = self.keyword(sanitizer_bit) {
            variable.sanitizer |= 1 << bit;
        } else if self.eat_word("code_model") {
            let start = self.here();
            variable.code_model = CodeModel::from_keyword(&self.string()?);
            require(
                variable.code_model.is_some(),
                start,
                "the code models are tiny, small, kernel, medium and large",
            )?;
        } else if !self.placement(id)? {
            return Err(self.expected("a property of a variable, such as `align`"));
        }
        Ok(())
    }

    /// A section, partition, comdat or alignment. Returns whether one stood here.
    pub(super) fn placement(&mut self, id: GlobalId) -> Result<bool> {
        if self.eat_word("section") {
            self.module.globals[id].section = self.interned_string()?;
        } else if self.eat_word("partition") {
            self.module.globals[id].partition = self.interned_string()?;
        } else if self.eat_word("align") {
            self.module.globals[id].align = Some(self.alignment()?);
        } else if self.word() == b"comdat" {
            self.module.globals[id].comdat = Some(self.comdat_reference(self.module.globals[id].name())?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn global_attachment(&mut self, id: GlobalId) -> Result<()> {
        let attachment = self.attachment()?;
        self.module.globals[id].attach(attachment.kind, attachment.node);
        Ok(())
    }

    fn comdat_reference(&mut self, own_name: Name) -> Result<ComdatId> {
        let start = self.advance().start;
        if !self.at(b'(') {
            require(!own_name.is_empty(), start, "an unnamed global must name its comdat")?;
            return Ok(self.comdat(start, own_name));
        }
        let token = self.parenthesised(|parser| parser.take(Kind::Comdat, "the name of a comdat"))?;
        let name = self.module.ctx.names.intern(&token.unescaped());
        Ok(self.comdat(token.start, name))
    }

    fn comdat(&mut self, start: usize, name: Name) -> ComdatId {
        *self.comdats.entry(name).or_insert_with(|| {
            let id = self.module.comdats.push(Comdat { name, selection: SelectionKind::Any });
            self.undefined.comdats.insert(id, start);
            id
        })
    }

    /// `$name = comdat any`
    pub(super) fn comdat_definition(&mut self) -> Result<()> {
        let token = self.advance();
        let name = self.module.ctx.names.intern(&token.unescaped());
        let id = self.comdat(token.start, name);
        if self.undefined.comdats.remove(&id).is_none() {
            return Err(Error::at(
                token.start,
                format!("{} is defined twice", spell_name(b'$', &token.unescaped())),
            ));
        }
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        self.module.comdats[id].selection =
            self.expect_keyword("a selection kind, such as `any`", SelectionKind::from_keyword)?;
        Ok(())
    }
}
