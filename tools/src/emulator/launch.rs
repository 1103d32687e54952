//! How a kernel is launched, and what is counted as it runs.

use std::fmt;

use bcforge_emulator::{Grid, Options};

/// A check that can be turned off. Bounds and the number of registers are always checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Check {
    /// No register is used while a memory access still owns it.
    Waits,
    /// No two instructions stand closer than the chip allows.
    Hazards,
    /// No undefined value is an address, a branch condition or `exec`.
    Undefined,
}

/// The work-items of a run, and how it is checked. Each option is a flag of `amdgpu-run`.
#[derive(Clone)]
#[must_use]
pub struct Launch<'a> {
    pub(super) grid: Grid,
    pub(super) options: Options<'a>,
}

impl<'a> Launch<'a> {
    /// A grid of so many `work_items` in all, in work-groups of `group_size`. The last group may be partial.
    pub fn new(work_items: [u32; 3], group_size: [u32; 3]) -> Launch<'a> {
        Launch { grid: Grid::new(work_items, group_size), options: Options::default() }
    }

    /// The global offset, which the kernel finds in its hidden arguments.
    pub fn offset(mut self, offset: [u64; 3]) -> Launch<'a> {
        self.grid.offset = offset;
        self
    }

    /// The bytes of local memory for an array of unknown size.
    pub fn dynamic_lds(mut self, bytes: u32) -> Launch<'a> {
        self.grid.dynamic_lds = bytes;
        self
    }

    /// The bytes of stack for each work-item of a kernel that recurses or allocates at run time.
    pub fn stack_size(mut self, bytes: u32) -> Launch<'a> {
        self.options.stack_bytes = bytes;
        self
    }

    /// The most instructions that one wave may run.
    pub fn max_steps(mut self, steps: u64) -> Launch<'a> {
        self.options.max_steps = steps;
        self
    }

    /// Whether the work-groups run in order on this thread, and not on several.
    pub fn serial(mut self, is_serial: bool) -> Launch<'a> {
        self.options.parallel = !is_serial;
        self
    }

    /// Turns a check off.
    pub fn without(mut self, check: Check) -> Launch<'a> {
        let checks = &mut self.options.checks;
        match check {
            Check::Waits => checks.waits = false,
            Check::Hazards => checks.hazards = false,
            Check::Undefined => checks.undefined = false,
        }
        self
    }

    /// Gives `receive` a line for each instruction that is run, with its results. Work-groups then run in order.
    pub fn trace(mut self, receive: &'a (dyn Fn(&str) + Sync)) -> Launch<'a> {
        self.options.trace = Some(receive);
        self
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("grid", &self.grid).finish_non_exhaustive()
    }
}

/// How many instructions were run, counted once for each wave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts(pub(super) bcforge_emulator::Counts);

impl Counts {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.0.total()
    }

    /// Those of each class that was run at all, such as `valu`, `salu` or `global`.
    pub fn by_class(&self) -> impl Iterator<Item = (String, u64)> {
        self.0.iter().map(|(class, count)| (format!("{class:?}").to_lowercase(), count))
    }
}
