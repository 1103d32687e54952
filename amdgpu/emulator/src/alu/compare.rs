//! Comparisons.

use std::cmp::Ordering;

use super::{Half, Kernel, Real, Source, kernel};

/// A predicate's position is the mask of the outcomes that satisfy it: less, equal, greater, unordered.
const PREDICATES: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

pub fn find(predicate: &str, ty: &str) -> Option<Kernel> {
    let predicate = if predicate == "ne" { "lg" } else { predicate };
    let outcomes = PREDICATES.iter().position(|known| *known == predicate);
    Some(match (ty, outcomes) {
        ("f16", _) => floats::<Half>(outcomes),
        ("f32", _) => floats::<f32>(outcomes),
        ("f64", _) => floats::<f64>(outcomes),
        ("u16", Some(outcomes)) => integers::<u16>(outcomes),
        ("i16", Some(outcomes)) => integers::<i16>(outcomes),
        ("u32", Some(outcomes)) => integers::<u32>(outcomes),
        ("i32", Some(outcomes)) => integers::<i32>(outcomes),
        ("u64", Some(outcomes)) => integers::<u64>(outcomes),
        ("i64", Some(outcomes)) => integers::<i64>(outcomes),
        _ => return None,
    })
}

#[inline(always)]
fn satisfies(outcomes: usize, order: Option<Ordering>) -> bool {
    outcomes >> order.map_or(3, |order| order as i32 + 1) & 1 != 0
}

fn integers<T: Source + Ord + 'static>(outcomes: usize) -> Kernel {
    kernel(move |a: T, b: T| satisfies(outcomes, Some(a.cmp(&b))))
}

/// Without a predicate, this is the class test.
fn floats<T: Real>(outcomes: Option<usize>) -> Kernel {
    if let Some(outcomes) = outcomes {
        return kernel(move |a: T, b: T| satisfies(outcomes, a.wide().partial_cmp(&b.wide())));
    }
    let mut test = kernel(|a: T, classes: u32| classes >> class_of(a) & 1 != 0);
    // Taken as bits, so that a denormal is never flushed.
    test.sources[0] = test.sources[0].as_bits();
    test
}

/// Signalling and quiet NaN, then from negative infinity up to positive infinity.
fn class_of<T: Real>(value: T) -> u32 {
    let magnitude = match value.wide() {
        wide if wide.is_nan() => return u32::from(!value.is_signalling()),
        wide if wide.is_infinite() => 3,
        0.0 => 0,
        _ if value.is_denormal() => 1,
        _ => 2,
    };
    if value.wide().is_sign_negative() { 5 - magnitude } else { 6 + magnitude }
}
