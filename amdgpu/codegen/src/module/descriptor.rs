//! What a kernel needs with all that it calls, and the descriptor that asks for it.

use bcforge_ir::GlobalId;
use bcforge_isa::Generation;
use bcforge_isa::code_object::{Field, KernelDescriptor};
use cranelift_entity::SecondaryMap;

use super::{Kernel, Program, Routine};
use crate::abi::inputs::Input;
use crate::pipeline::Compiled;
use crate::subtarget::Subtarget;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Resources {
    pub sgprs: u32,
    pub vgprs: u32,
    uses_vcc: bool,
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
        Resources { sgprs, vgprs, uses_vcc: self.uses_vcc || other.uses_vcc, has_dynamic_stack, ..self }
    }

    /// With the SGPRs that stand behind `vcc` and its kin.
    pub fn total_sgprs(&self, subtarget: &Subtarget, kernel: &Kernel) -> u32 {
        self.sgprs
            + match subtarget.is_rdna() {
                false if kernel.entry.sgprs(Input::FlatScratchInit).is_some() => 6,
                false if subtarget.may_replay() => 4,
                _ => 2 * u32::from(self.uses_vcc),
            }
    }
}

pub(super) fn resources(program: &Program<'_>, functions: &[Compiled]) -> SecondaryMap<GlobalId, Resources> {
    let mut all: SecondaryMap<GlobalId, Resources> = SecondaryMap::new();
    // An unknown callee may be any function here.
    let mut unknown = Resources { has_dynamic_stack: true, uses_vcc: true, ..Resources::default() };
    for (routine, Compiled { code, frame_bytes, has_dynamic_stack, .. }) in
        program.routines.iter().zip(functions)
    {
        let (stack_bytes, has_dynamic_stack) = (*frame_bytes, *has_dynamic_stack);
        let has_calls = !program.calls.nodes[routine.id].callees.is_empty();
        let own = Resources {
            sgprs: code.sgprs,
            vgprs: code.vgprs,
            uses_vcc: code.uses_vcc,
            has_calls,
            stack_bytes,
            has_dynamic_stack,
        };
        all[routine.id] = own;
        match &routine.kernel {
            Some(Kernel { entry, .. }) => {
                let (sgprs, vgprs) = (u32::from(entry.wave_offset.number()) + 1, entry.item_ids as u32);
                all[routine.id] = own.with_registers_of(Resources { sgprs, vgprs, ..own });
            }
            None => unknown = unknown.with_registers_of(own),
        }
    }
    for &id in program.calls.functions.iter().filter(|&&id| program.calls.nodes[id].has_unknown_callee) {
        all[id] = all[id].with_registers_of(unknown);
    }
    add_callee_stacks(program, &mut all);
    program.calls.propagate(&mut all, Resources::with_registers_of);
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

    pub fn new(
        program: &Program<'_>,
        routine: &Routine,
        kernel: &Kernel,
        needs: Resources,
        code_size: usize,
    ) -> Descriptor {
        const PREFETCH_UNIT: usize = 128;
        const MOST_PREFETCHED: usize = 63;
        let (subtarget, mode) = (&routine.subtarget, routine.mode);
        let mut this = Descriptor::default();
        this.set(
            "group_segment_fixed_size",
            Field::GROUP_SEGMENT_FIXED_SIZE,
            program.lds.static_size(routine.id),
        );
        this.set("private_segment_fixed_size", Field::PRIVATE_SEGMENT_FIXED_SIZE, needs.stack_bytes);
        this.set("kernarg_size", Field::KERNARG_SIZE, kernel.layout.size);
        this.set_inputs(subtarget, kernel, needs);
        if program.code_object_version >= 5 {
            this.set("uses_dynamic_stack", Field::USES_DYNAMIC_STACK, needs.has_dynamic_stack);
        }
        this.set_registers(subtarget, kernel, needs);
        this.set("float_denorm_mode_32", Field::FLOAT_DENORM_MODE_32, mode.denormals_32);
        this.set("float_denorm_mode_16_64", Field::FLOAT_DENORM_MODE_16_64, mode.denormals_16_64);
        this.set("dx10_clamp", Field::ENABLE_DX10_CLAMP, mode.dx10_clamp);
        this.set("ieee_mode", Field::ENABLE_IEEE_MODE, mode.ieee);
        if subtarget.is_rdna() {
            this.set("wavefront_size32", Field::ENABLE_WAVEFRONT_SIZE32, !subtarget.wave64);
            this.set("workgroup_processor_mode", Field::WGP_MODE, !subtarget.cu_mode);
            this.set("memory_ordered", Field::MEM_ORDERED, true);
            this.set("forward_progress", Field::FWD_PROGRESS, true);
        }
        if subtarget.generation() >= Generation::Gfx11 {
            this.set(
                "inst_pref_size",
                Field::INST_PREF_SIZE,
                code_size.div_ceil(PREFETCH_UNIT).min(MOST_PREFETCHED) as u32,
            );
        }
        this
    }

    fn set_inputs(&mut self, subtarget: &Subtarget, kernel: &Kernel, needs: Resources) {
        let entry = &kernel.entry;
        let has = |input: Input| entry.sgprs(input).is_some();
        let has_scratch = needs.stack_bytes > 0 || needs.has_dynamic_stack;
        self.set("user_sgpr_count", Field::USER_SGPR_COUNT, entry.user_sgprs);
        self.set("user_sgpr_dispatch_ptr", Field::ENABLE_SGPR_DISPATCH_PTR, has(Input::DispatchPtr));
        self.set("user_sgpr_queue_ptr", Field::ENABLE_SGPR_QUEUE_PTR, has(Input::QueuePtr));
        self.set(
            "user_sgpr_kernarg_segment_ptr",
            Field::ENABLE_SGPR_KERNARG_SEGMENT_PTR,
            entry.kernarg_ptr.is_some(),
        );
        self.set("user_sgpr_dispatch_id", Field::ENABLE_SGPR_DISPATCH_ID, has(Input::DispatchId));
        if subtarget.has_flat_scratch() {
            self.set("enable_private_segment", Field::ENABLE_PRIVATE_SEGMENT, has_scratch);
        } else {
            self.set("user_sgpr_private_segment_buffer", Field::ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, true);
            self.set(
                "user_sgpr_flat_scratch_init",
                Field::ENABLE_SGPR_FLAT_SCRATCH_INIT,
                has(Input::FlatScratchInit),
            );
            self.set(
                "system_sgpr_private_segment_wavefront_offset",
                Field::ENABLE_PRIVATE_SEGMENT,
                has_scratch || needs.has_calls,
            );
        }
        self.set("system_sgpr_workgroup_id_x", Field::ENABLE_SGPR_WORKGROUP_ID_X, has(Input::GroupIdX));
        self.set("system_sgpr_workgroup_id_y", Field::ENABLE_SGPR_WORKGROUP_ID_Y, has(Input::GroupIdY));
        self.set("system_sgpr_workgroup_id_z", Field::ENABLE_SGPR_WORKGROUP_ID_Z, has(Input::GroupIdZ));
        self.set("system_vgpr_workitem_id", Field::ENABLE_VGPR_WORKITEM_ID, entry.item_ids as u32 - 1);
    }

    fn set_registers(&mut self, subtarget: &Subtarget, kernel: &Kernel, needs: Resources) {
        const SGPR_GRANULE: u32 = 8;
        self.directives.extend([
            ("next_free_vgpr", needs.vgprs),
            ("next_free_sgpr", needs.sgprs),
            ("reserve_vcc", needs.uses_vcc.into()),
        ]);
        self.binary.set(
            Field::GRANULATED_WORKITEM_VGPR_COUNT,
            needs.vgprs.div_ceil(subtarget.vgpr_encoding_granule()) - 1,
        );
        if !subtarget.is_rdna() {
            self.directives
                .push(("reserve_flat_scratch", kernel.entry.sgprs(Input::FlatScratchInit).is_some().into()));
            self.binary.set(
                Field::GRANULATED_WAVEFRONT_SGPR_COUNT,
                needs.total_sgprs(subtarget, kernel).div_ceil(SGPR_GRANULE) - 1,
            );
        }
    }
}
