//! Chooses between huge and small pages by what each has cost lately.
//!
//! A huge page usually costs a fifth as much as its small pages. But the host of a virtual machine may take back
//! the huge pages that are free, and then one costs twice as much as small ones that another process has just left.

use std::time::Duration;

/// What as many small pages as make a huge one are taken to cost, until that is measured.
const LIKELY_SMALL_COST: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pages {
    Huge,
    Small,
}

/// Running averages of the time that it took to map the size of a huge page.
pub struct Costs {
    huge: Duration,
    small: Duration,
}

impl Costs {
    pub const fn new() -> Costs {
        Costs { huge: Duration::ZERO, small: LIKELY_SMALL_COST }
    }

    pub fn cheaper(&self) -> Pages {
        if self.huge <= self.small { Pages::Huge } else { Pages::Small }
    }

    pub fn note(&mut self, pages: Pages, cost: Duration) {
        match pages {
            Pages::Huge => self.huge = (self.huge + cost) / 2,
            Pages::Small => {
                self.small = (self.small + cost) / 2;
                // So huge pages are tried again now and then.
                self.huge -= self.huge / 16;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of a hundred steps take huge pages, if each kind costs so many microseconds.
    fn huge_steps(costs: &mut Costs, huge: u64, small: u64) -> usize {
        let mut step = |_: &u32| {
            let pages = costs.cheaper();
            costs.note(pages, Duration::from_micros(if pages == Pages::Huge { huge } else { small }));
            pages == Pages::Huge
        };
        (0..100).filter(&mut step).count()
    }

    #[test]
    fn the_cheaper_kind_is_mostly_taken_as_costs_change() {
        let costs = &mut Costs::new();
        assert_eq!(huge_steps(costs, 200, 1000), 100);
        assert!(huge_steps(costs, 2400, 900) < 15);
        assert!(huge_steps(costs, 200, 900) > 85);
        assert!(huge_steps(costs, 2400, 3300) > 95);
    }
}
