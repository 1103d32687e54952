//! Instruction selection, from low IR to machine IR.
//!
//! Each value's bank is known, so an operation maps to a scalar or a vector instruction, and operands
//! only ever move from SGPRs to VGPRs. An instruction may absorb those that compute its operands;
//! they are selected all the same, and removed later if nothing else needs them.

mod alu;
mod bytes;
mod control;
mod fuse;
mod linear;
mod memory;
mod operands;
mod template;

use bcforge_isa::{Effects, Signature};
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use self::linear::Plan;
use crate::abi::{STACK_POINTER, StackUse};
use crate::error::Result;
use crate::lir::divergence::Divergence;
use crate::lir::loops::Loops;
use crate::lir::{self, Op, Value, Words};
use crate::mir::{self, Constraint, File, Inst, Kind, Operand, Run};
use crate::subtarget::Subtarget;

/// Low IR with its analyses.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub function: &'a lir::Function,
    pub loops: &'a Loops,
    pub divergence: &'a Divergence,
    pub is_scalar: &'a [bool],
}

struct Selector<'a> {
    lir: &'a lir::Function,
    source: Source<'a>,
    subtarget: &'a Subtarget,
    stack: StackUse,
    plan: &'a Plan,
    out: mir::Function,
    block: lir::BlockId,
    current: mir::BlockId,
    /// Where each value is. For a parameter, also see `incoming`.
    runs: Vec<Option<Run>>,
    /// The variable that the edges to a parameter's block write.
    incoming: hashbrown::HashMap<Value, Run>,
    use_counts: Vec<u32>,
    /// Those of the operations so far, since each takes a search of the table.
    signatures: hashbrown::HashMap<bcforge_isa::Op, Signature>,
    masks: control::Masks,
    /// Operands that this block has lately copied to registers.
    recent_copies: SmallVec<[(Operand, Run); operands::RECENT_COPIES]>,
    /// The latest resource through which global memory was reached, with its base and its size.
    recent_resource: Option<(Words, u32, Run)>,
    /// The truth value that SCC holds.
    in_scc: Option<Value>,
}

pub(crate) fn run(source: Source<'_>, subtarget: &Subtarget, stack: StackUse) -> Result<mir::Function> {
    let lir = source.function;
    let (plan, blocks) = linear::plan(source);

    let mut selector = Selector {
        lir,
        source,
        subtarget,
        stack,
        plan: &plan,
        out: mir::Function::default(),
        block: 0,
        current: 0,
        runs: vec![None; lir.value_count()],
        incoming: hashbrown::HashMap::new(),
        use_counts: lir.use_counts(),
        signatures: hashbrown::HashMap::new(),
        masks: control::Masks::default(),
        recent_copies: SmallVec::new(),
        recent_resource: None,
        in_scc: None,
    };
    selector.out.blocks = blocks;
    selector.declare_masks();
    for block in 0..lir.blocks.len() {
        selector.enter(block);
        lir.insts(block).try_for_each(|inst| selector.inst(inst))?;
        selector.leave()?;
    }
    Ok(selector.out)
}

impl<'a> Selector<'a> {
    fn inst(&mut self, inst: &'a lir::Inst) -> Result<()> {
        match &inst.op {
            Op::Int(op) => self.int(*op, inst)?,
            Op::Wide(op) => self.wide(*op, inst)?,
            Op::HalfShift(op) => self.half_shift(*op, inst)?,
            Op::Compare(predicate) => self.compare(*predicate, inst)?,
            Op::Select => self.select(inst)?,
            Op::Valu(op) => self.vector_operation(*op, inst)?,
            Op::Saturating(op) => self.saturating(*op, inst)?,
            Op::PreferScalar => {
                let file = self.file(inst.result(0));
                self.runs[inst.result(0).index()] = Some(self.gather(&inst.args, file));
            }
            Op::Escape => self.escape(inst),
            Op::FrameBase => self.stack_address(self.stack.frame_base(), inst),
            Op::OutgoingBase => self.stack_address(Some(STACK_POINTER), inst),
            &Op::Address { symbol, through_table } => {
                let pair = self.define(inst.results());
                self.push(Inst::new(Kind::Address { symbol, through_table }, &[pair.into()], &[]));
            }
            Op::Load(access) => self.load(*access, inst),
            Op::Store(access) => self.store(*access, inst),
            Op::Atomic(access, ops) => self.atomic(*access, *ops, inst),
            Op::Evergreen(_) => unreachable!("Evergreen has its own selection"),
            Op::Drain(drain) => self.push(Inst::new(Kind::Drain(*drain), &[], &[])),
            Op::Machine(template) => self.template(template, inst),
        }
        Ok(())
    }

    fn push(&mut self, inst: Inst) {
        let is_vector = || self.out.is_vector(&inst);
        if self.in_scc.is_some() && (inst.effects().contains(Effects::WRITES_SCC) || is_vector()) {
            self.in_scc = None;
        }
        if matches!(inst.kind, Kind::Call) {
            self.forget_recent();
        }
        self.out.blocks[self.current as usize].insts.push(inst);
    }

    fn signature(&mut self, op: bcforge_isa::Op) -> Result<Signature> {
        Ok(match self.signatures.entry(op) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(self.subtarget.signature(op)?),
        })
    }

    fn forget_recent(&mut self) {
        self.recent_copies.clear();
        self.recent_resource = None;
    }

    /// Emits an instruction whose operands are legal as they are.
    fn emit(&mut self, op: bcforge_isa::Op, defs: &[Operand], srcs: &[Operand]) {
        self.push(Inst::new(Kind::machine(op), defs, srcs));
    }

    fn is_scalar(&self, value: Value) -> bool {
        self.source.is_scalar[value.index()]
    }

    fn file(&self, value: Value) -> File {
        if self.is_scalar(value) || self.lir[value].is_bool { File::Scalar } else { File::Vector }
    }

    fn fresh(&mut self, file: File, count: usize) -> Run {
        self.out.new_run(file, count, Constraint::Free)
    }

    fn fresh_mask(&mut self) -> Run {
        self.fresh(File::Scalar, self.subtarget.mask_dwords().into())
    }

    /// Registers that suit one value.
    fn fresh_like(&mut self, value: Value) -> Run {
        if self.lir[value].is_bool { self.fresh_mask() } else { self.fresh(self.file(value), 1) }
    }

    /// Gives consecutive registers to values of one bank, or a mask to one truth value.
    fn define(&mut self, values: impl IntoIterator<Item = Value>) -> Run {
        let values: Words = values.into_iter().collect();
        let run = match values[..] {
            [value] => self.fresh_like(value),
            _ => self.fresh(self.file(values[0]), values.len()),
        };
        self.bind(&values, run);
        run
    }

    fn bind(&mut self, values: &[Value], run: Run) {
        for (index, value) in values.iter().enumerate() {
            self.runs[value.index()] = Some(if values.len() == 1 { run } else { run.part(index) });
        }
    }

    /// Whether the operands that `value` was computed from still hold what they did then.
    fn can_see_through(&self, value: Value) -> bool {
        !self.source.divergence.escapes(self.source.loops, value, self.block)
    }

    fn producer(&self, value: Value) -> Option<&'a lir::Inst> {
        self.lir.producer(value).filter(|_| self.can_see_through(value))
    }

    fn with_constant(&self, value: Value, op: lir::IntOp) -> Option<(Value, u32)> {
        self.lir.with_constant(value, op).filter(|_| self.can_see_through(value))
    }
}
