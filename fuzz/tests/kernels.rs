//! Seeded kernels, compiled and run against the interpreter.

use bcforge_fuzz::{kernel, seeded_bytes};

/// `SEEDS=FIRST..END` says which kernels.
#[test]
fn compiled_kernels_agree_with_the_interpreter() {
    let seeds = bcforge_fuzz::seeds(0..60);
    let judged = seeds.clone().filter(|&seed| kernel::check(&seeded_bytes(seed, 2000))).count();
    assert!(judged * 4 > seeds.count() * 3, "only {judged} kernels have a meaning");
}

#[test]
fn evergreen_kernels_agree_with_the_interpreter() {
    let seeds = bcforge_fuzz::seeds(0..40);
    let judged = seeds.clone().filter(|&seed| kernel::check_evergreen(&seeded_bytes(seed, 2000))).count();
    assert!(judged * 4 > seeds.count() * 3, "only {judged} kernels have a meaning and fit");
}
