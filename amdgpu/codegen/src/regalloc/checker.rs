//! Proves an allocation right, with none of the allocator's analyses.
//!
//! It runs the function on symbols: each register and slot holds the set of variables whose current
//! value it has. A definition replaces the set, a copy carries it along, a call empties the
//! registers that it destroys, and a join keeps what all its edges agree on. At the fixed point every
//! use must find its variable in its place.

use std::collections::{BTreeMap, BTreeSet};

use bitvec::vec::BitVec;

use super::{Allocation, Pool, alignment};
use crate::mir::{Constraint, File, Function, Inst, Kind, Run, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(u16),
    Slot(u32),
}

#[derive(Clone, PartialEq)]
struct State {
    holds: BTreeMap<Place, BTreeSet<Var>>,
    /// The variables that some path has defined. Other paths have no say about them at a join.
    defined: BitVec,
}

impl State {
    fn has(&self, place: Place, var: Var) -> bool {
        self.holds.get(&place).is_some_and(|vars| vars.contains(&var))
    }

    fn join(mut self, other: &State) -> State {
        for (&place, vars) in &mut self.holds {
            vars.retain(|&var| other.has(place, var) || !other.defined[var as usize]);
        }
        for (&place, vars) in &other.holds {
            self.holds
                .entry(place)
                .or_default()
                .extend(vars.iter().filter(|&&var| !self.defined[var as usize]));
        }
        self.holds.retain(|_, vars| !vars.is_empty());
        self.defined |= &other.defined;
        self
    }

    fn define(&mut self, var: Var, place: Place, source: Option<(Var, Place)>) {
        let mut contents = source.and_then(|(_, from)| self.holds.get(&from)).cloned().unwrap_or_default();
        for vars in self.holds.values_mut() {
            match source {
                Some((source, _)) if vars.contains(&source) => vars.insert(var),
                _ => vars.remove(&var),
            };
        }
        contents.insert(var);
        self.holds.insert(place, contents);
        self.defined.set(var as usize, true);
    }
}

struct Checker<'a> {
    function: &'a Function,
    pool: &'a Pool,
    allocation: &'a Allocation,
    /// The first block that defines each variable.
    born_in: Vec<usize>,
}

pub(crate) fn run(function: &Function, pool: &Pool, allocation: &Allocation) -> Result<(), String> {
    let mut born_in = vec![usize::MAX; function.var_count()];
    for (index, block) in function.blocks.iter().enumerate().rev() {
        block.insts.iter().flat_map(Inst::defined).for_each(|var| born_in[var as usize] = index);
    }
    let checker = Checker { function, pool, allocation, born_in };
    let mut outs: Vec<Option<State>> = vec![None; function.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in function.blocks.iter().enumerate() {
            let mut state = checker.state_at(index, &outs);
            for inst in &block.insts {
                // States only lose knowledge, so a fault in an early round is a fault in the last.
                checker
                    .step(inst, &mut state)
                    .map_err(|what| format!("{what} in block {index}: {inst:?}"))?;
            }
            changed |= outs[index].as_ref() != Some(&state);
            outs[index] = Some(state);
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn state_at(&self, block: usize, outs: &[Option<State>]) -> State {
        let empty = State { holds: BTreeMap::new(), defined: BitVec::repeat(false, self.born_in.len()) };
        let preds = self.function.blocks[block].preds(self.pool.file);
        let mut state =
            preds.iter().filter_map(|&pred| outs[pred as usize].as_ref()).fold(empty, State::join);
        if preds.iter().any(|&pred| pred as usize >= block) {
            // What a loop defines does not reach its next iteration.
            let is_older = |var: usize| self.born_in[var] < block;
            state.holds.values_mut().for_each(|vars| vars.retain(|&var| is_older(var as usize)));
            (0..self.born_in.len())
                .filter(|&var| !is_older(var))
                .for_each(|var| state.defined.set(var, false));
        }
        state
    }

    fn place(&self, var: Var) -> Place {
        match self.function.slot(var) {
            Some(slot) => Place::Slot(slot),
            None => Place::Register(self.allocation.reg(Run { first: var, count: 1 }).index()),
        }
    }

    fn is_ours(&self, var: Var) -> bool {
        self.function.file(var) == self.pool.file
    }

    fn step(&self, inst: &Inst, state: &mut State) -> Result<(), String> {
        self.check_constraints(inst).map_err(str::to_owned)?;
        if let Some(var) = inst.used().find(|&var| self.is_ours(var) && !state.has(self.place(var), var)) {
            return Err(format!("{:?} has lost variable {var}", self.place(var)));
        }
        if inst.kind == Kind::Call {
            state.holds.retain(
                |place, _| !matches!(*place, Place::Register(r) if !self.pool.preserved[usize::from(r)]),
            );
        }
        let copy = inst.as_copy().filter(|(_, from)| self.is_ours(from.first));
        let mut vars: Vec<Var> = inst.defined().filter(|&var| self.is_ours(var)).collect();
        if copy.is_some_and(|(to, from)| self.place(to.first) > self.place(from.first)) {
            vars.reverse();
        }
        for var in vars {
            let source = copy.map(|(to, from)| from.first + (var - to.first));
            state.define(var, self.place(var), source.map(|source| (source, self.place(source))));
        }
        Ok(())
    }

    fn check_constraints(&self, inst: &Inst) -> Result<(), &'static str> {
        let in_register = |run: &Run| self.is_ours(run.first) && self.function.slot(run.first).is_none();
        let reg = |operand: &crate::mir::Operand| {
            operand.run().filter(in_register).map(|run| self.allocation.reg(run))
        };
        for run in inst.defs.iter().chain(&inst.srcs).filter_map(|operand| operand.run()).filter(in_register)
        {
            let (first, group) = (self.allocation.reg(run).index(), self.function.group(run.first));
            if run.vars().zip(first..).any(|(var, index)| self.place(var) != Place::Register(index)) {
                return Err("a tuple is scattered");
            }
            let is_right = match group.constraint {
                Constraint::Fixed(fixed) => self.allocation.reg(group.run) == fixed,
                _ => {
                    let whole = self.allocation.reg(run);
                    let is_vcc = self.pool.file == File::Scalar && whole.overlaps(bcforge_isa::Reg::VCC);
                    (is_vcc || whole.indices().all(|index| self.pool.order.contains(&(index as u16))))
                        && usize::from(first)
                            % alignment(self.pool.file, run.count.into(), self.pool.aligned_vgprs)
                            == 0
                }
            };
            if !is_right {
                return Err("an operand is in registers that it may not have");
            }
        }
        let start = |operand: &crate::mir::Operand| reg(operand).map(|reg| reg.index());
        if inst
            .tied
            .iter()
            .any(|&(def, src)| start(&inst.defs[def as usize]) != start(&inst.srcs[src as usize]))
        {
            return Err("tied operands differ");
        }
        let is_fixed = |operand: &crate::mir::Operand| {
            operand
                .run()
                .is_some_and(|run| matches!(self.function.group(run.first).constraint, Constraint::Fixed(_)))
        };
        for (index, def) in inst.defs.iter().enumerate().filter(|&(index, _)| inst.clobbers_early(index)) {
            let others = inst
                .srcs
                .iter()
                .chain(&inst.defs[..index])
                .filter(|other| !(is_fixed(def) && is_fixed(other)));
            if others.filter_map(reg).any(|other| reg(def).is_some_and(|def| def.overlaps(other))) {
                return Err("an early result overlaps another operand");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use bcforge_isa::{Reg, op};

    use super::*;
    use crate::mir::{Block, Operand};
    use crate::regalloc::{NO_REGS, allocate};

    /// `a` is defined before a loop and read at its top. `b` lives only further down the loop.
    fn looping(middle: Kind) -> (Function, Pool, Allocation, [Run; 2]) {
        let mut function = Function::default();
        let [a, b] = [(); 2].map(|()| function.new_run(File::Scalar, 1, Constraint::Free));
        let read =
            |run: Run| Inst::new(Kind::machine(op::S_CMP_EQ_U32), &[], &[run.into(), Operand::Const(0)]);
        let body = vec![read(a), Inst::new(middle, &[], &[]), Inst::copy(b, Operand::Const(2)), read(b)];
        function.blocks = vec![
            Block { insts: vec![Inst::copy(a, Operand::Const(1))], ..Block::default() },
            Block { insts: body, linear_preds: [0, 1].into(), ..Block::default() },
        ];
        let mut preserved = NO_REGS;
        preserved[2] = true;
        let pool = Pool { file: File::Scalar, order: vec![0, 1, 2], preserved, aligned_vgprs: false };
        let mut allocation = Allocation::default();
        assert_eq!(allocate(&mut function, &pool, &mut allocation), Ok(0));
        assert_eq!(run(&function, &pool, &allocation), Ok(()));
        (function, pool, allocation, [a, b])
    }

    #[test]
    fn finds_a_value_that_is_overwritten_before_the_back_edge() {
        let (function, pool, mut allocation, [a, b]) = looping(Kind::machine(op::S_NOP));
        allocation.index[b.first as usize] = allocation.index[a.first as usize];
        assert!(run(&function, &pool, &allocation).unwrap_err().contains("has lost variable 0"));
    }

    #[test]
    fn finds_a_value_that_a_call_destroys() {
        let (function, pool, mut allocation, [a, _]) = looping(Kind::Call);
        assert_eq!(allocation.reg(a), Reg::sgpr(2, 1));
        allocation.index[a.first as usize] = 1;
        assert!(run(&function, &pool, &allocation).unwrap_err().contains("has lost variable 0"));
    }

    #[test]
    fn finds_a_register_outside_the_pool() {
        let (function, pool, mut allocation, [_, b]) = looping(Kind::machine(op::S_NOP));
        allocation.index[b.first as usize] = 32;
        assert!(run(&function, &pool, &allocation).unwrap_err().contains("may not have"));
    }
}
