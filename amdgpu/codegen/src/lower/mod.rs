//! Lowers one function of LLVM IR to low IR.
//!
//! This is where types are made legal and operations are expanded. It also gives the function one
//! exit, and turns switches into branches.

mod access;
mod amdgcn;
mod atomic;
mod bits;
mod buffer;
mod call;
mod constant;
mod control;
mod data_share;
mod divide;
mod entry;
mod environment;
mod evergreen;
mod fallback;
mod float;
mod graphics;
mod image;
mod inline_asm;
mod instruction;
mod integer;
mod intrinsic;
mod lanes;
mod math;
mod matrix;
mod memory;
mod memory_model;
mod numeric;
mod packed;
mod shader;
mod small_float;
mod system;
mod transfer;
mod types;
mod variadic;
mod vector;

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{self as ir, Body, Context, GlobalId, InstId, TypeId, ValueKind};
use cranelift_entity::SecondaryMap;

use self::bits::Shape;
use crate::abi::inputs::Input;
use crate::abi::shader::PixelInputs;
use crate::abi::{StackUse, Start};
use crate::error::{Fault, Result};
use crate::lir::builder::Builder;
use crate::lir::{self, Value, Words};
use crate::module::{Program, Role, Routine};
use crate::subtarget::Subtarget;

/// What hardware gives an entry point.
#[derive(Clone, Copy, Default)]
pub(crate) struct Inputs {
    pub start: Option<Start>,
    /// How many VGPRs it fills.
    pub vgprs: u16,
    pub pixel: Option<PixelInputs>,
}

pub(crate) struct Lowered {
    pub function: lir::Function,
    pub stack: StackUse,
    pub inputs: Inputs,
}

struct Lowerer<'a> {
    program: &'a Program<'a>,
    routine: &'a Routine,
    subtarget: &'a Subtarget,
    ctx: &'a Context,
    body: &'a Body,
    b: Builder,
    args: Vec<Words>,
    results: SecondaryMap<InstId, Words>,
    is_used: SecondaryMap<InstId, bool>,
    blocks: SecondaryMap<ir::BlockId, lir::BlockId>,
    /// What each phi gets from each block.
    incoming: hashbrown::HashMap<(InstId, ir::BlockId), ir::Value>,
    exit: lir::BlockId,
    /// The values of the inputs that the function has, by [`Input`].
    inputs: [Words; Input::COUNT],
    given: Inputs,
    frame: entry::Frame,
    stack: StackUse,
    kernarg_ptr: Words,

    /// Whether global memory may have been written on the way to the current instruction.
    memory_is_written: bool,
    evergreen: evergreen::State,
}

pub(crate) fn run(program: &Program<'_>, routine: &Routine) -> Result<Lowered> {
    let mut lowerer = new_lowerer(program, routine);
    lowerer.function(Err)?;
    Ok(Lowered { function: lowerer.b.function, stack: lowerer.stack, inputs: lowerer.given })
}

/// A fault for each instruction that asks for something that the chip lacks.
pub(crate) fn chip_faults(program: &Program<'_>, routine: &Routine) -> Vec<Fault> {
    let mut faults = Vec::new();
    let last = new_lowerer(program, routine).function(|fault| {
        faults.push(fault);
        Ok(())
    });
    faults.into_iter().chain(last.err()).filter(|fault| fault.kind() == crate::ErrorKind::Chip).collect()
}

fn new_lowerer<'a>(program: &'a Program<'a>, routine: &'a Routine) -> Lowerer<'a> {
    let stated_gds = routine.number_attribute(&program.module.ctx, "amdgpu-gds-size").unwrap_or(0);
    let mut stack =
        StackUse { gds_bytes: stated_gds.saturating_add(program.lds.gds_size()), ..StackUse::default() };
    match routine.role {
        Role::Function(convention) => stack.convention = convention,
        Role::Kernel(_) | Role::Shader(_) => stack.is_entry = true,
    }
    let body = program.body(routine.id);
    let size = body.layout.iter().map(|&block| body.insts(block).len()).sum();
    Lowerer {
        program,
        routine,
        subtarget: &routine.subtarget,
        ctx: &program.module.ctx,
        body,
        b: Builder::for_target(routine.subtarget.target, size),
        args: Vec::new(),
        results: SecondaryMap::new(),
        is_used: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        incoming: hashbrown::HashMap::new(),
        exit: 0,
        inputs: Default::default(),
        given: Inputs::default(),
        frame: entry::Frame::default(),
        stack,
        kernarg_ptr: Words::new(),

        memory_is_written: false,
        evergreen: evergreen::State::default(),
    }
}

impl Lowerer<'_> {
    /// If `on_fault` accepts the fault of an instruction, lowering goes on with an undefined result.
    fn function(&mut self, mut on_fault: impl FnMut(Fault) -> Result<()>) -> Result<()> {
        let cfg = Cfg::new(self.body);
        let order = cfg.reverse_postorder();
        self.results.resize(self.body.inst_count());
        self.is_used.resize(self.body.inst_count());
        for operand in self.body.all_insts().flat_map(|inst| self.body.operands(inst)) {
            operand.as_inst().into_iter().for_each(|inst| self.is_used[inst] = true);
        }
        order.iter().for_each(|&block| self.blocks[block] = self.b.new_block());
        let written_before = self.blocks_after_writes(&cfg, &order);
        match self.program.chip {
            Some(chip) => self.enter_evergreen(chip)?,
            None => self.enter()?,
        }
        self.exit = self.b.new_block();
        order.iter().try_for_each(|&block| self.declare_phis(block))?;
        for (position, &block) in order.iter().enumerate() {
            if position > 0 {
                self.b.switch_to(self.blocks[block]);
                self.receive_phis(block);
            }
            self.memory_is_written = written_before[block];
            let insts =
                self.body.insts(block).iter().copied().filter(|&inst| self.body[inst].op != ir::Op::Phi);
            let first = insts.clone().find(|&inst| self.initialises_exec(inst));
            for inst in first.into_iter().chain(insts.filter(|&inst| Some(inst) != first)) {
                let lowered = match self.program.chip {
                    Some(_) => self.evergreen_instruction(inst, block),
                    None => self.instruction(inst, block),
                };
                self.results[inst] = match (lowered, self.b.missing.take()) {
                    (Ok(words), None) => words,
                    (Ok(_), Some(op)) => {
                        self.recover(inst, self.subtarget.lacks(op.name()), &mut on_fault)?
                    }
                    (Err(fault), _) => self.recover(inst, fault, &mut on_fault)?,
                };
                self.memory_is_written |= self.may_write_global(inst);
            }
        }
        if self.program.chip.is_some() { Ok(()) } else { self.leave() }
    }

    fn recover(
        &mut self,
        inst: InstId,
        fault: Fault,
        on_fault: &mut impl FnMut(Fault) -> Result<()>,
    ) -> Result<Words> {
        on_fault(self.locate(fault, inst))?;
        self.blank(self.body[inst].ty, false)
    }

    /// Names the instruction in which a fault was found.
    fn locate(&self, fault: Fault, inst: InstId) -> Fault {
        fault.at(self.program.describe(self.routine.id, inst))
    }

    fn type_of(&self, value: ir::Value) -> TypeId {
        self.body.type_of(self.ctx, value)
    }

    fn value(&mut self, value: ir::Value) -> Result<Words> {
        match value.kind() {
            ValueKind::Inst(inst) => Ok(Words::from_slice(&self.results[inst])),
            ValueKind::Arg(number) => Ok(Words::from_slice(&self.args[number as usize])),
            ValueKind::Const(constant) => self.constant(constant),
            _ => Err(Fault::unsupported("a label or metadata as a value")),
        }
    }

    /// A scalar or vector, with its shape.
    fn shaped(&mut self, value: ir::Value) -> Result<(Words, Shape)> {
        Ok((self.value(value)?, self.shape(self.type_of(value))?))
    }

    /// A scalar or vector as it would lie in memory.
    fn packed(&mut self, value: ir::Value) -> Result<Words> {
        let (words, shape) = self.shaped(value)?;
        Ok(self.b.pack(shape, &words))
    }

    /// An integer, extended or truncated to one word.
    fn word(&mut self, value: ir::Value, is_signed: bool) -> Result<Value> {
        let (words, shape) = self.shaped(value)?;
        Ok(self.b.extend(&words, shape.bits(), is_signed, 1)[0])
    }

    /// An operand that must be an integer constant.
    fn immediate(&self, value: ir::Value) -> Result<u64> {
        let bits = value.as_const().and_then(|constant| self.ctx.constants.as_u64(constant));
        bits.ok_or_else(|| Fault::invalid("an operand must be an integer constant"))
    }

    fn callee(&self, inst: InstId) -> Option<GlobalId> {
        self.program.module.as_global(self.body.call_operands(inst).callee)
    }
}
