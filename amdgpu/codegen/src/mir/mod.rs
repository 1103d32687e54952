//! Machine IR: real instructions on virtual registers.
//!
//! A [`Var`] is one 32-bit register. Operands wider than that are [`Run`]s within a [`Group`], whose
//! variables get consecutive registers. Every variable has one definition, except those that carry a
//! phi along its edges and those that collect a lane mask.
//!
//! There are two graphs over the blocks. The wave follows the *linear* edges, so SGPRs live along
//! those. A lane follows the *logical* edges and is switched off elsewhere, so VGPRs live along
//! those. Blocks stand in the order of emission, and only a loop's back edge goes backwards.
//!
//! SCC is never live between blocks, nor across a vector instruction.

pub(crate) mod dead_code;
pub(crate) mod families;
pub(crate) mod modes;
pub(crate) mod parts;
pub(crate) mod validate;

use bcforge_isa::{Class, Effects, Encoding, Modifiers, Mods, Op, Reg};
use smallvec::SmallVec;

use crate::module::{Symbol, SymbolId};

/// A virtual 32-bit register.
pub(crate) type Var = u32;
/// A position in [`Function::blocks`].
pub(crate) type BlockId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Scalar,
    Vector,
    /// VGPRs whose inactive lanes matter too. Like SGPRs, they live along the linear edges.
    WholeWave,
}

impl File {
    pub fn of(reg: Reg) -> File {
        if reg.is_scalar() { File::Scalar } else { File::Vector }
    }
}

/// Consecutive variables of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub first: Var,
    pub count: u8,
}

impl Run {
    pub fn vars(self) -> std::ops::Range<Var> {
        self.first..self.first + Var::from(self.count)
    }

    pub fn halves(self) -> [Run; 2] {
        let count = self.count / 2;
        [self.first, self.first + Var::from(count)].map(|first| Run { first, count })
    }

    pub fn part(self, index: usize) -> Run {
        Run { first: self.first + index as Var, count: 1 }
    }
}

/// What the allocator may do with a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constraint {
    Free,
    /// Lives only beside one instruction, so spilling it would gain nothing.
    Temporary,
    Fixed(Reg),
    /// Spilled: to this lane of the spill VGPRs, or this dword of the spill area. Only copies touch it.
    Slot(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub run: Run,
    pub file: File,
    pub constraint: Constraint,
    /// A lane mask that allows shorter encodings if it is in `vcc`.
    pub prefers_vcc: bool,
    /// Each lane keeps what it wrote last, so it must be written with just the active lanes.
    pub merges_lanes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    /// Absent; as the source of a copy, any value.
    None,
    Run(Run),
    /// A register that the allocator does not manage, such as `exec` or the stack pointer.
    Reg(Reg),
    Const(u64),
}

impl From<Run> for Operand {
    fn from(run: Run) -> Operand {
        Operand::Run(run)
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl Operand {
    pub fn run(self) -> Option<Run> {
        match self {
            Operand::Run(run) => Some(run),
            _ => None,
        }
    }
}

/// The kinds of memory access that a fence waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Drain {
    pub vector_loads: bool,
    pub vector_stores: bool,
    /// LDS and scalar memory.
    pub local: bool,
    /// Whatever is still reading its registers.
    pub exports: bool,
}

impl Drain {
    /// Every access that owns a register.
    pub const REGISTERS: Drain =
        Drain { vector_loads: true, vector_stores: false, local: true, exports: true };

    pub fn memory(vector: bool, local: bool) -> Drain {
        Drain { vector_loads: vector, vector_stores: vector, local, exports: false }
    }
}

/// Which lanes must run, beyond those that control flow makes active.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lanes {
    /// Up to here, each quad with a live lane runs whole.
    NeedQuads,
    /// Copies its source, which all lanes of the active quads compute.
    FromQuads,
    /// Copies its source, which all lanes of the wave compute.
    FromWave,
    /// Gives its first source in the active lanes, and its tied source in the others.
    SetInactive,
    /// The active lanes that its source lacks are no longer live.
    Retire { null_export: Option<u8> },
    /// Gives the live lanes.
    Live,
    /// Gives the quads that have a live lane, if helpers are running, and otherwise the live lanes.
    Needed,
}

/// A piece of the text of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AsmPiece {
    Text(String),
    Def(usize),
    Src(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// Operands stand as in [`bcforge_isa::Inst`]. Those beyond its four sources are implicit.
    Machine {
        op: Op,
        encoding: Encoding,
        mods: Mods,
    },
    /// Between any two places, except from a VGPR to an SGPR. Leaves SCC alone.
    Copy,
    Branch {
        op: Op,
        target: BlockId,
    },
    /// Defines the registers that hold something when the function starts.
    Entry,
    /// Calls its first source, and destroys every register that the ABI does not preserve.
    Call,
    /// Jumps to its first source, or ends the entry point.
    Return,
    /// Jumps to the shader at its first source, with its second as `exec`.
    Chain,
    /// Ends the wave if SCC is clear. A pixel shader must first export nothing, to this target.
    EndUnlessScc {
        null_export: Option<u8>,
    },
    /// A request that [`modes`] resolves.
    Lanes(Lanes),
    /// The value of a symbol that is no address in the code object.
    Absolute(Symbol),
    /// The address of a symbol, or of its slot in the global offset table.
    Address {
        symbol: SymbolId,
        through_table: bool,
    },
    /// Waits for those of the accesses that may be outstanding.
    Drain(Drain),
    Asm(Box<[AsmPiece]>),
}

impl Kind {
    pub fn machine(op: Op) -> Kind {
        Kind::Machine { op, encoding: Encoding::Shortest, mods: Mods::implied_by(op) }
    }

    pub fn with_mods(op: Op, encoding: Encoding, mods: &Modifiers) -> Kind {
        Kind::Machine { op, encoding, mods: mods.into() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub kind: Kind,
    pub defs: SmallVec<[Operand; 2]>,
    pub srcs: SmallVec<[Operand; 4]>,
    /// Pairs of a result and a source that share registers. That source has no other use.
    pub tied: SmallVec<[(u8, u8); 2]>,
    /// Results may be written before all sources are read.
    pub early_clobber: bool,
    /// It stays even if nothing reads its results.
    pub has_effects: bool,
}

impl Inst {
    #[inline]
    pub fn new(kind: Kind, defs: &[Operand], srcs: &[Operand]) -> Inst {
        let has_effects = match kind {
            Kind::Machine { op, .. } => op.effects().intersects(Effects::STORES | Effects::LOADS),
            Kind::Copy | Kind::Address { .. } | Kind::Absolute(_) => false,
            _ => true,
        };
        let (defs, srcs) = (SmallVec::from_slice(defs), SmallVec::from_slice(srcs));
        Inst { kind, defs, srcs, tied: SmallVec::new(), early_clobber: false, has_effects }
    }

    pub fn copy(to: Run, from: impl Into<Operand>) -> Inst {
        Inst::new(Kind::Copy, &[to.into()], &[from.into()])
    }

    pub fn defined_runs(&self) -> impl Iterator<Item = Run> + '_ {
        self.defs.iter().filter_map(|def| def.run())
    }

    pub fn used_runs(&self) -> impl Iterator<Item = Run> + '_ {
        self.srcs.iter().filter_map(|src| src.run())
    }

    pub fn defined(&self) -> impl Iterator<Item = Var> + '_ {
        self.defined_runs().flat_map(Run::vars)
    }

    pub fn used(&self) -> impl Iterator<Item = Var> + '_ {
        self.used_runs().flat_map(Run::vars)
    }

    /// The destination and source of a copy between variables.
    pub fn as_copy(&self) -> Option<(Run, Run)> {
        match self.kind {
            Kind::Copy => Some((self.defs[0].run()?, self.srcs[0].run()?)),
            _ => None,
        }
    }

    /// Whether result `index` may not share a register with a source.
    pub fn clobbers_early(&self, index: usize) -> bool {
        self.early_clobber && !self.tied.iter().any(|&(def, _)| usize::from(def) == index)
    }

    pub fn effects(&self) -> Effects {
        match self.kind {
            Kind::Machine { op, .. } | Kind::Branch { op, .. } => op.effects(),
            Kind::Address { .. } | Kind::Call | Kind::Asm(_) => Effects::WRITES_SCC,
            Kind::Lanes(_) => Effects::WRITES_SCC,
            Kind::EndUnlessScc { .. } => Effects::READS_SCC,
            _ => Effects::empty(),
        }
    }

    /// The modifiers of a machine instruction.
    pub fn mods(&mut self) -> &mut Modifiers {
        match &mut self.kind {
            Kind::Machine { mods, .. } => mods,
            _ => unreachable!("only machine instructions have modifiers"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// Control falls through to the next block unless a branch at the end is taken.
    pub insts: Vec<Inst>,
    pub linear_preds: SmallVec<[BlockId; 2]>,
    pub logical_preds: SmallVec<[BlockId; 2]>,
    pub loop_depth: u32,
    /// It is in no loop, and no lane waits elsewhere while it runs, unless at the exit.
    pub is_top_level: bool,
}

impl Block {
    /// The edges along which registers of `file` reach this block.
    pub fn preds(&self, file: File) -> &[BlockId] {
        match file {
            File::Scalar | File::WholeWave => &self.linear_preds,
            File::Vector => &self.logical_preds,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub blocks: Vec<Block>,
    pub groups: Vec<Group>,
    /// The index of each variable's group.
    group_of: Vec<u32>,
}

impl Function {
    pub fn new_run(&mut self, file: File, count: usize, constraint: Constraint) -> Run {
        let run = Run { first: self.group_of.len() as Var, count: count as u8 };
        self.group_of.extend(std::iter::repeat_n(self.groups.len() as u32, count));
        self.groups.push(Group { run, file, constraint, prefers_vcc: false, merges_lanes: false });
        run
    }

    pub fn var_count(&self) -> usize {
        self.group_of.len()
    }

    pub fn group_index(&self, var: Var) -> usize {
        self.group_of[var as usize] as usize
    }

    pub fn group(&self, var: Var) -> &Group {
        &self.groups[self.group_index(var)]
    }

    pub fn file(&self, var: Var) -> File {
        self.group(var).file
    }

    /// The spill slot of a variable, if it has been spilled.
    pub fn slot(&self, var: Var) -> Option<u32> {
        let group = self.group(var);
        match group.constraint {
            Constraint::Slot(first) => Some(first + (var - group.run.first)),
            _ => None,
        }
    }

    /// Whether an instruction works on the active lanes.
    pub fn is_vector(&self, inst: &Inst) -> bool {
        match inst.kind {
            Kind::Machine { op, .. } => {
                !matches!(op.class(), Class::Salu | Class::Smem | Class::Control | Class::Branch)
            }
            _ => inst.defined_runs().chain(inst.used_runs()).any(|run| self.file(run.first) != File::Scalar),
        }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }
}
