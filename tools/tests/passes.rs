//! `bc-opt`, `bc-link`, and the middle end of `llc-lite`, as a user runs them.

mod command;

use std::io::Write;

const SHIFTS: &[u8] = b"define i8 @f(i8 %x) {\n  %a = shl i8 %x, 1\n  %b = shl i8 %a, 2\n  ret i8 %b\n}\n";

fn bc_opt(args: &[&str], input: &[u8]) -> command::Outcome {
    command::run(env!("CARGO_BIN_EXE_bc-opt"), args, input)
}

fn bc_link(args: &[&str], input: &[u8]) -> command::Outcome {
    command::run(env!("CARGO_BIN_EXE_bc-link"), args, input)
}

fn file(bytes: &[u8]) -> tempfile::TempPath {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file.into_temp_path()
}

#[test]
fn bc_opt_runs_passes_and_writes_either_form() {
    let folded = bc_opt(&["-passes=instcombine,dce", "-verify-each", "-stats"], SHIFTS);
    assert_eq!(folded.stderr.trim(), "1 shift_of_shift");
    assert!(folded.stdout.starts_with(b"BC\xC0\xDE"));
    assert!(bc_opt(&["-S"], &folded.stdout).text().contains("%b = shl i8 %x, 3"));
    assert!(bc_opt(&["-O2", "-S"], SHIFTS).text().contains("memory(none)"));
}

#[test]
fn bc_opt_refuses_unknown_passes_and_invalid_input() {
    let unknown = bc_opt(&["-passes=vectorize"], b"");
    assert_eq!(unknown.status, 2);
    assert!(unknown.stderr.starts_with("error: there is no pass \"vectorize\": choose from instsimplify"));
    let output = file(b"earlier");
    let invalid = bc_opt(
        &["-O1", "-o", output.to_str().unwrap()],
        b"define void @f() {\n%x = add i8 %x, 1\nret void }",
    );
    assert_eq!((invalid.status, std::fs::read(&output).unwrap()), (1, b"earlier".to_vec()));
}

#[test]
fn bc_link_takes_all_or_only_what_is_needed() {
    let library = file(&bc_opt(&[], &[SHIFTS, b"@unused = global i8 1"].concat()).stdout);
    let (library, user) = (library.to_str().unwrap(), b"@p = global ptr @f\ndeclare i8 @f(i8)");
    let all = bc_link(&["-S", "-", library], user);
    assert!(all.text().contains("@unused") && all.text().contains("define i8 @f"), "{all:?}");
    let some = bc_link(&["-S", "-only-needed", "-internalize", "-", library], user);
    assert!(!some.text().contains("@unused") && some.text().contains("define internal i8 @f"), "{some:?}");
    let twice = bc_link(&[library, library], b"");
    assert_eq!((twice.status, twice.stderr), (1, format!("error: {library}: @unused is defined already\n")));
}

#[cfg(all(feature = "compiler", feature = "emulator"))]
mod kernels {
    use bcforge_emulator::{Arg, CodeObject, Grid, Options};

    use super::{command, file};

    const MATMUL: &[u8] = include_bytes!("kernels/matmul.ll");
    const SOFTMAX: &[u8] = include_bytes!("kernels/softmax.ll");
    const REDUCE: &[u8] = include_bytes!("kernels/reduce.ll");
    const SINE: &[u8] = b"declare float @__ocml_sin_f32(float)
        define amdgpu_kernel void @main(ptr %out, ptr %in) {
            %item = call i32 @llvm.amdgcn.workitem.id.x()
            %from = getelementptr float, ptr %in, i32 %item
            %to = getelementptr float, ptr %out, i32 %item
            %x = load float, ptr %from
            %kept = alloca float
            store float %x, ptr %kept
            %again = load float, ptr %kept
            %y = call float @__ocml_sin_f32(float %again)
            store float %y, ptr %to
            ret void
        }";
    const COUNT: usize = 64;

    fn llc_lite(args: &[&str], input: &[u8]) -> command::Outcome {
        command::run(env!("CARGO_BIN_EXE_llc-lite"), args, input)
    }

    fn numbers(step: usize) -> Vec<f32> {
        (0..COUNT).map(|index| (index * step % 23) as f32 / 4.0 - 2.5).collect()
    }

    /// Runs `@main` for each chip and level, and compares the start of its first buffer with `expected`.
    fn check(text: &[u8], flags: &[&str], [items, group]: [u32; 2], inputs: &[&[f32]], expected: &[f32]) {
        for choice in [
            ["-mcpu=gfx1100", "-O0"],
            ["-mcpu=gfx1100", "-O1"],
            ["-mcpu=gfx1100", "-O2"],
            ["-mcpu=gfx900", "-O3"],
        ] {
            let compiled =
                llc_lite(&[&choice, flags, &["-filetype=hsaco", "-verify-machineinstrs"]].concat(), text);
            assert_eq!(compiled.status, 0, "{}", compiled.stderr);
            let buffer =
                |numbers: &[f32]| Arg::Buffer(numbers.iter().flat_map(|it| it.to_le_bytes()).collect());
            let mut args: Vec<Arg> =
                [&[f32::NAN; COUNT][..]].iter().chain(inputs).map(|it| buffer(it)).collect();
            let grid = Grid::new([items, 1, 1], [group, 1, 1]);
            CodeObject::load(&compiled.stdout)
                .unwrap()
                .run("main", &grid, &mut args, &Options::default())
                .unwrap();
            let Arg::Buffer(output) = &args[0] else { unreachable!() };
            for (&bytes, &expected) in output.as_chunks().0.iter().zip(expected) {
                let got = f32::from_le_bytes(bytes);
                assert!((got - expected).abs() <= 1e-6 * expected.abs(), "{choice:?}: {got}, not {expected}");
            }
        }
    }

    #[test]
    fn a_matmul_runs() {
        let (a, b) = (numbers(5), numbers(7));
        let entry = |index: usize| (0..8).map(|k| a[index / 8 * 8 + k] * b[k * 8 + index % 8]).sum();
        check(MATMUL, &[], [32, 4], &[&a, &b], &(0..COUNT).map(entry).collect::<Vec<f32>>());
    }

    #[test]
    fn a_softmax_runs() {
        let input = numbers(3);
        let power = |&x: &f32| f64::from(x).exp();
        let row = |row: &[f32]| -> Vec<f32> {
            row.iter().map(|x| (power(x) / row.iter().map(power).sum::<f64>()) as f32).collect()
        };
        check(SOFTMAX, &[], [8, 8], &[&input], &input.chunks(8).flat_map(row).collect::<Vec<_>>());
    }

    #[test]
    fn a_reduction_runs() {
        let input = numbers(9);
        check(REDUCE, &[], [64, 64], &[&input], &[input.iter().map(|x| x.abs()).sum()]);
    }

    #[test]
    fn optimising_leaves_no_flat_or_private_access() {
        for text in [MATMUL, SOFTMAX, REDUCE] {
            let is_slow = |level| {
                let compiled = llc_lite(&["-mcpu=gfx1100", level], text);
                compiled.text().contains("\tflat_") || compiled.text().contains("\tscratch_")
            };
            assert_eq!(["-O0", "-O1", "-O2"].map(is_slow), [true, false, false]);
        }
    }

    #[test]
    fn repairs_are_noted_on_request_and_the_verifier_stays_strict() {
        let (quiet, verbose) = (llc_lite(&[], REDUCE), llc_lite(&["-v"], REDUCE));
        assert!(quiet.stderr.is_empty() && quiet.text().contains("amdgcn-amd-amdhsa--gfx1100"), "{quiet:?}");
        for note in [
            "typed pointers are read as `ptr`",
            "@llvm.amdgcn.s.barrier is not declared",
            "@llvm.fabs.float has the wrong suffix, and is taken to be @llvm.fabs.f32",
            "is taken to be \"amdgcn-amd-amdhsa\", for gfx1100",
            "in @main: allocas moved from address space 0 to 5: 1",
            "in @main: flat pointer parameters",
        ] {
            assert_eq!(verbose.stderr.matches(note).count(), 1, "{note}: {}", verbose.stderr);
        }
        let with_triple = [b"target triple = \"amdgcn-amd-amdhsa\"\n", MATMUL].concat();
        assert_eq!(llc_lite(&["-mcpu=gfx900"], &with_triple).status, 0);
        assert_eq!(command::run(env!("CARGO_BIN_EXE_bc-verify"), &[], &with_triple).status, 1);
    }

    #[test]
    fn a_library_is_linked_and_configured_for_the_chip() {
        let library = file(
            b"target triple = \"amdgcn-amd-amdhsa\"
            @__oclc_ISA_version = external addrspace(4) constant i32
            define fp128 @unused(fp128 %x) { %y = fadd fp128 %x, %x\n ret fp128 %y }
            define float @__ocml_sin_f32(float %x) {
                %version = load i32, ptr addrspace(4) @__oclc_ISA_version
                %is.known = icmp uge i32 %version, 9000
                %y = select i1 %is.known, float %x, float 0.0
                ret float %y
            }",
        );
        check(SINE, &["--link", library.to_str().unwrap()], [64, 64], &[&numbers(2)], &numbers(2));
    }

    /// `DEVICE_LIBS` is the folder of `ocml.bc`, if that is not where Debian puts it.
    #[test]
    #[ignore = "needs ROCm's device libraries"]
    fn the_sine_of_ocml_is_right() {
        let folder =
            std::env::var("DEVICE_LIBS").unwrap_or("/usr/lib/x86_64-linux-gnu/amdgcn/bitcode".to_owned());
        // Large arguments take another path.
        let input: Vec<f32> = numbers(5).iter().zip(0..).map(|(x, index)| x * 3f32.powi(index - 8)).collect();
        let expected: Vec<f32> = input.iter().map(|&x| f64::from(x).sin() as f32).collect();
        check(SINE, &["--link", &format!("{folder}/ocml.bc")], [64, 64], &[&input], &expected);
    }
}
