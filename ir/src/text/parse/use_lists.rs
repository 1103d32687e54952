//! `uselistorder` directives.
//!
//! Every directive is checked against the number of uses. Those for local values are kept. The order
//! of a constant's uses depends on how the whole file is laid out, so those are not.

use hashbrown::HashMap;

use super::Parser;
use super::tokens::require;
use crate::error::{Error, Result};
use crate::{Body, ConstId, Constant, GlobalId, Op, TypeId, UseListOrder, Value};

/// The uses counted so far. Each part of the module is counted once, when a directive first needs it.
#[derive(Default)]
pub(super) struct UseCounts {
    of_constants: HashMap<ConstId, usize>,
    constants_counted: usize,
    globals_counted: usize,
    /// The uses within one function, of local values and constants alike.
    within: Option<(GlobalId, HashMap<Value, usize>)>,
}

impl UseCounts {
    pub(super) fn leave_function(&mut self) {
        self.within = None;
    }
}

fn uses_within(body: &Body) -> impl Iterator<Item = Value> + '_ {
    body.all_insts().flat_map(|inst| {
        // The blocks of a phi and the mask of a shuffle are no uses.
        let step = if body[inst].op == Op::Phi { 2 } else { 1 };
        let count = if body[inst].op == Op::ShuffleVector { 2 } else { usize::MAX };
        body.operands(inst).iter().copied().step_by(step).take(count)
    })
}

impl Parser<'_> {
    /// `uselistorder TYPE VALUE, { ... }`
    pub(super) fn use_list_order(&mut self) -> Result<()> {
        self.expect_word("uselistorder")?;
        let (start, (_, value)) = (self.here(), self.typed_value()?);
        let indices = self.use_list_indices()?;
        let local_uses = self.function.map_or(0, |function| self.local_uses(function, value));
        let Some(constant) = value.as_const() else {
            check_count(start, local_uses, &indices)?;
            self.body.use_list_orders.push(UseListOrder { value, indices });
            return Ok(());
        };
        let has_use_list = !self.module.ctx.constants[constant].operands().is_empty()
            || matches!(
                self.module.ctx.constants[constant],
                Constant::Global(_) | Constant::BlockAddress(..)
            );
        if has_use_list {
            check_count(start, local_uses + self.earlier_uses(constant), &indices)
        } else {
            Ok(())
        }
    }

    /// `uselistorder_bb @function, %block, { ... }`
    pub(super) fn block_use_list_order(&mut self) -> Result<()> {
        self.advance();
        let (start, address) = (self.here(), self.global_reference(TypeId::PTR)?);
        let function =
            self.module.ctx.constants.as_global(address).filter(|&id| self.module.bodies.is_defined(id));
        let function =
            function.ok_or_else(|| Error::at(start, "this must be a function that is defined above"))?;
        self.expect(b',')?;
        let (start, value) = (self.here(), self.finished_block(function)?.into());
        let indices = self.use_list_indices()?;
        check_count(start, self.local_uses(function, value), &indices)?;
        if let Some(body) = self.module.bodies.get_mut(function) {
            body.use_list_orders.push(UseListOrder { value, indices });
        }
        Ok(())
    }

    fn use_list_indices(&mut self) -> Result<Box<[u32]>> {
        self.expect(b',')?;
        let (start, mut indices) = (self.here(), Vec::new());
        self.list(b"{}", |parser| parser.u32().map(|index| indices.push(index)))?;
        require(
            UseListOrder::is_permutation(&indices),
            start,
            "the indices must be those from 0 up, each once",
        )?;
        require(!indices.is_sorted(), start, "the indices must change the order")?;
        Ok(indices.into())
    }

    fn local_uses(&mut self, function: GlobalId, value: Value) -> usize {
        let body = self.module.bodies.get(function).unwrap_or(&self.body);
        self.use_counts.within.take_if(|(counted, _)| *counted != function);
        let (_, counts) = self.use_counts.within.get_or_insert_with(|| {
            let mut counts = HashMap::new();
            uses_within(body).for_each(|used| *counts.entry(self.locals.resolve(used)).or_insert(0) += 1);
            (function, counts)
        });
        let constants = &self.module.ctx.constants;
        let pointer = constants.ty(self.module.globals[function].address());
        let address = value
            .as_block()
            .and_then(|block| constants.find(pointer, Constant::BlockAddress(function, block)));
        counts.get(&value).copied().unwrap_or(0) + usize::from(address.is_some())
    }

    /// The uses by other constants, by globals and by finished functions.
    fn earlier_uses(&mut self, constant: ConstId) -> usize {
        let (module, counts) = (&self.module, &mut self.use_counts);
        let globals =
            &module.globals.order[..module.globals.order.len() - usize::from(self.function.is_some())];
        let new_globals = &globals[counts.globals_counted..];
        let by_constants = module.ctx.constants.ids().skip(counts.constants_counted);
        let by_bodies = new_globals.iter().filter_map(|&id| module.bodies.get(id)).flat_map(uses_within);
        by_constants
            .flat_map(|id| module.ctx.constants[id].operands().iter().copied())
            .chain(new_globals.iter().flat_map(|&id| module.globals[id].operands()))
            .chain(by_bodies.filter_map(Value::as_const))
            .for_each(|used| *counts.of_constants.entry(used).or_insert(0) += 1);
        (counts.globals_counted, counts.constants_counted) =
            (globals.len(), module.ctx.constants.ids().len());
        let in_header = self.function.into_iter().flat_map(|id| module.globals[id].operands());
        counts.of_constants.get(&constant).copied().unwrap_or(0)
            + in_header.filter(|&used| used == constant).count()
    }
}

fn check_count(start: usize, uses: usize, indices: &[u32]) -> Result<()> {
    if uses == indices.len() {
        return Ok(());
    }
    Err(Error::at(start, format!("there are {} indices, but the number of uses is {uses}", indices.len())))
}
