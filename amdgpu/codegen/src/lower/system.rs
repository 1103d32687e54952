//! The intrinsics that read the kernel's inputs or act on the wave as a whole.

use bcforge_isa::{Features, Generation, Op, Reg, imm, op};
use smallvec::smallvec;

use super::Lowerer;
use super::inline_asm::parse_register;
use super::intrinsic::{Lowering, Site};
use crate::abi::inputs::{Input, RuntimeValue};
use crate::abi::space;
use crate::error::{Fault, Result};
use crate::lir::{IntOp, Predicate, Slot, Template, Words};
use crate::mir::{Drain, Kind};
use crate::module::Symbol;
use crate::subtarget::Os;

const TRAP_ABORT: u64 = 2;
const MSG_INTERRUPT: u64 = 1;
const MSG_RTN_GET_DOORBELL: u64 = 128;
const MSG_RTN_GET_REALTIME: u64 = 131;

/// Intrinsics that are one scalar instruction, in the forms for a result of one and of two words. Constant
/// arguments become immediates, and the others SGPRs.
const SCALAR: [(&str, [Op; 2]); 34] = [
    ("s.wait.loadcnt", [op::S_WAIT_LOADCNT; 2]),
    ("s.wait.storecnt", [op::S_WAIT_STORECNT; 2]),
    ("s.wait.samplecnt", [op::S_WAIT_SAMPLECNT; 2]),
    ("s.wait.bvhcnt", [op::S_WAIT_BVHCNT; 2]),
    ("s.wait.expcnt", [op::S_WAIT_EXPCNT; 2]),
    ("s.wait.dscnt", [op::S_WAIT_DSCNT; 2]),
    ("s.wait.kmcnt", [op::S_WAIT_KMCNT; 2]),
    ("s.barrier.wait", [op::S_BARRIER_WAIT; 2]),
    ("s.sleep.var", [op::S_SLEEP_VAR; 2]),
    ("buffer.wbinvl1.sc", [op::BUFFER_WBINVL1_SC; 2]),
    ("s.waitcnt", [op::S_WAITCNT; 2]),
    ("s.sleep", [op::S_SLEEP; 2]),
    ("s.nop", [op::S_NOP; 2]),
    ("s.setprio", [op::S_SETPRIO; 2]),
    ("s.sethalt", [op::S_SETHALT; 2]),
    ("s.incperflevel", [op::S_INCPERFLEVEL; 2]),
    ("s.decperflevel", [op::S_DECPERFLEVEL; 2]),
    ("s.ttracedata.imm", [op::S_TTRACEDATA_IMM; 2]),
    ("s.dcache.inv", [op::S_DCACHE_INV; 2]),
    ("s.dcache.inv.vol", [op::S_DCACHE_INV_VOL; 2]),
    ("s.dcache.wb", [op::S_DCACHE_WB; 2]),
    ("s.dcache.wb.vol", [op::S_DCACHE_WB_VOL; 2]),
    ("buffer.wbinvl1", [op::BUFFER_WBINVL1; 2]),
    ("buffer.wbinvl1.vol", [op::BUFFER_WBINVL1_VOL; 2]),
    ("s.memtime", [op::S_MEMTIME; 2]),
    ("s.memrealtime", [op::S_MEMREALTIME; 2]),
    ("s.getpc", [op::S_GETPC_B64; 2]),
    ("s.getreg", [op::S_GETREG_B32; 2]),
    ("s.setreg", [op::S_SETREG_B32; 2]),
    ("s.get.waveid.in.workgroup", [op::S_GET_WAVEID_IN_WORKGROUP; 2]),
    ("s.sendmsg.rtn", [op::S_SENDMSG_RTN_B32, op::S_SENDMSG_RTN_B64]),
    ("s.wqm", [op::S_WQM_B32, op::S_WQM_B64]),
    ("s.quadmask", [op::S_QUADMASK_B32, op::S_QUADMASK_B64]),
    ("s.bitreplicate", [op::S_BITREPLICATE_B64_B32; 2]),
];

impl Lowerer<'_> {
    pub(super) fn system_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        if let Some(input) = Input::read_by(name) {
            return Ok(Some(self.input(input)));
        }
        if let Some((_, ops)) = SCALAR.iter().find(|row| row.0 == name) {
            return self.scalar_instruction(*ops, site).map(Some);
        }
        let args = site.args;
        Ok(Some(match name {
            "kernarg.segment.ptr" if self.routine.kernel().is_some() => self.kernarg_ptr.clone(),
            "kernarg.segment.ptr" => self.blank(site.ty, true)?,
            "wavefrontsize" => smallvec![self.b.constant(self.subtarget.wave_size())],
            "groupstaticsize" => smallvec![self.b.constant(self.program.lds.static_size(self.routine.id))],
            "dead" => self.blank(site.ty, false)?,
            "is.shared" | "is.private" => {
                let (pointer, aperture) = (
                    self.value(args[0])?,
                    self.aperture(if name == "is.shared" { space::LOCAL } else { space::PRIVATE }),
                );
                smallvec![self.b.compare(Predicate::Eq, pointer[1], aperture)]
            }
            "addrspacecast.nonnull" => self.cast_address_space(args[0], site.ty)?,
            "s.barrier" => self.barrier(),
            "endpgm" => self.b.machine(Template::new(op::S_ENDPGM, &[], &[]), &[]),
            "s.sendmsg" | "s.sendmsghalt" => {
                let op = if name == "s.sendmsg" { op::S_SENDMSG } else { op::S_SENDMSGHALT };
                let (message, data) = (Slot::Imm(self.immediate(args[0])? & 0xffff), self.value(args[1])?);
                self.b.machine(Template::new(op, &[], &[message]).reading_m0(), &data)
            }
            "global.atomic.csub" => self.memory_atomic(op::GLOBAL_ATOMIC_CSUB_U32, args)?,
            "global.atomic.ordered.add.b64" => self.memory_atomic(op::GLOBAL_ATOMIC_ORDERED_ADD_B64, args)?,
            "global.atomic.fmin.num" => self.memory_atomic(op::GLOBAL_ATOMIC_MIN_F32, args)?,
            "global.atomic.fmax.num" => self.memory_atomic(op::GLOBAL_ATOMIC_MAX_F32, args)?,
            "flat.atomic.fmin.num" => self.memory_atomic(op::FLAT_ATOMIC_MIN_F32, args)?,
            "flat.atomic.fmax.num" => self.memory_atomic(op::FLAT_ATOMIC_MAX_F32, args)?,
            "global.load.tr.b64" | "global.load.tr.b128" => self.transposing_load(name, site)?,
            "s.ttracedata" => {
                let data = self.value(args[0])?;
                self.b.machine(Template::new(op::S_TTRACEDATA, &[], &[]).reading_m0(), &data)
            }
            "s.barrier.signal" => {
                let barrier = Slot::Imm(self.immediate(args[0])? as i32 as u64);
                self.b.machine(Template::new(op::S_BARRIER_SIGNAL, &[], &[barrier]), &[])
            }
            // These only warm a cache.
            "s.prefetch.data" | "s.buffer.prefetch.data" => {
                self.subtarget.signature(op::S_PREFETCH_DATA).map(|_| Words::new())?
            }
            "s.wait.event.export.ready" => {
                let event = Slot::Imm(if self.subtarget.is_gfx12() { 2 } else { 0 });
                self.b.machine(Template::new(op::S_WAIT_EVENT, &[], &[event]), &[])
            }
            "wave.id" if self.subtarget.has_feature(Features::ARCHITECTED_SGPRS) => {
                let status = self.read_register(Reg::ttmp(8, 1))[0];
                let shifted = self.b.int_const(IntOp::LShr, status, 25);
                smallvec![self.b.int_const(IntOp::And, shifted, 0x1f)]
            }
            "pops.exiting.wave.id"
                if matches!(self.subtarget.generation(), Generation::Gfx9 | Generation::Gfx10) =>
            {
                self.b.machine(
                    Template::new(op::S_MOV_B32, &[Slot::Scalar(1)], &[Slot::Reg(Reg::POPS_EXITING_WAVE_ID)]),
                    &[],
                )
            }
            "wave.id" | "pops.exiting.wave.id" => {
                return Err(self.subtarget.lacks(format!("llvm.amdgcn.{name}")));
            }
            "reloc.constant" => {
                self.absolute(Symbol::Named(self.metadata_text(args[0]).unwrap_or_default().into()))
            }
            _ => return Ok(None),
        }))
    }

    fn scalar_instruction(&mut self, ops: [Op; 2], site: Site<'_>) -> Result<Words> {
        let count = self.word_count(site.ty)?;
        let op = ops[usize::from(count == 2)];
        let signature = self.subtarget.signature(op)?;
        if op == op::S_WAITCNT && self.subtarget.is_gfx12() {
            // Its counts mean nothing there.
            self.drain(Drain { exports: true, ..Drain::memory(true, true) });
            return Ok(Words::new());
        }
        let (mut slots, mut values) = (Vec::new(), Words::new());
        for (&arg, info) in site.args.iter().zip(signature.srcs.into_iter().flatten()) {
            if info.dwords == 0 {
                slots.push(Slot::Imm(self.immediate(arg)? & 0xffff));
            } else {
                slots.push(Slot::Scalar(info.dwords));
                values.extend(self.value(arg)?);
            }
        }
        let defs: Vec<Slot> = (count > 0).then_some(Slot::Scalar(count as u8)).into_iter().collect();
        // It may have changed the floating-point mode.
        self.b.forget_available();
        let mut words = self.b.machine(Template::new(op, &defs, &slots), &values);
        if op == op::S_GETPC_B64 && self.subtarget.is_gfx12() {
            words[1] = self.b.int_const(IntOp::SignExtend, words[1], 16);
        }
        Ok(words)
    }

    /// The lanes load a matrix together, and each gets a column.
    fn transposing_load(&mut self, name: &str, site: Site<'_>) -> Result<Words> {
        let op = if name.ends_with("b64") { op::GLOBAL_LOAD_TR_B64 } else { op::GLOBAL_LOAD_TR_B128 };
        let (shape, address) = (self.shape(site.ty)?, self.value(site.args[0])?);
        let dwords = self.subtarget.signature(op)?.defs[0].map_or(0, |info| info.dwords);
        if shape.bits() != 32 * u32::from(dwords) {
            let lanes = self.subtarget.wave_size();
            return Err(Fault::chip(format!(
                "in wave{lanes}, llvm.amdgcn.{name} gives {} bits",
                32 * dwords
            )));
        }
        let packed =
            self.b.machine(Template::new(op, &[Slot::Vector(dwords)], &[Slot::Vector(2)]).pure(), &address);
        Ok(self.b.unpack(shape, &packed))
    }

    fn barrier(&mut self) -> Words {
        /// The number of the work-group's own barrier.
        const GROUP_BARRIER: u64 = u64::MAX;
        if self.routine.kernel().is_some() && self.routine.group_size <= self.subtarget.wave_size() {
            return Words::new();
        }
        if self.subtarget.is_gfx12() {
            self.b.machine(Template::new(op::S_BARRIER_SIGNAL, &[], &[Slot::Imm(GROUP_BARRIER)]), &[]);
            return self
                .b
                .machine(Template::new(op::S_BARRIER_WAIT, &[], &[Slot::Imm(GROUP_BARRIER & 0xffff)]), &[]);
        }
        if !self.subtarget.is_rdna() && !self.subtarget.has_feature(Features::CDNA2) {
            // An exception cannot be handled while the wave stands at a barrier.
            self.drain(Drain { exports: true, ..Drain::memory(true, true) });
        }
        self.b.machine(Template::new(op::S_BARRIER, &[], &[]), &[])
    }

    pub(super) fn trap(&mut self) -> Words {
        if self.subtarget.os != Os::Hsa {
            return self.b.machine(Template::new(op::S_ENDPGM, &[], &[]), &[]);
        }
        if self.subtarget.is_before(Generation::Gfx9) {
            // The handler cannot find the queue by itself. It never returns, so the scratch resource may go.
            let queue = self.runtime_value(RuntimeValue::Queue);
            self.b.machine(
                Template::new(op::S_MOV_B64, &[Slot::Reg(Reg::sgpr(0, 2))], &[Slot::Scalar(2)]),
                &queue,
            );
        }
        self.b.machine(Template::new(op::S_TRAP, &[], &[Slot::Imm(TRAP_ABORT)]), &[]);
        if self.subtarget.generation() == Generation::Gfx11 {
            // A privileged wave ignores that trap, so it reports the abort to its queue itself, and halts.
            const DOORBELL_BITS: u32 = 0x3ff;
            const QUEUE_WAVE_ABORT: u32 = 1 << 10;
            const HALT_FATALLY: u64 = 5;
            let ask =
                Template::new(op::S_SENDMSG_RTN_B32, &[Slot::Scalar(1)], &[Slot::Imm(MSG_RTN_GET_DOORBELL)]);
            let doorbell = self.b.machine(ask, &[])[0];
            let doorbell = self.b.int_const(IntOp::And, doorbell, DOORBELL_BITS);
            let message = self.b.int_const(IntOp::Or, doorbell, QUEUE_WAVE_ABORT);
            self.b.machine(
                Template::new(op::S_SENDMSG, &[], &[Slot::Imm(MSG_INTERRUPT)]).reading_m0(),
                &[message],
            );
            self.b.machine(Template::new(op::S_SETHALT, &[], &[Slot::Imm(HALT_FATALLY)]), &[]);
        }
        Words::new()
    }

    pub(super) fn cycle_counter(&mut self) -> Words {
        const HW_REG_SHADER_CYCLES: u8 = 29;
        if self.subtarget.has(op::S_MEMTIME) {
            return self.b.machine(Template::new(op::S_MEMTIME, &[Slot::Scalar(2)], &[]), &[]);
        }
        let mut read = |register: u8, bits: u8| {
            let field = Slot::Imm(imm::hwreg(register, 0, bits).into());
            self.b.machine(Template::new(op::S_GETREG_B32, &[Slot::Scalar(1)], &[field]), &[])[0]
        };
        if !self.subtarget.is_gfx12() {
            let low = read(HW_REG_SHADER_CYCLES, 20);
            return self.b.extend(&[low], 32, false, 2);
        }
        // If the upper half has changed meanwhile, the lower has just passed zero.
        let [before, low, high] = [1, 0, 1].map(|half| read(HW_REG_SHADER_CYCLES + half, 32));
        let (is_steady, zero) = (self.b.compare(Predicate::Eq, before, high), self.b.constant(0));
        smallvec![self.b.select(is_steady, low, zero), high]
    }

    pub(super) fn steady_counter(&mut self) -> Words {
        if self.subtarget.is_before(Generation::Gfx8) {
            return self.b.constant64(0);
        }
        let template = match self.subtarget.has(op::S_MEMREALTIME) {
            true => Template::new(op::S_MEMREALTIME, &[Slot::Scalar(2)], &[]),
            false => {
                Template::new(op::S_SENDMSG_RTN_B64, &[Slot::Scalar(2)], &[Slot::Imm(MSG_RTN_GET_REALTIME)])
            }
        };
        self.b.machine(template, &[])
    }

    pub(super) fn read_register(&mut self, reg: Reg) -> Words {
        self.b.machine(
            Template::of_kind(Kind::Copy, &[Slot::Scalar(reg.count())], &[Slot::Reg(reg)]).pure(),
            &[],
        )
    }

    /// `llvm.read_register`, or with a second argument `llvm.write_register`.
    pub(super) fn named_register(&mut self, site: Site<'_>) -> Result<Words> {
        let count = self.word_count(site.args.get(1).map_or(site.ty, |&value| self.type_of(value)))?;
        let name = String::from_utf8_lossy(self.metadata_text(site.args[0]).unwrap_or_default());
        let is_special = |reg: &Reg| {
            reg.is_scalar() && !reg.is_sgpr() && !reg.overlaps(Reg::VCC) && usize::from(reg.count()) == count
        };
        let reg = parse_register(&name)
            .filter(is_special)
            .ok_or_else(|| Fault::unsupported(format!("the register {name:?} at this size")))?;
        let Some(&value) = site.args.get(1) else { return Ok(self.read_register(reg)) };
        let (op, words) = (if count == 1 { op::S_MOV_B32 } else { op::S_MOV_B64 }, self.value(value)?);
        Ok(self.b.machine(Template::new(op, &[Slot::Reg(reg)], &[Slot::Scalar(reg.count())]), &words))
    }
}
