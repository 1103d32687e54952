//! The arguments of a kernel.

use std::fmt;

use bcforge_emulator::Arg;

/// Takes what a kernel left in a buffer.
type Receiver<'a> = Box<dyn FnOnce(&[u8]) + Send + 'a>;

/// One explicit argument of a kernel.
pub struct Argument<'a> {
    passed: Arg,
    receiver: Option<Receiver<'a>>,
}

impl<'a> Argument<'a> {
    /// A number that is passed by value.
    pub fn value(value: impl Scalar) -> Argument<'a> {
        Argument::values(&[value])
    }

    /// A vector, an array or the bytes of a structure that is passed by value.
    pub fn values(values: &[impl Scalar]) -> Argument<'a> {
        Argument { passed: Arg::Value(sealed::Bytes::encode(values)), receiver: None }
    }

    /// A pointer to a copy of `data` in global memory. What the kernel writes there is lost.
    pub fn input(data: &[impl Scalar]) -> Argument<'a> {
        Argument { passed: Arg::Buffer(sealed::Bytes::encode(data)), receiver: None }
    }

    /// A pointer to `data` in global memory. After a successful run, it holds what the kernel left there.
    pub fn buffer<T: Scalar>(data: &'a mut [T]) -> Argument<'a> {
        let passed = Arg::Buffer(T::encode(data));
        Argument { passed, receiver: Some(Box::new(|bytes| T::decode(bytes, data))) }
    }

    /// A pointer to this many bytes of the work-group's local memory.
    pub fn local(bytes: u32) -> Argument<'a> {
        Argument { passed: Arg::Local(bytes), receiver: None }
    }

    pub(super) fn into_parts(self) -> (Arg, Option<Receiver<'a>>) {
        (self.passed, self.receiver)
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.passed.fmt(f)
    }
}

/// The integers of 8 to 64 bits, `f32` and `f64`. Pass a `half` or a `bfloat` as its bits, in a `u16`.
pub trait Scalar: sealed::Bytes {}

mod sealed {
    /// Converts to and from the GPU's little-endian memory.
    pub trait Bytes: Copy + Send {
        fn encode(values: &[Self]) -> Vec<u8>;
        fn decode(bytes: &[u8], values: &mut [Self]);
    }
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl Scalar for $ty {}

        impl sealed::Bytes for $ty {
            fn encode(values: &[$ty]) -> Vec<u8> {
                values.iter().flat_map(|value| value.to_le_bytes()).collect()
            }

            fn decode(bytes: &[u8], values: &mut [$ty]) {
                for (value, &chunk) in values.iter_mut().zip(bytes.as_chunks().0) {
                    *value = <$ty>::from_le_bytes(chunk);
                }
            }
        }
    )*};
}

scalars!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);
