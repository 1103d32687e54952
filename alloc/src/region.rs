//! One stretch of address space, from which large blocks and the chunks of small ones are cut.
//!
//! It is mapped in steps of one huge page, which costs far less than a fault for each small page. That pays only if
//! the pages are used, so all threads share the region, and a block goes into the lowest gap that holds it.

use std::ptr::null_mut;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bitvec::{BitArr, array::BitArray, slice::BitSlice};
use memmap2::{Advice, MmapOptions, MmapRaw};

use crate::pages::{Costs, Pages};

/// Address space only: a page costs nothing until it is touched.
const REGION_SIZE: usize = 1 << 30;

/// Sizes are rounded up to this, and blocks are aligned to it.
const UNIT: usize = 4 << 10;

const HUGE_PAGE: usize = 2 << 20;

/// So much is mapped only as blocks are taken. It holds the compiling of a kernel, which can take
/// less time than a virtual machine needs to get one huge page back from its host.
const SMALL_PAGES: usize = 2 << 20;

/// The next huge page is mapped when less than this is left, which lasts other threads while it is cleared.
const RESERVE: usize = 384 << 10;

/// A larger block is left to the system, which can move it without a copy and takes its pages back.
pub const LARGEST_BLOCK: usize = 16 << 20;

/// `None` if the system refuses so much address space.
static REGION: LazyLock<Option<Region>> = LazyLock::new(Region::map);

/// Which units of the region belong to a block.
static TAKEN: Mutex<Units> = Mutex::new(BitArray::ZERO);

/// How much of the region is mapped. Only the thread that holds [`COSTS`] changes it.
static MAPPED: AtomicUsize = AtomicUsize::new(0);

/// What mapping has cost.
static COSTS: Mutex<Costs> = Mutex::new(Costs::new());

type Units = BitArr!(for REGION_SIZE / UNIT);

struct Region {
    mapping: MmapRaw,
    /// The offset of the first unit, such that a huge page starts [`SMALL_PAGES`] later.
    start: usize,
}

impl Region {
    fn map() -> Option<Region> {
        let mut options = MmapOptions::new();
        let mapping = MmapRaw::from(options.len(HUGE_PAGE + REGION_SIZE).no_reserve_swap().map_anon().ok()?);
        let start = (mapping.as_ptr().addr() + SMALL_PAGES).wrapping_neg() % HUGE_PAGE;
        Some(Region { mapping, start })
    }

    /// Maps the region up to `end`. If the kernel refuses any of this, each page is mapped when it is touched.
    fn map_up_to(&self, end: usize) {
        let wanted = if end > SMALL_PAGES { REGION_SIZE.min(end + RESERVE) } else { end };
        let mut costs = match COSTS.try_lock() {
            Ok(costs) => costs,
            Err(_) if end <= MAPPED.load(Relaxed) => return,
            Err(_) => COSTS.lock().unwrap_or_else(PoisonError::into_inner),
        };
        let (mapped, small_end) = (MAPPED.load(Relaxed), wanted.min(SMALL_PAGES));
        if mapped < small_end {
            // One call costs half as much as a fault for each page.
            let _ = self.mapping.advise_range(Advice::PopulateWrite, self.start + mapped, small_end - mapped);
            MAPPED.store(small_end, Relaxed);
        }
        for step in (MAPPED.load(Relaxed)..wanted).step_by(HUGE_PAGE) {
            let (pages, start) = (costs.choice(), Instant::now());
            let size = if pages == Pages::Huge { Advice::HugePage } else { Advice::NoHugePage };
            for advice in [size, Advice::PopulateWrite] {
                let _ = self.mapping.advise_range(advice, self.start + step, HUGE_PAGE);
            }
            costs.note(pages, start.elapsed());
            MAPPED.store(step + HUGE_PAGE, Relaxed);
        }
    }

    /// The first unit of a block, if the block is in the region.
    fn unit_of(&self, block: *mut u8) -> Option<usize> {
        let offset = block.addr().wrapping_sub(self.mapping.as_ptr().addr() + self.start);
        (offset < REGION_SIZE).then_some(offset / UNIT)
    }
}

fn taken() -> MutexGuard<'static, Units> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where the lowest run of `count` free units starts.
fn first_gap(taken: &BitSlice, count: usize) -> Option<usize> {
    let mut start = 0;
    loop {
        start += taken[start..].first_zero()?;
        match taken.get(start..start + count)?.last_one() {
            Some(last) => start += last + 1,
            None => return Some(start),
        }
    }
}

/// A block of `size` bytes, or null if it is too large or there is no room.
pub fn take(size: usize) -> *mut u8 {
    let Some(region) = REGION.as_ref().filter(|_| size <= LARGEST_BLOCK) else { return null_mut() };
    let (mut taken, count) = (taken(), size.div_ceil(UNIT));
    let Some(first) = first_gap(&taken[..], count) else { return null_mut() };
    taken[first..first + count].fill(true);
    drop(taken);
    region.map_up_to((first + count) * UNIT);
    region.mapping.as_mut_ptr().wrapping_add(region.start + first * UNIT)
}

/// Whether [`take`] gave this block.
pub fn holds(block: *mut u8) -> bool {
    REGION.as_ref().is_some_and(|region| region.unit_of(block).is_some())
}

/// Changes the size of a block where it is, and says whether that was possible. A size of 0 frees it.
///
/// # Safety
/// If the region holds the block, it has `size` bytes, and nothing will use those past `new_size`.
pub unsafe fn resize(block: *mut u8, size: usize, new_size: usize) -> bool {
    let Some(first) = REGION.as_ref().and_then(|region| region.unit_of(block)) else { return false };
    let [end, new_end] = [size, new_size].map(|size| first + size.div_ceil(UNIT));
    let mut taken = taken();
    if new_end <= end {
        taken[new_end..end].fill(false);
        return true;
    }
    let added = taken.get_mut(end..new_end).filter(|units| new_size <= LARGEST_BLOCK && units.not_any());
    added.map(|units| units.fill(true)).is_some()
}

#[cfg(test)]
mod tests {
    use bitvec::prelude::*;

    use super::*;

    #[test]
    fn the_lowest_gap_that_is_long_enough_is_found() {
        let taken = bits![1, 0, 1, 0, 0, 1, 1, 0, 0, 0];
        assert_eq!([1, 2, 3, 4].map(|count| first_gap(taken, count)), [Some(1), Some(3), Some(7), None]);
        assert_eq!(first_gap(bits![1, 1], 1), None);
    }

    #[test]
    fn a_block_grows_only_into_free_units() {
        let [first, second] = [take(UNIT + 1), take(UNIT)];
        assert_eq!(second, first.wrapping_add(2 * UNIT));
        unsafe {
            assert!(resize(first, UNIT + 1, 2 * UNIT) && !resize(first, 2 * UNIT, 2 * UNIT + 1));
            assert!(resize(second, UNIT, 0) && resize(first, 2 * UNIT, LARGEST_BLOCK));
            assert!(!resize(first, LARGEST_BLOCK, LARGEST_BLOCK + 1) && resize(first, LARGEST_BLOCK, UNIT));
        }
        assert_eq!(take(UNIT), first.wrapping_add(UNIT));
        assert!(take(LARGEST_BLOCK + 1).is_null() && !holds(&raw mut *Box::new(0)));
    }
}
