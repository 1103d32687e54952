//! The immediates of control instructions that pack several numbers.

use crate::{Generation, Target};

/// The counts of `s_waitcnt`: how many accesses of each kind may stay outstanding. None waits for nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waitcnt {
    /// Vector memory.
    pub vm: Option<u8>,
    /// Exports and GDS.
    pub exp: Option<u8>,
    /// LDS, GDS, scalar memory and messages.
    pub lgkm: Option<u8>,
}

/// The bits of the immediate that hold `vm`, `exp` and `lgkm`, lowest first.
fn waitcnt_masks(target: &Target) -> [u16; 3] {
    match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => [0x000f, 0x0070, 0x0f00],
        Generation::Gfx9 => [0xc00f, 0x0070, 0x0f00],
        Generation::Gfx10 => [0xc00f, 0x0070, 0x3f00],
        _ => [0xfc00, 0x0007, 0x03f0],
    }
}

fn bit_positions(mask: u16) -> impl Iterator<Item = (usize, u16)> {
    (0..16).filter(move |position| mask >> position & 1 != 0).enumerate()
}

fn greatest(mask: u16) -> u8 {
    (1 << mask.count_ones()) - 1
}

impl Waitcnt {
    /// The greatest value of each counter, which waits for nothing.
    pub fn max(target: &Target) -> Waitcnt {
        let [vm, exp, lgkm] = waitcnt_masks(target).map(|mask| Some(greatest(mask)));
        Waitcnt { vm, exp, lgkm }
    }

    /// A count beyond its field waits for nothing, since the counter cannot pass it.
    pub fn encode(self, target: &Target) -> u16 {
        let deposit = |(mask, count): (u16, Option<u8>)| -> u16 {
            let count = u16::from(count.unwrap_or(u8::MAX).min(greatest(mask)));
            bit_positions(mask).map(|(from, to)| (count >> from & 1) << to).sum()
        };
        waitcnt_masks(target).into_iter().zip([self.vm, self.exp, self.lgkm]).map(deposit).sum()
    }

    /// The counts in an immediate.
    pub fn decode(bits: u16, target: &Target) -> Waitcnt {
        let extract =
            |mask: u16| bit_positions(mask).map(|(to, from)| ((bits >> from & 1) as u8) << to).sum();
        let [vm, exp, lgkm] = waitcnt_masks(target).map(|mask| (bits & mask != mask).then(|| extract(mask)));
        Waitcnt { vm, exp, lgkm }
    }
}

/// The immediate of `s_getreg_b32` and `s_setreg_b32`: `size` bits of register `id`, from bit `offset`.
pub const fn hwreg(id: u8, offset: u8, size: u8) -> u16 {
    (id as u16 & 63) | (offset as u16 & 31) << 6 | (size.wrapping_sub(1) as u16 & 31) << 11
}

/// The inverse of [`hwreg`]: the register, offset and size.
pub const fn split_hwreg(bits: u16) -> (u8, u8, u8) {
    (bits as u8 & 63, (bits >> 6) as u8 & 31, (bits >> 11) as u8 + 1)
}

/// The hardware register that holds the rounding and denormal modes.
pub const HW_REG_MODE: u8 = 1;
/// gfx9 and gfx10: the apertures of LDS (high half) and scratch (low half).
pub const HW_REG_SH_MEM_BASES: u8 = 15;
/// gfx10: the halves of the base of flat scratch.
pub const HW_REG_FLAT_SCR_LO: u8 = 20;
/// See [`HW_REG_FLAT_SCR_LO`].
pub const HW_REG_FLAT_SCR_HI: u8 = 21;

/// The fields of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`: name, shift and width.
/// A field of all ones waits for nothing.
pub const DEPCTR_FIELDS: [(&str, u8, u8); 7] = [
    ("depctr_hold_cnt", 7, 1),
    ("depctr_sa_sdst", 0, 1),
    ("depctr_va_vdst", 12, 4),
    ("depctr_va_sdst", 9, 3),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 3),
];
