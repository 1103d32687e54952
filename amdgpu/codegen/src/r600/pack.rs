//! Fits instructions into one group, within its units, read ports, literals and locks.
//!
//! Registers are not chosen yet, so two variables are taken to need two ports.

use bcforge_isa::evergreen::{self as isa, CHANNELS, INLINE_CONSTANTS, Lock, MAX_GROUP_LITERALS, Units};
use smallvec::SmallVec;

use super::mir::{Alu, Place, VarInfo};

const TRANS: usize = isa::Group::TRANS;
const CONSTANT_PORTS: usize = 2;
/// For each bank swizzle, the cycle of each source.
const VECTOR_SWIZZLES: &[[usize; 3]] = &[[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const TRANS_SWIZZLES: &[[usize; 3]] = &[[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

pub(super) type Locks = [Option<Lock>; 2];
/// What each channel's port reads in each of the three cycles.
type Ports = [[Option<Place>; CHANNELS]; 3];

#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    /// By unit.
    pub insts: [Option<Alu>; TRANS + 1],
    pub swizzles: [u8; TRANS + 1],
}

fn needs_literal(place: Place) -> bool {
    match place {
        Place::Constant(bits) => !INLINE_CONSTANTS.contains(&bits),
        place => matches!(place, Place::Address(..)),
    }
}

/// The channel of a register, if it is known.
pub(super) fn channel_of(place: Place, vars: &[VarInfo]) -> Option<u8> {
    match place {
        Place::Var(var) => vars[var].channel,
        Place::Frame(register) => Some(register.channel),
        _ => None,
    }
}

/// `locks` with those that `alus` need, if there is room.
pub(super) fn with_locks_of(mut locks: Locks, alus: &[Alu]) -> Option<Locks> {
    for lock in alus.iter().flat_map(Alu::places).filter_map(Place::lock) {
        *locks.iter_mut().find(|slot| slot.is_none_or(|held| held == lock))? = Some(lock);
    }
    Some(locks)
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    let mut seen = SmallVec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

impl Group {
    pub fn alus(&self) -> impl Iterator<Item = &Alu> {
        self.insts.iter().flatten()
    }

    pub fn is_full(&self) -> bool {
        self.insts.iter().all(Option::is_some)
    }

    pub fn literals(&self) -> SmallVec<[Place; 4]> {
        distinct(self.alus().flat_map(Alu::places).filter(|&place| needs_literal(place)))
    }

    pub fn slots(&self) -> usize {
        self.alus().count() + self.literals().len().div_ceil(2)
    }

    /// The unit that computes a variable.
    pub fn unit_of(&self, place: Place) -> Option<usize> {
        place.as_var()?;
        self.insts.iter().position(|inst| inst.as_ref().is_some_and(|alu| alu.result == Some(place)))
    }

    /// Adds an instruction if it fits, with its result in the first of `channels` that will do.
    /// Returns that channel.
    pub fn add(&mut self, alu: Alu, channels: &[u8], vars: &[VarInfo]) -> Option<u8> {
        let free = channels.iter().copied().find(|&channel| self.insts[usize::from(channel)].is_none());
        // The fifth unit gets an instruction that others can run only if that of its channel is taken.
        let (unit, channel) = match (alu.op.units(), free) {
            (Units::Any | Units::Vector, Some(channel)) => (channel.into(), channel),
            (Units::Any | Units::Trans, _) if self.insts[TRANS].is_none() => (TRANS, channels[0]),
            _ => return None,
        };
        self.insts[unit] = Some(alu);
        let pairs = distinct(self.alus().flat_map(Alu::places).filter_map(Place::constant_pair));
        let mut swizzles = self.swizzles;
        if pairs.len() <= CONSTANT_PORTS
            && self.literals().len() <= MAX_GROUP_LITERALS
            && self.find_swizzles(TRANS + 1, Ports::default(), vars, &mut swizzles)
        {
            self.swizzles = swizzles;
            return Some(channel);
        }
        self.insts[unit] = None;
        None
    }

    /// Searches for the swizzles of the first `count` units, given the ports that the others have taken.
    fn find_swizzles(&self, count: usize, ports: Ports, vars: &[VarInfo], swizzles: &mut [u8]) -> bool {
        let Some(unit) = self.insts[..count].iter().rposition(Option::is_some) else { return true };
        let places: SmallVec<[Place; 3]> = self.insts[unit].iter().flat_map(Alu::places).collect();
        let choices = if unit == TRANS { TRANS_SWIZZLES } else { VECTOR_SWIZZLES };
        let mut tried: SmallVec<[Ports; 6]> = SmallVec::new();
        for (swizzle, cycles) in (0..).zip(choices) {
            let Some(taken) =
                reserve(ports, &places, cycles, unit == TRANS, vars).filter(|taken| !tried.contains(taken))
            else {
                continue;
            };
            if self.find_swizzles(unit, taken, vars, swizzles) {
                swizzles[unit] = swizzle;
                return true;
            }
            tried.push(taken);
        }
        false
    }
}

fn reserve(
    mut ports: Ports,
    places: &[Place],
    cycles: &[usize; 3],
    is_trans: bool,
    vars: &[VarInfo],
) -> Option<Ports> {
    let is_constant =
        |place: &Place| matches!(place, Place::Constant(_) | Place::Address(..) | Place::Parameter(_));
    // The fifth unit reads one constant in each of its first two cycles, and nothing else then.
    let first_free = if is_trans { places.iter().filter(|place| is_constant(place)).count() } else { 0 };
    for (place, &cycle) in places.iter().zip(cycles).filter(|(place, _)| !is_constant(place)) {
        let is_clash = channel_of(*place, vars)
            .is_some_and(|channel| ports[cycle][usize::from(channel)].get_or_insert(*place) != place);
        if is_clash || cycle < first_free {
            return None;
        }
    }
    (first_free <= 2).then_some(ports)
}
