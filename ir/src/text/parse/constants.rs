//! Constants.

use num_bigint::{BigInt, Sign};
use smallvec::SmallVec;

use super::Parser;
use super::lexer::{Kind, NOT_SMALL};
use super::symbols::Symbol;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::text::float;
use crate::{BinaryOp, BlockId, CastOp, ConstGep, ConstId, Constant, GlobalId, Op, Type, TypeId};

type Operands = SmallVec<[ConstId; 4]>;

/// The fewest bits that hold `value`: as unsigned, unless it is negative.
pub(super) fn least_width(value: &BigInt) -> u64 {
    if value.sign() == Sign::Minus { (!value).bits() + 1 } else { value.bits().max(1) }
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<ConstId> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// A constant of type `ty`.
    pub(super) fn constant(&mut self, ty: TypeId) -> Result<ConstId> {
        let start = self.here();
        let constant = match self.token.kind {
            Kind::Int => return self.integer(ty),
            Kind::Float => return self.familiar_constant(ty, None, |parser| parser.float(ty)),
            Kind::Global | Kind::GlobalNumber => self.global_reference(ty)?,
            Kind::Word => self.nested(|parser| parser.worded_constant(ty))?,
            Kind::Punct(b'<') => {
                self.familiar_constant(ty, Some(b'>'), |parser| parser.nested(|parser| parser.aggregate(ty)))?
            }
            Kind::Punct(b'[' | b'{') => self.nested(|parser| parser.aggregate(ty))?,
            Kind::Local | Kind::LocalNumber => return Err(self.error("a constant cannot use a local value")),
            _ => return Err(self.expected("a value")),
        };
        self.check_type(start, self.module.ctx.constants.ty(constant), ty)?;
        Ok(constant)
    }

    #[inline]
    pub(super) fn check_type(&self, start: usize, found: TypeId, expected: TypeId) -> Result<()> {
        if found == expected { Ok(()) } else { Err(self.wrong_type(start, found, expected)) }
    }

    #[cold]
    fn wrong_type(&self, start: usize, found: TypeId, expected: TypeId) -> Error {
        self.mismatch(start, &format!("of type {}", self.show(found)), expected)
    }

    #[cold]
    fn mismatch(&self, start: usize, found: &str, expected: TypeId) -> Error {
        Error::at(
            start,
            format!("this is {found}, but a value of type {} is needed here", self.show(expected)),
        )
    }

    /// Pays for a constant that may take far more room than its text.
    fn spend_on(&mut self, start: usize, ty: TypeId) -> Result<()> {
        self.budget.spend_on(&self.module.ctx.types, ty).map_err(|cause| Error::at(start, cause))
    }

    fn integer(&mut self, ty: TypeId) -> Result<ConstId> {
        let (start, number) = (self.here(), self.token.number);
        let Some(bits) = self.module.ctx.types.int_bits(ty) else {
            return Err(self.mismatch(start, "an integer", ty));
        };
        let small = match self.token.text {
            _ if number != NOT_SMALL => Some(number as i64),
            text if bits <= 64 => str::from_utf8(text).ok().and_then(|text| text.parse().ok()),
            _ => None,
        };
        if let Some(value) = small {
            self.advance();
            return Ok(self.module.ctx.int(ty, value as u64));
        }
        let value = self.big_int()?;
        self.int_constant(start, ty, &value)
    }

    /// `value` in two's complement, truncated to the integer type `ty`.
    pub(super) fn int_constant(&mut self, start: usize, ty: TypeId, value: &BigInt) -> Result<ConstId> {
        self.spend_on(start, ty)?;
        let mask: BigInt = (BigInt::from(1) << self.module.ctx.types.primitive_bits(ty)) - 1;
        Ok(self.module.ctx.int_from_words(ty, &(value & mask).to_u64_digits().1))
    }

    fn float(&mut self, ty: TypeId) -> Result<ConstId> {
        let token = self.advance();
        let kind = self.module.ctx.types.float_kind(ty);
        let kind = kind.ok_or_else(|| self.mismatch(token.start, "a floating-point number", ty))?;
        match float::parse(&String::from_utf8_lossy(token.text), kind) {
            Ok(bits) => Ok(self.module.ctx.float(ty, bits)),
            Err(cause) => {
                Err(Error::at(token.start, format!("this number is no {}: {cause}", kind.keyword())))
            }
        }
    }

    fn worded_constant(&mut self, ty: TypeId) -> Result<ConstId> {
        let (start, word) = (self.here(), self.word());
        let ctx = &mut self.module.ctx;
        let has_values = ctx.types.is_first_class(ty) && ty != TypeId::LABEL && ty != TypeId::METADATA;
        let has_zero = has_values && !matches!(&ctx.types[ty], Type::Target(target) if !target.has_zero());
        let constant = match word {
            b"true" | b"false" => ctx.int(TypeId::I1, (word == b"true").into()),
            b"poison" if has_values => ctx.poison(ty),
            b"undef" if has_values => ctx.undef(ty),
            b"zeroinitializer" if has_zero => ctx.zero(ty),
            b"null" if ctx.types.address_space(ty).is_some() => ctx.zero(ty),
            b"none" => ctx.zero(TypeId::TOKEN),
            b"poison" | b"undef" | b"zeroinitializer" | b"null" => {
                return Err(self.error(format!(
                    "the type {} has no `{}`",
                    self.show(ty),
                    String::from_utf8_lossy(word)
                )));
            }
            b"c" => return self.character_array(),
            b"splat" => return self.familiar_constant(ty, Some(b')'), |parser| parser.splat(ty)),
            b"blockaddress" => return self.block_address(ty),
            b"ptrauth" => return self.pointer_authentication(),
            b"dso_local_equivalent" | b"no_cfi" => {
                self.advance();
                let global = self.global_reference(ty)?;
                let constant = if word == b"no_cfi" {
                    Constant::NoCfi(global)
                } else {
                    Constant::DsoLocalEquivalent(global)
                };
                self.check_type(start, self.module.ctx.constants.ty(global), ty)?;
                return Ok(self.module.ctx.constants.intern(ty, constant));
            }
            _ => return self.expression(),
        };
        self.advance();
        Ok(constant)
    }

    fn character_array(&mut self) -> Result<ConstId> {
        self.advance();
        let bytes = self.string()?.into_owned();
        let ty = self.module.ctx.types.array(TypeId::I8, bytes.len() as u64);
        Ok(self.module.ctx.data(ty, bytes))
    }

    fn splat(&mut self, ty: TypeId) -> Result<ConstId> {
        let start = self.advance().start;
        let element = self.parenthesised(Self::typed_constant)?;
        if self.module.ctx.types.vector_shape(ty).is_none() {
            return Err(self.mismatch(start, "a vector", ty));
        }
        self.check_type(start, self.module.ctx.constants.ty(element), self.module.ctx.types.scalar(ty))?;
        self.spend_on(start, ty)?;
        Ok(self.module.ctx.splat(ty, element))
    }

    fn aggregate(&mut self, ty: TypeId) -> Result<ConstId> {
        let start = self.here();
        let is_angled = self.eat(b'<');
        let (brackets, what) = match (is_angled, self.at(b'{')) {
            (false, false) => (b"[]", "an array"),
            (false, true) => (b"{}", "a structure"),
            (true, true) => (b"{}", "a packed structure"),
            (true, false) => (b"<>", "a vector"),
        };
        let fits = match &self.module.ctx.types[ty] {
            Type::Array { .. } => brackets == b"[]",
            Type::Vector { scalable, .. } => brackets == b"<>" && !scalable,
            Type::Struct(structure) => brackets == b"{}" && structure.packed == is_angled,
            _ => false,
        };
        if !fits {
            return Err(self.mismatch(start, what, ty));
        }
        if brackets != b"<>" {
            self.advance();
        }
        let elements = self.elements(ty, brackets[1])?;
        if is_angled && brackets != b"<>" {
            self.expect(b'>')?;
        }
        if self.module.ctx.types.element_count(ty) != Some(elements.len() as u64) {
            return Err(self.mismatch(start, &format!("{what} of {} elements", elements.len()), ty));
        }
        let ctx = &mut self.module.ctx;
        Ok(if elements.is_empty() && brackets == b"[]" {
            ctx.poison(ty)
        } else {
            ctx.aggregate(ty, &elements)
        })
    }

    fn elements(&mut self, whole: TypeId, close: u8) -> Result<SmallVec<[ConstId; 16]>> {
        let mut elements = SmallVec::new();
        while !self.eat(close) {
            if !elements.is_empty() {
                self.expect(b',')?;
            }
            let (start, ty) = (self.here(), self.ty()?);
            self.check_type(
                start,
                ty,
                self.module.ctx.types.element(whole, elements.len() as u64).unwrap_or(ty),
            )?;
            elements.push(self.constant(ty)?);
        }
        Ok(elements)
    }

    fn block_address(&mut self, ty: TypeId) -> Result<ConstId> {
        self.advance();
        self.expect(b'(')?;
        let start = self.here();
        let address = self.global_reference(ty)?;
        self.expect(b',')?;
        let function = self
            .module
            .ctx
            .constants
            .as_global(address)
            .ok_or_else(|| Error::at(start, "expected a function"))?;
        let block = self.addressed_block(start, function)?;
        self.expect(b')')?;
        let constants = &mut self.module.ctx.constants;
        Ok(constants.intern(constants.ty(address), Constant::BlockAddress(function, block)))
    }

    /// A block of a function whose body may be past, present or to come.
    fn addressed_block(&mut self, function_start: usize, function: GlobalId) -> Result<BlockId> {
        if !matches!(self.token.kind, Kind::Local | Kind::LocalNumber) {
            return Err(self.expected("the name of a block"));
        }
        if self.function == Some(function) {
            return self.block();
        }
        if !self.undefined.globals.contains_key(&function) {
            require(
                self.module.bodies.is_defined(function),
                function_start,
                "this is not a function with a body",
            )?;
            return self.finished_block(function);
        }
        let token = self.advance();
        let blocks = self.undefined.blocks.entry(function).or_default();
        let next = BlockId(blocks.len() as u32);
        Ok(blocks.entry(Symbol::of(&token)).or_insert((next, token.start)).0)
    }

    fn pointer_authentication(&mut self) -> Result<ConstId> {
        let start = self.advance().start;
        let given = self.operands()?;
        let ctx = &mut self.module.ctx;
        let (zero, null) = (ctx.zero(TypeId::I64), ctx.zero(TypeId::PTR));
        let mut operands = [null, null, zero, null, null];
        require(
            (2..=operands.len()).contains(&given.len()),
            start,
            "ptrauth takes from two to five operands",
        )?;
        operands[..given.len()].copy_from_slice(&given);
        ctx.pointer_authentication(operands).map_err(|cause| Error::at(start, cause))
    }

    /// Typed constants in parentheses.
    fn operands(&mut self) -> Result<Operands> {
        let mut operands = Operands::new();
        self.list(b"()", |parser| parser.operand().map(|operand| operands.push(operand)))?;
        Ok(operands)
    }

    /// An operand of an expression, which folding may take apart lane by lane.
    fn operand(&mut self) -> Result<ConstId> {
        let (start, constant) = (self.here(), self.typed_constant()?);
        self.spend_on(start, self.module.ctx.constants.ty(constant))?;
        Ok(constant)
    }

    /// A constant expression, which says its own type.
    pub(super) fn expression(&mut self) -> Result<ConstId> {
        let (start, word) = (self.here(), self.word());
        let Some(op) = super::instructions::simple_op(word) else { return Err(self.expected("a value")) };
        self.advance();
        let constant = match op {
            Op::Cast(cast) if cast.has_expression() => self.cast_expression(cast)?,
            Op::Binary(binary) if binary.has_expression() => self.binary_expression(start, binary)?,
            Op::Gep(_) => self.gep_expression(start)?,
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => {
                let operands = self.operands()?;
                self.module.ctx.vector_expression(op, &operands).map_err(|cause| Error::at(start, cause))?
            }
            _ => {
                return Err(Error::at(
                    start,
                    format!("`{}` is no longer a constant expression", op.keyword()),
                ));
            }
        };
        self.module
            .ctx
            .constants
            .check_extent(constant, &self.budget)
            .map_err(|cause| Error::at(start, cause))?;
        Ok(constant)
    }

    fn cast_expression(&mut self, op: CastOp) -> Result<ConstId> {
        self.parenthesised(|parser| {
            let (start, value) = (parser.here(), parser.operand()?);
            let ty = parser.cast_target(start, op, parser.module.ctx.constants.ty(value))?;
            parser.spend_on(start, ty)?;
            Ok(parser.module.ctx.cast(op, value, ty))
        })
    }

    fn binary_expression(&mut self, start: usize, op: BinaryOp) -> Result<ConstId> {
        let flags = self.flags(Op::Binary(op));
        let operands = self.operands()?;
        let ctx = &mut self.module.ctx;
        match *operands {
            [left, right]
                if ctx.constants.ty(left) == ctx.constants.ty(right)
                    && ctx.types.is_int_like(ctx.constants.ty(left)) =>
            {
                Ok(ctx.binary(op, flags, left, right))
            }
            _ => Err(Error::at(start, "this needs two integers, or vectors of integers, of one type")),
        }
    }

    fn gep_expression(&mut self, start: usize) -> Result<ConstId> {
        let flags = self.flags(Op::Gep(TypeId::VOID));
        let bounds =
            self.eat_word("inrange").then(|| self.parenthesised(Self::in_range_bounds)).transpose()?;
        self.expect(b'(')?;
        let source = self.ty()?;
        let mut operands = Operands::new();
        while self.eat(b',') {
            operands.push(self.operand()?);
        }
        self.expect(b')')?;
        let ctx = &self.module.ctx;
        let typed = operands.iter().map(|&operand| (ctx.constants.ty(operand), Some(operand)));
        let (pointer, _) = ctx.check_gep(source, typed).map_err(|cause| Error::at(start, cause))?;
        require(
            operands.len() == 1 || ctx.types.is_sized(source),
            start,
            "the type to index must have a size",
        )?;
        require(!ctx.types.is_scalable(source), start, "a constant cannot index a scalable type")?;
        let in_range = bounds.map(|bounds| self.in_range(start, pointer, &bounds)).transpose()?;
        Ok(self.module.ctx.gep(ConstGep { source, flags, in_range, operands }))
    }

    fn in_range_bounds(&mut self) -> Result<[BigInt; 2]> {
        let lower = self.big_int()?;
        self.expect(b',')?;
        Ok([lower, self.big_int()?])
    }

    fn in_range(
        &mut self,
        start: usize,
        pointer: TypeId,
        [lower, upper]: &[BigInt; 2],
    ) -> Result<[ConstId; 2]> {
        let types = &mut self.module.ctx.types;
        let ty = types.int(self.module.data_layout.index_bits(types.address_space(pointer).unwrap_or(0)));
        let bounds = [self.int_constant(start, ty, lower)?, self.int_constant(start, ty, upper)?];
        require(
            lower < upper && bounds[0] != bounds[1],
            start,
            "the end of `inrange` must be after its start",
        )?;
        Ok(bounds)
    }
}
