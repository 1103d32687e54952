//! Every row of the table against llvm-mc.

mod common;

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::process::Command;

use bcforge_isa::*;
use common::{Dice, bytes, distinct_targets, instances};

/// For each line, llvm-mc's own text and bytes, or its complaint.
fn llvm_mc(target: &Target, lines: &[String]) -> Vec<Result<(String, Vec<u8>), String>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    // A marker after each line keeps the answers in step, even where a refused line is printed too.
    file.write_all(lines.iter().map(|line| format!("{line}\n.byte 1\n")).collect::<String>().as_bytes())
        .unwrap();
    let wave = format!("-mattr=+wavefrontsize{}", target.wave_size());
    let cpu = format!("-mcpu={}", target.processor.name);
    let arguments = ["-triple=amdgcn", &cpu, &wave, "-show-encoding"];
    let output =
        Command::new("llvm-mc-22").args(arguments).arg(file.path()).output().expect("llvm-mc-22 runs");
    let (listing, errors) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    let complaint = |line: &str| {
        let (place, message) = line.split_once(": error: ")?;
        Some((place.split(':').nth(1)?.parse::<usize>().ok()? / 2, message.to_owned()))
    };
    let complaints: HashMap<usize, String> = errors.lines().filter_map(complaint).collect();
    let answer =
        |(index, printed): (usize, &str)| match (complaints.get(&index), printed.split_once("; encoding: ["))
        {
            (None, Some((text, list))) => {
                let list = list.trim().trim_end_matches(']').split(',');
                Ok((
                    text.trim().to_owned(),
                    list.map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect(),
                ))
            }
            (message, _) => Err(message.cloned().unwrap_or_default()),
        };
    let answers: Vec<_> = listing.split(".byte\t1\n").take(lines.len()).enumerate().map(answer).collect();
    assert_eq!(answers.len(), lines.len(), "llvm-mc stopped early for {target}");
    answers
}

/// llvm-mc has finer rules than the encoder on which modifiers single operations take.
/// So it may refuse this share of such instances.
const TOLERATED_PERCENT: usize = 4;

fn has_special_source(inst: &Inst) -> bool {
    let repeats_constant = inst.srcs[..2].iter().all(|source| source.reg().is_none());
    inst.srcs.iter().chain(&inst.defs).any(|operand| matches!(operand.reg(), Some(Reg::M0 | Reg::NULL)))
        || (repeats_constant && inst.op.name().ends_with("64"))
}

/// LLVM 22 accepts some bit of these and then does not encode it.
fn llvm_loses_bits(inst: &Inst) -> bool {
    let name = inst.op.name();
    (inst.mods.scc && name.contains("atomic") && name.contains("_f"))
        || (inst.op == op::V_PK_FMAC_F16 && inst.mods.op_sel != 0)
        || (name.starts_with("v_dot4_f32") && (inst.mods.neg | inst.mods.neg_hi) & 3 != 0)
        || (name.starts_with("v_cvt_scalef32_sr_pk_fp4") && inst.srcs[0].reg().is_none())
}

fn may_be_refused(inst: &Inst) -> bool {
    *inst.mods != *inst.op.default_modifiers()
        || !matches!(inst.encoding, Encoding::Shortest | Encoding::E64 | Encoding::Sdwa)
        || (inst.op, inst.encoding) == (op::V_NOP, Encoding::Sdwa)
        || inst.op.class() == Class::Matrix
        || has_special_source(inst)
}

/// LLVM prints these with less information than the bytes hold.
fn prints_exactly(inst: &Inst) -> bool {
    !matches!(inst.op, op::DS_SWIZZLE_B32 | op::V_PK_FMAC_F16 | op::V_NOP)
}

fn compare(target: &Target, count: usize, faults: &mut BTreeMap<String, Vec<String>>) {
    let mut dice = Dice(target.processor.elf_mach.into());
    let insts: Vec<Inst> = Op::all().flat_map(|op| instances(op, target, count, &mut dice)).collect();
    let lines: Vec<String> = insts.iter().map(|inst| inst.display(target).to_string()).collect();
    let mut tolerated = 0;
    let mut confirmed = vec![false; Op::all().len()];
    for ((inst, line), answer) in insts.iter().zip(&lines).zip(llvm_mc(target, &lines)) {
        let mut fault = |kind: &str, detail: String| {
            faults.entry(kind.to_owned()).or_default().push(format!("{target}: {line} {detail}"));
        };
        let ours = bytes(inst, target);
        match answer {
            Ok(_) if llvm_loses_bits(inst) => {}
            Ok((_, theirs)) if theirs != ours => {
                fault("other bytes", format!("{theirs:02x?}, not {ours:02x?}"))
            }
            Ok((text, _)) => {
                confirmed[inst.op.index()] = true;
                match assemble(&text, target) {
                    Ok(assembly) if assembly.bytes == ours || !prints_exactly(inst) => {}
                    other => {
                        fault("LLVM's text is misread", format!("{text} {:?}", other.map(|it| it.bytes)))
                    }
                }
            }
            Err(_) if inst.op.class() == Class::Image && target.generation() < Generation::Gfx10 => {}
            Err(_) if may_be_refused(inst) => tolerated += 1,
            Err(message) => fault(&message, String::new()),
        }
    }
    assert!(100 * tolerated < TOLERATED_PERCENT * insts.len(), "{target}: {tolerated} were refused");
    let unconfirmed = Op::all().filter(|op| target.has(*op) && !confirmed[op.index()]);
    faults
        .entry("never confirmed".to_owned())
        .or_default()
        .extend(unconfirmed.map(|op| format!("{target}: {op:?}")));
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_mc_gives_our_bytes_for_our_text() {
    let mut faults = BTreeMap::new();
    for target in distinct_targets() {
        compare(&target, 8, &mut faults);
    }
    faults.retain(|_, list| !list.is_empty());
    let show = |(kind, list): (&String, &Vec<String>)| {
        let some: Vec<&str> = list.iter().step_by(list.len().div_ceil(10)).map(String::as_str).collect();
        format!("{kind} ({}):\n  {}\n", list.len(), some.join("\n  "))
    };
    assert!(faults.is_empty(), "{}", faults.iter().map(show).collect::<String>());
}
