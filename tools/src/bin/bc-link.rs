//! Links modules into one.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bcforge::cli::{self, Job};
use bcforge::{Linker, Module};
use clap::{Arg, value_parser};

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let inputs = Arg::new("inputs").value_name("FILE").value_parser(value_parser!(PathBuf)).num_args(1..);
    let command = cli::command("bc-link", "Links LLVM modules, as text, bitcode or containers, into one")
        .arg(inputs.required(true).help("What to link; - is standard input"))
        .args(cli::module_output_args())
        .arg(cli::flag("only-needed", "Take from the files after the first only what is used"))
        .arg(cli::flag(
            "internalize",
            "Give internal linkage to what is taken from the files after the first",
        ));
    cli::run(command, run)
}

fn run(job: &Job) -> cli::Result {
    let mut paths = job.values::<PathBuf>("inputs").map(PathBuf::as_path);
    let mut linker = Linker::new(Module::new("bc-link"))?;
    if let Some(first) = paths.next() {
        linker = add_file(job, linker, first)?;
    }
    if job.is_set("internalize") {
        linker = linker.internalizing();
    }
    linker = if job.is_set("only-needed") {
        job.step("linking");
        linker.add_needed(&paths.map(|path| job.open(path)).collect::<Result<Vec<_>, _>>()?)?
    } else {
        paths.try_fold(linker, |linker, path| add_file(job, linker, path))?
    };
    let mut module = linker.finish()?;
    job.tell(&module.take_diagnostics());
    job.write_module(module)
}

/// Adds every module of a file.
fn add_file(job: &Job, mut linker: Linker, path: &Path) -> bcforge::Result<Linker> {
    for member in job.open(path)?.members()? {
        let module = job.accept(job.read(&member)?)?;
        job.step("linking");
        linker = linker.add_all(&module)?;
    }
    Ok(linker)
}
