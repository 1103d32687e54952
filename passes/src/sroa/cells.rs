//! Cuts an alloca into cells, so that every access covers whole cells.
//!
//! A scalar is poison if any of its bytes is, but the lanes of a vector are independent. So a vector stays
//! in one cell only if all accesses there have its type. Otherwise it is cut into its lanes.

use bcforge_ir::{Type, TypeId};
use smallvec::SmallVec;

use super::accesses::{Alloca, Kind};
use crate::edit::Editor;
use crate::limits::{MAX_CELLS, MAX_ROUNDS, MAX_SPLIT_BYTES};

/// The bytes of the widest integer that a copy of untyped memory is cut into.
const WORD_BYTES: u64 = 4;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub start: u64,
    pub end: u64,
    pub ty: TypeId,
}

/// A scalar or vector inside a value: where it lies, and the indices of `extractvalue` that lead to it.
pub(super) struct Leaf {
    pub cell: Cell,
    pub path: SmallVec<[u32; 4]>,
}

/// The leaves of a value at `start`. `None` if there are too many, or one cannot be taken apart.
pub(super) fn leaves(editor: &Editor<'_>, ty: TypeId, start: u64) -> Option<Vec<Leaf>> {
    let (types, mut found, mut visited) = (editor.types(), Vec::new(), 0);
    let mut work = vec![(ty, start, SmallVec::<[u32; 4]>::new())];
    while let Some((ty, start, path)) = work.pop() {
        let offsets = match types[ty] {
            Type::Array { element, len } if len <= MAX_CELLS as u64 => {
                let step = editor.alloc_size(element);
                (0..len).map(|index| index.saturating_mul(step)).collect()
            }
            Type::Struct(_) => editor.module.data_layout.field_offsets(types, ty),
            _ => {
                let cell = Cell { start, end: start.checked_add(editor.store_size(ty))?, ty };
                found.push(is_convertible(editor, ty).then_some(Leaf { cell, path })?);
                continue;
            }
        };
        visited += offsets.len();
        if visited > 2 * MAX_CELLS {
            return None;
        }
        for (index, &offset) in offsets.iter().enumerate().rev() {
            let path = path.iter().copied().chain([index as u32]).collect();
            work.push((types.element(ty, index as u64)?, start.checked_add(offset)?, path));
        }
    }
    Some(found)
}

/// Whether values of a type can be turned into integers and back.
fn is_convertible(editor: &Editor<'_>, ty: TypeId) -> bool {
    match editor.types()[ty] {
        Type::Int(_) | Type::Float(_) => editor.store_size(ty) <= MAX_CELLS as u64,
        Type::Ptr(space) => !editor.module.data_layout.is_non_integral(space),
        Type::Vector { element, len, scalable: false } => {
            len as usize <= MAX_CELLS && editor.is_packed_tightly(element) && is_convertible(editor, element)
        }
        _ => false,
    }
}

pub(super) fn lanes(editor: &Editor<'_>, vector: Cell) -> impl Iterator<Item = Cell> + use<> {
    let ty = editor.types().scalar(vector.ty);
    let size = editor.store_size(ty);
    (vector.start..vector.end).step_by(size as usize).map(move |start| Cell { start, end: start + size, ty })
}

/// The cells of an alloca, in order and from its first byte to its last. `None` if it stays in memory.
pub(super) fn partition(editor: &mut Editor<'_>, alloca: &Alloca) -> Option<Vec<Cell>> {
    if alloca.escapes || alloca.has_variable_index || editor.module.data_layout.is_big_endian() {
        return None;
    }
    let (mut typed, mut copied) = (Vec::new(), Vec::new());
    let mut seen = hashbrown::HashSet::new();
    for &(offset, kind) in &alloca.accesses {
        let start = u64::try_from(offset).ok()?;
        match kind {
            Kind::Typed(ty) if editor.store_size(ty) > MAX_SPLIT_BYTES => return None,
            Kind::Bytes(size) if size > MAX_SPLIT_BYTES => return None,
            Kind::Typed(ty) if seen.insert((start, ty)) => {
                typed.extend(leaves(editor, ty, start)?.into_iter().map(|leaf| leaf.cell))
            }
            Kind::Typed(_) => {}
            Kind::Bytes(size) => copied.extend([start, start.checked_add(size)?]),
        }
        if typed.len() > MAX_ROUNDS * MAX_CELLS {
            return None;
        }
    }
    if !copied.is_empty() {
        add_copied_parts(editor, alloca, &mut typed)?;
    }
    let cuts = settle_vectors(editor, &mut typed, &[&copied[..], &[0, alloca.size]].concat())?;
    if cuts.last() != Some(&alloca.size) || cuts.len() > MAX_CELLS {
        return None;
    }
    let cell = |pair: &[u64]| {
        let first = typed.partition_point(|part| (part.start, part.end) < (pair[0], pair[1]));
        let mut exact = typed[first..].iter().take_while(|part| [part.start, part.end] == pair);
        let bits = (pair[1] - pair[0]) * 8;
        let fills = |part: &&Cell| editor.module.data_layout.size_in_bits(editor.types(), part.ty) == bits;
        let ty = exact.find(fills).map(|part| part.ty);
        let ty = ty.unwrap_or_else(|| editor.module.ctx.types.int(bits.min(8 * MAX_CELLS as u64) as u32));
        Cell { start: pair[0], end: pair[1], ty }
    };
    Some(cuts.windows(2).map(cell).collect())
}

/// Gives a type to the bytes that are only copied: that which the alloca declares, or else words.
fn add_copied_parts(editor: &Editor<'_>, alloca: &Alloca, typed: &mut Vec<Cell>) -> Option<()> {
    if alloca.size > WORD_BYTES * MAX_CELLS as u64 {
        return None;
    }
    let mut is_typed = vec![false; alloca.size as usize];
    for part in typed.iter() {
        is_typed.get_mut(part.start as usize..part.end as usize)?.fill(true);
    }
    let declared = leaves(editor, alloca.ty, 0).into_iter().flatten().map(|leaf| leaf.cell);
    let words = (0..alloca.size / WORD_BYTES).map(|index| index * WORD_BYTES);
    let words = words.map(|start| Cell { start, end: start + WORD_BYTES, ty: TypeId::I32 });
    for part in declared.filter(|part| part.ty != TypeId::I8).chain(words) {
        let bytes = is_typed.get_mut(part.start as usize..part.end as usize)?;
        if !bytes.contains(&true) {
            bytes.fill(true);
            typed.push(part);
        }
    }
    Some(())
}

/// Replaces vectors by their lanes where need be, sorts the parts, and gives the boundaries of all.
fn settle_vectors(editor: &Editor<'_>, typed: &mut Vec<Cell>, other_cuts: &[u64]) -> Option<Vec<u64>> {
    for _ in 0..MAX_ROUNDS {
        typed.sort_by_key(|part| (part.start, part.end, part.ty));
        typed.dedup_by_key(|part| (part.start, part.ty));
        let mut cuts: Vec<u64> = typed.iter().flat_map(|part| [part.start, part.end]).collect();
        cuts.extend(other_cuts);
        cuts.sort_unstable();
        cuts.dedup();
        let (mut reach, mut settled, mut changed) = (0, Vec::new(), false);
        for (index, &part) in typed.iter().enumerate() {
            let is_alone =
                reach <= part.start && typed.get(index + 1).is_none_or(|next| next.start >= part.end);
            let is_uncut = cuts[cuts.partition_point(|&cut| cut <= part.start)] == part.end;
            reach = reach.max(part.end);
            if editor.types().vector_shape(part.ty).is_some() && !(is_alone && is_uncut) {
                settled.extend(lanes(editor, part));
                changed = true;
            } else {
                settled.push(part);
            }
            if settled.len() > MAX_ROUNDS * MAX_CELLS {
                return None;
            }
        }
        if !changed {
            return Some(cuts);
        }
        *typed = settled;
    }
    None
}
