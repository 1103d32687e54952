//! Runs the cases in `rules/`.
//!
//! Each paragraph of a file is a module of its own, and each expected fault stands in a comment at the end
//! of its line. A paragraph that starts with `; shared` is instead added to all the later ones, until the
//! next such. `BLESS=1 cargo test -p bcforge-verifier` rewrites the comments and `docs/diagnostics.md`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bcforge_ir::{ReadOptions, read};
use bcforge_verifier::{Code, verify, verify_debug_info};

const MARK: &str = " ; error[";

/// `built.rs` has the cases of these. The parser refuses text with the first two, and the last takes a long text.
const ONLY_WHEN_BUILT: [Code; 3] = [Code::Structure, Code::CallArguments, Code::Limit];

struct Case {
    /// The paragraph as it stands in the file.
    paragraph: String,
    /// The whole module, which starts with the paragraph; `None` for a shared paragraph.
    module: Option<String>,
}

fn files() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn cases(file: &Path) -> Vec<Case> {
    let text = std::fs::read_to_string(file).unwrap();
    let mut shared = "";
    let mut cases = Vec::new();
    for paragraph in text.trim_end().split("\n\n") {
        let is_shared = paragraph.starts_with("; shared");
        shared = if is_shared { paragraph } else { shared };
        cases.push(Case {
            paragraph: paragraph.into(),
            module: (!is_shared).then(|| format!("{paragraph}\n{shared}\n")),
        });
    }
    cases
}

/// The paragraph with the faults that are really found. One that is not on any of its lines goes on the first.
fn annotated(case: &Case) -> String {
    let Some(text) = &case.module else { return case.paragraph.clone() };
    let module =
        read(text.as_bytes(), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
    let mut lines: Vec<String> =
        case.paragraph.lines().map(|line| line.split(MARK).next().unwrap().into()).collect();
    for fault in verify(&module).faults() {
        let line = fault.place.position(&module).map(|offset| text[..offset].matches('\n').count());
        let line = line.filter(|&line| line < lines.len()).unwrap_or(0);
        lines[line] += &format!("{MARK}{}]: {}", fault.code, fault.message);
    }
    lines.join("\n")
}

fn expect_contents(path: &Path, actual: &str) {
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, actual).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap();
    for (number, (expected, actual)) in (1..).zip(expected.lines().zip(actual.lines())) {
        assert_eq!(actual, expected, "{}:{number}", path.display());
    }
    assert_eq!(actual, expected, "{}", path.display());
}

#[test]
fn each_case_has_exactly_the_faults_beside_its_lines() {
    for file in files() {
        let paragraphs: Vec<_> = cases(&file).iter().map(annotated).collect();
        expect_contents(&file, &(paragraphs.join("\n\n") + "\n"));
    }
}

#[test]
fn verifying_only_the_debug_info_finds_the_same_faults_in_it() {
    for text in files().iter().flat_map(|file| cases(file)).filter_map(|case| case.module) {
        let module = read(text.as_bytes(), &ReadOptions::default()).unwrap();
        let mut expected = verify(&module).faults().to_vec();
        expected.retain(|fault| fault.code.is_debug_info());
        assert_eq!(verify_debug_info(&module).faults(), expected, "{text}");
    }
}

#[test]
fn every_code_has_a_case() {
    let all: String = files().iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let missing: Vec<_> =
        Code::ALL.iter().copied().filter(|code| !all.contains(&format!("{MARK}{code}]"))).collect();
    assert_eq!(missing, ONLY_WHEN_BUILT);
}

#[test]
fn the_manual_lists_every_code() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/diagnostics.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let heading = "| Code | Meaning |\n|---|---|\n";
    let rows: String = Code::ALL.iter().map(|code| format!("| `{code}` | {} |\n", code.summary())).collect();
    expect_contents(&path, &[page.split_once(heading).unwrap().0, heading, &rows].concat());
}

fn llvm_objection(text: &str) -> Option<String> {
    let mut llvm = Command::new("llvm-as-22");
    let mut child = llvm.arg("-disable-output").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    (!output.status.success() || said.contains("ignoring invalid debug info")).then_some(said)
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_reaches_the_same_verdicts() {
    let mut disagreements = String::new();
    for case in files().iter().flat_map(|file| cases(file)) {
        let Some(text) = &case.module else { continue };
        let objection = llvm_objection(text);
        if objection.is_some() != case.paragraph.contains(MARK) {
            disagreements +=
                &format!("{}\nLLVM: {}\n\n", case.paragraph, objection.as_deref().unwrap_or("valid"));
        }
    }
    assert!(disagreements.is_empty(), "{disagreements}");
}
