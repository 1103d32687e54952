//! Lowerings that must take a particular form, whichever registers they use.

use crate::harness::assembly;

/// The instructions of a function with these parameters and body, for gfx900.
fn code(signature: &str, body: &str) -> Vec<String> {
    let text = assembly(&format!("define {signature} {{\n{body}\n}}"), "gfx900");
    let lines = text.lines().skip_while(|line| *line != "f:").take_while(|line| !line.contains(".size"));
    lines.filter_map(|line| line.strip_prefix('\t')).map(str::to_owned).collect()
}

fn count(code: &[String], prefix: &str) -> usize {
    code.iter().filter(|line| line.starts_with(prefix)).count()
}

#[test]
fn uniform_work_stays_on_the_scalar_unit() {
    let body = "%x = load i32, ptr addrspace(1) %p\n%less = icmp sle i32 %x, %y\n%min = select i1 %less, i32 %x, i32 %y
        %negative = icmp slt i32 %min, 0\n%minus = sub i32 0, %min\n%abs = select i1 %negative, i32 %minus, i32 %min
        store i32 %abs, ptr addrspace(1) %p\nret void";
    let code = code("amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %y)", body);
    assert_eq!(
        ["s_min_i32", "s_abs_i32", "global_load", "s_cselect"].map(|name| count(&code, name)),
        [1, 1, 0, 0],
        "{code:#?}"
    );
    assert_eq!(count(&code, "v_"), count(&code, "v_mov_b32"), "{code:#?}");
}

#[test]
fn a_load_after_a_store_is_not_scalar() {
    let body = "store i32 1, ptr addrspace(1) %p\n%x = load i32, ptr addrspace(1) %q\nstore i32 %x, ptr addrspace(1) %p\nret void";
    assert_eq!(
        count(&code("amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q)", body), "global_load"),
        1
    );
}

#[test]
fn a_store_waits_for_a_scalar_load_that_it_could_overtake() {
    let body = "%x = load i32, ptr addrspace(1) %p\nstore i32 5, ptr addrspace(1) %p
        store i32 %x, ptr addrspace(1) %q\nret void";
    let code = code("amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q)", body);
    let load = code.iter().rposition(|line| line.starts_with("s_load")).unwrap();
    let store = code.iter().position(|line| line.starts_with("global_store")).unwrap();
    assert_eq!(count(&code[load..store], "s_waitcnt lgkmcnt(0)"), 1, "{code:#?}");
}

#[test]
fn the_answer_to_a_message_has_a_wait_of_its_own() {
    let text = "define i64 @f() {\n%time = call i64 @llvm.readsteadycounter()\nret i64 %time\n}";
    for (cpu, wait) in [("gfx1100", "s_waitcnt lgkmcnt(0)"), ("gfx1200", "s_wait_kmcnt 0")] {
        let code = assembly(text, cpu);
        assert!(code.split_once("s_sendmsg_rtn").unwrap().1.contains(wait), "{code}");
    }
}

#[test]
fn a_wide_minimum_goes_by_halves() {
    let code = code("i64 @f(i64 %a, i64 %b)", "%r = call i64 @llvm.smin(i64 %a, i64 %b)\nret i64 %r");
    assert_eq!(
        ["v_min_i32", "v_min_u32", "v_cmp_lt_i64"].map(|name| count(&code, name)),
        [1, 1, 0],
        "{code:#?}"
    );
}

#[test]
fn a_constant_is_inline_then_a_literal_then_in_an_sgpr_and_last_in_a_vgpr() {
    let moves = |instruction: &str| {
        let code = code("float @f(float %a, float %b)", &format!("%r = {instruction}\nret float %r"));
        (count(&code, "s_mov_b32"), count(&code, "v_mov_b32"))
    };
    assert_eq!(moves("call float @llvm.fma(float %a, float 2.0, float %b)"), (0, 0));
    assert_eq!(moves("fsub float %a, 3.0"), (0, 0));
    assert_eq!(moves("call float @llvm.fma(float %a, float 3.0, float 3.0)"), (1, 0));
    assert_eq!(moves("call float @llvm.fma(float %a, float 3.0, float 5.0)"), (1, 1));
}

#[test]
fn a_truth_value_stays_a_mask_through_a_divergent_loop() {
    let body = "entry:\nbr label %loop
        loop:\n%flag = phi i1 [false, %entry], [%next, %loop]
        %x = load volatile i32, ptr addrspace(1) %p\n%big = icmp ugt i32 %x, 9\n%next = xor i1 %flag, %big
        %again = icmp ne i32 %x, 0\nbr i1 %again, label %loop, label %done
        done:\nbr i1 %next, label %write, label %end
        write:\nstore i32 1, ptr addrspace(1) %p\nbr label %end
        end:\nret void";
    let code = code("void @f(ptr addrspace(1) %p)", body);
    assert_eq!((count(&code, "v_cndmask"), count(&code, "v_cmp")), (0, 2), "{code:#?}");
}

#[test]
fn a_uniform_loop_leaves_exec_alone() {
    let body = "entry:\nbr label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]\nstore volatile i32 %i, ptr addrspace(1) %p
        %next = add i32 %i, 1\n%again = icmp ult i32 %next, %n\nbr i1 %again, label %loop, label %done\ndone:\nret void";
    let code = code("amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %n)", body);
    assert!(
        !code.concat().contains("exec")
            && count(&code, "s_cbranch_scc") == 1
            && count(&code, "s_branch") == 0,
        "{code:#?}"
    );
}

#[test]
fn an_attribute_cannot_deny_an_id_that_is_read() {
    let text = r#"define amdgpu_kernel void @f(ptr addrspace(1) %p) "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z"
        "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" {
        %y = call i32 @llvm.amdgcn.workgroup.id.y()
        store i32 %y, ptr addrspace(1) %p
        ret void }"#;
    let code = assembly(text, "gfx1100");
    assert!(code.contains("workgroup_id_y 1") && code.contains("workgroup_id_z 0"), "{code}");
}
