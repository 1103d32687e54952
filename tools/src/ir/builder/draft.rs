//! The body that a builder works on, and the checks that its methods share.
//!
//! Insertions, removals, replacements and the entries of a `phi` are only noted at first. One sweep at the end makes
//! them all, so that any number of them takes linear time.

use bcforge_ir::text::type_to_string;
use bcforge_ir::{Body, Context, GlobalId, InstId, Module, Op, TypeId, Types, Value};
use hashbrown::{HashMap, HashSet};

use crate::ir::{BlockId, Ledger, Type, ValueId};

/// A step's result, or the mistake in it.
pub(super) type Outcome<T> = Result<T, String>;

#[derive(Clone, Copy)]
pub(super) enum Cursor {
    End(bcforge_ir::BlockId),
    Before(InstId),
}

pub(super) struct Draft<'m> {
    pub model: &'m mut Module,
    pub function: GlobalId,
    /// A copy, so that a mistake leaves the module's own as it was.
    pub body: Body,
    pub cursor: Option<Cursor>,
    pub removed: HashSet<InstId>,
    /// No chain of replacements leads back to its start.
    pub replaced: HashMap<Value, Value>,
    /// The operands that each `phi` has still to get.
    pub incoming: HashMap<InstId, Vec<Value>>,
    ledger: &'m mut Ledger,
    /// The ledger's number for this build.
    build: u64,
    /// What goes before each instruction, in order.
    inserted: HashMap<InstId, Vec<InstId>>,
    names: HashSet<Vec<u8>>,
    last_suffix: usize,
}

impl<'m> Draft<'m> {
    pub fn new(model: &'m mut Module, ledger: &'m mut Ledger, function: GlobalId) -> Draft<'m> {
        let mut cursor = None;
        let body = model.bodies.get(function).cloned().unwrap_or_else(|| {
            let signature = model.ctx.types.as_function(model.globals[function].ty);
            let mut body = Body::new(signature.map_or(&[], |it| &it.params));
            let entry = body.append_block();
            body.set_name(entry.into(), b"entry");
            cursor = Some(Cursor::End(entry));
            body
        });
        let parameters = (0..body.params().len() as u32).map(Value::arg);
        let locals = parameters
            .chain(body.layout.iter().map(|&it| it.into()))
            .chain(body.all_insts().map(Value::from));
        let names = locals.map(|local| body.name(local).to_vec()).collect();
        let (removed, replaced, incoming, inserted) = Default::default();
        let build = ledger.begin_build();
        Draft {
            model,
            function,
            body,
            cursor,
            removed,
            replaced,
            incoming,
            ledger,
            build,
            inserted,
            names,
            last_suffix: 0,
        }
    }

    pub fn ctx(&mut self) -> &mut Context {
        &mut self.model.ctx
    }

    pub fn types(&self) -> &Types {
        &self.model.ctx.types
    }

    pub fn spell(&self, ty: TypeId) -> String {
        format!("`{}`", type_to_string(&self.model.ctx, ty))
    }

    pub fn handle(&self, raw: Value) -> ValueId {
        let id = ValueId::new(self.ledger.stamp, self.function, raw);
        ValueId { build: id.function.map(|_| self.build), ..id }
    }

    /// Adds an instruction at the cursor.
    pub fn add(&mut self, op: Op, ty: TypeId, operands: &[Value]) -> Outcome<InstId> {
        if [TypeId::LABEL, TypeId::METADATA].contains(&ty) {
            return Err(format!("a `{}` cannot give a {}", op.keyword(), self.spell(ty)));
        }
        match self.cursor.ok_or("the function has a body, so `before` or `at_end` must say where to build")? {
            Cursor::End(block)
                if self.body.terminator(block).is_some_and(|it| !self.removed.contains(&it)) =>
            {
                Err(format!("`{}` would follow the terminator of its block", op.keyword()))
            }
            Cursor::End(block) => Ok(self.body.append(block, op, ty, operands)),
            Cursor::Before(next) => {
                let inst = self.body.new_inst(op, ty, operands);
                self.body.set_location(inst, self.body.location(next));
                self.inserted.entry(next).or_default().push(inst);
                Ok(inst)
            }
        }
    }

    /// Gives a `phi` the entries that were noted for it. Any other instruction has none.
    pub fn add_noted_entries(&mut self, inst: InstId) {
        if let Some(noted) = self.incoming.remove(&inst) {
            let operands = [self.body.operands(inst), &noted].concat();
            self.body.set_operands(inst, &operands);
        }
    }

    /// Names a local value, with a suffix if the name is taken.
    pub fn name(&mut self, local: Value, name: &str) -> Outcome<()> {
        if name.contains('\0') {
            return Err("a name cannot have a zero byte".to_owned());
        }
        self.names.remove(self.body.name(local));
        let mut unique = name.to_owned();
        while !name.is_empty() && !self.names.insert(unique.clone().into_bytes()) {
            self.last_suffix += 1;
            unique = format!("{name}.{}", self.last_suffix);
        }
        self.body.set_name(local, unique.as_bytes());
        Ok(())
    }
}

/// What the caller passes in.
impl Draft<'_> {
    /// Any value that this function can name, with its type.
    pub fn any(&self, id: ValueId) -> Outcome<(Value, TypeId)> {
        self.ledger.check(id, Some(self.build))?;
        if id.function.is_some_and(|owner| owner != self.function) {
            return Err("the value or block is not part of this function".to_owned());
        }
        Ok((id.raw, self.body.type_of(&self.model.ctx, id.raw)))
    }

    /// A value whose type passes `test`, which `wanted` puts into words.
    pub fn such_as(
        &self,
        id: ValueId,
        wanted: &str,
        test: impl Fn(&Types, TypeId) -> bool,
    ) -> Outcome<(Value, TypeId)> {
        let (value, ty) = self.any(id)?;
        match test(self.types(), ty) {
            true => Ok((value, ty)),
            false => Err(format!("an operand has the type {}, where {wanted} is needed", self.spell(ty))),
        }
    }

    /// A value that can be computed with: no block or metadata, and not the lack of a result.
    pub fn operand(&self, id: ValueId) -> Outcome<(Value, TypeId)> {
        self.such_as(id, "a value", |_, ty| ![TypeId::VOID, TypeId::LABEL, TypeId::METADATA].contains(&ty))
    }

    /// A value of exactly this type.
    pub fn typed(&self, id: ValueId, wanted: TypeId) -> Outcome<Value> {
        match self.any(id)? {
            (value, ty) if ty == wanted => Ok(value),
            (_, ty) => Err(format!(
                "an operand has the type {}, where {} is needed",
                self.spell(ty),
                self.spell(wanted)
            )),
        }
    }

    pub fn instruction(&self, id: ValueId) -> Outcome<InstId> {
        Ok(self.any(id)?.0.as_inst().ok_or("the value is not an instruction")?)
    }

    pub fn block(&self, id: BlockId) -> Outcome<bcforge_ir::BlockId> {
        Ok(self.any(id.into())?.0.as_block().ok_or("the value is not a block")?)
    }

    pub fn ty(&mut self, ty: &Type) -> Outcome<TypeId> {
        ty.import(&mut self.model.ctx, self.ledger.stamp)
    }

    /// A type that has a size in memory.
    pub fn sized(&mut self, ty: &Type) -> Outcome<TypeId> {
        let id = self.ty(ty)?;
        if self.types().is_sized(id) { Ok(id) } else { Err(format!("the type `{ty}` has no size")) }
    }
}

/// The sweep at the end.
impl Draft<'_> {
    /// The body, with the shape that the readers give one: printing and verifying it are safe.
    pub fn finish(mut self) -> Outcome<Body> {
        for block in self.body.layout.clone() {
            self.arrange(block);
            let terminators =
                self.body.insts(block).iter().filter(|&&inst| self.body[inst].op.is_terminator());
            if terminators.count() != 1 || self.body.terminator(block).is_none() {
                let name = self.body.name(block.into()).escape_ascii();
                return Err(format!(
                    "the block \"{name}\" needs one terminator, such as `ret` or `br`, at its end"
                ));
            }
        }
        if !self.inserted.is_empty() {
            return Err("an instruction was put before one that is no longer in the function".to_owned());
        }
        let mut replaced = std::mem::take(&mut self.replaced);
        self.body.map_values(|value| last_replacement(&mut replaced, value));
        self.forget_removed()?;
        self.body.use_list_orders.clear();
        self.ledger.finish_build(self.function, self.removed);
        Ok(self.body)
    }

    /// Puts the inserted instructions into a block, and takes the removed ones out.
    fn arrange(&mut self, block: bcforge_ir::BlockId) {
        let mut waiting = std::mem::take(self.body.insts_mut(block));
        waiting.reverse();
        // The debug records of a removed instruction pass to the next.
        let mut records = Vec::new();
        while let Some(inst) = waiting.pop() {
            if let Some(earlier) = self.inserted.remove(&inst) {
                waiting.push(inst);
                waiting.extend(earlier.into_iter().rev());
                continue;
            }
            self.add_noted_entries(inst);
            records.extend(self.body.take_records(inst));
            if !self.removed.contains(&inst) {
                records.drain(..).for_each(|record| self.body.push_record(inst, record));
                self.body.insts_mut(block).push(inst);
            }
        }
    }

    /// Refuses a use of an instruction that is in no block. In debug info, such a use becomes `poison`.
    fn forget_removed(&mut self) -> Outcome<()> {
        let placed: HashSet<InstId> = self.body.all_insts().collect();
        for user in self.body.all_insts() {
            let mut used = self.body.operands(user).iter().filter_map(|operand| operand.as_inst());
            if let Some(gone) = used.find(|inst| !placed.contains(inst)) {
                let [gone, user] = [gone, user].map(|inst| self.body[inst].op.keyword());
                return Err(format!("a removed `{gone}` is still used by a `{user}`"));
            }
        }
        let with_results = self.removed.iter().filter(|&&inst| self.body[inst].ty != TypeId::VOID);
        let poison: HashMap<Value, Value> = with_results
            .map(|&inst| (inst.into(), self.model.ctx.poison(self.body[inst].ty).into()))
            .collect();
        self.body.map_values(|value| poison.get(&value).copied().unwrap_or(value));
        Ok(())
    }
}

/// Follows a chain of replacements to its end, and shortens it for the next time.
pub(super) fn last_replacement(replaced: &mut HashMap<Value, Value>, first: Value) -> Value {
    let mut last = first;
    while let Some(&next) = replaced.get(&last) {
        last = next;
    }
    let mut link = first;
    while let Some(next) = replaced.get_mut(&link) {
        link = std::mem::replace(next, last);
    }
    last
}
