//! Runs an AMDGPU kernel on the CPU, more strictly than hardware.

mod argument;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;

use bcforge::cli::{self, Failure, Input, Output};
use bcforge_emulator::{Arg as KernelArg, CodeObject, Counts, Error, EvergreenObject, Grid, Options};
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use argument::Argument;

const ARG_HELP: &str = "One for each explicit argument: TYPE:V,V,... (a buffer if the kernel takes a pointer there), \
    TYPE[COUNT] or TYPE[COUNT]:V,... (a buffer of zeros or of repeated values), hex:BYTES, file:PATH or local:BYTES. \
    TYPE is i8 to i64, u8 to u64, f16, bf16, f32 or f64";

/// Kernels that work on hardware, some of piglit's among them, overrun their buffers within this.
const ALLOCATION_GRANULE: usize = 256;
const PADDING_BYTE: u8 = 0xba;

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let option = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help)
    };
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
                .value_parser(["waits", "hazards", "undefined"]),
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

fn grid(matches: &ArgMatches) -> Grid {
    let size =
        |name| matches.get_one::<[Option<u32>; 3]>(name).map(|size| size.map(|extent| extent.unwrap_or(1)));
    let local = size("local").unwrap_or([1; 3]);
    let mut grid = Grid::new(size("global").unwrap_or(local), local);
    grid.offset = matches
        .get_one::<[Option<u64>; 3]>("offset")
        .map_or([0; 3], |offset| offset.map(Option::unwrap_or_default));
    grid.dynamic_lds = matches.get_one("dynamic-lds").copied().unwrap_or(0);
    grid
}

fn options(matches: &ArgMatches) -> Options<'static> {
    let mut options = Options::default();
    let is_checked =
        |check: &str| matches.get_many::<String>("no-check").into_iter().flatten().all(|off| off != check);
    options.checks.waits = is_checked("waits");
    options.checks.hazards = is_checked("hazards");
    options.checks.undefined = is_checked("undefined");
    options.max_steps = matches.get_one("max-steps").copied().unwrap_or(options.max_steps);
    options.stack_bytes = matches.get_one("stack-size").copied().unwrap_or(options.stack_bytes);
    options.parallel = !matches.get_flag("serial");
    options.trace = matches.get_flag("trace").then_some(&cli::say);
    options
}

enum Code {
    Hsa(Box<CodeObject>),
    Evergreen(EvergreenObject),
}

impl Code {
    fn load(file: &[u8]) -> Result<Code, Error> {
        match EvergreenObject::is_in(file) {
            true => EvergreenObject::load(file).map(Code::Evergreen),
            false => CodeObject::load(file).map(|code| Code::Hsa(Box::new(code))),
        }
    }

    fn disassemble(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Code::Hsa(code) => code.disassemble(out),
            Code::Evergreen(code) => code.disassemble(out),
        }
    }

    /// Whether each argument is a global pointer. An Evergreen object does not say.
    fn pointer_arguments(&self, kernel: Option<&str>) -> Result<Vec<bool>, Error> {
        let Code::Hsa(code) = self else { return Ok(Vec::new()) };
        Ok(code.kernel(kernel)?.args.iter().map(|arg| arg.value_kind == "global_buffer").collect())
    }

    fn run(
        &self,
        kernel: Option<&str>,
        grid: &Grid,
        args: &mut [KernelArg],
        options: &Options,
    ) -> Result<Counts, Error> {
        match self {
            Code::Hsa(code) => code.run(&code.kernel(kernel)?.name, grid, args, options),
            Code::Evergreen(code) => code.run(kernel, grid, args, options),
        }
    }
}

fn run(matches: &ArgMatches) -> cli::Result {
    let input = Input::from_args(matches)?;
    let refusal = |error| Failure::about(input.name(), error);
    let code = Code::load(&input.bytes).map_err(refusal)?;
    if matches.get_flag("disassemble") {
        return Output::Stdout.write_with(|out| code.disassemble(out));
    }
    let kernel = matches.get_one::<String>("kernel").map(String::as_str);
    let pointers = code.pointer_arguments(kernel).map_err(refusal)?;
    let given: Vec<&Argument> = matches.get_many("arg").into_iter().flatten().collect();
    let takes_pointer = |index: usize| pointers.get(index) == Some(&true);
    let mut args = given
        .iter()
        .enumerate()
        .map(|(index, arg)| arg.resolve(takes_pointer(index)))
        .collect::<cli::Result<Vec<_>>>()?;
    let pads = |arg: &&Argument| matches!(arg, Argument::File(_)) && !matches.get_flag("exact-bounds");
    let lengths: Vec<_> =
        given.iter().zip(&mut args).map(|(given, arg)| pads(given).then(|| pad(arg)).flatten()).collect();
    let counts = code.run(kernel, &grid(matches), &mut args, &options(matches)).map_err(refusal)?;

    for (index, (arg, length)) in args.iter_mut().zip(lengths).enumerate() {
        if length.is_some_and(|length| was_overrun(arg, length)) {
            cli::warn(
                input.name(),
                format!("the kernel wrote past the end of argument {index}; --exact-bounds shows where"),
            );
        }
    }

    let buffers = args.iter().enumerate().filter_map(|(index, arg)| match arg {
        KernelArg::Buffer(bytes) => Some((index, bytes.as_slice())),
        _ => None,
    });
    match matches.get_one::<PathBuf>("out-dir") {
        Some(folder) => save(folder, buffers)?,
        None => Output::Stdout.write_with(|out| {
            { buffers }.try_for_each(|(index, bytes)| given[index].print(index, bytes, out))
        })?,
    }
    if matches.get_flag("stats") {
        Output::Stdout.write_with(|out| print_counts(&counts, out))
    } else {
        Ok(())
    }
}

/// Rounds a buffer up as a GPU's allocator would, and gives its true length.
fn pad(arg: &mut KernelArg) -> Option<usize> {
    let KernelArg::Buffer(bytes) = arg else { return None };
    let length = bytes.len();
    bytes.resize(length.next_multiple_of(ALLOCATION_GRANULE), PADDING_BYTE);
    Some(length)
}

/// Takes the padding off again, and tells whether it had changed.
fn was_overrun(arg: &mut KernelArg, length: usize) -> bool {
    let KernelArg::Buffer(bytes) = arg else { return false };
    bytes.split_off(length).iter().any(|byte| *byte != PADDING_BYTE)
}

fn save<'a>(folder: &Path, mut buffers: impl Iterator<Item = (usize, &'a [u8])>) -> cli::Result {
    std::fs::create_dir_all(folder).map_err(|error| Failure::about(folder.display(), error))?;
    buffers.try_for_each(|(index, bytes)| Output::File(folder.join(format!("arg{index}.bin"))).write(bytes))
}

fn print_counts(counts: &Counts, out: &mut dyn Write) -> io::Result<()> {
    for (class, count) in counts.iter() {
        writeln!(out, "{count:>12} {}", format!("{class:?}").to_lowercase())?;
    }
    writeln!(out, "{:>12} in all", counts.total())
}
