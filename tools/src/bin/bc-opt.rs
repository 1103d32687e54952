//! Runs passes on a module.

use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output, Source};
use bcforge::passes::{self, Pass};
use clap::{Arg, ArgMatches};

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-opt", "Runs passes on LLVM IR, as text or bitcode")
        .arg(cli::input_arg())
        .args(cli::module_output_args())
        .args([
            Arg::new("passes").long("passes").short('p').value_name("LIST").help("Such as sroa,instcombine"),
            Arg::new("O")
                .short('O')
                .value_name("LEVEL")
                .value_parser(["0", "1", "2", "3"])
                .conflicts_with("passes")
                .help("The same as -passes='default<OLEVEL>'"),
            Arg::new("mtriple").long("mtriple").value_name("TRIPLE").help("Replaces the module's triple"),
            cli::flag("print-passes", "List the passes, and stop"),
            cli::flag("verify-each", "Verify the module after each pass, not only after the last"),
            cli::flag("stats", "Say how often each fold was made"),
            cli::flag("disable-output", "Write no module"),
        ])
        .args(cli::member_args());
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    if matches.get_flag("print-passes") {
        let lines: String =
            Pass::ALL.iter().map(|pass| format!("{:32} {}\n", pass.name(), pass.summary())).collect();
        return Output::Stdout.write(lines.as_bytes());
    }
    let text = |name: &str| matches.get_one::<String>(name).cloned();
    let list = text("O").map(|level| format!("default<O{level}>")).or(text("passes")).unwrap_or_default();
    let list = Pass::parse_list(&list).map_err(|error| Failure::Usage(error.to_string()))?;

    let input = Input::from_args(matches)?;
    let Some(member) = input.member(matches)? else { return Ok(()) };
    let mut module = Source::new(&input, &member).valid_after(|module| {
        text("mtriple").into_iter().for_each(|triple| module.triple = triple.into_bytes())
    })?;
    let at_once = if matches.get_flag("verify-each") { 1 } else { list.len().max(1) };
    for stage in list.chunks(at_once) {
        let report = passes::run(&mut module, stage);
        for (fold, count) in report.folds.iter().filter(|_| matches.get_flag("stats")) {
            cli::say(&format!("{count:8} {fold}"));
        }
        let last = stage[stage.len() - 1].name();
        cli::check_result(&module, &format!("internal error: the module after {last}"))?;
    }
    if matches.get_flag("disable-output") { Ok(()) } else { cli::write_module(module, matches) }
}
