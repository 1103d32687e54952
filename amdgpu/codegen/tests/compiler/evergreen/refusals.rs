//! What Evergreen cannot do is refused, with the construct and the instruction.

use bcforge_codegen::{ErrorKind, FileType};

use super::options;
use crate::harness::compile;

fn refusal(body: &str, cpu: &str) -> (ErrorKind, String) {
    let text = format!(
        "@table = addrspace(4) constant [2 x i32] [i32 1, i32 2]
        @counter = addrspace(1) global i32 0
        @big = addrspace(3) global [8193 x i32] poison
        declare void @elsewhere()
        define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in, ptr %flat, i32 %n, i1 %c, float %x, double %d) {{
          {body}
          ret void
        }}"
    );
    let error = compile(&text, &options(cpu, FileType::Object)).expect_err(body);
    (error.kind(), error.to_string())
}

#[test]
fn constructs_that_the_chips_lack() {
    let stored = |line: &str, ty: &str| format!("%r = {line}\nstore {ty} %r, ptr addrspace(1) %out");
    let cases = [
        (stored("fadd double %d, %d", "double"), "arithmetic on double", "fadd double"),
        (
            stored("call float @llvm.fma.f32(float %x, float %x, float %x)", "float"),
            "fused multiply-add",
            "llvm.fma",
        ),
        (
            stored("atomicrmw add ptr addrspace(1) %out, i32 1 monotonic", "i32"),
            "the result of an atomic",
            "atomicrmw",
        ),
        (stored("load i32, ptr %flat", "i32"), "address space 0", "load i32"),
        (stored("load i32, ptr addrspace(1) @counter", "i32"), "the address of a global", "@counter"),
        (stored("alloca i32, i32 %n, addrspace(5)", "ptr addrspace(5)"), "a dynamic alloca", "alloca"),
        (
            stored("getelementptr i32, ptr addrspace(4) @table, i32 %n", "ptr addrspace(4)"),
            "storing the address",
            "store",
        ),
        (
            format!(
                "%p = select i1 %c, ptr addrspace(4) @table, ptr addrspace(4) %in\n{}",
                stored("load i32, ptr addrspace(4) %p", "i32")
            ),
            "either a constant variable or a buffer",
            "load i32",
        ),
        (
            "atomicrmw nand ptr addrspace(1) %out, i32 %n monotonic".to_owned(),
            "this atomic operation",
            "nand",
        ),
        ("atomicrmw add ptr addrspace(1) %out, i64 1 monotonic".to_owned(), "more than 32 bits", "i64 1"),
        ("call void @elsewhere()".to_owned(), "cannot be inlined", "@elsewhere"),
        ("call void @llvm.r600.kill(float %x)".to_owned(), "the intrinsic llvm.r600.kill", "call void"),
        ("call void @llvm.trap()".to_owned(), "this operation", "llvm.trap"),
    ];
    for (body, cause, instruction) in cases {
        let (kind, message) = refusal(&body, "redwood");
        let (first, second) = message.split_once('\n').unwrap_or_else(|| panic!("{message}"));
        assert_eq!(kind, ErrorKind::Unsupported, "{message}");
        assert!(
            first.starts_with("in @k: on redwood, ") && first.contains(cause) && second.contains(instruction),
            "{message}"
        );
    }
}

#[test]
fn more_than_the_chips_hold() {
    let cases = [
        ("%a = alloca [385 x i32], addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %a", "1540 bytes"),
        ("store volatile i32 0, ptr addrspace(3) @big", "32772 bytes of LDS"),
        (
            "%v = load volatile <512 x i32>, ptr addrspace(1) %out\nstore volatile <512 x i32> %v, ptr addrspace(1) %out",
            "124 registers",
        ),
    ];
    for (body, cause) in cases {
        let (kind, message) = refusal(body, "cypress");
        assert!(kind == ErrorKind::Limit && message.contains(cause), "{message}");
    }
}

#[test]
fn other_chips_and_outputs() {
    for cpu in ["cayman", "rv770", "gfx900"] {
        let (kind, message) = refusal("", cpu);
        assert!(
            kind == ErrorKind::Target && message.contains(cpu) && message.contains("cypress"),
            "{message}"
        );
    }
    assert_eq!(compile("", &options("cypress", FileType::Loadable)).unwrap_err().kind(), ErrorKind::Target);
}
