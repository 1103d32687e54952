//! Checks the form of low IR whose blocks are in their final order.

use super::loops::Loops;
use super::{Def, Function, Op, Template, Value};
use crate::dominators::Dominators;

pub(crate) fn run(function: &Function, loops: &Loops) -> Result<(), String> {
    let preds = function.predecessors();
    for shape in &loops.list {
        if preds[shape.header][..] != [shape.header - 1, shape.latch] || shape.header == shape.latch {
            return Err(format!(
                "the loop at block {} has edges from {:?}",
                shape.header, preds[shape.header]
            ));
        }
    }
    let dominators = Dominators::new(preds.iter().map(|preds| preds.iter().copied()));
    let defined_in = function.defining_blocks();
    let mut is_defined = vec![false; function.value_count()];
    for (id, block) in function.blocks.iter().enumerate() {
        let is_available = |value: Value, is_defined: &[bool]| {
            matches!(function[value].def, Def::Const(_) | Def::Undef)
                || (is_defined[value.index()]
                    && dominators.common(id, defined_in[value.index()]) == defined_in[value.index()])
        };
        block.params.iter().for_each(|param| is_defined[param.index()] = true);
        for inst in function.insts(id) {
            let expected = match &inst.op {
                Op::Machine(template) => Template::slot_of_each(&template.srcs).count(),
                _ => inst.args.len(),
            };
            if inst.args.len() != expected || !inst.args.iter().all(|&arg| is_available(arg, &is_defined)) {
                return Err(format!("an operand is missing in block {id}: {inst:?}"));
            }
            inst.results().for_each(|result| is_defined[result.index()] = true);
        }
        let edges = block.terminator.edges();
        for edge in edges {
            let kinds =
                |values: &[Value]| values.iter().map(|&value| function[value].is_bool).collect::<Vec<_>>();
            let is_back_edge =
                edges.len() == 1 && loops.around(id).any(|(_, l)| (l.latch, l.header) == (id, edge.target));
            if kinds(&edge.args) != kinds(&function.blocks[edge.target].params)
                || !edge
                    .args
                    .iter()
                    .copied()
                    .chain(block.terminator.condition())
                    .all(|v| is_available(v, &is_defined))
                || (edge.target <= id && !is_back_edge)
                || (edges.len() == 2 && edges[0].target == edges[1].target)
            {
                return Err(format!("the edge from block {id} is malformed: {edge:?}"));
            }
        }
    }
    Ok(())
}
