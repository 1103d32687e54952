//! Changing a module that was read.

use bcforge::ir::*;
use bcforge::{ErrorKind, Module};

use crate::{assert_is, parse};

const SUM: &str = "declare void @log(ptr, i32)
define i32 @f(i32 %a, ptr %p) {
  %twice = mul i32 %a, 2
  call void @log(ptr %p, i32 %twice)
  ret i32 %twice
}";

/// The function `@f`, and its instructions.
fn handles<const N: usize>(module: &Module) -> (FunctionId, [ValueId; N]) {
    let function = module.function("f").unwrap();
    (function.id(), function.instructions().map(Instruction::id).collect::<Vec<_>>().try_into().unwrap())
}

#[test]
fn attributes_are_added_replaced_and_removed() -> bcforge::Result<()> {
    let mut module = parse(SUM);
    let (function, [_, call, _]) = handles(&module);
    for text in ["align 4", "align 16", "nonnull"] {
        module.add_attribute(call, Position::Parameter(0), &text.parse()?)?;
    }
    module.remove_attribute(call, Position::Parameter(0), "nonnull")?;
    module.add_attribute(function, Position::Result, &"range(i32 0, 9)".parse()?)?;
    module.add_attribute(function, Position::Parameter(1), &Attribute::typed("byval", Type::I64)?)?;
    module.add_attribute(function, Position::Function, &Attribute::string("key", "value"))?;
    let expected = r#"declare void @log(ptr, i32)
    define range(i32 0, 9) i32 @f(i32 %a, ptr byval(i64) %p) "key"="value" {
      %twice = mul i32 %a, 2
      call void @log(ptr align 16 %p, i32 %twice)
      ret i32 %twice
    }"#;
    assert_is(&module, expected);
    Ok(())
}

#[test]
fn a_refused_edit_changes_nothing() -> bcforge::Result<()> {
    let mut module = parse(SUM);
    let (function, [twice, call, _]) = handles(&module);
    let (stranger, _) = handles::<3>(&module.clone());
    let (nonnull, cold) = ("nonnull".parse()?, "cold".parse()?);
    for (outcome, cause) in [
        (module.add_attribute(call, Position::Parameter(1), &nonnull), "does not suit the parameter 1"),
        (module.add_attribute(call, Position::Parameter(2), &nonnull), "there is no parameter 2"),
        (module.add_attribute(function, Position::Result, &cold), "cannot stand on the result"),
        (module.add_attribute(twice, Position::Function, &cold), "only functions and calls"),
        (module.add_attribute(stranger, Position::Function, &cold), "belongs to another module"),
        (module.rename(function, "log"), "the name @log is taken"),
        (module.rename(twice, "x"), "not a function or other global"),
        (module.set_data_layout("nonsense"), "m.ll: "),
        (module.add_function("g", &Type::I8).map(drop), "needs a function type"),
        (
            module.add_variable("v", &Type::array(Type::I16, 2), 0, Initializer::Bytes(b"abc")).map(drop),
            "3 bytes",
        ),
        (module.build(function, |b| b.remove(twice)), "a removed `mul` is still used by a `call`"),
        (module.build(function, |b| _ = b.unreachable()), "must say where to build"),
        ("cold noinline".parse::<Attribute>().map(drop), "is not one attribute"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(cause), "{error:?}");
    }
    assert_is(&module, SUM);
    Ok(())
}

#[test]
fn instructions_are_inserted_replaced_and_removed() -> bcforge::Result<()> {
    let mut module = parse(SUM);
    let (function, [twice, call, _]) = handles(&module);
    let shifted = module.build(function, |b| {
        b.before(twice);
        let shifted = b.name("shifted", b.binary(BinaryOp::Shl, b.parameter(0), b.int(&Type::I32, 1)));
        b.replace_uses(twice, shifted);
        b.remove(twice);
        b.set_operand(call, 1, b.zero(&Type::pointer(0)));
        shifted
    })?;
    module.rename(function, "g")?;
    let expected = "declare void @log(ptr, i32)
    define i32 @g(i32 %a, ptr %p) {
      %shifted = shl i32 %a, 1
      call void @log(ptr null, i32 %shifted)
      ret i32 %shifted
    }";
    assert_is(&module, expected);
    assert!(module.value(twice).is_none());
    assert_eq!(module.value(shifted).unwrap().name(), "shifted");
    Ok(())
}

#[test]
fn a_handle_from_a_failed_build_is_not_taken_for_a_later_value() {
    let mut module = parse(SUM);
    let (function, [twice, ..]) = handles::<3>(&module);
    let freeze = |b: &Builder| (b.before(twice), b.freeze(b.parameter(0))).1;
    let mut kept = None;
    module.build(function, |b| _ = (kept.insert(freeze(b)), b.parameter(9))).unwrap_err();
    module.build(function, freeze).unwrap();
    assert!(module.value(kept.unwrap()).is_none());
}

#[test]
fn an_edit_makes_the_verifier_look_again() -> bcforge::Result<()> {
    let mut module = parse(SUM);
    let (function, _) = handles::<3>(&module);
    module.verify()?;
    for text in ["noinline", "alwaysinline"] {
        module.add_attribute(function, Position::Function, &text.parse()?)?;
    }
    let error = module.to_bitcode().unwrap_err();
    assert_eq!((error.kind(), error.diagnostics()[0].code()), (ErrorKind::Invalid, Some("attr-conflict")));
    // The text that was read no longer describes the module.
    assert_eq!((error.place().global.as_deref(), error.place().line), (Some("@f"), None));
    Ok(())
}
