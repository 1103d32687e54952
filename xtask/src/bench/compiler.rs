//! Compiling, as a command and through the library.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::inputs::KERNELS;
use super::measure::{alternate, comparison};
use super::{Bench, Case};
use crate::Result;

const EMPTY_KERNEL: &str = "define amdgpu_kernel void @empty() {\n  ret void\n}\n";

pub fn cases() -> Vec<Case> {
    let kernels =
        |bench: &Bench| KERNELS.iter().map(|name| bench.inputs.kernel(name)).collect::<Result<Vec<_>>>();
    let mut cases = vec![
        Case::new("llc kernels", move |bench| beside_llc(bench, &kernels(bench)?)),
        Case::new("llc modules", |bench| beside_llc(bench, &bench.inputs.modules()?)),
    ];
    cases.extend(KERNELS.map(|name| Case::new(format!("library {name}"), move |bench| library(bench, name))));
    cases
}

/// Gives `llc` or `llc-lite` its arguments.
pub fn with_arguments(bench: &Bench, mut compiler: Command, input: &Path, output: &Path) -> Command {
    compiler.args([
        "-mtriple=amdgcn-amd-amdhsa",
        &format!("-mcpu={}", bench.inputs.cpu),
        "-O2",
        "-filetype=obj",
    ]);
    compiler.arg(input).arg("-o").arg(output);
    compiler
}

/// Compiles each file in a process of its own. llc's start-up is what it takes for as many empty kernels.
fn beside_llc(bench: &Bench, files: &[PathBuf]) -> Result<String> {
    let (empty, output) = (bench.inputs.scratch("empty.ll"), bench.inputs.scratch("output"));
    std::fs::write(&empty, EMPTY_KERNEL)?;
    let llc = |input: &PathBuf| with_arguments(bench, Command::new("llc-22"), input, &output);
    let ours = |input: &PathBuf| Ok(with_arguments(bench, bench.ours("llc-lite")?, input, &output));
    let sides = [
        files.iter().map(llc).collect(),
        files.iter().map(ours).collect::<Result<_>>()?,
        files.iter().map(|_| llc(&empty)).collect(),
    ];
    let [llvm, ours, start_up] = alternate(bench.rounds, sides)?;
    Ok(format!(
        "{}; {:.1}x without llc's start-up",
        comparison(llvm, ours),
        (llvm.cpu - start_up.cpu) / ours.cpu
    ))
}

fn library(bench: &Bench, kernel: &str) -> Result<String> {
    let (parse, compile) = bench.probe("compile", &bench.inputs.kernel(kernel)?, &bench.inputs.cpu)?;
    Ok(format!("parse {:.2} ms   compile {:.2} ms", parse * 1e3, compile * 1e3))
}
