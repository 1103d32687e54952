//! Builds a kernel that evaluates a polynomial, compiles it for a GPU, and checks it on the emulator.
//! The coefficients start with that of the highest power.
//!
//!     jit GPU COEFFICIENT...

use std::error::Error;
use std::process::ExitCode;

use bcforge::emulator::{Argument, CodeObject, Launch};
use bcforge::ir::{BinaryOp, Builder, CallingConv, IntPredicate, Type, ValueId};
use bcforge::{CompileOptions, File, Module};

const GROUP_SIZE: u32 = 64;
/// Not a multiple of the group's size, so that the kernel's own bound matters.
const POINTS: u32 = 200;
const GLOBAL_MEMORY: u32 = 1;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((gpu, coefficients)) = arguments.split_first() else {
        eprintln!("usage: jit GPU COEFFICIENT...");
        return ExitCode::from(2);
    };
    match run(gpu, coefficients) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(gpu: &str, coefficients: &[String]) -> Result<(), Box<dyn Error>> {
    let coefficients: Vec<f32> = coefficients.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
    let compiled = build(&coefficients)?.compile(&CompileOptions::new().cpu(gpu))?;

    // A program with a GPU would give these bytes to `hipModuleLoadData` instead.
    let code = CodeObject::load(&File::new("polynomial.hsaco", compiled.bytes))?;
    let x: Vec<f32> = (0..POINTS).map(|point| point as f32 / 8.0).collect();
    let mut y = vec![0.0f32; x.len()];
    let launch = Launch::new([POINTS.next_multiple_of(GROUP_SIZE), 1, 1], [GROUP_SIZE, 1, 1]);
    let arguments = [Argument::value(POINTS), Argument::input(&x), Argument::buffer(&mut y)];
    code.kernel("polynomial")?.run(&launch, arguments)?;

    for (&x, &y) in x.iter().zip(&y) {
        let expected = coefficients.iter().fold(0.0f32, |sum, &coefficient| sum.mul_add(x, coefficient));
        if y != expected {
            return Err(format!("p({x}) is {expected}, but the kernel gave {y}").into());
        }
    }
    println!("all {POINTS} values are right on {gpu}, such as p({}) = {}", x[16], y[16]);
    Ok(())
}

/// `polynomial(n, x, y)` sets `y[i] = p(x[i])` for each `i` below `n`.
fn build(coefficients: &[f32]) -> bcforge::Result<Module> {
    let mut module = Module::new("polynomial");
    module.set_triple("amdgcn-amd-amdhsa");
    let buffer = Type::pointer(GLOBAL_MEMORY);
    let kernel = module
        .add_function("polynomial", &Type::function(Type::VOID, [Type::I32, buffer.clone(), buffer]))?;
    module.set_calling_convention(kernel, CallingConv::AMDGPU_KERNEL)?;
    module.build(kernel, |b| {
        let [n, x, y] = [0, 1, 2].map(|index| b.parameter(index));
        let (inside, done) = (b.block("inside"), b.block("done"));
        let i = global_index(b);
        b.branch(b.icmp(IntPredicate::Ult, i, n), inside, done);

        b.at_end(inside);
        let point = b.load(&Type::F32, b.gep(&Type::F32, x, &[i]));
        b.store(horner(b, coefficients, point), b.gep(&Type::F32, y, &[i]));
        b.jump(done);

        b.at_end(done);
        b.ret_void();
    })?;
    Ok(module)
}

fn global_index(b: &Builder<'_>) -> ValueId {
    let group = b.intrinsic("llvm.amdgcn.workgroup.id.x", &[], &[]);
    let item = b.intrinsic("llvm.amdgcn.workitem.id.x", &[], &[]);
    let first = b.binary(BinaryOp::Mul, group, b.int(&Type::I32, GROUP_SIZE.into()));
    b.binary(BinaryOp::Add, first, item)
}

fn horner(b: &Builder<'_>, coefficients: &[f32], x: ValueId) -> ValueId {
    coefficients.iter().fold(b.zero(&Type::F32), |sum, &coefficient| {
        b.intrinsic("llvm.fma", &[Type::F32], &[sum, x, b.float(&Type::F32, coefficient.into())])
    })
}
