//! `bc-as --llvm` and `bc-verify --llvm`, as a user runs them.

mod command;

use bcforge::File;
use command::{Outcome, run};
use object::read::archive::ArchiveFile;

const HINTED: &[u8] = b"declare void @look(ptr captures(address))";

fn bc_as(args: &[&str], input: &[u8]) -> Outcome {
    run(env!("CARGO_BIN_EXE_bc-as"), &[args, &["-o", "-"]].concat(), input)
}

fn bc_verify(args: &[&str], input: &[u8]) -> Outcome {
    run(env!("CARGO_BIN_EXE_bc-verify"), args, input)
}

#[test]
fn what_stood_in_the_way_is_gone_afterwards() {
    let today = bc_as(&[], HINTED).stdout;
    let refused = bc_verify(&["--llvm=19"], &today);
    assert_eq!(refused.status, 1);
    assert!(refused.stderr.contains("the attribute `captures` (kind 102), since LLVM 20"), "{refused:?}");
    assert!(bc_verify(&["--llvm=19", "--format=json"], &today).text().contains("\"since\":20"));

    let old = bc_as(&["--llvm=19", "-v"], &today);
    assert_eq!(old.stderr, "note: <stdin>: dropped the attribute `captures` (since LLVM 21)\n");
    assert_eq!(bc_verify(&["--llvm=19"], &old.stdout).status, 0);
    assert_eq!(bc_as(&["-llvm", "19"], HINTED).stderr, "");
}

#[test]
fn refusals_have_a_place_and_a_status() {
    let refused = bc_as(&["--llvm=18"], b"\ndeclare preserve_nonecc void @f()");
    assert_eq!((refused.status, refused.stdout.len()), (1, 0));
    assert!(refused.stderr.starts_with("error: <stdin>:2:"), "{refused:?}");
    assert_eq!(bc_as(&["--llvm=13"], HINTED).status, 2);
    assert!(bc_verify(&["--llvm=19"], HINTED).stderr.contains("only bitcode can be judged"));
}

/// Each symbol of the index with the name of its member.
fn index(archive: &[u8]) -> Vec<(&[u8], &[u8])> {
    let file = ArchiveFile::parse(archive).unwrap();
    let symbols = file.symbols().unwrap().unwrap().map(Result::unwrap);
    symbols.map(|symbol| (symbol.name(), file.member(symbol.offset()).unwrap().name())).collect()
}

#[test]
fn archives_are_converted_member_by_member() {
    for name in ["archive.bc", "darwin.a", "libone.rlib"] {
        let before =
            std::fs::read(format!("{}/tests/containers/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let after = bc_as(&["--llvm=14", name], b"").stdout;
        assert_eq!(
            (bc_verify(&["--llvm=14"], &before).status, bc_verify(&["--llvm=14"], &after).status),
            (1, 0)
        );
        let names = |bytes: &[u8]| -> Vec<String> {
            File::new(name, bytes.to_vec()).members().unwrap().iter().map(|it| it.name().to_owned()).collect()
        };
        assert_eq!(names(&after), names(&before));
        assert!(!index(&before).is_empty());
        assert_eq!(index(&after), index(&before), "{name}");
    }
}
