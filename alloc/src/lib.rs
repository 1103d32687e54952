//! The memory allocator of bcforge's commands. The libraries leave that choice to the program.
//!
//! A command fills memory with many small arrays and then exits, so its costs are the bookkeeping of
//! `malloc` and a page fault for every 4 KiB. Here a small block has no header and takes no lock: it comes
//! from the thread's list of freed blocks of its size class, or else is cut from a chunk. Chunks and large
//! blocks come from one region that is mapped in large steps, and what that cannot hold from the system's allocator.
//!
//! The region's pages are never given back, a block never changes its class, and a thread that ends strands
//! its lists. That suits a command with a fixed pool of threads, and not a server.
//!
//! Only Linux has such pages for the asking, so elsewhere [`Allocator`] is the system's.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;
//!
//! assert_eq!((0..1000).collect::<Vec<u32>>()[999], 999);
//! ```

#![deny(missing_docs)]
#![allow(unsafe_code, reason = "an allocator cannot be safe; docs/performance.md has the measured gain")]

// Not in `cfg_select!`, where rustfmt would not find these files.
#[cfg(target_os = "linux")]
mod allocator;
#[cfg(target_os = "linux")]
mod classes;
#[cfg(target_os = "linux")]
mod heap;
#[cfg(target_os = "linux")]
mod pages;
#[cfg(target_os = "linux")]
mod region;

#[cfg(not(target_os = "linux"))]
pub use std::alloc::System as Allocator;

#[cfg(target_os = "linux")]
pub use self::allocator::Allocator;
