//! What is particular to vector ALU instructions: source modifiers, extensions, pairs and the constant bus.

use super::{Attempt, Encoder, Refusal, candidates, require};
use crate::format::{Extension, Field, Format};
use crate::table::{Forms, Slot};
use crate::{Accepts, Dual, Effects, Generation, Inst, Modifier, Modifiers, Reg, op, scalar_codes, syntax};

impl Encoder<'_> {
    pub(super) fn vector(&mut self) -> Attempt {
        let is_packed = self.row.op.effects().contains(Effects::PACKED);
        if self.has_modifiers || is_packed || self.extension != Extension::None {
            self.check_modifiers()?;
        }
        self.move_modifiers();
        self.announce_extension()?;
        if self.row.format == Format::Vop3 && !self.row.has(Slot::Def(0)) && self.writes_exec() {
            self.fields[Field::Vdst] = Reg::EXEC.index().into();
        }
        if let Some(dual) = &self.inst.dual {
            self.pair(dual)?;
        }
        self.check_constant_bus()
    }

    fn writes_exec(&self) -> bool {
        self.row.op.effects().contains(Effects::WRITES_EXEC)
    }

    /// Refuses the modifiers that the format has a field for, but this operation does not take.
    fn check_modifiers(&self) -> Attempt {
        let (row, mods, forms) = (self.row, &self.mods, self.row.forms);
        let mask_of = |accepts| -> u8 {
            row.shape()
                .iter()
                .filter(|spec| spec.info.accepts.contains(accepts))
                .map(|spec| spec.slot.bit())
                .sum()
        };
        let (floats, sources) = (mask_of(Accepts::FLOAT_MODIFIERS), !(!0u8 << row.source_count().min(3)));
        let packed_negation = if forms.contains(Forms::NEG_LO) { sources } else { 0 };
        let selectable = if forms.intersects(Forms::ANY_OP_SEL) { syntax::op_sel_mask(row) } else { 0 };
        let usual_op_sel_hi = if row.op.effects().contains(Effects::PACKED) { 0b111 } else { 0 };
        let is_sdwa = self.extension == Extension::Sdwa;
        let writes_whole =
            (mods.dst_sel, mods.dst_unused) == (Modifiers::DEFAULT.dst_sel, Modifiers::DEFAULT.dst_unused);
        let allowed = [
            (Modifier::DstSel, writes_whole || row.has_result_selector()),
            (Modifier::Abs, mods.abs & !floats == 0),
            (Modifier::Neg, mods.neg & !(floats | packed_negation) == 0),
            (Modifier::NegHi, mods.neg_hi & !packed_negation == 0),
            (Modifier::Sext, mods.sext & (floats | !sources) == 0 || row.op == op::V_CNDMASK_B32),
            (Modifier::Src1Sel, sources > 1 || mods.src1_sel == Modifiers::DEFAULT.src1_sel),
            (Modifier::Clamp, !mods.clamp || forms.contains(Forms::CLAMP) || is_sdwa),
            (Modifier::Omod, mods.omod == 0 || forms.contains(Forms::OMOD)),
            (Modifier::OpSel, mods.op_sel & !selectable == 0),
            (Modifier::OpSelHi, mods.op_sel_hi == usual_op_sel_hi || forms.contains(Forms::OP_SEL_HI)),
            (Modifier::Blgp, mods.blgp == 0 || !row.op.effects().contains(Effects::READS_DEF)),
            (Modifier::DppCtrl, self.is_valid_dpp_control()),
        ];
        allowed.into_iter().try_for_each(|(modifier, allowed)| require(allowed, Refusal::Modifier(modifier)))
    }

    /// 64-bit operands move between lanes only by `row_newbcast`.
    fn is_valid_dpp_control(&self) -> bool {
        let code = self.mods.dpp_ctrl;
        let is_wide = self
            .row
            .shape()
            .iter()
            .any(|spec| spec.info.dwords == 2 && spec.info.accepts.contains(Accepts::VGPR));
        let mut controls =
            syntax::dpp_controls(self.target).filter(|(name, ..)| !is_wide || *name == "row_newbcast");
        self.extension != Extension::Dpp
            || (code <= 0xff && !is_wide)
            || controls
                .any(|(_, first, numbers)| (first..=first + numbers.end() - numbers.start()).contains(&code))
    }

    /// Moves modifiers into the fields that they borrow.
    fn move_modifiers(&mut self) {
        let mods = &mut *self.mods;
        if self.row.format == Format::Vop3p {
            mods.neg_hi |= std::mem::take(&mut mods.abs);
            mods.op_sel_hi |= 0b111 & (0b111 << self.row.source_count());
        } else if self.row.op.effects().contains(Effects::PACKED) {
            mods.op_sel_hi = 0;
        }
        if self.row.forms.contains(Forms::BITOP3) {
            let table = std::mem::take(&mut mods.bitop3);
            (mods.neg, mods.abs, mods.omod) = (table & 7, table >> 3 & 7, table >> 6);
        }
        if self.extension == Extension::Sdwa && self.row.source_count() < 2 {
            mods.src1_sel = 0;
        }
        if self.extension == Extension::Sdwa && self.row.op.byte_float_source_bits().is_some() {
            mods.dst_unused = 0;
        }
    }

    fn announce_extension(&mut self) -> Attempt {
        self.fields[Field::Src0] = match self.extension {
            Extension::None => return Ok(()),
            Extension::Sdwa => scalar_codes::SDWA,
            Extension::Dpp => scalar_codes::DPP,
            Extension::Dpp8 if std::mem::take(&mut self.mods.fi) => scalar_codes::DPP8_FETCH_INACTIVE,
            Extension::Dpp8 => scalar_codes::DPP8,
        };
        let exists = self.extension != Extension::Dpp8 || self.target.generation() >= Generation::Gfx10;
        require(exists, Refusal::Whole("DPP8 needs gfx10"))
    }

    /// Moves this half to the first half's fields, and fills the plain ones with the second.
    fn pair(&mut self, dual: &Dual) -> Attempt {
        let mut second = Inst::new(dual.op, &[dual.def], &dual.srcs);
        second.dual = Some(Box::new(*dual));
        let (row, _) = candidates(&second, self.target)
            .next()
            .ok_or(Refusal::Whole("the second half cannot be paired"))?;
        let mut other = Encoder::new(&second, row, Extension::None, self.frame, self.target);
        (other.literal, other.scalars) = (self.literal, std::mem::take(&mut self.scalars));
        other.fields[Field::Opcode] = row.opcode.into();
        other.operands()?;
        let halves = [
            (Field::OpcodeX, Field::Opcode),
            (Field::VdstX, Field::Vdst),
            (Field::Src0X, Field::Src0),
            (Field::Src1X, Field::Src1),
        ];
        for (first, plain) in halves {
            self.fields[first] = std::mem::replace(&mut self.fields[plain], other.fields[plain]);
        }
        (self.literal, self.scalars) = (other.literal, other.scalars);
        let can_lead = self.fields[Field::OpcodeX] <= self.frame.capacity(Field::OpcodeX);
        require(can_lead, Refusal::Whole("the operation can only be the second half of a pair"))?;
        let parities_differ = (self.fields[Field::VdstX] ^ self.fields[Field::Vdst]) & 1 != 0;
        require(parities_differ, Refusal::Whole("one result of a pair must be even and the other odd"))?;
        self.check_banks(&second)
    }

    /// The halves of a pair read each source through one port, so the VGPRs must be in different banks.
    fn check_banks(&self, second: &Inst) -> Attempt {
        let is_gfx12 = self.target.generation() >= Generation::Gfx12;
        if is_gfx12 && self.inst.op == op::V_MOV_B32 && second.op == op::V_MOV_B32 {
            return Ok(());
        }
        let vgpr = |inst: &Inst, port: usize| inst.srcs[port].reg().filter(|reg| !reg.is_scalar());
        for port in 0..2 {
            if let (Some(x), Some(y)) = (vgpr(self.inst, port), vgpr(second, port)) {
                let apart = x.number() % 4 != y.number() % 4 || (is_gfx12 && x == y);
                require(
                    apart,
                    Refusal::Operand(Slot::Src(port as u8), "is in the same bank in both halves"),
                )?;
            }
        }
        Ok(())
    }

    fn check_constant_bus(&mut self) -> Attempt {
        let effects = self.row.op.effects();
        for (effect, reg) in [(Effects::READS_VCC, self.target.vcc()), (Effects::READS_M0, Reg::M0)] {
            if effects.contains(effect) && !self.scalars.contains(&reg) {
                self.scalars.push(reg);
            }
        }
        if self.row.op == op::V_WRITELANE_B32 {
            // `m0` reaches the lane select by a path of its own.
            self.scalars.retain(|reg| *reg != Reg::M0);
        }
        let used = self.scalars.len() as u32 + u32::from(self.literal.is_some());
        let fits = used <= self.target.constant_bus_limit(self.row.op);
        require(fits, Refusal::Whole("it reads more scalar values than the constant bus carries"))
    }
}
