//! The small blocks of one thread, and the pools through which threads pass them on.
//!
//! The invariant behind each `unsafe` here: a block on a list or in a pool is at least a [`Free`] in size and
//! alignment, is used by nothing else, and is never unmapped.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crate::classes::{self, Class};
use crate::region;

/// The chunks that a thread takes double in size from the first to the largest, so a short run maps little.
const FIRST_CHUNK: usize = classes::LARGEST;
const LARGEST_CHUNK: usize = 128 << 10;

/// A thread gives a list to the pool once it has freed this many bytes more than it has taken. Otherwise a
/// thread that frees what others allocate would gather blocks without bound.
const MOST_SURPLUS: usize = 32 << 10;

/// What a block holds while it is free.
struct Free {
    next: *mut Free,
    /// In a pool, the head of the next list.
    next_list: *mut Free,
}

const _: () = assert!(size_of::<Free>() <= classes::GRAIN);

/// The free blocks of one class in one thread.
struct List {
    head: Cell<*mut Free>,
    surplus: Cell<usize>,
}

/// What one thread allocates from.
pub struct Heap {
    lists: [List; classes::COUNT],
    /// The part of the latest chunk that was never handed out.
    fresh: Cell<*mut u8>,
    fresh_size: Cell<usize>,
    next_chunk_size: Cell<usize>,
}

impl Heap {
    pub const fn new() -> Heap {
        Heap {
            lists: [const { List { head: Cell::new(null_mut()), surplus: Cell::new(0) } }; classes::COUNT],
            fresh: Cell::new(null_mut()),
            fresh_size: Cell::new(0),
            next_chunk_size: Cell::new(FIRST_CHUNK),
        }
    }

    /// A block of the class, or null if the system has no more memory.
    #[inline]
    pub fn take(&self, class: Class) -> *mut u8 {
        let list = &self.lists[class.index];
        let mut block = list.head.get();
        if block.is_null() {
            block = POOLS[class.index].take();
        }
        if block.is_null() {
            return self.cut(class.size);
        }
        // SAFETY: the block came from a list or a pool, which only this thread can now reach.
        let next = unsafe { (*block).next };
        list.head.set(next);
        prefetch(next);
        list.surplus.set(list.surplus.get().saturating_sub(class.size));
        block.cast()
    }

    /// Takes a block back.
    ///
    /// # Safety
    /// Some thread's [`Heap::take`] gave `block` for this class, and nothing uses it any more.
    #[inline]
    pub unsafe fn give(&self, class: Class, block: *mut u8) {
        let (list, block) = (&self.lists[class.index], block.cast::<Free>());
        // SAFETY: the caller gives up the block, and every class has room for a `Free`.
        unsafe { (*block).next = list.head.replace(block) };
        list.surplus.set(list.surplus.get() + class.size);
        if list.surplus.get() >= MOST_SURPLUS {
            POOLS[class.index].absorb(list);
        }
    }

    #[inline]
    fn cut(&self, size: usize) -> *mut u8 {
        if size > self.fresh_size.get() && !self.next_chunk() {
            return null_mut();
        }
        self.fresh_size.set(self.fresh_size.get() - size);
        self.fresh.replace(self.fresh.get().wrapping_add(size))
    }

    /// Starts a new chunk, and says whether there was memory for one.
    #[cold]
    #[inline(never)]
    fn next_chunk(&self) -> bool {
        let size = self.next_chunk_size.get();
        let mut chunk = region::take(size);
        if chunk.is_null() {
            // SAFETY: the size is small and not zero, and the grain is a power of two.
            chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(size, classes::GRAIN)) };
        }
        self.fresh.set(chunk);
        self.fresh_size.set(if chunk.is_null() { 0 } else { size });
        self.next_chunk_size.set(LARGEST_CHUNK.min(2 * size));
        !chunk.is_null()
    }
}

/// Freed blocks have often left the cache, and taking one starts by reading it.
#[inline]
fn prefetch(block: *mut Free) {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 processor has SSE, and a prefetch accepts any address.
            unsafe { _mm_prefetch(block.cast(), _MM_HINT_T0) }
        }
        _ => {
            let _ = block;
        }
    }
}

static POOLS: [Pool; classes::COUNT] =
    [const { Pool { is_busy: AtomicBool::new(false), top: AtomicPtr::new(null_mut()) } }; classes::COUNT];

/// A stack of whole lists of one class. No thread waits for it: one that finds it busy does without.
struct Pool {
    is_busy: AtomicBool,
    /// Changed only by the thread that has set `is_busy`.
    top: AtomicPtr<Free>,
}

impl Pool {
    /// The head of a list, or null.
    #[inline]
    fn take(&self) -> *mut Free {
        if self.top.load(Relaxed).is_null() || self.is_busy.swap(true, Acquire) {
            return null_mut();
        }
        let head = self.top.load(Relaxed);
        if !head.is_null() {
            // SAFETY: `absorb` wrote this field before it released the pool.
            self.top.store(unsafe { (*head).next_list }, Relaxed);
        }
        self.is_busy.store(false, Release);
        head
    }

    /// Takes all the blocks of a list.
    #[cold]
    fn absorb(&self, list: &List) {
        if list.head.get().is_null() || self.is_busy.swap(true, Acquire) {
            return;
        }
        let head = list.head.replace(null_mut());
        list.surplus.set(0);
        // SAFETY: the block was on this thread's list.
        unsafe { (*head).next_list = self.top.load(Relaxed) };
        self.top.store(head, Relaxed);
        self.is_busy.store(false, Release);
    }
}
