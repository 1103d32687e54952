//! Sizes the module's pools for all bodies by what the first few added. That costs less than growing them by steps.

use crate::Context;

/// The first bodies may be far from typical, so a pool gets room for at most so many times its length.
const MOST_GROWTH: usize = 4;

/// The lengths of the pools that bodies add most to.
#[derive(Clone, Copy)]
pub(super) struct Lengths {
    names: [usize; 2],
    metadata: [usize; 3],
}

impl Lengths {
    pub(super) fn of(ctx: &Context) -> Lengths {
        Lengths { names: ctx.names.lengths(), metadata: ctx.metadata.nodes.lengths() }
    }

    /// Makes room for the tasks that are `left`, if so many are `done` since these lengths were taken.
    pub(super) fn make_room(self, ctx: &mut Context, done: usize, left: usize) {
        ctx.names.make_room(more(self.names, ctx.names.lengths(), done, left));
        ctx.metadata.nodes.make_room(more(self.metadata, ctx.metadata.nodes.lengths(), done, left));
    }
}

fn more<const N: usize>(before: [usize; N], now: [usize; N], done: usize, left: usize) -> [usize; N] {
    std::array::from_fn(|pool| {
        let per_task = (now[pool] - before[pool]) / done;
        // Room that is left over costs less than a pool that falls short and is moved.
        (per_task + per_task / 4).saturating_mul(left).min(now[pool].saturating_mul(MOST_GROWTH))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heavy_start_takes_room_only_in_proportion_to_itself() {
        assert_eq!(more([100, 7], [420, 7], 32, 100), [1200, 0]);
        assert_eq!(more([0], [100 << 20], 32, 10_000), [400 << 20]);
    }
}
