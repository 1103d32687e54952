//! The attributes of a function or a call as a whole.

use bcforge_ir::AttrKind::{self, *};
use bcforge_ir::{AttrSet, Attribute, FunctionType, TypeId};

use super::{Position, check_conflicts, check_position, strings, vector_variant};
use crate::facts::Facts;
use crate::problem::{Check, Faults};

const CONFLICTS: &[(AttrKind, AttrKind)] = &[
    (NoInline, AlwaysInline),
    (OptimizeNone, OptimizeForSize),
    (OptimizeNone, MinSize),
    (OptimizeNone, OptimizeForDebugging),
    (OptimizeForDebugging, OptimizeForSize),
    (OptimizeForDebugging, MinSize),
    (SanitizeRealtime, SanitizeRealtimeBlocking),
];

/// The bits of `allockind`.
mod alloc_kind {
    pub const ALLOC: u64 = 1;
    pub const REALLOC: u64 = 2;
    pub const FREE: u64 = 4;
    pub const UNINITIALIZED: u64 = 8;
    pub const ZEROED: u64 = 16;
    pub const ALIGNED: u64 = 32;
}

/// The two 32-bit arguments in the payload of `allocsize` or `vscale_range`.
fn halves(payload: u64) -> (u32, u32) {
    ((payload >> 32) as u32, payload as u32)
}

/// The rules that need nothing but the set.
pub fn check_alone(facts: &Facts<'_>, set: &AttrSet, faults: &mut Faults) {
    for kind in set.items().iter().filter_map(Attribute::kind) {
        faults.add(check_position(kind, Position::Function));
    }
    check_conflicts(set, CONFLICTS, Position::Function, faults);
    faults.add(check_optnone(set));
    faults.add(set.int(AllocKind).map_or(Ok(()), check_alloc_kind));
    faults.add(set.int(VScaleRange).map_or(Ok(()), check_vscale_range));
    strings::check(facts, set, faults);
}

/// The rules that refer to the function's type.
pub fn check_against_type(
    facts: &Facts<'_>,
    set: &AttrSet,
    ty: TypeId,
    signature: &FunctionType,
    faults: &mut Faults,
) {
    if let Some((size, count)) = set.int(AllocSize).map(halves) {
        for index in [Some(size), (count != u32::MAX).then_some(count)].into_iter().flatten() {
            faults.add(check_size_parameter(facts, signature, index as usize));
        }
    }
    let string = |key: &str| set.string(&facts.ctx.names, key);
    if let Some(value) = string("alloc-variant-zeroed") {
        faults.add(check_zeroed_variant(facts, set, ty, value));
    }
    if let Some(value) = string("modular-format") {
        faults.add(check_modular_format(signature, value));
    }
    if let Some(value) = string("vector-function-abi-variant") {
        faults.add(vector_variant::check(signature, value));
    }
}

fn check_optnone(set: &AttrSet) -> Check {
    ensure!(
        set.has(NoInline) || !set.has(OptimizeNone),
        AttributeRequires,
        "`optnone` is on the function, but needs `noinline` too"
    );
    Ok(())
}

fn check_alloc_kind(bits: u64) -> Check {
    use alloc_kind::*;
    let actions = (bits & (ALLOC | REALLOC | FREE)).count_ones();
    ensure!(
        actions == 1,
        AttributeValue,
        "`allockind` needs one of `alloc`, `realloc` and `free`, but has {actions}"
    );
    let frees_plainly = bits & FREE == 0 || bits & (UNINITIALIZED | ZEROED | ALIGNED) == 0;
    ensure!(
        frees_plainly,
        AttributeValue,
        "`allockind(\"free\")` cannot say how new memory is filled or aligned"
    );
    ensure!(
        bits & ZEROED == 0 || bits & UNINITIALIZED == 0,
        AttributeValue,
        "`allockind` has both `zeroed` and `uninitialized`"
    );
    Ok(())
}

fn check_vscale_range(payload: u64) -> Check {
    let (least, most) = halves(payload);
    ensure!(
        least.is_power_of_two(),
        AttributeValue,
        "`vscale_range` starts at {least}, which is no power of two"
    );
    let is_open = most == 0;
    ensure!(
        is_open || most.is_power_of_two(),
        AttributeValue,
        "`vscale_range` ends at {most}, which is no power of two"
    );
    ensure!(
        is_open || least <= most,
        AttributeValue,
        "`vscale_range` starts at {least}, above its end at {most}"
    );
    Ok(())
}

fn check_size_parameter(facts: &Facts<'_>, signature: &FunctionType, index: usize) -> Check {
    let Some(&ty) = signature.params.get(index) else {
        fail!(
            AttributeValue,
            "`allocsize` names parameter {index}, but there are only {}",
            signature.params.len()
        );
    };
    ensure!(
        facts.types.int_bits(ty).is_some(),
        AttributeValue,
        "`allocsize` names parameter {index} of type {}, but needs an integer",
        facts.ty(ty)
    );
    Ok(())
}

fn check_zeroed_variant(facts: &Facts<'_>, set: &AttrSet, ty: TypeId, name: &[u8]) -> Check {
    let Some(variant) = facts.module.global_named(name).filter(|&id| facts.function(id).is_some()) else {
        return Ok(());
    };
    let other = facts.function_attributes(variant);
    let family = |set: &AttrSet| set.string(&facts.ctx.names, "alloc-family");
    let flaw = if family(set).is_some() && family(set) != family(other) {
        "is of another \"alloc-family\""
    } else if other.int(AllocKind).unwrap_or(0) & alloc_kind::ZEROED == 0 {
        "lacks `allockind(\"zeroed\")`"
    } else if facts.module.globals[variant].ty != ty {
        "has another type"
    } else {
        return Ok(());
    };
    fail!(AttributeString, "\"alloc-variant-zeroed\" names {}, which {flaw}", facts.name(variant))
}

fn check_modular_format(signature: &FunctionType, value: &[u8]) -> Check {
    let parts: Vec<&[u8]> = value.split(|&byte| byte == b',').collect();
    ensure!(
        parts.len() >= 5,
        AttributeString,
        "\"modular-format\" needs at least 5 parts between commas, but has {}",
        parts.len()
    );
    let last = signature.params.len() + usize::from(signature.variadic);
    let fits = strings::decimal(parts[2]).is_some_and(|first| (1..=last).contains(&(first as usize)));
    ensure!(
        fits,
        AttributeString,
        "the third part of \"modular-format\" must number an argument from 1 to {last}"
    );
    Ok(())
}
