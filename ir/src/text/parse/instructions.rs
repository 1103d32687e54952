//! Instructions, other than calls and those on memory.
//!
//! Each function appends the operands to the body's pool, and returns the operation and its type.

use super::Parser;
use super::lexer::Kind;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::limits::MAX_INDEX;
use crate::model::interner::Span;
use crate::{BinaryOp, CastOp, Flags, FloatPredicate, Inst, IntPredicate, Op, Type, TypeId, Value};

/// The operations that take their flags straight after their keyword, with dummy details.
#[inline]
pub(super) fn simple_op(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"getelementptr" => Op::Gep(TypeId::VOID),
        b"icmp" => Op::ICmp(IntPredicate::Eq),
        b"fcmp" => Op::FCmp(FloatPredicate::False),
        b"phi" => Op::Phi,
        b"select" => Op::Select,
        b"fneg" => Op::FNeg,
        b"freeze" => Op::Freeze,
        b"extractelement" => Op::ExtractElement,
        b"insertelement" => Op::InsertElement,
        b"shufflevector" => Op::ShuffleVector,
        b"extractvalue" => Op::ExtractValue,
        b"insertvalue" => Op::InsertValue,
        b"va_arg" => Op::VaArg,
        _ => {
            return BinaryOp::from_keyword(word)
                .map(Op::Binary)
                .or_else(|| CastOp::from_keyword(word).map(Op::Cast));
        }
    })
}

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Result<Inst> {
        let (start, first_operand) = (self.here(), self.body.operands.len());
        let mut flags = Flags::NONE;
        let (op, ty) = match self.word() {
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => self.call(&mut flags)?,
            b"load" | b"store" | b"alloca" | b"fence" | b"cmpxchg" | b"atomicrmw" => {
                self.memory_instruction()?
            }
            b"br" | b"ret" | b"switch" | b"indirectbr" | b"unreachable" | b"resume" => {
                (self.terminator()?, TypeId::VOID)
            }
            b"landingpad" | b"catchswitch" | b"catchpad" | b"cleanuppad" | b"catchret" | b"cleanupret" => {
                self.exception_instruction()?
            }
            _ => {
                let op = self.keyword(simple_op).ok_or_else(|| self.missing_instruction())?;
                flags = self.flags(op);
                self.simple_instruction(start, op)?
            }
        };
        if !flags.is_empty() && matches!(op, Op::Phi | Op::Select | Op::Call(_)) {
            require(
                self.module.ctx.types.takes_fast_math(ty),
                start,
                "fast-math flags need a floating-point result",
            )?;
        }
        Ok(Inst { op, ty, flags, operands: Span::tail(&self.body.operands, first_operand) })
    }

    #[cold]
    fn missing_instruction(&self) -> Error {
        match self.token.kind {
            Kind::Punct(b'}') | Kind::Label | Kind::LabelNumber => {
                self.error("the block before this does not end in a terminator, such as `br` or `ret`")
            }
            _ => self.expected("an instruction"),
        }
    }

    /// The flags that `op` can take, in any order.
    #[inline]
    pub(super) fn flags(&mut self, op: Op) -> Flags {
        let flag_named = |word: &[u8]| match word {
            b"fast" => Some(Flags::FAST),
            b"inbounds" => Some(Flags::INBOUNDS | Flags::NUSW),
            _ => Flags::from_keyword(word),
        };
        let mut flags = Flags::NONE;
        while let Some(flag) =
            self.keyword(|word| flag_named(word).filter(|&flag| op.allowed_flags().contains(flag)))
        {
            flags |= flag;
        }
        flags
    }

    /// Whether a comma stands here, or was passed already. It stays passed until `after_comma` is cleared.
    #[inline]
    pub(super) fn more(&mut self) -> bool {
        self.after_comma = self.after_comma || self.eat(b',');
        self.after_comma
    }

    /// Passes a comma that is followed by more of the instruction, and not by its attachments.
    #[inline]
    pub(super) fn more_operands(&mut self) -> bool {
        let more = self.more() && self.token.kind != Kind::MdName;
        self.after_comma &= !more;
        more
    }

    /// Appends a value of type `ty`.
    #[inline]
    pub(super) fn push_value(&mut self, ty: TypeId) -> Result<()> {
        let value = self.value(ty)?;
        self.body.operands.push(value);
        Ok(())
    }

    /// Appends a value with its type, and returns that.
    #[inline]
    pub(super) fn push_typed(&mut self) -> Result<TypeId> {
        let ty = self.ty()?;
        self.push_value(ty)?;
        Ok(ty)
    }

    /// Appends a comma and a value with its type, and returns that.
    #[inline]
    pub(super) fn push_next(&mut self) -> Result<TypeId> {
        self.expect(b',')?;
        self.push_typed()
    }

    /// Appends `label %block`.
    pub(super) fn push_label(&mut self) -> Result<()> {
        self.expect_word("label")?;
        self.push_value(TypeId::LABEL)
    }

    fn terminator(&mut self) -> Result<Op> {
        let word = self.advance().text;
        let start = self.here();
        match word {
            b"ret" => self.ret(start),
            b"switch" => self.switch(start),
            b"resume" => self.push_typed().map(|_| Op::Resume),
            b"br" => {
                let ty = self.push_typed()?;
                if ty != TypeId::LABEL {
                    self.check_type(start, ty, TypeId::I1)?;
                    for _ in 0..2 {
                        self.expect(b',')?;
                        self.push_label()?;
                    }
                }
                Ok(Op::Br)
            }
            b"indirectbr" => {
                let ty = self.push_typed()?;
                require(
                    self.module.ctx.types.address_space(ty).is_some(),
                    start,
                    "indirectbr jumps to a pointer",
                )?;
                self.expect(b',')?;
                self.list(b"[]", Self::push_label).map(|()| Op::IndirectBr)
            }
            _ => Ok(Op::Unreachable),
        }
    }

    fn ret(&mut self, start: usize) -> Result<Op> {
        let ty = self.type_or_void()?;
        if ty != TypeId::VOID {
            self.push_value(ty)?;
        }
        let signature =
            self.function.and_then(|id| self.module.ctx.types.as_function(self.module.globals[id].ty));
        match signature.map(|signature| signature.result) {
            Some(result) if result != ty => Err(Error::at(
                start,
                format!("this returns {}, but the function returns {}", self.show(ty), self.show(result)),
            )),
            _ => Ok(Op::Ret),
        }
    }

    fn switch(&mut self, start: usize) -> Result<Op> {
        let ty = self.push_typed()?;
        require(self.module.ctx.types.int_bits(ty).is_some(), start, "a switch needs an integer")?;
        self.expect(b',')?;
        self.push_label()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            let (start, case) = (self.here(), self.typed_constant()?);
            self.check_type(start, self.module.ctx.constants.ty(case), ty)?;
            require(
                self.module.ctx.constants.words(case).is_some(),
                start,
                "a case must be a plain integer",
            )?;
            self.body.operands.push(case.into());
            self.expect(b',')?;
            self.push_label()?;
        }
        Ok(Op::Switch)
    }

    fn simple_instruction(&mut self, start: usize, op: Op) -> Result<(Op, TypeId)> {
        let first = self.body.operands.len();
        let (op, operand_count) = match op {
            Op::Gep(_) => return self.gep(start),
            Op::Phi => return self.phi(start).map(|ty| (op, ty)),
            Op::Cast(cast) => {
                let from = self.push_typed()?;
                return Ok((op, self.cast_target(start, cast, from)?));
            }
            Op::VaArg => {
                self.push_typed()?;
                self.expect(b',')?;
                let ty = self.ty()?;
                require(
                    self.module.ctx.types.is_first_class(ty),
                    start,
                    "va_arg cannot give a value of this type",
                )?;
                return Ok((op, ty));
            }
            Op::ICmp(_) => {
                (Op::ICmp(self.expect_keyword("a predicate such as `eq`", IntPredicate::from_keyword)?), 2)
            }
            Op::FCmp(_) => {
                (Op::FCmp(self.expect_keyword("a predicate such as `oeq`", FloatPredicate::from_keyword)?), 2)
            }
            Op::Binary(_) | Op::ExtractElement | Op::InsertValue => (op, 2),
            Op::Select | Op::InsertElement | Op::ShuffleVector => (op, 3),
            _ => (op, 1),
        };
        let mut types = [self.push_typed()?; 3];
        for ty in &mut types[1..operand_count] {
            self.expect(b',')?;
            if !matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_)) {
                *ty = self.ty()?;
            }
            self.push_value(*ty)?;
        }
        while matches!(op, Op::ExtractValue | Op::InsertValue) && self.more_operands() {
            let index = self.unsigned(MAX_INDEX.into())?;
            self.body.operands.push(Value::index(index as u32));
        }
        let result =
            self.module.ctx.check_operation(op, &types[..operand_count], &self.body.operands[first..]);
        let result = result.map_err(|cause| self.operand_error(start, cause, &types[..operand_count]))?;
        Ok((op, result.intern(&mut self.module.ctx.types)))
    }

    #[cold]
    fn operand_error(&self, start: usize, cause: &str, types: &[TypeId]) -> Error {
        let types: Vec<String> = types.iter().map(|&ty| self.show(ty)).collect();
        Error::at(start, format!("{cause}; the operands are {}", types.join(", ")))
    }

    /// `to TYPE`, for a conversion from `from`.
    pub(super) fn cast_target(&mut self, start: usize, op: CastOp, from: TypeId) -> Result<TypeId> {
        self.expect_word("to")?;
        let to = self.ty()?;
        if self.module.ctx.types.is_valid_cast(op, from, to) {
            return Ok(to);
        }
        Err(Error::at(
            start,
            format!("`{}` cannot convert {} to {}", op.keyword(), self.show(from), self.show(to)),
        ))
    }

    fn gep(&mut self, start: usize) -> Result<(Op, TypeId)> {
        let (source, first) = (self.ty()?, self.body.operands.len());
        self.push_next()?;
        while self.more_operands() {
            self.push_typed()?;
        }
        let operands = &self.body.operands[first..];
        let typed = operands.iter().map(|&operand| (self.type_of(operand), operand.as_const()));
        let (pointer, shape) =
            self.module.ctx.check_gep(source, typed).map_err(|cause| Error::at(start, cause))?;
        Ok((Op::Gep(source), self.module.ctx.types.shaped_like(shape, pointer)))
    }

    fn phi(&mut self, start: usize) -> Result<TypeId> {
        let ty = self.ty()?;
        require(self.module.ctx.types.is_first_class(ty), start, "a phi cannot have this type")?;
        let mut more = self.at(b'[');
        while more {
            self.expect(b'[')?;
            self.push_value(ty)?;
            self.expect(b',')?;
            self.push_value(TypeId::LABEL)?;
            self.expect(b']')?;
            more = self.more_operands();
        }
        Ok(ty)
    }

    fn exception_instruction(&mut self) -> Result<(Op, TypeId)> {
        let word = self.advance().text;
        if word == b"landingpad" {
            return self.landing_pad();
        }
        self.expect_word(if word.ends_with(b"ret") { "from" } else { "within" })?;
        self.push_value(TypeId::TOKEN)?;
        match word {
            b"catchret" => {
                self.expect_word("to")?;
                self.push_label().map(|()| (Op::CatchRet, TypeId::VOID))
            }
            b"cleanupret" => self.unwind_target().map(|_| (Op::CleanupRet, TypeId::VOID)),
            b"catchswitch" => {
                let (start, before) = (self.here(), self.body.operands.len());
                self.list(b"[]", Self::push_label)?;
                require(
                    self.body.operands.len() > before,
                    start,
                    "a catchswitch needs at least one handler",
                )?;
                Ok((Op::CatchSwitch { has_unwind: self.unwind_target()? }, TypeId::TOKEN))
            }
            _ => {
                self.list(b"[]", |parser| parser.ty().and_then(|ty| parser.push_argument(ty)))?;
                Ok((if word == b"catchpad" { Op::CatchPad } else { Op::CleanupPad }, TypeId::TOKEN))
            }
        }
    }

    /// Returns whether the target is a block rather than the caller.
    fn unwind_target(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| false)
        } else {
            self.push_label().map(|()| true)
        }
    }

    fn landing_pad(&mut self) -> Result<(Op, TypeId)> {
        let ty = self.ty()?;
        let cleanup = self.eat_word("cleanup");
        while matches!(self.word(), b"catch" | b"filter") {
            let is_filter = self.advance().text == b"filter";
            let (start, clause) = (self.here(), self.typed_constant()?);
            let is_array =
                matches!(self.module.ctx.types[self.module.ctx.constants.ty(clause)], Type::Array { .. });
            require(is_array == is_filter, start, "a filter takes an array, and a catch does not")?;
            self.body.operands.push(clause.into());
        }
        Ok((Op::LandingPad { cleanup }, ty))
    }
}
