//! Where each variable is live, as segments over the numbered instructions.
//!
//! Instruction `n` reads at point `2n` and writes at point `2n + 1`.

use smallvec::SmallVec;

use crate::mir::{BlockId, File, Function, Kind, Run, Var};

/// A half-open range of points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub start: u32,
    pub end: u32,
    /// Segments with the same value hold the same bits, so they may overlap in one register.
    pub value: Var,
}

/// Sorted and disjoint.
pub(super) type Segments = SmallVec<[Segment; 1]>;

pub(super) struct Liveness {
    /// Empty for the variables of the other file, and for spilled ones.
    pub segments: Vec<Segments>,
    /// How often each variable is touched, with loops counting more.
    pub weights: Vec<f32>,
    /// The points at which calls read their arguments.
    pub calls: Vec<u32>,
}

pub(super) fn compute(function: &Function, file: File) -> Liveness {
    const LOOP_WEIGHT: f32 = 8.0;
    const DEEPEST_WEIGHED_LOOP: u32 = 8;
    let count = function.var_count();
    let wanted: Vec<bool> =
        (0..count as Var).map(|var| function.file(var) == file && function.slot(var).is_none()).collect();
    let survey = Survey::new(function, file, &wanted);
    let live_out = live_out(function, file, &survey);
    let values = Values::new(survey);
    let mut liveness =
        Liveness { segments: vec![Segments::new(); count], weights: vec![0.0; count], calls: vec![] };
    // Walking backwards: the end of the segment whose start has not been reached yet.
    let mut open: Vec<Option<u32>> = vec![None; count];
    let mut point = 2 * function.blocks.iter().map(|block| block.insts.len() as u32).sum::<u32>();
    for (block, mut opened) in function.blocks.iter().zip(live_out).rev() {
        let weight = LOOP_WEIGHT.powi(block.loop_depth.min(DEEPEST_WEIGHED_LOOP) as i32);
        opened.iter().for_each(|&var| open[var as usize] = Some(point));
        for inst in block.insts.iter().rev() {
            point -= 2;
            if inst.kind == Kind::Call {
                liveness.calls.push(point);
            }
            for (index, run) in inst.defs.iter().enumerate().filter_map(|(i, def)| Some((i, def.run()?))) {
                let start = point + u32::from(!inst.clobbers_early(index));
                for var in run.vars().filter(|&var| wanted[var as usize]) {
                    let end = open[var as usize].take().unwrap_or(point + 2);
                    let copy = inst.as_copy().filter(|(_, from)| function.file(from.first) == file);
                    let source = copy.map(|(to, from)| from.first + (var - to.first));
                    liveness.add(var, Segment { start, end, value: values.defined(var, source) });
                    liveness.weights[var as usize] += weight;
                }
            }
            inst.used().filter(|&var| wanted[var as usize]).for_each(|var| {
                liveness.weights[var as usize] += weight;
                if open[var as usize].is_none() {
                    open[var as usize] = Some(point + 1);
                    opened.push(var);
                }
            });
        }
        for var in opened {
            if let Some(end) = open[var as usize].take().filter(|&end| end > point) {
                liveness.add(var, Segment { start: point, end, value: values.root[var as usize] });
            }
        }
    }
    liveness.segments.iter_mut().for_each(|segments| segments.reverse());
    liveness.calls.reverse();
    liveness
}

impl Liveness {
    /// Segments arrive last first.
    fn add(&mut self, var: Var, segment: Segment) {
        let segments = &mut self.segments[var as usize];
        match segments.last_mut() {
            Some(next) if next.start == segment.end && next.value == segment.value => {
                next.start = segment.start
            }
            _ => segments.push(segment),
        }
    }
}

/// What one walk over the instructions finds out.
struct Survey {
    /// How often each variable is defined.
    definitions: Vec<u32>,
    /// The blocks that define each wanted variable, in order.
    defined_in: Vec<SmallVec<[BlockId; 2]>>,
    /// The wanted variables that a block reads before it defines them. Sorted.
    exposed: Vec<(Var, BlockId)>,
    /// The target and source of each copy within the file. One to the other file reaches only the active
    /// lanes, so it makes a new value.
    copies: Vec<(Run, Run)>,
}

impl Survey {
    fn new(function: &Function, file: File, wanted: &[bool]) -> Survey {
        let mut definitions = vec![0; wanted.len()];
        let mut defined_in: Vec<SmallVec<[BlockId; 2]>> = vec![SmallVec::new(); wanted.len()];
        let (mut exposed, mut copies) = (Vec::new(), Vec::new());
        // The latest block that has read or defined each variable.
        let mut seen_in = vec![BlockId::MAX; wanted.len()];
        for (block, id) in function.blocks.iter().zip(0..) {
            for inst in &block.insts {
                inst.used().filter(|&var| wanted[var as usize]).for_each(|var| {
                    if std::mem::replace(&mut seen_in[var as usize], id) != id {
                        exposed.push((var, id));
                    }
                });
                inst.defined().map(|var| var as usize).for_each(|var| {
                    definitions[var] += 1;
                    if wanted[var] && defined_in[var].last() != Some(&id) {
                        defined_in[var].push(id);
                        seen_in[var] = id;
                    }
                });
                let is_within =
                    |(to, from): &(Run, Run)| [to, from].map(|run| function.file(run.first)) == [file; 2];
                copies.extend(inst.as_copy().filter(is_within));
            }
        }
        exposed.sort_unstable();
        Survey { definitions, defined_in, exposed, copies }
    }
}

/// Sees through copies of variables that have one definition.
struct Values {
    definitions: Vec<u32>,
    root: Vec<Var>,
}

impl Values {
    fn new(Survey { definitions, copies, .. }: Survey) -> Values {
        let mut values = Values { root: (0..definitions.len() as Var).collect(), definitions };
        for (to, from) in copies.into_iter().flat_map(|(to, from)| to.vars().zip(from.vars())) {
            if values.definitions[to as usize] == 1 {
                values.root[to as usize] = values.defined(to, Some(from));
            }
        }
        values
    }

    /// The value that `var` gets from a definition, which may be a copy of `source`.
    fn defined(&self, var: Var, source: Option<Var>) -> Var {
        match source {
            Some(source) if self.definitions[source as usize] == 1 => self.root[source as usize],
            _ => var,
        }
    }
}

/// The variables that are live at the end of each block, found by walking back from each use.
///
/// The linear graph has paths that no wave takes, on which a use is reached without its definition.
/// So the walk stops short of the blocks that stand before the first definition.
fn live_out(function: &Function, file: File, survey: &Survey) -> Vec<Vec<Var>> {
    let mut live_out: Vec<Vec<Var>> = vec![Vec::new(); function.blocks.len()];
    let mut work = Vec::new();
    for &(var, block) in &survey.exposed {
        let definitions = &survey.defined_in[var as usize];
        work.push(block);
        while let Some(block) = work.pop() {
            for &pred in function.blocks[block as usize].preds(file) {
                let list = &mut live_out[pred as usize];
                if definitions.first().is_some_and(|&first| first <= pred) && list.last() != Some(&var) {
                    list.push(var);
                    if definitions.binary_search(&pred).is_err() {
                        work.push(pred);
                    }
                }
            }
        }
    }
    live_out
}
