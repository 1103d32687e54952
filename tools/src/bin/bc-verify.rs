//! Checks that LLVM IR is well formed.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bcforge::cli::{self, Failure, Job, Output};
use bcforge::{Diagnostic, LlvmVersion, Member, Module, Obstacle};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: bcforge_alloc::Allocator = bcforge_alloc::Allocator;

fn main() -> ExitCode {
    let command = cli::command("bc-verify", "Checks that LLVM IR is well formed, and reports every fault")
        .args([cli::input_arg().num_args(1..).action(clap::ArgAction::Append), cli::format_arg()])
        .arg(cli::flag("all", "Show each fault, instead of counting repeats"))
        .arg(cli::llvm_arg("Also report what keeps this version of LLVM from reading the file"))
        .args(cli::member_args());
    #[cfg(feature = "compiler")]
    let command = command.arg(cli::option(
        "mcpu",
        "GPU",
        "Also report what this AMD GPU lacks, or has in another shape",
    ));
    cli::run(command, run)
}

/// What is wrong with one module, or with a file that gives none.
#[derive(Default)]
struct Findings {
    faults: Vec<Diagnostic>,
    obstacles: Vec<Obstacle>,
}

fn run(job: &Job) -> cli::Result {
    let paths: Vec<&PathBuf> = job.values("input").collect();
    let mut all_valid = true;
    for (index, path) in paths.iter().enumerate() {
        all_valid &= match check_file(job, path, index + 1 == paths.len()) {
            Err(Failure::Library(error)) => report(job, path.display(), &Findings::from(error))?,
            Err(Failure::Refused(message)) => report_refusal(job, path, message)?,
            outcome => outcome?,
        };
    }
    if all_valid { Ok(()) } else { Err(Failure::Reported) }
}

/// Checks every module in a file, and says whether all are valid.
fn check_file(job: &Job, path: &Path, is_last_file: bool) -> cli::Result<bool> {
    let file = job.open(path)?;
    let members = job.members(&file)?;
    let mut all_valid = true;
    for (number, member) in (1..).zip(&members) {
        job.step(format_args!("checking module {number} of {}", members.len()));
        let findings = check_member(job, member, is_last_file && number == members.len());
        all_valid &= report(job, member, &findings.unwrap_or_else(Findings::from))?;
    }
    Ok(all_valid)
}

fn check_member(job: &Job, member: &Member<'_>, is_last: bool) -> bcforge::Result<Findings> {
    let mut module = member.read()?;
    job.tell(&module.take_diagnostics());
    let obstacles = job.value("llvm").map_or(Ok(Vec::new()), |&version| member.obstacles(version))?;
    let mut faults = if job.is_set("all") || job.wants_json() {
        module.faults()
    } else {
        module.verify().err().map(|error| error.diagnostics().to_vec()).unwrap_or_default()
    };
    if faults.is_empty() {
        faults = faults_on_chip(job, &module)?;
    }
    if is_last {
        cli::abandon(module);
    }
    Ok(Findings { faults, obstacles })
}

#[cfg(feature = "compiler")]
fn faults_on_chip(job: &Job, module: &Module) -> bcforge::Result<Vec<Diagnostic>> {
    job.text("mcpu").map_or(Ok(Vec::new()), |cpu| module.faults_on_chip(cpu))
}

#[cfg(not(feature = "compiler"))]
fn faults_on_chip(_: &Job, _: &Module) -> bcforge::Result<Vec<Diagnostic>> {
    Ok(Vec::new())
}

impl From<bcforge::Error> for Findings {
    fn from(error: bcforge::Error) -> Self {
        Self { faults: error.diagnostics().to_vec(), ..Self::default() }
    }
}

/// Prints the findings, and says whether there are none.
fn report(job: &Job, name: impl Display, findings: &Findings) -> cli::Result<bool> {
    let Findings { faults, obstacles } = findings;
    if job.wants_json() {
        let too_new =
            obstacles.iter().map(|it| json!({"code": "too-new", "message": it.what(), "since": it.since()}));
        print_json(job, name, faults.iter().map(as_json).chain(too_new).collect())?;
    } else {
        job.tell(faults);
        if let Some(version) = job.value::<LlvmVersion>("llvm").filter(|_| !obstacles.is_empty()) {
            let list: String = obstacles.iter().map(|obstacle| format!("  {obstacle}\n")).collect();
            job.say(&format!("error: {name}: {version} cannot read this file, which has\n{list}"));
            job.say(&format!("note: `bc-as --llvm={}` writes bitcode for {version}", version.number()));
        }
    }
    Ok(faults.is_empty() && obstacles.is_empty())
}

/// As [`report`], for a file in which `--member` finds no one module.
fn report_refusal(job: &Job, path: &Path, message: String) -> cli::Result<bool> {
    if job.wants_json() {
        print_json(job, path.display(), vec![json!({"code": "unreadable", "message": message})])?;
    } else {
        job.report(&Failure::Refused(message));
    }
    Ok(false)
}

fn as_json(fault: &Diagnostic) -> Value {
    let place = fault.place();
    let mut object = json!({
        "code": fault.code().unwrap_or("unreadable"),
        "message": fault.message(),
        "global": place.global,
        "block": place.block,
        "instruction": place.instruction,
        "node": place.node,
        "line": place.line,
        "column": place.column,
    });
    if let Some(bit) = place.bit {
        object["bit"] = bit.into();
    }
    object
}

fn print_json(job: &Job, name: impl Display, faults: Vec<Value>) -> cli::Result {
    let line = json!({"file": name.to_string(), "valid": faults.is_empty(), "faults": faults});
    job.write(&Output::Stdout, format!("{line}\n").as_bytes())
}
