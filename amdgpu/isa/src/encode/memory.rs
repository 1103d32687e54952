//! What is particular to memory instructions and exports: offsets, absent operands and address lists.

use super::{Attempt, Encoder, Refusal, require};
use crate::format::{Field, Format};
use crate::table::{Forms, Slot, Spec};
use crate::{
    Effects, Features, Generation, Modifier, Modifiers, NsaAddresses, Operand, Reg, Type, op, scalar_codes,
    shape, slot,
};

const BAD_OFFSET: Refusal = Refusal::Modifier(Modifier::Offset);

impl Encoder<'_> {
    pub(super) fn memory(&mut self) -> Attempt {
        let needs_modifier =
            self.row.forms.contains(Forms::GDS_ONLY) || self.row.op == op::BUFFER_STORE_LDS_DWORD;
        if self.has_modifiers || needs_modifier {
            self.check_memory_modifiers()?;
        }
        if self.row.is_atomic() {
            self.atomic_result()?;
        }
        match self.row.format {
            Format::Smem => self.scalar_offset(),
            Format::Ds => self.lds_offsets(),
            Format::Export => self.export(),
            format if format.is_buffer() => self.buffer(),
            format if format.is_flat() => self.segment(),
            format if format.is_image() => self.image(),
            _ => Ok(()),
        }
    }

    /// Refuses the modifiers that the format has a field for, but this operation does not take.
    fn check_memory_modifiers(&self) -> Attempt {
        let (row, mods) = (self.row, &self.mods);
        let loaded = row.spec(Slot::Def(0)).filter(|_| !row.is_atomic());
        let fits_lds = |spec: &Spec| {
            let is_narrow =
                spec.info.dwords == 1 || self.target.has_feature(Features::CDNA4) && spec.info.dwords > 2;
            is_narrow && !row.op.effects().contains(Effects::READS_DEF) && row.format != Format::Flat
        };
        let is_bare = row.shape().is_empty() && row.format != Format::Ds;
        let has_policy =
            !is_bare || row.format == Format::Global || matches!(row.op, op::BUFFER_INV | op::BUFFER_WBL2);
        let lacks_gds = self.target.has_feature(Features::CDNA2);
        let allowed = [
            (
                Modifier::Gds,
                if row.forms.contains(Forms::GDS_ONLY) { mods.gds } else { !(mods.gds && lacks_gds) },
            ),
            (
                Modifier::Lds,
                mods.lds == (row.op == op::BUFFER_STORE_LDS_DWORD)
                    || (loaded.is_some_and(fits_lds) && !mods.tfe),
            ),
            (
                Modifier::Tfe,
                !mods.tfe || row.format.is_image() || (loaded.is_some() && row.format == Format::Mubuf),
            ),
            (Modifier::Format, row.format == Format::Mtbuf || mods.format == Modifiers::DEFAULT.format),
            (
                Modifier::Dlc,
                !(mods.dlc
                    && row.is_atomic()
                    && row.format != Format::Smem
                    && !row.format.is_image()
                    && self.target.generation() == Generation::Gfx10),
            ),
            (Modifier::Slc, !(mods.slc && is_bare)),
            (Modifier::Attr, (mods.attr, mods.attr_chan) == (0, 0) || row.op == op::LDS_PARAM_LOAD),
            (Modifier::Offset, !is_bare || (mods.offset == 0 && !(mods.offen || mods.idxen || mods.addr64))),
            (
                Modifier::Glc,
                has_policy
                    || !(mods.glc || mods.slc || mods.dlc || mods.scc || mods.th != 0 || mods.scope != 0),
            ),
        ];
        allowed.into_iter().try_for_each(|(modifier, allowed)| require(allowed, Refusal::Modifier(modifier)))
    }

    fn has(&self, slot: usize) -> bool {
        !self.inst.srcs[slot].is_none()
    }

    fn atomic_result(&mut self) -> Attempt {
        let result = self.inst.defs[0].reg();
        let asks_for_result = self.mods.glc || self.mods.th & 1 != 0;
        require(result.is_some() || !asks_for_result, Refusal::Operand(Slot::Def(0), "is missing"))?;
        if self.target.generation() >= Generation::Gfx12 {
            self.mods.th |= u8::from(result.is_some());
        } else {
            self.mods.glc = result.is_some();
        }
        let data = self.inst.srcs[slot::DATA].reg().map(Reg::index);
        let is_tied = self.row.format.is_flat() || result.is_none_or(|result| Some(result.index()) == data);
        require(is_tied, Refusal::Operand(Slot::Def(0), "must start at the data's register"))
    }

    /// Reduces the offset to the bits of its field. Where others are signed, an unsigned one loses a bit.
    fn signed_offset(&mut self, may_be_negative: bool) -> Attempt {
        let room = self.frame.capacity(Field::Mod(Modifier::Offset)) as i32;
        let lowest = if may_be_negative { -(room >> 1) - 1 } else { 0 };
        require((lowest..=room >> 1).contains(&self.mods.offset), BAD_OFFSET)?;
        self.mods.offset &= room;
        Ok(())
    }

    fn scalar_offset(&mut self) -> Attempt {
        if !self.row.has(Slot::Src(slot::SOFFSET as u8)) {
            return require(self.mods.offset == 0, BAD_OFFSET);
        }
        let generation = self.target.generation();
        if generation >= Generation::Gfx9 {
            self.signed_offset(!self.row.op.name().contains("buffer"))?;
        }
        if generation >= Generation::Gfx10 {
            if !self.has(slot::SOFFSET) {
                self.fields[Field::Soffset] = scalar_codes::null(self.target);
            }
            return Ok(());
        }
        let both =
            self.has(slot::SOFFSET) && (self.mods.offset != 0 || std::mem::take(&mut self.mods.zero_offset));
        require(!both || generation == Generation::Gfx9, Refusal::Whole("two offsets at once need gfx9"))?;
        self.fields[Field::HasSoffset] = both.into();
        if self.has(slot::SOFFSET) && !both {
            self.mods.offset = std::mem::take(&mut self.fields[Field::Soffset]) as i32;
            return Ok(());
        }
        self.fields[Field::OffsetIsImm] = 1;
        if generation <= Generation::Gfx7 {
            require(self.mods.offset % 4 == 0, BAD_OFFSET)?;
            let dwords = self.mods.offset as u32 / 4;
            self.mods.offset = dwords as i32;
            if dwords > u8::MAX.into() && generation == Generation::Gfx7 {
                (self.literal, self.fields[Field::OffsetIsImm]) = (Some(dwords), 0);
                self.mods.offset = scalar_codes::LITERAL as i32;
            }
        }
        Ok(())
    }

    fn lds_offsets(&mut self) -> Attempt {
        if self.row.forms.contains(Forms::TWO_OFFSETS) {
            require(u8::try_from(self.mods.offset).is_ok(), BAD_OFFSET)?;
            self.mods.offset |= i32::from(std::mem::take(&mut self.mods.offset1)) << 8;
        }
        Ok(())
    }

    fn buffer(&mut self) -> Attempt {
        if !self.has(slot::SOFFSET) && self.has(slot::BASE) {
            let zero = Type::B32
                .inline_code(0, self.target)
                .filter(|_| self.target.generation() < Generation::Gfx12);
            self.fields[Field::Soffset] = zero.unwrap_or_else(|| scalar_codes::null(self.target));
        }
        if self.target.generation() >= Generation::Gfx12 { self.signed_offset(false) } else { Ok(()) }
    }

    fn segment(&mut self) -> Attempt {
        let (has_address, has_base) = (self.has(slot::ADDRESS), self.has(slot::BASE));
        let is_null = self.inst.srcs[slot::BASE] == Reg::NULL.into();
        require(!is_null, Refusal::Operand(Slot::Src(slot::BASE as u8), "cannot be null, which means off"))?;
        if self.row.format == Format::Scratch {
            let allowed = match (has_address, has_base) {
                (true, true) => self.frame.capacity(Field::HasAddr) != 0,
                (false, false) => {
                    self.target.processor.features.intersects(Features::CDNA3 | Features::RDNA2)
                }
                _ => true,
            };
            require(allowed, Refusal::Whole("the chip lacks this addressing mode"))?;
            self.fields[Field::HasAddr] = has_address.into();
        }
        if !has_base {
            self.fields[Field::Base] = shape::no_base_code(self.row.format, has_address, self.target);
        }
        if self.target.generation() < Generation::Gfx9 {
            return Ok(());
        }
        self.signed_offset(shape::has_signed_offset(self.row, self.target))
    }

    fn image(&mut self) -> Attempt {
        if shape::is_ray_query(self.row.op) {
            (self.mods.dmask, self.mods.r128) = (0xf, true);
            self.mods.unorm = self.target.generation() < Generation::Gfx12;
        }
        let addresses = shape::image_addresses(self.inst, self.row.format, self.target);
        let fits = addresses.len() <= shape::image_address_limit(self.row.format, self.target);
        require(fits, Refusal::Whole("it lists more addresses than the chip takes"))?;
        self.check_image(addresses.iter().map(|reg| u32::from(reg.count())).sum())?;
        self.mods.nsa = NsaAddresses::EMPTY;
        let pack =
            |regs: &[Reg]| regs.iter().rev().fold(0, |dword, reg| dword << 8 | u32::from(reg.number()));
        let further = addresses.get(1..).unwrap_or_default();
        if self.target.generation() >= Generation::Gfx12 {
            self.fields[Field::MoreAddrs] = pack(further);
        } else {
            self.trailer = further.chunks(4).map(pack).collect();
            self.fields[Field::NsaDwords] = self.trailer.len() as u32;
        }
        Ok(())
    }

    fn check_image(&self, addresses: u32) -> Attempt {
        let (op, dmask) = (self.row.op, self.mods.dmask);
        let is_rdna3 = self.target.generation() >= Generation::Gfx11;
        let is_valid = match op.name() {
            name if name.contains("gather4") || (op == op::IMAGE_MSAA_LOAD && is_rdna3) => {
                dmask.count_ones() == 1
            }
            name if name.contains("cmpswap") => matches!(dmask, 0x3 | 0xf),
            _ => !self.row.is_atomic() || matches!(dmask, 0x1 | 0x3),
        };
        require(is_valid, Refusal::Modifier(Modifier::Dmask))?;
        let needed = shape::image_address_lengths(op, &self.mods, self.target).iter().sum::<u8>().into();
        // Some lengths have no register class, so assembly may round them up.
        let is_rounded = addresses > 4
            && self.inst.mods.nsa.is_empty()
            && self.target.generation() < Generation::Gfx12
            && addresses == u32::next_power_of_two(needed);
        let is_open = self.target.generation() < Generation::Gfx10;
        let fits = addresses == needed || is_rounded || (is_open && addresses > 0);
        require(fits, Refusal::Whole("the number of addresses does not suit the operation and its dim"))
    }

    fn export(&mut self) -> Attempt {
        let present = self.inst.srcs.iter().enumerate().filter(|(_, source)| **source != Operand::None);
        self.fields[Field::Enabled] = present.map(|(index, _)| 1 << index).sum();
        if self.mods.compr {
            let [a, b, c, d] = self.inst.srcs;
            require(a == b && c == d, Refusal::Whole("a compressed export names each register twice"))?;
            self.fields[Field::Src1] = std::mem::take(&mut self.fields[Field::Src2]);
            self.fields[Field::Src3] = 0;
        }
        Ok(())
    }
}
