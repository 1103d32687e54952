//! Control flow and calls. The stack is explicit, so a thread can wait at a barrier and recurse deeply.

use bcforge_ir::intrinsics::Intrinsic;
use bcforge_ir::text::Formatter;
use bcforge_ir::{
    Align, AttrKind, AttrListId, BlockId, Body, GlobalId, InstId, Op, TypeId, Value, ValueKind,
};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::access::address;
use super::launch::{WorkItem, is_barrier};
use super::operations::Typed;
use super::stop::{Result, Stop, StopKind};
use super::{Datum, Machine};

type Operands = SmallVec<[Typed; 3]>;

struct Frame<'m> {
    function: GlobalId,
    body: &'m Body,
    args: Vec<Datum>,
    results: Vec<Datum>,
    block: BlockId,
    /// The place in `block` of the instruction that is being run.
    position: usize,
    /// What is freed on return.
    objects: Vec<u64>,
}

impl Frame<'_> {
    fn current(&self) -> InstId {
        self.body.insts(self.block)[self.position]
    }

    fn finish_current(&mut self, value: Datum) {
        let inst = self.current();
        self.results[inst.index()] = value;
        self.position += 1;
    }
}

pub(super) struct Thread<'m> {
    current: Frame<'m>,
    callers: Vec<Frame<'m>>,
    item: WorkItem,
}

pub(super) enum Pause {
    Barrier,
    Returned(Datum),
}

impl<'m> Machine<'m> {
    pub(super) fn start(&mut self, function: GlobalId, args: &[Datum], item: WorkItem) -> Result<Thread<'m>> {
        Ok(Thread { current: self.enter(function, args.to_vec())?, callers: Vec::new(), item })
    }

    pub(super) fn resume(&mut self, thread: &mut Thread<'m>) -> Result<Pause> {
        loop {
            let (function, inst) = (thread.current.function, thread.current.current());
            let pause = self.step(thread, inst).map_err(|stop| {
                let formatter = Formatter::new(self.module);
                stop.at(format_args!(
                    "in {}, at `{}`",
                    formatter.global(function),
                    formatter.inst(function, inst)
                ))
            })?;
            if let Some(pause) = pause {
                return Ok(pause);
            }
        }
    }

    fn step(&mut self, thread: &mut Thread<'m>, inst: InstId) -> Result<Option<Pause>> {
        self.steps += 1;
        if self.steps > self.options.max_steps {
            return Err(Stop::new(StopKind::Limit, format!("{} steps are used up", self.options.max_steps)));
        }
        let frame = &mut thread.current;
        match frame.body[inst].op {
            Op::Ret => return self.leave(thread, inst),
            Op::Call(_) => return self.call_instruction(thread, inst),
            Op::Br | Op::Switch => {
                let target = self.target(frame, inst)?;
                self.jump(frame, target)?;
            }
            Op::Unreachable => return Err(Stop::undefined("this is reached")),
            _ => {
                let value = self.compute(frame, inst)?;
                frame.finish_current(self.under_attachments(frame.body, inst, value)?);
            }
        }
        Ok(None)
    }

    fn value(&mut self, frame: &Frame<'_>, value: Value) -> Result<Datum> {
        match value.kind() {
            ValueKind::Inst(inst) => Ok(frame.results[inst.index()].clone()),
            ValueKind::Arg(number) => Ok(frame.args[number as usize].clone()),
            ValueKind::Const(constant) => self.constant(constant),
            ValueKind::Index(index) => Ok(Datum::Bits(index.into())),
            _ => Ok(Datum::VOID),
        }
    }

    fn operands(&mut self, frame: &Frame<'_>, values: &[Value]) -> Result<Operands> {
        values
            .iter()
            .map(|&it| Ok((frame.body.type_of(&self.module.ctx, it), self.value(frame, it)?)))
            .collect()
    }

    fn compute(&mut self, frame: &mut Frame<'_>, id: InstId) -> Result<Datum> {
        let (inst, operands) = (frame.body[id], frame.body.operands(id));
        let mut args = self.operands(frame, operands)?;
        match inst.op {
            Op::Alloca { ty, align, .. } => {
                let count = args[0].1.bits().ok_or_else(|| Stop::undefined("the count is poison"))?;
                self.push_object(frame, self.layout.alloc_size(ty).saturating_mul(count as u64), align)
            }
            Op::Load(access) => self.load(inst.ty, address(&args[0].1, access.align)?),
            Op::Store(access) => self.store(args[0].0, address(&args[1].1, access.align)?, &args[0].1),
            Op::AtomicRmw(op, access) => {
                self.read_modify_write(op, address(&args[0].1, access.align)?, &args[1])
            }
            Op::CmpXchg { access, .. } => {
                self.compare_exchange(address(&args[0].1, access.align)?, &args[1], &args[2].1)
            }
            Op::Fence(..) => Ok(Datum::VOID),
            Op::ExtractValue => Ok(member(&mut args[0].1, &operands[1..]).clone()),
            Op::InsertValue => {
                *member(&mut args[0].1, &operands[2..]) = args[1].1.clone();
                Ok(args.swap_remove(0).1)
            }
            op if args.is_empty() => Err(Stop::unsupported(op.keyword())),
            op => {
                if let (Op::ShuffleVector, Some(mask)) = (op, operands.last().and_then(|it| it.as_const())) {
                    args[2] = self.shuffle_mask(mask);
                }
                self.operation(op, inst.flags, inst.ty, &args)
            }
        }
    }

    fn push_object(&mut self, frame: &mut Frame<'_>, size: u64, align: Align) -> Result<Datum> {
        let address = self.memory.allocate(size, align, self.options.fill)?;
        frame.objects.push(address);
        Ok(Datum::Bits(address.into()))
    }

    /// Where a `br` or a `switch` goes.
    fn target(&mut self, frame: &Frame<'_>, inst: InstId) -> Result<Value> {
        let operands = frame.body.operands(inst);
        if let [target] = *operands {
            return Ok(target);
        }
        let condition = self.value(frame, operands[0])?;
        if condition == Datum::Poison {
            return Err(Stop::undefined("the condition is poison"));
        }
        if frame.body[inst].op == Op::Br {
            return Ok(operands[if condition == Datum::Bits(1) { 1 } else { 2 }]);
        }
        for case in operands[2..].chunks_exact(2) {
            if self.value(frame, case[0])? == condition {
                return Ok(case[1]);
            }
        }
        Ok(operands[1])
    }

    /// All the phis of the target read their values before any is set.
    fn jump(&mut self, frame: &mut Frame<'_>, target: Value) -> Result<()> {
        let (body, target) = (frame.body, target.as_block().expect("a valid branch names blocks"));
        let mut values: Vec<Datum> = Vec::new();
        for &phi in body.insts(target).iter().take_while(|&&it| body[it].op == Op::Phi) {
            let entry = body.incoming(phi).find(|&(_, block)| block == frame.block);
            let value = self.value(frame, entry.expect("a valid phi has an entry for each predecessor").0)?;
            values.push(self.restrict(body[phi].ty, body[phi].flags, value)?);
        }
        (frame.block, frame.position) = (target, 0);
        values.into_iter().for_each(|value| frame.finish_current(value));
        Ok(())
    }

    fn attributes_of(&self, function: GlobalId) -> AttrListId {
        self.module.globals[function].as_function().map(|it| it.attributes).unwrap_or_default()
    }

    fn enter(&mut self, function: GlobalId, args: Vec<Datum>) -> Result<Frame<'m>> {
        let Some(body) = self.module.bodies.get(function).filter(|body| body.params().len() <= args.len())
        else {
            return Err(Stop::unsupported("a call that lacks a body or arguments"));
        };
        let results = vec![Datum::Poison; body.inst_count()];
        let (block, objects) = (body.layout[0], Vec::new());
        let mut frame = Frame { function, body, args: Vec::new(), results, block, position: 0, objects };
        for (index, (arg, &ty)) in args.into_iter().zip(body.params()).enumerate() {
            let set = self.module.ctx.attributes.of_param(self.attributes_of(function), index);
            let mut arg = arg;
            if let Some(pointee) = set.ty(AttrKind::ByVal) {
                let (from, size) = (address(&arg, Align::ONE)?, self.layout.alloc_size(pointee));
                let align = set.int(AttrKind::Alignment).map(Align::at_least);
                let natural = self.module.data_layout.abi_align(&self.module.ctx.types, pointee);
                arg = self.push_object(&mut frame, size, align.unwrap_or(natural))?;
                self.copy(address(&arg, Align::ONE)?, from, size)?;
            }
            frame.args.push(self.under_attributes(set, ty, arg)?);
        }
        Ok(frame)
    }

    fn leave(&mut self, thread: &mut Thread<'m>, inst: InstId) -> Result<Option<Pause>> {
        let frame = &thread.current;
        let (ty, value) =
            self.operands(frame, frame.body.operands(inst))?.pop().unwrap_or((TypeId::VOID, Datum::VOID));
        let set = self.module.ctx.attributes.of_result(self.attributes_of(frame.function));
        let value = self.under_attributes(set, ty, value)?;
        frame.objects.iter().for_each(|&object| self.memory.free(object));
        let Some(caller) = thread.callers.pop() else { return Ok(Some(Pause::Returned(value))) };
        thread.current = caller;
        self.finish_call(&mut thread.current, value).map(|()| None)
    }

    fn finish_call(&self, frame: &mut Frame<'_>, value: Datum) -> Result<()> {
        let (id, inst) = (frame.current(), frame.body[frame.current()]);
        let attributes = inst.op.as_call().map(|call| call.attributes).unwrap_or_default();
        let value =
            self.under_attributes(self.module.ctx.attributes.of_result(attributes), inst.ty, value)?;
        let value = self.under_attachments(frame.body, id, self.restrict(inst.ty, inst.flags, value)?)?;
        frame.finish_current(value);
        Ok(())
    }

    /// The function that a call reaches, and its arguments.
    fn callee(&mut self, frame: &Frame<'_>, inst: InstId) -> Result<(GlobalId, Operands)> {
        let (call, operands) = (frame.body[inst].op.as_call(), frame.body.call_operands(inst));
        let pointer = address(&self.value(frame, operands.callee)?, Align::ONE)?;
        let found = self.globals.get(&pointer).copied().zip(call).filter(|&(callee, call)| {
            let global = &self.module.globals[callee];
            global.ty == call.ty && global.as_function().is_some_and(|it| it.convention == call.convention)
        });
        let (callee, call) =
            found.ok_or_else(|| Stop::undefined("the callee is no function of this type and convention"))?;
        let mut args = self.operands(frame, operands.args)?;
        for (index, (ty, arg)) in args.iter_mut().enumerate() {
            let set = self.module.ctx.attributes.of_param(call.attributes, index);
            *arg = self.under_attributes(set, *ty, std::mem::replace(arg, Datum::Poison))?;
        }
        Ok((callee, args))
    }

    fn call_instruction(&mut self, thread: &mut Thread<'m>, id: InstId) -> Result<Option<Pause>> {
        let (inst, (callee, args)) = (thread.current.body[id], self.callee(&thread.current, id)?);
        if self.module.bodies.is_defined(callee) {
            let frame = self.enter(callee, args.iter().map(|(_, arg)| arg.clone()).collect())?;
            thread.callers.push(std::mem::replace(&mut thread.current, frame));
            return Ok(None);
        }
        let intrinsic = *self.intrinsics.entry(callee).or_insert_with(|| Intrinsic::of(self.module, callee));
        let name = intrinsic.map(|it| it.name().trim_start_matches("llvm."));
        let value = match name {
            Some(name) if is_barrier(name) => Datum::VOID,
            Some(name) => match thread.item.query(name) {
                Some(answer) => Datum::Bits(answer.into()),
                None => self.intrinsic(name, inst.flags, inst.ty, &args)?,
            },
            None if inst.ty == TypeId::VOID => Datum::VOID,
            None => return Err(Stop::unsupported("a function without a body")),
        };
        self.finish_call(&mut thread.current, value)?;
        Ok(name.is_some_and(is_barrier).then_some(Pause::Barrier))
    }
}

fn member<'a>(aggregate: &'a mut Datum, indices: &[Value]) -> &'a mut Datum {
    indices.iter().filter_map(|it| it.as_index()).fold(aggregate, |outer, index| match outer {
        Datum::List(members) => &mut members[index as usize],
        scalar => scalar,
    })
}
