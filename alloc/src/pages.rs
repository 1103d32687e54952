//! Chooses between huge and small pages by what each has cost.
//!
//! A huge page usually costs a fifth as much as its small pages. But the host of a virtual machine may take back
//! the huge pages that are free, and then one costs three times as much as small ones that another process has just
//! left. It is cheap again for the next command, though. So huge pages are taken for as long as they have cost
//! little more in all than small ones would have.

use std::time::Duration;

/// What as many small pages as make a huge one are taken to cost, until that is measured.
const LIKELY_SMALL_COST: Duration = Duration::from_millis(1);

/// How much more than small pages the huge ones may cost at first.
const ALLOWANCE: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pages {
    Huge,
    Small,
}

/// The account of the steps so far, each the size of a huge page.
pub struct Costs {
    /// What the huge pages have cost, and what they may cost.
    spent: Duration,
    allowed: Duration,
    /// A running average for a step of small pages.
    small: Duration,
}

impl Costs {
    pub const fn new() -> Costs {
        Costs { spent: Duration::ZERO, allowed: ALLOWANCE, small: LIKELY_SMALL_COST }
    }

    pub fn choice(&self) -> Pages {
        if self.spent <= self.allowed { Pages::Huge } else { Pages::Small }
    }

    pub fn note(&mut self, pages: Pages, cost: Duration) {
        match pages {
            Pages::Huge => (self.spent, self.allowed) = (self.spent + cost, self.allowed + self.small),
            Pages::Small => {
                self.small = (self.small + cost) / 2;
                // So huge pages are tried again now and then.
                self.allowed += cost / 8;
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
            let pages = costs.choice();
            costs.note(pages, Duration::from_micros(if pages == Pages::Huge { huge } else { small }));
            pages == Pages::Huge
        };
        (0..100).filter(&mut step).count()
    }

    #[test]
    fn the_cheaper_kind_is_mostly_taken() {
        assert_eq!(huge_steps(&mut Costs::new(), 200, 1000), 100);
        assert!(huge_steps(&mut Costs::new(), 2400, 3300) > 95);
        let costs = &mut Costs::new();
        assert!(huge_steps(costs, 2400, 900) < 15);
        assert!(huge_steps(costs, 200, 900) > 85);
    }

    #[test]
    fn dear_pages_use_up_only_what_cheap_ones_saved() {
        let costs = &mut Costs::new();
        huge_steps(costs, 900, 1000);
        assert!((10..25).contains(&huge_steps(costs, 2400, 1000)));
    }
}
