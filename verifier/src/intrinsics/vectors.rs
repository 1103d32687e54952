//! Intrinsics that rearrange vectors, or treat them as matrices.

use bcforge_ir::{AttrKind, TypeId};

use super::Rule;
use crate::calls::CallSite;
use crate::problem::Check;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "experimental.get.vector.length" => |call| call.require(1, call.signed(1)? > 0, "positive"),
        "experimental.vector.match" => check_match,
        "experimental.vp.splice" => |call| {
            let lanes = least_lanes(call) as i64;
            call.require(
                2,
                (-lanes..lanes).contains(&call.signed(2)?),
                format_args!("from -{lanes} to {}", lanes - 1),
            )
        },
        "get.active.lane.mask" => |call| {
            call.require_types(
                call.types().scalar(call.site.ty) == TypeId::I1,
                "the result must be a vector of `i1`",
            )
        },
        "matrix.column.major.load" => {
            |call| check_stride(call, 1).and_then(|()| check_matrix(call, call.site.ty, 3, 4))
        }
        "matrix.column.major.store" => {
            |call| check_stride(call, 2).and_then(|()| check_matrix(call, call.arg_type(0), 4, 5))
        }
        "matrix.multiply" => check_product,
        "matrix.transpose" => |call| check_matrix(call, call.site.ty, 1, 2),
        "stepvector" => |call| {
            let fits = call.types().int_bits(call.types().scalar(call.site.ty)) >= Some(8);
            call.require_types(fits, "the elements must be integers of at least 8 bits")
        },
        "vector.extract" => |call| check_subvector(call, call.arg_type(0), call.site.ty, 1),
        "vector.insert" => |call| check_subvector(call, call.site.ty, call.arg_type(1), 2),
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" => |call| {
            let (sums, inputs) = (lanes(call, call.arg_type(0)), lanes(call, call.arg_type(1)));
            call.require_types(
                inputs.is_multiple_of(sums),
                "the input's length must be a multiple of the accumulator's",
            )
        },
        "vector.reduce.fadd" | "vector.reduce.fmul" | "vector.reduce.fmax" | "vector.reduce.fmin" => |call| {
            call.require_types(call.types().is_float_like(call.site.ty), "it works on floating-point numbers")
        },
        "vector.reduce.add" | "vector.reduce.mul" | "vector.reduce.and" | "vector.reduce.or"
        | "vector.reduce.xor" | "vector.reduce.smax" | "vector.reduce.smin" | "vector.reduce.umax"
        | "vector.reduce.umin" => {
            |call| call.require_types(call.types().is_int_like(call.site.ty), "it works on integers")
        }
        "vector.splice.left" => |call| call.require_at_most(2, least_lanes(call) - 1),
        "vector.splice.right" => |call| call.require_at_most(2, least_lanes(call)),
        _ => return None,
    })
}

/// The length of a vector, for each `vscale` if it is scalable.
fn lanes(call: &CallSite<'_>, ty: TypeId) -> u64 {
    call.types().vector_shape(ty).map_or(1, |(lanes, _)| lanes.into())
}

fn is_scalable(call: &CallSite<'_>, ty: TypeId) -> bool {
    call.types().vector_shape(ty).is_some_and(|(_, scalable)| scalable)
}

/// The fewest lanes that the result can have, given the caller's `vscale_range`.
fn least_lanes(call: &CallSite<'_>) -> u64 {
    let least_scale = call.site.func.attributes().int(AttrKind::VScaleRange).map(|range| range >> 32);
    lanes(call, call.site.ty)
        * least_scale.filter(|_| is_scalable(call, call.site.ty)).unwrap_or(1).clamp(1, u16::MAX.into())
}

fn check_match(call: &CallSite<'_>) -> Check {
    let (types, haystack, needles) = (call.types(), call.arg_type(0), call.arg_type(1));
    call.require_types(
        types.is_int_like(haystack) && types.scalar(haystack) == types.scalar(needles),
        "both vectors must hold the same integers",
    )?;
    call.require_types(!is_scalable(call, needles), "the second vector must have a fixed length")
}

fn check_subvector(call: &CallSite<'_>, whole: TypeId, part: TypeId, index: usize) -> Check {
    call.require_types(
        call.types().scalar(whole) == call.types().scalar(part),
        "both vectors must have one element type",
    )?;
    let (start, length, room) = (call.number(index)?, lanes(call, part), lanes(call, whole));
    call.require(
        index,
        start.is_multiple_of(length),
        format_args!("a multiple of the subvector's length, {length}"),
    )?;
    // Whether a fixed part fits in a scalable whole, or the reverse, is not known until run time.
    let fits = is_scalable(call, whole) != is_scalable(call, part) || start.saturating_add(length) <= room;
    call.require(index, fits, format_args!("low enough for {length} lanes to fit within {room}"))
}

/// A vector must hold as many numbers as the arguments `rows` and `columns` say.
fn check_matrix(call: &CallSite<'_>, ty: TypeId, rows: usize, columns: usize) -> Check {
    let types = call.types();
    call.require_types(
        types.is_int_like(ty) || types.is_float_like(ty),
        "a matrix holds integers or floating-point numbers",
    )?;
    let (rows, columns) = (call.number(rows)?, call.number(columns)?);
    call.require_types(
        lanes(call, ty) == rows * columns,
        format_args!("a {rows} by {columns} matrix needs {} lanes", rows * columns),
    )
}

fn check_product(call: &CallSite<'_>) -> Check {
    let (left, right) = (call.arg_type(0), call.arg_type(1));
    let element = call.types().scalar(call.site.ty);
    call.require_types(
        [left, right].iter().all(|&ty| call.types().scalar(ty) == element),
        "all three matrices must have one element type",
    )?;
    check_matrix(call, left, 2, 3).and(check_matrix(call, right, 3, 4)).and(check_matrix(
        call,
        call.site.ty,
        2,
        4,
    ))
}

/// The stride is followed by the volatile flag and then the number of rows.
fn check_stride(call: &CallSite<'_>, index: usize) -> Check {
    let Ok(stride) = call.number(index) else { return Ok(()) };
    call.require_types(
        call.types().primitive_bits(call.arg_type(index)) <= 64,
        "the stride can have at most 64 bits",
    )?;
    let rows = call.number(index + 2)?;
    call.require(index, stride >= rows, format_args!("at least the number of rows, {rows}"))
}
