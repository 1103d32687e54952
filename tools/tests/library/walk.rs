//! Reading a module's parts.

use bcforge::ir::*;

use crate::parse;

const MODULE: &str = r#"
source_filename = "a.c"
target triple = "x86_64-unknown-linux-gnu"
%pair = type { i8, <2 x float> }
@text = private constant [2 x i8] c"hi"
@other = alias i32, ptr @f
@"\1B\FF" = external global %pair

define internal fastcc i32 @f(ptr align 8 byval(%pair) %p, i32 %n) "key"="value" !dbg !3 {
entry:
  %field = getelementptr inbounds %pair, ptr %p, i64 -1
  %old = load atomic volatile i32, ptr %field acquire, align 4
  %less = icmp slt i32 %old, %n
  br i1 %less, label %again, label %done
again:
  %r = call fastcc i32 @other(ptr byval(%pair) %p, i32 noundef 7) [ "tag"(i32 %n) ], !dbg !6
  call void asm "nop", ""()
  br label %done
done:
  ret i32 %old
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "/src")
!3 = distinct !DISubprogram(name: "outer", file: !2, line: 10, spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DISubprogram(name: "inner", file: !2, line: 1, spFlags: DISPFlagDefinition, unit: !1)
!5 = distinct !DILexicalBlock(scope: !4, file: !DIFile(filename: "b.h", directory: "/include"), line: 2)
!6 = !DILocation(line: 3, column: 4, scope: !5, inlinedAt: !DILocation(line: 11, scope: !3))
"#;

fn texts(items: impl Iterator<Item = impl ToString>) -> Vec<String> {
    items.map(|item| item.to_string()).collect()
}

#[test]
fn globals_and_types() {
    let module = parse(MODULE);
    module.verify().unwrap();
    assert!(module.triple() == "x86_64-unknown-linux-gnu" && module.source_filename() == "a.c");
    assert_eq!(texts(module.globals().map(Global::name)), ["text", "other", "\\1B\\FF", "f"]);

    let [text, other, odd] = [&b"text"[..], b"other", b"\x1B\xFF"].map(|name| module.global(name).unwrap());
    assert_eq!(
        (text.linkage(), text.initializer().unwrap().as_bytes()),
        (Linkage::Private, Some(&b"hi"[..]))
    );
    assert_eq!(text.ty().as_array(), Some((&Type::I8, 2)));
    assert_eq!(other.aliasee().unwrap().as_function().unwrap().id(), module.function("f").unwrap().id());
    assert!(odd.is_declaration() && odd.name().to_str().is_none() && odd.ty().to_string() == "%pair");
    assert_eq!(module.fields(&odd.ty()).unwrap(), [Type::I8, Type::vector(Type::F32, 2)]);
    assert!(module.clone().fields(&odd.ty()).is_none());
}

#[test]
fn functions_and_instructions() {
    let module = parse(MODULE);
    let function = module.function("f").unwrap();
    assert_eq!(function.ty(), Type::function(Type::I32, [Type::pointer(0), Type::I32]));
    assert_eq!((function.linkage(), function.calling_convention()), (Linkage::Internal, CallingConv::FAST));
    assert_eq!(texts(function.parameters().map(Value::name)), ["p", "n"]);
    assert_eq!(texts(function.blocks().next().unwrap().successors().map(Block::name)), ["again", "done"]);

    let all: Vec<Instruction> = function.instructions().collect();
    let opcodes = ["getelementptr", "load", "icmp", "br", "call", "call", "br", "ret"];
    assert_eq!(texts(all.iter().map(|it| it.opcode())), opcodes);
    let [field, old, less, branch, ..] = all[..] else { unreachable!() };
    assert!(field.flags().contains(Flags::INBOUNDS | Flags::NUSW) && !field.flags().contains(Flags::NUW));
    assert_eq!(field.element_type().unwrap().to_string(), "%pair");
    assert_eq!(field.operands().map(Value::as_i64).collect::<Vec<_>>(), [None, Some(-1)]);
    assert_eq!(
        (old.ordering(), old.alignment(), old.is_volatile()),
        (Some(Ordering::Acquire), Some(4), true)
    );
    assert_eq!((less.int_predicate(), less.ty()), (Some(IntPredicate::Slt), Type::I1));
    assert_eq!(less.operands().map(Value::as_parameter).collect::<Vec<_>>(), [None, Some(1)]);
    assert_eq!(less.to_string(), "%less = icmp slt i32 %old, %n");
    assert_eq!(texts(branch.operands().map(Value::name)), ["less", "again", "done"]);
}

#[test]
fn values_and_types_say_what_they_are() {
    let module = parse(
        "target datalayout = \"e-p1:32:32\"
        define i1 @f(float %x, ...) { %c = fcmp uno float %x, 0.0  br label %next  next: ret i1 %c }",
    );
    let function = module.function("f").unwrap();
    let [compare, jump, ret] = function.instructions().collect::<Vec<_>>()[..] else { panic!("three") };
    assert!(
        module.data_layout() == "e-p1:32:32" && function.ty().is_variadic() && compare.as_call().is_none()
    );
    assert_eq!(compare.float_predicate(), Some(FloatPredicate::Uno));
    assert_eq!(compare.operands().map(Value::is_constant).collect::<Vec<_>>(), [false, true]);
    assert_eq!(jump.operands().next().unwrap().as_block().unwrap().name(), "next");
    assert_eq!(ret.operands().next().unwrap().as_instruction().unwrap().id(), compare.id());
    assert_eq!((compare.ty().int_bits(), Type::F16.float_kind()), (Some(1), Some(FloatKind::Half)));
    assert_eq!((Type::pointer(3).address_space(), Type::I8.address_space()), (Some(3), None));
    assert_eq!(Type::vector(Type::I8, 2).as_vector(), Some((&Type::I8, 2)));
}

#[test]
fn calls_and_attributes() {
    let module = parse(MODULE);
    let function = module.function("f").unwrap();
    assert_eq!(texts(function.attributes(Position::Parameter(0))), ["byval(%pair)", "align 8"]);
    assert_eq!(function.attribute(Position::Parameter(0), "align").unwrap().bytes(), Some(8));
    assert_eq!(function.attribute(Position::Function, "key"), Some(Attribute::string("key", "value")));
    assert_eq!(function.attributes(Position::Parameter(9)).count(), 0);

    let [call, assembly] = function.calls().collect::<Vec<_>>()[..] else { panic!("two calls") };
    assert!(call.callee().name() == "other" && assembly.callee().is_inline_assembly());
    assert_eq!(call.arguments().map(Value::as_u64).collect::<Vec<_>>(), [None, Some(7)]);
    assert_eq!(texts(call.instruction().operands().map(Value::name)), ["other", "p", "", "n"]);
    assert_eq!(texts(call.attributes(Position::Parameter(1))), ["noundef"]);
}

#[test]
fn locations() {
    let module = parse(MODULE);
    let function = module.function("f").unwrap();
    assert_eq!(function.location().unwrap().to_string(), "a.c:10");
    let place = function.calls().next().unwrap().location().unwrap();
    assert_eq!(place.to_string(), "b.h:3:4");
    assert!(place.directory() == "/include" && place.function_name() == "inner");
    assert_eq!(texts(place.inlined_at()), ["a.c:11"]);

    let mut stripped = module.clone();
    assert!(stripped.strip_debug_info() && stripped.function("f").unwrap().location().is_none());
}

#[test]
fn scopes_that_loop_come_to_an_end() {
    let module = parse(&MODULE.replace("DILexicalBlock(scope: !4", "DILexicalBlock(scope: !5"));
    let place = module.function("f").unwrap().calls().next().unwrap().location().unwrap();
    assert!(place.function_name().is_empty() && place.line() == 3);
}
