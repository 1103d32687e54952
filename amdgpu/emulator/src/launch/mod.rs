//! Launches a kernel as the HSA runtime and the dispatcher would.

mod disassembly;
mod kernarg;
mod link;
mod start;

use std::sync::{Mutex, PoisonError};

use bcforge_isa::code_object::{Field, Image, KernelDescriptor, KernelMetadata};
use bcforge_isa::{Generation, Target};
use rayon::prelude::*;

use crate::error::{Error, Outcome};
use crate::group::{Environment, Group};
use crate::memory::Global;
use crate::options::{Counts, MAX_GROUP_SIZE, MAX_SCRATCH_BYTES, Options};
use crate::program::Program;
use start::Dispatch;

/// One explicit argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arg {
    /// The bytes of an argument that is passed by value.
    Value(Vec<u8>),
    /// A global buffer. After a run it holds what the kernel left there.
    Buffer(Vec<u8>),
    /// This many bytes of dynamic LDS.
    Local(u32),
}

/// The work-items of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grid {
    /// Counts work-items. The last work-group of a dimension may be partial.
    pub global: [u32; 3],
    /// The size of a work-group.
    pub local: [u32; 3],
    /// The global offset, for the hidden arguments.
    pub offset: [u64; 3],
    /// LDS beyond the kernel's fixed size and its [`Arg::Local`] arguments, for arrays of unknown size.
    pub dynamic_lds: u32,
}

impl Grid {
    /// A grid with no offset and no dynamic LDS.
    pub fn new(global: [u32; 3], local: [u32; 3]) -> Grid {
        Grid { global, local, offset: [0; 3], dynamic_lds: 0 }
    }

    pub(crate) fn groups(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    pub(crate) fn dimensions(&self) -> u16 {
        (1..3)
            .rfind(|&axis| self.global[axis] > 1 || self.offset[axis] != 0)
            .map_or(1, |axis| axis as u16 + 1)
    }

    fn check(&self, kernel: &KernelMetadata) -> Result<(), Error> {
        let size = self.local.iter().fold(1u64, |size, extent| size.saturating_mul((*extent).into()));
        let most = MAX_GROUP_SIZE.min(kernel.max_flat_workgroup_size.into());
        if size == 0 || self.global.contains(&0) {
            return Err(Error::launch(
                "a grid and its work-groups need at least one work-item in each dimension",
            ));
        }
        if size > most {
            return Err(Error::launch(format!(
                "the kernel takes work-groups of at most {most} work-items, not {size}"
            )));
        }
        Ok(())
    }
}

/// A loaded HSA code object, of version 4 to 6.
#[derive(Clone, Debug)]
pub struct CodeObject {
    image: Image,
    target: Target,
}

/// The `EI_ABIVERSION` of code object version 4.
const OLDEST_ABI_VERSION: u8 = 2;
/// A launch of fewer work-groups than this is not worth starting threads for.
const GROUPS_PER_TASK: u64 = 8;

impl CodeObject {
    /// Loads a linked or a relocatable code object.
    pub fn load(file: &[u8]) -> Result<CodeObject, Error> {
        let linked = link::link_if_relocatable(file)?;
        let image =
            Image::load(linked.as_deref().unwrap_or(file), Global::IMAGE_BASE).map_err(Error::launch)?;
        if image.header.abi_version < OLDEST_ABI_VERSION {
            return Err(Error::launch("only HSA code objects of version 4 and later are supported"));
        }
        Ok(CodeObject { target: Target::from_elf_flags(image.header.flags).map_err(Error::launch)?, image })
    }

    /// The chip and settings that its ELF header names.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Every kernel, in the order of the metadata.
    pub fn kernels(&self) -> &[KernelMetadata] {
        &self.image.metadata.kernels
    }

    /// The kernel of this name; without a name, the only kernel.
    pub fn kernel(&self, name: Option<&str>) -> Result<&KernelMetadata, Error> {
        let names: Vec<&str> = self.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
        Ok(&self.kernels()[choose_kernel(&names, name)?])
    }

    /// The target with the wave size that a descriptor asks for.
    fn target_of(&self, descriptor: &KernelDescriptor) -> Target {
        let mut target = self.target;
        target.wave64 =
            target.generation() < Generation::Gfx10 || !descriptor.is_set(Field::ENABLE_WAVEFRONT_SIZE32);
        target
    }

    /// Runs a kernel over a grid. The buffers among `args` change only if it succeeds. Of several
    /// work-groups that fault, the first is reported.
    pub fn run(
        &self,
        kernel: &str,
        grid: &Grid,
        args: &mut [Arg],
        options: &Options,
    ) -> Result<Counts, Error> {
        let kernel = self.kernel(Some(kernel))?;
        grid.check(kernel)?;
        let (descriptor, address) = self.image.descriptor(&kernel.symbol).map_err(Error::launch)?;
        let (target, entry) =
            (self.target_of(&descriptor), address.wrapping_add_signed(descriptor.entry_offset()));
        let mut global = Global::default();
        for segment in &self.image.segments {
            let name =
                if segment.writable { "the code object's data" } else { "the code object's constants" };
            global.add_image(name, segment.address - Global::IMAGE_BASE, &segment.bytes, segment.writable);
        }
        let stack = if descriptor.is_set(Field::USES_DYNAMIC_STACK) { options.stack_bytes } else { 0 };
        let scratch_bytes = descriptor.get(Field::PRIVATE_SEGMENT_FIXED_SIZE).saturating_add(stack);
        if scratch_bytes > MAX_SCRATCH_BYTES {
            return Err(Error::launch(format!(
                "{scratch_bytes} bytes of scratch exceed the limit of {MAX_SCRATCH_BYTES}"
            )));
        }
        let request =
            kernarg::Request { kernel, descriptor: &descriptor, address, grid, args, scratch_bytes };
        let memory = request.lay_out(&target, &mut global)?;
        let dispatch = Dispatch::new(&target, descriptor, *grid, entry, scratch_bytes, &memory)?;

        let holds_entry = |start: u64, length: usize| entry.wrapping_sub(start) < length as u64;
        let code = self
            .image
            .segments
            .iter()
            .find(|segment| segment.executable && holds_entry(segment.address, segment.bytes.len()));
        let code = code.ok_or_else(|| Error::launch("the kernel's descriptor does not point at code"))?;
        let program = Program::new(target, dispatch.declared, Global::IMAGE_BASE, code.address, &code.bytes);
        let environment = Environment { program, global, options: *options, may_fall_through: false };
        let counts = run_groups(&environment, &dispatch, grid).map_err(Error::Fault)?;

        let buffers =
            args.iter_mut().filter_map(|arg| if let Arg::Buffer(bytes) = arg { Some(bytes) } else { None });
        buffers
            .zip(memory.buffers)
            .for_each(|(bytes, address)| *bytes = environment.global.contents(address));
        Ok(counts)
    }
}

/// The position of the kernel that is `wanted`, or else of the only one.
pub(crate) fn choose_kernel(names: &[impl AsRef<str>], wanted: Option<&str>) -> Result<usize, Error> {
    let all = || names.iter().map(|name| format!("{:?}", name.as_ref())).collect::<Vec<_>>().join(", ");
    match (wanted, names.len()) {
        (_, 0) => Err(Error::launch("the code object has no kernels")),
        (None, 1) => Ok(0),
        (None, _) => Err(Error::launch(format!("name one of the kernels: {}", all()))),
        (Some(wanted), _) => (names.iter().position(|name| name.as_ref() == wanted))
            .ok_or_else(|| Error::launch(format!("there is no kernel {wanted:?}, only {}", all()))),
    }
}

fn run_groups(environment: &Environment, dispatch: &Dispatch, grid: &Grid) -> Outcome<Counts> {
    let [width, height, depth] = grid.groups().map(u64::from);
    let total = (width * height).saturating_mul(depth);
    let counts = Mutex::new(Counts::default());
    let run_range = |numbers: std::ops::Range<u64>| -> Outcome {
        let mut group = Group::new(environment);
        for number in numbers {
            group.id = [number % width, number / width % height, number / width / height].map(|id| id as u32);
            dispatch.start(&mut group);
            group.run()?;
        }
        counts.lock().unwrap_or_else(PoisonError::into_inner).add(&group.counts);
        Ok(())
    };
    if total <= GROUPS_PER_TASK || !environment.options.parallel || environment.options.trace.is_some() {
        run_range(0..total)?;
    } else {
        const MOST_TASKS: u64 = 256;
        let length = GROUPS_PER_TASK.max(total / MOST_TASKS);
        let range = |task: u64| task * length..total.min((task * length).saturating_add(length));
        (0..total.div_ceil(length))
            .into_par_iter()
            .find_map_first(|task| run_range(range(task)).err())
            .map_or(Ok(()), Err)?;
    }
    Ok(counts.into_inner().unwrap_or_else(PoisonError::into_inner))
}
