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
    let live_out = LiveOut::new(function, file, &survey);
    let values = Values::new(survey);
    let mut liveness =
        Liveness { segments: vec![Segments::new(); count], weights: vec![0.0; count], calls: vec![] };
    // Walking backwards: the end of the segment whose start has not been reached yet.
    let mut open: Vec<Option<u32>> = vec![None; count];
    let mut point = 2 * function.blocks.iter().map(|block| block.insts.len() as u32).sum::<u32>();
    let mut opened = Vec::new();
    for (index, block) in function.blocks.iter().enumerate().rev() {
        opened.extend_from_slice(live_out.of(index));
        let weight = LOOP_WEIGHT.powi(block.loop_depth.min(DEEPEST_WEIGHED_LOOP) as i32);
        opened.iter().for_each(|&var| open[var as usize] = Some(point));
        for inst in block.insts.iter().rev() {
            point -= 2;
            if matches!(inst.kind, Kind::Call) {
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
        for var in opened.drain(..) {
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

/// The variables that are live at the end of each block, in one list.
struct LiveOut {
    vars: Vec<Var>,
    /// Where the variables of each block start, and where the last end.
    starts: Vec<usize>,
}

impl LiveOut {
    fn new(function: &Function, file: File, survey: &Survey) -> LiveOut {
        let pairs = walk_back_from_uses(function, file, survey);
        let mut starts = vec![0; function.blocks.len() + 1];
        pairs.iter().for_each(|&(block, _)| starts[block as usize] += 1);
        (1..starts.len()).for_each(|block| starts[block] += starts[block - 1]);
        // Each start is now an end, and moves down as its block is filled.
        let mut vars = vec![0; pairs.len()];
        for (block, var) in pairs.into_iter().rev() {
            starts[block as usize] -= 1;
            vars[starts[block as usize]] = var;
        }
        LiveOut { vars, starts }
    }

    fn of(&self, block: usize) -> &[Var] {
        &self.vars[self.starts[block]..self.starts[block + 1]]
    }
}

/// Each block with each variable that is live at its end.
///
/// The linear graph has paths that no wave takes, on which a use is reached without its definition.
/// So the walk stops short of the blocks that stand before the first definition.
fn walk_back_from_uses(function: &Function, file: File, survey: &Survey) -> Vec<(BlockId, Var)> {
    let preds: Vec<&[BlockId]> = function.blocks.iter().map(|block| block.preds(file)).collect();
    // The uses of one variable are adjacent, so a block need only remember the latest to reach it.
    let mut reached_by = vec![Var::MAX; preds.len()];
    let (mut pairs, mut work) = (Vec::new(), Vec::new());
    for &(var, block) in &survey.exposed {
        let definitions = survey.defined_in[var as usize].as_slice();
        let Some(&first) = definitions.first() else { continue };
        work.push(block);
        while let Some(block) = work.pop() {
            for &pred in preds[block as usize] {
                if first <= pred && std::mem::replace(&mut reached_by[pred as usize], var) != var {
                    pairs.push((pred, var));
                    if definitions.binary_search(&pred).is_err() {
                        work.push(pred);
                    }
                }
            }
        }
    }
    pairs
}
