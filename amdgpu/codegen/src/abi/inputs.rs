//! The values that hardware and runtime give a kernel, and that it passes on to the functions it calls.

use bcforge_isa::{Features, Reg};

use crate::subtarget::Subtarget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    DispatchPtr,
    QueuePtr,
    ImplicitArgPtr,
    DispatchId,
    GroupIdX,
    GroupIdY,
    GroupIdZ,
    ItemIdX,
    ItemIdY,
    ItemIdZ,
    /// Lets flat pointers reach private memory. It is set up once, and not passed.
    FlatScratchInit,
}

use Input::*;

/// Each input with the `llvm.amdgcn` intrinsic that reads it and the attribute that denies its use.
const INPUTS: [(Input, &str, &str); 11] = [
    (DispatchPtr, "dispatch.ptr", "amdgpu-no-dispatch-ptr"),
    (QueuePtr, "queue.ptr", "amdgpu-no-queue-ptr"),
    (ImplicitArgPtr, "implicitarg.ptr", "amdgpu-no-implicitarg-ptr"),
    (DispatchId, "dispatch.id", "amdgpu-no-dispatch-id"),
    (GroupIdX, "workgroup.id.x", "amdgpu-no-workgroup-id-x"),
    (GroupIdY, "workgroup.id.y", "amdgpu-no-workgroup-id-y"),
    (GroupIdZ, "workgroup.id.z", "amdgpu-no-workgroup-id-z"),
    (ItemIdX, "workitem.id.x", "amdgpu-no-workitem-id-x"),
    (ItemIdY, "workitem.id.y", "amdgpu-no-workitem-id-y"),
    (ItemIdZ, "workitem.id.z", "amdgpu-no-workitem-id-z"),
    (FlatScratchInit, "", "amdgpu-no-flat-scratch-init"),
];

impl Input {
    pub const COUNT: usize = INPUTS.len();
    pub const GROUP_IDS: [Input; 3] = [GroupIdX, GroupIdY, GroupIdZ];
    pub const ITEM_IDS: [Input; 3] = [ItemIdX, ItemIdY, ItemIdZ];
    /// Where a function receives the three work-item IDs, ten bits each.
    pub const PACKED_ITEM_IDS: Reg = Reg::vgpr(31, 1);
    pub const ITEM_ID_BITS: u32 = 10;

    pub fn read_by(intrinsic: &str) -> Option<Input> {
        INPUTS.iter().find(|row| row.1 == intrinsic).map(|row| row.0)
    }

    /// The SGPRs in which a function receives the input.
    pub fn argument_sgprs(self) -> Option<Reg> {
        Some(match self {
            DispatchPtr => Reg::sgpr(4, 2),
            QueuePtr => Reg::sgpr(6, 2),
            ImplicitArgPtr => Reg::sgpr(8, 2),
            DispatchId => Reg::sgpr(10, 2),
            GroupIdX => Reg::sgpr(12, 1),
            GroupIdY => Reg::sgpr(13, 1),
            GroupIdZ => Reg::sgpr(14, 1),
            ItemIdX | ItemIdY | ItemIdZ | FlatScratchInit => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InputSet(u16);

impl InputSet {
    /// The inputs that no attribute denies.
    pub fn undenied(has_attribute: impl Fn(&str) -> bool) -> InputSet {
        // Without clusters a group's ID also serves as its cluster's, so both must be denied.
        let is_denied = |key: &str| has_attribute(key) && has_attribute(&key.replace("workgroup", "cluster"));
        INPUTS.iter().filter(|row| !is_denied(row.2)).fold(InputSet::default(), |set, row| set.with(row.0))
    }

    pub fn with(self, input: Input) -> InputSet {
        InputSet(self.0 | 1 << input as u16)
    }

    pub fn union(self, other: InputSet) -> InputSet {
        InputSet(self.0 | other.0)
    }

    pub fn has(self, input: Input) -> bool {
        self.0 >> input as u16 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Input> {
        INPUTS.iter().map(|row| row.0).filter(move |&input| self.has(input))
    }
}

/// The registers that hardware fills before a kernel's first instruction.
#[derive(Clone, Debug)]
pub(crate) struct KernelEntry {
    sgprs: [Option<Reg>; Input::COUNT],
    pub kernarg_ptr: Option<Reg>,
    pub user_sgprs: u16,
    /// Where the wave's offset into scratch arrives, if the descriptor asks for it.
    pub wave_offset: Reg,
    /// How many of the work-item IDs are delivered: 1 to 3.
    pub item_ids: usize,
}

impl KernelEntry {
    pub fn new(subtarget: &Subtarget, inputs: InputSet, has_kernarg: bool) -> KernelEntry {
        /// Some chips hang unless a wave32 kernel has this many SGPRs initialised.
        const LEAST_INITIALISED: u16 = 16;
        let has_buffer = !subtarget.has_flat_scratch();
        let mut next = if has_buffer { super::SCRATCH_RESOURCE.count().into() } else { 0 };
        let mut take = |wanted: bool| {
            next += if wanted { 2 } else { 0 };
            wanted.then(|| Reg::sgpr(next - 2, 2))
        };
        let mut sgprs = [None; Input::COUNT];
        sgprs[DispatchPtr as usize] = take(inputs.has(DispatchPtr));
        sgprs[QueuePtr as usize] = take(inputs.has(QueuePtr));
        let kernarg_ptr = take(has_kernarg);
        sgprs[DispatchId as usize] = take(inputs.has(DispatchId));
        sgprs[FlatScratchInit as usize] = take(has_buffer && inputs.has(FlatScratchInit));

        let group_ids = Input::GROUP_IDS.into_iter().filter(|&id| id == GroupIdX || inputs.has(id));
        if subtarget.has_feature(Features::USER_SGPR_INIT16_BUG) && !subtarget.wave64 {
            next = next.max(LEAST_INITIALISED - group_ids.clone().count() as u16);
        }
        let user_sgprs = next;
        for id in group_ids {
            sgprs[id as usize] = Some(Reg::sgpr(next, 1));
            next += 1;
        }
        let item_ids = Input::ITEM_IDS.iter().rposition(|&id| inputs.has(id)).unwrap_or(0) + 1;
        KernelEntry { sgprs, kernarg_ptr, user_sgprs, wave_offset: Reg::sgpr(next, 1), item_ids }
    }

    pub fn sgprs(&self, input: Input) -> Option<Reg> {
        self.sgprs[input as usize]
    }
}
