//! The registers with which the descriptor makes each wave start.

use bcforge_isa::code_object::{Field, KernelDescriptor};
use bcforge_isa::{Features, Generation, Reg, Target};

use super::Grid;
use super::kernarg::Memory;
use crate::alu::Mode;
use crate::error::Error;
use crate::group::Group;
use crate::memory::{SCRATCH_BASE, SCRATCH_QUEUE_OFFSET, scratch_wave_offset};
use crate::wave::{Declared, Scalar, Wave, low_bits};

/// Where arguments are preloaded, the firmware skips this much code, which loads them on older systems.
const PRELOAD_HEADER_BYTES: u64 = 256;
const FILE_SIZE: u32 = 256;

/// What all waves of a launch start with.
pub struct Dispatch {
    target: Target,
    descriptor: KernelDescriptor,
    grid: Grid,
    entry: u64,
    user_sgprs: Vec<u32>,
    mode: Mode,
    scratch_bytes: u32,
    lds_bytes: u32,
    pub declared: Declared,
}

fn declared(target: &Target, descriptor: &KernelDescriptor) -> Declared {
    const SGPR_GRANULE: u32 = 8;
    let total = (descriptor.get(Field::GRANULATED_WORKITEM_VGPR_COUNT) + 1) * target.vgpr_encoding_granule();
    let (vgprs, agprs) = if target.has_feature(Features::CDNA2) {
        let split = 4 * (descriptor.get(Field::ACCUM_OFFSET) + 1);
        (split.min(total), total.saturating_sub(split))
    } else {
        (total, if target.has_feature(Features::AGPRS) { total } else { 0 })
    };
    let sgprs = match target.generation() < Generation::Gfx10 {
        true => (descriptor.get(Field::GRANULATED_WAVEFRONT_SGPR_COUNT) + 1) * SGPR_GRANULE,
        false => target.addressable_sgprs(),
    };
    let [sgprs, vgprs, agprs] = [sgprs, vgprs, agprs].map(|count| count.min(FILE_SIZE) as u16);
    Declared { sgprs, vgprs, agprs }
}

fn mode(target: &Target, descriptor: &KernelDescriptor) -> Mode {
    let fields = [
        (Field::FLOAT_ROUND_MODE_32, 0),
        (Field::FLOAT_ROUND_MODE_16_64, 2),
        (Field::FLOAT_DENORM_MODE_32, 4),
        (Field::FLOAT_DENORM_MODE_16_64, 6),
        (Field::ENABLE_DX10_CLAMP, 8),
        (Field::ENABLE_IEEE_MODE, 9),
        (Field::FP16_OVFL, 23),
    ];
    Mode(fields.into_iter().map(|(field, shift)| descriptor.get(field) << shift).sum()).on(target)
}

/// A swizzled resource that gives each lane its own dwords.
fn scratch_resource(target: &Target) -> [u32; 4] {
    const SWIZZLE: u32 = 1 << 31;
    const ADD_LANE: u32 = 1 << 23;
    let index_stride = if target.wave64 { 3 } else { 2 } << 21;
    [SCRATCH_BASE as u32, (SCRATCH_BASE >> 32) as u32 | SWIZZLE, u32::MAX, ADD_LANE | index_stride]
}

fn user_sgprs(
    target: &Target,
    descriptor: &KernelDescriptor,
    scratch_bytes: u32,
    memory: &Memory,
) -> Vec<u32> {
    let pair = |value: u64| [value as u32, (value >> 32) as u32];
    let flat_scratch = match target.generation() < Generation::Gfx9 {
        true => [SCRATCH_QUEUE_OFFSET as u32, scratch_bytes],
        false => pair(SCRATCH_BASE),
    };
    let offered: [(Field, &[u32]); 7] = [
        (Field::ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, &scratch_resource(target)),
        (Field::ENABLE_SGPR_DISPATCH_PTR, &pair(memory.packet)),
        (Field::ENABLE_SGPR_QUEUE_PTR, &pair(memory.queue)),
        (Field::ENABLE_SGPR_KERNARG_SEGMENT_PTR, &pair(memory.kernarg)),
        (Field::ENABLE_SGPR_DISPATCH_ID, &pair(0)),
        (Field::ENABLE_SGPR_FLAT_SCRATCH_INIT, &flat_scratch),
        (Field::ENABLE_SGPR_PRIVATE_SEGMENT_SIZE, &[scratch_bytes.next_multiple_of(4)]),
    ];
    let enabled =
        offered.into_iter().filter(|(field, _)| descriptor.is_set(*field)).flat_map(|(_, dwords)| dwords);
    let arguments = memory.kernarg_bytes.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword));
    let [first, count] = [Field::KERNARG_PRELOAD_SPEC_OFFSET, Field::KERNARG_PRELOAD_SPEC_LENGTH]
        .map(|field| descriptor.get(field) as usize);
    enabled.copied().chain(arguments.skip(first).take(count)).collect()
}

impl Dispatch {
    pub fn new(
        target: &Target,
        descriptor: KernelDescriptor,
        grid: Grid,
        entry: u64,
        scratch_bytes: u32,
        memory: &Memory,
    ) -> Result<Dispatch, Error> {
        let (user_sgprs, count) =
            (user_sgprs(target, &descriptor, scratch_bytes, memory), descriptor.get(Field::USER_SGPR_COUNT));
        if user_sgprs.len() > count as usize {
            return Err(Error::launch(format!(
                "the descriptor enables {} user SGPRs, but counts {count}",
                user_sgprs.len()
            )));
        }
        let skipped =
            if descriptor.is_set(Field::KERNARG_PRELOAD_SPEC_LENGTH) { PRELOAD_HEADER_BYTES } else { 0 };
        Ok(Dispatch {
            target: *target,
            grid,
            entry: entry.wrapping_add(skipped),
            user_sgprs,
            mode: mode(target, &descriptor),
            scratch_bytes: if descriptor.is_set(Field::ENABLE_PRIVATE_SEGMENT) { scratch_bytes } else { 0 },
            lds_bytes: memory.lds_bytes,
            declared: declared(target, &descriptor),
            descriptor,
        })
    }

    /// Sets up the waves of the work-group that `group.id` names.
    pub fn start(&self, group: &mut Group) {
        let Grid { global, local, .. } = self.grid;
        let size: [u32; 3] =
            std::array::from_fn(|axis| local[axis].min(global[axis] - group.id[axis] * local[axis]));
        let (items, lanes) = (size.iter().product::<u32>(), self.target.wave_size());
        group.lds.restart(self.lds_bytes);
        group.waves.resize_with(items.div_ceil(lanes) as usize, || Wave::new(&self.target));
        for (number, wave) in (0..).zip(&mut group.waves) {
            let active = lanes.min(items - number * lanes);
            wave.restart(self.entry, self.declared, self.scratch_bytes);
            (wave.number, wave.mode) = (number, self.mode);
            wave.set_scalar(Reg::EXEC, Scalar::known(low_bits(active)));
            self.set_sgprs(wave, group.id, items.div_ceil(lanes));
            self.set_workitem_ids(wave, size, active);
        }
    }

    fn set_sgprs(&self, wave: &mut Wave, [x, y, z]: [u32; 3], waves: u32) {
        let number = wave.number;
        let mut set = |reg, value: u32| wave.set_scalar(reg, Scalar::known(value.into()));
        (0..).zip(&self.user_sgprs).for_each(|(index, value)| set(Reg::sgpr(index, 1), *value));
        let is_enabled = |field| self.descriptor.is_set(field);
        let has_ids = !self.target.has_feature(Features::ARCHITECTED_SGPRS);
        let has_wave_offset = !self.target.has_feature(Features::ARCHITECTED_SCRATCH);
        let system = [
            (is_enabled(Field::ENABLE_SGPR_WORKGROUP_ID_X) && has_ids, x),
            (is_enabled(Field::ENABLE_SGPR_WORKGROUP_ID_Y) && has_ids, y),
            (is_enabled(Field::ENABLE_SGPR_WORKGROUP_ID_Z) && has_ids, z),
            (is_enabled(Field::ENABLE_SGPR_WORKGROUP_INFO), u32::from(number == 0) << 31 | waves),
            (
                is_enabled(Field::ENABLE_PRIVATE_SEGMENT) && has_wave_offset,
                scratch_wave_offset(number) as u32,
            ),
        ];
        let first = self.descriptor.get(Field::USER_SGPR_COUNT) as u16;
        for (index, (_, value)) in (first..).zip(system.into_iter().filter(|(is_enabled, _)| *is_enabled)) {
            set(Reg::sgpr(index, 1), value);
        }
        if !has_ids {
            const WAVE_NUMBER_SHIFT: u32 = 25;
            set(Reg::ttmp(7, 1), y & 0xffff | z << 16);
            set(Reg::ttmp(8, 1), number << WAVE_NUMBER_SHIFT);
            set(Reg::ttmp(9, 1), x);
        }
    }

    fn set_workitem_ids(&self, wave: &mut Wave, [width, height, _]: [u32; 3], active: u32) {
        const PACKED_BITS: usize = 10;
        let axes = 3.min(self.descriptor.get(Field::ENABLE_VGPR_WORKITEM_ID) as usize + 1);
        let first = wave.number * self.target.wave_size();
        for lane in 0..active {
            let item = first + lane;
            let ids = &[item % width, item / width % height, item / width / height][..axes];
            let mut set =
                |number, value| wave.set_lane(Reg::vgpr(number, 1), 0, lane as usize, (value, false));
            if self.target.has_feature(Features::PACKED_WORKITEM_IDS) {
                set(0, ids.iter().enumerate().map(|(axis, id)| id << (PACKED_BITS * axis)).sum());
            } else {
                (0..).zip(ids).for_each(|(number, id)| set(number, *id));
            }
        }
    }
}
