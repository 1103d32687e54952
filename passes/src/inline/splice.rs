//! Puts a copy of a callee's body in the place of a call.

use bcforge_ir::{
    Align, AttrKind, BlockId, Body, CastOp, GlobalId, InstId, MdKind, Op, RecordKind, TailKind, TypeId, Value,
};

use super::locations::InlinedLocations;
use crate::edit::{Copies, Editor, Operands, map_record};

/// Attachments that hold within one call of the callee, and would be wrong between two copies.
const PER_CALL: [MdKind; 3] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::DI_ASSIGN_ID];

/// Continues the block `current`, which is being rebuilt, with the callee's entry. Afterwards `current` is
/// the block being rebuilt after the call. New allocas are added to `allocas`. Gives the call's result.
pub(super) fn splice(
    editor: &mut Editor<'_>,
    call: InstId,
    callee: GlobalId,
    current: &mut BlockId,
    allocas: &mut Vec<InstId>,
) -> Option<Value> {
    let source = editor.module.bodies.take(callee).expect("an offered function has a body");
    editor.location = editor.body.location(call);
    let args = (0..source.params().len()).map(|index| argument(editor, call, index, allocas)).collect();
    let mut copies = Copies { args, ..Copies::default() };
    copies.blocks.insert(source.layout[0], *current);
    for &block in &source.layout[1..] {
        copies.blocks.insert(block, editor.body.append_block());
    }
    copy_instructions(editor, &source, &mut copies);
    let after = (source.layout.len() > 1
        || source.terminator(source.layout[0]).map(|it| source[it].op) != Some(Op::Ret))
    .then(|| editor.body.append_block());
    let mut results = Operands::new();
    for &block in &source.layout {
        for copy in source.insts(block).iter().filter_map(|&inst| copies.value(inst.into()).as_inst()) {
            match editor.body[copy].op {
                Op::Alloca { .. } => {
                    editor.discard(copy);
                    editor.body.set_location(copy, None);
                    allocas.push(copy);
                }
                Op::Ret => {
                    let returned = editor.body.operands(copy).iter();
                    results.extend(returned.flat_map(|&value| [value, copies.block(block).into()]));
                    match after {
                        Some(after) => {
                            editor.make_jump(copy, after);
                            editor.keep(copy);
                        }
                        None => editor.discard(copy),
                    }
                }
                _ if editor.intrinsic(copy) == "llvm.experimental.noalias.scope.decl" => editor.discard(copy),
                _ => editor.keep(copy),
            }
        }
        if after.is_some() {
            editor.finish_block(copies.block(block));
        }
    }
    *current = after.unwrap_or(*current);
    editor.module.bodies.insert(callee, source);
    let ty = editor.body[call].ty;
    match results[..] {
        _ if ty == TypeId::VOID => None,
        [] => Some(editor.module.ctx.poison(ty).into()),
        [only, _] if after.is_none() => Some(only),
        _ => Some(editor.emit(Op::Phi, ty, &results)),
    }
}

/// The value of a parameter. One that is `byval` gets its own copy.
fn argument(editor: &mut Editor<'_>, call: InstId, index: usize, allocas: &mut Vec<InstId>) -> Value {
    let given = editor.body.operands(call)[1 + index];
    let sets = editor.call_attributes(call).map(|list| editor.ctx().attributes.of_param(list, index));
    let Some(ty) = sets.iter().find_map(|set| set.ty(AttrKind::ByVal)) else { return given };
    let stated =
        sets.iter().filter_map(|set| set.int(AttrKind::Alignment)).max().map_or(Align::ONE, Align::at_least);
    let module = &mut *editor.module;
    let align = stated.max(module.data_layout.preferred_align(&module.ctx.types, ty));
    let (own_type, given_type) =
        (module.ctx.types.ptr(module.data_layout.alloca_address_space()), editor.type_of(given));
    let own = editor.create_alloca(ty, align, own_type);
    allocas.push(own);
    match editor.declare("llvm.memcpy", &[own_type, given_type, TypeId::I64]) {
        Some((op, memcpy)) => {
            let (size, is_volatile) =
                (editor.int(TypeId::I64, editor.alloc_size(ty)), editor.int(TypeId::I1, 0));
            editor.emit(op, TypeId::VOID, &[memcpy, own.into(), given, size, is_volatile]);
        }
        None => {
            let value = editor.emit_load(ty, given, Align::ONE);
            editor.emit_store(value, own.into(), align);
        }
    }
    editor.emit_cast(CastOp::AddrSpaceCast, own.into(), given_type)
}

/// Makes a detached copy of each instruction.
fn copy_instructions(editor: &mut Editor<'_>, source: &Body, copies: &mut Copies) {
    let mut locations = InlinedLocations::new(editor.location);
    let mut pairs = Vec::new();
    for inst in source.all_insts() {
        let mut op = source[inst].op;
        // `tail` promises that the allocas of the caller are not touched, and now there are others.
        if let Some(call) = op.as_call_mut().filter(|call| call.tail == TailKind::Tail) {
            call.tail = TailKind::None;
        }
        let copy = editor.create(op, source[inst].ty, source[inst].flags, source.operands(inst));
        copies.insts.insert(inst, copy.into());
        pairs.push((inst, copy));
    }
    let (body, metadata) = (&mut editor.body, &mut editor.module.ctx.metadata);
    for (inst, copy) in pairs {
        for (index, &operand) in source.operands(inst).iter().enumerate() {
            body.operands_mut(copy)[index] = match operand.as_metadata() {
                Some(id) => body.metadata_value(copies.md_operand(source.md_operand(id))),
                None => copies.value(operand),
            };
        }
        if let Some(location) = source.location(inst) {
            body.set_location(copy, locations.map(metadata, location));
        }
        for attachment in source.attachments(inst).iter().filter(|it| !PER_CALL.contains(&it.kind)) {
            let is_loop = attachment.kind == MdKind::LOOP;
            let node = if is_loop { locations.map_loop(metadata, attachment.node) } else { attachment.node };
            body.set_attachment(copy, attachment.kind, Some(node));
        }
        for record in source.records(inst).iter().filter(|record| record.kind != RecordKind::Assign) {
            let Some(location) = record.location.as_node().and_then(|it| locations.map(metadata, it)) else {
                continue;
            };
            let mut record = map_record(record, copies, |copies, it| copies.md_operand(it), |_, md| md);
            record.location = location.into();
            body.push_record(copy, record);
        }
    }
}
