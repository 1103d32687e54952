//! The order in which to visit functions so that callees come first.

use bcforge_ir::analysis::Cfg;
use bcforge_ir::{BlockId, GlobalId, Module};

/// The functions with bodies, grouped by mutual recursion. A group comes after all that it calls directly.
///
/// This is Kosaraju's algorithm. The graph is held as a [`Cfg`], with a root that leads to every function.
pub(crate) fn bottom_up(module: &Module) -> Vec<Vec<GlobalId>> {
    let node = |id: GlobalId| BlockId::from_u32(id.as_u32());
    let count = module.globals.count();
    let root = BlockId::from_u32(count as u32);
    let mut edges = Vec::new();
    for (caller, body) in module.definitions() {
        edges.push((root, node(caller)));
        let calls = body.all_insts().filter(|&inst| body[inst].op.as_call().is_some());
        let callees = calls.filter_map(|call| module.as_global(body.operands(call)[0]));
        edges
            .extend(callees.filter(|&id| module.bodies.get(id).is_some()).map(|id| (node(caller), node(id))));
    }
    let graph = Cfg::from_edges(count + 1, Some(root), &edges);
    let mut is_placed = vec![false; count + 1];
    is_placed[count] = true;
    let mut groups = Vec::new();
    for first in graph.reverse_postorder() {
        let (mut group, mut work) = (Vec::new(), vec![first]);
        while let Some(next) = work.pop() {
            if !std::mem::replace(&mut is_placed[next.as_u32() as usize], true) {
                group.push(GlobalId::from_u32(next.as_u32()));
                work.extend(graph.predecessors(next));
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups.reverse();
    groups
}
