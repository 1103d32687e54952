//! Runs passes on a module.

use std::process::ExitCode;

use bcforge::Pass;
use bcforge::cli::{self, Failure, Job, Output};
use clap::Arg;

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-opt", "Runs passes on LLVM IR, as text or bitcode")
        .arg(cli::input_arg())
        .args(cli::module_output_args())
        .args([
            cli::option("passes", "LIST", "Such as sroa,instcombine").short('p'),
            Arg::new("O")
                .short('O')
                .value_name("LEVEL")
                .value_parser(["0", "1", "2", "3"])
                .conflicts_with("passes")
                .help("The same as -passes='default<OLEVEL>'"),
            cli::option("mtriple", "TRIPLE", "Replaces the module's triple"),
            cli::flag("print-passes", "List the passes, and stop"),
            cli::flag("verify-each", "Verify the module after each pass, not only after the last"),
            cli::flag("stats", "Say how often each fold was made"),
            cli::flag("disable-output", "Write no module"),
        ])
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(job: &Job) -> cli::Result {
    if job.is_set("print-passes") {
        let lines: String =
            Pass::all().map(|pass| format!("{:32} {}\n", pass.name(), pass.summary())).collect();
        return job.write(&Output::Stdout, lines.as_bytes());
    }
    let level = job.text("O").map(|level| format!("default<O{level}>"));
    let list = level.as_deref().or(job.text("passes")).unwrap_or_default();
    let list = Pass::parse_list(list).map_err(|error| Failure::Usage(error.to_string()))?;

    let file = job.input()?;
    let Some(member) = job.member(&file)? else { return Ok(()) };
    let mut module = job.read(&member)?;
    if let Some(triple) = job.text("mtriple") {
        module.set_triple(triple);
    }
    let mut module = job.accept(module)?;
    job.step("optimising");
    let at_once = if job.is_set("verify-each") { 1 } else { list.len().max(1) };
    for stage in list.chunks(at_once) {
        let report = module.run_passes(stage)?;
        for (fold, count) in report.folds().filter(|_| job.is_set("stats")) {
            job.say(&format!("{count:8} {fold}"));
        }
    }
    if job.is_set("disable-output") { Ok(()) } else { job.write_module(module) }
}
