//! The memory allocator of bcforge's commands. The libraries leave that choice to the program.
//!
//! A command fills memory with many small arrays and then exits, so its costs are the bookkeeping of
//! `malloc` and a page fault for every 4 KiB. Here a small block has no header and takes no lock: it comes
//! from the thread's list of freed blocks of its size class, or else is cut from a chunk whose pages were
//! mapped all at once. Large blocks go to the system's allocator.
//!
//! Chunks are never given back, a block never changes its class, and a thread that ends strands its lists.
//! That suits a command with a fixed pool of threads, and not a server.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;
//!
//! assert_eq!((0..1000).collect::<Vec<u32>>()[999], 999);
//! ```

#![deny(missing_docs)]
#![allow(unsafe_code, reason = "an allocator cannot be safe; docs/performance.md has the measured gain")]

mod classes;
mod heap;

use std::alloc::{GlobalAlloc, Layout, System};

use self::classes::Class;
use self::heap::Heap;

/// For `#[global_allocator]`.
#[derive(Clone, Copy, Debug)]
pub struct Allocator;

thread_local! {
    // With a constant start and no destructor, using this neither allocates nor fails.
    static HEAP: Heap = const { Heap::new() };
}

/// The class of a small block, or `None` for one that the system handles.
#[inline]
fn class_of(size: usize, align: usize) -> Option<Class> {
    (size <= classes::LARGEST && align <= classes::GRAIN).then(|| Class::of(size))
}

// SAFETY: a block's layout alone says where it came from, and the caller gives the same layout back. Chunks
// start on a page and classes are multiples of the grain, so each small block is aligned.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match class_of(layout.size(), layout.align()) {
            Some(class) => HEAP.with(|heap| heap.take(class)),
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout.size(), layout.align()) {
            Some(class) => HEAP.with(|heap| unsafe { heap.give(class, block) }),
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if class_of(layout.size(), layout.align()).is_none() {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        match (class_of(layout.size(), layout.align()), class_of(new_size, layout.align())) {
            (None, None) => unsafe { System.realloc(block, layout, new_size) },
            (old, new) if old == new => block,
            // SAFETY: the caller promises that the new size makes a valid layout.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
