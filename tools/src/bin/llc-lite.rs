//! Compiles LLVM IR for AMD GPUs.

use std::path::PathBuf;
use std::process::ExitCode;

use bcforge::cli::{self, Job, Output, option};
use bcforge::{CompileOptions, FileType, Level};
use clap::{Arg, ArgAction, value_parser};

/// Each value of `-filetype`, with the extension of its default output.
const FILE_TYPES: [(&str, (FileType, &str)); 3] = [
    ("asm", (FileType::Assembly, "s")),
    ("obj", (FileType::Object, "o")),
    ("hsaco", (FileType::Loadable, "hsaco")),
];

const LEVELS: [(&str, Level); 4] = [("0", Level::O0), ("1", Level::O1), ("2", Level::O2), ("3", Level::O3)];

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("llc-lite", "Compiles LLVM IR, as text or bitcode, for an AMD GPU")
        .args([cli::input_arg(), cli::output_arg()])
        .args([
            option(
                "mcpu",
                "GPU",
                "The chip or target ID, such as gfx1100 [default: the functions' target-cpu]",
            ),
            option("mtriple", "TRIPLE", "Replaces the module's triple"),
            option("march", "ARCH", "The architecture").value_parser(["amdgcn", "r600"]),
            option("mattr", "FEATURES", "Such as +wavefrontsize64, +cumode or -xnack")
                .allow_hyphen_values(true)
                .action(ArgAction::Append),
            option("filetype", "TYPE", "Assembly, an object to link, or a code object ready to load")
                .value_parser(cli::choice(&FILE_TYPES))
                .default_value("asm"),
            Arg::new("O")
                .short('O')
                .value_name("LEVEL")
                .value_parser(cli::choice(&LEVELS))
                .default_value("2")
                .help("How hard to optimise the IR first"),
            option("link", "FILE", "Takes what the module needs from a library, such as ocml.bc")
                .value_parser(value_parser!(PathBuf))
                .action(ArgAction::Append),
            cli::letter("v", "Say what was repaired in the input"),
            cli::flag("verify-machineinstrs", "Check the compiler's own work between passes"),
            option("max-sgprs", "N", "Allocate at most N SGPRs, and spill the rest")
                .value_parser(value_parser!(u32)),
            option("max-vgprs", "N", "Allocate at most N VGPRs, and spill the rest")
                .value_parser(value_parser!(u32)),
            cli::letter("f", "Write binary output even to a terminal"),
        ])
        .args(cli::member_args());
    cli::run(command, run)
}

fn options(job: &Job) -> cli::Result<CompileOptions> {
    let texts = |name| job.values(name).map(String::as_str);
    let mut options = CompileOptions::new().self_check(job.is_set("verify-machineinstrs"));
    options = texts("mcpu").fold(options, CompileOptions::cpu);
    options = texts("mtriple").fold(options, CompileOptions::triple);
    options = texts("march").fold(options, CompileOptions::architecture);
    options = texts("mattr").fold(options, CompileOptions::features);
    options = job.values("O").copied().fold(options, CompileOptions::level);
    options = job.values("max-sgprs").copied().fold(options, CompileOptions::max_sgprs);
    options = job.values("max-vgprs").copied().fold(options, CompileOptions::max_vgprs);
    job.values::<PathBuf>("link").try_fold(options, |options, path| Ok(options.library(job.open(path)?)))
}

fn run(job: &Job) -> cli::Result {
    let &(file_type, extension) = job.value::<(FileType, &str)>("filetype").expect("it has a default");
    let file = job.input()?;
    let Some(member) = job.member(&file)? else { return Ok(()) };
    let options = options(job)?.file_type(file_type);
    let mut module = job.read(&member)?;

    job.step("compiling");
    let compiled = module.compile_in_place(&options)?;
    cli::abandon(module);
    job.tell(&compiled.diagnostics);

    let output = job.output().unwrap_or_else(|| Output::beside(job.input_path(), &["bc", "ll"], extension));
    match file_type {
        FileType::Assembly => job.write(&output, &compiled.bytes),
        _ => job.write_binary(&output, &compiled.bytes),
    }
}
