//! Agreement with llc. `R600_INPUTS` names a folder of `.ll` files to use in place of our own.

use std::path::{Path, PathBuf};
use std::process::Command;

use bcforge_codegen::{FileType, Level};
use bcforge_isa::evergreen::{Object, Program};

use super::{options, oracle, own_kernels};
use crate::harness::compile;

fn inputs() -> Vec<(PathBuf, String)> {
    oracle::sources(&std::env::var_os("R600_INPUTS").map_or_else(own_kernels, PathBuf::from))
}

/// `None` if llc refuses the file, crashes or hangs.
fn llc(path: &Path, cpu: &str, file_type: &str) -> Option<Vec<u8>> {
    let mut command = Command::new("timeout");
    command
        .args(["20", "llc-22", "-mtriple=r600", "-mcpu", cpu, "-filetype", file_type, "-o", "-"])
        .arg(path);
    let output = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap();
    output.status.success().then_some(output.stdout)
}

/// Each line of code without its spaces, or `None` if it has a symbol, which an object does not show.
fn code_lines(text: &str) -> Vec<Option<String>> {
    let lines =
        text.lines().filter_map(|line| line.strip_prefix('\t')).filter(|line| !line.starts_with(['.', ';']));
    // llc leaves out the result of this one operation.
    let squeezed = |line: &str| line.replace(' ', "").replace("CMPST_RET*OQAP,", "CMPST*");
    lines.map(|line| (!line.starts_with('@') && !line.contains("), @")).then(|| squeezed(line))).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn llcs_objects_decode_to_its_text_and_encode_to_its_bytes() {
    let mut programs = 0;
    for (path, _) in inputs() {
        let (Some(file), Some(text)) = (llc(&path, "cypress", "obj"), llc(&path, "cypress", "asm")) else {
            continue;
        };
        let text = String::from_utf8(text).unwrap();
        if ["\tEXPORT", "TEX_SAMPLE", "\tRETURN"].iter().any(|unmodelled| text.contains(unmodelled)) {
            continue;
        }
        let (object, mut ours) = (Object::read(&file).unwrap(), String::new());
        for (_, offset, _) in object.kernels().chunk_by(|a, b| a.1 == b.1).map(|names| names[0]) {
            let program =
                Program::decode(&object.text[offset..]).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            assert!(object.text[offset..].starts_with(&program.encode().bytes), "{path:?}");
            ours += &program.text(&|_| unreachable!());
            programs += 1;
        }
        let (ours, theirs) = (code_lines(&ours), code_lines(&text));
        assert_eq!(ours.len(), theirs.len(), "{path:?}");
        ours.iter()
            .zip(&theirs)
            .filter(|pair| pair.1.is_some())
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{path:?}"));
    }
    println!("{programs} programs");
    assert!(programs > 0);
}

/// llc's agreement is what vouches for the emulator. With `--nocapture`, every disagreement is listed.
#[test]
#[ignore = "needs LLVM 22"]
fn our_code_agrees_with_the_interpreter_wherever_llcs_does() {
    let (mut launches, mut llc_agrees, mut we_agree, mut failures) = (0, 0, 0, Vec::new());
    for (path, text) in inputs() {
        let (name, cases) = (path.file_name().unwrap().display(), oracle::cases(&text));
        let Some(theirs) = cases.first().and_then(|_| llc(&path, "cypress", "obj")) else { continue };
        let mut optimising = options("cypress", FileType::Object);
        optimising.level = Level::O2;
        let ours = compile(&text, &optimising).map_err(|error| error.to_string());
        for case in cases {
            let (theirs, ours) = (case.check(&theirs), ours.clone().and_then(|code| case.check(&code)));
            (launches, llc_agrees, we_agree) = (
                launches + 1,
                llc_agrees + usize::from(theirs.is_ok()),
                we_agree + usize::from(ours.is_ok()),
            );
            match (theirs, ours) {
                (Ok(()), Ok(())) => {}
                (Ok(()), Err(fault)) => failures.push(format!("{name}: {fault}")),
                (Err(fault), Ok(())) => println!("only llc: {name}: {fault}"),
                (Err(_), Err(fault)) => println!("both: {name}: {fault}"),
            }
        }
    }
    println!("of {launches} launches, llc's code agrees in {llc_agrees} and ours in {we_agree}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(llc_agrees * 4 > launches * 3, "too little of llc's code runs rightly on the emulator");
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_reads_our_objects_as_it_does_its_own() {
    let path = own_kernels().join("memory.ll");
    let header = |file: &[u8]| {
        let saved = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&saved, file).unwrap();
        let output = Command::new("llvm-readelf-22").arg("--all").arg(saved.path()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty());
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains("R_AMDGPU_ABS32") && text.contains(".AMDGPU.config"));
        let is_fixed =
            |line: &&str| ["Magic:", "Type:", "Machine:", "Flags: "].iter().any(|key| line.contains(key));
        text.lines().filter(is_fixed).map(str::to_owned).collect::<Vec<_>>()
    };
    for chip in bcforge_isa::evergreen::Chip::ALL {
        let ours = super::object(&std::fs::read_to_string(&path).unwrap(), chip.name);
        assert_eq!(header(&ours), header(&llc(&path, chip.name, "obj").unwrap()));
    }
}
