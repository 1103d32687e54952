//! Finds instructions that run too soon after others for the hardware to keep them apart.
//!
//! A wave remembers the steps it has just run, and the rules look back through them. The rules are
//! slow, so a hash of each history that passes is kept, and a step is examined again only when it is
//! reached by a new path.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bcforge_isa::{Generation, Target};

use super::{rdna_hazards, wait_states};
use crate::error::{FaultKind, Outcome};
use crate::program::Step;

/// How far back the rules can see.
const DEPTH: usize = 32;

/// The earlier step that a rule objects to, and what it asks for.
pub type Finding<'p> = Option<(&'p Step, String)>;

const SCRAMBLE: u64 = 0x9e37_79b9_7f4a_7c15;
const WAYS: usize = 4;

/// The hashes of histories that were found free of hazards, shared by all waves. It may forget some.
pub struct Cleared(Vec<[AtomicU64; WAYS]>);

impl Cleared {
    pub fn new(code_bytes: usize) -> Cleared {
        let buckets = (code_bytes / 4).clamp(1 << 8, 1 << 15).next_power_of_two();
        Cleared(std::iter::repeat_with(Default::default).take(buckets).collect())
    }

    fn bucket(&self, hash: u64) -> &[AtomicU64; WAYS] {
        &self.0[(hash.wrapping_mul(SCRAMBLE) >> 48) as usize & (self.0.len() - 1)]
    }
}

#[derive(Default)]
pub struct History<'p> {
    ring: [Option<&'p Step>; DEPTH],
    next: usize,
    /// Depends on the last `DEPTH` steps only, since each is shifted out in turn.
    hash: u64,
}

impl<'p> History<'p> {
    /// Examines the step, and then remembers it.
    pub fn check(&mut self, step: &'p Step, cleared: &Cleared, target: &Target) -> Outcome {
        self.hash = self.hash << (64 / DEPTH) ^ (step.address / 4 + 1).wrapping_mul(SCRAMBLE).rotate_left(32);
        let bucket = cleared.bucket(self.hash);
        if !bucket.iter().any(|known| known.load(Relaxed) == self.hash) {
            self.examine(step, target)?;
            let free = bucket.iter().find(|known| known.load(Relaxed) == 0);
            free.unwrap_or(&bucket[self.next % WAYS]).store(self.hash, Relaxed);
        }
        self.ring[self.next] = Some(step);
        self.next = (self.next + 1) % DEPTH;
        Ok(())
    }

    fn examine(&self, step: &Step, target: &Target) -> Outcome {
        let newest_first = (1..=DEPTH).map_while(|age| self.ring[(self.next + DEPTH - age) % DEPTH]);
        let earlier: smallvec::SmallVec<[&Step; DEPTH]> = newest_first.collect();
        let find =
            if target.generation() < Generation::Gfx10 { wait_states::find } else { rdna_hazards::find };
        let Some((cause, demand)) = find(&earlier, step, target) else { return Ok(()) };
        let name = cause.inst.op.mnemonic(target).unwrap_or_default();
        Err(FaultKind::Hazard.because(format!("after {name} at {:#x}, {demand}", cause.address)))
    }
}
