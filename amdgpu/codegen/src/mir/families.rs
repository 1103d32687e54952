//! The loads and stores of each family of memory instructions.

use bcforge_isa::Op;
use bcforge_isa::op::*;

pub(crate) struct Family {
    /// By size: 1, 2, 4, 8, 12 and 16 bytes.
    loads: [Op; 6],
    stores: [Op; 6],
    /// Of 1 and 2 bytes.
    signed_loads: [Op; 2],
    high_stores: [Op; 2],
}

pub(crate) const FLAT: Family = Family {
    loads: [FLAT_LOAD_U8, FLAT_LOAD_U16, FLAT_LOAD_B32, FLAT_LOAD_B64, FLAT_LOAD_B96, FLAT_LOAD_B128],
    stores: [FLAT_STORE_B8, FLAT_STORE_B16, FLAT_STORE_B32, FLAT_STORE_B64, FLAT_STORE_B96, FLAT_STORE_B128],
    signed_loads: [FLAT_LOAD_I8, FLAT_LOAD_I16],
    high_stores: [FLAT_STORE_D16_HI_B8, FLAT_STORE_D16_HI_B16],
};

pub(crate) const GLOBAL: Family = Family {
    loads: [
        GLOBAL_LOAD_U8,
        GLOBAL_LOAD_U16,
        GLOBAL_LOAD_B32,
        GLOBAL_LOAD_B64,
        GLOBAL_LOAD_B96,
        GLOBAL_LOAD_B128,
    ],
    stores: [
        GLOBAL_STORE_B8,
        GLOBAL_STORE_B16,
        GLOBAL_STORE_B32,
        GLOBAL_STORE_B64,
        GLOBAL_STORE_B96,
        GLOBAL_STORE_B128,
    ],
    signed_loads: [GLOBAL_LOAD_I8, GLOBAL_LOAD_I16],
    high_stores: [GLOBAL_STORE_D16_HI_B8, GLOBAL_STORE_D16_HI_B16],
};

pub(crate) const LOCAL: Family = Family {
    loads: [DS_LOAD_U8, DS_LOAD_U16, DS_LOAD_B32, DS_LOAD_B64, DS_LOAD_B96, DS_LOAD_B128],
    stores: [DS_STORE_B8, DS_STORE_B16, DS_STORE_B32, DS_STORE_B64, DS_STORE_B96, DS_STORE_B128],
    signed_loads: [DS_LOAD_I8, DS_LOAD_I16],
    high_stores: [DS_STORE_B8_D16_HI, DS_STORE_B16_D16_HI],
};

pub(crate) const SCRATCH: Family = Family {
    loads: [
        SCRATCH_LOAD_U8,
        SCRATCH_LOAD_U16,
        SCRATCH_LOAD_B32,
        SCRATCH_LOAD_B64,
        SCRATCH_LOAD_B96,
        SCRATCH_LOAD_B128,
    ],
    stores: [
        SCRATCH_STORE_B8,
        SCRATCH_STORE_B16,
        SCRATCH_STORE_B32,
        SCRATCH_STORE_B64,
        SCRATCH_STORE_B96,
        SCRATCH_STORE_B128,
    ],
    signed_loads: [SCRATCH_LOAD_I8, SCRATCH_LOAD_I16],
    high_stores: [SCRATCH_STORE_D16_HI_B8, SCRATCH_STORE_D16_HI_B16],
};

pub(crate) const BUFFER: Family = Family {
    loads: [
        BUFFER_LOAD_U8,
        BUFFER_LOAD_U16,
        BUFFER_LOAD_B32,
        BUFFER_LOAD_B64,
        BUFFER_LOAD_B96,
        BUFFER_LOAD_B128,
    ],
    stores: [
        BUFFER_STORE_B8,
        BUFFER_STORE_B16,
        BUFFER_STORE_B32,
        BUFFER_STORE_B64,
        BUFFER_STORE_B96,
        BUFFER_STORE_B128,
    ],
    signed_loads: [BUFFER_LOAD_I8, BUFFER_LOAD_I16],
    high_stores: [BUFFER_STORE_D16_HI_B8, BUFFER_STORE_D16_HI_B16],
};

fn size_index(bytes: u8) -> usize {
    usize::from(if bytes < 4 { bytes - 1 } else { bytes / 4 + 1 })
}

impl Family {
    pub fn load(&self, bytes: u8, is_signed: bool) -> Op {
        if is_signed { self.signed_loads[size_index(bytes)] } else { self.loads[size_index(bytes)] }
    }

    pub fn store(&self, bytes: u8) -> Op {
        self.stores[size_index(bytes)]
    }

    /// The store that takes its bytes from bit 16 on.
    pub fn store_from_high_half(&self, bytes: u8) -> Option<Op> {
        self.high_stores.get(size_index(bytes)).copied()
    }
}

/// The buffer instruction that moves 1, 2, 4, 8, 12 or 16 bytes.
pub(crate) fn buffer_instruction(is_store: bool, bytes: usize) -> Op {
    if is_store { BUFFER.store(bytes as u8) } else { BUFFER.load(bytes as u8, false) }
}
