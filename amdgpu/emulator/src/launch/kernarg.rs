//! Lays out what a kernel finds in memory: its buffers, its arguments, the dispatch packet and the queue.

use bcforge_isa::Target;
use bcforge_isa::code_object::{Field, KernelArg, KernelDescriptor, KernelMetadata};
use byteorder::{ByteOrder, LittleEndian};

use super::{Arg, Grid};
use crate::error::Error;
use crate::memory::{Global, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::options::MAX_KERNARG_BYTES;

const KERNARG_ALIGNMENT: usize = 16;

pub struct Request<'a> {
    pub kernel: &'a KernelMetadata,
    pub descriptor: &'a KernelDescriptor,
    /// The descriptor's address.
    pub address: u64,
    pub grid: &'a Grid,
    pub args: &'a [Arg],
    pub scratch_bytes: u32,
}

/// The addresses of what has been laid out.
pub struct Memory {
    pub buffers: Vec<u64>,
    pub kernarg: u64,
    pub kernarg_bytes: Vec<u8>,
    pub packet: u64,
    pub queue: u64,
    pub lds_bytes: u32,
}

/// The start of `amd_queue_t`, where code before gfx9 finds the apertures.
fn queue() -> [u8; 0x100] {
    let mut queue = [0; 0x100];
    LittleEndian::write_u32_into(
        &[SHARED_APERTURE, PRIVATE_APERTURE].map(|base| (base >> 32) as u32),
        &mut queue[0x40..0x48],
    );
    queue
}

impl Request<'_> {
    pub fn lay_out(&self, target: &Target, global: &mut Global) -> Result<Memory, Error> {
        let (hidden, explicit): (Vec<&KernelArg>, Vec<&KernelArg>) =
            self.kernel.args.iter().partition(|arg| arg.is_hidden());
        if explicit.len() != self.args.len() {
            return Err(Error::launch(format!(
                "the kernel takes {} arguments, but got {}",
                explicit.len(),
                self.args.len()
            )));
        }
        let size = self.descriptor.get(Field::KERNARG_SIZE).max(self.kernel.kernarg_segment_size);
        if size > MAX_KERNARG_BYTES {
            return Err(Error::launch(format!(
                "{size} bytes of arguments exceed the limit of {MAX_KERNARG_BYTES}"
            )));
        }
        let fixed_lds = self.descriptor.get(Field::GROUP_SEGMENT_FIXED_SIZE);
        let mut memory = Memory {
            buffers: Vec::new(),
            kernarg: 0,
            kernarg_bytes: vec![0; (size as usize).next_multiple_of(KERNARG_ALIGNMENT)],
            packet: 0,
            queue: global.add_buffer("the queue".to_owned(), &queue(), false)?,
            lds_bytes: fixed_lds.saturating_add(self.grid.dynamic_lds),
        };
        for (index, (layout, arg)) in explicit.into_iter().zip(self.args).enumerate() {
            let bytes = memory.explicit(index, layout, arg, global)?;
            memory.put(layout, &bytes)?;
        }
        if memory.lds_bytes > target.lds_bytes() {
            let (needed, most) = (memory.lds_bytes, target.lds_bytes());
            return Err(Error::launch(format!(
                "the launch needs {needed} bytes of LDS, and {target} has {most}"
            )));
        }
        for layout in hidden {
            let value = self.hidden(&layout.value_kind, &memory, fixed_lds).to_le_bytes();
            memory.put(layout, &value[..value.len().min(layout.size as usize)])?;
        }
        memory.kernarg =
            global.add_buffer("the kernel arguments".to_owned(), &memory.kernarg_bytes, false)?;
        memory.packet = global.add_buffer("the dispatch packet".to_owned(), &self.packet(&memory), false)?;
        Ok(memory)
    }

    /// The services of the runtime, such as `printf` and host calls, get null pointers.
    fn hidden(&self, kind: &str, memory: &Memory, fixed_lds: u32) -> u64 {
        let Grid { global, local, offset, .. } = *self.grid;
        let axis = ["_x", "_y", "_z"].iter().position(|suffix| kind.ends_with(suffix));
        match (kind.trim_start_matches("hidden_").trim_end_matches(['x', 'y', 'z']), axis) {
            ("global_offset_", Some(axis)) => offset[axis],
            ("block_count_", Some(axis)) => (global[axis] / local[axis]).into(),
            ("group_size_", Some(axis)) => local[axis].into(),
            ("remainder_", Some(axis)) => (global[axis] % local[axis]).into(),
            ("grid_dims", _) => self.grid.dimensions().into(),
            ("dynamic_lds_size", _) => (memory.lds_bytes - fixed_lds).into(),
            ("private_base", _) => PRIVATE_APERTURE >> 32,
            ("shared_base", _) => SHARED_APERTURE >> 32,
            ("queue_ptr", _) => memory.queue,
            _ => 0,
        }
    }

    /// An `hsa_kernel_dispatch_packet_t`.
    fn packet(&self, memory: &Memory) -> [u8; 64] {
        const KERNEL_DISPATCH: u16 = 2;
        let ([x, y, z], [width, height, depth]) =
            (self.grid.local.map(|extent| extent as u16), self.grid.global);
        let mut packet = [0; 64];
        LittleEndian::write_u16_into(&[KERNEL_DISPATCH, self.grid.dimensions(), x, y, z], &mut packet[..10]);
        LittleEndian::write_u32_into(
            &[width, height, depth, self.scratch_bytes, memory.lds_bytes],
            &mut packet[12..32],
        );
        LittleEndian::write_u64_into(&[self.address, memory.kernarg], &mut packet[32..48]);
        packet
    }
}

impl Memory {
    /// The bytes that stand for an argument. A pointer may be given by value too, such as a null one.
    fn explicit(
        &mut self,
        index: usize,
        layout: &KernelArg,
        arg: &Arg,
        global: &mut Global,
    ) -> Result<Vec<u8>, Error> {
        let bytes = match arg {
            Arg::Value(bytes) => bytes.clone(),
            Arg::Buffer(bytes) => {
                let address = global.add_buffer(format!("argument {index}"), bytes, true)?;
                self.buffers.push(address);
                address.to_le_bytes().to_vec()
            }
            Arg::Local(size) => {
                // Compilers assume at least the alignment of any type that the kernel accesses there.
                const LEAST_ALIGNMENT: u32 = 16;
                let alignment = layout.pointee_align.unwrap_or(0).max(LEAST_ALIGNMENT);
                let start = self.lds_bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
                self.lds_bytes = start.saturating_add(*size);
                start.to_le_bytes().to_vec()
            }
        };
        let is_local = layout.value_kind == "dynamic_shared_pointer";
        if bytes.len() == layout.size as usize && (is_local || !matches!(arg, Arg::Local(_))) {
            return Ok(bytes);
        }
        let given = match arg {
            Arg::Value(_) => format!("a value of {} bytes", bytes.len()),
            Arg::Buffer(_) => "a buffer".to_owned(),
            Arg::Local(_) => "local memory".to_owned(),
        };
        Err(Error::launch(format!(
            "argument {index} is a {:?} of {} bytes, but got {given}",
            layout.value_kind, layout.size
        )))
    }

    fn put(&mut self, layout: &KernelArg, bytes: &[u8]) -> Result<(), Error> {
        let place =
            self.kernarg_bytes.get_mut(layout.offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
        let outside = || {
            Error::launch(format!("the metadata puts an argument at {}, outside the segment", layout.offset))
        };
        place.ok_or_else(outside)?.copy_from_slice(bytes);
        Ok(())
    }
}
