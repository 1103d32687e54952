//! Gives each cell of an alloca an alloca of its own, and rewrites the accesses to use those.

use bcforge_ir::{Align, BinaryOp, CastOp, Flags, InstId, Op, Type, TypeId, Value};

use super::accesses::{Accesses, is_lifetime_marker};
use super::cells::{Cell, lanes, leaves, partition};
use crate::edit::{Editor, Operands, Replacements};

/// A cell, with its new alloca.
type Slot = (Cell, Value);

/// An address in an alloca that is being split.
#[derive(Clone, Copy)]
struct Target<'a> {
    slots: &'a [Slot],
    offset: u64,
}

impl<'a> Target<'a> {
    /// The slots of so many bytes from here.
    fn covering(self, size: u64) -> &'a [Slot] {
        let first = |offset: u64| self.slots.partition_point(|(cell, _)| cell.start < offset);
        &self.slots[first(self.offset)..first(self.offset + size)]
    }

    fn at(self, offset: u64) -> Target<'a> {
        Target { offset, ..self }
    }
}

struct Splitter {
    accesses: Accesses,
    slots: Vec<Option<Vec<Slot>>>,
}

pub(super) fn run(editor: &mut Editor<'_>) -> bool {
    let accesses = Accesses::new(editor);
    let mut partitions: Vec<_> = accesses.allocas.iter().map(|alloca| partition(editor, alloca)).collect();
    postpone_copies(editor, &accesses, &mut partitions);
    if partitions.iter().all(Option::is_none) {
        return false;
    }
    let (mut slots, mut created) = (Vec::new(), Vec::new());
    for (alloca, cells) in accesses.allocas.iter().zip(partitions) {
        let pointer_type = editor.body[alloca.inst].ty;
        let mut slot = |cell: Cell| {
            let align = editor.module.data_layout.abi_align(editor.types(), cell.ty);
            created.push(editor.create_alloca(cell.ty, align, pointer_type));
            (cell, created[created.len() - 1].into())
        };
        slots.push(cells.map(|cells| cells.into_iter().map(&mut slot).collect()));
    }
    let (splitter, mut replacements) = (Splitter { accesses, slots }, Replacements::default());
    editor.rewrite(|editor, inst| splitter.visit(editor, inst, &mut replacements));
    editor.prepend_to_entry(created);
    replacements.apply(&mut editor.body);
    true
}

/// A copy is cut along the cells of one side. If both sides could be split, the source waits for the next
/// round, in which it meets loads instead. A copy within one alloca keeps that in memory.
fn postpone_copies(editor: &Editor<'_>, accesses: &Accesses, partitions: &mut [Option<Vec<Cell>>]) {
    for inst in editor.body.all_insts().filter(|&inst| matches!(editor.body[inst].op, Op::Call(_))) {
        if let &[_, to, from, ..] = editor.body.operands(inst)
            && let Some((to, from)) = accesses.address(to).zip(accesses.address(from))
            && partitions[to.alloca].is_some()
        {
            partitions[from.alloca] = None;
        }
    }
}

impl Splitter {
    fn target(&self, pointer: Value) -> Option<Target<'_>> {
        let address = self.accesses.address(pointer)?;
        Some(Target { slots: self.slots[address.alloca].as_deref()?, offset: address.offset as u64 })
    }

    /// Says whether the instruction stays.
    fn visit(&self, editor: &mut Editor<'_>, inst: InstId, replacements: &mut Replacements) -> bool {
        let operands = editor.body.operands(inst);
        let target = |index: usize| self.target(*operands.get(index)?);
        match (editor.body[inst].op, target(0), target(1), target(2)) {
            (Op::Load(_), Some(from), ..) => replacements.set(inst, load(editor, from, editor.body[inst].ty)),
            (Op::Store(_), _, Some(to), _) => store(editor, to, operands[0]),
            (Op::Call(_), _, Some(_), _) if is_lifetime_marker(editor, inst) => {}
            (Op::Call(_), _, Some(to), _) if editor.intrinsic(inst) == "llvm.memset" => {
                fill(editor, inst, to)
            }
            (Op::Call(_), _, Some(to), _) => copy(editor, inst, to, true),
            (Op::Call(_), _, _, Some(from)) => copy(editor, inst, from, false),
            _ => return self.target(inst.into()).is_none(),
        }
        false
    }
}

fn with_path(values: &[Value], path: &[u32]) -> Operands {
    values.iter().copied().chain(path.iter().map(|&index| Value::index(index))).collect()
}

fn load(editor: &mut Editor<'_>, from: Target<'_>, ty: TypeId) -> Value {
    let mut whole: Value = editor.module.ctx.undef(ty).into();
    for leaf in leaves(editor, ty, from.offset).expect("the partition was made from these leaves") {
        let part = load_leaf(editor, from, leaf.cell);
        whole = match leaf.path[..] {
            [] => part,
            _ => editor.emit(Op::InsertValue, ty, &with_path(&[whole, part], &leaf.path)),
        };
    }
    whole
}

fn store(editor: &mut Editor<'_>, to: Target<'_>, value: Value) {
    for leaf in
        leaves(editor, editor.type_of(value), to.offset).expect("the partition was made from these leaves")
    {
        let part = match leaf.path[..] {
            [] => value,
            _ => editor.emit(Op::ExtractValue, leaf.cell.ty, &with_path(&[value], &leaf.path)),
        };
        store_leaf(editor, to, leaf.cell, part);
    }
}

fn load_leaf(editor: &mut Editor<'_>, from: Target<'_>, leaf: Cell) -> Value {
    let slots = from.at(leaf.start).covering(leaf.end - leaf.start);
    if let [(cell, pointer)] = *slots
        && cell.ty == leaf.ty
    {
        return editor.emit_load(cell.ty, pointer, Align::ONE);
    }
    if editor.types().vector_shape(leaf.ty).is_some() {
        let mut vector: Value = editor.module.ctx.poison(leaf.ty).into();
        for (index, lane) in (0..).zip(lanes(editor, leaf)) {
            let operands = [vector, load_leaf(editor, from, lane), editor.int(TypeId::I32, index)];
            vector = editor.emit(Op::InsertElement, leaf.ty, &operands);
        }
        return vector;
    }
    let (bits_type, mut bits) = (integer_type(editor, leaf), None);
    for &(cell, pointer) in slots {
        let part = editor.emit_load(cell.ty, pointer, Align::ONE);
        let part = to_bits(editor, part, cell);
        let part = editor.emit_cast(CastOp::ZExt, part, bits_type);
        let part = shift(editor, BinaryOp::Shl, part, cell.start - leaf.start);
        bits = Some(bits.map_or(part, |lower| editor.emit_binary(BinaryOp::Or, lower, part)));
    }
    from_bits(editor, bits.expect("a scalar covers a cell"), leaf.ty)
}

fn store_leaf(editor: &mut Editor<'_>, to: Target<'_>, leaf: Cell, value: Value) {
    let slots = to.at(leaf.start).covering(leaf.end - leaf.start);
    if let [(cell, pointer)] = *slots
        && cell.ty == leaf.ty
    {
        return editor.emit_store(value, pointer, Align::ONE);
    }
    if editor.types().vector_shape(leaf.ty).is_some() {
        for (index, lane) in (0..).zip(lanes(editor, leaf)) {
            let index = editor.int(TypeId::I32, index);
            let element = editor.emit(Op::ExtractElement, lane.ty, &[value, index]);
            store_leaf(editor, to, lane, element);
        }
        return;
    }
    let bits = to_bits(editor, value, leaf);
    for &(cell, pointer) in slots {
        let (part, ty) =
            (shift(editor, BinaryOp::LShr, bits, cell.start - leaf.start), integer_type(editor, cell));
        let part = editor.emit_cast(CastOp::Trunc, part, ty);
        let part = from_bits(editor, part, cell.ty);
        editor.emit_store(part, pointer, Align::ONE);
    }
}

/// The slots that a `memcpy`, `memmove` or `memset` covers.
fn slots_of<'a>(editor: &Editor<'_>, call: InstId, target: Target<'a>) -> &'a [Slot] {
    target.covering(editor.as_u64(editor.body.operands(call)[3]).expect("a split copy has a constant length"))
}

fn fill(editor: &mut Editor<'_>, call: InstId, to: Target<'_>) {
    let byte = editor.body.operands(call)[2];
    for &(cell, pointer) in slots_of(editor, call, to) {
        let lane = lanes(editor, cell).next().expect("a cell is not empty");
        let ty = integer_type(editor, lane);
        let ones = vec![u64::from_le_bytes([1; 8]); (lane.end - lane.start).div_ceil(8) as usize];
        let (ones, wide) =
            (editor.module.ctx.int_from_words(ty, &ones), editor.emit_cast(CastOp::ZExt, byte, ty));
        let bits = editor.emit_binary(BinaryOp::Mul, wide, ones.into());
        let mut value = from_bits(editor, bits, lane.ty);
        if lane.ty != cell.ty {
            let element = std::mem::replace(&mut value, editor.module.ctx.poison(cell.ty).into());
            for index in 0..lanes(editor, cell).count() as u64 {
                let index = editor.int(TypeId::I32, index);
                value = editor.emit(Op::InsertElement, cell.ty, &[value, element, index]);
            }
        }
        editor.emit_store(value, pointer, Align::ONE);
    }
}

/// Copies cell by cell between the slots and the memory on the other side, which is another object.
fn copy(editor: &mut Editor<'_>, call: InstId, split: Target<'_>, is_destination: bool) {
    let other_index = usize::from(is_destination);
    let other = editor.body.operands(call)[1 + other_index];
    let attributes = editor.ctx().attributes.of_param(editor.call_attributes(call)[0], other_index);
    let other_align = attributes.int(bcforge_ir::AttrKind::Alignment).unwrap_or(1);
    for &(cell, pointer) in slots_of(editor, call, split) {
        let offset = cell.start - split.offset;
        let align = Align::at_least(1 << (other_align | offset).trailing_zeros());
        let mut address = other;
        if offset != 0 {
            let (ty, index) = (editor.type_of(other), editor.int(TypeId::I32, offset));
            let step = editor.create(Op::Gep(TypeId::I8), ty, Flags::INBOUNDS | Flags::NUSW, &[other, index]);
            editor.keep(step);
            address = step.into();
        }
        let [from, to] = match is_destination {
            true => [(address, align), (pointer, Align::ONE)],
            false => [(pointer, Align::ONE), (address, align)],
        };
        let value = editor.emit_load(cell.ty, from.0, from.1);
        editor.emit_store(value, to.0, to.1);
    }
}

fn shift(editor: &mut Editor<'_>, op: BinaryOp, value: Value, bytes: u64) -> Value {
    let amount = editor.int(editor.type_of(value), bytes * 8);
    if bytes == 0 { value } else { editor.emit_binary(op, value, amount) }
}

fn integer_type(editor: &mut Editor<'_>, cell: Cell) -> TypeId {
    editor.module.ctx.types.int((cell.end - cell.start) as u32 * 8)
}

/// A scalar as the integer that fills its cell.
fn to_bits(editor: &mut Editor<'_>, value: Value, cell: Cell) -> Value {
    let op = match editor.types()[cell.ty] {
        Type::Int(_) => CastOp::ZExt,
        Type::Ptr(_) => CastOp::PtrToInt,
        _ => CastOp::Bitcast,
    };
    let ty = integer_type(editor, cell);
    editor.emit_cast(op, value, ty)
}

fn from_bits(editor: &mut Editor<'_>, bits: Value, ty: TypeId) -> Value {
    let op = match editor.types()[ty] {
        Type::Int(_) => CastOp::Trunc,
        Type::Ptr(_) => CastOp::IntToPtr,
        _ => CastOp::Bitcast,
    };
    editor.emit_cast(op, bits, ty)
}
