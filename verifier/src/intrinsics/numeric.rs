//! Intrinsics for arithmetic and conversion, plain, constrained or predicated.

use bcforge_ir::{CastOp, FloatPredicate, IntPredicate, TypeId};

use super::Rule;
use crate::calls::CallSite;
use crate::problem::Check;

/// The rounding modes; the last is the one that is not known until run time.
const ROUNDING_MODES: [&str; 6] = [
    "round.tonearest",
    "round.tonearestaway",
    "round.downward",
    "round.upward",
    "round.towardzero",
    "round.dynamic",
];
const EXCEPTION_BEHAVIOURS: [&str; 3] = ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"];

/// The bits of the test in `llvm.is.fpclass`.
const ALL_FLOAT_CLASSES: u64 = 0x3FF;

const CONSTRAINED: &str = "llvm.experimental.constrained.";

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "bswap" => |call| {
            call.require_types(
                scalar_bits(call, call.site.ty).is_multiple_of(16),
                "it needs an even number of bytes",
            )
        },
        "fptrunc.round" => |call| call.require_word(1, &ROUNDING_MODES[..ROUNDING_MODES.len() - 1]),
        "is.fpclass" | "vp.is.fpclass" => |call| call.require_at_most(1, ALL_FLOAT_CLASSES),
        "lrint" | "llrint" | "lround" | "llround" => |call| call.require_same_lanes(0),
        "scmp" | "ucmp" => |call| {
            call.require_types(
                scalar_bits(call, call.site.ty) >= 2,
                "the result needs two bits to hold -1, 0 and 1",
            )?;
            call.require_same_lanes(0)
        },
        // The sign takes one bit from the fraction.
        "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" => {
            |call| call.require_at_most(2, scalar_bits(call, call.site.ty) - 1)
        }
        "umul.fix" | "umul.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            |call| call.require_at_most(2, scalar_bits(call, call.site.ty))
        }
        "vp.fcmp" => check_float_predicate,
        "vp.icmp" => |call| {
            call.require_word(
                2,
                &IntPredicate::ALL.iter().map(|predicate| predicate.keyword()).collect::<Vec<_>>(),
            )
        },

        _ if name.starts_with("experimental.constrained.") => check_constrained,
        _ => cast_after(name, "vp.").map(|_| check_predicated_cast as Rule)?,
    })
}

fn scalar_bits(call: &CallSite<'_>, ty: TypeId) -> u64 {
    call.types().primitive_bits(call.types().scalar(ty))
}

/// The cast whose keyword is all that follows `prefix`.
fn cast_after(name: &str, prefix: &str) -> Option<CastOp> {
    CastOp::from_keyword(name.strip_prefix(prefix)?.as_bytes())
}

fn check_predicated_cast(call: &CallSite<'_>) -> Check {
    cast_after(call.intrinsic_name(), "llvm.vp.").map_or(Ok(()), |op| check_conversion(call, op))
}

fn check_conversion(call: &CallSite<'_>, op: CastOp) -> Check {
    let fits = call.types().is_valid_cast(op, call.arg_type(0), call.site.ty);
    call.require_types(fits, format_args!("it converts between the types that `{}` does", op.keyword()))
}

fn check_float_predicate(call: &CallSite<'_>) -> Check {
    let comparing = FloatPredicate::ALL
        .iter()
        .filter(|predicate| !matches!(predicate, FloatPredicate::False | FloatPredicate::True));
    call.require_word(2, &comparing.map(|predicate| predicate.keyword()).collect::<Vec<_>>())
}

/// The last argument is the exception behaviour. Any metadata before it is a predicate or a rounding mode.
fn check_constrained(call: &CallSite<'_>) -> Check {
    let (name, last) = (call.intrinsic_name(), call.args.len() - 1);
    call.require_word(last, &EXCEPTION_BEHAVIOURS)?;
    let operation = &name[CONSTRAINED.len()..];
    if operation.starts_with("fcmp") {
        return check_float_predicate(call);
    }
    if call.arg_type(last - 1) == TypeId::METADATA {
        call.require_word(last - 1, &ROUNDING_MODES)?;
    }
    if matches!(operation, "lrint" | "llrint" | "lround" | "llround") {
        let is_scalar = |ty| call.types().vector_shape(ty).is_none();
        call.require_types(
            is_scalar(call.site.ty) && is_scalar(call.arg_type(0)),
            "it does not work on vectors",
        )?;
    }
    // Here `trunc` rounds towards zero, and is no cast.
    cast_after(name, CONSTRAINED)
        .filter(|&op| op != CastOp::Trunc)
        .map_or(Ok(()), |op| check_conversion(call, op))
}
