//! Constants and other operands.

use num_bigint::{BigInt, BigUint};

use super::Printer;
use crate::model::constants::{little_endian, sign_extend};
use crate::text::float;
use crate::text::piece::Piece;
use crate::{
    BlockId, ConstGep, ConstId, Constant, Flags, GlobalId, InlineAsm, Type, TypeId, Value, ValueKind,
};

impl Printer<'_> {
    /// Prints an operand with its type.
    #[inline(never)]
    pub(super) fn typed_value(&mut self, value: Value) {
        let (text, ty) = self.scratch.operands.get(value);
        let ty = self.shared.types.piece(ty);
        if !self.out.draft(|draft| draft.piece(ty).str(" ").piece(text)) {
            self.other_typed_value(value);
        }
    }

    #[inline(never)]
    fn other_typed_value(&mut self, value: Value) {
        self.ty(self.function.map_or(TypeId::VOID, |(_, body)| body.type_of(self.ctx, value)));
        self.out.char(b' ');
        self.value(value);
    }

    /// Prints an operand without its type.
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) {
        match self.scratch.operands.get(value).0.present() {
            Some(text) => {
                self.out.piece(text);
            }
            None => self.other_value(value),
        }
    }

    #[inline(never)]
    fn other_value(&mut self, value: Value) {
        let Some(id) = value.as_const() else { return self.rare_value(value) };
        let kept = &self.shared.operand_texts[id.0 as usize];
        self.kept(kept, |printer| printer.constant(id));
        if let Some(&piece) = kept.get().and_then(|text| text.piece()) {
            self.scratch.operands.add_constant(id, self.ctx.constants.ty(id), piece);
        }
    }

    #[inline(never)]
    fn rare_value(&mut self, value: Value) {
        match (value.kind(), self.function) {
            (ValueKind::Index(index), _) => {
                self.out.number(index);
            }
            (ValueKind::Metadata(id), Some((_, body))) => self.md_operand(body.md_operand(id)),
            (_, function) => self.local_name(None, function.map_or(&[], |(_, body)| body.name(value))),
        }
    }

    fn local_name(&mut self, text: Option<&Piece>, name: &[u8]) {
        match (text, name) {
            (Some(text), _) => self.out.piece(text),
            (None, []) => self.out.str("<badref>"),
            (None, _) => self.out.char(b'%').name(name),
        };
    }

    pub(super) fn global_name(&mut self, global: GlobalId) {
        match &*self.shared.global_names[global.0 as usize] {
            [] => self.out.str("<badref>"),
            name => self.out.bytes(name),
        };
    }

    /// Prints each flag after a space.
    #[inline(always)]
    pub(super) fn flags(&mut self, flags: Flags) {
        match self.scratch.flag_texts.get(flags).present() {
            Some(text) => {
                self.out.piece(text);
            }
            None => self.spell_flags(flags),
        }
    }

    #[inline(never)]
    fn spell_flags(&mut self, all: Flags) {
        let (start, mut flags) = (self.out.len(), all);
        if flags.contains(Flags::FAST) {
            self.out.str(" fast");
            flags = flags.without(Flags::FAST);
        }
        if flags.contains(Flags::INBOUNDS) {
            flags = flags.without(Flags::NUSW);
        }
        for (_, keyword) in Flags::KEYWORDS.iter().filter(|(flag, _)| flags.contains(*flag)) {
            self.out.char(b' ').str(keyword);
        }
        self.scratch.flag_texts.set(all, &self.out.text()[start..]);
    }

    pub(super) fn typed_constant(&mut self, id: ConstId) {
        self.ty(self.ctx.constants.ty(id));
        self.out.char(b' ');
        self.constant(id);
    }

    pub(super) fn constant(&mut self, id: ConstId) {
        let ty = self.ctx.constants.ty(id);
        match &self.ctx.constants[id] {
            Constant::Int(bits) => self.scalar(ty, *bits),
            Constant::WideInt(_) => self.integer(id, true),
            Constant::Float(bits) => self.float(id, *bits),
            Constant::Global(global) => self.global_name(*global),
            Constant::Null => self.word(match self.ctx.types[ty] {
                Type::Ptr(_) => "null",
                Type::Token => "none",
                _ => "zeroinitializer",
            }),
            Constant::Undef => self.word("undef"),
            Constant::Poison => self.word("poison"),
            Constant::Data(bytes) => self.data(ty, bytes),
            Constant::Aggregate(elements) => self.aggregate(ty, elements),
            Constant::Splat(element) => self.enclosed("splat (", &[*element], ")"),
            Constant::Cast(op, operand) => {
                self.word(op.keyword());
                self.enclosed(" (", &[*operand], " to ");
                self.ty(ty);
                self.word(")");
            }
            Constant::Binary(op, flags, operands) => {
                self.word(op.keyword());
                self.flags(*flags);
                self.enclosed(" (", operands, ")");
            }
            Constant::Gep(gep) => self.constant_gep(gep),
            Constant::ExtractElement(operands) => self.enclosed("extractelement (", operands, ")"),
            Constant::InsertElement(operands) => self.enclosed("insertelement (", operands, ")"),
            Constant::ShuffleVector([left, right, mask]) => {
                self.enclosed("shufflevector (", &[*left, *right], ", ");
                self.shuffle_mask(*mask);
                self.word(")");
            }
            Constant::BlockAddress(function, block) => self.block_address(*function, *block),
            Constant::DsoLocalEquivalent(global) => self.prefixed("dso_local_equivalent ", *global),
            Constant::NoCfi(global) => self.prefixed("no_cfi ", *global),
            Constant::PtrAuth(operands) => {
                let given = operands.iter().rposition(|&operand| !self.ctx.constants.is_zero(operand));
                self.enclosed("ptrauth (", &operands[..=given.unwrap_or(0).max(1)], ")");
            }
            Constant::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    #[inline(always)]
    pub(super) fn word(&mut self, text: &str) {
        self.out.str(text);
    }

    fn prefixed(&mut self, prefix: &str, constant: ConstId) {
        self.word(prefix);
        self.constant(constant);
    }

    fn enclosed(&mut self, open: &str, elements: &[ConstId], close: &str) {
        self.word(open);
        for (index, &element) in elements.iter().enumerate() {
            self.out.comma(index);
            self.typed_constant(element);
        }
        self.word(close);
    }

    /// Prints an integer or a float of at most 64 bits.
    #[inline]
    fn scalar(&mut self, ty: TypeId, bits: u64) {
        match self.ctx.types[ty] {
            Type::Int(1) => self.word(if bits == 0 { "false" } else { "true" }),
            Type::Int(width) => {
                self.out.signed(sign_extend(bits, width));
            }
            Type::Float(kind) => float::print(&mut self.out, kind, [bits, 0]),
            _ => {}
        }
    }

    /// Prints an integer constant of any width as a number.
    pub(super) fn integer(&mut self, id: ConstId, signed: bool) {
        let width = self.ctx.types.int_bits(self.ctx.constants.ty(id)).unwrap_or(64);
        match self.ctx.constants.words(id).unwrap_or_default() {
            &[word] if signed && width <= 64 => self.out.signed(sign_extend(word, width)),
            &[word] => self.out.number(word),
            words => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                let mut value = BigInt::from(BigUint::from_bytes_le(&bytes));
                if signed && value.bit((width - 1).into()) {
                    value -= BigInt::from(1) << width;
                }
                self.out.str(&value.to_string())
            }
        };
    }

    fn float(&mut self, id: ConstId, bits: [u64; 2]) {
        if let Some(kind) = self.ctx.types.float_kind(self.ctx.constants.ty(id)) {
            float::print(&mut self.out, kind, bits);
        }
    }

    fn data(&mut self, ty: TypeId, bytes: &[u8]) {
        let (Some(element), Some(size)) = (self.ctx.types.element(ty, 0), self.ctx.data_element_bytes(ty))
        else {
            return;
        };
        let is_vector = self.ctx.types.vector_shape(ty).is_some();
        let (open, shown, close) = match (is_vector, element) {
            (false, TypeId::I8) => {
                self.out.char(b'c').quoted(bytes);
                return;
            }
            (false, _) => ("[", bytes, "]"),
            (true, _) if bytes[size..] == bytes[..bytes.len() - size] => ("splat (", &bytes[..size], ")"),
            (true, _) => ("<", bytes, ">"),
        };
        self.word(open);
        for (index, bytes) in shown.chunks_exact(size).enumerate() {
            self.out.comma(index);
            self.ty(element);
            self.out.char(b' ');
            self.scalar(element, little_endian(bytes));
        }
        self.word(close);
    }

    fn aggregate(&mut self, ty: TypeId, elements: &[ConstId]) {
        let is_number = |id: ConstId| {
            matches!(self.ctx.constants[id], Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_))
        };
        match (&self.ctx.types[ty], elements) {
            (Type::Struct(structure), _) if structure.packed => self.enclosed("<{ ", elements, " }>"),
            (Type::Struct(_), _) => self.enclosed("{ ", elements, " }"),
            (Type::Array { .. }, _) => self.enclosed("[", elements, "]"),
            (_, [first, rest @ ..]) if is_number(*first) && rest.iter().all(|other| other == first) => {
                self.enclosed("splat (", &[*first], ")");
            }
            _ => self.enclosed("<", elements, ">"),
        }
    }

    /// Prints a mask with its type. An undefined lane is always `poison`, and there is no `splat`.
    pub(super) fn shuffle_mask(&mut self, mask: ConstId) {
        let ty = self.ctx.constants.ty(mask);
        self.ty(ty);
        let ctx = self.ctx;
        let lanes = 0..ctx.types.element_count(ty).unwrap_or(0);
        let is_defined = |lane: u64| ctx.element_bits(mask, lane).is_some();
        if ctx.constants.is_zero(mask) {
            return self.word(" zeroinitializer");
        }
        if ctx.constants.is_undefined(mask) || !lanes.clone().any(is_defined) {
            return self.word(" poison");
        }
        self.word(" <");
        for lane in lanes {
            self.out.comma(lane as usize).str("i32 ");
            match ctx.element_bits(mask, lane) {
                Some(index) => self.out.number(index),
                None => self.out.str("poison"),
            };
        }
        self.word(">");
    }

    fn constant_gep(&mut self, gep: &ConstGep) {
        self.word("getelementptr");
        self.flags(gep.flags);
        if let Some([lower, upper]) = gep.in_range {
            self.word(" inrange(");
            self.integer(lower, true);
            self.word(", ");
            self.integer(upper, true);
            self.word(")");
        }
        self.word(" (");
        self.ty(gep.source);
        self.enclosed(", ", &gep.operands, ")");
    }

    fn block_address(&mut self, function: GlobalId, block: BlockId) {
        self.word("blockaddress(");
        self.global_name(function);
        self.word(", ");
        let name = self.module.bodies.get(function).map_or(&[][..], |body| body.name(block.into()));
        self.local_name(self.shared.numbering.addressed_block(function, block), name);
        self.word(")");
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.word("asm ");
        let options = [
            (asm.side_effect, "sideeffect"),
            (asm.align_stack, "alignstack"),
            (asm.intel_dialect, "inteldialect"),
            (asm.unwind, "unwind"),
        ];
        for (_, keyword) in options.into_iter().filter(|option| option.0) {
            self.out.word(keyword);
        }
        self.out.quoted(&asm.text).str(", ").quoted(&asm.constraints);
    }
}
