//! Operands, and the names of a function's arguments, blocks and results.

use hashbrown::HashMap;

use super::Parser;
use super::lexer::{Kind, Token};
use super::symbols::{Counter, Symbol, SymbolMap};
use super::templates::Use;
use crate::error::{Error, Result};
use crate::{BlockId, GlobalId, TypeId, Value};

/// Local numbers below this are looked up in a plain table, which each function may have to fill anew.
const DENSE_NUMBERS: usize = 1 << 14;

pub(super) struct Locals<'a> {
    values: SymbolMap<'a, Value>,
    numbers: Counter,
    /// The values used before their definition, by the number in their stand-in.
    forward: Vec<Forward<'a>>,
    /// For each block that is not defined yet, how and where it was first used.
    undefined_blocks: Vec<Option<(Symbol<'a>, usize)>>,
    /// The named blocks of finished functions, gathered when first asked for.
    finished: HashMap<GlobalId, HashMap<Vec<u8>, BlockId>>,
}

struct Forward<'a> {
    symbol: Symbol<'a>,
    ty: TypeId,
    first_use: usize,
    value: Option<Value>,
}

impl Locals<'_> {
    pub(super) fn new() -> Self {
        Locals {
            values: SymbolMap::new(DENSE_NUMBERS),
            numbers: Counter::default(),
            forward: Vec::new(),
            undefined_blocks: Vec::new(),
            finished: HashMap::new(),
        }
    }

    /// What an operand stands for, if it is a stand-in for a value that has been defined since.
    pub(super) fn resolve(&self, value: Value) -> Value {
        value.as_forward().and_then(|number| self.forward[number as usize].value).unwrap_or(value)
    }
}

impl<'a> Parser<'a> {
    /// A type and a value of it.
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<(TypeId, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    /// A value of type `ty`.
    #[inline]
    pub(super) fn value(&mut self, ty: TypeId) -> Result<Value> {
        match self.token.kind {
            Kind::Local | Kind::LocalNumber if self.function.is_some() => self.local(ty),
            _ => self.constant(ty).map(Value::from),
        }
    }

    fn local(&mut self, ty: TypeId) -> Result<Value> {
        let token = self.advance();
        let value = self.local_of(Symbol::of(&token), ty, token.start)?;
        self.uses.push((token.start, Use::Operand(value, ty)));
        Ok(value)
    }

    #[inline(always)]
    pub(super) fn numbered_local(&mut self, number: u32, ty: TypeId, start: usize) -> Result<Value> {
        self.local_of(Symbol::Number(number), ty, start)
    }

    #[inline(never)]
    pub(super) fn named_local(&mut self, name: &'a [u8], ty: TypeId, start: usize) -> Result<Value> {
        self.local_of(Symbol::Name(name.into()), ty, start)
    }

    #[inline(always)]
    fn local_of(&mut self, symbol: Symbol<'a>, ty: TypeId, start: usize) -> Result<Value> {
        let Some(value) = self.locals.values.get(&symbol) else { return self.first_use(symbol, ty, start) };
        self.check_type(start, self.type_of(value), ty)?;
        Ok(value)
    }

    #[inline]
    pub(super) fn type_of(&self, value: Value) -> TypeId {
        match value.as_forward() {
            Some(number) => self.locals.forward[number as usize].ty,
            None => self.body.type_of(&self.module.ctx, value),
        }
    }

    #[inline(never)]
    pub(super) fn first_use(&mut self, symbol: Symbol<'a>, ty: TypeId, start: usize) -> Result<Value> {
        let value = if ty == TypeId::LABEL {
            self.locals.undefined_blocks.push(Some((symbol.clone(), start)));
            self.body.new_block().into()
        } else if self.module.ctx.types.is_first_class(ty) && ty != TypeId::METADATA {
            self.locals.forward.push(Forward { symbol: symbol.clone(), ty, first_use: start, value: None });
            Value::forward(self.locals.forward.len() as u32 - 1)
        } else {
            return Err(Error::at(start, format!("no local value can have the type {}", self.show(ty))));
        };
        self.locals.values.insert(symbol, value);
        Ok(value)
    }

    /// The name of a block, without `label` before it.
    pub(super) fn block(&mut self) -> Result<BlockId> {
        let start = self.here();
        self.value(TypeId::LABEL)?.as_block().ok_or_else(|| Error::at(start, "expected a block"))
    }

    /// The name of a block of a function that is already parsed.
    pub(super) fn finished_block(&mut self, function: GlobalId) -> Result<BlockId> {
        let token =
            self.take(Kind::Local, "a block's name, since numbers are forgotten after a function's end")?;
        let blocks = self.locals.finished.entry(function).or_insert_with(|| {
            let body = self.module.bodies.get(function).into_iter();
            body.flat_map(|body| body.layout.iter().map(|&block| (body.name(block.into()).to_vec(), block)))
                .collect()
        });
        let block = blocks.get(&*token.unescaped()).filter(|_| !token.text.is_empty());
        block.copied().ok_or_else(|| Error::at(token.start, "the function has no such block"))
    }

    #[inline(always)]
    fn local_symbol(&mut self, name: Option<&Token<'a>>, start: usize) -> Result<Symbol<'a>> {
        self.locals.numbers.symbol(name).map_err(|cause| Error::at(start, cause))
    }

    /// Gives an argument or a result its name, or else the next number.
    #[inline(always)]
    pub(super) fn define_local(
        &mut self,
        name: Option<&Token<'a>>,
        start: usize,
        value: Value,
    ) -> Result<()> {
        let symbol = self.local_symbol(name, start)?;
        if let Symbol::Name(name) = &symbol {
            self.body.set_name(value, name);
        }
        let Some(earlier) = self.locals.values.insert(symbol, value) else { return Ok(()) };
        let Some(number) = earlier.as_forward() else {
            return Err(Error::at(start, "this name is already that of another value or block"));
        };
        let forward = &mut self.locals.forward[number as usize];
        forward.value = Some(value);
        let (first_use, used_as) = (forward.first_use, forward.ty);
        self.check_type(first_use, self.type_of(value), used_as)
    }

    /// Starts the next block of the layout.
    pub(super) fn define_block(&mut self, label: Option<&Token<'a>>, start: usize) -> Result<BlockId> {
        let symbol = self.local_symbol(label, start)?;
        let value = match self.locals.values.get(&symbol) {
            Some(value) => value,
            None => self.first_use(symbol.clone(), TypeId::LABEL, start)?,
        };
        let block =
            value.as_block().filter(|block| self.locals.undefined_blocks[block.0 as usize].take().is_some());
        let block =
            block.ok_or_else(|| Error::at(start, "this name is already that of another value or block"))?;
        if let Symbol::Name(name) = &symbol {
            self.body.set_name(value, name);
        }
        self.body.layout.push(block);
        Ok(block)
    }

    /// Replaces the stand-ins, and forgets the function's names.
    pub(super) fn finish_locals(&mut self) -> Result<()> {
        let locals = &mut self.locals;
        let values =
            locals.forward.iter().filter(|it| it.value.is_none()).map(|it| (it.first_use, &it.symbol));
        let blocks = locals.undefined_blocks.iter().flatten().map(|(symbol, start)| (*start, symbol));
        if let Some((start, symbol)) = values.chain(blocks).min() {
            return Err(Error::at(start, format!("{} is not defined in this function", symbol.spell(b'%'))));
        }
        if !locals.forward.is_empty() {
            self.body.map_values(|value| locals.resolve(value));
        }
        locals.values.clear();
        locals.numbers = Counter::default();
        locals.forward.clear();
        locals.undefined_blocks.clear();
        Ok(())
    }
}
