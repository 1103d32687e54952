//! Building a module from nothing.

use bcforge::ir::*;
use bcforge::{ErrorKind, Module};

use crate::assert_is;

const PTR: Type = Type::pointer(0);

fn build(result: Type, parameters: &[Type], make: impl FnOnce(&Builder)) -> bcforge::Result<Module> {
    let mut module = Module::new("m.ll");
    let function = module.add_function("f", &Type::function(result, parameters.to_vec()))?;
    module.build(function, make).map(|()| module)
}

#[test]
fn arithmetic_and_constants() {
    let module = build(Type::F16, &[Type::I8, Type::F16], |b| {
        let (n, x) = (b.name("n", b.parameter(0)), b.parameter(1));
        let sum = b.with_flags(Flags::NUW | Flags::NSW, b.binary(BinaryOp::Add, n, b.int(&Type::I8, 511)));
        let real = b.cast(CastOp::SiToFp, b.name("n", b.freeze(sum)), &Type::F16);
        let is_less = b.with_flags(Flags::FAST, b.fcmp(FloatPredicate::Olt, real, b.float(&Type::F16, 0.1)));
        b.icmp(IntPredicate::Sge, b.int(&Type::int(128), -2), b.poison(&Type::int(128)));
        b.ret(b.select(is_less, b.fneg(x), b.zero(&Type::F16)));
    });
    let expected = "define half @f(i8 %n, half %0) {
    entry:
      %1 = add nuw nsw i8 %n, -1
      %n.1 = freeze i8 %1
      %2 = sitofp i8 %n.1 to half
      %3 = fcmp fast olt half %2, 0xH2E66
      %4 = icmp sge i128 -2, poison
      %5 = fneg half %0
      %6 = select i1 %3, half %5, half 0.0
      ret half %6
    }";
    assert_is(&module.unwrap(), expected);
}

#[test]
fn floats_are_the_nearest_of_their_format() {
    for (kind, expected) in [
        (FloatKind::BFloat, "bfloat 0xR3DCD"),
        (FloatKind::Float, "float 0x3FB99999A0000000"),
        (FloatKind::Double, "double 1.000000e-01"),
        (FloatKind::X86Fp80, "x86_fp80 0xK3FFBCCCCCCCCCCCCD000"),
        (FloatKind::Fp128, "fp128 0xLA0000000000000003FFB999999999999"),
        (FloatKind::PpcFp128, "ppc_fp128 0xM3FB999999999999A0000000000000000"),
    ] {
        let module = build(Type::float(kind), &[], |b| _ = b.ret(b.float(&Type::float(kind), 0.1))).unwrap();
        assert!(module.to_string().contains(&format!("ret {expected}\n")), "{module}");
    }
}

#[test]
fn memory_and_atomics() {
    let pair = Type::structure([Type::I8, Type::I32]);
    let module = build(Type::VOID, &[PTR], |b| {
        let (p, one) = (b.parameter(0), b.int(&Type::I32, 1));
        let slot = b.alloca(&pair, 0);
        b.set_alignment(slot, 16);
        let field = b.with_flags(Flags::INBOUNDS, b.gep(&pair, slot, &[b.zero(&Type::I64), one]));
        let loaded = b.load(&Type::I32, p);
        b.set_volatile(loaded);
        b.set_atomic(loaded, Ordering::Acquire, "agent");
        b.set_alignment(b.store(loaded, field), 1);
        b.atomic_rmw(RmwOp::UMax, p, one, Ordering::Monotonic, "");
        b.extract_value(b.cmpxchg(p, one, loaded, Ordering::AcqRel, "workgroup"), 1);
        b.fence(Ordering::SeqCst, "");
        b.ret_void();
    });
    let expected = r#"define void @f(ptr %0) {
    entry:
      %1 = alloca { i8, i32 }, align 16
      %2 = getelementptr inbounds { i8, i32 }, ptr %1, i64 0, i32 1
      %3 = load atomic volatile i32, ptr %0 syncscope("agent") acquire, align 4
      store i32 %3, ptr %2, align 1
      %4 = atomicrmw umax ptr %0, i32 1 monotonic, align 4
      %5 = cmpxchg ptr %0, i32 1, i32 %3 syncscope("workgroup") acq_rel acquire, align 4
      %6 = extractvalue { i32, i1 } %5, 1
      fence seq_cst
      ret void
    }"#;
    assert_is(&module.unwrap(), expected);
}

#[test]
fn vectors_and_aggregates() {
    let (vector, array) = (Type::vector(Type::I32, 2), Type::array(Type::I32, 3));
    let module = build(array.clone(), &[vector.clone(), PTR], |b| {
        let (v, one) = (b.parameter(0), b.int(&Type::I32, 1));
        let changed = b.insert_element(v, one, b.zero(&Type::I8));
        b.select(b.icmp(IntPredicate::Eq, v, changed), v, changed);
        b.gep(&Type::I8, b.parameter(1), &[v]);
        let lane = b.extract_element(b.shuffle(changed, b.int(&vector, 5), &[3, 0, 0]), one);
        b.ret(b.insert_value(b.poison(&array), lane, 2));
    });
    let expected = "define [3 x i32] @f(<2 x i32> %0, ptr %1) {
    entry:
      %2 = insertelement <2 x i32> %0, i32 1, i8 0
      %3 = icmp eq <2 x i32> %0, %2
      %4 = select <2 x i1> %3, <2 x i32> %0, <2 x i32> %2
      %5 = getelementptr i8, ptr %1, <2 x i32> %0
      %6 = shufflevector <2 x i32> %2, <2 x i32> splat (i32 5), <3 x i32> <i32 3, i32 0, i32 0>
      %7 = extractelement <3 x i32> %6, i32 1
      %8 = insertvalue [3 x i32] poison, i32 %7, 2
      ret [3 x i32] %8
    }";
    assert_is(&module.unwrap(), expected);
}

#[test]
fn loops_and_switches() {
    let module = build(Type::I32, &[Type::I32], |b| {
        let [head, next, done, never] = ["head", "next", "done", "never"].map(|name| b.block(name));
        b.jump(head);
        b.at_end(head);
        let i = b.name("i", b.phi(&Type::I32));
        b.add_incoming(i, &[(b.poison(&Type::I32), b.entry())]);
        b.set_operand(i, 0, b.parameter(0));
        b.switch(i, next, &[(-1, never)]);
        b.at_end(next);
        let half = b.name("half", b.binary(BinaryOp::LShr, i, b.int(&Type::I32, 1)));
        b.add_incoming(i, &[(half, next)]);
        b.branch(b.cast(CastOp::Trunc, half, &Type::I1), head, done);
        b.at_end(done);
        b.ret(i);
        b.at_end(never);
        b.unreachable();
    });
    let expected = "define i32 @f(i32 %0) {
    entry: br label %head
    head:
      %i = phi i32 [ %0, %entry ], [ %half, %next ]
      switch i32 %i, label %next [ i32 -1, label %never ]
    next:
      %half = lshr i32 %i, 1
      %1 = trunc i32 %half to i1
      br i1 %1, label %head, label %done
    done: ret i32 %i
    never: unreachable
    }";
    assert_is(&module.unwrap(), expected);
}

#[test]
fn calls_and_variables() -> bcforge::Result<()> {
    let mut module = Module::new("m.ll");
    module.set_data_layout("e-i32:64")?;
    let format = module.add_variable("format", &Type::array(Type::I8, 3), 0, Initializer::Bytes(b"%d\0"))?;
    module.set_linkage(format, Linkage::Private)?;
    let count = module.add_variable("count", &Type::I32, 1, Initializer::Zero)?;
    module.add_variable("shared", &Type::F32, 3, Initializer::Poison)?;
    let hook = module.add_variable("hook", &Type::I8, 0, Initializer::External)?;
    let print = module.add_function("print", &Type::variadic_function(Type::VOID, [PTR]))?;
    module.set_calling_convention(print, "cc 200".parse()?)?;
    let nothing = Type::function(Type::VOID, []);
    let main = module.add_function("main", &nothing)?;
    module.build(main, |b| {
        b.call(print, &[format, b.intrinsic("llvm.ctpop", &[Type::I32], &[b.load(&Type::I32, count)])]);
        b.call_indirect(&nothing, hook, &[]);
        b.ret_void();
    })?;
    let expected = r#"target datalayout = "e-i32:64"
    @format = private global [3 x i8] c"%d\00"
    @count = addrspace(1) global i32 0
    @shared = addrspace(3) global float poison
    @hook = external global i8
    declare cc 200 void @print(ptr, ...)
    define void @main() {
    entry:
      %0 = load i32, ptr addrspace(1) @count, align 8
      %1 = call i32 @llvm.ctpop.i32(i32 %0)
      call cc 200 void (ptr, ...) @print(ptr @format, i32 %1)
      call void @hook()
      ret void
    }"#;
    assert_is(&module, expected);
    Ok(())
}

#[test]
fn the_first_mistake_is_the_error_with_its_line() {
    let line = line!() + 2;
    let error = build(Type::VOID, &[Type::I32, Type::I64], |b| {
        let sum = b.binary(BinaryOp::Add, b.parameter(0), b.parameter(1));
        b.fneg(sum);
    });
    let error = error.unwrap_err();
    assert_eq!((error.kind(), error.place().global.as_deref()), (ErrorKind::Usage, Some("@f")));
    let expected = format!(
        "m.ll: in @f: an operand has the type `i64`, where `i32` is needed (built at {}:{line}:",
        file!()
    );
    assert!(error.to_string().starts_with(&expected), "{error}");
}

#[test]
fn each_kind_of_mistake_names_its_cause() {
    type Mistake = fn(&Builder, ValueId) -> ValueId;
    let mistakes: [(&str, Mistake); 15] = [
        ("no parameter 1", |b, _| b.parameter(1)),
        ("there is no type `i0`", |b, _| b.zero(&Type::int(0))),
        ("there is no type `<2 x [1 x i8]>`", |b, _| b.zero(&Type::vector(Type::array(Type::I8, 1), 2))),
        ("`void` has no size", |b, _| b.alloca(&Type::VOID, 0)),
        ("where a pointer is needed", |b, n| b.load(&Type::I8, n)),
        ("`zext` cannot convert `i32` to `i8`", |b, n| b.cast(CastOp::ZExt, n, &Type::I8)),
        ("lead nowhere", |b, n| b.gep(&Type::structure([Type::I8]), b.zero(&PTR), &[n, n])),
        ("has no member 0", |b, n| b.extract_value(n, 0)),
        ("cannot have these flags", |b, n| b.with_flags(Flags::EXACT, b.binary(BinaryOp::Add, n, n))),
        ("as \"llvm.ctpop\"", |b, n| b.intrinsic("llvm.ctpop.i32", &[], &[n])),
        ("cannot be declared with these overloads", |b, n| b.intrinsic("llvm.ctpop", &[], &[n])),
        ("takes 1 arguments, not 2", |b, n| b.intrinsic("llvm.ctpop", &[Type::I32], &[n, n])),
        ("where `void` is needed", |b, n| b.ret(n)),
        ("would follow the terminator", |b, _| b.unreachable()),
        ("the block \"empty\" needs one terminator", |b, _| b.block("empty").into()),
    ];
    for (cause, mistake) in mistakes {
        let make = |b: &Builder| _ = (mistake(b, b.parameter(0)), b.ret_void());
        let error = build(Type::VOID, &[Type::I32], make).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
}

#[test]
fn types_beyond_the_limits_are_refused() {
    let deep = (0..300).fold(Type::I8, |inner, _| Type::array(inner, 1));
    let wide = (0..40).fold(Type::I8, |inner, _| Type::structure([inner.clone(), inner]));
    for ty in [deep, wide] {
        let error = Module::new("m").add_variable("v", &ty, 0, Initializer::Zero).unwrap_err();
        assert!(error.cause().starts_with("a type is limited to 256 levels"), "{error}");
    }
}

#[test]
fn no_instruction_gives_a_label() {
    let mut module = crate::parse("define void @f() { call void @f() [ \"tag\"(token none) ]  ret void }");
    let function = module.function("f").unwrap();
    let call = function.instructions().next().unwrap();
    let (token, label) =
        (call.operands().last().unwrap().id(), module.value(function.blocks().next().unwrap().id()));
    let (function, call, label) = (function.id(), call.id(), label.unwrap().ty());
    let error =
        module.build(function, |b| (b.before(call), b.cast(CastOp::Bitcast, token, &label))).unwrap_err();
    assert!(error.cause().starts_with("a `bitcast` cannot give a `label`"), "{error}");
}
