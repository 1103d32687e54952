//! Merges the groups that copies and tied operands join, so that they get the same registers.

use bcforge_isa::op;
use smallvec::SmallVec;

use super::liveness::{Liveness, Segment, Segments};
use super::{Pool, alignment};
use crate::mir::{Constraint, Function, Kind, Run, Var};

/// Groups that take their registers together.
#[derive(Debug)]
pub(super) struct Bundle {
    /// Each group's index, and how far from the bundle's first register it starts.
    pub members: SmallVec<[(u32, u8); 2]>,
    /// When each of the bundle's registers is in use.
    pub lanes: SmallVec<[Segments; 1]>,
    pub align: usize,
    pub weight: f32,
    /// A variable whose register the one at the given offset had better be.
    pub hints: SmallVec<[(Var, u8); 2]>,
}

impl Bundle {
    /// The members of a bundle all have the same constraint.
    pub fn constraint(&self, function: &Function) -> Constraint {
        function.groups[self.members[0].0 as usize].constraint
    }

    fn size(&self) -> usize {
        self.members.len() + self.lanes.iter().map(|lane| lane.len()).sum::<usize>()
    }
}

pub(super) struct Bundles {
    pub list: Vec<Bundle>,
    /// The bundle and offset of each group, unless it is never live in this file.
    homes: Vec<Option<(u32, u8)>>,
}

/// Takes the segments out of `liveness`.
pub(super) fn run(function: &Function, pool: &Pool, liveness: &mut Liveness) -> Bundles {
    let mut bundles = Bundles::new(function, pool, liveness);
    let (mut copies, mut wishes) = (Vec::new(), Vec::new());
    let has_home = |bundles: &Bundles, run: Run| bundles.homes[function.group_index(run.first)].is_some();
    for block in &function.blocks {
        for inst in &block.insts {
            for &(def, src) in &inst.tied {
                if let (Some(def), Some(src)) = (inst.defs[def as usize].run(), inst.srcs[src as usize].run())
                {
                    bundles.merge(function, def.first, src.first);
                }
            }
            if let Kind::Machine { op: op::V_FMA_F32, .. } = inst.kind {
                // It is shorter if it overwrites its addend.
                wishes.extend(
                    inst.defs[0].run().zip(inst.srcs[2].run()).map(|(to, from)| (to.first, from.first)),
                );
            }
            if let Some((to, from)) =
                inst.as_copy().filter(|&(to, from)| has_home(&bundles, to) && has_home(&bundles, from))
            {
                copies.extend(to.vars().zip(from.vars()).map(|pair| (block.loop_depth, pair)));
            }
        }
    }
    copies.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
    let is_free = |var: Var| function.group(var).constraint == Constraint::Free;
    copies.retain(|&(_, (to, from))| !(is_free(to) && is_free(from) && bundles.merge(function, to, from)));
    for (to, from) in copies.into_iter().map(|(_, pair)| pair).chain(wishes) {
        if let (Some(a), Some(b)) = (bundles.home(function, to), bundles.home(function, from)) {
            bundles.list[a.0].hints.push((from, a.1 as u8));
            bundles.list[b.0].hints.push((to, b.1 as u8));
        }
    }
    bundles
}

impl Bundles {
    fn new(function: &Function, pool: &Pool, liveness: &mut Liveness) -> Bundles {
        let count = function.groups.iter().filter(|group| group.file == pool.file).count();
        let mut bundles =
            Bundles { list: Vec::with_capacity(count), homes: vec![None; function.groups.len()] };
        for (index, group) in function.groups.iter().enumerate() {
            let vars = group.run.vars().start as usize..group.run.vars().end as usize;
            if group.file != pool.file
                || liveness.segments[vars.clone()].iter().all(|segments| segments.is_empty())
            {
                continue;
            }
            bundles.homes[index] = Some((bundles.list.len() as u32, 0));
            let lanes = match &mut liveness.segments[vars.clone()] {
                [only] => SmallVec::from_buf([std::mem::take(only)]),
                all => SmallVec::from_vec(all.iter_mut().map(std::mem::take).collect()),
            };
            bundles.list.push(Bundle {
                members: SmallVec::from_slice(&[(index as u32, 0)]),
                lanes,
                align: alignment(pool.file, vars.len(), pool.aligned_vgprs),
                weight: liveness.weights[vars].iter().sum(),
                hints: SmallVec::new(),
            });
        }
        bundles
    }

    /// The bundle of a variable, and its offset there.
    pub fn home(&self, function: &Function, var: Var) -> Option<(usize, usize)> {
        let (bundle, offset) = self.homes[function.group_index(var)]?;
        Some((bundle as usize, usize::from(offset) + (var - function.group(var).run.first) as usize))
    }

    /// Gives two variables one register, if one's bundle then lies within the other's without a clash.
    /// The bundle that is merged away is left with no members.
    fn merge(&mut self, function: &Function, a: Var, b: Var) -> bool {
        let (Some(mut outer), Some(mut inner)) = (self.home(function, a), self.home(function, b)) else {
            return false;
        };
        if outer.0 == inner.0 {
            return outer.1 == inner.1;
        }
        let rank = |bundle: &Bundle| (bundle.lanes.len(), bundle.size());
        if rank(&self.list[outer.0]) < rank(&self.list[inner.0]) {
            std::mem::swap(&mut outer, &mut inner);
        }
        let (host, guest) = (&self.list[outer.0], &self.list[inner.0]);
        let Some(shift) = outer.1.checked_sub(inner.1) else { return false };
        if shift % guest.align != 0
            || shift + guest.lanes.len() > host.lanes.len()
            || host.lanes[shift..].iter().zip(&guest.lanes).any(|(a, b)| clash(a, b))
        {
            return false;
        }
        let [host, guest] = self.list.get_disjoint_mut([outer.0, inner.0]).expect("the bundles differ");
        host.weight += guest.weight;
        for (lane, segments) in host.lanes[shift..].iter_mut().zip(&guest.lanes) {
            segments.iter().for_each(|&segment| insert(lane, segment));
        }
        for &(group, offset) in &guest.members {
            host.members.push((group, offset + shift as u8));
            self.homes[group as usize] = Some((outer.0 as u32, offset + shift as u8));
        }
        guest.members.clear();
        guest.lanes.clear();
        true
    }
}

/// The positions of the segments that overlap `segment`.
fn overlapping(list: &[Segment], segment: &Segment) -> std::ops::Range<usize> {
    let first = list.partition_point(|other| other.end <= segment.start);
    first..first + list[first..].iter().take_while(|other| other.start < segment.end).count()
}

fn clash(host: &[Segment], guest: &[Segment]) -> bool {
    guest
        .iter()
        .any(|segment| host[overlapping(host, segment)].iter().any(|other| other.value != segment.value))
}

/// Whatever `segment` overlaps has its value.
fn insert(list: &mut Segments, segment: Segment) {
    let range = overlapping(list, &segment);
    let overlapped = &list[range.clone()];
    let Some((first, last)) = overlapped.first().zip(overlapped.last()) else {
        return list.insert(range.start, segment);
    };
    list[range.start] =
        Segment { start: segment.start.min(first.start), end: segment.end.max(last.end), ..segment };
    if range.len() > 1 {
        list.drain(range.start + 1..range.end);
    }
}
