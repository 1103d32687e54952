//! The types that kernels compute with.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ty {
    /// The keyword of a floating-point format, or `None` for an integer.
    pub format: Option<&'static str>,
    pub bits: u32,
    /// 1 for a scalar.
    pub lanes: u32,
}

pub(super) const BOOL: Ty = Ty::int(1);
pub(super) const WORD: Ty = Ty::int(32);
const HALF: Ty = Ty { format: Some("half"), bits: 16, lanes: 1 };
const BFLOAT: Ty = Ty { format: Some("bfloat"), bits: 16, lanes: 1 };
const FLOAT: Ty = Ty { format: Some("float"), bits: 32, lanes: 1 };
const DOUBLE: Ty = Ty { format: Some("double"), bits: 64, lanes: 1 };

/// A type stands here as often as it should be picked.
pub(super) const INTEGERS: &[Ty] = &[
    WORD,
    WORD,
    WORD,
    WORD,
    BOOL,
    BOOL,
    BOOL,
    Ty::int(64),
    Ty::int(64),
    Ty::int(8),
    Ty::int(16),
    Ty::int(7),
    Ty::int(24),
    Ty::int(48),
    Ty::int(128),
    Ty::int(16).times(2),
    Ty::int(8).times(4),
    WORD.times(3),
    Ty::int(64).times(2),
    BOOL.times(4),
];

pub(super) const FLOATS: &[Ty] = &[FLOAT, FLOAT, FLOAT, DOUBLE, HALF, BFLOAT, HALF.times(2), FLOAT.times(2)];

impl Ty {
    pub const fn int(bits: u32) -> Ty {
        Ty { format: None, bits, lanes: 1 }
    }

    pub const fn times(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    pub fn scalar(self) -> Ty {
        self.times(1)
    }

    pub fn is_float(self) -> bool {
        self.format.is_some()
    }

    /// The integers of the same shape.
    pub fn as_int(self) -> Ty {
        Ty { format: None, ..self }
    }

    pub fn condition(self) -> Ty {
        BOOL.times(self.lanes)
    }

    /// The constant with `scalar` in every lane.
    pub fn splat(self, scalar: impl fmt::Display) -> String {
        if self.lanes == 1 { scalar.to_string() } else { format!("splat ({} {scalar})", self.scalar()) }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.format) {
            (1, Some(keyword)) => f.write_str(keyword),
            (1, None) => write!(f, "i{}", self.bits),
            _ => write!(f, "<{} x {}>", self.lanes, self.scalar()),
        }
    }
}
