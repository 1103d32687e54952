//! What cannot be compiled is refused, with the construct and the function named.

use bcforge_codegen::{ErrorKind, FileType, Options};

use crate::harness::compile;

fn refusal(text: &str, options: &Options) -> (ErrorKind, String) {
    let error = compile(text, options).expect_err(text);
    (error.kind(), error.to_string())
}

#[test]
fn the_message_names_function_construct_and_instruction() {
    let text = "define fp128 @sum(fp128 %a) {\n%twice = fadd fp128 %a, %a\nret fp128 %twice\n}";
    let message = "in @sum: arithmetic on fp128 is not supported\n  %twice = fadd fp128 %a, %a";
    assert_eq!(refusal(text, &Options::for_cpu("gfx900")), (ErrorKind::Unsupported, message.to_owned()));
}

#[test]
fn each_gap_has_its_kind_and_cause() {
    use ErrorKind::*;
    let cases = [
        (
            "@fixed = addrspace(3) global i32 poison, !absolute_symbol !{i64 0, i64 1}
            @free = addrspace(3) global i32 poison
            define void @f() { store ptr addrspace(3) @fixed, ptr addrspace(3) @free ret void }",
            Unsupported,
            "in @fixed: a fixed LDS address",
        ),
        (
            "define amdgpu_ps void @f() { ret void }",
            Unsupported,
            "in @f: the calling convention amdgpu_ps under HSA",
        ),
        (
            "define double @f(double %x) { %r = call double @llvm.sin(double %x) ret double %r }",
            Unsupported,
            "llvm.sin on double",
        ),
        (
            "define i32 @f(i32 %x) { %r = call i32 @llvm.amdgcn.permlane64(i32 %x) ret i32 %r }",
            Chip,
            "v_permlane64_b32 is not available on gfx900",
        ),
        (
            "define void @f(ptr %p) { store atomic i64 0, ptr %p seq_cst, align 4 ret void }",
            Unsupported,
            "8 bytes with alignment 4",
        ),
        ("define void @f() { call void asm \"v_nonsense\", \"\"() ret void }", Invalid, "v_nonsense"),
        ("define void @f() { %a = alloca [999999 x i8], addrspace(5) ret void }", Limit, "stack frame"),
        (
            "@big = addrspace(3) global [70000 x i8] poison
          define amdgpu_kernel void @f() { store i8 0, ptr addrspace(3) @big ret void }",
            Limit,
            "in @f: 70000 bytes of LDS",
        ),
        ("target triple = \"x86_64-linux-gnu\"", Target, "x86_64-linux-gnu"),
    ];
    for (text, kind, cause) in cases {
        let (found, message) = refusal(text, &Options::for_cpu("gfx900"));
        assert!(found == kind && message.contains(cause), "{found:?}: {message}");
    }
}

#[test]
fn data_and_alignment_are_bounded_in_sum() {
    let padded = "addrspace(4) constant i8 1, align 1073741824";
    let uses = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {
        %a = load i8, ptr addrspace(4) @a  %b = load i8, ptr addrspace(4) @b
        %sum = add i8 %a, %b  store i8 %sum, ptr addrspace(1) %p  ret void }";
    let half = "addrspace(4) constant i8 1, align 536870912";
    for (cpu, text) in [
        ("gfx900", format!("@a = {padded}\n@b = {padded}")),
        ("gfx900", format!("@a = {half}\n@b = addrspace(4) constant [600000000 x i8] zeroinitializer")),
        (
            "gfx900",
            "define void @a() align 1073741824 { ret void }\ndefine void @b() { ret void }".to_owned(),
        ),
        ("cypress", format!("target triple = \"r600--\"\n@a = {padded}\n@b = {padded}\n{uses}")),
    ] {
        let message = "in @b: data and alignment take more than 1073741824 bytes in all";
        assert_eq!(refusal(&text, &Options::for_cpu(cpu)), (ErrorKind::Limit, message.to_owned()), "{text}");
    }
}

#[test]
fn a_newer_chip_is_refused_by_name() {
    assert!(refusal("", &Options::for_cpu("gfx1250")).1.starts_with("unknown processor \"gfx1250\""));
    assert!(refusal("", &Options::default()).1.starts_with("no chip is named"));
}

#[test]
fn too_small_a_budget_is_an_error() {
    let mut options = Options::for_cpu("gfx1100");
    options.max_vgprs = Some(3);
    let text = "define void @f(ptr addrspace(1) %p, <4 x i32> %x) { store <4 x i32> %x, ptr addrspace(1) %p ret void }";
    assert_eq!(refusal(text, &options).0, ErrorKind::Limit);
}

#[test]
fn only_a_loadable_object_needs_every_symbol() {
    let text = "declare void @elsewhere() define void @f() { call void @elsewhere() ret void }";
    let mut options = Options::for_cpu("gfx1100");
    options.file_type = FileType::Object;
    assert!(compile(text, &options).is_ok());
    options.file_type = FileType::Loadable;
    assert!(refusal(text, &options).1.contains("@elsewhere is used but not defined"));
}

#[test]
fn a_matrix_product_of_another_generation_is_told_its_shape() {
    let text = "define <8 x float> @f(<8 x half> %a, <8 x float> %c) {
        %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %a, <8 x half> %a, <8 x float> %c)
        %n = call i32 @llvm.amdgcn.ds.bpermute.fi.b32(i32 0, i32 0)
        ret <8 x float> %r }";
    let faults = |cpu: &str| {
        let module = bcforge_ir::read(text.as_bytes(), &bcforge_ir::ReadOptions::new("test")).unwrap();
        let faults = bcforge_codegen::check_chip(&module, &Options::for_cpu(cpu)).unwrap();
        faults.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(faults("gfx1200"), [""; 0]);
    let older = faults("gfx1100");
    assert!(
        older[0].contains("multiplies <16 x half> by <16 x half>, and adds and gives <8 x float>"),
        "{older:?}"
    );
    assert!(older[1].contains("ds_bpermute_fi_b32 is not available on gfx1100"), "{older:?}");
    assert_eq!(refusal(text, &Options::for_cpu("gfx1100")), (ErrorKind::Chip, older[0].clone()));
}

#[test]
fn a_generic_target_needs_code_object_version_6() {
    let text = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";
    let expected = (ErrorKind::Target, "gfx11-generic needs code object version 6".to_owned());
    assert_eq!(refusal(text, &Options::for_cpu("gfx11-generic")), expected);
}
