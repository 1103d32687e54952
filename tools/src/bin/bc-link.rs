//! Links modules into one.

use std::path::PathBuf;
use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Source};
use bcforge::container;
use bcforge::ir::{GlobalId, Module};
use bcforge::passes::link;
use clap::{Arg, ArgMatches, value_parser};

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

fn run(matches: &ArgMatches) -> cli::Result {
    let mut paths = matches.get_many::<PathBuf>("inputs").unwrap_or_default();
    let mut module = Module::default();
    (module.identifier, module.source_filename) = (b"bc-link".to_vec(), b"bc-link".to_vec());
    let mut added = Vec::new();
    if let Some(first) = paths.next() {
        link_file(&mut module, &Input::read(first)?)?;
    }
    if matches.get_flag("only-needed") {
        added = cli::link_libraries(&mut module, paths)?;
    } else {
        for path in paths {
            added.extend(link_file(&mut module, &Input::read(path)?)?);
        }
    }
    if matches.get_flag("internalize") {
        link::internalize(&mut module, &added);
    }
    module.warnings.iter().for_each(|warning| cli::say(&format!("warning: {warning}")));
    cli::check_result(&module, "the linked module")?;
    cli::write_module(module, matches)
}

/// Links every module of a file, and gives the globals that were defined.
fn link_file(module: &mut Module, input: &Input) -> cli::Result<Vec<GlobalId>> {
    let mut added = Vec::new();
    for member in container::members(&input.bytes).map_err(|error| Failure::about(input.name(), error))? {
        let source = Source::new(input, &member).valid()?;
        added.extend(link::link(module, &source).map_err(|error| Failure::Refused(error.to_string()))?);
    }
    Ok(added)
}
