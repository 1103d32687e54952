//! The 256-byte `amd_kernel_code_t` that stands before the code of a Mesa kernel.

use crate::{Generation, Target};

const RSRC1: u16 = 8 * 48;
const RSRC2: u16 = 8 * 52;
const PROPERTIES: u16 = 8 * 56;

/// Each field as assembly names it, with its first bit and its width.
const FIELDS: [(&str, u16, u8); 64] = [
    ("amd_code_version_major", 0, 32),
    ("amd_code_version_minor", 8 * 4, 32),
    ("amd_machine_kind", 8 * 8, 16),
    ("amd_machine_version_major", 8 * 10, 16),
    ("amd_machine_version_minor", 8 * 12, 16),
    ("amd_machine_version_stepping", 8 * 14, 16),
    ("kernel_code_entry_byte_offset", 8 * 16, 64),
    ("kernel_code_prefetch_byte_size", 8 * 32, 64),
    ("granulated_workitem_vgpr_count", RSRC1, 6),
    ("granulated_wavefront_sgpr_count", RSRC1 + 6, 4),
    ("priority", RSRC1 + 10, 2),
    ("float_mode", RSRC1 + 12, 8),
    ("priv", RSRC1 + 20, 1),
    ("enable_dx10_clamp", RSRC1 + 21, 1),
    ("debug_mode", RSRC1 + 22, 1),
    ("enable_ieee_mode", RSRC1 + 23, 1),
    ("enable_wgp_mode", RSRC1 + 29, 1),
    ("enable_mem_ordered", RSRC1 + 30, 1),
    ("enable_fwd_progress", RSRC1 + 31, 1),
    ("enable_sgpr_private_segment_wave_byte_offset", RSRC2, 1),
    ("user_sgpr_count", RSRC2 + 1, 5),
    ("enable_trap_handler", RSRC2 + 6, 1),
    ("enable_sgpr_workgroup_id_x", RSRC2 + 7, 1),
    ("enable_sgpr_workgroup_id_y", RSRC2 + 8, 1),
    ("enable_sgpr_workgroup_id_z", RSRC2 + 9, 1),
    ("enable_sgpr_workgroup_info", RSRC2 + 10, 1),
    ("enable_vgpr_workitem_id", RSRC2 + 11, 2),
    ("enable_exception_msb", RSRC2 + 13, 2),
    ("granulated_lds_size", RSRC2 + 15, 9),
    ("enable_exception", RSRC2 + 24, 7),
    ("enable_sgpr_private_segment_buffer", PROPERTIES, 1),
    ("enable_sgpr_dispatch_ptr", PROPERTIES + 1, 1),
    ("enable_sgpr_queue_ptr", PROPERTIES + 2, 1),
    ("enable_sgpr_kernarg_segment_ptr", PROPERTIES + 3, 1),
    ("enable_sgpr_dispatch_id", PROPERTIES + 4, 1),
    ("enable_sgpr_flat_scratch_init", PROPERTIES + 5, 1),
    ("enable_sgpr_private_segment_size", PROPERTIES + 6, 1),
    ("enable_sgpr_grid_workgroup_count_x", PROPERTIES + 7, 1),
    ("enable_sgpr_grid_workgroup_count_y", PROPERTIES + 8, 1),
    ("enable_sgpr_grid_workgroup_count_z", PROPERTIES + 9, 1),
    ("enable_wavefront_size32", PROPERTIES + 10, 1),
    ("enable_ordered_append_gds", PROPERTIES + 16, 1),
    ("private_element_size", PROPERTIES + 17, 2),
    ("is_ptr64", PROPERTIES + 19, 1),
    ("is_dynamic_callstack", PROPERTIES + 20, 1),
    ("is_debug_enabled", PROPERTIES + 21, 1),
    ("is_xnack_enabled", PROPERTIES + 22, 1),
    ("workitem_private_segment_byte_size", 8 * 60, 32),
    ("workgroup_group_segment_byte_size", 8 * 64, 32),
    ("gds_segment_byte_size", 8 * 68, 32),
    ("kernarg_segment_byte_size", 8 * 72, 64),
    ("workgroup_fbarrier_count", 8 * 80, 32),
    ("wavefront_sgpr_count", 8 * 84, 16),
    ("workitem_vgpr_count", 8 * 86, 16),
    ("reserved_vgpr_first", 8 * 88, 16),
    ("reserved_vgpr_count", 8 * 90, 16),
    ("reserved_sgpr_first", 8 * 92, 16),
    ("reserved_sgpr_count", 8 * 94, 16),
    ("debug_wavefront_private_segment_offset_sgpr", 8 * 96, 16),
    ("debug_private_segment_buffer_sgpr", 8 * 98, 16),
    ("kernarg_segment_alignment", 8 * 100, 8),
    ("group_segment_alignment", 8 * 101, 8),
    ("private_segment_alignment", 8 * 102, 8),
    ("wavefront_size", 8 * 103, 8),
];

/// Fields that are signed, or that cover several of [`FIELDS`].
const OTHER_FIELDS: [(&str, u16, u8); 5] = [
    ("call_convention", 8 * 104, 32),
    ("runtime_loader_kernel_symbol", 8 * 120, 64),
    ("compute_pgm_rsrc1", RSRC1, 32),
    ("compute_pgm_rsrc2", RSRC2, 32),
    ("code_properties", PROPERTIES, 32),
];

/// An `amd_kernel_code_t`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelCode {
    /// The header as it lies in memory.
    pub bytes: [u8; Self::SIZE],
}

impl KernelCode {
    /// The size in bytes.
    pub const SIZE: usize = 256;

    /// What an assembler assumes for the fields that a text leaves out.
    pub fn new(target: &Target) -> KernelCode {
        const ALIGNMENT_LOG2: i64 = 4;
        let [major, minor, stepping] = target.processor.version().map(i64::from);
        let is_rdna = target.generation() >= Generation::Gfx10;
        let defaults = [
            ("amd_code_version_major", 1),
            ("amd_code_version_minor", 2),
            ("amd_machine_kind", 1),
            ("amd_machine_version_major", major),
            ("amd_machine_version_minor", minor),
            ("amd_machine_version_stepping", stepping),
            ("kernel_code_entry_byte_offset", Self::SIZE as i64),
            ("enable_wgp_mode", (!target.cu_mode).into()),
            ("enable_mem_ordered", is_rdna.into()),
            ("enable_fwd_progress", is_rdna.into()),
            ("enable_wavefront_size32", (!target.wave64).into()),
            ("kernarg_segment_alignment", ALIGNMENT_LOG2),
            ("group_segment_alignment", ALIGNMENT_LOG2),
            ("private_segment_alignment", ALIGNMENT_LOG2),
            ("wavefront_size", target.wave_size().ilog2().into()),
            ("call_convention", -1),
        ];
        let mut code = KernelCode { bytes: [0; Self::SIZE] };
        for (name, value) in defaults {
            code.set(name, value);
        }
        code
    }

    /// Sets a field to the low bits of `value`, and says whether there is such a field.
    pub fn set(&mut self, name: &str, value: i64) -> bool {
        let Some(&(_, first, width)) = FIELDS.iter().chain(&OTHER_FIELDS).find(|row| row.0 == name) else {
            return false;
        };
        for bit in 0..width {
            let at = usize::from(first) + usize::from(bit);
            self.bytes[at / 8] =
                self.bytes[at / 8] & !(1 << (at % 8)) | ((value >> bit & 1) as u8) << (at % 8);
        }
        true
    }

    /// The name and value of each field that differs from what [`KernelCode::new`] gives. Those of
    /// `PGM_RSRC2` are always listed, since from gfx10 on llvm-mc 22 starts that word as all ones. No name that
    /// it knows reaches the word's reserved top bit, so that stays set there.
    pub fn changes(&self, target: &Target) -> Vec<(&'static str, u64)> {
        let usual = KernelCode::new(target);
        let changed = FIELDS.iter().filter(|&&(_, first, width)| {
            (RSRC2..PROPERTIES).contains(&first) || self.get(first, width) != usual.get(first, width)
        });
        changed.map(|&(name, first, width)| (name, self.get(first, width))).collect()
    }

    fn get(&self, first: u16, width: u8) -> u64 {
        let bit = |at: usize| u64::from(self.bytes[at / 8] >> (at % 8) & 1);
        (0..usize::from(width)).map(|index| bit(usize::from(first) + index) << index).sum()
    }
}
