//! The instructions that use each value.

use bcforge_ir::{Body, InstId, Value, ValueKind};

/// Uses by debug records and inside metadata do not count.
pub(crate) struct Users {
    /// The arguments have the first slots, and the instructions the rest.
    arg_count: usize,
    starts: Vec<u32>,
    users: Vec<InstId>,
}

impl Users {
    pub fn new(body: &Body) -> Users {
        let arg_count = body.params().len();
        let mut starts = vec![0; arg_count + body.inst_count() + 1];
        for_each_use(body, |slot, _| starts[slot] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = vec![InstId::from_u32(0); total as usize];
        for_each_use(body, |slot, user| {
            starts[slot] -= 1;
            users[starts[slot] as usize] = user;
        });
        Users { arg_count, starts, users }
    }

    /// One entry for each use of an instruction or argument that existed when the index was made.
    pub fn of(&self, value: Value) -> &[InstId] {
        match slot(self.arg_count, value) {
            Some(slot) => &self.users[self.starts[slot] as usize..self.starts[slot + 1] as usize],
            None => &[],
        }
    }
}

/// Visits each use with the slot of its value.
fn for_each_use(body: &Body, mut visit: impl FnMut(usize, InstId)) {
    let arg_count = body.params().len();
    body.all_insts().for_each(|inst| {
        let slots = body.operands(inst).iter().filter_map(|&operand| slot(arg_count, operand));
        slots.for_each(|slot| visit(slot, inst));
    });
}

fn slot(arg_count: usize, value: Value) -> Option<usize> {
    match value.kind() {
        ValueKind::Arg(number) => Some(number as usize),
        ValueKind::Inst(inst) => Some(arg_count + inst.as_u32() as usize),
        _ => None,
    }
}
