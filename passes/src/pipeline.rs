//! The order of the passes that run before code generation.
//!
//! Each function goes through all of them once, after its callees. A step that only tidies up after
//! another runs only if that one changed something, so code that is already optimised costs little.

use bcforge_ir::{AttrKind, CallingConv, Global, Linkage, Module};

use crate::analysis::call_graph::bottom_up;
use crate::edit::{Editor, Session};
use crate::fold::Mode;
use crate::inline::{Inliner, Policy};
use crate::limits::{EAGER_INLINE_SIZE, EAGER_UNROLL_SIZE, INLINE_SIZE, MAX_ROUNDS, UNROLL_SIZE};
use crate::{
    address_spaces, dce, fold, function_attrs, global_dce, gvn, licm, simplify_cfg, split_offsets, sroa,
    unroll,
};

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Only inlines what is marked `alwaysinline`.
    O0,
    /// Also promotes allocas, folds, simplifies control flow, infers address spaces and numbers values.
    O1,
    /// Also inlines small functions, unrolls small loops and hoists out of loops.
    #[default]
    O2,
    /// As `O2`, with higher thresholds for inlining and unrolling.
    O3,
}

/// What [`optimize`] does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pipeline {
    level: Level,
    inlines_everything: bool,
}

impl Pipeline {
    /// The usual pipeline of a level.
    pub fn new(level: Level) -> Pipeline {
        Pipeline { level, inlines_everything: false }
    }

    /// For a target without calls: inlines all that can be and promotes allocas, at every level and against
    /// `noinline` and `optnone`. Recursive, indirect and variadic calls stay, as do those of declarations.
    #[must_use]
    pub fn inlining_everything(self) -> Pipeline {
        Pipeline { inlines_everything: true, ..self }
    }

    fn policy(&self) -> Policy {
        match self.level {
            _ if self.inlines_everything => Policy::Everything,
            Level::O0 => Policy::Marked,
            Level::O1 => Policy::Small(0),
            Level::O2 => Policy::Small(INLINE_SIZE),
            Level::O3 => Policy::Small(EAGER_INLINE_SIZE),
        }
    }
}

/// Prepares a valid module for code generation. It must have the triple and data layout of its target.
pub fn optimize(module: &mut Module, pipeline: &Pipeline) {
    run(module, &mut Session::new(module), pipeline);
    module.summary = None;
}

pub(crate) fn run(module: &mut Module, session: &mut Session, pipeline: &Pipeline) {
    let mut inliner = Inliner::new(module, pipeline.policy());
    for group in bottom_up(module) {
        for &id in &group {
            Editor::with(module, session, id, |editor| {
                if pipeline.level > Level::O0 && !editor.attributes().has(AttrKind::OptimizeNone) {
                    optimize_function(editor, &mut inliner, pipeline.level);
                } else if inliner.run(editor) | pipeline.inlines_everything {
                    lower_function(editor, pipeline);
                }
                inliner.offer(editor);
            });
        }
        if pipeline.level > Level::O0 {
            function_attrs::run(module, session, &group);
        }
    }
    if pipeline.level > Level::O0 || pipeline.inlines_everything {
        global_dce::run(module, is_private_to_object);
    }
}

/// Whether nothing outside the object file can use a global. A runtime looks kernels up by name.
fn is_private_to_object(global: &Global) -> bool {
    let is_kernel =
        global.as_function().is_some_and(|function| function.convention == CallingConv::AMDGPU_KERNEL);
    !is_kernel && (global.linkage.is_local() || global.linkage == Linkage::AvailableExternally)
}

fn lower_function(editor: &mut Editor<'_>, pipeline: &Pipeline) {
    if pipeline.inlines_everything {
        sroa::run(editor);
        sroa::run_on_arrays(editor);
    }
    editor.prune();
}

fn optimize_function(editor: &mut Editor<'_>, inliner: &mut Inliner, level: Level) {
    inliner.run(editor);
    sroa::run(editor);
    let mut may_free_allocas = simplify(editor);
    if level >= Level::O2 {
        let size = if level == Level::O2 { UNROLL_SIZE } else { EAGER_UNROLL_SIZE };
        // Each round takes one level of a nest of loops.
        for _ in 0..MAX_ROUNDS {
            if !unroll::run(editor, size) {
                break;
            }
            simplify(editor);
            may_free_allocas = true;
        }
    }
    address_spaces::run(editor);
    if (may_free_allocas && sroa::run(editor)) | sroa::run_on_arrays(editor) {
        simplify(editor);
    }
    split_offsets::run(editor);
    if gvn::run(editor) {
        simplify(editor);
    }
    if level >= Level::O2 && licm::run(editor) {
        simplify_cfg::run(editor);
    }
    dce::run(editor);
}

/// Folds instructions and branches in turn, since each finds work for the other. Says whether any were.
fn simplify(editor: &mut Editor<'_>) -> bool {
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        changed |= fold::run(editor, Mode::Combine);
        if !simplify_cfg::run(editor) {
            break;
        }
        changed = true;
    }
    changed
}
