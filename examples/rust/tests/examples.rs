//! Runs each example as a user does. The rlibs are made here, by `rustc`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bcforge::File;
use bcforge::ir::Position;

const LIBRARY: &str = "\
#[inline(always)]
fn helper(x: u32) -> u32 {
    leaf(x)
}
#[unsafe(no_mangle)]
#[inline(never)]
pub fn leaf(x: u32) -> u32 {
    std::hint::black_box(x)
}
#[unsafe(no_mangle)]
pub fn first(x: u32) -> u32 {
    helper(x) ^ 1
}
pub fn second(x: u32, callback: fn(u32) -> u32) -> u32 {
    let y = leaf(x);
    callback(y) ^ 2
}
";

/// Standard output after a success, or else standard error.
fn run(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(program.as_ref()).args(arguments).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn make_rlib(folder: &Path) -> PathBuf {
    fs::write(folder.join("demo.rs"), LIBRARY).unwrap();
    run(folder, "rustc", &["--crate-type=rlib", "-g", "-O", "demo.rs"]).unwrap();
    folder.join("libdemo.rlib")
}

#[test]
fn the_call_graph_has_source_lines() {
    let folder = tempfile::tempdir().unwrap();
    make_rlib(folder.path());
    let graph = run(folder.path(), env!("CARGO_BIN_EXE_call-graph"), &["libdemo.rlib"]).unwrap();
    for part in [
        "first at demo.rs:11\n  -> leaf at demo.rs:3, inlined at demo.rs:12\n",
        "demo::second at demo.rs:14\n  -> leaf at demo.rs:15\n  -> (indirect) at demo.rs:16\n",
    ] {
        assert!(graph.contains(part), "{graph}");
    }
    assert_eq!(graph.matches("->").count(), 3, "{graph}");
}

#[test]
fn an_rlib_gets_the_attribute_on_the_chosen_call_and_still_links() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, rlib) = (folder.path(), make_rlib(folder.path()));
    let said = run(folder, env!("CARGO_BIN_EXE_add-attribute"), &["libdemo.rlib", "cold", "leaf", "first"]);
    assert_eq!(said.unwrap(), "calls changed: 1\n");

    let mut with_cold_calls = Vec::new();
    for member in File::open(rlib).unwrap().members().unwrap() {
        let module = member.read().unwrap();
        let calls = module.functions().flat_map(|function| function.calls());
        let cold = calls.filter(|call| call.attribute(Position::Function, "cold").is_some());
        with_cold_calls.extend(cold.map(|call| call.instruction().function().name().to_string()));
    }
    assert_eq!(with_cold_calls, ["first"]);

    // With link-time optimisation, rustc takes the bitcode and not the machine code.
    fs::write(folder.join("user.rs"), r#"fn main() { print!("{}", demo::first(6)) }"#).unwrap();
    run(folder, "rustc", &["-Clto=thin", "--edition=2024", "--extern=demo=libdemo.rlib", "user.rs"]).unwrap();
    assert_eq!(run(folder, folder.join("user"), &[]).unwrap(), "7");
}

#[test]
fn text_stays_text_and_a_refusal_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.ll");
    let text = "declare void @g()\ndefine void @f() { call void @g()  call void @g()  ret void }";
    fs::write(&path, text).unwrap();
    let add = |attribute| run(folder.path(), env!("CARGO_BIN_EXE_add-attribute"), &["m.ll", attribute, "g"]);

    assert_eq!(add("nonnull").unwrap_err(), "error: m.ll: `nonnull` cannot stand on the function\n");
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
    assert_eq!(add(r#""site"="hot""#).unwrap(), "calls changed: 2\n");
    let edited = fs::read_to_string(&path).unwrap();
    assert_eq!(edited.matches("call void @g() #0").count(), 2, "{edited}");
    assert!(edited.ends_with("attributes #0 = { \"site\"=\"hot\" }\n"), "{edited}");
}

#[test]
fn the_jit_is_right_on_several_generations() {
    let jit = |gpu| run(Path::new("."), env!("CARGO_BIN_EXE_jit"), &[gpu, "3", "-0.5", "1"]);
    for gpu in ["gfx700", "gfx900", "gfx942", "gfx1100", "gfx1200"] {
        assert_eq!(jit(gpu).unwrap(), format!("all 200 values are right on {gpu}, such as p(2) = 12\n"));
    }
    assert!(jit("gfx999").unwrap_err().contains("gfx999"));
}
