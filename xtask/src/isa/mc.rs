//! Runs `llvm-mc-22` on many lines at once.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Output};

use bcforge_isa::{Generation, Target};

use super::Result;

/// A line as llvm-mc prints it, and its bytes.
#[derive(Clone)]
pub struct Assembled {
    pub text: String,
    pub bytes: Vec<u8>,
}

fn run(target: &Target, mode: &str, lines: &[String]) -> Result<Output> {
    let mut input = tempfile::NamedTempFile::new()?;
    input.write_all((lines.join("\n") + "\n").as_bytes())?;
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn", &format!("-mcpu={}", target.processor.name), mode]).arg(input.path());
    if target.generation() >= Generation::Gfx10 {
        command.arg(format!("-mattr=+wavefrontsize{}", target.wave_size()));
    }
    let output = command.output().map_err(|error| format!("cannot run llvm-mc-22: {error}"))?;
    match output.status.code() {
        Some(0 | 1) => Ok(output),
        _ => Err(format!("llvm-mc-22 {mode} crashed for {target}: {}", last_lines(&output.stderr)).into()),
    }
}

fn last_lines(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(3000)..]).into_owned()
}

/// The text of those encodings that are valid.
pub fn disassemble(target: &Target, encodings: &[Vec<u8>]) -> Result<Vec<String>> {
    let block = |bytes: &Vec<u8>| format!("{bytes:?}");
    let output = run(target, "-disassemble", &encodings.iter().map(block).collect::<Vec<_>>())?;
    let text = String::from_utf8(output.stdout)?;
    Ok(text.lines().filter(|line| !line.contains("/*")).map(|line| line.trim().to_owned()).collect())
}

/// One answer for each line: None where it was refused.
pub fn assemble(target: &Target, lines: &[String]) -> Result<Vec<Option<Assembled>>> {
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let output = run(target, "-show-encoding", lines)?;
    let (listing, errors) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    let refused: HashSet<usize> = errors
        .lines()
        .filter(|line| line.contains(": error: "))
        .filter_map(|line| line.split(':').nth(1)?.parse().ok())
        .collect();
    let accepted: Vec<Assembled> = listing.lines().filter_map(parse_encoding).collect();
    if accepted.len() + refused.len() != lines.len() {
        return Err(format!("llvm-mc-22 did not give one answer a line for {target}").into());
    }
    let mut accepted = accepted.into_iter();
    Ok((1..=lines.len()).map(|line| if refused.contains(&line) { None } else { accepted.next() }).collect())
}

fn parse_encoding(line: &str) -> Option<Assembled> {
    let (text, list) = line.split_once("; encoding: [")?;
    // A byte that awaits a fix-up is shown as a letter.
    let byte = |text: &str| u8::from_str_radix(text.trim_start_matches("0x"), 16).unwrap_or(0);
    Some(Assembled {
        text: text.trim().to_owned(),
        bytes: list.trim_end_matches(']').split(',').map(byte).collect(),
    })
}
