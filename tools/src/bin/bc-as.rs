//! Turns LLVM text into bitcode.

use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output, Source};
use bcforge::ir::bitcode;
use clap::ArgMatches;

fn main() -> ExitCode {
    let command = cli::command("bc-as", "Turns LLVM text, or bitcode of any age, into LLVM 22 bitcode")
        .args([cli::input_arg(), cli::output_arg()])
        .arg(cli::flag("disable-verify", "Write the module as it is, valid or not"))
        .arg(cli::flag("disable-output", "Only check the input"))
        .arg(cli::flag("f", "Write bitcode even to a terminal").long(None).short('f'))
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    let input = Input::from_args(matches)?;
    let Some(member) = input.member(matches)? else { return Ok(()) };
    let source = Source::new(&input, &member);
    let module = if matches.get_flag("disable-verify") { source.unchecked()? } else { source.valid()? };
    if matches.get_flag("disable-output") {
        return Ok(());
    }
    let bytes = bitcode::write(&module).map_err(|error| Failure::about(source.name(), error))?;
    cli::abandon(module);
    let output = Output::from_args(matches).unwrap_or_else(|| Output::beside(&input, &["ll"], "bc"));
    output.write_binary(&bytes, matches.get_flag("f"))
}
