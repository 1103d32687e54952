//! Conversions to and from the 8-bit floats `fp8` and `bf8`.

use bcforge_isa::Op;

use super::Lowerer;
use super::intrinsic::{Lowering, Site};
use crate::lir::{IntOp, Slot, Template};

const VGPR: Slot = Slot::Vector(1);
/// The bit of `op_sel` that puts a result in the upper half. The one below it picks the byte there.
const UPPER_HALF: u8 = 0b1000;

impl Lowerer<'_> {
    pub(super) fn small_float_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let op = Op::from_name(&format!("v_{}", name.replace('.', "_")));
        let (Some(op), form, args) = (op, name.replace("bf8", "fp8"), site.args) else { return Ok(None) };
        let words = match form.as_str() {
            // The last argument picks a byte, or a half.
            "cvt.f32.fp8" | "cvt.pk.f32.fp8" => {
                let (count, word) = (self.word_count(site.ty)?, self.word(args[0], false)?);
                let part = self.b.int_const(
                    IntOp::LShr,
                    word,
                    (8 * count as u32).wrapping_mul(self.immediate(args[1])? as u32),
                );
                self.b.valu_words(op, &[part], count)
            }
            "cvt.pk.fp8.f32" | "cvt.sr.fp8.f32" => {
                let place = self.immediate(args[3])? as u8 & 3;
                let op_sel =
                    if form == "cvt.pk.fp8.f32" { place * UPPER_HALF } else { place * (UPPER_HALF / 2) };
                let template = Template::new(op, &[VGPR], &[VGPR, VGPR])
                    .updating(VGPR)
                    .with_mods(|mods| mods.op_sel = op_sel);
                self.word_by_word(template, &args[..3], site)?
            }
            _ => return Ok(None),
        };
        Ok(Some(words))
    }
}
