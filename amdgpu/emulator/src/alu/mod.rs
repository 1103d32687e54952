//! The arithmetic of vector operations, free of registers and modifiers.
//!
//! An operation is a closure over one lane's values. [`kernel`] wraps it in a loop over whole planes
//! of lanes, and reads from its parameter types how each source is to be prepared. Operations are
//! found by name, once, when an instruction is first decoded.

mod compare;
mod convert;
mod division;
mod dot;
mod float;
mod integer;
mod mode;
mod real;

use bcforge_isa::{Modifiers, Target};

pub use dot::element_of;
pub use mode::Mode;
pub use real::{BFLOAT, HALF, Half, Minifloat, Real, byte_floats};

use crate::wave::{Lanes, MAX_LANES};

/// How a source is prepared, or a result finished.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    B16,
    B32,
    B64,
    F16,
    F32,
    F64,
    /// A lane mask, spread to 0 or 1 in each lane.
    Mask,
    /// No operand: the mode, the lane's number, or no result but a mask.
    None,
}

/// A value of up to 64 bits in every lane.
#[derive(Clone)]
pub struct Plane {
    pub low: Lanes,
    pub high: Lanes,
}

impl Default for Plane {
    fn default() -> Plane {
        Plane { low: [0; MAX_LANES], high: [0; MAX_LANES] }
    }
}

#[derive(Default)]
pub struct Inputs {
    pub planes: [Plane; 4],
    pub mode: Mode,
    /// How many lanes, from the first, need computing.
    pub lanes: usize,
}

#[derive(Default)]
pub struct Outputs {
    pub plane: Plane,
    /// The carry or comparison of each lane.
    pub flags: u64,
}

/// When a lane's result counts as undefined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taint {
    /// If any source is.
    Any,
    /// Only if every register source is, since the operation can mask one out.
    All,
    /// If the selecting mask or the selected source is.
    Select,
}

type Loop = Box<dyn Fn(&Inputs, &mut Outputs) + Send + Sync>;

pub struct Kernel {
    pub sources: [Kind; 4],
    pub result: Kind,
    pub taint: Taint,
    /// Denormals are flushed whatever the mode says.
    pub always_flushes: bool,
    pub run: Loop,
}

impl Kernel {
    fn masking(self) -> Kernel {
        Kernel { taint: Taint::All, ..self }
    }

    fn flushing(self, always_flushes: bool) -> Kernel {
        Kernel { always_flushes, ..self }
    }
}

/// A parameter of an operation.
pub trait Source: Copy {
    const KIND: Kind;
    fn get(inputs: &Inputs, index: usize, lane: usize) -> Self;
}

pub trait Sink {
    const RESULT: Kind;
    fn put(self, outputs: &mut Outputs, lane: usize);
}

macro_rules! values {
    ($($ty:ty, $kind:ident, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Source for $ty {
            const KIND: Kind = Kind::$kind;
            #[inline(always)]
            fn get(inputs: &Inputs, index: usize, lane: usize) -> $ty {
                let plane = &inputs.planes[index];
                $from_bits(u64::from(plane.high[lane]) << 32 | u64::from(plane.low[lane]))
            }
        }

        impl Sink for $ty {
            const RESULT: Kind = Kind::$kind;
            #[inline(always)]
            fn put(self, outputs: &mut Outputs, lane: usize) {
                let bits: u64 = $to_bits(self);
                outputs.plane.low[lane] = bits as u32;
                if size_of::<$ty>() == 8 {
                    outputs.plane.high[lane] = (bits >> 32) as u32;
                }
            }
        }
    )*};
}

values! {
    u16, B16, |bits| bits as u16, u64::from;
    i16, B16, |bits| bits as i16, |value| u64::from(value as u16);
    u32, B32, |bits| bits as u32, u64::from;
    i32, B32, |bits| bits as i32, |value| value as u64;
    u64, B64, u64::from, u64::from;
    i64, B64, |bits| bits as i64, |value| value as u64;
    Half, F16, |bits| Half(bits as u16), |value: Half| u64::from(value.0);
    f32, F32, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    f64, F64, f64::from_bits, f64::to_bits;
}

impl Source for bool {
    const KIND: Kind = Kind::Mask;
    fn get(inputs: &Inputs, index: usize, lane: usize) -> bool {
        inputs.planes[index].low[lane] != 0
    }
}

impl Source for Mode {
    const KIND: Kind = Kind::None;
    fn get(inputs: &Inputs, _: usize, _: usize) -> Mode {
        inputs.mode
    }
}

/// The number of the lane being computed.
#[derive(Clone, Copy)]
struct LaneId(u32);

impl Source for LaneId {
    const KIND: Kind = Kind::None;
    fn get(_: &Inputs, _: usize, lane: usize) -> LaneId {
        LaneId(lane as u32)
    }
}

impl Sink for bool {
    const RESULT: Kind = Kind::None;
    #[inline(always)]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        outputs.flags |= u64::from(self) << lane;
    }
}

impl<T: Sink> Sink for (T, bool) {
    const RESULT: Kind = T::RESULT;
    #[inline(always)]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        self.0.put(outputs, lane);
        self.1.put(outputs, lane);
    }
}

/// A closure over one lane. Parameters that are no operands come last.
trait Lanewise<Parameters> {
    fn into_kernel(self) -> Kernel;
}

macro_rules! lanewise {
    ($($parameter:ident $index:literal)*) => {
        impl<F, R: Sink, $($parameter: Source),*> Lanewise<($($parameter,)*)> for F
        where
            F: Fn($($parameter),*) -> R + Send + Sync + 'static,
        {
            fn into_kernel(self) -> Kernel {
                let kinds = [$($parameter::KIND),*];
                let run: Loop = Box::new(move |inputs, outputs| {
                    for lane in 0..inputs.lanes.min(MAX_LANES) {
                        self($($parameter::get(inputs, $index, lane)),*).put(outputs, lane);
                    }
                });
                let sources = std::array::from_fn(|index| kinds.get(index).copied().unwrap_or(Kind::None));
                Kernel { sources, result: R::RESULT, taint: Taint::Any, always_flushes: false, run }
            }
        }
    };
}

lanewise!(A 0);
lanewise!(A 0 B 1);
lanewise!(A 0 B 1 C 2);
lanewise!(A 0 B 1 C 2 D 3);
lanewise!(A 0 B 1 C 2 D 3 E 4);

fn kernel<Parameters>(operation: impl Lanewise<Parameters>) -> Kernel {
    operation.into_kernel()
}

/// The operation of this name, without its `v_`. An accumulator, and then `vcc`, follow its sources.
pub fn find(name: &str, mods: &Modifiers, target: &Target) -> Option<Kernel> {
    let (stem, ty) = name.rsplit_once('_')?;
    match name.split('_').next()? {
        "cmp" | "cmpx" => compare::find(stem.split_once('_')?.1, ty),
        "cvt" => convert::find(name.strip_prefix("cvt_")?, mods, target),
        "div" | "trig" => division::find(stem, ty),
        first if first.starts_with("dot") => dot::find(name, mods),
        _ => float::find(stem, ty, target).or_else(|| integer::find(stem, ty, mods)),
    }
}

impl Kind {
    /// The integer kind of the same width.
    pub fn as_bits(self) -> Kind {
        match self {
            Kind::F16 => Kind::B16,
            Kind::F32 => Kind::B32,
            Kind::F64 => Kind::B64,
            other => other,
        }
    }

    pub fn is_float(self) -> bool {
        self != self.as_bits()
    }
}
