//! The interface as C calls it. `.ci/examples` also calls the built library from C and from Python.

use std::ffi::CString;
use std::thread;

use bcforge::{CompileOptions, FileType, Level, Module};

use super::compile::isolated;
use super::*;

const KERNEL: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %slot = alloca i32
  store i32 7, ptr %slot
  %seven = load i32, ptr %slot
  store i32 %seven, ptr addrspace(1) %p
  ret void
}";

/// The status, the code and the diagnostics.
fn take(result: Box<Outcome>) -> (c_int, Option<Vec<u8>>, String) {
    let it = Some(&*result);
    let (code, size) = (bcforge_result_code(it).cast::<u8>(), bcforge_result_code_size(it));
    assert!(!code.is_null() || size == 0);
    let code = (!code.is_null()).then(|| unsafe { slice::from_raw_parts(code, size) }.to_vec());
    let diagnostics = unsafe { CStr::from_ptr(bcforge_result_diagnostics(it)) }.to_str().unwrap().to_owned();
    let status = bcforge_result_status(it);
    bcforge_result_free(Some(result));
    (status, code, diagnostics)
}

fn call(ir: &str, flags: &str) -> (c_int, Option<Vec<u8>>, String) {
    let flags: Vec<CString> = flags.split_whitespace().map(|flag| CString::new(flag).unwrap()).collect();
    let flags: Vec<*const c_char> = flags.iter().map(|flag| flag.as_ptr()).collect();
    take(unsafe {
        bcforge_compile(c"k.ll".as_ptr(), ir.as_ptr().cast(), ir.len(), flags.as_ptr(), flags.len())
    })
}

#[test]
fn flags_give_the_code_that_the_options_do() {
    let base = || CompileOptions::new().cpu("gfx1100");
    let cases = [
        ("", base()),
        ("--filetype=asm", base().file_type(FileType::Assembly)),
        ("-filetype=obj -verify-machineinstrs -O3", base().file_type(FileType::Object)),
        ("-O0 -max-sgprs=40 -max-vgprs=40", base().level(Level::O0)),
        ("-mattr=+wavefrontsize64 -mattr=+cumode", base().features("+wavefrontsize64,+cumode")),
        ("-mcpu=gfx900", base().cpu("gfx900")),
        ("-march=amdgcn -filetype=obj", base().triple("amdgcn--").file_type(FileType::Object)),
        (
            "-mtriple=amdgcn-mesa-mesa3d -filetype=obj",
            base().triple("amdgcn-mesa-mesa3d").file_type(FileType::Object),
        ),
    ];
    let mut seen = std::collections::HashSet::new();
    for (flags, options) in cases {
        let expected = Module::parse("k.ll", KERNEL).unwrap().compile(&options).unwrap().bytes;
        assert_eq!(
            call(KERNEL, &format!("-mcpu=gfx1100 {flags}")),
            (0, Some(expected.clone()), String::new())
        );
        assert!(seen.insert(expected), "{flags} changes nothing");
    }
}

#[test]
fn notes_come_only_with_v() {
    let (status, _, diagnostics) = call(KERNEL, "-mcpu=gfx1100 -mtriple=amdgcn-amd-amdhsa -v");
    assert!(status == 0 && diagnostics.starts_with("note: k.ll: "), "{diagnostics}");
}

#[test]
fn each_failure_has_the_status_that_the_header_names() {
    let wide = "define fp128 @f(fp128 %a) { %b = fadd fp128 %a, %a  ret fp128 %b }";
    for (ir, flags, name, cause) in [
        ("define oops", "-mcpu=gfx900", "INVALID", "error: k.ll:1:8: "),
        ("define\0oops", "-mcpu=gfx900", "INVALID", "oops"),
        ("declare void @f(i32 nonnull)", "-mcpu=gfx900", "INVALID", "error[attr-type]: k.ll:1:14: "),
        (wide, "-mcpu=gfx900", "UNSUPPORTED", "in @f: arithmetic on fp128"),
        (KERNEL, "-mcpu=gfx999", "USAGE", "gfx999"),
        (KERNEL, "-mcpu gfx900", "USAGE", "the flag \"-mcpu\": "),
        (KERNEL, "-max-vgprs=many", "USAGE", "invalid digit"),
        (KERNEL, "-link=missing.bc", "USAGE", "missing.bc: cannot read"),
    ] {
        let (status, code, diagnostics) = call(ir, flags);
        assert!(
            include_str!("../include/bcforge.h").contains(&format!("BCFORGE_{name} = {status}")),
            "{diagnostics}"
        );
        assert!(code.is_none() && diagnostics.contains(cause), "{diagnostics}");
    }
}

#[test]
fn null_pointers_and_impossible_sizes_are_refused() {
    let (ir, null) = (KERNEL.as_ptr().cast(), ptr::null::<c_char>());
    for (ir, size, flags, count) in [
        (ptr::null(), 1, ptr::null(), 0),
        (ir, usize::MAX, ptr::null(), 0),
        (ir, KERNEL.len(), ptr::null(), 1),
        (ir, KERNEL.len(), &raw const null, 1),
    ] {
        let (status, _, diagnostics) = take(unsafe { bcforge_compile(null, ir, size, flags, count) });
        assert!(status == 2 && diagnostics.contains("is null"), "{diagnostics}");
    }
    assert_eq!((bcforge_result_status(None), bcforge_result_code(None)), (2, ptr::null()));
    assert_eq!(unsafe { CStr::from_ptr(bcforge_result_diagnostics(None)) }, c"");
    bcforge_result_free(None);
}

#[test]
fn a_panic_becomes_a_status() {
    let (status, code, diagnostics) = take(Box::new(isolated(|| panic!("planted {}", '\0'))));
    assert_eq!((status, code, diagnostics.as_str()), (4, None, "error: internal error: planted \\00\n"));
}

#[test]
fn threads_with_small_stacks_compile_deep_input_at_once() {
    let nested = (0..250).fold("i32 1".to_owned(), |inner, depth| {
        format!("{}i32{} [{inner}]", "[1 x ".repeat(depth + 1), "]".repeat(depth + 1))
    });
    let ir = format!("@deep = addrspace(1) global {nested}\n{KERNEL}");
    let alone = call(&ir, "-mcpu=gfx1100");
    assert_eq!(alone.0, 0, "{}", alone.2);
    thread::scope(|scope| {
        for _ in 0..4 {
            let small = thread::Builder::new().stack_size(64 << 10);
            small.spawn_scoped(scope, || assert_eq!(call(&ir, "-mcpu=gfx1100"), alone)).unwrap();
        }
    });
}
