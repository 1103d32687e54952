//! Vector instructions that do the work of several operations.

use bcforge_isa::{Op, Type, op};

use super::Selector;
use super::alu::constant;
use super::operands::VectorSource;
use crate::error::Result;
use crate::lir::{self, IntOp, Value, WideOp};
use crate::mir::{Operand, Run};

/// `outer(inner(a, b), c)` is one vector instruction with the sources `a, b, c`.
const FUSED: [(IntOp, IntOp, Op); 12] = [
    (IntOp::Add, IntOp::Shl, op::V_LSHL_ADD_U32),
    (IntOp::Add, IntOp::Add, op::V_ADD3_U32),
    (IntOp::Add, IntOp::Xor, op::V_XAD_U32),
    (IntOp::Shl, IntOp::Add, op::V_ADD_LSHL_U32),
    (IntOp::Or, IntOp::Shl, op::V_LSHL_OR_B32),
    (IntOp::Or, IntOp::And, op::V_AND_OR_B32),
    (IntOp::Or, IntOp::Or, op::V_OR3_B32),
    (IntOp::Xor, IntOp::Xor, op::V_XOR3_B32),
    (IntOp::SMin, IntOp::SMin, op::V_MIN3_I32),
    (IntOp::SMax, IntOp::SMax, op::V_MAX3_I32),
    (IntOp::UMin, IntOp::UMin, op::V_MIN3_U32),
    (IntOp::UMax, IntOp::UMax, op::V_MAX3_U32),
];

/// The greatest shift that `v_lshl_add_u64` makes.
const LONGEST_FUSED_SHIFT: u32 = 4;
const LOW_24_BITS: u32 = (1 << 24) - 1;

impl<'a> Selector<'a> {
    /// The instruction that gives `value`, if absorbing it into the only user makes it needless. A value from
    /// outside the loop is left alone, or two registers would stay busy in place of one.
    pub(super) fn absorbable(&self, value: Value) -> Option<&'a lir::Inst> {
        let loops = self.source.loops;
        let is_near = || loops.depth(self.source.divergence.defining_block(value)) == loops.depth(self.block);
        self.producer(value).filter(|_| self.use_counts[value.index()] == 1 && is_near())
    }

    /// An instruction with three sources that gives the result of `inst`, which is `outer`.
    pub(super) fn fused(&self, outer: IntOp, inst: &lir::Inst) -> Option<(Op, [Value; 3])> {
        let &[x, y] = &inst.args[..] else { return None };
        let orders = &[(x, y), (y, x)][..if outer == IntOp::Shl { 1 } else { 2 }];
        orders.iter().find_map(|&(first, last)| {
            let inner = self.absorbable(first).filter(|_| !self.is_scalar(first))?;
            let (op, args) = self.combine(outer, inner, last).filter(|&(op, _)| self.subtarget.has(op))?;
            // Fusing gains nothing if an operand then has to be copied, unless the copy serves many.
            (matches!(op, op::V_BFI_B32 | op::V_MED3_I32 | op::V_MED3_U32) || self.needs_no_copy(op, &args))
                .then_some((op, args))
        })
    }

    fn combine(&self, outer: IntOp, inner: &lir::Inst, last: Value) -> Option<(Op, [Value; 3])> {
        use IntOp::*;
        let (&lir::Op::Int(op), &[a, b]) = (&inner.op, &inner.args[..]) else { return None };
        let bounds = self.lir.as_const(b).zip(self.lir.as_const(last));
        let fused = match (outer, op) {
            (Or, And) if let Some(args) = self.bit_select(a, b, last) => return Some((op::V_BFI_B32, args)),
            (Add, Mul) => {
                let (product, [a, b]) = self.short_product(inner)?;
                let op = if product == op::V_MUL_U32_U24 { op::V_MAD_U32_U24 } else { op::V_MAD_I32_I24 };
                return Some((op, [a, b, last]));
            }
            (SMin, SMax) if bounds.is_some_and(|(low, high)| low as i32 <= high as i32) => op::V_MED3_I32,
            (SMax, SMin) if bounds.is_some_and(|(high, low)| low as i32 <= high as i32) => op::V_MED3_I32,
            (UMin, UMax) if bounds.is_some_and(|(low, high)| low <= high) => op::V_MED3_U32,
            (UMax, UMin) if bounds.is_some_and(|(high, low)| low <= high) => op::V_MED3_U32,
            _ => FUSED.iter().find(|row| (row.0, row.1) == (outer, op))?.2,
        };
        Some((fused, [a, b, last]))
    }

    /// The mask and the two inputs, if `(a & mask) | other` takes from `other` just the bits outside the mask.
    fn bit_select(&self, a: Value, mask: Value, other: Value) -> Option<[Value; 3]> {
        let inner = self.absorbable(other).filter(|inner| inner.op == lir::Op::Int(IntOp::And))?;
        let is_inverse = |value: Value| match self.lir.as_const(mask) {
            Some(bits) => self.lir.as_const(value) == Some(!bits),
            None => self.with_constant(value, IntOp::Xor) == Some((mask, u32::MAX)),
        };
        let inverse = inner.args.iter().position(|&arg| is_inverse(arg))?;
        Some([mask, a, inner.args[1 - inverse]])
    }

    fn is_literal(&self, value: Value) -> Option<bool> {
        self.lir.as_const(value).map(|bits| !Type::B32.is_inline(bits.into(), self.subtarget))
    }

    fn needs_no_copy(&self, op: Op, args: &[Value]) -> bool {
        let on_bus = args.iter().filter(|&&arg| self.is_literal(arg).unwrap_or(self.is_scalar(arg))).count();
        let literals = args.iter().filter(|&&arg| self.is_literal(arg) == Some(true)).count();
        on_bus <= self.subtarget.constant_bus_limit(op) as usize
            && literals <= usize::from(self.subtarget.has_vop3_literals())
    }

    /// A multiplication of 24-bit factors, which is four times as fast, that gives the result of `inst`.
    pub(super) fn short_product(&self, inst: &lir::Inst) -> Option<(Op, [Value; 2])> {
        let &[a, b] = &inst.args[..] else { return None };
        let is_unsigned = (self.lir[a].possible | self.lir[b].possible) & !LOW_24_BITS == 0;
        let is_signed = self.lir[a].sign_bits > 8 && self.lir[b].sign_bits > 8;
        let op = match inst.op {
            lir::Op::Int(IntOp::Mul) if is_unsigned || self.lir[inst.result(0)].demanded <= LOW_24_BITS => {
                op::V_MUL_U32_U24
            }
            lir::Op::Int(IntOp::Mul) if is_signed => op::V_MUL_I32_I24,
            lir::Op::Int(IntOp::MulHighUnsigned) if is_unsigned => op::V_MUL_HI_U32_U24,
            lir::Op::Int(IntOp::MulHighSigned) if is_signed => op::V_MUL_HI_I32_I24,
            _ => return None,
        };
        // The instruction extends its factors itself.
        let bare = |value: Value| {
            let extended = self.with_constant(value, IntOp::SignExtend).filter(|&(_, width)| width == 24);
            let masked = || self.with_constant(value, IntOp::And).filter(|&(_, mask)| mask == LOW_24_BITS);
            extended.or_else(masked).map_or(value, |(inner, _)| inner)
        };
        Some((op, [bare(a), bare(b)]))
    }

    /// Selects a 64-bit sum as one instruction, if the chip has one that suits. Says whether it did.
    pub(super) fn fused_wide_sum(&mut self, def: Run, args: &[Value]) -> Result<bool> {
        let (a, b) = args.split_at(2);
        let orders = [(a, b), (b, a)];
        let shifted = |(term, other)| Some((self.short_shift(term)?, other));
        let product = |(term, other)| Some((self.wide_product(term)?, other));
        let is_literal =
            self.lir.as_const64(b).is_some_and(|bits| !Type::B64.is_inline(bits, self.subtarget));
        let has_wide_sum = self.subtarget.has(op::V_LSHL_ADD_U64);
        let shifted = orders.into_iter().filter(|_| has_wide_sum).find_map(shifted);
        if let Some(((op, factors), other)) =
            orders.into_iter().filter(|_| shifted.is_none()).find_map(product)
        {
            let (addend, unused) = (self.wide_operand(other), self.fresh_mask().into());
            self.valu(op, &[def.into(), unused], &[factors[0], factors[1], addend])?;
        } else if has_wide_sum && !is_literal {
            let ((term, amount), other) = shifted.unwrap_or(((a, 0), b));
            let srcs = [self.wide_operand(term), constant(amount), self.wide_operand(other)];
            self.valu(op::V_LSHL_ADD_U64, &[def.into()], &srcs)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The pair that was shifted left to give `pair`, and by how much.
    fn wide_shift_of(&self, pair: &[Value]) -> Option<(&'a [Value], u32)> {
        let inst = self.producer(pair[0]).filter(|inst| inst.op == lir::Op::Wide(WideOp::Shl))?;
        let amount = self.lir.as_const(inst.args[2])?;
        inst.results().eq(pair.iter().copied()).then(|| (&inst.args[..2], amount))
    }

    fn short_shift(&self, pair: &[Value]) -> Option<(&'a [Value], u32)> {
        self.wide_shift_of(pair).filter(|&(_, amount)| amount <= LONGEST_FUSED_SHIFT)
    }

    /// The multiply-add that makes `pair` from two words, if nothing else needs the pair.
    fn wide_product(&self, pair: &[Value]) -> Option<(Op, [Operand; 2])> {
        let high = self.absorbable(pair[1]).filter(|_| self.subtarget.has(op::V_MAD_U64_U32))?;
        if let Some((&[low, extension], amount @ ..31)) = self.wide_shift_of(pair) {
            let op = match self.with_constant(extension, IntOp::AShr) {
                _ if self.is_scalar(pair[0]) => return None,
                Some(sign) if sign == (low, 31) => op::V_MAD_I64_I32,
                _ => self.lir.as_const(extension).filter(|&bits| bits == 0).map(|_| op::V_MAD_U64_U32)?,
            };
            return Some((op, [self.operand(low), constant(1 << amount)]));
        }
        let low = self
            .producer(pair[0])
            .filter(|low| low.op == lir::Op::Int(IntOp::Mul) && low.args == high.args)?;
        let op = match high.op {
            lir::Op::Int(IntOp::MulHighUnsigned) => op::V_MAD_U64_U32,
            lir::Op::Int(IntOp::MulHighSigned) => op::V_MAD_I64_I32,
            _ => return None,
        };
        Some((op, [0, 1].map(|index| self.operand(low.args[index]))))
    }

    /// Where a three-source instruction takes no literal, the short form of a fused multiply-add that does.
    pub(super) fn with_literal_factor(&self, op: Op, srcs: &[VectorSource]) -> Option<(Op, [Operand; 3])> {
        let is_wanted =
            op == op::V_FMA_F32 && !self.subtarget.has_vop3_literals() && self.subtarget.has(op::V_FMAAK_F32);
        let &[a, b, c] = srcs else { return None };
        if !is_wanted || srcs.iter().any(|src| src.neg || src.abs) {
            return None;
        }
        let is_literal =
            |src: Operand| matches!(src, Operand::Const(bits) if !Type::B32.is_inline(bits, self.subtarget));
        let is_vector = |src: Operand| self.is_in_vgprs(src);
        match [a.operand, b.operand, c.operand] {
            [a, b, c] if is_vector(a) && is_vector(b) && is_literal(c) => Some((op::V_FMAAK_F32, [a, b, c])),
            [a, b, c] | [b, a, c] if is_vector(a) && is_literal(b) && is_vector(c) => {
                Some((op::V_FMAMK_F32, [a, b, c]))
            }
            _ => None,
        }
    }
}
