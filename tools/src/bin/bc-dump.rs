//! Shows the blocks, records, sizes and producer of any bitstream.

use std::borrow::Cow;
use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output};
use bcforge::{container, dump};
use clap::ArgMatches;

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-dump", "Shows the blocks, records, sizes and producer of any bitstream")
        .args([cli::input_arg().help("A bitstream or a container of bitcode; - is standard input")])
        .args([
            cli::output_arg(),
            cli::format_arg(),
            cli::flag("summary", "Show only the producer and sizes"),
        ])
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    let input = Input::from_args(matches)?;
    // A bare stream is shown whole, however many modules it has.
    let chooses = matches.get_flag("list") || matches.contains_id("member");
    let (name, bytes) = if chooses || container::is_container(&input.bytes) {
        let Some(member) = input.member(matches)? else { return Ok(()) };
        (input.name_of(&member), member.bytes)
    } else {
        (input.name(), Cow::Borrowed(&input.bytes[..]))
    };

    let mut options = dump::Options::default();
    options.json = cli::wants_json(matches);
    options.summary_only = matches.get_flag("summary");
    let mut damage = None;
    let output = Output::from_args(matches).unwrap_or(Output::Stdout);
    output.write_with(|out| dump::dump(&bytes, options, out).map(|found| damage = found))?;
    damage.map_or(Ok(()), |damage| Err(Failure::about(name, damage)))
}
