//! How time changes with more threads and with larger inputs.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::formats::{AS, DIS, Tool, VERIFY};
use super::inputs::Library;
use super::measure::{THREADS, alternate, output};
use super::shapes::{KERNEL_SHAPES, MODULE_SHAPES, Shape};
use super::{Bench, Case, compiler};
use crate::Result;

/// The larger input of a growth measurement is this many times the smaller.
const GROWTH_FACTOR: usize = 10;

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for tool in [&DIS, &AS, &VERIFY] {
        for library in [Library::Libclc, Library::Libstd] {
            cases.push(Case::new(format!("threads {} {}", tool.name, library.name()), move |bench| {
                threads(bench, |output| tool.on_library(bench, library, output))
            }));
        }
    }
    cases.push(Case::new("threads llc", |bench| {
        threads(bench, |output| llc_lite(bench, &bench.inputs.large_module()?, output))
    }));
    for shape in &KERNEL_SHAPES {
        cases.push(Case::new(format!("growth llc {}", shape.name), |bench| {
            growth(bench, shape, |input, output| Ok(vec![llc_lite(bench, input, output)?]))
        }));
    }
    for shape in KERNEL_SHAPES.iter().chain(&MODULE_SHAPES) {
        cases.push(Case::new(format!("growth ir {}", shape.name), |bench| {
            growth(bench, shape, |input, output| round_trip(bench, input, output))
        }));
    }
    cases
}

fn llc_lite(bench: &Bench, input: &Path, output: &Path) -> Result<Command> {
    Ok(compiler::with_arguments(bench, bench.ours("llc-lite")?, input, output))
}

/// Parses, verifies, writes, reads and prints.
fn round_trip(bench: &Bench, input: &Path, output: &Path) -> Result<Vec<Command>> {
    let bitcode = output.with_extension("bc");
    let steps: [(&Tool, &Path, &Path); 2] = [(&AS, input, &bitcode), (&DIS, &bitcode, output)];
    steps.into_iter().map(|(tool, input, output)| tool.on_file(bench, input, output)).collect()
}

/// Compares the time on the clock with one thread and with two, and fails if the outputs differ.
fn threads(bench: &Bench, command: impl Fn(&Path) -> Result<Command>) -> Result<String> {
    let outputs = ["output-1", "output-2"].map(|name| bench.inputs.scratch(name));
    let with_threads = |count: usize| -> Result<Vec<Command>> {
        fs::write(&outputs[count - 1], "")?;
        let mut command = command(&outputs[count - 1])?;
        command.env(THREADS, count.to_string());
        Ok(vec![command])
    };
    let [one, two] = alternate(bench.rounds, [with_threads(1)?, with_threads(2)?])?;
    // Reading the outputs here would raise the peak memory that later children inherit.
    output(Command::new("cmp").args(&outputs)).map_err(|_| "the output depends on the number of threads")?;
    Ok(format!(
        "one {:7.1} ms   two {:7.1} ms   {:.2}x as fast",
        one.wall * 1e3,
        two.wall * 1e3,
        one.wall / two.wall
    ))
}

fn growth(
    bench: &Bench,
    shape: &Shape,
    commands: impl Fn(&Path, &Path) -> Result<Vec<Command>>,
) -> Result<String> {
    let at_size = |size: usize| {
        let input = bench.inputs.scratch(&format!("{}-{size}.ll", shape.name));
        fs::write(&input, (shape.text)(size))?;
        commands(&input, &bench.inputs.scratch("output"))
    };
    let (less, more) = (shape.size / GROWTH_FACTOR, shape.size);
    let [small, large] = alternate(bench.rounds, [at_size(less)?, at_size(more)?])?;
    Ok(format!("{less:>6}: {small}   {more:>6}: {large}   {:4.1}x the time", large.cpu / small.cpu))
}
