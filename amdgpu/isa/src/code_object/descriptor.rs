//! The 64-byte kernel descriptor, from which the hardware launches a kernel.

use byteorder::{ByteOrder, LittleEndian};

use super::Error;

/// A run of bits in a [`KernelDescriptor`]. The names are those of the AMDGPU ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// Index of the 32-bit word.
    word: u8,
    shift: u8,
    width: u8,
}

const RSRC3: u8 = 11;
const RSRC1: u8 = 12;
const RSRC2: u8 = 13;
const PROPERTIES: u8 = 14;

macro_rules! fields {
    ($($name:ident = $word:expr, $shift:expr, $width:expr;)*) => {
        impl Field {
            $(
                #[doc = concat!("Starts at bit ", $shift, " of its word, and has a width of ", $width, ".")]
                pub const $name: Field = Field { word: $word, shift: $shift, width: $width };
            )*
        }
    };
}

fields! {
    GROUP_SEGMENT_FIXED_SIZE = 0, 0, 32;
    PRIVATE_SEGMENT_FIXED_SIZE = 1, 0, 32;
    KERNARG_SIZE = 2, 0, 32;

    COMPUTE_PGM_RSRC1 = RSRC1, 0, 32;
    COMPUTE_PGM_RSRC2 = RSRC2, 0, 32;
    KERNEL_CODE_PROPERTIES = PROPERTIES, 0, 16;

    ACCUM_OFFSET = RSRC3, 0, 6;
    TG_SPLIT = RSRC3, 16, 1;
    SHARED_VGPR_COUNT = RSRC3, 0, 4;
    INST_PREF_SIZE = RSRC3, 4, 8;

    GRANULATED_WORKITEM_VGPR_COUNT = RSRC1, 0, 6;
    GRANULATED_WAVEFRONT_SGPR_COUNT = RSRC1, 6, 4;
    FLOAT_ROUND_MODE_32 = RSRC1, 12, 2;
    FLOAT_ROUND_MODE_16_64 = RSRC1, 14, 2;
    FLOAT_DENORM_MODE_32 = RSRC1, 16, 2;
    FLOAT_DENORM_MODE_16_64 = RSRC1, 18, 2;
    ENABLE_DX10_CLAMP = RSRC1, 21, 1;
    ENABLE_IEEE_MODE = RSRC1, 23, 1;
    FP16_OVFL = RSRC1, 26, 1;
    WGP_MODE = RSRC1, 29, 1;
    MEM_ORDERED = RSRC1, 30, 1;
    FWD_PROGRESS = RSRC1, 31, 1;

    ENABLE_PRIVATE_SEGMENT = RSRC2, 0, 1;
    USER_SGPR_COUNT = RSRC2, 1, 5;
    ENABLE_SGPR_WORKGROUP_ID_X = RSRC2, 7, 1;
    ENABLE_SGPR_WORKGROUP_ID_Y = RSRC2, 8, 1;
    ENABLE_SGPR_WORKGROUP_ID_Z = RSRC2, 9, 1;
    ENABLE_SGPR_WORKGROUP_INFO = RSRC2, 10, 1;
    ENABLE_VGPR_WORKITEM_ID = RSRC2, 11, 2;
    GRANULATED_LDS_SIZE = RSRC2, 15, 9;

    ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER = PROPERTIES, 0, 1;
    ENABLE_SGPR_DISPATCH_PTR = PROPERTIES, 1, 1;
    ENABLE_SGPR_QUEUE_PTR = PROPERTIES, 2, 1;
    ENABLE_SGPR_KERNARG_SEGMENT_PTR = PROPERTIES, 3, 1;
    ENABLE_SGPR_DISPATCH_ID = PROPERTIES, 4, 1;
    ENABLE_SGPR_FLAT_SCRATCH_INIT = PROPERTIES, 5, 1;
    ENABLE_SGPR_PRIVATE_SEGMENT_SIZE = PROPERTIES, 6, 1;
    ENABLE_WAVEFRONT_SIZE32 = PROPERTIES, 10, 1;
    USES_DYNAMIC_STACK = PROPERTIES, 11, 1;
    KERNARG_PRELOAD_SPEC_LENGTH = PROPERTIES, 16, 7;
    KERNARG_PRELOAD_SPEC_OFFSET = PROPERTIES, 23, 9;
}

impl Field {
    /// The largest value that the field holds.
    pub fn max(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }
}

/// A kernel descriptor. Reserved bits are kept as they were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelDescriptor {
    words: [u32; Self::SIZE / 4],
}

impl KernelDescriptor {
    /// Size and alignment, in bytes.
    pub const SIZE: usize = 64;
    /// Where the 64-bit distance from the descriptor to the kernel's code is stored.
    pub const ENTRY_OFFSET_AT: usize = 16;

    /// Reads a descriptor from the start of `bytes`.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let bytes =
            bytes.get(..Self::SIZE).ok_or_else(|| Error::new("the kernel descriptor is cut short"))?;
        let mut descriptor = Self::default();
        LittleEndian::read_u32_into(bytes, &mut descriptor.words);
        Ok(descriptor)
    }

    /// The bytes as they lie in memory.
    pub fn encode(&self) -> [u8; Self::SIZE] {
        let mut bytes = [0; Self::SIZE];
        LittleEndian::write_u32_into(&self.words, &mut bytes);
        bytes
    }

    /// The value of a field.
    pub fn get(&self, field: Field) -> u32 {
        (self.words[usize::from(field.word)] >> field.shift) & field.max()
    }

    /// Whether a field is not zero.
    pub fn is_set(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// # Panics
    /// If `value` is above [`Field::max`].
    pub fn set(&mut self, field: Field, value: u32) {
        assert!(value <= field.max(), "{value} does not fit {field:?}");
        let word = &mut self.words[usize::from(field.word)];
        *word = (*word & !(field.max() << field.shift)) | (value << field.shift);
    }

    /// The distance in bytes from the descriptor to the kernel's first instruction.
    pub fn entry_offset(&self) -> i64 {
        LittleEndian::read_i64(&self.encode()[Self::ENTRY_OFFSET_AT..])
    }
}
