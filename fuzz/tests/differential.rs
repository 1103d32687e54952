//! Generated modules, and the same with one thing changed, against LLVM 22.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use bcforge_fuzz::properties::{assert_same_text, print, read};
use bcforge_fuzz::{generate, seeded_bytes};
use bcforge_ir::bitcode;
use bcforge_verifier::verify;

fn llvm(program: &str, input: &[u8]) -> Output {
    let piped = || Stdio::piped();
    let mut child =
        Command::new(program).stdin(piped()).stdout(piped()).stderr(piped()).spawn().expect(program);
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

/// LLVM's bitcode for `text`, or its objection. It also objects to debug info that it drops.
fn assemble(text: &str) -> Result<Vec<u8>, String> {
    let output = llvm("llvm-as-22", text.as_bytes());
    if output.stderr.is_empty() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

fn disassemble(bytes: &[u8]) -> String {
    let output = llvm("llvm-dis-22", bytes);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn check(seed: u64) {
    let text = generate::module(&seeded_bytes(seed, 3000));
    let theirs =
        assemble(&text).unwrap_or_else(|objection| panic!("LLVM refuses a generated module: {objection}"));
    let expected = disassemble(&theirs);
    assert_same_text(&print(&read(&theirs).unwrap()), &expected);
    assert_same_text(&disassemble(&bitcode::write(&read(text.as_bytes()).unwrap()).unwrap()), &expected);

    let choices = seeded_bytes(!seed >> 32, 32);
    let changed = generate::mutated(&text, &choices);
    let line = changed.lines().zip(text.lines()).find(|(new, old)| new != old);
    assert_same_verdict(&changed, &format!("{line:?}"));
    let call = generate::intrinsic_call(&choices);
    assert_same_verdict(&call, &call);
}

fn assert_same_verdict(text: &str, shown: &str) {
    let ours = read(text.as_bytes())
        .map(|module| verify(&module).faults().first().map(|fault| format!("{fault:?}")));
    let theirs = assemble(text).map(drop);
    assert_eq!(
        matches!(ours, Ok(None)),
        theirs.is_ok(),
        "we say {ours:?}, and LLVM says {theirs:?}, of {shown}"
    );
}

/// `SEEDS=FIRST..END` says which modules.
#[test]
#[ignore = "needs LLVM 22"]
fn llvm_agrees() {
    let seeds = bcforge_fuzz::seeds(0..150);
    let failed: Vec<u64> = seeds.filter(|&seed| std::panic::catch_unwind(|| check(seed)).is_err()).collect();
    assert_eq!(failed, [0; 0]);
}
