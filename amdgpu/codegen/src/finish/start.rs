//! What a kernel or shader does before its body: it sets `exec`, and finds its private memory.

use bcforge_isa::code_object::RelocationKind;
use bcforge_isa::imm::{self, Waitcnt};
use bcforge_isa::{Generation, Inst, Operand, Reg, op, slot};

use super::Item;
use super::lower::{Lowering, constant};
use crate::abi::inputs::KernelEntry;
use crate::abi::{InitialExec, STACK_POINTER, ScratchSource, Start};
use crate::module::Symbol;
use crate::subtarget::Subtarget;

/// The lowest bit of the field in a resource's last word that says how many lanes are interleaved.
const INDEX_STRIDE_BIT: u32 = 21;

/// The last word of a resource that gives each lane its own dwords.
fn scratch_flags(subtarget: &Subtarget) -> u32 {
    const ADD_LANE: u32 = 1 << 23;
    const DWORD_ELEMENTS: u32 = 1 << 19;
    let format = match subtarget.generation() {
        Generation::Gfx6 | Generation::Gfx7 => DWORD_ELEMENTS | 0xf000,
        Generation::Gfx8 => DWORD_ELEMENTS,
        Generation::Gfx9 => 0,
        _ => 0x3101_6000,
    };
    ADD_LANE | (2 + u32::from(subtarget.wave64)) << INDEX_STRIDE_BIT | format
}

fn scalar_load(to: Reg, base: Reg, offset: i32) -> Item {
    let op = [op::S_LOAD_B32, op::S_LOAD_B64, op::S_LOAD_B128, op::S_LOAD_B256][to.count().ilog2() as usize];
    let mut load = Inst::new(op, &[to.into()], &[]);
    (load.srcs[slot::BASE], load.mods.offset) = (base.into(), offset);
    load.into()
}

/// Firmware that preloads arguments skips the first 256 bytes of the kernel. Older firmware runs them,
/// so they load the same SGPRs.
pub(crate) fn add_preload_header(items: &mut Vec<Item>, entry: &KernelEntry, subtarget: &Subtarget) {
    const HEADER_DWORDS: usize = 64;
    let (Some(base), count @ 1..) = (entry.kernarg_ptr, entry.preloaded.count()) else { return };
    let (mut loads, mut done) = (Vec::new(), 0);
    while done < count {
        let first = entry.preloaded.part(done, 1).number();
        let suits = |&width: &u8| done + width <= count && first.is_multiple_of(width.min(4).into());
        let width = [8, 4, 2].into_iter().find(suits).unwrap_or(1);
        loads.push(scalar_load(entry.preloaded.part(done, width), base, 4 * i32::from(done)));
        done += width;
    }
    let wait = Waitcnt { lgkm: Some(0), ..Waitcnt::default() }.encode(subtarget);
    let padding = HEADER_DWORDS - 2 * loads.len() - 2;
    let rest = [(op::S_WAITCNT, wait.into()), (op::S_BRANCH, padding as u32)];
    let rest = rest.into_iter().chain(std::iter::repeat_n((op::S_NOP, 0), padding));
    items.splice(0..0, loads.into_iter().chain(rest.map(|(op, bits)| Item::new(op, &[], &[constant(bits)]))));
}

impl Lowering<'_> {
    pub(super) fn start(&mut self, start: &Start) {
        let stack = self.frame.stack;
        if let Some(exec) = start.exec {
            self.initial_exec(exec, Reg::sgpr(start.first_free_sgpr, 1));
        }
        let has_scratch = self.frame.size > 0 || stack.moves_stack_pointer() || stack.has_chain;
        if has_scratch && !self.subtarget.has_flat_scratch() && start.scratch != ScratchSource::Chained {
            start.flat_scratch_init.into_iter().for_each(|init| self.flat_scratch(init, start.wave_offset));
            self.scratch_resource(start.scratch);
            self.add_to_pair(self.frame.resource, self.frame.resource, start.wave_offset);
        }
        if stack.moves_stack_pointer() {
            self.emit(op::S_MOV_B32, &[STACK_POINTER.into()], &[self.scaled_frame_size()]);
        }
    }

    fn initial_exec(&mut self, wanted: InitialExec, free: Reg) {
        const COUNT_BITS: u32 = 7;
        let (subtarget, exec) = (self.subtarget, self.subtarget.exec());
        match wanted {
            InitialExec::Mask(mask) if subtarget.wave64 && (mask < 1 << 31 || mask == u64::MAX) => {
                self.emit(op::S_MOV_B64, &[exec.into()], &[Operand::Const(mask)]);
            }
            InitialExec::Mask(mask) => (0..exec.count()).for_each(|half| {
                self.emit(
                    op::S_MOV_B32,
                    &[exec.part(half, 1).into()],
                    &[constant((mask >> (32 * half)) as u32)],
                );
            }),
            InitialExec::Count { input, offset } => {
                let (count, exec) = (free.into(), [exec.into()]);
                self.emit(op::S_BFE_U32, &[count], &[input.into(), constant(COUNT_BITS << 16 | offset)]);
                self.emit(subtarget.by_wave(op::S_BFM_B32, op::S_BFM_B64), &exec, &[count, constant(0)]);
                // That took the count modulo the size of the wave.
                self.emit(op::S_CMP_GE_U32, &[], &[count, constant(subtarget.wave_size())]);
                self.emit(subtarget.by_wave(op::S_CMOV_B32, op::S_CMOV_B64), &exec, &[Operand::int(-1)]);
            }
        }
    }

    /// Lets flat addresses reach private memory.
    fn flat_scratch(&mut self, init: Reg, wave_offset: Reg) {
        let [low, high] = [0, 1].map(|half| Operand::Reg(init.part(half, 1)));
        match self.subtarget.generation() {
            // The input is an offset and each lane's size. The register has the size, and the offset in 256 bytes.
            Generation::Gfx7 | Generation::Gfx8 => {
                self.emit(op::S_MOV_B32, &[Reg::FLAT_SCRATCH_LO.into()], &[high]);
                self.emit(op::S_ADD_I32, &[low], &[low, wave_offset.into()]);
                self.emit(op::S_LSHR_B32, &[Reg::FLAT_SCRATCH_HI.into()], &[low, constant(8)]);
            }
            Generation::Gfx9 => self.add_to_pair(Reg::FLAT_SCRATCH, init, wave_offset),
            _ => {
                self.add_to_pair(init, init, wave_offset);
                for (id, half) in [(imm::HW_REG_FLAT_SCR_LO, low), (imm::HW_REG_FLAT_SCR_HI, high)] {
                    self.emit(op::S_SETREG_B32, &[], &[constant(imm::hwreg(id, 0, 32).into()), half]);
                }
            }
        }
    }

    fn scratch_resource(&mut self, source: ScratchSource) {
        let (resource, passed) = (self.frame.resource, Reg::sgpr(0, 2));
        let (base, word) = (resource.with_count(2), |index: u8| [Operand::Reg(resource.part(index, 1))]);
        match source {
            ScratchSource::Given if resource == crate::abi::SCRATCH_RESOURCE => return,
            ScratchSource::Given | ScratchSource::Chained => {
                return self.copy_quad(resource, crate::abi::SCRATCH_RESOURCE);
            }
            ScratchSource::Relocated => self.items.extend((0..2).map(|index| {
                let symbol = Symbol::Named(format!("SCRATCH_RSRC_DWORD{index}").into_bytes().into());
                Item::Relocated(
                    Box::new(Inst::new(op::S_MOV_B32, &word(index), &[Operand::Literal(0)])),
                    symbol,
                    RelocationKind::Abs32Lo,
                )
            })),
            ScratchSource::Passed => self.emit(op::S_MOV_B64, &[base.into()], &[passed.into()]),
            ScratchSource::PointedTo => self.items.push(scalar_load(base, passed, 0)),
            ScratchSource::Table { low, high, offset } => {
                match high {
                    Some(high) => self.emit(op::S_MOV_B32, &word(1), &[constant(high)]),
                    None => self.emit(op::S_GETPC_B64, &[base.into()], &[]),
                }
                self.emit(op::S_MOV_B32, &word(0), &[low.into()]);
                self.items.push(scalar_load(resource, base, offset));
                if !self.subtarget.wave64 {
                    self.emit(op::S_BITSET0_B32, &word(3), &[constant(INDEX_STRIDE_BIT)]);
                }
                return;
            }
        }
        self.emit(op::S_MOV_B32, &word(2), &[constant(u32::MAX)]);
        self.emit(op::S_MOV_B32, &word(3), &[constant(scratch_flags(self.subtarget))]);
    }

    pub(super) fn copy_quad(&mut self, to: Reg, from: Reg) {
        for first in [0, 2].into_iter().filter(|_| to != from) {
            self.emit(op::S_MOV_B64, &[to.part(first, 2).into()], &[from.part(first, 2).into()]);
        }
    }

    fn add_to_pair(&mut self, to: Reg, from: Reg, addend: Reg) {
        self.emit(op::S_ADD_U32, &[to.part(0, 1).into()], &[from.part(0, 1).into(), addend.into()]);
        self.emit(op::S_ADDC_U32, &[to.part(1, 1).into()], &[from.part(1, 1).into(), constant(0)]);
    }
}
