//! Compiles LLVM IR for AMD GPUs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output, Source};
use bcforge::codegen::{self, FileType, Level, Options};
use bcforge::ir::Module;
use bcforge::passes::{amdgpu, link};
use clap::{Arg, ArgAction, ArgMatches, value_parser};

/// Each value of `-filetype`, with the extension of its default output.
const FILE_TYPES: [(&str, FileType, &str); 3] = [
    ("asm", FileType::Assembly, "s"),
    ("obj", FileType::Object, "o"),
    ("hsaco", FileType::Loadable, "hsaco"),
];

const LEVELS: [(&str, Level); 4] = [("0", Level::O0), ("1", Level::O1), ("2", Level::O2), ("3", Level::O3)];

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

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
                .value_parser(FILE_TYPES.map(|row| row.0))
                .default_value("asm"),
            Arg::new("O")
                .short('O')
                .value_name("LEVEL")
                .value_parser(LEVELS.map(|row| row.0))
                .default_value("2")
                .help("How hard to optimise the IR first"),
            option("link", "FILE", "Takes what the module needs from a library, such as ocml.bc")
                .value_parser(value_parser!(PathBuf))
                .action(ArgAction::Append),
            cli::flag("v", "Say what was repaired in the input").long(None).short('v'),
            cli::flag("verify-machineinstrs", "Check the compiler's own work between passes"),
            option("max-sgprs", "N", "Allocate at most N SGPRs, and spill the rest")
                .value_parser(value_parser!(u32)),
            option("max-vgprs", "N", "Allocate at most N VGPRs, and spill the rest")
                .value_parser(value_parser!(u32)),
            cli::flag("f", "Write binary output even to a terminal").long(None).short('f'),
        ])
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    let text = |name: &str| matches.get_one::<String>(name).cloned();
    let chosen = FILE_TYPES.into_iter().find(|row| text("filetype").as_deref() == Some(row.0));
    let (_, file_type, extension) = chosen.unwrap_or(FILE_TYPES[0]);
    let mut options = Options::default();
    options.triple = text("mtriple");
    options.cpu = text("mcpu");
    options.features =
        matches.get_many::<String>("mattr").unwrap_or_default().cloned().collect::<Vec<_>>().join(",");
    options.file_type = file_type;
    options.level = LEVELS.into_iter().find(|row| text("O").as_deref() == Some(row.0)).unwrap_or_default().1;
    options.validate = matches.get_flag("verify-machineinstrs");
    options.max_sgprs = matches.get_one("max-sgprs").copied();
    options.max_vgprs = matches.get_one("max-vgprs").copied();

    let input = Input::from_args(matches)?;
    let Some(member) = input.member(matches)? else { return Ok(()) };
    let source = Source::new(&input, &member);
    let mut module = source.valid_after(amdgpu::repair)?;
    link_libraries(&mut module, &source, matches)?;
    // As in llc, an architecture that the module's triple does not have comes with no operating system.
    if let Some(arch) = text("march").filter(|arch| !module.triple.starts_with(arch.as_bytes())) {
        options.triple.get_or_insert(format!("{arch}--"));
    }
    let compiled = codegen::compile_in_place(&mut module, &options);
    let mut said = HashSet::new();
    for note in module.notes.iter().filter(|&note| matches.get_flag("v") && said.insert(note)) {
        cli::say(&format!("note: {}: {note}", source.name()));
    }
    let bytes = compiled.map_err(|error| Failure::about(source.name(), error))?;
    cli::abandon(module);
    let output =
        Output::from_args(matches).unwrap_or_else(|| Output::beside(&input, &["bc", "ll"], extension));
    match file_type {
        FileType::Assembly => output.write(&bytes),
        _ => output.write_binary(&bytes, matches.get_flag("f")),
    }
}

fn link_libraries(module: &mut Module, source: &Source<'_>, matches: &ArgMatches) -> cli::Result {
    let Some(paths) = matches.get_many::<PathBuf>("link") else { return Ok(()) };
    module.warnings.clear();
    let added = cli::link_libraries(module, paths)?;
    link::internalize(module, &added);
    // A module without a triple has that of the libraries now.
    amdgpu::repair(module);
    module.warnings.iter().for_each(|warning| cli::warn(source.name(), warning));
    cli::check_result(module, "the linked module")
}
