//! A short way to print the lines that make up most of a module.
//!
//! Each is put together from pieces in one [`Draft`]. If a piece is absent, the line is left to the general way,
//! which prints the same text for whatever this one accepts.

use super::numbering::Numbering;
use super::operands::Operands;
use super::types::TypeNames;
use super::{FlagTexts, Printer};
use crate::text::piece::{Draft, Piece};
use crate::{
    Access, BinaryOp, Body, CastOp, FloatPredicate, Inst, InstId, IntPredicate, Md, Node, NodeId, NodeKind,
    Op, Ordering, TypeId, Value,
};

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
    types: &'a TypeNames<'a>,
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
        self.piece(self.types.piece(ty))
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
    fn operation(&mut self, inst: &Inst, operands: &[Value]) -> Option<()> {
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
            _ => return None,
        };
        Some(())
    }
}

#[inline(always)]
fn reference(draft: &mut Draft<'_>, numbering: &Numbering, md: Md) -> Option<()> {
    draft.numeral(b'!', numbering.node(md.as_node()?)?);
    Some(())
}

impl Printer<'_> {
    /// Prints an instruction with its indentation, up to its location and attachments.
    #[inline(always)]
    pub(super) fn usual_instruction(&mut self, body: &Body, id: InstId) -> Option<()> {
        let (operands, types, flags) = (&self.scratch.operands, &self.shared.types, &self.scratch.flag_texts);
        let inst = &body[id];
        self.out.draft(
            #[inline(always)]
            |draft| {
                let mut line = Line { draft, operands, types, flags };
                line.str("  ");
                if inst.ty != TypeId::VOID {
                    line.value(id.into()).str(" = ");
                }
                line.operation(inst, body.operands(id))
            },
        )
    }

    /// Prints the definition of a location or of a short list of nodes.
    #[inline(always)]
    pub(super) fn usual_node(&mut self, id: NodeId, node: &Node<'_>) -> Option<()> {
        /// No more references surely fit in a draft.
        const LONGEST_LIST: usize = 20;
        let numbering = &self.shared.numbering;
        self.out.draft(|draft| {
            reference(draft, numbering, id.into())?;
            draft.piece(if node.distinct {
                &const { Piece::new(b" = distinct !") }
            } else {
                &const { Piece::new(b" = !") }
            });
            match (node.kind, node.refs, node.ints) {
                (NodeKind::Location, &[scope, inlined_at], &[line, column]) => {
                    draft.str("DILocation(line: ").number(line);
                    if column != 0 {
                        draft.str(", column: ").number(column);
                    }
                    reference(draft.str(", scope: "), numbering, scope)?;
                    if !inlined_at.is_null() {
                        reference(draft.str(", inlinedAt: "), numbering, inlined_at)?;
                    }
                    draft.str(")\n");
                }
                (NodeKind::Tuple, &[first, ref rest @ ..], _) if rest.len() < LONGEST_LIST => {
                    reference(draft.str("{"), numbering, first)?;
                    rest.iter().try_for_each(|&md| reference(draft.str(", "), numbering, md))?;
                    draft.str("}\n");
                }
                _ => return None,
            }
            Some(())
        })
    }
}
