//! Serves a divergent operand that must be in SGPRs, by a loop over the values that it has.
//!
//! Each round takes the value of the first remaining lane, and runs the instruction for all the
//! lanes that share it. Those lanes then leave.

use super::builder::Builder;
use super::divergence::Divergence;
use super::loops::Loops;
use super::{BlockId, Def, Edge, Function, Inst, Op, Predicate, Slot, Template, Words};

/// Returns whether anything changed, which makes the analyses stale.
pub(crate) fn run(function: &mut Function, loops: &Loops, divergence: &Divergence) -> bool {
    let mut sites: Vec<(BlockId, usize, Vec<usize>)> = Vec::new();
    for block in 0..function.blocks.len() {
        for (position, inst) in function.insts(block).enumerate() {
            let Op::Machine(template) = &inst.op else { continue };
            let is_due = |&(index, slot): &(usize, Slot)| {
                matches!(slot, Slot::Uniform(_)) && divergence.is_divergent_in(loops, inst.args[index], block)
            };
            let slots = Template::slot_of_each(&template.srcs).enumerate();
            let operands: Vec<usize> = slots.filter(is_due).map(|(index, _)| index).collect();
            if !operands.is_empty() {
                sites.push((block, position, operands));
            }
        }
    }
    let mut builder = Builder::resume(std::mem::take(function));
    // From the back, so that splitting a block leaves the earlier positions as they are.
    sites
        .iter()
        .rev()
        .for_each(|(block, position, operands)| wrap(&mut builder, *block, *position, operands));
    *function = builder.function;
    !sites.is_empty()
}

fn wrap(builder: &mut Builder, block: BlockId, position: usize, operands: &[usize]) {
    let [header, serve, join, after] = std::array::from_fn(|_| builder.new_block());
    let function = &mut builder.function;
    function.blocks[after].insts = function.blocks[block].insts.split_off(position + 1);
    function.blocks[after].terminator = std::mem::take(&mut function.blocks[block].terminator);
    let id = function.blocks[block].insts.remove(position);
    let results: Words = function.inst(id).results().collect();
    let Inst { op, mut args, .. } = function.inst(id).clone();
    // The old results become the parameters of the join, so their uses need no change.
    results.iter().for_each(|result| function.values[result.index()].def = Def::Param);
    function.blocks[join].params = results.clone();
    let kinds: Vec<bool> = results.iter().map(|&result| builder.is_bool(result)).collect();
    builder.switch_to(block);
    builder.jump(header, &[]);

    builder.switch_to(header);
    let mut is_served = builder.truth(true);
    for &index in operands {
        let chosen = builder.first_lane(args[index]);
        let is_same = builder.compare(Predicate::Eq, args[index], chosen);
        (args[index], is_served) = (chosen, builder.and(is_served, is_same));
    }
    let unserved: Words = kinds.iter().map(|&is_bool| builder.undef(is_bool)).collect();
    builder.branch(is_served, Edge::new(serve, &[]), Edge::new(join, &unserved));

    builder.switch_to(serve);
    let served = builder.append(op, &args, kinds);
    builder.jump(join, &served);

    builder.switch_to(join);
    builder.branch(is_served, Edge::new(after, &[]), Edge::new(header, &[]));
}
