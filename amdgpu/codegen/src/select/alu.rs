//! Arithmetic, comparisons and selects.

use bcforge_isa::{Accepts, Effects, Op, Reg, Type, op};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use super::operands::VectorSource;
use crate::error::Result;
use crate::lir::{self, IntOp, Predicate, Value, WideOp, Words};
use crate::mir::{File, Inst, Operand, Run};

/// The scalar and the vector instruction.
fn int_instructions(op: IntOp) -> (Op, Op) {
    match op {
        IntOp::Add => (op::S_ADD_I32, op::V_ADD_NC_U32),
        IntOp::Sub => (op::S_SUB_I32, op::V_SUB_NC_U32),
        IntOp::Mul => (op::S_MUL_I32, op::V_MUL_LO_U32),
        IntOp::MulHighUnsigned => (op::S_MUL_HI_U32, op::V_MUL_HI_U32),
        IntOp::MulHighSigned => (op::S_MUL_HI_I32, op::V_MUL_HI_I32),
        IntOp::And => (op::S_AND_B32, op::V_AND_B32),
        IntOp::Or => (op::S_OR_B32, op::V_OR_B32),
        IntOp::Xor => (op::S_XOR_B32, op::V_XOR_B32),
        IntOp::Shl => (op::S_LSHL_B32, op::V_LSHLREV_B32),
        IntOp::LShr => (op::S_LSHR_B32, op::V_LSHRREV_B32),
        IntOp::AShr => (op::S_ASHR_I32, op::V_ASHRREV_I32),
        IntOp::SMin => (op::S_MIN_I32, op::V_MIN_I32),
        IntOp::SMax => (op::S_MAX_I32, op::V_MAX_I32),
        IntOp::UMin => (op::S_MIN_U32, op::V_MIN_U32),
        IntOp::UMax => (op::S_MAX_U32, op::V_MAX_U32),
        IntOp::Abs => (op::S_ABS_I32, op::V_MAX_I32),
        IntOp::CountOnes => (op::S_BCNT1_I32_B32, op::V_BCNT_U32_B32),
        IntOp::LeadingZeros => (op::S_CLZ_I32_U32, op::V_CLZ_I32_U32),
        IntOp::TrailingZeros => (op::S_CTZ_I32_B32, op::V_CTZ_I32_B32),
        IntOp::Reverse => (op::S_BREV_B32, op::V_BFREV_B32),
        IntOp::SignExtend => (op::S_BFE_I32, op::V_BFE_I32),
    }
}

/// The scalar instruction, and the vector ones for 32 and 64 bits.
fn compare_instructions(predicate: Predicate) -> [Op; 3] {
    match predicate {
        Predicate::Eq => [op::S_CMP_EQ_U32, op::V_CMP_EQ_U32, op::V_CMP_EQ_U64],
        Predicate::Ne => [op::S_CMP_LG_U32, op::V_CMP_NE_U32, op::V_CMP_NE_U64],
        Predicate::Ugt => [op::S_CMP_GT_U32, op::V_CMP_GT_U32, op::V_CMP_GT_U64],
        Predicate::Uge => [op::S_CMP_GE_U32, op::V_CMP_GE_U32, op::V_CMP_GE_U64],
        Predicate::Ult => [op::S_CMP_LT_U32, op::V_CMP_LT_U32, op::V_CMP_LT_U64],
        Predicate::Ule => [op::S_CMP_LE_U32, op::V_CMP_LE_U32, op::V_CMP_LE_U64],
        Predicate::Sgt => [op::S_CMP_GT_I32, op::V_CMP_GT_I32, op::V_CMP_GT_I64],
        Predicate::Sge => [op::S_CMP_GE_I32, op::V_CMP_GE_I32, op::V_CMP_GE_I64],
        Predicate::Slt => [op::S_CMP_LT_I32, op::V_CMP_LT_I32, op::V_CMP_LT_I64],
        Predicate::Sle => [op::S_CMP_LE_I32, op::V_CMP_LE_I32, op::V_CMP_LE_I64],
    }
}

pub(super) fn constant(bits: u32) -> Operand {
    Operand::Const(bits.into())
}

impl Selector<'_> {
    pub(super) fn int(&mut self, op: IntOp, inst: &lir::Inst) -> Result<()> {
        let result = inst.result(0);
        if op == IntOp::Or && self.shuffle_bytes(result)? {
            return Ok(());
        }
        let def = [self.define([result]).into()];
        if self.lir[result].is_bool {
            return self.logic(op, def[0], inst.args[0], inst.args[1]);
        }
        let is_scalar = self.is_scalar(result);
        if let Some((value, offset, width)) = self.bit_field(op, &inst.args) {
            let ops = if op == IntOp::And { (op::S_BFE_U32, op::V_BFE_U32) } else { int_instructions(op) };
            return match is_scalar {
                true => self.salu(ops.0, &def, &[self.operand(value), constant(width << 16 | offset)]),
                false => self.valu(ops.1, &def, &[self.operand(value), constant(offset), constant(width)]),
            };
        }
        let srcs: SmallVec<[Operand; 2]> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let (scalar, vector) = int_instructions(op);

        match op {
            _ if is_scalar => self.salu(scalar, &def, &srcs),
            _ if let Some((fused, args)) = self.fused(op, inst) => {
                self.valu(fused, &def, &args.map(|arg| self.operand(arg)))
            }
            IntOp::Shl | IntOp::LShr | IntOp::AShr => self.valu(vector, &def, &[srcs[1], srcs[0]]),
            _ if let Some((short, args)) = self.short_product(inst) => {
                self.valu(short, &def, &args.map(|arg| self.operand(arg)))
            }
            IntOp::CountOnes => self.valu(vector, &def, &[srcs[0], constant(0)]),
            IntOp::Abs => {
                let negated = self.fresh(File::Vector, 1).into();
                self.valu(op::V_SUB_NC_U32, &[negated], &[constant(0), srcs[0]])?;
                self.valu(vector, &def, &[srcs[0], negated])
            }
            _ => self.valu(vector, &def, &srcs),
        }
    }

    pub(super) fn half_shift(&mut self, op: IntOp, inst: &lir::Inst) -> Result<()> {
        const LOW_HALF: u32 = 16 << 16;
        let def = [self.define(inst.results()).into()];
        let (mut value, amount) = (self.operand(inst.args[0]), self.operand(inst.args[1]));
        let (narrow, extend) = match op {
            IntOp::Shl => (op::V_LSHLREV_B16, None),
            IntOp::LShr => (op::V_LSHRREV_B16, Some([op::S_BFE_U32, op::V_BFE_U32])),
            _ => (op::V_ASHRREV_I16, Some([op::S_BFE_I32, op::V_BFE_I32])),
        };
        let (is_scalar, (scalar, vector)) = (self.is_scalar(inst.result(0)), int_instructions(op));
        if !is_scalar && self.subtarget.has(narrow) {
            return self.valu(narrow, &def, &[amount, value]);
        }
        if let Some(extend) = extend {
            let extended = self.fresh_like(inst.result(0)).into();
            match is_scalar {
                true => self.salu(extend[0], &[extended], &[value, constant(LOW_HALF)])?,
                false => self.valu(extend[1], &[extended], &[value, constant(0), constant(16)])?,
            }
            value = extended;
        }
        if is_scalar {
            self.salu(scalar, &def, &[value, amount])
        } else {
            self.valu(vector, &def, &[amount, value])
        }
    }

    /// The value, offset and width if the operation extracts a field.
    fn bit_field(&self, op: IntOp, args: &[Value]) -> Option<(Value, u32, u32)> {
        let bits = self.lir.as_const(*args.get(1)?)?;
        let shifted = |width: u32| {
            let (value, offset) = self.with_constant(args[0], IntOp::LShr)?;
            (offset + width <= 32).then_some((value, offset, width))
        };
        match op {
            IntOp::SignExtend => shifted(bits).or(Some((args[0], 0, bits))),
            IntOp::And if bits.wrapping_add(1).is_power_of_two() && bits != 0 => shifted(bits.count_ones()),
            _ => None,
        }
    }

    fn logic(&mut self, op: IntOp, def: Operand, a: Value, b: Value) -> Result<()> {
        let ops = match op {
            IntOp::And => [op::S_AND_B32, op::S_AND_B64, op::S_AND_NOT1_B32, op::S_AND_NOT1_B64],
            IntOp::Or => [op::S_OR_B32, op::S_OR_B64, op::S_OR_NOT1_B32, op::S_OR_NOT1_B64],
            _ => [op::S_XOR_B32, op::S_XOR_B64, op::S_XNOR_B32, op::S_XNOR_B64],
        };
        let inverted =
            |(plain, other): (Value, Value)| Some((plain, self.with_constant(other, IntOp::Xor)?.0, 2));
        let (a, b, form) = [(a, b), (b, a)].into_iter().find_map(inverted).unwrap_or((a, b, 0));
        self.salu(
            self.subtarget.by_wave(ops[form], ops[form + 1]),
            &[def],
            &[self.operand(a), self.operand(b)],
        )
    }

    /// A mask for a vector instruction to write.
    pub(super) fn carry(&mut self) -> Run {
        let mask = self.fresh_mask();
        let group = self.out.group_index(mask.first);
        self.out.groups[group].prefers_vcc = true;
        mask
    }

    pub(super) fn wide(&mut self, op: WideOp, inst: &lir::Inst) -> Result<()> {
        let (is_scalar, def) = (self.is_scalar(inst.result(0)), self.define(inst.results()));
        let ops = match op {
            WideOp::Add => [op::S_ADD_U32, op::S_ADDC_U32, op::V_ADD_CO_U32, op::V_ADD_CO_CI_U32],
            WideOp::Sub => [op::S_SUB_U32, op::S_SUBB_U32, op::V_SUB_CO_U32, op::V_SUB_CO_CI_U32],
            WideOp::Shl => return self.wide_shift([op::S_LSHL_B64, op::V_LSHLREV_B64], def, inst),
            WideOp::LShr => return self.wide_shift([op::S_LSHR_B64, op::V_LSHRREV_B64], def, inst),
            WideOp::AShr => return self.wide_shift([op::S_ASHR_I64, op::V_ASHRREV_I64], def, inst),
        };
        if !is_scalar && op == WideOp::Add && self.fused_wide_sum(def, &inst.args)? {
            return Ok(());
        }
        let [a_low, a_high, b_low, b_high] = std::array::from_fn(|index| self.operand(inst.args[index]));
        let (low, high) = (def.part(0).into(), def.part(1).into());
        if is_scalar {
            self.salu(ops[0], &[low], &[a_low, b_low])?;
            return self.salu(ops[1], &[high], &[a_high, b_high]);
        }
        let (carry, unused) = (self.carry().into(), self.carry().into());
        self.valu(ops[2], &[low, carry], &[a_low, b_low])?;
        self.valu(ops[3], &[high, unused], &[a_high, b_high, carry])
    }

    fn wide_shift(&mut self, [scalar, vector]: [Op; 2], def: Run, inst: &lir::Inst) -> Result<()> {
        let (value, amount) = (self.wide_operand(&inst.args[..2]), self.operand(inst.args[2]));
        match self.is_scalar(inst.result(0)) {
            true => self.salu(scalar, &[def.into()], &[value, amount]),
            false => match vector.swapped().filter(|_| !self.subtarget.has(vector)) {
                Some(older) => self.valu(older, &[def.into()], &[value, amount]),
                None => self.valu(vector, &[def.into()], &[amount, value]),
            },
        }
    }

    fn compared(&mut self, args: &[Value]) -> [Operand; 2] {
        let (a, b) = args.split_at(args.len() / 2);
        [self.wide_operand(a), self.wide_operand(b)]
    }

    pub(super) fn compare(&mut self, predicate: Predicate, inst: &lir::Inst) -> Result<()> {
        let result = inst.result(0);
        if self.is_scalar(result) {
            self.set_scc(result)?;
            let (def, op) =
                (self.define([result]), self.subtarget.by_wave(op::S_CSELECT_B32, op::S_CSELECT_B64));
            self.emit(op, &[def.into()], &[Operand::Const(u64::MAX), constant(0)]);
            return Ok(());
        }
        let (srcs, def) = (self.compared(&inst.args), self.carry());
        self.bind(&[result], def);
        self.valu(compare_instructions(predicate)[inst.args.len() / 2], &[def.into()], &srcs)
    }

    /// Puts a uniform truth value in SCC. A scalar comparison is repeated, which often makes its mask needless.
    pub(super) fn set_scc(&mut self, condition: Value) -> Result<()> {
        if self.in_scc == Some(condition) {
            return Ok(());
        }
        match self.lir.producer(condition) {
            _ if !self.is_scalar(condition) => {
                let (unused, op) = (self.fresh_mask(), self.subtarget.by_wave(op::S_AND_B32, op::S_AND_B64));
                self.emit(op, &[unused.into()], &[self.operand(condition), self.subtarget.exec().into()]);
            }
            Some(&lir::Inst { op: lir::Op::Compare(predicate), ref args, .. }) => {
                let op = match (args.len(), predicate) {
                    (2, _) => compare_instructions(predicate)[0],
                    (_, Predicate::Eq) => op::S_CMP_EQ_U64,
                    _ => op::S_CMP_LG_U64,
                };
                let srcs = self.compared(args);
                self.salu(op, &[], &srcs)?;
            }
            _ if !self.subtarget.has(op::S_CMP_LG_U64) => {
                let unused = self.fresh_mask();
                self.emit(op::S_OR_B64, &[unused.into()], &[self.operand(condition), constant(0)]);
            }
            _ => {
                let op = self.subtarget.by_wave(op::S_CMP_LG_U32, op::S_CMP_LG_U64);
                self.emit(op, &[], &[self.operand(condition), constant(0)]);
            }
        }
        self.in_scc = Some(condition);
        Ok(())
    }

    pub(super) fn select(&mut self, inst: &lir::Inst) -> Result<()> {
        let def = [self.define(inst.results()).into()];
        let (if_true, if_false) = (self.operand(inst.args[1]), self.operand(inst.args[2]));
        if self.is_scalar(inst.result(0)) {
            self.set_scc(inst.args[0])?;
            return self.salu(op::S_CSELECT_B32, &def, &[if_true, if_false]);
        }
        let mask = Operand::Run(self.mask(inst.args[0])).into();
        let [if_true, if_false] = [1, 2].map(|index| self.signed_source(inst.args[index]));
        self.valu_with_modifiers(op::V_CNDMASK_B32, &def, smallvec![if_false, if_true, mask])
    }

    pub(super) fn vector_operation(&mut self, op: Op, inst: &lir::Inst) -> Result<()> {
        let signature = self.signature(op)?;
        let mut srcs: SmallVec<[VectorSource; 4]> = SmallVec::new();
        let mut rest = &inst.args[..];
        for (index, info) in signature.srcs.into_iter().flatten().enumerate() {
            let words;
            (words, rest) = rest.split_at(info.dwords.into());
            let takes_modifiers = info.accepts.contains(Accepts::FLOAT_MODIFIERS)
                && matches!(info.ty, Type::F16 | Type::B32 | Type::F64)
                && !op.effects().contains(Effects::PACKED)
                && !(index == 1 && has_integer_second_source(op));
            // The field for `abs` holds the second result, if there is one.
            srcs.push(self.float_source(words, info.ty.bits(), takes_modifiers, signature.defs[1].is_none()));
        }
        if let [condition] = *rest {
            let vcc = self.pinned(self.subtarget.vcc());
            self.push(Inst::copy(vcc, self.operand(condition)));
            srcs.push(Operand::Run(vcc).into());
        }
        let (truths, words): (Words, Words) = inst.results().partition(|&result| self.lir[result].is_bool);
        let mut defs: SmallVec<[Operand; 2]> = SmallVec::new();
        if !words.is_empty() {
            defs.push(self.define(words).into());
        }
        if signature.defs[defs.len()].is_some() {
            let mask = self.carry();
            self.bind(&truths, mask);
            defs.push(mask.into());
        }
        match self.with_literal_factor(op, &srcs) {
            Some((op, srcs)) => self.emit(op, &defs, &srcs),
            None => self.valu_with_modifiers(op, &defs, srcs)?,
        }
        Ok(())
    }

    pub(super) fn saturating(&mut self, op: Op, inst: &lir::Inst) -> Result<()> {
        self.vector_operation(op, inst)?;
        let last = self.out.blocks[self.current as usize].insts.last_mut();
        last.expect("the operation has just been selected").mods().clamp = true;
        Ok(())
    }

    /// A source of a select, whose modifiers change the sign bit and nothing else.
    fn signed_source(&mut self, value: Value) -> VectorSource {
        let is_only_use = self.use_counts[value.index()] == 1 && !self.is_scalar(value);
        self.float_source(&[value], 32, is_only_use, is_only_use)
    }

    /// A source, with changes to its sign bit turned into modifiers.
    fn float_source(
        &mut self,
        words: &[Value],
        width: u32,
        takes_neg: bool,
        takes_abs: bool,
    ) -> VectorSource {
        let sign = if width == 16 { 1 << 15 } else { 1 << 31 };
        let all = sign | (sign - 1);
        let mut words = Words::from_slice(words);
        let top = words.last_mut().expect("a source has a value");
        let mut strip = |op: IntOp, bits: u32, is_allowed: bool| {
            let inner = self.with_constant(*top, op).filter(|&(_, found)| is_allowed && found & all == bits);
            inner.map(|(inner, _)| *top = inner).is_some()
        };
        // A mask that keeps the whole operand does nothing.
        strip(IntOp::And, all, true);
        let neg = strip(IntOp::Xor, sign, takes_neg);
        let abs = strip(IntOp::And, sign - 1, takes_neg && takes_abs);
        VectorSource { operand: self.wide_operand(&words), neg, abs }
    }

    /// The private address that a stack register stands for.
    pub(super) fn stack_address(&mut self, base: Option<Reg>, inst: &lir::Inst) {
        let (def, base) = (self.define(inst.results()), base.map_or(constant(0), Operand::Reg));
        match self.subtarget.stack_pointer_shift() {
            0 => self.push(Inst::copy(def, base)),
            shift => self.emit(op::S_LSHR_B32, &[def.into()], &[base, constant(shift)]),
        }
    }
}

fn has_integer_second_source(op: Op) -> bool {
    let scales = matches!(op, op::V_LDEXP_F16 | op::V_LDEXP_F32 | op::V_LDEXP_F64 | op::V_TRIG_PREOP_F64);
    scales
        || matches!(op, op::V_CMP_CLASS_F16 | op::V_CMP_CLASS_F32 | op::V_CMP_CLASS_F64 | op::V_CVT_PK_U8_F32)
}
