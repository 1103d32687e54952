//! llc's code gives the host's results under every check, and each check notices when it is damaged.

use std::io::Write;
use std::process::{Command, Stdio};

use bcforge_emulator::{Arg, CodeObject, Error, FaultKind, Grid, HALF, Options};

const CHIPS: &str = "gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx1010 gfx1030 gfx1100 gfx1200";
const MIXED: &str = include_str!("kernels/mixed.ll");
const ITEMS: usize = 128 * 40;

fn llvm(program: &str, args: &[&str], input: &str) -> Vec<u8> {
    let mut command = Command::new(program);
    let mut child = command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("LLVM 22 is installed");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program} {args:?} failed");
    output.stdout
}

/// Compiles the module with llc, passes each line of its assembly through `edit`, and loads the object.
fn build(module: &str, chip: &str, flags: &[&str], edit: impl Fn(&str) -> String) -> CodeObject {
    let cpu = format!("-mcpu={chip}");
    let text =
        String::from_utf8(llvm("llc-22", &[&["-mtriple=amdgcn-amd-amdhsa", &cpu], flags].concat(), module))
            .unwrap();
    let edited: String = text.lines().map(|line| edit(line) + "\n").collect();
    let features = flags.iter().copied().filter(|flag| flag.starts_with("-mattr"));
    let args: Vec<&str> =
        ["-triple=amdgcn-amd-amdhsa", &cpu, "-filetype=obj"].into_iter().chain(features).collect();
    CodeObject::load(&llvm("llvm-mc-22", &args, &edited)).unwrap()
}

/// Random bits, with exponents often at the ends of their range.
fn operands(width: u32, fraction_bits: u32) -> Vec<u64> {
    let mut state = 5u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state ^ state >> 29
    };
    let greatest = (1 << (width - fraction_bits - 1)) - 1;
    let operand = |_| {
        let exponent = [0, 1, greatest / 2, greatest - 2, greatest - 1, greatest, next(), next(), next()]
            [next() as usize % 9]
            & greatest;
        let fraction = next() >> (64 - fraction_bits) >> (2 * (next() % 64).saturating_sub(40));
        (next() & 1) << (width - 1) | exponent << fraction_bits | fraction
    };
    (0..2 * ITEMS).map(operand).collect()
}

fn divide(code: &CodeObject) -> Result<(), Error> {
    let floats: Vec<f32> = operands(32, 23).into_iter().map(|bits| f32::from_bits(bits as u32)).collect();
    let doubles: Vec<f64> = operands(64, 52).into_iter().map(f64::from_bits).collect();
    let mut args = [
        Arg::Buffer(floats.iter().flat_map(|value| value.to_le_bytes()).collect()),
        Arg::Buffer(doubles.iter().flat_map(|value| value.to_le_bytes()).collect()),
    ];
    let mut options = Options::default();
    (options.max_steps, options.stack_bytes) = (10_000, 0);
    code.run("divide", &Grid::new([ITEMS as u32, 1, 1], [128, 1, 1]), &mut args, &options)?;
    let [Arg::Buffer(got_floats), Arg::Buffer(got_doubles)] = &args else { unreachable!() };
    let assert_same = |a: f64, b: f64, want: f64, got: f64| {
        assert!(
            want.to_bits() == got.to_bits() || want.is_nan() && got.is_nan(),
            "{}: {a:e} / {b:e} gave {got:e}",
            code.target()
        );
    };
    for item in 0..ITEMS {
        let (a, b, got) =
            (floats[2 * item], floats[2 * item + 1], got_floats.as_chunks().0[2 * (item ^ 127)]);
        assert_same(a.into(), b.into(), (a / b).into(), f32::from_le_bytes(got).into());
        let (a, b, got) = (doubles[2 * item], doubles[2 * item + 1], got_doubles.as_chunks().0[2 * item]);
        assert_same(a, b, a / b, f64::from_le_bytes(got));
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn division_is_correctly_rounded_on_every_chip() {
    for chip in CHIPS.split(' ') {
        assert_eq!(divide(&build(MIXED, chip, &[], str::to_owned)), Ok(()), "{chip}");
    }
    let variants = [
        ("gfx1100", "-mattr=+wavefrontsize64"),
        ("gfx1030", "-mattr=+wavefrontsize64"),
        ("gfx900", "-mattr=+enable-flat-scratch"),
        ("gfx900", "-O0"),
        ("gfx803", "--amdhsa-code-object-version=4"),
        ("gfx1200", "--amdhsa-code-object-version=5"),
    ];
    for (chip, flag) in variants {
        assert_eq!(divide(&build(MIXED, chip, &[flag], str::to_owned)), Ok(()), "{chip} {flag}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_check_notices_its_damage() {
    // The chips, the start of the lines to replace, their replacement, and the fault.
    let damages = [
        ("gfx600 gfx803 gfx942 gfx1030 gfx1100", "s_waitcnt vmcnt", "", FaultKind::MissingWait),
        ("gfx700 gfx900 gfx90a gfx1100", "s_waitcnt lgkmcnt", "", FaultKind::MissingWait),
        ("gfx1200", "s_wait_kmcnt", "", FaultKind::MissingWait),
        ("gfx1100", "s_waitcnt_depctr", "", FaultKind::Hazard),
        ("gfx1200", "s_wait_alu", "", FaultKind::Hazard),
        (
            "gfx900 gfx1100",
            ".amdhsa_next_free_vgpr",
            ".amdhsa_next_free_vgpr 4",
            FaultKind::UndeclaredRegister,
        ),
        ("gfx803", ".amdhsa_next_free_sgpr", ".amdhsa_next_free_sgpr 8", FaultKind::UndeclaredRegister),
        (
            "gfx900 gfx1200",
            ".amdhsa_group_segment",
            ".amdhsa_group_segment_fixed_size 508",
            FaultKind::BadAccess,
        ),
        (
            "gfx900 gfx1100",
            ".amdhsa_private_segment",
            ".amdhsa_private_segment_fixed_size 16",
            FaultKind::BadAccess,
        ),
        ("gfx900 gfx1100", "s_mov_b32 s32", "", FaultKind::UndefinedValue),
        ("gfx1200", "s_barrier_signal", "", FaultKind::Deadlock),
        ("gfx900", "s_endpgm", "s_branch -1", FaultKind::StepBudget),
    ];
    for (chips, start, replacement, kind) in damages {
        for chip in chips.split(' ') {
            let edit =
                |line: &str| if line.trim_start().starts_with(start) { replacement } else { line }.to_owned();
            let fault = divide(&build(MIXED, chip, &[], edit)).err().and_then(|error| error.fault_kind());
            assert_eq!(fault, Some(kind), "{chip} without {start}");
        }
    }
}

fn multiply(code: &CodeObject, lanes: u32) -> Result<(), Error> {
    let element =
        |seed: usize, line: usize, k: usize| ((seed + line * 7 + k * k * 3 + line * k) % 11) as f64 - 5.0;
    let matrix = |seed| {
        (0..256).flat_map(|at| (HALF.nearest(element(seed, at / 16, at % 16)) as u16).to_le_bytes()).collect()
    };
    let mut args = [Arg::Buffer(matrix(1)), Arg::Buffer(matrix(4)), Arg::Buffer(vec![0; 1024])];
    code.run("product", &Grid::new([lanes, 1, 1], [lanes, 1, 1]), &mut args, &Options::default())?;
    let sum =
        |at: usize| (0..16).fold(0.0, |sum, k| sum + element(1, at / 16, k) * element(4, at % 16, k)) as f32;
    assert_eq!(args[2], Arg::Buffer((0..256).flat_map(|at| sum(at).to_le_bytes()).collect()));
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn matrix_instructions_give_the_product() {
    assert_eq!(multiply(&build(include_str!("kernels/wmma.ll"), "gfx1100", &[], str::to_owned), 32), Ok(()));
    for chip in ["gfx908", "gfx90a", "gfx942"] {
        let module = include_str!("kernels/mfma.ll");
        assert_eq!(multiply(&build(module, chip, &[], str::to_owned), 64), Ok(()));
        let without_nops =
            build(module, chip, &[], |line| if line.contains("s_nop") { "" } else { line }.to_owned());
        assert_eq!(multiply(&without_nops, 64).unwrap_err().fault_kind(), Some(FaultKind::Hazard), "{chip}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn dpp_needs_the_nops_that_llc_gives_it() {
    for chip in ["gfx803", "gfx900", "gfx942"] {
        let run = |dropped: &str| {
            let edit = |line: &str| if line.contains(dropped) { "" } else { line }.to_owned();
            let (code, mut args) =
                (build(include_str!("kernels/neighbour.ll"), chip, &[], edit), [Arg::Buffer(vec![0; 4])]);
            let outcome =
                code.run("neighbour", &Grid::new([4, 1, 1], [4, 1, 1]), &mut args, &Options::default());
            outcome.map(|_| args).map_err(|error| error.fault_kind())
        };
        // The last lane's store stands: (2² · 3) xor 3².
        assert_eq!(run("; %bb"), Ok([Arg::Buffer(vec![12 ^ 9, 0, 0, 0])]), "{chip}");
        assert_eq!(run("s_nop"), Err(Some(FaultKind::Hazard)), "{chip}");
    }
}
