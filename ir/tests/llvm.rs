//! Both writers crossed with both readers, since a round trip through our own code hides paired mistakes.

pub mod support;

use support::*;

fn llvm_dis(bitcode: &[u8]) -> String {
    String::from_utf8(run("llvm-dis-22", &[], bitcode)).unwrap()
}

fn assert_both_directions(text: &[u8]) {
    let theirs = run("llvm-as-22", &[], text);
    let expected = llvm_dis(&theirs);
    assert_same_text(&print(&read(&theirs)), &expected);
    assert_same_text(&llvm_dis(&assemble(text)), &expected);
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_fixtures_agree_with_llvm() {
    modules().iter().for_each(|text| assert_both_directions(text.as_bytes()));
    let old = std::fs::read(fixture("old/typed.bc")).unwrap();
    assert_same_text(&llvm_dis(&old), &std::fs::read_to_string(fixture("old/typed.expected")).unwrap());
}

/// `STRESS_MODULES` says how many.
#[test]
#[ignore = "needs LLVM 22"]
fn random_modules_agree_with_llvm() {
    let count: u32 = std::env::var("STRESS_MODULES").map_or(100, |count| count.parse().unwrap());
    for seed in 0..count {
        println!("seed {seed}");
        assert_both_directions(&run("llvm-stress-22", &[&format!("-seed={seed}"), "-size=200"], ""));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn linkers_and_archivers_take_our_files() {
    for lto in ["-flto=full", "-flto=thin"] {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
        let sources = [
            ("main.o", "int puts(const char *); const char *word(void); int main(void) { puts(word()); }"),
            ("word.o", "const char *word(void) { return \"linked\"; }"),
        ];
        for (name, source) in sources {
            let theirs = run("clang-22", &["-O1", "-g", lto, "-xc", "-c", "-", "-o", "-"], source);
            std::fs::write(path(name), assemble(llvm_dis(&theirs))).unwrap();
        }
        run("llvm-ar-22", &["rcs", &path("word.a"), &path("word.o")], "");
        run(
            "clang-22",
            &[lto, "-fuse-ld=lld-22", &path("main.o"), &path("word.a"), "-o", &path("program")],
            "",
        );
        assert_eq!(run(&path("program"), &[], ""), b"linked\n");
    }
}
