//! Arithmetic on two `float`s at once, which gfx90a and later CDNA have.

use bcforge_ir::{self as ir, FloatKind};
use bcforge_isa::{Op, op};

use super::Lowerer;
use super::float::{ADD, ByKind, FMA, MUL, Real};
use crate::error::Result;
use crate::lir::builder::Builder;
use crate::lir::{Def, Value, Words};

const PACKED: [(ByKind, Op); 3] = [(ADD, op::V_PK_ADD_F32), (MUL, op::V_PK_MUL_F32), (FMA, op::V_PK_FMA_F32)];

impl Builder {
    /// Whether two words are neighbouring results of one instruction, so that pairing them needs no move.
    fn is_natural_pair(&self, pair: &[Value]) -> bool {
        let (first, second) = (self.function[pair[0]].def, self.function[pair[1]].def);
        first == second
            && matches!(first, Def::Inst(_) | Def::Param)
            && pair[0].index() + 1 == pair[1].index()
    }
}

impl Lowerer<'_> {
    /// Applies `ops` to the elements of operands of one type, two at a time where that saves an instruction.
    pub(super) fn real_operation(&mut self, ops: ByKind, operands: &[ir::Value]) -> Result<Words> {
        let shape = self.shape(self.type_of(operands[0]))?;
        let is_float_vector = shape.len > 1 && shape.scalar.float == Some(FloatKind::Float);
        let Some(&(_, op)) =
            PACKED.iter().find(|row| is_float_vector && row.0 == ops && self.subtarget.has(row.1))
        else {
            return self.map_reals(operands, |b, x| b.fp(ops, x).into());
        };
        let values: Vec<Words> =
            operands.iter().map(|&operand| self.value(operand)).collect::<Result<_>>()?;
        let mut result = Words::new();
        for start in (0..shape.len).step_by(2) {
            let range = start..shape.len.min(start + 2);
            if range.len() == 2 && values.iter().all(|words| self.b.is_natural_pair(&words[range.clone()])) {
                let args: Words = values.iter().flat_map(|words| &words[range.clone()]).copied().collect();
                result.extend(self.b.valu_words(op, &args, 2));
                continue;
            }
            for index in range {
                let args: Vec<Real> =
                    values.iter().map(|words| Real::new(FloatKind::Float, &[words[index]])).collect();
                result.push(self.b.fp(ops, &args).top());
            }
        }
        Ok(result)
    }
}
