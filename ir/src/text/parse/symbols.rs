//! Tables of the things that text refers to by name or by number.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::lexer::{Kind, Token};
use crate::text::spell_name;

/// A name or a number, without its sigil. Names sort as LLVM sorts them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol<'a> {
    Name(Cow<'a, [u8]>),
    Number(u32),
}

impl<'a> Symbol<'a> {
    #[inline(always)]
    pub(super) fn of(token: &Token<'a>) -> Symbol<'a> {
        match token.kind {
            Kind::LocalNumber | Kind::GlobalNumber | Kind::LabelNumber => Symbol::Number(token.number as u32),
            _ => Symbol::Name(token.unescaped()),
        }
    }

    /// The name; empty for a number.
    pub(super) fn name(&self) -> &[u8] {
        match self {
            Symbol::Name(name) => name,
            Symbol::Number(_) => &[],
        }
    }

    pub(super) fn spell(&self, sigil: u8) -> String {
        match self {
            Symbol::Name(name) => spell_name(sigil, name),
            Symbol::Number(number) => format!("{}{number}", char::from(sigil)),
        }
    }
}

/// A map from symbols, which is fastest where numbers are dense.
pub(super) struct SymbolMap<'a, T> {
    dense: Vec<Option<T>>,
    /// The numbers below this go in `dense`. It keeps that table in proportion to the input.
    dense_limit: usize,
    others: HashMap<Symbol<'a>, T>,
}

impl<'a, T: Copy> SymbolMap<'a, T> {
    pub(super) fn new(dense_limit: usize) -> SymbolMap<'a, T> {
        SymbolMap { dense: Vec::new(), dense_limit, others: HashMap::new() }
    }

    pub(super) fn reserve_numbers(&mut self, count: usize) {
        self.dense.reserve(count.min(self.dense_limit));
    }

    #[inline(always)]
    pub(super) fn get(&self, symbol: &Symbol<'a>) -> Option<T> {
        match *symbol {
            Symbol::Number(number) if (number as usize) < self.dense_limit => {
                *self.dense.get(number as usize)?
            }
            _ => self.others.get(symbol).copied(),
        }
    }

    /// Returns what the symbol stood for before.
    #[inline(always)]
    pub(super) fn insert(&mut self, symbol: Symbol<'a>, value: T) -> Option<T> {
        match symbol {
            Symbol::Number(number) if (number as usize) < self.dense_limit => {
                if self.dense.len() == number as usize {
                    self.dense.push(None);
                } else if self.dense.len() < number as usize {
                    self.dense.resize(number as usize + 1, None);
                }
                self.dense[number as usize].replace(value)
            }
            _ => self.others.insert(symbol, value),
        }
    }

    /// Empties the map, in time proportional to what it held.
    pub(super) fn clear(&mut self) {
        self.dense.clear();
        let held = self.others.len();
        self.others.clear();
        if self.others.capacity() > 8 * held + 1024 {
            self.others.shrink_to(held);
        }
    }
}

/// Hands out the numbers of unnamed values. Text may skip numbers, but not go back.
#[derive(Default)]
pub(super) struct Counter(u64);

impl Counter {
    /// The symbol of a definition that has this token before it, or none.
    #[inline(always)]
    pub(super) fn symbol<'a>(&mut self, token: Option<&Token<'a>>) -> Result<Symbol<'a>, String> {
        let number = match token.map(Symbol::of) {
            Some(Symbol::Name(name)) if !name.is_empty() => return Ok(Symbol::Name(name)),
            Some(Symbol::Number(number)) => number.into(),
            _ => self.0,
        };
        if number < self.0 || number > u32::MAX.into() {
            return Err(self.out_of_order());
        }
        self.0 = number + 1;
        Ok(Symbol::Number(number as u32))
    }

    #[cold]
    fn out_of_order(&self) -> String {
        format!("unnamed values are numbered in rising order, so this must be {} or more", self.0)
    }
}
