//! Generators of valid modules and bitstreams, and the properties that bcforge is fuzzed for.

pub mod damage;
mod dice;
pub mod generate;
pub mod kernel;
pub mod passes;
pub mod properties;
mod stream;

use std::ops::Range;

/// Makes a program of a property. Under `cargo fuzz` it is a fuzz target; otherwise it checks the
/// property on the files that it is given. A function of [`damage`] may make three mutations in four.
#[macro_export]
macro_rules! target {
    ($property:ident, $damage:ident) => {
        $crate::target!($property);

        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            let choices = $crate::seeded_bytes(seed.into(), 32);
            let damaged = (seed % 4 != 0).then(|| $crate::damage::$damage(&data[..size], &choices));
            match damaged.flatten().filter(|bytes| bytes.len() <= most) {
                Some(bytes) => {
                    data[..bytes.len()].copy_from_slice(&bytes);
                    bytes.len()
                }
                None => libfuzzer_sys::fuzzer_mutate(data, size, most),
            }
        });
    };
    ($property:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|data: &[u8]| $crate::properties::$property(data));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            for path in std::env::args_os().skip(1) {
                $crate::properties::$property(&std::fs::read(path)?);
            }
            Ok(())
        }
    };
}

/// Bytes that depend on `seed` alone, to stand in for a fuzzer's input. The generator is SplitMix64.
pub fn seeded_bytes(seed: u64, count: usize) -> Vec<u8> {
    let word = |index: u64| {
        let state = (seed << 32 | index).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    };
    (0..).map(word).flat_map(u64::to_le_bytes).take(count).collect()
}

/// The seeds that `SEEDS=FIRST..END` in the environment asks a test for, or else `default`.
pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SEEDS") else { return default };
    let bounds = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.expect("SEEDS is FIRST..END")
}
