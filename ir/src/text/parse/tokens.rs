//! The parser's steps over single tokens.

use std::borrow::Cow;

use num_bigint::BigInt;

use super::Parser;
use super::lexer::{Kind, NOT_SMALL, Token};
use crate::error::{Error, Result};
use crate::limits::{MAX_ADDRESS_SPACE, MAX_DIGITS, MAX_NESTING};
use crate::text::{escaped, type_to_string};
use crate::{Align, Name, TypeId};

/// The most of a token that a message quotes.
const QUOTED_BYTES: usize = 40;

impl<'a> Parser<'a> {
    /// Moves on, and returns the token that was current.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Token<'a> {
        let current = self.token;
        self.lexer.next_into(&mut self.token);
        current
    }

    #[inline]
    pub(super) fn here(&self) -> usize {
        self.token.start
    }

    /// An error at the current token.
    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.here(), message)
    }

    /// An error that says what should stand at the current token.
    #[cold]
    pub(super) fn expected(&self, what: &str) -> Error {
        let text = escaped(&self.token.text[..self.token.text.len().min(QUOTED_BYTES)]);
        self.error(match self.token.kind {
            Kind::Invalid => String::from_utf8_lossy(self.token.text).into_owned(),
            Kind::End => format!("expected {what}, but the file ends here"),
            Kind::String => format!("expected {what}, found a string"),
            Kind::Local | Kind::LocalNumber => format!("expected {what}, found `%{text}`"),
            Kind::Global | Kind::GlobalNumber => format!("expected {what}, found `@{text}`"),
            Kind::MdName | Kind::MdNumber => format!("expected {what}, found `!{text}`"),
            Kind::Label | Kind::LabelNumber => format!("expected {what}, found `{text}:`"),
            _ => format!("expected {what}, found `{text}`"),
        })
    }

    pub(super) fn show(&self, ty: TypeId) -> String {
        type_to_string(&self.module.ctx, ty)
    }

    #[inline]
    pub(super) fn at(&self, punct: u8) -> bool {
        self.token.kind == Kind::Punct(punct)
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, punct: u8) -> bool {
        let found = self.at(punct);
        if found {
            self.advance();
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { Err(self.expected_punct(punct)) }
    }

    #[cold]
    fn expected_punct(&self, punct: u8) -> Error {
        self.expected(&format!("`{}`", char::from(punct)))
    }

    /// The current word; empty if the token is none.
    #[inline]
    pub(super) fn word(&self) -> &'a [u8] {
        if self.token.kind == Kind::Word { self.token.text } else { b"?" }
    }

    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.word() == word.as_bytes();
        if found {
            self.advance();
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Error {
        self.expected(&format!("`{word}`"))
    }

    /// Takes the current word if `lookup` knows it.
    #[inline]
    pub(super) fn keyword<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let found = lookup(self.word())?;
        self.advance();
        Some(found)
    }

    pub(super) fn expect_keyword<T>(
        &mut self,
        what: &str,
        lookup: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T> {
        self.keyword(lookup).ok_or_else(|| self.expected(what))
    }

    #[inline(always)]
    pub(super) fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub(super) fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        Ok(self.take(Kind::String, "a string")?.unescaped())
    }

    pub(super) fn interned_string(&mut self) -> Result<Name> {
        let text = self.string()?;
        Ok(self.module.ctx.names.intern(&text))
    }

    /// An integer literal of any size.
    pub(super) fn big_int(&mut self) -> Result<BigInt> {
        if self.token.kind != Kind::Int {
            return Err(self.expected("an integer"));
        }
        let value = match self.token.text {
            text if text.len() > MAX_DIGITS => {
                return Err(self.error(format!("a number has at most {MAX_DIGITS} digits")));
            }
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // The highest bit that is set is the sign.
            [b's', b'0', b'x', digits @ ..] => {
                BigInt::parse_bytes(digits, 16).map(|value| match value.bits() {
                    0 => value,
                    bits => value - (BigInt::from(1) << bits),
                })
            }
            digits => BigInt::parse_bytes(digits, 10),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.advance();
        Ok(value)
    }

    /// A number from 0 to `max`.
    #[inline(always)]
    pub(super) fn unsigned(&mut self, max: u64) -> Result<u64> {
        if self.token.kind == Kind::Int && self.token.number != NOT_SMALL && self.token.number <= max {
            return Ok(self.advance().number);
        }
        self.long_unsigned(max)
    }

    #[inline(never)]
    fn long_unsigned(&mut self, max: u64) -> Result<u64> {
        let start = self.here();
        let value = u64::try_from(self.big_int()?).ok().filter(|&value| value <= max);
        value.ok_or_else(|| Error::at(start, format!("this number must be from 0 to {max}")))
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        Ok(self.unsigned(u32::MAX.into())? as u32)
    }

    /// A number that fits in a signed integer of so many bits.
    pub(super) fn signed(&mut self, bits: u32) -> Result<i64> {
        let (start, max) = (self.here(), i64::MAX >> (64 - bits));
        let value = i64::try_from(self.big_int()?).ok().filter(|value| (!max..=max).contains(value));
        value.ok_or_else(|| Error::at(start, format!("this number must be from {} to {max}", !max)))
    }

    /// The number after `align`.
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let start = self.here();
        let align = Align::from_bytes(self.unsigned(u64::MAX)?);
        align.ok_or_else(|| Error::at(start, "an alignment must be a power of two, at most 2^32"))
    }

    /// `addrspace(N)`, if it stands here.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.parenthesised(|parser| {
            if parser.token.kind != Kind::String {
                return Ok(Some(parser.unsigned(MAX_ADDRESS_SPACE.into())? as u32));
            }
            let layout = &parser.module.data_layout;
            let space = match parser.token.text {
                b"A" => layout.alloca_address_space(),
                b"G" => layout.globals_address_space(),
                b"P" => layout.program_address_space(),
                _ => return Err(parser.error("an address space is named \"A\", \"G\" or \"P\"")),
            };
            parser.advance();
            Ok(Some(space))
        })
    }

    #[inline]
    pub(super) fn parenthesised<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = inner(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    /// Zero or more items with commas between them, inside the given brackets.
    #[inline]
    pub(super) fn list(
        &mut self,
        [open, close]: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect(*open)?;
        if !self.at(*close) {
            item(self)?;
            while self.eat(b',') {
                item(self)?;
            }
        }
        if self.eat(*close) {
            Ok(())
        } else {
            Err(self.expected(&format!("`,` or `{}`", char::from(*close))))
        }
    }

    /// Runs a step that may recurse, within the limit on nesting.
    #[inline]
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("this is nested deeper than the limit of {MAX_NESTING} levels")));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }
}

/// Fails at `offset` unless the condition holds.
#[inline]
pub(super) fn require(holds: bool, offset: usize, message: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::at(offset, message)) }
}
