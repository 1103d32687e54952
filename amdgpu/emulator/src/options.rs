//! How a run is checked and observed, and its limits.

use bcforge_isa::Class;

/// The most bytes in one buffer.
pub(crate) const MAX_BUFFER_BYTES: usize = 1 << 34;
/// The most bytes of kernel arguments.
pub(crate) const MAX_KERNARG_BYTES: u32 = 1 << 24;
/// The most scratch for one work-item: what gfx12 can address.
pub(crate) const MAX_SCRATCH_BYTES: u32 = 1 << 21;
pub(crate) const MAX_GROUP_SIZE: u64 = 1024;

/// The checks that can be turned off. Bounds and declared registers are always checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// A register is used while a memory access still owns it.
    pub waits: bool,
    /// Two instructions stand closer than the chip allows.
    pub hazards: bool,
    /// An undefined value is an address, a branch condition or `exec`.
    pub undefined: bool,
}

/// The default has every check on.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Which of the optional checks are made.
    pub checks: Checks,
    /// The most instructions that one wave may run.
    pub max_steps: u64,
    /// The scratch that each work-item gets on top of its fixed size, if the kernel has a dynamic stack.
    pub stack_bytes: u32,
    /// Whether work-groups may run on several threads. Otherwise they run in order.
    pub parallel: bool,
    /// Receives a line for each instruction run. Work-groups then run in order.
    pub trace: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let checks = Checks { waits: true, hazards: true, undefined: true };
        Options { checks, max_steps: 50_000_000, stack_bytes: 64 << 10, parallel: true, trace: None }
    }
}

const CLASSES: [Class; 15] = {
    use Class::*;
    [
        Salu, Branch, Control, Valu, Trans, Matrix, Smem, Lds, Buffer, Flat, Global, Scratch, Image, Export,
        LdsDirect,
    ]
};

/// How many instructions of each class were run, counted once for each wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([u64; CLASSES.len()]);

impl Counts {
    /// The count of one class.
    pub fn get(&self, class: Class) -> u64 {
        self.0[class as usize]
    }

    /// The count of all classes together.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The classes that were run at all.
    pub fn iter(&self) -> impl Iterator<Item = (Class, u64)> {
        CLASSES.into_iter().map(|class| (class, self.get(class))).filter(|(_, count)| *count != 0)
    }

    pub(crate) fn record(&mut self, class: Class) {
        self.0[class as usize] += 1;
    }

    pub(crate) fn add(&mut self, other: &Counts) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}
