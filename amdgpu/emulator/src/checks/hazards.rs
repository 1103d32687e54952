//! Finds instructions that run too soon after others for the hardware to keep them apart.
//!
//! A wave remembers the steps it has just run, and the rules look back through them. The rules are
//! slow, so a step notes a hash of the history after which it was cleared, and is examined again
//! only when it is reached by another path.

use std::sync::atomic::Ordering::Relaxed;

use bcforge_isa::{Generation, Target};

use super::{rdna_hazards, wait_states};
use crate::error::{FaultKind, Outcome};
use crate::program::Step;

/// How far back the rules can see.
const DEPTH: usize = 32;

/// The earlier step that a rule objects to, and what it asks for.
pub type Finding<'p> = Option<(&'p Step, String)>;

#[derive(Default)]
pub struct History<'p> {
    ring: [Option<&'p Step>; DEPTH],
    next: usize,
    /// Depends on the last `DEPTH` steps only, since each is shifted out in turn.
    hash: u64,
}

impl<'p> History<'p> {
    /// Examines the step, and then remembers it.
    pub fn check(&mut self, step: &'p Step, target: &Target) -> Outcome {
        if step.cleared.load(Relaxed) != self.hash {
            self.examine(step, target)?;
            step.cleared.store(self.hash, Relaxed);
        }
        const SCRAMBLE: u64 = 0x9e37_79b9_7f4a_7c15;
        self.hash = self.hash << (64 / DEPTH) ^ (step.address / 4 + 1).wrapping_mul(SCRAMBLE).rotate_left(32);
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
