//! Conversions. Those to integers truncate and saturate, and take NaN to zero, just as Rust's casts do.

use bcforge_isa::{Generation, Modifiers, Target};
use rustc_apfloat::Round;

use super::{BFLOAT, HALF, Half, Kernel, Mode, Real, byte_floats, kernel};

/// `name` is what follows `v_cvt_`.
pub fn find(name: &str, mods: &Modifiers, target: &Target) -> Option<Kernel> {
    scalar(name).or_else(|| packed(name.strip_prefix("pk_")?)).or_else(|| byte_float(name, mods, target))
}

fn float<From: Real, To: Real>() -> Kernel {
    kernel(|a: From, mode: Mode| To::rounded(a.wide(), mode))
}

fn unsigned_norm(value: f64) -> u16 {
    (value.clamp(0.0, 1.0) * 65535.0).round_ties_even() as u16
}

fn signed_norm(value: f64) -> u16 {
    (value.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16
}

fn scalar(name: &str) -> Option<Kernel> {
    if let Some(byte) = name.strip_prefix("f32_ubyte").and_then(|digit| digit.parse::<u32>().ok()) {
        return Some(kernel(move |a: u32| f32::from((a >> (8 * byte)) as u8)));
    }
    Some(match name {
        "f16_f32" => float::<f32, Half>(),
        "f32_f16" => float::<Half, f32>(),
        "f32_f64" => float::<f64, f32>(),
        "f64_f32" => float::<f32, f64>(),
        "f32_bf16" => kernel(|a: u16| u32::from(a) << 16),
        "f16_i16" => kernel(|a: i16, mode: Mode| Half::rounded(a.into(), mode)),
        "f16_u16" => kernel(|a: u16, mode: Mode| Half::rounded(a.into(), mode)),
        "f32_i32" => kernel(|a: i32, mode: Mode| f32::rounded(a.into(), mode)),
        "f32_u32" => kernel(|a: u32, mode: Mode| f32::rounded(a.into(), mode)),
        "f64_i32" => kernel(|a: i32| f64::from(a)),
        "f64_u32" => kernel(|a: u32| f64::from(a)),
        "i16_f16" => kernel(|a: Half| a.wide() as i16),
        "u16_f16" => kernel(|a: Half| a.wide() as u16),
        "i32_f32" => kernel(|a: f32| a as i32),
        "u32_f32" => kernel(|a: f32| a as u32),
        "i32_f64" => kernel(|a: f64| a as i32),
        "u32_f64" => kernel(|a: f64| a as u32),
        "floor_i32_f32" => kernel(|a: f32| a.floor() as i32),
        "nearest_i32_f32" => kernel(|a: f32| (a.wide() + 0.5).floor() as i32),
        "i32_i16" => kernel(|a: i16| i32::from(a)),
        "u32_u16" => kernel(|a: u16| u32::from(a)),
        "off_f32_i4" => kernel(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        "norm_i16_f16" => kernel(|a: Half| signed_norm(a.wide())),
        "norm_u16_f16" => kernel(|a: Half| unsigned_norm(a.wide())),
        _ => return None,
    })
}

/// Converts two sources, and packs the results.
fn pair<T: super::Source + 'static>(convert: fn(T, Mode) -> u16) -> Kernel {
    kernel(move |a: T, b: T, mode: Mode| u32::from(convert(a, mode)) | u32::from(convert(b, mode)) << 16)
        .masking()
}

fn packed(name: &str) -> Option<Kernel> {
    fn finished(half: Half, mode: Mode) -> u16 {
        if mode.flushes_results(super::Kind::F16) { half.flushed().0 } else { half.0 }
    }
    Some(match name {
        "rtz_f16_f32" => {
            pair(|a: f32, mode| finished(Half(HALF.narrow(a.into(), Round::TowardZero) as u16), mode))
        }
        "f16_f32" => pair(|a: f32, mode| finished(Half::rounded(a.into(), mode), mode)),
        "bf16_f32" => pair(|a: f32, _| BFLOAT.nearest(a.into()) as u16),
        "i16_f32" => pair(|a: f32, _| a as i16 as u16),
        "u16_f32" => pair(|a: f32, _| a as u16),
        "i16_i32" => pair(|a: i32, _| a.clamp(i16::MIN.into(), i16::MAX.into()) as u16),
        "u16_u32" => pair(|a: u32, _| a.min(u16::MAX.into()) as u16),
        "norm_i16_f32" => pair(|a: f32, _| signed_norm(a.into())),
        "norm_u16_f32" => pair(|a: f32, _| unsigned_norm(a.into())),
        "norm_i16_f16" => pair(|a: Half, _| signed_norm(a.wide())),
        "norm_u16_f16" => pair(|a: Half, _| unsigned_norm(a.wide())),
        "u8_f32" => kernel(|a: f32, byte: u32, old: u32| {
            let shift = 8 * (byte & 3);
            old & !(0xff << shift) | u32::from(a.round_ties_even() as u8) << shift
        })
        .masking(),
        _ => return None,
    })
}

fn byte_float(name: &str, mods: &Modifiers, target: &Target) -> Option<Kernel> {
    let format = byte_floats(target)[usize::from(name.contains("bf8"))];
    let widen = move |bits: u32| format.widen(bits) as f32;
    // gfx12 picks the byte with `op_sel`, its two bits exchanged; gfx9 uses SDWA.
    let byte = if target.generation() >= Generation::Gfx12 {
        mods.op_sel << 1 & 2 | mods.op_sel >> 1 & 1
    } else {
        0
    };
    // An SDWA selector of the wrong width is illegal.
    let (selects_byte, selects_half) = (mods.src0_sel < 4, matches!(mods.src0_sel, 4 | 5));
    Some(match name.replace("bf8", "fp8").as_str() {
        "f32_fp8" if !selects_half => kernel(move |a: u32| widen(a >> (8 * byte))),
        "pk_f32_fp8" if !selects_byte => kernel(move |a: u16| {
            let [low, high] = a.to_le_bytes().map(|bits| u64::from(widen(bits.into()).to_bits()));
            high << 32 | low
        }),
        "pk_fp8_f32" => kernel(move |a: f32, b: f32| {
            u16::from_le_bytes([a, b].map(|value| format.nearest(value.into()) as u8))
        }),
        _ => return None,
    })
}
