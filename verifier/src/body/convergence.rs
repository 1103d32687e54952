//! Convergence control tokens: where they are made, how their regions nest, and how they enter cycles.

use bcforge_ir::{AttrKind, BlockId, InstId, Module, TypeId};
use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};

use super::cycles::Cycles;
use super::{Func, Site};
use crate::calls::CallSite;
use crate::problem::{Check, Faults};

const PREFIX: &str = "llvm.experimental.convergence.";

/// Whether a module declares any intrinsic that makes a token. Otherwise no call's verdict depends on another call.
pub fn is_used(module: &Module) -> bool {
    module.globals.functions().any(|id| module.name_of(id).starts_with(PREFIX.as_bytes()))
}

/// The intrinsics that make tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Entry,
    Anchor,
    Loop,
}

fn source(call: &CallSite<'_>) -> Option<Source> {
    match call.intrinsic_name().strip_prefix(PREFIX)? {
        "entry" => Some(Source::Entry),
        "anchor" => Some(Source::Anchor),
        "loop" => Some(Source::Loop),
        _ => None,
    }
}

fn source_at(site: &Site<'_>) -> Option<Source> {
    source(&CallSite::new(site)?)
}

/// Sees each call of a function in layout order.
#[derive(Default)]
pub struct Checker {
    /// Whether the first convergent call has a token or makes one.
    is_controlled: Option<bool>,
    /// The block of the last convergent call.
    last_block: Option<BlockId>,
    /// The token that each call uses.
    tokens: HashMap<InstId, InstId>,
}

impl Checker {
    #[inline]
    pub fn visit(&mut self, call: &CallSite<'_>) -> Check {
        let site = &call.site;
        let token = used_token(call)?;
        let source = if site.ty == TypeId::TOKEN { source(call) } else { None };
        let is_controlled = token.is_some() || source.is_some();
        let is_first_in_block = self.last_block != Some(site.block);
        if call.has(AttrKind::Convergent) {
            self.last_block = Some(site.block);
        } else if !is_controlled {
            return Ok(());
        }
        self.tokens.extend(token.map(|token| (site.id, token)));
        if let Some(source) = source {
            check_source(site, source, token.is_some(), is_first_in_block)?;
        }
        let agrees = *self.is_controlled.get_or_insert(is_controlled) == is_controlled;
        ensure!(
            agrees,
            Convergence,
            "either all convergent calls of a function have tokens or none has, and this differs from the first"
        );
        Ok(())
    }

    pub fn finish(self, func: &Func<'_>, faults: &mut Faults) {
        if self.tokens.is_empty() {
            return;
        }
        let flow = func.flow();
        let mut regions = Regions::default();
        let mut hearts = Hearts { cycles: Cycles::new(&flow.cfg), taken: HashSet::new() };
        let mut open_at_start = SecondaryMap::<BlockId, Option<Option<InstId>>>::new();
        for block in flow.cfg.reverse_postorder() {
            let mut open = open_at_start[block].flatten();
            for site in func.body.insts(block).iter().map(|&id| func.site(id)) {
                if let Some(&token) = self.tokens.get(&site.id) {
                    let token = func.site(token);
                    faults.add_at(
                        site.place(),
                        regions.close_to(&mut open, &token).and_then(|()| hearts.check(&site, &token)),
                    );
                }
                if source_at(&site).is_some() {
                    regions.open(&mut open, site.id);
                }
            }
            for &next in flow.cfg.successors(block) {
                let reaches = |token: InstId| flow.dominators.dominates(func.site(token).block, next);
                open_at_start[next] = Some(match open_at_start[next] {
                    None => regions.outwards(open).find(|&token| reaches(token)),
                    Some(earlier) => regions.common(earlier, open),
                });
            }
        }
    }
}

#[inline]
fn used_token(call: &CallSite<'_>) -> Check<Option<InstId>> {
    let Some(inputs) = call.bundle(b"convergencectrl") else { return Ok(None) };
    let [token] = *inputs else {
        fail!(Convergence, "a \"convergencectrl\" bundle must hold exactly one token")
    };
    match call.site.func.definition(token).filter(|made| source_at(made).is_some()) {
        Some(made) => Ok(Some(made.id)),
        None => fail!(
            Convergence,
            "a convergence token must come from one of the `llvm.experimental.convergence` intrinsics"
        ),
    }
}

fn check_source(site: &Site<'_>, source: Source, has_token: bool, is_first_in_block: bool) -> Check {
    ensure!(
        has_token || source != Source::Loop,
        Convergence,
        "the loop intrinsic needs a \"convergencectrl\" token"
    );
    ensure!(
        !has_token || source == Source::Loop,
        Convergence,
        "the entry and anchor intrinsics take no \"convergencectrl\" token"
    );
    ensure!(
        is_first_in_block || source == Source::Anchor,
        Convergence,
        "the entry and loop intrinsics must be the first convergent call of their block"
    );
    if source == Source::Entry {
        ensure!(
            site.func.attributes().has(AttrKind::Convergent),
            Convergence,
            "the entry intrinsic needs the function to be `convergent`"
        );
        ensure!(
            site.block == site.func.entry(),
            Convergence,
            "the entry intrinsic must be in the entry block"
        );
    }
    Ok(())
}

/// The regions that are open at a point form a stack, so the innermost token stands for all of them.
#[derive(Default)]
struct Regions {
    /// For each token, the one that was innermost when it was made, and its own depth.
    outer: HashMap<InstId, (Option<InstId>, usize)>,
}

impl Regions {
    fn depth(&self, token: Option<InstId>) -> usize {
        token.map_or(0, |token| self.outer[&token].1)
    }

    fn outwards(&self, innermost: Option<InstId>) -> impl Iterator<Item = InstId> + '_ {
        std::iter::successors(innermost, |token| self.outer[token].0)
    }

    fn open(&mut self, innermost: &mut Option<InstId>, token: InstId) {
        let depth = self.depth(*innermost) + 1;
        self.outer.insert(token, (innermost.replace(token), depth));
    }

    /// A use of a token ends every region inside its own.
    fn close_to(&self, innermost: &mut Option<InstId>, token: &Site<'_>) -> Check {
        let is_open = self.outwards(*innermost).any(|open| open == token.id);
        ensure!(
            is_open,
            Convergence,
            "the region of {} has ended on some path to here, since an outer token was used",
            token.func.value(token.id.into())
        );
        *innermost = Some(token.id);
        Ok(())
    }

    /// The regions that are open on both of two paths.
    fn common(&self, mut first: Option<InstId>, mut second: Option<InstId>) -> Option<InstId> {
        while first != second {
            let deeper = if self.depth(first) > self.depth(second) { &mut first } else { &mut second };
            *deeper = self.outer[&(*deeper)?].0;
        }
        first
    }
}

/// A token from outside a cycle may be used in it once, by a loop intrinsic in its header: its heart.
struct Hearts {
    cycles: Cycles,
    taken: HashSet<BlockId>,
}

impl Hearts {
    fn check(&mut self, user: &Site<'_>, token: &Site<'_>) -> Check {
        let shared: HashSet<BlockId> = self.cycles.around(token.block).collect();
        let Some(header) =
            self.cycles.around(user.block).take_while(|header| !shared.contains(header)).last()
        else {
            return Ok(());
        };
        let subject = || {
            format!(
                "{} is made outside the cycle at {}",
                user.func.value(token.id.into()),
                user.func.value(header.into())
            )
        };
        ensure!(
            source_at(user) == Some(Source::Loop),
            ConvergenceCycle,
            "{}, so only the loop intrinsic can use it there",
            subject()
        );
        let dominates_cycle = user.block == header && self.cycles.is_reducible(header);
        ensure!(dominates_cycle, ConvergenceCycle, "{}, so its use must dominate the whole cycle", subject());
        ensure!(self.taken.insert(header), ConvergenceCycle, "{}, which already has a heart", subject());
        Ok(())
    }
}
