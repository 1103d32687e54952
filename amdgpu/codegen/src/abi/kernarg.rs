//! The layout of a kernel's argument segment.

use bcforge_ir::{AttrKind, AttrListId, Context, DataLayout, TypeId};

use crate::error::{Fault, Result};
use crate::limits::MAX_KERNARG_BYTES;
use crate::subtarget::Os;

/// Without an operating system, the sizes of the grid and of its groups come first.
const GRID_INFO_BYTES: u64 = 36;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    /// What lies in the segment: for a `byref` argument, what it points to.
    pub ty: TypeId,
    pub is_by_reference: bool,
    /// It names one of the runtime's arguments, so that that can be preloaded.
    pub is_hidden: bool,
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct KernargLayout {
    pub arguments: Vec<Argument>,
    /// Where the runtime's arguments start.
    pub hidden_offset: u32,
    pub hidden_size: u32,
    pub size: u32,
    pub align: u32,
}

/// Whether a parameter stands for one of the runtime's arguments.
pub(crate) fn is_hidden(ctx: &Context, attributes: AttrListId, index: usize) -> bool {
    ctx.attributes.of_param(attributes, index).string(&ctx.names, "amdgpu-hidden-argument").is_some()
}

impl KernargLayout {
    pub fn new(
        ctx: &Context,
        layout: &DataLayout,
        params: &[TypeId],
        attributes: AttrListId,
        hidden_size: u32,
        os: Os,
    ) -> Result<Self> {
        let (start, hidden_align) =
            (if os == Os::None { GRID_INFO_BYTES } else { 0 }, if os == Os::Hsa { 8 } else { 4 });
        let (mut arguments, mut end, mut greatest_align) = (Vec::new(), 0u64, 4);
        let mut explicit_end = None;
        for (index, &param) in params.iter().enumerate() {
            let is_hidden = is_hidden(ctx, attributes, index);
            if is_hidden && explicit_end.is_none() {
                explicit_end = Some(end);
                end = end.next_multiple_of(u64::from(hidden_align));
            }
            let attributes = ctx.attributes.of_param(attributes, index);
            let pointee = attributes.ty(AttrKind::ByRef);
            let ty = pointee.unwrap_or(param);
            let stated = attributes.int(AttrKind::Alignment).filter(|_| pointee.is_some());
            // A fat pointer is passed as a structure of its resource and its offset.
            let is_fat = ctx.types.address_space(ty) == Some(super::space::BUFFER_FAT_POINTER);
            let align =
                stated.or(is_fat.then_some(16)).unwrap_or_else(|| layout.abi_align(&ctx.types, ty).bytes());
            let (offset, size) = (end.next_multiple_of(align), layout.alloc_size(&ctx.types, ty));
            (end, greatest_align) = (offset.saturating_add(size), greatest_align.max(align));
            if end.max(align) > MAX_KERNARG_BYTES {
                return Err(Fault::limit(format!("the arguments take more than {MAX_KERNARG_BYTES} bytes")));
            }
            arguments.push(Argument {
                ty,
                is_by_reference: pointee.is_some(),
                is_hidden,
                offset: (start + offset) as u32,
                size: size as u32,
            });
        }
        let (end, align) = ((start + end) as u32, greatest_align as u32);
        let explicit_end = explicit_end.map_or(end, |explicit| (start + explicit) as u32);
        let hidden_offset = explicit_end.next_multiple_of(hidden_align);
        let (size, align) = match hidden_size {
            0 => (end.next_multiple_of(4), align),
            _ => (end.max(hidden_offset + hidden_size).next_multiple_of(4), align.max(hidden_align)),
        };
        Ok(KernargLayout { arguments, hidden_offset, hidden_size, size, align })
    }
}
