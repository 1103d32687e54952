//! Dot products and matrix products: MFMA and SMFMAC on CDNA, WMMA and SWMMAC on RDNA.

use bcforge_ir::{self as ir};
use bcforge_isa::{Accepts, Class, Effects, Features, Generation, Modifiers, Op, Reg, Signature, op};

use super::Lowerer;
use super::bits::words_for;
use super::intrinsic::{Lowering, Site};
use crate::error::{Fault, Result};
use crate::lir::{Slot, Template, Words};

const DOT_PRODUCTS: [(&str, Op); 14] = [
    ("fdot2", op::V_DOT2_F32_F16),
    ("fdot2.f32.bf16", op::V_DOT2_F32_BF16),
    ("sdot2", op::V_DOT2_I32_I16),
    ("udot2", op::V_DOT2_U32_U16),
    ("sdot4", op::V_DOT4_I32_IU8),
    ("udot4", op::V_DOT4_U32_U8),
    ("sudot4", op::V_DOT4_I32_IU8),
    ("sdot8", op::V_DOT8_I32_IU4),
    ("udot8", op::V_DOT8_U32_U4),
    ("sudot8", op::V_DOT8_I32_IU4),
    ("dot4.f32.fp8.fp8", op::V_DOT4_F32_FP8_FP8),
    ("dot4.f32.fp8.bf8", op::V_DOT4_F32_FP8_BF8),
    ("dot4.f32.bf8.fp8", op::V_DOT4_F32_BF8_FP8),
    ("dot4.f32.bf8.bf8", op::V_DOT4_F32_BF8_BF8),
];

/// The parts of a name that an intrinsic and its mnemonic share. CDNA3 adds the number of blocks, such as `2b`.
fn letters(name: &str) -> impl Iterator<Item = u8> + '_ {
    let is_block_count = |part: &str| part.strip_suffix('b').is_some_and(|count| count.parse::<u8>().is_ok());
    name.split(['.', '_']).filter(move |part| !is_block_count(part)).flat_map(str::bytes)
}

/// The registers of the two factors, the addend and any index of sparse elements.
fn operand_sizes(op: Op, signature: &Signature) -> Vec<u8> {
    let mut sizes: Vec<u8> = signature.srcs.iter().flatten().map(|info| info.dwords).collect();
    if op.effects().contains(Effects::READS_DEF) {
        sizes.splice(2..2, signature.defs[0].map(|info| info.dwords));
    }
    sizes
}

impl Lowerer<'_> {
    pub(super) fn matrix_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let lacks = || self.subtarget.lacks(format!("llvm.amdgcn.{name}"));
        let words = match name.split('.').next() {
            _ if let Some(&(_, op)) = DOT_PRODUCTS.iter().find(|row| row.0 == name) => {
                let has_mixed_signs = !self.subtarget.is_before(Generation::Gfx11);
                if name.starts_with("sudot") && !has_mixed_signs {
                    return Err(lacks());
                }
                let op = match name {
                    "sdot4" if !has_mixed_signs => op::V_DOT4_I32_I8,
                    "sdot8" if !has_mixed_signs => op::V_DOT8_I32_I4,
                    _ => op,
                };
                let signs = if has_mixed_signs && matches!(name, "sdot4" | "sdot8") { 0b11 } else { 0 };
                self.flagged_product(name, op, signs, site)
            }
            Some("wmma" | "swmmac") => {
                let op = Op::from_name(&format!("v_{}", name.trim_end_matches(".tied").replace('.', "_")));
                self.flagged_product(
                    name,
                    op.filter(|&op| self.subtarget.has(op)).ok_or_else(lacks)?,
                    0,
                    site,
                )
            }
            Some("mfma" | "smfmac") if !name.contains(".scale.") => {
                self.fused_matrix(name, self.find_mfma(name).ok_or_else(lacks)?, site)
            }
            _ => return Ok(None),
        };
        words.map(Some)
    }

    fn find_mfma(&self, name: &str) -> Option<Op> {
        // CDNA3 has only the later `bf16` forms and names them plainly. CDNA4 adds some with a dot before the type.
        let name = match name.strip_suffix(".1k") {
            _ if !self.subtarget.has_feature(Features::CDNA3) => name,
            Some(plain) => plain,
            None if name.ends_with("bf16") && !name.ends_with(".bf16") => return None,
            None => name,
        };
        let is_named = |op: &Op| {
            op.mnemonic(self.subtarget).is_some_and(|mnemonic| letters(&mnemonic[2..]).eq(letters(name)))
        };
        Op::all().filter(|op| op.class() == Class::Matrix).find(is_named)
    }

    /// An instruction with constant flags among its operands. One before a factor says that it is signed.
    /// One at the end is `clamp`, or for a 16-bit matrix which half holds the result.
    fn flagged_product(&mut self, name: &str, op: Op, mut signs: u8, site: Site<'_>) -> Result<Words> {
        let (mut operands, mut last) = (Vec::new(), false);
        for &arg in site.args {
            match self.shape(self.type_of(arg))?.bits() {
                1 if operands.len() < 2 => signs |= (self.immediate(arg)? as u8) << operands.len(),
                1 => last = self.immediate(arg)? != 0,
                _ => operands.push(arg),
            }
        }
        let picks_half = self.shape(site.ty)?.scalar.bits == 16;
        if last && picks_half && self.subtarget.is_gfx12() {
            return Err(self.subtarget.lacks("a matrix result in the upper halves"));
        }
        self.product(name, op, &operands, site, |mods| {
            (mods.neg, mods.clamp) = (signs, last && !picks_half);
            mods.op_sel = if last && picks_half { 0b100 } else { 0 };
        })
    }

    /// The operands are followed by the controls for broadcasts and for permuting lanes.
    fn fused_matrix(&mut self, name: &str, op: Op, site: Site<'_>) -> Result<Words> {
        let (operands, controls) = site.args.split_at(if name.starts_with("smfmac") { 4 } else { 3 });
        let controls: Vec<u8> =
            controls.iter().map(|&arg| Ok(self.immediate(arg)? as u8)).collect::<Result<_>>()?;
        self.product(name, op, operands, site, |mods| {
            (mods.cbsz, mods.abid, mods.blgp) =
                (controls[0], controls[1], controls.get(2).copied().unwrap_or(0));
        })
    }

    fn product(
        &mut self,
        name: &str,
        op: Op,
        args: &[ir::Value],
        site: Site<'_>,
        change: impl FnOnce(&mut Modifiers),
    ) -> Result<Words> {
        let (signature, shape) = (self.subtarget.signature(op)?, self.shape(site.ty)?);
        let mut operands: Vec<Words> = args.iter().map(|&arg| self.packed(arg)).collect::<Result<_>>()?;
        let (sizes, count) = (operand_sizes(op, &signature), words_for(shape.bits()));
        if !operands
            .iter()
            .map(|words| words.len())
            .chain([count])
            .eq(sizes.iter().chain(&sizes[2..3]).map(|&size| size.into()))
        {
            return Err(self.other_shape(name, args, &sizes)?);
        }
        let mut slots: Vec<Slot> = sizes.iter().map(|&size| Slot::Vector(size)).collect();
        // A matrix is accumulated in place, which also keeps the result off the factors.
        let template = match signature.defs[0] {
            _ if op.class() != Class::Matrix => Template::new(op, &slots[2..], &slots),
            Some(info) if !info.accepts.contains(Accepts::VGPR) => {
                slots[2] = Slot::Pinned(Reg::agpr(0, info.dwords));
                Template::new(op, &slots[2..], &slots)
            }
            _ if slots.len() == 4 => {
                operands.swap(2, 3);
                Template::new(op, &slots[2..3], &[slots[0], slots[1], slots[3]]).updating(slots[2])
            }
            _ => Template { tied: vec![(0, 2)], ..Template::new(op, &slots[2..], &slots) },
        };
        let packed = self.b.machine(template.with_mods(change).pure(), &operands.concat());
        Ok(self.b.unpack(shape, &packed))
    }

    /// Says which types the chip takes, keeping the elements that were given.
    fn other_shape(&self, name: &str, args: &[ir::Value], sizes: &[u8]) -> Result<Fault> {
        let spell = |(&arg, &size): (&ir::Value, &u8)| {
            let ty = self.type_of(arg);
            let element = bcforge_ir::text::type_to_string(self.ctx, self.ctx.types.scalar(ty));
            Ok(match 32 * u32::from(size) / self.shape(ty)?.scalar.bits {
                ..=1 => element,
                count => format!("<{count} x {element}>"),
            })
        };
        let types: Vec<String> = args.iter().zip(sizes).take(3).map(spell).collect::<Result<_>>()?;
        let (chip, lanes) = (self.subtarget.processor.name, self.subtarget.wave_size());
        let [a, b, addend] = [0, 1, 2].map(|index| &types[index]);
        Ok(Fault::chip(format!(
            "on {chip} in wave{lanes}, llvm.amdgcn.{name} multiplies {a} by {b}, and adds and gives {addend}"
        )))
    }
}
