//! A shortcut for the analyses that sweep over a function until nothing changes.
//!
//! A sweep carries a fact across one backward edge, so a loop that hands a value down a long line of
//! parameters would need as many sweeps. Following the uses takes one step, at the price of an index.

use super::{Function, Inst, Value};

/// Most functions settle in so many sweeps, and never need the index.
pub(super) const PLAIN_SWEEPS: usize = 3;

/// Gives `mark` to each parameter that may get a value which has it, and to the results of each instruction
/// that reads such a value and `passes_on` the mark.
pub(super) fn run(function: &Function, marks: &mut [bool], mark: bool, passes_on: impl Fn(&Inst) -> bool) {
    enum User<'a> {
        Inst(&'a Inst),
        Param(Value),
    }
    let mut users: Vec<Vec<User<'_>>> = marks.iter().map(|_| Vec::new()).collect();
    for (id, block) in function.blocks.iter().enumerate() {
        for inst in function.insts(id).filter(|inst| passes_on(inst)) {
            inst.args.iter().for_each(|arg| users[arg.index()].push(User::Inst(inst)));
        }
        for edge in block.terminator.edges() {
            for (&param, arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                users[arg.index()].push(User::Param(param));
            }
        }
    }
    let mut work: Vec<usize> = (0..marks.len()).filter(|&index| marks[index] == mark).collect();
    while let Some(index) = work.pop() {
        let mut reach = |value: Value| {
            if std::mem::replace(&mut marks[value.index()], mark) != mark {
                work.push(value.index());
            }
        };
        for user in &users[index] {
            match *user {
                User::Inst(inst) => inst.results().for_each(&mut reach),
                User::Param(param) => reach(param),
            }
        }
    }
}
