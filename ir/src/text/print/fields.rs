//! The fields of debug-info nodes.

use super::Printer;
use crate::debug_info::dwarf::Vocabulary;
use crate::debug_info::{
    ABSENT, Field, FieldType, Specialised, derived_type, enumerator, expression_ops as ops, file,
    fixed_point_type, macro_file, subprogram, subprogram_flags,
};
use crate::{Node, NodeKind};

const RATIONAL_FIXED_POINT: u64 = 2;
const DW_ATE_SIGNED_FIXED: u64 = 0x0D;

/// The fields within `DIFlags` that hold a number rather than one bit.
const FLAG_FIELDS: [u64; 2] = [3, 3 << 16];
/// Two bits that mean something else when both are set.
const INDIRECT_VIRTUAL_BASE: u64 = 1 << 2 | 1 << 5;

/// In a set of fields, the operands have the bits below this one, by their slots, and the numbers those from it on.
const FIRST_NUMBER_BIT: usize = 32;

/// What stands for a field in a set of them. Fields that share a slot share it.
#[inline(always)]
fn bit(field: &Field) -> u64 {
    1 << (field.slot() + if field.ty.is_ref() { 0 } else { FIRST_NUMBER_BIT })
}

impl Printer<'_> {
    #[inline(never)]
    pub(super) fn fields(&mut self, node: &Node<'_>) {
        node.kind.specialise(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |special| self.fields_of(special, &Node { kind: special.kind, ..*node }),
        )
    }

    #[inline(always)]
    fn fields_of(&mut self, special: Specialised, node: &Node<'_>) {
        self.out.str(node.kind.keyword()).char(b'(');
        let (mut is_first, presence) = (true, Presence::of(node));
        special.each(
            node.kind.fields(),
            #[cfg_attr(not(debug_assertions), inline(always))]
            |field| {
                if presence.shows(node, field) && !self.is_elided(node, field) {
                    self.field(node, field, std::mem::take(&mut is_first));
                }
            },
        );
        if let (NodeKind::Generic, [_, operands @ ..]) = (node.kind, node.refs)
            && !operands.is_empty()
        {
            self.word(", operands: ");
            self.md_list(operands);
        }
        self.word(")");
    }

    /// Whether a field is left out although it is not null: a size of 0, or an empty string.
    #[inline(always)]
    fn is_elided(&self, node: &Node<'_>, field: &Field) -> bool {
        match field.ty {
            FieldType::Size => self.ctx.md_u64(node.get(*field)) == Some(0),
            FieldType::String => !field.always_printed && node.get(*field) == crate::Name::EMPTY.into(),
            _ => false,
        }
    }

    #[inline(always)]
    fn field(&mut self, node: &Node<'_>, field: &Field, is_first: bool) {
        let is_written = self.out.draft(
            #[inline(always)]
            |draft| draft.str_if(!is_first, ", ").str(field.name).str(": "),
        );
        debug_assert!(is_written, "no field's name is longer than a piece");
        match field.ty {
            FieldType::Node => self.md(node.get(*field)),
            FieldType::Unsigned(_) => {
                self.out.number(node.int(*field));
            }
            FieldType::Signed => {
                self.out.signed(node.int(*field) as i64);
            }
            FieldType::Bool => self.word(if node.int(*field) == 0 { "false" } else { "true" }),
            FieldType::Enum(vocabulary) => self.named_number(vocabulary, node.int(*field)),
            FieldType::Flags(vocabulary) => {
                let bits = node.int(*field);
                self.kept_bits((vocabulary, bits), |printer| printer.named_bits(vocabulary, bits));
            }
            FieldType::String | FieldType::OptionalString => {
                self.out.quoted(self.ctx.md_str(node.get(*field)).unwrap_or_default());
            }
            FieldType::Size | FieldType::Bound | FieldType::WideInt | FieldType::ExpressionBound => {
                self.number_or_md(node, field);
            }
        }
    }

    #[inline(never)]
    fn number_or_md(&mut self, node: &Node<'_>, field: &Field) {
        let md = node.get(*field);
        let integer = md.as_const().filter(|&constant| self.ctx.constants.words(constant).is_some());
        let expression = self.ctx.metadata.node_of_kind(md, NodeKind::Expression).map(|node| node.ints);
        match (field.ty, node.kind, integer, expression) {
            (FieldType::ExpressionBound, _, _, Some(&[ops::CONSTS, value])) => {
                self.out.signed(value as i64);
            }
            (FieldType::Bound, NodeKind::SubrangeType, ..)
            | (FieldType::ExpressionBound, ..)
            | (_, _, None, _) => self.md(md),
            (FieldType::WideInt, NodeKind::Enumerator, Some(integer), _) => {
                self.integer(integer, node.int(enumerator::IS_UNSIGNED) == 0);
            }
            (FieldType::WideInt, _, Some(integer), _) => {
                self.integer(integer, node.int(fixed_point_type::ENCODING) == DW_ATE_SIGNED_FIXED);
            }
            // A bare number is read as an `i64`.
            (_, _, Some(integer), _) if self.ctx.as_i64(integer).is_none() => self.md(md),
            (ty, _, Some(integer), _) => self.integer(integer, ty == FieldType::Bound),
        }
    }

    pub(super) fn named_number(&mut self, vocabulary: Vocabulary, number: u64) {
        match vocabulary.short_name(number) {
            Some(name) => self.out.str(vocabulary.prefix()).str(name),
            None => self.out.number(number),
        };
    }

    fn named_bits(&mut self, vocabulary: Vocabulary, bits: u64) {
        let mut rest = bits;
        let mut name = |printer: &mut Self, part: u64| {
            if part != 0
                && rest & part == part
                && let Some(name) = vocabulary.short_name(part)
            {
                printer.out.str(if rest == bits { "" } else { " | " }).str(vocabulary.prefix()).str(name);
                rest &= !part;
            }
        };
        if vocabulary == Vocabulary::Flag {
            FLAG_FIELDS.iter().for_each(|mask| name(self, bits & mask));
            name(self, INDIRECT_VIRTUAL_BASE);
        }
        let mut unnamed = bits;
        while unnamed != 0 {
            name(self, 1 << unnamed.trailing_zeros());
            unnamed &= unnamed - 1;
        }
        if rest != 0 || bits == 0 {
            self.out.str(if rest == bits { "" } else { " | " }).number(rest);
        }
    }
}

/// The fields of a node that other fields cause to be printed, and those that they cause to be left out.
#[derive(Default)]
struct Presence {
    shown: u64,
    hidden: u64,
}

impl Presence {
    #[inline(always)]
    fn of(node: &Node<'_>) -> Presence {
        let mut presence = Presence::default();
        let fields = node.kind.fields().iter();
        match node.kind {
            NodeKind::Subprogram if node.int(subprogram::SP_FLAGS) & subprogram_flags::VIRTUALITY != 0 => {
                presence.decide(&subprogram::VIRTUAL_INDEX, true)
            }
            NodeKind::DerivedType => {
                let is_signed = node.ints[derived_type::PTR_AUTH_KEY.slot()..].iter().any(|&part| part != 0);
                fields
                    .filter(|field| field.ty == FieldType::Bool)
                    .for_each(|field| presence.decide(field, is_signed))
            }
            NodeKind::File => presence.decide(&file::CHECKSUM, node.int(file::CHECKSUM_KIND) != 0),
            NodeKind::MacroFile => presence.decide(&macro_file::TYPE, false),
            NodeKind::CompileUnit => fields
                .filter(|&field| field.default == ABSENT && node.int(*field) == 0)
                .for_each(|field| presence.decide(field, false)),
            NodeKind::FixedPointType => {
                let is_rational = node.int(fixed_point_type::KIND) == RATIONAL_FIXED_POINT;
                fields
                    .filter(|field| field.ty == FieldType::WideInt)
                    .for_each(|field| presence.decide(field, is_rational));
                if is_rational {
                    presence.decide(&fixed_point_type::FACTOR, false);
                }
            }
            _ => {}
        }
        presence
    }

    #[inline]
    fn decide(&mut self, field: &Field, is_shown: bool) {
        *(if is_shown { &mut self.shown } else { &mut self.hidden }) |= bit(field);
    }

    #[inline(always)]
    fn shows(&self, node: &Node<'_>, field: &Field) -> bool {
        let is_set =
            if field.ty.is_ref() { !node.get(*field).is_null() } else { node.int(*field) != field.default };
        self.shown & bit(field) != 0 || (self.hidden & bit(field) == 0 && (is_set || field.always_printed))
    }
}
