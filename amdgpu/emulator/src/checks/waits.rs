//! Finds registers that are used before the wait for their memory access.
//!
//! Accesses take effect at once, but each owns its result registers until a wait proves it finished.
//! Accesses of one stream finish in order, so a wait for N outstanding ones proves all but the
//! stream's last N. Scalar loads finish in any order, so only a wait for zero proves anything.

use bcforge_isa::imm::Waitcnt;
use bcforge_isa::{Class, Effects, Generation, Inst, Operand, Reg, Target, op};

use crate::error::{FaultKind, Outcome};
use crate::program::Step;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// Vector loads, and before gfx10 vector stores too.
    Load,
    Store,
    Lds,
    Scalar,
    /// Exports, and on gfx6 stores, which keep reading their data after they are issued.
    Export,
}

const STREAMS: usize = 5;

/// Registers that an access in flight owns.
struct Claim {
    reg: Reg,
    stream: Stream,
    /// The access's position in its stream.
    number: u64,
    address: u64,
}

pub struct Waits {
    generation: Generation,
    /// The most accesses that each counter can hold: one more stalls until the oldest is done.
    capacity: [u64; STREAMS],
    issued: [u64; STREAMS],
    claims: Vec<Claim>,
    /// For each register, how many claims cover it.
    claimed: [u16; Reg::INDEX_LIMIT],
}

impl Waits {
    pub fn new(target: &Target) -> Waits {
        let Waitcnt { vm, exp, lgkm } = Waitcnt::max(target);
        let [vm, exp, lgkm] = [vm, exp, lgkm].map(|most| most.map_or(u64::MAX, u64::from));
        let (generation, capacity) = (target.generation(), [vm, vm, lgkm, u64::MAX, exp]);
        Waits {
            generation,
            capacity,
            issued: [0; STREAMS],
            claims: Vec::new(),
            claimed: [0; Reg::INDEX_LIMIT],
        }
    }

    pub fn restart(&mut self) {
        self.release(|_| true);
    }

    /// Counts a new access.
    pub fn issue(&mut self, stream: Stream) {
        self.issued[stream as usize] += 1;
        self.wait(stream, self.capacity[stream as usize]);
    }

    /// Gives the stream's latest access a register.
    pub fn claim(&mut self, stream: Stream, operand: Operand, step: &Step) {
        let Some(reg) = operand.reg().filter(|reg| !reg.is_sizeless()) else { return };
        self.claims.push(Claim { reg, stream, number: self.issued[stream as usize], address: step.address });
        self.claimed[reg.indices()].iter_mut().for_each(|count| *count += 1);
    }

    fn wait(&mut self, stream: Stream, outstanding: u64) {
        if stream != Stream::Scalar || outstanding == 0 {
            let finished = self.issued[stream as usize].saturating_sub(outstanding);
            self.release(|claim| claim.stream == stream && claim.number <= finished);
        }
    }

    fn release(&mut self, is_finished: impl Fn(&Claim) -> bool) {
        for claim in self.claims.extract_if(.., |claim| is_finished(claim)) {
            self.claimed[claim.reg.indices()].iter_mut().for_each(|count| *count -= 1);
        }
    }

    /// Carries out a wait instruction. Those for other counters change nothing here.
    pub fn apply(&mut self, inst: &Inst, target: &Target) {
        let immediate = inst
            .srcs
            .iter()
            .find_map(|source| if let Operand::Const(bits) = source { Some(*bits) } else { None });
        let count = immediate.unwrap_or(0);
        let mut wait =
            |streams: &[Stream], count| streams.iter().for_each(|stream| self.wait(*stream, count));
        match inst.op {
            op::S_WAITCNT => {
                let Waitcnt { vm, exp, lgkm } = Waitcnt::decode(count as u16, target);
                let counted: [(&[Stream], _); 3] =
                    [(&[Stream::Load], vm), (&[Stream::Export], exp), (&[Stream::Lds, Stream::Scalar], lgkm)];
                for (streams, count) in counted {
                    count.into_iter().for_each(|count| wait(streams, count.into()));
                }
            }
            op::S_WAITCNT_VMCNT | op::S_WAIT_LOADCNT => wait(&[Stream::Load], count),
            op::S_WAITCNT_EXPCNT | op::S_WAIT_EXPCNT => wait(&[Stream::Export], count),
            op::S_WAITCNT_LGKMCNT => wait(&[Stream::Lds, Stream::Scalar], count),
            op::S_WAIT_DSCNT => wait(&[Stream::Lds], count),
            op::S_WAIT_KMCNT => wait(&[Stream::Scalar], count),
            op::S_WAIT_STORECNT_DSCNT => wait(&[Stream::Lds], count & 0x3f),
            op::S_WAIT_LOADCNT_DSCNT => {
                wait(&[Stream::Load], count >> 8 & 0x3f);
                wait(&[Stream::Lds], count & 0x3f);
            }
            op::S_WAIT_IDLE => self.restart(),
            _ => {}
        }
    }

    pub fn check(&self, step: &Step) -> Outcome {
        let is_claimed = |reg: &Reg| self.claimed[reg.indices()].iter().any(|count| *count != 0);
        if self.claims.is_empty() || !step.reads.iter().chain(&step.writes).any(is_claimed) {
            return Ok(());
        }
        for claim in &self.claims {
            let verb = if claim.stream != Stream::Export && step.reads_any(&[claim.reg]) {
                "read"
            } else if step.writes_any(&[claim.reg]) && !self.follows_in_order(step, claim.stream) {
                "overwritten"
            } else {
                continue;
            };
            let (Claim { reg, address, .. }, counter) = (claim, self.counter_name(claim.stream));
            return Err(FaultKind::MissingWait.because(format!(
                "{reg} is {verb} with no wait on {counter} for the access at {address:#x}"
            )));
        }
        Ok(())
    }

    /// Whether the step's result is sure to arrive after those of the stream so far.
    fn follows_in_order(&self, step: &Step, stream: Stream) -> bool {
        match stream {
            // From gfx12 on loads are counted in order, but may write their results out of it.
            Stream::Load if self.generation >= Generation::Gfx12 => false,
            Stream::Load => step.class.is_vmem() && step.inst.op.effects().contains(Effects::LOADS),
            Stream::Lds => step.class == Class::Lds,
            _ => false,
        }
    }

    fn counter_name(&self, stream: Stream) -> &'static str {
        match (stream, self.generation >= Generation::Gfx12) {
            (Stream::Export, _) => "expcnt",
            (Stream::Load | Stream::Store, false) => "vmcnt",
            (Stream::Lds | Stream::Scalar, false) => "lgkmcnt",
            (Stream::Load | Stream::Store, true) => "loadcnt",
            (Stream::Lds, true) => "dscnt",
            (Stream::Scalar, true) => "kmcnt",
        }
    }
}
