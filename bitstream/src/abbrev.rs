//! Abbreviations: the layouts that let a record leave out its length and widths.

use crate::ErrorKind;
use crate::limits::{MAX_ABBREV_OPERANDS, MAX_FIELD_WIDTH};
use crate::window::Step;

/// The number that opens each item of a block, and selects its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AbbrevId(pub u32);

impl AbbrevId {
    /// Closes the current block.
    pub const END_BLOCK: Self = Self(0);
    /// Opens a block.
    pub const ENTER_SUBBLOCK: Self = Self(1);
    /// Defines an abbreviation.
    pub const DEFINE_ABBREV: Self = Self(2);
    /// A record in the general layout.
    pub const UNABBREV_RECORD: Self = Self(3);
    /// The first abbreviation that a stream defines for a block.
    pub const FIRST_APPLICATION_ABBREV: Self = Self(4);
}

/// One operand of an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A value that every record has, and so none stores.
    Literal(u64),
    /// A field of this many bits.
    Fixed(u8),
    /// A field in chunks of this many bits, where a chunk's top bit says that another follows.
    Vbr(u8),
    /// A length and that many fields. The next operand, which is the last, gives their form.
    Array,
    /// One of `[a-zA-Z0-9._]`, in six bits.
    Char6,
    /// A length and that many bytes, aligned to 32 bits. Always the last operand.
    Blob,
}

/// How DEFINE_ABBREV spells the operands that are not literals.
pub(crate) mod encoding {
    pub const FIXED: u64 = 1;
    pub const VBR: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

/// What follows the single fields of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    None,
    Array(Op),
    Blob,
}

/// A well-formed abbreviation, split up front into the parts that a record is read in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Abbrev {
    pub(crate) code: Op,
    /// Never `Array` or `Blob`.
    pub(crate) scalars: Vec<Op>,
    /// An array's element takes at least one bit, so the rest of the file bounds its length.
    pub(crate) tail: Tail,
    /// The same again, in the form that is quickest to use.
    pub(crate) steps: Steps,
}

/// Which short way suits the records of an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// That of [`Abbrev::NONE`].
    Plain,
    /// The code is a literal, and the tail is nothing or an array in chunks of six bits.
    Usual {
        code: u32,
        has_array: bool,
    },
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Steps {
    pub(crate) shape: Shape,
    pub(crate) code: Step,
    pub(crate) scalars: Vec<Step>,
    /// An array's element, with a character as its code, and the fewest bits that it takes.
    pub(crate) element: Option<(Step, u8)>,
}

impl Abbrev {
    /// The layout of a record that has no abbreviation.
    pub(crate) const NONE: &Abbrev = &Abbrev {
        code: Op::Vbr(6),
        scalars: Vec::new(),
        tail: Tail::Array(Op::Vbr(6)),
        steps: Steps {
            shape: Shape::Plain,
            code: Step::PLAIN,
            scalars: Vec::new(),
            element: Some((Step::PLAIN, 6)),
        },
    };

    /// Checks a list of operands, of which the first is the record's code.
    pub fn new(ops: &[Op]) -> Result<Self, ErrorKind> {
        if ops.len() > MAX_ABBREV_OPERANDS {
            return Err(ErrorKind::AbbrevTooLong(ops.len() as u64));
        }
        let (head, tail) = match *ops {
            [ref head @ .., Op::Array, element] => (head, Tail::Array(element)),
            [ref head @ .., Op::Blob] => (head, Tail::Blob),
            _ => (ops, Tail::None),
        };
        if let Tail::Array(element) = tail {
            check_scalar(element)?;
            if matches!(element, Op::Literal(_) | Op::Fixed(0) | Op::Vbr(0)) {
                return Err(ErrorKind::BadAbbrev("the elements of an array take no room"));
            }
        }
        head.iter().copied().try_for_each(check_scalar)?;
        let (&code, scalars) = head.split_first().ok_or(ErrorKind::BadAbbrev("it gives no record code"))?;
        let element = match tail {
            Tail::Array(op @ (Op::Fixed(width) | Op::Vbr(width))) => Some((Step::new(op), width)),
            Tail::Array(_) => Some((Step::new(Op::Fixed(6)), 6)),
            _ => None,
        };
        let shape = match (code, tail) {
            (Op::Literal(code), Tail::None | Tail::Array(Op::Vbr(6))) if let Ok(code) = code.try_into() => {
                Shape::Usual { code, has_array: tail != Tail::None }
            }
            _ => Shape::Other,
        };
        let steps = Steps {
            shape,
            code: Step::new(code),
            scalars: scalars.iter().copied().map(Step::new).collect(),
            element,
        };
        Ok(Self { code, scalars: scalars.into(), tail, steps })
    }

    /// The operands, as given to [`Abbrev::new`].
    pub fn ops(&self) -> impl Iterator<Item = Op> + '_ {
        let tail = match self.tail {
            Tail::None => [None, None],
            Tail::Array(element) => [Some(Op::Array), Some(element)],
            Tail::Blob => [Some(Op::Blob), None],
        };
        [self.code].into_iter().chain(self.scalars.iter().copied()).chain(tail.into_iter().flatten())
    }

    /// Whether this has [`Shape::Usual`] and these operands between its code and its tail.
    pub(crate) fn is_usual_with(&self, scalars: &[Op], array: bool) -> bool {
        self.scalars == scalars
            && matches!(self.steps.shape, Shape::Usual { has_array, .. } if has_array == array)
    }

    /// Whether a record can be written with this abbreviation.
    #[inline(always)]
    pub fn fits<T: Copy + Into<u64>>(&self, code: u32, fields: &[T], has_blob: bool) -> bool {
        let Some((scalars, rest)) = fields.split_at_checked(self.scalars.len()) else { return false };
        let tail_fits = match self.tail {
            Tail::None => !has_blob && rest.is_empty(),
            Tail::Array(Op::Vbr(_)) => !has_blob,
            Tail::Array(element) => {
                let step = Step::new(element);
                !has_blob && rest.iter().all(|&value| step.holds(value.into()))
            }
            Tail::Blob => has_blob && rest.is_empty(),
        };
        tail_fits
            && self.steps.code.holds(code.into())
            && self.steps.scalars.iter().zip(scalars).all(|(step, &value)| step.holds(value.into()))
    }
}

fn check_scalar(op: Op) -> Result<(), ErrorKind> {
    let why = match op {
        Op::Array | Op::Blob => "an array or blob is not its last part",
        Op::Fixed(width) | Op::Vbr(width) if u32::from(width) > MAX_FIELD_WIDTH => {
            "a field is over 32 bits wide"
        }
        Op::Vbr(1) => "one-bit chunks cannot hold a number",
        _ => return Ok(()),
    };
    Err(ErrorKind::BadAbbrev(why))
}

pub(crate) const CHAR6_ALPHABET: &[u8; 64] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The inverse of [`CHAR6_ALPHABET`], with `u8::MAX` for the bytes outside it.
pub(crate) const CHAR6_CODES: [u8; 256] = {
    let mut codes = [u8::MAX; 256];
    let mut code = 0;
    while code < CHAR6_ALPHABET.len() {
        codes[CHAR6_ALPHABET[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

/// Whether [`Op::Char6`] can hold this byte.
#[inline]
pub(crate) fn is_char6(byte: u8) -> bool {
    CHAR6_CODES[usize::from(byte)] != u8::MAX
}
