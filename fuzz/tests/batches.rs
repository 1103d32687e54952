//! Printing a module while it is read gives the text of the whole module, or gives up.

use bcforge_fuzz::properties::{self, check_batches};
use bcforge_fuzz::{damage, generate, seeded_bytes};
use bcforge_ir::bitcode;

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

#[test]
fn a_body_that_concerns_the_rest_ends_the_batches() {
    let bodies = [
        "br label %next\n next: store ptr blockaddress(@last, %next), ptr null",
        "store i8 0, ptr null, !heapallocsite !{}",
        "store i8 0, ptr null, !DIAssignID !0",
        "%slot = alloca %0",
    ];
    for body in bodies {
        let last = format!(
            "%0 = type {{}}\n define void @last() {{ {body}\n ret void }}\n !0 = distinct !DIAssignID()"
        );
        assert!(!check_batches(&assembled(&(many_functions(100) + &last))), "{body}");
    }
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
