//! The allocator as the global one of a program.

#![cfg(target_os = "linux")]

use std::collections::HashSet;
use std::sync::{Mutex, mpsc};
use std::thread;

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

#[test]
fn blocks_keep_their_contents_as_threads_resize_and_swap_them() {
    let shared: Vec<Mutex<(u8, Vec<u8>)>> = (0..256).map(|_| Mutex::default()).collect();
    let churn = |mut state: u32| {
        let mut below = |limit: usize| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as usize % limit
        };
        for _ in 0..5000 {
            let mut slot = shared[below(shared.len())].lock().unwrap();
            let (mark, bytes) = &mut *slot;
            let bits = below(18);
            let size = below(2 << bits);
            bytes.truncate(size);
            bytes.reserve_exact(size - bytes.len());
            bytes.shrink_to(size);
            assert!(*bytes == vec![*mark; bytes.len()]);
            let zeroed = vec![0u8; size];
            assert!(zeroed == [0].repeat(size));
            *mark = below(256) as u8;
            *bytes = vec![*mark; size];
        }
    };
    thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || churn(seed)))));
}

#[test]
fn a_block_keeps_its_contents_from_the_smallest_size_to_beyond_the_region_and_back() {
    let mut bytes = vec![0u8];
    for bits in (1..=25).chain((1..25).rev()) {
        bytes.resize(1 << bits, bits);
        bytes.shrink_to_fit();
        assert!((1..=bits).all(|low| bytes[(1 << low) - 1] == low), "at 2^{bits}");
    }
}

#[test]
fn blocks_are_aligned() {
    #[repr(align(64))]
    struct Line(#[allow(dead_code)] u8);
    let blocks: Vec<_> =
        (0..100).map(|it| (Box::new(it), Box::new(u128::from(it)), Box::new(Line(it)))).collect();
    for (_, wide, line) in &blocks {
        assert_eq!(
            ((&raw const **wide).addr() % align_of::<u128>(), (&raw const **line).addr() % 64),
            (0, 0)
        );
    }
}

#[test]
fn what_one_thread_frees_another_reuses() {
    const BLOCKS: usize = 20_000;
    let (sender, receiver) = mpsc::sync_channel(16);
    thread::spawn(move || (0..BLOCKS).for_each(|_| sender.send(Box::new([1u8; 3000])).unwrap()));
    let addresses: HashSet<usize> = receiver.iter().map(|block| block.as_ptr().addr()).collect();
    assert!(addresses.len() < BLOCKS / 10, "{} different blocks", addresses.len());
}
