//! What bc-verify prints, and what the other commands do with the verifier's findings.

mod command;

use command::Outcome;
use serde_json::{Value, json};

fn bc_verify(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    command::run(env!("CARGO_BIN_EXE_bc-verify"), args, input.as_ref())
}

fn bc_dis(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    command::run(env!("CARGO_BIN_EXE_bc-dis"), args, input.as_ref())
}

const TWO_FAULTS: &str = "\
declare void @g(i32 nonnull)
define i32 @f() {
entry:
  %x = add i32 %x, 1
  ret i32 %x
}
";

const BROKEN_DEBUG_INFO: &str = "\
define void @f() !dbg !1 { ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 2, !\"Debug Info Version\", i32 3}
!1 = distinct !DISubprogram(spFlags: DISPFlagDefinition)
";

#[test]
fn valid_input_is_met_with_silence() {
    let done = bc_verify(&[], "define void @f() { ret void }");
    assert_eq!((done.status, done.text(), done.stderr.as_str()), (0, "", ""));
}

#[test]
fn every_fault_is_placed_however_the_file_was_saved() {
    let expected = "\
error[attr-type]: <stdin>:1:14: `nonnull` is on parameter 0 of type `i32`, but needs a pointer
  in @g
    1 | declare void @g(i32 nonnull)
      |              ^
error[dominance]: <stdin>:4:3: %x uses its own result, which only a `phi` can do
  in @f, block %entry
    4 |   %x = add i32 %x, 1
      |   ^
";
    for text in [TWO_FAULTS.to_owned(), format!("\u{FEFF}{}", TWO_FAULTS.replace('\n', "\r\n").trim_end())] {
        let done = bc_verify(&["-"], text);
        assert_eq!((done.status, done.stderr.as_str()), (1, expected));
    }
}

#[test]
fn json_has_a_line_for_each_file() {
    let done = bc_verify(&["-format=json", "-", "absent.ll"], TWO_FAULTS);
    let lines: Vec<Value> = done.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let expected = json!({
        "code": "dominance", "message": "%x uses its own result, which only a `phi` can do", "global": "@f",
        "block": "%entry", "instruction": "%x = add i32 %x, 1", "node": null, "line": 4, "column": 3,
    });
    assert_eq!((done.status, &lines[0]["valid"], &lines[0]["faults"][1]), (1, &json!(false), &expected));
    assert_eq!(
        (&lines[1]["file"], &lines[1]["faults"][0]["code"]),
        (&json!("absent.ll"), &json!("unreadable"))
    );
}

#[test]
fn a_thousand_faults_fit_on_a_screen() {
    let same: String = (0..1000).map(|n| format!("declare void @f{n}(i8 nonnull)\n")).collect();
    let done = bc_verify(&[], &same);
    assert!(
        done.stderr.ends_with("^\n  and 999 more like this, in @f1, @f2, @f3, @f4, ...\n"),
        "{}",
        done.stderr
    );
    assert_eq!(bc_verify(&["--all"], &same).stderr.matches("error[attr-type]").count(), 1000);

    let different: String = (1..=1000).map(|n| format!("declare void @f{n}(i{n} nonnull)\n")).collect();
    let done = bc_verify(&[], different);
    assert_eq!(done.stderr.lines().count(), 41);
    assert!(done.stderr.ends_with("990 more; `bc-verify --all` shows each\n"));
}

#[test]
fn a_syntax_error_shows_its_line_safely() {
    let done = bc_verify(&[], "\n@g = global i8 \x1b[2J\n");
    assert_eq!(done.status, 1);
    assert!(done.stderr.starts_with("error: <stdin>:2:16: "), "{}", done.stderr);
    assert!(
        done.stderr.ends_with("    2 | @g = global i8 \\1B[2J\n      |                ^\n"),
        "{}",
        done.stderr
    );
}

#[test]
fn broken_debug_info_fails_only_bc_verify() {
    assert_eq!(bc_verify(&[], BROKEN_DEBUG_INFO).status, 1);
    let done = bc_dis(&[], BROKEN_DEBUG_INFO);
    assert!(done.status == 0 && !done.text().contains("DISubprogram"), "{done:?}");
    assert!(done.stderr.starts_with("warning[debug-node]: <stdin>:4:"), "{}", done.stderr);
    assert!(bc_dis(&["-disable-verify"], BROKEN_DEBUG_INFO).text().contains("DISubprogram"));
}

#[test]
fn bc_dis_prints_invalid_ir() {
    let done = bc_dis(&[], TWO_FAULTS);
    assert!(done.status == 0 && done.text().contains("%x = add i32 %x, 1"), "{done:?}");
}

fn bc_as(args: &[&str], input: &str) -> Outcome {
    command::run(env!("CARGO_BIN_EXE_bc-as"), args, input.as_bytes())
}

#[test]
fn bc_as_keeps_the_old_file_when_it_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.bc");
    std::fs::write(&path, "old").unwrap();
    let done = bc_as(&["-o", path.to_str().unwrap()], TWO_FAULTS);
    assert!(done.status == 1 && done.stderr.contains("error[dominance]"), "{done:?}");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
}

#[test]
fn bc_as_strips_broken_debug_info() {
    let done = bc_as(&[], BROKEN_DEBUG_INFO);
    assert!(done.status == 0 && done.stderr.contains("ignoring invalid debug info"), "{done:?}");
    assert_eq!(bc_verify(&[], done.stdout).status, 0);
}

#[test]
fn a_fault_in_bitcode_shows_its_instruction() {
    let done = bc_verify(&[], bc_as(&["-disable-verify"], TWO_FAULTS).stdout);
    assert!(done.stderr.ends_with("  in @f, block %entry\n      | %x = add i32 %x, 1\n"), "{}", done.stderr);
}

#[test]
fn the_modules_in_containers_open() {
    assert_eq!(bc_verify(&["linked.elf", "several-bundles.o", "libone.rlib", "universal.o"], "").status, 0);
    let both = bc_dis(&["two-modules.bc", "-o", "-"], "");
    assert!(both.text().contains("i32 @one()") && both.text().contains("i32 @two()"), "{both:?}");
    let chosen = bc_dis(&["compressed-v3.bin", "--member=gfx1100", "-o", "-"], "");
    assert!(chosen.text().contains("i32 @two()"), "{chosen:?}");
    assert_eq!(bc_dis(&["compressed-v3.bin", "-o", "-"], "").status, 1);
}

/// The dot product came with gfx906, and `permlane16` with gfx10.
#[cfg(feature = "compiler")]
const FOR_LATER_CHIPS: &str = "\
define float @dot(<2 x half> %a) {
  %r = call float @llvm.amdgcn.fdot2(<2 x half> %a, <2 x half> %a, float 0.0, i1 false)
  ret float %r
}
define i32 @swap(i32 %a) {
  %r = call i32 @llvm.amdgcn.permlane16.i32(i32 %a, i32 %a, i32 0, i32 0, i1 false, i1 false)
  ret i32 %r
}
";

#[cfg(feature = "compiler")]
#[test]
fn mcpu_reports_each_thing_that_the_chip_lacks() {
    for (cpu, functions) in [("gfx900", &["@dot", "@swap"][..]), ("gfx906", &["@swap"]), ("gfx1100", &[])] {
        let done = bc_verify(&["-mcpu", cpu, "--format=json"], FOR_LATER_CHIPS);
        let report: Value = serde_json::from_slice(&done.stdout).unwrap();
        let faults = report["faults"].as_array().unwrap();
        assert_eq!(faults.iter().map(|fault| &fault["global"]).collect::<Vec<_>>(), functions, "{cpu}");
        assert!(faults.iter().all(|fault| fault["code"] == "not-on-chip"), "{report}");
        assert_eq!(done.status, i32::from(!functions.is_empty()));
    }
    let done = bc_verify(&["-mcpu=gfx906"], FOR_LATER_CHIPS);
    assert!(done.stderr.starts_with("error[not-on-chip]: <stdin>: in @swap"), "{done:?}");
    assert!(done.stderr.contains("gfx906") && done.stderr.contains("%r = call i32 @llvm.amdgcn.permlane16"));
    assert_eq!(bc_verify(&[], FOR_LATER_CHIPS).status, 0);
}

#[cfg(feature = "compiler")]
#[test]
fn mcpu_refuses_an_unknown_chip_and_reports_plain_faults_first() {
    let done = bc_verify(&["-mcpu=gfx999"], FOR_LATER_CHIPS);
    assert!(done.status == 1 && done.stderr.contains("gfx999"), "{done:?}");
    assert_eq!(bc_verify(&["-mcpu=gfx900"], TWO_FAULTS).stderr, bc_verify(&[], TWO_FAULTS).stderr);
}
