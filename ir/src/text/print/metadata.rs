//! Metadata and debug records.

use super::Printer;
use crate::debug_info::dwarf::Vocabulary;
use crate::debug_info::expression_ops as ops;
use crate::{Attachment, DebugRecord, Md, MdOperand, NodeId, NodeKind, RecordKind};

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

    pub(super) fn md_list(&mut self, list: &[Md]) {
        self.word("{");
        if let [first, rest @ ..] = list {
            self.md(*first);
            self.more_md(rest);
        }
        self.word("}");
    }

    pub(super) fn node_definitions(&mut self, mut nodes: &[NodeId]) {
        while let [id, later @ ..] = self.usual_nodes(nodes) {
            self.node_definition(*id);
            nodes = later;
        }
    }

    #[inline(never)]
    pub(super) fn node_definition(&mut self, id: NodeId) {
        let node = &self.ctx.metadata.node(id);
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
