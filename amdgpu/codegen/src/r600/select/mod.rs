//! Turns structured low IR into machine IR.
//!
//! Each value has the variable of its own number. An instruction that absorbs the producers of its
//! operands leaves them in place, and those that nothing else reads are removed at the end.

mod arithmetic;

use bcforge_isa::evergreen::{AluOp, CHANNELS, Register};
use smallvec::SmallVec;

use super::mir::{Alu, End, Fetch, Inst, Kind, Operand, Place, Run, Var, VarInfo, Write, memory};
use super::structure::{Condition, Step};
use super::{Frame, Op, Resource};
use crate::lir::{self, Def, Edge, Function, IntOp, Predicate, Value};

/// The greatest offset of a fetch that means the same whether it is taken as signed or not.
const MAX_FETCH_OFFSET: u32 = 0x7fff;

pub(super) struct Selected {
    pub runs: Vec<Run>,
    pub vars: Vec<VarInfo>,
}

struct Selector<'a> {
    function: &'a Function,
    frame: Frame,
    /// How often each value is read.
    uses: Vec<u32>,
    vars: Vec<VarInfo>,
    label: Var,
    insts: Vec<Inst>,
    runs: Vec<Run>,
}

pub(super) fn run(function: &Function, steps: &[Step<'_>], frame: Frame) -> Selected {
    let mut uses = vec![0; function.value_count()];
    (0..function.blocks.len())
        .flat_map(|block| function.uses(block))
        .for_each(|value| uses[value.index()] += 1);
    let (label, vars) = (uses.len(), vec![VarInfo::default(); uses.len() + 1]);
    let mut selector = Selector { function, frame, uses, vars, label, insts: Vec::new(), runs: Vec::new() };
    steps.iter().for_each(|&step| selector.step(step));
    selector.end_run(End::Fence);
    let Selector { mut runs, vars, .. } = selector;
    remove_dead_code(&mut runs, vars.len());
    Selected { runs, vars }
}

fn remove_dead_code(runs: &mut [Run], var_count: usize) {
    let mut reads = vec![0u32; var_count];
    for run in runs.iter() {
        let tested = if let End::If(test) = &run.end { Some(test) } else { None };
        let read = run.insts.iter().flat_map(Inst::reads).chain(tested.into_iter().flat_map(Alu::reads));
        read.for_each(|var| reads[var] += 1);
    }
    for run in runs.iter_mut().rev() {
        run.insts.reverse();
        run.insts.retain(|inst| {
            let is_dead = inst.stores == 0 && inst.writes().iter().all(|&var| reads[var] == 0);
            inst.reads().into_iter().for_each(|var| reads[var] -= u32::from(is_dead));
            !is_dead
        });
        run.insts.reverse();
    }
}

impl Selector<'_> {
    fn step(&mut self, step: Step<'_>) {
        match step {
            Step::Block(block) => self.function.insts(block).for_each(|inst| self.instruction(inst)),
            Step::Copy(edge) => self.copy_along(edge),
            Step::Label(block) => self.copy(self.label, Place::Constant(block as u32)),
            Step::If(condition) => {
                let test = self.predicate(condition);
                self.end_run(End::If(test));
            }
            Step::Mark(mark) => self.end_run(End::Mark(mark)),
        }
    }

    fn end_run(&mut self, end: End) {
        self.runs.push(Run { insts: std::mem::take(&mut self.insts), end });
    }

    fn new_var(&mut self) -> Var {
        self.vars.push(VarInfo::default());
        self.vars.len() - 1
    }

    fn push(&mut self, kind: Kind, loads: u8, stores: u8) {
        self.insts.push(Inst { kind, loads, stores });
    }

    /// An instruction that only computes.
    fn compute(&mut self, op: AluOp, result: Var, operands: &[Operand]) {
        let alu = self.within_ports(Alu { op, result: Some(Place::Var(result)), operands: operands.into() });
        self.push(Kind::Alu(alu), 0, 0);
    }

    /// Three parameters may be one too many for the constant ports.
    fn within_ports(&mut self, mut alu: Alu) -> Alu {
        let pairs: SmallVec<[u32; 3]> = alu.places().filter_map(Place::constant_pair).collect();
        if matches!(pairs[..], [a, b, c] if a != b && b != c && a != c) {
            alu.operands[0].place = Place::Var(self.copy_of(alu.operands[0].place));
        }
        alu
    }

    fn copy(&mut self, result: Var, source: Place) {
        self.compute(AluOp::MOV, result, &[source.into()]);
    }

    fn copy_of(&mut self, source: Place) -> Var {
        let var = self.new_var();
        self.copy(var, source);
        var
    }

    fn own_op(&self, value: Value) -> Option<Op> {
        if let lir::Op::Evergreen(op) = self.function.producer(value)?.op { Some(op) } else { None }
    }

    fn place(&self, value: Value) -> Place {
        let (base, addend) = self.function.with_constant(value, IntOp::Add).unwrap_or((value, 0));
        match (self.function[value].def, self.own_op(base)) {
            (Def::Const(bits), _) => Place::Constant(bits),
            (Def::Undef, _) => Place::Constant(0),
            (_, Some(Op::Address(symbol))) => Place::Address(symbol, addend),
            (_, Some(Op::Parameter(dword))) if base == value => Place::Parameter(dword),
            _ => Place::Var(value.index()),
        }
    }

    fn places(&self, values: &[Value]) -> SmallVec<[Place; 4]> {
        values.iter().map(|&value| self.place(value)).collect()
    }

    fn in_var(&mut self, place: Place) -> Var {
        place.as_var().unwrap_or_else(|| self.copy_of(place))
    }

    /// Variables that hold `values` in one register, from X on. One that is still free to go anywhere
    /// is put there, and any other is copied.
    fn in_register(&mut self, values: &[Value]) -> SmallVec<[Var; CHANNELS]> {
        let places = self.places(values);
        let leader_of = |place: &Place| place.as_var().and_then(|var| self.vars[var].leader);
        let is_there = |(channel, place): (u8, &Place)| {
            let is_together = places.len() == 1
                || (leader_of(place).is_some() && leader_of(place) == leader_of(&places[0]));
            is_together && place.as_var().is_some_and(|var| self.vars[var].channel == Some(channel))
        };
        if (0..).zip(&places).all(is_there) {
            return places.into_iter().filter_map(Place::as_var).collect();
        }
        let mut vars: SmallVec<[Var; CHANNELS]> = SmallVec::new();
        for (channel, place) in (0..).zip(places) {
            let free = place.as_var().filter(|&var| self.vars[var].channel.is_none());
            let var = free.unwrap_or_else(|| self.copy_of(place));
            vars.push(var);
            self.vars[var] = VarInfo { channel: Some(channel), leader: Some(vars[0]), input: None };
        }
        vars
    }

    /// All the arguments are read before any parameter is set.
    fn copy_along(&mut self, edge: &Edge) {
        let params = &self.function.blocks[edge.target].params;
        let changes = || params.iter().zip(&edge.args).filter(|(param, arg)| param != arg);
        let changed: hashbrown::HashSet<Value> = changes().map(|(&param, _)| param).collect();
        let source = |(param, arg): (&Value, &Value)| {
            let place = self.place(*arg);
            (param.index(), if changed.contains(arg) { Place::Var(self.copy_of(place)) } else { place })
        };
        let copies: Vec<(Var, Place)> = changes().map(source).collect();
        copies.into_iter().for_each(|(param, source)| self.copy(param, source));
    }

    fn predicate(&mut self, condition: Condition) -> Alu {
        let (zero, label) = (Place::Constant(0), Place::Var(self.label));
        let (is_equal, operands) = match condition {
            Condition::Is(value, wanted) => match self.comparison(value) {
                Some((predicate @ (Predicate::Eq | Predicate::Ne), a, b)) => {
                    ((predicate == Predicate::Eq) == wanted, [self.place(a), self.place(b)])
                }
                _ => (!wanted, [self.place(value), zero]),
            },
            Condition::LabelIs(block) => (true, [label, Place::Constant(block as u32)]),
            Condition::LabelIsAfter(block) => {
                let is_after = self.new_var();
                self.compute(
                    AluOp::SETGT_UINT,
                    is_after,
                    &[label.into(), Place::Constant(block as u32).into()],
                );
                (false, [Place::Var(is_after), zero])
            }
        };
        Alu::new(if is_equal { AluOp::PRED_SETE_INT } else { AluOp::PRED_SETNE_INT }, None, &operands)
    }

    fn instruction(&mut self, inst: &lir::Inst) {
        let lir::Op::Evergreen(op) = inst.op else { return self.arithmetic(inst) };
        let ordered = |is_volatile: bool| if is_volatile { memory::SHARED } else { 0 };
        match op {
            Op::Alu(op) => self.float_or_plain(op, inst),
            Op::Input { register, channel } => {
                self.vars[inst.result(0).index()] =
                    VarInfo { channel: Some(channel), leader: None, input: Some(register) };
            }
            Op::Parameter(_) | Op::Address(_) => {}
            Op::Fetch { resource, bytes, is_volatile } => {
                let fetch = self.fetch(resource, bytes, inst);
                self.push(
                    Kind::Fetch(fetch),
                    if resource == Resource::Global { memory::GLOBAL } else { 0 },
                    ordered(is_volatile),
                );
            }
            Op::Write { op, is_volatile } => {
                let data = self.in_register(&inst.args[1..]);
                let write = Write { op, index: self.in_register(&inst.args[..1])[0], data };
                self.push(Kind::Write(write), 0, memory::GLOBAL | ordered(is_volatile));
            }
            Op::Lds { op, is_volatile } => {
                let kind = self.lds(op, inst);
                self.push(
                    kind,
                    memory::LOCAL,
                    if op.arity() > 1 { memory::LOCAL } else { 0 } | ordered(is_volatile),
                );
            }
            Op::ReadFrame { channel } => {
                let result = Some(Place::Var(inst.result(0).index()));
                let kind =
                    self.frame_access(inst.args[0], channel, |cell| Alu::new(AluOp::MOV, result, &[cell]));
                self.push(kind, memory::PRIVATE, 0);
            }
            Op::WriteFrame { channel } => {
                let value = self.place(inst.args[1]);
                let kind = self
                    .frame_access(inst.args[0], channel, |cell| Alu::new(AluOp::MOV, Some(cell), &[value]));
                self.push(kind, 0, memory::PRIVATE);
            }
            Op::Fence => self.end_run(End::Fence),
            Op::Barrier => self.push(Kind::Alu(Alu::new(AluOp::GROUP_BARRIER, None, &[])), 0, memory::SHARED),
        }
    }

    fn fetch(&mut self, resource: Resource, bytes: u8, inst: &lir::Inst) -> Fetch {
        let sum = self
            .function
            .with_constant(inst.args[0], IntOp::Add)
            .filter(|&(_, offset)| offset <= MAX_FETCH_OFFSET);
        let (base, offset) = sum.unwrap_or((inst.args[0], 0));
        let mut results = [None; CHANNELS];
        for (dword, value) in inst.results().enumerate().filter(|(_, value)| self.uses[value.index()] > 0) {
            results[dword] = Some(value.index());
            if bytes > 4 {
                self.vars[value.index()] =
                    VarInfo { channel: Some(dword as u8), leader: Some(inst.result(0).index()), input: None };
            }
        }
        if results == [None; CHANNELS] {
            results[0] = Some(inst.result(0).index());
        }
        Fetch { resource, bytes, address: self.in_var(self.place(base)), offset: offset as u16, results }
    }

    fn lds(&mut self, op: AluOp, inst: &lir::Inst) -> Kind {
        let is_unused = inst.results().all(|value| self.uses[value.index()] == 0);
        let op = op.without_result().filter(|_| is_unused && op.arity() > 1).unwrap_or(op);
        let access = self.within_ports(Alu::new(op, None, &self.places(&inst.args)));
        match op.fills_queue() {
            true => Kind::Pair(Box::new([
                access,
                Alu::new(AluOp::MOV, Some(Place::Var(inst.result(0).index())), &[Place::Queue]),
            ])),
            false => Kind::Alu(access),
        }
    }

    /// A constant row that is out of range is undefined behaviour, and is taken as the first.
    fn frame_access(&self, row: Value, channel: u8, access: impl FnOnce(Place) -> Alu) -> Kind {
        let first = Register::new(Frame::FIRST_REGISTER, channel);
        match self.place(row) {
            Place::Constant(row) => {
                let index = first.index + if row < self.frame.rows { row as u8 } else { 0 };
                Kind::Alu(access(Place::Frame(Register { index, ..first })))
            }
            row => {
                let cell = Place::Frame(Register { is_relative: true, ..first });
                Kind::Pair(Box::new([Alu::new(AluOp::MOVA_INT, None, &[row]), access(cell)]))
            }
        }
    }
}
