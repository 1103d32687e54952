//! Running passes.

use crate::ir::Ledger;
use crate::{Error, ErrorKind, Module, Result};

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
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

impl Level {
    pub(super) fn raw(self) -> bcforge_passes::Level {
        match self {
            Level::O0 => bcforge_passes::Level::O0,
            Level::O1 => bcforge_passes::Level::O1,
            Level::O2 => bcforge_passes::Level::O2,
            Level::O3 => bcforge_passes::Level::O3,
        }
    }
}

/// What [`Module::run_passes`] did.
#[derive(Clone, Debug)]
pub struct PassReport(bcforge_passes::Report);

impl PassReport {
    /// Each fold that was made, and how often. The names may change between releases.
    pub fn folds(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.folds.iter().map(|(&name, &count)| (name, count))
    }
}

/// One transformation of a module, under LLVM's name for it.
#[derive(Clone, Copy, Debug)]
pub struct Pass(bcforge_passes::Pass);

impl Pass {
    /// Every pass.
    pub fn all() -> impl Iterator<Item = Pass> {
        bcforge_passes::Pass::ALL.iter().copied().map(Pass)
    }

    /// The passes of a list as `opt -passes=` takes it, such as `function(sroa,instcombine),globaldce`.
    pub fn parse_list(list: &str) -> Result<Vec<Pass>> {
        let passes = bcforge_passes::Pass::parse_list(list).map_err(Error::usage)?;
        Ok(passes.into_iter().map(Pass).collect())
    }

    /// The name.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// What the pass does, in a few words.
    pub fn summary(self) -> &'static str {
        self.0.summary()
    }
}

/// Optimising. The module is verified before and after, and its earlier handles are no longer accepted.
impl Module {
    /// Runs the passes that [`Level`] describes.
    pub fn optimize(&mut self, level: Level) -> Result<()> {
        let pipeline = bcforge_passes::Pipeline::new(level.raw());
        self.transform("optimising", |model| bcforge_passes::optimize(model, &pipeline))
    }

    /// Runs passes in order, each on the whole module.
    pub fn run_passes(&mut self, passes: &[Pass]) -> Result<PassReport> {
        let last = passes.last().map_or("no pass", |pass| pass.name());
        let passes: Vec<_> = passes.iter().map(|pass| pass.0).collect();
        self.transform(last, |model| PassReport(bcforge_passes::run(model, &passes)))
    }

    fn transform<T>(&mut self, name: &str, run: impl FnOnce(&mut bcforge_ir::Module) -> T) -> Result<T> {
        self.verify()?;
        self.ledger = Ledger::new();
        let outcome = run(self.change());
        self.verify_as(ErrorKind::Internal, &format!("internal error: {} after {name}", self.label))?;
        Ok(outcome)
    }
}
