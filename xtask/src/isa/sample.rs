//! One valid line of each instruction, taken apart.

use std::collections::BTreeMap;

use bcforge_isa::Target;
use bcforge_isa::format::{Field, Format, leading_word};

use super::mc::{self, Assembled};
use super::{Result, survey};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sample {
    /// Without `_e32` or `_e64`.
    pub mnemonic: String,
    /// `_e32`, `_e64` or nothing.
    pub suffix: &'static str,
    pub operands: Vec<String>,
    /// The modifiers that follow the operands.
    pub tail: String,
    pub format: Format,
    pub opcode: u32,
    pub bytes: Vec<u8>,
}

/// A register operand: its file's letter, first number and length.
pub fn register(operand: &str) -> Option<(char, u32, u32)> {
    let operand = operand.trim_start_matches('[').trim_end_matches(".l");
    let file = operand.chars().next().filter(|file| "sva".contains(*file))?;
    let mut numbers = operand[1..].trim_start_matches('[').split([':', ']', ',']).map(str::parse::<u32>);
    let first = numbers.next()?.ok()?;
    Some((file, first, numbers.next().and_then(|last| last.ok()).map_or(1, |last| last + 1 - first)))
}

impl Sample {
    /// The line, with other operands and further modifiers.
    pub fn line(&self, suffix: &str, operands: &[String], modifiers: &str) -> String {
        let prefix = if self.format == Format::Vopd { survey::DUAL_PREFIX } else { "" };
        format!("{prefix}{}{suffix} {} {} {modifiers}", self.mnemonic, operands.join(", "), self.tail)
    }

    /// Whether it writes 16-bit operands as halves of registers.
    pub fn has_halves(&self) -> bool {
        self.operands.iter().any(|operand| operand.ends_with(".l"))
    }

    fn parse(target: &Target, assembled: Assembled) -> Option<Sample> {
        let text = assembled.text.strip_prefix(survey::DUAL_PREFIX).unwrap_or(&assembled.text);
        let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
        let suffix = ["_e32", "_e64"].into_iter().find(|suffix| name.ends_with(suffix)).unwrap_or("");
        let word = leading_word(&assembled.bytes);
        let fits = |format: &Format| format.frame(target).is_some_and(|frame| frame.matches(word as u32));
        let format = Format::ALL.into_iter().find(fits)?;
        let (operands, tail) = split_operands(format, rest);
        let format = refine(format, name, &operands);
        // Stray bits give a vector sample modifiers, and the probes want it bare.
        let tail = if name.starts_with("v_") { String::new() } else { tail };
        let opcode = format.frame(target)?.unpack(word)[Field::Opcode];
        let mnemonic = name[..name.len() - suffix.len()].to_owned();
        let suffix = if name == "v_nop" && format.is_e64() { "_e64" } else { suffix };
        Some(Sample { mnemonic, suffix, operands, tail, format, opcode, bytes: assembled.bytes })
    }

    /// Stray bits gave an operand a modifier, or a register that names no field.
    fn is_flawed(&self) -> bool {
        let is_flawed = |operand: &String| {
            let stray = register(operand).is_some_and(|(_, number, _)| survey::field_of(number).is_none());
            stray || operand.contains('|') || operand.ends_with(".h")
        };
        self.operands.iter().any(is_flawed)
    }
}

/// Tells apart the formats that share their fixed bits.
fn refine(format: Format, name: &str, operands: &[String]) -> Format {
    let has_carry = || operands.get(1).and_then(|second| register(second));
    match format {
        Format::Vop3p if name.contains("mfma") => Format::Mai,
        Format::Vop3 if name.starts_with("v_interp") => Format::Vop3Interp,
        Format::Vop3 if has_carry().is_some_and(|(_, n, _)| survey::field_of(n) == Some(Field::Sdst)) => {
            Format::Vop3b
        }
        _ => format,
    }
}

fn split_operands(format: Format, text: &str) -> (Vec<String>, String) {
    if format == Format::Sopp {
        return (Vec::from_iter((!text.is_empty()).then(|| text.to_owned())), String::new());
    }
    let (mut operands, mut current, mut depth) = (Vec::new(), String::new(), 0);
    let text =
        if format == Format::Export { text.split_once(' ').map_or("", |(_, rest)| rest) } else { text };
    for letter in text.chars() {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        match letter {
            ',' if depth == 0 => operands.push(std::mem::take(&mut current)),
            ' ' if depth == 0 && current.is_empty() => {}
            ' ' if depth == 0 => current.push('\t'),
            _ => current.push(letter),
        }
    }
    let (last, tail) = current.split_once('\t').unwrap_or((&current, ""));
    if operands.is_empty() && register(last).is_none() && format > Format::Smem {
        return (operands, current.replace('\t', " "));
    }
    operands.extend((!last.is_empty()).then(|| last.to_owned()));
    (operands, tail.replace('\t', " "))
}

/// The best of the candidate lines for each opcode that the target has.
pub fn assemble(target: &Target, candidates: &[String]) -> Result<Vec<Sample>> {
    let mut best: BTreeMap<(Format, u32), Sample> = BTreeMap::new();
    for assembled in mc::assemble(target, candidates)?.into_iter().flatten() {
        let Some(sample) = Sample::parse(target, assembled).filter(|sample| !sample.is_flawed()) else {
            continue;
        };
        let key = (sample.format, sample.opcode);
        // An atomic's result adds an operand; so does the optional immediate of `s_endpgm`, unwanted.
        let is_fuller =
            |known: &Sample| sample.format != Format::Sopp && sample.operands.len() > known.operands.len();
        if best.get(&key).is_none_or(is_fuller) {
            best.insert(key, sample);
        }
    }
    Ok(best.into_values().collect())
}
