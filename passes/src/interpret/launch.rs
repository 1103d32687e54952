//! Kernels: work-groups run one after another, and their work-items take turns from barrier to barrier.

use bcforge_ir::GlobalId;

use super::stop::{Result, Stop};
use super::thread::{Pause, Thread};
use super::{Datum, Machine};

/// The address space of the variables of which each work-group has its own.
const GROUP_SPACE: u32 = 3;

/// Where a thread stands in a launch. Each field has an entry for x, y and z.
#[derive(Clone, Copy, Default)]
pub(super) struct WorkItem {
    id: [u32; 3],
    group: [u32; 3],
    group_size: [u32; 3],
    groups: [u32; 3],
}

impl WorkItem {
    /// The value of the intrinsic `llvm.NAME`, if it is one that asks about the launch.
    pub fn query(&self, name: &str) -> Option<u32> {
        let (family, axis) = name.rsplit_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|&it| it == axis)?;
        Some(match family {
            "amdgcn.workitem.id" | "r600.read.tidig" => self.id[axis],
            "amdgcn.workgroup.id" | "r600.read.tgid" => self.group[axis],
            "r600.read.local.size" => self.group_size[axis],
            "r600.read.ngroups" => self.groups[axis],
            "r600.read.global.size" => self.groups[axis].wrapping_mul(self.group_size[axis]),
            _ => return None,
        })
    }
}

pub(super) fn is_barrier(name: &str) -> bool {
    matches!(name, "amdgcn.s.barrier" | "r600.group.barrier")
}

/// Every point of a box, with x changing fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

impl<'m> Machine<'m> {
    /// Runs a kernel in `groups` work-groups of `group_size` work-items each.
    ///
    /// Races are not detected: a kernel that has one gets one of its possible results.
    pub fn launch(
        &mut self,
        kernel: GlobalId,
        args: &[Datum],
        groups: [u32; 3],
        group_size: [u32; 3],
    ) -> Result<()> {
        let module = self.module;
        for group in points(groups) {
            for variable in module.globals.variables() {
                if module.globals[variable].address_space(&module.ctx) == GROUP_SPACE {
                    self.memory.refill(self.addresses[&variable], self.options.fill);
                }
            }
            let items = points(group_size).map(|id| WorkItem { id, group, group_size, groups });
            let threads = items.map(|item| self.start(kernel, args, item)).collect::<Result<_>>()?;
            self.run_group(threads)?;
        }
        Ok(())
    }

    fn run_group(&mut self, mut threads: Vec<Thread<'m>>) -> Result<()> {
        loop {
            let mut waiting = 0;
            for thread in &mut threads {
                waiting += usize::from(matches!(self.resume(thread)?, Pause::Barrier));
            }
            match waiting {
                0 => return Ok(()),
                _ if waiting < threads.len() => {
                    return Err(Stop::undefined("only some work-items reach a barrier"));
                }
                _ => {}
            }
        }
    }
}
