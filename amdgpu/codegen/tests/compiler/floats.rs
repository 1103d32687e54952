//! The floating-point operations that are expanded, against the host's.

use crate::harness::{
    Dice, Expression, check_lanes, check_lanes_on, checked, chips, evaluate, kernel, rounds,
};

/// The text, the type of its result, and the host's result for `%a` and `%b`, or `None` for poison.
type Case<T> = (&'static str, &'static str, fn(T, T) -> Option<u128>);

fn is_nan(ty: &str, bits: u128) -> bool {
    match ty {
        "float" => f32::from_bits(bits as u32).is_nan(),
        "double" => f64::from_bits(bits as u64).is_nan(),
        _ => false,
    }
}

/// Results may be `ulps` apart.
fn check<T: Copy + std::fmt::Debug>(
    ty: &str,
    cases: &[Case<T>],
    ulps: u128,
    draw: impl Fn(&mut Dice) -> (T, u128),
) {
    let expression =
        |case: &Case<T>| Expression { text: format!("%r = {}", case.0), result_type: case.1.to_owned() };
    let expressions: Vec<Expression> = cases.iter().map(expression).collect();
    for (options, seed) in
        chips().iter().step_by(if rounds() > 1 { 1 } else { 3 }).cycle().zip(0..4 * rounds())
    {
        let mut dice = Dice(seed);
        let drawn: Vec<[(T, u128); 2]> = (0..128).map(|_| [draw(&mut dice), draw(&mut dice)]).collect();
        let inputs: Vec<[u128; 3]> = drawn.iter().map(|[a, b]| [a.1, b.1, 0]).collect();
        for (&[(a, _), (b, _)], results) in
            drawn.iter().zip(evaluate(ty, &expressions, &inputs, options, false))
        {
            for (case, result) in cases.iter().zip(results) {
                let expected = case.2(a, b).unwrap_or(result);
                let is_close =
                    result.abs_diff(expected) <= ulps || (is_nan(case.1, result) && is_nan(case.1, expected));
                assert!(
                    is_close,
                    "{} of {a:?}, {b:?} is {result:#x}, not {expected:#x}, on {:?}",
                    case.0, options.cpu
                );
            }
        }
    }
}

fn float(value: f32) -> Option<u128> {
    Some(value.to_bits().into())
}

fn double(value: f64) -> Option<u128> {
    Some(value.to_bits().into())
}

/// Any bits at all, or a number of moderate size, or a special one.
fn any_double(dice: &mut Dice) -> f64 {
    const SPECIAL: [f64; 8] = [0.0, -0.0, 0.5, -2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 5e-324];
    match dice.below(5) {
        0 => SPECIAL[dice.below(SPECIAL.len())],
        1 => f64::from_bits(dice.next()),
        _ => dice.next() as i64 as f64 * 2f64.powi(dice.below(140) as i32 - 80),
    }
}

fn any_float(dice: &mut Dice) -> (f32, u128) {
    let value =
        if dice.below(4) == 0 { f32::from_bits(dice.integer(32) as u32) } else { any_double(dice) as f32 };
    (value, value.to_bits().into())
}

/// Rounds a normal number to `digits` significant bits, ties to even.
fn round_to(value: f64, digits: i32) -> f64 {
    let unit = 2f64.powi(value.abs().log2().floor() as i32 + 1 - digits);
    (value / unit).round_ties_even() * unit
}

#[test]
fn float_operations_are_exact() {
    let cases: [Case<f32>; 8] = [
        ("fdiv float %a, %b", "float", |a, b| float(a / b)),
        ("frem float %a, %b", "float", |a, b| float(a % b)),
        ("call float @llvm.sqrt(float %a)", "float", |a, _| float(a.sqrt())),
        ("call float @llvm.round(float %a)", "float", |a, _| float(a.round())),
        ("fptosi float %a to i64", "i64", |a, _| (a.abs() < 9e18).then_some((a as i64 as u64).into())),
        ("fptoui float %a to i128", "i128", |a, _| (a > -1.0 && a.is_finite()).then_some(a as u128)),
        ("call i8 @llvm.fptosi.sat(float %a)", "i8", |a, _| Some((a as i8 as u8).into())),
        ("call i64 @llvm.fptoui.sat(float %a)", "i64", |a, _| Some((a as u64).into())),
    ];
    check("float", &cases, 0, any_float);
}

#[test]
fn double_operations_are_exact() {
    let cases: [Case<f64>; 6] = [
        ("fdiv double %a, %b", "double", |a, b| double(a / b)),
        ("call double @llvm.sqrt(double %a)", "double", |a, _| double(a.sqrt())),
        ("call double @llvm.round(double %a)", "double", |a, _| double(a.round())),
        ("fptosi double %a to i128", "i128", |a, _| (a.abs() < 1e38).then_some(a as i128 as u128)),
        ("call i64 @llvm.fptosi.sat(double %a)", "i64", |a, _| Some((a as i64 as u64).into())),
        ("fptrunc double %a to bfloat", "bfloat", |a, _| {
            (1e-30..1e30).contains(&a.abs()).then(|| ((round_to(a, 8) as f32).to_bits() >> 16).into())
        }),
    ];
    check("double", &cases, 0, |dice| {
        // Just off a tie of bfloat, where rounding twice goes wrong.
        let value =
            if dice.below(8) == 0 { 257.0 + (dice.below(3) as f64 - 1.0) * 1e-9 } else { any_double(dice) };
        (value, value.to_bits().into())
    });
}

#[test]
fn integers_convert_with_one_rounding() {
    let wide: [Case<u128>; 4] = [
        ("uitofp i128 %a to float", "float", |a, _| float(a as f32)),
        ("sitofp i128 %a to float", "float", |a, _| float(a as i128 as f32)),
        ("uitofp i128 %a to double", "double", |a, _| double(a as f64)),
        ("sitofp i128 %a to double", "double", |a, _| double(a as i128 as f64)),
    ];
    check("i128", &wide, 0, |dice| [dice.integer(128); 2].into());
    let long: [Case<u128>; 3] = [
        ("uitofp i64 %a to float", "float", |a, _| float(a as f32)),
        ("sitofp i64 %a to float", "float", |a, _| float(a as i64 as f32)),
        ("sitofp i64 %a to double", "double", |a, _| double(a as i64 as f64)),
    ];
    check("i64", &long, 0, |dice| [dice.integer(64); 2].into());
}

#[test]
fn exponentials_and_logarithms_are_within_three_ulps() {
    let cases: [Case<f32>; 7] = [
        ("call float @llvm.exp(float %a)", "float", |a, _| float(f64::from(a).exp() as f32)),
        ("call float @llvm.exp2(float %a)", "float", |a, _| float(f64::from(a).exp2() as f32)),
        ("call float @llvm.exp10(float %a)", "float", |a, _| float(10f64.powf(a.into()) as f32)),
        ("call float @llvm.log(float %a)", "float", |a, _| float(f64::from(a).ln() as f32)),
        ("call float @llvm.log2(float %a)", "float", |a, _| float(f64::from(a).log2() as f32)),
        ("call float @llvm.log10(float %a)", "float", |a, _| float(f64::from(a).log10() as f32)),
        ("fdiv float %a, %b, !fpmath !{float 2.5}", "float", |a, b| float(a / b)),
    ];
    check("float", &cases, 3, |dice| match dice.below(2) {
        0 => any_float(dice),
        _ => {
            let value = dice.below(300_000) as f32 / 1000.0 - 160.0;
            (value, value.to_bits().into())
        }
    });
}

#[test]
fn half_division_is_exact() {
    let case: Case<f64> = ("fdiv half %a, %b", "half", |a, b| {
        let bits = round_to(a / b, 11).to_bits();
        Some(u128::from((bits >> 42) - ((1023 - 15) << 10)))
    });
    check("half", &[case], 0, |dice| {
        let (exponent, fraction) = (dice.below(8) as i32 + 12, dice.below(1024) as u32);
        (
            f64::from(1024 + fraction) * 2f64.powi(exponent - 25),
            (exponent as u128) << 10 | u128::from(fraction),
        )
    });
}

#[test]
fn rounding_modes_map_to_the_mode_register_and_back() {
    // Towards zero for all types, and then to nearest for `float` but downwards for `double`.
    let body = "call void @llvm.set.rounding(i32 0)
        %zero = call i32 @llvm.get.fpmode.i32()
        call void @llvm.set.rounding(i32 9)
        %mixed = call i32 @llvm.get.fpmode.i32()
        %rounds = call i32 @llvm.get.rounding()
        %a = shl i32 %zero, 24
        %low = and i32 %mixed, 255
        %b = shl i32 %low, 8
        %ab = or i32 %a, %b
        %result = or i32 %ab, %rounds";
    check_lanes(&kernel(body), 2, |_| 0xff00_f809);
}

#[test]
fn a_directed_truncation_leaves_the_mode_as_it_was() {
    // One plus a quarter of a half's last place.
    let body = r#"%zero = uitofp i32 %id to float
        %x = fadd float %zero, 0x3FF0010000000000
        %up = call half @llvm.fptrunc.round(float %x, metadata !"round.upward")
        %nearest = fptrunc float %x to half
        %low = insertelement <2 x half> poison, half %up, i32 0
        %both = insertelement <2 x half> %low, half %nearest, i32 1
        %result = bitcast <2 x half> %both to i32"#;
    check_lanes(&kernel(body), 1, |_| 0x3c00_3c01);
}

#[test]
fn each_part_of_a_word_converts_from_8_bit_floats() {
    // In both formats of `fp8` these bytes stand for x, 2x, 4x and 8x.
    const WORD: u32 = 0x5850_4840;
    let single = |byte: u32| format!("%x = call float @llvm.amdgcn.cvt.f32.fp8(i32 %word, i32 {byte})");
    let pair = |shift: u32| {
        format!(
            "%part = lshr i32 %word, {shift}
            %pair = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %part, i1 0)
            %x = extractelement <2 x float> %pair, i32 0"
        )
    };
    let cases = (0..4).flat_map(|byte| [(single(byte), byte), (pair(8 * byte), byte)]);
    for (conversion, byte) in cases {
        let text =
            kernel(&format!("%word = or i32 %id, {WORD}\n{conversion}\n%result = fptoui float %x to i32"));
        check_lanes_on(vec![checked("gfx942", "")], &text, 1, |_| 1 << byte);
        check_lanes_on(vec![checked("gfx1200", "")], &text, 1, |_| 2 << byte);
    }
}
