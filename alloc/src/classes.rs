//! The sizes that small blocks are rounded up to.

/// The alignment of every small block, and the step between the smallest sizes.
pub const GRAIN: usize = 16;

/// The size of the largest small block.
pub const LARGEST: usize = 64 << 10;

/// Each doubling of the size is cut into two to this power of classes, so at most an eighth is wasted.
const STEP_BITS: u32 = 3;

/// How many classes there are.
pub const COUNT: usize = Class::of(LARGEST).index + 1;

/// The blocks of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class {
    /// Below [`COUNT`].
    pub index: usize,
    /// A multiple of [`GRAIN`].
    pub size: usize,
}

impl Class {
    /// The smallest class that holds `size` bytes, from 1 to [`LARGEST`].
    #[inline]
    pub const fn of(size: usize) -> Class {
        // The last grain's number is rounded like a float: the shift is its exponent.
        let last_grain = (size - 1) / GRAIN;
        let shift = (last_grain | 1 << STEP_BITS).ilog2() - STEP_BITS;
        let steps = last_grain >> shift;
        Class { index: ((shift as usize) << STEP_BITS) + steps, size: ((steps + 1) << shift) * GRAIN }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_has_one_size_that_fits_closely() {
        let mut previous = Class { index: 0, size: GRAIN };
        for size in 1..=LARGEST {
            let class = Class::of(size);
            assert!(class.size >= size && class.size - size < GRAIN.max(size / 8), "{size}: {class:?}");
            assert!(class.size.is_multiple_of(GRAIN));
            assert!(class == previous || (class.index == previous.index + 1 && size == previous.size + 1));
            previous = class;
        }
        assert_eq!(previous, Class { index: COUNT - 1, size: LARGEST });
    }
}
