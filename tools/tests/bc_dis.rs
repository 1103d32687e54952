//! `bc-dis` writing to a file, which it does while it reads if the module allows.

mod command;

use std::fs;

use bcforge_bitstream::codes::block::FUNCTION_BLOCK_ID;
use bcforge_bitstream::tree::Stream;
use command::{Outcome, run};

fn assembled(text: &str) -> Vec<u8> {
    let outcome = run(env!("CARGO_BIN_EXE_bc-as"), &["-o", "-"], text.as_bytes());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome.stdout
}

/// Disassembles over an old file, and gives what the file then holds.
fn over_old_file(bitcode: &[u8]) -> (Outcome, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.ll");
    fs::write(&path, "old").unwrap();
    let outcome = run(env!("CARGO_BIN_EXE_bc-dis"), &["-o", path.to_str().unwrap()], bitcode);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    (outcome, fs::read_to_string(path).unwrap())
}

#[test]
fn a_file_gets_the_same_text_as_standard_output() {
    let plain = "%a = type { %b }\n %b = type {}\n define void @f() { %slot = alloca %a\n ret void }";
    let addressed = "define ptr @g() { br label %next\n next: ret ptr blockaddress(@g, %next) }";
    for bitcode in [assembled(plain), assembled(&[plain, addressed].concat())] {
        let (outcome, text) = over_old_file(&bitcode);
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
        assert!(text.contains("%a = type { %b }\n%b = type {}\n"), "{text}");
        assert_eq!(text, run(env!("CARGO_BIN_EXE_bc-dis"), &[], &bitcode).text());
    }
}

#[test]
fn a_damaged_last_body_leaves_the_old_file() {
    let bitcode = assembled("define void @f() { ret void }\n define void @g() { ret void }");
    let mut stream = Stream::read(&bitcode).unwrap();
    let inner = stream.blocks.iter_mut().flat_map(|block| block.blocks_mut());
    inner.filter(|block| block.id == FUNCTION_BLOCK_ID).last().unwrap().nodes.pop();
    let (outcome, text) = over_old_file(&stream.write().unwrap());
    assert_eq!((outcome.status, &*text), (1, "old"));
    assert!(outcome.stderr.contains("@g") && outcome.stderr.contains("lacks its terminator"), "{outcome:?}");
}

#[cfg(unix)]
#[test]
fn a_failed_write_comes_after_the_warnings_and_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.ll");
    fs::write(&path, "old").unwrap();
    let bitcode = assembled("declare void @f() attribute(999)");
    let without_room =
        ["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" -o \"$1\"", env!("CARGO_BIN_EXE_bc-dis")];
    let outcome = run("sh", &[&without_room[..], &[path.to_str().unwrap()]].concat(), &bitcode);
    let (warning, error) = outcome.stderr.split_once("error: ").expect(&outcome.stderr);
    assert!(warning.contains("attribute kind 999") && error.contains("out.ll"), "{outcome:?}");
    assert_eq!((outcome.status, &*fs::read_to_string(path).unwrap()), (1, "old"));
}
