//! Generates the tables of bcforge and runs its benchmarks.

fn main() {}
