//! Faults that text cannot express, in modules changed through the model; and inputs of great length.

use bcforge_ir::limits::MAX_TBAA_DEPTH;
use bcforge_ir::{BlockId, Body, InstId, Module, ReadOptions, TypeId, Value, read};
use bcforge_verifier::{Code, Describer, verify};

const SOURCE: &str = "
define i32 @f(i32 %x, float %y) {
entry:
  %sum = add i32 %x, %x
  %abs = call i32 @llvm.abs.i32(i32 %sum, i1 false)
  br label %exit
exit:
  ret i32 %abs
}
declare i32 @llvm.abs.i32(i32, i1)
";

fn parse(text: &str) -> Module {
    read(text.as_bytes(), &ReadOptions::default()).unwrap()
}

/// The faults after a change to the body, which is given with its entry block and its instructions.
fn faults_after(change: impl FnOnce(&mut Body, BlockId, &[InstId])) -> Vec<(Code, String)> {
    let mut module = parse(SOURCE);
    let body = module.bodies.get_mut(module.global_named(b"f").unwrap()).unwrap();
    let insts: Vec<_> = body.all_insts().collect();
    change(body, body.layout[0], &insts);
    verify(&module).faults().iter().map(|fault| (fault.code, fault.message.clone())).collect()
}

#[test]
fn a_broken_structure_is_reported_and_not_followed() {
    type Change = fn(&mut Body, BlockId, &[InstId]);
    let cases: [(Change, &str); 8] = [
        (|body, _, _| body.layout.clear(), "the body has no blocks"),
        (|body, entry, _| _ = body.insts_mut(entry).pop(), "the block does not end in a terminator"),
        (|body, entry, _| body.layout.push(entry), "the block, or an instruction in it, is placed twice"),
        (|body, entry, _| _ = body.insts_mut(entry).remove(0), "operand 1 is not part of this function"),
        (|body, _, _| _ = body.layout.pop(), "operand 0 is not part of this function"),
        (
            |body, _, insts| body.operands_mut(insts[0])[1] = Value::arg(2),
            "operand 1 is not part of this function",
        ),
        (
            |body, _, insts| body.set_operands(insts[1], &[]),
            "`call` does not have the number and kinds of operands that it needs",
        ),
        (
            |body, _, insts| body.set_operands(insts[2], &[Value::arg(0)]),
            "`br` does not have the number and kinds of operands that it needs",
        ),
    ];
    for (change, message) in cases {
        assert_eq!(faults_after(change), [(Code::Structure, message.to_owned())]);
    }
}

#[test]
fn operand_types_are_checked() {
    let faults = faults_after(|body, _, insts| {
        body.operands_mut(insts[0])[1] = Value::arg(1);
        body.operands_mut(insts[1])[1] = Value::arg(1);
        body.set_operands(insts[3], &[]);
    });
    let call = "argument 0 has type `float`, but must be `i32`; \
                the call has type `i32 (i32, i1)`, and @llvm.abs.i32 has type `i32 (i32, i1)`";
    let expected = [
        (Code::OperandType, "operand 1 of `add` has type `float`, but must be `i32`"),
        (Code::CallArguments, call),
        (Code::OperandType, "`ret` gives `void`, but the function returns `i32`"),
    ];
    assert_eq!(faults, expected.map(|(code, message)| (code, message.to_owned())));
    assert_eq!(faults_after(|body, _, insts| body[insts[0]].ty = TypeId::LABEL)[0].0, Code::OperandType);
}

#[test]
fn a_wrongly_mangled_name_is_placed_and_described() {
    let mut module = parse(SOURCE);
    let abs = module.global_named(b"llvm.abs.i32").unwrap();
    module.globals.rename(&mut module.ctx, abs, b"llvm.abs.i8");
    let report = verify(&module);
    let [fault] = report.faults() else { panic!("{report:?}") };
    assert_eq!(fault.message, "@llvm.abs.i8 has type `i32 (i32, i1)`, so its name must be \"llvm.abs.i32\"");
    let place = Describer::new(&module).describe(report.faults()).remove(0);
    assert_eq!((place.global.unwrap(), place.block.unwrap()), ("@f".into(), "%entry".into()));
    assert_eq!(place.instruction.unwrap(), "%abs = call i32 @llvm.abs.i8(i32 %sum, i1 false)");
}

const LENGTH: usize = 12_000;

fn chain(link: impl Fn(usize, usize) -> String) -> String {
    (0..LENGTH).map(|index| link(index, index + 1) + "\n").collect()
}

#[test]
fn long_chains_need_no_deep_stack() {
    let text = [
        chain(|this, next| format!("@a{this} = alias i8, ptr @a{next}")),
        format!("@a{LENGTH} = global i8 0\ndefine void @f() !dbg !{LENGTH} {{\n"),
        chain(|this, next| format!("b{this}: br label %b{next}")),
        format!("b{LENGTH}: ret void, !dbg !DILocation(scope: !0)\n}}\n"),
        chain(|this, next| format!("!{this} = distinct !DILexicalBlock(scope: !{next})")),
        format!("!{LENGTH} = distinct !DISubprogram(spFlags: DISPFlagDefinition)\n"),
        "!llvm.module.flags = !{!99999}\n!99999 = !{i32 2, !\"Debug Info Version\", i32 3}".into(),
    ];
    let module = parse(&text.concat());
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || verify(&module));
    let report = thread.unwrap().join().unwrap();
    let messages: Vec<_> = report.faults().iter().map(|fault| fault.message.as_str()).collect();
    assert_eq!(messages, ["a `DISubprogram` that is a definition needs a `unit:`"]);
}

fn codes(text: &str) -> Vec<Code> {
    verify(&parse(text)).faults().iter().map(|fault| fault.code).collect()
}

/// A load with this tag. `!0` is the first of `wrappers` types with one field each, which end in a pair of `int`s.
fn wrapped_pair(wrappers: usize, tag: &str) -> String {
    let types: String = (0..wrappers).map(|i| format!("!{i} = !{{!\"w\", !{}, i64 0}}\n", i + 1)).collect();
    format!(
        "define void @f(ptr %p) {{ load i32, ptr %p, !tbaa !{{{tag}}} ret void }}
        {types}!{wrappers} = !{{!\"pair\", !99999, i64 0, !99999, i64 4}}
        !99999 = !{{!\"int\", !{{!\"root\"}}, i64 0}}"
    )
}

#[test]
fn tbaa_types_are_followed_up_to_the_limit() {
    let deepest = MAX_TBAA_DEPTH - 2;
    assert_eq!(codes(&wrapped_pair(deepest, "!0, !99999, i64 4")), []);
    assert_eq!(codes(&wrapped_pair(deepest, "!0, !99999, i64 6")), [Code::MetadataTbaa]);
    assert_eq!(codes(&wrapped_pair(deepest, "!0, !0, i64 0")), [Code::MetadataTbaa]);
    assert_eq!(codes(&wrapped_pair(deepest + 1, "!0, !99999, i64 4")), [Code::Limit]);
    assert_eq!(codes(&wrapped_pair(MAX_TBAA_DEPTH + 1, "!0, !0, i64 0")), [Code::Limit]);
}

#[test]
fn a_long_expression_is_held_against_each_variable_that_it_describes() {
    let padding = "DW_OP_deref, ".repeat(100);
    let text = format!(
        "define void @f(ptr %p) !dbg !1 {{
            #dbg_value(ptr %p, !3, !5, !2)
            #dbg_value(ptr %p, !4, !5, !2)
            #dbg_value(ptr %p, !4, !6, !2)
            #dbg_value(ptr %p, !3, !7, !2)
          ret void
        }}
        !llvm.module.flags = !{{!9}}
        !llvm.dbg.cu = !{{!0}}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: \"f\", directory: \"\"))
        !1 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !0)
        !2 = !DILocation(scope: !1)
        !3 = !DILocalVariable(scope: !1, type: !DIBasicType(size: 64))
        !4 = !DILocalVariable(scope: !1, type: !DIBasicType(size: 16))
        !5 = !DIExpression({padding}DW_OP_LLVM_fragment, 0, 32)
        !6 = !DIExpression({padding}DW_OP_LLVM_fragment, 0, 8)
        !7 = !DIExpression(DW_OP_LLVM_entry_value, 1, {padding}DW_OP_deref)
        !9 = !{{i32 2, !\"Debug Info Version\", i32 3}}"
    );
    let report = verify(&parse(&text));
    let [fragment, entry_value] = report.faults() else { panic!("{report:?}") };
    assert!(fragment.message.ends_with("ends at bit 32, but the variable has only 16"), "{fragment:?}");
    assert!(entry_value.message.ends_with("only for a `swiftasync` argument"), "{entry_value:?}");
}

#[test]
fn threads_find_every_use_of_a_shared_fault() {
    let module = parse(&chain(|this, _| {
        format!("define void @f{this}(ptr %p) {{ call void %p(i8 nonnull 0) ret void }}")
    }));
    let report = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| verify(&module));
    let functions: Vec<_> = report.faults().iter().map(|fault| fault.place.global.unwrap()).collect();
    assert_eq!(functions, module.globals.functions().collect::<Vec<_>>());
    assert_eq!(report.groups().len(), 1);
}

/// This is not among the files of rules, since LLVM's verdict on it changes from run to run.
#[test]
fn jumptable_is_refused_on_a_call() {
    let report = verify(&parse("define void @f() { call void @f() jumptable ret void }"));
    assert_eq!(report.faults()[0].code, Code::AttributePosition);
}
