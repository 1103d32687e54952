//! What a kernel asks of the runtime is enough for it to run.

use bcforge_emulator::{Arg, CodeObject, Grid};

use crate::harness::{assembly, check_lanes, checked, compile, kernel, words};

#[test]
fn a_dynamic_stack_has_room_in_code_object_version_4() {
    let text = kernel("%result = call i32 @sum(i32 %id)")
        + r#"define i32 @sum(i32 %n) {
            %done = icmp eq i32 %n, 0
            br i1 %done, label %zero, label %more
          zero:
            ret i32 0
          more:
            %less = sub i32 %n, 1
            %rest = call i32 @sum(i32 %less)
            %sum = add i32 %rest, %n
            ret i32 %sum
          }
          !llvm.module.flags = !{!0}
          !0 = !{i32 1, !"amdhsa_code_object_version", i32 400}"#;
    check_lanes(&text, 9, |id| id * (id + 1) / 2);
}

#[test]
fn a_hidden_parameter_reads_the_runtimes_argument() {
    let text = r#"
        define amdgpu_kernel void @main(ptr addrspace(1) inreg %out, i32 inreg %a,
            i32 inreg "amdgpu-hidden-argument" %groups) "amdgpu-no-implicitarg-ptr" {
          %sum = add i32 %a, %groups
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }"#;
    for cpu in ["gfx900", "gfx942"] {
        let object = CodeObject::load(&compile(text, &checked(cpu, "")).unwrap()).unwrap();
        let mut args = [Arg::Buffer(vec![0; 4]), Arg::Value(100u32.to_le_bytes().to_vec())];
        object.run("main", &Grid::new([6, 1, 1], [2, 1, 1]), &mut args, &Default::default()).unwrap();
        let Arg::Buffer(out) = &args[0] else { unreachable!() };
        assert_eq!(words(out), [103], "{cpu}");
    }
}

#[test]
fn lds_keeps_the_addresses_and_size_that_llvm_gave_it() {
    let text = kernel(
        "%offset = load i32, ptr addrspace(4) @offsets
        %named = inttoptr i32 %offset to ptr addrspace(3)
        store i32 7, ptr addrspace(3) @fixed
        store i32 9, ptr addrspace(3) inttoptr (i32 1020 to ptr addrspace(3))
        %seven = load volatile i32, ptr addrspace(3) %named
        %result = add i32 %seven, %offset",
    )
    .replace("%out) {", r#"%out) "amdgpu-lds-size"="1024" {"#)
        + "@fixed = addrspace(3) global i32 poison, !absolute_symbol !{i64 48, i64 49}
           @offsets = addrspace(4) constant i32 ptrtoint (ptr addrspace(3) @fixed to i32)";
    check_lanes(&text, 2, |_| 55);
}

#[test]
fn pals_table_lies_beside_the_code_unless_its_high_address_is_stated() {
    let reads_pc = |high: &str| {
        let text = format!(
            r#"target triple = "amdgcn--amdpal"
            define amdgpu_cs void @f() "amdgpu-git-ptr-high"="{high}" {{
              %slot = alloca i32, addrspace(5)
              store volatile i32 0, ptr addrspace(5) %slot
              ret void
            }}"#
        );
        assembly(&text, "gfx900").contains("s_getpc_b64")
    };
    assert_eq!(["0x1234", "0xffffffff"].map(reads_pc), [false, true]);
}
