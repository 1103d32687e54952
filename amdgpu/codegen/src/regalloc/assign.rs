//! Finds registers for bundles.

use std::cmp::Reverse;

use bcforge_isa::Reg;

use super::coalesce::{Bundle, Bundles};
use super::liveness::Segment;
use super::{NO_REGS, OutOfRegisters, Pool, RegSet};
use crate::mir::{Constraint, File, Function};

/// A lane mask takes `vcc` only if it lives for at most this many points.
const LONGEST_IN_VCC: u32 = 24;
/// The indices of each file of registers start at a multiple of this.
const FILE_SIZE: usize = 256;

pub(super) enum Outcome {
    /// The first register of each bundle.
    Placed(Vec<u16>),
    /// The bundles to spill before trying again.
    Spill(Vec<usize>),
}

/// When each of a row of places is taken, as sorted and disjoint ranges of points.
#[derive(Default)]
pub(super) struct Occupancy {
    /// The number of the first place.
    first: usize,
    places: Vec<Vec<(u32, u32)>>,
}

impl Occupancy {
    /// The range in which a place is taken at a point, if it is.
    fn range_at(&self, place: usize, point: u32) -> Option<(u32, u32)> {
        let taken = self.places.get(place - self.first)?;
        let &(start, end) = match taken.last()? {
            last if last.0 <= point => last,
            _ => &taken[taken.partition_point(|&(_, end)| end <= point)],
        };
        (start..end).contains(&point).then_some((start, end))
    }

    pub fn fits(&self, bundle: &Bundle, base: usize) -> bool {
        bundle.lanes.iter().zip(self.places.iter().skip(base - self.first)).all(|(segments, taken)| {
            segments.iter().all(|segment| {
                // Bundles mostly come in the order of their starts, so the last range mostly decides.
                let next = match taken.last() {
                    Some(&(start, end)) if start <= segment.start => return end <= segment.start,
                    _ => taken.partition_point(|&(_, end)| end <= segment.start),
                };
                taken.get(next).is_none_or(|&(start, _)| start >= segment.end)
            })
        })
    }

    /// Fixed registers may be taken twice, as when assembly clobbers its own input.
    pub fn take(&mut self, bundle: &Bundle, base: usize) {
        let base = base - self.first;
        if self.places.len() < base + bundle.lanes.len() {
            self.places.resize(base + bundle.lanes.len(), Vec::new());
        }
        for (segments, taken) in bundle.lanes.iter().zip(&mut self.places[base..]) {
            for &Segment { start, end, .. } in segments {
                if taken.last().is_none_or(|&(_, last)| last < start) {
                    taken.push((start, end));
                    continue;
                }
                let first = taken.partition_point(|&(_, other)| other < start);
                let count = taken[first..].iter().take_while(|&&(other, _)| other <= end).count();
                let joined = taken[first..first + count]
                    .iter()
                    .fold((start, end), |a, b| (a.0.min(b.0), a.1.max(b.1)));
                if count == 0 {
                    taken.insert(first, joined);
                } else {
                    taken[first] = joined;
                    taken.drain(first + 1..first + count);
                }
            }
        }
    }
}

/// For each register, the start and length of the range in which it was last found taken. That mostly rules it out
/// for the next bundle.
struct LastTaken([(u32, u32); FILE_SIZE]);

impl LastTaken {
    /// Those of `order` that are aligned for a bundle, and free where its first lane starts.
    fn free_at_start(
        &mut self,
        occupancy: &Occupancy,
        bundle: &Bundle,
        order: &[u16],
    ) -> impl Iterator<Item = u16> {
        let first = bundle.lanes.first().and_then(|lane| lane.first());
        // No register is taken at the greatest point.
        let point = first.filter(|first| first.start < first.end).map_or(u32::MAX, |first| first.start);
        order.iter().copied().filter(move |&base| {
            let base = usize::from(base);
            let (start, length) = self.0[base % FILE_SIZE];
            if point.wrapping_sub(start) < length || base & (bundle.align - 1) != 0 {
                return false;
            }
            let Some((start, end)) = occupancy.range_at(base, point) else { return true };
            self.0[base % FILE_SIZE] = (start, end - start);
            false
        })
    }
}

struct Assigner<'a> {
    function: &'a Function,
    pool: &'a Pool,
    bundles: &'a Bundles,
    calls: &'a [u32],
    allowed: RegSet,
    /// The registers of the pool that keep their value over a call, best first.
    preserved_order: Vec<u16>,
    occupancy: Occupancy,
    last_taken: LastTaken,
    bases: Vec<Option<u16>>,
}

pub(super) fn run(
    function: &Function,
    pool: &Pool,
    bundles: &Bundles,
    calls: &[u32],
) -> Result<Outcome, OutOfRegisters> {
    let list = &bundles.list;
    let is_fixed = |bundle: &Bundle| matches!(bundle.constraint(function), Constraint::Fixed(_));
    let mut queue: Vec<usize> =
        (0..list.len()).filter(|&index| !list[index].members.is_empty() && !is_fixed(&list[index])).collect();

    // Taking bundles as they start packs them tightest. Wide ones go first, while there is room.
    queue.sort_by_cached_key(|&index| {
        let bundle = &list[index];
        let follows_fixed = bundle
            .hints
            .iter()
            .any(|&(var, _)| matches!(function.group(var).constraint, Constraint::Fixed(_)));
        let narrowness = u8::MAX - bundle.lanes.len().max(2) as u8;
        let [a, b, c, d] = extent(bundle).0.to_be_bytes();
        // One number is compared faster than a tuple.
        u64::from_be_bytes([0, 0, u8::from(!follows_fixed), narrowness, a, b, c, d])
    });
    let mut assigner = Assigner::new(function, pool, bundles, calls);
    if queue.iter().all(|&index| assigner.place(index)) {
        return Ok(assigner.finish());
    }

    let is_temporary = |index: usize| list[index].constraint(function) == Constraint::Temporary;
    queue.sort_by_cached_key(|&index| {
        let bundle = &list[index];
        let length: u32 = bundle.lanes.iter().flatten().map(|segment| segment.end - segment.start).sum();
        // The bits of positive floats sort as the floats do.
        let density = (bundle.weight / length as f32).to_bits();
        Reverse(if is_temporary(index) { (true, bundle.lanes.len() as u32) } else { (false, density) })
    });
    let mut assigner = Assigner::new(function, pool, bundles, calls);
    queue.retain(|&index| !assigner.place(index));
    match queue.first() {
        None => Ok(assigner.finish()),
        Some(&first) if is_temporary(first) => Err(OutOfRegisters),
        Some(_) => Ok(Outcome::Spill(queue)),
    }
}

/// The first and last point at which a bundle is live.
fn extent(bundle: &Bundle) -> (u32, u32) {
    let ends = bundle.lanes.iter().filter_map(|lane| Some((lane.first()?.start, lane.last()?.end)));
    ends.fold((u32::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)))
}

impl<'a> Assigner<'a> {
    /// Starts with the fixed bundles in place.
    fn new(function: &'a Function, pool: &'a Pool, bundles: &'a Bundles, calls: &'a [u32]) -> Self {
        let mut allowed = NO_REGS;
        pool.order.iter().for_each(|&index| allowed[usize::from(index)] = true);
        let first = if pool.file == File::Scalar { Reg::sgpr(0, 1) } else { Reg::vgpr(0, 1) };
        let mut occupancy = Occupancy { first: first.index().into(), places: Vec::new() };
        let mut bases = vec![None; bundles.list.len()];
        for (bundle, base) in
            bundles.list.iter().zip(&mut bases).filter(|(bundle, _)| !bundle.members.is_empty())
        {
            if let Constraint::Fixed(reg) = bundle.constraint(function) {
                occupancy.take(bundle, reg.index().into());
                *base = Some(reg.index());
            }
        }
        let last_taken = LastTaken([(0, 0); FILE_SIZE]);
        let preserved_order =
            pool.order.iter().copied().filter(|&index| pool.preserved[usize::from(index)]).collect();
        Assigner { function, pool, bundles, calls, allowed, preserved_order, occupancy, last_taken, bases }
    }

    fn finish(self) -> Outcome {
        Outcome::Placed(self.bases.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn place(&mut self, index: usize) -> bool {
        let bundle = &self.bundles.list[index];
        // One bit for each register of the bundle that must survive a call.
        let crossing =
            bundle.lanes.iter().rev().fold(0u64, |bits, lane| bits << 1 | u64::from(self.crosses_call(lane)));
        let may_be_vcc = self.may_be_vcc(bundle);
        let fits = |&base: &u16| {
            let base = usize::from(base);
            let usable = |(offset, index): (usize, usize)| {
                (self.allowed[index] || (may_be_vcc && base == Reg::VCC.index().into()))
                    && (crossing >> offset & 1 == 0 || self.pool.preserved[index])
            };
            // The cheapest tests come first.
            base & (bundle.align - 1) == 0
                && usable((0, base))
                && self.occupancy.fits(bundle, base)
                && (base..base + bundle.lanes.len()).enumerate().skip(1).all(usable)
        };
        let hinted = bundle.hints.iter().filter_map(|&(var, own_offset)| {
            let (other, offset) = self.bundles.home(self.function, var)?;
            (self.bases[other]? + offset as u16).checked_sub(own_offset.into())
        });
        let vcc = may_be_vcc.then_some(Reg::VCC.index());
        let order = if crossing & 1 == 0 { &self.pool.order } else { &self.preserved_order };
        let base = hinted
            .chain(vcc)
            .find(fits)
            .or_else(|| self.last_taken.free_at_start(&self.occupancy, bundle, order).find(fits));
        if let Some(base) = base {
            self.occupancy.take(bundle, base.into());
        }
        self.bases[index] = base;
        base.is_some()
    }

    fn may_be_vcc(&self, bundle: &Bundle) -> bool {
        let is_short = |(start, end): (u32, u32)| end - start <= LONGEST_IN_VCC;
        let prefers_vcc = |&(group, _): &(u32, u8)| self.function.groups[group as usize].prefers_vcc;
        self.pool.file == File::Scalar
            && bundle.lanes.len() <= 2
            && is_short(extent(bundle))
            && bundle.members.iter().any(prefers_vcc)
    }

    fn crosses_call(&self, segments: &[Segment]) -> bool {
        !self.calls.is_empty()
            && segments.iter().any(|segment| {
                let next = self.calls.partition_point(|&call| call < segment.start);
                self.calls.get(next).is_some_and(|&call| segment.end > call + 1)
            })
    }
}
