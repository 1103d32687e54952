//! The `llvm.amdgcn` intrinsics that stand for vector arithmetic.

use bcforge_ir::{self as ir, FloatKind};
use bcforge_isa::{Op, op};
use smallvec::smallvec;

use super::Lowerer;
use super::float::{self, ByKind, Real};
use super::intrinsic::{Lowering, Site};
use crate::error::{Fault, Result};
use crate::lir::{IntOp, Words};

/// One instruction for each kind of first operand, which takes the arguments in order.
const BY_KIND: [(&str, ByKind); 11] = [
    ("rcp", float::RECIPROCAL),
    ("rsq", [op::V_RSQ_F16, op::V_RSQ_F32, op::V_RSQ_F64]),
    ("sqrt", [op::V_SQRT_F16, op::V_SQRT_F32, op::V_SQRT_F64]),
    ("fract", [op::V_FRACT_F16, op::V_FRACT_F32, op::V_FRACT_F64]),
    ("frexp.mant", float::MANTISSA),
    ("div.fixup", [op::V_DIV_FIXUP_F16, op::V_DIV_FIXUP_F32, op::V_DIV_FIXUP_F64]),
    ("class", float::CLASS),
    ("sin", super::math::SIN),
    ("cos", super::math::COS),
    ("exp2", super::math::EXP2),
    ("log", super::math::LOG2),
];

/// One instruction, which takes the arguments in order.
const DIRECT: [(&str, Op); 35] = [
    ("prng.b32", op::V_PRNG_B32),
    ("fmul.legacy", op::V_MUL_DX9_ZERO_F32),
    ("fma.legacy", op::V_FMA_DX9_ZERO_F32),
    ("rcp.legacy", op::V_RCP_LEGACY_F32),
    ("rsq.legacy", op::V_RSQ_LEGACY_F32),
    ("log.clamp", op::V_LOG_CLAMP_F32),
    ("trig.preop", op::V_TRIG_PREOP_F64),
    ("cubeid", op::V_CUBEID_F32),
    ("cubema", op::V_CUBEMA_F32),
    ("cubesc", op::V_CUBESC_F32),
    ("cubetc", op::V_CUBETC_F32),
    ("cvt.pkrtz", op::V_CVT_PK_RTZ_F16_F32),
    ("cvt.pknorm.i16", op::V_CVT_PK_NORM_I16_F32),
    ("cvt.pknorm.u16", op::V_CVT_PK_NORM_U16_F32),
    ("cvt.pk.i16", op::V_CVT_PK_I16_I32),
    ("cvt.pk.u16", op::V_CVT_PK_U16_U32),
    ("cvt.pk.u8.f32", op::V_CVT_PK_U8_F32),
    ("cvt.off.f32.i4", op::V_CVT_OFF_F32_I4),
    ("ubfe", op::V_BFE_U32),
    ("sbfe", op::V_BFE_I32),
    ("sffbh", op::V_CLS_I32),
    ("mulhi.u24", op::V_MUL_HI_U32_U24),
    ("mulhi.i24", op::V_MUL_HI_I32_I24),
    ("lerp", op::V_LERP_U8),
    ("perm", op::V_PERM_B32),
    ("alignbyte", op::V_ALIGNBYTE_B32),
    ("sad.u8", op::V_SAD_U8),
    ("sad.hi.u8", op::V_SAD_HI_U8),
    ("sad.u16", op::V_SAD_U16),
    ("msad.u8", op::V_MSAD_U8),
    ("qsad.pk.u16.u8", op::V_QSAD_PK_U16_U8),
    ("mqsad.pk.u16.u8", op::V_MQSAD_PK_U16_U8),
    ("mqsad.u32.u8", op::V_MQSAD_U32_U8),
    ("fdot2.f16.f16", op::V_DOT2_F16_F16),
    ("fdot2.bf16.bf16", op::V_DOT2_BF16_BF16),
];

impl Lowerer<'_> {
    pub(super) fn alu_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let args = site.args;
        let by_kind = |this: &mut Self, ops: ByKind| match this.kind_of(this.type_of(args[0]))? {
            FloatKind::BFloat => Err(Fault::unsupported(format!("llvm.amdgcn.{name} on bfloat"))),
            kind => this.vector_instruction(float::pick(ops, kind), site),
        };
        let words = match name {
            _ if let Some(row) = BY_KIND.iter().find(|row| row.0 == name) => by_kind(self, row.1),
            _ if let Some(row) = DIRECT.iter().find(|row| row.0 == name) => {
                self.vector_instruction(row.1, site)
            }
            // gfx8 has no such instruction for halves, but widening them changes no order.
            "fmed3" if self.kind_of(site.ty)? == FloatKind::Half && !self.subtarget.has(op::V_MED3_F16) => {
                self.map_reals(args, |b, x| {
                    let wide = [0, 1, 2].map(|index| b.convert(x[index], FloatKind::Float));
                    let median = b.fp([op::V_MED3_F32; 3], &wide);
                    b.convert(median, FloatKind::Half).into()
                })
            }
            "fmed3" => by_kind(self, [op::V_MED3_F16, op::V_MED3_F32, op::V_MED3_F32]),
            "fmad.ftz" => by_kind(self, [op::V_MAD_F16, op::V_MAD_F32, op::V_MAD_F32]),
            "div.fmas" => by_kind(self, [op::V_DIV_FMAS_F32, op::V_DIV_FMAS_F32, op::V_DIV_FMAS_F64]),
            "div.scale" => {
                let chosen = usize::from(self.immediate(args[2])? == 0);
                self.map_reals(&args[..2], |b, x| {
                    let (scaled, flag) = b.scale_for_division(x[chosen], x[0], x[1]);
                    scaled.words().iter().copied().chain([flag]).collect()
                })
            }
            "frexp.exp" => self.map_reals(args, |b, x| smallvec![b.exponent(x[0])]),
            "fdiv.fast" => {
                let accuracy = super::math::Accuracy { ulps: 2.5, ..self.accuracy(None) };
                self.map_reals(args, |b, x| b.fdiv(x[0], x[1], accuracy).into())
            }
            "rsq.clamp" if self.subtarget.has(op::V_RSQ_CLAMP_F32) && self.kind_of(site.ty)?.bits() >= 32 => {
                by_kind(self, [op::V_RSQ_CLAMP_F32, op::V_RSQ_CLAMP_F32, op::V_RSQ_CLAMP_F64])
            }
            "rsq.clamp" if self.kind_of(site.ty)?.bits() >= 32 => self.map_reals(args, |b, x| {
                let greatest = if x[0].kind == FloatKind::Double { f64::MAX } else { f32::MAX.into() };
                let root: Real = b.fp(BY_KIND[1].1, x);
                let below = b.fp_const(float::MIN, root, greatest);
                b.fp_const(float::MAX, below, -greatest).into()
            }),
            "mul.u24" | "mul.i24" => {
                let count = self.word_count(site.ty)?;
                self.map_elements(args, |b, x| {
                    let [a, c] = [0, 1].map(|index| b.extend(x[index].words, 24, name == "mul.i24", count));
                    b.multiply(&a, &c)
                })
            }
            "make.buffer.rsrc" => self.make_buffer(args, site),
            _ => return Ok(None),
        };
        words.map(Some)
    }

    /// The operands of `op`, checked against what it takes on this chip.
    fn operands_for(&mut self, op: Op, args: &[ir::Value], result: usize) -> Result<Vec<Words>> {
        let signature = self.subtarget.signature(op)?;
        let operand = |&arg: &ir::Value| {
            if self.shape(self.type_of(arg))?.bits() == 1 { self.value(arg) } else { self.packed(arg) }
        };
        let operands: Vec<Words> = args.iter().map(operand).collect::<Result<_>>()?;
        let sizes = operands.iter().map(|words| words.len()).chain([result]);
        let expected = signature.srcs.into_iter().flatten().map(|info| usize::from(info.dwords));
        let is_mask = |words: &Words| self.b.is_bool(words[0]);
        let implicit = operands.iter().filter(|words| is_mask(words)).map(|_| 1);
        if !sizes.eq(expected.chain(implicit).chain(signature.defs[0].map(|info| info.dwords.into()))) {
            return Err(self.subtarget.lacks(format!("{} with these types", op.name())));
        }
        Ok(operands)
    }

    fn vector_instruction(&mut self, op: Op, site: Site<'_>) -> Result<Words> {
        let shape = self.shape(site.ty)?;
        if shape.bits() == 1 {
            let operands = self.operands_for(op, site.args, self.subtarget.mask_dwords().into())?;
            return Ok(smallvec![self.b.valu_test(op, &operands.into_iter().flatten().collect::<Words>())]);
        }
        let count = super::bits::words_for(shape.bits());
        let operands = self.operands_for(op, site.args, count)?;
        let packed = self.b.valu_words(op, &operands.into_iter().flatten().collect::<Words>(), count);
        Ok(self.b.unpack(shape, &packed))
    }

    /// A resource is a 48-bit base, a 16-bit stride, a size and flags.
    fn make_buffer(&mut self, args: &[ir::Value], site: Site<'_>) -> Result<Words> {
        let (base, stride) = (self.value(args[0])?, self.word(args[1], false)?);
        let count = self.word_count(site.ty)?;
        if base.len() != 2 || !matches!(count, 4 | 5) {
            return Err(Fault::unsupported("a buffer resource with these pointer types"));
        }
        let (high, stride) =
            (self.b.int_const(IntOp::And, base[1], 0xffff), self.b.int_const(IntOp::Shl, stride, 16));
        let resource =
            [base[0], self.b.or(high, stride), self.word(args[2], false)?, self.word(args[3], false)?];
        // A fat pointer starts with its offset.
        Ok((count == 5).then(|| self.b.constant(0)).into_iter().chain(resource).collect())
    }
}
