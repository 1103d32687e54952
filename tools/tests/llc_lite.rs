//! `llc-lite` as a user runs it.
#![cfg(feature = "compiler")]

mod command;

const SAXPY: &[u8] = include_bytes!("../../examples/saxpy.ll");

fn llc_lite(args: &[&str], input: &[u8]) -> command::Outcome {
    command::run(env!("CARGO_BIN_EXE_llc-lite"), args, input)
}

#[test]
fn compiles_the_example_to_each_file_type() {
    let assembly =
        llc_lite(&["-march=amdgcn", "-mcpu=gfx1100", "-O2", "-mattr", "-cumode,+wavefrontsize64"], SAXPY);
    assert!(
        assembly.text().contains("v_fma") && assembly.text().contains("wavefront_size32 0"),
        "{assembly:?}"
    );
    // The ELF type is 1 for a relocatable file and 3 for a shared one.
    for (file_type, elf_type) in [("obj", 1), ("hsaco", 3)] {
        assert_eq!(llc_lite(&["--mcpu", "gfx900", "-filetype", file_type], SAXPY).stdout[16], elf_type);
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_code() {
    let saved = format!("\u{feff}{}", std::str::from_utf8(SAXPY).unwrap().trim_end().replace('\n', "\r\n"));
    let [clean, saved] = [SAXPY, saved.as_bytes()].map(|input| llc_lite(&["-mcpu=gfx1100"], input));
    assert_eq!((saved.status, saved.text()), (0, clean.text()));
}

#[test]
fn a_refusal_leaves_the_output_file_alone() {
    let output = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&output, "earlier").unwrap();
    let outcome = llc_lite(
        &["-mcpu=gfx900", "-o", output.path().to_str().unwrap()],
        b"define amdgpu_ps void @f() { ret void }",
    );
    assert!(
        outcome.status == 1 && outcome.stderr.contains("in @f: the calling convention amdgpu_ps"),
        "{outcome:?}"
    );
    assert_eq!(std::fs::read(&output).unwrap(), b"earlier");
}

#[test]
fn completions_name_the_flags_in_each_shell() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = llc_lite(&["--completions", shell], b"");
        assert!(script.status == 0 && script.text().contains("filetype"), "{script:?}");
    }
    // This one otherwise needs an input.
    assert!(
        command::run(env!("CARGO_BIN_EXE_bc-link"), &["-completions=bash"], b"")
            .text()
            .contains("only-needed")
    );
    assert_eq!(llc_lite(&["--completions=sh"], b"").status, 2);
}
