//! The conventions shared with LLVM's code and with the runtime.

pub(crate) mod calls;
pub(crate) mod inputs;
pub(crate) mod kernarg;

use bcforge_isa::Reg;

/// The buffer through which private memory is reached, on chips that need one.
pub(crate) const SCRATCH_RESOURCE: Reg = Reg::sgpr(0, 4);
pub(crate) const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
pub(crate) const STACK_POINTER: Reg = Reg::sgpr(32, 1);
pub(crate) const FRAME_POINTER: Reg = Reg::sgpr(33, 1);
pub(crate) const STACK_ALIGN: u32 = 16;

/// The address spaces of the amdgcn target.
pub(crate) mod space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const REGION: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32BIT: u32 = 6;
    pub const BUFFER_FAT_POINTER: u32 = 7;
    pub const BUFFER_STRIDED_POINTER: u32 = 9;

    /// Where address zero is valid, the null pointer that casts preserve is all ones.
    pub fn null(space: u32) -> u32 {
        if matches!(space, REGION | LOCAL | PRIVATE) { u32::MAX } else { 0 }
    }
}

/// Whether a function leaves the register with this index as it found it.
///
/// The preserved registers alternate with the others in stripes of eight.
pub(crate) fn is_preserved(index: u16) -> bool {
    let reg = Reg::new(index, 1);
    let number = reg.number();
    match reg.is_scalar() {
        true => reg.is_sgpr() && number >= 32 && (number % 16 < 8 || number >= 96),
        false => number >= 40 && number % 16 >= 8,
    }
}

/// What a function needs of the stack, before anything is spilled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StackUse {
    pub is_kernel: bool,
    /// Incoming arguments, then the allocas of constant size.
    pub bytes: u32,
    pub has_calls: bool,
    /// The body reads or moves the stack pointer.
    pub is_dynamic: bool,
}

impl StackUse {
    /// Whether the stack pointer must point past the frame.
    pub fn moves_stack_pointer(&self) -> bool {
        self.has_calls || self.is_dynamic
    }

    /// The register that the frame starts at. A kernel's starts at zero.
    pub fn frame_base(&self) -> Option<Reg> {
        let base = if self.moves_stack_pointer() { FRAME_POINTER } else { STACK_POINTER };
        (!self.is_kernel).then_some(base)
    }
}
