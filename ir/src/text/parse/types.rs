//! Types.

use super::Parser;
use super::lexer::Kind;
use super::symbols::Symbol;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::limits::MAX_INTEGER_BITS;
use crate::{FloatKind, FunctionType, TargetType, Type, TypeId, TypeList};

impl Parser<'_> {
    /// Any type but `void`.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let start = self.here();
        let ty = self.type_or_void()?;
        require(ty != TypeId::VOID, start, "only the result of a function can be void")?;
        Ok(ty)
    }

    pub(super) fn type_or_void(&mut self) -> Result<TypeId> {
        let start = self.here();
        let ty = match self.word() {
            b"i32" => TypeId::I32,
            b"i64" => TypeId::I64,
            b"i1" => TypeId::I1,
            b"i8" => TypeId::I8,
            b"i16" => TypeId::I16,
            b"float" => TypeId::FLOAT,
            b"double" => TypeId::DOUBLE,
            b"half" => TypeId::HALF,
            b"void" => TypeId::VOID,
            b"label" => TypeId::LABEL,
            b"metadata" => TypeId::METADATA,
            b"token" => TypeId::TOKEN,
            b"x86_amx" => TypeId::X86_AMX,
            b"ptr" => return self.pointer_type(),
            _ if self.at(b'<') => {
                let ty = self.familiar_type(b'>', |parser| parser.nested(Self::other_type))?;
                return self.type_suffixes(start, ty);
            }
            _ => {
                let ty = self.nested(Self::other_type)?;
                return self.type_suffixes(start, ty);
            }
        };
        self.advance();
        self.type_suffixes(start, ty)
    }

    fn pointer_type(&mut self) -> Result<TypeId> {
        let start = self.advance().start;
        let in_space = |parser: &mut Self| {
            parser.address_space().map(|space| parser.module.ctx.types.ptr(space.unwrap_or(0)))
        };
        let ty = if self.word() == b"addrspace" { self.familiar_type(b')', in_space)? } else { TypeId::PTR };
        require(!self.at(b'*'), self.here(), "there is no `ptr*`: write `ptr`")?;
        if self.at(b'(') { self.type_suffixes(start, ty) } else { Ok(ty) }
    }

    /// Parameter lists, and the stars of typed pointers, which are read as `ptr`.
    #[inline(always)]
    fn type_suffixes(&mut self, start: usize, mut ty: TypeId) -> Result<TypeId> {
        while self.at(b'(') || self.at(b'*') || self.word() == b"addrspace" {
            ty = self.nested(|parser| parser.type_suffix(start, ty))?;
        }
        Ok(ty)
    }

    #[inline(never)]
    fn type_suffix(&mut self, start: usize, base: TypeId) -> Result<TypeId> {
        if self.at(b'(') {
            let mut params = TypeList::new();
            let variadic = self.parameter_list(|parser| parser.ty().map(|ty| params.push(ty)))?;
            return self.checked_type(start, Type::Function(FunctionType { result: base, params, variadic }));
        }
        let is_pointee =
            ![TypeId::VOID, TypeId::LABEL, TypeId::METADATA, TypeId::TOKEN, TypeId::X86_AMX].contains(&base);
        require(is_pointee, start, "there are no pointers to this type: write `ptr`")?;
        let space = self.address_space()?.unwrap_or(0);
        self.expect(b'*')?;
        self.has_typed_pointers = true;
        Ok(self.module.ctx.types.ptr(space))
    }

    /// Parameters or arguments in parentheses. Returns whether they end in `...`.
    #[inline]
    pub(super) fn parameter_list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<bool> {
        let mut variadic = false;
        self.list(b"()", |parser| {
            if parser.token.kind != Kind::Ellipsis {
                return item(parser);
            }
            parser.advance();
            variadic = true;
            if parser.at(b')') { Ok(()) } else { Err(parser.expected("`)` after `...`")) }
        })?;
        Ok(variadic)
    }

    pub(super) fn checked_type(&mut self, start: usize, ty: Type) -> Result<TypeId> {
        let types = &mut self.module.ctx.types;
        if let Some(id) = types.find(&ty) {
            return Ok(id);
        }
        types.check_parts(&ty).map_err(|cause| Error::at(start, cause))?;
        let id = types.intern(ty);
        types.check_extent(id, &self.budget).map_err(|cause| Error::at(start, cause))?;
        Ok(id)
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<TypeId> {
        let start = self.here();
        let ty = match (self.token.kind, self.word()) {
            (Kind::Local | Kind::LocalNumber, _) => return Ok(self.named_type()),
            (Kind::Punct(b'{'), _) => Type::literal_struct(&self.fields(false)?, false),
            (Kind::Punct(b'<'), _) => {
                self.advance();
                if self.at(b'{') {
                    Type::literal_struct(&self.fields(true)?, true)
                } else {
                    self.vector_type()?
                }
            }
            (Kind::Punct(b'['), _) => {
                self.advance();
                let (len, element) = self.length_and_element(u64::MAX, b']')?;
                Type::Array { element, len }
            }
            (_, b"target") => self.target_type()?,
            (_, [b'i', digits @ ..]) if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                let bits = String::from_utf8_lossy(digits)
                    .parse()
                    .ok()
                    .filter(|bits| (1..=MAX_INTEGER_BITS).contains(bits));
                self.advance();
                Type::Int(bits.ok_or_else(|| {
                    Error::at(start, format!("an integer has from 1 to {MAX_INTEGER_BITS} bits"))
                })?)
            }
            _ => Type::Float(self.expect_keyword("a type", FloatKind::from_keyword)?),
        };
        self.checked_type(start, ty)
    }

    fn named_type(&mut self) -> TypeId {
        let token = self.advance();
        let symbol = Symbol::of(&token);
        self.types.get(&symbol).unwrap_or_else(|| {
            let ctx = &mut self.module.ctx;
            let ty = ctx.types.new_struct(ctx.names.intern(symbol.name()));
            self.types.insert(symbol.clone(), ty);
            self.undefined.types.insert(ty, (symbol, token.start));
            ty
        })
    }

    /// `{ ... }`, and the `>` after it if the structure is packed.
    fn fields(&mut self, packed: bool) -> Result<TypeList> {
        let mut fields = TypeList::new();
        self.list(b"{}", |parser| parser.ty().map(|ty| fields.push(ty)))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(fields)
    }

    /// What follows the `<` of a vector.
    fn vector_type(&mut self) -> Result<Type> {
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let (len, element) = self.length_and_element(u32::MAX.into(), b'>')?;
        Ok(Type::Vector { element, len: len as u32, scalable })
    }

    fn length_and_element(&mut self, max: u64, close: u8) -> Result<(u64, TypeId)> {
        let len = self.unsigned(max)?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok((len, element))
    }

    fn target_type(&mut self) -> Result<Type> {
        self.advance();
        self.parenthesised(|parser| {
            let mut target =
                TargetType { name: parser.string()?.into(), types: Vec::new(), ints: Vec::new() };
            while parser.eat(b',') {
                if parser.token.kind == Kind::Int || !target.ints.is_empty() {
                    target.ints.push(parser.u32()?);
                } else {
                    target.types.push(parser.type_or_void()?);
                }
            }
            Ok(Type::Target(Box::new(target)))
        })
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let (start, symbol) = (self.here(), Symbol::of(&self.token));
        let was_known = self.types.get(&symbol).is_some();
        let id = self.named_type();
        if self.undefined.types.remove(&id).is_none() {
            return Err(Error::at(start, format!("the type {} is defined twice", symbol.spell(b'%'))));
        }
        self.expect(b'=')?;
        self.expect_word("type")?;
        if self.eat_word("opaque") {
            return Ok(());
        }
        let packed = self.eat(b'<');
        if self.at(b'{') {
            let fields = self.fields(packed)?;
            let types = &mut self.module.ctx.types;
            types
                .check_parts(&Type::literal_struct(&fields, packed))
                .map_err(|cause| Error::at(start, cause))?;
            types.set_fields(id, &fields, packed);
            self.undefined.struct_positions.insert(id, start);
            return Ok(());
        }
        // Any other type just gets a second name.
        let ty =
            if packed { self.vector_type().and_then(|ty| self.checked_type(start, ty))? } else { self.ty()? };
        let is_recursive = self.module.ctx.types.contains(ty, |part| *part == self.module.ctx.types[id]);
        require(!was_known && !is_recursive, start, "only a structure can be used before its definition")?;
        self.types.insert(symbol, ty);
        Ok(())
    }

    /// Checks that no structure contains itself, before anything walks into structures.
    pub(super) fn check_structures(&mut self) -> Result<()> {
        if self.undefined.struct_positions.is_empty() {
            return Ok(());
        }
        self.module.ctx.types.check_all(&self.budget).map_err(|fault| self.structure_error(fault, None))
    }

    /// As [`Parser::check_structures`], for the parts of one type, whose size is needed at `start`.
    pub(super) fn check_structures_in(&mut self, ty: TypeId, start: usize) -> Result<()> {
        // A part that gets its body later is not checked again here, but it has no size now, which is an error.
        let outcome = self.module.ctx.types.check_from(ty, &mut self.checked_types, &self.budget);
        outcome.map_err(|fault| self.structure_error(fault, Some(start)))
    }

    fn structure_error(&self, (ty, cause): (TypeId, String), used_at: Option<usize>) -> Error {
        match self.undefined.struct_positions.get(&ty).copied().or(used_at) {
            Some(start) => Error::at(start, cause),
            None => Error::new(cause),
        }
    }
}
