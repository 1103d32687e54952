//! A short way to print the lines that make up most of a module.
//!
//! Each is put together from pieces in one [`Draft`]. If a piece is absent, the line is left to the general way,
//! which prints the same text for whatever this one accepts.

use super::kept::{FlagTexts, Text};
use super::numbering::Numbering;
use super::operands::Operands;
use super::{Printer, Shared};
use crate::text::output::is_quotable;
use crate::text::piece::{Draft, Piece};
use crate::{
    Access, AttrSetId, BinaryOp, Body, Call, CallingConv, CastOp, Context, FloatPredicate, Inst, InstId,
    IntPredicate, Md, MdOperand, NodeId, NodeKind, Op, Ordering, PlainLocation, TailKind, TypeId, Value,
};

/// A longer list seldom fits in a draft, so it is not tried.
const MOST_ITEMS: usize = 16;

/// The keyword of a value of an enumeration, from a table of pieces.
macro_rules! piece_of {
    ($name:ident, $value:expr) => {{
        static PIECES: [Piece; $name::ALL.len()] = {
            let (mut pieces, mut index) = ([Piece::ABSENT; $name::ALL.len()], 0);
            while index < pieces.len() {
                pieces[index] = Piece::new($name::ALL[index].keyword().as_bytes());
                index += 1;
            }
            pieces
        };
        &PIECES[$value as usize]
    }};
}

/// A draft, with the tables that its pieces come from.
struct Line<'d, 'a> {
    draft: &'a mut Draft<'d>,
    operands: &'a Operands,
    shared: &'a Shared,
    ctx: &'a Context,
    flags: &'a FlagTexts,
}

impl Line<'_, '_> {
    #[inline(always)]
    fn str(&mut self, text: &str) -> &mut Self {
        self.draft.str(text);
        self
    }

    #[inline(always)]
    fn piece(&mut self, piece: &Piece) -> &mut Self {
        self.draft.piece(piece);
        self
    }

    /// The flags of an instruction, and a space.
    #[inline(always)]
    fn flags(&mut self, inst: &Inst) -> &mut Self {
        self.piece(self.flags.get(inst.flags)).str(" ")
    }

    #[inline(always)]
    fn ty(&mut self, ty: TypeId) -> &mut Self {
        self.piece(self.shared.types.piece(ty))
    }

    #[inline(always)]
    fn value(&mut self, value: Value) -> &mut Self {
        self.piece(self.operands.get(value).0)
    }

    #[inline(always)]
    fn typed(&mut self, value: Value) -> &mut Self {
        let (text, ty) = self.operands.get(value);
        self.ty(ty).str(" ").piece(text)
    }

    #[inline(always)]
    fn and_typed(&mut self, value: Value) -> &mut Self {
        self.str(", ").typed(value)
    }

    #[inline(always)]
    fn pair(&mut self, left: Value, right: Value) -> &mut Self {
        self.typed(left).str(", ").value(right)
    }

    #[inline(always)]
    fn alignment(&mut self, access: Access) -> &mut Self {
        self.draft.str(", align ").number(access.align.bytes());
        self
    }

    #[inline(always)]
    fn operation(&mut self, body: &Body, inst: &Inst, operands: &[Value]) -> Option<()> {
        let is_plain = |access: Access| !access.volatile && access.ordering == Ordering::NotAtomic;
        match (inst.op, operands) {
            (Op::Binary(op), &[left, right]) => {
                self.piece(piece_of!(BinaryOp, op)).flags(inst).pair(left, right)
            }
            (Op::Cast(op), &[value]) => {
                self.piece(piece_of!(CastOp, op)).flags(inst).typed(value).str(" to ").ty(inst.ty)
            }
            (Op::ICmp(predicate), &[left, right]) => self
                .str("icmp")
                .flags(inst)
                .piece(piece_of!(IntPredicate, predicate))
                .str(" ")
                .pair(left, right),
            (Op::FCmp(predicate), &[left, right]) => self
                .str("fcmp")
                .flags(inst)
                .piece(piece_of!(FloatPredicate, predicate))
                .str(" ")
                .pair(left, right),
            (Op::Select, &[condition, left, right]) => {
                self.str("select").flags(inst).typed(condition).and_typed(left).and_typed(right)
            }
            (Op::ExtractElement, &[vector, lane]) => {
                self.str("extractelement").flags(inst).typed(vector).and_typed(lane)
            }
            (Op::InsertElement, &[vector, element, lane]) => {
                self.str("insertelement").flags(inst).typed(vector).and_typed(element).and_typed(lane)
            }
            (Op::FNeg, &[value]) => self.str("fneg").flags(inst).typed(value),
            (Op::Ret, &[value]) => self.str("ret").flags(inst).typed(value),
            (Op::Ret, []) => self.str("ret").flags(inst).str("void"),
            (Op::Gep(source), &[base, index]) => {
                self.str("getelementptr").flags(inst).ty(source).and_typed(base).and_typed(index)
            }
            (Op::Load(access), &[pointer]) if is_plain(access) => {
                self.str("load").flags(inst).ty(inst.ty).and_typed(pointer).alignment(access)
            }
            (Op::Store(access), &[value, pointer]) if is_plain(access) => {
                self.str("store").flags(inst).typed(value).and_typed(pointer).alignment(access)
            }
            (Op::Br, &[target]) => self.str("br").flags(inst).typed(target),
            (Op::Br, &[condition, first, second]) => {
                self.str("br").flags(inst).typed(condition).and_typed(first).and_typed(second)
            }
            (Op::Call(call), _) => self.call(body, inst, call, operands)?,
            (Op::Phi, _) if (2..=2 * MOST_ITEMS).contains(&operands.len()) => self.phi(inst, operands),
            _ => return None,
        };
        Some(())
    }

    #[inline(always)]
    fn phi(&mut self, inst: &Inst, operands: &[Value]) -> &mut Self {
        self.str("phi").flags(inst).ty(inst.ty);
        for (index, &[value, block]) in operands.as_chunks().0.iter().enumerate() {
            self.draft.str_if(index > 0, ",");
            self.str(" [ ").value(value).str(", ").value(block).str(" ]");
        }
        self
    }

    /// Each attribute of a set after a space.
    #[inline(always)]
    fn attributes(&mut self, set: AttrSetId) -> Option<&mut Self> {
        if set == AttrSetId::EMPTY {
            return Some(self);
        }
        match self.shared.attribute_texts[set.0 as usize].get()? {
            Text::Short(piece) => self.draft.piece(piece),
            Text::Long(text) => self.draft.long(text),
        };
        Some(self)
    }

    /// A callee that is a plain `ptr`.
    #[inline(always)]
    fn callee(&mut self, callee: Value) -> Option<&mut Self> {
        let (name, ty) = self.operands.get(callee);
        if name.present().is_some() {
            return (ty == TypeId::PTR).then(|| self.piece(name));
        }
        let constants = &self.ctx.constants;
        let id = callee.as_const().filter(|&id| constants.ty(id) == TypeId::PTR)?;
        let name = &self.shared.global_names[constants.as_global(id)?.0 as usize];
        // The general way makes a piece of a short name, which serves the next call.
        Piece::is_too_long(name).then_some(())?;
        self.draft.long(name);
        Some(self)
    }

    /// An operand bundle has no piece, so it spoils the draft.
    #[inline(always)]
    fn argument(&mut self, body: &Body, argument: Value, attributes: AttrSetId) -> Option<()> {
        let Some(id) = argument.as_metadata() else {
            let (text, ty) = self.operands.get(argument);
            self.ty(ty).attributes(attributes)?.str(" ").piece(text);
            return Some(());
        };
        let &MdOperand::Md(md) = body.md_operand(id) else { return None };
        self.str("metadata").attributes(attributes)?.str(" ");
        reference(self.draft, &self.shared.numbering, md)
    }

    #[inline(always)]
    fn call(&mut self, body: &Body, inst: &Inst, call: Call, operands: &[Value]) -> Option<&mut Self> {
        let ((&callee, arguments), ctx) = (operands.split_first()?, self.ctx);
        let is_plain = matches!(call.convention, CallingConv::C | CallingConv::FAST)
            && matches!(call.tail, TailKind::None | TailKind::Tail)
            && self.shared.has_plain_calls
            && !ctx.types.as_function(call.ty)?.variadic;
        let attributes = is_plain.then(|| &ctx.attributes[call.attributes])?;
        self.draft.str_if(call.tail == TailKind::Tail, "tail ");
        self.str("call");
        self.draft.piece(self.flags.get(inst.flags)).str_if(call.convention == CallingConv::FAST, " fastcc");
        self.attributes(attributes.result)?.str(" ").ty(inst.ty).str(" ").callee(callee)?.str("(");
        for (index, &argument) in arguments.iter().enumerate() {
            self.draft.str_if(index > 0, ", ");
            self.argument(body, argument, attributes.param(index))?;
        }
        self.str(")");
        if attributes.function != AttrSetId::EMPTY {
            self.draft.str(" #").number(self.shared.numbering.group(attributes.function).into());
        }
        Some(self)
    }

    /// The location and the attachments.
    #[inline(always)]
    fn annotations(&mut self, body: &Body, id: InstId) -> Option<()> {
        let numbering = &self.shared.numbering;
        if let Some(location) = body.location(id) {
            reference(self.draft.str(", !dbg "), numbering, location.into())?;
        }
        for attachment in body.attachments(id) {
            let kind = self.shared.kind_texts[attachment.kind.0 as usize].get()?.piece()?;
            reference(self.draft.str(", ").piece(kind), numbering, attachment.node.into())?;
        }
        Some(())
    }
}

/// Writes the lines of the first few of `insts` to `room`, for as long as they are usual and fit. Gives their number
/// and their length.
///
/// With all tables as parameters, the compiler knows that writing changes none of them.
#[inline(never)]
fn instruction_lines(
    room: &mut [u8],
    shared: &Shared,
    ctx: &Context,
    operands: &Operands,
    flags: &FlagTexts,
    body: &Body,
    insts: &[InstId],
) -> (usize, usize) {
    let (mut length, has_metadata) = (0, body.has_metadata());
    for (count, &id) in insts.iter().enumerate() {
        let Some(bytes) = room[length..].first_chunk_mut() else { return (count, length) };
        let (mut draft, inst) = (Draft::new(bytes), &body[id]);
        let mut line = Line { draft: &mut draft, operands, shared, ctx, flags };
        line.str("  ");
        if inst.ty != TypeId::VOID {
            line.value(id.into()).str(" = ");
        }
        let is_usual = (!has_metadata || body.records(id).is_empty())
            && line.operation(body, inst, body.operands(id)).is_some()
            && (!has_metadata || line.annotations(body, id).is_some());
        line.str("\n");
        match draft.finish().filter(|_| is_usual) {
            Some(more) => length += more,
            None => return (count, length),
        }
    }
    (insts.len(), length)
}

/// As [`instruction_lines`], for the definitions of nodes.
#[inline(never)]
fn node_lines(room: &mut [u8], ctx: &Context, numbering: &Numbering, nodes: &[NodeId]) -> (usize, usize) {
    let mut length = 0;
    for (count, &id) in nodes.iter().enumerate() {
        match node_line(&mut room[length..], ctx, numbering, id) {
            Some(more) => length += more,
            None => return (count, length),
        }
    }
    (nodes.len(), length)
}

/// Writes the definition of a location, or of a short list of nodes that may end in a string. Gives its length.
#[inline(always)]
fn node_line(room: &mut [u8], ctx: &Context, numbering: &Numbering, id: NodeId) -> Option<usize> {
    let mut draft = Draft::new(room.first_chunk_mut()?);
    draft.numeral(b'!', numbering.node(id)?).str(" = ").str_if(ctx.metadata.is_distinct(id), "distinct ");
    if let Some(location) = ctx.metadata.plain_location(id) {
        plain_location(&mut draft, numbering, location)?;
        return draft.finish();
    }
    let (NodeKind::Tuple, &[ref others @ .., last]) = ctx.metadata.outline(id) else { return None };
    (others.len() < MOST_ITEMS).then_some(())?;
    draft.str("!{");
    for &md in others {
        reference(&mut draft, numbering, md)?;
        draft.str(", ");
    }
    if let Some(text) = ctx.md_str(last) {
        draft.str("!\"");
        let start = draft.finish()?;
        return Some(start + last_string(&mut room[start..], text)?);
    }
    reference(&mut draft, numbering, last)?;
    draft.str("}\n");
    draft.finish()
}

#[inline(always)]
fn plain_location(draft: &mut Draft<'_>, numbering: &Numbering, location: &PlainLocation) -> Option<()> {
    let ([scope, inlined_at], [line, column]) = (location.refs, location.line_and_column());
    draft.str("!DILocation(line: ").number(line);
    if column != 0 {
        draft.str(", column: ").number(column);
    }
    reference(draft.str(", scope: "), numbering, scope)?;
    if !inlined_at.is_null() {
        reference(draft.str(", inlinedAt: "), numbering, inlined_at)?;
    }
    draft.str(")\n");
    Some(())
}

/// Ends the line of a list after the opening quote of its last item. Gives the length that this adds.
#[inline(always)]
fn last_string(room: &mut [u8], text: &[u8]) -> Option<usize> {
    const END: &[u8; 3] = b"\"}\n";
    let (string, rest) = room.split_at_mut_checked(text.len()).filter(|_| is_quotable(text))?;
    *rest.first_chunk_mut()? = *END;
    string.copy_from_slice(text);
    Some(text.len() + END.len())
}

#[inline(always)]
fn reference(draft: &mut Draft<'_>, numbering: &Numbering, md: Md) -> Option<()> {
    draft.numeral(b'!', numbering.node(md.as_node()?)?);
    Some(())
}

impl Printer<'_> {
    /// Prints the whole lines of the first few of `insts`, and gives the rest.
    #[inline(always)]
    pub(super) fn usual_instructions<'i>(&mut self, body: &Body, insts: &'i [InstId]) -> &'i [InstId] {
        let (operands, flags) = (&self.scratch.operands, &self.scratch.flag_texts);
        let (count, length) =
            instruction_lines(self.out.spare_room(), self.shared, self.ctx, operands, flags, body, insts);
        self.out.keep(length);
        &insts[count..]
    }

    /// Prints the definitions of the first few of `nodes`, and gives the rest.
    #[inline(always)]
    pub(super) fn usual_nodes<'n>(&mut self, nodes: &'n [NodeId]) -> &'n [NodeId] {
        if nodes
            .first()
            .is_none_or(|&id| !matches!(self.ctx.metadata.kind(id), NodeKind::Location | NodeKind::Tuple))
        {
            return nodes;
        }
        let (count, length) = node_lines(self.out.spare_room(), self.ctx, &self.shared.numbering, nodes);
        self.out.keep(length);
        &nodes[count..]
    }
}
