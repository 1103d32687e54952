//! Printing a module while it is read gives the text of the whole module, or gives up.

use std::io::Write;
use std::process::{Command, Stdio};

use bcforge_bitstream::codes::block::FUNCTION_BLOCK_ID;
use bcforge_bitstream::tree::{Node, Stream};
use bcforge_fuzz::properties::{self, check_batches};
use bcforge_fuzz::{damage, generate, seeded_bytes};
use bcforge_ir::{ReadOptions, bitcode};

fn assembled(text: &str) -> Vec<u8> {
    bitcode::write(&properties::read(text.as_bytes()).unwrap()).unwrap()
}

/// Each function is the first to use a structure, a constant, a node and a group of attributes. The structures stand
/// in the file in another order than the text gives them.
fn many_functions(count: usize) -> String {
    let mut text = String::from("declare void @g()\n");
    for n in 0..count {
        let adds: String =
            (0..40).map(|k| format!("%v{} = add i64 %v{k}, {}\n", k + 1, n * 40 + k)).collect();
        text += &format!(
            "%outer{n} = type {{ %inner{n} }}
            %inner{n} = type {{ i8 }}
            define i64 @f{n}(i64 %v0) {{
              %slot = alloca %outer{n}, !note !{{!\"{n}\"}}
              call void @g() \"n\"=\"{n}\"
              {adds}
              ret i64 %v40
            }}\n"
        );
    }
    text
}

#[test]
fn many_batches_give_the_same_text_on_any_number_of_threads() {
    let bytes = assembled(&many_functions(1000));
    for threads in [1, 2] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| check_batches(&bytes)));
    }
}

#[test]
fn late_bodies_are_upgraded() {
    let text = "declare void @g(i32)
        define void @f(i1 %c) {
          call void @g(i32 nonnull 0) strictfp
          br i1 %c, label %end, label %end, !prof !{!\"branch_weights\", i32 1}
        end:
          ret void
        }";
    let bytes = assembled(text);
    let whole = properties::print(&properties::read(&bytes).unwrap());
    assert!(["nonnull", "strictfp", "!prof"].iter().all(|old| !whole.contains(old)), "{whole}");
    assert!(check_batches(&bytes));
}

/// The declarations allow batches, but the bodies do not.
#[track_caller]
fn assert_gives_up_late(bytes: &[u8]) {
    assert!(bitcode::LazyModule::open(bytes, &ReadOptions::default()).unwrap().suits_batches());
    assert!(!check_batches(bytes));
}

#[test]
fn what_shows_only_after_the_declarations_ends_the_batches() {
    let endings = [
        "define ptr @last() { br label %next\n next: ret ptr blockaddress(@last, %next) }",
        "define void @last() { ret void, !heapallocsite !{} }",
        "%unused = type {}\n declare !note !{%unused poison} void @last()",
    ];
    for ending in endings {
        assert_gives_up_late(&assembled(&(many_functions(100) + ending)));
    }
}

#[test]
fn a_block_that_is_skipped_in_a_body_ends_the_batches() {
    let mut stream = Stream::read(&assembled(&many_functions(2))).unwrap();
    let inner = stream.blocks.iter_mut().flat_map(|block| block.blocks_mut());
    let body = inner.filter(|block| block.id == FUNCTION_BLOCK_ID).last().unwrap();
    let mut unknown = body.blocks().next().unwrap().clone();
    unknown.id = 99;
    unknown.nodes.clear();
    body.nodes.push(Node::Block(unknown));
    assert_gives_up_late(&stream.write().unwrap());
}

/// LLVM puts the nodes that one function uses in that function's block.
#[test]
#[ignore = "needs LLVM 22"]
fn nodes_in_the_bodies_are_printed_unless_they_are_debug_info() {
    let by_llvm = |text: String| {
        let mut child =
            Command::new("llvm-as-22").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        child.wait_with_output().unwrap().stdout
    };
    assert!(check_batches(&by_llvm(many_functions(300))));
    let last = "define void @last() { ret void, !note !DIBasicType() }";
    assert_gives_up_late(&by_llvm(many_functions(300) + last));
}

#[test]
fn generated_and_damaged_modules_agree() {
    let mut printed = 0;
    for data in (0..100).map(|seed| seeded_bytes(seed, 3000)) {
        let mut module = properties::read(generate::module(&data).as_bytes()).unwrap();
        bcforge_ir::upgrade::strip_debug_info(&mut module);
        module.named_metadata.clear();
        printed += usize::from(check_batches(&bitcode::write(&module).unwrap()));
    }
    assert!(printed >= 10, "{printed}");

    let bytes = assembled(&many_functions(2));
    let damaged = (0..1000).filter_map(|seed| damage::record(&bytes, &seeded_bytes(seed, 32)));
    assert!(damaged.filter(|bytes| check_batches(bytes)).count() >= 100);
}
