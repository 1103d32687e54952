//! What is particular to CDNA: matrix products with their hazards, AGPRs, packed floats and preloaded arguments.

use bcforge_codegen::Options;
use bcforge_emulator::{Arg, CodeObject, Grid};

use crate::harness::{assembly, check_lanes_on, checked, compile, kernel, run, words};

fn cdna() -> Vec<Options> {
    ["gfx908", "gfx90a", "gfx942", "gfx950"].map(|cpu| checked(cpu, "")).into()
}

#[test]
fn chained_products_wait_for_each_other() {
    // Every element of a product of constant matrices with 4 columns is 4 * a * b + c.
    let body = "%first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(
            float 2.0, float 3.0, <4 x float> splat (float 1.0), i32 0, i32 0, i32 0)
        %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float 1.0, float 1.0, <4 x float> %first, i32 0, i32 0, i32 0)
        %factor = extractelement <4 x float> %second, i32 2
        %third = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %factor, float 2.0, <4 x float> %first, i32 0, i32 0, i32 0)
        %sum = fadd <4 x float> %third, %second
        %last = extractelement <4 x float> %sum, i32 3
        %result = fptoui float %last to i32";
    for options in cdna() {
        assert_eq!(words(&run(&kernel(body), &options, 64, 64, &[vec![0; 256]])), [4 * 29 * 2 + 25 + 29; 64]);
    }
    assert!(assembly(&kernel(body), "gfx942").contains("v_pk_add_f32"));
}

#[test]
fn assembly_takes_and_gives_agprs() {
    let body = r#"%kept = call i32 asm "v_accvgpr_write_b32 $0, $1", "=a,v"(i32 %id)
        %result = call i32 asm "v_accvgpr_read_b32 $0, $1", "=v,a,~{a3}"(i32 %kept)"#;
    check_lanes_on(cdna(), &kernel(body), 5, |id| id);
}

#[test]
fn leading_inreg_arguments_are_preloaded() {
    let text =
        "define amdgpu_kernel void @main(ptr addrspace(1) inreg %out, i16 inreg %a, i8 inreg %b, i32 %c) {
        %wide_a = zext i16 %a to i32
        %wide_b = zext i8 %b to i32
        %sum = add i32 %wide_a, %wide_b
        %all = add i32 %sum, %c
        store i32 %all, ptr addrspace(1) %out
        ret void }";
    assert!(assembly(text, "gfx942").contains("kernarg_preload_length 3"));
    let object = CodeObject::load(&compile(text, &checked("gfx942", "")).unwrap()).unwrap();
    let mut args =
        [Arg::Buffer(vec![0; 4]), Arg::Value(vec![0, 1]), Arg::Value(vec![2]), Arg::Value(vec![0, 0, 3, 0])];
    object.run("main", &Grid::new([1; 3], [1; 3]), &mut args, &Default::default()).unwrap();
    assert!(matches!(&args[0], Arg::Buffer(bytes) if bytes[..] == [2, 1, 3, 0]));
}
