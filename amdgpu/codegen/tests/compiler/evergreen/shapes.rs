//! The form of the code, and kernels that press on the limits of the hardware.

use bcforge_codegen::FileType;
use bcforge_isa::evergreen::Object;

use super::{object, options, run};
use crate::harness::{compile, kernel};

fn assembly(text: &str, cpu: &str) -> String {
    String::from_utf8(compile(text, &options(cpu, FileType::Assembly)).unwrap()).unwrap()
}

fn check_lanes(body: &str, expected: impl Fn(u32) -> u32) {
    for cpu in ["cypress", "cedar", "barts"] {
        assert_eq!(
            run(&kernel(body), cpu, 32, &[vec![0; 32]]),
            (0..32).map(&expected).collect::<Vec<_>>(),
            "{cpu}"
        );
    }
}

#[test]
fn wide_maxima_go_by_halves() {
    for (name, counts) in [("umax", [2, 0]), ("smax", [1, 1])] {
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %a, i64 %b) {{
              %r = call i64 @llvm.{name}.i64(i64 %a, i64 %b)
              store i64 %r, ptr addrspace(1) %out
              ret void
            }}"
        );
        let code = assembly(&text, "cypress");
        assert_eq!(["MAX_UINT", "MAX_INT"].map(|op| code.matches(op).count()), counts, "{code}");
    }
}

const LOOP_WITH_IF: &str = "br label %loop
    loop:
      %n = phi i32 [ 0, %entry ], [ %result, %join ]
      %is_odd = trunc i32 %n to i1
      br i1 %is_odd, label %odd, label %join
    odd:
      store volatile i32 %n, ptr addrspace(1) %out
      br label %join
    join:
      %result = add i32 %n, 1
      %again = icmp ult i32 %n, %id
      br i1 %again, label %loop, label %done
    done:";

#[test]
fn a_plain_loop_and_if_need_no_guard() {
    let code = assembly(&kernel(LOOP_WITH_IF), "cypress");
    let count = |name: &str| code.lines().filter(|line| line.trim_start().starts_with(name)).count();
    assert_eq!(
        ["LOOP_START_DX10", "JUMP", "LOOP_BREAK", "ELSE", "PUSH"].map(count),
        [1, 2, 1, 0, 0],
        "{code}"
    );
    assert!(code.contains("STACK_SIZE = 2"), "{code}");
    assert!(assembly(&kernel(LOOP_WITH_IF), "cedar").contains("\tPUSH @"));
}

#[test]
fn a_long_chain_of_branches_keeps_the_stack_shallow() {
    let link = |n: u32| {
        format!(
            "b{n}:\nstore volatile i32 {n}, ptr addrspace(1) %own\n%c{n} = icmp eq i32 %stop, {n}\nbr i1 %c{n}, label %end, label %b{}\n",
            n + 1
        )
    };
    let body = format!(
        "%own = getelementptr i32, ptr addrspace(1) %out, i32 %id
        %stop = mul i32 %id, 7
        br label %b0
        {}b200:\nbr label %end
        end:\n%result = load volatile i32, ptr addrspace(1) %own",
        (0..200).map(link).collect::<String>()
    );
    check_lanes(&body, |id| (7 * id).min(199));
    assert!(Object::read(&object(&kernel(&body), "cypress")).unwrap().configs[0].stack_entries <= 4);
}

#[test]
fn private_arrays_fill_one_two_or_four_channels() {
    for words in [40, 120, 380] {
        let body = format!(
            "%array = alloca [{words} x i32], addrspace(5)
            br label %fill
            fill:
              %n = phi i32 [ 0, %entry ], [ %next, %fill ]
              %cell = getelementptr i32, ptr addrspace(5) %array, i32 %n
              %value = mul i32 %n, 257
              store volatile i32 %value, ptr addrspace(5) %cell
              %next = add i32 %n, 1
              %again = icmp ult i32 %next, {words}
              br i1 %again, label %fill, label %read
            read:
              %index = sub i32 {}, %id
              %word = getelementptr i32, ptr addrspace(5) %array, i32 %index
              %lane = and i32 %id, 3
              %byte = getelementptr i8, ptr addrspace(5) %word, i32 %lane
              store volatile i8 -1, ptr addrspace(5) %byte
              %result = load volatile i32, ptr addrspace(5) %word",
            words - 1
        );
        check_lanes(&body, |id| ((words - 1 - id) * 257) | 0xff << (8 * (id % 4)));
    }
}

#[test]
fn arguments_far_apart_take_their_own_locks() {
    let text = "define amdgpu_kernel void @main(<512 x i32> %v, ptr addrspace(1) %out) {
          %r = call i32 @llvm.vector.reduce.add.v512i32(<512 x i32> %v)
          %a = extractelement <512 x i32> %v, i32 1
          %b = extractelement <512 x i32> %v, i32 200
          %c = extractelement <512 x i32> %v, i32 400
          %f = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %c)
          %x = xor i32 %r, %f
          store i32 %x, ptr addrspace(1) %out
          ret void
        }";
    let (cases, code) = (super::oracle::cases(text), object(text, "cypress"));
    assert!(!cases.is_empty());
    cases.iter().for_each(|case| assert_eq!(case.check(&code), Ok(())));
}

#[test]
fn calls_are_inlined_through_aliases_and_old_kernels_are_plain_functions() {
    let text = "@other = alias i32 (i32), ptr @name
        @name = alias i32 (i32), ptr @twice
        define internal i32 @twice(i32 %x) noinline {
          %r = shl i32 %x, 1
          ret i32 %r
        }
        define void @main(i32 addrspace(1)* %out) {
          %x = load i32, i32 addrspace(1)* %out
          %r = call i32 @other(i32 %x)
          store i32 %r, i32 addrspace(1)* %out
          ret void
        }";
    assert_eq!(run(text, "cypress", 1, &[vec![21]]), [42]);
}
