//! Dot products of packed elements.

use bcforge_isa::Modifiers;

use super::{BFLOAT, HALF, Half, Kernel, Minifloat, Real, kernel};

/// `name` starts with `dot`.
pub fn find(name: &str, mods: &Modifiers) -> Option<Kernel> {
    let (_, types) = name.split_once('_')?;
    let mods = *mods;
    // The forms without `op_sel_hi` pair the halves in the plain way.
    let is_packed = name.starts_with("dot2_") && types.contains("32");
    let halves = move |bits: u32, source: u8| -> [u32; 2] {
        let selects = if is_packed { [mods.op_sel, mods.op_sel_hi] } else { [0, 0b11] };
        selects.map(|mask| bits >> (16 * (mask >> source & 1)) & 0xffff)
    };
    let floats = move |format: Minifloat, a: u32, b: u32| -> f64 {
        let signs = if is_packed { [mods.neg, mods.neg_hi] } else { [0, 0] };
        let sign = |half: usize| if (signs[half] & 3).count_ones() == 1 { -1.0 } else { 1.0 };
        (0..2)
            .map(|half| format.widen(halves(a, 0)[half]) * format.widen(halves(b, 1)[half]) * sign(half))
            .sum()
    };
    let addend = move |c: f32| if is_packed && mods.neg & 4 != 0 { -c.wide() } else { c.wide() };
    Some(match types {
        "f32_f16" => kernel(move |a: u32, b: u32, c: f32| (floats(HALF, a, b) + addend(c)) as f32),
        "f32_bf16" => kernel(move |a: u32, b: u32, c: f32| (floats(BFLOAT, a, b) + addend(c)) as f32),
        "f16_f16" => kernel(move |a: u32, b: u32, c: Half| Half::nearest(floats(HALF, a, b) + c.wide())),
        "bf16_bf16" => kernel(move |a: u32, b: u32, c: u16| {
            BFLOAT.nearest(floats(BFLOAT, a, b) + BFLOAT.widen(c.into())) as u16
        }),
        _ => {
            let (result, element) = types.split_once('_').filter(|(result, _)| *result != "f32")?;
            let width: u32 = element.trim_start_matches(['i', 'u']).parse().ok()?;
            // `iu` takes each factor's signedness from its `neg` bit.
            let signed =
                if element.starts_with("iu") { mods.neg } else { 0b11 * u8::from(element.starts_with('i')) };
            let is_signed = result == "i32";
            kernel(move |a: u32, b: u32, c: u32| {
                let [a, b] = [(a, 0), (b, 1)].map(|(bits, source)| {
                    if width == 16 { halves(bits, source)[1] << 16 | halves(bits, source)[0] } else { bits }
                });
                let product = |index| {
                    element_of(a, index, width, signed & 1 != 0)
                        * element_of(b, index, width, signed & 2 != 0)
                };
                let sum = (0..32 / width).map(product).sum::<i64>() + element_of(c, 0, 32, is_signed);
                let (least, most) =
                    if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
                (if mods.clamp { sum.clamp(least, most) } else { sum }) as u32
            })
        }
    })
}

/// One of the integers of `width` bits that are packed in a dword.
pub fn element_of(bits: u32, index: u32, width: u32, is_signed: bool) -> i64 {
    let at_top = bits << (32 - width * (index + 1));
    if is_signed { (at_top as i32 >> (32 - width)).into() } else { (at_top >> (32 - width)).into() }
}
