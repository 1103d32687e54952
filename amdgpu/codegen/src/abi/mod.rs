//! The conventions shared with LLVM's code and with the runtime.

pub(crate) mod calls;
pub(crate) mod inputs;
pub(crate) mod kernarg;
pub(crate) mod shader;

use bcforge_isa::Reg;
pub(crate) use bcforge_passes::amdgpu::space;

use self::calls::Convention;

/// The buffer through which private memory is reached, on chips that need one, as a function receives
/// it. As an operand in machine IR it stands for wherever the frame has put the buffer.
pub(crate) const SCRATCH_RESOURCE: Reg = Reg::sgpr(0, 4);
/// Where a chain of shaders passes it on.
pub(crate) const CHAIN_SCRATCH_RESOURCE: Reg = Reg::sgpr(48, 4);
pub(crate) const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
pub(crate) const STACK_POINTER: Reg = Reg::sgpr(32, 1);
pub(crate) const FRAME_POINTER: Reg = Reg::sgpr(33, 1);
pub(crate) const STACK_ALIGN: u32 = 16;

/// Where an entry point finds the buffer for its private memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScratchSource {
    /// In [`SCRATCH_RESOURCE`].
    Given,
    /// In [`CHAIN_SCRATCH_RESOURCE`], with the wave's offset already added.
    Chained,
    /// The driver patches its first two words into the code.
    Relocated,
    /// `s[0:1]` holds its first two words.
    Passed,
    /// `s[0:1]` points to them.
    PointedTo,
    /// At `offset` in PAL's global table. Without `high`, the table shares its upper address with the code.
    Table { low: Reg, high: Option<u32>, offset: i32 },
}

/// What `llvm.amdgcn.init.exec` and its kin ask for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum InitialExec {
    Mask(u64),
    /// As many lanes as the seven bits at `offset` of an input say.
    Count {
        input: Reg,
        offset: u32,
    },
}

/// What an entry point sets up before its body runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Start {
    pub scratch: ScratchSource,
    /// Where the wave's offset into scratch arrives, if it has any.
    pub wave_offset: Reg,
    pub flat_scratch_init: Option<Reg>,
    /// The SGPRs from this one on hold no input.
    pub first_free_sgpr: u16,
    pub exec: Option<InitialExec>,
}

/// What a function needs of the stack and of its neighbours, before anything is spilled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StackUse {
    /// A kernel or shader, which has no caller.
    pub is_entry: bool,
    pub convention: Convention,
    /// Incoming arguments, then the allocas of constant size.
    pub bytes: u32,
    pub has_calls: bool,
    /// Whether it calls functions of each [`Convention`].
    pub calls: [bool; Convention::ALL.len()],
    /// Another shader jumps to it.
    pub is_chained: bool,
    /// It ends by jumping to another shader.
    pub has_chain: bool,
    /// The body reads or moves the stack pointer.
    pub is_dynamic: bool,
    /// The size of the global data share, which bounds the accesses to it.
    pub gds_bytes: u32,
}

impl StackUse {
    /// Whether the register with this index keeps its value over every call that the function makes.
    pub fn survives_calls(&self, index: u16) -> bool {
        Convention::ALL
            .into_iter()
            .zip(self.calls)
            .all(|(callee, is_called)| !is_called || callee.preserves(index))
    }

    /// Whether the function must leave that register as it found it.
    pub fn must_preserve(&self, index: u16) -> bool {
        !self.is_entry && self.convention.preserves(index)
    }

    /// Whether the stack pointer must point past the frame.
    pub fn moves_stack_pointer(&self) -> bool {
        self.has_calls || self.is_dynamic
    }

    /// The register that the frame starts at. An entry point's starts at zero.
    pub fn frame_base(&self) -> Option<Reg> {
        let base = if self.moves_stack_pointer() { FRAME_POINTER } else { STACK_POINTER };
        (!self.is_entry).then_some(base)
    }
}
