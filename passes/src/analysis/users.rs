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
        let each_use = |visit: &mut dyn FnMut(usize, InstId)| {
            for inst in body.all_insts() {
                let slots = body.operands(inst).iter().filter_map(|&operand| slot(arg_count, operand));
                slots.for_each(|slot| visit(slot, inst));
            }
        };
        let mut starts = vec![0; arg_count + body.inst_count() + 1];
        each_use(&mut |slot, _| starts[slot] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = vec![InstId::from_u32(0); total as usize];
        each_use(&mut |slot, user| {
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

fn slot(arg_count: usize, value: Value) -> Option<usize> {
    match value.kind() {
        ValueKind::Arg(number) => Some(number as usize),
        ValueKind::Inst(inst) => Some(arg_count + inst.as_u32() as usize),
        _ => None,
    }
}
