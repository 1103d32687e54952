//! The parser and the printer have short ways for what they have met before. These give what the long ways give.

pub mod support;

use bcforge_ir::text::Formatter;
use bcforge_ir::{Location, NodeKind};
use support::*;

/// The text with a different comment on each line, so that no line repeats.
fn without_repeats(text: &str) -> String {
    text.lines().enumerate().map(|(number, line)| format!("{line} ; {number}\n")).collect()
}

/// Each definition of the text, four times over. The copies get new names.
fn with_copies(text: &str) -> String {
    let mut all = text.to_owned();
    for (number, definition) in text.split("\ndefine ").skip(1).enumerate() {
        let (head, rest) = definition.split_once('@').unwrap();
        let rest = &rest[rest.find('(').unwrap()..rest.find("\n}").unwrap() + 2];
        if !rest.contains("comdat") && !rest.contains("blockaddress") {
            all.extend((0..3).map(|copy| format!("\ndefine {head}@copy.{number}.{copy}{rest}\n")));
        }
    }
    all
}

/// A function with `line` four times, and then `last`.
fn after_repeats(line: &str, last: &str) -> String {
    let lines: String =
        (0..4).map(|number| format!("  {}\n", line.replace('?', &number.to_string()))).collect();
    let declarations = "declare void @g(i32)\n!0 = !{}\n!1 = !{i8 1}\nattributes #0 = { cold }";
    format!(
        "define void @f(i32 %a, i32 %b, i64 %c, ptr %p) {{\n{lines}  {last}\n  ret void\n}}\n{declarations}\n"
    )
}

#[test]
fn repeated_functions_are_parsed_as_fresh_ones() {
    for text in modules().iter().map(|text| with_copies(text)) {
        let expected = print(&read(without_repeats(&text)));
        assert_same_text(&print(&read(&text)), &expected);
        assert_same_text(&print(&read(text.replace('\n', "\r\n"))), &expected);
    }
}

#[test]
fn a_familiar_line_takes_its_own_values_and_may_go_on() {
    for (line, last, expected) in [
        (
            "%r? = add i32 %a, %a",
            "%r = add i32 %b, %later\n  %later = add i32 %r, %a",
            "%r = add i32 %b, %later",
        ),
        ("%r? = load i32, ptr %p", "%r = load i32, ptr %p\n  , align 64", "%r = load i32, ptr %p, align 64"),
        ("call void @g(i32 %a)", "call void @g(i32 %b)\n  #0", "call void @g(i32 %b) #0"),
        ("call void @g(i32 %a)", "call void @g(i32 %b)\n  cold", "call void @g(i32 %b) #0"),
        ("call void @g(i32 %a) #0", "call void @g(i32 %b) #0", "call void @g(i32 %b) #0"),
        ("call void @g(i32 %a), !x !0", "call void @g(i32 %b), !x !1", "call void @g(i32 %b), !x !1"),
        ("call void asm \"%a\", \"\"()", "call void asm \"%b\", \"\"()", "call void asm \"%b\", \"\"()"),
        ("store i32 %a, ptr %p ; %a", "store i32 %b, ptr %p ; %c", "store i32 %b, ptr %p, align 4"),
    ] {
        let text = print(&read(after_repeats(line, last)));
        assert!(text.contains(&format!("  {expected}\n")), "{expected} is not in:\n{text}");
    }
}

#[test]
fn a_fault_in_a_familiar_line_has_its_message_and_its_place() {
    for (last, culprit) in [
        ("%r = add i32 %a, %c, !x !0", "%c"),
        ("%r = add i32 %a, %missing, !x !0", "%missing"),
        ("%r = add i32 %a, %b, !x !7", "!7"),
        ("%r = add i32 %a, %b, !x !4294967296", "!4294967296"),
        ("%r0 = add i32 %a, %b, !x !0", "%r0"),
    ] {
        let text = after_repeats("%r? = add i32 %a, %b, !x !0", last);
        let error = try_read(&text).unwrap_err();
        assert_eq!(error.message(), try_read(without_repeats(&text)).unwrap_err().message());
        assert_eq!(error.location(), &Location::Text { offset: text.rfind(culprit).unwrap() }, "{last}");
    }
}

#[test]
fn a_familiar_line_needs_an_equals_sign_exactly_after_a_name() {
    for (line, last, message) in [
        ("%r?= add i32 %a, 2", "= add i32 %a, 2", "expected an instruction, found `=`"),
        ("add i32 %a, 2", "%\"r\"add i32 %a, 2", "expected `=`, found `add`"),
    ] {
        assert_eq!(try_read(after_repeats(line, last)).unwrap_err().message(), message);
    }
}

#[test]
fn of_equal_nodes_the_first_gives_the_place() {
    let text = "!n = !{!2}\n!0 = distinct !{!9}\n!1 = !{!0}\n!2 = !{!0}\n!3 = !{!0}\n!9 = !{}\n";
    let module = read(text);
    assert_eq!(module.ctx.metadata.position(module.named_metadata[0].nodes[0]), text.find("!1 ="));
}

#[test]
fn a_familiar_return_is_checked_against_its_own_function() {
    let function = |(number, ty)| format!("define {ty} @f{number}() {{\n  ret i8 0\n}}\n");
    let text: String = ["i8", "i8", "i8", "i16", "i8"].into_iter().enumerate().map(function).collect();
    assert_eq!(try_read(text).unwrap_err().message(), "this returns i8, but the function returns i16");
}

#[test]
fn whole_modules_print_each_line_as_it_prints_alone() {
    for module in modules().iter().map(|text| read(with_copies(text))) {
        let (text, formatter) = (print(&module), Formatter::new(&module));
        let mut rest = &text[..];
        for (id, body) in module.definitions() {
            for line in formatter.insts(id, &body.all_insts().collect::<Vec<_>>()) {
                rest = rest.split_once(&format!("\n  {line}")).unwrap_or_else(|| panic!("{line}")).1;
                assert!(rest.starts_with('\n') || rest.starts_with(" ; ("), "{line}");
            }
        }
        let nodes = (0..module.ctx.metadata.count() as u32).map(bcforge_ir::NodeId::from_u32);
        for node in nodes.filter(|&node| module.ctx.metadata.kind(node) != NodeKind::Expression) {
            let line = formatter.node(node);
            assert!(line.starts_with("<badref>") || text.contains(&format!("\n{line}\n")), "{line}");
        }
    }
}

#[test]
fn equal_nodes_merge_however_far_apart_they_are() {
    let count = 5000;
    let chain =
        |first: u32| (first..first + count).map(|number| format!("!{} = !{{!{number}}}\n", number + 1));
    let mut text = format!("!n = !{{!{count}, !{}}}\n!0 = !{{}}\n!{} = !{{}}\n", 2 * count + 1, count + 1);
    text.extend(chain(0).chain(chain(count + 1).rev()));
    assert!(print(&read(text)).contains("!n = !{!0, !0}\n"));
}

#[test]
fn a_list_may_end_in_any_string() {
    let long = "x".repeat(40_000);
    let strings = ["", "a", "quote \\22", "sixteen and more\\0A", "\\\\", &long, &long[..250]];
    let lists = strings.iter().enumerate().map(|(number, text)| {
        let (first, second) = (2 * number, 2 * number + 1);
        format!("!{first} = distinct !{{!{first}, !{second}, !\"{text}\"}}\n!{second} = !{{!\"{text}\"}}\n")
    });
    let roots = Vec::from_iter((0..strings.len()).map(|number| format!("!{}", 2 * number))).join(", ");
    let nodes = format!("!all = !{{{roots}}}\n\n{}", lists.collect::<String>());
    assert!(print(&read(&nodes)).ends_with(&nodes));
}

/// The module's text, or its fault with the text from there on. Tabs count as spaces.
fn outcome(text: &str) -> Result<String, (String, String)> {
    try_read(text).map(|module| print(&module)).map_err(|error| {
        let Location::Text { offset } = *error.location() else { panic!("{error} has no place") };
        (error.message().to_owned(), text[offset..].replace('\t', " "))
    })
}

#[test]
fn metadata_in_the_spelling_of_llvm_is_parsed_as_in_any_other() {
    for (node, is_sound) in [
        ("!{!1, !2, !0, null, !1, i8 1, !2}", true),
        ("!{!1, !2, !9}", false),
        ("!{!1, !2x}", false),
        ("!{!1, !4294967296}", false),
        ("!DILocation(line: 4294967295, column: 65535, scope: !1, inlinedAt: !2)", true),
        ("!DILocation(line: 1, column: 65536, scope: !1)", false),
        ("!DILexicalBlock(scope: !1, file: !2, line: 4294967295, column: 65535)", true),
        ("!DILexicalBlock(scope: !1, column: 7, file: !2, line: 3)", true),
        ("!DILexicalBlock(scope: !1, file: null, line: u0x10, column: 007)", true),
        ("!DILexicalBlock(line: 3, scope: !1, file: !2, line: 4)", false),
        ("!DILexicalBlock(scope: !1, file: !9)", false),
        ("!DILexicalBlock(scope: !1, line: 3.5)", false),
        ("!DILexicalBlock(scope: !1, line: 4294967296)", false),
        ("!DILexicalBlock(scope: !1, line: 3, column: 65536)", false),
        ("!DILexicalBlock(scope: !1, lines: 3)", false),
        ("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !1, dwarfAddressSpace: 4294967295)", true),
    ] {
        let text = format!("!all = !{{!0}}\n!1 = !{{}}\n!2 = !{{i8 2}}\n!0 = {node}");
        assert_eq!(outcome(&text), outcome(&text.replace(' ', "\t")), "{node}");
        assert_eq!(outcome(&text).is_ok(), is_sound, "{node}");
        for end in text.len() - node.len()..text.len() {
            assert_eq!(outcome(&text[..end]), outcome(&text[..end].replace(' ', "\t")), "{}", &text[..end]);
        }
    }
}

#[test]
fn attributes_are_familiar_only_if_their_text_is_whole() {
    let lists = ["noundef align 8", "noundef align 16", "noundef byval(%a)", "noundef byval(%b)"];
    let lists =
        [&lists[..], &["\"%\"=\"1\"", "\"%\"=\"2\"", "inreg /* % */", "inreg /* % */ nonnull"]].concat();
    let lines = lists.iter().cycle().take(2 * lists.len()).enumerate();
    let declarations: String =
        lines.map(|(n, list)| format!("declare void @f{n}(ptr {list} %p)\n")).collect();
    let printed = print(&read(format!("%a = type {{ i8 }}\n%b = type {{ i16 }}\n{declarations}")));
    for (n, list) in lists.iter().cycle().take(2 * lists.len()).enumerate() {
        let expected = format!("@f{n}(ptr {})", list.replace(" /* % */", ""));
        assert!(printed.contains(&expected), "{expected} is not in:\n{printed}");
    }
}

#[test]
fn a_list_of_summaries_may_hold_comments_and_is_checked() {
    let text = std::fs::read_to_string(fixture("modules/summary.ll")).unwrap();
    for comment in ["/* ))) */", "; (((\n", "\n"] {
        assert_same_text(&print(&read(text.replace(" flags: (", &format!("{comment} flags: (")))), &text);
    }
    for (sound, damaged, culprit) in [
        (", insts: 9", " insts: 9", "insts: 9"),
        (", insts: 9", "(, insts: 9", "(, insts: 9"),
        (", insts: 9", ", insts: ), 9", "), 9"),
        ("flags: (linkage: internal", "flags: linkage: internal", "linkage: internal"),
    ] {
        let (message, rest) = outcome(&text.replace(sound, damaged)).unwrap_err();
        assert!(rest.starts_with(culprit), "{damaged}: {message} at {rest}");
    }
}
