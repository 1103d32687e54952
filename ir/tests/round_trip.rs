//! Modules come back from text and from bitcode as they went in.

pub mod support;

use bcforge_ir::bitcode::{self, LazyModule};
use bcforge_ir::{NodeKind, ReadOptions};
use support::*;

#[test]
fn text_prints_as_it_was_written() {
    for text in modules() {
        assert_same_text(&print(&read(&text)), &text);
    }
}

#[test]
fn bitcode_holds_all_that_text_does() {
    for text in modules() {
        let bytes = assemble(&text);
        assert_same_text(&print(&read(&bytes)), &text);
        assert_eq!(bitcode::write(&read(&bytes)).unwrap().len(), bytes.len());
    }
}

#[test]
fn the_fixtures_have_every_kind_of_node() {
    let all = modules().concat();
    for kind in NodeKind::ALL {
        assert!(all.contains(&format!("!{}", kind.keyword())), "{kind:?}");
    }
}

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    for text in modules() {
        let saved = format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n"));
        assert_same_text(&print(&read(saved)), &text);
    }
}

#[test]
fn a_use_list_order_permutes_the_predecessors() {
    let function = |directive: &str| {
        format!(
            "define void @f(i1 %c) {{\na: br i1 %c, label %b, label %end\nb: br label %end\nend: ret void\n{directive} }}"
        )
    };
    assert!(print(&read(function(""))).contains("; preds = %b, %a"));
    let permuted = function("uselistorder label %end, { 1, 0 }");
    assert!(print(&read(&permuted)).contains("; preds = %a, %b"));
    assert!(print(&read(assemble(&permuted))).contains("; preds = %a, %b"));
}

#[test]
fn equal_nodes_merge_and_a_node_that_holds_itself_is_distinct() {
    let text =
        print(&read("!n = !{!0, !1, !4}\n!0 = !{!2}\n!1 = !{!3}\n!2 = !{i8 1}\n!3 = !{i8 1}\n!4 = !{!4}"));
    assert!(
        text.ends_with("!n = !{!0, !0, !2}\n\n!0 = !{!1}\n!1 = !{i8 1}\n!2 = distinct !{!2}\n"),
        "{text}"
    );
}

#[test]
fn constant_expressions_fold_as_in_llvm() {
    for (written, folded) in [
        ("i8 trunc (i32 513 to i8)", "i8 1"),
        ("i64 add (i64 ptrtoint (ptr @g to i64), i64 0)", "i64 ptrtoint (ptr @g to i64)"),
        ("i64 xor (i64 5, i64 ptrtoint (ptr @g to i64))", "i64 xor (i64 ptrtoint (ptr @g to i64), i64 5)"),
        ("i16 trunc (i64 ptrtoint (ptr @g to i64) to i16)", "i16 ptrtoint (ptr @g to i16)"),
        ("ptr getelementptr ([2 x i8], ptr @g, i64 0, i64 0)", "ptr @g"),
        ("float bitcast (i32 1065353216 to float)", "float 1.000000e+00"),
        ("i8 extractelement (<2 x i8> <i8 3, i8 4>, i32 2)", "i8 poison"),
        ("<2 x i8> insertelement (<2 x i8> <i8 3, i8 4>, i8 3, i32 1)", "<2 x i8> splat (i8 3)"),
        ("[2 x i8] [i8 104, i8 105]", "[2 x i8] c\"hi\""),
        ("{ i8, ptr } { i8 0, ptr null }", "{ i8, ptr } zeroinitializer"),
    ] {
        let text = print(&read(format!("@g = global {written}")));
        assert_eq!(text.lines().last().unwrap(), format!("@g = global {folded}"));
    }
}

#[test]
fn text_that_starts_like_an_earlier_type_or_constant_is_read_whole() {
    let globals = [
        ("<{ <2 x i8>, i8 }> zeroinitializer", "<{ <2 x i8>, i8 }> zeroinitializer"),
        ("<{ <2 x i8>, i16 }> zeroinitializer", "<{ <2 x i8>, i16 }> zeroinitializer"),
        ("<2 x /* > */ i8> <i8 1, /* > */ i8 2>", "<2 x i8> <i8 1, i8 2>"),
        ("<2 x /* > */ i16> zeroinitializer", "<2 x i16> zeroinitializer"),
        ("<2 x i8> <i8 1, /* > */ i8 3>", "<2 x i8> <i8 1, i8 3>"),
        ("<2 x i8> splat (i8 trunc (i16 1 to i8))", "<2 x i8> splat (i8 1)"),
        ("float 1.5", "float 1.500000e+00"),
        ("half 1.5", "half 0xH3E00"),
    ];
    let lines = || globals.iter().cycle().take(2 * globals.len()).enumerate();
    let written: String = lines().map(|(n, (text, _))| format!("@{n} = global {text}\n")).collect();
    let expected: String = lines().map(|(n, (_, text))| format!("@{n} = global {text}\n")).collect();
    let printed = print(&read(written));
    assert!(printed.ends_with(&expected), "{printed}");
}

#[test]
fn a_lazy_module_reads_only_the_bodies_that_are_asked_for() {
    let bytes = assemble("define internal i8 @one() { ret i8 1 }\ndefine i8 @two() { ret i8 2 }");
    let mut lazy = LazyModule::open(&bytes, &ReadOptions::default()).unwrap();
    let [one, two] = [b"one", b"two"].map(|name| lazy.module().global_named(name).unwrap());
    lazy.load(&[two]).unwrap();
    let bodies = &lazy.module().bodies;
    assert!(bodies.is_defined(one) && bodies.get(one).is_none() && bodies.get(two).is_some());
    assert!(bitcode::write(lazy.module()).unwrap_err().message().contains("@one"));
    let text = print(&lazy.finish_as_loaded().unwrap());
    assert!(text.contains("declare dso_local i8 @one()") && text.contains("ret i8 2"), "{text}");
}

#[test]
fn many_functions_come_back_in_order_from_many_threads() {
    let body = (1..60)
        .map(|n| format!("  %{} = add i32 %{}, {n}\n", n + 1, if n == 1 { 0 } else { n }))
        .collect::<String>();
    let functions = (0..400).map(|n| format!("\ndefine i32 @f{n}(i32 %0) {{\n{body}  ret i32 {n}\n}}\n"));
    let text =
        format!("; ModuleID = '<stdin>'\nsource_filename = \"<stdin>\"\n{}", functions.collect::<String>());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert_same_text(&pool.install(|| print(&read(assemble(&text)))), &text);
}

#[test]
fn a_relocation_after_a_landing_pad_names_its_pointers() {
    let function = |name: &str| {
        format!(
            r#"define void @{name}(ptr %{name}) gc "statepoint-example" personality ptr null {{
              invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
                i64 0, i32 0, ptr elementtype(void ()) null, i32 0, i32 0, i32 0, i32 0)
                [ "gc-live"(ptr %{name}) ] to label %done unwind label %pad
            done:
              ret void
            pad:
              %token = landingpad token cleanup
              call ptr @llvm.experimental.gc.relocate.p0(token %token, i32 0, i32 0)
              ret void
            }}"#
        )
    };
    let printed = print(&read(function("f") + &function("g")));
    assert!(printed.contains("; (%f, %f)") && printed.contains("; (%g, %g)"), "{printed}");
}

#[test]
fn plain_locations_and_others_keep_their_numbers_in_any_order() {
    let tails = ["", ", isImplicitCode: true", ", atomGroup: 18446744073709551615, atomRank: 255", "", ""];
    for first in 0..tails.len() {
        let nodes =
            Vec::from_iter(tails.iter().cycle().skip(first).take(tails.len()).zip(0..).map(|(tail, n)| {
                format!("!{} = !DILocation(line: {}, column: 65535, scope: !0{tail})\n", n + 1, u32::MAX - n)
            }));
        let fences: String = (1..=nodes.len()).map(|n| format!("fence seq_cst, !dbg !{n}\n")).collect();
        let text = format!(
            "define void @f() !dbg !0 {{ {fences} ret void }}\n!0 = distinct !DISubprogram()\n{}
             !llvm.module.flags = !{{!9}} !9 = !{{i32 2, !\"Debug Info Version\", i32 3}}",
            nodes.concat()
        );
        let printed = print(&read(assemble(&text)));
        assert_eq!(printed.matches("line: 429496729").count(), tails.len(), "{printed}");
        assert_same_text(&printed, &print(&read(&text)));
    }
}
