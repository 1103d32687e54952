//! Recognising the text of a type, a constant or a list of attributes that was parsed before.
//!
//! A module spells the same few vector types and constants over and over. Looking the text up is several
//! times faster than lexing, checking and interning it again.

use hashbrown::HashMap;

use super::Parser;
use crate::error::Result;
use crate::{AttrSetId, ConstId, TypeId};

/// What each text stood for, where a value of some type was expected.
type Table<'a, T> = HashMap<(TypeId, &'a [u8]), T>;

#[derive(Default)]
pub(super) struct Spellings<'a> {
    types: Table<'a, TypeId>,
    constants: Table<'a, ConstId>,
    attributes: Table<'a, AttrSetId>,
    /// The entry of `types` that was found last. Neighbouring operands mostly have one type.
    latest_type: Option<(&'a [u8], TypeId)>,
}

impl<'a> Parser<'a> {
    /// What `parse` gives for a type, or the rest of one, that starts here and ends in the byte `close`.
    #[inline]
    pub(super) fn familiar_type(
        &mut self,
        close: u8,
        parse: impl FnOnce(&mut Self) -> Result<TypeId>,
    ) -> Result<TypeId> {
        if let Some((text, ty)) =
            self.spellings.latest_type.filter(|(text, _)| self.lexer.has_at(self.here(), text))
        {
            self.pass(text);
            return Ok(ty);
        }
        let text = self.lexer.nameless_text(self.here(), close);
        let (ty, is_known) = self.familiar(text, TypeId::VOID, |spellings| &mut spellings.types, parse)?;
        self.spellings.latest_type = text.filter(|_| is_known).map(|text| (text, ty));
        Ok(ty)
    }

    /// What `parse` gives for a constant of type `ty` that starts here, and ends in the byte `close` or else is
    /// this one token.
    #[inline]
    pub(super) fn familiar_constant(
        &mut self,
        ty: TypeId,
        close: Option<u8>,
        parse: impl FnOnce(&mut Self) -> Result<ConstId>,
    ) -> Result<ConstId> {
        let text = close.map_or(Some(self.token.text), |close| self.lexer.nameless_text(self.here(), close));
        self.familiar(text, ty, |spellings| &mut spellings.constants, parse).map(|(constant, _)| constant)
    }

    /// What `parse` gives for the attributes that start here. They are remembered if a name follows them, since
    /// that ends any attribute.
    #[inline]
    pub(super) fn familiar_attributes(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<AttrSetId>,
    ) -> Result<AttrSetId> {
        let text = self.lexer.text_before_name(self.here());
        self.familiar(text, TypeId::VOID, |spellings| &mut spellings.attributes, parse).map(|(set, _)| set)
    }

    /// Moves on past `text`, which starts here.
    #[inline]
    fn pass(&mut self, text: &[u8]) {
        self.lexer.seek(self.here() + text.len());
        self.advance();
    }

    /// What `parse` gives, and whether the table knew it.
    #[inline]
    fn familiar<T: Copy>(
        &mut self,
        text: Option<&'a [u8]>,
        expected: TypeId,
        table: impl for<'s> Fn(&'s mut Spellings<'a>) -> &'s mut Table<'a, T>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        let Some(text) = text else { return Ok((parse(self)?, false)) };
        let end = self.here() + text.len();
        if let Some(&known) = table(&mut self.spellings).get(&(expected, text)) {
            self.pass(text);
            return Ok((known, true));
        }
        let parsed = parse(self)?;
        // The byte that ended `text` may have closed an inner part, or stood in a string or a comment.
        if self.lexer.is_blank(end..self.here()) {
            table(&mut self.spellings).insert((expected, text), parsed);
        }
        Ok((parsed, false))
    }
}
