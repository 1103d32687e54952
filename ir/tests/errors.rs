//! Bad input gets an error that names the place and the cause.

pub mod support;

use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::{metadata, module, summary, types};
use bcforge_bitstream::tree::{Block, Record, Stream};
use bcforge_bitstream::{Entry, Reader};
use bcforge_ir::Location;
use support::*;

#[test]
fn an_error_in_text_points_at_its_cause() {
    // The error is at the `‸`.
    for (marked, cause) in [
        ("@g = global i8 ‸1.5", "floating-point number, but a value of type i8"),
        ("@g = global ptr ‸@missing", "@missing is not defined"),
        ("@g = global %t ‸zeroinitializer", "has no `zeroinitializer`"),
        ("‸%t = type { %t }", "contains itself"),
        ("‸%t = type { %t } define void @f() { alloca %t\n ret void }", "contains itself"),
        (
            "define void @f() { alloca target(\"spirv.Image\", %t)\n ret void }
             ‸%t = type { %t } define void @g() { alloca %t\n ret void }",
            "contains itself",
        ),
        ("@f = global <1 x i8> <i8 1> @g = global <1 x i16> <‸i8 1>", "of type i8"),
        ("@g = global [2 x i8] ‸[i8 1]", "an array of 1 elements"),
        ("@g = global i8 ‸udiv (i8 1, i8 2)", "no longer a constant expression"),
        ("@g = global i8 0, align ‸3", "power of two"),
        ("@g = global [1 x i8] c‸\"open", "never closed"),
        ("define void @f() { ret ‸i8 0 }", "the function returns void"),
        ("define i8 @f() { ret i8 ‸%x }", "%x is not defined"),
        ("define i8 @f(i16 %x) { ret i8 ‸%x }", "of type i16"),
        ("define void @f() { %x = add i8 1, 1\n ‸}", "does not end in a terminator"),
        ("define void @f(i8 %0) { ‸%0 = add i8 1, 1\n ret void }", "rising order"),
        ("define void @f() { %x = ‸zext i8 1 to i8\n ret void }", "cannot convert i8 to i8"),
        ("define void @f() { ‸call void @llvm.no.such()\n ret void }", "no intrinsic @llvm.no.such"),
        ("declare ‸void @llvm.va_end.p0(ptr cold)", "`cold` cannot stand on a parameter"),
        ("@g =‸\u{A0}global i8 0", "no-break space"),
        ("!0 = !{‸!1}", "!1 is not defined"),
        ("!0 = ‸!DILocation(line: 1)", "needs the field `scope`"),
        ("!0 = !DIBasicType(‸colour: 1)", "no field `colour`"),
        ("target datalayout = ‸\"e-i32:7\"", "\"i32:7\" is not valid"),
    ] {
        let error = try_read(marked.replace('‸', "")).expect_err(marked);
        assert!(error.message().contains(cause), "{marked}: {error}");
        let offset = marked.find('‸').unwrap();
        assert_eq!(error.location(), &Location::Text { offset }, "{marked}: {error}");
    }
}

#[test]
fn utf16_is_named() {
    let units: Vec<u16> = "\u{FEFF}@g = global i8 0".encode_utf16().collect();
    for (skip, to_bytes) in
        [(0, u16::to_le_bytes as fn(u16) -> [u8; 2]), (0, u16::to_be_bytes), (1, u16::to_le_bytes)]
    {
        let bytes: Vec<u8> = units[skip..].iter().copied().flat_map(to_bytes).collect();
        assert!(try_read(bytes).unwrap_err().message().contains("UTF-16"));
    }
}

#[test]
fn bitcode_that_is_cut_short_says_so() {
    let bytes = assemble("define i8 @f(i8 %x) { ret i8 %x }");
    for length in 4..bytes.len() {
        let error = try_read(&bytes[..length]).expect_err("a cut file was read");
        assert!(error.message().contains("cut short"), "at {length} of {}: {error}", bytes.len());
    }
}

#[test]
fn an_error_in_a_body_names_the_function_and_the_record() {
    let mut bytes = assemble("define i8 @victim(i8 %x) { %y = add i8 %x, %x\n ret i8 %y }");
    let (mut reader, mut fields) = (Reader::new(&bytes).unwrap(), Vec::new());
    let mut records_in_function = 0;
    while records_in_function < 2 {
        match reader.next(&mut fields).unwrap() {
            Entry::Block(block) => reader.enter(&block).unwrap(),
            Entry::Record(_) if reader.block_id() == Some(FUNCTION_BLOCK_ID) => records_in_function += 1,
            _ => {}
        }
    }
    // The record of the `add` ends in four bits for its operation. There is no operation 15.
    let (start, end) = (reader.item_start(), reader.position() as usize);
    (end - 4..end).for_each(|bit| bytes[bit / 8] |= 1 << (bit % 8));
    let message = try_read(bytes).unwrap_err().to_string();
    let place =
        format!("at bit {start}, block FUNCTION, record INST_BINOP, function @victim; written by bcforge");
    assert!(message.starts_with("the operation 15 is unknown") && message.contains(&place), "{message}");
}

/// The bitcode for `text`, with the records of one block ID and code edited.
fn edited(text: &str, place: (u32, u32), edit: fn(&mut Record)) -> Vec<u8> {
    fn visit(block: &mut Block, place: (u32, u32), edit: fn(&mut Record)) {
        let id = block.id;
        block.records_mut().filter(|record| (id, record.code) == place).for_each(edit);
        block.blocks_mut().for_each(|inner| visit(inner, place, edit));
    }
    let mut stream = Stream::read(&assemble(text)).unwrap();
    stream.blocks.iter_mut().for_each(|block| visit(block, place, edit));
    stream.write().unwrap()
}

fn refusal_after_edit(text: &str, place: (u32, u32), edit: fn(&mut Record)) -> String {
    try_read(edited(text, place, edit)).map(drop).unwrap_err().message().to_owned()
}

#[test]
fn a_location_may_come_as_an_attachment() {
    let text = |kind: &str| {
        format!(
            "define void @f() {{ fence acquire, !dbg !1\n ret void, !{kind} !2 }}
            !0 = distinct !DISubprogram()
            !1 = !DILocation(line: 1, scope: !0)
            !2 = !DILocation(line: 2, scope: !0)
            !3 = !{{i32 2, !\"Debug Info Version\", i32 3}}
            !llvm.module.flags = !{{!3}}"
        )
    };
    let place = (METADATA_ATTACHMENT_ID, metadata::METADATA_ATTACHMENT);
    let bytes = edited(&text("other"), place, |record| record.fields[1] = 0);
    let printed = print(&read(bytes));
    assert!(printed.contains("ret void, !dbg") && printed.contains("line: 2"), "{printed}");
    assert_same_text(&printed, &print(&read(assemble(text("dbg")))));
}

#[test]
fn bitcode_that_text_could_not_say_is_refused() {
    const EXTERN_WEAK: u64 = 7;
    let [variable, function] = [module::MODULE_CODE_GLOBALVAR, module::MODULE_CODE_FUNCTION];
    let weaken = |record: &mut Record| record.fields[5] = EXTERN_WEAK;
    for (text, code) in [("@g = global i8 0", variable), ("define void @f() { ret void }", function)] {
        assert_eq!(
            refusal_after_edit(text, (MODULE_BLOCK_ID, code), weaken),
            "a definition cannot be `extern_weak`"
        );
    }

    let (half, void) =
        ((TYPE_BLOCK_ID_NEW, types::TYPE_CODE_HALF), |it: &mut Record| it.code = types::TYPE_CODE_VOID);
    assert_eq!(
        refusal_after_edit("@g = external global half", half, void),
        "a global variable cannot have this type"
    );
    let text = "@g = global i8 0 @a = alias half, ptr @g";
    assert_eq!(refusal_after_edit(text, half, void), "an alias or ifunc cannot be of type void");
    let text = "@g = global ptr getelementptr (half, ptr @g, i64 1)";
    assert_eq!(refusal_after_edit(text, half, void), "the type to index must have a size");

    // The name is made to refer forward, to the tuple.
    let text = "!n = !{!0} !0 = !{!1} !1 = !DIBasicType(name: \"int\")";
    let place = (METADATA_BLOCK_ID, metadata::METADATA_BASIC_TYPE);
    assert_eq!(
        refusal_after_edit(text, place, |record| record.fields[2] = 3),
        "a name in a debug-info node is not a string"
    );

    let text = "define void @f() { ret void }
        ^0 = module: (path: \"\", hash: (0, 0, 0, 0, 0))
        ^1 = gv: (name: \"f\", summaries: (function: (module: ^0, flags: (linkage: external), insts: 1,
            calls: ((callee: ^1, hotness: hot)))))";
    let place = (GLOBALVAL_SUMMARY_BLOCK_ID, summary::FS_PERMODULE_PROFILE);
    assert!(
        refusal_after_edit(text, place, |record| *record.fields.last_mut().unwrap() = 5).contains("hotness")
    );
}

#[test]
fn no_name_in_the_string_table_may_hold_a_zero_byte() {
    for text in ["@marked = global i8 0", "$marked = comdat any\n@g = global i8 0, comdat($marked)"] {
        let mut bytes = assemble(text);
        let name = bytes.windows(6).position(|window| window == b"marked").unwrap();
        bytes[name + 2] = 0;
        assert_eq!(try_read(bytes).map(drop).unwrap_err().message(), "a name cannot hold a zero byte");
    }
}
