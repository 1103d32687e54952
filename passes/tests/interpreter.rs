//! The interpreter, against values worked out from LangRef and against LLVM's constant folder.

use std::io::Write;
use std::process::{Command, Stdio};

use bcforge_ir::{BinaryOp, IntPredicate, Module, ReadOptions};
use bcforge_passes::interpret::{Datum, Machine, Options, StopKind};

fn parse(text: &str) -> Module {
    bcforge_ir::read(text.as_bytes(), &ReadOptions::new("test"))
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn call(module: &Module, name: &str) -> Result<Datum, StopKind> {
    let mut options = Options::default();
    (options.fill, options.max_steps) = (0xA5, 10_000);
    let function = module.global_named(name.as_bytes()).unwrap();
    Machine::new(module, options).unwrap().call(function, &[]).map_err(|stop| stop.kind())
}

/// Runs instructions, between semicolons, that leave an `i32` in `%r`.
fn run(body: &str) -> Result<Datum, StopKind> {
    let text = format!(
        "@table = constant {{ i8, [2 x i32] }} {{ i8 1, [2 x i32] [i32 20, i32 30] }}
        define i32 @bump(ptr byval(i32) %p) {{ store i32 9, ptr %p\n ret i32 0 }}
        define ptr @dangling() {{ %p = alloca i32\n ret ptr %p }}
        define i32 @same(i32 %x) {{ ret i32 %x }}
        define i32 @main() {{ entry:\n {}\n ret i32 %r }}",
        body.replace(';', "\n")
    );
    call(&parse(&text), "main")
}

#[test]
fn values_are_those_of_the_language() {
    for (expected, body) in [
        (
            30,
            "%p = getelementptr inbounds { i8, [2 x i32] }, ptr @table, i8 0, i32 1, i64 1; %r = load i32, ptr %p",
        ),
        (0x0403_0201, "%r = bitcast <4 x i8> <i8 1, i8 2, i8 3, i8 4> to i32"),
        (
            5,
            "%p = alloca i8; store <3 x i1> <i1 1, i1 0, i1 1>, ptr %p; %b = load i8, ptr %p; %r = zext i8 %b to i32",
        ),
        (0xA5A5_A5A5, "%r = freeze i32 poison"),
        (0xA5A5_A5A5, "%p = alloca i32; %r = load i32, ptr %p"),
        (1, "%b = call i1 @llvm.fptosi.sat(float -3.0); %r = zext i1 %b to i32"),
        (4, "%r = select i1 true, i32 4, i32 poison"),
        (7, "%p = alloca i32; store i32 7, ptr %p; call i32 @bump(ptr byval(i32) %p); %r = load i32, ptr %p"),
        (
            0,
            "%p = alloca i32; store i32 7, ptr %p; atomicrmw uinc_wrap ptr %p, i32 7 monotonic; %r = load i32, ptr %p",
        ),
        (
            3,
            "%s = insertvalue { i8, [1 x i32] } poison, i32 3, 1, 0; %r = extractvalue { i8, [1 x i32] } %s, 1, 0",
        ),
        (
            2,
            "br label %l; l: %r = phi i32 [1, %entry], [%s, %l]; %s = phi i32 [2, %entry], [%r, %l];
             %c = icmp eq i32 %r, 1; br i1 %c, label %l, label %end; end:",
        ),
    ] {
        assert_eq!(run(body), Ok(Datum::Bits(expected)), "{body}");
    }
}

#[test]
fn broken_promises_make_poison() {
    for body in [
        "%r = add nuw i32 -1, 1",
        "%r = sub nsw i32 0, -2147483648",
        "%r = mul nsw i32 65536, 32768",
        "%r = shl nsw i32 1, 31",
        "%r = shl nuw i32 2, 31",
        "%r = lshr exact i32 3, 1",
        "%r = sdiv exact i32 3, 2",
        "%r = or disjoint i32 3, 1",
        "%r = zext nneg i8 -1 to i32",
        "%r = trunc nsw i64 2147483648 to i32",
        "%r = and i32 poison, 0",
        "%r = select i1 poison, i32 1, i32 1",
        "%c = icmp samesign eq i32 -1, 1; %r = zext i1 %c to i32",
        "%f = fdiv ninf float 1.0, 0.0; %r = bitcast float %f to i32",
        "%r = bitcast <2 x i16> <i16 1, i16 poison> to i32",
        "%r = call range(i32 5, 2) i32 @same(i32 2)",
        "%p = getelementptr inbounds i8, ptr @table, i64 13; %r = ptrtoint ptr %p to i32",
        "%p = getelementptr nuw i8, ptr @table, i64 -1; %r = ptrtoint ptr %p to i32",
        "%p = alloca i32; store i32 1, ptr %p; store i8 poison, ptr %p; %r = load i32, ptr %p",
    ] {
        assert_eq!(run(body), Ok(Datum::Poison), "{body}");
    }
}

#[test]
fn runs_stop_with_a_reason() {
    for (expected, body) in [
        (StopKind::Undefined, "%r = udiv i32 1, poison"),
        (StopKind::Undefined, "%r = srem i32 -2147483648, -1"),
        (StopKind::Undefined, "%r = call i32 @same(i32 noundef poison)"),
        (StopKind::Undefined, "%r = call fastcc i32 @same(i32 1)"),
        (StopKind::Undefined, "%p = call ptr @dangling(); %r = load i32, ptr %p"),
        (StopKind::Undefined, "%p = alloca i16, align 4; %r = load i32, ptr %p"),
        (StopKind::Undefined, "%p = getelementptr i8, ptr @table, i64 1; %r = load i32, ptr %p"),
        (StopKind::Undefined, "%r = atomicrmw add ptr @table, i32 1 monotonic"),
        (StopKind::Undefined, "%r = add i32 0, 0; br i1 poison, label %end, label %end; end:"),
        (StopKind::Trap, "%r = add i32 0, 0; call void @llvm.trap()"),
        (StopKind::Limit, "%r = call i32 @main()"),
        (StopKind::Unsupported, "%w = add i256 1, 2; %r = trunc i256 %w to i32"),
        (StopKind::Unsupported, "%r = call i32 @llvm.amdgcn.readfirstlane(i32 1)"),
    ] {
        assert_eq!(run(body), Err(expected), "{body}");
    }
}

#[test]
fn work_items_meet_at_barriers() {
    let module = parse(
        "@shared = addrspace(3) global [4 x i8] poison
        define amdgpu_kernel void @reverse(ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %first = mul i32 %group, 4
          %global = add i32 %first, %id
          %byte = trunc i32 %global to i8
          %own = getelementptr i8, ptr addrspace(3) @shared, i32 %id
          store i8 %byte, ptr addrspace(3) %own
          call void @llvm.amdgcn.s.barrier()
          %mirror = sub i32 3, %id
          %other = getelementptr i8, ptr addrspace(3) @shared, i32 %mirror
          %value = load i8, ptr addrspace(3) %other
          %slot = getelementptr i8, ptr addrspace(1) %out, i32 %global
          store i8 %value, ptr addrspace(1) %slot
          ret void
        }",
    );
    let mut machine = Machine::new(&module, Options::default()).unwrap();
    let args = [machine.allocate(&[9; 8]).unwrap()];
    machine.launch(module.global_named(b"reverse").unwrap(), &args, [2, 1, 1], [4, 1, 1]).unwrap();
    assert_eq!(machine.contents(&args[0]), [3, 2, 1, 0, 7, 6, 5, 4].map(Some));
}

/// The result type and text of operations on two integers of type `ty`.
fn integer_cases(ty: &str, a: i128, b: i128) -> Vec<(String, String)> {
    let call = |name: &str, result: &str, rest: String| {
        (result.to_owned(), format!("call {result} @llvm.{name}({ty} {a}{rest})"))
    };
    let binary = BinaryOp::ALL.iter().filter(|op| !op.is_float());
    let mut cases: Vec<_> =
        binary.map(|op| (ty.to_owned(), format!("{} {ty} {a}, {b}", op.keyword()))).collect();
    cases.extend(
        IntPredicate::ALL.iter().map(|it| ("i1".into(), format!("icmp {} {ty} {a}, {b}", it.keyword()))),
    );
    for name in "smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat".split(' ') {
        cases.push(call(name, ty, format!(", {ty} {b}")));
    }
    for name in "uadd sadd usub ssub umul smul".split(' ') {
        cases.push(call(&format!("{name}.with.overflow"), &format!("{{ {ty}, i1 }}"), format!(", {ty} {b}")));
    }
    cases.extend(["scmp", "ucmp"].map(|name| call(name, "i8", format!(", {ty} {b}"))));
    cases.extend(["fshl", "fshr"].map(|name| call(name, ty, format!(", {ty} 21, {ty} {b}"))));
    cases.extend(["abs", "ctlz", "cttz"].map(|name| call(name, ty, format!(", i1 {}", b & 1))));
    cases.extend(["ctpop", "bitreverse"].map(|name| call(name, ty, String::new())));
    cases.extend(["sitofp", "uitofp"].map(|op| ("half".to_owned(), format!("{op} {ty} {a} to half"))));
    cases
}

fn float_cases(ty: &str, a: &str, b: &str) -> Vec<(String, String)> {
    let mut same: Vec<String> =
        "fadd fsub fmul fdiv frem".split(' ').map(|op| format!("{op} {ty} {a}, {b}")).collect();
    for name in "minnum maxnum minimum maximum copysign".split(' ') {
        same.push(format!("call {ty} @llvm.{name}({ty} {a}, {ty} {b})"));
    }
    for name in "floor ceil trunc round roundeven fabs".split(' ') {
        same.push(format!("call {ty} @llvm.{name}({ty} {a})"));
    }
    let mut cases: Vec<(String, String)> = same.into_iter().map(|text| (ty.to_owned(), text)).collect();
    cases.extend(["olt", "uge", "one"].map(|it| ("i1".to_owned(), format!("fcmp {it} {ty} {a}, {b}"))));
    for op in ["fptosi", "fptoui"] {
        cases.push(("i8".into(), format!("{op} {ty} {a} to i8")));
        cases.push(("i8".into(), format!("call i8 @llvm.{op}.sat({ty} {a})")));
    }
    cases.extend(
        (0..10).map(|bit| ("i1".into(), format!("call i1 @llvm.is.fpclass({ty} {a}, i32 {})", 1 << bit))),
    );
    cases
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_folds_constants_to_the_same_values() {
    let mut cases = Vec::new();
    for bits in [7, 64, 128] {
        let values = [0, 1, -1, 5, -6, i128::MAX >> (128 - bits), i128::MIN >> (128 - bits)];
        let pairs = values.iter().flat_map(|&a| values.map(|b| (a, b)));
        cases.extend(pairs.flat_map(|(a, b)| integer_cases(&format!("i{bits}"), a, b)));
    }
    let values =
        ["0.0", "-0.0", "2.5", "-0.75", "-128.5", "255.5", "0x7FF0000000000000", "0x7FF8000000000000"];
    for ty in ["half", "float", "double"] {
        cases.extend(values.iter().flat_map(|a| values.map(|b| float_cases(ty, a, b))).flatten());
    }
    let define = |(index, (ty, text)): (usize, &(String, String))| {
        format!("define {ty} @f{index}() {{\n%r = {text}\nret {ty} %r\n}}\n")
    };
    let text: String = cases.iter().enumerate().map(define).collect();
    let mut opt = Command::new("opt-22");
    let mut opt = opt
        .args(["-S", "-passes=instsimplify"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    opt.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let folded = String::from_utf8(opt.wait_with_output().unwrap().stdout).unwrap();
    assert!(folded.matches("%r =").count() < cases.len() / 20, "LLVM folds nearly all");

    let modules = [parse(&text), parse(&folded)];
    let mut machines =
        modules.each_ref().map(|module| (module, Machine::new(module, Options::default()).unwrap()));
    for (index, (_, case)) in cases.iter().enumerate() {
        let [ours, theirs] = machines.each_mut().map(|(module, machine)| {
            let result = machine.call(module.global_named(format!("f{index}").as_bytes()).unwrap(), &[]);
            // LLVM folds a division whose behaviour is undefined to poison.
            result.unwrap_or_else(|stop| {
                if stop.kind() == StopKind::Undefined { Datum::Poison } else { panic!("{stop}") }
            })
        });
        assert_eq!(ours, theirs, "{case}");
    }
}
