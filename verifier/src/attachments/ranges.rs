//! Half-open ranges of integers of any width, which may wrap around.

use std::cmp::Ordering;

use bcforge_ir::{ConstId, Md, MdKind};

use crate::facts::Facts;
use crate::long_lists::Rule;
use crate::problem::Check;

/// The bounds of a range: integer constants of one type.
type Range = [ConstId; 2];

fn words<'a>(facts: &Facts<'a>, number: ConstId) -> &'a [u64] {
    facts.ctx.constants.words(number).unwrap_or_default()
}

fn width(facts: &Facts<'_>, number: ConstId) -> u32 {
    facts.types.int_bits(facts.ctx.constants.ty(number)).unwrap_or(1)
}

/// Numbers of one type have equally many words unless the high ones are zero.
fn compare_unsigned(facts: &Facts<'_>, left: ConstId, right: ConstId) -> Ordering {
    let (left, right) = (words(facts, left), words(facts, right));
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

pub fn is_negative(facts: &Facts<'_>, number: ConstId) -> bool {
    let sign = width(facts, number) - 1;
    words(facts, number).get(sign as usize / 64).is_some_and(|word| word >> (sign % 64) != 0)
}

fn is_all_ones(facts: &Facts<'_>, number: ConstId) -> bool {
    words(facts, number).iter().map(|word| word.count_ones()).sum::<u32>() == width(facts, number)
}

/// Equal bounds stand for everything if they are all ones, and otherwise for nothing.
pub fn contains(facts: &Facts<'_>, [start, end]: Range, number: ConstId) -> bool {
    let (after_start, before_end) =
        (compare_unsigned(facts, number, start).is_ge(), compare_unsigned(facts, number, end).is_lt());
    match compare_unsigned(facts, start, end) {
        Ordering::Less => after_start && before_end,
        Ordering::Greater => after_start || before_end,
        Ordering::Equal => is_all_ones(facts, start),
    }
}

/// Checks a list of pairs of bounds, which must be integers of `bits`.
pub fn check(facts: &Facts<'_>, kind: MdKind, node: Md, bits: Option<u32>) -> Check {
    let operands = facts.operands_of(node).unwrap_or_default();
    let check = || check_bounds(facts, kind, operands, bits);
    facts.long_lists.check(node, operands.len(), Rule::Ranges { kind, bits }, check)
}

fn check_bounds(facts: &Facts<'_>, kind: MdKind, operands: &[Md], bits: Option<u32>) -> Check {
    let name = || facts.kind_name(kind);
    ensure!(
        !operands.is_empty() && operands.len().is_multiple_of(2),
        MetadataRange,
        "{} must hold one or more pairs of bounds, but has {} operands",
        name(),
        operands.len()
    );
    let Some(bits) = bits else { fail!(MetadataRange, "{} can only describe integers", name()) };
    let range = |index: usize| {
        let bound = |md| facts.md_int(md).filter(|&number| width(facts, number) == bits);
        let (Some(start), Some(end)) = (bound(operands[2 * index]), bound(operands[2 * index + 1])) else {
            fail!(MetadataRange, "the bounds of range {index} in {} must be `i{bits}` constants", name());
        };
        let is_everything = kind == MdKind::ABSOLUTE_SYMBOL && is_all_ones(facts, start);
        ensure!(
            start != end || is_everything,
            MetadataRange,
            "the bounds of range {index} in {} are equal",
            name()
        );
        Ok([start, end])
    };
    let are_apart = |a: Range, b: Range| {
        !contains(facts, a, b[0]) && !contains(facts, b, a[0]) && a[1] != b[0] && b[1] != a[0]
    };
    let first = range(0)?;
    let mut previous = first;
    for index in 1..operands.len() / 2 {
        let current = range(index)?;
        ensure!(
            are_apart(previous, current),
            MetadataRange,
            "ranges {} and {index} in {} overlap or touch",
            index - 1,
            name()
        );
        let order = is_negative(facts, current[0])
            .cmp(&is_negative(facts, previous[0]))
            .then(compare_unsigned(facts, previous[0], current[0]));
        ensure!(
            order.is_lt(),
            MetadataRange,
            "range {index} in {} must start above the one before it, as signed numbers",
            name()
        );
        previous = current;
    }
    ensure!(
        previous == first || are_apart(first, previous),
        MetadataRange,
        "the last range in {} wraps around into the first",
        name()
    );
    Ok(())
}
