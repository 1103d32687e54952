//! The syntax of summary entries: nested lists of items, each perhaps with a key.

use super::Parser;
use super::lexer::{Kind, Token};
use crate::error::{Error, Result};
use crate::model::summary::BitField;
use crate::text::escaped;

/// `key: value`, where the value is one token or a list.
pub(super) struct Item<'a> {
    pub(super) key: &'a [u8],
    /// The token, or the opening bracket of the list.
    pub(super) token: Token<'a>,
    pub(super) items: Vec<Item<'a>>,
}

impl<'a> Parser<'a> {
    /// With `is_outline`, the list after `summaries:` may be left empty, and then its syntax is not checked.
    pub(super) fn summary_item(&mut self, is_outline: bool) -> Result<Item<'a>> {
        let mut key: &[u8] = &[];
        let mut token = self.advance();
        // `readonly ^1` is read as if it were `readonly: ^1`.
        let is_key = token.kind == Kind::Word && (self.eat(b':') || self.token.kind == Kind::SummaryNumber);
        if is_key || token.kind == Kind::Label {
            key = token.text;
            token = self.advance();
        }
        let mut items = Vec::new();
        match token.kind {
            Kind::Punct(b'(')
                if is_outline
                    && key == b"summaries"
                    && let Some(end) = self.lexer.plain_list_end(token.start) =>
            {
                self.lexer.seek(end);
                self.advance();
            }
            Kind::Punct(open @ (b'(' | b'[')) => {
                while !self.eat(if open == b'(' { b')' } else { b']' }) {
                    if !items.is_empty() {
                        self.expect(b',')?;
                    }
                    items.push(self.nested(|parser| parser.summary_item(is_outline))?);
                }
            }
            Kind::Int | Kind::Word | Kind::String | Kind::SummaryNumber => {}
            _ => return Err(Error::at(token.start, "expected a number, a word, a string or a list")),
        }
        Ok(Item { key, token, items })
    }
}

impl<'a> Item<'a> {
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.token.start, message)
    }

    pub(super) fn find(&self, key: &str) -> Option<&Item<'a>> {
        self.items.iter().find(|item| item.key == key.as_bytes())
    }

    pub(super) fn get(&self, key: &str) -> Result<&Item<'a>> {
        self.find(key).ok_or_else(|| self.error(format!("this needs `{key}:`")))
    }

    /// Fails if an item has a key that is not among `known`.
    pub(super) fn only(&self, known: &[&str]) -> Result<&Item<'a>> {
        match self.items.iter().find(|item| !known.iter().any(|key| key.as_bytes() == item.key)) {
            Some(item) => Err(item.error(format!("`{}:` does not belong here", escaped(item.key)))),
            None => Ok(self),
        }
    }

    /// Converts each item of the list `key`, which may be missing.
    pub(super) fn each<T>(&self, key: &str, convert: impl FnMut(&Item<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.find(key).map_or(&[][..], |list| &list.items).iter().map(convert).collect()
    }

    pub(super) fn number<T: std::str::FromStr>(&self) -> Result<T> {
        let number =
            String::from_utf8_lossy(self.token.text).parse().ok().filter(|_| self.token.kind == Kind::Int);
        number.ok_or_else(|| self.error("expected a number that fits this field"))
    }

    /// The number `key`, or 0 if it is missing.
    pub(super) fn number_or_zero(&self, key: &str) -> Result<u64> {
        self.find(key).map_or(Ok(0), Item::number)
    }

    pub(super) fn string(&self) -> Result<Vec<u8>> {
        if self.token.kind == Kind::String {
            Ok(self.token.unescaped().into())
        } else {
            Err(self.error("expected a string"))
        }
    }

    /// The index of this word among `names`, or this number.
    pub(super) fn named(&self, names: &[&str]) -> Result<u64> {
        match names.iter().position(|name| name.as_bytes() == self.token.text) {
            Some(index) if self.token.kind == Kind::Word => Ok(index as u64),
            None if self.token.kind == Kind::Word && !names.is_empty() => {
                Err(self.error(format!("expected one of {}", names.join(", "))))
            }
            _ => self.number(),
        }
    }

    pub(super) fn flags(&self, table: &[BitField]) -> Result<u64> {
        self.items.iter().try_fold(0, |bits, item| {
            let field = table.iter().find(|field| field.0.as_bytes() == item.key);
            let &(_, shift, mask, names) = field.ok_or_else(|| item.error("there is no such flag"))?;
            Ok(bits | item.named(names)?.min(mask) << shift)
        })
    }

    /// A kind by its name and then numbers, in the order of `fields`.
    pub(super) fn kind_and_numbers<const N: usize>(
        &self,
        kinds: &[&str],
        fields: [&str; N],
    ) -> Result<[u64; N]> {
        let mut values = [self.only(&fields)?.get(fields[0])?.named(kinds)?; N];
        for (value, field) in values.iter_mut().zip(fields).skip(1) {
            *value = self.number_or_zero(field)?;
        }
        Ok(values)
    }
}
