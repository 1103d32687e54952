//! What each construct becomes for an older LLVM, and what is refused.

pub mod support;

use bcforge_ir::downgrade::{self, Written};
use bcforge_ir::{Error, LlvmVersion, Location};
use support::*;

const SAMPLE: &str = include_str!("downgrade.ll");

fn version(number: u8) -> LlvmVersion {
    LlvmVersion::new(number).unwrap()
}

fn write(text: &str, number: u8) -> Result<Written, Error> {
    downgrade::write(read(text), version(number))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
}

#[test]
fn equivalents_upgrade_to_what_they_stood_for() {
    for number in 14..22 {
        let text = print(&read(write(SAMPLE, number).unwrap().bitcode));
        let kept = [
            "ptr captures(none)",
            "memory(argmem: read)",
            "#dbg_declare(ptr %slot",
            "size: 32",
            "DW_LANG_Rust",
        ];
        assert_has(&text, &kept);
        assert_eq!(text.contains("alloc-variant-zeroed"), text.contains("allockind"));
        assert_has(&text, &["(ptr align 8 ", "\"!i\"()", "i32 8, !\"PIC Level\""]);
    }
}

#[test]
fn for_the_latest_version_nothing_changes() {
    assert_eq!(write(SAMPLE, 22).unwrap().bitcode, assemble(SAMPLE));
}

#[test]
fn dropped_hints_are_listed() {
    let dropped = |number: u8| -> Vec<String> {
        write(SAMPLE, number).unwrap().dropped.iter().map(|it| format!("{} {}", it.what, it.since)).collect()
    };
    assert_eq!(dropped(21), ["the field `dataSize` of `!DIBasicType` 22"]);
    assert_has(&dropped(17).join("\n"), &["the flag `disjoint` on `or` 18", "the attribute `captures` 21"]);
}

#[test]
fn a_refusal_names_the_construct_the_function_and_the_first_version() {
    let in_function = |body: &str| format!("define void @f(ptr %p) {{\n‸{body}\nret void\n}}");
    let on_x86 = |body: &str| {
        format!("{}\n{}", SAMPLE.lines().take(3).collect::<Vec<_>>().join("\n"), in_function(body))
    };
    for (marked, since, what) in [
        (in_function("call i64 @llvm.readsteadycounter()"), 19, "this call of llvm.readsteadycounter"),
        (in_function("call void @llvm.va_end(ptr addrspace(5) null)"), 19, "this call of llvm.va_end"),
        (in_function("call preserve_nonecc void %p()"), 19, "the calling convention preserve_nonecc"),
        (in_function("call void %p() [\"kcfi\"(i32 1)]"), 16, "the operand bundle \"kcfi\""),
        (in_function("load target(\"spirv.Image\"), ptr %p"), 16, "the type target(\"spirv.Image\")"),
        (in_function("store ptr ptrauth (ptr @f, i32 0), ptr %p"), 19, "a `ptrauth` constant"),
        (
            in_function("alloca i8, addrspace(5)"),
            15,
            "an alloca outside the data layout's address space for them",
        ),
        (on_x86("alloca { i8, i128 }"), 18, "today's layout of { i8, i128 }"),
    ] {
        let text = marked.replace('‸', "");
        let error = write(&text, since - 1).unwrap_err();
        let end =
            format!("cannot be written for LLVM {}: the first version that has it is {since}", since - 1);
        assert_eq!(error.message(), format!("in @f, {what} {end}"));
        assert_eq!(error.location(), &Location::Text { offset: marked.find('‸').unwrap() });
        write(&text, since).unwrap();
    }
}

#[test]
fn obstacles_are_named_with_their_first_versions() {
    let obstacles = |bitcode: &[u8], number: u8| -> String {
        downgrade::obstacles(bitcode, version(number)).unwrap().iter().map(|it| format!("{it}\n")).collect()
    };
    let today = assemble(SAMPLE);
    assert_eq!(obstacles(&today, 22), "");
    let expected = [
        "the attribute `captures` (kind 102), since LLVM 20",
        "`atomicrmw usub_sat`, since LLVM 20",
        "`#dbg_declare` records, since LLVM 19",
        "the intrinsic llvm.scmp, since LLVM 19",
        "this form of the intrinsic llvm.lifetime.start, since LLVM 22",
        "today's record for `!DIBasicType`, since LLVM 22",
    ];
    assert_has(&obstacles(&today, 18), &expected);
    assert_has(&obstacles(&write(SAMPLE, 15).unwrap().bitcode, 14), &["opaque pointers, since LLVM 15"]);
    for number in 14..22 {
        assert_eq!(obstacles(&write(SAMPLE, number).unwrap().bitcode, number), "");
    }
}

#[test]
#[ignore = "needs LLVM 14, 16 and 19"]
fn the_old_tools_see_the_old_forms() {
    let shown = |number: u8| {
        String::from_utf8(run(&format!("llvm-dis-{number}"), &[], write(SAMPLE, number).unwrap().bitcode))
            .unwrap()
    };
    let typed = [
        "i64:64-f80:128",
        "@wide = global i128 1, align 16",
        "{ i32 1, void ()* @start, i8* null }",
        "%pair { i32 1, i8* bitcast (void ()* @start to i8*) }",
        "declare i32 @count(i8* nocapture, i8*)",
        "{ argmemonly readonly }",
        "\"i\"(i8* blockaddress(@start, %far))",
        "@llvm.lifetime.start.p0i8(i64 16, i8* ",
        "@llvm.va_start(i8* ",
        "@llvm.dbg.declare(metadata %pair* %slot",
        "call void @copy(%pair* sret(%pair) %slot, %pair* byval(%pair) ",
        "@llvm.masked.load.v2i32.p0v2i32(<2 x i32>* ",
        "!{i32 0, i32 9}",
        "call float @tanf(",
        "!{i32 7, !\"PIC Level\", i32 2}",
    ];
    assert_has(&shown(14), &typed);
    assert_has(&shown(16), &["memory(readwrite, argmem: read, inaccessiblemem: read)", "cmpxchg ptr %own"]);
    assert_has(&shown(19), &["range(i32 0, 9)", "or disjoint", "getelementptr nuw (", "@llvm.scmp.i8.i32"]);
}
