//! Arithmetic on several elements of a vector at once: two halves in a word, bitwise operations on whole words, and
//! from gfx90a on, two `float`s.
//!
//! It pays only where the elements already lie side by side, as they do after a load.

use bcforge_ir::{self as ir, BinaryOp, FloatKind};
use bcforge_isa::{Op, op};
use smallvec::SmallVec;

use super::Lowerer;
use super::bits::Shape;
use super::float::{ADD, ByKind, FMA, MUL, Real};
use crate::error::Result;
use crate::lir::builder::Builder;
use crate::lir::{self, Def, IntOp, Value, Words};

/// The instructions for two halves and for two `float`s.
const PACKED_REALS: [(ByKind, [Op; 2]); 3] = [
    (ADD, [op::V_PK_ADD_F16, op::V_PK_ADD_F32]),
    (MUL, [op::V_PK_MUL_F16, op::V_PK_MUL_F32]),
    (FMA, [op::V_PK_FMA_F16, op::V_PK_FMA_F32]),
];

const PACKED_INTRINSICS: [(&str, lir::Op); 8] = [
    ("smin", lir::Op::Valu(op::V_PK_MIN_I16)),
    ("smax", lir::Op::Valu(op::V_PK_MAX_I16)),
    ("umin", lir::Op::Valu(op::V_PK_MIN_U16)),
    ("umax", lir::Op::Valu(op::V_PK_MAX_U16)),
    ("sadd.sat", lir::Op::Saturating(op::V_PK_ADD_I16)),
    ("ssub.sat", lir::Op::Saturating(op::V_PK_SUB_I16)),
    ("uadd.sat", lir::Op::Saturating(op::V_PK_ADD_U16)),
    ("usub.sat", lir::Op::Saturating(op::V_PK_SUB_U16)),
];

type Operands = SmallVec<[Words; 3]>;

impl Builder {
    /// Whether two words are neighbouring results of one instruction, so that pairing them needs no move.
    fn is_natural_pair(&self, pair: &[Value]) -> bool {
        let (first, second) = (self.function[pair[0]].def, self.function[pair[1]].def);
        first == second
            && matches!(first, Def::Inst(_) | Def::Param)
            && pair[0].index() + 1 == pair[1].index()
    }

    /// Whether packing the operands costs less than it saves: each is packed already, constant, or one value
    /// repeated, and some are packed.
    fn are_worth_packing(&self, operands: &[Words], shape: Shape) -> bool {
        let per_word = (32 / shape.scalar.bits) as usize;
        let is_packed = |words: &Words| {
            words.chunks(per_word).all(|fields| self.origin_of(fields, shape.scalar.bits).is_some())
        };
        let is_cheap =
            |words: &Words| words.iter().all(|&word| word == words[0] || self.as_const(word).is_some());
        operands.iter().any(is_packed) && operands.iter().all(|words| is_packed(words) || is_cheap(words))
    }

    /// A source of a packed instruction. Chips differ in how an inline constant fills the high half, so a
    /// constant goes through an SGPR.
    fn packed_source(&mut self, word: Value) -> Value {
        if matches!(self.function[word].def, Def::Const(_) | Def::Undef) {
            self.prefer_scalar(word)
        } else {
            word
        }
    }
}

impl Lowerer<'_> {
    fn values(&mut self, operands: &[ir::Value]) -> Result<Operands> {
        operands.iter().map(|&operand| self.value(operand)).collect()
    }

    /// Applies `apply` to the words of vectors of bytes or halves, if that is worth it.
    fn by_words(
        &mut self,
        operands: &[ir::Value],
        mut apply: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Result<Option<Words>> {
        let shape = self.shape(self.type_of(operands[0]))?;
        if shape.len == 1 || !matches!(shape.scalar.bits, 8 | 16) {
            return Ok(None);
        }
        let values = self.values(operands)?;
        if !self.b.are_worth_packing(&values, shape) {
            return Ok(None);
        }
        let packed: Operands = values.iter().map(|words| self.b.pack(shape, words)).collect();
        let word =
            |index: usize| apply(&mut self.b, &packed.iter().map(|words| words[index]).collect::<Words>());
        let result: Words = (0..packed[0].len()).map(word).collect();
        Ok(Some(self.b.unpack(shape, &result)))
    }

    /// Applies an instruction for two halves, if the operands are vectors of those and the chip has it.
    fn by_halves(&mut self, operation: lir::Op, operands: &[ir::Value]) -> Result<Option<Words>> {
        let (lir::Op::Valu(op) | lir::Op::Saturating(op)) = operation else { return Ok(None) };
        let shape = self.shape(self.type_of(operands[0]))?;
        if shape.len == 1 || shape.scalar.bits != 16 || self.program.chip.is_some() || !self.subtarget.has(op)
        {
            return Ok(None);
        }
        self.by_words(operands, |b, words| {
            let args: Words = words.iter().map(|&word| b.packed_source(word)).collect();
            b.pure(operation.clone(), &args, &[false])[0]
        })
    }

    /// An integer operation of the IR, unless it is better done element by element.
    pub(super) fn packed_binary(&mut self, op: BinaryOp, operands: &[ir::Value]) -> Result<Option<Words>> {
        let mut bitwise = |op: IntOp| self.by_words(operands, |b, words| b.int(op, words[0], words[1]));
        let reversed = [operands[1], operands[0]];
        let (op, operands) = match op {
            BinaryOp::And => return bitwise(IntOp::And),
            BinaryOp::Or => return bitwise(IntOp::Or),
            BinaryOp::Xor => return bitwise(IntOp::Xor),
            BinaryOp::Add => (op::V_PK_ADD_U16, operands),
            BinaryOp::Sub => (op::V_PK_SUB_U16, operands),
            BinaryOp::Mul => (op::V_PK_MUL_LO_U16, operands),
            BinaryOp::Shl => (op::V_PK_LSHLREV_B16, &reversed[..]),
            BinaryOp::LShr => (op::V_PK_LSHRREV_B16, &reversed[..]),
            BinaryOp::AShr => (op::V_PK_ASHRREV_I16, &reversed[..]),
            _ => return Ok(None),
        };
        self.by_halves(lir::Op::Valu(op), operands)
    }

    /// The same for the integer intrinsic `name`.
    pub(super) fn packed_intrinsic(&mut self, name: &str, operands: &[ir::Value]) -> Result<Option<Words>> {
        match PACKED_INTRINSICS.into_iter().find(|row| row.0 == name) {
            Some((_, operation)) => self.by_halves(operation, operands),
            None => Ok(None),
        }
    }

    /// Applies `ops` to the elements of operands of one type, two at a time where that saves an instruction.
    pub(super) fn real_operation(&mut self, ops: ByKind, operands: &[ir::Value]) -> Result<Words> {
        let shape = self.shape(self.type_of(operands[0]))?;
        let row = PACKED_REALS.iter().find(|row| shape.len > 1 && row.0 == ops);
        let packed = match (row, shape.scalar.float) {
            (Some(&(_, [op, _])), Some(FloatKind::Half)) => self.by_halves(lir::Op::Valu(op), operands)?,
            (Some(&(_, [_, op])), Some(FloatKind::Float)) if self.subtarget.has(op) => {
                Some(self.by_floats(ops, op, operands)?)
            }
            _ => None,
        };
        packed.map_or_else(|| self.map_reals(operands, |b, x| b.fp(ops, x).into()), Ok)
    }

    fn by_floats(&mut self, ops: ByKind, op: Op, operands: &[ir::Value]) -> Result<Words> {
        let values = self.values(operands)?;
        let mut result = Words::new();
        for start in (0..values[0].len()).step_by(2) {
            let range = start..values[0].len().min(start + 2);
            if range.len() == 2 && values.iter().all(|words| self.b.is_natural_pair(&words[range.clone()])) {
                let args: Words = values.iter().flat_map(|words| &words[range.clone()]).copied().collect();
                result.extend(self.b.valu_words(op, &args, 2));
                continue;
            }
            for index in range {
                let args: SmallVec<[Real; 3]> =
                    values.iter().map(|words| Real::new(FloatKind::Float, &[words[index]])).collect();
                result.push(self.b.fp(ops, &args).top());
            }
        }
        Ok(result)
    }
}
