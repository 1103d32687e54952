//! Runs instructions with other lanes than control flow makes active, as [`Lanes`] requests.
//!
//! **Helpers.** A shader that needs derivatives starts with whole quads, and control flow steers the
//! helper lanes like any other. What changes memory or exports runs with just the *live* lanes. The
//! helpers are dropped for good at the first place after the last need that all lanes pass together.
//!
//! **Strict values.** What a strict request reads is computed with whole quads or the whole wave, and so is
//! what that reads in turn. Such results fill lanes that may be waiting elsewhere, so they move to
//! [`File::WholeWave`]. The chain ends at values that are only defined for the active lanes.

use bcforge_isa::{Class, Effects, Op, Reg, op, slot};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Constraint, File, Function, Inst, Kind, Lanes, Operand, Run, Var};
use crate::abi::SCRATCH_RESOURCE;
use crate::subtarget::Subtarget;

/// The lanes that run an instruction. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Live,
    Active,
    Quads,
    Wave,
}

/// A block, and a position in it.
type Place = (usize, usize);

pub(crate) fn run(function: &mut Function, subtarget: &Subtarget) {
    if !function.insts().any(|inst| matches!(inst.kind, Kind::Lanes(_)) || is_parameter_load(inst)) {
        return;
    }
    let strict = mark_strict(function);
    let mut modes = separate_files(function, strict);
    let last_need = places(function).filter(|&at| request(function, at) == Some(Lanes::NeedQuads)).last();
    let asks_who_lives = |inst: &Inst| matches!(inst.kind, Kind::Lanes(Lanes::Retire { .. } | Lanes::Live));
    let live = (last_need.is_some() || function.insts().any(asks_who_lives))
        .then(|| function.new_run(File::Scalar, subtarget.mask_dwords().into(), Constraint::Free));
    let mut rewriter =
        Rewriter { function, subtarget, live, last_need, has_helpers: false, changed: None, out: Vec::new() };
    let mut helpers_after = vec![false; modes.len()];
    for (index, modes) in modes.iter_mut().enumerate() {
        let block = &rewriter.function.blocks[index];
        // A gate may restore lanes that were saved while the helpers still ran.
        let has_gate = index > 0 && rewriter.function.blocks[index - 1].logical_preds.is_empty() && index > 1;
        rewriter.has_helpers = (has_gate && block.is_top_level && last_need.is_some())
            || block.logical_preds.iter().any(|&pred| helpers_after[pred as usize]);
        rewriter.block(index, std::mem::take(modes));
        helpers_after[index] = rewriter.has_helpers;
    }
}

fn places(function: &Function) -> impl Iterator<Item = Place> + '_ {
    function.blocks.iter().enumerate().flat_map(|(id, block)| (0..block.insts.len()).map(move |at| (id, at)))
}

fn inst_at(function: &Function, (block, at): Place) -> &Inst {
    &function.blocks[block].insts[at]
}

fn request(function: &Function, place: Place) -> Option<Lanes> {
    if let Kind::Lanes(request) = inst_at(function, place).kind { Some(request) } else { None }
}

/// It spreads a parameter over the lanes of each quad.
fn is_parameter_load(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Machine { op, .. } if op.class() == Class::LdsDirect)
}

/// Whether running an instruction with more lanes changes nothing for the active ones.
fn may_be_strict(function: &Function, inst: &Inst) -> bool {
    let is_ordinary = |var: Var| {
        let group = function.group(var);
        !group.merges_lanes && (group.file == File::Scalar || group.constraint == Constraint::Free)
    };
    let is_repeatable = match inst.kind {
        Kind::Machine { op, .. } => op != op::V_READFIRSTLANE_B32 && !op.effects().contains(Effects::STORES),
        Kind::Copy | Kind::Asm(_) | Kind::Lanes(Lanes::FromQuads | Lanes::FromWave) => true,
        _ => false,
    };
    is_repeatable && inst.defined().all(is_ordinary)
}

/// The mode of each instruction that strict requests reach.
fn mark_strict(function: &Function) -> HashMap<Place, Mode> {
    let mut definitions: Vec<SmallVec<[Place; 1]>> = vec![SmallVec::new(); function.var_count()];
    let (mut work, mut strict): (Vec<(Var, Mode)>, _) = (Vec::new(), HashMap::new());
    for place in places(function) {
        let inst = inst_at(function, place);
        inst.defined().for_each(|var| definitions[var as usize].push(place));
        match request(function, place) {
            Some(Lanes::FromQuads) => work.extend(inst.used().map(|var| (var, Mode::Quads))),
            Some(Lanes::FromWave) => work.extend(inst.used().map(|var| (var, Mode::Wave))),
            Some(Lanes::SetInactive) => work.extend(inst.used().last().map(|var| (var, Mode::Wave))),
            _ if is_parameter_load(inst) => work.extend(inst.defined().map(|var| (var, Mode::Quads))),
            _ => {}
        }
    }
    while let Some((var, mode)) = work.pop() {
        for &place in &definitions[var as usize] {
            let inst = inst_at(function, place);
            if may_be_strict(function, inst) && strict.get(&place).is_none_or(|&known| known < mode) {
                strict.insert(place, mode);
                work.extend(inst.used().map(|var| (var, mode)));
            }
        }
    }
    strict
}

/// Moves strict results to their own file, and adds the copies between the files. Returns the mode of
/// each instruction.
fn separate_files(function: &mut Function, strict: HashMap<Place, Mode>) -> Vec<Vec<Mode>> {
    let fills_inactive =
        |&place: &Place| strict.contains_key(&place) || request(function, place) == Some(Lanes::SetInactive);
    let results = places(function)
        .filter(fills_inactive)
        .flat_map(|at| inst_at(function, at).defined().map(move |var| (var, at.0)));
    let mut born_in: HashMap<Var, usize> = results.collect();
    born_in.retain(|&var, _| function.file(var) != File::Scalar);
    for &var in born_in.keys() {
        let group = function.group_index(var);
        function.groups[group].file = File::WholeWave;
    }
    let shadows = shadow_escaping(function, &strict, &born_in);
    let mut modes = Vec::new();
    for block in 0..function.blocks.len() {
        let mut out: Vec<(Inst, Mode)> = Vec::new();
        for (at, mut inst) in std::mem::take(&mut function.blocks[block].insts).into_iter().enumerate() {
            let mode = strict.get(&(block, at)).copied().unwrap_or(Mode::Active);
            for src in inst.srcs.iter_mut().filter(|_| mode != Mode::Active) {
                // Reloading it from a spill slot with more lanes would overwrite theirs.
                let may_spill = |run: &Run| {
                    function.file(run.first) == File::Vector
                        && function.group(run.first).constraint == Constraint::Free
                };
                if let Some(run) = src.run().filter(may_spill) {
                    let copy = function.new_run(File::WholeWave, run.count.into(), Constraint::Free);
                    out.push((Inst::copy(copy, run), Mode::Active));
                    *src = copy.into();
                }
            }
            let kept = inst
                .defined()
                .filter_map(|var| Some(Inst::copy(*shadows.get(&var)?, Run { first: var, count: 1 })));
            let kept: SmallVec<[Inst; 1]> = kept.collect();
            out.push((inst, mode));
            out.extend(kept.into_iter().map(|copy| (copy, Mode::Active)));
        }
        let block_modes;
        (function.blocks[block].insts, block_modes) = out.into_iter().unzip();
        modes.push(block_modes);
    }
    modes
}

/// Lanes that have left a loop expect its values to stay as they were, but a strict instruction goes on
/// writing them. Ordinary uses after the loop therefore get an ordinary copy, which this returns.
fn shadow_escaping(
    function: &mut Function,
    strict: &HashMap<Place, Mode>,
    born_in: &HashMap<Var, usize>,
) -> HashMap<Var, Run> {
    // For each block, the first one after the loop that it is in.
    let mut after_loop = vec![usize::MAX; function.blocks.len()];
    let mut open: Vec<usize> = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        while let Some(inner) = open.pop_if(|inner| function.blocks[*inner].loop_depth > block.loop_depth) {
            after_loop[inner] = index;
        }
        open.push(index);
    }
    let mut copies: HashMap<usize, Run> = HashMap::new();
    for (block, at) in places(function).filter(|place| !strict.contains_key(place)).collect::<Vec<_>>() {
        for index in 0..inst_at(function, (block, at)).srcs.len() {
            let escapes = |run: &Run| born_in.get(&run.first).is_some_and(|&born| block >= after_loop[born]);
            let Some(run) = inst_at(function, (block, at)).srcs[index].run().filter(escapes) else {
                continue;
            };
            let (group, whole) = (function.group_index(run.first), function.group(run.first).run);
            let copy = *copies
                .entry(group)
                .or_insert_with(|| function.new_run(File::Vector, whole.count.into(), Constraint::Free));
            function.blocks[block].insts[at].srcs[index] =
                Run { first: copy.first + (run.first - whole.first), ..run }.into();
        }
    }
    let parts = |(group, copy): (usize, Run)| {
        function.groups[group].run.vars().zip(0..).map(move |(var, index)| (var, copy.part(index)))
    };
    copies.into_iter().flat_map(parts).collect()
}

struct Rewriter<'a> {
    function: &'a mut Function,
    subtarget: &'a Subtarget,
    /// The lanes that are neither helpers nor killed.
    live: Option<Run>,
    last_need: Option<Place>,
    /// Whether `exec` may hold helpers here.
    has_helpers: bool,
    /// The mode that `exec` is in for the moment, and the active lanes.
    changed: Option<(Mode, Run)>,
    out: Vec<Inst>,
}

/// Whether helper lanes must not run an instruction.
fn is_visible(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Machine { op, ref mods, .. } => {
            let is_private =
                op.class() == Class::Scratch || inst.srcs.get(slot::BASE) == Some(&SCRATCH_RESOURCE.into());
            op == op::EXP
                || mods.gds
                || (op.class().is_vmem() && op.effects().contains(Effects::STORES) && !is_private)
        }
        // Helpers need a result as much as the others do.
        Kind::Call => inst.defs.is_empty(),
        _ => false,
    }
}

impl Rewriter<'_> {
    fn block(&mut self, index: usize, modes: Vec<Mode>) {
        let insts = std::mem::take(&mut self.function.blocks[index].insts);
        let is_top_level = self.function.blocks[index].is_top_level;
        let is_need = |inst: &Inst| inst.kind == Kind::Lanes(Lanes::NeedQuads);
        // From which position on no helper is needed.
        let done_from = match self.last_need {
            Some((block, _)) if block == index => insts.iter().rposition(is_need).map(|at| at + 1),
            Some((block, _)) if block > index => None,
            _ => Some(0),
        };
        // Killed lanes wait at the exit, and must not come back there.
        self.has_helpers |=
            self.live.is_some() && index > 0 && insts.iter().any(|inst| inst.kind == Kind::Return);
        for (at, (inst, mode)) in insts.into_iter().zip(modes).enumerate() {
            if self.has_helpers && is_top_level && done_from == Some(at) {
                self.switch(Mode::Active);
                self.mask_op([op::S_AND_B32, op::S_AND_B64], self.exec(), &[self.exec(), self.live()]);
                self.has_helpers = false;
            }
            let mode = if self.has_helpers && is_visible(&inst) { Mode::Live } else { mode };
            if self.depends_on_exec(&inst) {
                self.switch(mode);
            }
            self.inst(inst);
        }
        self.switch(Mode::Active);
        self.function.blocks[index].insts = std::mem::take(&mut self.out);
    }

    fn depends_on_exec(&self, inst: &Inst) -> bool {
        let names_exec = |operand: &Operand| matches!(operand, Operand::Reg(reg) if reg.overlaps(Reg::EXEC));
        !matches!(inst.kind, Kind::Machine { .. } | Kind::Copy)
            || self.function.is_vector(inst)
            || inst.defs.iter().chain(&inst.srcs).any(names_exec)
    }

    fn exec(&self) -> Operand {
        self.subtarget.exec().into()
    }

    fn live(&self) -> Operand {
        self.live.map_or(self.exec(), Operand::Run)
    }

    fn new_mask(&mut self) -> Run {
        self.function.new_run(File::Scalar, self.subtarget.mask_dwords().into(), Constraint::Free)
    }

    fn mask_op(&mut self, ops: [Op; 2], def: Operand, srcs: &[Operand]) {
        self.out.push(Inst::new(Kind::machine(self.subtarget.by_wave(ops[0], ops[1])), &[def], srcs));
    }

    /// Only a change to `Live` or `Quads` destroys SCC, and those come before vector instructions.
    fn switch(&mut self, mode: Mode) {
        const MOVE: [Op; 2] = [op::S_MOV_B32, op::S_MOV_B64];
        if self.changed.map_or(Mode::Active, |changed| changed.0) == mode {
            return;
        }
        let active = self.changed.take().map(|changed| changed.1).unwrap_or_else(|| {
            let saved = self.new_mask();
            self.out.push(Inst::copy(saved, self.exec()));
            saved
        });
        match mode {
            Mode::Active => return self.mask_op(MOVE, self.exec(), &[active.into()]),
            Mode::Live if self.out.last().is_some_and(|last| last.defs[..] == [active.into()]) => {
                self.mask_op([op::S_AND_B32, op::S_AND_B64], self.exec(), &[self.exec(), self.live()]);
            }
            Mode::Live => {
                self.mask_op([op::S_AND_B32, op::S_AND_B64], self.exec(), &[active.into(), self.live()])
            }
            Mode::Quads => self.mask_op([op::S_WQM_B32, op::S_WQM_B64], self.exec(), &[active.into()]),
            Mode::Wave => self.mask_op(MOVE, self.exec(), &[Operand::Const(u64::MAX)]),
        }
        self.changed = Some((mode, active));
    }

    fn inst(&mut self, mut inst: Inst) {
        const AND_NOT: [Op; 2] = [op::S_AND_NOT1_B32, op::S_AND_NOT1_B64];
        const WHOLE_QUADS: [Op; 2] = [op::S_WQM_B32, op::S_WQM_B64];
        match inst.kind {
            Kind::Entry => {
                self.out.push(inst);
                self.out.extend(self.live.map(|live| Inst::copy(live, self.subtarget.exec())));
                self.has_helpers = self.last_need.is_some();
                if self.has_helpers {
                    self.mask_op(WHOLE_QUADS, self.exec(), &[self.exec()]);
                }
                return;
            }
            Kind::Lanes(Lanes::NeedQuads) => return,
            Kind::Lanes(Lanes::Needed) if self.has_helpers => {
                return self.mask_op(WHOLE_QUADS, inst.defs[0], &[self.live()]);
            }
            Kind::Lanes(Lanes::Needed | Lanes::Live) => {
                inst = Inst::new(Kind::Copy, &inst.defs, &[self.live()])
            }
            Kind::Lanes(Lanes::FromQuads | Lanes::FromWave) => inst.kind = Kind::Copy,
            Kind::Lanes(Lanes::SetInactive) => inst.kind = Kind::machine(op::V_MOV_B32),
            Kind::Lanes(Lanes::Retire { null_export }) => {
                let killed = self.new_mask().into();
                self.mask_op(AND_NOT, killed, &[self.exec(), inst.srcs[0]]);
                self.mask_op(AND_NOT, self.live(), &[self.live(), killed]);
                inst = Inst::new(Kind::EndUnlessScc { null_export }, &[], &[]);
            }
            _ => {}
        }
        self.out.push(inst);
    }
}
