//! Bitcode for older versions: against our own reader, the interpreter, and the old tools themselves.

use std::io::Write;
use std::process::{Command, Stdio};

use bcforge_fuzz::properties::{self, downgraded, print, read};
use bcforge_fuzz::{generate, seeded_bytes, seeds};
use bcforge_ir::{LlvmVersion, Module, RmwOp, downgrade};
use bcforge_passes::interpret::{Datum, Machine, Options};

/// Short input makes small modules, of which fewer have something that an old version lacks.
fn input(seed: u64) -> Vec<u8> {
    seeded_bytes(seed, 200 + 300 * (seed as usize % 4))
}

#[test]
fn generated_modules_are_refused_or_come_back_valid() {
    seeds(0..60).for_each(|seed| properties::downgrade(&input(seed)));
}

/// Calls `@f` of a module and of its form for LLVM 14, which must not have the word `gone`, with each input.
fn assert_same_results(text: &str, gone: &str, inputs: &[[u128; 2]]) {
    let today = read(text.as_bytes()).unwrap();
    let old = read(&downgraded(&today, LlvmVersion::OLDEST).expect(text)).unwrap();
    assert!(!print(&old).contains(gone), "{}", print(&old));
    let call = |module: &Module, input: &[u128; 2]| {
        let mut machine = Machine::new(module, Options::default()).unwrap();
        machine.call(module.global_named(b"f").unwrap(), &input.map(Datum::Bits)).unwrap()
    };
    for input in inputs {
        assert_eq!(call(&old, input), call(&today, input), "{input:x?} in\n{text}");
    }
}

fn pairs(first: &[u128], second: &[u128]) -> Vec<[u128; 2]> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| [a, b])).collect()
}

/// Each format with its width and the stored bits of its significand.
const FORMATS: [(&str, u32, u32); 5] =
    [("half", 16, 10), ("bfloat", 16, 7), ("float", 32, 23), ("double", 64, 52), ("fp128", 128, 112)];

/// The first and last number of each class and some between, with both signs. The one NaN is the quiet one.
fn numbers(width: u32, fraction: u32) -> Vec<u128> {
    let (normal, infinity) = (1u128 << fraction, ((1u128 << (width - fraction - 1)) - 1) << fraction);
    let one = (infinity >> 1) & !(normal - 1);
    let positive =
        [0, 1, 3, normal - 1, normal, normal + 1, one, one + 1, one + normal + 3, infinity - 1, infinity];
    positive.iter().flat_map(|&it| [it, it | 1 << (width - 1)]).chain([infinity | normal >> 1]).collect()
}

#[test]
fn expanded_intrinsics_give_the_same_results() {
    for (ty, width, fraction) in FORMATS {
        let (numbers, most) = (numbers(width, fraction), (1i32 << (width - fraction - 2)) - 1);
        let call = |result: &str, name: &str, second: &str, rest: &str, inputs: &[[u128; 2]]| {
            let text = format!(
                "define {result} @f({ty} %a, {second} %b) {{\n%r = call {result} @llvm.{name}({ty} %a{rest})\nret {result} %r\n}}"
            );
            assert_same_results(&text, name, inputs);
        };
        for name in ["minimumnum", "maximumnum"] {
            call(ty, name, ty, &format!(", {ty} %b"), &pairs(&numbers, &numbers));
        }
        let steps =
            [0, 1, 2, most - 1, most, most + 1, most + fraction as i32 - 1, most + fraction as i32, 2 * most];
        let exponents =
            steps.into_iter().chain([2 * most + fraction as i32, i32::MAX]).flat_map(|it| [it, -it]);
        let exponents: Vec<u128> = exponents.map(|it| it.cast_unsigned().into()).collect();
        call(ty, "ldexp", "i32", ", i32 %b", &pairs(&numbers, &exponents));
        let with_signalling = pairs(&[&numbers[..], &[numbers[20] + 1]].concat(), &[0]);
        for classes in (0..10).map(|bit| 1 << bit).chain([0, 0x3FF, 0x207, 0x90]) {
            call("i1", "is.fpclass", "i1", &format!(", i32 {classes}"), &with_signalling);
        }
    }
    for name in ["scmp", "ucmp"] {
        let text =
            format!("define i2 @f(i8 %a, i8 %b) {{\n%r = call i2 @llvm.{name}(i8 %a, i8 %b)\nret i2 %r\n}}");
        assert_same_results(&text, name, &pairs(&[0, 1, 127, 128, 255], &[0, 1, 127, 128, 255]));
    }
}

#[test]
fn numbers_are_split_as_the_c_library_splits_them() {
    let bits = |number: f64| Datum::Bits(number.to_bits().into());
    let exponent = |value: i32| Datum::Bits(value.cast_unsigned().into());
    for (name, second, number, expected) in [
        ("frexp", "i32", -12.0, [bits(-0.75), exponent(4)]),
        ("frexp", "i32", 5e-324, [bits(0.5), exponent(-1073)]),
        ("frexp", "i32", f64::MAX, [bits(1.0 - f64::EPSILON / 2.0), exponent(1024)]),
        ("frexp", "i32", -0.0, [bits(-0.0), exponent(0)]),
        ("frexp", "i32", f64::INFINITY, [bits(f64::INFINITY), exponent(0)]),
        ("modf", "double", -2.25, [bits(-0.25), bits(-2.0)]),
        ("modf", "double", f64::NEG_INFINITY, [bits(-0.0), bits(f64::NEG_INFINITY)]),
        ("sincos", "double", 0.0, [bits(0.0), bits(1.0)]),
    ] {
        let ty = format!("{{ double, {second} }}");
        let text =
            format!("define {ty} @f(double %a) {{\n%r = call {ty} @llvm.{name}(double %a)\nret {ty} %r\n}}");
        let old = read(&downgraded(&read(text.as_bytes()).unwrap(), LlvmVersion::OLDEST).unwrap()).unwrap();
        let got = Machine::new(&old, Options::default())
            .unwrap()
            .call(old.global_named(b"f").unwrap(), &[bits(number)]);
        assert_eq!(got.unwrap(), Datum::List(expected.to_vec()), "{name} of {number}");
    }
}

#[test]
fn expanded_atomics_give_the_same_results() {
    for op in RmwOp::ALL.iter().filter(|&&op| op >= RmwOp::FMax) {
        let (ty, values) =
            if op.is_float() { ("half", numbers(16, 10)) } else { ("i8", vec![0, 1, 2, 7, 254, 255]) };
        // The phi names the block that the expansion splits.
        let text = format!(
            "define [2 x {ty}] @f({ty} %a, {ty} %b) {{
               %p = alloca {ty}
               store {ty} %a, ptr %p
               %old = atomicrmw {} ptr %p, {ty} %b acq_rel
               br label %next
             next:
               %same = phi {ty} [%old, %0]
               %new = load {ty}, ptr %p
               %first = insertvalue [2 x {ty}] poison, {ty} %same, 0
               %both = insertvalue [2 x {ty}] %first, {ty} %new, 1
               ret [2 x {ty}] %both
             }}",
            op.keyword()
        );
        assert_same_results(&text, "atomicrmw", &pairs(&values, &values));
    }
}

/// What `opt` of that version says against a file; nothing if it reads and verifies it.
fn objection(version: LlvmVersion, bitcode: &[u8]) -> String {
    let mut opt = Command::new(format!("opt-{}", version.number()));
    let opt = opt.args(["-passes=verify", "-disable-output"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = opt.spawn().unwrap_or_else(|error| panic!("{version}: {error}"));
    child.stdin.take().unwrap().write_all(bitcode).unwrap();
    let output = child.wait_with_output().unwrap();
    String::from_utf8_lossy(&output.stderr).into_owned()
        + if output.status.success() { "" } else { "it failed" }
}

/// `VERSIONS` may list others than those that Debian has.
#[test]
#[ignore = "needs LLVM 14, 15, 16 and 19"]
fn the_old_tools_agree() {
    let versions = std::env::var("VERSIONS").unwrap_or("14 15 16 19".into());
    let examples =
        ["../ir/tests/downgrade.ll", "../examples/saxpy.ll"].map(|it| std::fs::read_to_string(it).unwrap());
    let texts: Vec<String> =
        seeds(0..40).map(|seed| generate::module(&input(seed))).chain(examples).collect();
    for version in versions.split(' ').map(|number| number.parse::<LlvmVersion>().unwrap()) {
        let mut written = 0;
        for (text, module) in texts.iter().map(|text| (text, read(text.as_bytes()).unwrap())) {
            let Some(bitcode) = downgraded(&module, version) else { continue };
            assert_eq!(objection(version, &bitcode), "", "{version}\n{text}");
            written += 1;
            let newer = downgraded(&module, LlvmVersion::new(version.number() + 1).unwrap()).unwrap();
            if downgrade::obstacles(&newer, version).unwrap().is_empty() {
                assert_eq!(
                    objection(version, &newer),
                    "",
                    "{version} has an obstacle that we missed in\n{text}"
                );
            }
        }
        assert!(written > texts.len() / 3, "only {written} modules can be written for {version}");
    }
}
