//! `amdgpu-run` as a user runs it.
#![cfg(feature = "emulator")]

mod command;

use bcforge_isa::code_object::*;
use bcforge_isa::{Target, assemble};

const PROGRAM: &str = env!("CARGO_BIN_EXE_amdgpu-run");

/// `scale(buffer, factor)` multiplies the float of each work-item.
const SCALE: &str = "s_load_b128 s[4:7], s[0:1], 0
    v_lshlrev_b32 v0, 2, v0
    s_waitcnt lgkmcnt(0)
    global_load_b32 v1, v0, s[4:5]
    s_waitcnt vmcnt(0)
    v_mul_f32 v1, s6, v1
    global_store_b32 v0, v1, s[4:5]
    s_endpgm";

fn code_object(text: &str) -> Vec<u8> {
    let target = Target::parse("gfx1100").unwrap();
    let header = Header { os_abi: 64, abi_version: 3, flags: target.elf_flags() };
    let mut descriptor = KernelDescriptor::default();
    descriptor.set(Field::USER_SGPR_COUNT, 2);
    descriptor.set(Field::ENABLE_SGPR_KERNARG_SEGMENT_PTR, 1);
    let arg = |offset, size, kind: &str| KernelArg {
        offset,
        size,
        value_kind: kind.to_owned(),
        ..Default::default()
    };
    let kernel = KernelMetadata {
        name: "scale".to_owned(),
        symbol: "scale.kd".to_owned(),
        args: vec![arg(0, 8, "global_buffer"), arg(8, 4, "by_value")],
        kernarg_segment_size: 12,
        max_flat_workgroup_size: 64,
        ..Default::default()
    };
    let metadata = Some(Metadata { kernels: vec![kernel], ..Default::default() });
    let mut object = Object { header, metadata, ..Default::default() };
    let parts = [
        ("scale", SymbolKind::Function, SectionKind::Text, assemble(text, &target).unwrap().bytes),
        ("scale.kd", SymbolKind::Data, SectionKind::ReadOnly, descriptor.encode().to_vec()),
    ];
    for (name, kind, section, bytes) in parts {
        let definition = Some(Definition { section, offset: 0, size: bytes.len() as u64 });
        let (binding, visibility) = (Binding::Global, Visibility::Protected);
        object.symbols.push(Symbol { name: name.into(), kind, binding, visibility, definition });
        *object.section_mut(section) = Section { bytes, align: 256, ..Default::default() };
    }
    let entry = Relocation { offset: 16, kind: RelocationKind::Rel64, symbol: 0, addend: 16 };
    object.section_mut(SectionKind::ReadOnly).relocations.push(entry);
    object.to_relocatable().unwrap()
}

fn run(text: &str, args: &str) -> command::Outcome {
    command::run(PROGRAM, &args.split(' ').collect::<Vec<_>>(), &code_object(text))
}

#[test]
fn typed_buffers_are_printed_with_counts() {
    let outcome = run(SCALE, "--local 3 --arg f32[4]:1,-2 --arg f32:1.5 --stats");
    let lines: Vec<&str> = outcome.text().lines().map(str::trim).collect();
    assert_eq!(
        lines,
        ["arg0: 1.5 -3.0 1.5 -2.0", "1 branch", "2 control", "2 valu", "1 smem", "2 global", "8 in all"]
    );
}

#[test]
fn a_file_buffer_is_saved_and_its_overrun_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in"), folder.path().join("arg0.bin"));
    std::fs::write(&input, 2f32.to_le_bytes()).unwrap();
    let args = format!(
        "--local 2 --arg file:{} --arg hex:00004040 --out-dir {}",
        input.display(),
        folder.path().display()
    );
    let exact = run(SCALE, &format!("{args} --exact-bounds"));
    assert!(exact.status == 1 && exact.stderr.contains("wave 0, lane 1") && !output.exists(), "{exact:?}");
    let padded = run(SCALE, &args);
    assert!(padded.status == 0 && padded.stderr.contains("past the end of argument 0"), "{padded:?}");
    assert_eq!(std::fs::read(output).unwrap(), 6f32.to_le_bytes());
}

#[test]
fn a_check_can_be_turned_off() {
    let damaged = SCALE.replace("s_waitcnt vmcnt(0)", "");
    let outcome = run(&damaged, "--arg f32:2 --arg f32:2");
    assert!(outcome.status == 1 && outcome.stderr.contains("missing wait: v1 is read"), "{outcome:?}");
    assert_eq!(run(&damaged, "--arg f32:2 --arg f32:2 --no-check waits").text(), "arg0: 4.0\n");
}

#[test]
fn the_code_can_be_listed_and_traced() {
    assert!(run(SCALE, "--disassemble").text().contains(":  v_mul_f32_e32 v1, s6, v1\n"));
    let trace = run(SCALE, "--local 2 --arg f32:1,2 --arg f32:2 --trace").stderr;
    assert!(trace.lines().nth(5).unwrap().ends_with("v1=0x40000000,0x40800000"), "{trace}");
}

#[test]
fn a_bad_launch_is_refused_with_its_cause() {
    let cases = [
        ("--arg f32:1", "takes 2 arguments, but got 1"),
        ("--arg f32:1 --arg f64:1", "argument 1 is a \"by_value\" of 4 bytes, but got a value of 8 bytes"),
        ("--kernel other", "there is no kernel \"other\", only \"scale\""),
        ("--local 65", "at most 64 work-items, not 65"),
        ("--global 0", "at least one work-item"),
    ];
    for (args, cause) in cases {
        let outcome = run(SCALE, args);
        assert!(outcome.status == 1 && outcome.stderr.contains(cause), "{outcome:?}");
    }
    let usage = command::run(PROGRAM, &["--arg", "u8:256"], b"");
    assert!(usage.status == 2 && usage.stderr.contains("is not a value of type u8"), "{usage:?}");
}
