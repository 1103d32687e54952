//! Arithmetic against the host's, on a chip with FMA and on one without.

use bcforge_emulator::HALF;

use super::run;
use crate::harness::{Dice, rounds};

const CPUS: [&str; 2] = ["cypress", "cedar"];

/// The bits of `%r`, of type `result`, for each `%a`, `%b` and `%c` of type `ty`.
fn evaluate(cpu: &str, ty: &str, result: &str, body: &str, inputs: &[[u64; 3]]) -> Vec<u64> {
    let load = |(index, name): (usize, char)| {
        format!(
            "%p{name} = getelementptr [3 x i64], ptr addrspace(1) %in, i32 %id, i32 {index}
             %{name} = load {ty}, ptr addrspace(1) %p{name}\n"
        )
    };
    let loads: String = "abc".chars().enumerate().map(load).collect();
    let text = format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
          %item = call i32 @llvm.r600.read.tidig.x()
          %group = call i32 @llvm.r600.read.tgid.x()
          %first = mul i32 %group, 32
          %id = add i32 %first, %item
          {loads}{body}
          %slot = getelementptr i64, ptr addrspace(1) %out, i32 %id
          store {result} %r, ptr addrspace(1) %slot
          ret void
        }}
        !0 = !{{float 2.5}}"
    );
    let items = inputs.len().next_multiple_of(32);
    let input =
        inputs.iter().cycle().take(items).flatten().flat_map(|&value| [value as u32, (value >> 32) as u32]);
    let output = run(&text, cpu, items as u32, &[input.collect(), vec![0; 2 * items]]);
    output.chunks(2).take(inputs.len()).map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0])).collect()
}

/// `expected` may decline an input.
fn check(types: [&str; 2], body: &str, inputs: &[[u64; 3]], expected: impl Fn([u64; 3]) -> Option<u64>) {
    for cpu in CPUS {
        for (&input, got) in inputs.iter().zip(evaluate(cpu, types[0], types[1], body, inputs)) {
            assert_eq!(got, expected(input).unwrap_or(got), "{body} of {input:#x?} on {cpu}");
        }
    }
}

fn triples(values: &[u64]) -> Vec<[u64; 3]> {
    let count = values.len();
    (0..count.pow(3))
        .map(|at| [values[at % count], values[at / count % count], values[at / count / count]])
        .collect()
}

#[test]
fn min_max_and_clamp_of_64_bits_are_right_at_the_edges_of_both_halves() {
    let halves = [0, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];
    let inputs = triples(&halves.map(|high| halves.map(|low| high << 32 | low)).concat());
    for (sign, bias) in [('u', 0), ('s', 1 << 63)] {
        let (min, max) = (
            |a: u64, b: u64| (a ^ bias).min(b ^ bias) ^ bias,
            |a: u64, b: u64| (a ^ bias).max(b ^ bias) ^ bias,
        );
        let call = |name: &str, operands: &str| format!("call i64 @llvm.{sign}{name}.i64({operands})\n");
        let by_select = |predicate: &str| {
            format!("%t = icmp {sign}{predicate} i64 %a, %b\n%r = select i1 %t, i64 %a, i64 %b")
        };
        for body in [format!("%r = {}", call("min", "i64 %a, i64 %b")), by_select("le")] {
            check(["i64"; 2], &body, &inputs[..256], |[a, b, _]| Some(min(a, b)));
        }
        for body in [format!("%r = {}", call("max", "i64 %a, i64 %b")), by_select("gt")] {
            check(["i64"; 2], &body, &inputs[..256], |[a, b, _]| Some(max(a, b)));
        }
        let clamp = format!("%t = {}%r = {}", call("max", "i64 %a, i64 %b"), call("min", "i64 %t, i64 %c"));
        check(["i64"; 2], &clamp, &inputs, |[a, b, c]| Some(min(max(a, b), c)));
    }
}

#[test]
fn integers_divide_and_convert() {
    let mut dice = Dice(1);
    let inputs: Vec<[u64; 3]> =
        (0..256 * rounds()).map(|_| [(); 3].map(|()| dice.integer(64) as u64)).collect();
    check(["i64"; 2], "%r = udiv i64 %a, %b", &inputs, |[a, b, _]| a.checked_div(b));
    check(["i64"; 2], "%r = srem i64 %a, %b", &inputs, |[a, b, _]| {
        (a as i64).checked_rem(b as i64).map(|r| r as u64)
    });
    check(["i32"; 2], "%r = udiv i32 %a, %b", &inputs, |[a, b, _]| {
        (a as u32).checked_div(b as u32).map(u64::from)
    });
    check(["i64", "float"], "%r = sitofp i64 %a to float", &inputs, |[a, ..]| {
        Some((a as i64 as f32).to_bits().into())
    });
    check(["i64", "float"], "%r = uitofp i64 %a to float", &inputs, |[a, ..]| {
        Some((a as f32).to_bits().into())
    });
}

/// As the hardware sees it, with subnormals flushed.
fn float(bits: u64) -> f32 {
    let value = f32::from_bits(bits as u32);
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

/// Every pair of special values, and random ones of which many have a nearly full or empty fraction.
fn floats() -> Vec<[u64; 3]> {
    let special = [0.0, 1.0, 0.5, 3.0, f32::MAX, f32::MIN_POSITIVE, f32::INFINITY, f32::NAN, 2f32.powi(31)];
    let special = special.map(|value| [value, -value].map(|value| u64::from(value.to_bits()))).concat();
    let mut dice = Dice(2);
    let mut random = || {
        let exponent = if dice.below(4) == 0 { 1 + dice.below(254) } else { 110 + dice.below(50) };
        (dice.next() & 1 << 31) | (exponent as u64) << 23 | dice.integer(23) as u64
    };
    let pairs = triples(&special).into_iter().take(special.len().pow(2));
    pairs.chain((0..512 * rounds()).map(|_| [random(), random(), random()])).collect()
}

/// Any NaN will do for a NaN. The least normal number may be flushed, as a result that was rounded up to it.
fn check_floats(body: &str, ulps: u32, inputs: &[[u64; 3]], expected: impl Fn(f32, f32) -> f32) {
    for cpu in CPUS {
        for (&[a, b, _], got) in inputs.iter().zip(evaluate(cpu, "float", "float", body, inputs)) {
            let (got, want) = (float(got), float(expected(float(a), float(b)).to_bits().into()));
            let is_close = got.to_bits().abs_diff(want.to_bits()) <= ulps || (got.is_nan() && want.is_nan());
            let is_flushed = got == 0.0 && want.abs().to_bits().abs_diff(f32::MIN_POSITIVE.to_bits()) <= ulps;
            assert!(
                is_close || is_flushed,
                "{body} of {:e}, {:e} on {cpu} is {got:e}, not {want:e}",
                float(a),
                float(b)
            );
        }
    }
}

fn unary(name: &str) -> String {
    format!("%r = call float @llvm.{name}.f32(float %a)")
}

#[test]
fn exact_float_operations_are_exact() {
    let inputs = floats();
    let binary = |name: &str| format!("%r = call float @llvm.{name}.f32(float %a, float %b)");
    let ordered = |a: f32, b: f32, is_max: bool| if a.total_cmp(&b).is_gt() == is_max { a } else { b };
    check_floats("%r = fdiv float %a, %b", 0, &inputs, |a, b| a / b);
    check_floats("%r = fsub float %a, %b", 0, &inputs, |a, b| a - b);
    check_floats("%t = fmul float %a, %b\n%r = fsub float %b, %t", 0, &inputs, |a, b| {
        b - float((a * b).to_bits().into())
    });
    check_floats(&unary("sqrt"), 0, &inputs, |a, _| a.sqrt());
    check_floats(&unary("round"), 0, &inputs, |a, _| a.round());
    check_floats(&binary("maximum"), 0, &inputs, |a, b| {
        if a.is_nan() || b.is_nan() { f32::NAN } else { ordered(a, b, true) }
    });
    check_floats(&binary("minimumnum"), 0, &inputs, |a, b| {
        if a.is_nan() || b.is_nan() { a.min(b) } else { ordered(a, b, false) }
    });
    let moderate: Vec<[u64; 3]> =
        inputs.iter().copied().filter(|input| float(input[1]).abs() > 1e-20).collect();
    check_floats("%r = frem float %a, %b", 0, &moderate, |a, b| a % b);
    let ldexp = "%i = bitcast float %b to i32\n%n = srem i32 %i, 300\n%r = call float @llvm.ldexp.f32.i32(float %a, i32 %n)";
    check_floats(ldexp, 0, &inputs, |a, b| (f64::from(a) * 2f64.powi(b.to_bits() as i32 % 300)) as f32);
}

#[test]
fn approximations_are_within_their_bounds() {
    let inputs = floats();
    check_floats("%r = fdiv float %a, %b, !fpmath !0", 2, &inputs, |a, b| a / b);
    check_floats(&unary("exp"), 3, &inputs, |a, _| f64::from(a).exp() as f32);
    check_floats(&unary("log"), 3, &inputs, |a, _| f64::from(a).ln() as f32);
    check_floats(&unary("log10"), 3, &inputs, |a, _| f64::from(a).log10() as f32);
    let angles: Vec<[u64; 3]> = (-20..20).map(|step| [(step as f32 * 0.37).to_bits().into(), 0, 0]).collect();
    for (name, function) in [("sin", f32::sin as fn(f32) -> f32), ("cos", f32::cos)] {
        for (input, got) in angles.iter().zip(evaluate("cedar", "float", "float", &unary(name), &angles)) {
            assert!((float(got) - function(float(input[0]))).abs() < 1e-6, "{name} of {}", float(input[0]));
        }
    }
}

#[test]
fn floats_compare_classify_and_saturate() {
    let mut inputs = floats();
    inputs.truncate(400);
    // Each predicate, and which of equal, greater, less and unordered it accepts.
    let names =
        ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
    for (name, accepted) in names.into_iter().zip(1u64..) {
        let relation = |a: f32, b: f32| [a == b, a > b, a < b, true].iter().position(|&holds| holds).unwrap();
        let body = format!("%t = fcmp {name} float %a, %b\n%r = zext i1 %t to i32");
        check(["float", "i32"], &body, &inputs, |[a, b, _]| {
            Some(accepted >> relation(float(a), float(b)) & 1)
        });
    }
    check(["float", "i32"], "%r = call i32 @llvm.fptosi.sat.i32.f32(float %a)", &inputs, |[a, ..]| {
        Some((float(a) as i32 as u32).into())
    });
    check(["float", "i64"], "%r = call i64 @llvm.fptoui.sat.i64.f32(float %a)", &inputs, |[a, ..]| {
        Some(float(a) as u64)
    });
    // One of each class, in the order of their bits.
    let classes = [
        0x7f80_0001,
        0xffc0_0000,
        0xff80_0000,
        0x8080_0000,
        0x807f_ffff,
        0x8000_0000,
        0,
        1,
        0x7f7f_ffff,
        0x7f80_0000,
    ];
    for wanted in (0..10).map(|bit| 1 << bit).chain([0x1f8, 0x207, 0x2aa, 0x3fd]) {
        let body =
            format!("%t = call i1 @llvm.is.fpclass.f32(float %a, i32 {wanted})\n%r = zext i1 %t to i32");
        check(["float", "i32"], &body, &classes.map(|bits| [bits, 0, 0]), |[a, ..]| {
            Some(wanted >> classes.iter().position(|&bits| bits == a)? & 1)
        });
    }
}

#[test]
fn doubles_convert_and_old_negations_keep_their_bits() {
    let mut dice = Dice(4);
    let mut near_floats =
        || dice.next() & 1 << 63 | (880 + dice.below(290) as u64) << 52 | dice.integer(52) as u64;
    let special =
        [0.0, -0.0, f64::INFINITY, f64::MIN, f64::NAN, 1.0 + 2f64.powi(-24), 1.0 + 3.0 * 2f64.powi(-24)];
    let doubles: Vec<[u64; 3]> = special
        .map(f64::to_bits)
        .into_iter()
        .chain((0..500).map(|_| near_floats()))
        .map(|bits| [bits; 3])
        .collect();
    let narrowed =
        |[a, ..]: [u64; 3]| Some(float((f64::from_bits(a) as f32).to_bits().into()).to_bits().into());
    check(["double", "float"], "%r = fptrunc double %a to float", &doubles, narrowed);
    check(["float", "double"], "%r = fpext float %a to double", &floats(), |[a, ..]| {
        Some(f64::from(float(a)).to_bits())
    });
    check(["i32", "double"], "%r = uitofp i32 %a to double", &doubles, |[a, ..]| {
        Some(f64::from(a as u32).to_bits())
    });
    check(["i32", "double"], "%r = sitofp i32 %a to double", &doubles, |[a, ..]| {
        Some(f64::from(a as i32).to_bits())
    });
    check(["float"; 2], "%r = fsub float -0.0, %a", &[[5; 3]], |_| Some(0x8000_0005));
    check(["float"; 2], "%r = fsub float %a, 0.0", &[[5; 3], [1 << 31; 3]], |[a, ..]| Some(a));
    let from_zero = |[a, ..]: [u64; 3]| Some((0.0 - f32::from_bits(a as u32)).to_bits().into());
    check(["float"; 2], "%r = fsub float 0.0, %a", &[[5; 3], [0; 3], [1 << 31; 3]], from_zero);
}

#[test]
fn halves_are_rounded_once() {
    let mut dice = Dice(3);
    let mut inputs: Vec<[u64; 3]> =
        (0..512 * rounds()).map(|_| [(); 3].map(|()| dice.next() & 0xbfff | dice.next() & 0x4000)).collect();
    // The product is a tie, which only an addend too small for a `float` to keep decides.
    inputs.extend([1, 0x8001].map(|addend| [0x5c01, 0x4200, addend]));
    let wide = |input: [u64; 3]| input.map(|bits| HALF.widen(bits as u32));
    let narrow = |value: f64| (!value.is_nan()).then(|| HALF.nearest(value).into());
    check(["half"; 2], "%r = fdiv half %a, %b", &inputs, |input| narrow(wide(input)[0] / wide(input)[1]));
    for name in ["fma", "fmuladd"] {
        let fma = format!("%r = call half @llvm.{name}.f16(half %a, half %b, half %c)");
        check(["half"; 2], &fma, &inputs, |input| {
            narrow(wide(input)[0].mul_add(wide(input)[1], wide(input)[2]))
        });
    }
}
