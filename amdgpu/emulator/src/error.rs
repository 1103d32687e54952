//! Why a run stops.

use std::fmt;

/// A launch that was refused, or code that went wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The code object, grid or arguments are unusable. Nothing has run.
    Launch(String),
    /// A wave was stopped.
    Fault(Box<Fault>),
}

/// The check that stopped a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// A register was used while a memory access still owned it.
    MissingWait,
    /// Two instructions stood closer than the chip allows.
    Hazard,
    /// A register lies beyond the count in the descriptor.
    UndeclaredRegister,
    /// An access out of bounds, misaligned, or to read-only memory.
    BadAccess,
    /// An undefined value was an address, a branch condition or `exec`.
    UndefinedValue,
    /// Waves wait at a barrier that can never open.
    Deadlock,
    /// A wave ran more instructions than the options allow.
    StepBudget,
    /// The code ran `s_trap`.
    Trap,
    /// The bytes are no instruction, or lie outside the code.
    InvalidInstruction,
    /// A valid instruction that the emulator does not model.
    Unsupported,
    /// An Evergreen group or clause asks for more units, ports or constants than there are.
    Packing,
}

/// What went wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The check that failed.
    pub kind: FaultKind,
    /// What it found, in words.
    pub cause: String,
    /// The instruction's address in the code object, as a disassembler shows it.
    pub address: u64,
    /// Its text; empty if there is no valid instruction.
    pub instruction: String,
    /// The work-group's ID.
    pub group: [u32; 3],
    /// The wave's number within its work-group.
    pub wave: u32,
    /// The first lane at fault, unless the whole wave is.
    pub lane: Option<u32>,
}

/// The result of a step. Whoever raises a fault states only its kind, cause and lane.
pub(crate) type Outcome<T = ()> = Result<T, Box<Fault>>;

impl FaultKind {
    #[cold]
    pub(crate) fn because(self, cause: impl Into<String>) -> Box<Fault> {
        let (cause, instruction) = (cause.into(), String::new());
        Box::new(Fault { kind: self, cause, address: 0, instruction, group: [0; 3], wave: 0, lane: None })
    }
}

impl Fault {
    pub(crate) fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Fault> {
        self.lane = Some(lane as u32);
        self
    }
}

impl Error {
    pub(crate) fn launch(cause: impl fmt::Display) -> Error {
        Error::Launch(cause.to_string())
    }

    /// None if the launch was refused.
    pub fn fault_kind(&self) -> Option<FaultKind> {
        match self {
            Error::Launch(_) => None,
            Error::Fault(fault) => Some(fault.kind),
        }
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            FaultKind::MissingWait => "missing wait",
            FaultKind::Hazard => "hazard",
            FaultKind::UndeclaredRegister => "undeclared register",
            FaultKind::BadAccess => "bad access",
            FaultKind::UndefinedValue => "undefined value",
            FaultKind::Deadlock => "deadlock",
            FaultKind::StepBudget => "step budget exhausted",
            FaultKind::Trap => "trap",
            FaultKind::InvalidInstruction => "invalid instruction",
            FaultKind::Unsupported => "unsupported",
            FaultKind::Packing => "bad packing",
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { kind, cause, address, instruction, group: [x, y, z], wave, lane } = self;
        write!(
            f,
            "{kind}: {cause}\n  at {address:#x}: {instruction}\n  in work-group ({x},{y},{z}), wave {wave}"
        )?;
        lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Launch(cause) => f.write_str(cause),
            Error::Fault(fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
