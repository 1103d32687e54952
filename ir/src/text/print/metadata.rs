//! Metadata and debug records.

use super::Printer;
use crate::debug_info::dwarf::Vocabulary;
use crate::debug_info::{
    ABSENT, Field, FieldType, derived_type, enumerator, expression_ops as ops, file, fixed_point_type,
    macro_file, subprogram, subprogram_flags,
};
use crate::{Attachment, DebugRecord, Md, MdOperand, Node, NodeId, NodeKind, RecordKind};

const RATIONAL_FIXED_POINT: u64 = 2;
const DW_ATE_SIGNED_FIXED: u64 = 0x0D;

/// The fields within `DIFlags` that hold a number rather than one bit.
const FLAG_FIELDS: [u64; 2] = [3, 3 << 16];
/// Two bits that mean something else when both are set.
const INDIRECT_VIRTUAL_BASE: u64 = 1 << 2 | 1 << 5;

impl Printer<'_> {
    /// Prints a reference to metadata.
    #[inline(always)]
    pub(super) fn md(&mut self, md: Md) {
        match md.as_node().and_then(|node| self.shared.numbering.node(node)) {
            Some(numeral) => self.out.numeral(b'!', numeral),
            None => self.inline_md(md),
        }
    }

    #[inline(never)]
    fn inline_md(&mut self, md: Md) {
        if let Some(text) = self.ctx.md_str(md) {
            self.out.char(b'!').quoted(text);
        } else if let Some(constant) = md.as_const() {
            self.typed_constant(constant);
        } else if let Some(node) = self.ctx.metadata.node_of_kind(md, NodeKind::Expression) {
            self.expression(node.ints);
        } else {
            self.word(if md.is_null() { "null" } else { "<badref>" });
        }
    }

    pub(super) fn md_operand(&mut self, operand: &MdOperand) {
        match operand {
            MdOperand::Md(md) => self.md(*md),
            MdOperand::Local(value) => self.typed_value(*value),
            MdOperand::ArgList(values) => {
                self.word("!DIArgList(");
                for (index, &value) in values.iter().enumerate() {
                    self.out.comma(index);
                    self.typed_value(value);
                }
                self.word(")");
            }
        }
    }

    #[inline(always)]
    pub(super) fn attachments(&mut self, separator: &str, attachments: &[Attachment]) {
        for attachment in attachments {
            self.word(separator);
            self.kept(&self.shared.kind_texts[attachment.kind.0 as usize], |printer| {
                printer.out.char(b'!').metadata_name(printer.ctx.md_kind_name(attachment.kind)).char(b' ');
            });
            self.md(attachment.node.into());
        }
    }

    pub(super) fn debug_record(&mut self, record: &DebugRecord) {
        self.out.str("    #").str(record.kind.keyword()).char(b'(');
        if record.kind == RecordKind::Label {
            self.md(record.variable);
        } else {
            self.md_operand(&record.value);
            self.more_md(&[record.variable, record.expression]);
        }
        if let Some(assign) = &record.assign {
            self.more_md(&[assign.id]);
            self.word(", ");
            self.md_operand(&assign.address);
            self.more_md(&[assign.expression]);
        }
        self.more_md(&[record.location]);
        self.word(")\n");
    }

    #[inline(always)]
    fn more_md(&mut self, more: &[Md]) {
        for &md in more {
            self.word(", ");
            self.md(md);
        }
    }

    fn md_list(&mut self, list: &[Md]) {
        self.word("{");
        if let [first, rest @ ..] = list {
            self.md(*first);
            self.more_md(rest);
        }
        self.word("}");
    }

    #[inline(always)]
    pub(super) fn node_definition(&mut self, id: NodeId) {
        let node = self.ctx.metadata.node(id);
        if self.usual_node(id, &node).is_none() {
            self.any_node(id, &node);
        }
    }

    #[inline(never)]
    fn any_node(&mut self, id: NodeId, node: &Node<'_>) {
        if node.kind == NodeKind::Expression {
            return self.expression(node.ints);
        }
        self.md(id.into());
        if node.distinct {
            self.word(" = distinct !");
        } else {
            self.word(" = !");
        }
        match node.kind {
            NodeKind::Tuple => self.md_list(node.refs),
            _ => self.fields(node),
        }
        self.word("\n");
    }

    #[inline(never)]
    fn fields(&mut self, node: &Node<'_>) {
        self.out.str(node.kind.keyword()).char(b'(');
        let (mut count, presence) = (0, Presence::of(node));
        for field in node.kind.fields() {
            let is_set = if field.ty.is_ref() {
                !node.get(*field).is_null()
            } else {
                node.int(*field) != field.default
            };
            if presence.shows(field, is_set || field.always_printed) && !self.is_elided(node, field) {
                self.field(node, field, count);
                count += 1;
            }
        }
        if let (NodeKind::Generic, [_, operands @ ..]) = (node.kind, node.refs)
            && !operands.is_empty()
        {
            self.word(", operands: ");
            self.md_list(operands);
        }
        self.word(")");
    }

    /// Whether a field is left out although it is not null: a size of 0, or an empty string.
    #[inline]
    fn is_elided(&self, node: &Node<'_>, field: &Field) -> bool {
        match field.ty {
            FieldType::Size => self.ctx.md_u64(node.get(*field)) == Some(0),
            FieldType::String => !field.always_printed && node.get(*field) == crate::Name::EMPTY.into(),
            _ => false,
        }
    }

    /// Prints a field that has `index` others before it.
    #[inline(never)]
    fn field(&mut self, node: &Node<'_>, field: &Field, index: usize) {
        self.out.comma(index).str(field.name).str(": ");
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

    fn named_number(&mut self, vocabulary: Vocabulary, number: u64) {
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

    fn expression(&mut self, elements: &[u64]) {
        self.word("!DIExpression(");
        if ops::is_valid(elements) {
            for (index, (operation, arguments)) in ops::split(elements).enumerate() {
                self.out.comma(index);
                self.named_number(Vocabulary::Operation, operation);
                if let (ops::LLVM_CONVERT, &[bits, encoding]) = (operation, arguments) {
                    self.out.str(", ").number(bits).str(", ");
                    self.named_number(Vocabulary::Encoding, encoding);
                    continue;
                }
                for &argument in arguments {
                    self.out.str(", ").number(argument);
                }
            }
        } else {
            for (index, &element) in elements.iter().enumerate() {
                self.out.comma(index).number(element);
            }
        }
        self.word(")");
    }
}

/// The fields of a node that other fields cause to be printed or left out.
#[derive(Default)]
struct Presence {
    shown: u64,
    hidden: u64,
}

impl Presence {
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

    #[inline(always)]
    fn bit(field: &Field) -> u64 {
        1 << (2 * field.slot() + usize::from(field.ty.is_ref()))
    }

    fn decide(&mut self, field: &Field, is_shown: bool) {
        *(if is_shown { &mut self.shown } else { &mut self.hidden }) |= Presence::bit(field);
    }

    #[inline(always)]
    fn shows(&self, field: &Field, by_itself: bool) -> bool {
        match self.shown | self.hidden {
            0 => by_itself,
            _ => {
                self.shown & Presence::bit(field) != 0
                    || (by_itself && self.hidden & Presence::bit(field) == 0)
            }
        }
    }
}
