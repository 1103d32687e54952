//! Encodes registers and constants.

use super::{Attempt, Encoder, Refusal, require};
use crate::format::{Extension, Field, Format};
use crate::scalar_codes::{self, FIRST_VECTOR, HIGH_HALF, LITERAL};
use crate::table::{Forms, Slot, Spec};
use crate::{Accepts, Class, Features, Generation, Operand, Reg, RegFile, Type, shape};

const SLOTS: [Slot; 6] = [Slot::Def(0), Slot::Def(1), Slot::Src(0), Slot::Src(1), Slot::Src(2), Slot::Src(3)];

impl Encoder<'_> {
    pub(super) fn operands(&mut self) -> Attempt {
        for slot in SLOTS {
            require(
                slot.get(self.inst).is_none() || self.row.has(slot),
                Refusal::Operand(slot, "is one too many"),
            )?;
        }
        for spec in self.row.shape().iter().filter(|spec| spec.slot != Slot::Modifier) {
            let refusal = |why| Refusal::Operand(spec.slot, why);
            let accepts = shape::accepts(spec, self.extension, self.row, self.target);
            let code = match (spec.slot.get(self.inst), shape::dwords(spec, self.row, self.inst, self.target))
            {
                (Operand::None, dwords) if dwords.is_none() || self.is_optional(spec) => continue,
                (Operand::None, _) => Err("is missing"),
                (_, None) => Err("has no use with these modifiers"),
                (Operand::Reg(reg), Some(dwords)) => self.register(spec, accepts, reg, dwords),
                (Operand::Const(value), _) => self.constant(spec, accepts, value),
                (Operand::Literal(dword), _) => self.literal(accepts, dword),
            };
            self.store(spec, code.map_err(refusal)?).map_err(refusal)?;
        }
        Ok(())
    }

    fn is_optional(&self, spec: &Spec) -> bool {
        match (spec.field, self.row.format) {
            (Field::Soffset, _) | (_, Format::Export) | (Field::Vcc, Format::Vopd) => true,
            (Field::Base, Format::Global | Format::Scratch) | (Field::Addr, Format::Scratch) => true,
            (Field::Data, format) if format.is_image() && self.row.op.name().starts_with("image_sample") => {
                self.target.generation() >= Generation::Gfx10
            }
            _ => spec.slot == Slot::Def(0) && self.row.is_atomic(),
        }
    }

    /// Puts a source code in the operand's field.
    fn store(&mut self, spec: &Spec, code: u32) -> Result<(), &'static str> {
        let vcc = u32::from(Reg::VCC.index());
        let is_sdwa = self.extension == Extension::Sdwa;
        match spec.field {
            Field::Literal => return Ok(()),
            Field::Vcc if code == vcc => return Ok(()),
            Field::Vcc if self.frame.capacity(Field::HasSdst) != 0 && spec.slot == Slot::Def(0) => {
                (self.fields[Field::HasSdst], self.fields[Field::Sdst]) = (1, code);
                return Ok(());
            }
            Field::Vcc => return Err("must be vcc"),
            Field::Src0 | Field::Src1 if is_sdwa && code < FIRST_VECTOR => {
                self.fields[Field::ScalarSrcs] |= u32::from(spec.slot.bit());
            }
            _ => {}
        }
        let extended = spec.field == Field::Src0 && self.extension != Extension::None;
        let field = if extended { Field::ExtendedSrc0 } else { spec.field };
        let room = match (field, self.row.format) {
            // The pair's other result implies the lowest bit.
            (Field::Vdst, Format::Vopd) => self.frame.capacity(Field::VdstX),
            // Before gfx9 the register goes in the offset field.
            (Field::Soffset, Format::Smem) => self.frame.capacity(Field::Data),
            _ => self.frame.capacity(field),
        };
        // A field that holds only vector registers lacks the bit that marks them.
        let code = if room < FIRST_VECTOR { code % FIRST_VECTOR } else { code };
        if code & !room != 0 {
            return Err("does not fit its field");
        }
        self.fields[field] = code;
        Ok(())
    }

    fn register(&mut self, spec: &Spec, accepts: Accepts, reg: Reg, dwords: u8) -> Result<u32, &'static str> {
        let (kind, refusal) = match reg.file() {
            RegFile::Scalar => (Accepts::SGPR, "cannot be a scalar register"),
            RegFile::Vector => (Accepts::VGPR, "cannot be a VGPR"),
            RegFile::Accumulator => (Accepts::AGPR, "cannot be an AGPR"),
        };
        // These take a constant or `m0`.
        let names_barrier = self.row.format == Format::Sop1
            && spec.field == Field::Src0
            && self.row.op.name().contains("barrier");
        // From gfx11 on these count only their immediate.
        let needs_null = self.target.generation() >= Generation::Gfx11
            && self.row.op.class() == Class::Control
            && spec.field == Field::Sdst;
        if !accepts.contains(kind) || (names_barrier && reg != Reg::M0) || (needs_null && reg != Reg::NULL) {
            return Err(refusal);
        }
        if reg.count() != dwords && !reg.is_sizeless() {
            return Err("has the wrong number of registers");
        }
        if reg.is_scalar() { self.scalar_register(spec, reg) } else { self.vector_register(spec, reg) }
    }

    fn scalar_register(&mut self, spec: &Spec, reg: Reg) -> Result<u32, &'static str> {
        let reg = if reg.is_sizeless() { reg.with_count(1) } else { reg };
        let code = scalar_codes::encode(reg, self.target).ok_or("is a register that the chip lacks")?;
        if code % u32::from(reg.count()).next_power_of_two().min(4) != 0 {
            return Err("is not aligned");
        }
        match spec.slot {
            Slot::Def(_)
                if reg == Reg::M0
                    && (self.row.format == Format::Smem || self.row.op.name().starts_with("v_read")) =>
            {
                return Err("cannot be m0");
            }
            Slot::Def(_) if code >= u32::from(Reg::FLAT_SCRATCH.index()) => return Err("is read-only"),
            Slot::Src(_) if reg != Reg::NULL && !self.scalars.contains(&reg) => self.scalars.push(reg),
            _ => {}
        }
        Ok(code)
    }

    fn vector_register(&mut self, spec: &Spec, reg: Reg) -> Result<u32, &'static str> {
        let mut number = u32::from(reg.number());
        if number + u32::from(reg.count()) > FIRST_VECTOR || reg.indices().end > Reg::INDEX_LIMIT {
            return Err("runs past the last register");
        }
        if reg.count() > 1 && number % 2 != 0 && self.target.has_feature(Features::CDNA2) {
            return Err("must start at an even register");
        }
        if spec.info.accepts.contains(Accepts::VGPR | Accepts::AGPR) {
            self.choose_file(spec, reg.file() == RegFile::Accumulator)?;
        }
        if spec.info.accepts.contains(Accepts::HALF) && self.row.format.is_e32() {
            if number >= HIGH_HALF {
                return Err("must be below v128 in this encoding");
            }
            if self.row.forms.contains(Forms::TRUE16) && self.mods.op_sel & spec.slot.bit() != 0 {
                self.mods.op_sel &= !spec.slot.bit();
                number |= HIGH_HALF;
            }
        }
        Ok(FIRST_VECTOR + number)
    }

    fn choose_file(&mut self, spec: &Spec, is_agpr: bool) -> Result<(), &'static str> {
        if matches!(spec.field, Field::Src0 | Field::Src1) {
            self.fields[Field::AccSrcs] |= u32::from(is_agpr) * u32::from(spec.slot.bit());
        } else if *self.accumulators.get_or_insert(is_agpr) == is_agpr {
            self.fields[Field::Acc] = is_agpr.into();
        } else {
            return Err("must be in the same register file as the result");
        }
        Ok(())
    }

    fn constant(&mut self, spec: &Spec, accepts: Accepts, value: u64) -> Result<u32, &'static str> {
        let ty = spec.info.ty;
        if spec.field == Field::Imm {
            let fits = (i64::from(i16::MIN)..=u16::MAX.into()).contains(&(value as i64))
                || i16::try_from(value as i32).is_ok() && value >> 32 == 0;
            return if fits { Ok(u32::from(value as u16)) } else { Err("does not fit in 16 bits") };
        }
        if ty == Type::Immediate {
            return u8::try_from(value).map(u32::from).map_err(|_| "is out of range");
        }
        match ty.inline_code(value, self.target).filter(|_| spec.field != Field::Literal) {
            Some(code) if accepts.contains(Accepts::INLINE) => Ok(code),
            _ if !accepts.intersects(Accepts::INLINE | Accepts::LITERAL) => Err("cannot be a constant"),
            _ => self.literal(accepts, ty.literal(value).ok_or("does not fit in a 32-bit literal")?),
        }
    }

    fn literal(&mut self, accepts: Accepts, dword: u32) -> Result<u32, &'static str> {
        if !accepts.contains(Accepts::LITERAL) {
            let early = self.target.generation() < Generation::Gfx10 && self.row.format.is_e64();
            return Err(if early {
                "cannot be a literal in VOP3 before gfx10"
            } else {
                "cannot be a literal"
            });
        }
        if *self.literal.get_or_insert(dword) == dword { Ok(LITERAL) } else { Err("is a second literal") }
    }
}
