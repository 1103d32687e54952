//! Removes what lowering leaves behind: empty blocks, parameters with one value, and dead code.

use super::{Block, BlockId, Def, Function, Terminator, Value, Words};

/// A chain of parameters that runs against the order of the blocks loses one link to each sweep. What is
/// left after so many costs only copies.
const MOST_SWEEPS: usize = 16;

pub(crate) fn run(function: &mut Function) {
    function.reorder(&reachable_blocks(function));
    remove_trivial_params(function);
    remove_dead_code(function);
    bypass_empty_blocks(function);
    function.reorder(&reachable_blocks(function));
}

/// In an order that has each block after one of its predecessors.
fn reachable_blocks(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = vec![0];
    let mut next = 0;
    while let Some(&block) = order.get(next) {
        let targets = function.blocks[block].terminator.edges().iter().map(|edge| edge.target);
        order.extend(targets.filter(|&target| !std::mem::replace(&mut seen[target], true)));
        next += 1;
    }
    order
}

/// What each parameter is given.
struct Incoming {
    /// By value, the position of its latest link, counting from one.
    latest: Vec<u32>,
    /// An argument, and the position of the link before it.
    links: Vec<(Value, u32)>,
}

impl Incoming {
    fn new(function: &Function) -> Incoming {
        let (mut latest, mut links) = (vec![0; function.value_count()], Vec::new());
        for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
            for (param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                links.push((arg, latest[param.index()]));
                latest[param.index()] = links.len() as u32;
            }
        }
        Incoming { latest, links }
    }

    fn of(&self, param: Value) -> impl Iterator<Item = Value> {
        let link = |position: u32| Some(self.links[position.checked_sub(1)? as usize]);
        std::iter::successors(link(self.latest[param.index()]), move |&(_, before)| link(before))
            .map(|(arg, _)| arg)
    }
}

/// Redirects the uses of a parameter that only ever gets one value. It is then dead.
fn remove_trivial_params(function: &mut Function) {
    let incoming = Incoming::new(function);
    if incoming.links.is_empty() {
        return;
    }
    let mut replacement: Vec<Value> = (0..function.value_count() as u32).map(Value).collect();
    let resolve = |replacement: &[Value], mut value: Value| {
        while replacement[value.index()] != value {
            value = replacement[value.index()];
        }
        value
    };
    let mut changed = true;
    for _ in 0..MOST_SWEEPS {
        if !std::mem::take(&mut changed) {
            break;
        }
        for &param in function.blocks.iter().flat_map(|block| &block.params) {
            let mut values =
                incoming.of(param).map(|arg| resolve(&replacement, arg)).filter(|&arg| arg != param);
            let only = values.next().filter(|&first| values.all(|other| other == first));
            if let Some(only) = only.filter(|_| replacement[param.index()] == param) {
                (replacement[param.index()], changed) = (only, true);
            }
        }
    }
    (0..function.blocks.len())
        .for_each(|block| function.map_uses(block, |value| resolve(&replacement, value)));
}

fn live_values(function: &Function) -> Vec<bool> {
    let incoming = Incoming::new(function);
    let mut is_live = vec![false; function.value_count()];
    let mut work: Vec<Value> = Vec::new();
    let mut mark = |value: Value, work: &mut Vec<Value>| {
        if !std::mem::replace(&mut is_live[value.index()], true) {
            work.push(value);
        }
    };
    for (id, block) in function.blocks.iter().enumerate() {
        for inst in function.insts(id).filter(|inst| inst.op.has_effects()) {
            inst.args.iter().for_each(|&arg| mark(arg, &mut work));
        }
        block.terminator.condition().into_iter().for_each(|condition| mark(condition, &mut work));
    }
    while let Some(value) = work.pop() {
        match function[value].def {
            Def::Inst(id) => function.inst(id).args.iter().for_each(|&arg| mark(arg, &mut work)),
            Def::Param => incoming.of(value).for_each(|arg| mark(arg, &mut work)),
            Def::Const(_) | Def::Undef => {}
        }
    }
    is_live
}

pub(super) fn remove_dead_code(function: &mut Function) {
    let is_live = live_values(function);
    // The old parameters of the blocks that lose some.
    let old_params = |block: &Block| match block.params.iter().all(|param| is_live[param.index()]) {
        true => Words::new(),
        false => Words::from_slice(&block.params),
    };
    let params: Vec<Words> = function.blocks.iter().map(old_params).collect();
    for block in &mut function.blocks {
        block.insts.retain(|&id| {
            let inst = &function.insts[id as usize];
            inst.op.has_effects() || inst.results().any(|result| is_live[result.index()])
        });
        block.params.retain(|param| is_live[param.index()]);
        for edge in block.terminator.edges_mut().iter_mut().filter(|edge| !params[edge.target].is_empty()) {
            let mut params = params[edge.target].iter();
            edge.args.retain(|_| params.next().is_some_and(|param| is_live[param.index()]));
        }
    }
}

fn bypass_empty_blocks(function: &mut Function) {
    for block in (0..function.blocks.len()).rev() {
        for index in 0..function.blocks[block].terminator.edges().len() {
            let edges = function.blocks[block].terminator.edges();
            let target = &function.blocks[edges[index].target];
            if let Terminator::Jump(onward) = &target.terminator
                && target.insts.is_empty()
                && target.params.is_empty()
                && edges.iter().all(|edge| edge.target != onward.target)
            {
                function.blocks[block].terminator.edges_mut()[index] = onward.clone();
            }
        }
    }
}
