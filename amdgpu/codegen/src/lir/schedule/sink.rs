//! An order that computes each value just before its first use, so that few are live at once.
//!
//! Writes, and instructions that nothing nearby reads, keep their order. Each first calls up what it
//! depends on, longest chain first. Nothing moves up, and nothing passes an [`Order::Fixed`].

use smallvec::SmallVec;

use crate::lir::access::{Memories, Order};
use crate::lir::{BlockId, Def, Function, InstId};

#[derive(Default)]
struct Node {
    /// The positions of the instructions that give it operands, longest chain first.
    operands: SmallVec<[u32; 4]>,
    chain: u32,
    is_read: bool,
    is_placed: bool,
}

/// `positions` is scratch space, with an entry for each instruction of the function.
pub(super) fn order(function: &Function, block: BlockId, positions: &mut [u32]) -> Vec<InstId> {
    let insts = &function.blocks[block].insts;
    let mut order = Vec::with_capacity(insts.len());
    for stretch in insts.split_inclusive(|&id| function.inst(id).op.order() == Order::Fixed) {
        let mut nodes = graph(function, stretch, positions);
        let mut place = |nodes: &mut [Node], root: usize| visit(nodes, root, |at| order.push(stretch[at]));
        // For each memory, the loads that must be placed before the next write to it.
        let mut loads: [Vec<usize>; Memories::all().bits().count_ones() as usize] = Default::default();
        let indices = |memories: Memories| memories.iter().map(|one| one.bits().ilog2() as usize);
        for (at, &id) in stretch.iter().enumerate() {
            match function.inst(id).op.order() {
                Order::Writes(memories) => {
                    nodes[at].is_read = false;
                    for operand in nodes[at].operands.clone() {
                        place(&mut nodes, operand as usize);
                    }
                    indices(memories)
                        .for_each(|index| loads[index].drain(..).for_each(|load| place(&mut nodes, load)));
                }
                Order::Reads(memories) => indices(memories).for_each(|index| loads[index].push(at)),
                Order::Free | Order::Fixed => {}
            }
            if !nodes[at].is_read {
                place(&mut nodes, at);
            }
        }
    }
    order
}

fn graph(function: &Function, stretch: &[InstId], positions: &mut [u32]) -> Vec<Node> {
    stretch.iter().zip(0..).for_each(|(&id, at)| positions[id as usize] = at);
    let mut nodes: Vec<Node> = Vec::with_capacity(stretch.len());
    for &id in stretch {
        let position = |&arg| match function[arg].def {
            Def::Inst(producer) => {
                Some(positions[producer as usize]).filter(|&at| stretch.get(at as usize) == Some(&producer))
            }
            _ => None,
        };
        let mut operands: SmallVec<[u32; 4]> = function.inst(id).args.iter().filter_map(position).collect();
        operands.sort_by_key(|&at| std::cmp::Reverse(nodes[at as usize].chain));
        operands.iter().for_each(|&at| nodes[at as usize].is_read = true);
        let chain = operands.first().map_or(0, |&at| nodes[at as usize].chain + 1);
        nodes.push(Node { operands, chain, ..Node::default() });
    }
    nodes
}

/// Places `root` after whatever it needs that has no place yet.
fn visit(nodes: &mut [Node], root: usize, mut place: impl FnMut(usize)) {
    let mut stack: SmallVec<[(usize, usize); 16]> = smallvec::smallvec![(root, 0)];
    while let Some((at, next)) = stack.pop() {
        match nodes[at].operands.get(next) {
            _ if nodes[at].is_placed => {}
            Some(&operand) => {
                stack.push((at, next + 1));
                if !nodes[operand as usize].is_placed {
                    stack.push((operand as usize, 0));
                }
            }
            None => {
                nodes[at].is_placed = true;
                place(at);
            }
        }
    }
}
