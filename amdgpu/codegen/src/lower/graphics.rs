//! The intrinsics of shaders: killing and helper lanes, exports, interpolation and chains.

use bcforge_ir::{self as ir};
use bcforge_isa::{Generation, Op, Reg, op};
use smallvec::smallvec;

use super::Lowerer;
use super::intrinsic::{Lowering, Site};
use super::shader::Registers;
use crate::abi::shader::Stage;
use crate::abi::{InitialExec, Start};
use crate::error::{Fault, Result};
use crate::lir::{Edge, IntOp, Predicate, Slot, Template, Value, Words};
use crate::mir::{Kind, Lanes};

const VGPR: Slot = Slot::Vector(1);
const EXPORT_COLOR: u8 = 0;
const EXPORT_DEPTH: u8 = 8;
const EXPORT_NULL: u8 = 9;
/// The count of exports that an interpolation does not wait for by itself.
const NO_EXPORT_WAIT: u8 = 7;

fn lanes(request: Lanes, defs: &[Slot], srcs: &[Slot]) -> Template {
    Template::of_kind(Kind::Lanes(request), defs, srcs)
}

impl Lowerer<'_> {
    pub(super) fn graphics_intrinsic(&mut self, name: &str, site: Site<'_>) -> Lowering {
        let args = site.args;
        let words = match name {
            "kill" | "wqm.demote" => self.kill(args[0], name == "kill"),
            "ps.live" | "live.mask" => Ok(self.b.machine(lanes(Lanes::Live, &[Slot::Mask], &[]).pure(), &[])),
            "softwqm" => self.value(args[0]),
            "wqm" => {
                self.need_quads();
                self.value(args[0])
            }
            "wqm.vote" => {
                let truth = self.value(args[0])?[0];
                let (votes, count) = (self.ballot(truth), self.subtarget.mask_dwords());
                let op = self.subtarget.by_wave(op::S_WQM_B32, op::S_WQM_B64);
                Ok(self.b.machine(Template::new(op, &[Slot::Mask], &[Slot::Scalar(count)]).pure(), &votes))
            }
            "strict.wqm" => self.word_by_word(lanes(Lanes::FromQuads, &[VGPR], &[VGPR]), args, site),
            "strict.wwm" | "wwm" => self.word_by_word(lanes(Lanes::FromWave, &[VGPR], &[VGPR]), args, site),
            "set.inactive" | "set.inactive.chain.arg" => self.word_by_word(
                lanes(Lanes::SetInactive, &[VGPR], &[Slot::VectorOrInline]).updating(VGPR),
                args,
                site,
            ),
            "init.exec" | "init.exec.from.input" => self.init_exec(site),
            "implicit.buffer.ptr" if !self.frame.buffer_pointer.is_empty() => {
                Ok(self.frame.buffer_pointer.clone())
            }
            "exp" | "exp.row" | "exp.compr" => self.export(name, args),
            "cs.chain" => self.chain(args),
            "lds.direct.load" => {
                self.word_by_word(Template::new(op::LDS_DIRECT_LOAD, &[VGPR], &[]).reading_m0(), args, site)
            }
            _ => return self.interpolation(name, site),
        };
        words.map(Some)
    }

    /// Makes helper lanes run up to here.
    pub(super) fn need_quads(&mut self) {
        self.b.machine(lanes(Lanes::NeedQuads, &[], &[]), &[]);
    }

    /// What a pixel shader must export to if it ends with no lane left.
    fn null_export(&self) -> Option<u8> {
        let number = |key: &str| self.routine.number_attribute(self.ctx, key);
        let (has_color, has_depth) =
            (number("amdgpu-color-export") != Some(0), number("amdgpu-depth-export") > Some(0));
        let is_needed = self.routine.stage() == Some(Stage::Pixel)
            && (has_color || has_depth || !self.subtarget.is_rdna());
        is_needed.then_some(match self.subtarget.is_before(Generation::Gfx11) {
            true => EXPORT_NULL,
            false if has_color => EXPORT_COLOR,
            false => EXPORT_DEPTH,
        })
    }

    /// Lanes that stop leave for the exit, as if they had returned. A demoted lane stays while its quad needs it.
    fn kill(&mut self, condition: ir::Value, stops_at_once: bool) -> Result<Words> {
        let mut stays = self.value(condition)?[0];
        if self.b.as_const(stays) == Some(u32::MAX) {
            return Ok(Words::new());
        }
        self.b
            .machine(lanes(Lanes::Retire { null_export: self.null_export() }, &[], &[Slot::Mask]), &[stays]);
        if !stops_at_once {
            stays = self.b.machine(lanes(Lanes::Needed, &[Slot::Mask], &[]), &[])[0];
        }
        let (next, gone) = (self.b.new_block(), self.b.new_block());
        self.b.branch(stays, Edge::new(next, &[]), Edge::new(gone, &[]));
        self.b.switch_to(gone);
        self.ret(None)?;
        self.b.switch_to(next);
        Ok(Words::new())
    }

    /// Whether an instruction sets `exec` for its whole block, wherever in it it stands.
    pub(super) fn initialises_exec(&self, inst: ir::InstId) -> bool {
        let is_named =
            |id| self.program.intrinsic(id).is_some_and(|name| name.starts_with("llvm.amdgcn.init.exec"));
        self.routine.stage().is_some()
            && self.body[inst].op.as_call().is_some()
            && self.callee(inst).is_some_and(is_named)
    }

    /// For the entry block the prologue does it, before any input is touched.
    fn init_exec(&mut self, site: Site<'_>) -> Result<Words> {
        let exec = match *site.args {
            [mask] => InitialExec::Mask(self.immediate(mask)?),
            _ => {
                let input = site.args[0]
                    .as_arg()
                    .and_then(|number| *self.frame.argument_registers.get(number as usize)?);
                let input = input
                    .filter(|reg| reg.is_sgpr())
                    .ok_or_else(|| Fault::invalid("the count of lanes must be an inreg argument"))?;
                InitialExec::Count { input, offset: self.immediate(site.args[1])? as u32 % 32 }
            }
        };
        let is_first = self.body.insts(self.body.layout[0]).contains(&site.inst);
        match self.given.start {
            Some(start) if is_first => self.given.start = Some(Start { exec: Some(exec), ..start }),
            Some(_) if self.is_in_last_block(site.inst) => self.set_exec_here(exec, site)?,
            _ => {
                return Err(Fault::unsupported(
                    "initialising exec outside the first or the last block of a shader",
                ));
            }
        }
        Ok(Words::new())
    }

    /// Whether an instruction is in the only block that leaves the function.
    fn is_in_last_block(&self, inst: ir::InstId) -> bool {
        let blocks = self.body.layout.iter().map(|&block| self.body.insts(block));
        let leaves = |insts: &&[ir::InstId]| {
            matches!(self.body[insts[insts.len() - 1]].op, ir::Op::Ret | ir::Op::Unreachable)
        };
        blocks.filter(leaves).map(|insts| insts.contains(&inst)).eq([true])
    }

    fn set_exec_here(&mut self, exec: InitialExec, site: Site<'_>) -> Result<()> {
        let count = self.subtarget.mask_dwords();
        let mask = match exec {
            InitialExec::Mask(mask) => self.b.constant_words(mask, count.into()),
            InitialExec::Count { offset, .. } => {
                let input = self.word(site.args[0], false)?;
                let field = self.b.int_const(IntOp::LShr, input, offset);
                let lanes = self.b.int_const(IntOp::And, field, 0x7f);
                let all = self.b.low_ones(self.subtarget.wave_size(), count.into());
                let others = self.b.shift_words(IntOp::Shl, &all, lanes);
                let is_full = self.b.compare_const(Predicate::Uge, lanes, self.subtarget.wave_size());
                let some = self.b.bitwise(IntOp::Xor, &others, &all);
                self.b.select_each(is_full, &all, &some)
            }
        };
        let op = self.subtarget.by_wave(op::S_MOV_B32, op::S_MOV_B64);
        self.b.machine(Template::new(op, &[Slot::Reg(self.subtarget.exec())], &[Slot::Scalar(count)]), &mask);
        Ok(())
    }

    fn export(&mut self, name: &str, args: &[ir::Value]) -> Result<Words> {
        let (is_compressed, has_row) = (name == "exp.compr", name == "exp.row");
        let is_recent = !self.subtarget.is_before(Generation::Gfx11);
        if (is_compressed && is_recent) || (has_row && !is_recent) {
            return Err(self.subtarget.lacks(format!("llvm.amdgcn.{name}")));
        }
        let (target, enabled) = (self.immediate(args[0])? as u8, self.immediate(args[1])?);
        let (data, flags) = args[2..].split_at(if is_compressed { 2 } else { 4 });
        let (mut slots, mut values) = ([Slot::None; 4], Words::new());
        for (index, slot) in slots.iter_mut().enumerate() {
            // A compressed export names each register twice, and enables it with both its bits.
            let (source, bits) =
                if is_compressed { (index / 2, 0b11 << (index & 2)) } else { (index, 1 << index) };
            if enabled & bits != 0 {
                *slot = VGPR;
                values.push(self.packed(data[source])?[0]);
            }
        }
        let mut template = Template::new(op::EXP, &[], &slots);
        if has_row {
            template = template.reading_m0();
            values.push(self.word(flags[1], false)?);
        }
        let (done, vm) = (self.immediate(flags[0])? != 0, !is_recent && self.immediate(flags[1])? != 0);
        let template = template.with_mods(|mods| {
            (mods.export_target, mods.done, mods.vm) = (target, done, vm);
            (mods.compr, mods.row_en) = (is_compressed, has_row);
        });
        let values: Words = values.iter().map(|&value| self.b.defined(value)).collect();
        Ok(self.b.machine(template, &values))
    }

    fn interpolation(&mut self, name: &str, site: Site<'_>) -> Lowering {
        if let Some(step) = name
            .strip_prefix("interp.inreg.")
            .or(name.strip_prefix("interp.").filter(|rest| rest.contains("rtz")))
        {
            return self.interpolate_in_registers(step, site).map(Some);
        }
        let args = site.args;
        let (op, sources) = match name {
            "interp.mov" => (op::V_INTERP_MOV_F32, 1),
            "interp.p1" => (op::V_INTERP_P1_F32, 1),
            "interp.p2" => (op::V_INTERP_P2_F32, 2),
            // With 16 banks of LDS the first step would take two instructions.
            "interp.p1.f16" if self.subtarget.processor.name != "gfx810" => (op::V_INTERP_P1LL_F16, 1),
            "interp.p2.f16" => (op::V_INTERP_P2_F16, 2),
            "lds.param.load" => (op::LDS_PARAM_LOAD, 0),
            _ => return Ok(None),
        };
        if op == op::V_INTERP_P2_F32 && !self.subtarget.has(op::V_INTERP_P1_F32) {
            return Err(self.subtarget.lacks("llvm.amdgcn.interp.p2"));
        }
        let m0 = self.word(args[args.len() - 1], false)?;
        let mut values = self.join_all(args[..sources].iter().rev(), |this, &arg| this.value(arg))?;
        let mut template = match op {
            op::V_INTERP_MOV_F32 => {
                values.clear();
                Template::new(op, &[VGPR], &[Slot::Imm(self.immediate(args[0])?)])
            }
            op::V_INTERP_P2_F32 => Template::new(op, &[VGPR], &[VGPR]).updating(VGPR),
            _ => Template::new(op, &[VGPR], &[VGPR; 2][..sources]),
        };
        template.early_clobber = op == op::V_INTERP_P1_F32;
        values.push(m0);
        let (channel, attribute) =
            (self.immediate(args[sources])? as u8, self.immediate(args[sources + 1])? as u8);
        let is_high = name.ends_with("f16") && self.immediate(args[sources + 2])? != 0;
        let template =
            template.with_mods(|mods| (mods.attr_chan, mods.attr, mods.high) = (channel, attribute, is_high));
        Ok(Some(self.b.machine(template.reading_m0().pure(), &values)))
    }

    /// From gfx11 on, the parameters have been loaded into the lanes of each quad.
    fn interpolate_in_registers(&mut self, step: &str, site: Site<'_>) -> Result<Words> {
        let name = format!("v_interp_{}_f32", step.replace('.', "_"));
        let op = Op::from_name(&name).filter(|_| self.subtarget.has(op::V_INTERP_P10_F32));
        let op = op.ok_or_else(|| self.subtarget.lacks(&name))?;
        let is_high = site.args.len() > 3 && self.immediate(site.args[3])? != 0;
        let halves = if step.starts_with("p10") { 0b101 } else { 0b001 };
        let template = Template::new(op, &[VGPR], &[VGPR; 3]).with_mods(|mods| {
            (mods.op_sel, mods.wait_exp) = (if is_high { halves } else { 0 }, NO_EXPORT_WAIT)
        });
        self.word_by_word(template, &site.args[..3], site)
    }

    /// Jumps to another shader, with arguments in SGPRs and in VGPRs.
    fn chain(&mut self, args: &[ir::Value]) -> Result<Words> {
        if !matches!(self.routine.stage(), Some(Stage::Compute | Stage::Chain))
            || self.immediate(args[4])? != 0
        {
            return Err(Fault::unsupported("a chain from this kind of function, or with flags,"));
        }
        let (count, exec) = (self.subtarget.mask_dwords(), self.value(args[1])?);
        if exec.len() != usize::from(count) {
            return Err(Fault::chip(format!(
                "the lane mask of a chain must be an i{}",
                self.subtarget.wave_size()
            )));
        }
        let (sgprs, vgprs) = Stage::Chain.first_inputs(self.subtarget);
        let mut free = Registers { sgprs, vgprs };
        let mut slots = vec![Slot::Scalar(2), Slot::Scalar(count)];
        let mut values: Vec<Value> = self.value(args[0])?.into_iter().chain(exec).collect();
        for (&arg, in_sgprs) in args[2..4].iter().zip([true, false]) {
            let words = self.value(arg)?;
            let parts = self.split_into_parts(self.type_of(arg), &words, None)?;
            let regs: Vec<Reg> = free.take(in_sgprs, parts.len())?;
            slots.extend(regs.into_iter().map(Slot::Pinned));
            values.extend(parts);
        }
        self.stack.has_chain = true;
        self.b.machine(Template::of_kind(Kind::Chain, &[], &slots), &values);
        Ok(smallvec![])
    }
}
