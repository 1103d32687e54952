//! Seeded modules, interpreted before and after each of some passes.

use bcforge_fuzz::{passes, seeded_bytes};

/// `SEEDS=FIRST..END` says which modules.
#[test]
fn passes_refine_their_input() {
    let seeds = bcforge_fuzz::seeds(0..120);
    let check = |&seed: &u64| {
        let outcome = std::panic::catch_unwind(|| passes::check(&seeded_bytes(seed, 1500)));
        outcome.unwrap_or_else(|_| panic!("seed {seed} fails"))
    };
    let judged = seeds.clone().filter(check).count();
    assert!(judged * 2 > seeds.count(), "only {judged} modules have a meaning");
}
