//! Runs an AMDGPU kernel on the CPU, more strictly than hardware.

mod argument;
mod passed;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;

use bcforge::cli::{self, Failure, Job, Output, option};
use bcforge::emulator::{Check, CodeObject, Counts, Launch};
use clap::{ArgAction, value_parser};

use argument::Argument;
use passed::Passed;

/// Each value of `--no-check`.
const CHECKS: [(&str, Check); 3] =
    [("waits", Check::Waits), ("hazards", Check::Hazards), ("undefined", Check::Undefined)];

const ARG_HELP: &str = "One for each explicit argument: TYPE:V,V,... (a buffer if the kernel takes a pointer there), \
    TYPE[COUNT] or TYPE[COUNT]:V,... (a buffer of zeros or of repeated values), hex:BYTES, file:PATH or local:BYTES. \
    TYPE is i8 to i64, u8 to u64, f16, bf16, f32 or f64";

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("amdgpu-run", "Runs an AMDGPU kernel on the CPU, more strictly than hardware")
        .args([
            cli::input_arg()
                .help("An HSA code object, linked or relocatable, or an R600 object; - is standard input"),
            option("kernel", "NAME", "The kernel to run, if there are several"),
            option("global", "X,Y,Z", "The size of the grid in work-items [default: one work-group]")
                .value_parser(triple::<u32>),
            option("local", "X,Y,Z", "The size of a work-group [default: 1,1,1]").value_parser(triple::<u32>),
            option("offset", "X,Y,Z", "The global offset").value_parser(triple::<u64>),
            option("arg", "SPEC", ARG_HELP).action(ArgAction::Append).value_parser(Argument::from_str),
            option("dynamic-lds", "BYTES", "LDS for an array of unknown size")
                .value_parser(value_parser!(u32)),
            option("out-dir", "DIR", "Write buffer N to DIR/argN.bin, and print no buffers")
                .value_parser(value_parser!(PathBuf)),
            option("max-steps", "N", "The most instructions that one wave may run")
                .value_parser(value_parser!(u64)),
            option("stack-size", "BYTES", "The dynamic stack of each work-item")
                .value_parser(value_parser!(u32)),
            option("no-check", "CHECKS", "Turn checks off")
                .action(ArgAction::Append)
                .value_delimiter(',')
                .value_parser(cli::choice(&CHECKS)),
            cli::flag("exact-bounds", "Do not round file: buffers up to a multiple of 256 bytes"),
            cli::flag("serial", "Run the work-groups in order, on one thread"),
            cli::flag("trace", "Print each instruction run, and its results, on standard error"),
            cli::flag("stats", "Print how many instructions of each class were run"),
            cli::flag("disassemble", "Print the code instead of running it"),
        ]);
    cli::run(command, run)
}

/// Up to three numbers; `None` for those left out.
fn triple<T: FromStr<Err: std::fmt::Display> + Copy>(text: &str) -> Result<[Option<T>; 3], String> {
    let numbers: Vec<T> = text
        .split(',')
        .map(|part| part.parse().map_err(|error| format!("{part:?}: {error}")))
        .collect::<Result<_, _>>()?;
    if numbers.len() > 3 {
        return Err("there are only three dimensions".to_owned());
    }
    Ok(std::array::from_fn(|axis| numbers.get(axis).copied()))
}

fn launch<'a>(job: &Job, trace: &'a (dyn Fn(&str) + Sync)) -> Launch<'a> {
    let size = |name| job.value::<[Option<u32>; 3]>(name).map(|size| size.map(|extent| extent.unwrap_or(1)));
    let local = size("local").unwrap_or([1; 3]);
    let mut launch = Launch::new(size("global").unwrap_or(local), local).serial(job.is_set("serial"));
    if let Some(offset) = job.value::<[Option<u64>; 3]>("offset") {
        launch = launch.offset(offset.map(Option::unwrap_or_default));
    }
    launch = job.values("dynamic-lds").copied().fold(launch, Launch::dynamic_lds);
    launch = job.values("max-steps").copied().fold(launch, Launch::max_steps);
    launch = job.values("stack-size").copied().fold(launch, Launch::stack_size);
    launch = job.values("no-check").copied().fold(launch, Launch::without);
    if job.is_set("trace") { launch.trace(trace) } else { launch }
}

fn run(job: &Job) -> cli::Result {
    let file = job.input()?;
    let code = CodeObject::load(&file)?;
    if job.is_set("disassemble") {
        return job.write_with(&Output::Stdout, |out| code.disassemble(out));
    }
    let kernel = job.text("kernel").map_or_else(|| code.only_kernel(), |name| code.kernel(name))?;
    let given: Vec<&Argument> = job.values("arg").collect();
    let pads = !job.is_set("exact-bounds");
    let passed =
        given.iter().enumerate().map(|(index, it)| Passed::new(job, it, kernel.takes_buffer(index), pads));
    let mut passed = passed.collect::<cli::Result<Vec<_>>>()?;

    job.open_ended_step("running");
    let trace = |line: &str| job.say(line);
    let counts = kernel.run(&launch(job, &trace), passed.iter_mut().map(Passed::as_argument))?;

    for (index, _) in passed.iter().enumerate().filter(|(_, it)| it.was_overrun()) {
        job.say(&format!(
            "warning: {file}: the kernel wrote past the end of argument {index}; --exact-bounds shows where"
        ));
    }
    let mut buffers = passed.iter().enumerate().filter_map(|(index, it)| Some((index, it.buffer()?)));
    match job.value::<PathBuf>("out-dir") {
        Some(folder) => save(job, folder, buffers)?,
        None => job.write_with(&Output::Stdout, |out| {
            buffers.try_for_each(|(index, bytes)| given[index].print(index, bytes, out))
        })?,
    }
    if job.is_set("stats") {
        job.write_with(&Output::Stdout, |out| print_counts(&counts, out))?;
    }
    Ok(())
}

fn save<'a>(job: &Job, folder: &Path, mut buffers: impl Iterator<Item = (usize, &'a [u8])>) -> cli::Result {
    std::fs::create_dir_all(folder).map_err(|error| Failure::about(folder.display(), error))?;
    buffers.try_for_each(|(index, bytes)| {
        job.write(&Output::File(folder.join(format!("arg{index}.bin"))), bytes)
    })
}

fn print_counts(counts: &Counts, out: &mut dyn Write) -> io::Result<()> {
    for (class, count) in counts.by_class() {
        writeln!(out, "{count:>12} {class}")?;
    }
    writeln!(out, "{:>12} in all", counts.total())
}
