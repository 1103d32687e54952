//! The rules by which modifiers and encodings change a row's operands. The encoder, decoder,
//! printer and assembler all follow them.

use smallvec::SmallVec;

use crate::format::{Extension, Field, Format};
use crate::table::{Row, Slot, Spec};
use crate::{Accepts, Features, Generation, Inst, Modifiers, Op, Reg, Target, op, slot};

/// What the operand accepts under SDWA or DPP.
pub fn accepts(spec: &Spec, extension: Extension, row: &Row, target: &Target) -> Accepts {
    let registers = Accepts::SGPR | Accepts::INLINE;
    let without_literal = spec.info.accepts - Accepts::LITERAL;
    match (extension, spec.field) {
        (Extension::None, _) => spec.info.accepts,
        (Extension::Sdwa, Field::Src0 | Field::Src1) if target.generation() >= Generation::Gfx9 => {
            without_literal | registers
        }
        (_, Field::Src0) => without_literal - registers,
        (_, Field::Src1) if !row.format.is_e64() || !has_scalar_dpp_source(target) => {
            without_literal - registers
        }
        _ => without_literal,
    }
}

fn has_scalar_dpp_source(target: &Target) -> bool {
    target.generation() >= Generation::Gfx12 || target.processor.name.starts_with("gfx115")
}

/// The number of registers that an operand takes. None if the instruction has no use for it.
#[inline]
pub fn dwords(spec: &Spec, row: &Row, inst: &Inst, target: &Target) -> Option<u8> {
    match inst.mods.lds || matches!(spec.field, Field::Addr | Field::Data) {
        true => memory_dwords(spec, row, inst, target),
        false => Some(spec.info.dwords),
    }
}

fn memory_dwords(spec: &Spec, row: &Row, inst: &Inst, target: &Target) -> Option<u8> {
    let (mods, format) = (&inst.mods, row.format);
    let is_result = spec.slot == Slot::Def(0);
    let count = match spec.field {
        _ if is_result && mods.lds => 0,
        Field::Addr if format.is_buffer() => {
            u8::from(mods.offen) + u8::from(mods.idxen) + 2 * u8::from(mods.addr64)
        }
        Field::Addr if format == Format::Global => 1 + u8::from(inst.srcs[slot::BASE].is_none()),
        Field::Addr if format.is_image() => inst.srcs[slot::ADDRESS].reg().map_or(1, Reg::count),
        Field::Data if format.is_image() => image_data_dwords(row.op, mods, is_result, target),
        Field::Data if format.is_buffer() && is_result => spec.info.dwords + u8::from(mods.tfe),
        _ => return Some(spec.info.dwords),
    };
    (count != 0).then_some(count)
}

pub fn is_ray_query(op: Op) -> bool {
    op.name().starts_with("image_bvh")
}

fn image_data_dwords(op: Op, mods: &Modifiers, is_result: bool, target: &Target) -> u8 {
    let name = op.name();
    let mut count = match op {
        op::IMAGE_BVH_DUAL_INTERSECT_RAY | op::IMAGE_BVH8_INTERSECT_RAY => return 10,
        op::IMAGE_MSAA_LOAD if target.generation() >= Generation::Gfx11 => 4,
        _ if name.contains("gather4") || is_ray_query(op) => 4,
        _ => mods.dmask.count_ones().max(1) as u8,
    };
    if (mods.d16 && !target.has_feature(Features::UNPACKED_D16)) || (is_result && name.contains("cmpswap")) {
        count = count.div_ceil(2);
    }
    count + u8::from(mods.tfe || mods.lwe)
}

/// For each value of `dim`: the number of coordinates, and of gradients in one direction.
const DIMENSIONS: [(u8, u8); 8] = [(1, 1), (2, 2), (3, 3), (3, 2), (2, 1), (3, 2), (3, 2), (4, 2)];

/// The length of each address of an image instruction. Before gfx10 only the resource knows the
/// dimension, so there this is the least that the operation can take.
pub fn image_address_lengths(op: Op, mods: &Modifiers, target: &Target) -> SmallVec<[u8; 16]> {
    if is_ray_query(op) {
        let groups: &[u8] = match op {
            op::IMAGE_BVH_DUAL_INTERSECT_RAY => &[2, 2, 3, 3, 2],
            op::IMAGE_BVH8_INTERSECT_RAY => &[2, 2, 3, 3, 1],
            op::IMAGE_BVH64_INTERSECT_RAY => &[2, 1, 3, 3, 3],
            _ => &[1, 1, 3, 3, 3],
        };
        let groups = &groups[..groups.len() - usize::from(mods.a16)];
        let singles = || std::iter::repeat_n(1, groups.iter().sum::<u8>().into()).collect();
        return if target.generation() >= Generation::Gfx11 { groups.into() } else { singles() };
    }
    let count = |words: &[&str]| op.name().split('_').filter(|word| words.contains(word)).count() as u8;
    let (coordinates, gradients) = DIMENSIONS[usize::from(mods.dim & 7)];
    let packed = |count: u8, is_packed: bool| if is_packed { count.div_ceil(2) } else { count };
    let short_gradients = count(&["g16"]) != 0 || (mods.a16 && target.generation() < Generation::Gfx10);
    let body = if op == op::IMAGE_GET_RESINFO { 1 } else { coordinates + count(&["l", "cl", "mip"]) };
    let total = count(&["o", "b", "c"])
        + count(&["d", "cd"]) * 2 * packed(gradients, short_gradients)
        + packed(body, mods.a16);
    std::iter::repeat_n(1, total.into()).collect()
}

/// The most address operands that an image instruction may list. The last may then be a run.
pub fn image_address_limit(format: Format, target: &Target) -> usize {
    match target.generation() {
        Generation::Gfx10 => 13,
        Generation::Gfx12 if format == Format::Vsample => 4,
        Generation::Gfx11 | Generation::Gfx12 => 5,
        _ => 1,
    }
}

/// The address operands as they are encoded: gfx12 lists even a run register by register.
pub fn image_addresses(inst: &Inst, format: Format, target: &Target) -> SmallVec<[Reg; 13]> {
    let Some(first) = inst.srcs[slot::ADDRESS].reg() else { return SmallVec::new() };
    if target.generation() < Generation::Gfx12 || !inst.mods.nsa.is_empty() {
        return std::iter::once(first).chain(inst.mods.nsa.iter()).collect();
    }
    if is_ray_query(inst.op) {
        let lengths = image_address_lengths(inst.op, &inst.mods, target);
        let group = |index: usize| first.part(lengths[..index].iter().sum(), lengths[index]);
        if lengths.iter().sum::<u8>() == first.count() {
            return (0..lengths.len()).map(group).collect();
        }
    }
    let last = first.count().min(image_address_limit(format, target) as u8).saturating_sub(1);
    (0..last).map(|index| first.part(index, 1)).chain([first.part(last, first.count() - last)]).collect()
}

/// What stands in the `saddr` field of a flat, global or scratch instruction that has none.
pub fn no_base_code(format: Format, has_address: bool, target: &Target) -> u32 {
    const OFF: u32 = 0x7f;
    match target.generation() {
        Generation::Gfx9 if format != Format::Flat => OFF,
        Generation::Gfx10 if format == Format::Scratch && !has_address => OFF,
        _ => crate::scalar_codes::null(target),
    }
}

/// Whether the offset field holds a signed number.
pub fn has_signed_offset(row: &Row, target: &Target) -> bool {
    match row.format {
        Format::Smem => target.generation() >= Generation::Gfx9,
        Format::Flat => target.generation() >= Generation::Gfx12,
        format => format.is_flat(),
    }
}
