//! What is too deep or would expand too far is refused at once, and what is merely long is fine.

pub mod support;

use std::fmt::Write;

use bcforge_bitstream::codes::block::*;
use bcforge_bitstream::codes::{constants, function, metadata, module, types};
use bcforge_bitstream::{IR_MAGIC, Writer};
use support::*;

#[track_caller]
fn assert_refused(input: impl AsRef<[u8]>, cause: &str) {
    let error = try_read(input).map(drop).unwrap_err();
    assert!(error.message().contains(cause), "{error}");
}

fn module_of(contents: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut out = Writer::new(IR_MAGIC);
    out.enter(MODULE_BLOCK_ID, 3);
    out.record(module::MODULE_CODE_VERSION, &[1u8]);
    contents(&mut out);
    out.leave();
    out.finish()
}

fn block(out: &mut Writer, id: u32, records: impl IntoIterator<Item = (u32, Vec<u64>)>) {
    out.enter(id, 3);
    records.into_iter().for_each(|(code, fields)| out.record(code, &fields));
    out.leave();
}

#[test]
fn deep_nesting_in_text_is_refused() {
    let nested =
        |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(5000), close.repeat(5000));
    assert_refused(format!("@g = external global {}", nested("[1 x ", "i8", "]")), "nested deeper");
    assert_refused(format!("@g = global i8 {}", nested("add (i8 1, i8 ", "1", ")")), "nested deeper");
    assert_refused(format!("!0 = {}", nested("!{", "", "}")), "nested deeper");
    assert_refused(format!("^0 = gv: {}", nested("(", "", ")")), "nested deeper");
    assert_refused(
        (0..5000).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect::<String>(),
        "nested deeper",
    );
}

#[test]
fn nesting_within_the_limit_round_trips() {
    let text = print(&read(format!("@g = external global {}i8{}", "[1 x ".repeat(200), "]".repeat(200))));
    assert_same_text(&print(&read(assemble(&text))), &text);
}

#[test]
fn sharing_that_doubles_at_each_level_is_refused() {
    let aliases = (0..60).map(|n| format!("%t{} = type [1 x {{ %t{n}, %t{n} }}]\n", n + 1));
    assert_refused(format!("%t0 = type i8\n{}", aliases.collect::<String>()), "expands");
    let pairs = (0..60).map(|n| (types::TYPE_CODE_STRUCT_ANON, vec![0, n, n]));
    let table = [(types::TYPE_CODE_INTEGER, vec![8])].into_iter().chain(pairs);
    assert_refused(module_of(|out| block(out, TYPE_BLOCK_ID_NEW, table)), "expands");
}

#[test]
fn huge_vectors_and_integers_from_a_few_bytes_are_refused() {
    assert_refused("@g = global <4000000000 x i8> splat (i8 1)", "expands");
    assert_refused((1..99).map(|n| format!("@g{n} = global i8000000 -{n}\n")).collect::<String>(), "expands");
    let splat = module_of(|out| {
        block(
            out,
            TYPE_BLOCK_ID_NEW,
            [(types::TYPE_CODE_INTEGER, vec![8]), (types::TYPE_CODE_VECTOR, vec![4_000_000_000, 0])],
        );
        block(
            out,
            CONSTANTS_BLOCK_ID,
            [(constants::CST_CODE_SETTYPE, vec![1]), (constants::CST_CODE_INTEGER, vec![2])],
        );
    });
    assert_refused(splat, "expands");
}

#[test]
fn counts_that_the_file_could_not_fill_are_refused() {
    assert_refused(
        module_of(|out| block(out, METADATA_BLOCK_ID, [(metadata::METADATA_NODE, vec![400_000_000])])),
        "no metadata",
    );
    let blocks = module_of(|out| {
        block(
            out,
            TYPE_BLOCK_ID_NEW,
            [(types::TYPE_CODE_VOID, vec![]), (types::TYPE_CODE_FUNCTION, vec![0, 0])],
        );
        out.record(module::MODULE_CODE_FUNCTION, &[1u8, 0, 0, 0, 0, 0, 0, 0]);
        block(out, FUNCTION_BLOCK_ID, [(function::FUNC_CODE_DECLAREBLOCKS, vec![400_000_000])]);
    });
    assert_refused(blocks, "more blocks than");
}

#[test]
fn long_chains_of_metadata_and_of_blocks_do_not_overflow_the_stack() {
    const LENGTH: usize = 30_000;
    let mut text = String::from("define void @f() {\n");
    (0..LENGTH).for_each(|n| writeln!(text, "br label %{}", n + 1).unwrap());
    text += "ret void\n}\n!n = !{!0}\n";
    (0..LENGTH).for_each(|n| writeln!(text, "!{n} = !{{!{}}}", n + 1).unwrap());
    writeln!(text, "!{LENGTH} = !{{}}").unwrap();
    assert!(print(&read(assemble(text))).ends_with(&format!("!{LENGTH} = !{{}}\n")));
}
