//! Frees registers by computing values such as `x + 8` again in each later block that reads them.
//!
//! It pays where several such values come from one `x`, as the indices of a tile do: then only `x` stays
//! live between the blocks.

use hashbrown::HashMap;

use crate::lir::divergence::Divergence;
use crate::lir::{BlockId, Def, Function, InstId, IntOp, Value, cleanup};

/// Says whether it changed anything, which makes `divergence` stale.
pub(super) fn run(function: &mut Function, divergence: &Divergence) -> bool {
    let defined_in = function.defining_blocks();
    let mut sources: HashMap<Value, Value> = HashMap::new();
    for block in 0..function.blocks.len() {
        let foreign = function.uses(block).filter(|value| defined_in[value.index()] != block);
        sources.extend(foreign.filter_map(|value| Some((value, source(function, divergence, value)?))));
    }
    let mut offspring = vec![0u32; function.value_count()];
    sources.values().for_each(|source| offspring[source.index()] += 1);
    sources.retain(|_, source| offspring[source.index()] > 1);
    if sources.is_empty() {
        return false;
    }
    for block in 0..function.blocks.len() {
        copy_into(function, block, |value| {
            sources.contains_key(&value) && defined_in[value.index()] != block
        });
    }
    cleanup::remove_dead_code(function);
    true
}

/// The `x` of a value that one instruction makes from a VGPR `x` and a constant.
fn source(function: &Function, divergence: &Divergence, value: Value) -> Option<Value> {
    let ops = [IntOp::Add, IntOp::Or, IntOp::Xor];
    let (source, _) = ops.into_iter().find_map(|op| function.with_constant(value, op))?;
    (divergence.is_divergent(source) && !function[source].is_bool).then_some(source)
}

/// Gives the block its own copy of each chosen value, just before the first instruction that reads it.
fn copy_into(function: &mut Function, block: BlockId, is_chosen: impl Fn(Value) -> bool) {
    let mut copies: HashMap<Value, Value> = HashMap::new();
    let mut order: Vec<InstId> = Vec::new();
    for id in std::mem::take(&mut function.blocks[block].insts) {
        for index in 0..function.inst(id).args.len() {
            let value = function.inst(id).args[index];
            if let (true, Def::Inst(producer)) = (is_chosen(value), function[value].def) {
                let copy = *copies.entry(value).or_insert_with(|| {
                    let original = function.inst(producer).clone();
                    order.push(function.new_inst(original.op, &original.args, [false]));
                    function.inst(order[order.len() - 1]).result(0)
                });
                function.insts[id as usize].args[index] = copy;
            }
        }
        order.push(id);
    }
    function.blocks[block].insts = order;
}
