//! What a kernel needs with all that it calls, and the descriptor that asks for it.

use bcforge_ir::GlobalId;
use bcforge_isa::code_object::{Field, KernelDescriptor};
use bcforge_isa::{Features, Generation};
use cranelift_entity::SecondaryMap;

use super::{Kernel, Program, Routine};
use crate::abi::ScratchSource;
use crate::abi::inputs::Input;
use crate::pipeline::Compiled;
use crate::subtarget::{Os, Subtarget};

/// Before code object version 5 a runtime adds nothing for a dynamic stack, so its size must be guessed.
const ASSUMED_DYNAMIC_STACK_BYTES: u32 = 16 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Resources {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    uses_vcc: bool,
    uses_flat_scratch: bool,
    /// The prologue sets up scratch, even if it turns out that no callee has a frame.
    has_calls: bool,
    pub stack_bytes: u32,
    /// The stack may grow beyond `stack_bytes`.
    pub has_dynamic_stack: bool,
}

impl Resources {
    fn with_registers_of(self, other: Resources) -> Resources {
        let (sgprs, vgprs) = (self.sgprs.max(other.sgprs), self.vgprs.max(other.vgprs));
        let has_dynamic_stack = self.has_dynamic_stack || other.has_dynamic_stack;
        let (agprs, uses_vcc) = (self.agprs.max(other.agprs), self.uses_vcc || other.uses_vcc);
        let uses_flat_scratch = self.uses_flat_scratch || other.uses_flat_scratch;
        Resources { sgprs, vgprs, agprs, uses_vcc, uses_flat_scratch, has_dynamic_stack, ..self }
    }

    /// With the SGPRs that stand behind `vcc` and its kin.
    pub fn total_sgprs(&self, subtarget: &Subtarget) -> u32 {
        let needed = self.sgprs + subtarget.extra_sgprs(self.uses_vcc, self.uses_flat_scratch);
        subtarget.fixed_sgpr_count().unwrap_or(needed)
    }

    /// Where the AGPRs start, on chips that keep them in one file with the VGPRs.
    fn accum_offset(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }

    /// With the AGPRs.
    pub fn total_vgprs(&self, subtarget: &Subtarget) -> u32 {
        match subtarget.has_feature(Features::CDNA2) && self.agprs > 0 {
            true => self.accum_offset() + self.agprs,
            false => self.vgprs.max(self.agprs),
        }
    }

    pub fn has_scratch(&self) -> bool {
        self.stack_bytes > 0 || self.has_dynamic_stack
    }
}

pub(super) fn resources(program: &Program<'_>, functions: &[Compiled]) -> SecondaryMap<GlobalId, Resources> {
    let mut all: SecondaryMap<GlobalId, Resources> = SecondaryMap::new();
    // An unknown callee may be any function here.
    let mut unknown = Resources { has_dynamic_stack: true, uses_vcc: true, ..Resources::default() };
    for (routine, compiled) in program.routines.iter().zip(functions) {
        let (code, start) = (&compiled.code, compiled.inputs.start);
        let own = Resources {
            sgprs: code.sgprs.max(start.map_or(0, |start| start.first_free_sgpr.into())),
            vgprs: code.vgprs.max(compiled.inputs.vgprs.into()),
            agprs: code.agprs,
            uses_vcc: code.uses_vcc,
            uses_flat_scratch: code.uses_flat_scratch
                || start.is_some_and(|start| start.flat_scratch_init.is_some()),
            has_calls: !program.calls.nodes[routine.id].callees.is_empty(),
            stack_bytes: compiled.frame_bytes,
            has_dynamic_stack: compiled.has_dynamic_stack,
        };
        all[routine.id] = own;
        if start.is_none() {
            unknown = unknown.with_registers_of(own);
        }
    }
    for &id in program.calls.functions.iter().filter(|&&id| program.calls.nodes[id].has_unknown_callee) {
        all[id] = all[id].with_registers_of(unknown);
    }
    add_callee_stacks(program, &mut all);
    program.calls.propagate(&mut all, Resources::with_registers_of);
    if program.code_object_version < 5 && program.subtarget.os != Os::Pal {
        for needs in all.values_mut().filter(|needs| needs.has_dynamic_stack) {
            needs.stack_bytes = needs.stack_bytes.saturating_add(ASSUMED_DYNAMIC_STACK_BYTES);
        }
    }
    all
}

/// Adds to each frame the deepest of its callees'. A cycle makes the stack dynamic.
fn add_callee_stacks(program: &Program<'_>, all: &mut SecondaryMap<GlobalId, Resources>) {
    let mut is_finished: SecondaryMap<GlobalId, Option<bool>> = SecondaryMap::new();
    let mut work: Vec<(GlobalId, bool)> = program.calls.functions.iter().map(|&id| (id, false)).collect();
    while let Some((id, has_seen_callees)) = work.pop() {
        let callees = &program.calls.nodes[id].callees;
        if has_seen_callees {
            let finished = callees.iter().filter(|&&callee| is_finished[callee] == Some(true));
            let deepest = finished.clone().map(|&callee| all[callee].stack_bytes).max().unwrap_or(0);
            all[id].has_dynamic_stack |= finished.count() < callees.len();
            all[id].stack_bytes = all[id].stack_bytes.saturating_add(deepest);
            is_finished[id] = Some(true);
        } else if is_finished[id].is_none() {
            is_finished[id] = Some(false);
            work.push((id, true));
            work.extend(callees.iter().map(|&callee| (callee, false)));
        }
    }
}

/// A descriptor, and the `.amdhsa_` directives that say the same.
#[derive(Default)]
pub(super) struct Descriptor {
    pub binary: KernelDescriptor,
    pub directives: Vec<(&'static str, u32)>,
}

impl Descriptor {
    fn set(&mut self, directive: &'static str, field: Field, value: impl Into<u32>) {
        let value = value.into();
        self.binary.set(field, value);
        self.directives.push((directive, value));
    }

    /// For anything but a kernel, only the fields that do not concern a kernel's inputs are set.
    pub fn new(program: &Program<'_>, routine: &Routine, needs: Resources, code_size: usize) -> Descriptor {
        const PREFETCH_UNIT: usize = 128;
        let (subtarget, mode) = (&routine.subtarget, routine.mode);
        let mut this = Descriptor::default();
        this.set(
            "group_segment_fixed_size",
            Field::GROUP_SEGMENT_FIXED_SIZE,
            program.lds.static_size(routine.id),
        );
        this.set("private_segment_fixed_size", Field::PRIVATE_SEGMENT_FIXED_SIZE, needs.stack_bytes);
        if let Some(kernel) = routine.kernel() {
            this.set("kernarg_size", Field::KERNARG_SIZE, kernel.layout.size);
            this.set_inputs(subtarget, kernel);
        }
        // The prologue reads the wave's offset if there are calls, even if no callee has a frame.
        let (directive, has_scratch) = match subtarget.has_flat_scratch() {
            true => ("enable_private_segment", needs.has_scratch()),
            false => ("system_sgpr_private_segment_wavefront_offset", needs.has_scratch() || needs.has_calls),
        };
        this.set(directive, Field::ENABLE_PRIVATE_SEGMENT, has_scratch);
        if program.code_object_version >= 5 {
            this.set("uses_dynamic_stack", Field::USES_DYNAMIC_STACK, needs.has_dynamic_stack);
        }
        this.set_registers(subtarget, needs);
        this.set("float_denorm_mode_32", Field::FLOAT_DENORM_MODE_32, mode.denormals_32);
        this.set("float_denorm_mode_16_64", Field::FLOAT_DENORM_MODE_16_64, mode.denormals_16_64);
        if !subtarget.is_gfx12() {
            this.set("dx10_clamp", Field::ENABLE_DX10_CLAMP, mode.dx10_clamp);
            this.set("ieee_mode", Field::ENABLE_IEEE_MODE, mode.ieee);
        }
        if subtarget.is_rdna() {
            this.set("wavefront_size32", Field::ENABLE_WAVEFRONT_SIZE32, !subtarget.wave64);
            this.set("workgroup_processor_mode", Field::WGP_MODE, !subtarget.cu_mode);
            this.set("memory_ordered", Field::MEM_ORDERED, true);
            this.set("forward_progress", Field::FWD_PROGRESS, true);
        }
        if subtarget.generation() >= Generation::Gfx11 {
            let most = if subtarget.is_gfx12() { 255 } else { 63 };
            this.set(
                "inst_pref_size",
                Field::INST_PREF_SIZE,
                code_size.div_ceil(PREFETCH_UNIT).min(most) as u32,
            );
        }
        this
    }

    fn set_inputs(&mut self, subtarget: &Subtarget, kernel: &Kernel) {
        let entry = &kernel.entry;
        let has = |input: Input| entry.sgprs(input).is_some();
        self.set("user_sgpr_count", Field::USER_SGPR_COUNT, entry.user_sgprs);
        self.set("user_sgpr_dispatch_ptr", Field::ENABLE_SGPR_DISPATCH_PTR, has(Input::DispatchPtr));
        self.set("user_sgpr_queue_ptr", Field::ENABLE_SGPR_QUEUE_PTR, has(Input::QueuePtr));
        self.set(
            "user_sgpr_kernarg_segment_ptr",
            Field::ENABLE_SGPR_KERNARG_SEGMENT_PTR,
            entry.kernarg_ptr.is_some(),
        );
        self.set("user_sgpr_dispatch_id", Field::ENABLE_SGPR_DISPATCH_ID, has(Input::DispatchId));
        if !subtarget.has_flat_scratch() {
            let (has_buffer, has_flat) =
                (entry.start.scratch == ScratchSource::Given, entry.start.flat_scratch_init.is_some());
            self.set(
                "user_sgpr_private_segment_buffer",
                Field::ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER,
                has_buffer,
            );
            self.set("user_sgpr_flat_scratch_init", Field::ENABLE_SGPR_FLAT_SCRATCH_INIT, has_flat);
        }
        if let count @ 1.. = entry.preloaded.count() {
            self.set("user_sgpr_kernarg_preload_length", Field::KERNARG_PRELOAD_SPEC_LENGTH, count);
        }
        self.set("system_sgpr_workgroup_id_x", Field::ENABLE_SGPR_WORKGROUP_ID_X, entry.group_ids[0]);
        self.set("system_sgpr_workgroup_id_y", Field::ENABLE_SGPR_WORKGROUP_ID_Y, entry.group_ids[1]);
        self.set("system_sgpr_workgroup_id_z", Field::ENABLE_SGPR_WORKGROUP_ID_Z, entry.group_ids[2]);
        self.set("system_vgpr_workitem_id", Field::ENABLE_VGPR_WORKITEM_ID, entry.item_ids as u32 - 1);
    }

    fn set_registers(&mut self, subtarget: &Subtarget, needs: Resources) {
        const SGPR_GRANULE: u32 = 8;
        let vgprs = needs.total_vgprs(subtarget).max(1);
        self.directives.extend([
            ("next_free_vgpr", vgprs),
            ("next_free_sgpr", needs.sgprs),
            ("reserve_vcc", needs.uses_vcc.into()),
        ]);
        self.binary.set(
            Field::GRANULATED_WORKITEM_VGPR_COUNT,
            vgprs.div_ceil(subtarget.vgpr_encoding_granule()) - 1,
        );
        if subtarget.has_feature(Features::CDNA2) {
            self.directives.push(("accum_offset", needs.accum_offset()));
            self.binary.set(Field::ACCUM_OFFSET, needs.accum_offset() / 4 - 1);
        }
        if subtarget.is_rdna() {
            return;
        }
        if !subtarget.has_flat_scratch() && !subtarget.is_before(Generation::Gfx7) {
            self.directives.push(("reserve_flat_scratch", needs.uses_flat_scratch.into()));
        }
        let blocks = needs.total_sgprs(subtarget).max(1).div_ceil(SGPR_GRANULE) - 1;
        self.binary.set(Field::GRANULATED_WAVEFRONT_SGPR_COUNT, blocks);
    }
}
