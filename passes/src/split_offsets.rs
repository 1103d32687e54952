//! Takes the constant out of an index such as `p[i + 4]`, which becomes `(p + i)[4]`.
//!
//! Memory instructions add a constant for nothing, and neighbouring accesses come to share `p + i`. An index
//! that is narrower than an address is extended, so its sum must be known not to wrap. The new address in the
//! middle may lie outside the object, so neither step keeps `inbounds`.

use bcforge_ir::{BinaryOp, CastOp, Flags, InstId, Op, TypeId, Value};

use crate::analysis::low_zeros::low_zeros;
use crate::edit::Editor;
use crate::limits::MAX_TREE_DEPTH;

/// How an index reaches the width of an address.
#[derive(Clone, Copy, PartialEq)]
enum Extension {
    None,
    Signed,
    Unsigned,
}

pub(crate) fn run(editor: &mut Editor<'_>) -> bool {
    let mut changed = false;
    editor.rewrite(|editor, inst| {
        changed |= split(editor, inst).is_some();
        true
    });
    changed
}

/// Emits the variable step, and turns the instruction itself into the constant one.
fn split(editor: &mut Editor<'_>, gep: InstId) -> Option<()> {
    let (Op::Gep(source), [_, indices @ .., index]) = editor.definition(gep.into())? else { return None };
    let bits = editor.module.data_layout.index_bits(editor.space_of(gep.into())?);
    let width = |value: Value| editor.types().int_bits(editor.type_of(value)).filter(|&width| width <= bits);
    let (extension, sum) = match editor.definition(*index)? {
        _ if width(*index)? < bits => (Extension::Signed, *index),
        (Op::Cast(CastOp::SExt), &[narrow]) => (Extension::Signed, narrow),
        (Op::Cast(CastOp::ZExt), &[narrow]) => (Extension::Unsigned, narrow),
        _ => (Extension::None, *index),
    };
    let (_, stride) = *editor.gep_offset(source, indices.iter().chain([index]).copied())?.terms.last()?;
    let (rest, constant) =
        without_constants(editor, sum, extension).or_else(|| from_either_term(editor, sum, extension))?;

    let bytes = i32::try_from(constant.checked_mul(stride.try_into().ok()?)?).ok()?;

    let (mut operands, ty) = (editor.operands(gep), editor.body[gep].ty);
    let index_type = editor.module.ctx.types.int(bits);
    *operands.last_mut()? = match extension {
        Extension::Unsigned => editor.emit_cast(CastOp::ZExt, rest, index_type),
        _ => rest,
    };
    let base = editor.emit(Op::Gep(source), ty, &operands);
    let offset = editor.module.ctx.signed_int(index_type, bytes.into());
    (editor.body[gep].op, editor.body[gep].flags) = (Op::Gep(TypeId::I8), Flags::NONE);
    editor.body.set_operands(gep, &[base, offset.into()]);
    Some(())
}

/// As [`without_constants`] for `x + (y + c)`, for which it emits `x + y`.
fn from_either_term(editor: &mut Editor<'_>, sum: Value, extension: Extension) -> Option<(Value, i64)> {
    let (Op::Binary(BinaryOp::Add), &[a, b]) = editor.definition(sum)? else { return None };
    let split =
        |(other, term): (Value, Value)| Some((other, term, without_constants(editor, term, extension)?));
    let (other, term, (rest, constant)) = [(a, b), (b, a)].into_iter().find_map(split)?;
    // Leaving out a positive constant lowers the sum, so only its signed value could now wrap. That takes two
    // negative terms, which would have wrapped as unsigned numbers, unless the constant changed the sign of one.
    let keeps_sign =
        matches!(editor.definition(term), Some((Op::Binary(BinaryOp::Or), &[inner, _])) if inner == rest);
    let flags = editor.body[sum.as_inst()?].flags;
    let is_exact = match extension {
        Extension::None => true,
        Extension::Unsigned => flags.contains(Flags::NUW),
        Extension::Signed => flags.contains(Flags::NUW | Flags::NSW) && constant > 0 && keeps_sign,
    };
    let is_exact = is_exact || (has_room(editor, other, constant) && has_room(editor, rest, constant));
    is_exact.then(|| (editor.emit_binary(BinaryOp::Add, other, rest), constant))
}

/// Whether `constant` fits the low zeros of `value` below its sign, so that adding it carries nothing.
fn has_room(editor: &Editor<'_>, value: Value, constant: i64) -> bool {
    let below_sign = editor.types().int_bits(editor.type_of(value)).map_or(0, |bits| bits - 1);
    constant > 0 && constant.ilog2() < low_zeros(editor, value).min(below_sign)
}

/// `x` and `c`, if the extension of `sum` is that of `x` plus `c`, and `c` is not zero.
fn without_constants(editor: &Editor<'_>, sum: Value, extension: Extension) -> Option<(Value, i64)> {
    let peel = |&(sum, total): &(Value, i64)| {
        let (Op::Binary(op), &[rest, constant]) = editor.definition(sum)? else { return None };
        let needed = match (op, extension) {
            (BinaryOp::Or, _) => Flags::DISJOINT,
            (BinaryOp::Add, Extension::None) => Flags::NONE,
            (BinaryOp::Add, Extension::Signed) => Flags::NSW,
            (BinaryOp::Add, Extension::Unsigned) => Flags::NUW,
            _ => return None,
        };
        let constant = editor.ctx().as_i64(constant.as_const()?)?;
        let is_exact = editor.body[sum.as_inst()?].flags.contains(needed) || has_room(editor, rest, constant);
        (is_exact && (constant >= 0 || extension != Extension::Unsigned))
            .then_some((rest, total.checked_add(constant)?))
    };
    let steps = std::iter::successors(Some((sum, 0)), peel);
    steps.take(MAX_TREE_DEPTH as usize).last().filter(|&(_, total)| total != 0)
}
