//! The power of two that an integer is a multiple of, also where it is carried round a loop.

use bcforge_ir::{BinaryOp, CastOp, Op, Value};

use crate::edit::Editor;
use crate::limits::MAX_TREE_DEPTH;

/// How many of the lowest bits of `value` are surely zero. It may exceed the width if all are.
pub(crate) fn low_zeros(editor: &Editor<'_>, value: Value) -> u32 {
    count(editor, value, None, MAX_TREE_DEPTH)
}

/// Within the operands of `phi`, it counts as zero. That holds by induction: with `n` zeros in place of
/// all, each rule gives at least `n` or what it gave before.
fn count(editor: &Editor<'_>, value: Value, phi: Option<Value>, depth: u32) -> u32 {
    let constant = |value: Value| editor.ctx().as_i64(value.as_const()?);
    if let Some(number) = constant(value).or((phi == Some(value)).then_some(0)) {
        return number.trailing_zeros();
    }
    let of = |operand: Value| count(editor, operand, phi, depth - 1);
    match editor.definition(value).filter(|_| depth > 0) {
        Some((Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or), &[a, b])) => of(a).min(of(b)),
        Some((Op::Binary(BinaryOp::And), &[a, b])) => of(a).max(of(b)),
        Some((Op::Binary(BinaryOp::Mul), &[a, b])) => of(a) + of(b),
        Some((Op::Binary(BinaryOp::Shl), &[a, b])) => {
            of(a) + constant(b).map_or(0, |by| by.clamp(0, 64) as u32)
        }
        Some((Op::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc), &[a])) => of(a),
        Some((Op::Phi, &[a, _, b, _])) if phi.is_none() => {
            count(editor, a, Some(value), depth - 1).min(count(editor, b, Some(value), depth - 1))
        }
        _ => 0,
    }
}
