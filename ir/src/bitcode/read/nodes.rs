//! The records of debug-info nodes.

use smallvec::SmallVec;

use super::LazyModule;
use super::old_debug_info;
use super::records::{Fields, too_short, unknown};
use crate::bitcode::node_layout::{
    Entry, LANGUAGE_NAME_BIT, POINTER_AUTHENTICATION, layout, size_is_metadata_bit,
};
use crate::debug_info::{
    ABSENT, Field, FieldType, Specialised, compile_unit, enumerator, file, fixed_point_type,
    global_variable_expression, subprogram, subprogram_flags,
};
use crate::error::Result;
use crate::{Md, Name, NodeBuilder, NodeKind, TypeId};

/// A record's words, in the layout of today.
pub(super) type Words = SmallVec<[u64; 32]>;

/// A number cut down to what the field can hold, as LLVM's own fields cut it.
#[inline(always)]
fn fit(field: &Field, word: u64) -> u64 {
    match field.ty {
        FieldType::Bool => (word != 0).into(),
        FieldType::Signed => word as i32 as u64,
        FieldType::Unsigned(max) if word <= max => word,
        FieldType::Unsigned(_) => 0,
        _ => word & 0xFFFF_FFFF,
    }
}

/// Refuses the numbers that text could not give back.
#[inline]
fn check_numbers(node: &NodeBuilder) -> Result<()> {
    for field in node.kind.fields() {
        if let FieldType::Enum(vocabulary) = field.ty {
            let number = node.node().int(*field);
            if number > vocabulary.max() && number != field.default {
                return Err(unknown(&format!("the {}", field.name), number));
            }
        }
    }
    Ok(())
}

impl LazyModule<'_> {
    /// Reads a record into the builder, and defines the node.
    #[inline(always)]
    pub(super) fn debug_node(
        &mut self,
        special: Specialised,
        record: Fields<'_>,
        node: &mut NodeBuilder,
    ) -> Result<()> {
        let (kind, layout) = (special.kind, layout(special.kind));
        node.reset(kind);
        if record.len() < layout.least_words {
            return Err(too_short());
        }
        let rearranged = old_debug_info::rearrange(kind, record.0);
        let mut words = rearranged.as_deref().map_or(record, Fields);
        let flags = words.next()?;
        // LLVM reads every subrange as uniqued, whatever the record says.
        node.distinct = flags & 1 != 0 && !matches!(kind, NodeKind::Subrange | NodeKind::GenericSubrange);
        if let Some(field) = layout.flag {
            node.set_int(field, flags >> 1 & 1);
        }
        let sizes_are_numbers = flags & size_is_metadata_bit(kind) == 0;
        let given = words.take(layout.entries.len().min(words.len()) as u64)?.0;
        special.try_each(
            layout.entries,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |index, entry| {
                let Some(&word) = given.get(index) else { return Ok(()) };
                self.node_entry(node, entry, word, sizes_are_numbers)
            },
        )?;
        self.complete_node(node, record.0, words)?;
        if layout.has_named_numbers {
            check_numbers(node)?;
        }
        self.define_debug_node(node, record.0)
    }

    #[inline(always)]
    fn node_entry(
        &mut self,
        node: &mut NodeBuilder,
        entry: &Entry,
        word: u64,
        sizes_are_numbers: bool,
    ) -> Result<()> {
        match entry {
            Entry::Plain(field) if !field.ty.is_ref() => node.set_int(*field, fit(field, word)),
            Entry::Plain(field) if matches!(field.ty, FieldType::Size) && sizes_are_numbers => {
                node.set(*field, self.module.ctx.int(TypeId::I64, word).into());
            }
            Entry::Plain(_) | Entry::TypeRef(_) | Entry::Shifted(_) if word == 0 => {}
            Entry::Plain(field) => {
                let md = self.md_or_null(word)?;
                node.set(*field, self.canonical(field, md));
            }
            Entry::Required(field) => node.set(*field, self.md(word)?),
            Entry::TypeRef(field) => {
                let md = self.md_or_null(word)?;
                node.set(*field, self.metadata.old.type_reference(&mut self.module.ctx.metadata, md));
            }
            Entry::Shifted(field) => node.set_int(*field, fit(field, word - 1)),
            Entry::Optional(field, none) => {
                node.set_int(*field, if word == *none { ABSENT } else { fit(field, word) })
            }
            Entry::Language => {
                let field = if word & LANGUAGE_NAME_BIT == 0 {
                    compile_unit::LANGUAGE
                } else {
                    compile_unit::SOURCE_LANGUAGE_NAME
                };
                node.set_int(field, word & 0xFFFF);
            }
            Entry::PointerAuthentication => {
                for (field, shift, mask) in POINTER_AUTHENTICATION {
                    node.set_int(field, fit(&field, word >> shift & mask));
                }
            }
            Entry::Zero => {}
        }
        Ok(())
    }

    /// Holds an empty string as null, as the parser does.
    #[inline(always)]
    fn canonical(&mut self, field: &Field, md: Md) -> Md {
        match field.ty {
            FieldType::String if md == Name::EMPTY.into() => return Md::NULL,
            FieldType::String | FieldType::OptionalString if md.as_string().is_none() => {
                self.metadata.unsettled_names.push(md)
            }
            _ => {}
        }
        md
    }

    /// Reads what follows the entries of the layout, and settles what depends on several fields.
    fn complete_node(&mut self, node: &mut NodeBuilder, record: &[u64], mut rest: Fields<'_>) -> Result<()> {
        match node.kind {
            NodeKind::Expression => node.ints = self.metadata.old.expression(record[0] >> 1, rest.0)?,
            NodeKind::Generic => {
                rest.0.iter().try_for_each(|&word| self.md_or_null(word).map(|md| node.refs.push(md)))?
            }
            NodeKind::Enumerator if record[0] & 4 != 0 => {
                node.set(enumerator::VALUE, self.wide_int(record[1], rest)?.into())
            }
            NodeKind::Enumerator | NodeKind::Subrange => self.old_numbers(node, record),
            NodeKind::FixedPointType => {
                for field in [fixed_point_type::NUMERATOR, fixed_point_type::DENOMINATOR] {
                    let sizes = rest.next()?;
                    node.set(field, self.wide_int(sizes & 0xFFFF_FFFF, rest.take(sizes >> 32)?)?.into());
                }
            }
            NodeKind::File
                if node.node().int(file::CHECKSUM_KIND) == 0 || node.node().get(file::CHECKSUM).is_null() =>
            {
                node.set_int(file::CHECKSUM_KIND, 0);
                node.set(file::CHECKSUM, Md::NULL);
            }
            NodeKind::GlobalVariableExpression
                if node.node().get(global_variable_expression::EXPR).is_null() =>
            {
                node.set(global_variable_expression::EXPR, self.module.ctx.metadata.expression(&[]).into());
            }
            NodeKind::Subprogram => {
                old_debug_info::move_main_flag(node);
                node.distinct |= node.node().int(subprogram::SP_FLAGS) & subprogram_flags::DEFINITION != 0;
            }
            NodeKind::CompileUnit => {
                node.distinct = true;
                if node.node().int(compile_unit::SOURCE_LANGUAGE_NAME) == ABSENT {
                    node.set_int(compile_unit::SOURCE_LANGUAGE_VERSION, 0);
                }
            }
            NodeKind::AssignId => node.distinct = true,
            _ => {}
        }
        Ok(())
    }
}
