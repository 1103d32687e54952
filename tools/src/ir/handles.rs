//! Handles, which name a part of a module without borrowing it, and the ledger that tells good ones from bad.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use bcforge_ir::{GlobalId, InstId};
use hashbrown::HashSet;

/// A random number that a module shares with its handles, so that it can refuse those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp(u64);

impl Stamp {
    pub fn new() -> Stamp {
        Stamp(RandomState::new().hash_one(()))
    }
}

/// A handle of an instruction, a parameter, a constant or the address of a global.
#[derive(Clone, Copy, Debug)]
pub struct ValueId {
    pub(crate) stamp: Stamp,
    /// The function that the value is local to. A constant has none.
    pub(crate) function: Option<GlobalId>,
    pub(crate) raw: bcforge_ir::Value,
    /// The number of the build that gave out this handle of a local value. It is no part of the value's identity.
    pub(crate) build: Option<u64>,
}

impl ValueId {
    /// `raw` is an operand in `function`.
    pub(crate) fn new(stamp: Stamp, function: GlobalId, raw: bcforge_ir::Value) -> ValueId {
        ValueId { stamp, function: raw.as_const().is_none().then_some(function), raw, build: None }
    }
}

impl PartialEq for ValueId {
    fn eq(&self, other: &ValueId) -> bool {
        (self.stamp, self.function, self.raw) == (other.stamp, other.function, other.raw)
    }
}

impl Eq for ValueId {}

impl Hash for ValueId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.stamp, self.function, self.raw).hash(state);
    }
}

/// A handle of a function. As a [`ValueId`], it is the function's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub(crate) ValueId);

impl From<FunctionId> for ValueId {
    fn from(function: FunctionId) -> ValueId {
        function.0
    }
}

/// A handle of a basic block. As a [`ValueId`], it has the type `label`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub(crate) ValueId);

impl From<BlockId> for ValueId {
    fn from(block: BlockId) -> ValueId {
        block.0
    }
}

/// Which handles a module accepts. Outside a build, each that passes [`Ledger::check`] names a part of the module.
pub(crate) struct Ledger {
    pub stamp: Stamp,
    /// The number of the latest build.
    builds: u64,
    /// The builds whose work is not in the module. A later one gives their handles' numbers to other things.
    unfinished: HashSet<u64>,
    removed: HashSet<(GlobalId, InstId)>,
}

impl Ledger {
    /// A ledger that accepts no earlier handle.
    pub fn new() -> Ledger {
        Ledger { stamp: Stamp::new(), builds: 0, unfinished: HashSet::new(), removed: HashSet::new() }
    }

    /// Gives the number of a new build, which counts as failed until it is [finished](Ledger::finish_build).
    pub fn begin_build(&mut self) -> u64 {
        self.builds += 1;
        self.unfinished.insert(self.builds);
        self.builds
    }

    pub fn finish_build(&mut self, function: GlobalId, removed: impl IntoIterator<Item = InstId>) {
        self.unfinished.remove(&self.builds);
        self.removed.extend(removed.into_iter().map(|inst| (function, inst)));
    }

    /// Says why a handle is refused, if it is. `current` is the build under way.
    pub fn check(&self, id: ValueId, current: Option<u64>) -> Result<(), &'static str> {
        if id.stamp != self.stamp {
            Err("the handle belongs to another module, or to this one before it was optimised or linked")
        } else if id.build != current && id.build.is_some_and(|build| self.unfinished.contains(&build)) {
            Err("the handle comes from a build that failed")
        } else if id.function.zip(id.raw.as_inst()).is_some_and(|inst| self.removed.contains(&inst)) {
            Err("the instruction has been removed")
        } else {
            Ok(())
        }
    }
}
