//! The passes by name, as `opt -passes=` has them.

use std::collections::BTreeMap;
use std::fmt;

use bcforge_ir::{AttrKind, Module};

use crate::analysis::call_graph::bottom_up;
use crate::edit::{Editor, Session};
use crate::fold::Mode;
use crate::inline::{Inliner, Policy};
use crate::limits::{INLINE_SIZE, MAX_ROUNDS, UNROLL_SIZE};
use crate::pipeline::{self, Level, Pipeline};
use crate::{
    address_spaces, dce, fold, function_attrs, global_dce, gvn, licm, simplify_cfg, split_offsets, sroa,
    unroll,
};

/// One transformation of a module.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    action: Action,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    /// Runs on each function that is not `optnone`, until it says that nothing has changed.
    Repeat(fn(&mut Editor<'_>) -> bool),
    /// Runs once on each function that is not `optnone`.
    Once(fn(&mut Editor<'_>) -> bool),
    Whole(fn(&mut Module, &mut Session)),
    Pipeline(Level),
}

const fn pass(name: &'static str, summary: &'static str, action: Action) -> Pass {
    Pass { name, summary, action }
}

/// Names of LLVM's that mean a pass which does at least their job.
const SYNONYMS: [(&str, &str); 4] =
    [("adce", "dce"), ("early-cse", "gvn"), ("newgvn", "gvn"), ("loop-unroll-full", "loop-unroll")];
/// What LLVM wraps around a list to say which unit it runs on. Here each pass knows that itself.
const ADAPTORS: [&str; 5] = ["module", "cgscc", "function", "loop", "loop-mssa"];

impl Pass {
    /// Every pass.
    pub const ALL: &[Pass] = {
        use Action::*;
        &[
            pass(
                "instsimplify",
                "Folds to constants and existing values",
                Repeat(|f| fold::run(f, Mode::Simplify)),
            ),
            pass("instcombine", "Also folds to new instructions", Repeat(|f| fold::run(f, Mode::Combine))),
            pass("dce", "Removes dead instructions", Once(dce::run)),
            pass("simplifycfg", "Folds branches, joins blocks and makes selects", Once(simplify_cfg::run)),
            pass("mem2reg", "Promotes scalar allocas to values", Once(sroa::promote::run)),
            pass("sroa", "Splits allocas into scalars, and promotes those", Once(sroa::run)),
            pass(
                "amdgpu-promote-alloca-to-vector",
                "Makes vectors of small arrays",
                Once(sroa::run_on_arrays),
            ),
            pass("infer-address-spaces", "Replaces flat accesses", Once(address_spaces::run)),
            pass(
                "separate-const-offset-from-gep",
                "Takes constants out of indices",
                Once(split_offsets::run),
            ),
            pass("gvn", "Reuses equal computations and known contents of memory", Once(gvn::run)),
            pass("licm", "Hoists out of loops", Once(licm::run)),
            pass("loop-unroll", "Unrolls small constant loops", Once(|f| unroll::run(f, UNROLL_SIZE))),
            pass("always-inline", "Inlines `alwaysinline` calls", Whole(|m, s| inline(m, s, Policy::Marked))),
            pass(
                "inline",
                "Also inlines small functions",
                Whole(|m, s| inline(m, s, Policy::Small(INLINE_SIZE))),
            ),
            pass("function-attrs", "Infers attributes over the call graph", Whole(infer_attributes)),
            pass(
                "globaldce",
                "Removes unused globals",
                Whole(|m, _| _ = global_dce::run(m, global_dce::is_discardable)),
            ),
            pass("default<O0>", "The compiler's pipeline at -O0", Pipeline(Level::O0)),
            pass("default<O1>", "The compiler's pipeline at -O1", Pipeline(Level::O1)),
            pass("default<O2>", "The compiler's pipeline at -O2", Pipeline(Level::O2)),
            pass("default<O3>", "The compiler's pipeline at -O3", Pipeline(Level::O3)),
        ]
    };

    /// The name, which is LLVM's.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What the pass does, in a few words.
    pub fn summary(self) -> &'static str {
        self.summary
    }

    /// The pass with this name. Parameters in angle brackets, which tune LLVM's passes, are ignored.
    pub fn named(name: &str) -> Option<Pass> {
        let bare = name.split_once('<').filter(|_| name.ends_with('>')).map_or(name, |(bare, _)| bare);
        let bare = SYNONYMS.iter().find(|(synonym, _)| *synonym == bare).map_or(bare, |(_, own)| own);
        Pass::ALL.iter().copied().find(|pass| pass.name == name || pass.name == bare)
    }

    /// The passes of a list such as `function(sroa,instcombine),globaldce`.
    pub fn parse_list(list: &str) -> Result<Vec<Pass>, UnknownPass> {
        let mut passes = Vec::new();
        for item in list.split_inclusive([',', '(', ')']) {
            let name = item.trim_end_matches([',', '(', ')']).trim();
            let is_adaptor =
                item.ends_with('(') && ADAPTORS.contains(&name.split('<').next().unwrap_or(name));
            if !name.is_empty() && !is_adaptor {
                passes.push(Pass::named(name).ok_or_else(|| UnknownPass(name.to_owned()))?);
            }
        }
        Ok(passes)
    }
}

/// A name that is no pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownPass(String);

impl fmt::Display for UnknownPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = Pass::ALL.iter().map(|pass| pass.name).collect();
        write!(f, "there is no pass {:?}: choose from {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownPass {}

/// What some passes did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How often each fold was made, by its name among [`fold_names`](crate::fold_names).
    pub folds: BTreeMap<&'static str, usize>,
}

/// Runs passes in order, each on the whole module, which must be valid.
pub fn run(module: &mut Module, passes: &[Pass]) -> Report {
    let mut session = Session::new(module);
    for pass in passes {
        match pass.action {
            Action::Repeat(sweep) => each_function(module, &mut session, sweep, MAX_ROUNDS),
            Action::Once(sweep) => each_function(module, &mut session, sweep, 1),
            Action::Whole(action) => action(module, &mut session),
            Action::Pipeline(level) => pipeline::run(module, &mut session, &Pipeline::new(level)),
        }
        // A summary for link-time optimisation describes the module as it was.
        module.summary = None;
    }
    Report { folds: session.folds }
}

fn each_function(
    module: &mut Module,
    session: &mut Session,
    sweep: fn(&mut Editor<'_>) -> bool,
    rounds: usize,
) {
    for id in module.globals.functions().collect::<Vec<_>>() {
        Editor::with(module, session, id, |editor| {
            let mut left = if editor.attributes().has(AttrKind::OptimizeNone) { 0 } else { rounds };
            while left > 0 && sweep(editor) {
                left -= 1;
            }
        });
    }
}

fn inline(module: &mut Module, session: &mut Session, policy: Policy) {
    let mut inliner = Inliner::new(module, policy);
    for id in bottom_up(module).into_iter().flatten() {
        Editor::with(module, session, id, |editor| {
            inliner.run(editor);
            inliner.offer(editor);
        });
    }
}

fn infer_attributes(module: &mut Module, session: &mut Session) {
    for group in bottom_up(module) {
        function_attrs::run(module, session, &group);
    }
}
