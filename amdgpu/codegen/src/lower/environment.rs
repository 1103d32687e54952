//! The intrinsics that read and change the floating-point environment, which lives in hardware registers.

use bcforge_ir::FloatKind;
use bcforge_isa::{imm, op};
use smallvec::smallvec;

use super::Lowerer;
use super::intrinsic::{Lowering, Site};
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{IntOp, Predicate, Slot, Template, Value, Words};

/// A hardware register, and how many of its low bits are meant.
#[derive(Clone, Copy)]
struct Bits(u8, u8);

pub(super) const HW_REG_MODE: u8 = 1;
const HW_REG_TRAPSTS: u8 = 3;
/// Two bits for `float`, then two for `half` and `double`.
const ROUNDING: Bits = Bits(HW_REG_MODE, 4);
const ENVIRONMENT: [Bits; 2] = [Bits(HW_REG_MODE, 23), Bits(HW_REG_TRAPSTS, 5)];
/// Rounding, subnormals, clamping, IEEE mode and the enabled exceptions.
const FLOAT_MODE_MASK: u32 = 0x7_f3ff;

/// The `FLT_ROUNDS` of a value of [`ROUNDING`]. Mixed modes are numbered from 8, as AMDGPUUsage lists them.
fn flt_rounds(hardware: u32) -> u32 {
    let (float, double) = (hardware % 4, hardware / 4);
    if float == double { (float + 1) % 4 } else { 8 + 3 * float + double - u32::from(double > float) }
}

impl Builder {
    fn get_bits(&mut self, Bits(register, width): Bits) -> Value {
        let field = Slot::Imm(imm::hwreg(register, 0, width).into());
        self.machine(Template::new(op::S_GETREG_B32, &[Slot::Scalar(1)], &[field]), &[])[0]
    }

    fn set_bits(&mut self, Bits(register, width): Bits, value: Value) {
        let field = Slot::Imm(imm::hwreg(register, 0, width).into());
        self.machine(Template::new(op::S_SETREG_B32, &[], &[field, Slot::Scalar(1)]), &[value]);
        self.forget_available();
    }

    /// The value that goes with `key`, or zero.
    fn look_up(&mut self, key: Value, table: impl Iterator<Item = (u32, u32)>) -> Value {
        let zero = self.constant(0);
        table.fold(zero, |otherwise, (candidate, value)| {
            let (matches, value) = (self.compare_const(Predicate::Eq, key, candidate), self.constant(value));
            self.select(matches, value, otherwise)
        })
    }
}

impl Lowerer<'_> {
    /// Rounding twice in one direction is the same as once, so a `double` may go by way of `float`.
    fn truncate_rounding(&mut self, site: Site<'_>) -> Result<Words> {
        let modes: [&[u8]; 4] = [b"round.tonearest", b"round.upward", b"round.downward", b"round.towardzero"];
        let (kind, value) = (self.kind_of(site.ty)?, &site.args[..1]);
        let mode = match modes.iter().position(|&mode| Some(mode) == self.metadata_text(site.args[1])) {
            Some(0) => return self.map_reals(value, |b, x| b.convert(x[0], kind).into()),
            Some(mode) if kind != FloatKind::BFloat => mode as u32,
            _ => return Err(Fault::unsupported("this rounding mode for this type")),
        };
        let (usual, wanted) = (self.b.get_bits(ROUNDING), self.b.constant(mode << 2 | mode));
        self.b.set_bits(ROUNDING, wanted);
        let words = self.map_reals(value, |b, x| {
            let float = b.convert(x[0], FloatKind::Float);
            b.convert(float, kind).into()
        })?;
        self.b.set_bits(ROUNDING, usual);
        Ok(words)
    }

    pub(super) fn environment_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let modes = || (0..16).map(|hardware| (hardware, flt_rounds(hardware)));
        Ok(Some(match name {
            "get.fpmode" if self.word_count(site.ty)? == 1 => {
                let mode = self.b.get_bits(ENVIRONMENT[0]);
                smallvec![self.b.int_const(IntOp::And, mode, FLOAT_MODE_MASK)]
            }
            "get.fpenv" if self.word_count(site.ty)? == 2 => {
                ENVIRONMENT.iter().map(|&bits| self.b.get_bits(bits)).collect()
            }
            "set.fpenv" if self.word_count(self.type_of(site.args[0]))? == 2 => {
                let words = self.value(site.args[0])?;
                ENVIRONMENT.into_iter().zip(words).for_each(|(bits, word)| self.b.set_bits(bits, word));
                Words::new()
            }
            "get.rounding" => {
                let hardware = self.b.get_bits(ROUNDING);
                smallvec![self.b.look_up(hardware, modes())]
            }
            "set.rounding" => {
                let wanted = self.word(site.args[0], false)?;
                let wanted = self.b.first_lane(wanted);
                let hardware = self.b.look_up(wanted, modes().map(|(hardware, rounds)| (rounds, hardware)));
                self.b.set_bits(ROUNDING, hardware);
                Words::new()
            }
            "fptrunc.round" => self.truncate_rounding(site)?,
            _ => return Ok(None),
        }))
    }
}
