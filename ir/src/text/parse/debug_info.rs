//! The fields of debug-info nodes.

use num_bigint::Sign;

use super::Parser;
use super::constants::least_width;
use super::lexer::Kind;
use super::tokens::require;
use crate::debug_info::dwarf::Vocabulary;
use crate::debug_info::{
    ABSENT, Field, FieldType, compile_unit, derived_type, enumerator, expression_ops, file, fixed_point_type,
    subprogram, subprogram_flags,
};
use crate::error::{Error, Result};
use crate::text::escaped;
use crate::{Md, NodeBuilder, NodeKind, TypeId};

/// The fields that a node's text gave, by their index in its kind's table.
#[derive(Clone, Copy, Default)]
pub(super) struct Given(pub(super) u32);

impl Given {
    fn has(self, kind: NodeKind, field: Field) -> bool {
        kind.fields()
            .iter()
            .position(|other| other.name == field.name)
            .is_some_and(|index| self.0 >> index & 1 != 0)
    }
}

impl Parser<'_> {
    /// `!DIKind(...)`, into a builder of that kind.
    pub(super) fn debug_node(&mut self, node: &mut NodeBuilder) -> Result<()> {
        let start = self.advance().start;
        if node.kind == NodeKind::Expression {
            return self
                .list(b"()", |parser| parser.expression_element().map(|element| node.ints.push(element)));
        }
        let fields = node.kind.fields();
        let (mut given, mut next) = (Given::default(), 0);
        // Before there was `spFlags`, a subprogram was a definition unless it said otherwise.
        let mut old_flags = subprogram_flags::DEFINITION;
        self.list(b"()", |parser| {
            let label = parser.take(Kind::Label, "the name of a field")?;
            // Fields mostly come in the order of the table.
            let mut candidates = (next..fields.len()).chain(0..next);
            let Some(index) = candidates.find(|&index| fields[index].name.as_bytes() == label.text) else {
                return parser.field_outside_table(node, label.text, label.start, &mut old_flags);
            };
            require(given.0 >> index & 1 == 0, label.start, "this field is given twice")?;
            given.0 |= 1 << index;
            next = index + 1;
            parser.field(node, &fields[index])?;
            parser.spelt_fields(node, &mut given, &mut next);
            Ok(())
        })?;
        // LLVM requires a few fields that it does not print when they are empty, and so refuses its own text.
        let is_needed = |field: &Field| field.required && field.always_printed;
        if let Some((_, field)) =
            (0..).zip(fields).find(|(index, field)| is_needed(field) && given.0 >> index & 1 == 0)
        {
            return Err(Error::at(
                start,
                format!("!{} needs the field `{}`", node.kind.keyword(), field.name),
            ));
        }
        if node.kind == NodeKind::Subprogram && !given.has(node.kind, subprogram::SP_FLAGS) {
            node.set_int(subprogram::SP_FLAGS, old_flags);
        }
        self.complete(start, node, given)
    }

    fn field_outside_table(
        &mut self,
        node: &mut NodeBuilder,
        name: &[u8],
        start: usize,
        old_flags: &mut u64,
    ) -> Result<()> {
        let (mask, bits) = match (node.kind, name) {
            (NodeKind::Generic, b"operands") if node.refs.len() == 1 => return self.md_list(&mut node.refs),
            (NodeKind::Subprogram, b"virtuality") => {
                (subprogram_flags::VIRTUALITY, self.named_number(Vocabulary::Virtuality)?)
            }
            (NodeKind::Subprogram, b"isLocal") => {
                (subprogram_flags::LOCAL_TO_UNIT, u64::MAX * self.boolean()?)
            }
            (NodeKind::Subprogram, b"isDefinition") => {
                (subprogram_flags::DEFINITION, u64::MAX * self.boolean()?)
            }
            (NodeKind::Subprogram, b"isOptimized") => {
                (subprogram_flags::OPTIMIZED, u64::MAX * self.boolean()?)
            }
            _ => {
                return Err(Error::at(
                    start,
                    format!("!{} has no field `{}`", node.kind.keyword(), escaped(name)),
                ));
            }
        };
        *old_flags = *old_flags & !mask | bits & mask;
        Ok(())
    }

    fn field(&mut self, node: &mut NodeBuilder, field: &Field) -> Result<()> {
        let start = self.here();
        if field.ty.is_ref() {
            let md = self.reference_field(field)?;
            node.set(*field, md);
            return require(!(field.non_null && md.is_null()), start, "this field cannot be null or empty");
        }
        let value = match field.ty {
            FieldType::Unsigned(max) => self.unsigned(max)?,
            FieldType::Signed => self.signed(32)? as u64,
            FieldType::Enum(vocabulary) => self.named_number(vocabulary)?,
            FieldType::Flags(vocabulary) => {
                let mut bits = self.named_number(vocabulary)?;
                while self.eat(b'|') {
                    bits |= self.named_number(vocabulary)?;
                }
                bits
            }
            _ => self.boolean()?,
        };
        let stands_for_absent = field.default == ABSENT && value == u32::MAX.into();
        node.set_int(*field, if stands_for_absent { ABSENT } else { value });
        Ok(())
    }

    fn reference_field(&mut self, field: &Field) -> Result<Md> {
        let is_number = self.token.kind == Kind::Int;
        let value = match field.ty {
            FieldType::String | FieldType::OptionalString => {
                let name = self.interned_string()?;
                return Ok(if name.is_empty() && field.ty == FieldType::String {
                    Md::NULL
                } else {
                    name.into()
                });
            }
            FieldType::WideInt => return self.wide_int(),
            FieldType::ExpressionBound if is_number => {
                let value = self.signed(64)? as u64;
                return Ok(self.module.ctx.metadata.expression(&[expression_ops::CONSTS, value]).into());
            }
            FieldType::Size if is_number => self.unsigned(u64::MAX)?,
            FieldType::Bound if field.name == "count" && self.word() == b"null" => {
                return Err(self.error("a count cannot be null"));
            }
            FieldType::Bound if is_number => self.signed(64)? as u64,
            _ => return self.md_or_null(),
        };
        Ok(self.module.ctx.int(TypeId::I64, value).into())
    }

    /// An integer of the least width that holds it with its sign. `complete` narrows unsigned ones.
    fn wide_int(&mut self) -> Result<Md> {
        let (start, value) = (self.here(), self.big_int()?);
        let ty =
            self.module.ctx.types.int(least_width(&value) as u32 + u32::from(value.sign() == Sign::Plus));
        self.int_constant(start, ty, &value).map(Md::from)
    }

    fn boolean(&mut self) -> Result<u64> {
        self.expect_keyword("`true` or `false`", |word| {
            [b"false".as_slice(), b"true"].iter().zip(0..).find(|it| *it.0 == word).map(|it| it.1)
        })
    }

    fn named_number(&mut self, vocabulary: Vocabulary) -> Result<u64> {
        if self.token.kind == Kind::Int && vocabulary != Vocabulary::ChecksumKind {
            return self.unsigned(vocabulary.max());
        }
        self.keyword(|word| vocabulary.number(word)).ok_or_else(|| {
            self.expected(&format!("a known name such as `{}`", vocabulary.spell(vocabulary.entries()[0].0)))
        })
    }

    fn expression_element(&mut self) -> Result<u64> {
        let is_encoding = self.word().starts_with(Vocabulary::Encoding.prefix().as_bytes());
        self.named_number(if is_encoding { Vocabulary::Encoding } else { Vocabulary::Operation })
    }

    /// Checks and settles what depends on more than one field.
    fn complete(&mut self, start: usize, node: &mut NodeBuilder, given: Given) -> Result<()> {
        let kind = node.kind;
        match kind {
            NodeKind::AssignId => require(node.distinct, start, "!DIAssignID must be distinct"),
            NodeKind::Subprogram => {
                let is_definition = node.node().int(subprogram::SP_FLAGS) & subprogram_flags::DEFINITION != 0;
                require(
                    node.distinct || !is_definition,
                    start,
                    "a !DISubprogram that is a definition must be distinct",
                )
            }
            NodeKind::CompileUnit => {
                let has_name = given.has(kind, compile_unit::SOURCE_LANGUAGE_NAME);
                require(node.distinct, start, "!DICompileUnit must be distinct")?;
                require(
                    given.has(kind, compile_unit::LANGUAGE) != has_name,
                    start,
                    "give one of `language` and `sourceLanguageName`",
                )?;
                let has_version = given.has(kind, compile_unit::SOURCE_LANGUAGE_VERSION);
                require(has_name || !has_version, start, "`sourceLanguageVersion` needs `sourceLanguageName`")
            }
            NodeKind::File => {
                let is_paired = given.has(kind, file::CHECKSUM) == given.has(kind, file::CHECKSUM_KIND);
                require(is_paired, start, "`checksumkind` and `checksum` go together")
            }
            NodeKind::DerivedType if node.node().int(derived_type::PTR_AUTH_KEY) == 0 => {
                // Without a key, LLVM drops the rest.
                node.ints[derived_type::PTR_AUTH_KEY.slot()..].fill(0);
                Ok(())
            }
            NodeKind::Enumerator if node.node().int(enumerator::IS_UNSIGNED) != 0 => {
                let is_negative = !self.drop_sign_bit(node, enumerator::VALUE);
                require(!is_negative, start, "an unsigned enumerator cannot be negative")
            }
            NodeKind::FixedPointType => {
                self.drop_sign_bit(node, fixed_point_type::NUMERATOR);
                self.drop_sign_bit(node, fixed_point_type::DENOMINATOR);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Narrows the integer in a field by its sign bit, unless that is set. Returns whether it did.
    fn drop_sign_bit(&mut self, node: &mut NodeBuilder, field: Field) -> bool {
        let ctx = &mut self.module.ctx;
        let value = node.node().get(field).as_const().unwrap_or_else(|| ctx.zero(TypeId::I1));
        let sign_bit = ctx.types.primitive_bits(ctx.constants.ty(value)) as usize - 1;
        let words = ctx.constants.words(value).unwrap_or_default().to_vec();
        if words.get(sign_bit / 64).is_some_and(|word| word >> (sign_bit % 64) != 0) {
            return false;
        }
        let ty = ctx.types.int(sign_bit.max(1) as u32);
        node.set(field, ctx.int_from_words(ty, &words).into());
        true
    }
}
