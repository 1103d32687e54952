//! Turns bytes into an instruction.

use smallvec::SmallVec;

use crate::format::{Extension, Field, Fields, Format, Frame, leading_word};
use crate::scalar_codes::{self, FIRST_VECTOR, HIGH_HALF, LITERAL};
use crate::table::{self, Forms, Row, Slot, Spec};
use crate::{
    Accepts, Dual, Effects, Encoding, Error, Generation, Inst, Modifier, Modifiers, NsaAddresses, Operand,
    Reg, Target, Type, shape, slot,
};

impl Inst {
    /// Reads the instruction at the start of `bytes`, and gives its length too.
    pub fn decode(bytes: &[u8], target: &Target) -> Result<(Inst, usize), Error> {
        let word = leading_word(bytes);
        let invalid = || {
            Error::new(format!("{:#010x} starts no valid {} instruction", word as u32, target.processor.name))
        };
        let (inst, dwords) = Decoder::new(bytes, target).and_then(Decoder::run).ok_or_else(invalid)?;
        if 4 * dwords > bytes.len() {
            return Err(Error::new("the code ends in the middle of an instruction"));
        }
        Ok((inst, 4 * dwords))
    }
}

struct Decoder<'a> {
    target: &'a Target,
    row: &'static Row,
    extension: Extension,
    frame: Frame,
    fields: Fields,
    /// What follows the fixed part: a literal, or image addresses. Zeros beyond the end of the code.
    rest: u128,
    /// How many dwords of `rest` belong to the instruction.
    rest_dwords: usize,
}

fn find_row(word: u128, target: &Target) -> Option<(&'static Row, Frame, Fields)> {
    Format::ALL.into_iter().find_map(|format| {
        let frame = format.frame(target).filter(|frame| frame.matches(word as u32))?;
        let fields = frame.unpack(word);
        Some((table::by_opcode(format, fields[Field::Opcode], target)?, frame, fields))
    })
}

impl<'a> Decoder<'a> {
    fn new(bytes: &[u8], target: &'a Target) -> Option<Self> {
        let word = leading_word(bytes);
        let (row, frame, fields) = find_row(word, target)?;
        let extension = match fields[Field::Src0] {
            scalar_codes::SDWA if row.forms.contains(Forms::SDWA) => Extension::Sdwa,
            scalar_codes::DPP if row.forms.contains(Forms::DPP) => Extension::Dpp,
            scalar_codes::DPP8 | scalar_codes::DPP8_FETCH_INACTIVE if row.forms.contains(Forms::DPP) => {
                Extension::Dpp8
            }
            _ => Extension::None,
        };
        let frame = frame.extended(row.format, extension);
        let fields = if extension == Extension::None { fields } else { frame.unpack(word) };
        let rest = leading_word(bytes.get(4 * frame.dwords()..).unwrap_or_default());
        Some(Decoder { target, row, extension, frame, fields, rest, rest_dwords: 0 })
    }

    fn run(mut self) -> Option<(Inst, usize)> {
        let inst = if self.row.format == Format::Vopd { self.pair()? } else { self.single()? };
        Some((inst, self.frame.dwords() + self.rest_dwords))
    }

    fn pair(&mut self) -> Option<Inst> {
        self.fields[Field::Vdst] |= !self.fields[Field::VdstX] & 1;
        let second = self.single()?;
        self.row = table::by_opcode(Format::Vopd, self.fields[Field::OpcodeX], self.target)?;
        for (plain, first) in
            [(Field::Vdst, Field::VdstX), (Field::Src0, Field::Src0X), (Field::Src1, Field::Src1X)]
        {
            self.fields[plain] = self.fields[first];
        }
        let [a, b, c, _] = second.srcs;
        Some(Inst {
            dual: Some(Box::new(Dual { op: second.op, def: second.defs[0], srcs: [a, b, c] })),
            ..self.single()?
        })
    }

    fn single(&mut self) -> Option<Inst> {
        let mut inst = Inst::new(self.row.op, &[], &[]);
        inst.encoding = self.encoding();
        self.modifiers(&mut inst.mods);
        // The length of an address depends on the base, which assembly puts after it.
        for spec in self.row.shape().iter().rev().filter(|spec| spec.slot != Slot::Modifier) {
            let dwords = shape::dwords(spec, self.row, &inst, self.target);
            if let Some(dwords) = dwords.filter(|_| self.is_present(spec)) {
                let operand = self.operand(spec, dwords, &mut inst.mods)?;
                spec.slot.set(&mut inst, operand);
            }
        }
        match self.row.format {
            Format::Smem => self.scalar_offset(&mut inst)?,
            format if format.is_image() => self.image_addresses(&mut inst)?,
            _ => {}
        }
        Some(inst)
    }

    fn encoding(&self) -> Encoding {
        let is_long_form = self.row.format.is_e64() && self.row.forms.contains(Forms::SUFFIX);
        match (self.extension, is_long_form) {
            (Extension::None, false) => Encoding::Shortest,
            (Extension::None, true) => Encoding::E64,
            (Extension::Sdwa, _) => Encoding::Sdwa,
            (Extension::Dpp, false) => Encoding::Dpp,
            (Extension::Dpp, true) => Encoding::E64Dpp,
            (Extension::Dpp8, false) => Encoding::Dpp8,
            (Extension::Dpp8, true) => Encoding::E64Dpp8,
        }
    }

    fn modifiers(&self, mods: &mut Modifiers) {
        let (row, forms) = (self.row, self.row.forms);
        for &modifier in
            Modifier::ALL.iter().filter(|modifier| self.frame.capacity(Field::Mod(**modifier)) != 0)
        {
            mods.set(modifier, self.fields[Field::Mod(modifier)]);
        }
        mods.fi |= self.extension == Extension::Dpp8
            && self.fields[Field::Src0] == scalar_codes::DPP8_FETCH_INACTIVE;
        if row.source_count() < 2 {
            mods.src1_sel = Modifiers::DEFAULT.src1_sel;
        }
        if row.op.byte_float_source_bits().is_some() {
            mods.dst_unused = Modifiers::DEFAULT.dst_unused;
        }
        if row.format == Format::Vop3p && !row.op.effects().contains(Effects::PACKED) {
            mods.abs = std::mem::take(&mut mods.neg_hi);
        }
        if forms.contains(Forms::BITOP3) {
            mods.bitop3 = mods.neg | mods.abs << 3 | mods.omod << 6;
            (mods.neg, mods.abs, mods.omod) = (0, 0, 0);
        }
        if forms.contains(Forms::TWO_OFFSETS) {
            (mods.offset, mods.offset1) = (mods.offset & 0xff, (mods.offset >> 8) as u8);
        }
        if shape::has_signed_offset(row, self.target) {
            let unused = self.frame.capacity(Field::Mod(Modifier::Offset)).leading_zeros();
            mods.offset = mods.offset << unused >> unused;
        }
        if row.is_atomic() {
            (mods.glc, mods.th) = (false, mods.th & !1);
        }
        if shape::is_ray_query(row.op) {
            (mods.dmask, mods.unorm, mods.r128) = (0, false, false);
        }
    }

    fn is_present(&self, spec: &Spec) -> bool {
        let (format, fields) = (self.row.format, &self.fields);
        let base_is_off =
            |has_address| fields[Field::Base] == shape::no_base_code(format, has_address, self.target);
        match (spec.field, format) {
            _ if spec.slot == Slot::Def(0) && self.row.is_atomic() => {
                (fields[Field::Mod(Modifier::Glc)] | fields[Field::Mod(Modifier::Th)]) & 1 != 0
            }
            (Field::Base, Format::Global | Format::Scratch) => !base_is_off(true) && !base_is_off(false),
            (Field::Addr, Format::Scratch) if self.frame.capacity(Field::HasAddr) != 0 => {
                fields[Field::HasAddr] != 0
            }
            (Field::Addr, Format::Scratch) => base_is_off(true),
            (Field::Soffset, Format::Smem) if self.target.generation() < Generation::Gfx10 => {
                fields[Field::HasSoffset] != 0
            }
            (Field::Soffset, Format::Smem) => fields[Field::Soffset] != scalar_codes::null(self.target),
            (_, Format::Export) => {
                matches!(spec.slot, Slot::Src(index) if fields[Field::Enabled] >> index & 1 != 0)
            }
            _ => true,
        }
    }

    /// The operand's code as a 9-bit source field would hold it.
    fn code(&self, spec: &Spec) -> u32 {
        let is_compressed = self.fields[Field::Mod(Modifier::Compr)] != 0;
        let field = match spec.field {
            Field::Literal => return LITERAL,
            Field::Vcc if self.fields[Field::HasSdst] != 0 => Field::Sdst,
            Field::Vcc => return Reg::VCC.index().into(),
            Field::Src0 if self.extension != Extension::None => Field::ExtendedSrc0,
            Field::Src1 if is_compressed => Field::Src0,
            Field::Src2 | Field::Src3 if is_compressed => Field::Src1,
            field => field,
        };
        let takes_vectors = spec.info.accepts.intersects(Accepts::VGPR | Accepts::AGPR);
        let is_scalar = self.fields[Field::ScalarSrcs] & u32::from(spec.slot.bit()) != 0;
        let is_vector = self.frame.capacity(field) < FIRST_VECTOR && takes_vectors && !is_scalar;
        self.fields[field] + if is_vector { FIRST_VECTOR } else { 0 }
    }

    fn operand(&mut self, spec: &Spec, dwords: u8, mods: &mut Modifiers) -> Option<Operand> {
        let (code, ty) = (self.code(spec), spec.info.ty);
        let accepts = shape::accepts(spec, self.extension, self.row, self.target);
        if matches!(ty, Type::Immediate | Type::Label) {
            return Some(Operand::Const(code.into()));
        }
        if code >= FIRST_VECTOR {
            return self.vector_register(spec, code - FIRST_VECTOR, dwords, mods).map(Operand::Reg);
        }
        if code == LITERAL && accepts.contains(Accepts::LITERAL) {
            self.rest_dwords = 1;
            let dword = self.rest as u32;
            let is_plain = spec.field == Field::Literal && ty.literal_value(dword) == dword.into();
            return Some(if is_plain {
                Operand::Const(dword.into())
            } else {
                ty.literal_operand(dword, self.target)
            });
        }
        match ty.inline_value(code, self.target) {
            Some(value) => accepts.contains(Accepts::INLINE).then_some(Operand::Const(value)),
            None if accepts.contains(Accepts::SGPR) => {
                scalar_codes::decode(code, dwords, self.target).map(Operand::Reg)
            }
            None => None,
        }
    }

    fn vector_register(&self, spec: &Spec, mut number: u32, dwords: u8, mods: &mut Modifiers) -> Option<Reg> {
        let accepts = spec.info.accepts;
        if accepts.contains(Accepts::HALF) && self.row.format.is_e32() && number & HIGH_HALF != 0 {
            mods.op_sel |= spec.slot.bit();
            number &= !HIGH_HALF;
        }
        let is_agpr = match spec.field {
            _ if !accepts.contains(Accepts::AGPR) => accepts.contains(Accepts::VGPR).then_some(false)?,
            _ if !accepts.contains(Accepts::VGPR) => true,
            Field::Src0 | Field::Src1 => self.fields[Field::AccSrcs] & u32::from(spec.slot.bit()) != 0,
            _ => self.fields[Field::Acc] != 0,
        };
        let make = if is_agpr { Reg::agpr } else { Reg::vgpr };
        (number + u32::from(dwords) <= FIRST_VECTOR).then(|| make(number as u16, dwords))
    }

    /// Before gfx10 the offset field may hold a register, and before gfx8 it counts dwords.
    fn scalar_offset(&mut self, inst: &mut Inst) -> Option<()> {
        let generation = self.target.generation();
        if generation >= Generation::Gfx10 || self.row.spec(Slot::Src(slot::SOFFSET as u8)).is_none() {
            return Some(());
        }
        let (field, has_soffset) =
            (self.fields[Field::Mod(Modifier::Offset)], self.fields[Field::HasSoffset] != 0);
        let scale = if generation <= Generation::Gfx7 { 4 } else { 1 };
        if self.fields[Field::OffsetIsImm] != 0 {
            inst.mods.offset *= scale;
            inst.mods.zero_offset = has_soffset && field == 0;
        } else if field == LITERAL && generation == Generation::Gfx7 {
            self.rest_dwords = 1;
            inst.mods.offset = (self.rest as u32).checked_mul(4)? as i32;
        } else {
            inst.mods.offset = 0;
            if !has_soffset {
                inst.srcs[slot::SOFFSET] = scalar_codes::decode(field, 1, self.target)?.into();
            }
        }
        Some(())
    }

    fn image_addresses(&mut self, inst: &mut Inst) -> Option<()> {
        let mut lengths = shape::image_address_lengths(inst.op, &inst.mods, self.target);
        self.rest_dwords = self.fields[Field::NsaDwords] as usize;
        let (further, listed) = match self.target.generation() {
            Generation::Gfx12 => (
                self.fields[Field::MoreAddrs].into(),
                shape::image_address_limit(self.row.format, self.target),
            ),
            _ => (self.rest, 1 + 4 * self.rest_dwords),
        };
        if lengths.len() > listed {
            let run = lengths.drain(listed - 1..).sum();
            lengths.push(run);
        }
        let numbers = (further << 8 | u128::from(self.fields[Field::Addr])).to_le_bytes();
        let in_range = |(number, length): (u8, u8)| {
            (u32::from(number) + u32::from(length) <= FIRST_VECTOR).then(|| Reg::vgpr(number.into(), length))
        };
        let regs: SmallVec<[Reg; 13]> =
            numbers.into_iter().zip(lengths).map(in_range).collect::<Option<_>>()?;
        inst.srcs[slot::ADDRESS] = (*regs.first()?).into();
        inst.mods.nsa = NsaAddresses::new(&regs[1..])?;
        Some(())
    }
}
