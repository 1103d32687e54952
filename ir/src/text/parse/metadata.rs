//! Metadata and debug records.

use super::Parser;
use super::lexer::{Kind, Token};
use super::symbols::Symbol;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::{
    Assignment, Attachment, DebugRecord, Md, MdKind, MdOperand, NamedMetadata, Node, NodeBuilder, NodeId,
    NodeKind, RecordKind, TypeId, Value,
};

impl Parser<'_> {
    /// Sizes the tables of nodes by the number of the last, which costs less than growing them by steps.
    pub(super) fn make_room_for_nodes(&mut self) {
        /// The usual definition takes more.
        const BYTES_PER_NODE: usize = 32;
        let most = (self.lexer.bytes_left() / BYTES_PER_NODE) as u64;
        let count = self.lexer.last_node_number().unwrap_or(0).min(most) as usize;
        // Expressions have no number.
        let count = count + count / 32;
        self.module.ctx.metadata.make_room_for_text(count);
        self.nodes.reserve_numbers(count);
        self.undefined.nodes.reserve(count);
    }

    /// `!0 = ...`
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let token = self.token;
        if let Some((location, distinct)) = self.spelt_location() {
            return self.define_node(&token, location.node(distinct));
        }
        self.advance();
        self.expect(b'=')?;
        let distinct = self.eat_word("distinct");
        let builder = self.node_content(distinct)?;
        self.define_node(&token, builder.node())?;
        self.builders.push(builder);
        Ok(())
    }

    #[inline(always)]
    fn define_node(&mut self, token: &Token<'_>, node: Node<'_>) -> Result<()> {
        let symbol = Symbol::Number(token.number as u32);
        let metadata = &mut self.module.ctx.metadata;
        let id = match self.nodes.get(&symbol) {
            None => {
                let id = metadata.add_unsettled(node);
                self.nodes.insert(symbol, id);
                id
            }
            Some(id) if metadata.is_reserved(id) => {
                metadata.define(id, node);
                id
            }
            Some(_) => return Err(Error::at(token.start, format!("!{} is defined twice", token.number))),
        };
        metadata.set_position(id, token.start);
        Ok(())
    }

    /// `!name = !{...}`
    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let token = self.advance();
        self.expect(b'=')?;
        self.expect(b'!')?;
        let name = self.module.ctx.names.intern(&token.unescaped());
        let index = *self.named_metadata.entry(name).or_insert_with(|| {
            self.module.named_metadata.push(NamedMetadata { name, nodes: Vec::new() });
            self.module.named_metadata.len() - 1
        });
        self.list(b"{}", |parser| {
            if parser.token.kind != Kind::MdNumber && parser.token.text != b"DIExpression" {
                return Err(parser.expected("the number of a node, such as `!0`"));
            }
            parser.node().map(|node| parser.module.named_metadata[index].nodes.push(node))
        })
    }

    /// `!kind !0`
    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        Ok(Attachment { kind: self.attachment_kind()?, node: self.node()? })
    }

    pub(super) fn attachment_kind(&mut self) -> Result<MdKind> {
        let token = self.take(Kind::MdName, "an attachment, such as `!dbg !0`")?;
        Ok(if token.text == b"dbg" { MdKind::DBG } else { self.module.ctx.md_kind(&token.unescaped()) })
    }

    /// A node, by its number or written out.
    #[inline]
    pub(super) fn node(&mut self) -> Result<NodeId> {
        if self.token.kind != Kind::MdNumber {
            let start = self.here();
            let builder = self.nested(|parser| parser.node_content(false))?;
            return Ok(self.add_inline_node(start, builder));
        }
        let token = self.advance();
        Ok(self.numbered_node(token.number as u32, token.start))
    }

    /// The node with this number, which is used at `start`.
    #[inline(always)]
    pub(super) fn numbered_node(&mut self, number: u32, start: usize) -> NodeId {
        self.nodes.get(&Symbol::Number(number)).unwrap_or_else(|| self.reserve_node(number, start))
    }

    #[inline(never)]
    fn reserve_node(&mut self, number: u32, start: usize) -> NodeId {
        let id = self.module.ctx.metadata.reserve();
        self.nodes.insert(Symbol::Number(number), id);
        self.undefined.nodes.push((id, number, start as u32));
        id
    }

    fn add_inline_node(&mut self, start: usize, builder: NodeBuilder) -> NodeId {
        let metadata = &mut self.module.ctx.metadata;
        let id = metadata.add_unsettled(builder.node());
        metadata.set_position(id, start);
        self.builders.push(builder);
        id
    }

    fn builder(&mut self, kind: NodeKind, distinct: bool) -> NodeBuilder {
        let mut builder = self.builders.pop().unwrap_or_else(|| NodeBuilder::new(kind));
        builder.reset(kind);
        builder.distinct = distinct;
        builder
    }

    fn node_content(&mut self, distinct: bool) -> Result<NodeBuilder> {
        if self.eat(b'!') {
            return self.tuple(distinct);
        }
        let kind = NodeKind::from_keyword(self.token.text).filter(|_| self.token.kind == Kind::MdName);
        let kind = kind.ok_or_else(|| match self.token.text {
            b"DIArgList" => self.error("!DIArgList can stand only in a debug record or as a call's argument"),
            _ => self.expected("a metadata node"),
        })?;
        let mut builder = self.builder(kind, distinct);
        self.debug_node(&mut builder)?;
        Ok(builder)
    }

    fn tuple(&mut self, distinct: bool) -> Result<NodeBuilder> {
        let mut builder = self.builder(NodeKind::Tuple, distinct);
        self.md_list(&mut builder.refs)?;
        Ok(builder)
    }

    /// `{ ... }`
    pub(super) fn md_list(&mut self, refs: &mut Vec<Md>) -> Result<()> {
        self.list(b"{}", |parser| {
            refs.push(parser.md_or_null()?);
            parser.spelt_references(refs);
            Ok(())
        })
    }

    #[inline]
    pub(super) fn md_or_null(&mut self) -> Result<Md> {
        if self.token.kind == Kind::MdNumber {
            return self.node().map(Md::from);
        }
        if self.eat_word("null") {
            return Ok(Md::NULL);
        }
        let start = self.here();
        match self.md_operand()? {
            MdOperand::Md(md) => Ok(md),
            _ => Err(Error::at(start, "a node cannot refer to a function's local values")),
        }
    }

    /// Metadata that may be, or hold, a local value.
    pub(super) fn md_operand(&mut self) -> Result<MdOperand> {
        let start = self.here();
        let md = match self.token.kind {
            Kind::MdName if self.token.text == b"DIArgList" && self.function.is_some() => {
                self.advance();
                let mut values = Vec::new();
                self.list(b"()", |parser| parser.wrapped_value().map(|value| values.push(value)))?;
                return Ok(MdOperand::ArgList(values.into()));
            }
            Kind::MdName | Kind::MdNumber => self.node()?.into(),
            Kind::Punct(b'!') => {
                self.advance();
                if self.token.kind == Kind::String {
                    self.interned_string()?.into()
                } else {
                    let builder = self.nested(|parser| parser.tuple(false))?;
                    self.add_inline_node(start, builder).into()
                }
            }
            _ => return self.wrapped_value().map(MdOperand::from),
        };
        Ok(MdOperand::Md(md))
    }

    fn wrapped_value(&mut self) -> Result<Value> {
        let (start, ty) = (self.here(), self.ty()?);
        require(ty != TypeId::METADATA, start, "metadata within metadata is written without `metadata`")?;
        self.value(ty)
    }

    /// `#dbg_value(...)` and its kin.
    pub(super) fn debug_record(&mut self) -> Result<DebugRecord> {
        let kind = RecordKind::from_keyword(self.token.text)
            .ok_or_else(|| self.expected("a debug record, such as `#dbg_value`"))?;
        self.advance();
        self.has_records = true;
        self.expect(b'(')?;
        let mut record = DebugRecord::new(kind, MdOperand::Md(Md::NULL), Md::NULL, Md::NULL, Md::NULL);
        if kind == RecordKind::Label {
            record.variable = self.node()?.into();
        } else {
            record.value = self.md_operand()?;
            (record.variable, record.expression) = (self.next_node()?, self.next_node()?);
        }
        if kind == RecordKind::Assign {
            let id = self.next_node()?;
            self.expect(b',')?;
            record.assign =
                Some(Box::new(Assignment { id, address: self.md_operand()?, expression: self.next_node()? }));
        }
        record.location = self.next_node()?;
        self.expect(b')')?;
        Ok(record)
    }

    fn next_node(&mut self) -> Result<Md> {
        self.expect(b',')?;
        self.node().map(Md::from)
    }
}
