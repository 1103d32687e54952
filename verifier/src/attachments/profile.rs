//! Profile data: entry counts, branch weights, value profiles and memory profiles.

use std::ops::RangeInclusive;

use bcforge_ir::{Md, Op};

use crate::body::Site;
use crate::facts::Facts;
use crate::long_lists::Sought;
use crate::problem::Check;

/// What a value profile counts. The first two kinds describe calls.
const MEMORY_OPERATION_SIZE: u64 = 1;
const VIRTUAL_TABLE: u64 = 2;

/// Splits `!prof` into the name of its kind and its data.
fn split<'a>(facts: &Facts<'a>, operands: &'a [Md]) -> Check<(&'a [u8], &'a [Md])> {
    let Some((Some(name), data @ [_, ..])) =
        operands.split_first().map(|(&name, data)| (facts.ctx.md_str(name), data))
    else {
        fail!(MetadataProfile, "`!prof` must hold a string that names its kind, and then some data");
    };
    if name == b"unknown" {
        let fits = matches!(*data, [pass] if facts.ctx.md_str(pass).is_some_and(|pass| !pass.is_empty()));
        ensure!(
            fits,
            MetadataProfile,
            "an \"unknown\" profile must hold just the name of the pass that lost the data"
        );
    }
    Ok((name, data))
}

/// Checks the `!prof` of a function.
pub fn check_entry_count(facts: &Facts<'_>, operands: &[Md]) -> Check {
    match split(facts, operands)? {
        (b"unknown", _) => {}
        (b"function_entry_count" | b"synthetic_function_entry_count", data) => {
            ensure!(data[0].as_const().is_some(), MetadataProfile, "an entry count must be a constant");
        }
        _ => fail!(
            MetadataProfile,
            "a function's `!prof` must be \"function_entry_count\", \"synthetic_function_entry_count\" or \"unknown\""
        ),
    }
    Ok(())
}

/// Checks the `!prof` of an instruction.
pub fn check(site: &Site<'_>, operands: &[Md]) -> Check {
    match split(site.facts, operands)? {
        (b"unknown", _) => weight_counts(site).map(drop),
        (b"branch_weights", data) => check_weights(site, data),
        (b"VP", data) => check_value_profile(site, data),
        _ => fail!(
            MetadataProfile,
            "an instruction's `!prof` must be \"branch_weights\", \"VP\" or \"unknown\""
        ),
    }
}

/// How many weights an instruction can have.
fn weight_counts(site: &Site<'_>) -> Check<RangeInclusive<usize>> {
    let count = match site.op {
        Op::Invoke(_) => return Ok(1..=2),
        Op::Call(_) => 1,
        Op::Select => 2,
        Op::Br | Op::Switch | Op::IndirectBr | Op::CallBr(_) => site.func.body.successors(site.block).count(),
        _ => 0,
    };
    ensure!(count > 0, MetadataProfile, "this `{}` has no branches to weigh", site.op.keyword());
    Ok(count..=count)
}

fn check_weights(site: &Site<'_>, data: &[Md]) -> Check {
    // A string before the weights says where they came from.
    let weights = &data[usize::from(data.len() > 1 && data[0].as_string().is_some())..];
    let counts = weight_counts(site)?;
    ensure!(
        counts.contains(&weights.len()),
        MetadataProfile,
        "this `{}` needs {} branch weights, but has {}",
        site.op.keyword(),
        counts.end(),
        weights.len()
    );
    ensure!(
        weights.iter().all(|&weight| site.facts.md_int(weight).is_some()),
        MetadataProfile,
        "each branch weight must be an integer constant"
    );
    Ok(())
}

fn check_value_profile(site: &Site<'_>, data: &[Md]) -> Check {
    ensure!(
        data.len() >= 4 && data.len().is_multiple_of(2),
        MetadataProfile,
        "a value profile must hold a kind, a total, and one or more pairs of a value and a count"
    );
    let Some(kind @ ..=VIRTUAL_TABLE) = site.facts.ctx.md_u64(data[0]) else {
        fail!(MetadataProfile, "the kind of a value profile must be a number from 0 to {VIRTUAL_TABLE}");
    };
    ensure!(
        kind > MEMORY_OPERATION_SIZE || site.op.as_call().is_some(),
        MetadataProfile,
        "a value profile of kind {kind} is only for calls"
    );
    Ok(())
}

pub fn is_call_stack(facts: &Facts<'_>, node: Md) -> bool {
    let frames = facts.operands_of(node).unwrap_or_default();
    let is_other = |frame: Md| facts.md_int(frame).is_none();
    !frames.is_empty() && facts.long_lists.find(node, frames, Sought::NoInteger, is_other).is_none()
}

pub fn check_memory_profile(facts: &Facts<'_>, contexts: &[Md]) -> Check {
    ensure!(!contexts.is_empty(), MetadataProfile, "`!memprof` must list at least one context");
    let is_size =
        |md: Md| is_call_stack(facts, md) && facts.operands_of(md).is_some_and(|pair| pair.len() == 2);
    for (index, &context) in contexts.iter().enumerate() {
        let fits = match facts.operands_of(context) {
            Some([stack, kind, sizes @ ..]) => {
                is_call_stack(facts, *stack)
                    && kind.as_string().is_some()
                    && facts.long_lists.find(context, sizes, Sought::NoPair, |md| !is_size(md)).is_none()
            }
            _ => false,
        };
        ensure!(
            fits,
            MetadataProfile,
            "context {index} of `!memprof` must hold a node of integers, a string, and then only pairs of integers"
        );
    }
    Ok(())
}
