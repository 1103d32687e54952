//! Checks that LLVM IR is well formed.

use std::path::PathBuf;
use std::process::ExitCode;

use bcforge::cli::{self, Failure, Input, Output, Severity, Source, TextReport};
use bcforge::ir::downgrade::{self, Obstacle};
use bcforge::ir::{LlvmVersion, Module};
use bcforge::verifier::verify;
use clap::ArgMatches;
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-verify", "Checks that LLVM IR is well formed, and reports every fault")
        .args([cli::input_arg().num_args(1..).action(clap::ArgAction::Append), cli::format_arg()])
        .arg(cli::flag("all", "Show each fault, instead of counting repeats"))
        .arg(cli::llvm_arg().help("Also report what keeps this version of LLVM from reading the file"))
        .args(cli::member_args());
    #[cfg(feature = "compiler")]
    let command = command.arg(
        clap::Arg::new("mcpu")
            .long("mcpu")
            .value_name("GPU")
            .help("Also report what this AMD GPU lacks, or has in another shape"),
    );
    cli::run(command, run)
}

fn run(matches: &ArgMatches) -> cli::Result {
    let paths: Vec<&PathBuf> = matches.get_many("input").into_iter().flatten().collect();
    let mut all_valid = true;
    for (index, path) in paths.iter().enumerate() {
        match Input::read(path).and_then(|input| check_file(matches, &input, index + 1 == paths.len())) {
            Ok(is_valid) => all_valid &= is_valid,
            Err(Failure::ClosedPipe) => return Err(Failure::ClosedPipe),
            Err(failure) => {
                all_valid = false;
                failure.report();
                print_json(
                    matches,
                    &path.to_string_lossy(),
                    &[json!({"code": "unreadable", "message": failure.message()})],
                )?;
            }
        }
    }
    if all_valid { Ok(()) } else { Err(Failure::Reported) }
}

/// Checks every module in a file, and says whether all are valid.
fn check_file(matches: &ArgMatches, input: &Input, is_last_file: bool) -> cli::Result<bool> {
    let members = input.members(matches)?;
    let mut all_valid = true;
    for (index, member) in members.iter().enumerate() {
        all_valid &=
            check_module(matches, &Source::new(input, member), is_last_file && index + 1 == members.len())?;
    }
    Ok(all_valid)
}

fn check_module(matches: &ArgMatches, source: &Source<'_>, is_last: bool) -> cli::Result<bool> {
    let module = match source.read(false) {
        Ok(module) => module,
        Err(error) if cli::wants_json(matches) => {
            return print_json(matches, &source.name(), &[cli::error_as_json(source, &error)])
                .map(|()| false);
        }
        Err(error) => return Ok(source.refuse(&error).report() == 0),
    };
    let (report, obstacles) = (verify(&module), obstacles(matches, source)?);
    let gaps = if report.is_valid() { chip_gaps(matches, source, &module)? } else { Vec::new() };
    if cli::wants_json(matches) {
        let mut faults = cli::faults_as_json(source, &module, &report);
        faults.extend(
            obstacles.iter().map(|it| json!({"code": "too-new", "message": it.what, "since": it.since})),
        );
        faults.extend(gaps.iter().map(|gap| json!({"code": "not-on-chip", "message": gap})));
        print_json(matches, &source.name(), &faults)?;
    } else if !report.is_valid() {
        let text = TextReport::new(source, &module, Severity::Error);
        cli::say(&if matches.get_flag("all") { text.all(&report) } else { text.grouped(&report, |_| true) });
    }
    if is_last {
        cli::abandon(module);
    }
    Ok(report.is_valid() && obstacles.is_empty() && gaps.is_empty())
}

/// With `-mcpu`, finds what that chip cannot run, and reports it unless JSON is wanted.
#[cfg(feature = "compiler")]
fn chip_gaps(matches: &ArgMatches, source: &Source<'_>, module: &Module) -> cli::Result<Vec<String>> {
    let Some(cpu) = matches.get_one::<String>("mcpu") else { return Ok(Vec::new()) };
    let mut options = bcforge::codegen::Options::for_cpu(cpu);
    // With no operating system, both kernels and shaders are allowed.
    options.triple = module.triple.is_empty().then(|| "amdgcn--".to_owned());
    let gaps = bcforge::codegen::check_chip(module, &options)
        .map_err(|error| Failure::about(source.name(), error))?;
    for gap in gaps.iter().filter(|_| !cli::wants_json(matches)) {
        Failure::about(source.name(), gap).report();
    }
    Ok(gaps.iter().map(ToString::to_string).collect())
}

#[cfg(not(feature = "compiler"))]
fn chip_gaps(_: &ArgMatches, _: &Source<'_>, _: &Module) -> cli::Result<Vec<String>> {
    Ok(Vec::new())
}

/// With `--llvm`, finds what that version cannot read, and reports it unless JSON is wanted.
fn obstacles(matches: &ArgMatches, source: &Source<'_>) -> cli::Result<Vec<Obstacle>> {
    let Some(&version) = matches.get_one::<LlvmVersion>("llvm") else { return Ok(Vec::new()) };
    let advice = format!("`bc-as --llvm={}` writes bitcode for {version}", version.number());
    if source.excerpts().is_some() {
        let cause =
            format_args!("only bitcode can be judged, since text changes with each version; {advice}");
        return Err(Failure::about(source.name(), cause));
    }
    let found = downgrade::obstacles(source.bytes(), version).map_err(|error| source.refuse(&error))?;
    if !found.is_empty() && !cli::wants_json(matches) {
        let list: String = found.iter().map(|obstacle| format!("  {obstacle}\n")).collect();
        cli::say(&format!(
            "error: {}: {version} cannot read this file, which has\n{list}note: {advice}",
            source.name()
        ));
    }
    Ok(found)
}

/// With `--format=json`, prints the line for one module.
fn print_json(matches: &ArgMatches, name: &str, faults: &[Value]) -> cli::Result {
    if !cli::wants_json(matches) {
        return Ok(());
    }
    let line = json!({"file": name, "valid": faults.is_empty(), "faults": faults});
    Output::Stdout.write(format!("{line}\n").as_bytes())
}
