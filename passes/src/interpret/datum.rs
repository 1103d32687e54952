//! The values that a program computes.

/// A value. Its type is that of whatever computed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A scalar that is poison. A vector or aggregate is a list, whose elements may be poison.
    Poison,
    /// An integer, an address or the encoding of a float, zero-extended.
    Bits(u128),
    /// The elements of a vector, an array or a structure. The result of a `void` function is an empty list.
    List(Vec<Datum>),
}

impl Datum {
    pub(super) const VOID: Datum = Datum::List(Vec::new());

    /// The bits of a scalar that is not poison.
    pub fn bits(&self) -> Option<u128> {
        match *self {
            Datum::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// The elements of a list, or else the scalar itself.
    pub fn lanes(&self) -> &[Datum] {
        match self {
            Datum::List(lanes) => lanes,
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// Whether any part is poison.
    pub fn has_poison(&self) -> bool {
        match self {
            Datum::List(elements) => elements.iter().any(Datum::has_poison),
            scalar => *scalar == Datum::Poison,
        }
    }

    /// Whether a program that gave `original` may give this instead: it differs only where that is poison.
    pub fn refines(&self, original: &Datum) -> bool {
        match (self, original) {
            (_, Datum::Poison) => true,
            (Datum::List(new), Datum::List(old)) => {
                new.len() == old.len() && new.iter().zip(old).all(|(new, old)| new.refines(old))
            }
            _ => self == original,
        }
    }

    /// Lane `index` of a vector. A scalar stands for itself in every lane.
    pub(super) fn lane(&self, index: usize) -> &Datum {
        match self {
            Datum::List(lanes) => &lanes[index],
            scalar => scalar,
        }
    }
}

impl From<Option<u128>> for Datum {
    fn from(bits: Option<u128>) -> Datum {
        bits.map_or(Datum::Poison, Datum::Bits)
    }
}
