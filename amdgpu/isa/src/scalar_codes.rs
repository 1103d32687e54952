//! The numbers that scalar registers have in instructions, which differ between generations.

use std::ops::RangeInclusive;

use crate::Generation::{self, *};
use crate::{Reg, Target};

/// The code of a literal in a source field, and the first code of a vector register.
pub const LITERAL: u32 = 255;
pub const FIRST_VECTOR: u32 = 256;
/// In a 32-bit encoding, this bit of a 16-bit operand's VGPR number selects the high half.
pub const HIGH_HALF: u32 = 1 << 7;
/// The codes in the first source's field that announce an extra dword.
pub const SDWA: u32 = 249;
pub const DPP: u32 = 250;
pub const DPP8: u32 = 233;
pub const DPP8_FETCH_INACTIVE: u32 = 234;

/// Runs of named registers, with their first code and the generations that have them there.
const NAMED: [(Reg, u32, RangeInclusive<Generation>); 18] = [
    (Reg::VCC, 106, Gfx6..=Gfx12),
    (Reg::EXEC, 126, Gfx6..=Gfx12),
    (Reg::M0, 124, Gfx6..=Gfx10),
    (Reg::M0, 125, Gfx11..=Gfx12),
    (Reg::NULL, 125, Gfx10..=Gfx10),
    (Reg::NULL, 124, Gfx11..=Gfx12),
    (Reg::FLAT_SCRATCH, 104, Gfx7..=Gfx7),
    (Reg::FLAT_SCRATCH, 102, Gfx8..=Gfx9),
    (Reg::XNACK_MASK, 104, Gfx8..=Gfx9),
    (Reg::TBA, 108, Gfx6..=Gfx8),
    (Reg::TMA, 110, Gfx6..=Gfx8),
    (Reg::ttmp(0, 12), 112, Gfx6..=Gfx8),
    (Reg::ttmp(0, 16), 108, Gfx9..=Gfx12),
    (Reg::SHARED_BASE.with_count(4), 235, Gfx9..=Gfx12),
    (Reg::POPS_EXITING_WAVE_ID, 239, Gfx9..=Gfx10),
    (Reg::VCCZ.with_count(2), 251, Gfx6..=Gfx10),
    (Reg::SCC, 253, Gfx6..=Gfx12),
    (Reg::LDS_DIRECT, 254, Gfx6..=Gfx10),
];

fn runs(target: &Target) -> impl Iterator<Item = (Reg, u32)> {
    let named = NAMED.iter().filter(|(_, _, generations)| generations.contains(&target.generation()));
    std::iter::once((Reg::sgpr(0, target.addressable_sgprs() as u8), 0))
        .chain(named.map(|&(run, code, _)| (run, code)))
}

/// None if the target lacks any of the registers.
pub fn encode(reg: Reg, target: &Target) -> Option<u32> {
    let holds = |run: &Reg| run.index() <= reg.index() && reg.indices().end <= run.indices().end;
    runs(target).find(|(run, _)| holds(run)).map(|(run, code)| code + u32::from(reg.index() - run.index()))
}

pub fn decode(code: u32, count: u8, target: &Target) -> Option<Reg> {
    let (run, first) =
        runs(target).find(|(run, first)| (*first..first + u32::from(run.count())).contains(&code))?;
    let reg = run.part((code - first) as u8, 1);
    let reg = if reg.is_sizeless() { reg } else { reg.with_count(count) };
    encode(reg, target).map(|_| reg)
}

/// The code of `null`, or 0 where there is none.
pub fn null(target: &Target) -> u32 {
    encode(Reg::NULL, target).unwrap_or(0)
}
