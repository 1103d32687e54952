//! Machine IR: Evergreen's instructions on variables, in runs between the marks of structure.
//!
//! A variable is one channel of a register. Only those of phis and the label are set more than once.

use bcforge_ir::GlobalId;
use bcforge_isa::evergreen::{AluOp, CHANNELS, Lock, Register, WriteOp};
use smallvec::SmallVec;

use super::Resource;
use super::structure::Mark;

pub(super) type Var = usize;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VarInfo {
    /// The scheduler chooses those that selection leaves open.
    pub channel: Option<u8>,
    /// Variables with the same leader lie in one register.
    pub leader: Option<Var>,
    /// The register that holds it when the kernel starts.
    pub input: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Var(Var),
    Frame(Register),
    Constant(u32),
    /// The address of a global, plus a constant.
    Address(GlobalId, u32),
    /// This dword of constant buffer 0.
    Parameter(u32),
    /// The result of this unit in the group before.
    Previous(usize),
    Queue,
}

impl Place {
    pub fn as_var(self) -> Option<Var> {
        if let Place::Var(var) = self { Some(var) } else { None }
    }

    /// The lock that covers a parameter.
    pub fn lock(self) -> Option<Lock> {
        let Place::Parameter(dword) = self else { return None };
        Some(Lock { buffer: 0, line: (dword / CHANNELS as u32 / Lock::VECTORS_PER_LINE) as u8 & !1 })
    }

    /// What one of the two constant ports must read to get a parameter: half a vector.
    pub fn constant_pair(self) -> Option<u32> {
        if let Place::Parameter(dword) = self { Some(dword / 2) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub place: Place,
    pub neg: bool,
    pub abs: bool,
}

impl From<Place> for Operand {
    fn from(place: Place) -> Operand {
        Operand { place, neg: false, abs: false }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Alu {
    pub op: AluOp,
    /// A variable or a cell of the frame.
    pub result: Option<Place>,
    pub operands: SmallVec<[Operand; 3]>,
}

impl Alu {
    pub fn new(op: AluOp, result: Option<Place>, operands: &[Place]) -> Alu {
        Alu { op, result, operands: operands.iter().map(|&place| place.into()).collect() }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> + '_ {
        self.operands.iter().map(|operand| operand.place)
    }

    pub fn reads(&self) -> impl Iterator<Item = Var> + '_ {
        self.places().filter_map(Place::as_var)
    }

    pub fn writes(&self) -> Option<Var> {
        self.result?.as_var()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Fetch {
    pub resource: Resource,
    pub bytes: u8,
    pub address: Var,
    pub offset: u16,
    /// By dword. They share a register.
    pub results: [Option<Var>; CHANNELS],
}

#[derive(Clone, Debug)]
pub(super) struct Write {
    pub op: WriteOp,
    /// In channel X.
    pub index: Var,
    /// In one register, from X on.
    pub data: SmallVec<[Var; CHANNELS]>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Alu(Alu),
    /// Two instructions for successive groups of one clause. The first leaves something for the second,
    /// in the address register or the LDS queue.
    Pair(Box<[Alu; 2]>),
    Fetch(Fetch),
    Write(Write),
}

/// Sets of the kinds of memory.
pub(super) mod memory {
    pub const GLOBAL: u8 = 1;
    pub const LOCAL: u8 = 2;
    pub const PRIVATE: u8 = 4;
    pub const SHARED: u8 = GLOBAL | LOCAL;
    pub const EACH: [u8; 3] = [GLOBAL, LOCAL, PRIVATE];
}

#[derive(Clone, Debug)]
pub(super) struct Inst {
    pub kind: Kind,
    /// The memory whose changes it must not pass.
    pub loads: u8,
    /// The memory that it changes, or whose loads it must not pass.
    pub stores: u8,
}

impl Inst {
    pub fn alus(&self) -> &[Alu] {
        match &self.kind {
            Kind::Alu(alu) => std::slice::from_ref(alu),
            Kind::Pair(pair) => &pair[..],
            Kind::Fetch(_) | Kind::Write(_) => &[],
        }
    }

    pub fn reads(&self) -> SmallVec<[Var; 5]> {
        match &self.kind {
            Kind::Fetch(fetch) => SmallVec::from_slice(&[fetch.address]),
            Kind::Write(write) => write.data.iter().copied().chain([write.index]).collect(),
            Kind::Alu(_) | Kind::Pair(_) => self.alus().iter().flat_map(Alu::reads).collect(),
        }
    }

    pub fn writes(&self) -> SmallVec<[Var; CHANNELS]> {
        match &self.kind {
            Kind::Fetch(fetch) => fetch.results.into_iter().flatten().collect(),
            _ => self.alus().iter().filter_map(Alu::writes).collect(),
        }
    }
}

/// How a run ends.
#[derive(Clone, Debug)]
pub(super) enum End {
    /// The lanes in which this predicate holds enter an `if`.
    If(Alu),
    Mark(Mark),
    /// Nothing but that no instruction moves across it.
    Fence,
}

/// Instructions that the same lanes run.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub insts: Vec<Inst>,
    pub end: End,
}
