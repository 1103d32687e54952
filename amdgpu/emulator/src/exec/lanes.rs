//! Operations that move values between lanes.

use bcforge_isa::{Encoding, Generation, Inst, Op, Operand, Reg, op, slot};

use super::{Handler, Machine};
use crate::alu::Plane;
use crate::checks::Stream;
use crate::error::{FaultKind, Outcome};
use crate::program::Step;
use crate::wave::{MAX_LANES, Scalar, lanes_of};

const ROW: usize = 16;
const ZERO: (u32, bool) = (0, false);

pub fn handler(op: Op) -> Option<Handler> {
    Some(match op {
        op::V_READFIRSTLANE_B32 | op::V_READLANE_B32 => |machine, step| machine.read_lane(&step.inst),
        op::V_WRITELANE_B32 => |machine, step| machine.write_lane(&step.inst),
        op::V_SWAP_B32 | op::V_SWAP_B16 => |machine, step| machine.swap(&step.inst),
        op::V_PERMLANE16_B32
        | op::V_PERMLANEX16_B32
        | op::V_PERMLANE16_VAR_B32
        | op::V_PERMLANEX16_VAR_B32 => |machine, step| machine.permute_rows(&step.inst),
        op::V_PERMLANE64_B32 => |machine, step| {
            if machine.target().wave64 {
                let source = machine.snapshot(step.inst.srcs[0]);
                machine.fill(step.inst.defs[0], |lane| Some(source[lane ^ 32]));
            }
            Ok(())
        },
        op::DS_SWIZZLE_B32 | op::DS_BPERMUTE_B32 | op::DS_BPERMUTE_FI_B32 | op::DS_PERMUTE_B32 => {
            |machine, step| machine.crossbar(step)
        }
        _ => return None,
    })
}

/// The lane that a DPP16 control makes `lane` read, if it is in range.
fn dpp_source(control: u32, lane: usize) -> Option<usize> {
    let (row, column, amount) = (lane & !(ROW - 1), lane % ROW, control as usize % ROW);
    let in_row = |column: usize| (column < ROW).then(|| row + column);
    match control {
        0..=0xff => Some(lane & !3 | control as usize >> (2 * (lane % 4)) & 3),
        0x101..=0x10f => in_row(column + amount),
        0x111..=0x11f => in_row(column.wrapping_sub(amount)),
        0x121..=0x12f => in_row(column.wrapping_sub(amount) % ROW),
        0x130 => Some(lane + 1).filter(|next| *next < MAX_LANES),
        0x134 => Some((lane + 1) % MAX_LANES),
        0x138 => lane.checked_sub(1),
        0x13c => Some(lane.wrapping_sub(1) % MAX_LANES),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => in_row(amount),
        0x160..=0x16f => in_row(column ^ amount),
        _ => None,
    }
}

/// Rearranges the first source and its undefined lanes, and gives the lanes that are still written.
pub fn permute_for_dpp(inst: &Inst, exec: u64, plane: &mut Plane, undefined: &mut u64) -> u64 {
    let (mods, is_dpp8) = (&inst.mods, matches!(inst.encoding, Encoding::Dpp8 | Encoding::E64Dpp8));
    let (original, was_undefined) = (plane.clone(), std::mem::take(undefined));
    let mut written = 0;
    for lane in lanes_of(exec) {
        let source = match is_dpp8 {
            true => Some(lane & !7 | mods.dpp_ctrl as usize >> (3 * (lane % 8)) & 7),
            false => dpp_source(mods.dpp_ctrl, lane),
        };
        let source = source.filter(|source| mods.fi || exec >> source & 1 != 0);
        (plane.low[lane], plane.high[lane]) =
            source.map_or((0, 0), |from| (original.low[from], original.high[from]));
        *undefined |= source.map_or(0, |from| was_undefined >> from & 1) << lane;
        let is_enabled = mods.row_mask >> (lane / ROW) & mods.bank_mask >> (lane % ROW / 4) & 1 != 0;
        written |= u64::from(is_enabled && (source.is_some() || mods.bound_ctrl || is_dpp8)) << lane;
    }
    written
}

/// The lane that `ds_swizzle_b32` makes `lane` read.
fn swizzle_source(pattern: usize, lane: usize, generation: Generation) -> usize {
    let field = |shift: usize| pattern >> shift & 31;
    let (group, within) = (lane & 32, lane & 31);
    match pattern {
        0xe000.. if generation >= Generation::Gfx9 => {
            let reversed = usize::from((within as u8).reverse_bits() >> 3);
            group | reversed >> field(0).count_ones() | within & field(0)
        }
        0xc000.. if generation >= Generation::Gfx9 => {
            let rotated =
                if pattern >> 10 & 1 != 0 { within.wrapping_sub(field(5)) } else { within + field(5) };
            group | within & field(0) | rotated & !field(0) & 31
        }
        0x8000.. => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
        _ => group | (within & field(0) | field(5)) ^ field(10),
    }
}

impl Machine<'_, '_> {
    /// Every lane of an operand's first dword, each with whether it is undefined.
    fn snapshot(&self, operand: Operand) -> [(u32, bool); MAX_LANES] {
        match operand.reg().filter(|reg| !reg.is_scalar()) {
            Some(reg) => std::array::from_fn(|lane| self.wave.lane(reg, 0, lane)),
            None => [self.uniform_dword(operand); MAX_LANES],
        }
    }

    fn uniform_dword(&self, operand: Operand) -> (u32, bool) {
        let value = self.wave.uniform(operand);
        (value.bits as u32, value.undefined as u32 == u32::MAX)
    }

    /// Writes the active lanes for which there is a value.
    fn fill(&mut self, def: Operand, value: impl Fn(usize) -> Option<(u32, bool)>) {
        let Some(reg) = def.reg() else { return };
        for (lane, value) in lanes_of(self.wave.exec()).filter_map(|lane| Some((lane, value(lane)?))) {
            self.wave.set_lane(reg, 0, lane, value);
        }
    }

    fn selected_lane(&self, select: Operand) -> Outcome<usize> {
        let mask = self.target().wave_size() - 1;
        Ok(self.defined(self.wave.uniform(select).masked(mask.into()), "the lane select")? as usize)
    }

    fn vgpr(operand: Operand) -> Outcome<Reg> {
        operand
            .reg()
            .filter(|reg| !reg.is_scalar())
            .ok_or_else(|| FaultKind::InvalidInstruction.because("an operand must be a VGPR"))
    }

    fn read_lane(&mut self, inst: &Inst) -> Outcome {
        let lane = match inst.op {
            op::V_READLANE_B32 => self.selected_lane(inst.srcs[1])?,
            _ => lanes_of(self.wave.exec()).next().unwrap_or(0),
        };
        let (value, is_undefined) = self.wave.lane(Self::vgpr(inst.srcs[0])?, 0, lane);
        self.write_scalar(inst.defs[0], Scalar::new(value.into(), is_undefined))
    }

    fn write_lane(&mut self, inst: &Inst) -> Outcome {
        let (lane, value) = (self.selected_lane(inst.srcs[1])?, self.uniform_dword(inst.srcs[0]));
        self.wave.set_lane(Self::vgpr(inst.defs[0])?, 0, lane, value);
        Ok(())
    }

    fn swap(&mut self, inst: &Inst) -> Outcome {
        let is_half = inst.op == op::V_SWAP_B16;
        let shift = |bit: u8| 16 * u32::from(inst.mods.op_sel >> bit & 1);
        let sides = [(inst.defs[0], shift(3)), (inst.srcs[0], shift(0))];
        let before = sides.map(|(operand, _)| self.snapshot(operand));
        for (to, from) in [(0, 1), (1, 0)] {
            let (old, mask) =
                (self.snapshot(sides[to].0), if is_half { 0xffff << sides[to].1 } else { u32::MAX });
            self.fill(Self::vgpr(sides[to].0)?.into(), |lane| {
                let ((kept, was_undefined), (value, is_undefined)) = (old[lane], before[from][lane]);
                Some((
                    kept & !mask | value >> sides[from].1 << sides[to].1 & mask,
                    is_undefined && (was_undefined || !is_half),
                ))
            });
        }
        Ok(())
    }

    /// The first bit of `op_sel` fetches inactive lanes; the second makes them read as zero.
    fn permute_rows(&mut self, inst: &Inst) -> Outcome {
        let [source, first, second] = [0, 1, 2].map(|index| self.snapshot(inst.srcs[index]));
        let other_row = if inst.op.name().starts_with("v_permlanex") { ROW } else { 0 };
        let (exec, op_sel, is_variable) = (self.wave.exec(), inst.mods.op_sel, inst.srcs[2].is_none());
        self.fill(inst.defs[0], |lane| {
            let selects = u64::from(second[lane].0) << 32 | u64::from(first[lane].0);
            let column = if is_variable { selects } else { selects >> (4 * (lane % ROW)) } as usize % ROW;
            let from = (lane & !(ROW - 1) ^ other_row) + column;
            if op_sel & 1 != 0 || exec >> from & 1 != 0 {
                Some(source[from])
            } else {
                (op_sel & 2 != 0).then_some(ZERO)
            }
        });
        Ok(())
    }

    /// The LDS instructions that touch no memory. An inactive lane reads as zero.
    fn crossbar(&mut self, step: &Step) -> Outcome {
        let (inst, generation, exec) = (&step.inst, self.target().generation(), self.wave.exec());
        let [address, data] = [slot::ADDRESS, slot::DATA].map(|slot| self.snapshot(inst.srcs[slot]));
        // On gfx10 and gfx11, the two halves of a wave64 cannot reach each other.
        let is_halved = matches!(generation, Generation::Gfx10 | Generation::Gfx11) || !self.target().wave64;
        let reach = if is_halved { 32 } else { 64 };
        let partner = |lane: usize| {
            lane / reach * reach + address[lane].0.wrapping_add_signed(inst.mods.offset) as usize / 4 % reach
        };
        let is_readable = |lane: &usize| exec >> lane & 1 != 0 || inst.op == op::DS_BPERMUTE_FI_B32;
        self.fill(inst.defs[0], |lane| {
            let value = match inst.op {
                op::DS_SWIZZLE_B32 => Some(swizzle_source(inst.mods.offset as usize, lane, generation))
                    .filter(is_readable)
                    .map(|from| address[from]),
                op::DS_PERMUTE_B32 => {
                    lanes_of(exec).filter(|from| partner(*from) == lane).last().map(|from| data[from])
                }
                _ => Some(partner(lane))
                    .filter(is_readable)
                    .map(|from| (data[from].0, data[from].1 || address[lane].1)),
            };
            Some(value.unwrap_or(ZERO))
        });
        self.wave.waits.issue(Stream::Lds);
        self.wave.waits.claim(Stream::Lds, inst.defs[0], step);
        Ok(())
    }
}
