//! Puts physical registers into the instructions, and expands copies, calls, prologue and epilogue.

use bcforge_isa::code_object::RelocationKind;
use bcforge_isa::{Inst, Operand, Reg, op, slot};

use super::frame::Frame;
use super::{Asm, Item};
use crate::abi::{self, STACK_POINTER, Start};
use crate::error::{Fault, Result};
use crate::mir::{self, AsmPiece, Drain, File, Function, Kind, Run};
use crate::module::{Symbol, SymbolId};
use crate::subtarget::Subtarget;

/// The immediate offset of a buffer or scratch instruction is below this.
const STACK_OFFSET_LIMIT: u32 = 4096;

pub(super) struct Lowering<'a> {
    function: &'a Function,
    pub subtarget: &'a Subtarget,
    pub frame: &'a Frame,
    start: Option<&'a Start>,
    pub items: Vec<Item>,
    /// The next label that no block has.
    free_label: mir::BlockId,
}

pub(crate) fn run(
    function: &Function,
    subtarget: &Subtarget,
    frame: &Frame,
    start: Option<&Start>,
) -> Result<Vec<Item>> {
    let has_spills = frame.spilled_vgprs > 0 || !frame.saved_vgprs.is_empty();
    if frame.temporary.is_none() && has_spills && frame.size > STACK_OFFSET_LIMIT {
        return Err(super::frame::no_temporary());
    }
    let items = Vec::with_capacity(function.blocks.iter().map(|block| block.insts.len() + 1).sum());
    let mut lowering = Lowering {
        function,
        subtarget,
        frame,
        start,
        items,
        free_label: function.blocks.len() as mir::BlockId,
    };
    for (block, id) in function.blocks.iter().zip(0..) {
        lowering.items.push(Item::Label(id));
        block.insts.iter().try_for_each(|inst| lowering.inst(inst))?;
    }
    Ok(lowering.items)
}

pub(super) fn constant(value: u32) -> Operand {
    Operand::Const(value.into())
}

impl Lowering<'_> {
    pub(super) fn emit(&mut self, op: bcforge_isa::Op, defs: &[Operand], srcs: &[Operand]) {
        self.items.push(Item::new(op, defs, srcs));
    }

    fn operand(&self, operand: mir::Operand) -> Operand {
        match operand {
            mir::Operand::None => Operand::None,
            mir::Operand::Run(run) => self.frame.allocation.reg(run).into(),
            mir::Operand::Reg(abi::SCRATCH_RESOURCE) => self.frame.resource.into(),
            mir::Operand::Reg(reg) => reg.into(),
            mir::Operand::Const(value) => Operand::Const(value),
        }
    }

    fn inst(&mut self, inst: &mir::Inst) -> Result<()> {
        match inst.kind {
            Kind::Machine { op, encoding, ref mods } => {
                let physical = |operand: Option<&mir::Operand>| {
                    operand.map_or(Operand::None, |&operand| self.operand(operand))
                };
                let (defs, srcs) = (&inst.defs[..], &inst.srcs[..]);
                let defs = std::array::from_fn(|index| physical(defs.get(index)));
                let srcs = std::array::from_fn(|index| physical(srcs.get(index)));
                self.items.push(Inst { op, encoding, defs, srcs, mods: mods.clone(), dual: None }.into());
            }
            Kind::Copy => self.copy(inst.defs[0].run().expect("a copy defines variables"), inst.srcs[0]),
            Kind::Branch { op, target } => self.items.push(Item::Branch(op, target)),
            Kind::Entry => match self.start {
                Some(start) => self.start(start),
                None => self.prologue(),
            },
            Kind::Call => {
                if !self.subtarget.has_flat_scratch() {
                    self.copy_quad(abi::SCRATCH_RESOURCE, self.frame.resource);
                }
                self.emit(op::S_SWAPPC_B64, &[abi::RETURN_ADDRESS.into()], &[self.operand(inst.srcs[0])])
            }
            Kind::Return if self.start.is_some() && inst.srcs.is_empty() => self.emit(op::S_ENDPGM, &[], &[]),
            // The driver puts more code right after a shader that has results.
            Kind::Return if self.start.is_some() => self.items.push(Item::Drain(Drain::REGISTERS)),
            Kind::Chain => {
                let set_exec = self.subtarget.by_wave(op::S_MOV_B32, op::S_MOV_B64);
                self.emit(set_exec, &[self.subtarget.exec().into()], &[self.operand(inst.srcs[1])]);
                self.emit(op::S_SETPC_B64, &[], &[self.operand(inst.srcs[0])]);
            }
            Kind::EndUnlessScc { null_export } => self.end_unless_scc(null_export),
            Kind::Lanes(_) => unreachable!("the modes of lanes have been resolved"),
            Kind::Absolute(ref symbol) => {
                let inst = Inst::new(op::S_MOV_B32, &[self.operand(inst.defs[0])], &[Operand::Literal(0)]);
                self.items.push(Item::Relocated(Box::new(inst), symbol.clone(), RelocationKind::Abs32Lo));
            }
            Kind::Return => {
                self.epilogue();
                self.emit(op::S_SETPC_B64, &[], &[self.operand(inst.srcs[0])]);
            }
            Kind::Address { symbol, through_table } => {
                let pair = self.operand(inst.defs[0]).reg().expect("an address goes to a register");
                self.address(pair, symbol, through_table);
            }
            Kind::Drain(drain) => self.items.push(Item::Drain(drain)),
            Kind::Asm(ref pieces) => self.asm(pieces, inst)?,
        }
        Ok(())
    }

    fn end_unless_scc(&mut self, null_export: Option<u8>) {
        let label = self.free_label;
        self.free_label += 1;
        self.items.push(Item::Branch(op::S_CBRANCH_SCC1, label));
        if let Some(target) = null_export {
            let mut export = Inst::new(op::EXP, &[], &[]);
            (export.mods.export_target, export.mods.done) = (target, true);
            export.mods.vm = self.subtarget.is_before(bcforge_isa::Generation::Gfx11);
            self.emit(
                self.subtarget.by_wave(op::S_MOV_B32, op::S_MOV_B64),
                &[self.subtarget.exec().into()],
                &[constant(0)],
            );
            self.items.push(export.into());
        }
        self.emit(op::S_ENDPGM, &[], &[]);
        self.items.push(Item::Label(label));
    }

    fn copy(&mut self, to: Run, from: mir::Operand) {
        let register = |run: Run| self.frame.allocation.reg(run).index().into();
        let place = |run: Run| self.function.slot(run.first).unwrap_or_else(|| register(run));
        let backwards = from.run().is_some_and(|from| place(to) > place(from));
        for step in 0..to.count {
            let index = if backwards { to.count - 1 - step } else { step };
            let from = match from {
                mir::Operand::None => return,
                mir::Operand::Run(run) => run.part(index.into()).into(),
                mir::Operand::Reg(reg) => reg.part(index, 1).into(),
                mir::Operand::Const(value) => {
                    mir::Operand::Const(value >> (32 * index) & u64::from(u32::MAX))
                }
            };
            self.copy_dword(to.part(index.into()), from);
        }
    }

    fn copy_dword(&mut self, to: Run, from: mir::Operand) {
        let file = self.function.file(to.first);
        let from_slot = from.run().and_then(|run| self.function.slot(run.first));
        let (base, spills) = (self.frame.stack.frame_base(), self.frame.spill_offset);
        match (self.function.slot(to.first), from_slot, file) {
            // The spiller leaves a copy between slots only if they are the same.
            (Some(_), Some(_), _) => {}
            (Some(slot), None, File::Scalar) => self.write_lane(self.operand(from), slot),
            (None, Some(slot), File::Scalar) => self.read_lane(self.operand(to.into()), slot),
            (Some(slot), None, _) => self.stack_access(true, self.operand(from), base, spills + 4 * slot),
            (None, Some(slot), _) => {
                self.stack_access(false, self.operand(to.into()), base, spills + 4 * slot);
            }
            (None, None, _) => {
                let (to, from) = (self.operand(to.into()), self.operand(from));
                if to != from {
                    self.emit(
                        if file == File::Scalar { op::S_MOV_B32 } else { op::V_MOV_B32 },
                        &[to],
                        &[from],
                    );
                }
            }
        }
    }

    fn lane(&self, slot: u32) -> (Operand, Operand) {
        let lanes = self.subtarget.wave_size();
        (self.frame.lane_vgprs[(slot / lanes) as usize].into(), constant(slot % lanes))
    }

    fn write_lane(&mut self, sgpr: Operand, slot: u32) {
        let (vgpr, lane) = self.lane(slot);
        self.emit(op::V_WRITELANE_B32, &[vgpr], &[sgpr, lane]);
    }

    fn read_lane(&mut self, sgpr: Operand, slot: u32) {
        let (vgpr, lane) = self.lane(slot);
        self.emit(op::V_READLANE_B32, &[sgpr], &[vgpr, lane]);
    }

    /// A far offset costs an addition, which is safe because SCC is dead beside vector instructions.
    fn stack_access(&mut self, is_store: bool, vgpr: Operand, base: Option<Reg>, offset: u32) {
        let far = offset - offset % STACK_OFFSET_LIMIT;
        let mut base = base.map_or(Operand::None, Operand::Reg);
        if far != 0 {
            let sum =
                self.frame.temporary.expect("a far offset has been refused without it").part(0, 1).into();
            let far = constant(far << self.subtarget.stack_pointer_shift());
            match base {
                Operand::None => self.emit(op::S_MOV_B32, &[sum], &[far]),
                _ => self.emit(op::S_ADD_I32, &[sum], &[base, far]),
            }
            base = sum;
        }
        let op = match (self.subtarget.has_flat_scratch(), is_store) {
            (true, true) => op::SCRATCH_STORE_B32,
            (true, false) => op::SCRATCH_LOAD_B32,
            (false, true) => op::BUFFER_STORE_B32,
            (false, false) => op::BUFFER_LOAD_B32,
        };
        let mut inst = Inst::new(op, &[], &[]);
        *(if is_store { &mut inst.srcs[slot::DATA] } else { &mut inst.defs[0] }) = vgpr;
        inst.mods.offset = (offset - far) as i32;
        if self.subtarget.has_flat_scratch() {
            inst.srcs[slot::BASE] = base;
        } else {
            inst.srcs[slot::BASE] = self.frame.resource.into();
            inst.srcs[slot::SOFFSET] = if base.is_none() { constant(0) } else { base };
        }
        self.items.push(inst.into());
    }

    pub(super) fn scaled_frame_size(&self) -> Operand {
        constant(self.frame.size << self.subtarget.stack_pointer_shift())
    }

    fn prologue(&mut self) {
        self.transfer_saved_vgprs(true);
        self.frame.saved_sgprs.iter().for_each(|&(sgpr, slot)| self.write_lane(sgpr.into(), slot));
        if self.frame.stack.moves_stack_pointer() {
            self.emit(op::S_MOV_B32, &[abi::FRAME_POINTER.into()], &[STACK_POINTER.into()]);
            self.emit(
                op::S_ADD_I32,
                &[STACK_POINTER.into()],
                &[STACK_POINTER.into(), self.scaled_frame_size()],
            );
        }
    }

    fn epilogue(&mut self) {
        if self.frame.stack.moves_stack_pointer() {
            self.emit(op::S_MOV_B32, &[STACK_POINTER.into()], &[abi::FRAME_POINTER.into()]);
        }
        self.frame.saved_sgprs.iter().for_each(|&(sgpr, slot)| self.read_lane(sgpr.into(), slot));
        self.transfer_saved_vgprs(false);
    }

    /// Saves or restores the caller's VGPRs, while the stack pointer has the caller's value.
    fn transfer_saved_vgprs(&mut self, is_store: bool) {
        let frame = self.frame;
        let (ordinary, whole) = frame.saved_vgprs.split_at(frame.saved_vgprs.len() - frame.wholly_saved);
        let transfer = |this: &mut Self, list: &[(Reg, u32)]| {
            list.iter().for_each(|&(vgpr, offset)| {
                this.stack_access(is_store, vgpr.into(), Some(STACK_POINTER), offset)
            });
        };
        transfer(self, ordinary);
        if !whole.is_empty() {
            // Nothing is passed in `vcc`.
            let (exec, old) = (self.subtarget.exec().into(), self.subtarget.vcc().into());
            let save = self.subtarget.by_wave(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64);
            self.emit(save, &[old], &[Operand::int(-1)]);
            transfer(self, whole);
            self.emit(self.subtarget.by_wave(op::S_MOV_B32, op::S_MOV_B64), &[exec], &[old]);
        }
    }

    fn address(&mut self, pair: Reg, symbol: SymbolId, through_table: bool) {
        let kinds = match through_table {
            true => [RelocationKind::GotPcRel32Lo, RelocationKind::GotPcRel32Hi],
            false => [RelocationKind::Rel32Lo, RelocationKind::Rel32Hi],
        };
        self.emit(op::S_GETPC_B64, &[pair.into()], &[]);
        if self.subtarget.is_gfx12() {
            // Its program counter is not sign-extended.
            self.emit(op::S_SEXT_I32_I16, &[pair.part(1, 1).into()], &[pair.part(1, 1).into()]);
        }
        for (half, op) in [op::S_ADD_U32, op::S_ADDC_U32].into_iter().enumerate() {
            let reg = pair.part(half as u8, 1).into();
            self.items.push(Item::Relocated(
                Box::new(Inst::new(op, &[reg], &[reg, Operand::Literal(0)])),
                Symbol::Global(symbol),
                kinds[half],
            ));
        }
    }

    fn asm(&mut self, pieces: &[AsmPiece], inst: &mir::Inst) -> Result<()> {
        let spell = |operand: mir::Operand| match self.operand(operand) {
            Operand::Reg(reg) => reg.to_string(),
            Operand::Const(value) if (-16..=64).contains(&(value as i64)) => (value as i64).to_string(),
            Operand::Const(value) => format!("{value:#x}"),
            _ => String::new(),
        };
        let parts = pieces.iter().map(|piece| match *piece {
            AsmPiece::Text(ref text) => text.clone(),
            AsmPiece::Def(index) => spell(inst.defs[index]),
            AsmPiece::Src(index) => spell(inst.srcs[index]),
        });
        let text: String = parts.collect();
        let assembly = bcforge_isa::assemble(&text, self.subtarget)
            .map_err(|error| Fault::invalid(format!("in inline assembly: {error}")))?;
        if !assembly.relocations.is_empty() {
            return Err(Fault::unsupported("inline assembly that names a symbol"));
        }
        let regs =
            inst.defs.iter().chain(&inst.srcs).filter_map(|&operand| self.operand(operand).reg()).collect();
        let insts = assembly.instructions.into_iter().map(|(_, inst)| inst).collect();
        self.items.push(Item::Asm(Box::new(Asm { text, bytes: assembly.bytes, insts, regs })));
        Ok(())
    }
}
