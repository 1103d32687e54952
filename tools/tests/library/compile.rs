//! Compiling in memory, and running the result.

use bcforge::emulator::{Argument, CodeObject, Launch};
use bcforge::{CompileOptions, ErrorKind, File, FileType, Module};

use crate::parse;

const SAXPY: &str = include_str!("../../../examples/saxpy.ll");

fn load(module: &Module, options: &CompileOptions) -> CodeObject {
    CodeObject::load(&File::new("k.hsaco", module.compile(options).unwrap().bytes)).unwrap()
}

fn saxpy(code: &CodeObject, n: u32, y: &mut [f32]) -> bcforge::Result<u64> {
    let x = Argument::input(&[1.0f32, 2.0, 3.0]);
    let arguments = [Argument::value(n), Argument::value(2.0f32), x, Argument::buffer(y)];
    Ok(code.only_kernel()?.run(&Launch::new([256, 1, 1], [256, 1, 1]), arguments)?.total())
}

#[test]
fn one_module_compiles_for_several_chips_and_stays_as_it_was() {
    let module = parse(SAXPY);
    let evergreen = CompileOptions::new().architecture("r600").cpu("cypress").file_type(FileType::Object);
    for options in [CompileOptions::new().cpu("gfx900"), CompileOptions::new().cpu("gfx1200"), evergreen] {
        let (code, mut y) = (load(&module, &options), [10.0, 20.0, 30.0]);
        assert_eq!(code.kernels().map(|kernel| kernel.name()).collect::<Vec<_>>(), ["saxpy"]);
        assert!(saxpy(&code, 3, &mut y).unwrap() > 0);
        assert_eq!(y, [12.0, 24.0, 36.0]);
    }
    assert_eq!(module.to_string(), parse(SAXPY).to_string());
}

#[test]
fn compiling_in_place_gives_the_same_code_and_ends_the_handles() {
    let (mut module, options) = (parse(SAXPY), CompileOptions::new().cpu("gfx1100"));
    let (kernel, expected) =
        (module.function("saxpy").unwrap().id(), module.compile(&options).unwrap().bytes);
    assert!(module.value(kernel).is_some());
    assert_eq!(module.compile_in_place(&options).unwrap().bytes, expected);
    assert!(module.value(kernel).is_none());
}

#[test]
fn a_fault_of_the_kernel_leaves_its_buffers_alone() {
    let (code, mut y) = (load(&parse(SAXPY), &CompileOptions::new().cpu("gfx1100")), [10.0; 5]);
    let error = saxpy(&code, 5, &mut y).unwrap_err();
    assert!(error.kind() == ErrorKind::Kernel && error.cause().contains("argument 2"), "{error:?}");
    assert_eq!(y, [10.0; 5]);
    assert_eq!(code.kernel("missing").unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn a_library_gives_what_a_loadable_object_lacks() {
    let module = parse(
        "declare i32 @seven()
        define amdgpu_kernel void @k(ptr addrspace(1) %p) {
          %n = call i32 @seven()
          store i32 %n, ptr addrspace(1) %p
          ret void
        }",
    );
    let options = CompileOptions::new().cpu("gfx1100");
    assert!(module.compile(&options).unwrap_err().cause().contains("seven"));
    let code = load(&module, &options.library(File::new("library", "define i32 @seven() { ret i32 7 }")));
    let mut out = [0u32];
    code.kernel("k").unwrap().run(&Launch::new([1; 3], [1; 3]), [Argument::buffer(&mut out)]).unwrap();
    assert_eq!(out, [7]);
}

#[test]
fn a_refusal_has_its_function_and_instruction() {
    let module = parse("define fp128 @f(fp128 %a) { %b = fadd fp128 %a, %a  ret fp128 %b }");
    let error = module.compile(&CompileOptions::new().cpu("gfx900")).unwrap_err();
    assert_eq!((error.kind(), error.place().global.as_deref()), (ErrorKind::Unsupported, Some("@f")));
    assert_eq!(error.place().instruction.as_deref(), Some("%b = fadd fp128 %a, %a"));
}
