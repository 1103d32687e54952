//! Stands in for GCN's vector instructions, which is how lowering spells floating-point arithmetic.
//!
//! A subnormal `float` counts as zero throughout, as it does in the hardware's own operations.

use bcforge_isa::evergreen::{AluOp, Chip};
use bcforge_isa::{Op as Gcn, op};

use crate::lir::builder::Builder;
use crate::lir::{IntOp, Op, Predicate, Value, low_bits};
use crate::r600;

pub(crate) const SIGN: u32 = 1 << 31;
pub(crate) const FRACTION_BITS: u32 = 23;
pub(crate) const FRACTION: u32 = (1 << FRACTION_BITS) - 1;
pub(crate) const BIAS: u32 = 127;
/// The exponent field of infinities and NaNs.
const SPECIAL: u32 = 255;
pub(crate) const INFINITY: u32 = SPECIAL << FRACTION_BITS;

/// The instructions that both families have, with the same operands.
const SAME: [(Gcn, AluOp); 21] = [
    (op::V_ADD_F32, AluOp::ADD),
    (op::V_MUL_F32, AluOp::MUL_IEEE),
    (op::V_MUL_DX9_ZERO_F32, AluOp::MUL),
    (op::V_MAD_F32, AluOp::MULADD_IEEE),
    (op::V_FRACT_F32, AluOp::FRACT),
    (op::V_TRUNC_F32, AluOp::TRUNC),
    (op::V_CEIL_F32, AluOp::CEIL),
    (op::V_RNDNE_F32, AluOp::RNDNE),
    (op::V_FLOOR_F32, AluOp::FLOOR),
    (op::V_EXP_F32, AluOp::EXP_IEEE),
    (op::V_LOG_F32, AluOp::LOG_IEEE),
    (op::V_RCP_F32, AluOp::RECIP_IEEE),
    (op::V_RCP_IFLAG_F32, AluOp::RECIP_IEEE),
    (op::V_RSQ_F32, AluOp::RECIPSQRT_IEEE),
    (op::V_SQRT_F32, AluOp::SQRT_IEEE),
    (op::V_CVT_F32_I32, AluOp::INT_TO_FLT),
    (op::V_CVT_F32_U32, AluOp::UINT_TO_FLT),
    (op::V_CVT_F16_F32, AluOp::FLT32_TO_FLT16),
    (op::V_CVT_F32_F16, AluOp::FLT16_TO_FLT32),
    (op::V_ALIGNBIT_B32, AluOp::BIT_ALIGN_INT),
    (op::V_BFI_B32, AluOp::BFI_INT),
];

/// Each comparison and its opposite, with the test for the first and whether that swaps the operands.
const COMPARISONS: [([Gcn; 2], AluOp, bool); 4] = [
    ([op::V_CMP_GT_F32, op::V_CMP_NGT_F32], AluOp::SETGT_DX10, false),
    ([op::V_CMP_GE_F32, op::V_CMP_NGE_F32], AluOp::SETGE_DX10, false),
    ([op::V_CMP_LT_F32, op::V_CMP_NLT_F32], AluOp::SETGT_DX10, true),
    ([op::V_CMP_LE_F32, op::V_CMP_NLE_F32], AluOp::SETGE_DX10, true),
];

/// Each class by its least magnitude, with its bit in `llvm.is.fpclass` when positive and when negative.
const CLASSES: [(u32, [u32; 2]); 6] = [
    (0, [6, 5]),
    (1, [7, 4]),
    (FRACTION + 1, [8, 3]),
    (INFINITY, [9, 2]),
    (INFINITY + 1, [0, 0]),
    (0x7fc0_0000, [1, 1]),
];

impl Builder {
    pub(super) fn expand_valu(&mut self, op: Gcn, args: &[Value], chip: Chip) -> Result<Value, &'static str> {
        if let Some(&(_, same)) = SAME.iter().find(|row| row.0 == op) {
            return Ok(self.alu(same, args));
        }
        Ok(match (op, args) {
            (op::V_SUB_F32, &[a, b]) => self.difference(a, b),
            (op::V_FMA_F32, _) if chip.has_fma => self.alu(AluOp::FMA, args),
            (op::V_FMA_F32, &[a, b, c]) => self.nearly_fused(a, b, c),
            (op::V_MIN_F32 | op::V_MAX_F32, &[a, b]) => self.lesser_or_greater(op == op::V_MAX_F32, a, b),
            (op::V_CVT_I32_F32, &[x]) => self.whole_number(x, AluOp::FLT_TO_INT),
            (op::V_CVT_U32_F32, &[x]) => self.whole_number(x, AluOp::FLT_TO_UINT),
            (op::V_SIN_F32, &[turns]) => self.periodic(AluOp::SIN, turns),
            (op::V_COS_F32, &[turns]) => self.periodic(AluOp::COS, turns),
            (op::V_LDEXP_F32, &[x, exponent]) => self.times_power_of_two(x, exponent),
            (op::V_FREXP_MANT_F32, &[x]) => self.significand_below_one(x),
            (op::V_FREXP_EXP_I32_F32, &[x]) => self.exponent_above(x),
            (op::V_CMP_CLASS_F32, &[x, classes]) if let Some(classes) = self.as_const(classes) => {
                self.has_class(x, classes)
            }
            (_, &[a, b]) if let Some(holds) = self.compare_floats(op, a, b) => holds,
            _ if op.name().contains("f64") => return Err("arithmetic on double"),
            _ => return Err("this operation"),
        })
    }

    pub(crate) fn alu_const(&mut self, op: AluOp, x: Value, constant: f32) -> Value {
        let constant = self.constant(constant.to_bits());
        self.alu(op, &[x, constant])
    }

    pub(crate) fn difference(&mut self, a: Value, b: Value) -> Value {
        if self.as_const(b) == Some(0) {
            return a;
        }
        let negated = self.int_const(IntOp::Xor, b, SIGN);
        // Taking from a zero is the old way to write `fneg`, so it keeps subnormals as that does.
        match self.as_const(a) {
            Some(SIGN) => negated,
            Some(0) => {
                let unsigned = self.int_const(IntOp::Shl, b, 1);
                self.alu(AluOp::CNDE_INT, &[unsigned, a, negated])
            }
            _ => self.alu(AluOp::ADD, &[a, negated]),
        }
    }

    /// The conversions round differently in different units, so they are given nothing to round.
    pub(crate) fn whole_number(&mut self, x: Value, conversion: AluOp) -> Value {
        let whole =
            if self.alu_operands(x, AluOp::TRUNC).is_some() { x } else { self.alu(AluOp::TRUNC, &[x]) };
        self.alu(conversion, &[whole])
    }

    fn alu_operands(&self, value: Value, op: AluOp) -> Option<&[Value]> {
        self.function
            .producer(value)
            .filter(|inst| inst.op == Op::Evergreen(r600::Op::Alu(op)))
            .map(|inst| &inst.args[..])
    }

    /// For lowering's own uses of a fused product: to scale by a power of two, which is exact anyway,
    /// and to find the error of a finite product, for which halves of twelve bits will do.
    fn nearly_fused(&mut self, a: Value, b: Value, c: Value) -> Value {
        if self.as_const(b).is_some_and(|bits| bits & FRACTION == 0) {
            return self.alu(AluOp::MULADD_IEEE, &[a, b, c]);
        }
        let [[a_high, a_low], [b_high, b_low]] = [a, b].map(|x| {
            let high = self.int_const(IntOp::And, x, !low_bits(12));
            [high, self.difference(x, high)]
        });
        let products = [(a_high, b_high), (a_high, b_low), (a_low, b_high), (a_low, b_low)];
        products.into_iter().fold(c, |sum, (x, y)| self.alu(AluOp::MULADD_IEEE, &[x, y, sum]))
    }

    fn lesser_or_greater(&mut self, is_max: bool, a: Value, b: Value) -> Value {
        // The hardware skips any NaN, so an operand need not have been made quiet.
        let [a, b] = [a, b].map(|x| match self.alu_operands(x, AluOp::MUL_IEEE) {
            Some(&[plain, factor]) if self.as_const(factor) == Some(1f32.to_bits()) => plain,
            _ => x,
        });
        let chosen = self.alu(if is_max { AluOp::MAX_DX10 } else { AluOp::MIN_DX10 }, &[a, b]);
        if [a, b].iter().any(|&x| self.as_const(x).is_some_and(|bits| bits & INFINITY != 0)) {
            return chosen;
        }
        // It does not order the two zeros.
        let (is_tied, tie) = (
            self.alu_test(AluOp::SETE_DX10, &[a, b]),
            self.int(if is_max { IntOp::And } else { IntOp::Or }, a, b),
        );
        self.select(is_tied, tie, chosen)
    }

    /// The angle must be within half a turn of zero.
    fn periodic(&mut self, op: AluOp, turns: Value) -> Value {
        let turns = self.alu_operands(turns, AluOp::FRACT).map_or(turns, |args| args[0]);
        let whole = self.alu(AluOp::RNDNE, &[turns]);
        let angle = self.difference(turns, whole);
        self.alu(op, &[angle])
    }

    pub(crate) fn exponent_field(&mut self, x: Value) -> Value {
        let shifted = self.int_const(IntOp::LShr, x, FRACTION_BITS);
        self.int_const(IntOp::And, shifted, SPECIAL)
    }

    pub(crate) fn is_normal(&mut self, x: Value) -> Value {
        let field = self.exponent_field(x);
        let above_least = self.int_const(IntOp::Sub, field, 1);
        self.compare_const(Predicate::Ult, above_least, SPECIAL - 1)
    }

    /// The `float` with the sign and fraction of `x` and an exponent `field`, which may be out of range.
    pub(crate) fn with_exponent_field(&mut self, x: Value, field: Value) -> Value {
        let floored = self.int_const(IntOp::SMax, field, 0);
        let clamped = self.int_const(IntOp::SMin, floored, SPECIAL);
        let above_least = self.int_const(IntOp::Sub, field, 1);
        let is_normal = self.compare_const(Predicate::Ult, above_least, SPECIAL - 1);
        let kept = self.select_const(is_normal, SIGN | FRACTION, SIGN);
        let (rest, exponent) = (self.and(x, kept), self.int_const(IntOp::Shl, clamped, FRACTION_BITS));
        self.or(rest, exponent)
    }

    /// `result` if `x` is normal, and otherwise `x` as arithmetic would pass it on.
    fn if_normal(&mut self, x: Value, result: Value) -> Value {
        let (is_normal, special) = (self.is_normal(x), self.alu_const(AluOp::MUL_IEEE, x, 1.0));
        self.select(is_normal, result, special)
    }

    fn times_power_of_two(&mut self, x: Value, exponent: Value) -> Value {
        if let Some(small @ -126..=127) = self.as_const(exponent).map(u32::cast_signed) {
            return self.alu_const(AluOp::MUL_IEEE, x, 2f32.powi(small));
        }
        let capped = self.int_const(IntOp::SMin, exponent, SPECIAL);
        let field = self.exponent_field(x);
        let field = self.add(field, capped);
        let scaled = self.with_exponent_field(x, field);
        self.if_normal(x, scaled)
    }

    fn significand_below_one(&mut self, x: Value) -> Value {
        let rest = self.int_const(IntOp::And, x, SIGN | FRACTION);
        let significand = self.int_const(IntOp::Or, rest, 0.5f32.to_bits());
        self.if_normal(x, significand)
    }

    fn exponent_above(&mut self, x: Value) -> Value {
        let (field, is_normal, zero) = (self.exponent_field(x), self.is_normal(x), self.constant(0));
        let exponent = self.int_const(IntOp::Sub, field, BIAS - 1);
        self.select(is_normal, exponent, zero)
    }

    /// Each run of wanted classes is a range of integers.
    fn has_class(&mut self, x: Value, classes: u32) -> Value {
        let is_wanted = |bit: u32| classes >> bit & 1 != 0;
        let ignores_sign =
            CLASSES.iter().all(|&(_, [positive, negative])| is_wanted(positive) == is_wanted(negative));
        let (x, signs, last) =
            if ignores_sign { (self.int_const(IntOp::And, x, !SIGN), 1, !SIGN) } else { (x, 2, u32::MAX) };
        let starts: Vec<(u32, bool)> = (0..signs)
            .flat_map(|sign| {
                CLASSES.map(|(least, bits)| ((sign as u32) << 31 | least, is_wanted(bits[sign])))
            })
            .collect();
        let (mut holds, mut end) = (self.truth(false), last);
        for run in starts.chunk_by(|a, b| a.1 == b.1).rev() {
            let (start, is_wanted) = run[0];
            if is_wanted {
                let offset = self.int_const(IntOp::Sub, x, start);
                let is_within = self.compare_const(Predicate::Ule, offset, end - start);
                holds = self.or(holds, is_within);
            }
            end = start.wrapping_sub(1);
        }
        holds
    }

    fn compare_floats(&mut self, op: Gcn, a: Value, b: Value) -> Option<Value> {
        let mut either = |test: AluOp, first: [Value; 2], second: [Value; 2]| {
            let (first, second) = (self.alu_test(test, &first), self.alu_test(test, &second));
            self.or(first, second)
        };
        let (holds, is_opposite) = match op {
            op::V_CMP_U_F32 | op::V_CMP_O_F32 => {
                (either(AluOp::SETNE_DX10, [a, a], [b, b]), op == op::V_CMP_O_F32)
            }
            op::V_CMP_LG_F32 | op::V_CMP_NLG_F32 => {
                (either(AluOp::SETGT_DX10, [a, b], [b, a]), op == op::V_CMP_NLG_F32)
            }
            op::V_CMP_EQ_F32 => (self.alu_test(AluOp::SETE_DX10, &[a, b]), false),
            op::V_CMP_NEQ_F32 => (self.alu_test(AluOp::SETNE_DX10, &[a, b]), false),
            _ => {
                let &(ops, test, swaps) = COMPARISONS.iter().find(|row| row.0.contains(&op))?;
                (self.alu_test(test, &if swaps { [b, a] } else { [a, b] }), op == ops[1])
            }
        };
        Some(if is_opposite { self.not(holds) } else { holds })
    }
}
