//! Makes a vector of a small array that is indexed by variables, so that it can live in registers.

use bcforge_ir::{Align, BinaryOp, CastOp, InstId, Op, Type, TypeId, Value};
use cranelift_entity::SecondaryMap;

use super::accesses::{Accesses, Alloca, Kind, is_lifetime_marker};
use crate::edit::{Editor, Replacements};
use crate::limits::MAX_VECTOR_ELEMENTS;

/// The alloca that takes an array's place.
#[derive(Clone, Copy)]
struct Vector {
    pointer: Value,
    ty: TypeId,
    element_size: u64,
}

pub(super) fn run(editor: &mut Editor<'_>) -> bool {
    let accesses = Accesses::new(editor);
    let vectors: Vec<Option<Vector>> = accesses.allocas.iter().map(|alloca| plan(editor, alloca)).collect();
    if vectors.iter().all(Option::is_none) {
        return false;
    }
    let vector_of = |pointer: Value| vectors[accesses.address(pointer)?.alloca];
    // The lane that each address means.
    let mut lanes: SecondaryMap<InstId, Option<Value>> = SecondaryMap::new();
    let (mut replacements, first) = (Replacements::default(), editor.int(TypeId::I32, 0));
    for &block in &accesses.order {
        editor.rewrite_block(block, |editor, inst| {
            let op = editor.body[inst].op;
            let position = usize::from(matches!(op, Op::Store(_) | Op::Call(_)));
            let pointer = editor.body.operands(inst).get(position).copied();
            let Some((pointer, vector)) = pointer.and_then(|pointer| Some((pointer, vector_of(pointer)?)))
            else {
                return vector_of(inst.into()).is_none();
            };
            let lane = pointer.as_inst().and_then(|pointer| lanes[pointer]).unwrap_or(first);
            match op {
                Op::Gep(source) => lanes[inst] = Some(step(editor, inst, source, lane, vector)),
                Op::Cast(_) => lanes[inst] = Some(lane),
                Op::Load(_) => {
                    let whole = editor.emit_load(vector.ty, vector.pointer, Align::ONE);
                    replacements
                        .set(inst, editor.emit(Op::ExtractElement, editor.body[inst].ty, &[whole, lane]));
                }
                Op::Store(_) => {
                    let whole = editor.emit_load(vector.ty, vector.pointer, Align::ONE);
                    let whole = editor.emit(
                        Op::InsertElement,
                        vector.ty,
                        &[whole, editor.body.operands(inst)[0], lane],
                    );
                    editor.emit_store(whole, vector.pointer, Align::ONE);
                }
                _ => debug_assert!(is_lifetime_marker(editor, inst)),
            }
            false
        });
    }
    editor.prepend_to_entry(vectors.iter().flatten().filter_map(|vector| vector.pointer.as_inst()).collect());
    replacements.apply(&mut editor.body);
    true
}

fn plan(editor: &mut Editor<'_>, alloca: &Alloca) -> Option<Vector> {
    let &(_, Kind::Typed(element)) = alloca.accesses.first()? else { return None };
    let element_size = editor.alloc_size(element);
    let fits = !alloca.escapes
        && alloca.has_variable_index
        && matches!(editor.types()[element], Type::Int(_) | Type::Float(_) | Type::Ptr(_))
        && matches!(element_size, 1 | 2 | 4 | 8)
        && (alloca.steps | alloca.size).is_multiple_of(element_size)
        && (1..=MAX_VECTOR_ELEMENTS).contains(&(alloca.size / element_size))
        && alloca.accesses.iter().all(|access| matches!(access.1, Kind::Typed(ty) if ty == element));
    fits.then(|| {
        let ty = editor.module.ctx.types.vector(element, (alloca.size / element_size) as u32);
        let pointer = editor.create_alloca(ty, Align::ONE, editor.body[alloca.inst].ty).into();
        Vector { pointer, ty, element_size }
    })
}

/// The lane that a `getelementptr` from `lane` leads to.
fn step(editor: &mut Editor<'_>, gep: InstId, source: TypeId, mut lane: Value, vector: Vector) -> Value {
    let indices = editor.body.operands(gep)[1..].iter().copied();
    let offset = editor.gep_offset(source, indices).expect("an address without an offset escapes");
    for (index, bytes) in offset.terms {
        let is_narrow = editor.types().primitive_bits(editor.type_of(index)) < 32;
        let index =
            editor.emit_cast(if is_narrow { CastOp::SExt } else { CastOp::Trunc }, index, TypeId::I32);
        let factor = editor.int(TypeId::I32, bytes / vector.element_size);
        let term = editor.emit_binary(BinaryOp::Mul, index, factor);
        lane = editor.emit_binary(BinaryOp::Add, lane, term);
    }
    let constant = editor.int(TypeId::I32, (offset.constant / vector.element_size as i64) as u64);
    editor.emit_binary(BinaryOp::Add, lane, constant)
}
