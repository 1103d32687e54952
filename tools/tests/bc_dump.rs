//! bc-dump, and through it the conventions that all the commands share.

mod command;

use bcforge_bitstream::Writer;
use command::Outcome;
use serde_json::Value;

const ONE: &[u8] = include_bytes!("containers/one.bc");

fn bc_dump(args: &[&str], input: &[u8]) -> Outcome {
    command::run(env!("CARGO_BIN_EXE_bc-dump"), args, input)
}

#[test]
fn text_names_the_producer_blocks_and_records() {
    let done = bc_dump(&["one.bc"], b"");
    assert_eq!((done.status, done.stderr.as_str()), (0, ""));
    for expected in
        ["producer: LLVM22.", "block FUNCTION (ID 12,", "INST_RET [", "\"x86_64-unknown-linux-gnu\""]
    {
        assert!(done.text().contains(expected), "{expected}");
    }
}

#[test]
fn sizes_add_up_to_the_file() {
    let report: Value = serde_json::from_slice(&bc_dump(&["-format=json", "-summary"], ONE).stdout).unwrap();
    let bits: u64 =
        report["sizes"].as_array().unwrap().iter().map(|block| block["bits"].as_u64().unwrap()).sum();
    assert_eq!(bits + 32, ONE.len() as u64 * 8);
    assert_eq!(report["items"], Value::Array(vec![]));
}

#[test]
fn a_cut_file_is_shown_up_to_the_cut() {
    let done = bc_dump(&["--format", "json"], &ONE[..400]);
    assert_eq!(done.status, 1);
    assert!(done.stderr.starts_with("error: <stdin>: the file is cut short (at bit "), "{}", done.stderr);
    let report: Value = serde_json::from_slice(&done.stdout).unwrap();
    assert_eq!(report["items"][1]["items"][0]["record"], "VERSION");
    assert_eq!(report["damage"]["blocks"][0], "MODULE");
}

#[test]
fn other_streams_use_their_own_names_made_safe() {
    let mut writer = Writer::new(*b"DIAG");
    writer.enter_block_info();
    writer.select_block(8);
    writer.record(2, b"Meta\x1b[0m");
    writer.record(3, b"\x01Version");
    writer.leave();
    writer.enter(8, 3);
    writer.record(1, &[2u8]);
    writer.record(2, &[3u8]);
    writer.leave();
    let done = bc_dump(&[], &writer.finish());
    for expected in ["block Meta\\1B[0m (ID 8", "Version [2]", "RECORD_2 [3]"] {
        assert!(done.text().contains(expected), "{}", done.text());
    }
    assert!(bc_dump(&[], b"define void @f()").stderr.contains("this is not a bitstream"));
}

#[test]
fn members_are_listed_and_chosen() {
    let list = bc_dump(&["-list", "archive.bc"], b"");
    assert!(list.text().starts_with(&format!("0\t{}\tx86_64-unknown-linux-gnu\tone.bc\n1\t", ONE.len())));
    for member in ["1", "two.o", "two"] {
        assert!(bc_dump(&["archive.bc", "-member", member], b"").text().contains("source: two.c"));
    }
    for (args, cause) in [
        (&["archive.bc"][..], "it holds 2 modules; choose one with --member"),
        (&["archive.bc", "--member=o"], "several modules match 'o'"),
        (&["archive.bc", "--member=2"], "no module matches '2'"),
        (&["absent.bc"], "absent.bc: cannot read"),
    ] {
        let done = bc_dump(args, b"");
        assert!(done.status == 1 && done.stderr.contains(cause), "{done:?}");
    }
}

#[test]
fn usage_and_version() {
    let done = bc_dump(&["-sumary"], b"");
    assert!(done.status == 2 && done.stderr.contains("'--summary'"), "{done:?}");
    assert_eq!(bc_dump(&["-version"], b"").text(), concat!("bc-dump ", env!("CARGO_PKG_VERSION"), "\n"));
    assert!(bc_dump(&["-help"], b"").text().contains("--member"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/containers/one.bc");
    let done =
        std::process::Command::new(env!("CARGO_BIN_EXE_bc-dump")).arg(file).stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), vec![]));
}

#[cfg(target_os = "linux")]
#[test]
fn descriptors_are_written_in_place() {
    assert!(bc_dump(&["one.bc", "-o", "/dev/stdout"], b"").text().contains("producer:"));
}
