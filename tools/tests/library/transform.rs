//! Optimising and linking.

use bcforge::{ErrorKind, Level, Linker, Pass};

use crate::{assert_is, parse};

const DETOUR: &str = "define i32 @f(i32 %a) {
  %slot = alloca i32
  store i32 %a, ptr %slot
  %b = load i32, ptr %slot
  %c = add i32 %b, 0
  ret i32 %c
}";

#[test]
fn passes_change_the_module_and_end_its_handles() -> bcforge::Result<()> {
    let (mut by_level, mut by_name) = (parse(DETOUR), parse(DETOUR));
    let function = by_level.function("f").unwrap().id();
    by_level.optimize(Level::O2)?;
    assert_eq!(by_level.function("f").unwrap().instructions().count(), 1);
    assert!(by_level.value(function).is_none());

    let report = by_name.run_passes(&Pass::parse_list("function(sroa,instcombine)")?)?;
    assert_eq!(report.folds().map(|(_, count)| count).sum::<usize>(), 1);
    assert_is(&by_name, "define i32 @f(i32 %a) { ret i32 %a }");
    assert_eq!(Pass::parse_list("nonsense").unwrap_err().kind(), ErrorKind::Usage);
    Ok(())
}

#[test]
fn linking_defines_what_was_declared_and_refuses_a_second_definition() -> bcforge::Result<()> {
    let library = parse("define void @f() { ret void }");
    let linker = Linker::new(parse("@p = global ptr @f  declare void @f()"))?.add_all(&library)?;
    let linked = linker.finish()?;
    assert_is(&linked, "@p = global ptr @f  define void @f() { ret void }");
    let error = Linker::new(linked)?.add_all(&library).unwrap_err();
    assert!(error.kind() == ErrorKind::Link && error.cause().contains("@f"), "{error:?}");
    Ok(())
}
