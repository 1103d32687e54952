//! The attributes of one result, parameter or argument.

use bcforge_ir::AttrKind::*;
use bcforge_ir::{Align, AttrKind, AttrSet, Attribute, TypeId};

use super::{Position, check_conflicts, check_exclusive, check_position, strings};
use crate::facts::Facts;
use crate::problem::{Check, Faults};

const CONFLICTS: &[(AttrKind, AttrKind)] = &[
    (InAlloca, ReadOnly),
    (StructRet, Returned),
    (ZExt, SExt),
    (ReadNone, ReadOnly),
    (ReadNone, WriteOnly),
    (ReadOnly, WriteOnly),
    (Writable, ReadNone),
    (Writable, ReadOnly),
];

/// Ways of passing a value, of which one can apply; except that an `sret` pointer may go in a register.
const PASSING: [AttrKind; 7] = [ByVal, InAlloca, Preallocated, Nest, ByRef, StructRet, InReg];

/// The bits of `nofpclass` that name a class.
const ALL_FLOAT_CLASSES: u64 = 0x3FF;

/// A value that is passed in memory must be smaller than this.
const MAX_MEMORY_ARGUMENT_BYTES: u64 = 1 << 32;

pub fn check(facts: &Facts<'_>, set: &AttrSet, position: Position<'_>, ty: TypeId, faults: &mut Faults) {
    for attribute in set.items() {
        faults.add(check_one(facts, attribute, position, ty));
    }
    if set.items().len() > 1 {
        check_conflicts(set, CONFLICTS, position, faults);
        let passing =
            PASSING.into_iter().filter(|&kind| set.has(kind) && !(kind == InReg && set.has(StructRet)));
        faults.add(check_exclusive(passing.map(AttrKind::keyword), position));
        faults.add(check_immediate_is_alone(facts, set, position));
    }
}

fn check_immediate_is_alone(facts: &Facts<'_>, set: &AttrSet, position: Position<'_>) -> Check {
    if set.has(ImmArg)
        && let Some(other) = set.items().iter().find(|other| !matches!(other.kind(), Some(ImmArg | Range)))
    {
        fail!(
            AttributeConflict,
            "`immarg` and {} are both on {position}, but `immarg` goes only with `range`",
            facts.attribute(other)
        );
    }
    Ok(())
}

fn check_one(facts: &Facts<'_>, attribute: &Attribute, position: Position<'_>, ty: TypeId) -> Check {
    let Some(kind) = attribute.kind() else { return strings::check_boolean(facts, attribute, position) };
    check_position(kind, position)?;
    let subject = || format!("{} is on {position}", facts.attribute(attribute));
    ensure!(
        attribute.fits_type(facts.ctx, ty),
        AttributeType,
        "{}, but needs {}",
        subject(),
        needed_type(kind)
    );
    if let Some(flaw) = payload_flaw(facts, attribute) {
        fail!(AttributeValue, "{}, but {flaw}", subject());
    }
    Ok(())
}

/// The words for the types that an attribute fits.
fn needed_type(kind: AttrKind) -> &'static str {
    match kind {
        AllocAlign | SExt | ZExt => "an integer",
        Range => "integers of the range's own width",
        Alignment => "a pointer or a vector of pointers",
        NoFPClass => "a floating-point type, or a vector, array or structure of one",
        NoUndef => "a value",
        _ => "a pointer",
    }
}

fn payload_flaw(facts: &Facts<'_>, attribute: &Attribute) -> Option<&'static str> {
    Some(match *attribute {
        Attribute::Int(Alignment, bytes) if Align::from_bytes(bytes).is_none() => {
            "an alignment is a power of two up to 2^32"
        }
        Attribute::Int(NoFPClass, 0) => "it names no class",
        Attribute::Int(NoFPClass, classes) if classes > ALL_FLOAT_CLASSES => "it has bits that name no class",
        Attribute::Type(kind @ (ByVal | ByRef | InAlloca | Preallocated), ty) => match facts.of_type(ty) {
            pointee if pointee.is_unsized => "its type has no size",
            pointee if pointee.is_not_for_stack && kind == ByVal => {
                "its type holds a target type that cannot be on the stack"
            }
            _ if facts.module.data_layout.alloc_size(facts.types, ty) >= MAX_MEMORY_ARGUMENT_BYTES => {
                "its type takes 4 GiB or more"
            }
            _ => return None,
        },
        Attribute::RangeList(_, ref ranges) if ranges.is_empty() => "it has no ranges",
        Attribute::RangeList(_, ref ranges)
            if !ranges.iter().flat_map(|&(start, end)| [start, end]).is_sorted_by(|a, b| a < b) =>
        {
            "its ranges must be non-empty, in order and apart"
        }
        _ => return None,
    })
}
