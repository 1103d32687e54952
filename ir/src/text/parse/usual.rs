//! Short ways through metadata in the one spelling that LLVM prints, which most of a module with debug info is.
//!
//! They read the text without tokens. Whatever they do not know, faults included, is left for the general way.

use super::Parser;
use super::debug_info::Given;
use super::lexer::Lexer;
use crate::debug_info::{Field, FieldType};
use crate::{Md, NodeBuilder, PlainLocation};

/// If `lead` and a number up to `max` stand at `position`, passes them and gives the number with the place just
/// before it.
#[inline(always)]
fn number_after(lexer: &Lexer<'_>, position: &mut usize, lead: &[u8], max: u32) -> Option<(u64, usize)> {
    let start = lexer.has_at(*position, lead).then_some(*position + lead.len())?;
    let (end, number) = lexer.digits(start);
    *position = (end > start && number <= max.into()).then_some(end)?;
    Some((number, start - 1))
}

impl Parser<'_> {
    /// Reads what follows the number of a node, if that is a plain location. Gives also whether it is distinct.
    #[inline(always)]
    pub(super) fn spelt_location(&mut self) -> Option<(PlainLocation, bool)> {
        let (lexer, mut end) = (&self.lexer, self.lexer.position());
        let (distinct, (line, _)) = match number_after(lexer, &mut end, b" = !DILocation(line: ", u32::MAX) {
            Some(line) => (false, line),
            None => (true, number_after(lexer, &mut end, b" = distinct !DILocation(line: ", u32::MAX)?),
        };
        let (column, _) = number_after(lexer, &mut end, b", column: ", u16::MAX.into()).unwrap_or_default();
        let scope = number_after(lexer, &mut end, b", scope: !", u32::MAX)?;
        let inlined_at = number_after(lexer, &mut end, b", inlinedAt: !", u32::MAX);
        lexer.has_at(end, b")").then_some(())?;
        self.resume_at(end + 1);
        let mut node = |(number, start): (u64, usize)| Md::from(self.numbered_node(number as u32, start));
        Some((PlainLocation::new([node(scope), inlined_at.map_or(Md::NULL, node)], line, column), distinct))
    }

    /// Reads the next items of a list for as long as they are spelt `, !12`.
    #[inline(always)]
    pub(super) fn spelt_references(&mut self, refs: &mut Vec<Md>) {
        let mut end = self.here();
        while let Some((number, start)) = number_after(&self.lexer, &mut end, b", !", u32::MAX) {
            refs.push(self.numbered_node(number as u32, start).into());
        }
        self.resume_at(end);
    }

    /// Reads the next fields for as long as they come in the order of the table, from `next` on, and are spelt
    /// `, name: 12` or `, name: !12`.
    #[inline(always)]
    pub(super) fn spelt_fields(&mut self, node: &mut NodeBuilder, given: &mut Given, next: &mut usize) {
        let (fields, mut end) = (node.kind.fields(), self.here());
        while self.lexer.has_at(end, b", ")
            && let Some((index, colon)) = self.spelt_label(fields, *next, end + 2)
            && given.0 >> index & 1 == 0
            && let Some(after) = self.spelt_value(node, &fields[index], colon)
        {
            given.0 |= 1 << index;
            (*next, end) = (index + 1, after);
        }
        self.resume_at(end);
    }

    /// The index of the field whose name stands at `start`, from `first` on, and the place of its colon.
    #[inline(always)]
    fn spelt_label(&self, fields: &[Field], first: usize, start: usize) -> Option<(usize, usize)> {
        let ahead = self.lexer.text_from(start);
        let is_here = |name: &[u8]| ahead.get(name.len()) == Some(&b':') && ahead.starts_with(name);
        let index = (first..fields.len()).find(|&index| is_here(fields[index].name.as_bytes()))?;
        Some((index, start + fields[index].name.len()))
    }

    /// Sets a field from what follows its name at `end`, and gives the end of that.
    #[inline(always)]
    fn spelt_value(&mut self, node: &mut NodeBuilder, field: &Field, mut end: usize) -> Option<usize> {
        match field.ty {
            FieldType::Node => {
                let (number, start) = number_after(&self.lexer, &mut end, b": !", u32::MAX)?;
                node.set(*field, self.numbered_node(number as u32, start).into());
            }
            FieldType::Unsigned(max) => {
                // The largest of 32 bits may stand for no number.
                let (number, _) = number_after(&self.lexer, &mut end, b": ", u32::MAX - 1)?;
                let is_whole = matches!(self.lexer.text_from(end), [b',' | b')', ..]);
                (is_whole && number <= max).then(|| node.set_int(*field, number))?;
            }
            _ => return None,
        }
        Some(end)
    }

    /// Goes on after text that was read without tokens, from the current one up to `end`.
    #[inline(always)]
    fn resume_at(&mut self, end: usize) {
        if end != self.here() {
            self.lexer.seek(end);
            self.advance();
        }
    }
}
