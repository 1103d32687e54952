//! Turns LLVM text into bitcode, for today's LLVM or an older one.

use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output, Source};
use bcforge::container::{self, Member};
use bcforge::ir::{LlvmVersion, bitcode, downgrade};
use clap::ArgMatches;

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-as", "Turns LLVM text, or bitcode of any age, into bitcode")
        .args([cli::input_arg(), cli::output_arg()])
        .arg(
            cli::llvm_arg()
                .conflicts_with("disable-verify")
                .help("Write for this version of LLVM, from 14 to 22"),
        )
        .arg(cli::flag("v", "With --llvm, list what is dropped").long(None).short('v'))
        .arg(cli::flag("disable-verify", "Write the module as it is, valid or not"))
        .arg(cli::flag("disable-output", "Only check the input"))
        .arg(cli::flag("f", "Write bitcode even to a terminal").long(None).short('f'))
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    let input = Input::from_args(matches)?;
    let is_whole = !matches.contains_id("member") && !matches.get_flag("list");
    let (bytes, output) = match matches.get_one::<LlvmVersion>("llvm") {
        Some(version) if is_whole && container::is_archive(&input.bytes) => {
            let extension = input.path.as_ref().and_then(|path| path.extension()?.to_str()).unwrap_or("a");
            let output =
                Output::beside(&input, &[extension], &format!("llvm{}.{extension}", version.number()));
            (archive(matches, &input)?, output)
        }
        _ => {
            let Some(member) = input.member(matches)? else { return Ok(()) };
            (assemble(matches, &Source::new(&input, &member))?, Output::beside(&input, &["ll"], "bc"))
        }
    };
    if matches.get_flag("disable-output") {
        return Ok(());
    }
    Output::from_args(matches).unwrap_or(output).write_binary(&bytes, matches.get_flag("f"))
}

fn archive(matches: &ArgMatches, input: &Input) -> cli::Result<Vec<u8>> {
    let convert = |member: &Member<'_>| assemble(matches, &Source::new(input, member));
    container::rewrite_archive(&input.bytes, convert, |error| Failure::about(input.name(), error))
}

fn assemble(matches: &ArgMatches, source: &Source<'_>) -> cli::Result<Vec<u8>> {
    let module = if matches.get_flag("disable-verify") { source.unchecked()? } else { source.valid()? };
    let Some(&version) = matches.get_one::<LlvmVersion>("llvm") else {
        let bytes = if matches.get_flag("disable-output") { Ok(Vec::new()) } else { bitcode::write(&module) };
        cli::abandon(module);
        return bytes.map_err(|error| source.refuse(&error));
    };
    let written = downgrade::write(module, version).map_err(|error| source.refuse(&error))?;
    for dropped in written.dropped.iter().filter(|_| matches.get_flag("v")) {
        cli::say(&format!(
            "note: {}: dropped {} (since LLVM {})",
            source.name(),
            dropped.what,
            dropped.since
        ));
    }
    Ok(written.bitcode)
}
