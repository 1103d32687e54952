//! Compiles LLVM IR for AMD GPUs.

use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output, Source};
use bcforge::codegen::{self, FileType, Options};
use clap::{Arg, ArgAction, ArgMatches, value_parser};

/// Each value of `-filetype`, with the extension of its default output.
const FILE_TYPES: [(&str, FileType, &str); 3] = [
    ("asm", FileType::Assembly, "s"),
    ("obj", FileType::Object, "o"),
    ("hsaco", FileType::Loadable, "hsaco"),
];

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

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
            option("march", "ARCH", "The architecture").value_parser(["amdgcn"]),
            option("mattr", "FEATURES", "Such as +wavefrontsize64, +cumode or -xnack")
                .allow_hyphen_values(true)
                .action(ArgAction::Append),
            option("filetype", "TYPE", "Assembly, an object to link, or a code object ready to load")
                .value_parser(FILE_TYPES.map(|row| row.0))
                .default_value("asm"),
            Arg::new("O")
                .short('O')
                .value_name("LEVEL")
                .value_parser(["0", "1", "2", "3"])
                .help("Accepted for llc's sake; every level gives the same code"),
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
    options.validate = matches.get_flag("verify-machineinstrs");
    options.max_sgprs = matches.get_one("max-sgprs").copied();
    options.max_vgprs = matches.get_one("max-vgprs").copied();

    let input = Input::from_args(matches)?;
    let Some(member) = input.member(matches)? else { return Ok(()) };
    let module = Source::new(&input, &member).valid()?;
    let bytes =
        codegen::compile(&module, &options).map_err(|error| Failure::about(input.name_of(&member), error))?;
    cli::abandon(module);
    let output =
        Output::from_args(matches).unwrap_or_else(|| Output::beside(&input, &["bc", "ll"], extension));
    match file_type {
        FileType::Assembly => output.write(&bytes),
        _ => output.write_binary(&bytes, matches.get_flag("f")),
    }
}
