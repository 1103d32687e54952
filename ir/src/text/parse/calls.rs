//! `call`, `invoke` and `callbr`.

use super::Parser;
use super::lexer::Kind;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::{
    AttrList, AttrSetId, Call, Constant, Flags, FunctionType, InlineAsm, Op, TailKind, Type, TypeId,
    TypeList, Value,
};

/// The intrinsics that debug records replace.
const DEBUG_INTRINSICS: [&[u8]; 3] = [b"llvm.dbg.declare", b"llvm.dbg.value", b"llvm.dbg.assign"];

impl Parser<'_> {
    pub(super) fn call(&mut self, flags: &mut Flags) -> Result<(Op, TypeId)> {
        let tail = self.keyword(TailKind::from_keyword).unwrap_or_default();
        if tail != TailKind::None && self.word() != b"call" {
            return Err(self.expected("`call`"));
        }
        let keyword = self.advance().text;
        if keyword == b"call" {
            *flags = self.flags(Op::Phi);
        }
        let (call, result) = self.call_site(tail)?;
        if keyword == b"call" {
            return Ok((Op::Call(call), result));
        }
        let first_target = self.body.operands.len();
        self.expect_word("to")?;
        self.push_label()?;
        let op = if keyword == b"invoke" {
            self.expect_word("unwind")?;
            self.push_label().map(|()| Op::Invoke(call))?
        } else {
            self.list(b"[]", Self::push_label).map(|()| Op::CallBr(call))?
        };
        self.body.operands.push(Value::index((self.body.operands.len() - first_target) as u32));
        Ok((op, result))
    }

    /// From the calling convention to the operand bundles.
    fn call_site(&mut self, tail: TailKind) -> Result<(Call, TypeId)> {
        let convention = self.convention()?;
        let mut attributes = AttrList { result: self.value_attributes()?, ..AttrList::default() };
        let space = self.address_space()?.unwrap_or(self.module.data_layout.program_address_space());
        let (start, written) = (self.here(), self.type_or_void()?);
        let callee_slot = self.body.operands.len();
        let asm = self.callee(space)?;
        let argument_types = self.arguments(tail, &mut attributes)?;
        let (ty, result) = self.call_type(start, written, argument_types)?;
        if let Some(asm) = asm {
            let constant = Constant::InlineAsm(Box::new(InlineAsm { ty, ..asm }));
            self.body.operands[callee_slot] = self.module.ctx.constants.intern(TypeId::PTR, constant).into();
        }
        attributes.function = self.function_attributes()?;
        if self.at(b'[') {
            self.bundles()?;
        }
        Ok((Call { ty, attributes: self.module.ctx.attributes.list(attributes), convention, tail }, result))
    }

    /// Appends the callee. Inline assembly needs the call's type, so it is returned and a gap is left.
    fn callee(&mut self, space: u32) -> Result<Option<InlineAsm>> {
        if !self.eat_word("asm") {
            if self.token.kind == Kind::Global && DEBUG_INTRINSICS.contains(&self.token.text) {
                self.debug_call.get_or_insert(self.here());
            }
            let pointer = self.module.ctx.types.ptr(space);
            return self.push_value(pointer).map(|()| None);
        }
        self.body.operands.push(Value::index(0));
        let (side_effect, align_stack) = (self.eat_word("sideeffect"), self.eat_word("alignstack"));
        let (intel_dialect, unwind) = (self.eat_word("inteldialect"), self.eat_word("unwind"));
        let text = self.string()?.into();
        self.expect(b',')?;
        let constraints = self.string()?.into();
        Ok(Some(InlineAsm {
            ty: TypeId::VOID,
            text,
            constraints,
            side_effect,
            align_stack,
            intel_dialect,
            unwind,
        }))
    }

    fn arguments(&mut self, tail: TailKind, attributes: &mut AttrList) -> Result<TypeList> {
        let start = self.here();
        let mut types = TypeList::new();
        let has_ellipsis = self.parameter_list(|parser| {
            let ty = parser.ty()?;
            types.push(ty);
            attributes.params.push(if ty == TypeId::METADATA {
                AttrSetId::EMPTY
            } else {
                parser.value_attributes()?
            });
            parser.push_argument(ty)
        })?;
        let caller =
            self.function.and_then(|id| self.module.ctx.types.as_function(self.module.globals[id].ty));
        let forwards = tail == TailKind::MustTail && caller.is_some_and(|caller| caller.variadic);
        require(
            has_ellipsis == forwards,
            start,
            "the arguments end in `...` exactly in a musttail call from a variadic function",
        )?;
        Ok(types)
    }

    /// Appends a value that may be metadata.
    #[inline]
    pub(super) fn push_argument(&mut self, ty: TypeId) -> Result<()> {
        if ty != TypeId::METADATA {
            return self.push_value(ty);
        }
        let operand = self.md_operand()?;
        let value = self.body.metadata_value(operand);
        self.body.operands.push(value);
        Ok(())
    }

    /// The function type and the result of a call. Text gives either.
    fn call_type(&mut self, start: usize, written: TypeId, arguments: TypeList) -> Result<(TypeId, TypeId)> {
        let Some(function) = self.module.ctx.types.as_function(written) else {
            let function = FunctionType { result: written, params: arguments, variadic: false };
            return Ok((self.checked_type(start, Type::Function(function))?, written));
        };
        if arguments == function.params || (function.variadic && arguments.starts_with(&function.params)) {
            return Ok((written, function.result));
        }
        let found: Vec<String> = arguments.iter().map(|&ty| self.show(ty)).collect();
        Err(Error::at(
            start,
            format!(
                "the call has the type {}, but its arguments are ({})",
                self.show(written),
                found.join(", ")
            ),
        ))
    }

    fn bundles(&mut self) -> Result<()> {
        let (start, before) = (self.here(), self.body.operands.len());
        self.list(b"[]", |parser| {
            let tag = parser.interned_string()?;
            parser.body.operands.push(Value::bundle(tag));
            parser.list(b"()", |parser| parser.ty().and_then(|ty| parser.push_argument(ty)))
        })?;
        require(
            self.body.operands.len() > before,
            start,
            "there must be at least one operand bundle in the brackets",
        )
    }
}
