//! Seeded modules, interpreted before and after each of some passes.

use std::collections::BTreeSet;

use bcforge_fuzz::{passes, seeded_bytes};
use bcforge_passes::Pass;

/// `SEEDS=FIRST..END` says which modules. There must be enough to give every pass something to do.
#[test]
fn passes_refine_their_input() {
    let check = |seed: u64| {
        let outcome = std::panic::catch_unwind(|| passes::check(&seeded_bytes(seed, 1500)));
        outcome.unwrap_or_else(|_| panic!("seed {seed} fails"))
    };
    let tested: BTreeSet<&str> = bcforge_fuzz::seeds(0..200).flat_map(check).collect();
    assert_eq!(tested, Pass::ALL.iter().map(|pass| pass.name()).collect());
}
