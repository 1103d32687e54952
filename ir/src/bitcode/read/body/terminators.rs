//! The records of terminators and exception pads, other than calls.

use bcforge_bitstream::codes::function::*;

use super::super::records::{Fields, require};
use super::super::tables::FileType;
use super::{Decoder, Made};
use crate::bitcode::encoding::decode_signed;
use crate::error::{Error, Result};
use crate::limits::MAX_EXPANSION;
use crate::{Flags, Op, Type, TypeId};

/// Marks the first field of a switch with ranges of cases, which only LLVM 3.2 and 3.3 wrote.
const CASE_RANGES_MARK: u64 = 0x4B5;

impl Decoder<'_> {
    #[inline(always)]
    pub(super) fn branch(&mut self, fields: &mut Fields<'_>) -> Result<Made> {
        let first = fields.next()?;
        if let Some(second) = fields.optional() {
            self.push_of_type(fields, TypeId::I1)?;
            self.push_block(first)?;
            self.push_block(second)?;
        } else {
            self.push_block(first)?;
        }
        Ok((Op::Br, Flags::NONE, FileType::plain(TypeId::VOID)))
    }

    /// `None` if the record is of another kind.
    pub(super) fn control_instruction(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Option<Made>> {
        let mut ty = FileType::plain(TypeId::VOID);
        let op = match (code, fields.0) {
            (FUNC_CODE_INST_RET, []) => Op::Ret,
            (FUNC_CODE_INST_RET, _) => self.push_typed(fields).map(|_| Op::Ret)?,
            (FUNC_CODE_INST_RESUME, _) => self.push_typed(fields).map(|_| Op::Resume)?,
            (FUNC_CODE_INST_UNREACHABLE, _) => Op::Unreachable,
            (FUNC_CODE_INST_SWITCH, _) => self.switch(fields).map(|()| Op::Switch)?,
            (FUNC_CODE_INST_INDIRECTBR, _) => {
                let address = self.file_type(fields)?;
                self.push_of_type(fields, address.id)?;
                self.push_blocks(fields).map(|()| Op::IndirectBr)?
            }
            (FUNC_CODE_INST_LANDINGPAD | FUNC_CODE_INST_LANDINGPAD_OLD, _) => {
                ty = self.result_type(fields)?;
                self.landing_pad(code, fields)?
            }
            (FUNC_CODE_INST_CLEANUPRET, [_] | [_, _]) | (FUNC_CODE_INST_CATCHRET, [_, _]) => {
                self.push_of_type(fields, TypeId::TOKEN)?;
                self.push_blocks(fields)?;
                if code == FUNC_CODE_INST_CATCHRET { Op::CatchRet } else { Op::CleanupRet }
            }
            (FUNC_CODE_INST_CATCHSWITCH | FUNC_CODE_INST_CATCHPAD | FUNC_CODE_INST_CLEANUPPAD, _) => {
                ty = self.push_of_type(fields, TypeId::TOKEN)?;
                self.funclet_pad(code, fields)?
            }
            _ => return Ok(None),
        };
        Ok(Some((op, Flags::NONE, ty)))
    }

    fn push_blocks(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        std::mem::take(&mut fields.0).iter().try_for_each(|&block| self.push_block(block))
    }

    fn switch(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let has_ranges = fields.0.first().is_some_and(|first| first >> 16 == CASE_RANGES_MARK);
        fields.take(has_ranges.into())?;
        let ty = self.file_type(fields)?.id;
        require(self.ctx.types.int_bits(ty).is_some(), "a switch needs an integer")?;
        self.push_of_type(fields, ty)?;
        self.push_block(fields.next()?)?;
        if has_ranges {
            return (0..fields.next()?).try_for_each(|_| self.case_ranges(fields, ty));
        }
        while let Some(number) = fields.optional() {
            let case = self.value_of_type(number as u32, ty)?;
            let is_integer =
                case.value.as_const().is_some_and(|case| self.ctx.constants.words(case).is_some());
            require(is_integer, "a case is not a plain integer")?;
            self.push(case);
            self.push_block(fields.next()?)?;
        }
        Ok(())
    }

    /// Ranges of values that go to one block.
    fn case_ranges(&mut self, fields: &mut Fields<'_>, ty: TypeId) -> Result<()> {
        let is_wide = self.ctx.types.primitive_bits(ty) > 64;
        let bound = |fields: &mut Fields<'_>| {
            let words = if is_wide { fields.counted()? } else { fields.take(1)? };
            Ok::<_, Error>(words.0.iter().map(|&word| decode_signed(word) as u64).collect::<Vec<u64>>())
        };
        let mut cases = Vec::new();
        for _ in 0..fields.next()? {
            let (is_single, mut value) = (fields.next()? != 0, bound(fields)?);
            let last = if is_single { value.clone() } else { bound(fields)? };
            require(!value.is_empty() && value.get(1..) == last.get(1..), "a range of cases is too long")?;
            for low_word in value[0]..=last[0] {
                self.out.expanded += value.len() as u64;
                require(self.out.expanded < MAX_EXPANSION.into(), "a range of cases is too long")?;
                value[0] = low_word;
                cases.push(self.ctx.exclusive()?.int_from_words(ty, &value));
            }
        }
        let target = self.block(fields.next()?)?;
        self.out
            .body
            .operands
            .extend(cases.into_iter().flat_map(|case| [case.into(), crate::Value::from(target)]));
        Ok(())
    }

    fn landing_pad(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Op> {
        if code == FUNC_CODE_INST_LANDINGPAD_OLD {
            let personality = self.typed_value(fields)?.value.as_const();
            require(personality.is_some(), "the personality is not a constant")?;
            self.out.personality = personality;
        }
        let cleanup = fields.next()? != 0;
        for _ in 0..fields.next()? {
            let (is_filter, clause) = (fields.next()? != 0, self.typed_value(fields)?);
            let is_array = matches!(self.ctx.types[clause.ty.id], Type::Array { .. });
            require(
                is_array == is_filter && clause.value.as_const().is_some(),
                "a clause is not a constant of the right type",
            )?;
            self.push(clause);
        }
        Ok(Op::LandingPad { cleanup })
    }

    fn funclet_pad(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Op> {
        if code == FUNC_CODE_INST_CATCHSWITCH {
            self.push_blocks(&mut fields.counted()?)?;
            let has_unwind = fields.optional().map(|unwind| self.push_block(unwind)).transpose()?.is_some();
            return Ok(Op::CatchSwitch { has_unwind });
        }
        (0..fields.next()?).try_for_each(|_| self.push_typed(fields).map(drop))?;
        Ok(if code == FUNC_CODE_INST_CATCHPAD { Op::CatchPad } else { Op::CleanupPad })
    }
}
