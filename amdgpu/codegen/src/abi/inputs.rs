//! The values that hardware and runtime give a kernel, and that it passes on to the functions it calls.

use bcforge_isa::{Features, Generation, Reg};

use super::{ScratchSource, Start};
use crate::subtarget::{Os, Subtarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    DispatchPtr,
    QueuePtr,
    ImplicitArgPtr,
    DispatchId,
    GroupIdX,
    GroupIdY,
    GroupIdZ,
    /// The kernel's number. It is a constant there.
    KernelId,
    ItemIdX,
    ItemIdY,
    ItemIdZ,
    /// Lets flat pointers reach private memory. It is set up once, and not passed.
    FlatScratchInit,
}

use Input::*;

/// Each input with the `llvm.amdgcn` intrinsic that reads it and the attribute that denies its use.
const INPUTS: [(Input, &str, &str); 12] = [
    (DispatchPtr, "dispatch.ptr", "amdgpu-no-dispatch-ptr"),
    (QueuePtr, "queue.ptr", "amdgpu-no-queue-ptr"),
    (ImplicitArgPtr, "implicitarg.ptr", "amdgpu-no-implicitarg-ptr"),
    (DispatchId, "dispatch.id", "amdgpu-no-dispatch-id"),
    (GroupIdX, "workgroup.id.x", "amdgpu-no-workgroup-id-x"),
    (GroupIdY, "workgroup.id.y", "amdgpu-no-workgroup-id-y"),
    (GroupIdZ, "workgroup.id.z", "amdgpu-no-workgroup-id-z"),
    (KernelId, "lds.kernel.id", "amdgpu-no-lds-kernel-id"),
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

    /// The input that leads to the [`RuntimeValue`]s.
    pub fn for_runtime_values(code_object_version: u32) -> Input {
        if code_object_version >= 5 { ImplicitArgPtr } else { QueuePtr }
    }

    pub fn words(self) -> usize {
        if matches!(self, DispatchPtr | QueuePtr | ImplicitArgPtr | DispatchId | FlatScratchInit) {
            2
        } else {
            1
        }
    }

    /// The SGPRs in which a function receives the input.
    pub fn argument_sgprs(self, subtarget: &Subtarget) -> Option<Reg> {
        Some(match self {
            GroupIdX | GroupIdY | GroupIdZ if subtarget.has_feature(Features::ARCHITECTED_SGPRS) => {
                return None;
            }
            KernelId => Reg::sgpr(15, 1),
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

/// What code before gfx9 must ask the runtime for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RuntimeValue {
    PrivateBase,
    SharedBase,
    Queue,
}

impl RuntimeValue {
    /// Its offset and size behind `input`, unless it is `input` itself.
    pub fn place(self, input: Input) -> Option<(u32, u8)> {
        Some(match (self, input) {
            (RuntimeValue::Queue, QueuePtr) => return None,
            (RuntimeValue::SharedBase, QueuePtr) => (0x40, 4),
            (RuntimeValue::PrivateBase, QueuePtr) => (0x44, 4),
            (RuntimeValue::PrivateBase, _) => (192, 4),
            (RuntimeValue::SharedBase, _) => (196, 4),
            (RuntimeValue::Queue, _) => (200, 8),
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
    /// The first dwords of the arguments, which arrive in SGPRs.
    pub preloaded: Reg,
    pub user_sgprs: u16,
    /// Whether each of the three work-group IDs is delivered.
    pub group_ids: [bool; 3],
    /// How many of the work-item IDs are delivered: 1 to 3.
    pub item_ids: usize,
    pub start: Start,
}

impl KernelEntry {
    /// `preloadable` lists where each argument ends that may be preloaded, in dwords.
    pub fn new(
        subtarget: &Subtarget,
        inputs: InputSet,
        has_kernarg: bool,
        preloadable: &[u32],
        table_high: Option<u32>,
    ) -> KernelEntry {
        const MOST_USER_SGPRS: u16 = 16;
        let has_buffer = !subtarget.has_flat_scratch() && matches!(subtarget.os, Os::Hsa | Os::Mesa);
        let mut next = if has_buffer { super::SCRATCH_RESOURCE.count().into() } else { 0 };
        let mut take = |wanted: bool, count: u8| {
            next += if wanted { count.into() } else { 0 };
            wanted.then(|| Reg::sgpr(next - u16::from(count), count))
        };
        let mut sgprs = [None; Input::COUNT];
        sgprs[DispatchPtr as usize] = take(inputs.has(DispatchPtr), 2);
        sgprs[QueuePtr as usize] = take(inputs.has(QueuePtr), 2);
        let kernarg_ptr = take(has_kernarg, 2);
        sgprs[DispatchId as usize] = take(inputs.has(DispatchId), 2);
        let has_flat = has_buffer && !subtarget.is_before(Generation::Gfx7);
        let flat_scratch_init = take(has_flat && inputs.has(FlatScratchInit), 2);
        let room = u32::from(MOST_USER_SGPRS - next);
        let preloaded =
            Reg::sgpr(next, preloadable.iter().rfind(|&&end| end <= room).map_or(0, |&end| end as u8));
        next += u16::from(preloaded.count());

        let group_ids = Input::GROUP_IDS.map(|id| id == GroupIdX || inputs.has(id));
        let in_sgprs =
            (0..3).filter(|&axis| group_ids[axis] && !subtarget.has_feature(Features::ARCHITECTED_SGPRS));
        // Some chips hang unless a wave32 kernel has that many SGPRs initialised.
        if subtarget.has_feature(Features::USER_SGPR_INIT16_BUG) && !subtarget.wave64 {
            next = next.max(MOST_USER_SGPRS - in_sgprs.clone().count() as u16);
        }
        let user_sgprs = next;
        for axis in in_sgprs {
            sgprs[Input::GROUP_IDS[axis] as usize] = Some(Reg::sgpr(next, 1));
            next += 1;
        }
        let scratch = match subtarget.os {
            Os::Hsa | Os::Mesa => ScratchSource::Given,
            Os::Pal => ScratchSource::Table { low: Reg::sgpr(0, 1), high: table_high, offset: 0 },
            Os::None => ScratchSource::Relocated,
        };
        let wave_offset = Reg::sgpr(next, 1);
        let start = Start { scratch, wave_offset, flat_scratch_init, first_free_sgpr: next + 1, exec: None };
        let item_ids = Input::ITEM_IDS.iter().rposition(|&id| inputs.has(id)).unwrap_or(0) + 1;
        KernelEntry { sgprs, kernarg_ptr, preloaded, user_sgprs, group_ids, item_ids, start }
    }

    pub fn sgprs(&self, input: Input) -> Option<Reg> {
        self.sgprs[input as usize]
    }
}
