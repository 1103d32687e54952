//! Sends each block to the thread's heap, the region or the system.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::classes::{self, Class};
use crate::heap::Heap;
use crate::region;

/// For `#[global_allocator]`.
#[derive(Clone, Copy, Debug)]
pub struct Allocator;

/// A block that doubles to this size goes to the system, which grows it further without a copy, and maps
/// only the pages that are used. One that grows otherwise was sized by its owner, and will be filled.
const GROWING: usize = 4 << 20;

// A block of the system's must not come back as one of a class.
const _: () = assert!(GROWING > classes::LARGEST);

thread_local! {
    // With a constant start and no destructor, using this neither allocates nor fails.
    static HEAP: Heap = const { Heap::new() };
}

/// The class of a small block, or `None` for one that is large or has an unusual alignment.
#[inline]
fn class_of(size: usize, align: usize) -> Option<Class> {
    (size <= classes::LARGEST && align <= classes::GRAIN).then(|| Class::of(size))
}

/// A block without a class, if the region takes it.
fn from_region(layout: Layout) -> Option<*mut u8> {
    (layout.align() <= classes::GRAIN).then(|| region::take(layout.size())).filter(|block| !block.is_null())
}

// SAFETY: the caller gives a block's layout back, which says whether it has a class, and the address of any
// other says whether it is the region's. Chunks and the region's blocks start on a multiple of the grain, and
// classes are such multiples, so each block is aligned.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match class_of(layout.size(), layout.align()) {
            Some(class) => HEAP.with(|heap| heap.take(class)),
            None => from_region(layout).unwrap_or_else(|| unsafe { System.alloc(layout) }),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout.size(), layout.align()) {
            Some(class) => HEAP.with(|heap| unsafe { heap.give(class, block) }),
            None if unsafe { region::resize(block, layout.size(), 0) } => {}
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let block = match class_of(layout.size(), layout.align()) {
            Some(class) => HEAP.with(|heap| heap.take(class)),
            None if let Some(block) = from_region(layout) => block,
            None => return unsafe { System.alloc_zeroed(layout) },
        };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let moves_out = new_size >= GROWING && new_size / 2 == layout.size();
        // A block that jumps in size was sized by its owner, and is better off in the region's pages.
        let moves_in = new_size / 2 > layout.size() && new_size <= region::LARGEST_BLOCK;
        match (class_of(layout.size(), layout.align()), class_of(new_size, layout.align())) {
            (Some(old), Some(new)) if old == new => block,
            (None, None) if !region::holds(block) && !moves_in => unsafe {
                System.realloc(block, layout, new_size)
            },
            (None, None) if !moves_out && unsafe { region::resize(block, layout.size(), new_size) } => block,
            // SAFETY: the caller promises that the new size makes a valid layout.
            _ => unsafe {
                let new_layout = Layout::from_size_align_unchecked(new_size, layout.align());
                let moved = if moves_out { System.alloc(new_layout) } else { self.alloc(new_layout) };
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
