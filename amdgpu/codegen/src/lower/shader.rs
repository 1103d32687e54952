//! How a shader receives its inputs and leaves its results.

use bcforge_ir::{self as ir, AttrKind};
use bcforge_isa::Reg;

use super::Lowerer;
use super::call::extension;
use super::types::Leaf;
use crate::abi::STACK_POINTER;
use crate::abi::shader::{PixelInputs, SGPR_LIMIT, Stage, VGPR_LIMIT};
use crate::error::{Fault, Result};
use crate::lir::Words;

/// Hands out SGPRs and VGPRs in order.
pub(super) struct Registers {
    pub sgprs: u16,
    pub vgprs: u16,
}

impl Registers {
    pub fn take(&mut self, in_sgprs: bool, count: usize) -> Result<Vec<Reg>> {
        let (next, limit, name) = if in_sgprs {
            (&mut self.sgprs, SGPR_LIMIT, "SGPRs")
        } else {
            (&mut self.vgprs, VGPR_LIMIT, "VGPRs")
        };
        if usize::from(*next) + count > limit.into() {
            return Err(Fault::limit(format!(
                "the inputs or results of a shader take more than {limit} {name}"
            )));
        }
        *next += count as u16;
        let file = if in_sgprs { Reg::sgpr } else { Reg::vgpr };
        Ok((*next - count as u16..*next).map(|number| file(number, 1)).collect())
    }
}

/// One scalar or vector among the arguments.
struct Input {
    argument: usize,
    in_sgprs: bool,
    parts: usize,
    /// Empty if hardware does not provide it.
    regs: Vec<Reg>,
}

impl Lowerer<'_> {
    fn shader_inputs(&self) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        for (argument, &ty) in self.body.params().iter().enumerate() {
            let in_sgprs =
                self.ctx.attributes.of_param(self.routine.attributes, argument).has(AttrKind::InReg);
            let input = |leaf: &Leaf| Input {
                argument,
                in_sgprs,
                parts: self.parts_in(leaf.shape),
                regs: Vec::new(),
            };
            inputs.extend(self.leaves(ty)?.iter().map(input));
        }
        Ok(inputs)
    }

    /// Decides which inputs a pixel shader gets. Returns the bits of those that take registers in order.
    fn choose_pixel_inputs(&mut self, inputs: &[Input]) -> u32 {
        let mut is_used = vec![false; self.body.params().len()];
        let operands = self.body.all_insts().flat_map(|inst| self.body.operands(inst));
        operands.copied().filter_map(ir::Value::as_arg).for_each(|number| is_used[number as usize] = true);
        let optional = inputs.iter().filter(|input| !input.in_sgprs).take(PixelInputs::COUNT);
        let used = optional.enumerate().map(|(bit, input)| u32::from(is_used[input.argument]) << bit).sum();
        let reserved = self.routine.number_attribute(self.ctx, "InitialPSInputAddr").unwrap_or(0);
        self.given.pixel = Some(PixelInputs::new(used, reserved, self.subtarget.os));
        used | reserved
    }

    pub(super) fn enter_shader(&mut self, stage: Stage) -> Result<()> {
        self.stack.is_chained = stage == Stage::Chain;
        let mut inputs = self.shader_inputs()?;
        let provided = if stage == Stage::Pixel { self.choose_pixel_inputs(&inputs) } else { u32::MAX };
        let (first_sgpr, vgprs) = stage.first_inputs(self.subtarget);
        let mut free = Registers {
            sgprs: first_sgpr,
            vgprs: vgprs + self.given.pixel.map_or(0, |pixel| pixel.skipped_vgprs),
        };
        let mut position = 0;
        for input in &mut inputs {
            if input.in_sgprs || position >= PixelInputs::COUNT || provided >> position & 1 == 1 {
                input.regs = free.take(input.in_sgprs, input.parts)?;
            }
            position += usize::from(!input.in_sgprs);
        }
        let table_high = crate::module::table_high(self.ctx, self.routine.attributes);
        (self.given.start, self.given.vgprs) =
            (Some(stage.start(self.subtarget, free.sgprs, table_high)), free.vgprs);

        let pointer = (first_sgpr > 0).then_some(Reg::sgpr(0, 2));
        let values_of =
            self.receive(inputs.iter().flat_map(|input| &input.regs).copied().chain(pointer).collect());
        self.frame.buffer_pointer = pointer.map(&values_of).unwrap_or_default();
        let mut rest = &inputs[..];
        for (argument, &ty) in self.body.params().iter().enumerate() {
            let own = rest
                .split_off(..rest.partition_point(|input| input.argument == argument))
                .unwrap_or_default();
            let mut parts = Words::new();
            for input in own {
                let end = parts.len() + input.parts;
                parts.extend(input.regs.iter().flat_map(|&reg| values_of(reg)));
                parts.resize(end, self.b.undef(false));
            }
            self.frame.argument_registers.push(own.first().and_then(|input| input.regs.first().copied()));
            let words = self.join_parts(
                ty,
                &parts,
                extension(self.ctx.attributes.of_param(self.routine.attributes, argument)),
            )?;
            self.args.push(words);
        }
        Ok(())
    }

    /// Floats of up to 32 bits go in VGPRs. Everything else goes in SGPRs, as do packed `bfloat`s.
    pub(super) fn shader_results(&self) -> Result<Vec<Reg>> {
        let end = self.given.start.map_or(0, |start| start.first_free_sgpr);
        if self.stack.moves_stack_pointer() && end > STACK_POINTER.number() {
            return Err(Fault::unsupported("a call from a shader whose inputs reach the stack pointer"));
        }
        let (mut free, mut regs) = (Registers { sgprs: 0, vgprs: 0 }, Vec::new());
        for Leaf { shape, .. } in self.leaves(self.routine.result)? {
            let (parts, kind) = (self.parts_in(shape), shape.scalar.float);
            let is_packed_bfloat = kind == Some(ir::FloatKind::BFloat) && parts < shape.len;
            regs.extend(free.take(kind.is_none() || shape.scalar.bits > 32 || is_packed_bfloat, parts)?);
        }
        Ok(regs)
    }
}
