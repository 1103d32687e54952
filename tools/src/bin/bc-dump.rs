//! Shows the blocks, records, sizes and producer of any bitstream.

use std::fmt::Display;
use std::process::ExitCode;

use bcforge::cli::{self, Failure, Job, Output};
use bcforge::dump;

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

fn run(job: &Job) -> cli::Result {
    let file = job.input()?;
    // A bare stream is shown whole, however many modules it has.
    if !job.chooses_members() && !file.is_container() {
        return show(job, &file, file.bytes());
    }
    job.member(&file)?.map_or(Ok(()), |member| show(job, &member, member.bytes()))
}

fn show(job: &Job, name: impl Display, bytes: &[u8]) -> cli::Result {
    let mut options = dump::Options::default();
    options.json = job.wants_json();
    options.summary_only = job.is_set("summary");
    let mut damage = None;
    let output = job.output().unwrap_or(Output::Stdout);
    job.write_with(&output, |out| dump::dump(bytes, options, out).map(|found| damage = found))?;
    damage.map_or(Ok(()), |damage| Err(Failure::about(name, damage)))
}
