//! Branches, waits, barriers, hardware registers, exports and hints.

use bcforge_isa::imm::{self, split_hwreg};
use bcforge_isa::{Class, Effects, Generation, Op, Operand, Reg, op};

use super::{Handler, Machine};
use crate::checks::Stream;
use crate::error::{FaultKind, Outcome};
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::program::Step;
use crate::shader::Export;
use crate::wave::{Scalar, low_bits};

/// Hints, cache maintenance of the scalar unit, and messages that need no answer.
const IGNORED: &str = "s_nop v_nop s_clause s_delay_alu s_sleep s_sleep_var s_wakeup s_setprio s_version s_sendmsg \
    s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm s_icache_inv s_set_inst_prefetch_distance \
    v_pipeflush v_clrexcp ds_nop s_gl1_inv s_dcache_inv s_dcache_inv_vol s_dcache_wb s_dcache_wb_vol s_atc_probe \
    s_atc_probe_buffer s_prefetch_data s_prefetch_inst s_prefetch_data_pc_rel s_prefetch_inst_pc_rel \
    s_buffer_prefetch_data s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user";

/// The trap that `llvm.debugtrap` raises, which does nothing without a debugger.
const DEBUG_TRAP: u64 = 3;
const MESSAGE_GET_REALTIME: u64 = 131;
/// The number of the work-group's own barrier, -1, in its low five bits.
const GROUP_BARRIER: u64 = 0x1f;

pub fn handler(op: Op) -> Option<Handler> {
    Some(match op {
        op::S_ENDPGM => |machine, _| {
            machine.wave.has_ended = true;
            Ok(())
        },
        op::S_BRANCH => |machine, step| machine.branch(step, Scalar::known(1), true),
        op::S_CBRANCH_SCC0 => |machine, step| machine.branch(step, machine.wave.scc, false),
        op::S_CBRANCH_SCC1 => |machine, step| machine.branch(step, machine.wave.scc, true),
        op::S_CBRANCH_VCCZ => |machine, step| machine.branch(step, machine.wave.scalar(Reg::VCCZ), true),
        op::S_CBRANCH_VCCNZ => |machine, step| machine.branch(step, machine.wave.scalar(Reg::VCCZ), false),
        op::S_CBRANCH_EXECZ => |machine, step| machine.branch(step, machine.wave.scalar(Reg::EXECZ), true),
        op::S_CBRANCH_EXECNZ => |machine, step| machine.branch(step, machine.wave.scalar(Reg::EXECZ), false),
        op::S_GETPC_B64 => |machine, step| machine.save_pc(step),
        op::S_CALL_B64 => {
            |machine, step| machine.save_pc(step).and(machine.branch(step, Scalar::known(1), true))
        }
        op::S_SETPC_B64 | op::S_SWAPPC_B64 => |machine, step| machine.jump(step),
        op::S_TRAP => |machine, step| match machine.immediate(step) {
            DEBUG_TRAP => Ok(()),
            number => Err(FaultKind::Trap.because(format!("the code raised trap {number}"))),
        },
        op::S_CODE_END | op::V_ILLEGAL => {
            |_, _| Err(FaultKind::InvalidInstruction.because("the wave has run off the end of its code"))
        }
        op::S_BARRIER | op::S_BARRIER_SIGNAL | op::S_BARRIER_WAIT => |machine, step| machine.barrier(step),
        op::S_GETREG_B32 => |machine, step| machine.get_hardware_register(step),
        op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 => |machine, step| machine.set_hardware_register(step),
        op::S_ROUND_MODE | op::S_DENORM_MODE => |machine, step| {
            let (mode, bits) = (machine.wave.mode, machine.immediate(step) as u32);
            machine.wave.mode = if step.inst.op == op::S_ROUND_MODE {
                mode.with_rounding(bits)
            } else {
                mode.with_denormals(bits)
            };
            Ok(())
        },
        op::S_SET_GPR_IDX_ON | op::S_SET_GPR_IDX_IDX | op::S_SET_GPR_IDX_MODE | op::S_SET_GPR_IDX_OFF => {
            |machine, step| machine.set_indexing(&step.inst)
        }
        op::S_MEMTIME | op::S_MEMREALTIME | op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64 => {
            |machine, step| machine.clock(step)
        }
        op::EXP => |machine, step| machine.export(step),
        _ if op.name().starts_with("s_wait") => |machine, step| {
            machine.wave.waits.apply(&step.inst, &machine.environment.program.target);
            Ok(())
        },
        _ if IGNORED.split_whitespace().any(|name| name == op.name()) => |_, _| Ok(()),
        // Memory is coherent here, so maintaining the vector caches only takes a place in a counter.
        _ if op.class().is_vmem()
            && op.class() != Class::Image
            && !op.effects().intersects(Effects::ATOMIC) =>
        {
            |machine, step| {
                let writes_back = matches!(step.inst.op, op::GLOBAL_WB | op::GLOBAL_WBINV);
                machine.wave.waits.issue(if writes_back { Stream::Store } else { Stream::Load });
                Ok(())
            }
        }
        _ => return None,
    })
}

impl Machine<'_, '_> {
    fn immediate(&self, step: &Step) -> u64 {
        self.wave.uniform(step.inst.srcs[0]).bits
    }

    fn branch(&mut self, step: &Step, condition: Scalar, taken_if: bool) -> Outcome {
        if (self.defined(condition, "the branch condition")? != 0) == taken_if {
            self.wave.pc = self.wave.pc.wrapping_add_signed(4 * i64::from(self.immediate(step) as i16));
        }
        Ok(())
    }

    fn save_pc(&mut self, step: &Step) -> Outcome {
        self.write_scalar(step.inst.defs[0], Scalar::known(self.wave.pc))
    }

    fn jump(&mut self, step: &Step) -> Outcome {
        let destination =
            self.defined(self.wave.uniform(step.inst.srcs[0]), "the destination of the jump")?;
        self.environment.program.check_destination(destination)?;
        self.save_pc(step)?;
        self.wave.pc = destination;
        Ok(())
    }

    fn barrier(&mut self, step: &Step) -> Outcome {
        if step.inst.op != op::S_BARRIER && self.immediate(step) & GROUP_BARRIER != GROUP_BARRIER {
            return Err(FaultKind::Unsupported.because("named barriers are not modelled"));
        }
        self.wave.signals += u64::from(step.inst.op != op::S_BARRIER_WAIT);
        self.wave.barrier_waits += u64::from(step.inst.op != op::S_BARRIER_SIGNAL);
        Ok(())
    }

    /// Time is the number of instructions that the wave has run.
    fn clock(&mut self, step: &Step) -> Outcome {
        let is_time = step.class == Class::Smem || self.immediate(step) == MESSAGE_GET_REALTIME;
        self.wave.waits.issue(Stream::Scalar);
        self.wave.waits.claim(Stream::Scalar, step.inst.defs[0], step);
        self.write_scalar(step.inst.defs[0], Scalar::known(if is_time { self.wave.steps } else { 0 }))
    }

    /// The registers that hold status and identity all read as zero.
    fn get_hardware_register(&mut self, step: &Step) -> Outcome {
        const SHADER_CYCLES: u8 = 29;
        let (id, offset, size) = split_hwreg(self.immediate(step) as u16);
        let whole = match id {
            imm::HW_REG_MODE => self.wave.mode.0.into(),
            imm::HW_REG_SH_MEM_BASES => SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48,
            SHADER_CYCLES => self.wave.steps,
            _ => self.flat_scratch_half(id).map_or(0, |half| self.wave.scalar(half).bits),
        };
        self.write_scalar(step.inst.defs[0], Scalar::known(whole >> offset & low_bits(size.into())))
    }

    fn flat_scratch_half(&self, id: u8) -> Option<Reg> {
        let half =
            [imm::HW_REG_FLAT_SCR_LO, imm::HW_REG_FLAT_SCR_HI].iter().position(|known| *known == id)?;
        (self.target().generation() >= Generation::Gfx10).then(|| Reg::FLAT_SCRATCH.part(half as u8, 1))
    }

    fn set_hardware_register(&mut self, step: &Step) -> Outcome {
        let (id, offset, size) = split_hwreg(self.immediate(step) as u16);
        let value = self.wave.uniform(step.inst.srcs[1]);
        if let Some(half) = self.flat_scratch_half(id) {
            self.wave.set_scalar(half, value);
        } else if id == imm::HW_REG_MODE {
            self.wave.mode =
                self.wave.mode.with_field(offset.into(), size.into(), value.bits as u32).on(self.target());
        }
        Ok(())
    }

    fn export(&mut self, step: &Step) -> Outcome {
        let mods = &step.inst.mods;
        let components = step.inst.srcs.map(|source| source.reg().map(|reg| *self.wave.vector(reg, 0).0));
        let export =
            Export { target: mods.export_target, exec: self.wave.exec(), components, done: mods.done };
        self.wave.exports.push(export);
        self.wave.waits.issue(Stream::Export);
        step.inst
            .srcs
            .into_iter()
            .for_each(|source: Operand| self.wave.waits.claim(Stream::Export, source, step));
        Ok(())
    }
}
