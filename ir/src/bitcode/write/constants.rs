//! Blocks of constants.

use bcforge_bitstream::Writer;
use bcforge_bitstream::codes::block::CONSTANTS_BLOCK_ID;
use bcforge_bitstream::codes::constants::*;

use super::abbreviations::{Abbreviations, WIDE};
use super::numbers::Numbers;
use crate::bitcode::encoding::{encode_flags, encode_signed};
use crate::model::constants::little_endian;
use crate::version::since;
use crate::{ConstGep, ConstId, Constant, Context, Flags, FloatKind, InlineAsm, Module, Op, Type, TypeId};

/// The words of an integer of any width. There is at least one.
pub(super) fn wide_words(ctx: &Context, id: ConstId) -> impl ExactSizeIterator<Item = u64> + '_ {
    let words = ctx.constants.words(id).filter(|words| !words.is_empty()).unwrap_or(&[0]);
    words.iter().map(|&word| encode_signed(word as i64))
}

/// A width, then two integers of it.
pub(super) fn push_range(fields: &mut Vec<u64>, ctx: &Context, bounds: [ConstId; 2]) {
    let bits = ctx.types.primitive_bits(ctx.constants.ty(bounds[0]));
    fields.push(bits);
    if bits <= 64 {
        return fields.extend(bounds.map(|bound| encode_signed(ctx.as_i64(bound).unwrap_or(0))));
    }
    let [lower, upper] = bounds.map(|bound| wide_words(ctx, bound));
    fields.push((upper.len() as u64) << 32 | lower.len() as u64);
    fields.extend(lower.chain(upper));
}

struct Encoder<'a> {
    module: &'a Module,
    numbers: &'a Numbers,
    value_of: &'a dyn Fn(ConstId) -> u64,
    fields: Vec<u64>,
}

/// Writes `constants`, if there are any. `value_of` numbers them and their operands.
pub(super) fn write_block(
    out: &mut Writer,
    abbreviations: &Abbreviations,
    module: &Module,
    numbers: &Numbers,
    constants: &[ConstId],
    value_of: &dyn Fn(ConstId) -> u64,
) {
    if constants.is_empty() {
        return;
    }
    let mut encoder = Encoder { module, numbers, value_of, fields: Vec::new() };
    let mut current = TypeId::VOID;
    out.enter(CONSTANTS_BLOCK_ID, WIDE);
    for &id in constants {
        let ty = module.ctx.constants.ty(id);
        if std::mem::replace(&mut current, ty) != ty {
            abbreviations.constants.write(out, CST_CODE_SETTYPE, &[numbers.ty(ty)]);
        }
        encoder.fields.clear();
        let code = encoder.encode(id);
        abbreviations.constants.write(out, code, &encoder.fields);
    }
    out.leave();
}

impl Encoder<'_> {
    fn with(&mut self, code: u32, fields: &[u64]) -> u32 {
        self.fields.extend_from_slice(fields);
        code
    }

    fn type_of(&self, id: ConstId) -> u64 {
        self.numbers.ty(self.module.ctx.constants.ty(id))
    }

    fn push_values(&mut self, code: u32, operands: &[ConstId]) -> u32 {
        self.fields.extend(operands.iter().map(|&operand| (self.value_of)(operand)));
        code
    }

    fn push_typed(&mut self, code: u32, operands: &[ConstId]) -> u32 {
        operands
            .iter()
            .for_each(|&operand| self.fields.extend([self.type_of(operand), (self.value_of)(operand)]));
        code
    }

    /// Gathers the fields of a constant's record, and returns its code.
    fn encode(&mut self, id: ConstId) -> u32 {
        let ctx = &self.module.ctx;
        let ty = ctx.constants.ty(id);
        match &ctx.constants[id] {
            Constant::Null | Constant::Int(0) | Constant::Float([0, 0]) | Constant::Global(_) => {
                CST_CODE_NULL
            }
            Constant::Undef => CST_CODE_UNDEF,
            Constant::Poison => CST_CODE_POISON,
            Constant::Int(_) => self.with(CST_CODE_INTEGER, &[encode_signed(ctx.as_i64(id).unwrap_or(0))]),
            Constant::WideInt(_) => {
                self.with(CST_CODE_WIDE_INTEGER, &wide_words(ctx, id).collect::<Vec<u64>>())
            }
            Constant::Float([low, high]) => match ctx.types.float_kind(ty) {
                Some(FloatKind::X86Fp80) => {
                    self.with(CST_CODE_FLOAT, &[high << 48 | low >> 16, low & 0xFFFF])
                }
                Some(FloatKind::Fp128 | FloatKind::PpcFp128) => self.with(CST_CODE_FLOAT, &[*low, *high]),
                _ => self.with(CST_CODE_FLOAT, &[*low]),
            },
            // A number under a vector type stands in every lane.
            Constant::Splat(element) => self.encode(*element),
            Constant::Data(bytes) => self.data(ty, bytes),
            Constant::Aggregate(elements) => self.push_values(CST_CODE_AGGREGATE, elements),
            Constant::Cast(op, value) => {
                self.fields.push(op.code());
                self.push_typed(CST_CODE_CE_CAST, &[*value])
            }
            Constant::Binary(op, flags, [left, right]) => {
                self.fields.extend([op.code(), (self.value_of)(*left), (self.value_of)(*right)]);
                self.fields.extend((!flags.is_empty()).then(|| encode_flags(Op::Binary(*op), *flags)));
                CST_CODE_CE_BINOP
            }
            Constant::Gep(gep) => self.gep(gep),
            Constant::ExtractElement(operands) => self.push_typed(CST_CODE_CE_EXTRACTELT, operands),
            Constant::InsertElement([values @ .., index]) => {
                self.push_values(CST_CODE_CE_INSERTELT, values);
                self.push_typed(CST_CODE_CE_INSERTELT, &[*index])
            }
            Constant::ShuffleVector(operands) => {
                self.fields.push(self.type_of(operands[0]));
                self.push_values(CST_CODE_CE_SHUFVEC_EX, operands)
            }
            Constant::BlockAddress(function, block) => {
                let place = self
                    .module
                    .bodies
                    .get(*function)
                    .and_then(|body| body.layout.iter().position(|it| it == block));
                self.push_typed(CST_CODE_BLOCKADDRESS, &[self.module.globals[*function].address()]);
                self.with(CST_CODE_BLOCKADDRESS, &[place.map_or(u32::MAX.into(), |place| place as u64)])
            }
            Constant::DsoLocalEquivalent(global) => {
                self.push_typed(CST_CODE_DSO_LOCAL_EQUIVALENT, &[*global])
            }
            Constant::NoCfi(global) => self.push_typed(CST_CODE_NO_CFI_VALUE, &[*global]),
            Constant::PtrAuth([operands @ .., _])
                if !self.numbers.version.has(since::DEACTIVATION_SYMBOLS) =>
            {
                self.push_values(CST_CODE_PTRAUTH, operands)
            }
            Constant::PtrAuth(operands) => self.push_values(CST_CODE_PTRAUTH2, operands),
            Constant::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    fn data(&mut self, ty: TypeId, bytes: &[u8]) -> u32 {
        let ctx = &self.module.ctx;
        if !matches!(ctx.types[ty], Type::Array { element: TypeId::I8, .. }) {
            self.fields.extend(bytes.chunks(ctx.data_element_bytes(ty).unwrap_or(1)).map(little_endian));
            return CST_CODE_DATA;
        }
        let text = bytes.strip_suffix(&[0]).filter(|text| !text.contains(&0));
        self.fields.extend(text.unwrap_or(bytes).iter().map(|&byte| u64::from(byte)));
        if text.is_some() { CST_CODE_CSTRING } else { CST_CODE_STRING }
    }

    fn gep(&mut self, gep: &ConstGep) -> u32 {
        if !self.numbers.version.has(since::GEP_FLAGS) {
            let is_in_bounds = gep.flags.contains(Flags::INBOUNDS);
            self.fields.push(self.numbers.ty(gep.source));
            let code = if is_in_bounds { CST_CODE_CE_INBOUNDS_GEP } else { CST_CODE_CE_GEP_OLD };
            return self.push_typed(code, &gep.operands);
        }
        self.fields.extend([self.numbers.ty(gep.source), encode_flags(Op::Gep(gep.source), gep.flags)]);
        let Some(bounds) = gep.in_range else { return self.push_typed(CST_CODE_CE_GEP, &gep.operands) };
        push_range(&mut self.fields, &self.module.ctx, bounds);
        self.push_typed(CST_CODE_CE_GEP_WITH_INRANGE, &gep.operands)
    }

    fn inline_asm(&mut self, asm: &InlineAsm) -> u32 {
        let options = [asm.side_effect, asm.align_stack, asm.intel_dialect, asm.unwind];
        self.fields.extend([
            self.numbers.ty(asm.ty),
            (0..).zip(options).map(|(bit, set)| u64::from(set) << bit).sum(),
        ]);
        for text in [&asm.text, &asm.constraints] {
            self.fields.push(text.len() as u64);
            self.fields.extend(text.iter().map(|&byte| u64::from(byte)));
        }
        CST_CODE_INLINEASM
    }
}
