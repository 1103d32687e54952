//! Input from earlier and later versions of LLVM.

pub mod support;

use bcforge_bitstream::codes::block::{IDENTIFICATION_BLOCK_ID, MODULE_BLOCK_ID};
use bcforge_bitstream::codes::module::MODULE_CODE_VERSION;
use bcforge_bitstream::{IR_MAGIC, Writer};
use support::*;

#[test]
fn bitcode_from_llvm_14_is_upgraded() {
    let expected = std::fs::read_to_string(fixture("old/typed.expected")).unwrap();
    assert_same_text(&print(&read(std::fs::read(fixture("old/typed.bc")).unwrap())), &expected);
}

#[test]
fn old_text_is_upgraded() {
    let text = print(&read(
        "define i32 @f(i8* nocapture %p, i32 %n) readonly argmemonly {
           call void @llvm.memset.p0i8.i32(i8* %p, i8 0, i32 %n, i32 4, i1 false), !tbaa !0
           %zeros = call i32 @llvm.ctlz.i32(i32 %n)
           %v = load i32, i32* null, !tbaa !0
           ret i32 %zeros
         }
         declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i32, i1)
         declare i32 @llvm.ctlz.i32(i32)
         !0 = !{!\"int\"}",
    ));
    for line in [
        "define i32 @f(ptr captures(none) %p, i32 %n) #0 {",
        "  call void @llvm.memset.p0.i32(ptr align 4 %p, i8 0, i32 %n, i1 false)",
        "  %zeros = call i32 @llvm.ctlz.i32(i32 %n, i1 false)",
        "attributes #0 = { memory(argmem: read) }",
        "!0 = !{!1, !1, i64 0}",
    ] {
        assert!(text.lines().any(|got| got == line), "{line} is not in\n{text}");
    }
}

#[test]
fn an_old_atomic_is_upgraded_from_the_arguments_of_its_call() {
    let text = print(&read(
        "declare float @llvm.amdgcn.ds.fadd(ptr addrspace(3), float)
         define float @f(ptr addrspace(3) %p) {
           %old = call float @llvm.amdgcn.ds.fadd(ptr addrspace(3) %p, float 1.0, i32 4, i32 0, i1 true)
           ret float %old
         }",
    ));
    assert!(
        text.contains(
            "atomicrmw volatile fadd ptr addrspace(3) %p, float 1.000000e+00 syncscope(\"agent\") acquire"
        ),
        "{text}"
    );
}

#[test]
fn debug_info_without_a_version_is_dropped_with_a_warning() {
    let text = std::fs::read_to_string(fixture("modules/debug-info.ll")).unwrap();
    let module = read(text.replace("Debug Info Version", "Something Else"));
    assert!(!print(&module).contains("!dbg") && !print(&module).contains("#dbg"));
    assert!(module.warnings[0].contains("Debug Info Version"));
}

#[test]
fn attributes_of_unknown_kinds_survive_with_a_warning() {
    let attributes = "attribute(150) attribute(151, 18446744073709551615) attribute(152, type { i8, ptr }) \
                      attribute(153, range(i128 -1, 7)) attribute(154, ranges((-8, 0), (4, 9)))";
    let module = read(assemble(format!("declare void @f(ptr nonnull {attributes} \"key\")")));
    assert!(print(&module).contains(&format!("(ptr nonnull {attributes} \"key\")")));
    assert_eq!(module.warnings.len(), 5);
    assert!(module.warnings[0].contains("kind 150"));
}

#[test]
fn a_structure_that_only_an_unknown_attribute_uses_is_defined() {
    let module = read(assemble("%only = type { i32 }\ndeclare void @f(ptr attribute(200, type %only))"));
    assert!(print(&module).contains("%only = type { i32 }"));
}

#[test]
fn calls_in_bitcode_lose_the_attributes_that_do_not_suit_them_on_any_number_of_threads() {
    let function = |i: usize| {
        let (callee, argument) = match i % 1000 {
            500 => ("@integer", "i32 nonnull 1"),
            999 => ("(...) @any", "i32 nonnull 1"),
            _ => ("(...) @any", "ptr nonnull null"),
        };
        format!("define void @f{i}() {{\n  call void {callee}({argument})\n  ret void\n}}\n")
    };
    let functions: String = (0..6000).map(function).collect();
    let bitcode = assemble(format!("declare void @integer(i32)\ndeclare void @any(...)\n{functions}"));
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let text = print(&pool.install(|| read(&bitcode)));
        let counts = ["(i32 1)", "(i32 nonnull 1)", "(ptr nonnull null)"].map(|it| text.matches(it).count());
        assert_eq!(counts, [12, 0, 5988]);
    }
}

#[test]
fn a_known_flag_with_a_new_payload_survives() {
    let text = print(&read(assemble("declare void @f(ptr attribute(103, 16))")));
    assert!(text.contains("(ptr attribute(103, 16))"));
}

#[test]
fn later_spellings_of_floats_are_read() {
    for (written, printed) in [
        ("float f0x3FB8AA3B", "float 0x3FF7154760000000"),
        ("half f0x3C00", "half 0xH3C00"),
        ("float -inf", "float 0xFFF0000000000000"),
        ("bfloat +qnan", "bfloat 0xR7FC0"),
        ("float +nan(0x3F)", "float 0x7FF80007E0000000"),
        ("double -snan(0x1)", "double 0xFFF0000000000001"),
        ("float 0.1", "float 0x3FB99999A0000000"),
        ("half 0.333333", "half 0xH3555"),
    ] {
        assert_eq!(
            print(&read(format!("@g = global {written}"))).lines().last().unwrap(),
            format!("@g = global {printed}")
        );
    }
}

fn future_module(contents: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut out = Writer::new(IR_MAGIC);
    out.enter(IDENTIFICATION_BLOCK_ID, 3);
    out.record(1, b"LLVM99.0.0");
    out.leave();
    out.enter(MODULE_BLOCK_ID, 3);
    out.record(MODULE_CODE_VERSION, &[2u8]);
    contents(&mut out);
    out.leave();
    out.finish()
}

#[test]
fn an_unknown_block_is_skipped_with_a_warning() {
    let module = read(future_module(|out| {
        out.enter(77, 3);
        out.record(1, &[1u8, 2, 3]);
        out.leave();
    }));
    assert!(module.warnings[0].contains("unknown kind 77"), "{:?}", module.warnings);
}

#[test]
fn an_unknown_record_is_an_error_that_names_the_producer() {
    let message = try_read(future_module(|out| out.record(88, &[1u8]))).unwrap_err().to_string();
    assert!(
        message.contains("record 88") && message.contains("block MODULE") && message.contains("LLVM99.0.0"),
        "{message}"
    );
}
