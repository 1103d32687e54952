//! Opening and writing.

use bcforge::{ErrorKind, File, LlvmVersion, Module, Severity};

use crate::parse;

#[test]
fn errors_have_a_kind_a_place_and_a_cause() {
    let missing = Module::open("missing.bc").unwrap_err();
    assert_eq!((missing.kind(), missing.place().file.as_deref()), (ErrorKind::Io, Some("missing.bc")));

    let text = Module::parse("m.ll", "\u{feff}\r\n  define oops").unwrap_err();
    assert_eq!(
        (text.kind(), text.place().line, text.place().column),
        (ErrorKind::Unreadable, Some(2), Some(10))
    );

    let mut bitcode = parse("define void @f() { ret void }").to_bitcode().unwrap();
    bitcode[60..80].fill(0xFF);
    let damaged = Module::parse("m.bc", bitcode).unwrap_err();
    assert!(damaged.kind() == ErrorKind::Unreadable && damaged.place().bit.is_some(), "{damaged:?}");

    let several =
        Module::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/containers/bundle.bin")).unwrap_err();
    assert_eq!((several.kind(), several.cause()), (ErrorKind::Usage, "it holds 2 modules, not one"));
}

#[test]
fn writing_for_an_older_llvm_says_what_it_drops() -> bcforge::Result<()> {
    let (module, old) = (parse("declare void @f(ptr writable)"), LlvmVersion::new(15)?);
    let obstacles = |bytes| File::new("m.bc", bytes).members()?[0].obstacles(old);
    let before = obstacles(module.to_bitcode()?)?;
    assert!(before.iter().any(|it| it.what().contains("writable") && it.since() == 18), "{before:?}");

    let written = module.into_bitcode_for(old)?;
    let [note] = &written.diagnostics[..] else { panic!("{:?}", written.diagnostics) };
    assert!(note.severity() == Severity::Note && note.message().contains("writable"), "{note}");
    assert_eq!(obstacles(written.bytes)?, []);
    assert_eq!(LlvmVersion::new(13).unwrap_err().kind(), ErrorKind::Usage);
    Ok(())
}

#[test]
fn a_warning_is_given_once() {
    let mut module = parse(
        r#"define void @f() !dbg !1 { ret void }
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DISubprogram(spFlags: DISPFlagDefinition)"#,
    );
    assert!(module.verify().is_err() && module.verify_leniently().is_ok());
    assert_eq!(
        module.take_diagnostics().last().unwrap().to_string(),
        "warning: m.ll: ignoring invalid debug info"
    );
    assert_eq!(module.take_diagnostics(), []);
}

#[test]
fn rewriting_passes_on_the_callers_own_error() {
    let outcome = File::new("m.ll", "").rewrite(|_| Err(Box::<dyn std::error::Error>::from("mine")));
    assert_eq!(outcome.unwrap_err().to_string(), "mine");
}
