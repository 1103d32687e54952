//! Linking.

use bcforge_passes::link::{Library, internalize, link, link_needed};

use crate::{assert_valid, parse, print};

fn linked(texts: &[&str]) -> Result<String, String> {
    let mut module = bcforge_ir::Module::default();
    for text in texts {
        link(&mut module, &parse(text)).map_err(|error| error.to_string())?;
    }
    assert_valid(&module);
    Ok(print(&module))
}

#[test]
fn linking_into_nothing_keeps_every_construct() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../ir/tests/modules");
    for name in ["debug-info", "globals", "instructions"] {
        let source = parse(&std::fs::read_to_string(format!("{folder}/{name}.ll")).unwrap());
        let mut module = bcforge_ir::Module::default();
        (module.identifier, module.source_filename) =
            (source.identifier.clone(), source.source_filename.clone());
        link(&mut module, &source).unwrap();
        // A cycle of uniqued nodes gets a distinct one.
        let code = |text: String| text.replace("distinct !DICompositeType", "!DICompositeType");
        assert_eq!(code(print(&module)), code(print(&source)), "{name}");
    }
}

#[test]
fn the_stronger_definition_stays() {
    for (first, second, expected) in [
        ("external global i8", "global i8 2", "@g = global i8 2"),
        ("weak global i8 1", "global i8 2", "@g = global i8 2"),
        ("global i8 1", "weak hidden global i8 2", "@g = hidden global i8 1"),
        ("linkonce global i8 1", "linkonce global i8 2", "@g = linkonce global i8 1"),
        ("linkonce global i8 1", "weak global i8 2", "@g = weak global i8 2"),
        ("common global i8 0, align 8", "common global i32 0", "@g = common global i32 0, align 8"),
        ("internal global i8 1", "global i8 2", "@g.1 = internal global i8 1\n@g = global i8 2"),
        ("global i8 1", "internal global i8 2", "@g = global i8 1\n@g.1 = internal global i8 2"),
        ("extern_weak global i8", "external global i8", "@g = external global i8"),
        ("appending global [1 x i8] [i8 1]", "appending global [1 x i8] [i8 2]", "[2 x i8] c\"\\01\\02\""),
    ] {
        let text = linked(&[&format!("@g = {first}"), &format!("@g = {second}")]).unwrap();
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn conflicts_are_named() {
    let flag = |value: u32| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"size\", i32 {value}}}");
    for (first, second, message) in [
        ("@g = global i8 1", "@g = global i8 1", "test: @g is defined already"),
        (
            "@g = global i8 1",
            "@g = external addrspace(1) global i8",
            "test: @g is in another address space than before",
        ),
        (&flag(2), &flag(4), "test: the module flag \"size\" differs between the modules"),
    ] {
        assert_eq!(linked(&[first, second]).unwrap_err(), message);
    }
}

#[test]
fn flags_and_structures_are_merged() {
    let module = |name: &str, number: u32, field: &str| {
        format!(
            "%same = type {{ i8 }}\n%other = type {{ {field} }}\n@{name} = global {{ %same, %other }} zeroinitializer
            !llvm.module.flags = !{{!0, !1}}\n!0 = !{{i32 7, !\"most\", i32 {number}}}\n!1 = !{{i32 5, !\"all\", !{{i32 {number}}}}}"
        )
    };
    let text = linked(&[&module("a", 1, "i8"), &module("b", 2, "i16")]).unwrap();
    for expected in ["@b = global { %same, %other.1 }", "!\"most\", i32 2}", "!{i32 1, i32 2}"] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn libraries_give_only_what_is_needed_in_any_order() {
    let first = parse(
        "define void @a() { call void @b()\n call void @own()\n ret void }\n declare void @b()
        define void @c() { call void @helper()\n ret void }\n define internal void @helper() { ret void }
        define weak void @own() { call void @unused()\n ret void }\n define void @unused() { ret void }",
    );
    let first = bcforge_ir::bitcode::write(&first).unwrap();
    let second = b"define void @b() { call void @c()\n ret void }\n declare void @c()\n define void @a() { unreachable }";
    let mut module = parse("define void @own() { call void @a()\n ret void }\n declare void @a()");
    let libraries = vec![Library::open(&first, "first").unwrap(), Library::open(second, "second").unwrap()];
    let added = link_needed(&mut module, libraries).unwrap();
    internalize(&mut module, &added);
    assert_valid(&module);
    let text = print(&module);
    let mut heads: Vec<&str> = text.lines().filter(|line| line.starts_with("de")).collect();
    heads.sort();
    let internal = ["a", "b", "c", "helper"].map(|name| format!("define internal void @{name}() {{"));
    assert_eq!(heads, [&internal[..], &["define void @own() {".to_owned()]].concat());
    assert!(!text.contains("unreachable"));
}
