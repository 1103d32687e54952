//! Where each variable is live, as segments over the numbered instructions.
//!
//! Instruction `n` reads at point `2n` and writes at point `2n + 1`.

use smallvec::SmallVec;

use super::live_out::{Bound, LiveOut};
use crate::mir::{BlockId, Constraint, File, Function, Inst, Kind, Run, Var};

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

/// What the allocation of one file has to do with a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    OtherFile,
    Spilled,
    Wanted,
}

pub(super) fn compute(function: &Function, file: File) -> Liveness {
    const LOOP_WEIGHT: f32 = 8.0;
    const DEEPEST_WEIGHED_LOOP: u32 = 8;
    let count = function.var_count();
    let mut roles = vec![Role::OtherFile; count];
    for group in function.groups.iter().filter(|group| group.file == file) {
        let role = if let Constraint::Slot(_) = group.constraint { Role::Spilled } else { Role::Wanted };
        group.run.vars().for_each(|var| roles[var as usize] = role);
    }
    let survey = Survey::new(function, &roles);
    let live_out = LiveOut::new(function, file, &survey.exposed, &survey.defined_in);
    let segments = std::iter::repeat_with(Segments::new).take(count).collect();
    let mut sweep = Sweep {
        roles,
        values: Values::new(survey),
        liveness: Liveness { segments, weights: vec![0.0; count], calls: vec![] },
        open: vec![CLOSED; count],
        opened: Vec::new(),
        point: 2 * function.blocks.iter().map(|block| block.insts.len() as u32).sum::<u32>(),
    };
    for (index, block) in function.blocks.iter().enumerate().rev() {
        let weight = LOOP_WEIGHT.powi(block.loop_depth.min(DEEPEST_WEIGHED_LOOP) as i32);
        live_out.bounds(index).iter().for_each(|&bound| sweep.end_of_block(bound));
        block.insts.iter().rev().for_each(|inst| sweep.inst(inst, weight));
        while let Some(var) = sweep.opened.pop() {
            sweep.close_here(var);
        }
    }
    let mut liveness = sweep.liveness;
    liveness.segments.iter_mut().for_each(|segments| segments.reverse());
    liveness.calls.reverse();
    liveness
}

/// In place of the end of a segment.
const CLOSED: u32 = u32::MAX;

/// A walk from the last instruction to the first.
struct Sweep {
    roles: Vec<Role>,
    values: Values,
    liveness: Liveness,
    /// For each variable, the end of the segment whose start has not been reached yet.
    open: Vec<u32>,
    /// The variables whose segments stop at the start of this block, at the latest.
    opened: Vec<Var>,
    point: u32,
}

impl Sweep {
    fn end_of_block(&mut self, bound: Bound) {
        let (Bound::First(var) | Bound::Last(var)) = bound;
        if let Bound::First(_) = bound {
            self.close_here(var);
            self.opened.push(var);
        }
        self.open[var as usize] = self.point;
    }

    /// Starts the variable's open segment at the start of a block.
    fn close_here(&mut self, var: Var) {
        let end = std::mem::replace(&mut self.open[var as usize], CLOSED);
        if end != CLOSED && end > self.point {
            self.liveness.add(var, Segment { start: self.point, end, value: self.values.root[var as usize] });
        }
    }

    fn inst(&mut self, inst: &Inst, weight: f32) {
        self.point -= 2;
        let point = self.point;
        if matches!(inst.kind, Kind::Call) {
            self.liveness.calls.push(point);
        }
        let role = |run: &Run| self.roles[run.first as usize];
        for (index, def) in inst.defs.iter().enumerate() {
            let Some(run) = def.run().filter(|run| role(run) == Role::Wanted) else { continue };
            let start = point + u32::from(!inst.clobbers_early(index));
            let copied = inst.as_copy().map(|(_, from)| from).filter(|from| role(from) != Role::OtherFile);
            for var in run.vars() {
                let end = match std::mem::replace(&mut self.open[var as usize], CLOSED) {
                    CLOSED => point + 2,
                    end => end,
                };
                let source = copied.map(|from| from.first + (var - run.first));
                self.liveness.add(var, Segment { start, end, value: self.values.defined(var, source) });
                self.liveness.weights[var as usize] += weight;
            }
        }
        for run in inst.used_runs().filter(|run| role(run) == Role::Wanted) {
            for var in run.vars() {
                self.liveness.weights[var as usize] += weight;
                if self.open[var as usize] == CLOSED {
                    self.open[var as usize] = point + 1;
                    self.opened.push(var);
                }
            }
        }
    }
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
    /// How often each variable of the file is defined.
    definitions: Vec<u32>,
    /// The wanted variables that a block reads before it defines them. Sorted.
    exposed: Vec<(Var, BlockId)>,
    /// The blocks that define those variables. Sorted.
    defined_in: Vec<(Var, BlockId)>,
    /// The target and source of each copy within the file. One to the other file reaches only the active
    /// lanes, so it makes a new value.
    copies: Vec<(Run, Run)>,
}

impl Survey {
    fn new(function: &Function, roles: &[Role]) -> Survey {
        let role = |run: &Run| roles[run.first as usize];
        let mut definitions = vec![0; roles.len()];
        let (mut exposed, mut copies) = (Vec::new(), Vec::new());
        let mut defined_in = Vec::with_capacity(roles.iter().filter(|&&role| role == Role::Wanted).count());
        // The latest block that has read or defined each variable.
        let mut seen_in = vec![BlockId::MAX; roles.len()];
        for (block, id) in function.blocks.iter().zip(0..) {
            for inst in &block.insts {
                for run in inst.used_runs().filter(|run| role(run) == Role::Wanted) {
                    for var in run.vars() {
                        if std::mem::replace(&mut seen_in[var as usize], id) != id {
                            exposed.push((var, id));
                        }
                    }
                }
                for run in inst.defined_runs().filter(|run| role(run) != Role::OtherFile) {
                    for var in run.vars() {
                        definitions[var as usize] += 1;
                        seen_in[var as usize] = id;
                        defined_in.push((var, id));
                    }
                    copies.extend(inst.as_copy().filter(|(_, from)| role(from) != Role::OtherFile));
                }
            }
        }
        let mut is_exposed = vec![false; roles.len()];
        exposed.iter().for_each(|&(var, _)| is_exposed[var as usize] = true);
        defined_in.retain(|&(var, _)| is_exposed[var as usize]);
        for list in [&mut exposed, &mut defined_in] {
            list.sort_unstable_by_key(|&(var, block)| u64::from(var) << BlockId::BITS | u64::from(block));
        }
        Survey { definitions, exposed, defined_in, copies }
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
