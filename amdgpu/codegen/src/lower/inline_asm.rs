//! Inline assembly: its constraints become the slots of an instruction, and its text is cut at operands.

use bcforge_ir::{self as ir, InlineAsm, InstId};
use bcforge_isa::{Features, Reg, RegFile, Type};
use cranelift_entity::EntityRef;

use super::Lowerer;
use super::bits::{Shape, words_for};
use crate::error::{Fault, Result};
use crate::lir::{Slot, Template, Words};
use crate::mir::{AsmPiece, Kind};

/// The longest tuple of registers.
const WIDEST_OPERAND: usize = 32;

/// Reads a name such as `v3`, `s[4:7]` or `vcc`.
pub(super) fn parse_register(name: &str) -> Option<Reg> {
    const NAMED: [Reg; 10] = [
        Reg::VCC,
        Reg::VCC_LO,
        Reg::VCC_HI,
        Reg::M0,
        Reg::EXEC,
        Reg::EXEC_LO,
        Reg::EXEC_HI,
        Reg::FLAT_SCRATCH,
        Reg::FLAT_SCRATCH_LO,
        Reg::FLAT_SCRATCH_HI,
    ];
    if let Some(&reg) = NAMED.iter().find(|reg| reg.to_string().eq_ignore_ascii_case(name)) {
        return Some(reg);
    }
    let (file, numbers) = name.split_at_checked(1)?;
    let range = numbers.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(numbers);
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    let count = last.checked_sub(first).filter(|&span| usize::from(span) < WIDEST_OPERAND)? + 1;
    match file {
        "v" => Some(Reg::vgpr(first.into(), count)),
        "a" => Some(Reg::agpr(first.into(), count)),
        "s" => Some(Reg::sgpr(first.into(), count)).filter(|reg| reg.part(count - 1, 1).is_sgpr()),
        _ => None,
    }
}

/// The name between the braces of a constraint.
fn braced(constraint: &str) -> Option<&str> {
    Some(constraint.split_once('{')?.1.split_once('}')?.0)
}

/// The first even AGPR past those that the constraints name. One named for an operand may start a long tuple.
fn first_free_agpr<'a>(constraints: impl Iterator<Item = &'a str>) -> u16 {
    let end = |constraint: &str| {
        let reg = parse_register(braced(constraint)?).filter(|reg| reg.file() == RegFile::Accumulator)?;
        Some(
            reg.number()
                + if constraint.starts_with('~') { reg.count().into() } else { WIDEST_OPERAND as u16 },
        )
    };
    constraints.filter_map(end).max().unwrap_or(0).next_multiple_of(2)
}

fn refused(constraint: &str) -> Fault {
    Fault::unsupported(format!("the assembly constraint {constraint:?} for this operand"))
}

impl Lowerer<'_> {
    /// The registers that a constraint asks for. AGPRs are not allocated, so they are taken from `free_agpr` on.
    fn register_slot(&self, constraint: &str, shape: Shape, free_agpr: &mut u16) -> Result<Slot> {
        let count = words_for(shape.bits());
        let slot = match braced(constraint) {
            _ if count > WIDEST_OPERAND => None,
            Some(name) => parse_register(name).and_then(|reg| {
                // A single register stands for the tuple that starts there.
                let whole = reg.with_count(count as u8);
                let exists = if reg.is_sgpr() {
                    whole.part(count as u8 - 1, 1).is_sgpr()
                } else {
                    usize::from(reg.number()) + count <= 256
                };
                (whole == reg || (reg.count() == 1 && exists && (reg.is_sgpr() || !reg.is_scalar())))
                    .then_some(Slot::Pinned(whole))
            }),
            None if constraint.contains('v') => Some(Slot::Vector(count as u8)),
            None if constraint.contains("VA") => Some(Slot::Vector(count as u8)),
            None if constraint.contains('a') && usize::from(*free_agpr) + count <= 256 => {
                let first = *free_agpr;
                *free_agpr += (count as u16).next_multiple_of(2);
                Some(Slot::Pinned(Reg::agpr(first, count as u8)))
            }
            None if constraint.contains(['s', 'r']) => {
                Some(if shape.bits() == 1 { Slot::Mask } else { Slot::Scalar(count as u8) })
            }
            None => None,
        };
        match slot {
            Some(Slot::Pinned(reg)) if !self.exists(reg) => {
                Err(self.subtarget.lacks(format!("the register {reg}")))
            }
            _ => slot.ok_or_else(|| refused(constraint)),
        }
    }

    fn exists(&self, reg: Reg) -> bool {
        match reg.file() {
            RegFile::Accumulator => self.subtarget.has_feature(Features::AGPRS),
            _ => !reg.is_sgpr() || u32::from(reg.number()) < self.subtarget.usable_sgprs(),
        }
    }

    /// The operand as an immediate, if the constraint allows that.
    fn immediate_slot(&self, constraint: &str, packed: &Words, shape: Shape) -> Option<Slot> {
        let function = &self.b.function;
        let bits = if packed.len() == 2 {
            function.as_const64(packed)?
        } else {
            function.as_const(packed[0])?.into()
        };
        let spare = 64u32.checked_sub(shape.bits())?;
        let (signed, unsigned) = ((bits << spare) as i64 >> spare, bits << spare >> spare);
        let ty = [(16, Type::F16), (64, Type::F64)]
            .into_iter()
            .find(|row| row.0 == shape.bits())
            .map_or(Type::B32, |row| row.1);
        let is_inline = |ty: Type, bits: u64| ty.is_inline(bits, self.subtarget);
        let accepts = |code: char| match code {
            'i' | 'n' => true,
            'I' => (-16..=64).contains(&signed),
            'J' => i16::try_from(signed).is_ok(),
            'A' => is_inline(ty, unsigned),
            'B' => i32::try_from(signed).is_ok(),
            'C' => u32::try_from(unsigned).is_ok() || (-16..=64).contains(&signed),
            _ => false,
        };
        let is_accepted = match constraint {
            "^DA" if shape.bits() <= 32 => is_inline(ty, unsigned),
            "^DA" => {
                is_inline(Type::B32, unsigned >> 32) && is_inline(Type::B32, unsigned & u64::from(u32::MAX))
            }
            "^DB" => true,
            _ => braced(constraint).is_none() && constraint.chars().any(accepts),
        };
        is_accepted.then_some(Slot::Imm(if (-16..0).contains(&signed) { signed as u64 } else { unsigned }))
    }

    pub(super) fn inline_asm(&mut self, asm: &InlineAsm, inst: InstId) -> Result<Words> {
        let as_text =
            |bytes| std::str::from_utf8(bytes).map_err(|_| Fault::invalid("inline assembly is not UTF-8"));
        let outputs: Vec<Shape> = self.leaves(self.body[inst].ty)?.iter().map(|leaf| leaf.shape).collect();
        let mut args = self.body.call_operands(inst).args.iter();
        let (mut template, mut values) = (Template::of_kind(Kind::Copy, &[], &[]), Words::new());
        let constraints = as_text(&asm.constraints)?.split(',').filter(|constraint| !constraint.is_empty());
        let mut free_agpr = first_free_agpr(constraints.clone());
        for constraint in constraints {
            if constraint.trim_start().starts_with('~') {
                let reg = braced(constraint).and_then(parse_register).filter(|&reg| self.exists(reg));
                template.defs.extend(reg.map(Slot::Clobber));
                template.early_clobber |= reg.is_some();
            } else if constraint.contains('*') {
                return Err(refused(constraint));
            } else if constraint.starts_with('=') {
                template.defs.push(self.register_slot(
                    constraint,
                    *outputs.get(template.defs.len()).ok_or_else(|| refused(constraint))?,
                    &mut free_agpr,
                )?);
                template.early_clobber |= constraint.contains('&');
            } else {
                self.asm_input(
                    constraint,
                    *args.next().ok_or_else(|| refused(constraint))?,
                    &mut template,
                    &mut values,
                    &mut free_agpr,
                )?;
            }
        }
        let id = format!("{}_{}", self.routine.id.index(), inst.index());
        template.kind = Kind::Asm(cut_text(as_text(&asm.text)?, outputs.len(), &template, &id)?.into());
        template.has_effects =
            asm.side_effect || outputs.is_empty() || asm.constraints.windows(6).any(|word| word == b"memory");
        let slots = template.defs.clone();
        let results = self.b.machine(template, &values);
        let mut results = &results[..];
        let output = |(shape, slot): (&Shape, Slot)| {
            self.b.unpack(*shape, results.split_off(..slot.words()).unwrap_or_default())
        };
        Ok(outputs.iter().zip(slots).flat_map(output).collect())
    }

    fn asm_input(
        &mut self,
        constraint: &str,
        arg: ir::Value,
        template: &mut Template,
        values: &mut Words,
        free_agpr: &mut u16,
    ) -> Result<()> {
        let (words, shape) = self.shaped(arg)?;
        let mut packed = self.b.pack(shape, &words);
        let slot = if let Ok(output) = constraint.parse::<u8>() {
            let tie = (output, u8::try_from(template.srcs.len()).map_err(|_| refused(constraint))?);
            let slot = *template.defs.get(usize::from(output)).ok_or_else(|| refused(constraint))?;
            // Pinned operands are in the same registers anyway.
            template.tied.extend((!matches!(slot, Slot::Pinned(_))).then_some(tie));
            slot
        } else if let Some(slot) = self.immediate_slot(constraint, &packed, shape) {
            slot
        } else {
            self.register_slot(constraint, shape, free_agpr)?
        };
        if slot == Slot::Mask {
            packed = self.b.truncate(&words, 1);
        }
        packed.resize(slot.words(), self.b.undef(false));
        values.extend(packed);
        template.srcs.push(slot);
        Ok(())
    }
}

/// Cuts the text at `$0`, `${1:c}` and their kin. The outputs are numbered first, and the clobbers last.
fn cut_text(text: &str, outputs: usize, template: &Template, unique_id: &str) -> Result<Vec<AsmPiece>> {
    let inputs = &template.srcs;
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        pieces.push(AsmPiece::Text(before.to_owned()));
        let reference;
        (reference, rest) = match after.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some(parts) => parts,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())),
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let number: Option<usize> = number.parse().ok();
        let input = number.and_then(|number| {
            Some((number.checked_sub(outputs)?, *inputs.get(number.checked_sub(outputs)?)?))
        });
        pieces.push(match (reference, modifier, input) {
            ("$", ..) => AsmPiece::Text("$".to_owned()),
            (":uid", ..) => AsmPiece::Text(unique_id.to_owned()),
            (":comment", ..) => AsmPiece::Text(";".to_owned()),
            (_, "c", Some((_, Slot::Imm(bits)))) => AsmPiece::Text((bits as i64).to_string()),
            (_, "n", Some((_, Slot::Imm(bits)))) => AsmPiece::Text((bits as i64).wrapping_neg().to_string()),
            (_, "" | "r", Some((index, _))) => AsmPiece::Src(index),
            (_, "" | "r", None) if let Some(index) = number.filter(|&number| number < outputs) => {
                AsmPiece::Def(index)
            }
            (_, "" | "r", None)
                if let Some(index) = number
                    .map(|number| number - inputs.len())
                    .filter(|&index| index < template.defs.len()) =>
            {
                AsmPiece::Def(index)
            }
            _ => return Err(Fault::invalid(format!("inline assembly has no operand {reference:?}"))),
        });
    }
    pieces.push(AsmPiece::Text(rest.to_owned()));
    Ok(pieces)
}
