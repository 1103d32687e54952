//! What the tests of this crate share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bcforge_ir::{Error, Module, ReadOptions, bitcode, text};

pub fn try_read(bytes: impl AsRef<[u8]>) -> Result<Module, Error> {
    bcforge_ir::read(bytes.as_ref(), &ReadOptions::new("<stdin>"))
}

pub fn read(bytes: impl AsRef<[u8]>) -> Module {
    try_read(bytes).unwrap_or_else(|error| panic!("{error}"))
}

pub fn print(module: &Module) -> String {
    let mut out = Vec::new();
    text::print(module, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

pub fn assemble(text: impl AsRef<[u8]>) -> Vec<u8> {
    bitcode::write(&read(text)).unwrap()
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// The files of `modules/`, each of which is just as `llvm-dis` prints it.
pub fn modules() -> Vec<String> {
    let files = std::fs::read_dir(fixture("modules")).unwrap();
    let texts: Vec<String> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(!texts.is_empty());
    texts
}

#[track_caller]
pub fn assert_same_text(got: &str, expected: &str) {
    for (number, (got, expected)) in (1..).zip(got.lines().zip(expected.lines())) {
        assert_eq!(got, expected, "line {number}");
    }
    assert_eq!(got.len(), expected.len());
}

/// Runs a program that must succeed, and returns its output.
pub fn run(program: &str, args: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let mut child =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(program);
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program} {args:?} failed");
    output.stdout
}
