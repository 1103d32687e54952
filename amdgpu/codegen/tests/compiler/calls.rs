//! Calls: direct, indirect and recursive, with arguments in registers and on the stack.

use crate::harness::{check_lanes, kernel};

/// Functions with all kinds of arguments, which [`CALLER`] calls.
pub const CALLEES: &str = "
    define i32 @mixed(i8 signext %a, <3 x i16> %b, i64 %c, i1 %d, {i32, <2 x i8>} %e) {
      %a32 = sext i8 %a to i32
      %b2 = extractelement <3 x i16> %b, i32 2
      %b32 = zext i16 %b2 to i32
      %high = lshr i64 %c, 32
      %c32 = trunc i64 %high to i32
      %pair = extractvalue {i32, <2 x i8>} %e, 1
      %e1 = extractelement <2 x i8> %pair, i32 1
      %e32 = zext i8 %e1 to i32
      %chosen = select i1 %d, i32 %e32, i32 %c32
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %s1 = add i32 %a32, %b32
      %s2 = add i32 %s1, %chosen
      %s3 = add i32 %s2, %id
      ret i32 %s3
    }
    define [40 x i32] @large([36 x i32] %many, ptr addrspace(5) byval(i64) align 8 %copy, i32 %last) {
      %a = extractvalue [36 x i32] %many, 35
      %b = load i32, ptr addrspace(5) %copy
      store i32 0, ptr addrspace(5) %copy
      %s1 = add i32 %a, %b
      %s2 = add i32 %s1, %last
      %r = insertvalue [40 x i32] zeroinitializer, i32 %s2, 39
      ret [40 x i32] %r
    }
    define i32 @fibonacci(i32 %n) {
      %small = icmp ult i32 %n, 2
      br i1 %small, label %base, label %step
    base:
      ret i32 %n
    step:
      %n1 = sub i32 %n, 1
      %n2 = sub i32 %n, 2
      %f1 = call i32 @fibonacci(i32 %n1)
      %f2 = call i32 @fibonacci(i32 %n2)
      %sum = add i32 %f1, %f2
      ret i32 %sum
    }";

pub const CALLER: &str = "
    %odd = trunc i32 %id to i1
    %m = call i32 @mixed(i8 signext -3, <3 x i16> <i16 1, i16 2, i16 300>, i64 u0x700000000, i1 %odd,
                         {i32, <2 x i8>} {i32 9, <2 x i8> <i8 1, i8 200>})
    %cell = alloca i64, align 8, addrspace(5)
    store i32 %m, ptr addrspace(5) %cell
    %many = insertvalue [36 x i32] zeroinitializer, i32 %id, 35
    %all = call [40 x i32] @large([36 x i32] %many, ptr addrspace(5) byval(i64) align 8 %cell, i32 1000)
    %l = extractvalue [40 x i32] %all, 39
    %kept = load i32, ptr addrspace(5) %cell
    %n = urem i32 %id, 6
    %f = call i32 @fibonacci(i32 %n)
    %s = add i32 %l, %kept
    %result = add i32 %s, %f";

pub fn caller_result(id: u32) -> u32 {
    let mixed = 297 + id + if id % 2 == 1 { 200 } else { 7 };
    2 * mixed + id + 1000 + [0, 1, 1, 2, 3, 5][id as usize % 6]
}

#[test]
fn arguments_and_results_of_every_kind_arrive() {
    check_lanes(&(kernel(CALLER) + CALLEES), 40, caller_result);
}

#[test]
fn each_lane_calls_its_own_function() {
    let functions = "
        @table = addrspace(4) constant [3 x ptr] [ptr @twice, ptr @square, ptr @shared]
        @lds = addrspace(3) global i32 poison
        define i32 @twice(i32 %x) { %r = add i32 %x, %x  ret i32 %r }
        define i32 @square(i32 %x) { %r = mul i32 %x, %x  ret i32 %r }
        define i32 @shared(i32 %x) { %r = load i32, ptr addrspace(3) @lds  ret i32 %r }";
    let body = "store i32 77, ptr addrspace(3) @lds
        %which = urem i32 %id, 3
        %at = getelementptr ptr, ptr addrspace(4) @table, i32 %which
        %callee = load ptr, ptr addrspace(4) %at
        %result = call i32 %callee(i32 %id)";
    check_lanes(&(kernel(body) + functions), 30, |id| [2 * id, id * id, 77][id as usize % 3]);
}

#[test]
fn dynamic_allocas_of_different_sizes_do_not_overlap() {
    let function = "define i32 @fill(i32 %n) {
          %fixed = alloca i32, align 64, addrspace(5)
          %first = alloca i32, i32 %n, addrspace(5)
          %second = alloca i32, i32 %n, addrspace(5)
          %last = sub i32 %n, 1
          %end = getelementptr i32, ptr addrspace(5) %first, i32 %last
          store i32 %n, ptr addrspace(5) %end
          store i32 1000, ptr addrspace(5) %second
          store i32 2000, ptr addrspace(5) %fixed
          %kept = load i32, ptr addrspace(5) %end
          %address = ptrtoint ptr addrspace(5) %fixed to i32
          %misaligned = and i32 %address, 63
          %r = add i32 %kept, %misaligned
          ret i32 %r
        }";
    check_lanes(&(kernel("%n = add i32 %id, 1\n%result = call i32 @fill(i32 %n)") + function), 20, |id| {
        id + 1
    });
}

#[test]
fn inline_assembly_gets_the_registers_it_asks_for() {
    let body = r#"%s = call i32 asm "s_mov_b32 $0, ${1:c}", "=s,n"(i32 500)
        %t = call i32 asm "v_mov_b32 $0, v50", "=v,{v50}"(i32 %id)
        call void asm sideeffect "v_mov_b32 v0, 0\0A v_mov_b32 v1, 0\0A s_mov_b32 s4, 0", "~{v[0:1]},~{s4}"()
        %result = call i32 asm "v_xor_b32 $0, $1, $0", "=v,s,0"(i32 %s, i32 %t)"#;
    check_lanes(&kernel(body), 10, |id| id ^ 500);
}

#[test]
fn variable_arguments_lie_in_slots_of_four_bytes() {
    let callee = "define i32 @pick(i32 %first, ...) noinline {
        %list = alloca ptr, addrspace(5)
        call void @llvm.va_start(ptr addrspace(5) %list)
        %start = load ptr, ptr addrspace(5) %list
        %at = getelementptr i8, ptr %start, i32 12
        %third = load i32, ptr %at
        %sum = add i32 %first, %third
        ret i32 %sum }";
    let text = kernel("%result = call i32 (i32, ...) @pick(i32 100, i8 1, double 2.0, i32 %id)") + callee;
    crate::harness::check_lanes_on(crate::harness::chips().split_off(1), &text, 3, |id| 100 + id);
}

#[test]
fn the_graphics_convention_keeps_its_sgprs_over_an_ordinary_call() {
    let callees = r#"define amdgpu_gfx i32 @outer(i32 inreg %uniform, i32 %x) noinline {
          %y = call i32 @inner(i32 %x)
          %sum = add i32 %y, %uniform
          ret i32 %sum }
        define i32 @inner(i32 %x) noinline {
          call void asm sideeffect "s_mov_b32 s5, 0\0As_mov_b32 s6, 0\0As_mov_b32 s7, 0", "~{s5},~{s6},~{s7}"()
          ret i32 %x }"#;
    let body = "%first = call amdgpu_gfx i32 @outer(i32 inreg 7, i32 %id)
        %result = call amdgpu_gfx i32 @outer(i32 inreg 20, i32 %first)";
    crate::harness::check_lanes(&(kernel(body) + callees), 3, |id| 27 + id);
}

#[test]
fn the_graphics_convention_passes_a_truth_value_on_the_stack() {
    let callee = "define amdgpu_gfx i32 @keep(i1 zeroext %is_wanted, i32 %x) noinline {
        %kept = select i1 %is_wanted, i32 %x, i32 0
        ret i32 %kept }";
    let code = crate::harness::assembly(callee, "gfx1100");
    assert!(code.contains("scratch_load"), "{code}");
    let body = "%is_odd = trunc i32 %id to i1
        %result = call amdgpu_gfx i32 @keep(i1 zeroext %is_odd, i32 %id)";
    crate::harness::check_lanes(&(kernel(body) + callee), 4, |id| id % 2 * id);
}

/// Takes one `byval` argument while there are registers, and one after they have run out.
pub const GRAPHICS_CALLEE: &str = "
    define amdgpu_gfx i32 @take(i32 %x, ptr addrspace(5) byval([2 x i32]) align 32 %early, [30 x i32] %many,
                                ptr addrspace(5) byval(i32) %late, i32 %last) noinline {
      %at = getelementptr i32, ptr addrspace(5) %early, i32 1
      %a = load i32, ptr addrspace(5) %at
      %b = load i32, ptr addrspace(5) %late
      store volatile i32 0, ptr addrspace(5) %at
      store volatile i32 0, ptr addrspace(5) %late
      %c = extractvalue [30 x i32] %many, 29
      %s1 = add i32 %a, %b
      %s2 = add i32 %s1, %c
      %s3 = add i32 %s2, %x
      %s4 = add i32 %s3, %last
      ret i32 %s4
    }";

/// Leaves `%taken`, which is `4321 + %id`, and `%kept`, which is `20 + %id` if both arguments were copied.
pub const GRAPHICS_CALLER: &str = "
    %pair = alloca [2 x i32], align 32, addrspace(5)
    %cell = alloca i32, addrspace(5)
    %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
    store i32 %id, ptr addrspace(5) %second
    store i32 20, ptr addrspace(5) %cell
    %many = insertvalue [30 x i32] zeroinitializer, i32 300, 29
    %taken = call amdgpu_gfx i32 @take(i32 1, ptr addrspace(5) byval([2 x i32]) align 32 %pair, [30 x i32] %many,
                                       ptr addrspace(5) byval(i32) %cell, i32 4000)
    %first = load volatile i32, ptr addrspace(5) %second
    %other = load volatile i32, ptr addrspace(5) %cell
    %kept = add i32 %first, %other";

#[test]
fn the_graphics_convention_gives_the_callee_its_own_copy_of_a_byval_argument() {
    let caller = kernel(&format!("{GRAPHICS_CALLER}\n%result = add i32 %taken, %kept"));
    check_lanes(&(caller + GRAPHICS_CALLEE), 5, |id| 4341 + 2 * id);
}
