//! Takes the constant out of an index such as `p[i + 4]`, which becomes `(p + i)[4]`.
//!
//! Memory instructions add a constant for nothing, and neighbouring accesses come to share `p + i`. An index
//! that is narrower than an address is extended, so its sum must be known not to wrap. The new address in the
//! middle may lie outside the object, so neither step keeps `inbounds`.

use bcforge_ir::{BinaryOp, CastOp, Flags, InstId, Op, TypeId, Value};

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
    let (rest, constant) = without_constants(editor, sum, extension)?;
    let (_, stride) = *editor.gep_offset(source, indices.iter().chain([index]).copied())?.terms.last()?;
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
        let is_exact = editor.body[sum.as_inst()?].flags.contains(needed);
        (is_exact && (constant >= 0 || extension != Extension::Unsigned))
            .then_some((rest, total.checked_add(constant)?))
    };
    let steps = std::iter::successors(Some((sum, 0)), peel);
    steps.take(MAX_TREE_DEPTH as usize).last().filter(|&(_, total)| total != 0)
}
