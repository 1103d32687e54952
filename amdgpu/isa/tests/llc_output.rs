//! What llc prints assembles to the bytes that llvm-mc gives.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bcforge_isa::{Inst, Target, assemble};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, elf};

const CHIPS: &str = "gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx1030 gfx1100 gfx1200";

fn run(program: &str, args: &[&str], input: &[u8]) -> Option<Vec<u8>> {
    let mut child = Command::new(program);
    let child = child.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = child.spawn().expect("LLVM 22 is installed");
    child.stdin.take().unwrap().write_all(input).unwrap();
    Some(child.wait_with_output().unwrap())
        .filter(|output| output.status.success())
        .map(|output| output.stdout)
}

fn text_section(file: &[u8]) -> &[u8] {
    let sections = elf::FileHeader64::<LE>::parse(file).unwrap().sections(LE, file).unwrap();
    sections.section_by_name(LE, b".text").unwrap().1.data(LE, file).unwrap()
}

/// None if LLVM cannot compile the module for this chip.
fn compare(path: &Path, chip: &str) -> Option<Result<(), String>> {
    let module = std::fs::read(path).unwrap();
    let is_graphics = path.components().any(|part| part.as_os_str() == "graphics");
    let triple = if is_graphics { "amdgcn-mesa-mesa3d" } else { "amdgcn-amd-amdhsa" };
    let cpu = format!("-mcpu={chip}");
    let text = run("llc-22", &[&format!("-mtriple={triple}"), &cpu, "-O2"], &module)?;
    let object = run("llvm-mc-22", &[&format!("-triple={triple}"), &cpu, "-filetype=obj"], &text)?;
    Some(check(&String::from_utf8_lossy(&text), text_section(&object), &Target::parse(chip).unwrap()))
}

fn check(text: &str, theirs: &[u8], target: &Target) -> Result<(), String> {
    let ours = assemble(text, target).map_err(|error| {
        format!("{error}: {}", text.lines().nth(error.line().unwrap_or(1) - 1).unwrap_or_default())
    })?;
    for (offset, inst) in &ours.instructions {
        let range = *offset..offset + inst.size(target).unwrap();
        if theirs.get(range.clone()) != Some(&ours.bytes[range]) {
            return Err(format!("other bytes for {}", inst.display(target)));
        }
        Inst::decode(&theirs[*offset..], target)
            .map_err(|error| format!("{}: {error}", inst.display(target)))?;
    }
    if ours.bytes == theirs { Ok(()) } else { Err("other padding or data".to_owned()) }
}

fn modules(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all: Vec<PathBuf> =
        entries.flat_map(|path| if path.is_dir() { modules(&path) } else { vec![path] }).collect();
    all.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    all.sort();
    all
}

/// `LLC_INPUTS` may name another folder of `.ll` files; those below a `graphics` folder are shaders.
#[test]
#[ignore = "needs LLVM 22"]
fn llc_output_assembles_to_the_bytes_of_llvm_mc() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/modules");
    let modules = modules(&std::env::var_os("LLC_INPUTS").map_or(own, PathBuf::from));
    let (mut judged, mut failed) = (0, 0);
    for chip in CHIPS.split(' ') {
        for (path, verdict) in modules.iter().filter_map(|path| Some((path, compare(path, chip)?))) {
            judged += 1;
            if let Err(fault) = verdict {
                failed += 1;
                println!("{chip} {}: {fault}", path.display());
            }
        }
    }
    println!("{} of {judged} files give the bytes of llvm-mc", judged - failed);
    assert!(judged > 0 && failed == 0);
}
