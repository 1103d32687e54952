//! The types in an intrinsic's signature, some of which are open or follow from the open ones.
//!
//! The open types are the *overloads*, numbered in order of appearance from the result onwards.

use std::fmt;

use super::table::number;
use crate::{FloatKind, TargetType, Type, TypeId, Types};

/// What an overload may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overload {
    /// Any type.
    Any,
    /// An integer or a vector of them.
    Int,
    /// A floating-point type or a vector of them.
    Float,
    /// Any vector.
    Vector,
    /// A pointer into any address space.
    Pointer,
    /// A vector of pointers, as long as the overload with this number.
    Pointers(usize),
}

impl Overload {
    pub(super) fn admits(self, types: &Types, ty: TypeId, overloads: &[TypeId]) -> bool {
        let shape = types.vector_shape(ty);
        match self {
            Self::Any => true,
            Self::Int => types.is_int_like(ty),
            Self::Float => types.is_float_like(ty),
            Self::Vector => shape.is_some(),
            Self::Pointer => types.address_space(ty).is_some(),
            Self::Pointers(like) => {
                shape.is_some() && shape == types.vector_shape(overloads[like]) && types.is_ptr_like(ty)
            }
        }
    }
}

impl fmt::Display for Overload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(f, "any type"),
            Self::Int => write!(f, "an integer or a vector of integers"),
            Self::Float => write!(f, "a floating-point type or a vector of one"),
            Self::Vector => write!(f, "a vector"),
            Self::Pointer => write!(f, "a pointer"),
            Self::Pointers(like) => write!(f, "a vector of pointers as long as T{like}"),
        }
    }
}

/// One type of a signature. Each variant gives its spelling in the table, where `N` numbers an overload.
#[derive(Clone, Debug)]
pub(super) enum Pattern {
    /// `i32`, `ptr:3` and so on: the keyword and the type.
    Fixed(&'static str, Type),
    /// `v:4:P` or `nxv:4:P`
    Vector { len: u32, scalable: bool, element: Box<Pattern> },
    /// `any`, `anyint`, `anyptrs:N` and so on: the next overload, with its number.
    Open(usize, Overload),
    /// `same:N`
    Same(usize),
    /// `wider:N`: elements of twice the width.
    Wider(usize),
    /// `narrower:N`: elements of half the width.
    Narrower(usize),
    /// `element:N`: the element of a vector.
    Element(usize),
    /// `bits:N`: a vector of integers as wide as the elements of another.
    Bits(usize),
    /// `split:N:K`: a vector with each element cut into K.
    Split(usize, u32),
    /// `part:N:K`: a vector of one Kth of the length.
    Part(usize, u32),
    /// `lanes:N:P`: P, or a vector of it if the overload is a vector.
    Lanes(usize, Box<Pattern>),
}

/// A type that need not be interned yet.
pub(super) struct Resolved {
    scalar: Scalar,
    lanes: Option<(u32, bool)>,
}

enum Scalar {
    Known(TypeId),
    New(Type),
}

impl Resolved {
    pub fn is(&self, types: &Types, ty: TypeId) -> bool {
        let scalar_is_same = match &self.scalar {
            Scalar::Known(id) => types.scalar(ty) == *id,
            Scalar::New(new) => types[types.scalar(ty)] == *new,
        };
        scalar_is_same && types.vector_shape(ty) == self.lanes
    }

    pub fn intern(self, types: &mut Types) -> TypeId {
        let element = match self.scalar {
            Scalar::Known(id) => id,
            Scalar::New(new) => types.intern(new),
        };
        self.lanes.map_or(element, |(len, scalable)| types.intern(Type::Vector { element, len, scalable }))
    }
}

impl Pattern {
    /// Reads a pattern, and adds it to `overloads` if it is open.
    pub fn parse(text: &'static str, overloads: &mut Vec<Overload>) -> Self {
        let (word, rest) = text.split_once(':').unwrap_or((text, ""));
        let (first, second) = rest.split_once(':').unwrap_or((rest, ""));
        let overload = match word {
            "any" => Overload::Any,
            "anyint" => Overload::Int,
            "anyfloat" => Overload::Float,
            "anyvector" => Overload::Vector,
            "anyptr" => Overload::Pointer,
            "anyptrs" => Overload::Pointers(number(first)),
            _ => return Self::parse_closed(word, first, second),
        };
        overloads.push(overload);
        Self::Open(overloads.len() - 1, overload)
    }

    fn parse_closed(word: &'static str, first: &str, second: &'static str) -> Self {
        let inner = || Box::new(Self::parse(second, &mut Vec::new()));
        match word {
            "v" | "nxv" => Self::Vector { len: number(first), scalable: word == "nxv", element: inner() },
            "same" => Self::Same(number(first)),
            "wider" => Self::Wider(number(first)),
            "narrower" => Self::Narrower(number(first)),
            "element" => Self::Element(number(first)),
            "bits" => Self::Bits(number(first)),
            "split" => Self::Split(number(first), number(second)),
            "part" => Self::Part(number(first), number(second)),
            "lanes" => Self::Lanes(number(first), inner()),
            "ptr" => Self::Fixed(word, Type::Ptr(number(first))),
            _ => Self::Fixed(word, fixed_type(word)),
        }
    }

    /// The type that the pattern stands for, or `None` if it makes no sense for these overloads.
    pub fn resolve(&self, types: &Types, overloads: &[TypeId]) -> Option<Resolved> {
        let scalar_of = |index: usize| types.scalar(overloads[index]);
        let lanes_of = |index: usize| types.vector_shape(overloads[index]);
        let (scalar, lanes) = match *self {
            Self::Fixed(_, ref ty) => (Scalar::New(ty.clone()), None),
            Self::Vector { len, scalable, ref element } => {
                (element.resolve(types, overloads)?.scalar, Some((len, scalable)))
            }
            Self::Open(index, _) | Self::Same(index) => (Scalar::Known(scalar_of(index)), lanes_of(index)),
            Self::Wider(index) => {
                (Scalar::New(Type::Int(types.int_bits(scalar_of(index))? * 2)), lanes_of(index))
            }
            Self::Narrower(index) => {
                let ty = Some(&types[scalar_of(index)])
                    .filter(|ty| matches!(ty, Type::Int(_)) || lanes_of(index).is_some());
                (Scalar::New(narrowed(ty?, 2)?), lanes_of(index))
            }
            Self::Element(index) => (Scalar::Known(lanes_of(index).map(|_| scalar_of(index))?), None),
            Self::Bits(index) => {
                let bits =
                    u32::try_from(types.primitive_bits(scalar_of(index))).ok().filter(|&bits| bits > 0)?;
                (Scalar::New(Type::Int(bits)), Some(lanes_of(index)?))
            }
            Self::Split(index, parts) => {
                let (len, scalable) = lanes_of(index)?;
                (
                    Scalar::New(narrowed(&types[scalar_of(index)], parts)?),
                    Some((len.checked_mul(parts)?, scalable)),
                )
            }
            Self::Part(index, parts) => {
                let (len, scalable) = lanes_of(index).filter(|(len, _)| len % parts == 0)?;
                (Scalar::Known(scalar_of(index)), Some((len / parts, scalable)))
            }
            Self::Lanes(index, ref element) => (element.resolve(types, overloads)?.scalar, lanes_of(index)),
        };
        Some(Resolved { scalar, lanes })
    }
}

fn fixed_type(word: &str) -> Type {
    match word {
        "void" => Type::Void,
        "token" => Type::Token,
        "metadata" => Type::Metadata,
        "x86_amx" => Type::X86Amx,
        "svcount" => {
            let name = b"aarch64.svcount"[..].into();
            Type::Target(Box::new(TargetType { name, types: Vec::new(), ints: Vec::new() }))
        }
        _ => FloatKind::from_keyword(word.as_bytes())
            .map_or_else(|| Type::Int(number(&word[1..])), Type::Float),
    }
}

/// The integer or IEEE type that is `divisor` times narrower.
fn narrowed(ty: &Type, divisor: u32) -> Option<Type> {
    match (ty, divisor) {
        (&Type::Int(bits), _) if bits >= divisor => Some(Type::Int(bits / divisor)),
        (Type::Float(FloatKind::Double), 2) => Some(Type::Float(FloatKind::Float)),
        (Type::Float(FloatKind::Double), 4) | (Type::Float(FloatKind::Float), 2) => {
            Some(Type::Float(FloatKind::Half))
        }
        _ => None,
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(_, Type::Ptr(space @ 1..)) => write!(f, "ptr addrspace({space})"),
            Self::Fixed(_, Type::Target(target)) => write!(f, "target(\"{}\")", target.name.escape_ascii()),
            Self::Fixed(keyword, _) => f.write_str(keyword),
            Self::Vector { len, scalable: false, element } => write!(f, "<{len} x {element}>"),
            Self::Vector { len, scalable: true, element } => write!(f, "<vscale x {len} x {element}>"),
            Self::Open(index, _) | Self::Same(index) => write!(f, "T{index}"),
            Self::Wider(index) => write!(f, "T{index} with integers twice as wide"),
            Self::Narrower(index) => write!(f, "T{index} with elements half as wide"),
            Self::Element(index) => write!(f, "the element of T{index}"),
            Self::Bits(index) => write!(f, "T{index} as integers"),
            Self::Split(index, parts) => write!(f, "T{index} with each element cut in {parts}"),
            Self::Part(index, parts) => write!(f, "T{index} at 1/{parts} of its length"),
            Self::Lanes(index, element) => write!(f, "{element} for each lane of T{index}"),
        }
    }
}
