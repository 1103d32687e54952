//! Integer arithmetic and bit operations.

use bcforge_isa::Modifiers;

use super::{Kernel, LaneId, Sink, Source, Taint, kernel};

pub fn find(stem: &str, ty: &str, mods: &Modifiers) -> Option<Kernel> {
    let by_width = match ty {
        "u16" | "b16" => in_width::<u16>,
        "i16" => in_width::<i16>,
        "u32" | "b32" => in_width::<u32>,
        "i32" => in_width::<i32>,
        "u64" | "b64" => in_width::<u64>,
        "i64" => in_width::<i64>,
        _ => |_: &str, _: &Modifiers| None,
    };
    let name = format!("{stem}_{ty}");
    carries(&name, mods.clamp)
        .or_else(|| products(&name, mods.clamp))
        .or_else(|| bit_fields(&name))
        .or_else(|| bytes(&name, mods.clamp))
        .or_else(|| by_width(stem, mods))
}

/// Operations work on the exact value, and the result then wraps or saturates.
trait Integer: Source + Sink + Ord + Send + Sync + 'static {
    const WIDTH: u32;
    fn exact(self) -> i128;
    fn wrap(value: i128) -> Self;
    fn saturate(value: i128) -> Self;

    #[inline(always)]
    fn fit(value: i128, clamp: bool) -> Self {
        if clamp { Self::saturate(value) } else { Self::wrap(value) }
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            const WIDTH: u32 = <$ty>::BITS;
            #[inline(always)]
            fn exact(self) -> i128 {
                self.into()
            }
            #[inline(always)]
            fn wrap(value: i128) -> $ty {
                value as $ty
            }
            fn saturate(value: i128) -> $ty {
                value.clamp(<$ty>::MIN.into(), <$ty>::MAX.into()) as $ty
            }
        }
    )*};
}
integers!(u16 i16 u32 i32 u64 i64);

fn in_width<T: Integer>(stem: &str, mods: &Modifiers) -> Option<Kernel> {
    let clamp = mods.clamp;
    let arithmetic = match stem {
        "add_nc" => kernel(move |a: T, b: T| T::fit(a.exact() + b.exact(), clamp)),
        "sub_nc" => kernel(move |a: T, b: T| T::fit(a.exact() - b.exact(), clamp)),
        "subrev_nc" => kernel(move |a: T, b: T| T::fit(b.exact() - a.exact(), clamp)),
        "mul_lo" => kernel(|a: T, b: T| T::wrap(a.exact().wrapping_mul(b.exact()))),
        "mul_hi" => kernel(|a: T, b: T| T::wrap(a.exact().wrapping_mul(b.exact()) >> T::WIDTH)),
        "mad" | "mad_legacy" => {
            kernel(move |a: T, b: T, c: T| T::fit(a.exact().wrapping_mul(b.exact()) + c.exact(), clamp))
        }
        "min" => kernel(T::min),
        "max" => kernel(T::max),
        "min3" => kernel(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => kernel(|a: T, b: T, c: T| a.max(b).max(c)),
        "minmax" => kernel(|a: T, b: T, c: T| a.min(b).max(c)),
        "maxmin" => kernel(|a: T, b: T, c: T| a.max(b).min(c)),
        "med3" => kernel(|a: T, b: T, c: T| c.clamp(a.min(b), a.max(b))),
        "cndmask" => {
            Kernel { taint: Taint::Select, ..kernel(|a: T, b: T, takes_b: bool| if takes_b { b } else { a }) }
        }
        _ => return bitwise::<T>(stem, mods.bitop3).map(Kernel::masking),
    };
    Some(arithmetic)
}

fn bitwise<T: Integer>(stem: &str, table: u8) -> Option<Kernel> {
    let left = |value: T, amount: u32| T::wrap(value.exact() << (amount % T::WIDTH));
    let right = |value: T, amount: u32| T::wrap(value.exact() >> (amount % T::WIDTH));
    // A 16-bit shift has a 16-bit amount, which `op_sel` may take from the high half.
    let reversed = |mut shift: Kernel| {
        if T::WIDTH == 16 {
            shift.sources[0] = T::KIND;
        }
        shift
    };
    Some(match stem {
        "mov" | "accvgpr_mov" | "accvgpr_read" | "accvgpr_write" => kernel(|a: T| a),
        "not" => kernel(|a: T| T::wrap(!a.exact())),
        "and" => kernel(|a: T, b: T| T::wrap(a.exact() & b.exact())),
        "or" => kernel(|a: T, b: T| T::wrap(a.exact() | b.exact())),
        "xor" => kernel(|a: T, b: T| T::wrap(a.exact() ^ b.exact())),
        "xnor" => kernel(|a: T, b: T| T::wrap(!(a.exact() ^ b.exact()))),
        "lshl" => kernel(left),
        "lshr" | "ashr" => kernel(right),
        "lshlrev" => reversed(kernel(move |amount: u32, value: T| left(value, amount))),
        "lshrrev" | "ashrrev" => reversed(kernel(move |amount: u32, value: T| right(value, amount))),
        "bitop3" => kernel(move |a: T, b: T, c: T| {
            let term =
                |row: u8, value: T, bit: u8| if row & bit != 0 { value.exact() } else { !value.exact() };
            let rows = (0..8).filter(|row| table >> row & 1 != 0);
            T::wrap(rows.fold(0, |all, row| all | term(row, a, 4) & term(row, b, 2) & term(row, c, 1)))
        }),
        _ => return None,
    })
}

fn carries(name: &str, clamp: bool) -> Option<Kernel> {
    let finish = move |exact: i64| (u32::fit(exact.into(), clamp), exact >> 32 != 0);
    let add = move |a: u32, b: u32, carry: bool| finish(i64::from(a) + i64::from(b) + i64::from(carry));
    let sub = move |a: u32, b: u32, borrow: bool| finish(i64::from(a) - i64::from(b) - i64::from(borrow));
    Some(match name {
        "add_co_u32" => kernel(move |a: u32, b: u32| add(a, b, false)),
        "sub_co_u32" => kernel(move |a: u32, b: u32| sub(a, b, false)),
        "subrev_co_u32" => kernel(move |a: u32, b: u32| sub(b, a, false)),
        "add_co_ci_u32" => kernel(add),
        "sub_co_ci_u32" => kernel(sub),
        "subrev_co_ci_u32" => kernel(move |a: u32, b: u32, borrow: bool| sub(b, a, borrow)),
        "add3_u32" => kernel(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => kernel(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "add_lshl_u32" => kernel(|a: u32, b: u32, amount: u32| a.wrapping_add(b).wrapping_shl(amount)),
        "lshl_add_u32" => kernel(|a: u32, amount: u32, c: u32| a.wrapping_shl(amount).wrapping_add(c)),
        "lshl_add_u64" => kernel(|a: u64, amount: u32, c: u64| (a << (amount & 7)).wrapping_add(c)),
        _ => return None,
    })
}

fn products(name: &str, clamp: bool) -> Option<Kernel> {
    let u24 = |a: u32, b: u32| i128::from(u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff));
    let i24 = |a: i32, b: i32| i128::from(i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8));
    Some(match name {
        "mul_u32_u24" => kernel(move |a: u32, b: u32| u32::fit(u24(a, b), clamp)),
        "mul_i32_i24" => kernel(move |a: i32, b: i32| i32::fit(i24(a, b), clamp)),
        "mul_hi_u32_u24" => kernel(move |a: u32, b: u32| (u24(a, b) >> 32) as u32),
        "mul_hi_i32_i24" => kernel(move |a: i32, b: i32| (i24(a, b) >> 32) as i32),
        "mad_u32_u24" => kernel(move |a: u32, b: u32, c: u32| u32::fit(u24(a, b) + c.exact(), clamp)),
        "mad_i32_i24" => kernel(move |a: i32, b: i32, c: i32| i32::fit(i24(a, b) + c.exact(), clamp)),
        "mad_u32_u16" => {
            kernel(move |a: u16, b: u16, c: u32| u32::fit(a.exact() * b.exact() + c.exact(), clamp))
        }
        "mad_i32_i16" => {
            kernel(move |a: i16, b: i16, c: i32| i32::fit(a.exact() * b.exact() + c.exact(), clamp))
        }
        "mad_u64_u32" => kernel(move |a: u32, b: u32, c: u64| {
            let sum = a.exact() * b.exact() + c.exact();
            (u64::fit(sum, clamp), sum >> 64 & 1 != 0)
        }),
        "mad_i64_i32" => kernel(move |a: i32, b: i32, c: i64| {
            let sum = a.exact() * b.exact() + c.exact();
            (i64::fit(sum, clamp), sum >> 64 & 1 != 0)
        }),
        _ => return None,
    })
}

fn bit_fields(name: &str) -> Option<Kernel> {
    let ones = |width: u32| (1u32 << (width & 31)) - 1;
    let or_none = |count: u32| if count == 32 { u32::MAX } else { count };
    let funnel =
        |high: u32, low: u32, amount: u32| ((u64::from(high) << 32 | u64::from(low)) >> (amount & 31)) as u32;
    let below = |lane: LaneId| (1u64 << lane.0) - 1;
    let field = match name {
        "bfe_u32" => kernel(move |a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & ones(width)),
        "bfe_i32" => kernel(|a: i32, offset: u32, width: u32| match 32 - (width & 31) {
            32 => 0,
            unused => a.wrapping_shr(offset) << unused >> unused,
        }),
        "bfi_b32" => kernel(|mask: u32, a: u32, b: u32| a & mask | b & !mask),
        "bfm_b32" => kernel(move |width: u32, offset: u32| ones(width).wrapping_shl(offset)),
        "bfrev_b32" => kernel(u32::reverse_bits),
        "alignbit_b32" => kernel(funnel),
        "alignbyte_b32" => kernel(move |high: u32, low: u32, amount: u32| funnel(high, low, amount << 3)),
        "and_or_b32" => kernel(|a: u32, b: u32, c: u32| a & b | c),
        "or3_b32" => kernel(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => kernel(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "lshl_or_b32" => kernel(|a: u32, amount: u32, c: u32| a.wrapping_shl(amount) | c),
        "clz_i32_u32" => kernel(move |a: u32| or_none(a.leading_zeros())),
        "ctz_i32_b32" => kernel(move |a: u32| or_none(a.trailing_zeros())),
        "cls_i32" => kernel(move |a: i32| or_none((a ^ a >> 31).leading_zeros())),
        "bcnt_u32_b32" => kernel(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "mbcnt_lo_u32_b32" => {
            kernel(move |a: u32, b: u32, lane: LaneId| (a & below(lane) as u32).count_ones().wrapping_add(b))
        }
        "mbcnt_hi_u32_b32" => kernel(move |a: u32, b: u32, lane: LaneId| {
            (a & (below(lane) >> 32) as u32).count_ones().wrapping_add(b)
        }),
        _ => return None,
    };
    Some(field.masking())
}

/// A byte of `v_perm_b32`'s result: a byte of the sources, the sign of one of their halves, or a constant.
fn permuted_byte(sources: u64, selector: u8) -> u8 {
    match selector {
        0..8 => (sources >> (8 * selector)) as u8,
        8..12 => 0xff * (sources >> (16 * (selector - 8) + 15) & 1) as u8,
        12 => 0,
        _ => 0xff,
    }
}

/// The sum of the bytes' absolute differences. With `is_masked`, zero bytes of `b` are left out.
fn byte_distance(a: u32, b: u32, is_masked: bool) -> i128 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.filter(|(_, b)| !is_masked || *b != 0).map(|(a, b)| i128::from(a.abs_diff(b))).sum()
}

fn bytes(name: &str, clamp: bool) -> Option<Kernel> {
    let is_masked = name.starts_with('m');
    let total = move |distance: i128, addend: u32| u32::fit(distance + addend.exact(), clamp);
    let halves = |value: u32| [value as u16, (value >> 16) as u16];
    Some(match name {
        "perm_b32" => kernel(|high: u32, low: u32, selectors: u32| {
            let sources = u64::from(high) << 32 | u64::from(low);
            u32::from_le_bytes(selectors.to_le_bytes().map(|selector| permuted_byte(sources, selector)))
        })
        .masking(),
        "lerp_u8" => kernel(|a: u32, b: u32, round: u32| {
            let average =
                |shift: u32| ((a >> shift & 0xff) + (b >> shift & 0xff) + (round >> shift & 1)) >> 1 << shift;
            [0, 8, 16, 24].map(average).iter().sum::<u32>()
        }),
        "sad_u8" | "msad_u8" => {
            kernel(move |a: u32, b: u32, c: u32| total(byte_distance(a, b, is_masked), c))
        }
        "sad_hi_u8" => kernel(move |a: u32, b: u32, c: u32| total(byte_distance(a, b, false) << 16, c)),
        "sad_u16" => kernel(move |a: u32, b: u32, c: u32| {
            total(halves(a).into_iter().zip(halves(b)).map(|(a, b)| i128::from(a.abs_diff(b))).sum(), c)
        }),
        "sad_u32" => kernel(move |a: u32, b: u32, c: u32| total(a.abs_diff(b).into(), c)),
        "qsad_pk_u16_u8" | "mqsad_pk_u16_u8" => kernel(move |a: u64, b: u32, c: u64| {
            let sum = |at: u32| {
                byte_distance((a >> (8 * at)) as u32, b, is_masked) + i128::from((c >> (16 * at)) as u16)
            };
            (0..4).map(|at| u64::from(u16::fit(sum(at), clamp)) << (16 * at)).sum::<u64>()
        }),
        "sat_pk_u8_i16" => {
            kernel(move |a: u32| u16::from_le_bytes(halves(a).map(|half| (half as i16).clamp(0, 255) as u8)))
        }
        _ => return None,
    })
}
