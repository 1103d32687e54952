//! What each atomic operation makes of the value in memory.

use crate::alu::{BFLOAT, HALF, Minifloat};

/// Takes the old value and up to two operands, each zero-extended from the access's width.
pub type Combine = fn(u64, u64, u64) -> u64;

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn packed_sum(format: Minifloat, old: u64, data: u64) -> u64 {
    let half = |shift: u32| {
        format.nearest(format.widen((old >> shift) as u32) + format.widen((data >> shift) as u32)) << shift
    };
    (half(0) | half(16)).into()
}

/// `stem` is the name without its unit, `rtn` and type.
pub fn find(stem: &str, ty: &str) -> Option<Combine> {
    Some(match (stem, ty) {
        ("pk_add", "f16") => |old, data, _| packed_sum(HALF, old, data),
        ("pk_add", "bf16") => |old, data, _| packed_sum(BFLOAT, old, data),
        ("add", "f32") => |old, data, _| (single(old) + single(data)).to_bits().into(),
        ("min", "f32") => |old, data, _| single(old).min(single(data)).to_bits().into(),
        ("max", "f32") => |old, data, _| single(old).max(single(data)).to_bits().into(),
        ("add", "f64") => |old, data, _| (f64::from_bits(old) + f64::from_bits(data)).to_bits(),
        ("min", "f64") => |old, data, _| f64::from_bits(old).min(f64::from_bits(data)).to_bits(),
        ("max", "f64") => |old, data, _| f64::from_bits(old).max(f64::from_bits(data)).to_bits(),
        ("cmpswap" | "cmpstore", "f32") => {
            |old, new, expected| if single(old) == single(expected) { new } else { old }
        }
        ("cmpst", "f32") => |old, expected, new| if single(old) == single(expected) { new } else { old },
        (_, "f32" | "f64") => return None,
        ("min", "i32") => |old, data, _| (old as i32).min(data as i32) as u64,
        ("max", "i32") => |old, data, _| (old as i32).max(data as i32) as u64,
        ("min", "i64") => |old, data, _| (old as i64).min(data as i64) as u64,
        ("max", "i64") => |old, data, _| (old as i64).max(data as i64) as u64,
        ("min", _) => |old, data, _| old.min(data),
        ("max", _) => |old, data, _| old.max(data),
        ("add", _) => |old, data, _| old.wrapping_add(data),
        ("sub", _) => |old, data, _| old.wrapping_sub(data),
        ("rsub", _) => |old, data, _| data.wrapping_sub(old),
        ("csub" | "sub_clamp", _) => |old, data, _| old.saturating_sub(data),
        ("cond_sub", _) => |old, data, _| old.checked_sub(data).unwrap_or(old),
        ("wrap", _) => |old, data, other| old.checked_sub(data).unwrap_or(old + other),
        ("inc", _) => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        ("dec", _) => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        ("and", _) => |old, data, _| old & data,
        ("or", _) => |old, data, _| old | data,
        ("xor", _) => |old, data, _| old ^ data,
        ("mskor", _) => |old, mask, data| old & !mask | data,
        ("swap" | "storexchg", _) => |_, data, _| data,
        ("cmpswap" | "cmpstore", _) => |old, new, expected| if old == expected { new } else { old },
        ("cmpst", _) => |old, expected, new| if old == expected { new } else { old },
        _ => return None,
    })
}
